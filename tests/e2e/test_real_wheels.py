"""Real Pythons with real wheels."""

import shutil
import zipfile
from pathlib import Path

import pytest

from support.peers import uv_pip
from support.runner import output_of
from support.wheels import LINUX_TAG, Sdist, Wheel

EXTENSION = Path(__file__).parent / "cuda_extension"
FOREIGN = {"macos-arm64": ("osx-arm64", "aarch64-apple-darwin"), "windows-x86_64": ("win-64", "x86_64-pc-windows-msvc")}


@pytest.mark.real("reference", "cuda-extra", "wheels", "torch")
def test_torch_extension_builds_with_no_variable_set_by_hand(rigup):
    shutil.copytree(EXTENSION, rigup.project, dirs_exist_ok=True)
    rigup.set_sources(pytorch=None)
    rigup.recipe("""
        python: 3.12
        cuda: {version: 12.9, arch: [8.9]}
        torch: 2.8.0
        pip: [build, ninja, numpy, setuptools, wheel]
    """)
    assert "No broken requirements" in rigup.run("pip", "check")
    rigup.run("python", "-m", "build", "--wheel", "--no-isolation")

    (wheel,) = rigup.project.glob("dist/doubler-1.0-cp312-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        library = archive.extract("doubler.cpython-312-x86_64-linux-gnu.so", rigup.root)
    assert b".nv_fatbin" in Path(library).read_bytes()
    load = "import sys, torch; torch.ops.load_library(sys.argv[1]); print(torch.ops.doubler.double_in_place)"
    assert rigup.run("python", "-c", load, library) == "doubler.double_in_place\n"


@pytest.mark.real("uv", "wheels")
def test_uv_and_its_python_are_provisioned_and_pip_accepts_the_result(rigup):
    rigup.env |= {"RIGUP_UV": None, "RIGUP_UV_PYTHON": None}
    rigup.recipe("python: 3.12\npip: [requests, numpy, build, packaging]")
    assert rigup.run("python", "-c", "import numpy, requests; print(numpy.arange(4).sum())") == "6\n"
    assert "No broken requirements" in rigup.run("pip", "check")
    assert rigup.run("pyproject-build", "--version").startswith("build ")
    assert not (rigup.prefix / "bin/uv").exists()
    assert rigup.lock().packages()["packaging"]["kind"] == "conda"

    rigup.run("pip", "uninstall", "--yes", "numpy")
    assert not [*rigup.prefix.glob("lib/python3.12/site-packages/numpy*"), *rigup.prefix.glob("bin/f2py")]


@pytest.mark.real("uv", "pythons", "wheels")
def test_each_python_of_a_matrix_gets_its_own_wheels(rigup):
    lock = rigup.lock("matrix: {py: [3.10, 3.11, 3.12, 3.13]}\npython: ${{ matrix.py }}\npip: [numpy, markupsafe]")
    for minor in range(10, 14):
        assert f"-cp3{minor}-cp3{minor}-" in lock.packages(py=f"3.{minor}")["numpy"]["path"]


@pytest.fixture
def own_wheels(rigup, site, index):
    rigup.set_sources(pypi=f"{site.url}/pypi/simple")
    return index


@pytest.mark.real("uv")
def test_free_threaded_python(rigup, own_wheels):
    tags = [LINUX_TAG.replace("cp312-cp312", tag) for tag in ("cp314-cp314t", "cp314-cp314", "cp39-abi3")]
    own_wheels.publish(*(Wheel("kit", tag=tag) for tag in tags), Wheel("kit", "2.0", tag=tags[-1]))
    rigup.env["RIGUP_UV_PYTHON"] = None
    assert rigup.lock("python: 3.14t\npip: [kit]").packages()["kit"]["path"].endswith(f"1.0-{tags[0]}.whl")
    assert rigup.run("python", "-c", "import kit, sys; print(sys._is_gil_enabled())") == "False\n"


@pytest.mark.real("uv")
def test_allowed_sdist_is_built_and_owned(rigup, own_wheels):
    own_wheels.publish(Sdist("old"))
    rigup.recipe("python: 3.12\npip: {packages: [old], allow-source: [old]}")
    assert rigup.run("python", "-c", "import old; print(old.VERSION)") == "1.0\n"
    assert not list(rigup.install("python: 3.12").glob("lib/python3.12/site-packages/old*"))


@pytest.mark.real("aarch64", "wheels")
def test_aarch64_prefix_runs_under_qemu(rigup):
    qemu = shutil.which("qemu-aarch64") or shutil.which("qemu-aarch64-static") or pytest.skip("qemu-user is missing")
    recipe = "platforms: [linux-aarch64]\npython: 3.12\nconda: [sysroot_linux-aarch64=2.28]\npip: [markupsafe]"
    prefix = rigup.install(recipe, "--platform", "linux-aarch64")
    code = "import markupsafe._speedups, platform, ssl, sys; print(platform.machine(), sys.prefix)"
    sysroot = prefix / "aarch64-conda-linux-gnu/sysroot"
    assert output_of(qemu, "-L", sysroot, prefix / "bin/python", "-c", code, env={}) == f"aarch64 {prefix}\n"


@pytest.mark.real("foreign", "wheels")
@pytest.mark.parametrize("platform", FOREIGN)
def test_micromamba_and_uv_accept_the_exports(rigup, micromamba, platform):
    subdir, triple = FOREIGN[platform]
    packages = rigup.lock(f"platforms: {list(FOREIGN)}\npython: 3.12\npip: [markupsafe, requests]").packages(platform)

    def versions(kind):
        return {name: each["version"] for name, each in packages.items() if each["kind"] == kind}

    def export(form, name):
        rigup.ok("export", "--platform", platform, "--format", form, "-o", name)
        return rigup.project / name

    micromamba.create(rigup.prefix, "--platform", subdir, "--file", export("conda-explicit", "explicit.txt"))
    assert micromamba.installed(rigup.prefix) == versions("conda")
    for form, name in [("pylock", "pylock.toml"), ("requirements", "requirements.txt")]:
        target = rigup.root / form
        uv_pip(rigup, "install", "--python-platform", triple, "--target", target, "-r", export(form, name))
        stems = (path.stem.lower().partition("-") for path in target.glob("*.dist-info"))
        assert {name.replace("_", "-"): version for name, _, version in stems} == versions("wheel")

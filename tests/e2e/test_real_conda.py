"""Real conda-forge packages, judged against micromamba and rattler."""

import json
import re
import shutil

import pytest
from rattler import MatchSpec, PackageRecord

from devtools.mirror import conda, repodata
from devtools.paths import MIRROR
from support.cuda import CUDA_HOME_PATHS
from support.real import assert_builds_a_kernel
from support.trees import snapshot

ENVIRONMENTS = [
    ["python=3.12", "numpy", "scipy", "pandas"],
    ["python=3.11", "jupyterlab"],
    ["python=3.10", "scikit-learn", "matplotlib-base"],
    ["python=3.13", "pytest", "mypy", "ruff"],
    ["python=3.12", "pyarrow", "polars"],
    ["cmake", "ninja", "gxx_linux-64=14", "sysroot_linux-64=2.28"],
    ["clangxx", "lld"],
    ["rust", "nodejs"],
    ["ffmpeg", "git", "curl"],
    ["cuda-version=12.9", "cuda-nvcc", "libcublas-dev", "cudnn"],
]
TOOLS = ("gcc", "g++", "cc", "c++", "ar", "as", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip")
COMPILER_LINKS = {"lib64", *(f"bin/{tool}" for tool in TOOLS)}


def is_intended_link(path, node):
    return node.kind == "symlink" and (path in COMPILER_LINKS or "targets/" in node.content)


def entry_points_in(micromamba):
    links = (json.loads(path.read_text()) for path in micromamba.machine.root.glob("mamba/pkgs/**/info/link.json"))
    lines = (line for link in links for line in link.get("noarch", {}).get("entry_points", []))
    return {f"bin/{line.partition('=')[0].strip()}" for line in lines}


def assert_same_as_micromambas(rigup, micromamba):
    """Has micromamba install the same packages at the same path, then puts rigup's prefix back."""
    packages = rigup.lock().packages()
    ours = snapshot(rigup.prefix)
    assert micromamba.installed(rigup.prefix) == {name: each["version"] for name, each in packages.items()}

    aside = rigup.prefix.rename(rigup.root / "aside")
    micromamba.create(rigup.prefix, *(f"{name}=={each['version']}={each['build']}" for name, each in packages.items()))
    theirs = snapshot(rigup.prefix)
    shutil.rmtree(rigup.prefix)
    aside.rename(rigup.prefix)

    assert not theirs.keys() - ours.keys()
    assert not [path for path in ours.keys() - theirs.keys() if not is_intended_link(path, ours[path])]
    assert {path for path in theirs if ours[path] != theirs[path]} <= entry_points_in(micromamba)


@pytest.mark.real("reference")
def test_reference_toolchain(rigup, micromamba):
    """One test, because each install takes gigabytes."""
    rigup.install("extends: cuda-wheel-build")
    assert rigup.differences() == []
    assert_same_as_micromambas(rigup, micromamba)
    assert all((rigup.prefix / path).exists() for path in CUDA_HOME_PATHS)
    assert_builds_a_kernel(rigup, "12.9")


@pytest.mark.real("small")
def test_small_environment(rigup, micromamba):
    rigup.install("python: 3.12\nconda: [pytest, sympy, perl]")
    assert_same_as_micromambas(rigup, micromamba)
    assert rigup.run("python", "-c", "import ssl, sqlite3, sympy, sys; print(sys.prefix)") == f"{rigup.prefix}\n"
    assert rigup.run("pytest", "--version").startswith("pytest")
    assert str(rigup.prefix) in rigup.run("perl", "-e", "print @INC")


@pytest.mark.real("small")
def test_python_works_from_a_path_with_spaces(rigup):
    rigup.recipe("python: 3.12")
    rigup.prefix = rigup.root / "my tools"
    assert str(rigup.prefix) in rigup.run("pip", "--version")


def use_view(view, mirror, *machines):
    for machine in machines:
        machine.set_sources(conda=f"{mirror.url}/{view}")


@pytest.fixture(scope="module")
def records():
    """Every record of the complete index, by its path in the channel."""
    found = {}
    for subdir in ("linux-64", "noarch"):
        index = json.loads((MIRROR / conda.COMPLETE / "conda-forge" / subdir / "repodata.json").read_bytes())
        found |= {f"{subdir}/{name}": each for section in repodata.SECTIONS for name, each in index[section].items()}
    return found


def name_in(spec):
    return re.match(r"[\w.-]+", spec)[0]


def virtual_package(name, version):
    return {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}


def assert_valid(chosen, specs):
    """Judges by the index's own records, so a dependency that the lock dropped is still seen."""
    known = chosen | {"__glibc": virtual_package("__glibc", "2.28")}

    def holds(spec):
        record = known[name_in(spec)]
        return MatchSpec(spec).matches(PackageRecord(*(record[key] for key in virtual_package("", ""))))

    needed = [*specs, *(spec for record in chosen.values() for spec in record["depends"])]
    needed = [spec for spec in needed if name_in(spec) not in ("__unix", "__linux", "__archspec")]
    limits = (spec for record in chosen.values() for spec in record.get("constrains") or [])
    assert not [spec for spec in needed if name_in(spec) not in known or not holds(spec)]
    assert not [spec for spec in limits if name_in(spec) in known and not holds(spec)]
    assert chosen.keys() <= {*map(name_in, needed), "pip"}, "nothing needs some of the packages"


@pytest.mark.real("small")
@pytest.mark.parametrize("specs", ENVIRONMENTS, ids=lambda specs: name_in(specs[1]))
def test_solve_is_valid_and_agrees_with_micromamba(rigup, micromamba, mirror, records, specs):
    use_view(conda.COMPLETE, mirror, rigup, micromamba.machine)
    packages = rigup.lock(f"conda: {specs}").packages()
    assert_valid({name: records["/".join(each["path"].split("/")[-2:])] for name, each in packages.items()}, specs)
    theirs = micromamba.solve(*specs)
    names = list(map(name_in, specs))
    assert {name: packages[name]["version"] for name in names} == {name: theirs[name]["version"] for name in names}


@pytest.mark.real("small")
def test_flat_and_sharded_indexes_give_the_same_lock(rigup, mirror):
    texts = []
    for view in (conda.COMPLETE, conda.COMPLETE_FLAT):
        use_view(view, mirror, rigup)
        texts.append(rigup.lock(f"conda: {ENVIRONMENTS[0]}").text)
        rigup.lock_path.unlink()
    assert texts[0] == texts[1]

"""Images and sandboxes on a real Debian base."""

import pytest

from devtools.mirror import debian
from support.conda import Package
from support.images import PREFIX, WITH_STRICT_UMASK, build, choices, on_base, push
from support.registries import log_in
from support.runner import AS_USER, EXAMPLES, assert_mentions
from support.server import sources_at
from support.wheels import SITE_PACKAGES, Sdist

pytestmark = pytest.mark.real("debian-base")
COMPILE = "command -v nvcc && nvcc -arch=sm_89 saxpy.cu -o $0 && grep -ao .nv_fatbin $0"


@pytest.fixture(autouse=True)
def as_user(rigup):
    rigup.wrapper = AS_USER


@pytest.fixture
def own_packages(rigup, site, tool):
    rigup.set_sources(**sources_at(site.url))


@pytest.mark.real("reference")
@pytest.mark.parametrize("auth", ["token"])
def test_reference_toolchain(rigup, readers, registry):
    """One test, because each copy takes gigabytes."""
    rigup.recipe(f"extends: cuda-wheel-build\nbase: {debian.BASE}\n")
    rigup.write("saxpy.cu", (EXAMPLES / "cuda/saxpy.cu").read_text())
    log_in(rigup, registry.address)
    reference = f"{registry.address}/cuda-wheel-build:12.9"
    assert push(rigup, reference) == readers.digest(reference)

    name = readers.pull(reference)
    assert "release 12.9" in readers.run(name, "nvcc", "--version")
    mount = (f"--volume={rigup.project}:/src", "--workdir=/src")
    outputs = [
        readers.run(name, "sh", "-c", COMPILE, "by-podman", options=mount),
        rigup.ok("run", "--", "sh", "-c", COMPILE, "by-rigup").stdout,
    ]
    for output in outputs:
        assert_mentions(output, f"{PREFIX}/bin/nvcc", ".nv_fatbin")


@pytest.mark.real("aarch64")
def test_aarch64_image_runs_python_under_qemu(rigup, readers):
    image = build(
        rigup, f"base: {debian.BASE}\nplatforms: [linux-aarch64]\npython: 3.12", "--platform", "linux-aarch64"
    )
    assert image.config["architecture"] == "arm64"
    assert choices(rigup.lock(), "linux-aarch64")["base-glibc"] == "2.36"
    code = "import platform, sqlite3, ssl; print(platform.machine())"
    assert readers.emulate(readers.unpack(image), f"{PREFIX}/bin/python", "-c", code) == "aarch64\n"


@pytest.mark.real("small")
def test_sdist_is_built_on_the_base(rigup, site, index, readers):
    rigup.set_sources(pypi=sources_at(site.url)["pypi"])
    index.publish(Sdist("legacy"))
    image = build(rigup, f"base: {debian.BASE}\npython: 3.12\npip: {{packages: [legacy], allow-source: [legacy]}}")
    assert image.layer_with(f"{PREFIX}/{SITE_PACKAGES}/legacy/__init__.py") in image.layers[1:]
    code = "import legacy, ssl, sys; print(legacy.VERSION, sys.prefix)"
    assert readers.run(readers.load(image), "python", "-c", code) == f"1.0 {PREFIX}\n"
    assert rigup.ok("run", "--", "python", "-c", code).stdout == f"1.0 {PREFIX}\n"


def test_post_link_script_runs_on_the_base(rigup, channel, own_packages, readers, outside):
    body = f"""
        echo "$PREFIX $(tool) $(command -v gcc || echo no-gcc) ${{HOST_SECRET:-no-secret}}" > "$PREFIX/made"
        echo edited >> "$PREFIX/edited"
        rm "$PREFIX/removed"
        touch {outside.path}/escaped || true
    """
    files = {"bin/.app-post-link.sh": body, "edited": "packaged\n", "removed": ""}
    channel.publish(Package("app", depends=["tool"], files=files))
    image = build(rigup, f"base: {debian.BASE}\nconda: [app]", env={"HOST_SECRET": "leaked"})
    assert image.layer_with(f"{PREFIX}/made") == image.layers[-1]
    made = image.members(image.layers[-1])[f"{PREFIX}/made"]
    assert (made.uid, made.gid) == (0, 0)
    outside.assert_untouched()

    show = ("sh", "-c", f"cd {PREFIX} && cat made edited && test ! -e removed")
    expected = f"{PREFIX} tool 1.0 no-gcc no-secret\npackaged\nedited\n"
    assert readers.run(readers.load(image), *show) == rigup.ok("run", "--", *show).stdout == expected

    other = rigup.elsewhere()
    other.wrapper = WITH_STRICT_UMASK
    assert build(other).digest == image.digest


def test_failed_post_link_script_fails_the_image(rigup, channel, own_packages):
    channel.add("flaky", files={"bin/.flaky-post-link.sh": "echo 'not today' >&2; exit 9"})
    rigup.recipe(f"base: {debian.BASE}\nconda: [flaky]")
    rigup.fails("image", "-o", "out", saying=["flaky", "not today"])
    assert_mentions(rigup.ok("image", "-o", "out", "--set", "scripts=skip").stderr, "skip", "flaky")


def test_shell_and_build_run_on_the_base(rigup, own_packages):
    rigup.write("src/input", "source\n")
    rigup.recipe(on_base(debian.BASE, "build: {workdir: src, run: 'command -v tool | cat - input > made; exit 3'}"))
    assert rigup.call("build").returncode == 3
    assert (rigup.project / "src/made").read_text() == f"{PREFIX}/bin/tool\nsource\n"
    assert rigup.call("build", "--set", "build.run=echo $UNSET").returncode == 1

    # The caller's shell need not exist on the base.
    done = rigup.call("shell", stdin="command -v tool; exit 5", env={"SHELL": "/usr/bin/fish"})
    assert (done.returncode, done.stdout) == (5, f"{PREFIX}/bin/tool\n")

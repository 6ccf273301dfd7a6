"""Debian's real index and packages, with apt and dpkg as judges."""

import re

import pytest
import yaml

from devtools.mirror import debian
from devtools.mirror.apt import ARCHIVE, KEYRING, Apt
from devtools.mirror.sets import DEBIAN_BUILD_TOOLS
from devtools.oci import open_layer
from devtools.paths import MIRROR
from support.debs import apt_recipe
from support.images import WITH_STRICT_UMASK, Image, build
from support.runner import AS_ROOT, AS_USER

pytestmark = pytest.mark.real("debian", "debian-base")
REQUESTS = (
    "build-essential git python3-dev",
    "hipcc",
    "cmake ninja-build ccache",
    "clang lld",
    "gfortran libopenblas-dev",
    "liblapack-dev",
    "libopenmpi-dev",
    "libboost-all-dev",
    "libssl-dev libffi-dev zlib1g-dev",
    "libcurl4-openssl-dev curl ca-certificates",
    "autoconf automake libtool pkg-config",
    "default-jdk-headless",
    "rustc cargo",
    "nodejs npm",
    "g++-aarch64-linux-gnu qemu-user",
    "libgtk-3-dev",
    "qtbase5-dev",
    "libavcodec-dev ffmpeg",
    "libhdf5-dev python3-numpy",
    "postgresql openssh-server",
)
JUDGES = "dpkg --audit; dpkg --verify; apt-get -qq check"
APT_GOES_ON = """
    echo "deb [signed-by={keyring}] {url} bookworm main" >/etc/apt/sources.list
    rm -f /etc/apt/sources.list.d/*
    {{ apt-get -qq -o Acquire::Languages=none update; apt-get -qq install hello; }} >&2
    hello
"""


@pytest.fixture(autouse=True)
def real_debian(rigup, mirror):
    rigup.set_sources(debian=f"{mirror.url}/{ARCHIVE}")
    rigup.wrapper = AS_USER


def status_of_base():
    image = Image.at(debian.LAYOUT.folder, debian.SUITE).platforms["amd64"]
    with open_layer(image.layout.blob(image.layers[0])) as archive:
        return next(archive.extractfile(each).read() for each in archive if each.name == "./var/lib/dpkg/status")


@pytest.mark.slow
def test_twenty_requests_resolve_as_in_apt(rigup, tmp_path):
    rows = {str(number): request.split() for number, request in enumerate(REQUESTS)}
    when = [{"matrix": {"request": number}, "apt": names} for number, names in rows.items()]
    lock = rigup.lock(yaml.safe_dump({"base": debian.BASE, "matrix": {"request": list(rows)}, "when": when}))

    apt = Apt(tmp_path / "apt")
    apt.update(f"deb [arch=amd64 signed-by={KEYRING}] copy:{MIRROR / ARCHIVE} {debian.SUITE} main")
    (apt.state / "status").write_bytes(status_of_base())
    differences = {}
    for number, names in rows.items():
        plan = apt.get("install", "--simulate", *names)
        by_apt = set(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", plan, re.MULTILINE))
        by_rigup = set(lock.versions(request=number).items())
        assert by_apt
        if by_apt != by_rigup:
            differences[" ".join(names)] = {"apt": sorted(by_apt - by_rigup), "rigup": sorted(by_rigup - by_apt)}
    assert not differences, yaml.safe_dump(differences)


def assert_apt_goes_on(readers, mirror, image, check, expected):
    """In podman, where the image's owners count."""
    more = APT_GOES_ON.format(keyring=KEYRING, url=f"{mirror.url}/{ARCHIVE}")
    command = f"{JUDGES}; {check}; {more}"
    shown = readers.run(readers.load(image), "sh", "-ec", command, options=["--network=host"])
    assert shown == f"{expected}Hello, world!\n"


def assert_same_digest_as_root(rigup, image):
    other = rigup.elsewhere()
    other.wrapper = (*AS_ROOT, *WITH_STRICT_UMASK)
    other.hang_seconds = rigup.hang_seconds
    assert build(other, None, "--locked").digest == image.digest


@pytest.mark.slow
def test_packages_on_a_base(rigup, readers, mirror):
    image = build(rigup, apt_recipe("ca-certificates, pkgconf, make", base=debian.BASE))
    check = "grep -qs CERTIFICATE /etc/ssl/certs/ca-certificates.crt; ldconfig -p | grep -c libpkgconf"
    assert_apt_goes_on(readers, mirror, image, check, "1\n")


def test_bootstrap(rigup, readers, mirror):
    repo = {"url": "debian", "suite": debian.SUITE, "components": ["main"]}
    image = build(rigup, apt_recipe("make", repo, base="scratch"))
    check = "readlink /bin; stat -c %U:%G:%a /etc/shadow /usr/bin/chage /tmp; echo awk | awk 1"
    expected = "usr/bin\nroot:shadow:640\nroot:shadow:2755\nroot:root:1777\nawk\n"
    assert_apt_goes_on(readers, mirror, image, check, expected)
    assert_same_digest_as_root(rigup, image)


@pytest.mark.slow
@pytest.mark.parametrize("base", ["scratch", debian.BASE], ids=["scratch", "base"])
def test_build_tools(rigup, readers, mirror, base):
    repos = [{"url": "debian", "suite": debian.SUITE, "components": ["main"]}] if base == "scratch" else []
    image = build(rigup, apt_recipe(", ".join(DEBIAN_BUILD_TOOLS), *repos, base=base))
    check = """cd /tmp; git init -q; echo '#include <Python.h>
        int main() { puts("built"); }' | c++ -x c++ $(python3-config --includes) -; ./a.out"""
    assert_apt_goes_on(readers, mirror, image, check, "built\n")
    assert rigup.ok("run", "--", "sh", "-ec", f"dpkg --audit; dpkg --verify; {check}").stdout == "built\n"
    assert_same_digest_as_root(rigup, image)

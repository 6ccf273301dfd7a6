"""The release archive and the wheel, on machines that have nothing of the build environment."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from devtools import nginx
from devtools.mirror import debian
from devtools.paths import BUILD, MIRROR, ROOT, tool
from release import backend
from release.project import version
from support import runner
from support.action import Job
from support.images import Image
from support.real import assert_builds_a_kernel
from support.registries import _Service as TlsService
from support.runner import EXAMPLES, assert_mentions, output_of, write_text
from support.server import sources_at
from support.trees import files_containing, mode_of, snapshot, walk

ENVIRONMENT = (BUILD / "env").resolve()
MACHINE = platform.machine()
STEM = f"rigup-{version()}-linux-{MACHINE}"
CERTIFICATE_FILES = {
    "debian": "/etc/ssl/certs/ca-certificates.crt",
    "rhel": "/etc/pki/tls/certs/ca-bundle.crt",
    "fedora": "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "suse": "/etc/ssl/ca-bundle.pem",
    "alpine": "/etc/ssl/cert.pem",
}


def package(folder, **options):
    """All of scripts/package but the build."""
    command = [ENVIRONMENT / "bin/python", "-BEsm", "release", BUILD / "release", folder]
    output_of(*command, cwd=ROOT / "scripts", **options)
    return folder


def pip_install(folder, *what, **options):
    output_of(sys.executable, "-m", "venv", "--without-pip", folder)
    output_of(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", *what, **options)
    return folder


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return package(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def wheel(dist):
    (file,) = dist.glob("*.whl")
    return file


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory, dist):
    folder = tmp_path_factory.mktemp("un packed")
    output_of("tar", "--extract", "--file", dist / f"{STEM}.tar.gz", "--directory", folder)
    return folder / STEM


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, wheel):
    return pip_install(tmp_path_factory.mktemp("venv"), wheel)


@pytest.fixture
def from_git(tmp_path):
    """Compiles the last commit from nothing, in a new build environment."""
    url = f"git+{ROOT.as_uri()}@{output_of('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
    variables = os.environ | {"RIGUP_CMAKE_ARGS": "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_CXX_FLAGS=-DNDEBUG"}
    return pip_install(tmp_path / "venv", "--no-cache-dir", url, env=variables)


@pytest.fixture
def move_to(rigup, monkeypatch):
    """Has `rigup` run an installed tree as an ordinary user, who sees only that, the test's folder and `mounts`."""

    def move(tree, *mounts):
        monkeypatch.setattr(runner, "BINARY", "/opt/unpacked/bin/rigup")
        rigup.wrapper = (
            *("bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", *mounts, "--proc", "/proc", "--dev", "/dev"),
            *("--ro-bind", tree, "/opt/unpacked", "--bind", rigup.root, rigup.root, "--remount-ro", "/"),
        )

    return move


@pytest.fixture
def oldest_system(tmp_path):
    """The mounts for a root with glibc 2.17, and the `env -C` that the runner starts rigup with."""
    glibc = ENVIRONMENT / f"{MACHINE}-conda-linux-gnu/sysroot/lib64"
    env = write_text(tmp_path / "env", '#!/bin/sh\ncd "$2" && shift 2 && exec "$@"\n')
    env.chmod(0o755)
    return (
        *("--ro-bind", glibc, "/lib64", "--symlink", "lib64", "/lib"),
        *("--ro-bind", shutil.which("busybox"), "/bin/sh", "--ro-bind", env, "/bin/env"),
    )


@pytest.fixture
def secure_site(rigup, site):
    with nginx.serve(site.root, tls=True) as server:
        rigup.set_sources(**sources_at(server.url))
        yield server


def trusting(server, system="debian"):
    return "--ro-bind", server.ca_file, CERTIFICATE_FILES[system]


def check_checksums_and_action(dist, rigup, site):
    checksums = sorted(dist.glob("*.sha256"))
    assert len(checksums) == 2
    output_of("sha256sum", "--check", "--strict", *checksums, cwd=dist)
    shutil.copytree(dist, site.root / f"owner/rigup/releases/download/v{version()}")
    job = Job(rigup.elsewhere("runner"), rigup.root / "github-caches")
    job.env["GITHUB_SERVER_URL"] = site.url
    assert job.use_action(install="false", version=version())["rigup"].endswith(f"{STEM}/bin/rigup")
    assert job.shell("rigup --version")[0].stdout == f"rigup {version()}\n"


def check_no_path_of_the_builder(tree):
    assert not files_containing(tree, str(ENVIRONMENT))
    assert not files_containing(tree, str(ROOT))


def check_licences(tree):
    documents = tree / "share/doc/rigup"
    assert (documents / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    listed = dict(re.findall(r"^(\S+) \S+ \S+: (.+)$", (documents / "licenses/README").read_text(), re.MULTILINE))
    assert {"libcurl", "openssl", "krb5", "icu", "libsolv", "libstdcxx", "libarchive", "cli11"} <= listed.keys()
    assert {name for name in listed if not any(walk(documents / "licenses" / name))} == {"libsqlite"}
    assert "Daniel Stenberg" in (documents / "licenses/libcurl/COPYING").read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in (documents / "licenses/libstdcxx/COPYING3").read_text()


def check_manual_and_completions(tree, rigup):
    render = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", tree / "share/man/man1/rigup.1"]
    page = subprocess.run(render, capture_output=True, text=True, check=True)
    assert not page.stderr
    commands = re.findall(r"^  ([a-z]+)  ", rigup.ok("--help").stdout, re.MULTILINE)
    assert re.findall(r"^   ([a-z]+)$", page.stdout, re.MULTILINE) == commands
    for command in commands:
        assert_mentions(page.stdout, *re.findall(r"--[a-z-]+", rigup.ok(command, "--help").stdout))
    assert re.search(r"--max-size SIZE\s+Prune only", page.stdout)
    for shell in ("bash", "fish", "zsh"):
        (script,) = tree.glob(f"share/{shell}*/*/*rigup*")
        assert script.read_text() == rigup.ok("completions", shell).stdout


def check_wheel(wheel, installed, tree):
    assert f"manylinux_2_17_{MACHINE}" in wheel.name
    verdict = " ".join(output_of(tool("auditwheel"), "show", wheel).split())
    assert f'is consistent with the following platform tag: "manylinux_2_17_{MACHINE}"' in verdict
    files = snapshot(tree)
    assert files.items() <= snapshot(installed).items()
    assert output_of(installed / "bin/rigup", "--version") == f"rigup {version()}\n"
    output_of(sys.executable, "-m", "pip", "--python", installed / "bin/python", "uninstall", "--yes", "rigup")
    assert not files.keys() & snapshot(installed).keys()


def check_certificates(tree, rigup, server, move_to, system):
    def install(*mounts):
        for folder in (rigup.cache, rigup.prefix):
            shutil.rmtree(folder, ignore_errors=True)
        move_to(tree, *system, *mounts)
        return rigup.call("install", "--prefix", rigup.prefix)

    rigup.recipe("conda: [tool]")
    for name in CERTIFICATE_FILES:
        assert install(*trusting(server, name)).returncode == 0, name
        assert rigup.run("tool") == "tool 1.0\n"
    assert_mentions(install().stderr, "error:", "no certificates", "ca-certificates")

    rigup.env["SSL_CERT_FILE"] = rigup.root / "own.pem"
    assert_mentions(install(*trusting(server)).stderr, "error:", "own.pem", "SSL_CERT_FILE")
    shutil.copy(server.ca_file, rigup.root / "own.pem")
    assert install().returncode == 0


@pytest.mark.usefixtures("tool")
def test_release(dist, unpacked, wheel, tmp_path, rigup, site, secure_site, move_to, oldest_system):
    """One test, because each of pytest's workers would package again."""
    assert {mode_of(path) for path in walk(unpacked)} == {0o644, 0o755}
    check_checksums_and_action(dist, rigup, site)
    check_no_path_of_the_builder(unpacked)
    check_licences(unpacked)
    check_manual_and_completions(unpacked, rigup)
    check_wheel(wheel, pip_install(tmp_path / "venv", wheel), unpacked)
    check_certificates(unpacked, rigup, secure_site, move_to, oldest_system)


@pytest.mark.usefixtures("tool")
def test_cmake_install(tmp_path, rigup, site, certificates, move_to, oldest_system):
    """Used through a proxy that speaks TLS, and with other libraries of the same names on LD_LIBRARY_PATH."""
    tree = tmp_path / "staged/usr/local"
    tree.mkdir(0o700, parents=True)
    staged = os.environ | {"DESTDIR": str(tmp_path / "staged")}
    output_of(ENVIRONMENT / "bin/cmake", "--install", BUILD / "release", "--prefix", "/usr/local", env=staged)
    assert mode_of(tree) == 0o700
    for library in (tree / "libexec/rigup").iterdir():
        write_text(tmp_path / "others" / library.name, "not a library")
    move_to(tree, *oldest_system, "--ro-bind", certificates.authority.file, CERTIFICATE_FILES["debian"])
    with TlsService(site.root, certificates) as proxy:
        rigup.env |= {"http_proxy": proxy.url, "no_proxy": None, "LD_LIBRARY_PATH": tmp_path / "others"}
        rigup.install("conda: [tool]")
    assert proxy.downloads()
    assert rigup.run("tool") == "tool 1.0\n"


def test_source_distribution_can_be_built_from(tmp_path):
    with tarfile.open(tmp_path / backend.build_sdist(str(tmp_path))) as sdist:
        top = f"rigup-{version()}"
        assert {f"{top}/{name}" for name in ("PKG-INFO", "pyproject.toml", "src/main.cpp")} <= set(sdist.getnames())
        assert sdist.getmember(f"{top}/scripts/package").mode == 0o755


def test_actionlint_accepts_the_release_workflow():
    output_of(
        tool("actionlint"), "-shellcheck", tool("shellcheck"), "-pyflakes=", ".github/workflows/release.yml", cwd=ROOT
    )


@pytest.mark.slow
def test_packaging_again_gives_the_same_bytes(dist, tmp_path):
    again = package(tmp_path / "again", umask=0o077, env=os.environ | {"TZ": "Asia/Tokyo", "LC_ALL": "C"})
    assert snapshot(again) == snapshot(dist)


@pytest.mark.slow
@pytest.mark.real("cuda-extra", "debian-base")
@pytest.mark.parametrize("installed", ["unpacked", "from_wheel", "from_git"])
def test_kernel_is_compiled_on_bare_debian(request, installed, tmp_path_factory, rigup, move_to):
    root, image = tmp_path_factory.mktemp("debian"), Image.at(debian.LAYOUT.folder, debian.SUITE).platforms["amd64"]
    for layer in image.layers:
        output_of("tar", "--extract", "--exclude=./dev", "--file", image.layout.blob(layer), "--directory", root)
    system = [word for name in ("usr", "bin", "lib", "lib64") for word in ("--ro-bind", root / name, f"/{name}")]
    tree = request.getfixturevalue(installed)

    with nginx.serve(MIRROR, tls=True) as server:
        rigup.set_sources(conda=sources_at(server.url)["conda"])
        move_to(tree, *system, "--ro-bind", EXAMPLES, EXAMPLES, *trusting(server))
        rigup.install((EXAMPLES / "cuda/rigup.yaml").read_text())
        assert rigup.run("sh", "-c", f"id -u; ls -d {BUILD} {ENVIRONMENT} /usr/bin/gcc || true") == "1000\n"
        assert_builds_a_kernel(rigup, "12.9")

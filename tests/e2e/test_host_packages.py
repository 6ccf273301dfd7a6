"""`large-packages` with the real dpkg, and `docker-images` with Docker's client, on mock runners."""

import json
import shutil
import socket
import socketserver
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest

from support.hosts import MockRunner, after_shell, as_admin, files_in, listing
from support.runner import assert_mentions, output_of, write_text

PACKAGES = {
    "base": "Essential: yes\nDepends: llvm-runtime",
    "llvm-runtime": "",
    "llvm-14": "Depends: libllvm (>= 1), libshared, liblike, tool",
    "clang-14": "Pre-Depends: llvm-14:any",
    "clang": "Depends: clang-14",
    "libllvm": "",
    "libshared": "",
    "liblike": "",
    "orphan": "",
    "tool": "Depends: libshared\nRecommends: liblike",
    "firefox": "Provides: www-browser",
    "reader": "Depends: www-browser",
    "mysql-server": "",
    "either": "Depends: mysql-server | tool",
    "php8.1": "",
    "graphpad": "",
    "dotnet-sdk": "",
}
AUTOMATIC = ["libllvm", "libshared", "liblike", "orphan"]
REMOVED = {"llvm-14", "clang-14", "clang", "libllvm", "firefox", "reader", "mysql-server", "php8.1", "dotnet-sdk"}


def dpkg(root, *words):
    return as_admin("dpkg", f"--root={root}", f"--log={root}/log", "--force-not-root", *words)


def installed(runner):
    rows = map(str.split, dpkg(runner.root, "--list").splitlines())
    return {row[1] for row in rows if row[0] in ("ii", "hi")}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for name, fields in PACKAGES.items():
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: tests\nDescription: mock\n{fields}\n"
        write_text(folder / name / "DEBIAN/control", control)
        write_text(folder / name / f"usr/share/{name.removesuffix('-sdk')}/file", "x" * 8192)
        output_of("dpkg-deb", "-Znone", "--root-owner-group", "--build", folder / name)
    root = folder / "root"
    write_text(root / "var/lib/dpkg/status", "")
    write_text(root / "var/cache/apt/archives/old.deb", "x")
    write_text(root / "var/lib/apt/extended_states", "".join(f"Package: {n}\nAuto-Installed: 1\n\n" for n in AUTOMATIC))
    (root / "var/log").mkdir()
    dpkg(root, "--force-depends", "--force-unsafe-io", "--install", *folder.glob("*.deb"))
    return root


@pytest.fixture
def runner(rigup, tmp_path, image):
    runner = MockRunner(rigup, shutil.copytree(image, tmp_path / "runner"))
    runner.wants("large-packages")
    return runner


def test_large_packages_go_and_dpkg_stays_consistent(runner):
    runner.wants("dotnet", "large-packages")
    before = listing(runner.root)
    step = runner.steps("--dry-run")["large-packages"]
    assert listing(runner.root) == before
    assert set(step["packages"]) == {f"{name}:all" for name in REMOVED}
    # Less dotnet's, which the first item counts, and with apt's cached one.
    assert step["files"] == len(REMOVED)

    runner.ok("--yes")
    assert installed(runner) == set(PACKAGES) - REMOVED
    assert files_in(runner / "usr/share") == {f"{name}/file" for name in set(PACKAGES) - REMOVED}
    assert not files_in(runner / "var/cache")
    assert "remove clang:all" in (runner / "var/log/dpkg.log").read_text()
    assert dpkg(runner.root, "--audit") == ""
    runner.has_nothing_to_do()


def test_a_status_file_and_lists_are_enough(rigup, tmp_path):
    runner = MockRunner(rigup, tmp_path / "bare")
    runner.add("usr/lib/firefox/firefox", "usr/lib/other")
    record = "Package: firefox\nStatus: install ok installed\nVersion: 1\nArchitecture: amd64\n"
    write_text(runner / "var/lib/dpkg/status", record)
    write_text(runner / "var/lib/dpkg/info/firefox.list", "/.\n/usr/lib/firefox\n/usr/lib/firefox/firefox\n")
    runner.wants("large-packages")
    runner.ok("--yes")
    assert files_in(runner / "usr") == {"lib/other"}
    assert "firefox" not in (runner / "var/lib/dpkg/status").read_text()


def test_a_held_package_keeps_what_it_needs(runner):
    status = runner / "var/lib/dpkg/status"
    status.write_text(status.read_text().replace("Package: reader\nStatus: install", "Package: reader\nStatus: hold"))
    runner.ok("--yes")
    assert installed(runner) & REMOVED == {"reader", "firefox"}


def test_a_package_in_the_workspace_stays(runner):
    done = runner.ok("--yes", env={"GITHUB_WORKSPACE": "/usr/share/clang"})
    assert_mentions(done.stderr, "keeping clang")
    assert installed(runner) & REMOVED == {"clang", "clang-14", "llvm-14", "libllvm"}


@pytest.mark.parametrize("folder", ["usr/share/php8.1", "var/lib/dpkg"])
@pytest.mark.parametrize("way", ["link", "mount"])
def test_dpkg_is_not_let_out_of_the_root(runner, tmp_path, folder, way):
    outside = (runner / folder).replace(tmp_path / "outside")
    if way == "link":
        (runner / folder).symlink_to(outside)
    else:
        (runner / folder).mkdir()
        runner.rigup.wrapper = after_shell('mount --bind "$1" "$2"', outside, runner / folder)
    before = listing(outside)
    assert_mentions(runner.ok("--yes").stderr, "beyond a link or a mount")
    assert listing(outside) == before


def test_a_refusal_by_dpkg_is_reported(runner):
    write_text(runner / "var/lib/dpkg/info/php8.1.prerm", "#!/no/such/shell\n").chmod(0o755)
    runner.fails("--yes", saying=["dpkg could not remove", "php8.1"])
    assert (runner / "usr/share/php8.1/file").exists()


class Engine(socketserver.UnixStreamServer):
    """As much of Docker's API as its client needs to measure and prune images."""

    def __init__(self, path):
        super().__init__(str(path), None)
        self.images = [
            {"Id": "used", "Size": 10**9, "SharedSize": 0, "Containers": 1},
            {"Id": "unused", "Size": 31 * 10**8, "SharedSize": 0, "Containers": 0},
        ]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, _address):
        with request.makefile("rb") as stream:
            head = unquote(b"".join(iter(stream.readline, b"\r\n")))
        if '/images/prune?filters={"dangling":{"false":true}}' in head:
            self.images = [image for image in self.images if image["Containers"]]
        usage = {"LayersSize": sum(image["Size"] for image in self.images), "Images": self.images}
        body = "" if head.startswith("HEAD") else json.dumps(usage)
        request.sendall(f"HTTP/1.0 200 OK\r\nApi-Version: 1.45\r\n\r\n{body}".encode())


class TestDocker:
    @pytest.fixture
    def runner(self, rigup):
        if not (client := shutil.which("docker")):
            pytest.skip("needs Docker's client")
        (rigup.home / "docker").symlink_to(client)
        rigup.env["PATH"] += f":{rigup.home}"
        # A socket's path must be short.
        with tempfile.TemporaryDirectory() as folder:
            runner = MockRunner(rigup, Path(folder) / "runner")
            (runner / "run").mkdir()
            runner.wants("docker-images")
            yield runner

    def test_unused_images_go(self, runner, tmp_path):
        with Engine(runner / "run/docker.sock") as engine:
            assert_mentions(runner.ok("--dry-run").stdout, "3.1 GB", "1 image")
            assert len(engine.images) == 2
            runner.ok("--yes", env={"DOCKER_HOST": f"unix://{tmp_path}/other.sock"})
            assert [image["Id"] for image in engine.images] == ["used"]
            runner.has_nothing_to_do()

    def test_an_engine_outside_the_root_is_not_called(self, runner):
        with socket.socket(socket.AF_UNIX) as outside:
            outside.bind(str(runner.root.parent / "docker.sock"))
            outside.listen()
            outside.setblocking(False)
            (runner / "var").mkdir()
            (runner / "var/run").symlink_to(runner.root.parent)
            assert (
                runner.steps("--yes", env={"DOCKER_HOST": f"unix://{outside.getsockname()}"})["docker-images"]["action"]
                == "absent"
            )
            with pytest.raises(BlockingIOError):
                outside.accept()

    def test_a_stopped_engine_is_a_warning(self, runner):
        with socket.socket(socket.AF_UNIX) as stopped:
            stopped.bind(str(runner / "run/docker.sock"))
            assert_mentions(runner.ok("--yes").stderr, "does not answer")

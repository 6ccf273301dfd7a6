"""Mock runner images for `rigup host`. Every call goes through `MockRunner`, which always passes --root."""

import contextlib
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from support.runner import output_of

TOOL_FOLDERS = {
    "android": ["usr/local/lib/android"],
    "dotnet": ["usr/share/dotnet"],
    "haskell": ["opt/ghc", "usr/local/.ghcup"],
    "codeql": ["opt/hostedtoolcache/CodeQL"],
    "tool-cache": ["opt/hostedtoolcache"],
}
ADMIN_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def listing(folder):
    """Everything in a folder, with what shows any change to it."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            status = os.lstat(path := os.path.join(parent, name))
            found[os.path.relpath(path, folder)] = (status.st_ino, status.st_mode, status.st_ctime_ns)
    return found


def files_in(folder):
    return {path for path, (_, mode, _) in listing(folder).items() if not stat.S_ISDIR(mode)}


class MockRunner:
    def __init__(self, rigup, root):
        root.mkdir(exist_ok=True)
        self.rigup = rigup
        self.root = root

    def __truediv__(self, path):
        return self.root / path

    def add(self, *paths, size=100):
        for path in paths:
            (self / path).parent.mkdir(parents=True, exist_ok=True)
            (self / path).write_bytes(b"x" * size)

    def wants(self, *free_disk, **keys):
        section = {"free-disk": free_disk} | {key.replace("_", "-"): value for key, value in keys.items()}
        self.rigup.recipe(json.dumps({"host": section}))

    def ok(self, *args, **options):
        return self.rigup.ok("host", "--root", self.root, *args, **options)

    def json(self, *args, **options):
        return json.loads(self.ok("--json", *args, **options).stdout)

    def steps(self, *args, **options):
        return {step["name"]: step for step in self.json(*args, **options)["free-disk"]}

    def fails(self, *args, **options):
        return self.rigup.fails("host", "--root", self.root, *args, **options)

    def refuses(self, *args, **options):
        """Fails, and changes nothing."""
        before = listing(self.root)
        message = self.fails(*args, **options)
        assert listing(self.root) == before
        return message

    def has_nothing_to_do(self, *args, **options):
        """It has nothing to ask either."""
        before = listing(self.root)
        assert not self.json(*args, **options)["changed"]
        assert listing(self.root) == before

    def swap(self):
        """The bytes of each swap file in the root that the kernel uses."""
        rows = (line.split() for line in Path("/proc/swaps").read_text().splitlines()[1:])
        areas = {Path(row[0].replace("\\040", " ")): int(row[2]) * 1024 for row in rows}
        return {str(path.relative_to(self.root)): size for path, size in areas.items() if self.root in path.parents}


def after_shell(script, *arguments, namespaces="-Urm"):
    """A wrapper that first runs `script` in namespaces of its own, with `arguments` as $1 and on."""
    return ("unshare", namespaces, "sh", "-ec", f'{script}\nshift {len(arguments)}; exec "$@"', "sh", *arguments)


def as_admin(*command):
    return output_of(*command, env={"PATH": ADMIN_PATH})


@contextlib.contextmanager
def runner_on_loop_device(rigup, filesystem, megabytes, options="loop"):
    image, root = rigup.root / "disk.img", rigup.root / "a runner"
    if os.getuid() != 0:
        pytest.skip("only root can mount a loop device")
    with image.open("wb") as stream:
        stream.truncate(megabytes << 20)
    as_admin(f"mkfs.{filesystem}", "-q", image)
    runner = MockRunner(rigup, root)
    mounted = subprocess.run(["mount", "-o", options, image, root], capture_output=True, text=True)
    if mounted.returncode != 0:
        pytest.skip(f"{filesystem} can't be loop-mounted here: {mounted.stderr}")
    try:
        yield runner
    finally:
        for name in runner.swap():
            as_admin("swapoff", root / name)
        as_admin("umount", root)
        image.unlink()

"""A tiny disk of the test's own: a tmpfs in a private mount namespace."""

import contextlib
import errno
import subprocess
from pathlib import Path


class SmallDisk:
    def __init__(self, mount_point, holder_pid):
        self.path = mount_point
        self.wrapper = ("nsenter", "-t", holder_pid, "-U", "-m", "--preserve-credentials")
        self._namespace_root = Path(f"/proc/{holder_pid}/root")
        self._ballast = self.view(mount_point / "ballast")

    def view(self, path):
        """`path` as the test, which is outside the namespace, reaches it."""
        return self._namespace_root / path.relative_to("/")

    def fill(self, leaving=0):
        with self._ballast.open("ab", buffering=0) as stream:
            try:
                while True:
                    stream.write(bytes(64 * 1024))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            stream.truncate(max(stream.tell() - leaving, 0))

    def empty(self):
        self._ballast.unlink()


@contextlib.contextmanager
def small_disk(mount_point, size):
    mount_point.mkdir()
    hold = 'mount -t tmpfs -o "size=$1" small "$0" && echo mounted && exec cat'
    command = ["unshare", "-Urm", "sh", "-c", hold, mount_point, str(size)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n", "could not mount a private tmpfs"
        yield SmallDisk(mount_point, holder.pid)

"""Other container tools, as judges of images."""

import contextlib
import itertools
import tempfile
from pathlib import Path

from devtools.containers import private_settings
from devtools.oci import Layout, digest_of
from devtools.paths import tool
from support.images import Image
from support.runner import output_of


class Readers:
    """They run in the same clean environment as rigup, with the credentials of `machine`."""

    def __init__(self, machine, storage):
        self.machine = machine
        self.variables = private_settings(storage)
        self._numbers = itertools.count()

    def call(self, *command):
        variables = self.variables | {"PATH": f"{self.machine.env['PATH']}:/usr/sbin"}
        return output_of(*command, env=self.machine.environment(variables), cwd=self.machine.root)

    def crane(self, *args):
        """It takes nested indexes and Docker's media types from a layout, but no token server on loopback."""
        return self.call(tool("crane"), *args)

    def podman(self, *args):
        return self.call("podman", *args)

    def copy(self, source, destination, *options):
        self.call("skopeo", "copy", "--quiet", *options, source, destination)

    def upload(self, base, reference, *options):
        self.copy(base.reference, f"docker://{reference}", "--all", "--preserve-digests", *options)

    def download(self, reference):
        """The image in a registry, with every blob checked against its digest."""
        folder = self._new_path()
        self.copy(f"docker://{reference}", f"oci:{folder}:latest", "--all", "--preserve-digests")
        return Image.at(folder)

    def digest(self, reference):
        return digest_of(self.call("skopeo", "inspect", "--raw", f"docker://{reference}").encode())

    def unpack(self, image):
        """The root that umoci makes of an image. It checks each layer's diff ID, but cannot read zstd."""
        copy, bundle = self._new_path(), self._new_path()
        self.copy(self._reference(image), f"oci:{copy}:latest", "--dest-compress-format", "gzip")
        self.call("umoci", "unpack", "--rootless", "--image", f"{copy}:latest", bundle)
        return bundle / "rootfs"

    def load(self, image):
        """podman's name for an image in a layout."""
        name = f"localhost/loaded-{next(self._numbers)}"
        self.copy(self._reference(image), f"containers-storage:{name}")
        return name

    def pull(self, reference):
        return self.podman("pull", "--quiet", reference).strip()

    def run(self, name, *command, options=()):
        return self.podman("run", "--rm", "--pull=never", *options, name, *command)

    def buildah_run(self, name, *command):
        container = self.call("buildah", "from", "--pull-never", name).strip()
        return self.call("buildah", "run", container, "--", *command)

    def emulate(self, root, *command):
        """Runs an aarch64 program of an unpacked root, with that root's libraries."""
        return self.call("qemu-aarch64", "-L", root, f"{root}{command[0]}", *command[1:])

    @contextlib.contextmanager
    def started(self, name):
        """A container that idles, as a CI job's does."""
        container = self.podman("run", "--detach", "--pull=never", "--entrypoint=sleep", name, "600").strip()
        try:
            yield container
        finally:
            self.podman("rm", "--force", "--time=0", container)

    def _reference(self, image):
        """A name for any manifest, even one inside an index."""
        alias = Layout(self._new_path())
        alias.folder.mkdir()
        (alias.folder / "blobs").symlink_to(image.layout.folder / "blobs")
        alias.tag("latest", image.descriptor)
        return f"oci:{alias.folder}:latest"

    def _new_path(self):
        return self.machine.root / f"read-{next(self._numbers)}"


@contextlib.contextmanager
def readers_on(machine):
    # The test's own folder has too long a path for podman.
    with tempfile.TemporaryDirectory(prefix="rigup-", dir="/tmp", ignore_cleanup_errors=True) as storage:
        yield Readers(machine, Path(storage))

"""Builds base images, and looks inside the images that rigup builds."""

import io
import posixpath
import shutil
import tarfile
from pathlib import Path

from devtools.oci import Layout, open_layer
from support.entries import Directory, File, Hardlink, Symlink, tar_bytes

PREFIX = "/opt/rigup"
COMPRESSIONS = ("zstd", "gzip")
OWN_LAYER_BYTES = 33 * 1024 * 1024
WITH_STRICT_UMASK = ("sh", "-c", 'umask 077 && exec "$@"', "sh")
APPLETS = (
    "sh",
    "cat",
    "find",
    "env",
    "id",
    "ls",
    "mkdir",
    "printf",
    "pwd",
    "rm",
    "sleep",
    "stat",
    "stty",
    "touch",
    "tty",
)


def layer(files, attributes=None):
    """A tar that lists every parent folder. `attributes` sets fields of its members, by path."""
    parents = {str(parent): Directory() for path in files for parent in reversed(Path(path).parents[:-1])}
    buffer = io.BytesIO()
    with (
        tarfile.open(fileobj=io.BytesIO(tar_bytes(parents | files))) as plain,
        tarfile.open(fileobj=buffer, mode="w") as changed,
    ):
        for member in plain:
            content = plain.extractfile(member) if member.isfile() else None
            for name, value in (attributes or {}).get(member.name, {}).items():
                setattr(member, name, value)
            changed.addfile(member, content)
    return buffer.getvalue()


def busybox_layer(name="busybox"):
    """The least that can run commands, with /bin merged into /usr."""
    files = {
        "usr/bin/busybox": File(Path(shutil.which("busybox")).read_bytes(), 0o755),
        **{f"usr/bin/{applet}": Symlink("busybox") for applet in APPLETS},
        "bin": Symlink("usr/bin"),
        "etc/passwd": "root:x:0:0::/root:/bin/sh\n",
        "etc/base-name": name,
    }
    return layer(files)


def layered_tars():
    """Layers that use every rule of the format on /data."""
    lower = {
        "data/deleted": "",
        "data/deleted-folder/file": "",
        "data/emptied/old": "",
        "data/replaced": "old",
        "data/linked": "shared",
        "data/twin": Hardlink("data/linked"),
        "data/sealed/old": "old",
    }
    upper = {
        "data/.wh.deleted": "",
        "data/.wh.deleted-folder": "",
        "data/emptied/new": "new",
        "data/emptied/.wh..wh..opq": "",
        "data/replaced": "new",
        "data/sealed/new": "new",
    }
    attributes = {"data/sealed": {"mode": 0o555}, "data/linked": {"pax_headers": {"SCHILY.xattr.user.note": "kept"}}}
    return [layer(lower, attributes), layer(upper, attributes)]


class Base(Layout):
    """A layout that recipes name as `self.reference`."""

    @property
    def reference(self):
        return f"oci:{self.folder}:latest"

    def publish(self, *tars, settings=None, **options):
        image = self.add_image(tars, settings or {"Env": ["PATH=/usr/bin:/bin"]}, **options)
        self.tag("latest", image)
        return image

    def publish_platforms(self):
        """An index whose images, returned by architecture, say what they are in /etc/architecture."""
        names = ("s390x", "arm64", "amd64")
        images = {name: self.add_image([layer({"etc/architecture": name})], {}, name) for name in names}
        self.tag("latest", self.add_index(list(images.values())))
        return images


class Image:
    """One manifest or index in a layout."""

    def __init__(self, layout, descriptor):
        self.layout = layout
        self.descriptor = descriptor
        self.digest = descriptor["digest"]
        self.manifest = layout.read(descriptor)

    @classmethod
    def at(cls, folder, tag="latest"):
        layout = Layout(folder)
        return cls(layout, layout.tags()[tag])

    @property
    def platforms(self):
        return {each["platform"]["architecture"]: Image(self.layout, each) for each in self.manifest["manifests"]}

    @property
    def config(self):
        return self.layout.read(self.manifest["config"])

    @property
    def settings(self):
        return self.config["config"]

    @property
    def variables(self):
        return dict(entry.split("=", 1) for entry in self.settings["Env"])

    @property
    def layers(self):
        return self.manifest["layers"]

    @property
    def blobs(self):
        return [self.manifest["config"], *self.layers]

    @property
    def layer_digests(self):
        return [each["digest"] for each in self.layers]

    def members(self, descriptor):
        """A layer's tar headers, by absolute path."""
        with open_layer(self.layout.blob(descriptor)) as archive:
            members = [(posixpath.normpath(posixpath.join("/", member.name)), member) for member in archive]
        assert len(dict(members)) == len(members), "a path is in one layer twice"
        return dict(members)

    def layer_with(self, path):
        (found,) = (each for each in self.layers if path in self.members(each))
        return found


def printed_digest(done):
    return done.stdout.splitlines()[-1]


def build(rigup, recipe=None, *args, folder="image", tag="latest", **options):
    """Runs `rigup image` into a layout, and returns the image whose digest it printed."""
    if recipe is not None:
        rigup.recipe(recipe)
    done = rigup.ok("image", "-o", rigup.root / folder, *args, **options)
    image = Image.at(rigup.root / folder, tag)
    assert image.digest == printed_digest(done)
    return image


def push(rigup, reference, *args, **options):
    return printed_digest(rigup.ok("image", "--push", reference, *args, **options))


def on_base(reference, *lines):
    """A recipe of the `tool` fixture's package."""
    return "\n".join([f"base: {reference}", "conda: [tool]", *lines])


def choices(lock, platform="linux-x86_64"):
    (environment,) = (each for each in lock.environments if each["platform"] == platform)
    return environment["choices"]

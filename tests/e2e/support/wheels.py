"""Builds wheels, source distributions and the indexes that list them."""

import base64
import hashlib
import re
from collections import defaultdict
from dataclasses import KW_ONLY, dataclass, field

from devtools.mirror import pypi
from support.conda import Published
from support.entries import File, as_entries, tar_bytes, under, zip_bytes

SITE_PACKAGES = "lib/python3.12/site-packages"
LINUX_TAG = "cp312-cp312-manylinux_2_28_x86_64"
BACKEND = """
import pathlib, shutil
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    (wheel,) = pathlib.Path().glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name
"""


def record_hash(data):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


@dataclass
class Wheel:
    """With no `files` it holds one module, which knows its VERSION."""

    name: str
    version: str = "1.0"
    _: KW_ONLY
    tag: str = "py3-none-any"
    requires: list = ()
    headers: list = ()
    files: dict | None = None
    data: dict = field(default_factory=dict)  # paths under the .data folder
    entry_points: str = ""
    false_record: bool = False
    zip_options: dict = field(default_factory=dict)

    @property
    def module(self):
        return re.sub(r"[-_.]+", "_", self.name).lower()

    @property
    def stem(self):
        return f"{self.module}-{self.version}"

    @property
    def filename(self):
        return f"{self.stem}-{self.tag}.whl"

    def metadata(self):
        lines = ["Metadata-Version: 2.2", f"Name: {self.name}", f"Version: {self.version}", *self.headers]
        return "\n".join([*lines, *(f"Requires-Dist: {each}" for each in self.requires), ""])

    def contents(self):
        pure = str(self.tag.endswith("-any")).lower()
        info = {"METADATA": self.metadata(), "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: {pure}\nTag: {self.tag}\n"}
        if self.entry_points:
            info["entry_points.txt"] = self.entry_points
        own = {f"{self.module}/__init__.py": f"VERSION = '{self.version}'\n"} if self.files is None else self.files
        files = as_entries(own | under(f"{self.stem}.data", self.data) | under(f"{self.stem}.dist-info", info))
        rows = [self._record_row(path, entry) for path, entry in files.items() if isinstance(entry, File)]
        record = f"{self.stem}.dist-info/RECORD"
        return files | {record: "".join([*rows, f"{record},,\n"])}

    def archive(self):
        return zip_bytes(self.contents(), **self.zip_options)

    def _record_row(self, path, entry):
        quoted = f'"{path}"' if "," in path else path
        return f"{quoted},{record_hash(b'' if self.false_record else entry.data)},{len(entry.data)}\n"


class Sdist(Wheel):
    """Carries its own build backend, so building it needs no other package."""

    @property
    def filename(self):
        return f"{self.stem}.tar.gz"

    def archive(self):
        files = {
            "PKG-INFO": self.metadata(),
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            "backend.py": BACKEND,
            super().filename: super().archive(),
        }
        return tar_bytes(under(self.stem, files), "gz")


class Index:
    """Pages in `folder`, files beside it. A `bare` index, like PyTorch's, gives neither hashes nor metadata."""

    def __init__(self, folder, *, bare=False):
        self.folder = folder
        self.files = folder.parent / "files"
        self._bare = bare
        self._anchors = defaultdict(list)

    def add(self, *args, **options):
        return self.publish(Wheel(*args, **options))[0]

    def publish(self, *distributions, yanked=False):
        published = [self._store(each, yanked) for each in distributions]
        for project, anchors in self._anchors.items():
            pypi._write_page(self.folder / project, anchors)
        return published

    def _store(self, distribution, yanked):
        made = Published(distribution, distribution.filename, distribution.archive())
        file, metadata = self.files / made.filename, distribution.metadata().encode()
        self.files.mkdir(parents=True, exist_ok=True)
        file.write_bytes(made.data)
        anchor = pypi._anchor(file, metadata)
        if self._bare:
            anchor = re.sub(r'#sha256=\w+| data-[\w-]+-metadata="[^"]*"', "", anchor)
        else:
            file.with_name(f"{file.name}.metadata").write_bytes(metadata)
        if yanked:
            anchor = anchor.replace("<a ", '<a data-yanked="" ')
        self._anchors[distribution.module.replace("_", "-")].append(anchor)
        return made

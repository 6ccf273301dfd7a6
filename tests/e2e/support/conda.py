"""Builds conda packages and channels."""

import hashlib
import json
import posixpath
import sys
import zipfile
from collections import defaultdict
from dataclasses import KW_ONLY, dataclass, field

import zstandard

from devtools.mirror import repodata
from support.entries import PACKAGED_MTIME, File, Hardlink, Symlink, as_entries, script, sha256, tar_bytes, zip_bytes

PLACEHOLDER = ("/home/conda/feedstock_root/build_artifacts/_h_env" + "_placehold" * 25)[:255]
LEGACY_PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
SUBDIRS = {
    "linux-x86_64": "linux-64",
    "linux-aarch64": "linux-aarch64",
    "macos-x86_64": "osx-64",
    "macos-arm64": "osx-arm64",
    "windows-x86_64": "win-64",
}
PACKINGS = {
    "conda": {},
    "metadata-last": {"metadata_last": True},
    "streamed-zip64": {"zip_options": {"streamed": True, "zip64": True}},
    "tar.bz2": {"suffix": ".tar.bz2"},
    "legacy": {"suffix": ".tar.bz2", "metadata_last": True, "legacy": True},
}
INDEX_FILES = {*repodata.FLAT_FILES, repodata.SHARD_INDEX}
LAYOUTS = {
    "flat": {"repodata.json.zst"},
    "uncompressed": {"repodata.json"},
    "sharded": {repodata.SHARD_INDEX},
    "all": INDEX_FILES,
}


@dataclass
class Relocated(File):
    file_mode: str = "text"
    placeholder: str = PLACEHOLDER


@dataclass
class Package:
    """With no `files` it holds one, share/NAME/version. With `entry_points` it is noarch Python."""

    name: str
    version: str = "1.0"
    _: KW_ONLY
    build: str = "0"
    subdir: str = "linux-64"
    depends: list = ()
    files: dict | None = None
    entry_points: list | None = None
    index: dict = field(default_factory=dict)
    patch: dict = field(default_factory=dict)  # changes the channel's index but not the archive
    suffix: str = ".conda"
    metadata_last: bool = False
    legacy: bool = False  # info/files and info/has_prefix in place of info/paths.json
    zip_options: dict = field(default_factory=dict)
    mangle: object = bytes

    @property
    def stem(self):
        return f"{self.name}-{self.version}-{self.build}"

    def record(self):
        record = {
            "name": self.name,
            "version": self.version,
            "build": self.build,
            "build_number": 0,
            "depends": list(self.depends),
            "subdir": self.subdir,
            "license": "MIT",
            "timestamp": PACKAGED_MTIME * 1000,
        }
        if self.entry_points is not None:
            record["noarch"] = "python"
        elif self.subdir == "noarch":
            record["noarch"] = "generic"
        return record | self.index

    def archive(self):
        payload = as_entries({f"share/{self.name}/version": self.version} if self.files is None else self.files)
        parts = [("info", self._metadata(payload)), ("pkg", payload)]
        if self.metadata_last:
            parts.reverse()
        if self.suffix == ".tar.bz2":
            return self.mangle(tar_bytes(parts[0][1] | parts[1][1], "bz2"))
        members = {f"{kind}-{self.stem}.tar.zst": zstandard.compress(tar_bytes(files), 1) for kind, files in parts}
        header = {"metadata.json": json.dumps({"conda_pkg_format_version": 2})}
        return self.mangle(zip_bytes(header | members, method=zipfile.ZIP_STORED, **self.zip_options))

    def _metadata(self, payload):
        files = {"info/index.json": json.dumps(self.record()), "info/files": "".join(f"{p}\n" for p in payload)}
        if self.legacy:
            relocated = {path: entry for path, entry in payload.items() if isinstance(entry, Relocated)}
            files["info/has_prefix"] = "".join(_has_prefix_line(*item) for item in relocated.items())
        else:
            paths = [_path_record(path, payload) for path in payload]
            files["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1})
        if self.entry_points is not None:
            noarch = {"type": "python", "entry_points": self.entry_points}
            files["info/link.json"] = json.dumps({"noarch": noarch, "package_metadata_version": 1})
        return files


def _has_prefix_line(path, entry):
    return f"{path}\n" if entry.placeholder == LEGACY_PLACEHOLDER else f"{entry.placeholder} {entry.file_mode} {path}\n"


def _path_record(path, payload):
    entry = payload[path]
    record = {"_path": path, "path_type": "softlink" if isinstance(entry, Symlink) else "hardlink"}
    # As in real packages, a link is described by the content that it leads to.
    target = entry
    if isinstance(entry, Hardlink):
        target = payload.get(entry.target)
    elif isinstance(entry, Symlink):
        target = payload.get(posixpath.normpath(posixpath.join(path, "..", entry.target)))
    data = target.data if isinstance(target, File) else b""
    record |= {"sha256": sha256(data), "size_in_bytes": len(data)}
    if isinstance(entry, Relocated):
        record |= {"prefix_placeholder": entry.placeholder, "file_mode": entry.file_mode}
    return record


@dataclass
class Published:
    package: object
    filename: str
    data: bytes = field(repr=False)

    @property
    def sha256(self):
        return sha256(self.data)

    @property
    def size(self):
        return len(self.data)


class Channel:
    def __init__(self, folder, layout="flat"):
        self.folder = folder
        self._layout = layout
        self._indexes = defaultdict(lambda: {section: {} for section in repodata.SECTIONS})
        for subdir in ("noarch", *SUBDIRS.values()):
            self._write_index(subdir)

    def add(self, *args, **options):
        return self.publish(Package(*args, **options))[0]

    def publish(self, *packages):
        published = [self._store(package) for package in packages]
        for subdir in {package.subdir for package in packages}:
            self._write_index(subdir)
        return published

    def _store(self, package):
        made = Published(package, package.stem + package.suffix, package.archive())
        (self.folder / package.subdir / made.filename).write_bytes(made.data)
        digests = {"sha256": made.sha256, "md5": hashlib.md5(made.data).hexdigest(), "size": made.size}
        section = "packages.conda" if package.suffix == ".conda" else "packages"
        self._indexes[package.subdir][section][made.filename] = package.record() | package.patch | digests
        return made

    def _write_index(self, subdir):
        index = {"info": {"subdir": subdir}, **self._indexes[subdir], "repodata_version": 1}
        repodata.write_index(self.folder / subdir, index)
        for name in INDEX_FILES - LAYOUTS[self._layout]:
            (self.folder / subdir / name).unlink()


def python_packages(*versions, subdir="linux-64"):
    """Stand-ins for pip and for each Python; a version that ends in t is free-threaded."""
    pip = Package("pip", "25.0", subdir="noarch", depends=["python"], files={}, entry_points=[])
    return [pip, *(_python(version, subdir) for version in versions)]


def _python(label, subdir):
    """Runs the tests' own interpreter, with the prefix's site-packages and no other."""
    version = label.removesuffix("t")
    series = version.rpartition(".")[0]
    free_threaded = label != version
    site_packages = f"lib/python{series}{'t' * free_threaded}/site-packages"
    launcher = script(f'PYTHONPATH="${{0%/*}}/../{site_packages}" exec "{sys.executable}" -S -B "$@"')
    names = ["python", "python3", *[f"python{series}t"] * free_threaded]
    aliases = {f"bin/{name}": Symlink(f"python{series}") for name in names}
    return Package(
        "python",
        version,
        build=f"0_cp{series.replace('.', '')}t" if free_threaded else "0_cpython",
        subdir=subdir,
        files={f"bin/python{series}": launcher} | aliases,
        index={"python_site_packages_path": site_packages} if free_threaded else {},
    )

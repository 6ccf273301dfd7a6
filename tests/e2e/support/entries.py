"""Describes the members of an archive, and packs them as tar or zip."""

import hashlib
import io
import random
import stat
import tarfile
import time
import zipfile
from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB
# The store keeps files from 256 KiB apart, and downloads from 4 MiB come in several ranges.
BIG_FILE = 300 * KIB
RANGED_DOWNLOAD = 12 * MIB
PACKAGED_MTIME = 1_600_000_000


@dataclass
class File:
    content: bytes | str
    mode: int = 0o644

    @property
    def data(self):
        return self.content.encode() if isinstance(self.content, str) else self.content


@dataclass
class Symlink:
    target: str


@dataclass
class Hardlink:
    target: str


class Directory:
    pass


def script(body):
    return File(f"#!/bin/sh\n{body}\n", mode=0o755)


def noise(size, seed=0):
    """Bytes that do not compress, so that the archive is as big as its content."""
    return random.Random(seed).randbytes(size)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def as_entries(files):
    """Plain text or bytes stand for an ordinary file."""
    return {path: File(entry) if isinstance(entry, str | bytes) else entry for path, entry in files.items()}


def under(folder, files):
    return {f"{folder}/{path}": entry for path, entry in files.items()}


def tar_bytes(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for path, entry in as_entries(files).items():
            member = tarfile.TarInfo(path)
            member.mtime, member.mode = PACKAGED_MTIME, 0o755
            content = None
            match entry:
                case File():
                    member.mode, member.size = entry.mode, len(entry.data)
                    content = io.BytesIO(entry.data)
                case Symlink(target):
                    member.type, member.linkname = tarfile.SYMTYPE, target
                case Hardlink(target):
                    member.type, member.linkname, member.mode = tarfile.LNKTYPE, target, 0o644
                case Directory():
                    member.type = tarfile.DIRTYPE
            archive.addfile(member, content)
    return buffer.getvalue()


class _Pipe(io.BytesIO):
    """zipfile writes data descriptors when it cannot seek."""

    def seek(self, *_):
        raise OSError


def zip_bytes(files, *, method=zipfile.ZIP_DEFLATED, streamed=False, zip64=False):
    buffer = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, entry in as_entries(files).items():
            match entry:
                case File():
                    name, mode, data = path, stat.S_IFREG | entry.mode, entry.data
                case Symlink(target):
                    name, mode, data = path, stat.S_IFLNK | 0o777, target.encode()
                case Directory():
                    name, mode, data = f"{path}/", stat.S_IFDIR | 0o755, b""
            member = zipfile.ZipInfo(name, time.gmtime(PACKAGED_MTIME)[:6])
            member.compress_type, member.external_attr = method, mode << 16
            with archive.open(member, "w", force_zip64=zip64) as stream:
                stream.write(data)
    return buffer.getvalue()

"""Writes tarballs and wheels whose bytes depend only on the files' names, contents and execute bits."""

import base64
import gzip
import hashlib
import io
import stat
import tarfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from release.project import python_metadata, version

MTIME = 946684800  # 2000-01-01: any date will do that a zip can hold
COMPRESSION = 6


class Member(NamedTuple):
    name: str
    content: bytes
    mode: int = 0o644


def members_of(folder: Path, files: Iterable[Path]) -> list[Member]:
    return sorted(
        Member(str(file.relative_to(folder)), file.read_bytes(), 0o755 if file.stat().st_mode & 0o100 else 0o644)
        for file in files
        if file.is_file()
    )


def write_tarball(path: Path, top: str, members: Iterable[Member]) -> None:
    with gzip.GzipFile(path, "wb", COMPRESSION, mtime=0) as stream, tarfile.TarFile(mode="w", fileobj=stream) as tar:
        for name, content, mode in members:
            header = tarfile.TarInfo(f"{top}/{name}")
            header.size, header.mode, header.mtime = len(content), mode, MTIME
            tar.addfile(header, io.BytesIO(content))


def write_wheel(folder: Path, machine: str, tree: Iterable[Member]) -> Path:
    """The tree is the wheel's data, so pip puts the program itself in bin/, and no Python starts before it."""
    stem = f"rigup-{version()}"
    platforms = (f"manylinux2014_{machine}", f"manylinux_2_17_{machine}")
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    description = f"Wheel-Version: 1.0\nGenerator: rigup\nRoot-Is-Purelib: false\n{tags}"
    members = [
        *(member._replace(name=f"{stem}.data/data/{member.name}") for member in tree),
        Member(f"{stem}.dist-info/METADATA", python_metadata()),
        Member(f"{stem}.dist-info/WHEEL", description.encode()),
    ]
    record = f"{stem}.dist-info/RECORD"
    members.append(Member(record, "".join((*map(_record_line, members), f"{record},,\n")).encode()))

    path = folder / f"{stem}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content, mode in members:
            header = zipfile.ZipInfo(name, time.gmtime(MTIME)[:6])
            header.external_attr = (stat.S_IFREG | mode) << 16
            wheel.writestr(header, content, zipfile.ZIP_DEFLATED, COMPRESSION)
    return path


def _record_line(member: Member) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member.content).digest()).rstrip(b"=").decode()
    return f"{member.name},sha256={digest},{len(member.content)}\n"

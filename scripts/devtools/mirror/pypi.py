"""The mirror's wheels, and their index: PEP 503 pages with PEP 658 metadata."""

import hashlib
import html
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from email.parser import BytesHeaderParser
from pathlib import Path
from urllib.parse import quote

from devtools.mirror.files import link, publish
from devtools.mirror.sets import Wheels

SIMPLE = "pypi/simple"
FILES = "pypi/files"


def add_wheels(mirror: Path, scratch: Path, requests: list[Wheels]) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as downloads:
        for request in requests:
            _download(request, downloads)
        for wheel in Path(downloads).glob("*.whl"):
            link(wheel, mirror / FILES / wheel.name)
    _write_index(mirror)


def _download(request: Wheels, folder: str) -> None:
    options = ["--quiet", "--no-cache-dir", "--only-binary=:all:", f"--dest={folder}"]
    target = [f"--python-version={request.python}", *(f"--platform={tag}" for tag in request.platforms)]
    # Only the index's own wheels belong in a mirror of it.
    environment = {name: value for name, value in os.environ.items() if name != "PIP_FIND_LINKS"}
    subprocess.run(
        [sys.executable, "-m", "pip", "download", *options, *target, *request.requirements],
        env=environment | {"TMPDIR": folder},
        stdout=sys.stderr,
        check=True,
    )


def _write_index(mirror: Path) -> None:
    anchors = defaultdict(list)
    for wheel in sorted((mirror / FILES).glob("*.whl")):
        project = re.sub(r"[_.]+", "-", wheel.name.partition("-")[0]).lower()
        metadata = _metadata(wheel)
        publish(wheel.with_name(f"{wheel.name}.metadata"), metadata)
        anchors[project].append(_anchor(wheel, metadata))
    for project, links in anchors.items():
        _write_page(mirror / SIMPLE / project, links)
    _write_page(mirror / SIMPLE, (f'<a href="{project}/">{project}</a>' for project in anchors))


def _metadata(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        return archive.read(name)


def _anchor(wheel: Path, metadata: bytes) -> str:
    with wheel.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    metadata_digest = f"sha256={hashlib.sha256(metadata).hexdigest()}"
    attributes = {
        "href": f"../../files/{quote(wheel.name)}#sha256={digest}",
        "data-requires-python": BytesHeaderParser().parsebytes(metadata)["Requires-Python"],
        "data-core-metadata": metadata_digest,
        "data-dist-info-metadata": metadata_digest,  # its name before PEP 714
    }
    listed = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items() if value)
    return f"<a {listed}>{wheel.name}</a>"


def _write_page(folder: Path, anchors: Iterable[str]) -> None:
    body = "".join(f"{anchor}<br>\n" for anchor in anchors)
    publish(folder / "index.html", f"<!DOCTYPE html>\n<html><body>\n{body}</body></html>\n".encode())

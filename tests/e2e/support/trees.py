"""Looks at installed trees."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

RECORD_FOLDERS = (".rigup", "conda-meta")


class Node(NamedTuple):
    kind: str
    content: str
    executable: bool = False


def walk(root):
    """Every file and symlink under `root`, at any depth."""
    for folder, folders, files in os.walk(root):
        paths = (Path(folder, name) for name in folders + files)
        yield from (path for path in paths if path.is_symlink() or not path.is_dir())


def describe(path):
    if path.is_symlink():
        return Node("symlink", os.readlink(path))
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return Node("file", digest, bool(mode_of(path) & stat.S_IXUSR))


def snapshot(prefix):
    """What was installed, without the installer's own records."""
    paths = {path.relative_to(prefix): path for path in walk(prefix)}
    return {str(name): describe(path) for name, path in paths.items() if name.parts[0] not in RECORD_FOLDERS}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def edit_in_place(path, data=b"edited"):
    """Overwrite the start of a file in the same inode, as one who insists would."""
    if not os.access(path, os.W_OK):
        path.chmod(mode_of(path) | stat.S_IWUSR)
    with path.open("r+b") as stream:
        stream.write(data)


def files_containing(root, text):
    files = (path for path in walk(root) if not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]

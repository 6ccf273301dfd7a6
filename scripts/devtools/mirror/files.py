"""Writes that a running server never sees half of."""

from pathlib import Path


def publish(path: Path, content: bytes) -> None:
    # An unchanged file keeps its mtime, and so its ETag.
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    partial.write_bytes(content)
    partial.replace(path)


def link(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.hardlink_to(source)

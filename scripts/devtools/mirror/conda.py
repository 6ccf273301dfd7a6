"""The mirror's three views of conda-forge, which share their package files."""

from pathlib import Path

from devtools.mirror import repodata
from devtools.mirror.files import link
from devtools.mirror.sets import Conda
from devtools.mirror.upstream import CHANNEL, Upstream

MIRRORED = "conda"  # lists only the packages whose files are here
COMPLETE = "conda-index"  # lists all of conda-forge
COMPLETE_FLAT = "conda-flat"  # the same, with no shards


def add_packages(mirror: Path, upstream: Upstream, requests: list[Conda]) -> None:
    packages = {package for request in requests for package in upstream.solve(request)}
    files = mirror / MIRRORED / CHANNEL
    missing = [package for package in packages if not (files / package.subdir / package.file_name).exists()]
    for package, archive in upstream.download(missing):
        link(archive, files / package.subdir / package.file_name)
    for subdir in {package.subdir for package in packages}:
        _write_views(mirror, subdir, upstream.index(subdir))


def _write_views(mirror: Path, subdir: str, index: repodata.Json) -> None:
    mirrored, complete, flat = (mirror / view / CHANNEL / subdir for view in (MIRRORED, COMPLETE, COMPLETE_FLAT))
    archives = {path.name for pattern in ("*.conda", "*.tar.bz2") for path in mirrored.glob(pattern)}
    repodata.write_index(mirrored, repodata.only_files(index, archives))
    if not (complete / repodata.SHARD_INDEX).exists():
        repodata.write_index(complete, index)
    for name in archives:
        link(mirrored / name, complete / name)
    for name in (*archives, *repodata.FLAT_FILES):
        link(complete / name, flat / name)

"""Freeing disk space on a mock of a CI runner, beside `rm -rf`."""

from devtools.bench.contests import Arena, Contest, Contestant
from devtools.bench.measure import BenchError, Command
from devtools.bench.rigup import BINARY, write_project

TARGETS = ["android", "dotnet", "haskell", "codeql", "tool-cache"]
# In the order in which the actions delete them.
FILES_BY_FOLDER = {
    "usr/local/lib/android": 130_000,
    "usr/share/dotnet": 20_000,
    "opt/ghc": 10_000,
    "usr/local/.ghcup": 30_000,
    "opt/hostedtoolcache/CodeQL": 20_000,
    "opt/hostedtoolcache": 90_000,
}
KEPT = frozenset(("usr/local/lib/kept", "usr/share/kept", "opt/kept"))
FILES_PER_FOLDER = 20
FOLDERS_PER_FOLDER = 25


def _make_runner(arena: Arena) -> None:
    write_project(arena, {"host": {"free-disk": TARGETS}})
    for top, count in FILES_BY_FOLDER.items():
        for number in range(count // FILES_PER_FOLDER):
            package, part = divmod(number, FOLDERS_PER_FOLDER)
            folder = arena.output / top / f"package-{package}" / f"part-{part}"
            folder.mkdir(parents=True)
            for index in range(FILES_PER_FOLDER):
                (folder / f"file-{index}").write_bytes(b"content")
    for name in KEPT:
        (arena.output / name).write_bytes(b"content")


def _files_left(arena: Arena) -> frozenset[str]:
    left = frozenset(str(path.relative_to(arena.output)) for path in arena.output.rglob("*") if path.is_file())
    if left != KEPT:
        raise BenchError(f"{len(left - KEPT)} files were not deleted, and {len(KEPT - left)} wrongly were")
    return left


def _rm(arena: Arena) -> Command:
    folders = (arena.output / folder for folder in FILES_BY_FOLDER)
    return ["sh", "-ec", 'for folder; do rm -rf "$folder"; done', "sh", *folders]


def _rigup(arena: Arena) -> Command:
    return [BINARY, "host", "--yes", "--root", arena.output]


CLEAN_UP = Contest(
    "host/clean-up",
    {"rigup": Contestant(_rigup, _files_left, _make_runner), "rm": Contestant(_rm, _files_left, _make_runner)},
)

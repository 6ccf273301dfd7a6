"""Adds named sets to the mirror, each only once."""

import fcntl
import sys
from collections.abc import Iterable
from pathlib import Path

from devtools.mirror.apt import add_debs
from devtools.mirror.conda import add_packages
from devtools.mirror.debian import add_base
from devtools.mirror.pypi import add_wheels
from devtools.mirror.recipe_sets import RECIPE_SETS
from devtools.mirror.sets import SETS, Conda, DebianRoot, Debs, Wheels
from devtools.mirror.upstream import Upstream
from devtools.paths import MIRROR

ALL_SETS = {**SETS, **RECIPE_SETS}
STATE = MIRROR / ".state"


def fill(names: Iterable[str]) -> None:
    for name in names:
        if _is_filled(name):
            continue
        STATE.mkdir(parents=True, exist_ok=True)
        with (STATE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_filled(name):
                _add(name)


def _stamp(name: str) -> Path:
    return STATE / f"{name}.filled"


def _is_filled(name: str) -> bool:
    return _stamp(name).exists() and _stamp(name).read_text() == repr(ALL_SETS[name])


def _add(name: str) -> None:
    print(f"Mirroring {name} into {MIRROR}", file=sys.stderr)
    if environments := [request for request in ALL_SETS[name] if isinstance(request, Conda)]:
        add_packages(MIRROR, Upstream(STATE), environments)
    if wheels := [request for request in ALL_SETS[name] if isinstance(request, Wheels)]:
        add_wheels(MIRROR, STATE, wheels)
    if roots := [request for request in ALL_SETS[name] if isinstance(request, DebianRoot)]:
        add_base(roots)
    if debs := [request for request in ALL_SETS[name] if isinstance(request, Debs)]:
        add_debs(MIRROR, STATE, debs)
    _stamp(name).write_text(repr(ALL_SETS[name]))

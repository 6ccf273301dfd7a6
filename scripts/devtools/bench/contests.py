"""Cases that are plain commands: each tool runs one, after an untimed set-up, and all must leave the same result."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from devtools.bench.measure import Command, Sample, isolated, measure


@dataclass(frozen=True)
class Arena:
    """One tool's folder. Its commands run there, and `output` and `home` are deleted between runs."""

    folder: Path
    server: str

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def execute(self, *command: str | Path) -> Sample:
        self.home.mkdir(parents=True, exist_ok=True)
        return measure(command, self.folder, isolated(self.home, self.server) | {"TMPDIR": str(self.home)})

    def clear(self, *, keep_cache: bool) -> None:
        for folder in (self.output,) if keep_cache else (self.output, self.home):
            if folder.exists():
                shutil.rmtree(folder)


@dataclass(frozen=True)
class Contestant:
    command: Callable[[Arena], Command]
    result: Callable[[Arena], frozenset[str]]
    """What the command made, in terms that are the same for every tool."""
    set_up: Callable[[Arena], None] = lambda _: None
    """Runs before every round, untimed."""


@dataclass(frozen=True)
class Contest:
    name: str
    contestants: Mapping[str, Contestant]
    mirror_sets: tuple[str, ...] = ()
    warm: bool = False
    """Whether each tool keeps its cache from an untimed first run."""

    @property
    def tools(self) -> list[str]:
        return list(self.contestants)

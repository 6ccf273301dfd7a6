"""What the benchmark needs from each tool, and the folders that it gives each."""

import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from devtools.bench.measure import Command, Sample, isolated, measure
from devtools.bench.workloads import Workload
from devtools.mirror.pypi import SIMPLE
from devtools.mirror.upstream import CHANNEL, VIRTUAL_PACKAGES


@dataclass(frozen=True)
class Sources:
    server: str
    conda_view: str

    @property
    def conda(self) -> str:
        return f"{self.server}/{self.conda_view}"

    @property
    def channel(self) -> str:
        return f"{self.conda}/{CHANNEL}"

    @property
    def pypi(self) -> str:
        return f"{self.server}/{SIMPLE}"


class Installer(ABC):
    """One tool, set up for one workload. A project is a folder with its manifest, its lock and then its prefix."""

    name: ClassVar[str]
    lock_name: ClassVar[str]
    prefix_name: ClassVar[str] = "env"
    installs_conda: ClassVar[bool] = True

    def __init__(self, folder: Path, workload: Workload, sources: Sources, launcher: Command) -> None:
        self.workload = workload
        self.sources = sources
        self.launcher = launcher
        self.projects = folder / "projects"
        self.home = folder / "home"
        self.template = folder / "template"
        for made in (self.projects, self.home, self.template):
            made.mkdir(parents=True)
        self.write_manifests(self.template)

    @abstractmethod
    def manifests(self) -> dict[str, str]:
        """The files of a project that is not yet locked, by name."""

    @abstractmethod
    def lock(self, project: Path) -> Sample: ...

    @abstractmethod
    def install(self, project: Path) -> Sample: ...

    def run_true(self, project: Path) -> Sample:
        raise NotImplementedError(f"{self.name} runs no commands")

    def variables(self) -> dict[str, str]:
        return {}

    def write_manifests(self, folder: Path) -> None:
        for name, text in self.manifests().items():
            (folder / name).write_text(text)

    def new_project(self, name: str) -> Path:
        return shutil.copytree(self.template, self.projects / name)

    def clear_cache(self) -> None:
        shutil.rmtree(self.home)
        self.home.mkdir()

    def execute(self, project: Path, *command: str | Path) -> Sample:
        environment = isolated(self.home, self.sources.server)
        return measure([*self.launcher, *command], project, environment | VIRTUAL_PACKAGES | self.variables())

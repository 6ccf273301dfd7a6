"""The kinds of work that are timed. Each starts from the same state for every tool and every round."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from devtools.bench.checks import Packages, installed_packages, locked_packages
from devtools.bench.installer import Installer
from devtools.bench.measure import Sample


@dataclass(frozen=True)
class Outcome:
    samples: list[Sample]
    packages: Packages


class Job(ABC):
    @abstractmethod
    def set_up(self, installer: Installer) -> None:
        """Runs once, untimed."""

    @abstractmethod
    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        """Runs once a round, calls `settle` just before the timed part, and deletes what it made."""

    def warm_up(self, installer: Installer) -> None:
        self.run(installer, lambda: None)


@dataclass(frozen=True)
class Lock(Job):
    cached_index: bool = False

    def set_up(self, installer: Installer) -> None:
        self.warm_up(installer)  # Loads the tool and the index into the page cache.

    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        project = installer.new_project("timed")
        settle()
        outcome = Outcome([installer.lock(project)], locked_packages(installer, project))
        shutil.rmtree(project)
        if not self.cached_index:
            installer.clear_cache()
        return outcome


@dataclass(frozen=True)
class Install(Job):
    warm: bool

    def set_up(self, installer: Installer) -> None:
        lock_template(installer)
        if self.warm:
            installer.install(installer.new_project("first"))  # It stays, as a user's earlier prefix would.

    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        project = installer.new_project("timed")
        settle()
        outcome = Outcome([installer.install(project)], installed_packages(installer, project))
        shutil.rmtree(project)
        if not self.warm:
            installer.clear_cache()
        return outcome


@dataclass(frozen=True)
class RunTrue(Job):
    repeats: int = 20

    def set_up(self, installer: Installer) -> None:
        lock_template(installer)
        project = installer.new_project("first")
        installer.install(project)
        installer.run_true(project)

    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        project = installer.projects / "first"
        settle()
        samples = [installer.run_true(project) for _ in range(self.repeats)]
        return Outcome(samples, installed_packages(installer, project))


def lock_template(installer: Installer) -> None:
    project = installer.new_project("locked")
    installer.lock(project)
    shutil.copy2(project / installer.lock_name, installer.template)
    shutil.rmtree(project)
    installer.clear_cache()

"""How the benchmark drives rigup."""

import os
from pathlib import Path
from typing import ClassVar

import yaml

from devtools.bench.contests import Arena
from devtools.bench.installer import Installer
from devtools.bench.measure import Sample
from devtools.mirror.apt import ARCHIVE
from devtools.mirror.sets import OTHER_PYTHONS
from devtools.paths import BUILD, tool

BINARY = Path(os.environ.get("RIGUP_BINARY") or BUILD / "release" / "rigup").resolve()


def write_project(arena: Arena, recipe: dict[str, object]) -> None:
    settings = arena.home / ".config" / "rigup" / "config.yaml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(yaml.safe_dump({"sources": {"debian": f"{arena.server}/{ARCHIVE}"}}))
    (arena.folder / "rigup.yaml").write_text(yaml.safe_dump(recipe))


class Rigup(Installer):
    name = "rigup"
    lock_name = "rigup.lock"

    def recipe(self) -> dict[str, object]:
        """The very specs that the peers get."""
        wheels = {"pip": list(self.workload.wheels)} if self.workload.wheels else {}
        return {"conda": list(self.workload.conda), **wheels}

    def manifests(self) -> dict[str, str]:
        settings = {"sources": {"conda": self.sources.conda, "pypi": self.sources.pypi}}
        return {"rigup.yaml": yaml.safe_dump(self.recipe()), "settings.yaml": yaml.safe_dump(settings)}

    def variables(self) -> dict[str, str]:
        return {
            "RIGUP_CACHE_DIR": str(self.home / "cache"),
            "RIGUP_CONFIG": str(self.template / "settings.yaml"),
            "RIGUP_UV": str(tool("uv")),
        }

    def lock(self, project: Path) -> Sample:
        return self.execute(project, BINARY, "lock")

    def install(self, project: Path) -> Sample:
        return self.execute(project, BINARY, "install", "--frozen", "--prefix", project / self.prefix_name)

    def run_true(self, project: Path) -> Sample:
        return self.execute(project, BINARY, "run", "--", "true")


class RigupMatrix(Rigup):
    """Locks 24 variants."""

    matrix: ClassVar[dict[str, list[str]]] = {
        "python": ["3.12", *OTHER_PYTHONS],
        "cuda": ["12.9", "12.8", "12.6"],
        "gcc": ["13", "12"],
    }

    def recipe(self) -> dict[str, object]:
        return super().recipe() | {"matrix": self.matrix} | {key: f"${{{{ matrix.{key} }}}}" for key in self.matrix}


class RigupOneVariant(RigupMatrix):
    name = "one-variant"
    matrix: ClassVar[dict[str, list[str]]] = {key: values[:1] for key, values in RigupMatrix.matrix.items()}

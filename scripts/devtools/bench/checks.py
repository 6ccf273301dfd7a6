"""Proof that a run did its work, and the same work as its peers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from devtools.bench.installer import Installer
from devtools.bench.measure import BenchError
from devtools.oci import open_layer

# Every tool's lock has the file names of its conda packages.
CONDA_FILE = re.compile(r"([\w.+-]+-[\w.+!]+-[\w.+]+)\.(?:conda|tar\.bz2)\b")
# Beside conda's pip these are conda packages; uv installs only the ones that a wheel needs.
PIP_AND_ITS_DEPENDENCIES = ("pip-", "setuptools-", "wheel-", "packaging-")
MOST_SHOWN = 40


@dataclass(frozen=True)
class Packages:
    """None stands for a kind of package that is not compared."""

    conda: frozenset[str] | None
    wheels: frozenset[str] | None = None


def locked_packages(installer: Installer, project: Path) -> Packages:
    """Names only: on a whole index, solvers may differ in the builds they choose."""
    stems = CONDA_FILE.findall((project / installer.lock_name).read_text())
    return Packages(_names_with_all_requested(installer, stems))


def packed_packages(installer: Installer, layers: Iterable[Path]) -> Packages:
    paths: list[Path] = []
    for layer in layers:
        with open_layer(layer) as archive:
            paths += (Path(member.name) for member in archive)
    if missing := set(installer.workload.programs) - {path.name for path in paths if path.parent.name == "bin"}:
        raise BenchError(f"{installer.name}'s image lacks {', '.join(sorted(missing))}")
    stems = frozenset(path.stem for path in paths if path.match("conda-meta/*.json"))
    _names_with_all_requested(installer, stems)
    return Packages(stems)


def _names_with_all_requested(installer: Installer, stems: Iterable[str]) -> frozenset[str]:
    names = frozenset(stem.rsplit("-", 2)[0] for stem in stems)
    requested = {spec.partition("=")[0] for spec in installer.workload.conda}
    if missing := requested - names:
        raise BenchError(f"{installer.name} left out {', '.join(sorted(missing))}")
    return names


def installed_packages(installer: Installer, project: Path) -> Packages:
    prefix = project / installer.prefix_name
    for program in installer.workload.programs:
        installer.execute(project, prefix / "bin" / program, "--version")
    if installer.workload.wheels:
        modules = ", ".join(requirement.partition("==")[0] for requirement in installer.workload.wheels)
        installer.execute(project, prefix / "bin" / "python", "-B", "-W", "ignore", "-c", f"import {modules}")
    conda = frozenset(record.stem for record in prefix.glob("conda-meta/*.json"))
    wheels = (info.stem.lower() for info in prefix.glob("lib/python*/site-packages/*.dist-info"))
    return Packages(
        conda if installer.installs_conda else None,
        frozenset(wheel for wheel in wheels if not wheel.startswith(PIP_AND_ITS_DEPENDENCIES)),
    )


def require_same(packages: Mapping[str, Packages]) -> None:
    require_equal({tool: found.conda for tool, found in packages.items() if found.conda is not None})
    require_equal({tool: found.wheels for tool, found in packages.items() if found.wheels is not None})


def require_equal(sets: Mapping[str, frozenset[str]]) -> None:
    if len(set(sets.values())) > 1:
        common = frozenset.intersection(*sets.values())
        extras = {tool: sorted(own - common) for tool, own in sets.items()}
        lines = (f"\n  {tool}: {', '.join(own[:MOST_SHOWN]) or 'nothing'} ({len(own)})" for tool, own in extras.items())
        raise BenchError(f"the tools' results differ. Beyond what they have in common:{''.join(lines)}")

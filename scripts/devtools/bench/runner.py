"""Runs one case: its tools take turns, round after round."""

import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from devtools import nginx
from devtools.bench.cases import Case
from devtools.bench.checks import require_same
from devtools.bench.installer import Installer, Sources
from devtools.bench.measure import BenchError, Sample, as_root, settle
from devtools.mirror.fill import fill
from devtools.paths import BUILD, MIRROR


@dataclass(frozen=True)
class Plan:
    tools: list[str]
    rounds: int
    settle_seconds: float


def run_case(case: Case, plan: Plan) -> dict[str, list[Sample]]:
    fill(case.workload.mirror_sets)
    launcher = [] if case.root is None else as_root(case.root)
    with (
        nginx.serve(MIRROR, rate=case.rate) as server,
        tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch,
    ):
        sources = Sources(server.url, case.conda_view)
        installers = [
            kind(Path(scratch) / kind.name, case.workload, sources, launcher)
            for kind in case.installers
            if kind.name in plan.tools
        ]
        for installer in installers:
            case.job.set_up(installer)
        case.job.warm_up(installers[0])  # So that the first timed run does not read the mirror from disk.
        samples = _take_turns(case, plan, installers)
        if "CONNECT" in server.access_log.read_text():
            raise BenchError("a tool tried to reach a service outside this machine")
    return samples


def _take_turns(case: Case, plan: Plan, installers: list[Installer]) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = defaultdict(list)
    for number in range(plan.rounds):
        packages = {}
        first = number % len(installers)  # No tool always follows the same one.
        for installer in installers[first:] + installers[:first]:
            outcome = case.job.run(installer, lambda: settle(plan.settle_seconds))
            samples[installer.name] += outcome.samples
            packages[installer.name] = outcome.packages
            print(f"{case.name}: {installer.name} {outcome.samples[-1].seconds:.3f} s", file=sys.stderr)
        if case.same_packages:
            require_same(packages)
    return samples

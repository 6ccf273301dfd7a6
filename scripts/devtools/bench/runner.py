"""Runs one case: its tools take turns, round after round."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devtools import nginx
from devtools.bench.cases import Case
from devtools.bench.checks import require_equal, require_same
from devtools.bench.contests import Arena, Contest
from devtools.bench.installer import Sources
from devtools.bench.measure import BenchError, Sample, as_root, settle
from devtools.mirror.fill import fill
from devtools.paths import BUILD, MIRROR


@dataclass(frozen=True)
class Plan:
    tools: list[str]
    rounds: int
    settle_seconds: float


def run_case(case: Case, plan: Plan) -> dict[str, list[Sample]]:
    launcher = [] if case.root is None else as_root(case.root)
    samples: dict[str, list[Sample]] = defaultdict(list)
    with _stage(case.workload.mirror_sets, case.rate) as (server, scratch):
        installers = [
            kind(scratch / kind.name, case.workload, Sources(server, case.conda_view), launcher)
            for kind in case.installers
            if kind.name in plan.tools
        ]
        for installer in installers:
            case.job.set_up(installer)
        case.job.warm_up(installers[0])  # So that the first timed run does not read the mirror from disk.
        for turns in _rounds(installers, plan):
            packages = {}
            for installer in turns:
                outcome = case.job.run(installer, lambda: settle(plan.settle_seconds))
                samples[installer.name] += outcome.samples
                packages[installer.name] = outcome.packages
                _show(case.name, installer.name, outcome.samples[-1])
            if case.same_packages:
                require_same(packages)
    return samples


def run_contest(contest: Contest, plan: Plan) -> dict[str, list[Sample]]:
    tools = [tool for tool in contest.tools if tool in plan.tools]
    samples: dict[str, list[Sample]] = defaultdict(list)
    with _stage(contest.mirror_sets) as (server, scratch):

        def run(tool: str, pause: float) -> tuple[Sample, frozenset[str]]:
            contestant, arena = contest.contestants[tool], Arena(scratch / tool, server)
            contestant.set_up(arena)
            settle(pause)
            outcome = arena.execute(*contestant.command(arena)), contestant.result(arena)
            arena.clear(keep_cache=contest.warm)
            return outcome

        for tool in tools if contest.warm else tools[:1]:
            run(tool, 0)
        for turns in _rounds(tools, plan):
            results = {}
            for tool in turns:
                sample, results[tool] = run(tool, plan.settle_seconds)
                samples[tool].append(sample)
                _show(contest.name, tool, sample)
            require_equal(results)
    return samples


@contextmanager
def _stage(mirror_sets: Sequence[str], rate: int | None = None) -> Iterator[tuple[str, Path]]:
    """The mirror's address and a scratch folder."""
    fill(mirror_sets)
    with (
        nginx.serve(MIRROR, rate=rate) as server,
        tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch,
    ):
        yield server.url, Path(scratch)
        if "CONNECT" in server.access_log.read_text():
            raise BenchError("a tool tried to reach a service outside this machine")


def _rounds[Tool](tools: list[Tool], plan: Plan) -> Iterator[list[Tool]]:
    for number in range(plan.rounds):
        first = number % len(tools)  # No tool always follows the same one.
        yield tools[first:] + tools[:first]


def _show(case: str, tool: str, sample: Sample) -> None:
    print(f"{case}: {tool} {sample.seconds:.3f} s", file=sys.stderr)

"""Times rigup beside other tools on loopback, and prints a Markdown table."""

import argparse
import sys
from fnmatch import fnmatch

from devtools.bench.cases import CASES, TOOLS, Case
from devtools.bench.contests import Contest
from devtools.bench.measure import BenchError
from devtools.bench.report import table
from devtools.bench.runner import Plan, run_case, run_contest


def parse_arguments() -> tuple[list[Case | Contest], Plan]:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, epilog=f"cases: {', '.join(names)}")
    parser.add_argument("cases", nargs="*", default=["*"], metavar="CASE", help="a name, or a pattern like 'small/*'")
    parser.add_argument("--tools", default=",".join(TOOLS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--settle", type=float, default=4, help="seconds to idle before each run; default: %(default)s")
    arguments = parser.parse_args()

    plan = Plan(arguments.tools.split(","), arguments.rounds, arguments.settle)
    unknown = [tool for tool in plan.tools if tool not in TOOLS]
    unknown += [pattern for pattern in arguments.cases if not any(fnmatch(name, pattern) for name in names)]
    if unknown:
        parser.error(f"no such tool or case: {', '.join(unknown)}; --help lists them")
    cases = [
        case
        for case in CASES
        if any(fnmatch(case.name, pattern) for pattern in arguments.cases)
        and any(tool in plan.tools for tool in case.tools)
    ]
    if not cases or plan.rounds < 1:
        parser.error("these cases, tools and rounds leave nothing to time")
    return cases, plan


def main() -> int:
    cases, plan = parse_arguments()
    rows = {}
    for case in cases:
        try:
            rows[case.name] = run_contest(case, plan) if isinstance(case, Contest) else run_case(case, plan)
        except (BenchError, FileNotFoundError) as error:
            print(f"error: {case.name}: {error}", file=sys.stderr)
    if rows:
        print(table(rows, TOOLS, plan.rounds))
    return 0 if len(rows) == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())

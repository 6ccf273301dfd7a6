"""Fills the local mirror (build/mirror, or RIGUP_MIRROR) with named sets of real packages, and serves it."""

import argparse
import contextlib
import signal
import subprocess
import sys

from devtools import nginx
from devtools.mirror.fill import ALL_SETS, fill
from devtools.mirror.sets import FOR_TESTS
from devtools.paths import MIRROR


def serve_until_stopped() -> None:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), nginx.serve(MIRROR) as server:
        print(server.url, flush=True)
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/mirror", description=__doc__)
    parser.add_argument("sets", nargs="*", choices=ALL_SETS, metavar="SET", help=f"any of: {', '.join(ALL_SETS)}")
    parser.add_argument("--serve", action="store_true", help="print a loopback URL and serve there until stopped")
    parser.add_argument("--for-tests", action="store_true", help="also fill the sets that scripts/test needs")
    arguments = parser.parse_args()
    if arguments.for_tests:
        arguments.sets = [*FOR_TESTS, *arguments.sets]
    if not arguments.sets and not arguments.serve:
        parser.error(f"name the sets to fill ({', '.join(ALL_SETS)}), or pass --serve")
    try:
        fill(arguments.sets)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.output or ''}error: this failed: {' '.join(map(str, error.cmd))}")
    if arguments.serve:
        serve_until_stopped()


if __name__ == "__main__":
    main()

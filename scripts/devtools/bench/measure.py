"""Runs one command and reports its time and memory."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

type Command = Sequence[str | Path]


class BenchError(Exception):
    """A run failed or did other work than its peers, so its time must not count."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int
    """Of the largest process. Linux counts the launching Python too, so it is never below about 28 MB."""
    output: str
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Bytes that the run made or sent, by their name in the table."""


def measure(command: Command, folder: Path, environment: Mapping[str, str]) -> Sample:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            said = (output.read() + errors.read())[-4000:]
            raise BenchError(f"{shlex.join(map(str, command))} exited with {process.returncode}:\n{said}")
        return Sample(seconds, usage.ru_maxrss * 1024, output.read())


def isolated(home: Path, server: str) -> dict[str, str]:
    """The variables that every tool starts from."""
    return {
        "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": str(home),  # Every tool keeps its cache here, and finds none of the user's settings.
        "HTTPS_PROXY": server,  # A request for any outside service ends up in the mirror's log.
    }


def as_root(wanted: bool) -> Command:
    """What to put before a command so that it runs as root, or as someone else."""
    if (os.geteuid() == 0) == wanted:
        return []
    user = 0 if wanted else 1000
    return ["unshare", "--user", f"--map-user={user}", f"--map-group={user}"]


def settle(seconds: float) -> None:
    """Lets the disk go quiet, and a virtual machine hand freed memory back to its host.

    Memory that was just freed is much cheaper to touch again, which would favour whoever follows a deletion.
    """
    os.sync()
    time.sleep(seconds)

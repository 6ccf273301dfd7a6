"""Progress on a terminal, and plain lines everywhere else."""

import contextlib
import os
import re
import termios
import time

import pytest

from support.entries import MIB, noise
from support.runner import finish
from support.server import after

REDRAW = re.compile(r"\r(?!\n)|\x1b\[\d*[AGJK]")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture(autouse=True)
def slow_download(rigup, site, channel):
    """The download stalls for long enough that a bar is worth drawing."""
    channel.add("kit", files={"lib/data": noise(MIB)})
    rigup.recipe("conda: [kit]")
    site.on("*.conda", after(lambda: time.sleep(0.7)))


def on_terminal(rigup, *args, **env):
    """The stdout of a command, and what it drew on the terminal that is its stderr."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    drawn = b""
    with rigup.running(*args, stderr=terminal, env={"TERM": "xterm"} | env) as process:
        os.close(terminal)
        # Linux ends the reading of a closed terminal with EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                drawn += chunk
        os.close(screen)
        return finish(process).stdout, drawn.decode()


def test_terminal_gets_a_bar_and_stdout_only_the_data(rigup):
    stdout, drawn = on_terminal(rigup, "install", "--prefix", rigup.prefix)
    assert REDRAW.search(drawn)
    assert stdout == f"{rigup.prefix}\n"
    assert drawn.count("\x1b[?25l") <= drawn.count("\x1b[?25h"), "the cursor stays hidden"


@pytest.mark.parametrize("env", [{"CI": "true"}, {"TERM": "dumb"}], ids=["ci", "dumb"])
def test_terminal_that_only_records_gets_plain_lines(rigup, env):
    _, drawn = on_terminal(rigup, "install", **env)
    assert drawn.strip()
    assert not REDRAW.search(drawn)


def test_pipe_gets_a_few_plain_lines(rigup):
    log = rigup.root / "log"
    with log.open("wb") as stream:
        rigup.ok("install", stderr=stream)
    assert 1 <= len(log.read_bytes().splitlines()) < 20
    assert not re.search(b"[\r\x1b]", log.read_bytes())


def test_quiet_prints_only_errors(rigup):
    assert on_terminal(rigup, "-q", "install")[1] == ""
    rigup.recipe("conda: [absent]")
    rigup.fails("-q", "install", saying=["absent"])


def test_verbose_names_the_downloads(rigup):
    assert "kit-1.0-0.conda" in rigup.ok("-v", "install").stderr


def test_colour_follows_the_terminal_and_the_option(rigup):
    rigup.recipe("misspelt: key")
    assert COLOUR.search(on_terminal(rigup, "lock")[1])
    assert not COLOUR.search(on_terminal(rigup, "lock", NO_COLOR="1")[1])
    assert not COLOUR.search(on_terminal(rigup, "--color", "never", "lock")[1])
    assert COLOUR.search(rigup.call("--color", "always", "lock").stderr)
    assert not COLOUR.search(rigup.call("lock").stderr)

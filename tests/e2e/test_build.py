"""`rigup build`: timeouts, signals, and what it says of a failure."""

import json
import os
import pty
import shlex
import signal

import pytest

from support.builds import build_recipe, commit, is_running, publish_base_with_bash, times_out, times_out_at
from support.runner import AS_USER, BINARY, assert_mentions, finish

# Like ninja, it has a process group of its own, and takes a moment to clean up.
CAREFUL = "sleep 60 & trap 'sleep 0.2; echo > cleaned; exit 1' TERM; echo $$ > careful; echo > ready; echo ready; wait"
FAMILY = f"(setsid sleep 60 & echo $! > orphan); setsid sh -c {shlex.quote(CAREFUL)} & wait"


@pytest.fixture(params=["host", "bwrap", "podman"])
def venue(request, rigup):
    """Writes a recipe, and returns the options that choose where it runs."""
    recipe, options = {}, []
    if request.param != "host":
        base = request.getfixturevalue("base")
        publish_base_with_bash(base)
        recipe, options = {"base": base.reference}, ["--engine", request.param]
    if request.param == "podman":
        rigup.env |= request.getfixturevalue("readers").variables
    elif request.param == "bwrap":
        rigup.wrapper = AS_USER

    def write(run, **build):
        build_recipe(rigup, run, recipe=recipe, **build)
        rigup.ok("run", *options, "--", "sh", "-c", ":")
        return options

    return write


def survivors(rigup, *names):
    return [name for name in names if is_running((rigup.project / name).read_text())]


def test_timeout_stops_every_process_gracefully_and_saves(rigup, venue):
    options = venue(f"mkdir out; echo made > out/file; {FAMILY}; echo > reached", resume=["out"])
    message = times_out_at(rigup, "ready", *options, "--state", rigup.root / "state")
    assert "killing" not in message
    assert (rigup.project / "cleaned").exists()
    assert not (rigup.project / "reached").exists()
    assert survivors(rigup, "orphan", "careful") == []

    (rigup.project / "out").rename(rigup.root / "old")
    done = rigup.ok("build", *options, "--state", rigup.root / "state", "--set", "build.run=cat out/file")
    assert done.stdout == "made\n"


def test_timeout_ends_the_build(rigup, venue):
    assert "timed out after 1s" in times_out(rigup, *venue("sleep 600"))


def test_timeout_kills_what_will_not_stop(rigup):
    build_recipe(
        rigup, "trap '' TERM; env -i setsid sleep 60 & echo $! > stubborn; echo $$ > shell; echo > ready; wait"
    )
    assert_mentions(times_out_at(rigup, "ready"), "killing", "--state")
    assert survivors(rigup, "stubborn", "shell") == []


def test_signal_reaches_every_process(rigup, venue):
    with rigup.running("build", *venue(FAMILY, timeout="1h")) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
        done = finish(process)
    assert done.returncode == 128 + signal.SIGTERM
    assert "timed out" not in done.stderr
    assert survivors(rigup, "orphan", "careful") == []


def test_terminal_is_the_builds_own(rigup, venue):
    script = 'trap "exit 7" INT; echo ready; read -r word </dev/tty; echo "got $word"; while :; do sleep 0.05; done'
    options = venue(script, timeout="1h")
    rigup.wrapper = ("setsid", "--ctty", "--wait", *rigup.wrapper)
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with open(keyboard, "r+b", buffering=0) as screen, rigup.running("build", *options, **streams) as process:
        os.close(terminal)
        assert any(b"ready" in line for line in screen)
        screen.write(b"it\n")
        assert any(b"got it" in line for line in screen)
        screen.write(b"\x03")
        assert process.wait() == 7


def test_max_jobs_is_set_and_the_status_passed_on(rigup, venue):
    done = rigup.call("build", *venue('echo "$MAX_JOBS"; exit 3', **{"memory-per-job": "100TB"}))
    assert (done.returncode, done.stdout) == (3, "1\n")


def test_hangup_stays_ignored_under_nohup(rigup):
    build_recipe(rigup, "echo ready; read -r line; echo $line")
    rigup.wrapper = ("nohup",)
    with rigup.running("build") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGHUP)
        assert finish(process, "went on\n").stdout == "went on\n"


def test_finished_build_leaves_its_daemons(rigup):
    build_recipe(rigup, "setsid sleep 60 >/dev/null 2>&1 & echo $!", timeout="1h")
    daemon = int(rigup.ok("build").stdout)
    assert is_running(daemon)
    os.kill(daemon, signal.SIGKILL)


def test_own_status_124_is_no_timeout(rigup):
    build_recipe(rigup, "echo chatter; exit 124", timeout="1h")
    done = rigup.call("build", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["timed-out"]) == (124, 124, False)
    assert "chatter" in done.stderr


def test_failure_names_a_command_that_reproduces_it(rigup):
    rigup.write("my ci/wheel.yaml", "{matrix: {os: [a b, c]}, build: {run: 'echo ${{ matrix.os }} $MAX_JOBS; exit 3'}}")
    rigup.ok("lock", "-f", "my ci/wheel.yaml")
    head = commit(rigup.project)
    folder = rigup.project / "my ci"
    args = ("-f", folder / "wheel.yaml", "--variant", "os=a b", "--set", "env.MAX_JOBS=5")
    message = rigup.fails("build", *args, cwd=folder, status=3, saying=["status 3", head])
    command = message.partition("to reproduce it: ")[2].strip()
    again = rigup.call("run", "-f", "my ci/wheel.yaml", "--variant", "os=c", "--", "sh", "-c", with_rigup(command))
    assert (again.returncode, again.stdout) == (3, "a b 5\n")


def with_rigup(command):
    return f'rigup() {{ {shlex.quote(str(BINARY))} "$@"; }}; {command}'


def test_reproducing_command_has_no_secret(rigup):
    build_recipe(rigup, "exit 1")
    secrets = ("--set", "env.TOKEN=hunter1", "--env", "KEY=hunter2", "--set", "pip.index=https://u:hunter3@x.example")
    files = {name: rigup.root / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    message = rigup.fails(
        "build", *secrets, saying=["env.TOKEN=...", "--env KEY"], env={"GITHUB_ACTIONS": "true", **files}
    )
    assert "hunter" not in message + "".join(file.read_text() for file in files.values())

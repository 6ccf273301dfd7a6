"""What the tests of `rigup build` share."""

import json
import shutil
import signal
import time
from pathlib import Path

from support.entries import File, Symlink
from support.images import busybox_layer, layer
from support.runner import finish, output_of

TIMED_OUT = 124


def git(folder, *args):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    return output_of("git", *identity, "-C", folder, *args).strip()


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")
    return git(folder, "rev-parse", "HEAD")


def next_runner(rigup, name="next", same_paths=False):
    """A fresh checkout of the project, and an empty cache."""
    other = rigup.elsewhere(name)
    other.project = other.root / "project"
    other.hang_seconds = rigup.hang_seconds
    git(rigup.root, "clone", "-q", rigup.project, other.project)
    for folder in (rigup.project, rigup.cache):
        shutil.rmtree(folder)
    if same_paths:
        other.project.rename(rigup.project)
        return rigup
    return other


def build_recipe(rigup, run, *, recipe=None, **build):
    rigup.recipe(json.dumps({**(recipe or {}), "build": {"run": run, **build}}))


def times_out(rigup, *args, timeout="1s", **options):
    return rigup.fails(
        "build", "--set", f"build.timeout={timeout}", *args, status=TIMED_OUT, saying=["timed out"], **options
    )


def times_out_at(rigup, marker, *args, **options):
    """The time is up as soon as the build has made `marker`, however slow the machine is."""
    with rigup.running("build", *args, **options) as process:
        while process.poll() is None and not (rigup.project / marker).exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGALRM)
        done = finish(process)
    assert done.returncode == TIMED_OUT, done.stderr
    return done.stderr


def is_running(pid):
    stat = Path(f"/proc/{int(pid)}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def publish_base_with_bash(base):
    """busybox's shell takes the options that rigup gives bash."""
    bash = File(b'#!/bin/sh\nexec sh "$@"\n', 0o755)
    base.publish(
        busybox_layer(),
        layer({"usr/bin/bash": bash, "usr/bin/setsid": Symlink("busybox")}),
        settings={"Env": ["PATH=/usr/bin:/bin"]},
    )


def runner_file(path):
    """Reads GITHUB_ENV or GITHUB_OUTPUT as the Actions runner does."""
    values = {}
    lines = iter(path.read_bytes().decode().split("\n"))
    for line in filter(None, lines):
        name, _, value = line.partition("=")
        if "<<" in name:
            name, _, delimiter = line.partition("<<")
            value = "\n".join(iter(lines.__next__, delimiter))
        values[name] = value
    return values

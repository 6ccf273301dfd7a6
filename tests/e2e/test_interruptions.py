"""Being killed at any moment, and not being the only rigup on the machine."""

import contextlib
import random
import shutil
import signal
import time

import pytest

from support.conda import Package
from support.entries import BIG_FILE, RANGED_DOWNLOAD, noise
from support.runner import assert_mentions, finish, write_text
from support.server import Gate
from support.trees import snapshot, walk

KILLS = 12
OLD, NEW = "conda: [app 1]", "conda: [app 2]"


def bulky(name, version, depends=()):
    seed = name + version
    small = {f"share/{name}/{n % 10}/{n + 50 * int(version)}": seed * n for n in range(150)}
    big = {f"lib/{name}-{n}.so": noise(BIG_FILE, f"{seed}{n}") for n in range(3)}
    return Package(name, version, files=small | big, depends=depends)


@pytest.fixture
def expected(rigup, channel):
    """What an undisturbed install of each recipe gives."""
    for version in "12":
        libraries = [bulky(f"lib{number}", version) for number in range(3)]
        depends = [f"{library.name} {version}" for library in libraries]
        channel.publish(*libraries, bulky("app", version, [*depends, "huge"]))
    channel.add("huge", files={"lib/huge": noise(RANGED_DOWNLOAD)})
    reference = rigup.elsewhere()
    trees = {recipe: snapshot(reference.install(recipe)) for recipe in (NEW, OLD)}
    assert trees[NEW] != trees[OLD]
    return trees


def duration_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def kill_install_after(rigup, seconds):
    with rigup.running("install", "--prefix", rigup.prefix) as process:
        time.sleep(seconds)
        process.kill()
        return process.wait() == -signal.SIGKILL


def test_kill_during_a_first_install(rigup, expected):
    rng = random.Random(1)
    span = duration_of(rigup.install)
    kills = 0
    for _ in range(KILLS):
        shutil.rmtree(rigup.prefix)
        shutil.rmtree(rigup.cache)
        # The second kill lands in the recovery from the first.
        kills += sum(kill_install_after(rigup, rng.uniform(0, span)) for _ in range(2))
        assert snapshot(rigup.install()) == expected[OLD]
    assert kills
    assert rigup.differences() == []


def test_kill_during_an_update(rigup, expected):
    rng = random.Random(2)
    rigup.install(NEW)
    span = duration_of(lambda: rigup.install(OLD))
    own = write_text(rigup.prefix / "share/app/0/mine", "mine")
    kills = 0
    for _ in range(KILLS):
        rigup.install(OLD)
        rigup.recipe(NEW)
        kills += kill_install_after(rigup, rng.uniform(0, span))
        wanted = rng.choice([OLD, NEW])
        found = snapshot(rigup.install(wanted))
        del found[str(own.relative_to(rigup.prefix))]
        assert found == expected[wanted]
    assert kills
    assert own.read_text() == "mine"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_during_a_download_leaves_nothing_behind(rigup, site, channel, number):
    channel.add("huge", files={"lib/huge": noise(RANGED_DOWNLOAD)})
    gate = Gate()
    site.on("*.conda", gate, times=1)
    rigup.recipe("conda: [huge]")
    with rigup.running("install", "--prefix", rigup.prefix) as process:
        gate.wait_for_client()
        process.send_signal(number)
        assert process.wait(10) in (-number, 128 + number)
    gate.open()
    assert not rigup.stored()
    rigup.ok("cache", "prune")
    assert sum(path.stat().st_size for path in walk(rigup.cache)) < BIG_FILE


def install_at_once(rigup, prefixes):
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(rigup.running("install", "--prefix", p)) for p in prefixes]
        for done in map(finish, processes):
            assert done.returncode == 0, done.stderr


def test_concurrent_installs_download_each_package_once(rigup, site, expected):
    prefixes = [rigup.root / f"env{number}" for number in range(4)]
    site.reset()
    install_at_once(rigup, prefixes)
    assert all(snapshot(prefix) == expected[OLD] for prefix in prefixes)
    assert len(site.gets("*/app-1-0.conda")) == 1


def test_concurrent_locks_and_installs_into_one_prefix(rigup, expected):
    rigup.lock_path.unlink()
    install_at_once(rigup, [rigup.prefix] * 4)
    assert snapshot(rigup.prefix) == expected[OLD]
    rigup.ok("lock", "--check")


def read_until_waiting(process):
    lines = (line for line in process.stderr if "waiting" in line.lower())
    return next(lines, "the process ended without saying that it waits")


def test_waiting_install_says_for_whom_and_takes_over(rigup, site, tool):
    rigup.lock("conda: [tool]")
    gate = Gate()
    site.on("*.conda", gate, times=1)
    with rigup.running("install", "--prefix", rigup.root / "first") as first:
        gate.wait_for_client()
        with rigup.running("install", "--prefix", rigup.prefix) as second:
            assert_mentions(read_until_waiting(second), str(first.pid))
            first.kill()
            assert finish(second).returncode == 0
    gate.open()
    assert (rigup.prefix / "bin/tool").exists()


def test_update_waits_for_a_running_command(rigup, channel):
    channel.publish(Package("app", "1"), Package("app", "2"))
    rigup.recipe(OLD)
    version = rigup.prefix / "share/app/version"
    command = ["sh", "-c", f"echo ready; read go; cat {version}"]
    with rigup.running("run", "--prefix", rigup.prefix, "--", *command) as child:
        assert child.stdout.readline() == "ready\n"
        assert rigup.run("cat", version) == "1"
        rigup.recipe(NEW)
        with rigup.running("install", "--prefix", rigup.prefix) as update:
            assert_mentions(read_until_waiting(update), "waiting")
            assert finish(child, "\n").stdout == "1"
            assert finish(update).returncode == 0
    assert version.read_text() == "2"

"""MAX_JOBS and memory kills. Plain files stand for the kernel's, in a mount namespace of the test's own."""

import os

import pytest

from support.builds import build_recipe
from support.runner import write_text

MIB = 2**20
CORES = len(os.sched_getaffinity(0))
V2 = ("0::/jobs/one", ["/ {top} rw - cgroup2 cgroup2 rw"])
V1_MOUNTS = ["{root} {top}/memory rw - cgroup cgroup rw,memory", "{root} {top}/cpu rw - cgroup cgroup rw,cpu,cpuacct"]
V1_GROUPS = "4:memory:/jobs/one\n3:cpuset:/other\n2:cpu,cpuacct:/jobs/one\n0::/"
V1 = (V1_GROUPS, [*(line.replace("{root}", "/") for line in V1_MOUNTS), "/ {top}/unified rw - cgroup2 cgroup2 rw"])
V1_CONTAINER = (V1_GROUPS, [line.replace("{root}", "/jobs/one") for line in V1_MOUNTS])
NONE = ("", [])


def mock_kernel(rigup, layout, files):
    kernel = rigup.root / "kernel"
    groups, mounts = layout
    write_text(kernel / "cgroup", groups + "\n")
    write_text(kernel / "mountinfo", "".join(f"2 1 0:9 {line.format(top=kernel / 'fs')}\n" for line in mounts))
    write_text(kernel / "vmstat", "pgfault 9\noom_kill 4\n")
    for name, text in files.items():
        write_text(kernel / "fs" / name, f"{text}\n")
    setup = """
        mount --bind "$0/vmstat" /proc/vmstat; mount --bind "$0/cgroup" /proc/$$/cgroup
        mount --bind "$0/mountinfo" /proc/$$/mountinfo; exec "$@"
    """
    rigup.wrapper = ("unshare", "-Urm", "sh", "-ec", setup, kernel)
    return kernel


@pytest.mark.skipif(CORES < 2, reason="one core hides every limit")
@pytest.mark.parametrize(
    ("layout", "files", "jobs"),
    [
        (NONE, {}, CORES),
        (V2, {"jobs/one/memory.max": "max", "jobs/one/cpu.max": "max 100000"}, CORES),
        (V2, {"jobs/one/memory.max": 2 * MIB}, 2),
        (V2, {"jobs/one/memory.max": 64 * MIB, "jobs/memory.max": 2 * MIB - 1}, 1),
        (V2, {"jobs/one/memory.high": 4096}, 1),
        (V2, {"jobs/other/memory.max": MIB}, CORES),
        (V2, {"jobs/one/cpu.max": "150000 100000"}, 2),
        (V2, {"jobs/one/cpu.max": "max 100000", "cpu.max": "5000 100000"}, 1),
        (V1, {"cpu/jobs/cpu.cfs_quota_us": -1, "cpu/jobs/cpu.cfs_period_us": 100000}, CORES),
        (V1, {"cpu/jobs/cpu.cfs_quota_us": 100000, "cpu/jobs/cpu.cfs_period_us": 100000}, 1),
        (V1, {"memory/jobs/one/memory.limit_in_bytes": 2**63 - 4096, "memory/jobs/memory.limit_in_bytes": MIB}, 1),
        (V1_CONTAINER, {"memory/memory.limit_in_bytes": MIB}, 1),
        (V1_CONTAINER, {"memory/jobs/one/memory.limit_in_bytes": MIB}, CORES),
        (V1_CONTAINER, {"memory/memory.stat": f"cache 5\nhierarchical_memory_limit {MIB}"}, 1),
    ],
)
def test_max_jobs_follows_the_tightest_limit(rigup, layout, files, jobs):
    build_recipe(rigup, "echo $MAX_JOBS", **{"memory-per-job": "1MiB"})
    mock_kernel(rigup, layout, files)
    assert rigup.ok("build").stdout == f"{jobs}\n"


@pytest.mark.parametrize(
    ("recipe", "caller", "jobs"), [(None, "37", "37"), ("41", None, "41"), (None, "", "1"), (None, "auto", "1")]
)
def test_max_jobs_of_the_recipe_or_the_caller_stays(rigup, recipe, caller, jobs):
    env = {"env": {"MAX_JOBS": recipe}} if recipe else {}
    build_recipe(rigup, "echo $MAX_JOBS", recipe=env, **{"memory-per-job": "100TB"})
    assert rigup.ok("build", env={"MAX_JOBS": caller}).stdout == f"{jobs}\n"


@pytest.mark.parametrize(
    ("layout", "counter", "raised", "said"),
    [
        (V2, "jobs/one/memory.events", "fs/jobs/one/memory.events", "killed a compiler"),
        (V2, "jobs/memory.events", "fs/jobs/memory.events", "killed a compiler"),
        (V1, "memory/jobs/one/memory.oom_control", "fs/memory/jobs/one/memory.oom_control", "killed a compiler"),
        (NONE, "unused", "vmstat", "killed a process on this machine"),
        (V2, "jobs/one/memory.events", "vmstat", None),
        (V2, "jobs/one/memory.events", "unrelated", None),
    ],
)
def test_memory_kill_is_named_with_its_fix(rigup, layout, counter, raised, said):
    kernel = mock_kernel(rigup, layout, {counter: "oom_kill_disable 0\noom_kill 4"})
    build_recipe(rigup, f"printf 'oom_kill_disable 0\\noom_kill 5\\n' > {kernel / raised}; exit 1")
    fix = [said, "out of memory", "MAX_JOBS=6", "build.memory-per-job", "host.swap"] if said else []
    message = rigup.fails("build", saying=fix, env={"MAX_JOBS": 6})
    assert ("memory" in message) == bool(said)

"""`rigup doctor`, on machines that are made to lack something."""

import json
import shutil

import pytest

from support.cuda import publish_cuda
from support.hosts import after_shell
from support.runner import AS_USER, assert_mentions, write_text
from support.server import Gate, refusing_url, require_login


@pytest.fixture(autouse=True)
def programs(rigup):
    """All that is on PATH, so that the machine's own engines and driver are never called."""
    folder = rigup.root / "bin"
    folder.mkdir()
    for name in ("env", "sh", "mount", "unshare", "bwrap"):
        (folder / name).symlink_to(shutil.which(name))
    rigup.env["PATH"] = folder
    return folder


def examine(rigup, check, *args, **options):
    """The status and text of each finding of one check."""
    done = rigup.call("doctor", "--json", *args, **options)
    report = json.loads(done.stdout)
    is_well = all(finding["status"] != "problem" for finding in report["findings"])
    assert (done.returncode, report["ok"]) == (0 if is_well else 1, is_well)
    assert all(bool(finding["fix"]) == (finding["status"] != "ok") for finding in report["findings"])
    return [(f["status"], f"{f['message']} {f['fix']}") for f in report["findings"] if f["check"] == check]


def assert_finds(findings, status, *words):
    ((found, text),) = findings
    assert found == status, text
    assert_mentions(text, *words)


def add_program(folder, name, text):
    write_text(folder / name, f"#!/bin/sh\n{text}\n").chmod(0o755)


def test_it_works_with_no_recipe_and_changes_nothing(rigup):
    assert_mentions(rigup.ok("doctor").stdout, "disk", "memory", "swap", "driver", "namespaces", "bwrap works", "conda")
    assert not rigup.cache.exists()
    assert not list(rigup.project.iterdir())


def test_a_broken_recipe_or_lock_stops_no_other_check(rigup):
    rigup.recipe("pyhton: 3.12")
    assert_finds(examine(rigup, "recipe"), "problem", "rigup.yaml:1", "python")
    assert_finds(examine(rigup, "memory"), "ok", "core")
    assert_finds(examine(rigup, "recipe", "-f", "missing.yaml"), "problem", "missing.yaml")
    rigup.recipe("name: fine")
    rigup.write("rigup.lock", "{")
    assert_finds(examine(rigup, "lock"), "problem", "cannot read")


@pytest.mark.usefixtures("tool")
def test_a_lock_is_read_and_never_made(rigup):
    rigup.recipe("conda: [tool]")
    assert_finds(examine(rigup, "lock"), "warning", "missing", "rigup lock")
    assert not rigup.lock_path.exists()
    rigup.lock()
    assert_finds(examine(rigup, "lock"), "ok")
    rigup.recipe("conda: [other]")
    assert_finds(examine(rigup, "lock"), "warning", "stale")
    assert_finds(examine(rigup, "lock", env={"CI": "true"}), "problem", "stale")


@pytest.mark.parametrize(
    ("driver", "status", "words"),
    [
        ("470.256.02", "problem", ["can't run CUDA 12.9", "525.60.13"]),
        ("525.60.11", "problem", []),
        ("525.105.17", "warning", ["PTX", "575.51.03"]),
        ("575.51.03", "ok", ["12.9"]),
        ("580.65", "ok", []),
    ],
)
def test_the_driver_is_compared_with_the_locked_cuda(rigup, channel, programs, driver, status, words):
    publish_cuda(channel)
    rigup.lock("conda: [cuda-version 12.9]")
    add_program(programs, "nvidia-smi", f"echo {driver}; echo {driver}")
    assert_finds(examine(rigup, "driver"), status, driver, *words)


def test_each_variants_cuda_is_judged(rigup, programs):
    add_program(programs, "nvidia-smi", "echo 560.35.03")
    rigup.recipe('matrix: {cuda: [12.6, 13.0], py: [3.11, 3.12]}\ncuda: {version: "${{ matrix.cuda }}"}')
    assert [status for status, _ in examine(rigup, "driver", "--offline")] == ["ok", "problem"]
    assert_finds(examine(rigup, "driver", "--offline", "--variant", "cuda=12.6"), "ok")


@pytest.mark.parametrize("module", ["x86_64 Kernel Module ", "Open Kernel Module for x86_64 "])
def test_the_kernel_tells_the_driver_when_nvidia_smi_fails(rigup, programs, module):
    add_program(
        programs, "nvidia-smi", "echo 'Driver/library version mismatch'; echo 'NVML library version: 580.95'; exit 18"
    )
    text = f"NVRM version: NVIDIA UNIX {module} 535.54.03  Tue Jun  6 2023\nGCC version:  gcc version 11.3.0\n"
    write_text(rigup.root / "driver/nvidia/version", text)
    rigup.wrapper = after_shell('mount --bind "$1" /proc/driver', rigup.root / "driver")
    rigup.recipe("cuda: {version: 13.0}")
    failing, old = examine(rigup, "driver", "--offline")
    assert_finds([failing], "warning", "mismatch")
    assert_finds([old], "problem", "535.54.03", "580")


def test_no_driver_is_no_problem_for_a_build(rigup):
    rigup.wrapper = after_shell("mount -t tmpfs none /proc/driver")
    rigup.recipe("cuda: {version: 12.9}")
    assert_finds(examine(rigup, "driver", "--offline"), "ok", "no NVIDIA driver", "compiles")


@pytest.mark.parametrize(
    ("mode", "status", "word"), [(None, "ok", "no /dev/kfd"), (0o600, "ok", "is there"), (0, "warning", "render")]
)
def test_rocm_needs_its_device(rigup, mode, status, word):
    rigup.recipe("rocm: {version: 6.2.4, from: apt}")
    rigup.wrapper = ("bwrap", "--unshare-user", "--uid", "1000", "--bind", "/", "/", "--dev", "/dev")
    if mode is not None:
        (device := write_text(rigup.root / "kfd", "")).chmod(mode)
        rigup.wrapper += ("--bind", device, "/dev/kfd")
    assert_finds(examine(rigup, "driver", "--offline")[-1:], status, word)


@pytest.mark.parametrize(("size", "status"), [("100k", "problem"), ("2M", "warning"), ("100G", "ok")])
def test_the_cache_needs_room_for_the_lock(rigup, tool, size, status):
    text = rigup.lock("conda: [tool]").text
    rigup.lock_path.write_text(text.replace(f'"size": {tool.size}', '"size": 1000000'))
    rigup.wrapper = after_shell(f'mount -t tmpfs -o size={size} disk "$1"', rigup.cache)
    assert_finds(examine(rigup, "disk")[:1], status, *["1.0 MB to download", "prune"] * (status != "ok"))


def test_what_the_recipe_wants_of_the_machine_is_a_warning(rigup):
    rigup.recipe("host: {min-free: 9000TB, swap: 9000TB}\nbuild: {run: make, memory-per-job: 9000TB}")
    for check in ("disk", "swap", "memory"):
        assert_finds(examine(rigup, check), "warning", "9000 TB", "rigup host")
    lines = rigup.ok("doctor", "-q").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["warning", "fix:"] * 4


def test_the_cache_must_be_a_writable_folder_that_runs_programs(rigup):
    rigup.cache.touch()
    assert_finds(examine(rigup, "cache"), "problem", "not a folder")
    rigup.cache.unlink()
    (rigup.cache / "v1").mkdir(parents=True, mode=0o555)
    rigup.wrapper = AS_USER
    assert_finds(examine(rigup, "cache"), "problem", "cache/v1", "chown")
    rigup.wrapper = after_shell('mount -t tmpfs -o noexec disk "$1"', rigup.cache)
    assert_finds(examine(rigup, "cache"), "problem", "noexec")
    rigup.wrapper = after_shell('mount -t tmpfs -o mode=777 disk "$1"', rigup.cache)
    assert_finds(examine(rigup, "cache"), "warning", "every user")


def test_no_sandbox_is_a_problem_only_for_a_base(rigup, programs):
    limits = "echo 0 >/proc/sys/user/max_mnt_namespaces; echo 0 >/proc/sys/user/max_user_namespaces"
    rigup.wrapper = after_shell(limits)
    assert_finds(examine(rigup, "namespaces"), "warning", "sysctl")
    assert_finds(examine(rigup, "sandbox"), "warning", "podman: not installed")
    rigup.recipe("base: oci:base")
    assert_finds(examine(rigup, "sandbox"), "problem", "--engine none")
    add_program(programs, "podman", "exit 0")
    assert_finds(examine(rigup, "sandbox"), "ok", "podman")


class TestSources:
    @pytest.fixture(autouse=True)
    def only_conda(self, rigup, tool):
        rigup.set_sources(pypi=None, nvidia=None, pytorch=None)
        rigup.recipe("conda: [tool]")

    @pytest.mark.parametrize("is_locked", [False, True])
    def test_a_used_source_must_have_the_files(self, rigup, site, is_locked):
        if is_locked:
            rigup.lock()
        site.reset()
        assert_finds(examine(rigup, "sources"), "ok", "conda/conda-forge")
        assert {request.method for request in site.requests} == {"HEAD"}
        rigup.set_sources(conda=f"{site.url}/wrong")
        assert_finds(examine(rigup, "sources"), "problem", "404", "/wrong")

    def test_an_unused_source_or_one_mirror_of_two_is_a_warning(self, rigup):
        with refusing_url() as down:
            rigup.set_sources(conda=[down, rigup.sources["conda"]], nvidia=down)
            assert [status for status, _ in examine(rigup, "sources")] == ["warning", "ok", "warning"]

    def test_offline_asks_nothing(self, rigup, site):
        assert_finds(examine(rigup, "sources", "--offline"), "ok", "--offline")
        assert not site.requests

    def test_a_refused_login_is_named_and_not_shown(self, rigup, site, monkeypatch):
        monkeypatch.setattr(site, "_take_behaviours", lambda _: [require_login("me", "right")])
        for password, status in (("right", "ok"), ("secret", "problem")):
            rigup.set_sources(conda=f"http://me:{password}@{site.address}/conda")
            assert_finds(findings := examine(rigup, "sources"), status, *["401", "credentials"] * (status != "ok"))
            assert password not in findings[0][1]

    def test_the_registry_of_a_base_is_asked(self, rigup):
        rigup.set_sources(conda=None)
        with refusing_url() as down:
            rigup.recipe(f"base: {down.removeprefix('http://')}/base:1")
            assert_finds(examine(rigup, "sources"), "problem", "/v2/")

    def test_a_remote_cache_that_is_down_is_a_warning(self, rigup, site):
        site.put("v2/index.html", b"{}")
        with refusing_url() as down:
            for url, status in ((site.url, "ok"), (down, "warning")):
                findings = examine(rigup, "sources", env={"RIGUP_REMOTE_CACHE": f"{url}/cache"})
                assert_finds(findings[-1:], status, "remote cache")

    def test_bad_settings_are_a_problem_even_offline(self, rigup):
        rigup.config.write_text("sources: {cnoda: /srv}")
        assert_finds(examine(rigup, "sources", "--offline"), "problem", "did you mean `conda`")

    @pytest.mark.slow
    def test_a_silent_source_is_given_up(self, rigup, site, monkeypatch):
        monkeypatch.setattr(site, "_take_behaviours", lambda _, gate=Gate(): [gate])  # noqa: B008
        assert_finds(examine(rigup, "sources"), "problem", "no answer")

"""Real swap, in small files on filesystems of the tests' own."""

import contextlib
import os

import pytest

from support.hosts import MockRunner, after_shell, as_admin, files_in, runner_on_loop_device
from support.runner import AS_USER, BINARY, SYSTEM_PATH, finish, write_text

MIB = 1 << 20


@pytest.fixture
def runner(rigup):
    with runner_on_loop_device(rigup, "ext4", 64) as runner:
        yield runner


def assert_swap(runner, megabytes, *files):
    assert set(runner.swap()) == set(files)
    assert megabytes * MIB <= sum(runner.swap().values()) <= 1.01 * megabytes * MIB


def add_foreign_swap(runner, name, megabytes):
    runner.add(name, size=megabytes * MIB)
    (runner / name).chmod(0o600)
    as_admin("mkswap", runner / name)
    as_admin("swapon", runner / name)


@pytest.mark.parametrize(
    ("filesystem", "megabytes", "options"),
    [("ext4", 64, "loop"), ("ext3", 64, "loop"), ("xfs", 320, "loop"), ("btrfs", 200, "loop,compress=zstd")],
)
def test_swap_is_turned_on_and_undone(rigup, filesystem, megabytes, options):
    with runner_on_loop_device(rigup, filesystem, megabytes, options) as runner:
        runner.wants(swap="16MiB")
        assert runner.json("--dry-run")["swap"]["add"]["path"] == str(runner / "rigup.swap")
        assert not files_in(runner.root)
        runner.ok("--yes")
        assert_swap(runner, 16, "rigup.swap")
        assert (runner / "rigup.swap").stat().st_mode & 0o777 == 0o600
        assert as_admin("blkid", "-p", "-ovalue", "-sLABEL", "-sTYPE", runner / "rigup.swap").split() == [
            "rigup",
            "swap",
        ]
        runner.has_nothing_to_do()

        (rigup.project / "rigup.yaml").unlink()
        runner.ok("--undo", "--yes")
        assert not runner.swap()
        assert not files_in(runner.root)
        runner.has_nothing_to_do("--undo")


def test_swap_in_use_counts_and_stays(runner):
    add_foreign_swap(runner, "mnt/swapfile", 8)
    foreign = runner.swap()
    for enough in ("1MB", "8MiB"):
        runner.wants(swap=enough)
        runner.has_nothing_to_do()
    for megabytes in (12, 20):
        runner.wants("/mnt/swapfile", swap=f"{megabytes}MiB")
        assert "swap in use" in runner.ok("--yes").stderr
        assert_swap(runner, megabytes, *runner.swap())
    assert set(runner.swap()) == {"mnt/swapfile", "rigup.swap", "rigup-2.swap"}
    runner.refuses("--undo", saying=["--yes"])
    runner.ok("--undo", "--yes")
    assert runner.swap() == foreign


def test_anothers_file_of_the_same_name_stays(runner):
    add_foreign_swap(runner, "rigup.swap", 4)
    runner.add("rigup-2.swap")
    runner.wants(swap="8MiB")
    runner.ok("--yes")
    assert set(runner.swap()) == {"rigup.swap", "rigup-3.swap"}
    runner.ok("--undo", "--yes")
    assert files_in(runner.root) == {"rigup.swap", "rigup-2.swap"}


def test_zero_turns_off_the_roots_swap_and_no_other(runner):
    add_foreign_swap(runner, "image/mnt/swapfile", 4)
    add_foreign_swap(runner, "image2/swapfile", 4)
    image = MockRunner(runner.rigup, runner / "image")
    image.wants(swap=0)
    image.ok("--yes")
    assert set(runner.swap()) == files_in(runner.root) == {"image2/swapfile"}
    image.has_nothing_to_do()


def test_a_file_that_a_restart_left_is_replaced(runner):
    runner.wants(swap="36MiB")
    runner.ok("--yes")
    as_admin("swapoff", runner / "rigup.swap")
    runner.ok("--yes")
    assert set(runner.swap()) == files_in(runner.root) == {"rigup.swap"}


def test_a_shortfall_is_reported_before_anything_changes(runner):
    runner.add("opt/ghc/file", size=30 * MIB)
    runner.wants("haskell", swap="100MB")
    for mode in ("--yes", "--dry-run"):
        runner.refuses(mode, saying=["not enough disk space", "MB short", "nothing was changed"])


@pytest.mark.parametrize(("filesystem", "megabytes"), [("ext4", 64), ("xfs", 320), ("btrfs", 200)])
def test_clean_ups_make_room_for_swap(rigup, filesystem, megabytes):
    with runner_on_loop_device(rigup, filesystem, megabytes) as runner:
        runner.add("opt/ghc/file", "usr/share/dotnet/file")
        with (runner / "opt/ghc/file").open("wb") as stream:
            disk = os.statvfs(runner.root)
            os.posix_fallocate(stream.fileno(), 0, disk.f_bavail * disk.f_frsize - 16 * MIB)
            os.fsync(stream.fileno())
        runner.wants("haskell", "dotnet", swap="24MiB", min_free="8MB")
        assert [step["action"] for step in runner.steps("--yes").values()] == ["removed", "not-needed"]
        assert_swap(runner, 24, "rigup.swap")
        runner.has_nothing_to_do()


def test_runs_at_the_same_time_add_one_file(runner):
    runner.wants(swap="8MiB")
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(runner.rigup.running("host", "--root", runner.root, "--yes")) for _ in range(4)]
        assert [finish(run).returncode for run in runs] == [0] * 4
    assert_swap(runner, 8, "rigup.swap")


def test_the_folder_can_be_chosen(runner):
    (runner / "scratch").mkdir()
    (runner / "away").symlink_to(runner.rigup.home)
    runner.wants(swap="4MiB")
    for bad in ("/missing", "/away", "scratch"):
        runner.refuses("--yes", "--swap-dir", bad, saying=["--swap-dir"], status=2)
    runner.ok("--yes", "--swap-dir", "/scratch")
    assert list(runner.swap()) == ["scratch/rigup.swap"]
    runner.ok("--yes", "--undo")
    assert not runner.swap()


def test_swap_is_asked_of_sudo_in_words_that_root_takes(runner):
    rigup = runner.rigup
    write_text(rigup.home / "sudo", "#!/bin/sh\nprintf '%s\\n' \"$@\"\n").chmod(0o755)
    runner.wants(swap="4MiB", min_free="1MB")
    for options, megabytes, files in (((), 4, ["rigup.swap"]), (("--undo",), 0, [])):
        rigup.wrapper = AS_USER
        words = runner.ok("-q", "--yes", *options, env={"PATH": f"{rigup.home}:{SYSTEM_PATH}"}).stdout.splitlines()
        assert words[:2] == ["-n", str(BINARY)]
        assert f"root={runner.root}" in words
        rigup.wrapper = ()
        rigup.ok(*words[2:], cwd="/")
        assert_swap(runner, megabytes, *files)


def test_root_in_a_container_is_told_before_anything_changes(runner):
    runner.add("opt/ghc/file")
    runner.wants("haskell", swap="4MiB")
    runner.rigup.wrapper = ("unshare", "-Ur")
    runner.refuses("--yes", saying=["container", "nothing was changed"])


def test_a_filesystem_that_takes_no_swap_is_refused(rigup, tmp_path):
    runner = MockRunner(rigup, tmp_path / "runner")
    runner.wants(swap="4MiB")
    rigup.wrapper = after_shell('mount -t tmpfs disk "$1"', runner.root)
    runner.fails("--yes", saying=["ext4, xfs or btrfs", "--swap-dir"])

"""What --state saves, and when it is not used."""

import hashlib
import os
import random
import struct

import msgpack
import pytest
import zstandard

from support.builds import build_recipe, commit, git, next_runner, times_out, times_out_at
from support.runner import assert_mentions

FORMAT = b"rigup build state 1\n"
FILE, FOLDER, SYMLINK = range(3)
FIRST_TRY = """
    mkdir -p out/empty out/deep; echo made > out/deep/file; chmod 750 out/deep/file; ln -s "$PWD/source" out/link
    mkfifo out/pipe; echo > elsewhere; exec 3> out/half 4>> out/log; echo part >&3; echo line >&4
    echo > ready; sleep 60
"""


class Saved:
    """A build that timed out, and a machine for the next try, which lists what it finds."""

    def __init__(self, rigup):
        self.rigup = rigup
        self.file = rigup.root / "states/state"
        self.out = rigup.project / "out"

    def arguments(self, *args, run="test ! -e out || ls out", variant="v=1"):
        return ("build", "--state", self.file, "--variant", variant, "--set", f"build.run={run}", *args)

    def forge(self, entries):
        """Adds entries, each (kind, bytes or target), and makes the checksums right."""
        frames = zstandard.ZstdDecompressor().stream_reader(
            self.file.read_bytes()[len(FORMAT) : -64], read_across_frames=True
        )
        manifest = msgpack.unpackb(frames.read(*struct.unpack("<Q", frames.read(8))))
        manifest[3], data = {"out": manifest[3]["out"]}, b""
        for name, (kind, content) in sorted(entries.items()):
            digest = hashlib.sha256(content.encode()).hexdigest()
            manifest[3][name] = [kind, 0o644, len(content), 0, digest if kind == FILE else content]
            data += content.encode() if kind == FILE and content != "absent" else b""
        packed = msgpack.packb(manifest)
        body = FORMAT + zstandard.compress(struct.pack("<Q", len(packed)) + packed + data)
        self.file.write_bytes(body + hashlib.sha256(body).hexdigest().encode())


@pytest.fixture
def saved(rigup, tool):
    build_recipe(rigup, FIRST_TRY, recipe={"conda": ["tool"], "matrix": {"v": [1, 2]}}, resume=["out", "out/deep"])
    rigup.write("source", "one")
    (rigup.project / "alias").symlink_to("source")
    rigup.lock()
    commit(rigup.project)
    state = Saved(rigup)
    assert_mentions(times_out_at(rigup, "ready", "--variant", "v=1", "--state", state.file), "saved")
    state.made_at = (state.out / "deep/file").stat().st_mtime_ns
    state.out.rename(rigup.root / "first-out")
    return state


def test_folders_come_back_as_they_were_less_what_was_being_written(rigup, saved):
    source_time = (rigup.project / "source").stat().st_mtime_ns
    other = next_runner(rigup)
    done = other.ok(*saved.arguments())
    assert done.stdout.split() == ["deep", "empty", "link", "log"]
    assert "Resuming" in done.stderr
    made = other.project / "out/deep/file"
    assert (made.read_text(), made.stat().st_mode & 0o777, made.stat().st_mtime_ns) == ("made\n", 0o750, saved.made_at)
    assert (other.project / "out/link").readlink() == other.project / "source"
    assert (other.project / "source").stat().st_mtime_ns == source_time
    assert not (other.project / "elsewhere").exists()
    git(other.project, "diff-index", "--quiet", "HEAD")
    assert list(saved.file.parent.iterdir()) == [], "a finished build leaves no state"


def test_failed_try_keeps_the_state(rigup, saved):
    before = saved.file.read_bytes()
    rigup.fails(*saved.arguments(run="false"))
    assert saved.file.read_bytes() == before


def test_state_of_another_build_is_not_used(rigup, saved, channel):
    def assert_unused(reason, *args, **options):
        done = rigup.ok(*saved.arguments(*args, **options))
        assert_mentions(done.stderr, "not used", reason)
        assert done.stdout == ""
        assert saved.file.exists() == reason.startswith("another"), "only the build's own state is removed"
        saved.file.write_bytes(before)

    before = saved.file.read_bytes()
    assert_unused("another variant", variant="v=2")
    assert_unused("another CXXFLAGS", "--set", "env.CXXFLAGS=-O0")
    assert_unused("another build.resume", "--set", "build.resume=[other]")
    assert_unused("need quoting", "--prefix", rigup.root / "my tools")
    (rigup.project / "alias").unlink()
    (rigup.project / "alias").symlink_to("rigup.yaml")
    assert_unused("alias leads elsewhere")
    commit(rigup.project)
    assert_unused("another commit")
    channel.add("tool", "2.0", files={"bin/tool": "new"})
    rigup.ok("lock", "--update")
    assert_unused("another lock")


def test_work_that_is_already_there_is_kept(rigup, saved):
    rigup.write("out/deep/file", "newer work")
    done = rigup.ok(*saved.arguments())
    assert_mentions(done.stderr, "not used", "out/deep/file")
    assert (done.stdout, (saved.out / "deep/file").read_text()) == ("deep\n", "newer work")


def test_leftovers_of_another_build_count_as_outdated(rigup, saved):
    leftover = rigup.write("out/leftover", "mine")
    rigup.ok(*saved.arguments(run="test -e out/deep/file -a out/leftover -ot source"))
    assert leftover.read_text() == "mine"


def test_changed_source_is_newer_than_all_that_was_built(rigup, saved):
    source = rigup.write("source", "two")
    os.utime(source, (1e9, 1e9))
    assert_mentions(rigup.ok(*saved.arguments()).stderr, "changed", "source")
    assert source.stat().st_mtime_ns > saved.made_at


def test_damaged_state_is_refused_whole(rigup, saved):
    intact = saved.file.read_bytes()
    places = [0, len(intact) - 1, *random.Random(6).sample(range(len(intact)), 6)]
    flipped = [intact[:at] + bytes([intact[at] ^ 1]) + intact[at + 1 :] for at in places]
    for damaged in [*flipped, *(intact[: at or 1] for at in places), intact + b"\n", b"my own notes"]:
        saved.file.write_bytes(damaged)
        rigup.fails(*saved.arguments(run="touch ran"), saying=["damaged", "hint:"])
        assert not saved.out.exists()
        assert not (rigup.project / "ran").exists()
        assert saved.file.read_bytes() == damaged


def test_no_entry_leaves_the_resume_folders(rigup, saved):
    intact, outside = saved.file.read_bytes(), rigup.root / "outside"
    outside.mkdir()
    for entries in [
        {"../outside/file": (FILE, "x")},
        {f"{outside}/file": (FILE, "x")},
        {"out/..": (FOLDER, ""), "out/../planted": (FILE, "x")},
        {"planted": (FILE, "x")},
        {"out/link": (SYMLINK, str(outside)), "out/link/file": (FILE, "x")},
        {"out": (SYMLINK, str(outside))},
        {"out/a": (FILE, "x"), "out/b": (FILE, "absent")},
    ]:
        saved.file.write_bytes(intact)
        saved.forge(entries)
        rigup.fails(*saved.arguments(), saying=["cannot resume"])
        assert not [*outside.iterdir(), *rigup.project.glob("out"), *rigup.project.glob("planted")]

    saved.file.write_bytes(intact)
    saved.forge({"out/deep": (FOLDER, ""), "out/deep/file": (FILE, "x")})
    saved.out.symlink_to(outside)
    rigup.fails(*saved.arguments(), saying=["symlink"])
    saved.out.unlink()
    saved.out.mkdir()
    (saved.out / "deep").symlink_to(outside)
    assert "not used" in rigup.ok(*saved.arguments(run=":")).stderr
    assert not list(outside.iterdir())


def test_whole_workdir_resumes_with_the_state_inside_it(rigup):
    build_recipe(rigup, "test -e made || { echo 1 > made; : > ready; sleep 60; }; cat made", resume=["."])
    times_out_at(rigup, "ready", "--state", "state")
    (rigup.project / "made").unlink()
    assert rigup.ok("build", "--state", "state").stdout == "1\n"


def test_state_that_cannot_be_written_fails_before_the_build(rigup):
    build_recipe(rigup, "touch ran", resume=["out"])
    rigup.fails("build", "--state", "rigup.yaml/state", saying=["rigup.yaml"])
    rigup.fails("build", "--state", ".", saying=["takes a file"])
    build_recipe(rigup, "touch ran")
    rigup.fails("build", "--state", "state", saying=["build.resume"])
    assert not (rigup.project / "ran").exists()


def test_empty_file_is_no_state_and_absent_folders_save_none(rigup):
    build_recipe(rigup, "sleep 60", resume=["out"])
    state = rigup.write("state", "")
    assert_mentions(times_out(rigup, "--state", state), "no state was saved")
    assert state.read_bytes() == b""

"""Changing a prefix that exists: updates, the user's own files, verify and repair."""

import shutil

import pytest

from support.conda import Package
from support.entries import BIG_FILE, Symlink, noise, script
from support.runner import write_text
from support.server import status
from support.trees import edit_in_place, snapshot

FIRST = {
    "bin/app": script("echo one"),
    "etc/config": "default",
    "lib/libapp.so.1": noise(BIG_FILE),
    "lib/libapp.so": Symlink("libapp.so.1"),
    "share/old/deep/file": "old",
    "share/becomes-file/inner": "x",
    "share/becomes-folder": "x",
    "share/becomes-link/inner": "x",
}
SECOND = {
    "bin/app": script("echo two"),
    "etc/config": "default",
    "lib/libapp.so.2": noise(BIG_FILE, 2),
    "lib/libapp.so": Symlink("libapp.so.2"),
    "share/becomes-file": "y",
    "share/becomes-folder/inner": "y",
    "share/becomes-link": Symlink("becomes-folder"),
}
UPDATE = "conda: [app 2, steady]"


@pytest.fixture
def prefix(rigup, channel):
    channel.publish(Package("app", "1", files=FIRST), Package("app", "2", files=SECOND), Package("steady"))
    return rigup.install("conda: [app 1, steady]")


def test_update_gives_what_a_fresh_install_gives(rigup, prefix):
    before = snapshot(prefix)
    rigup.install(UPDATE)
    assert snapshot(prefix) == snapshot(rigup.install(prefix=rigup.root / "fresh"))
    assert not (prefix / "share/old").exists()
    records = sorted(path.name for path in prefix.glob("conda-meta/*.json"))
    assert records == ["app-2-0.json", "steady-1.0-0.json"]
    assert snapshot(rigup.install("conda: [app 1, steady]")) == before


def test_update_leaves_other_packages_untouched(rigup, site, prefix):
    steady = prefix / "share/steady/version"
    changed = steady.stat().st_ctime_ns
    site.reset()
    rigup.install(UPDATE)
    assert steady.stat().st_ctime_ns == changed
    assert site.downloads() == ["app-2-0.conda"]


def test_added_files_survive_update_and_repair(rigup, prefix):
    own = [write_text(prefix / path, "mine") for path in ("bin/mine", "share/old/deep/notes")]
    rigup.install(UPDATE, "--repair")
    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert not (prefix / "share/old/deep/file").exists()
    assert rigup.differences() == []


def test_added_file_in_the_way_of_an_update_is_not_lost(rigup, prefix):
    write_text(prefix / "share/becomes-file/notes", "mine")
    rigup.recipe(UPDATE)
    rigup.call("install", "--prefix", prefix)
    assert [path.read_text() for path in prefix.rglob("notes")] == ["mine"]


def test_edited_file_stays_until_repaired(rigup, prefix):
    config = write_text(prefix / "etc/config", "edited")
    rigup.install()
    rigup.run("true")
    rigup.install(UPDATE)
    assert config.read_text() == "edited"
    rigup.install(None, "--repair")
    assert config.read_text() == "default"


@pytest.mark.parametrize("path", ["etc/config", "lib/libapp.so.1", "lib/libapp.so", "share"])
@pytest.mark.parametrize("command", [["install"], ["run", "--", "true"]], ids=["install", "run"])
def test_deleted_file_is_restored(rigup, prefix, path, command):
    before = snapshot(prefix)
    rigup.run("true")
    if path == "share":
        shutil.rmtree(prefix / path)
    else:
        (prefix / path).unlink()
    rigup.ok(command[0], "--prefix", prefix, "--offline", *command[1:])
    assert snapshot(prefix) == before


def test_deleted_prefix_is_made_again(rigup, prefix):
    rigup.run("true")
    shutil.rmtree(prefix)
    assert rigup.run("app") == "one\n"


def test_failed_download_leaves_the_old_prefix_working(rigup, site, prefix):
    before = snapshot(prefix)
    site.on("*/app-2-0.conda", status(404))
    rigup.recipe(UPDATE)
    rigup.install_fails(saying=["app-2-0.conda", "404"])
    assert snapshot(prefix) == before


def test_verify_counts_what_it_checked(rigup, prefix):
    report = rigup.json("verify", "--prefix", prefix)
    assert (report["prefix"], report["differences"]) == (str(prefix), [])
    assert report["checked"] >= len(FIRST)


def test_verify_names_each_difference_and_repair_mends_them(rigup, prefix):
    before = snapshot(prefix)
    edit_in_place(prefix / "etc/config")
    edit_in_place(prefix / "lib/libapp.so.1")
    (prefix / "bin/app").unlink()
    (prefix / "lib/libapp.so").unlink()
    (prefix / "lib/libapp.so").symlink_to("elsewhere")
    assert rigup.differences() == ["bin/app", "etc/config", "lib/libapp.so", "lib/libapp.so.1"]
    done = rigup.call("verify", "--prefix", prefix)
    assert "etc/config" in done.stdout + done.stderr
    assert snapshot(rigup.install(None, "--repair")) == before


def test_verify_rehashes_when_size_and_time_are_unchanged(rigup, prefix):
    config, times = prefix / "etc/config", rigup.root / "times"
    shutil.copy2(config, times)
    edit_in_place(config)
    shutil.copystat(times, config)
    assert rigup.differences() == ["etc/config"]
    rigup.install(None, "--repair")
    assert config.read_text() == "default"


def test_verify_of_a_prefix_that_is_not_there(rigup, prefix):
    rigup.fails("verify", "--prefix", rigup.root / "absent", saying=["absent"])

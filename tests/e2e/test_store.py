"""The cache: sharing without leaking edits, healing damage, and the cache commands."""

import os
import shutil
from pathlib import Path

import pytest

from support.conda import Package
from support.disk import small_disk
from support.entries import BIG_FILE, MIB, noise
from support.runner import AS_ROOT, AS_USER, finish
from support.server import Gate
from support.trees import edit_in_place, snapshot

FILES = {"etc/small": b"small file content", "lib/big": noise(BIG_FILE)}
as_root_and_user = pytest.mark.parametrize("who", [AS_ROOT, AS_USER], ids=["root", "user"])


@pytest.fixture(autouse=True)
def kit(rigup, channel):
    rigup.recipe("conda: [kit]")
    return channel.add("kit", files=FILES)


def contents(prefix):
    return {path: (prefix / path).read_bytes() for path in FILES}


def test_second_prefix_needs_no_network(rigup, site):
    rigup.install()
    site.reset()
    assert contents(rigup.install(prefix=rigup.root / "second")) == FILES
    assert contents(rigup.install(None, "--offline", prefix=rigup.root / "third")) == FILES
    assert not site.requests


def test_offline_names_the_package_it_lacks(rigup, site):
    rigup.lock()
    site.reset()
    rigup.install_fails("--offline", saying=["kit", "offline"])
    assert not site.requests


def test_archive_is_dropped_once_unpacked(rigup, kit):
    rigup.install()
    assert rigup.stored().keys() == {kit.sha256}
    assert kit.sha256 not in {node.content for node in snapshot(rigup.cache).values()}


def test_same_name_and_version_with_other_bytes(rigup, make_channel):
    rigup.install()
    make_channel("lab").add("kit", files={"etc/small": "from the lab"})
    rigup.install("conda: {channels: [lab], packages: [kit]}")
    assert snapshot(rigup.prefix).keys() == {"etc/small"}
    assert (rigup.prefix / "etc/small").read_text() == "from the lab"


@pytest.mark.parametrize("edited", ["one", "two"])
@pytest.mark.parametrize(("who", "paths"), [(AS_ROOT, list(FILES)), (AS_USER, ["etc/small"])], ids=["root", "user"])
def test_edit_in_one_prefix_reaches_no_other(rigup, who, paths, edited):
    rigup.wrapper = who
    prefixes = {name: rigup.install(prefix=rigup.root / name) for name in ("one", "two")}
    rigup.prefix = prefixes.pop(edited)
    for path in FILES:
        overwrite = ["dd", f"of={rigup.prefix / path}", "conv=notrunc"]
        rigup.call("run", "--prefix", rigup.prefix, "--", *overwrite, stdin="edited")
    assert rigup.differences() == paths
    for prefix in (*prefixes.values(), rigup.install(prefix=rigup.root / "later")):
        assert contents(prefix) == FILES


def test_edit_forced_past_read_only_reaches_no_later_prefix(rigup):
    rigup.wrapper = AS_USER
    edit_in_place(rigup.install() / "lib/big")
    assert contents(rigup.install(prefix=rigup.root / "later")) == FILES


def halve(path):
    path.chmod(0o644)
    os.truncate(path, path.stat().st_size // 2)


def stored_file(rigup, kit, part):
    folder = rigup.stored()[kit.sha256]
    return next(folder.glob("[0-9]*")) if part == "big" else folder / part


@as_root_and_user
@pytest.mark.parametrize("part", ["manifest", "pack", "big"])
@pytest.mark.parametrize("damage", [halve, edit_in_place, Path.unlink], ids=lambda f: f.__name__)
def test_damaged_cache_file_is_fetched_again(rigup, kit, who, part, damage):
    rigup.wrapper = who
    rigup.install()
    damage(stored_file(rigup, kit, part))
    assert contents(rigup.install(prefix=rigup.root / "second")) == FILES


def test_damaged_cache_file_is_an_error_offline(rigup, kit):
    shutil.rmtree(rigup.install())
    halve(stored_file(rigup, kit, "big"))
    rigup.install_fails("--offline", saying=["kit"])
    assert not (rigup.prefix / "lib/big").exists()


def test_touched_cache_file_is_not_fetched_again(rigup, kit):
    rigup.install()
    stored_file(rigup, kit, "big").touch()
    assert contents(rigup.install(None, "--offline", prefix=rigup.root / "second")) == FILES


@as_root_and_user
def test_prefix_outlives_the_cache(rigup, who):
    rigup.wrapper = who
    prefix = rigup.install()
    shutil.rmtree(rigup.cache)
    assert contents(prefix) == FILES
    assert rigup.differences() == []
    (prefix / "etc/small").unlink()
    assert contents(rigup.install()) == FILES


def test_prefix_on_another_file_system_gets_copies(rigup):
    with small_disk(rigup.root / "disk", 64 * MIB) as disk:
        rigup.wrapper = disk.wrapper
        prefix = disk.view(rigup.install(prefix=disk.path / "env"))
        assert contents(prefix) == FILES
        assert not (prefix / "lib/big").is_symlink()


def test_cache_dir_follows_the_variables(rigup):
    xdg = rigup.root / "xdg"
    for env, expected in [
        ({"XDG_CACHE_HOME": xdg}, rigup.cache),
        ({"XDG_CACHE_HOME": xdg, "RIGUP_CACHE_DIR": None}, xdg / "rigup"),
        ({"XDG_CACHE_HOME": "", "RIGUP_CACHE_DIR": ""}, rigup.home / ".cache/rigup"),
    ]:
        assert rigup.ok("cache", "dir", env=env, cwd=rigup.home).stdout == f"{expected}\n"


def test_cache_info(rigup):
    assert rigup.json("cache", "info")["packages"] == 0
    rigup.ok("install")
    info = rigup.json("cache", "info")
    assert (info["dir"], info["packages"], info["prefixes"]) == (str(rigup.cache), 1, 1)
    assert info["bytes"] >= BIG_FILE


def test_prune_keeps_what_prefixes_use(rigup, channel, kit):
    channel.publish(Package("replaced"), Package("abandoned"))
    shutil.rmtree(rigup.install("conda: [abandoned]", prefix=rigup.root / "gone"))
    rigup.install("conda: [kit, replaced]")
    rigup.install("conda: [kit]")
    rigup.ok("cache", "prune")
    assert rigup.stored().keys() == {kit.sha256}


@as_root_and_user
def test_clean_empties_the_store_and_nothing_else(rigup, who):
    rigup.wrapper = who
    prefix = rigup.install()
    bystander = rigup.cache / "not-rigups"
    bystander.touch()
    rigup.ok("cache", "clean")
    assert not rigup.stored()
    assert bystander.exists()
    assert contents(prefix) == FILES


def test_clean_spares_the_prefix_of_a_running_command(rigup):
    command = 'echo ready; read go; cat "$RIGUP_PREFIX/etc/small"'
    with rigup.running("run", "--", "sh", "-c", command) as child:
        assert child.stdout.readline() == "ready\n"
        rigup.ok("cache", "clean")
        assert finish(child, "\n").stdout.encode() == FILES["etc/small"]


@pytest.mark.parametrize("command", ["prune", "clean"])
def test_cleaning_does_not_break_an_install_under_way(rigup, site, channel, command):
    shutil.rmtree(rigup.install())
    late = channel.add("late")
    gate = Gate()
    site.on(f"*/{late.filename}", gate)
    rigup.recipe("conda: [kit, late]")
    with rigup.running("install", "--prefix", rigup.prefix) as install:
        gate.wait_for_client()
        with rigup.running("cache", command) as cleaner:
            # It either finishes or says that it waits; both show up as a line or an end of file.
            cleaner.stderr.readline()
            gate.open()
            for done in (finish(install), finish(cleaner)):
                assert done.returncode == 0, done.stderr
    assert contents(rigup.prefix) == FILES

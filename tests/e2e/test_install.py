"""What a first install puts in the prefix."""

import json
import os
from pathlib import Path

import pytest

from support.conda import PACKINGS, Package
from support.entries import BIG_FILE, PACKAGED_MTIME, File, Hardlink, Symlink, noise, script
from support.runner import assert_mentions
from support.trees import mode_of, snapshot

DEEP_PATH = "share/" + "long-folder-name/" * 12 + "file"
CONTENTS = {
    "share/text": b"plain\r\n",
    "share/empty": b"",
    "share/with space/ünïcödé ✓": b"name",
    "share/Case": b"upper",
    "share/case": b"lower",
    DEEP_PATH: b"deep",
    "lib/just-small": noise(256 * 1024 - 1),
    "lib/just-big": noise(256 * 1024),
    "lib/libbig.so.1": noise(3 * BIG_FILE),
}
LINKS = {
    "lib/libbig.so": "libbig.so.1",
    "lib/folder": "../share",
    "lib/dangling": "absent",
    "lib/absolute": "/usr/lib",
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_kind_of_entry_arrives(rigup, channel, packing):
    links = {path: Symlink(target) for path, target in LINKS.items()}
    twins = {"share/twin": Hardlink("share/text"), "lib/twin": Hardlink("lib/libbig.so.1")}
    channel.add("kit", files=CONTENTS | links | twins, **PACKINGS[packing])
    prefix = rigup.install("conda: [kit]")
    assert snapshot(prefix).keys() == {*CONTENTS, *LINKS, *twins}
    assert {path: (prefix / path).read_bytes() for path in CONTENTS} == CONTENTS
    assert {path: os.readlink(prefix / path) for path in LINKS} == LINKS
    for path, twin in twins.items():
        assert (prefix / path).read_bytes() == CONTENTS[twin.target]
    assert rigup.differences() == []


def test_modes_and_times(rigup, channel):
    modes = {
        "small": (File("x", 0o664), 0o644),
        "small-program": (File("x", 0o777), 0o755),
        "setuid": (File("x", 0o4755), 0o755),
        "big": (File(noise(BIG_FILE), 0o664), 0o444),
        "big-program": (File(noise(BIG_FILE, 1), 0o775), 0o555),
    }
    channel.add("kit", files={name: file for name, (file, _) in modes.items()})
    prefix = rigup.install("conda: [kit]")
    for name, (_, mode) in modes.items():
        assert mode_of(prefix / name) == mode, name
        assert (prefix / name).stat().st_mtime == PACKAGED_MTIME, name


def test_package_with_no_files(rigup, channel, tool):
    channel.add("meta", files={}, depends=["tool"])
    assert snapshot(rigup.install("conda: [meta]")).keys() == {"bin/tool"}


def test_many_packages_need_few_file_descriptors(rigup, channel):
    names = [f"p{number}" for number in range(300)]
    channel.publish(*map(Package, names))
    rigup.wrapper = ("prlimit", "--nofile=256:1024")
    assert len(snapshot(rigup.install(f"conda: {names}"))) == len(names)


def test_default_prefix_is_under_the_cache_and_stable(rigup, tool):
    rigup.recipe("conda: [tool]")
    prefix = Path(rigup.ok("install").stdout.strip())
    assert prefix.is_relative_to(rigup.cache)
    assert (prefix / "bin/tool").exists()
    assert rigup.ok("install").stdout == f"{prefix}\n"
    rigup.write("other.yaml", "name: other")
    rigup.ok("install", "-f", "other.yaml")
    assert (prefix / "bin/tool").exists()


def test_json_report(rigup, tool):
    rigup.recipe("conda: [tool]")
    first = rigup.json("install", "--prefix", "relative/env")
    assert first["prefix"] == str(rigup.project / "relative/env")
    assert (first["packages"], first["removed"]) == (1, 0)
    assert first["written"] >= 1
    assert rigup.json("install", "--prefix", "relative/env/") == first | {"written": 0}


def test_existing_empty_folder_is_used(rigup, tool):
    rigup.prefix.mkdir()
    assert (rigup.install("conda: [tool]") / "bin/tool").exists()


def test_someone_elses_folder_is_refused(rigup, tool):
    rigup.prefix.mkdir()
    (rigup.prefix / "thesis.tex").write_text("mine")
    rigup.recipe("conda: [tool]")
    rigup.install_fails(saying=["prefix", "empty"])
    assert os.listdir(rigup.prefix) == ["thesis.tex"]


@pytest.mark.parametrize("character", "'\"$`;:")
def test_prefix_that_scripts_could_not_quote_is_refused(rigup, tool, character):
    rigup.recipe("conda: [tool]")
    rigup.prefix = rigup.root / f"a{character}b"
    rigup.install_fails(saying=[rigup.prefix.name])
    assert not rigup.prefix.exists()


@pytest.mark.parametrize(("base", "top"), [("aaa", "zzz"), ("zzz", "aaa")])
def test_dependent_package_wins_a_shared_path(rigup, channel, base, top):
    channel.publish(
        Package(base, files={"etc/shared": base}),
        Package(top, files={"etc/shared": top}, depends=[base]),
    )
    rigup.recipe(f"conda: [{top}]")
    done = rigup.ok("install", "--prefix", rigup.prefix)
    assert_mentions(done.stderr, "warning:", "etc/shared", base, top)
    assert (rigup.prefix / "etc/shared").read_text() == top
    assert rigup.differences() == []
    assert (rigup.install(f"conda: [{base}]") / "etc/shared").read_text() == base


def test_identical_shared_file_is_no_conflict(rigup, channel):
    channel.publish(*(Package(name, files={"etc/shared": "same"}) for name in ("one", "two")))
    rigup.recipe("conda: [one, two]")
    assert "warning" not in rigup.ok("install").stderr


@pytest.mark.parametrize(("base", "top"), [("opt/x", "opt/x/inner"), ("opt/x/inner", "opt/x")])
def test_folder_wins_over_a_file_of_its_name(rigup, channel, base, top):
    channel.add("base", files={base: base})
    channel.add("top", files={top: top}, depends=["base"])
    rigup.recipe("conda: [top]")
    assert_mentions(rigup.ok("install", "--prefix", rigup.prefix).stderr, "warning:", "base", "top", "opt/x")
    assert (rigup.prefix / "opt/x/inner").read_text() == "opt/x/inner"
    assert rigup.differences() == []


def test_file_goes_through_a_symlink_that_stays_inside(rigup, channel):
    channel.add("base", files={"lib/keep": "x", "lib64": Symlink("lib")})
    channel.add("top", files={"lib64/libtop.so": "top"}, depends=["base"])
    prefix = rigup.install("conda: [top]")
    assert (prefix / "lib/libtop.so").read_text() == "top"
    assert (prefix / "lib64").is_symlink()


def test_conda_meta_has_the_indexes_dependencies(rigup, channel):
    channel.add("lib")
    app = channel.add("app", files={"bin/app": script("true")}, patch={"depends": ["lib <2"]})
    prefix = rigup.install("conda: [app]")
    record = json.loads((prefix / "conda-meta/app-1.0-0.json").read_text())
    expected = {"name": "app", "depends": ["lib <2"], "files": ["bin/app"], "sha256": app.sha256}
    assert expected.items() <= record.items()
    assert (prefix / "conda-meta/history").exists()


def test_micromamba_lists_and_removes_what_was_installed(rigup, channel, micromamba):
    channel.publish(Package("app", "2", depends=["lib"]), Package("lib"))
    prefix = rigup.install("conda: [app]")
    assert micromamba.installed(prefix) == {"app": "2", "lib": "1.0"}
    micromamba.run("remove", "--yes", "--force", "--prefix", prefix, "app")
    assert snapshot(prefix).keys() == {"share/lib/version"}

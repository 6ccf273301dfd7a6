"""Packages that are broken, or whose entries would land outside the prefix."""

import pytest

from support.conda import Package
from support.entries import Hardlink, Symlink
from support.escapes import ESCAPES
from support.trees import snapshot


@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
@pytest.mark.parametrize("escape", ESCAPES)
def test_entry_that_leaves_the_root_is_refused(rigup, channel, outside, suffix, escape):
    channel.add("stray", files=ESCAPES[escape](outside.path), suffix=suffix)
    rigup.recipe("conda: [stray]")
    rigup.install_fails(saying=["stray"])
    outside.assert_untouched()
    assert not snapshot(rigup.prefix)


def test_entry_under_another_packages_symlink_is_refused(rigup, channel, outside):
    channel.add("door", files={"lib/door": Symlink(str(outside.path))})
    channel.add("stray", files={"lib/door/file": "x"}, depends=["door"])
    rigup.install("conda: [door]")
    rigup.recipe("conda: [stray]")
    rigup.install_fails(saying=["lib/door"])
    outside.assert_untouched()


def test_removal_does_not_follow_the_users_symlink(rigup, channel, outside, tool):
    channel.add("data", files={"data/precious": "packaged"})
    prefix = rigup.install("conda: [data, tool]")
    (prefix / "data").rename(rigup.root / "moved")
    (prefix / "data").symlink_to(outside.path)
    rigup.recipe("conda: [tool]")
    rigup.call("install", "--prefix", prefix)
    outside.assert_untouched()


def test_entry_point_that_leaves_the_root_is_refused(rigup, channel, python, outside):
    channel.add("stray", subdir="noarch", entry_points=["../../outside/file = a:b"])
    rigup.recipe("python: 3.12\nconda: [stray]")
    rigup.install_fails(saying=["stray"])
    outside.assert_untouched()


def test_site_packages_that_leaves_the_root_is_refused(rigup, channel, outside):
    channel.publish(
        Package("python", "3.13.1", index={"python_site_packages_path": "../outside"}),
        Package("pure", subdir="noarch", entry_points=[], files={"site-packages/file": "x"}),
    )
    rigup.recipe("conda: [python, pure]")
    rigup.install_fails(saying=["../outside"])
    outside.assert_untouched()


@pytest.mark.parametrize(
    "files",
    [
        {"twin": Hardlink("absent")},
        {"a": Symlink("b"), "b": Symlink("a"), "a/file": "x"},
        {".rigup/state": "x"},
    ],
    ids=["hard-link-to-nothing", "symlink-loop", "rigups-own-records"],
)
def test_impossible_entry_is_a_clear_error(rigup, channel, files):
    channel.add("broken", files=files)
    rigup.recipe("conda: [broken]")
    rigup.install_fails(saying=["broken"])


@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
@pytest.mark.parametrize(
    "mangle",
    [lambda data: data[: len(data) // 2], lambda data: b"not an archive" * 20],
    ids=["half", "garbage"],
)
def test_broken_archive_with_the_right_hash(rigup, channel, suffix, mangle):
    channel.add("broken", suffix=suffix, mangle=mangle)
    rigup.recipe("conda: [broken]")
    rigup.install_fails(saying=["broken"])
    assert not rigup.stored()

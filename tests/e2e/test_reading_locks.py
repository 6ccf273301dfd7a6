"""list, why and diff."""

import shutil

import pytest

from support.conda import Package
from support.runner import assert_mentions


@pytest.fixture(autouse=True)
def lock(rigup, channel):
    channel.publish(
        Package("app", "2.5", depends=["left", "right >=1"]),
        Package("left", depends=["core"]),
        Package("right", depends=["core", "__glibc >=2.17"]),
        Package("core", "1.1"),
        Package("core", "1.2"),
    )
    return rigup.lock("conda: [app, core <1.2]")


def test_list(rigup, site, lock):
    site.reset()
    rows = rigup.json("list")
    assert [row["name"] for row in rows] == ["app", "core", "left", "right"]
    for row in rows:
        artifact = lock.packages()[row["name"]]
        for key in ("version", "build", "kind", "source", "path", "sha256", "size"):
            assert row[key] == artifact[key]
    assert_mentions(rigup.ok("list").stdout, "app", "2.5", "core", "1.1")
    assert not site.requests


def test_why_gives_every_chain(rigup):
    rigup.lock("conda: [app]")
    assert sorted(rigup.json("why", "core")) == [["app", "left", "core"], ["app", "right", "core"]]
    assert rigup.json("why", "app") == [["app"]]
    assert_mentions(rigup.ok("why", "core").stdout, "app", "left", "right")


def test_why_of_a_package_both_requested_and_needed(rigup):
    assert ["core"] in rigup.json("why", "core")


def test_why_ends_in_a_cycle(rigup, channel):
    channel.publish(Package("hen", depends=["egg"]), Package("egg", depends=["hen"]))
    rigup.lock("conda: [hen]")
    assert rigup.json("why", "egg") == [["hen", "egg"]]


def test_why_of_a_misspelt_name(rigup):
    rigup.fails("why", "rihgt", saying=["did you mean", "right"])


def test_diff(rigup, channel):
    shutil.copy(rigup.lock_path, rigup.project / "old.lock")
    channel.add("extra")
    rigup.lock("conda: [left, right, extra, core >=1.2]")
    rows = {row["name"]: row for row in rigup.json("diff", "old.lock", "rigup.lock")}
    changes = {name: row["change"] for name, row in rows.items()}
    assert changes == {"app": "removed", "extra": "added", "core": "changed"}
    assert rows["core"]["platform"] == "linux-x86_64"
    assert "1.1" in str(rows["core"]["old"])
    assert "1.2" in str(rows["core"]["new"])
    assert_mentions(rigup.ok("diff", "old.lock", "rigup.lock").stdout, "app", "extra", "1.1", "1.2")


def test_diff_sees_a_new_build_of_the_same_version(rigup, channel):
    shutil.copy(rigup.lock_path, rigup.project / "old.lock")
    channel.add("core", "1.1", build="1", index={"build_number": 1})
    rigup.lock(None, "--update")
    (row,) = rigup.json("diff", "old.lock", "rigup.lock")
    assert (row["name"], row["change"]) == ("core", "changed")


def test_diff_needs_no_recipe(rigup):
    assert rigup.json("diff", rigup.lock_path, rigup.lock_path, cwd=rigup.home) == []


def test_diff_of_a_missing_file(rigup):
    rigup.fails("diff", "absent.lock", "rigup.lock", saying=["absent.lock"])

"""Fetching and caching conda indexes."""

import os

import pytest

from support.conda import LAYOUTS, Package
from support.entries import PACKAGED_MTIME
from support.server import cut_after, replace_body, status


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_index_layout_is_enough_alone(rigup, make_channel, layout):
    make_channel(layout=layout).publish(
        Package("app", depends=["lib", "data"]),
        Package("lib", suffix=".tar.bz2"),
        Package("data", subdir="noarch"),
    )
    prefix = rigup.install("conda: [app]")
    assert sorted(path.name for path in (prefix / "share").iterdir()) == ["app", "data", "lib"]


def test_only_reachable_shards_are_fetched(rigup, site, make_channel):
    unrelated = (Package(f"unrelated{number}") for number in range(20))
    make_channel(layout="all").publish(Package("app", depends=["lib"]), Package("lib"), *unrelated)
    rigup.lock("conda: [app]")
    shards = [r for r in site.gets("*.msgpack.zst") if "repodata_shards" not in r.path]
    assert len(shards) == 2
    assert not site.gets("*/repodata.json*")


def test_shards_are_followed_across_channels(rigup, make_channel):
    make_channel("lab", layout="sharded").publish(Package("app", depends=["lib"]), Package("core"))
    make_channel(layout="flat").add("lib", depends=["core"])
    lock = rigup.lock("conda: {channels: [lab, conda-forge], packages: [app]}")
    assert lock.versions().keys() == {"app", "lib", "core"}


def test_channel_with_only_noarch(rigup, site, channel):
    channel.add("data", subdir="noarch")
    site.on("*/linux-64/*", status(404))
    assert rigup.lock("conda: [data]").versions() == {"data": "1.0"}


def test_locking_downloads_no_package(rigup, site, tool):
    rigup.lock("conda: [tool]")
    assert not site.downloads()


@pytest.mark.parametrize("layout", ["flat", "sharded"])
@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_cached_index_is_revalidated(rigup, site, make_channel, layout, validator):
    site.validator = validator
    channel = make_channel(layout=layout)
    channel.add("lib", "1")
    # Last-Modified counts whole seconds, so the first index has to look older than the second.
    for path in site.root.rglob("repodata*"):
        os.utime(path, (PACKAGED_MTIME, PACKAGED_MTIME))
    rigup.lock("conda: [lib]")

    site.reset()
    rigup.lock(None, "--update")
    statuses = {request.status for request in site.gets()}
    assert 304 in statuses
    assert 200 not in statuses

    channel.add("lib", "2")
    assert rigup.lock(None, "--update").versions() == {"lib": "2"}


@pytest.mark.parametrize("layout", ["flat", "sharded"])
def test_index_within_max_age_is_not_asked_for(rigup, site, make_channel, layout):
    site.max_age = 3600
    make_channel(layout=layout).add("lib")
    rigup.lock("conda: [lib]")
    rigup.lock_path.unlink()
    site.reset()
    assert rigup.lock().versions() == {"lib": "1.0"}
    assert not [request for request in site.requests if request.status != 404]


@pytest.mark.parametrize("layout", ["flat", "sharded"])
def test_offline_lock_uses_the_cached_index(rigup, site, make_channel, layout):
    make_channel(layout=layout).add("lib")
    online = rigup.lock("conda: [lib]")
    rigup.lock_path.unlink()
    site.reset()
    assert rigup.lock(None, "--offline").text == online.text
    assert not site.requests


def test_offline_lock_with_no_cached_index_says_so(rigup, site, tool):
    rigup.recipe("conda: [tool]")
    rigup.fails("lock", "--offline", saying=["offline"])
    assert not site.requests


@pytest.mark.parametrize("layout", LAYOUTS)
def test_garbled_index_is_an_error_and_is_not_kept(rigup, site, make_channel, layout):
    make_channel(layout=layout).add("lib")
    site.max_age = 3600
    site.on("*/repodata*", replace_body(b"<html>Sign in to the guest network</html>"))
    rigup.refuses("conda: [lib]", "conda-forge")
    site.reset()
    assert rigup.lock().versions() == {"lib": "1.0"}


@pytest.mark.parametrize("layout", ["flat", "sharded"])
def test_truncated_cached_index_is_fetched_again(rigup, make_channel, layout):
    make_channel(layout=layout).add("lib")
    rigup.lock("conda: [lib]")
    for path in filter(os.path.isfile, rigup.cache.rglob("*")):
        os.truncate(path, path.stat().st_size // 2)
    assert rigup.lock(None, "--update").versions() == {"lib": "1.0"}


@pytest.mark.parametrize("fault", [status(503), cut_after(10)], ids=["503", "cut"])
def test_index_download_is_retried(rigup, site, tool, fault):
    site.on("*/linux-64/repodata.json.zst", fault, times=2)
    assert rigup.lock("conda: [tool]").versions() == {"tool": "1.0"}


def test_failing_subdir_is_not_taken_for_an_empty_one(rigup, site, channel):
    channel.publish(Package("lib", "1", subdir="noarch"), Package("lib", "2"))
    site.on("*/linux-64/*", status(503))
    rigup.refuses("conda: [lib]", "503")

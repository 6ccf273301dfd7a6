"""Running out of space, before starting and half-way."""

import pytest

from support.conda import Package
from support.disk import small_disk
from support.entries import KIB, MIB, noise
from support.server import after
from support.trees import snapshot


def release(version, mebibytes):
    files = {f"lib/big{n}": noise(MIB, f"{version}{n}") for n in range(mebibytes)}
    files |= {f"share/small{n}": noise(8 * KIB, f"{version}{n}") for n in range(50)}
    return Package("app", version, files=files)


@pytest.fixture(params=["cache", "prefix", "both"])
def disk(request, rigup):
    """A disk of 32 MiB that holds the cache, the prefix or both."""
    with small_disk(rigup.root / "disk", 32 * MIB) as disk:
        rigup.wrapper = disk.wrapper
        if request.param != "prefix":
            rigup.env["RIGUP_CACHE_DIR"] = disk.path / "cache"
        if request.param != "cache":
            rigup.prefix = disk.path / "env"
        yield disk


def test_too_little_space_is_reported_before_any_download(rigup, site, channel, disk):
    channel.publish(release("1", 40))
    rigup.recipe("conda: [app]")
    rigup.install_fails(saying=["space", "/disk"])
    assert not site.downloads()


@pytest.mark.parametrize("left", [0, 200 * KIB, 2 * MIB])
def test_disk_that_fills_during_an_update(rigup, site, channel, disk, left):
    channel.publish(release("1", 2), release("2", 3))
    prefix = disk.view(rigup.install("conda: [app 1]"))
    before = snapshot(prefix)
    site.on("*/app-2-0.conda", after(lambda: disk.fill(leaving=left)), times=1)
    rigup.recipe("conda: [app 2]")
    rigup.install_fails(saying=["space"])
    assert snapshot(prefix) == before

    disk.empty()
    rigup.install()
    assert (prefix / "lib/big2").read_bytes() == noise(MIB, "22")
    assert rigup.differences() == []

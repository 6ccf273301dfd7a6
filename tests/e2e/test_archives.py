"""The archives section: tarballs, zips and single files from anywhere."""

import pytest
import yaml
import zstandard

from support.entries import Symlink, script, sha256, tar_bytes, under, zip_bytes
from support.escapes import ESCAPES
from support.lockfile import Lock
from support.trees import snapshot

TREE = {"bin/node": script("echo node"), "bin/nodejs": Symlink("node"), "share/notes": "notes"}
FORMATS = {
    ".tar": tar_bytes,
    ".tar.gz": lambda files: tar_bytes(files, "gz"),
    ".tgz": lambda files: tar_bytes(files, "gz"),
    ".tar.bz2": lambda files: tar_bytes(files, "bz2"),
    ".tar.xz": lambda files: tar_bytes(files, "xz"),
    ".tar.zst": lambda files: zstandard.compress(tar_bytes(files)),
    ".zip": zip_bytes,
}
TARBALL = tar_bytes(TREE, "gz")


def recipe(**entry):
    return yaml.safe_dump({"archives": [entry]})


@pytest.fixture
def url(site):
    return site.put("node.tar.gz", TARBALL)


@pytest.mark.parametrize("suffix", FORMATS)
def test_formats(rigup, site, suffix):
    url = site.put(f"node-1.2{suffix}", FORMATS[suffix](under("node-1.2", TREE)))
    prefix = rigup.install(recipe(url=url, strip=1, into="opt/node"))
    assert snapshot(prefix).keys() == under("opt/node", TREE).keys()
    assert (prefix / "opt/node/bin/nodejs").is_symlink()
    assert rigup.run(prefix / "opt/node/bin/nodejs") == "node\n"
    assert rigup.differences() == []


def test_default_is_the_prefix_itself(rigup, site):
    rigup.recipe(recipe(url=site.put("node.tar.gz", tar_bytes(under(".", TREE), "gz"))))
    assert rigup.run("node") == "node\n"


def test_single_file_is_a_program_under_its_own_name(rigup, site):
    url = site.put("v1/bazelisk-linux-amd64", script("echo bazel").data)
    rigup.recipe(recipe(url=f"{url}?download=1", into="bin"))
    assert rigup.run("bazelisk-linux-amd64") == "bazel\n"


def test_one_archive_in_two_places(rigup, url):
    prefix = rigup.install(yaml.safe_dump({"archives": [{"url": url, "into": "a"}, {"url": url, "strip": 1}]}))
    assert snapshot(prefix).keys() == {*under("a", TREE), "node", "nodejs", "notes"}


def test_change_of_place_moves_the_files(rigup, url):
    rigup.install(recipe(url=url, into="old"))
    assert snapshot(rigup.install(recipe(url=url, into="new"))).keys() == under("new", TREE).keys()


def test_hash_is_pinned_at_lock_time(rigup, site, url):
    (artifact,) = rigup.lock(recipe(url=url)).artifacts.values()
    assert (artifact["kind"], artifact["sha256"], artifact["size"]) == ("archive", sha256(TARBALL), len(TARBALL))
    swapped = tar_bytes({"other": "x"}, "gz")
    site.put("node.tar.gz", swapped)
    other = rigup.elsewhere()
    other.install_fails(saying=["node.tar.gz"])
    assert sha256(TARBALL) in Lock(rigup.lock_path).text
    assert sha256(swapped) in other.lock(None, "--update").text


def test_given_hash_may_be_upper_case(rigup, url):
    assert (rigup.install(recipe(url=url, sha256=sha256(TARBALL).upper())) / "bin/node").exists()


def test_given_hash_is_enforced(rigup, url):
    rigup.recipe(recipe(url=url, sha256=sha256(b"other")))
    rigup.install_fails(saying=[sha256(b"other"), sha256(TARBALL)])
    assert not snapshot(rigup.prefix)


def test_missing_archive(rigup, site):
    rigup.refuses(recipe(url=f"{site.url}/absent.tar.gz"), "absent.tar.gz", "404")


@pytest.mark.parametrize("entry", [{"into": "../outside"}, {"into": "/opt"}, {"strip": -1}, {"sha256": "abc"}], ids=str)
def test_bad_entry(rigup, url, entry):
    rigup.refuses(recipe(url=url, **entry), "rigup.yaml:", *entry)


def test_entry_needs_a_url(rigup):
    rigup.refuses(recipe(into="opt"), "url")


def test_strip_that_leaves_nothing_is_an_error(rigup, url):
    rigup.recipe(recipe(url=url, strip=5))
    rigup.install_fails(saying=["strip", "node"])


@pytest.mark.parametrize("escape", ESCAPES)
def test_entry_that_leaves_the_root_is_refused(rigup, site, outside, escape):
    rigup.recipe(recipe(url=site.put("stray.tar.gz", tar_bytes(ESCAPES[escape](outside.path), "gz"))))
    rigup.install_fails(saying=["stray"])
    outside.assert_untouched()


def test_strip_cannot_turn_a_link_outwards(rigup, site, outside):
    files = {"top/up": Symlink(".."), "top/up/outside/file": "x"}
    rigup.recipe(recipe(url=site.put("stray.tar.gz", tar_bytes(files, "gz")), strip=1))
    rigup.install_fails(saying=["stray"])
    outside.assert_untouched()


def test_login_in_the_url_stays_out_of_the_lock(rigup, url):
    assert "s3cret" not in rigup.lock(recipe(url=url.replace("//", "//builder:s3cret@"))).text

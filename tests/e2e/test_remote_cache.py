"""`remote-cache` and `cache push`, against a real registry."""

import shutil
import socket
from collections import Counter
from urllib.parse import urlsplit

import pytest
import yaml

from support.conda import Package
from support.entries import noise, tar_bytes
from support.fleet import MEBIBYTE, all_at_once, colleague, only_warning, warnings_of
from support.images import Image, build, busybox_layer, layer, on_base
from support.registries import SECRETS, hang_up, log_in
from support.runner import assert_mentions, output_of
from support.server import cut_after, redirect_to, refusing_url, status
from support.trees import snapshot

REPOSITORY = "ci/cache"
RUNNERS = 16


@pytest.fixture
def remote(rigup, registry):
    rigup.env["RIGUP_REMOTE_CACHE"] = f"{registry.address}/{REPOSITORY}"
    return registry


@pytest.fixture
def logged(rigup, front):
    """The same registry, through a proxy that logs requests and fails on demand."""
    rigup.env["RIGUP_REMOTE_CACHE"] = f"{front.address}/{REPOSITORY}"
    return front


@pytest.fixture
def big(channel):
    return channel.add("big", files={"share/big": noise(5 * MEBIBYTE)})


@pytest.fixture
def every_kind(rigup, site, tool, big, python, index):
    index.add("helper")
    url = site.put("tools/extra.tar.gz", tar_bytes({"extra/readme": "extra"}, "gz"))
    return rigup.lock(f"python: 3.12\nconda: [tool, big]\npip: [helper]\narchives: [{{url: '{url}'}}]")


@pytest.fixture
def served_base(rigup, base, readers, registry, front, tool):
    """A base whose every request the front sees."""
    image = Image(base, base.publish(busybox_layer(), layer({"etc/data": noise(5 * MEBIBYTE)})))
    readers.upload(base, f"{registry.address}/base:1")
    rigup.lock(on_base(f"{front.address}/base:1"))
    front.reset()
    return image


def stored_blob(registry, sha256):
    return registry.folder / f"storage/docker/registry/v2/blobs/sha256/{sha256[:2]}/{sha256}/data"


def install(machine):
    return machine.ok("install", "--locked", "--prefix", machine.prefix)


def test_sixteen_runners_with_a_warm_registry_ask_nothing_upstream(rigup, site, remote, every_kind):
    site.reset()
    assert rigup.json("cache", "push")["uploaded"] == len(every_kind.artifacts)
    assert set(Counter((r.path, r.first_byte) for r in site.gets()).values()) == {1}
    site.reset()
    runners = [colleague(rigup, f"runner{number}") for number in range(RUNNERS)]
    results = all_at_once((runner, "install", "--locked", "--prefix", runner.prefix) for runner in runners)
    assert not site.requests
    assert not [line for done in results for line in warnings_of(done)]
    rigup.env["RIGUP_REMOTE_CACHE"] = "none"
    expected = snapshot(rigup.install())
    assert "big-1.0-0.conda" in site.downloads()
    assert all(snapshot(runner.prefix) == expected for runner in runners)


def test_sixteen_installs_on_one_cache_fetch_each_artifact_once(rigup, site, every_kind):
    shutil.rmtree(rigup.cache)
    site.reset()
    prefixes = [rigup.root / f"prefix{number}" for number in range(RUNNERS)]
    all_at_once((rigup, "install", "--locked", "--prefix", prefix) for prefix in prefixes)
    assert len(site.downloads()) == len(every_kind.artifacts)
    for artifact in every_kind.artifacts.values():
        name = artifact.get("path", artifact["source"]).rpartition("/")[2]
        assert site.bytes_sent(f"*/{name}") == artifact["size"]
    assert all(snapshot(prefix) == snapshot(prefixes[0]) for prefix in prefixes)


def test_commands_on_one_cache_fetch_a_base_once(rigup, front, served_base):
    shutil.rmtree(rigup.cache)
    all_at_once([(rigup, "run", "--", "tool")] * 4)
    assert all(len(front.matching(f"GET */{blob['digest']}")) == 1 for blob in served_base.blobs)


def test_base_comes_from_the_remote_cache(rigup, site, remote, front, served_base):
    expected = build(rigup).digest
    rigup.ok("cache", "push")
    front.reset()
    site.reset()
    assert (
        colleague(rigup, "runs").ok("run", "--", "sh", "-c", "tool; cat /etc/base-name").stdout == "tool 1.0\nbusybox"
    )
    assert build(colleague(rigup, "builds")).digest == expected
    assert not front.requests
    assert not site.requests


@pytest.mark.parametrize("part", ["manifest", "config", "layer"])
def test_poisoned_base_comes_from_its_registry(rigup, remote, base, tool, part):
    image = Image(base, base.publish(busybox_layer()))
    rigup.lock(on_base(base.reference))
    rigup.ok("cache", "push")
    digest = {"manifest": image.descriptor, "config": image.blobs[0], "layer": image.layers[0]}[part]["digest"]
    blob = stored_blob(remote, digest.removeprefix("sha256:"))
    blob.write_bytes(blob.read_bytes()[::-1])
    done = colleague(rigup, "runner").ok("run", "--", "tool")
    assert done.stdout == "tool 1.0\n"
    assert_mentions(only_warning(done), "remote cache", digest[7:19])


@pytest.mark.real("bubblewrap")
def test_bubblewrap_comes_from_the_remote_cache_and_from_a_bundle(rigup, site, remote, base):
    base.publish(busybox_layer())
    rigup.lock(f"base: {base.reference}")
    assert not warnings_of(rigup.ok("cache", "push"))
    rigup.ok("bundle", "-o", "all.bundle")
    programs = rigup.root / "programs"
    programs.mkdir()
    for name in ("env", "sh", "bash"):
        (programs / name).symlink_to(shutil.which(name))
    for name, options in {"remote": (), "bundled": ("--bundle", "all.bundle")}.items():
        runner = colleague(rigup, name)
        runner.set_sources(conda=site.url)
        assert runner.ok("run", *options, "--", "cat", "/etc/base-name", env={"PATH": programs}).stdout == "busybox"
        assert list(runner.cache.glob("v1/tools/*/bin/bwrap"))
    assert not site.requests


def test_push_skips_what_is_there(rigup, site, channel, logged, tool, big):
    rigup.lock("conda: [tool, big]")
    first = rigup.json("cache", "push")
    assert (first["files"], first["uploaded"], first["uploaded-bytes"]) == (2, 2, tool.size + big.size)
    site.reset()
    logged.reset()
    assert colleague(rigup, "again").json("cache", "push") == first | {"uploaded": 0, "uploaded-bytes": 0}
    assert not site.requests
    assert {request.method for request in logged.requests} == {"GET", "HEAD"}
    added = channel.add("added")
    rigup.lock("conda: [tool, big, added]")
    assert rigup.json("cache", "push")["uploaded-bytes"] == added.size
    assert site.downloads() == [added.filename]


def test_push_takes_every_linux_variant_unless_one_is_chosen(rigup, channel, remote):
    subdirs = ("linux-64", "linux-aarch64", "osx-arm64")
    made = channel.publish(*(Package("app", version, subdir=subdir) for subdir in subdirs for version in "12"))
    rigup.recipe("""
        platforms: [linux-x86_64, linux-aarch64, macos-arm64]
        matrix: {v: [1, 2]}
        conda: ["app=${{ matrix.v }}"]
        """)

    def present():
        return [remote.has_blob(REPOSITORY, f"sha256:{each.sha256}") for each in made]

    rigup.ok("cache", "push", "--variant", "v=2", "--platform", "linux-x86_64")
    assert present() == [False, True, False, False, False, False]
    assert sorted(remote.tags(REPOSITORY).keys() | rigup.json("cache", "push")["tags"]) == sorted(
        remote.tags(REPOSITORY)
    )
    assert present() == [True, True, True, True, False, False]
    assert len(remote.tags(REPOSITORY)) == 4


def test_garbage_collection_spares_tagged_files(rigup, site, remote, readers, tool, big):
    rigup.recipe("conda: [big]")
    (dropped,) = rigup.json("cache", "push")["tags"]
    rigup.recipe("conda: [tool]")
    (kept,) = rigup.json("cache", "push")["tags"]
    shutil.rmtree(next(remote.folder.rglob(f"_manifests/tags/{dropped}")))
    output_of("docker-registry", "garbage-collect", "--delete-untagged", remote.folder / "config.yml")
    assert not stored_blob(remote, big.sha256).exists()
    site.reset()
    install(colleague(rigup, "runner"))
    assert not site.requests
    # Another client can copy it, as one would to move a cache.
    readers.crane("copy", f"{remote.address}/{REPOSITORY}:{kept}", f"{remote.address}/moved:{kept}")
    assert remote.has_blob("moved", f"sha256:{tool.sha256}")


def test_what_the_remote_cache_lacks_comes_from_the_source(rigup, site, logged, tool, big):
    rigup.lock("conda: [big]")
    rigup.ok("cache", "push")
    rigup.lock("conda: [tool, big]")
    site.reset()
    logged.reset()
    assert not warnings_of(install(rigup))
    assert site.downloads() == [tool.filename]
    assert sorted(request.first_byte for request in logged.matching(f"GET *{big.sha256}")) == [0, 4 * MEBIBYTE]
    logged.reset()
    install(rigup)
    colleague(rigup, "offline").install_fails("--offline", saying=["offline"])
    assert not logged.requests


POISONS = {
    "flipped": lambda data, _other: data[:-9000] + bytes([data[-9000] ^ 1]) + data[-8999:],
    "truncated": lambda data, _other: data[:-1],
    "longer": lambda data, _other: data + b"\0",
    "impostor": lambda data, other: other.ljust(len(data), b"\0"),
}


def test_poisoned_file_comes_from_its_source(rigup, site, remote, tool, big):
    rigup.lock("conda: [tool, big]")
    expected = snapshot(rigup.install())
    rigup.ok("cache", "push")
    for name, poison in POISONS.items():
        stored_blob(remote, big.sha256).write_bytes(poison(big.data, tool.data))
        site.reset()
        runner = colleague(rigup, name)
        assert_mentions(only_warning(install(runner)), "remote cache", "big 1.0")
        assert site.downloads() == [big.filename]
        assert snapshot(runner.prefix) == expected


def test_damaged_download_is_never_pushed(rigup, channel, remote, big):
    rigup.lock("conda: [big]")
    (channel.folder / "linux-64" / big.filename).write_bytes(big.data[::-1])
    rigup.fails("cache", "push", saying=["big 1.0", "sha256"])
    assert not remote.tags(REPOSITORY)
    assert not stored_blob(remote, big.sha256).exists()


def test_registry_that_is_down_is_tried_once(rigup, tool, big):
    rigup.lock("conda: [tool, big]")
    with refusing_url() as url:
        rigup.env["RIGUP_REMOTE_CACHE"] = f"{url}/cache"
        done = rigup.ok("install", "-v", "--prefix", rigup.prefix)
        rigup.fails("cache", "push", saying=["cannot push", urlsplit(url).netloc])
    assert done.stderr.count(f"GET {url}") == 1
    assert_mentions(only_warning(done), "remote cache", urlsplit(url).netloc)
    assert rigup.run("tool") == "tool 1.0\n"


def test_registry_that_never_answers(rigup, tool):
    rigup.lock("conda: [tool]")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rigup.env["RIGUP_REMOTE_CACHE"] = f"127.0.0.1:{silent.getsockname()[1]}/cache"
        assert_mentions(only_warning(install(rigup)), "remote cache", "time")


@pytest.mark.parametrize("failure", [hang_up, status(503, {"Retry-After": "200"})], ids=["hangs up", "busy"])
def test_registry_that_fails_midway_is_given_up(rigup, channel, logged, failure):
    names = [f"part{number}" for number in range(40)]
    channel.publish(*map(Package, names))
    rigup.lock(f"conda: {names}")
    logged.instead("GET */blobs/*", failure)
    done = install(rigup)
    assert "remote cache" in only_warning(done)
    assert len(snapshot(rigup.prefix)) == len(names)


def test_passing_trouble_is_retried(rigup, site, logged, big):
    rigup.lock("conda: [big]")
    rigup.ok("cache", "push")
    logged.instead("GET /v2/", status(503), times=1)
    logged.instead("GET */blobs/*", status(503), times=1)
    logged.on("GET */blobs/*", cut_after(100_000), times=2)
    site.reset()
    assert not warnings_of(install(rigup))
    assert not site.requests


@pytest.mark.parametrize("auth", ["basic", "token"])
def test_logins(rigup, site, remote, tool, big):
    rigup.lock("conda: [tool, big]")
    rigup.fails("cache", "push", saying=["docker login"])
    assert not site.downloads()
    log_in(rigup, remote.address)
    pushed = rigup.ok("cache", "push", "-v")

    stranger = install(colleague(rigup, "stranger"))
    assert_mentions(only_warning(stranger), "remote cache", "docker login")
    assert not [request for request in site.requests if "Authorization" in request.headers]
    site.reset()
    installed = rigup.ok("install", "-v")
    assert not site.requests
    assert not [secret for secret in SECRETS if secret in pushed.stderr + installed.stderr]


def test_registry_that_redirects_to_a_bucket(rigup, site, other_site, logged, big):
    rigup.lock("conda: [big]")
    other_site.put(f"v2/{REPOSITORY}/blobs/sha256:{big.sha256}", big.data)
    logged.instead("GET */blobs/*", redirect_to(other_site.url))
    assert not warnings_of(install(rigup))
    assert not site.downloads()
    assert sorted(request.first_byte for request in other_site.gets()) == [0, 4 * MEBIBYTE]


def test_registry_without_tls_beyond_loopback(rigup, site, front, tool):
    """The front acts as the proxy, so the registry's name is never looked up."""
    rigup.lock("conda: [tool]")
    variables = {"RIGUP_REMOTE_CACHE": "http://cache.invalid:5000/cache", "http_proxy": front.url}
    rigup.ok("cache", "push", env=variables)
    site.reset()
    rigup.ok("install", env=variables)
    assert not site.requests


def test_bundle_fills_a_remote_cache(rigup, site, remote, base, tool):
    base.publish(busybox_layer())
    rigup.recipe(on_base(base.reference))
    rigup.ok("bundle", "-o", "all.bundle")
    site.reset()
    colleague(rigup, "inside").ok("cache", "push", "--bundle", "all.bundle")
    assert colleague(rigup, "runner").ok("run", "--", "tool").stdout == "tool 1.0\n"
    assert not site.requests


@pytest.mark.parametrize("written", ["{}/ci/cache", "http://{}/ci/cache/"])
def test_setting_in_the_file(rigup, front, registry, tool, written):
    rigup.recipe("conda: [tool]")
    rigup.fails("cache", "push", saying=["remote-cache", "RIGUP_REMOTE_CACHE"])
    text = yaml.safe_dump({"sources": rigup.sources, "remote-cache": written.format(front.address)})
    rigup.config.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    rigup.ok("cache", "push", env={"RIGUP_REMOTE_CACHE": ""})
    assert registry.has_blob(REPOSITORY, f"sha256:{tool.sha256}")
    rigup.ok("cache", "push", env={"RIGUP_REMOTE_CACHE": f"{front.address}/other"})
    assert registry.has_blob("other", f"sha256:{tool.sha256}")


@pytest.mark.parametrize(
    "written",
    [
        "cache",
        "team/cache",
        "localhost:1",
        "localhost:1/a:tag",
        "localhost:1/A",
        "/srv/cache",
        "me:secret@localhost:1/a",
    ],
)
def test_setting_that_is_no_repository(rigup, tool, written):
    rigup.recipe("conda: [tool]")
    assert "secret" not in rigup.fails("install", env={"RIGUP_REMOTE_CACHE": written}, saying=["remote-cache"])

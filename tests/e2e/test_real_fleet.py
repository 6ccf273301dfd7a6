"""Real packages through a remote cache and a bundle."""

import pytest

from devtools.mirror import debian
from devtools.mirror.apt import ARCHIVE
from support.fleet import NO_NETWORK, colleague, warnings_of
from support.images import build
from support.real import assert_builds_a_kernel
from support.runner import finish


@pytest.fixture
def debs(rigup, mirror):
    rigup.set_sources(debian=f"{mirror.url}/{ARCHIVE}")
    rigup.lock(f"base: {debian.BASE}\napt: [hello]")


@pytest.mark.real("debian", "debian-base")
@pytest.mark.usefixtures("debs")
def test_debs_from_a_bundle_run_while_the_cache_is_pruned(rigup, site, registry):
    """The bundle is made from the remote cache alone. The root with the debs is made here, and is in no prefix."""
    rigup.env["RIGUP_REMOTE_CACHE"] = f"{registry.address}/cache"
    rigup.ok("cache", "push")
    maker, path = colleague(rigup, "maker"), rigup.root / "debian.bundle"
    maker.set_sources(debian=site.url, conda=site.url)
    maker.ok("bundle", "-o", path)
    assert not site.gets("*.deb")

    machine = colleague(rigup, "air-gapped")
    machine.wrapper = NO_NETWORK
    with machine.running("run", "--bundle", path, "--", "sh", "-c", "echo ready; read go; hello") as child:
        assert child.stdout.readline() == "ready\n"
        machine.ok("cache", "prune", "--max-size", "0")
        assert finish(child, "\n").stdout == "Hello, world!\n"
    assert build(machine, None, "--bundle", path).layer_with("/usr/bin/hello")


@pytest.mark.slow
@pytest.mark.real("reference")
def test_reference_toolchain_from_a_remote_cache_and_its_bundle(rigup, site, registry):
    rigup.env["RIGUP_REMOTE_CACHE"] = f"{registry.address}/cache"
    rigup.recipe("extends: [cuda-wheel-build]")
    assert rigup.json("cache", "push")["uploaded-bytes"] > 10**9
    rigup.set_sources(conda=site.url)
    path = rigup.root / "reference.bundle"
    assert not warnings_of(rigup.ok("bundle", "-o", path))
    assert not site.requests

    machine = colleague(rigup, "air-gapped")
    machine.wrapper, machine.hang_seconds = NO_NETWORK, rigup.hang_seconds
    machine.install(None, "--bundle", path)
    assert_builds_a_kernel(machine, "12.9")

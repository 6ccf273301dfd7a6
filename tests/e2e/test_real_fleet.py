"""The reference toolchain through a remote cache and a bundle."""

import pytest

from support.fleet import NO_NETWORK, colleague, warnings_of
from support.real import assert_builds_a_kernel

pytestmark = [pytest.mark.slow, pytest.mark.real("reference")]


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

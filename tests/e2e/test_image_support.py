"""The bases, registries and readers, judged without rigup, so that a failure elsewhere is rigup's."""

import os

import pytest

from devtools.mirror import debian
from devtools.oci import DOCKER, OCI
from support.images import Image, busybox_layer, layer, layered_tars
from support.registries import IDENTITY_TOKEN, PASSWORD, USER, docker_config, hang_up, install_helper, log_in
from support.trees import snapshot


@pytest.mark.parametrize("compression", ["gzip", "zstd", ""])
def test_umoci_unpacks_our_bases(base, readers, compression):
    base.publish(*layered_tars(), compression=compression)
    data = readers.unpack(Image.at(base.folder)) / "data"
    assert snapshot(data).keys() == {"emptied/new", "linked", "replaced", "sealed/new", "sealed/old", "twin"}
    assert os.getxattr(data / "twin", "user.note") == b"kept"


def test_podman_and_buildah_run_our_bases(base, readers):
    base.publish(busybox_layer(), compression="zstd")
    name = readers.load(Image.at(base.folder))
    assert readers.run(name, "cat", "/etc/base-name") == "busybox"
    with readers.started(name) as container:
        assert readers.podman("exec", container, "cat", "/etc/base-name") == "busybox"
    assert readers.buildah_run(name, "cat", "/etc/base-name") == "busybox"


@pytest.mark.parametrize("auth", ["none", "basic", "token"])
def test_registry_serves_what_it_was_given(base, readers, registry):
    image, reference = base.publish(busybox_layer()), f"{registry.address}/team/base:1"
    readers.upload(base, reference)
    assert readers.digest(reference) == readers.download(reference).digest == image["digest"]
    assert readers.run(readers.pull(reference), "cat", "/etc/base-name") == "busybox"


@pytest.mark.parametrize("types", [OCI, DOCKER], ids=["oci", "docker"])
def test_registry_takes_nested_indexes(base, readers, registry, types):
    inner = base.add_index([base.add_image([layer({"file": ""})], {}, types=types)], types)
    outer = base.add_index([inner], types)
    base.tag("latest", outer)
    readers.crane("push", base.folder, f"{registry.address}/base:1")
    assert readers.digest(f"{registry.address}/base:1") == outer["digest"]


@pytest.mark.parametrize("auth", ["basic", "token"])
def test_registry_asks_for_a_login_that_a_helper_can_give(base, readers, registry, auth):
    base.publish(layer({"file": ""}))
    docker_config(readers.machine)
    with pytest.raises(AssertionError, match=r"unauthorized|denied"):
        readers.upload(base, f"{registry.address}/base:1")
    login = ("<token>", IDENTITY_TOKEN) if auth == "token" else (USER, PASSWORD)
    install_helper(readers.machine, "vault", {registry.address: login})
    docker_config(readers.machine, credHelpers={registry.address: "vault"})
    readers.upload(base, f"{registry.address}/base:1")


@pytest.mark.parametrize("auth", ["token"])
def test_front_passes_a_push_on_and_misbehaves_as_told(base, readers, registry, front):
    image = base.publish(layer({"file": ""}))
    log_in(readers.machine, front.address)
    front.instead("PUT */manifests/*", hang_up)
    with pytest.raises(AssertionError, match="EOF"):
        readers.upload(base, f"{front.address}/base:1", "--dest-tls-verify=false")
    assert front.uploaded_bytes() == sum(each["size"] for each in Image(base, image).blobs)
    assert not registry.tags("base")
    front.reset()
    readers.upload(base, f"{front.address}/base:1", "--dest-tls-verify=false")
    assert registry.tags("base") == {"1": image["digest"]}
    assert front.uploaded_bytes() == 0


@pytest.mark.real("debian-base")
def test_debian_base_runs_on_both_architectures(readers):
    images = Image.at(debian.LAYOUT.folder, debian.SUITE).platforms
    assert readers.run(readers.load(images["amd64"]), "getconf", "GNU_LIBC_VERSION") == "glibc 2.36\n"
    assert readers.emulate(readers.unpack(images["arm64"]), "/bin/uname", "-m") == "aarch64\n"

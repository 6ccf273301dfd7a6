"""Pushing to and pulling from a real registry, and from one that misbehaves."""

import itertools
import threading
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from support.entries import noise
from support.images import COMPRESSIONS, OWN_LAYER_BYTES, Image, build, busybox_layer, layer, on_base, push
from support.registries import hang_up, registry_error
from support.server import PATIENCE_SECONDS, Gate, cut_after, flip_byte, refusing_url, status

pytestmark = pytest.mark.usefixtures("tool")
STEPS = {
    "check": "HEAD */blobs/*",
    "start": "POST */blobs/uploads/*",
    "finish": "PUT */blobs/uploads/*",
    "manifest": "PUT */manifests/*",
}


@pytest.fixture
def remote_base(rigup, base, readers, registry, front):
    """A base in the registry, which the recipe names through the front."""
    image = Image(base, base.publish(layer({"etc/data": noise(200_000)})))
    readers.upload(base, f"{registry.address}/base:1")
    rigup.recipe(on_base(f"{front.address}/base:1"))
    return image


def layer_requests(image):
    return f"GET */blobs/{image.layers[0]['digest']}"


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_pushed_image_is_the_one_in_a_layout(rigup, base, readers, registry, compression):
    base.publish(busybox_layer())
    rigup.recipe(on_base(base.reference))
    reference = f"{registry.address}/team/app:1"
    digest = push(rigup, reference, "--tag", "stable", "--tag", "1.0", "--compression", compression)
    assert registry.tags("team/app") == dict.fromkeys(("1", "stable", "1.0"), digest)
    assert digest == build(rigup, None, "--compression", compression).digest
    # crane's full check takes every layer for gzip.
    readers.crane("validate", "--remote", reference, f"--fast={compression == 'zstd'}")
    assert readers.run(readers.pull(reference), "tool") == "tool 1.0\n"


def test_index_is_pushed_with_its_images(rigup, channel, readers, registry):
    channel.add("tool", subdir="linux-aarch64")
    rigup.recipe("conda: [tool]\nplatforms: [linux-x86_64, linux-aarch64]")
    digest = push(rigup, f"{registry.address}/app", "--platform", "all")
    assert registry.tags("app") == {"latest": digest}
    assert readers.download(f"{registry.address}/app").platforms.keys() == {"amd64", "arm64"}


def test_certificate_that_is_not_trusted(rigup, registry):
    rigup.recipe("conda: [tool]")
    rigup.fails("image", "--push", f"{registry.address}/app", env={"SSL_CERT_FILE": None}, saying=["certificate"])


def test_registry_that_is_down(rigup):
    rigup.recipe("conda: [tool]")
    with refusing_url() as url:
        rigup.fails("image", "--push", f"{urlsplit(url).netloc}/app", saying=[urlsplit(url).netloc])


def test_blobs_that_the_registry_has_are_not_sent_again(rigup, channel, front):
    channel.add("big", files={"share/big": noise(OWN_LAYER_BYTES)})
    channel.add("added")
    reference = f"{front.address}/app"
    rigup.recipe("conda: [tool, big]")
    first = rigup.json("image", "--push", reference)
    assert first["uploaded"] == pytest.approx(front.uploaded_bytes(), rel=0.01)

    front.reset()
    assert rigup.elsewhere().json("image", "--push", reference)["digest"] == first["digest"]
    assert front.uploaded_bytes() == 0

    rigup.recipe("conda: [tool, big, added]")
    push(rigup, reference)
    assert 0 < front.uploaded_bytes() < first["uploaded"] / 20


def test_blobs_are_uploaded_in_parallel(rigup, front):
    arrivals, together = threading.Barrier(2, timeout=PATIENCE_SECONDS), []

    def meet(_request, response):
        together.append(arrivals.wait())
        return response

    front.on(STEPS["start"], meet, times=2)
    rigup.recipe("conda: [tool]")
    push(rigup, f"{front.address}/app")
    assert len(together) == 2


def test_base_in_the_same_registry_is_mounted(rigup, remote_base, readers, registry, front):
    digest = push(rigup, f"{front.address}/app")
    (mount,) = front.matching(f"POST *mount=*{remote_base.layers[0]['digest'].removeprefix('sha256:')}*")
    assert (mount.query["from"], mount.status) == (["base"], 201)
    assert front.uploaded_bytes() < remote_base.layers[0]["size"]
    assert readers.download(f"{registry.address}/app").digest == digest


@pytest.mark.parametrize("answer", ["declined", "error"])
def test_refused_mount_becomes_an_upload(rigup, remote_base, readers, registry, front, answer):
    def decline(request, _response):
        return front.forward(replace(request, target=request.path))

    front.instead("POST *mount=*", decline if answer == "declined" else registry_error(400, "UNSUPPORTED", "no mounts"))
    digest = push(rigup, f"{front.address}/app")
    assert front.uploaded_bytes() > remote_base.layers[0]["size"]
    assert readers.download(f"{registry.address}/app").digest == digest


def test_base_is_copied_from_another_registry(rigup, remote_base, readers, registry, front):
    digest = push(rigup, f"{registry.address}/app")
    assert not front.matching("P*")
    assert readers.download(f"{registry.address}/app").digest == digest


def test_base_is_fetched_once(rigup, remote_base, front):
    first = build(rigup)
    assert len(front.matching(layer_requests(remote_base))) == 1
    front.reset()
    assert (
        build(rigup, folder="second").digest == build(rigup, None, "--offline", folder="third").digest == first.digest
    )
    assert not front.requests


def test_upload_address_may_be_relative(rigup, registry, front):
    def relative(_request, response):
        response.headers["Location"] = response.headers["Location"].removeprefix(front.url)
        return response

    front.on("P* */blobs/uploads/*", relative)
    rigup.recipe("conda: [tool]")
    digest = push(rigup, f"{front.address}/app")
    assert registry.tags("app") == {"latest": digest}


def test_registry_that_answers_a_patch_with_201(rigup, registry, front):
    """As Amazon's does."""
    front.on("PATCH *", lambda _request, response: replace(response, status=201))
    rigup.recipe("conda: [tool]")
    digest = push(rigup, f"{front.address}/app")
    assert registry.tags("app") == {"latest": digest}


PASSING_FAULTS = {
    "503": ("instead", status(503)),
    "429": ("instead", status(429, {"Retry-After": "0"})),
    "request-lost": ("instead", hang_up),
    "answer-lost": ("on", hang_up),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_push_outlasts_a_fault_at_every_step(rigup, readers, registry, front, fault):
    moment, behaviour = PASSING_FAULTS[fault]
    for pattern in (*STEPS.values(), "PATCH *"):
        getattr(front, moment)(pattern, behaviour, times=1)
    rigup.recipe("conda: [tool]")
    assert push(rigup, f"{front.address}/app") == readers.download(f"{registry.address}/app").digest


@pytest.mark.parametrize("fault", [status(503), status(429, {"Retry-After": "0"}), hang_up], ids=["503", "429", "lost"])
def test_pull_outlasts_a_fault_at_every_step(rigup, remote_base, front, fault):
    for pattern in ("GET */manifests/*", "GET */blobs/*", layer_requests(remote_base)):
        front.instead(pattern, fault, times=1)
    assert build(rigup).layers[0] == remote_base.layers[0]


def test_cut_download_of_a_base_layer(rigup, remote_base, readers, front):
    front.on(layer_requests(remote_base), cut_after(100_000), times=1)
    assert (readers.unpack(build(rigup)) / "etc/data").read_bytes() == noise(200_000)


def test_corrupt_base_layer_is_refused_and_not_kept(rigup, remote_base, registry, front):
    front.on(layer_requests(remote_base), flip_byte(100_000))
    rigup.fails("image", "--push", f"{registry.address}/app", saying=[remote_base.layers[0]["digest"][7:19]])
    assert not registry.tags("app")
    front.reset()
    assert build(rigup).layers[0] == remote_base.layers[0]


def test_manifest_that_is_not_the_pinned_one_is_refused(rigup, remote_base, front):
    rigup.lock()
    front.on("GET */manifests/*", lambda _request, response: replace(response, body=response.body + b" "))
    rigup.elsewhere().fails("image", "--locked", "-o", "out", saying=[remote_base.digest[7:19]])


@pytest.mark.parametrize("step", ["start", "finish", "manifest"])
def test_refusal_is_reported_and_moves_no_tag(rigup, channel, registry, front, step):
    rigup.recipe("conda: [tool]")
    old = push(rigup, f"{front.address}/app")
    channel.add("extra")
    rigup.recipe("conda: [tool, extra]")
    front.instead(STEPS[step], registry_error(403, "DENIED", "quota exceeded"))
    rigup.fails("image", "--push", f"{front.address}/app", "--tag", "new", saying=[front.address, "quota exceeded"])
    assert registry.tags("app") == {"latest": old}


def test_push_killed_at_each_request_resumes(rigup, readers, registry, front):
    """Each round pushes to a new repository, and is killed one request later than the last."""
    rigup.recipe("conda: [tool]")
    image = build(rigup)
    push(rigup, f"{front.address}/whole")
    steps = len(front.matching("P*"))
    assert steps > len(image.blobs)

    for step in range(steps):
        repository, gate, count = f"app{step}", Gate(), itertools.count()

        def hold(request, response, gate=gate, count=count, step=step):
            return gate(request, response) if next(count) >= step else response

        # A machine that knew of the other repositories could mount from them, in fewer requests.
        machine = rigup.elsewhere(repository)
        machine.env["SSL_CERT_FILE"] = rigup.env["SSL_CERT_FILE"]
        front.on(f"P* /v2/{repository}/*", hold)
        with machine.running("image", "--push", f"{front.address}/{repository}"):
            gate.wait_for_client()
        gate.open()
        arrived = [each for each in image.blobs if registry.has_blob(repository, each["digest"])]
        assert not registry.tags(repository) or arrived == image.blobs

        resumed = machine.json("image", "--push", f"{registry.address}/{repository}")
        assert resumed["uploaded"] <= sum(
            each["size"] for each in (*image.blobs, image.descriptor) if each not in arrived
        )
        assert readers.download(f"{registry.address}/{repository}").digest == image.digest


def test_tag_waits_for_every_image_of_an_index(rigup, channel, registry, front):
    channel.add("tool", subdir="linux-aarch64")
    rigup.recipe("conda: [tool]\nplatforms: [linux-x86_64, linux-aarch64]")
    front.instead("PUT */manifests/sha256*", lambda request, _response: front.forward(request), times=1)
    front.instead("PUT */manifests/sha256*", registry_error(403, "DENIED", "quota exceeded"))
    rigup.fails("image", "--push", f"{front.address}/app", "--platform", "all", saying=["quota exceeded"])
    assert not front.matching("PUT */manifests/latest")
    assert not registry.tags("app")

"""The bill of materials that goes with a pushed image."""

import json

import pytest

from devtools.oci import digest_of
from support.bills import FORMATS, MEDIA_TYPES, Bill
from support.images import build, push
from support.registries import log_in, registry_error
from support.runner import assert_mentions
from support.server import Response

INDEX_TYPE = "application/vnd.oci.image.index.v1+json"


@pytest.fixture(autouse=True)
def recipe(rigup, tool):
    rigup.recipe("conda: [tool]")


def fallback_tag(digest):
    return digest.replace(":", "-")


def attached(readers, repository, digest):
    """The documents that refer to a manifest, by their type, as a client without the referrers API finds them."""
    documents = {}
    for listed in json.loads(readers.crane("manifest", f"{repository}:{fallback_tag(digest)}"))["manifests"]:
        manifest = json.loads(readers.crane("manifest", f"{repository}@{listed['digest']}"))
        assert manifest["subject"]["digest"] == digest
        assert manifest["artifactType"] == listed["artifactType"] not in documents
        documents[listed["artifactType"]] = readers.crane("blob", f"{repository}@{manifest['layers'][0]['digest']}")
    return documents


@pytest.mark.parametrize("auth", ["basic"])
def test_attachments_add_up_and_leave_the_image_alone(rigup, readers, registry):
    log_in(rigup, registry.address)
    repository = f"{registry.address}/app"
    digest = push(rigup, repository)
    assert digest == build(rigup).digest == readers.digest(repository)
    assert list(attached(readers, repository, digest)) == [MEDIA_TYPES["spdx"]]
    for kind in reversed(FORMATS):
        assert push(rigup, repository, "--sbom", kind) == digest
    written = {MEDIA_TYPES[kind]: rigup.ok("sbom", "--format", kind).stdout for kind in FORMATS}
    assert attached(readers, repository, digest) == written


def test_each_platform_has_its_own(rigup, channel, readers, registry):
    channel.add("tool", subdir="linux-aarch64")
    rigup.recipe("conda: [tool]\nplatforms: [linux-x86_64, linux-aarch64]")
    repository = f"{registry.address}/app"
    assert len(rigup.json("image", "--push", repository, "--platform", "all")["sboms"]) == 2
    subdirs = {}
    for image in json.loads(readers.crane("manifest", repository))["manifests"]:
        (text,) = attached(readers, repository, image["digest"]).values()
        subdirs[image["platform"]["architecture"]] = Bill(text).find("conda", "tool").purl.qualifiers["subdir"]
    assert subdirs == {"amd64": "linux-64", "arm64": "linux-aarch64"}


def test_registry_with_the_referrers_api_gets_no_tag(rigup, front):
    listing = json.dumps({"schemaVersion": 2, "mediaType": INDEX_TYPE, "manifests": []}).encode()
    front.instead("GET */referrers/*", lambda *_: Response(200, {"Content-Type": INDEX_TYPE}, listing))
    result = rigup.json("image", "--push", f"{front.address}/app")
    (request,) = front.matching("PUT */manifests/sha256*")
    assert [digest_of(request.body)] == result["sboms"]
    assert json.loads(request.body)["subject"]["digest"] == result["digest"]


@pytest.mark.parametrize("answer", [Response(200, {}, b"<html>"), Response(405)], ids=["page", "refusal"])
def test_other_answers_mean_no_api(rigup, front, answer):
    front.instead("GET */referrers/*", lambda *_: answer)
    digest = push(rigup, f"{front.address}/app")
    assert [each.status for each in front.matching(f"PUT */manifests/{fallback_tag(digest)}")] == [201]


@pytest.mark.parametrize("step", ["PUT */manifests/sha256:*", "PUT */manifests/sha256-*"])
def test_refused_attachment_does_not_lose_the_push(rigup, readers, registry, front, step):
    front.instead(step, registry_error(400, "MANIFEST_INVALID", "unknown artifact"))
    done = rigup.ok("--json", "image", "--push", f"{front.address}/app")
    assert_mentions(done.stderr, "warning", "without its SBOM", "unknown artifact")
    result = json.loads(done.stdout)
    assert (result["digest"], result["sboms"]) == (readers.digest(f"{registry.address}/app"), [])


def test_image_under_the_fallback_tag_is_not_replaced(rigup, readers, registry):
    digest = build(rigup).digest
    reference = f"{registry.address}/app:{fallback_tag(digest)}"
    assert_mentions(rigup.ok("image", "--push", reference).stderr, "without its SBOM", "taken")
    assert readers.digest(reference) == digest


def test_none(rigup, front):
    push(rigup, f"{front.address}/app", "--sbom", "none")
    assert len(front.matching("PUT */manifests/*")) == 1
    rigup.fails("image", "-o", "image", "--sbom", "spdx", status=2, saying=["--push"])

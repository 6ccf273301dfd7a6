"""Bases: where they come from, how they are pinned, and what survives of them."""

import os
import shutil

import pytest

from devtools.mirror import debian
from devtools.oci import DOCKER, OCI
from support.conda import Package
from support.entries import Directory, Symlink, script
from support.images import PREFIX, Image, build, busybox_layer, choices, layer, layered_tars, on_base
from support.runner import AS_USER
from support.server import sources_at
from support.trees import snapshot

pytestmark = pytest.mark.usefixtures("tool")


def test_layout_and_archive_are_relative_to_the_recipe(rigup, base, readers):
    image = base.publish(layer({"etc/marker": ""}))
    shutil.copytree(base.folder, rigup.project / "bases/layout")
    readers.copy(base.reference, f"oci-archive:{rigup.project}/bases/base.tar:v1")
    references = ("oci:bases/layout", "oci-archive:bases/base.tar", "oci-archive:bases/base.tar:v1")
    for number, reference in enumerate(references):
        rigup.recipe(on_base(reference))
        built = build(rigup.elsewhere(f"machine{number}"), cwd=rigup.project / "bases")
        assert built.layers[0] == Image(base, image).layers[0]
        assert choices(rigup.lock())["base-digest"] == image["digest"]
        assert str(rigup.root) not in rigup.lock_path.read_text()


def test_rigups_own_image_is_a_base(rigup, channel, readers):
    channel.add("extra")
    lower = build(rigup, "conda: [tool]", folder="lower")
    root = readers.unpack(
        build(rigup, f"base: oci:{lower.layout.folder}\nconda: [extra]\nimage: {{prefix: /opt/more}}")
    )
    assert (root / "opt/rigup/bin/tool").exists()
    assert (root / "opt/more/share/extra/version").exists()


def test_base_that_is_not_there(rigup, base, registry):
    base.publish(layer({"file": ""}))
    rigup.refuses(on_base("oci:no-such-folder"), "no-such-folder")
    rigup.refuses(on_base(f"oci:{base.folder}:no-such-tag"), "no-such-tag")
    rigup.refuses(on_base(f"{registry.address}/no-such-image:1"), "no-such-image")
    rigup.refuses(on_base(f"{registry.address}/base@sha256:short"), "sha256:short")


def test_base_for_another_architecture(rigup, base):
    base.publish(layer({"file": ""}), architecture="arm64")
    rigup.refuses(on_base(base.reference), "base", "64")


def test_each_platform_is_pinned_to_its_own_manifest(rigup, channel, base):
    channel.add("tool", subdir="linux-aarch64")
    images = base.publish_platforms()
    lock = rigup.lock(on_base(base.reference, "platforms: [linux-x86_64, linux-aarch64]"))
    assert choices(lock)["base-digest"] == images["amd64"]["digest"]
    assert choices(lock, "linux-aarch64")["base-digest"] == images["arm64"]["digest"]


@pytest.mark.parametrize("update", [("--update",), ("--update", "base")], ids=["all", "base"])
def test_pin_stays_when_the_tag_moves(rigup, channel, base, readers, registry, update):
    reference = f"{registry.address}/base:stable"
    old = base.publish(layer({"etc/version": "old"}))
    readers.upload(base, reference)
    rigup.lock(on_base(reference))
    new = base.publish(layer({"etc/version": "new"}))
    readers.upload(base, reference)

    channel.add("extra")
    rigup.recipe(f"base: {reference}\nconda: [tool, extra]")
    assert choices(rigup.lock())["base-digest"] == old["digest"]
    assert choices(rigup.lock(None, "--update", "tool"))["base-digest"] == old["digest"]
    shutil.rmtree(rigup.cache)
    assert build(rigup, None, "--locked").layers[0] == Image(base, old).layers[0]
    assert choices(rigup.lock(None, *update))["base-digest"] == new["digest"]


def test_digest_in_the_reference_wins_over_the_tag(rigup, base, readers, registry):
    reference = f"{registry.address}/team/base"
    images = []
    for version in ("old", "new"):
        images.append(base.publish(layer({"etc/version": version}))["digest"])
        readers.upload(base, reference)
    assert choices(rigup.lock(on_base(reference)))["base-digest"] == images[1]
    assert choices(rigup.lock(on_base(f"{reference}:latest@{images[0]}")))["base-digest"] == images[0]


@pytest.mark.parametrize("types", [OCI, DOCKER], ids=["oci", "docker"])
def test_nested_index_in_a_registry(rigup, base, readers, registry, types):
    def image(name, architecture):
        return base.add_image([layer({"etc/name": name})], {}, architecture, types=types)

    wanted = image("wanted", "amd64")
    inner = base.add_index([image("arm", "arm64"), wanted, image("later", "amd64")], types)
    base.tag("latest", base.add_index([image("attestation", "unknown"), inner], types))
    readers.crane("push", base.folder, f"{registry.address}/base:1")
    assert choices(rigup.lock(on_base(f"{registry.address}/base:1")))["base-digest"] == wanted["digest"]
    built = build(rigup)
    assert built.layers[0]["mediaType"] == OCI.layer_type("gzip")
    assert (readers.unpack(built) / "etc/name").read_text() == "wanted"


@pytest.mark.parametrize("compression", ["gzip", "zstd", ""], ids=["gzip", "zstd", "plain"])
def test_bases_layers_pass_through_untouched(rigup, base, readers, compression):
    original = Image(base, base.publish(*layered_tars(), compression=compression))
    rigup.wrapper = AS_USER
    image = build(rigup, on_base(base.reference))
    assert image.layers[: len(original.layers)] == original.layers
    assert len([step for step in image.config["history"] if not step.get("empty_layer")]) == len(image.layers)
    root = readers.unpack(image)
    assert snapshot(readers.unpack(original)).items() <= snapshot(root).items()
    assert os.getxattr(root / "data/linked", "user.note") == b"kept"
    assert (root / "data/linked").samefile(root / "data/twin")


def test_bases_settings_and_python_survive(rigup, base, readers):
    settings = {
        "Env": ["PATH=/opt/python/cp312/bin:/bin", "AUDITWHEEL_PLAT=manylinux_2_28_x86_64"],
        "Entrypoint": ["env", "ENTERED=yes"],
        "Cmd": ["sh", "-c", "echo $ENTERED $(id -u) $(pwd) $(tool) $(python)"],
        "User": "1234",
        "WorkingDir": "/etc",
        "Labels": {"maintainer": "someone"},
        "StopSignal": "SIGINT",
        "Volumes": {"/data": {}},
    }
    pythons = {
        "opt/_internal/3.12/bin/python": script("echo base python"),
        "opt/python/cp312": Symlink("../_internal/3.12"),
    }
    base.publish(busybox_layer(), layer(pythons), settings=settings)
    image = build(rigup, on_base(base.reference))
    for key in settings.keys() - {"Env", "Labels"}:
        assert image.settings[key] == settings[key]
    assert image.settings["Labels"]["maintainer"] == "someone"
    assert image.variables["AUDITWHEEL_PLAT"] == "manylinux_2_28_x86_64"
    assert readers.run(readers.load(image)) == "yes 1234 /etc tool 1.0 base python\n"


LINKED_FOLDERS = {
    "absolute": ([{"var/opt": Directory(), "opt": Symlink("/var/opt")}], PREFIX, "var/opt/rigup"),
    "relative": ([{"var/opt": Directory(), "opt": Symlink("var/opt")}], PREFIX, "var/opt/rigup"),
    "above-the-root": ([{"var/opt": Directory(), "opt": Symlink("../../var/opt")}], PREFIX, "var/opt/rigup"),
    "chain": ([{"srv/b": Directory(), "srv/a": Symlink("b"), "opt": Symlink("srv/a")}], PREFIX, "srv/b/rigup"),
    "usr-merge": ([{"usr/lib": Directory(), "lib": Symlink("usr/lib")}], "/lib/kit", "usr/lib/kit"),
    "folder-replaced": ([{"opt/old": ""}, {"srv": Directory(), "opt": Symlink("srv")}], PREFIX, "srv/rigup"),
    "whited-out": ([{"srv": Directory(), "opt": Symlink("srv")}, {".wh.opt": ""}], PREFIX, "opt/rigup"),
    "under-an-opaque-folder": (
        [{"srv": Directory(), "opt/rigup": Symlink("/srv")}, {"opt/.wh..wh..opq": ""}],
        PREFIX,
        "opt/rigup",
    ),
    "before-an-opaque-marker": (
        [{"srv": Directory(), "opt/old": ""}, {"opt/rigup": Symlink("/srv"), "opt/.wh..wh..opq": ""}],
        PREFIX,
        "srv",
    ),
}


@pytest.mark.parametrize("case", LINKED_FOLDERS)
def test_prefix_is_written_through_the_bases_symlinks(rigup, base, readers, case):
    layers, prefix, real_prefix = LINKED_FOLDERS[case]
    original = Image(base, base.publish(*map(layer, layers)))
    image = build(rigup, on_base(base.reference, f"image: {{prefix: {prefix}}}"))
    assert image.layer_with(f"/{real_prefix}/bin/tool")
    assert image.variables["RIGUP_PREFIX"] == prefix
    assert snapshot(readers.unpack(original)).items() <= snapshot(readers.unpack(image)).items()


def test_symlink_loop_on_the_way_to_the_prefix(rigup, base):
    base.publish(layer({"opt": Symlink("srv"), "srv": Symlink("opt")}))
    rigup.recipe(on_base(base.reference))
    rigup.fails("image", "-o", "out", saying=["opt"])


def test_bases_folders_keep_their_mode_and_owner(rigup, base):
    base.publish(layer({"opt/other": ""}, {"opt": {"mode": 0o555, "uid": 12, "gid": 34}}))
    image = build(rigup, on_base(base.reference))
    headers = filter(None, (image.members(each).get("/opt") for each in image.layers))
    assert {(each.mode, each.uid, each.gid) for each in headers} == {(0o555, 12, 34)}


@pytest.mark.parametrize("part", ["manifest", "config", "layer"])
def test_corrupt_blob_in_a_layout_is_refused(rigup, base, part):
    image = Image(base, base.publish(layer({"etc/file": "content"}), compression=""))
    damaged = {"manifest": image.descriptor, "config": image.manifest["config"], "layer": image.layers[0]}[part]
    # Still a valid tar or JSON document, so only its digest can tell.
    old, new = {
        "manifest": (b": 2, ", b":2 , "),
        "config": (b"layer 0", b"layer 1"),
        "layer": (b"content", b"changed"),
    }[part]
    base.blob(damaged).write_bytes(base.blob(damaged).read_bytes().replace(old, new))
    rigup.recipe(on_base(base.reference))
    rigup.fails("image", "-o", "out", saying=[damaged["digest"].removeprefix("sha256:")[:12]])
    assert not (rigup.project / "out/index.json").exists()


def test_install_still_makes_a_prefix_on_the_host(rigup, base):
    base.publish(busybox_layer())
    assert (rigup.install(on_base(base.reference)) / "bin/tool").exists()
    assert rigup.variables()["RIGUP_PREFIX"] == str(rigup.prefix)


@pytest.mark.real("debian-base")
def test_bases_glibc_feeds_the_solve(rigup, site, channel):
    rigup.set_sources(**sources_at(site.url))
    needs = {"2.0": "2.34", "3.0": "2.38"}
    channel.publish(*(Package("tool", version, depends=[f"__glibc >={glibc}"]) for version, glibc in needs.items()))
    lock = rigup.lock(on_base(debian.BASE))
    assert (choices(lock)["base-glibc"], lock.versions()) == ("2.36", {"tool": "2.0"})
    assert rigup.lock(on_base(debian.BASE, "glibc: 2.28")).versions() == {"tool": "1.0"}
    rigup.lock_path.unlink()
    rigup.refuses(on_base(debian.BASE, "glibc: 2.39"), "glibc", "2.36", "2.39")

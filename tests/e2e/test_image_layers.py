"""How packages are split into layers, and that the same lock always gives the same digest."""

import os
import shutil

import pytest

from support.conda import PLACEHOLDER, Package, Relocated, python_packages
from support.entries import MIB, Symlink, noise, script, sha256
from support.images import (
    COMPRESSIONS,
    OWN_LAYER_BYTES,
    PREFIX,
    WITH_STRICT_UMASK,
    build,
    busybox_layer,
    layer,
    on_base,
    printed_digest,
)
from support.runner import AS_ROOT, AS_USER, finish
from support.trees import edit_in_place, walk

# A change here changes the digest of every user's image, and makes them all upload their layers again.
GOLDEN_DIGESTS = {
    "zstd": "sha256:1842aa81d3282b91f1fab1215b59c335962fea715217b6ff7cc270c65dce4fc7",
    "gzip": "sha256:1142088e7ff2524880a0479b9763a1eb63f1860c063839f988ee09007364b860",
}
GOLDEN_INPUT = "a023e8f914fa7d1e5eecdeee19561eafda45c195851c0cd07b2d1579e700b791"


def prose(size):
    """Compressible bytes with no short period, so that a compressor has choices to make."""
    words = noise(size // 4).translate(bytes(b"etaoin s"[byte % 8] for byte in range(256)))
    return words + words[::-1] + words.upper() + words


@pytest.fixture(scope="module")
def fixed_packages():
    """As .tar.bz2, since bzip2's output is the same in every version, and zstd's and zlib's is not."""
    files = {
        "compiler": {
            "bin/compile": script("echo compiled"),
            "bin/cc": Symlink("compile"),
            "etc/conda/activate.d/compiler.sh": 'export CC="$CONDA_PREFIX/bin/cc"',
            "etc/specs": Relocated(f"{PLACEHOLDER}/include\n"),
            "lib/libcompiler.so": Relocated(f"{PLACEHOLDER}/lib\0", file_mode="binary"),
        },
        # Enough for several blocks of a parallel compressor.
        "runtime": {f"lib/part{number}.a": prose(MIB) * (number + 1) for number in range(2)}
        | {"lib/0": bytes(24 * MIB)},
        **{
            f"headers{number}": {f"include/{number}/{each}.h": f"int f{each}();" for each in range(20)}
            for number in range(8)
        },
    }
    return [Package(name, files=content, suffix=".tar.bz2") for name, content in files.items()]


@pytest.fixture
def fixed_toolchain(rigup, channel, base, fixed_packages):
    published = channel.publish(*fixed_packages)
    base.publish(layer({"etc/os-release": "ID=fixed\n"}), compression="")
    shutil.copytree(base.folder, rigup.project / "base")
    rigup.lock(f"name: fixed\nbase: oci:base:latest\nconda: {[package.name for package in fixed_packages]}")
    return published


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_golden_digest(rigup, fixed_toolchain, compression):
    assert sha256(b"".join(each.data for each in fixed_toolchain)) == GOLDEN_INPUT, "the test's own packages changed"
    assert build(rigup, None, "--compression", compression).digest == GOLDEN_DIGESTS[compression]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_digest_depends_on_nothing_but_the_lock(rigup, fixed_toolchain, compression):
    def digest(machine, **options):
        shutil.rmtree(machine.root / "image", ignore_errors=True)
        return build(machine, None, "--locked", "--compression", compression, **options).digest

    digests = {"cold cache": digest(rigup), "warm cache": digest(rigup)}
    wrappers = {
        "root": AS_ROOT,
        "user": AS_USER,
        "umask": WITH_STRICT_UMASK,
        "one core": ("taskset", "--cpu-list", min(os.sched_getaffinity(0))),
        "time zone and locale": ("env", "TZ=XXX-13:45", "LC_ALL=C"),
    }
    for name, wrapper in wrappers.items():
        machine = rigup.elsewhere(name)
        machine.wrapper = wrapper
        digests[name] = digest(machine)

    moved = rigup.elsewhere("moved")
    moved.project = shutil.copytree(rigup.project, moved.root / "another folder", copy_function=shutil.copy)
    moved.install()
    digests["another folder, after an install"] = digest(moved)
    assert digests == dict.fromkeys(digests, digests["cold cache"])


def test_rebuild_needs_no_network(rigup, site, tool):
    first = build(rigup, "conda: [tool]")
    site.reset()
    assert build(rigup, None, "--offline", folder="second").digest == first.digest
    assert not site.requests


def test_damaged_layer_in_the_cache_is_not_handed_out(rigup, tool):
    first = build(rigup, "conda: [tool]")
    blobs = {each["digest"]: first.layout.blob(each).read_bytes() for each in first.layers}
    cached = [path for path in walk(rigup.cache) if path.is_file() and path.read_bytes() in blobs.values()]
    assert cached
    for path in cached:
        edit_in_place(path)
    second = build(rigup, folder="second")
    assert {each["digest"]: second.layout.blob(each).read_bytes() for each in second.layers} == blobs


def test_builds_at_once_share_a_cache(rigup, fixed_toolchain):
    with rigup.running("image", "-o", "one") as one, rigup.running("image", "-o", "two") as two:
        results = [finish(one), finish(two)]
    assert [done.returncode for done in results] == [0, 0]
    assert set(map(printed_digest, results)) == {build(rigup.elsewhere()).digest}


def test_python_variants_share_their_big_layers(rigup, channel):
    channel.publish(*python_packages("3.11.1", "3.12.1"))
    channel.add("libcublas", files={"lib/libcublas.so": noise(OWN_LAYER_BYTES)})
    channel.add("small", files={"lib/libsmall.so": "small"})
    rigup.recipe("matrix: {py: [3.11, 3.12]}\npython: ${{ matrix.py }}\nconda: [libcublas, small]")
    old = build(rigup, None, "--variant", "py=3.11")
    new = build(rigup.elsewhere(), None, "--variant", "py=3.12")
    big = old.layer_with(f"{PREFIX}/lib/libcublas.so")
    assert big in new.layers
    assert f"{PREFIX}/lib/libsmall.so" not in old.members(big)
    assert old.digest != new.digest


def test_small_package_changes_few_layers(rigup, channel):
    names = [f"part{number}" for number in range(60)]
    channel.publish(*map(Package, [*names, "added"]))
    before = build(rigup, f"conda: {names}")
    after = build(rigup, f"conda: {[*names, 'added']}")
    changed = set(after.layer_digests) - set(before.layer_digests)
    assert changed <= {after.layer_with(f"{PREFIX}/share/added/version")["digest"], after.layer_digests[-1]}
    assert len(after.layers) > 2


def test_layers_do_not_depend_on_the_bases_version(rigup, base, tool):
    found = []
    for name in ("old", "new"):
        base.publish(busybox_layer(name))
        rigup.lock(on_base(base.reference), "--update")
        found.append(build(rigup.elsewhere(name)).layer_with(f"{PREFIX}/bin/tool"))
    assert found[0] == found[1]


def test_path_in_two_packages_has_the_same_winner_as_in_a_prefix(rigup, channel, readers):
    names = [f"rival{number}" for number in range(8)]
    channel.publish(*(Package(name, files={"etc/shared": name}) for name in names))
    root = readers.unpack(build(rigup, f"conda: {names}"))
    assert (root / "opt/rigup/etc/shared").read_text() == (rigup.install() / "etc/shared").read_text()


def test_layers_fit_in_what_a_deep_base_leaves(rigup, channel, base, readers):
    names = [f"part{number}" for number in range(30)]
    channel.publish(*map(Package, names))
    base.publish(*(layer({f"file{number}": ""}) for number in range(124)))
    image = build(rigup, f"base: {base.reference}\nconda: {names}")
    assert len(image.layers) <= 127
    assert sorted(os.listdir(readers.unpack(image) / "opt/rigup/share")) == sorted(names)


def test_base_that_leaves_no_room_for_a_layer(rigup, base, tool):
    base.publish(*(layer({f"file{number}": ""}) for number in range(127)))
    rigup.recipe(on_base(base.reference))
    rigup.fails("image", "-o", "out", saying=["127", "layers"])

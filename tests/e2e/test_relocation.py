"""Putting the real prefix where a package has its build prefix."""

import pytest

from support.conda import LEGACY_PLACEHOLDER, PACKINGS, PLACEHOLDER, Relocated
from support.entries import MIB, noise
from support.runner import output_of
from support.trees import snapshot

AWKWARD_PREFIXES = {"long": "deep-folder/" * 12 + "env", "spaces": "my tools/env"}


def binary_with_paths(prefix):
    """Three C strings that name the prefix, each padded to the length it has in the package."""
    padding = "\0" * (len(PLACEHOLDER) - len(prefix))
    return (
        f"\x7fELF\0{prefix}/lib{padding}\0between\0-L{prefix}/a:{prefix}/b{padding * 2}\0{prefix}{padding}\0end"
    ).encode()


@pytest.mark.parametrize("packing", PACKINGS)
def test_text_and_binary_files(rigup, channel, packing):
    text = "prefix={0}\r\nlibs=-L{0}/lib:{0}/lib64\n{0}"
    files = {
        "lib/kit.pc": Relocated(text.format(PLACEHOLDER)),
        "lib/libkit.so": Relocated(binary_with_paths(PLACEHOLDER), file_mode="binary"),
        "share/unlisted": PLACEHOLDER,
    }
    channel.add("kit", files=files, **PACKINGS[packing])
    prefix = rigup.install("conda: [kit]")
    assert (prefix / "lib/kit.pc").read_bytes() == text.format(prefix).encode()
    assert (prefix / "lib/libkit.so").read_bytes() == binary_with_paths(str(prefix))
    assert (prefix / "share/unlisted").read_text() == PLACEHOLDER
    assert rigup.differences() == []


@pytest.mark.parametrize("packing", ["conda", "metadata-last", "tar.bz2"])
def test_placeholders_across_buffer_boundaries(rigup, channel, packing):
    def library(prefix):
        data = bytearray(noise(3 * MIB))
        for power in range(12, 22):
            strings = binary_with_paths(prefix)
            start = 2**power - 100
            data[start : start + len(strings)] = strings
        return bytes(data)

    files = {"lib/libbig.so": Relocated(library(PLACEHOLDER), file_mode="binary")}
    channel.add("kit", files=files, **PACKINGS[packing])
    rigup.recipe("conda: [kit]")
    prefixes = [rigup.install(prefix=rigup.root / name) for name in ("one", "another")]
    for prefix in prefixes:
        assert (prefix / "lib/libbig.so").read_bytes() == library(str(prefix))


def test_old_package_with_the_default_placeholder(rigup, channel):
    config = Relocated(f"root={LEGACY_PLACEHOLDER}/etc", placeholder=LEGACY_PLACEHOLDER)
    channel.add("old", files={"etc/config": config}, **PACKINGS["legacy"])
    prefix = rigup.install("conda: [old]")
    assert (prefix / "etc/config").read_text() == f"root={prefix}/etc"


def test_prefix_longer_than_a_binary_placeholder_is_refused(rigup, channel):
    library = Relocated("\0/opt/short/lib\0", file_mode="binary", placeholder="/opt/short")
    channel.add("kit", files={"lib/libkit.so": library})
    rigup.recipe("conda: [kit]")
    rigup.install_fails(saying=["libkit.so", "long"])
    assert not snapshot(rigup.prefix)


@pytest.mark.parametrize("folder", AWKWARD_PREFIXES.values(), ids=AWKWARD_PREFIXES)
def test_script_finds_its_own_python_from_an_awkward_prefix(rigup, channel, python, folder):
    text = f"#!{PLACEHOLDER}/bin/python\nimport sys, marker\nprint(marker.TEXT, sys.argv[1:])\n"
    files = {
        "bin/report": Relocated(text, mode=0o755),
        "lib/python3.12/site-packages/marker.py": "TEXT = 'found'",
    }
    channel.add("kit", files=files, depends=["python"])
    program = rigup.install("conda: [kit]", prefix=rigup.root / folder) / "bin/report"
    assert len(program.read_bytes().partition(b"\n")[0]) <= 127
    assert output_of(program, "a b", env=rigup.environment()) == "found ['a b']\n"


def test_relocated_python_file_gets_a_new_repeatable_mtime(rigup, channel):
    """With the packaged time, a shipped .pyc that holds the placeholder would count as fresh."""
    channel.add("kit", files={"lib/a.py": Relocated(f"ROOT = '{PLACEHOLDER}'"), "lib/b.py": ""})
    rigup.recipe("conda: [kit]")
    one, two = (rigup.install(prefix=rigup.root / name) for name in ("one", "two"))
    assert (one / "lib/a.py").stat().st_mtime == (two / "lib/a.py").stat().st_mtime
    assert (one / "lib/a.py").stat().st_mtime != (one / "lib/b.py").stat().st_mtime

"""Installing wheels."""

import csv
import zipfile

import pytest

from support.conda import Package
from support.entries import BIG_FILE, RANGED_DOWNLOAD, Directory, File, noise, script
from support.escapes import NAME_ESCAPES
from support.peers import uv_pip
from support.queueing import assert_fetched_at_once
from support.runner import assert_mentions, output_of
from support.server import cut_after, flip_byte
from support.trees import mode_of, snapshot, walk
from support.wheels import LINUX_TAG, SITE_PACKAGES, Wheel, record_hash

pytestmark = pytest.mark.usefixtures("python")
RECIPE = "python: 3.12\npip: [kit]"
FILES = {
    "kit/__init__.py": "import sys\ndef main():\n    print('main', *sys.argv[1:])\n    return 0\n",
    "kit/empty": "",
    "kit/comma, ünï": "name",
    "kit/bin/helper": script("true"),
    "kit/lib/libbig.so": noise(BIG_FILE),
}
DATA = {
    "purelib/pure.py": "",
    "platlib/plat.py": "",
    "scripts/kit-python": File("#!python\nimport kit; kit.main()\n", mode=0o755),
    "scripts/kit-shell": script("echo shell"),
    "headers/kit.h": "",
    "data/share/kit/notes": "notes",
}
ENTRY_POINTS = """
[console_scripts]
kit = kit:main
Kit-Extra=kit:main [extra]

[gui_scripts]
kit-gui = kit:main

[pytest11]
not-a-program = kit
"""
ZIP_FORMS = {
    "deflated": {},
    "stored": {"method": zipfile.ZIP_STORED},
    "streamed": {"streamed": True},
    "zip64": {"zip64": True},
}


def full_wheel(**options):
    return Wheel("kit", files=FILES, data=DATA, entry_points=ENTRY_POINTS, **options)


@pytest.mark.parametrize("form", ZIP_FORMS)
def test_members_arrive(rigup, index, form):
    index.add("kit", tag=LINUX_TAG, files={"kit": Directory()} | FILES, zip_options=ZIP_FORMS[form])
    folder = rigup.install(RECIPE) / SITE_PACKAGES / "kit"
    assert len(snapshot(folder)) == len(FILES)
    assert (folder / "lib/libbig.so").read_bytes() == noise(BIG_FILE)
    assert (mode_of(folder / "bin/helper"), mode_of(folder / "empty")) == (0o755, 0o644)
    assert rigup.differences() == []


def test_data_folders_are_spread(rigup, index):
    index.publish(full_wheel())
    prefix = rigup.install(RECIPE)
    for path in (f"{SITE_PACKAGES}/pure.py", f"{SITE_PACKAGES}/plat.py", "share/kit/notes"):
        assert (prefix / path).exists()
    assert len(list(prefix.glob("include/**/kit/kit.h"))) == 1
    assert not list(prefix.rglob("*.data"))
    assert rigup.run("kit-shell") == "shell\n"


@pytest.mark.parametrize("folder", ["env", "my tools", "deep-folder/" * 12], ids=["plain", "spaces", "long"])
def test_programs_run_without_activation(rigup, index, folder):
    index.publish(full_wheel())
    prefix = rigup.install(RECIPE, prefix=rigup.root / folder)
    for program in ("kit", "Kit-Extra", "kit-gui", "kit-python"):
        assert output_of(prefix / "bin" / program, "a  b", env=rigup.environment()) == "main a  b\n"
    assert not (prefix / "bin/not-a-program").exists()


@pytest.mark.parametrize("false_record", [False, True], ids=["honest-wheel", "wrong-hashes-in-wheel"])
def test_record_is_true_and_complete(rigup, index, false_record):
    index.publish(full_wheel(false_record=false_record))
    before = snapshot(rigup.install("python: 3.12"))
    prefix = rigup.install(RECIPE)
    info = prefix / SITE_PACKAGES / "kit-1.0.dist-info"
    rows = csv.reader((info / "RECORD").read_text().splitlines())
    recorded = {(info.parent / path).resolve(): (digest, size) for path, digest, size in rows}
    assert recorded.keys() == {prefix / path for path in snapshot(prefix).keys() - before.keys()}
    assert recorded.pop(info / "RECORD") == ("", "")
    assert recorded == {path: (record_hash(path.read_bytes()), str(path.stat().st_size)) for path in recorded}
    assert (info / "INSTALLER").read_text().strip() == "rigup"
    assert rigup.differences() == []


def test_same_files_as_uv_installs(rigup, index):
    index.add("kit", files=FILES)
    uv_pip(rigup, "install", "--target", rigup.root / "by-uv", "kit")
    assert snapshot(rigup.install(RECIPE) / SITE_PACKAGES / "kit") == snapshot(rigup.root / "by-uv/kit")


def test_installing_from_a_lock_needs_neither_python_nor_uv(rigup, channel, index):
    channel.add("python", "3.12.9", files={"bin/python3.12": script("exit 1")})
    index.publish(full_wheel())
    rigup.lock(RECIPE)
    other = rigup.elsewhere()
    other.env |= dict.fromkeys(("RIGUP_UV", "RIGUP_UV_PYTHON"), other.root / "absent")
    assert (other.install(None, "--locked") / "bin/kit").exists()


def test_update_and_removal_leave_nothing_behind(rigup, index):
    index.publish(full_wheel(), Wheel("kit", "2.0"))
    bare = snapshot(rigup.install("python: 3.12"))
    rigup.install("python: 3.12\npip: [kit==1.0]")
    prefix = rigup.install("python: 3.12\npip: [kit==2.0]")
    assert snapshot(prefix).keys() == snapshot(rigup.install(prefix=rigup.root / "fresh")).keys()
    assert [path.name for path in prefix.rglob("*.dist-info")] == ["kit-2.0.dist-info"]
    assert snapshot(rigup.install("python: 3.12")) == bare


def test_shared_namespace_file_is_silent_and_stays_for_the_other(rigup, index):
    index.publish(*(Wheel(name, files={"nvidia/__init__.py": "", f"nvidia/{name}.py": ""}) for name in ("one", "two")))
    rigup.recipe("python: 3.12\npip: [one, two]")
    assert "warning" not in rigup.ok("install", "--prefix", rigup.prefix).stderr
    folder = rigup.install("python: 3.12\npip: [one]") / SITE_PACKAGES / "nvidia"
    assert sorted(path.name for path in walk(folder)) == ["__init__.py", "one.py"]


def test_wheel_wins_a_path_over_conda_with_a_warning(rigup, channel, index):
    channel.publish(Package("native", files={"bin/kit-shell": script("echo conda")}))
    index.publish(full_wheel())
    rigup.recipe(f"{RECIPE}\nconda: [native]")
    assert_mentions(rigup.ok("install", "--prefix", rigup.prefix).stderr, "warning:", "bin/kit-shell", "native")
    assert rigup.run("kit-shell") == "shell\n"


def test_wheels_and_conda_packages_share_one_download_queue(rigup, site, index):
    index.add("kit")
    rigup.lock(RECIPE)
    assert_fetched_at_once(rigup.elsewhere(), site, "*.whl", "*.conda")


@pytest.mark.parametrize("ranges", [True, False], ids=["ranges", "no-ranges"])
def test_big_wheel_from_a_faulty_server(rigup, site, index, ranges):
    files = {f"kit/lib{n}.so": noise(RANGED_DOWNLOAD // 6, n) for n in range(6)}
    wheel = index.add("kit", files=files, zip_options=ZIP_FORMS["stored"])
    site.honours_ranges = ranges
    rigup.lock(RECIPE)
    other = rigup.elsewhere()
    site.on("*.whl", flip_byte(wheel.size // 2))
    other.install_fails(saying=["kit"])
    assert wheel.sha256 not in other.stored()
    site.reset()
    site.on("*.whl", cut_after(100_000), times=2)
    folder = other.install() / SITE_PACKAGES
    assert all((folder / path).read_bytes() == data for path, data in files.items())


@pytest.mark.parametrize("escape", NAME_ESCAPES)
def test_member_that_leaves_the_root_is_refused(rigup, index, outside, escape):
    index.add("kit", files=NAME_ESCAPES[escape](outside.path))
    rigup.recipe(RECIPE)
    rigup.install_fails(saying=["kit"])
    outside.assert_untouched()


@pytest.mark.parametrize(
    "options",
    [
        {"data": {"data/../outside/file": "x"}},
        {"data": {"nonsense/file": "x"}},
        {"entry_points": "[console_scripts]\n../../outside/file = kit:main\n"},
        {"entry_points": "[console_scripts]\nkit = kit:main(); print('injected')\n"},
    ],
    ids=["data-path", "unknown-data-folder", "program-name", "program-target"],
)
def test_malformed_wheel_is_refused(rigup, index, outside, options):
    index.add("kit", **options)
    rigup.recipe(RECIPE)
    rigup.install_fails(saying=["kit"])
    outside.assert_untouched()

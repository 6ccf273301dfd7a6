"""Debs with no base, unpacked under the prefix."""

import os

import pytest

from support.debs import Deb, apt_recipe, on_configure, program
from support.entries import Symlink, tar_bytes
from support.escapes import ESCAPES
from support.images import PREFIX, build

pytest_plugins = ["support.debs"]


@pytest.mark.parametrize("compression", ["gzip", "xz", "zstd", "none"])
def test_program_is_on_path(rigup, apt_repo, compression):
    rigup.recipe(apt_recipe("app", apt_repo.publish(program("app", compression=compression))))
    assert rigup.run("sh", "-c", "command -v app; app") == f"{rigup.prefix}/usr/bin/app\napp 1.0-1\n"
    assert rigup.differences() == []


def test_only_what_the_same_repository_has_is_brought(rigup, apt_repo, make_apt_repo):
    apt_repo.publish(program("app", depends="own, libc6 (>= 2.17), foreign"), program("own"))
    other = make_apt_repo("other").publish(program("foreign"))
    assert set(rigup.lock(apt_recipe("app", apt_repo, other)).versions()) == {"app", "own"}


def test_links_stay_inside_and_no_script_runs(rigup, apt_repo, outside):
    body = f"touch {outside.path}/ran\nupdate-alternatives --install /usr/bin/editor editor /usr/bin/app 10"
    app = program("app", files={"opt/app/bin/link": Symlink("/usr/bin/app")}, control=on_configure(body))
    prefix = rigup.install(apt_recipe("app", apt_repo.publish(app)))
    for link in (prefix / "opt/app/bin/link", prefix / "usr/bin/editor"):
        assert not os.readlink(link).startswith("/")
        assert link.resolve() == prefix / "usr/bin/app"
    outside.assert_untouched()


def test_update_removes_old_files(rigup, apt_repo):
    apt_repo.publish(program("app", "1", files={"usr/share/old": ""}), program("app", "2"))
    assert (rigup.install(apt_recipe("app=1", apt_repo)) / "usr/share/old").exists()
    assert not (rigup.install(apt_recipe("app=2", apt_repo)) / "usr/share/old").exists()
    assert rigup.run("app") == "app 2\n"


def test_image_with_no_base(rigup, apt_repo):
    image = build(rigup, apt_recipe("app", apt_repo.publish(program("app"))))
    assert image.layer_with(f"{PREFIX}/usr/bin/app")
    assert f"{PREFIX}/usr/bin" in image.variables["PATH"].split(":")


@pytest.mark.parametrize("escape", ESCAPES)
def test_nothing_is_written_outside(rigup, apt_repo, make_dpkg_base, outside, escape):
    apt_repo.publish(Deb("app", payload=tar_bytes(ESCAPES[escape](outside.path))))
    rigup.recipe(apt_recipe("app", apt_repo))
    assert rigup.call("install", "--prefix", rigup.prefix).returncode in (0, 1)
    assert rigup.call("sysroot", "-o", rigup.root / "sysroot").returncode in (0, 1)
    assert rigup.call("image", "-o", "out", "--set", f"base={make_dpkg_base()}").returncode in (0, 1)
    outside.assert_untouched()


def test_payload_that_is_cut_short(rigup, apt_repo):
    apt_repo.publish(Deb("app", payload=tar_bytes({"usr/bin/app": "x" * 4096})[:2048]))
    rigup.recipe(apt_recipe("app", apt_repo))
    rigup.install_fails(saying=["app"])
    assert not (rigup.prefix / "usr/bin/app").exists()

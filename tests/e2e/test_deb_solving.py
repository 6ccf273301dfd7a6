"""Choosing debs as apt would."""

import pytest

from support.debs import Deb, apt_recipe, program
from support.images import busybox_layer

pytest_plugins = ["support.debs"]


@pytest.mark.parametrize(
    ("spec", "chosen"),
    [
        ("app", "1:0.9-1"),
        ("app=1.2-3", "1.2-3"),
        ("app=1.2*", "1.2.1-1"),
        ("app >= 1.2", "1:0.9-1"),
        ("app << 1.10", "1.10~rc1-1"),
        ("app < 1:0", "1.10-1"),
    ],
)
def test_version_pins(rigup, apt_repo, spec, chosen):
    apt_repo.publish(*(Deb("app", version) for version in ("1.2-3", "1.2.1-1", "1.10~rc1-1", "1.10-1", "1:0.9-1")))
    assert rigup.lock(apt_recipe(spec, apt_repo)).versions() == {"app": chosen}


def test_dependencies(rigup, apt_repo):
    fields = {"Pre-Depends": "early", "Recommends": "extra", "Suggests": "extra"}
    apt_repo.publish(
        Deb("app", depends="absent | zeta | alpha, real, virtual (>= 2), perl:any, other | early", fields=fields),
        *(Deb(name) for name in ("early", "extra", "zeta", "alpha", "real", "other")),
        Deb("perl", fields={"Multi-Arch": "allowed"}),
        Deb("imitation", "9", fields={"Provides": "real, virtual"}),
        Deb("provider", fields={"Provides": "virtual (= 2)"}),
    )
    chosen = rigup.lock(apt_recipe("app", apt_repo)).versions()
    assert set(chosen) == {"app", "early", "zeta", "real", "provider", "perl"}


@pytest.mark.parametrize("relation", ["Conflicts", "Breaks"])
def test_conflicts(rigup, apt_repo, relation):
    apt_repo.publish(Deb("app", fields={relation: "lib (>= 2)"}), Deb("lib", "1"), Deb("lib", "2"))
    rigup.refuses(apt_recipe("app, lib=2", apt_repo), "app", "lib")
    assert rigup.lock(apt_recipe("app, lib", apt_repo)).versions() == {"app": "1.0-1", "lib": "1"}


def test_unmet_dependency_names_its_chain(rigup, apt_repo, make_dpkg_base):
    apt_repo.publish(Deb("app", depends="middle"), Deb("middle", depends="bottom (>= 2)"), Deb("bottom", "1"))
    rigup.refuses(apt_recipe("app", base=make_dpkg_base()), "app", "middle", "bottom", ">= 2")


@pytest.mark.parametrize(("spec", "saying"), [("gti", "gti"), ("git=7", "git"), ("git >=", "git")])
def test_request_that_nothing_meets(rigup, apt_repo, spec, saying):
    rigup.refuses(apt_recipe(spec, apt_repo.publish(Deb("git"))), saying)


def test_priority_beats_version(rigup, make_apt_repo):
    high, low = make_apt_repo("high").publish(Deb("app", "1")), make_apt_repo("low").publish(Deb("app", "2"))
    assert rigup.lock(apt_recipe("app", high, low)).versions() == {"app": "2"}
    rigup.lock_path.unlink()
    assert rigup.lock(apt_recipe("app", low, high.entry(priority=600))).versions() == {"app": "1"}
    assert rigup.lock(apt_recipe("app=2", low, high.entry(priority=600))).versions() == {"app": "2"}


def test_not_automatic_suite_is_a_last_resort(rigup, apt_repo, make_apt_repo):
    backports = make_apt_repo("apt", "backports")
    backports.release_fields = {"NotAutomatic": "yes", "ButAutomaticUpgrades": "yes"}
    backports.publish(Deb("app", "2"), Deb("new", "2"))
    recipe = apt_recipe("app, new", backports, apt_repo.publish(Deb("app", "1")))
    assert rigup.lock(recipe).versions() == {"app": "1", "new": "2"}


def test_base_is_upgraded_only_where_it_must_be(rigup, apt_repo, make_dpkg_base):
    base = make_dpkg_base(
        *(Deb(name, "1") for name in ("enough", "old", "second", "named", "current", "broken")),
        Deb("tied", "1", depends="old (= 1)"),
    )
    apt_repo.publish(
        Deb("app", "2", depends="enough, old (>= 2), first | second", fields={"Breaks": "broken (<< 2)"}),
        Deb("tied", "2", depends="old (= 2)"),
        Deb("current", "1"),
        *(Deb(name, "2") for name in ("enough", "old", "first", "second", "named", "broken")),
    )
    chosen = rigup.lock(apt_recipe("app, named, current", base=base)).versions()
    assert chosen == dict.fromkeys(("app", "old", "tied", "named", "broken"), "2")


def test_essential_package_is_never_removed(rigup, apt_repo, make_dpkg_base):
    apt_repo.publish(Deb("app", fields={"Conflicts": "dpkg"}))
    rigup.refuses(apt_recipe("app", base=make_dpkg_base()), "app", "dpkg")


def test_pins_stay_until_an_update(rigup, apt_repo):
    apt_repo.publish(Deb("app", "1"), Deb("lib", "1"))
    rigup.lock(apt_recipe("app, lib", apt_repo))
    apt_repo.publish(Deb("app", "2"), Deb("lib", "2"), Deb("more", "2"))
    assert rigup.lock(apt_recipe("app, lib, more", apt_repo)).versions() == {"app": "1", "lib": "1", "more": "2"}
    assert rigup.lock(None, "--update", "app").versions() == {"app": "2", "lib": "1", "more": "2"}
    assert rigup.lock(None, "--update").versions() == {"app": "2", "lib": "2", "more": "2"}


def test_each_platform_gets_its_architecture(rigup, make_apt_repo):
    repo = make_apt_repo("apt", architectures=("amd64", "arm64"))
    repo.publish(Deb("app", "2"), Deb("app", "1", architecture="arm64"))
    lock = rigup.lock(apt_recipe("app", repo, platforms=["linux-x86_64", "linux-aarch64"]))
    assert lock.packages("linux-x86_64")["app"]["build"] == "amd64"
    assert lock.packages("linux-aarch64")["app"]["build"] == "arm64"


def test_why_follows_debs(rigup, apt_repo):
    rigup.lock(apt_recipe("app", apt_repo.publish(program("app", depends="absent | lib (>= 1)"), program("lib"))))
    assert "app" in rigup.ok("why", "lib").stdout


def test_base_without_dpkg(rigup, apt_repo, base):
    base.publish(busybox_layer())
    rigup.refuses(apt_recipe("app", apt_repo.publish(Deb("app")), base=base.reference), "dpkg")

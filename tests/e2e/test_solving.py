"""Which conda packages a recipe gets, and what is said when there is no answer."""

import pytest

from support.conda import Package, python_packages

SPECS = {
    "lib": "2.0",
    "lib=1.8": "1.8.10",
    "lib 1.8": "1.8",
    "lib==1.8": "1.8",
    "lib 1.8.*": "1.8.10",
    "lib=1.8=plain": "1.8",
    "lib<2.0a0": "1.80",
    "lib >=1.8,<1.8.10": "1.8.2",
    "lib >= 1.8, < 1.8.10": "1.8.2",
    "lib 1.7|1.8.2": "1.8.2",
    "lib !=2.0": "2.0rc1",
    "lib ~=1.8.1": "1.8.10",
    "lib * mkl*": "1.7",
    "lib[version='<1.8.3']": "1.8.2",
    "lib[build=mkl_*]": "1.7",
    "conda-forge::lib <1.8": "1.7",
}


@pytest.fixture
def many_versions(channel):
    versions = ("1.8", "1.8.2", "1.8.10", "1.80", "2.0rc1", "2.0")
    channel.publish(Package("lib", "1.7", build="mkl_1"), *(Package("lib", v, build="plain") for v in versions))


@pytest.mark.parametrize("spec", SPECS)
def test_match_spec(rigup, many_versions, spec):
    assert rigup.lock(f'conda: ["{spec}"]').versions() == {"lib": SPECS[spec]}


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("1.9", "1.10"),
        ("1.1dev1", "1.1a1"),
        ("1.1rc1", "1.1"),
        ("1.1", "1.1.post1"),
        ("1.1rc", "1.1.0rc"),
        ("0.4.1+local", "0.4.1"),
        ("2024.1", "1!0.1"),
        ("2024a", "2024b"),
    ],
)
def test_version_order(rigup, channel, lower, higher):
    channel.publish(Package("lib", higher), Package("lib", lower, index={"build_number": 9}))
    assert rigup.lock("conda: [lib]").versions() == {"lib": higher}


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"build_number": 1, "timestamp": 1_700_000_000_000}, {"build_number": 2}),
        ({"timestamp": 1_600_000_000_000}, {"timestamp": 1_700_000_000_000}),
        ({"timestamp": 1_600_000_000_000}, {"timestamp": 1_700_000_000}),
        ({"build_number": 9, "track_features": "debug"}, {}),
    ],
    ids=["build-number", "timestamp", "timestamp-in-seconds", "track-features"],
)
def test_order_of_builds(rigup, channel, loser, winner):
    losers = (Package("lib", build=build, index=loser) for build in "az")
    channel.publish(*losers, Package("lib", build="m", index=winner))
    assert rigup.lock("conda: [lib]").packages()["lib"]["build"] == "m"


def test_tracked_features_rank_before_the_version(rigup, channel):
    channel.publish(Package("lib", "1"), Package("lib", "2", index={"track_features": "debug"}))
    assert rigup.lock("conda: [lib]").versions() == {"lib": "1"}


def test_build_with_newer_dependencies_wins(rigup, channel):
    channel.publish(
        Package("lib", "1"),
        Package("lib", "2"),
        Package("app", build="a", depends=["lib >=2,<3"]),
        Package("app", build="z", depends=["lib >=1,<2"], index={"timestamp": 1_700_000_000_000}),
    )
    assert rigup.lock("conda: [app]").versions()["lib"] == "2"


def test_conda_format_is_preferred_to_tar_bz2(rigup, channel):
    channel.publish(Package("lib", suffix=".tar.bz2"), Package("lib"))
    assert rigup.lock("conda: [lib]").packages()["lib"]["path"].endswith(".conda")


def test_solver_backs_off_to_a_version_that_fits(rigup, channel):
    channel.publish(
        Package("app", "2", depends=["lib >=2"]),
        Package("app", "1", depends=["lib <2", "data"]),
        Package("lib", "1"),
        Package("lib", "2"),
        Package("data", subdir="noarch"),
    )
    assert rigup.lock("conda: [app, lib <2]").versions() == {"app": "1", "lib": "1", "data": "1.0"}


def test_constrains_limit_a_package_without_bringing_it(rigup, channel):
    app = Package("app", index={"constrains": ["lib <2"]})
    channel.publish(app, Package("lib", "1"), Package("lib", "2"))
    assert rigup.lock("conda: [app]").versions() == {"app": "1.0"}
    assert rigup.lock("conda: [app, lib]").versions() == {"app": "1.0", "lib": "1"}


def test_dependency_cycle_installs(rigup, channel):
    channel.publish(Package("hen", depends=["egg"]), Package("egg", depends=["hen"]))
    prefix = rigup.install("conda: [hen]")
    assert sorted(path.name for path in (prefix / "share").iterdir()) == ["egg", "hen"]


@pytest.fixture
def two_channels(channel, make_channel):
    make_channel("lab").publish(Package("lib", "1"), Package("lib", "1.5", subdir="noarch"))
    channel.publish(Package("lib", "2"), Package("app", depends=["lib"]))


@pytest.mark.parametrize(
    ("channels", "spec", "version"),
    [
        ("lab, conda-forge", "app", "1.5"),
        ("conda-forge, lab", "app", "2"),
        ("lab, conda-forge", "conda-forge::lib", "2"),
        ("conda-forge", "lab::lib", "1.5"),
    ],
)
def test_first_channel_with_the_name_wins(rigup, two_channels, channels, spec, version):
    lock = rigup.lock(f"conda: {{channels: [{channels}], packages: ['{spec}']}}")
    assert lock.versions()["lib"] == version


def test_version_hidden_by_channel_priority_is_explained(rigup, two_channels):
    rigup.refuses("conda: {channels: [lab, conda-forge], packages: [lib >=2]}", "lib", "lab")


def test_channel_given_by_url(rigup, other_site, make_channel):
    make_channel("lab", other_site).add("lib", "3")
    recipe = f"conda: {{channels: ['{other_site.url}/conda/lab/'], packages: [lib]}}"
    assert (rigup.install(recipe) / "share/lib/version").read_text() == "3"


def test_channel_that_does_not_exist_is_named(rigup, tool):
    rigup.refuses("conda: {channels: [conda-froge], packages: [tool]}", "conda-froge")


@pytest.mark.parametrize(("line", "version"), [("", "2.28"), ("glibc: 2.17", "2.17"), ("glibc: 2.50", "2.50")])
def test_glibc_comes_from_the_recipe_not_the_host(rigup, channel, line, version):
    for glibc in ("2.17", "2.28", "2.29", "2.50"):
        channel.add("lib", glibc, depends=[f"__glibc >={glibc}", "__linux", "__unix"])
    assert rigup.lock(f"conda: [lib]\n{line}").versions() == {"lib": version}


def test_package_that_needs_a_newer_glibc_is_explained(rigup, channel):
    channel.add("lib", depends=["__glibc >=2.34"])
    rigup.refuses("conda: [lib]", "lib", "glibc", "2.34", "2.28")


@pytest.mark.parametrize("layout", ["flat", "sharded"])
def test_misspelt_package_gets_the_nearest_match(rigup, make_channel, layout):
    make_channel(layout=layout).publish(Package("cmake"), Package("ninja"))
    rigup.refuses("conda: [ninja, cmkae]", "cmkae", "did you mean", "cmake")


def test_absent_version_lists_those_that_exist(rigup, channel):
    channel.publish(Package("lib", "1.4.2"), Package("lib", "1.5.7"))
    rigup.refuses("conda: [lib >=9]", "lib", ">=9", "1.5.7")


def test_absent_dependency_is_traced_to_the_request(rigup, channel):
    channel.publish(Package("app", depends=["middle"]), Package("middle", depends=["vanished"]))
    rigup.refuses("conda: [app]", "app", "vanished")


def test_conflict_is_explained_in_the_recipes_terms(rigup, channel):
    channel.publish(
        *python_packages("3.9.1", "3.12.1"),
        Package("legacy", depends=["bindings"]),
        Package("bindings", depends=["python <3.10"]),
        Package("bystander"),
    )
    recipe = "python: 3.12\nconda: [bystander, legacy]"
    message = rigup.refuses(recipe, "python", "3.12", "legacy", "<3.10")
    assert "bystander" not in message

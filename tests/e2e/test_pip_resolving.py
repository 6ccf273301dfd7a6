"""Locking the pip section."""

import pytest

from support.conda import Package, python_packages
from support.entries import under
from support.runner import write_text
from support.server import basic_token, require_login
from support.trees import files_containing
from support.wheels import LINUX_TAG, SITE_PACKAGES, Index, Sdist, Wheel

pytestmark = pytest.mark.usefixtures("python")
PASSWORD = "s3cret-t0ken"


def with_pip(section):
    return f"python: 3.12\npip: {section}"


def wheels_in(lock, *args, **variant):
    return {name: each["version"] for name, each in lock.packages(*args, **variant).items() if each["kind"] != "conda"}


def test_wheels_are_locked_with_their_dependencies(rigup, site, index):
    app, *_ = index.publish(Wheel("app", requires=["lib<2"]), Wheel("lib", "1.5"), Wheel("lib", "2.0"))
    lock = rigup.lock(with_pip("[app]"))
    assert wheels_in(lock) == {"app": "1.0", "lib": "1.5"}
    expected = {"kind": "wheel", "source": "pypi", "sha256": app.sha256, "size": app.size}
    assert expected.items() <= lock.packages()["app"].items()
    assert site.address not in lock.text
    assert rigup.json("why", "lib") == [["app", "lib"]]


def test_lock_installs_from_a_mirror_with_another_layout(rigup, other_site, index):
    mirror = Index(other_site.root / "deep/inside/simple")
    for each in (index, mirror):
        each.add("app")
    mirror.files.rename(mirror.files.with_name("blobs"))
    page = mirror.folder / "app/index.html"
    page.write_text(page.read_text().replace("/files/", "/blobs/"))
    rigup.lock(with_pip("[app]"))
    other = rigup.elsewhere()
    other.set_sources(pypi=f"{other_site.url}/deep/inside/simple")
    assert (other.install(None, "--locked") / SITE_PACKAGES / "app/__init__.py").exists()
    assert other_site.downloads()


def test_names_extras_markers_and_unfit_releases(rigup, index):
    requires = ["speed; extra == 'fast'", "absent; sys_platform == 'win32'", "absent; python_version < '3.9'"]
    index.publish(
        Wheel("My.App", requires=requires, headers=["Provides-Extra: fast"]),
        Wheel("speed"),
        Wheel("speed", "2.0rc1"),
        Wheel("speed", "1.5", headers=["Requires-Python: >=3.13"]),
    )
    index.publish(Wheel("speed", "1.2"), yanked=True)
    assert wheels_in(rigup.lock(with_pip("['MY_app[fast]']"))) == {"my-app": "1.0", "speed": "1.0"}


@pytest.mark.parametrize(
    ("python", "glibc", "tag"),
    [
        ("3.12", "2.28", LINUX_TAG),
        ("3.12", "2.17", "cp312-cp312-manylinux2014_x86_64"),
        ("3.12", "2.35", "cp312-cp312-manylinux_2_34_x86_64"),
        ("3.7", "2.28", "cp37-cp37m-manylinux1_x86_64"),
        ("3.8", "2.28", "py2.py3-none-any"),
        ("3.14", "2.28", "cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64"),
    ],
)
def test_best_wheel_for_the_target_is_chosen(rigup, channel, index, python, glibc, tag):
    channel.publish(*python_packages("3.7.12", "3.8.20", "3.12.1", "3.14.0"))
    tags = [
        "py2.py3-none-any",
        "cp37-cp37m-manylinux1_x86_64",
        "cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64",
        "cp312-cp312-manylinux2014_x86_64",
        LINUX_TAG,
        "cp312-cp312-manylinux_2_34_x86_64",
        "cp312-cp312-manylinux_2_28_aarch64",
        "cp312-cp312-musllinux_1_2_x86_64",
        "cp314-cp314t-manylinux_2_28_x86_64",
    ]
    index.publish(*(Wheel("lib", tag=each) for each in tags))
    lock = rigup.lock(f"python: {python}\nglibc: {glibc}\npip: [lib]")
    assert lock.packages()["lib"]["path"].endswith(f"lib-1.0-{tag}.whl")


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_requirements_files(rigup, index, start, newline):
    index.publish(*(Wheel(name, version) for name in ("app", "lib", "extra") for version in ("1.0", "2.0")))
    files = {
        "all.txt": ["App == 1.0  # pinned", "", "-r more.txt", "-c limits.txt", "absent ; os_name == 'nt'"],
        "more.txt": ["lib \\", "  >=1"],
        "limits.txt": ["lib<2", "extra<2"],
    }
    for name, lines in files.items():
        rigup.write(f"needs/{name}", start + newline.join(lines))
    assert wheels_in(rigup.lock(with_pip("{requirements: [needs/all.txt]}"))) == {"app": "1.0", "lib": "1.0"}
    rigup.ok("lock", "--check")
    rigup.write("needs/more.txt", "lib\nextra")
    assert rigup.call("lock", "--check").returncode == 1


def test_missing_requirements_file_is_named(rigup):
    rigup.refuses(with_pip("{requirements: [absent.txt]}"), "absent.txt")


def test_pip_section_of_an_environment_file(rigup, index):
    index.add("app")
    rigup.write("environment.yml", "dependencies:\n  - python=3.12\n  - pip\n  - pip:\n      - app")
    assert wheels_in(rigup.lock("conda: {file: environment.yml}")) == {"app": "1.0"}


def test_pip_needs_python(rigup, channel):
    rigup.refuses("pip: [app]", "python")


def test_pins_stay_until_updated(rigup, index):
    index.publish(Wheel("app", requires=["lib"]), Wheel("lib"), Wheel("extra"))
    rigup.lock(with_pip("[app]"))
    index.publish(Wheel("app", "2.0", requires=["lib"]), Wheel("lib", "2.0"))
    assert wheels_in(rigup.lock(with_pip("[app, extra]"))) == {"app": "1.0", "lib": "1.0", "extra": "1.0"}
    assert wheels_in(rigup.lock(None, "--update", "lib")) == {"app": "1.0", "lib": "2.0", "extra": "1.0"}
    assert wheels_in(rigup.lock(None, "--update")) == {"app": "2.0", "lib": "2.0", "extra": "1.0"}


def test_missing_package_is_named(rigup, index):
    index.add("app", requires=["vanished"])
    rigup.refuses(with_pip("[app]"), "app", "vanished")


def test_conflict_between_wheels_is_explained(rigup, index):
    index.publish(Wheel("app", requires=["lib<2"]), Wheel("lib", "1.0"), Wheel("lib", "2.0"))
    rigup.refuses(with_pip("[app, lib>=2]"), "app", "lib<2", "lib>=2")


@pytest.fixture(params=["dist-info/METADATA", "egg-info/PKG-INFO"])
def from_conda(request, channel):
    """Conda's py-speedy 1.5, which Python knows as Speedy."""
    files = {f"speedy-1.5.{request.param}": Wheel("Speedy", "1.5").metadata(), "speedy/__init__.py": "FROM = 'conda'"}
    channel.publish(Package("py-speedy", "1.5", depends=["python"], files=under(SITE_PACKAGES, files)))


def test_what_conda_provides_is_kept(rigup, index, from_conda):
    index.publish(Wheel("app", requires=["speedy>=1"]), Wheel("speedy", "2.0"))
    assert wheels_in(rigup.lock(with_pip("[app, speedy]\nconda: [py-speedy]"))) == {"app": "1.0"}
    assert rigup.run("python", "-c", "import app, speedy; print(speedy.FROM)") == "conda\n"


def test_wheel_backs_off_to_fit_what_conda_provides(rigup, index, from_conda):
    index.publish(
        Wheel("app", "2.0", requires=["speedy>=2"]), Wheel("app", requires=["speedy"]), Wheel("speedy", "2.0")
    )
    assert wheels_in(rigup.lock(with_pip("[app]\nconda: [py-speedy]"))) == {"app": "1.0"}


def test_real_conflict_with_conda_is_reported(rigup, index, from_conda):
    index.publish(Wheel("app", requires=["speedy>=2"]), Wheel("speedy", "2.0"))
    rigup.refuses(with_pip("[app]\nconda: [py-speedy]"), "app", "speedy", ">=2", "1.5", "conda")


def test_conda_program_is_not_taken_for_the_python_package_of_its_name(rigup, index, tool):
    index.add("tool", "3.0")
    lock = rigup.lock(with_pip("[tool]\nconda: [tool]"))
    assert sorted(each["kind"] for each in lock.artifacts.values() if each["name"] == "tool") == ["conda", "wheel"]


def test_hash_is_taken_where_the_index_gives_none(rigup, index):
    app = Index(index.folder, bare=True).add("app", "1.0+local")
    artifact = rigup.lock(with_pip("[app]")).packages()["app"]
    assert (artifact["sha256"], artifact["size"]) == (app.sha256, app.size)
    (index.files / app.filename).write_bytes(Wheel("app", "1.0+local", files={"app.py": "swapped"}).archive())
    rigup.elsewhere().install_fails(saying=["app"])


def test_sdist_is_refused_unless_allowed(rigup, index):
    old, *_ = index.publish(Sdist("old", requires=["lib"]), Wheel("lib"), Sdist("lib", "2.0"))
    rigup.refuses(with_pip("[old]"), "old", "allow-source")
    lock = rigup.lock(with_pip("{packages: [old], allow-source: [old]}"))
    assert wheels_in(lock) == {"old": "1.0", "lib": "1.0"}
    assert {"kind": "sdist", "sha256": old.sha256}.items() <= lock.packages()["old"].items()


@pytest.mark.parametrize(
    "section",
    [
        "{{packages: [app], index: '{site}/simple'}}",
        "{{packages: [app], extra-indexes: ['{site}/simple']}}",
        "{{packages: [app], find-links: ['{site}/simple/app/']}}",
        "{{packages: [app], find-links: [wheelhouse]}}",
        "['app @ {site}/files/app-3.0-py3-none-any.whl']",
    ],
    ids=["index", "extra-indexes", "find-links", "find-links-folder", "url"],
)
def test_other_places_to_find_wheels(rigup, other_site, index, section):
    private = Index(other_site.root / "simple")
    private.add("app", "3.0")
    (rigup.project / "wheelhouse").symlink_to(private.files)
    lock = rigup.lock(with_pip(section.format(site=other_site.url)))
    assert str(rigup.root) not in lock.text
    assert rigup.elsewhere().run("python", "-c", "import app; print(app.VERSION)") == "3.0\n"


@pytest.mark.parametrize("place", ["recipe", "settings", "netrc"])
def test_private_indexs_credentials_stay_private(rigup, site, other_site, place):
    Index(other_site.root / "simple").add("app")
    other_site.on("*", require_login("builder", PASSWORD))
    with_login = f"http://builder:{PASSWORD}@{other_site.address}/simple"
    rigup.recipe(with_pip(f"{{packages: [app], index: '{with_login}'}}"))
    if place == "settings":
        rigup.recipe(with_pip("[app]"))
        rigup.set_sources(pypi=with_login)
    elif place == "netrc":
        rigup.recipe(with_pip(f"{{packages: [app], index: '{other_site.url}/simple'}}"))
        write_text(rigup.home / ".netrc", f"machine 127.0.0.2 login builder password {PASSWORD}\n")

    log = rigup.ok("-v", "lock").stderr + rigup.ok("-v", "install", "--prefix", rigup.prefix).stderr
    assert (rigup.prefix / SITE_PACKAGES / "app").exists()
    for secret in (PASSWORD, basic_token("builder", PASSWORD)):
        assert secret not in log + rigup.lock_path.read_text()
        assert not files_containing(rigup.cache, secret) + files_containing(rigup.prefix, secret)
    assert not any("Authorization" in request.headers for request in site.requests)


def test_users_uv_settings_are_ignored(rigup, other_site, index):
    index.publish(Wheel("app", "1.0"), Wheel("app", "2.0"))
    for folder in (rigup.project, rigup.home / ".config/uv"):
        write_text(folder / "uv.toml", 'resolution = "lowest"')
    rigup.env |= {"UV_RESOLUTION": "lowest", "UV_INDEX": f"{other_site.url}/simple"}
    assert wheels_in(rigup.lock(with_pip("[app]"))) == {"app": "2.0"}
    assert not other_site.requests


@pytest.mark.parametrize("place", ["pip.conf", "PIP_INDEX_URL"])
def test_pip_settings_are_followed_where_rigups_are_silent(rigup, site, index, place):
    index.add("app")
    url = rigup.sources["pypi"]
    rigup.set_sources(pypi=None)
    if place == "pip.conf":
        write_text(rigup.home / ".config/pip/pip.conf", f"[global]\nindex-url = {url}\n")
    else:
        rigup.env[place] = url
    lock = rigup.lock(with_pip("[app]"))
    assert wheels_in(lock) == {"app": "1.0"}
    assert site.address not in lock.text


def test_failover_to_the_next_index_mirror(rigup, other_site, index):
    index.add("app")
    rigup.set_sources(pypi=[f"{other_site.url}/empty", rigup.sources["pypi"]])
    assert (rigup.install(with_pip("[app]")) / SITE_PACKAGES / "app").exists()


def test_uv_that_is_not_there_is_named(rigup, index):
    rigup.env["RIGUP_UV"] = rigup.root / "no-uv"
    rigup.refuses(with_pip("[app]"), "no-uv")

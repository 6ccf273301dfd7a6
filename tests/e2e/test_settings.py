"""Machine settings, proxies and credentials."""

import pytest

from support.runner import write_text
from support.server import basic_token, redirect_to, refusing_url, require_login, status
from support.trees import files_containing

USER, PASSWORD = "builder", "s3cret-t0ken"


@pytest.fixture(autouse=True)
def recipe(rigup, tool):
    rigup.recipe("conda: [tool]")


@pytest.mark.parametrize("folder", ["xdg", "home/.config"])
def test_settings_are_found_in_the_usual_places(rigup, folder):
    write_text(rigup.root / folder / "rigup/config.yaml", rigup.config.read_text())
    rigup.env["RIGUP_CONFIG"] = None
    rigup.env["XDG_CONFIG_HOME"] = rigup.root / "xdg" if folder == "xdg" else None
    assert rigup.lock().versions() == {"tool": "1.0"}


def test_settings_saved_on_windows_with_a_trailing_slash(rigup, site):
    rigup.set_sources(conda=f"{site.url}/conda/")
    rigup.config.write_bytes(("\ufeff" + rigup.config.read_text()).replace("\n", "\r\n").encode())
    rigup.install()
    assert site.downloads()
    assert not site.gets("*//*")


def test_misspelt_setting_gets_the_nearest_match(rigup):
    rigup.config.write_text(f"sorces: x\n{rigup.config.read_text()}")
    rigup.fails("lock", saying=["config.yaml:1", "did you mean", "sources"])


def test_source_on_the_local_disk(rigup, site):
    rigup.set_sources(conda=(site.root / "conda").as_uri())
    assert (rigup.install() / "bin/tool").exists()
    assert not site.requests


def test_condarc_is_followed_where_the_settings_are_silent(rigup, site, other_site, make_channel):
    make_channel(on=other_site).add("tool", "7")
    write_text(rigup.home / ".condarc", f"channel_alias: {other_site.url}/conda\n")
    assert rigup.lock().versions() == {"tool": "1.0"}
    rigup.set_sources(conda=None)
    lock = rigup.lock(None, "--update")
    assert lock.versions() == {"tool": "7"}
    assert other_site.address not in lock.text


def test_plain_http_to_a_host_that_no_setting_names_is_refused(rigup):
    recipe = "conda: {channels: ['http://packages.invalid/lab'], packages: [tool]}"
    rigup.refuses(recipe, "packages.invalid", "https")


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_proxy_carries_every_request(rigup, site, other_site, variable):
    rigup.set_sources(conda=f"{other_site.url}/conda")
    rigup.env |= {"http_proxy": None, "no_proxy": None, variable: site.url}
    assert (rigup.install() / "bin/tool").exists()
    assert all(request.is_proxied for request in site.requests)
    assert not other_site.requests


def test_unreachable_proxy_is_named_without_its_password(rigup):
    with refusing_url() as down:
        proxy = down.replace("//", f"//{USER}:{PASSWORD}@")
        message = rigup.fails("lock", env={"http_proxy": proxy, "no_proxy": None}, saying=["proxy"])
    assert PASSWORD not in message


@pytest.fixture(params=["url", "netrc"])
def login(request, rigup, site):
    site.on("*", require_login(USER, PASSWORD))
    if request.param == "url":
        rigup.set_sources(conda=f"http://{USER}:{PASSWORD}@{site.address}/conda")
    else:
        write_text(rigup.home / ".netrc", f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")


def test_credentials_are_used_and_written_nowhere(rigup, login):
    done = rigup.ok("-v", "install", "--prefix", rigup.prefix)
    assert (rigup.prefix / "bin/tool").exists()
    for secret in (PASSWORD, basic_token(USER, PASSWORD)):
        assert secret not in done.stdout + done.stderr
        for folder in (rigup.project, rigup.cache, rigup.prefix):
            assert not files_containing(folder, secret)


def test_credentials_stay_out_of_errors(rigup, site, login):
    site.on("*.conda", status(503))
    assert PASSWORD not in rigup.install_fails("-v", saying=["503"])


def test_credentials_do_not_follow_a_redirect(rigup, site, other_site, make_channel, tool, login):
    make_channel(on=other_site).publish(tool.package)
    site.on("*.conda", redirect_to(other_site.url))
    rigup.install()
    assert other_site.downloads()
    assert not any("Authorization" in request.headers for request in other_site.requests)


def test_credentials_do_not_go_to_the_next_mirror(rigup, site, other_site, make_channel, tool, login):
    make_channel(on=other_site).publish(tool.package)
    site.on("*.conda", status(404))
    rigup.set_sources(conda=[rigup.sources["conda"], f"{other_site.url}/conda"])
    rigup.install()
    assert other_site.downloads()
    assert not any("Authorization" in request.headers for request in other_site.requests)


def test_password_with_reserved_characters(rigup, site):
    site.on("*", require_login("me@example.org", "p@ss/w:rd"))
    rigup.set_sources(conda=f"http://me%40example.org:p%40ss%2Fw%3Ard@{site.address}/conda")
    assert rigup.lock().versions() == {"tool": "1.0"}


def test_missing_credentials_are_explained(rigup, site):
    site.on("*", require_login(USER, PASSWORD))
    rigup.fails("lock", saying=["401", "netrc"])


@pytest.mark.parametrize("url", ["http://{user}:{password}@{host}/lab", "http://{host}/t/{password}/lab"])
def test_secret_in_a_channel_url_stays_out_of_the_lock(rigup, site, url):
    for folder in ("lab", f"t/{PASSWORD}/lab"):
        (site.root / folder).parent.mkdir(parents=True, exist_ok=True)
        (site.root / folder).symlink_to(site.root / "conda/conda-forge")
    url = url.format(user=USER, password=PASSWORD, host=site.address)
    rigup.recipe(f"conda: {{channels: ['{url}'], packages: [tool]}}")
    assert PASSWORD not in rigup.ok("-v", "install").stderr
    assert PASSWORD not in rigup.lock_path.read_text()

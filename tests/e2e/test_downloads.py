"""Downloading from servers that fail, stall, lie or lack features."""

import math
import time
from email.utils import formatdate

import pytest

from devtools import nginx
from support.entries import MIB, RANGED_DOWNLOAD, noise
from support.queueing import assert_fetched_at_once
from support.server import (
    Response,
    cut_after,
    flip_byte,
    redirect_to,
    refusing_url,
    replace_body,
    sources_at,
    status,
)
from support.trees import snapshot

PACKAGE = "*/kit-1.0-0.conda"
TRIES = 5
both_sizes = pytest.mark.parametrize("size", [MIB, RANGED_DOWNLOAD], ids=["whole", "ranged"])


@pytest.fixture
def size():
    return MIB


@pytest.fixture(autouse=True)
def kit(rigup, channel, size):
    published = channel.add("kit", files={"lib/data": noise(size)})
    rigup.lock("conda: [kit]")
    return published


@pytest.fixture
def second_mirror(rigup, site, other_site, make_channel, kit):
    make_channel(on=other_site).publish(kit.package)
    rigup.set_sources(conda=[f"{site.url}/conda", f"{other_site.url}/conda"])
    return other_site


def assert_installs(rigup, size=MIB):
    assert (rigup.install() / "lib/data").read_bytes() == noise(size)


@pytest.mark.parametrize("size", [RANGED_DOWNLOAD])
def test_big_package_comes_in_ranges(rigup, site, kit, size):
    assert_installs(rigup, size)
    assert len({request.first_byte for request in site.gets(PACKAGE)}) > 1
    assert site.bytes_sent(PACKAGE) == kit.size


@both_sizes
def test_flipped_byte_is_never_installed(rigup, site, kit, size):
    site.on(PACKAGE, flip_byte(kit.size // 2))
    rigup.install_fails(saying=["kit", kit.sha256[:12]])
    assert not snapshot(rigup.prefix)
    assert not rigup.stored()
    site.reset()
    assert_installs(rigup, size)


@pytest.mark.parametrize("offset", [0, 40, -1], ids=["magic", "first-name", "last"])
def test_flipped_byte_outside_the_payload_is_noticed(rigup, site, kit, offset):
    site.on(PACKAGE, flip_byte(offset % kit.size))
    rigup.install_fails(saying=["kit"])
    assert not rigup.stored()


@pytest.mark.parametrize("change", [-100, 100], ids=["shorter", "longer"])
def test_file_of_another_size_is_refused(rigup, site, kit, change):
    site.on(PACKAGE, replace_body((kit.data * 2)[: kit.size + change]))
    rigup.install_fails(saying=["kit"])
    assert not rigup.stored()


@both_sizes
def test_cut_connection_resumes_where_it_stopped(rigup, site, kit, size):
    site.on(PACKAGE, cut_after(100_000), times=3)
    assert_installs(rigup, size)
    assert len(site.gets(PACKAGE)) >= 4
    assert site.bytes_sent(PACKAGE) == kit.size


def test_tries_are_not_used_up_while_a_download_advances(rigup, site):
    site.on(PACKAGE, cut_after(MIB // (2 * TRIES)))
    assert_installs(rigup)


@both_sizes
@pytest.mark.parametrize("cuts", [0, 1])
def test_server_that_ignores_range(rigup, site, size, cuts):
    site.honours_ranges = False
    site.on(PACKAGE, cut_after(100_000), times=cuts)
    assert_installs(rigup, size)


@both_sizes
@pytest.mark.parametrize("code", [500, 502, 503, 429])
def test_passing_failure_is_retried(rigup, site, size, code):
    site.on(PACKAGE, status(code), times=2)
    assert_installs(rigup, size)


@pytest.mark.parametrize(("code", "tries"), [(503, TRIES), (404, 1), (403, 1)])
def test_lasting_failure_is_reported(rigup, site, kit, code, tries):
    site.on(PACKAGE, status(code))
    rigup.install_fails(saying=[kit.filename, str(code)])
    assert len(site.gets(PACKAGE)) == tries


@pytest.mark.parametrize(("code", "form"), [(429, "seconds"), (503, "seconds"), (429, "date")])
def test_retry_after_is_waited_for(rigup, site, code, form):
    def come_back_later(_request, _response):
        # A client that counts in whole seconds may lose one of them.
        date = formatdate(math.ceil(time.time()) + 2, usegmt=True)
        return Response(code, {"Retry-After": "1" if form == "seconds" else date})

    site.on(PACKAGE, come_back_later, times=1)
    assert_installs(rigup)
    refused, served = site.gets(PACKAGE)
    assert served.time - refused.time >= 1


@both_sizes
def test_redirect_is_followed(rigup, site, other_site, make_channel, kit, size):
    make_channel(on=other_site).publish(kit.package)
    site.on(PACKAGE, redirect_to(other_site.url))
    assert_installs(rigup, size)


def test_redirect_loop_is_an_error(rigup, site):
    site.on(PACKAGE, redirect_to(site.url))
    rigup.install_fails(saying=["kit", "redirect"])


def test_one_stalled_download_does_not_hold_the_others_up(rigup, site, channel):
    channel.add("other")
    rigup.lock("conda: [kit, other]")
    assert_fetched_at_once(rigup, site, PACKAGE, "*/other-*")


def test_second_mirror_is_left_alone_while_the_first_works(rigup, second_mirror):
    assert_installs(rigup)
    assert not second_mirror.requests


@both_sizes
@pytest.mark.parametrize("fault", [status(404), status(503), flip_byte(5000)], ids=["404", "503", "corrupt"])
def test_failover_to_the_next_mirror(rigup, site, second_mirror, size, fault):
    site.on(PACKAGE, fault)
    assert_installs(rigup, size)
    assert second_mirror.downloads()


def test_failover_from_a_mirror_that_is_down(rigup, site):
    rigup.lock_path.unlink()
    with refusing_url() as down:
        rigup.set_sources(conda=[f"{down}/conda", f"{site.url}/conda"])
        assert_installs(rigup)


def test_failure_of_every_mirror_names_each(rigup, site, second_mirror):
    site.on(PACKAGE, status(404))
    second_mirror.on(PACKAGE, status(403))
    rigup.install_fails(saying=[site.address, "404", second_mirror.address, "403"])


@both_sizes
def test_tls_and_http2(rigup, site, size):
    rigup.lock_path.unlink()
    with nginx.serve(site.root, tls=True) as server:
        rigup.set_sources(**sources_at(server.url))
        rigup.env["SSL_CERT_FILE"] = server.ca_file
        assert_installs(rigup, size)
        log = server.access_log.read_text()
    assert "HTTP/2" in log
    assert "HTTP/1" not in log


def test_untrusted_certificate_is_refused(rigup, site):
    with nginx.serve(site.root, tls=True) as server:
        rigup.set_sources(**sources_at(server.url))
        rigup.install_fails(saying=["certificate"])
    assert not rigup.stored()

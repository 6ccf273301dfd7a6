"""The builders and servers, judged by other installers, so that a failure elsewhere is rigup's."""

import urllib.request
from http.client import IncompleteRead

import pytest

from support.conda import LAYOUTS, PACKINGS, PLACEHOLDER, Package, Relocated
from support.cuda import publish_cuda
from support.entries import Symlink, noise
from support.peers import pip, uv_pip
from support.runner import output_of
from support.server import cut_after, flip_byte
from support.wheels import Index, Sdist, Wheel


@pytest.mark.parametrize("packing", PACKINGS)
def test_micromamba_installs_our_packages(rigup, channel, micromamba, packing):
    files = {"etc/text": Relocated(PLACEHOLDER), "etc/link": Symlink("text")}
    channel.add("kit", files=files, **PACKINGS[packing])
    micromamba.create(rigup.prefix, "kit")
    assert (rigup.prefix / "etc/link").read_text() == str(rigup.prefix)
    assert micromamba.installed(rigup.prefix) == {"kit": "1.0"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_micromamba_reads_our_indexes(make_channel, micromamba, layout):
    make_channel(layout=layout).publish(Package("app", depends=["data"]), Package("data", subdir="noarch"))
    assert micromamba.solve("app").keys() == {"app", "data"}


def test_stand_in_python_runs_entry_points(rigup, channel, python, micromamba):
    files = {"site-packages/greet.py": "def main(): print('hello')"}
    channel.add("greet", subdir="noarch", depends=["python"], files=files, entry_points=["greet = greet:main"])
    micromamba.create(rigup.prefix, "greet")
    assert output_of(rigup.prefix / "bin/greet") == "hello\n"


def test_stand_in_cuda_solves(channel, micromamba):
    publish_cuda(channel)
    assert micromamba.solve("cuda-toolkit=12.9.0")["cuda-nvcc"]["version"] == "12.9.41"


@pytest.mark.parametrize("installer", [pip, uv_pip])
@pytest.mark.parametrize("bare", [False, True], ids=["full", "bare"])
def test_python_installers_accept_our_index(rigup, index, installer, bare):
    index = Index(index.folder, bare=bare)
    app = Wheel("My.App", "1.0+cu126", requires=["lib", "old"], entry_points="[console_scripts]\napp = my_app:main\n")
    index.publish(app, Wheel("lib", zip_options={"streamed": True}), Sdist("old"))
    index.publish(Wheel("lib", "2.0"), yanked=True)
    installer(rigup, "install", "--target", rigup.prefix, "my-app")
    installed = {path.stem for path in rigup.prefix.glob("*.dist-info")}
    assert installed == {"my_app-1.0+cu126", "lib-1.0", "old-1.0"}
    assert (rigup.prefix / "bin/app").exists()


def fetch(url, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, headers=headers)) as response:
        return response.read()


def test_server_misbehaves_as_told(site):
    data = noise(100)
    url = site.put("file", data)
    site.on("/file", cut_after(10), times=1)
    with pytest.raises(IncompleteRead):
        fetch(url)
    assert fetch(url, Range="bytes=10-") == data[10:]
    assert site.bytes_sent("/file") == len(data)
    assert fetch(url, Range="bytes=-5") == data[-5:]
    site.on("/file", flip_byte(20), times=1)
    assert fetch(url, Range="bytes=20-21") == bytes([data[20] ^ 0xFF, data[21]])
    site.honours_ranges = False
    assert fetch(url, Range="bytes=10-") == data

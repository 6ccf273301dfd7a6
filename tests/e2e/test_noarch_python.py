"""Packages that fit any Python, and their entry points."""

import pytest

from support.conda import Package, python_packages
from support.entries import script
from support.runner import output_of, write_text
from support.trees import snapshot

MODULE = """
import sys
def main():
    print("hello", *sys.argv[1:])
class Commands:
    @staticmethod
    def fail():
        return 3
"""


def greeter(**changes):
    options = {
        "files": {"site-packages/greet/cli.py": MODULE, "python-scripts/raw": script("echo raw")},
        "depends": ["python"],
        "subdir": "noarch",
        "entry_points": ["greet = greet.cli:main", "greet-fail=greet.cli:Commands.fail"],
    }
    return Package("greet", **options | changes)


@pytest.fixture(autouse=True)
def pythons(channel):
    channel.publish(*python_packages("3.9.1", "3.12.1", "3.13.1t"))


@pytest.mark.parametrize("subdir", ["noarch", "linux-64"])
def test_files_and_entry_points(rigup, channel, subdir):
    channel.publish(greeter(subdir=subdir))
    prefix = rigup.install("python: 3.12\nconda: [greet]")
    assert (prefix / "lib/python3.12/site-packages/greet/cli.py").read_text() == MODULE
    assert not [path for path in snapshot(prefix) if path.endswith(".pyc")]
    assert rigup.run("greet", "world") == "hello world\n"
    assert rigup.run("raw") == "raw\n"
    assert rigup.call("run", "--prefix", prefix, "--", "greet-fail").returncode == 3


@pytest.mark.parametrize("folder", ["my tools", "deep-folder/" * 12], ids=["spaces", "long"])
def test_entry_point_in_an_awkward_prefix(rigup, channel, folder):
    channel.publish(greeter())
    prefix = rigup.install("conda: [greet]", prefix=rigup.root / folder)
    assert output_of(prefix / "bin/greet", "a  b", env=rigup.environment()) == "hello a  b\n"


def test_python_says_where_site_packages_is(rigup, channel):
    channel.publish(greeter())
    rigup.lock("conda: [greet, python=3.13]")
    prefix = rigup.elsewhere().install(None, "--locked")
    assert (prefix / "lib/python3.13t/site-packages/greet/cli.py").exists()


def test_change_of_python_moves_the_files(rigup, channel):
    channel.publish(greeter())
    prefix = rigup.install("python: 3.9\nconda: [greet]")
    write_text(prefix / "lib/python3.9/site-packages/greet/__pycache__/cli.cpython-39.pyc", "x")
    rigup.install("python: 3.12\nconda: [greet]")
    assert not (prefix / "lib/python3.9").exists()
    assert rigup.run("greet") == "hello\n"


def test_generic_noarch_is_left_where_it_is(rigup, channel):
    channel.add("data", subdir="noarch", files={"site-packages/file": "x"})
    assert (rigup.install("python: 3.12\nconda: [data]") / "site-packages/file").exists()

"""Other installers, as judges. They run in the same clean environment as rigup."""

import json
import sys

from devtools.paths import tool
from support.runner import output_of

# The virtual packages of rigup's default target.
TARGET = {"CONDA_OVERRIDE_GLIBC": "2.28", "CONDA_OVERRIDE_CUDA": "", "CONDA_OVERRIDE_OSX": "13.0"}


class Micromamba:
    def __init__(self, machine):
        self.machine = machine

    def run(self, *args):
        own = {"MAMBA_ROOT_PREFIX": self.machine.root / "mamba", "MAMBA_NO_RC": "true"}
        # Even a command that names no channel must not reach for a public one.
        own["MAMBA_CHANNEL_ALIAS"] = self.machine.sources["conda"]
        return output_of(tool("micromamba"), *args, env=self.machine.environment(TARGET | own))

    def create(self, prefix, *args):
        channels = ("--override-channels", "--channel", "conda-forge", "--strict-channel-priority")
        return json.loads(self.run("create", "--yes", "--json", "--no-pyc", "--prefix", prefix, *channels, *args))

    def solve(self, *args):
        answer = self.create(self.machine.root / "unused", "--dry-run", *args)
        return {package["name"]: package for package in answer["actions"]["LINK"]}

    def installed(self, prefix):
        answer = json.loads(self.run("list", "--json", "--no-pip", "--prefix", prefix))
        return {package["name"]: package["version"] for package in answer["packages"]}


def uv_pip(machine, *args):
    options = ("--no-config", "--no-cache", "--no-python-downloads", "--python", sys.executable)
    env = machine.environment({"UV_DEFAULT_INDEX": machine.sources["pypi"]})
    return output_of(tool("uv"), "pip", *args, *options, env=env, cwd=machine.project)


def pip(machine, *args):
    env = machine.environment({"PIP_INDEX_URL": machine.sources["pypi"], "PIP_CONFIG_FILE": "/dev/null"})
    return output_of(sys.executable, "-m", "pip", "--disable-pip-version-check", *args, env=env, cwd=machine.project)

"""How the benchmark drives the other installers."""

import json
import sys
from pathlib import Path

from devtools.bench.installer import Installer
from devtools.bench.measure import Sample
from devtools.paths import tool


class Pixi(Installer):
    name = "pixi"
    lock_name = "pixi.lock"
    prefix_name = ".pixi/envs/default"

    def manifests(self) -> dict[str, str]:
        conda = (spec.partition("=") for spec in self.workload.conda)
        wheels = (requirement.partition("==") for requirement in self.workload.wheels)
        lines = [
            "[workspace]",
            f'channels = ["{self.sources.channel}"]',
            'platforms = ["linux-64"]',
            # Without a map of its own pixi asks an outside service for conda packages' Python names.
            f'conda-pypi-map = {{ "{self.sources.channel}" = "names.json" }}',
            f'pypi-options = {{ index-url = "{self.sources.pypi}" }}',
            "[dependencies]",
            *(f'{name} = "{version + ".*" if version else "*"}"' for name, _, version in conda),
            "[pypi-dependencies]",
            *(f'{name} = "=={version}"' for name, _, version in wheels),
        ]
        return {"pixi.toml": "\n".join(lines), "names.json": json.dumps({"setuptools": "setuptools"})}

    def lock(self, project: Path) -> Sample:
        return self.execute(project, tool("pixi"), "lock")

    def install(self, project: Path) -> Sample:
        return self.execute(project, tool("pixi"), "install", "--frozen")

    def run_true(self, project: Path) -> Sample:
        return self.execute(project, tool("pixi"), "run", "true")


class Rattler(Installer):
    name = "py-rattler"
    lock_name = "rattler.lock"
    driver = (sys.executable, Path(__file__).with_name("rattler_driver.py"))

    def manifests(self) -> dict[str, str]:
        return {}

    def lock(self, project: Path) -> Sample:
        return self.execute(project, *self.driver, "lock", self.lock_name, self.sources.channel, *self.workload.conda)

    def install(self, project: Path) -> Sample:
        return self.execute(project, *self.driver, "install", self.lock_name, project / self.prefix_name)


class Micromamba(Installer):
    name = "micromamba"
    lock_name = "explicit.txt"

    def manifests(self) -> dict[str, str]:
        return {}

    def lock(self, project: Path) -> Sample:
        channel = ("--override-channels", "--channel", self.sources.channel)
        sample = self._create(project, "--dry-run", "--json", *channel, *self.workload.conda)
        packages = json.loads(sample.output)["actions"]["LINK"]
        lines = ["@EXPLICIT", *(f"{package['url']}#sha256:{package['sha256']}" for package in packages)]
        (project / self.lock_name).write_text("\n".join(lines))
        return sample

    def install(self, project: Path) -> Sample:
        # No other tool compiles bytecode.
        return self._create(project, "--no-pyc", "--file", self.lock_name)

    def run_true(self, project: Path) -> Sample:
        return self.execute(project, tool("micromamba"), "run", "--prefix", project / self.prefix_name, "true")

    def variables(self) -> dict[str, str]:
        return {"MAMBA_ROOT_PREFIX": str(self.home / "mamba")}

    def _create(self, project: Path, *arguments: str) -> Sample:
        prefix = project / self.prefix_name
        return self.execute(project, tool("micromamba"), "create", "--yes", "--prefix", prefix, *arguments)


class Uv(Installer):
    """Installs only the wheels, for a Python that is already there."""

    name = "uv"
    lock_name = "uv.lock"
    prefix_name = ".venv"
    installs_conda = False

    def manifests(self) -> dict[str, str]:
        lines = [
            "[project]",
            'name = "bench"',
            'version = "0"',
            'requires-python = "==3.12.*"',
            f"dependencies = {json.dumps(self.workload.wheels)}",
            "[tool.uv]",
            """environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]""",
        ]
        return {"pyproject.toml": "\n".join(lines)}

    def variables(self) -> dict[str, str]:
        return {"UV_DEFAULT_INDEX": self.sources.pypi, "UV_PYTHON": sys.executable, "UV_PYTHON_DOWNLOADS": "never"}

    def lock(self, project: Path) -> Sample:
        return self.execute(project, tool("uv"), "lock")

    def install(self, project: Path) -> Sample:
        return self.execute(project, tool("uv"), "sync", "--frozen")

"""conda-forge as micromamba sees it: solves, package files and indexes."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from devtools.mirror.repodata import Json
from devtools.mirror.sets import Conda
from devtools.paths import tool

CHANNEL = "conda-forge"
# rigup's default target, so that the packages chosen do not depend on this machine.
VIRTUAL_PACKAGES = {
    "CONDA_OVERRIDE_GLIBC": "2.28",
    "CONDA_OVERRIDE_CUDA": "",
    "CONDA_OVERRIDE_OSX": "13.0",
    "CONDA_OVERRIDE_WIN": "10",
}
# An index is fetched once: every set is then solved against the index that the mirror serves.
INDEX_LIFETIME_SECONDS = 10**9


@dataclass(frozen=True)
class Package:
    subdir: str
    file_name: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Upstream:
    state: Path

    def solve(self, request: Conda) -> list[Package]:
        answer = self._create(self.state, "--dry-run", "--platform", request.subdir, *request.specs)
        return [Package(p["subdir"], p["fn"], p["url"], p["sha256"]) for p in json.loads(answer)["actions"]["LINK"]]

    def download(self, packages: list[Package]) -> Iterator[tuple[Package, Path]]:
        """Yields each package's verified archive, which lasts until the iteration ends."""
        if not packages:
            return
        with tempfile.TemporaryDirectory(dir=self.state) as name:
            cache = Path(name)
            explicit = cache / "explicit.txt"
            explicit.write_text("@EXPLICIT\n" + "".join(f"{p.url}#sha256:{p.sha256}\n" for p in packages))
            self._create(cache, "--download-only", "--file", str(explicit))
            for package in packages:
                yield package, next(cache.rglob(package.file_name))

    def index(self, subdir: str) -> Json:
        """The whole index of a subdir that an earlier solve has read."""
        for state in (self.state / "cache").glob("*.state.json"):
            if f"/{subdir}/repodata.json" in json.loads(state.read_text())["url"]:
                repodata: Json = json.loads(state.with_name(state.name.replace(".state", "")).read_bytes())
                return repodata
        raise FileNotFoundError(f"micromamba left no index of {subdir} in {self.state / 'cache'}")

    def _create(self, cache: Path, *arguments: str) -> str:
        command = ["create", "--json", "--root-prefix", str(cache / "root"), "--name", "unused"]
        command += ["--override-channels", "--channel", CHANNEL, "--repodata-ttl", str(INDEX_LIFETIME_SECONDS)]
        # Inside an environment micromamba trusts only that environment's certificates.
        if certificates := os.environ.get("SSL_CERT_FILE"):
            command += ["--ssl-verify", certificates]
        settings = {"CONDA_PKGS_DIRS": str(cache), "MAMBA_USE_SHARDED_REPODATA": "false"}
        environment = {**os.environ, **VIRTUAL_PACKAGES, **settings}
        return subprocess.check_output([tool("micromamba"), *command, *arguments], env=environment, text=True)

"""Runs Debian's docker-registry on a free loopback port."""

import re
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from devtools.certificates import Certificate

START_SECONDS = 30
REPOSITORIES = "storage/docker/registry/v2/repositories"


@dataclass(frozen=True)
class Registry:
    address: str
    folder: Path
    pid: int

    def tags(self, repository: str) -> dict[str, str]:
        """The digest behind each tag, less the tags that list an image's attachments."""
        links = (self.folder / REPOSITORIES / repository).glob("_manifests/tags/*/current/link")
        return {link.parts[-3]: link.read_text() for link in links if not link.parts[-3].startswith("sha256-")}

    def has_blob(self, repository: str, digest: str) -> bool:
        return (self.folder / REPOSITORIES / repository / "_layers" / digest.replace(":", "/") / "link").exists()

    def bytes_written(self) -> int:
        """Every upload, even of a blob that it already had, and its short answers."""
        counters = dict(line.split(": ") for line in Path(f"/proc/{self.pid}/io").read_text().splitlines())
        return int(counters["wchar"]) - (self.folder / "log").stat().st_size


@contextmanager
def serve(folder: Path, tls: Certificate | None = None, auth: Mapping[str, object] | None = None) -> Iterator[Registry]:
    """`auth` is that section of the registry's own configuration."""
    http: dict[str, object] = {"addr": "127.0.0.1:0"}
    if tls:
        http["tls"] = {"certificate": str(tls.file), "key": str(tls.key)}
    storage = {"filesystem": {"rootdirectory": str(folder / "storage")}}
    config = {"version": "0.1", "storage": storage, "http": http} | ({"auth": auth} if auth else {})
    folder.mkdir(parents=True)
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    command = ["docker-registry", "serve", str(folder / "config.yml")]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield Registry(_wait_for_address(process, folder / "log"), folder, process.pid)
        finally:
            process.kill()


def _wait_for_address(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while not (match := re.search(r'listening on (127\.0\.0\.1:\d+)[,"]', log.read_text())):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"docker-registry did not start:\n{log.read_text()}")
        time.sleep(0.005)
    return match[1]

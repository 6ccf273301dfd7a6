"""Debian's archive as apt sees it: the signed index, unchanged, and a pool of only the packages asked for."""

import hashlib
import lzma
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from devtools.mirror.debian import SUITE, machine_archives
from devtools.mirror.files import link, publish
from devtools.mirror.sets import Debs

ARCHIVE = "debian"
ARCHITECTURES = ("amd64", "arm64")
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# These leave an index as it came, so that the signed release file still describes it.
KEEP_XZ = ("--option=Acquire::GzipIndexes=true", "--option=Acquire::IndexTargets::deb::Packages::KeepCompressedAs=xz")


@dataclass(frozen=True)
class Apt:
    """apt with the machine's network settings, but with its own sources, lists and status in `state`."""

    state: Path

    def update(self, source: str, *options: str) -> None:
        for folder in ("lists/partial", "archives/partial", "empty"):
            (self.state / folder).mkdir(parents=True, exist_ok=True)
        (self.state / "status").touch()
        (self.state / "sources.list").write_text(f"{source}\n")
        self.get("update", "--error-on=any", *options)

    def get(self, *arguments: str) -> str:
        settings = {
            "Dir::Etc::SourceList": self.state / "sources.list",
            "Dir::Etc::SourceParts": self.state / "empty",
            "Dir::Etc::Preferences": self.state / "empty" / "preferences",
            "Dir::Etc::PreferencesParts": self.state / "empty",
            "Dir::State": self.state,
            "Dir::State::status": self.state / "status",
            "Dir::Cache": self.state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Debug::NoLocking": "true",
            "APT::Install-Recommends": "false",
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
        }
        options = [f"--option={name}={value}" for name, value in settings.items()]
        return subprocess.check_output(["apt-get", "-qq", *options, *arguments], text=True)


def add_debs(mirror: Path, state: Path, requests: Iterable[Debs]) -> None:
    apt = Apt(state / "apt")
    dists = mirror / ARCHIVE / "dists" / SUITE
    if not (dists / "InRelease").exists():
        _add_index(apt, dists)
    for request in requests:
        _add_to_pool(apt, request, mirror / ARCHIVE)


def _add_index(apt: Apt, dists: Path) -> None:
    archives = machine_archives()
    if not archives:
        raise SystemExit("error: this machine's apt has no Debian archive to mirror; add one to its sources")
    apt.update(f"deb [arch={','.join(ARCHITECTURES)} signed-by={KEYRING}] {archives[0]} {SUITE} main", *KEEP_XZ)
    lists = apt.state / "lists"
    for architecture in ARCHITECTURES:
        index = dists / "main" / f"binary-{architecture}" / "Packages.xz"
        (fetched,) = lists.glob(f"*_binary-{architecture}_Packages.xz")
        content = fetched.read_bytes()
        publish(index, content)
        link(index, index.parent / "by-hash" / "SHA256" / hashlib.sha256(content).hexdigest())
        # apt seeks in its lists, which takes minutes in xz.
        fetched.with_suffix("").write_bytes(lzma.decompress(content))
        fetched.unlink()
    publish(dists / "InRelease", next(lists.glob("*_InRelease")).read_bytes())


def _add_to_pool(apt: Apt, request: Debs, archive: Path) -> None:
    with tempfile.TemporaryDirectory(dir=apt.state) as name:
        downloads = Path(name)
        (downloads / "partial").mkdir()
        downloads.chmod(0o755)  # Run as root, apt downloads as a user of its own.
        install = ["install", f"--option=Dir::Cache::Archives={downloads}", *request.packages]
        install += [f"--option=APT::{key}={request.architecture}" for key in ("Architecture", "Architectures")]
        wanted = {}
        for line in apt.get(*install, "--print-uris").splitlines():
            url, file_name, *_ = line.split()
            wanted[file_name] = archive / "pool" / unquote(url.strip("'")).rpartition("/pool/")[2]
            if wanted[file_name].exists():
                link(wanted[file_name], downloads / file_name)
        apt.get(*install, "--download-only")
        for file_name, place in wanted.items():
            link(downloads / file_name, place)

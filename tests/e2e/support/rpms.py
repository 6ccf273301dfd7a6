"""Builds rpms and their repositories with rpmbuild, rpmsign, createrepo_c and gpg."""

import atexit
import functools
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from support.entries import PACKAGED_MTIME, Directory, File, Hardlink, Symlink, as_entries
from support.runner import SYSTEM_PATH, output_of

RELATIONS = ("requires", "provides", "conflicts", "obsoletes", "recommends")
BUILD_MACROS = {
    "_build_id_links": "none",
    "_buildhost": "builder",
    "_rpmfilename": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
    "_binary_payload": "w1.gzdio",
    "__os_install_post": "%{nil}",
    "__spec_install_post": "%{nil}",
}


@functools.cache
def _scratch():
    # gpg's sockets need a shorter path than a test's own folder has.
    folder = Path(tempfile.mkdtemp(prefix="rigup-", dir="/tmp"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def rpm_tool(*command, **options):
    """Runs one of rpm's tools, away from the user's macros and database."""
    return output_of(*command, env={"PATH": SYSTEM_PATH, "HOME": str(_scratch()), "LANG": "C.UTF-8"}, **options)


class Signer:
    def __init__(self, name):
        self.name = name
        self.home = _scratch() / name
        self.home.mkdir(mode=0o700)
        atexit.register(rpm_tool, "gpgconf", "--homedir", self.home, "--kill", "all")
        self._gpg("--passphrase", "", "--quick-generate-key", name, "rsa2048", "sign", "never")
        self.key = self._gpg("--export", "--armor")

    def _gpg(self, *args):
        return rpm_tool("gpg", "--batch", "--yes", "--homedir", self.home, *args)

    def sign_file(self, file):
        self._gpg("--detach-sign", "--armor", file)

    def sign_packages(self, files, *options):
        macros = {"_gpg_name": self.name, "_gpg_path": self.home, "__gpg": shutil.which("gpg")}
        rpm_tool("rpmsign", *_defines(macros), "--addsign", *options, *files)


_signers = functools.cache(Signer)


def signer(name="vendor"):
    return _signers(name)


@dataclass
class Hole:
    """A file of zeros that takes no space."""

    size: int


@dataclass
class Rpm:
    """`version` is `[epoch:]version-release`. `marks` go before files in %files, and `scripts` are by section."""

    name: str
    version: str = "1.0-1"
    arch: str = "x86_64"
    requires: Sequence[str] = ()
    provides: Sequence[str] = ()
    conflicts: Sequence[str] = ()
    obsoletes: Sequence[str] = ()
    recommends: Sequence[str] = ()
    files: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)
    scripts: dict = field(default_factory=dict)

    @property
    def file_name(self):
        return f"{self.name}-{self.version.rpartition(':')[2]}.{self.arch}.rpm"

    @property
    def nevra(self):
        return f"{self.name}-{'' if ':' in self.version else '0:'}{self.version}.{self.arch}"

    def spec_lines(self):
        epoch, _, rest = self.version.rpartition(":")
        version, release = rest.split("-")
        yield from (f"%package -n {self.name}", f"Version: {version}", f"Release: {release}", "Summary: A package")
        yield from ("AutoReqProv: no", f"Epoch: {epoch}" if epoch else "")
        yield "BuildArch: noarch" if self.arch == "noarch" else ""
        yield from (f"{kind}: {each}" for kind in RELATIONS for each in getattr(self, kind))
        yield f"%description -n {self.name}"
        for section, body in self.scripts.items():
            yield f"%{section} -n {self.name}\n{body.replace('%', '%%')}"
        yield f"%files -n {self.name}"
        for path, entry in self.files.items():
            yield f'{"%dir" if isinstance(entry, Directory) else ""} {self.marks.get(path, "")} "/{path}"'


def _defines(macros):
    return [f"--define={name} {value}" for name, value in macros.items()]


def _write_tree(root, files):
    root.mkdir()
    for path, entry in as_entries(files).items():
        target = root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        match entry:
            case File():
                target.write_bytes(entry.data)
                target.chmod(entry.mode)
            case Hole(size):
                target.touch()
                os.truncate(target, size)
            case Symlink(text):
                target.symlink_to(text)
            case Hardlink(other):
                target.hardlink_to(root / other)
            case Directory():
                target.mkdir(exist_ok=True)
                target.chmod(0o755)
    for path in files:
        os.utime(root / path, (PACKAGED_MTIME, PACKAGED_MTIME), follow_symlinks=False)


def _batches(packages):
    """Groups that can be the parts of one spec, since rpmbuild takes longer to start than to pack."""
    batches = []
    for package in packages:
        arch = "x86_64" if package.arch == "noarch" else package.arch
        claims = {package.name, *(f"/{path}" for path in package.files)}
        batch = next((each for each in batches if each[0] == arch and not each[1] & claims), None)
        if batch is None:
            batches.append(batch := (arch, set(), []))
        batch[1].update(claims)
        batch[2].append(package)
    return [(arch, members) for arch, _, members in batches]


def build_rpms(folder, packages, **macros):
    folder.mkdir(parents=True, exist_ok=True)
    for arch, members in _batches(packages):
        with tempfile.TemporaryDirectory(dir=_scratch()) as name:
            top = Path(name)
            _write_tree(top / "tree", {path: entry for each in members for path, entry in each.files.items()})
            lines = ["Name: sources", "Version: 1", "Release: 1", "Summary: Sources", "License: MIT", "%description"]
            lines += [line for each in members for line in each.spec_lines()]
            lines += ["%install", f"cp -a {top}/tree/. %{{buildroot}}"]
            (top / "spec").write_text("\n".join(lines) + "\n")
            defines = _defines(BUILD_MACROS | {"_topdir": top, "_tmppath": top, "_rpmdir": folder} | macros)
            rpm_tool("rpmbuild", "-bb", "--quiet", "--nodeps", f"--target={arch}", *defines, top / "spec")
    return [folder / each.file_name for each in packages]


def module(name, stream, packages, requires=None, version=1, context="c0ffee"):
    data = {
        "name": name,
        "stream": stream,
        "version": version,
        "context": context,
        "arch": "x86_64",
        "summary": "A module",
        "description": "A module",
        "license": {"module": ["MIT"]},
        "dependencies": [{"requires": {"platform": ["el8"]} | (requires or {})}],
        "artifacts": {"rpms": [each.nevra for each in packages]},
    }
    return {"document": "modulemd", "version": 2, "data": data}


def default_stream(name, stream):
    return {"document": "modulemd-defaults", "version": 1, "data": {"module": name, "stream": stream}}


class RpmRepository:
    def __init__(self, folder):
        self.folder = folder
        self.repomd = folder / "repodata/repomd.xml"

    def publish(self, *packages, modules=(), **macros):
        """Adds packages, which are not signed, and writes an index that is."""
        files = build_rpms(self.folder, packages, **macros)
        if modules:
            (self.folder / "modules.yaml").write_text(
                yaml.safe_dump_all(modules, explicit_start=True, explicit_end=True)
            )
        self.index()
        return files

    def index(self, *options, signed_by="vendor"):
        shutil.rmtree(self.repomd.parent, ignore_errors=True)
        rpm_tool("createrepo_c", "--quiet", "--no-database", *options, self.folder)
        if signed_by:
            signer(signed_by).sign_file(self.repomd)

"""A configured Debian root and a sysroot, beside mmdebstrap."""

import hashlib
import re
import tarfile
from collections.abc import Callable, Iterable
from pathlib import Path

from devtools.bench.contests import Arena, Contest, Contestant
from devtools.bench.measure import BenchError, Command
from devtools.bench.rigup import BINARY, write_project
from devtools.mirror.apt import ARCHIVE, KEYRING
from devtools.mirror.debian import SUITE
from devtools.mirror.sets import DEBIAN_BUILD_TOOLS
from devtools.oci import Layout, open_layer

STATUS = "var/lib/dpkg/status"
# Without it mmdebstrap would also install and run the usrmerge converter.
MERGED_USR = "--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr"
APT = {"packages": list(DEBIAN_BUILD_TOOLS), "repos": [{"url": ARCHIVE, "suite": SUITE, "components": ["main"]}]}


def _mmdebstrap(variant: str, *more: str) -> Callable[[Arena], Command]:
    """It writes a folder, its quickest output."""
    options = ["--quiet", f"--variant={variant}", f"--include={','.join(DEBIAN_BUILD_TOOLS)}", "--skip=output/dev"]
    source = f"deb [signed-by={KEYRING}] {{}}/{ARCHIVE} {SUITE} main"
    return lambda arena: ["mmdebstrap", *options, *more, SUITE, arena.output, source.format(arena.server)]


def _rigup(command: str, recipe: dict[str, object], result: Callable[[Arena], frozenset[str]]) -> dict[str, Contestant]:
    """From a lock, and with locking inside the time, since mmdebstrap also reads the index and solves."""

    def unlocked(arena: Arena) -> None:
        write_project(arena, recipe)
        (arena.folder / "rigup.lock").unlink(missing_ok=True)

    def locked(arena: Arena) -> None:
        write_project(arena, recipe)
        if not (arena.folder / "rigup.lock").exists():
            arena.execute(BINARY, "lock")
            arena.clear(keep_cache=False)
            write_project(arena, recipe)

    return {
        "rigup": Contestant(lambda arena: [BINARY, command, "--frozen", "-o", arena.output], result, locked),
        "rigup+lock": Contestant(lambda arena: [BINARY, command, "-o", arena.output], result, unlocked),
    }


def _configured(status: str, paths: Iterable[str]) -> frozenset[str]:
    """Every package's state and version, and every path under /usr, which includes what the scripts made."""
    packages = [dict(re.findall(r"^(\S+): (.*)", stanza, re.MULTILINE)) for stanza in status.strip().split("\n\n")]
    if missing := set(DEBIAN_BUILD_TOOLS) - {package["Package"] for package in packages}:
        raise BenchError(f"the root lacks {', '.join(sorted(missing))}")
    states = (f"{package['Package']} {package['Version']} {package['Status']}" for package in packages)
    return frozenset((*states, *(path for path in paths if path.startswith("usr/"))))


def _configured_folder(arena: Arena) -> frozenset[str]:
    paths = (str(path.relative_to(arena.output)) for path in arena.output.rglob("*"))
    return _configured((arena.output / STATUS).read_text(), paths)


def _configured_image(arena: Arena) -> frozenset[str]:
    layout = Layout(arena.output)
    status, paths = "", set()
    for layer in layout.read(layout.tags()["latest"])["layers"]:
        with open_layer(layout.blob(layer)) as archive:
            for member in archive:
                path = Path(member.name)
                if path.name.startswith(".wh."):
                    paths.discard(str(path.with_name(path.name.removeprefix(".wh."))))
                    continue
                paths.add(str(path))
                if str(path) == STATUS:
                    status = _text_of(archive, member)
    return _configured(status, paths)


def _text_of(archive: tarfile.TarFile, member: tarfile.TarInfo) -> str:
    content = archive.extractfile(member)
    return content.read().decode() if content else ""


def _extracted(arena: Arena) -> frozenset[str]:
    """The hash of every file under /usr, wherever a merged /usr puts it. Linker scripts are rigup's to rewrite."""
    found = set()
    for path in arena.output.rglob("*"):
        name = re.sub(r"^(?=(bin|sbin|lib|lib64)/)", "usr/", str(path.relative_to(arena.output)))
        if name.startswith("usr/") and path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            is_script = content.startswith(b"/* GNU ld script")
            found.add(name if is_script else f"{name} {hashlib.sha256(content).hexdigest()[:12]}")
    if not any(name.startswith("usr/include/python3") for name in found):
        raise BenchError("the sysroot lacks Python's headers")
    return frozenset(found)


_ROOT = _rigup("image", {"base": "scratch", "apt": APT}, _configured_image) | {
    "mmdebstrap": Contestant(_mmdebstrap("apt", MERGED_USR), _configured_folder)
}
_SYSROOT = _rigup("sysroot", {"apt": APT}, _extracted) | {"mmdebstrap": Contestant(_mmdebstrap("extract"), _extracted)}
CONTESTS = [
    Contest("debian/root", _ROOT, ("debian",)),
    Contest("debian/sysroot-cold", _SYSROOT, ("debian",)),
    Contest("debian/sysroot-warm", _SYSROOT, ("debian",), warm=True),
]

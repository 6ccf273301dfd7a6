"""Copies the program with the libraries that it needs beyond glibc, freed of the build environment."""

import os
import platform
import re
import subprocess
from pathlib import Path

from release.elf import Elf

GLIBC = re.compile(r"(ld-linux-.*|lib(c|dl|m|pthread|resolv|rt|util))\.so\.\d+")
# The program loads these as a SharedLibrary.
LOADED_LATER = ("libcurl.so.4", "libsqlite3.so.0")
# In a manylinux wheel libstdc++ and its symbol versions are the system's, so a copy needs names of its own.
# That also leaves the system's to any C++ plugin that glibc loads to resolve names.
PRIVATE_NAMES = {"libstdc++.so": "libc++rig.so", "GLIBCXX_": "RIGUPXX_", "CXXABI_": "RIGABI_"}
# Shorter than any path that ends in /build/env.
NOWHERE = b"/nowhere"


def bundle(program: Path, environment: Path, folder: Path) -> list[str]:
    """Adjusts `program`, and fills `folder`. Returns the libraries' paths in the environment."""
    names = _closure(program, environment / "lib")
    folder.mkdir(parents=True)
    _make_portable(program, environment)
    for name in names:
        copy = folder / _private_name(name)
        copy.write_bytes((environment / "lib" / name).read_bytes())
        if ".debug_info" in Elf(copy.read_bytes()).sections:
            strip = environment / f"bin/{platform.machine()}-conda-linux-gnu-strip"
            subprocess.run([strip, "--strip-unneeded", copy], check=True)
        _make_portable(copy, environment)
    return [str((environment / "lib" / name).resolve().relative_to(environment)) for name in names]


def _closure(program: Path, folder: Path) -> list[str]:
    found: set[str] = set()
    waiting = [*Elf(program.read_bytes()).needed(), *LOADED_LATER]
    while waiting:
        name = waiting.pop()
        if name not in found and not GLIBC.fullmatch(name):
            found.add(name)
            waiting += Elf((folder / name).read_bytes()).needed()
    return sorted(found)


def _private_name(name: str) -> str:
    for old, new in PRIVATE_NAMES.items():
        name = name.replace(old, new)
    return name


def _make_portable(file: Path, environment: Path) -> None:
    elf = Elf(_without_prefix(file.read_bytes(), os.fsencode(environment)))
    elf.rename(PRIVATE_NAMES)
    file.write_bytes(elf.content)


def _without_prefix(content: bytes, prefix: bytes) -> bytes:
    """OpenSSL and Kerberos would load settings and plugins from there, where another machine's user may write."""

    def replace(string: re.Match[bytes]) -> bytes:
        return string[0].replace(prefix, NOWHERE).ljust(len(string[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*", replace, content)

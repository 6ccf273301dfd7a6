"""Packs a finished build as a tarball and a wheel, each with its checksum, and prints their paths."""

import argparse
import hashlib
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from release.archives import Member, members_of, write_tarball, write_wheel
from release.project import ROOT, version


def installed_tree(build: Path) -> list[Member]:
    with tempfile.TemporaryDirectory() as name:
        install: list[str | Path] = [ROOT / "build/env/bin/cmake", "--install", build, "--prefix", "/"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "DESTDIR": name})
        return members_of(Path(name), Path(name).rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="CMake's build folder")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    output: Path = arguments.output.resolve()

    tree, machine = installed_tree(arguments.build), platform.machine()
    output.mkdir(parents=True, exist_ok=True)
    # scripts/action expects these names.
    stem = f"rigup-{version()}-linux-{machine}"
    tarball = output / f"{stem}.tar.gz"
    write_tarball(tarball, stem, tree)
    for file in (tarball, write_wheel(output, machine, tree)):
        Path(f"{file}.sha256").write_text(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n")
        print(file)


main()

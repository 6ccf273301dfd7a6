"""Lays out an installed rigup in a new folder. cmake/install.cmake runs this."""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

from release import libraries, licenses
from release.manual import manual_page
from release.project import ROOT

COMPLETIONS = {
    "bash": "share/bash-completion/completions/rigup",
    "fish": "share/fish/vendor_completions.d/rigup.fish",
    "zsh": "share/zsh/site-functions/_rigup",
}


def lay_out(tree: Path, built: Path, environment: Path | None) -> None:
    program, documents = tree / "bin/rigup", tree / "share/doc/rigup"
    _write(program, built.read_bytes())
    program.chmod(0o755)
    _write(documents / "LICENSE", (ROOT / "LICENSE").read_bytes())
    if environment is not None:
        environment = environment.resolve()
        bundled = libraries.bundle(program, environment, tree / "libexec/rigup")
        licenses.collect(environment, bundled, documents / "licenses")

    def rigup(*arguments: str) -> str:
        return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True, env={}).stdout

    _write(tree / "share/man/man1/rigup.1", manual_page(rigup).encode())
    for shell, path in COMPLETIONS.items():
        _write(tree / path, rigup("completions", shell).encode())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("--bundle", type=Path, metavar="ENVIRONMENT", help="take the libraries along from there")
    arguments = parser.parse_args()
    os.umask(0o022)
    arguments.tree.mkdir()
    try:
        lay_out(arguments.tree, arguments.program, arguments.bundle)
    except BaseException:
        shutil.rmtree(arguments.tree)
        raise


if __name__ == "__main__":
    main()

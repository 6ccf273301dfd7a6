"""The PEP 517 hooks. They run in the user's Python, which may be old; scripts/package brings its own."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from release.archives import Member, members_of, write_tarball
from release.project import ROOT, python_metadata, version


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    # pip isolates a build through PYTHONPATH, which would break a conda that is written in Python.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    made = subprocess.check_output([ROOT / "scripts/package"], env=variables, text=True).splitlines()
    wheel = next(Path(path) for path in made if path.endswith(".whl"))
    shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    members = [Member("PKG-INFO", python_metadata()), *members_of(ROOT, (ROOT / name for name in tracked))]
    stem = f"rigup-{version()}"
    write_tarball(Path(sdist_directory, f"{stem}.tar.gz"), stem, members)
    return f"{stem}.tar.gz"

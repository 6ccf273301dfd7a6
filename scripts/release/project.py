"""The project's name, version and description, as releases state them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUMMARY = "Provisions build toolchains"


def version() -> str:
    return str(re.findall(r"^project\(rigup VERSION ([0-9.]+)", (ROOT / "CMakeLists.txt").read_text(), re.M)[0])


def python_metadata() -> bytes:
    headers = (
        "Metadata-Version: 2.1",
        "Name: rigup",
        f"Version: {version()}",
        f"Summary: {SUMMARY}",
        "License: Apache-2.0",
        "Classifier: Operating System :: POSIX :: Linux",
        "Description-Content-Type: text/markdown",
    )
    return "\n".join((*headers, "\n")).encode() + (ROOT / "README.md").read_bytes()

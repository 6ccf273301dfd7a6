"""Where the checkout keeps what the scripts make."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
TOOLS = BUILD / "tools"
MIRROR = Path(os.environ.get("RIGUP_MIRROR") or BUILD / "mirror").resolve()


def tool(name: str) -> Path:
    return TOOLS / "bin" / name

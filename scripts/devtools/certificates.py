"""Throwaway TLS certificates for servers on loopback."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from devtools.paths import tool


@dataclass(frozen=True)
class Certificate:
    file: Path
    key: Path


def make_authority(folder: Path) -> Certificate:
    return _make(folder / "ca", "-subj", "/CN=rigup test CA", "-addext", "keyUsage=critical,keyCertSign")


def make_loopback_certificate(folder: Path, authority: Certificate) -> Certificate:
    return _make(
        folder / "server",
        *("-subj", "/CN=localhost", "-CA", authority.file, "-CAkey", authority.key),
        *("-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
        *("-addext", "basicConstraints=critical,CA:FALSE"),
    )


def _make(stem: Path, *options: str | Path) -> Certificate:
    made = Certificate(stem.with_suffix(".pem"), stem.with_suffix(".key"))
    request = ["req", "-x509", "-days", "30", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run(
        [tool("openssl"), *request, "-out", made.file, "-keyout", made.key, *options], check=True, capture_output=True
    )
    return made

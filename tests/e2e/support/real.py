"""What the tests of real packages share."""

import re
from pathlib import Path

import pytest

from devtools.mirror.fill import STATE
from support.runner import EXAMPLES, output_of


def require_mirrored(*names):
    if missing := [name for name in names if not (STATE / f"{name}.filled").exists()]:
        pytest.skip(f"the mirror lacks packages: run scripts/mirror {' '.join(missing)}")


def assert_builds_a_kernel(rigup, series):
    """The host may have a CUDA of its own, so every tool and header used is traced to the prefix."""
    source, program = EXAMPLES / "cuda/saxpy.cu", rigup.project / "saxpy"
    assert rigup.run("sh", "-c", "command -v nvcc") == f"{rigup.prefix}/bin/nvcc\n"
    assert f"release {series}" in rigup.run("nvcc", "--version")

    options = ["-v", "-arch=sm_89", "-MD", "-MF", "saxpy.d", "-Xlinker", "--trace"]
    done = rigup.ok("run", "--prefix", rigup.prefix, "--", "nvcc", *options, source, "-o", program)
    assert re.search(rf"_HERE_={re.escape(str(rigup.prefix))}/", done.stderr)
    headers = re.findall(r"(?<!\S)/\S+", (rigup.project / "saxpy.d").read_text())
    libraries = re.findall(r"(?<!\S)/\S+\.(?:a|so[.\d]*)$", done.stdout, re.MULTILINE)
    assert any(path.endswith("/cuda_runtime.h") for path in headers)
    assert any("libcudart" in path for path in libraries)
    used = {Path(path).resolve() for path in (*headers, *libraries)} - {source, program}
    assert not [path for path in used if not path.is_relative_to(rigup.prefix)]
    assert ".nv_fatbin" in output_of(next(rigup.prefix.glob("bin/*-readelf")), "--sections", "--wide", program)

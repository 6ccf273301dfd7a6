"""A real nvcc through the redist path, from conda-forge's packages put back in NVIDIA's layout."""

import subprocess
import tarfile
import zipfile

import pytest
import zstandard

from devtools.mirror.conda import MIRRORED
from devtools.paths import MIRROR
from support.cuda import CUDA_HOME_PATHS, TARGET, Redist
from support.entries import File, Symlink
from support.real import assert_builds_a_kernel

CONDA_PACKAGES = {
    "cuda_nvcc": [
        "cuda-nvcc-tools",
        "cuda-nvcc-dev_linux-64",
        "cuda-crt-tools",
        "cuda-crt-dev_linux-64",
        "cuda-nvvm-tools",
    ],
    "cuda_cudart": [
        "cuda-cudart_linux-64",
        "cuda-cudart-dev_linux-64",
        "cuda-cudart-static_linux-64",
        "cuda-driver-dev_linux-64",
    ],
    "cuda_cccl": ["cuda-cccl_linux-64"],
}
# conda-forge patches the profile. NVIDIA's own finds headers and lib64 beside bin.
STOCK_PROFILE = """
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
LD_LIBRARY_PATH += $(TOP)/lib:
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)/stubs"
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"
"""


def flattened_files(package):
    """Moves everything up from the target folder, and drops the links that led in and out of it."""
    path = max((MIRROR / MIRRORED).glob(f"*/*/{package}-12.9.*.conda"))
    with (
        zipfile.ZipFile(path) as outer,
        zstandard.open(outer.open(f"pkg-{path.stem}.tar.zst")) as stream,
        tarfile.open(fileobj=stream, mode="r|") as archive,
    ):
        for member in archive:
            name = member.name.removeprefix(f"{TARGET}/")
            if member.isfile() and not name.startswith("info/"):
                yield name, File(archive.extractfile(member).read(), member.mode)
            elif member.issym() and "/" not in member.linkname and name != "lib64":
                yield name, Symlink(member.linkname)


def fast_xz(data):
    return subprocess.run(["xz", "-0", "-T0"], input=data, capture_output=True, check=True).stdout


def repacked_components():
    components = {
        component: {path: entry for package in packages for path, entry in flattened_files(package)}
        for component, packages in CONDA_PACKAGES.items()
    }
    components["cuda_nvcc"]["bin/nvcc.profile"] = STOCK_PROFILE
    return components


@pytest.mark.real("reference", "cuda-extra")
def test_nvcc_from_redist_archives_compiles_and_links(rigup, site):
    Redist(site.root / "nvidia").release("12.9.1", repacked_components(), compress=fast_xz)
    prefix = rigup.install("gcc: 13\ncuda: {version: 12.9.1, from: nvidia}")
    assert not [name for name in rigup.lock().packages() if name.startswith("cuda-nvcc")]
    assert all((prefix / path).exists() for path in CUDA_HOME_PATHS)
    assert_builds_a_kernel(rigup, "12.9")

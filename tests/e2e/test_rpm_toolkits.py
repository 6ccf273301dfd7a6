"""CUDA and ROCm from stand-ins for their makers' rpm repositories."""

from pathlib import Path

import pytest

from support.cuda import CUDA_HOME_PATHS, compiler_packages
from support.rpm_bases import BASEOS, publish_almalinux
from support.rpm_vendors import ROCM_HOME, cuda_rpms, publish_nvidia, publish_rocm, rocm_rpms
from support.rpms import Rpm, RpmRepository
from support.runner import AS_USER

CUDA = "cuda: {version: 11.3, from: dnf, packages: [nvcc, cublas-dev, cudnn 8]}"
ROCM = "rocm: {version: 6.4.2, packages: [hip-dev, rocblas-dev], arch: [gfx90a]}"


def publish_two_releases(site, distribution):
    releases = cuda_rpms("11.3", "11.3.109", ["8.2.0.53", "8.2.1.32"]) + cuda_rpms("11.8", "11.8.89", ["8.9.7.29"])
    publish_nvidia(site.root / "nvidia", distribution, *releases)


@pytest.fixture
def almalinux(rigup, site, base, tmp_path):
    """Its repository has a compiler, and a hipcc of a higher version than AMD's."""
    publish_almalinux(base, tmp_path / "root")
    RpmRepository(site.root / "almalinux" / BASEOS).publish(Rpm("gcc-c++", "8.5.0-1"), Rpm("hipcc", "5.7.1-3"))
    rigup.set_sources(almalinux=f"{site.url}/almalinux")
    return f"base: {base.reference}\n"


@pytest.fixture
def rocm(rigup, site):
    publish_rocm(site.root / "rocm", *rocm_rpms())
    rigup.set_sources(rocm=f"{site.url}/rocm")


def test_old_cuda_goes_into_a_prefix_without_root(rigup, site, channel):
    publish_two_releases(site, "rhel7")
    channel.publish(*compiler_packages())
    rigup.wrapper = AS_USER
    versions = rigup.lock(CUDA).versions()
    assert versions["libcudnn8-devel"] == versions["libcudnn8"] == "8.2.1.32-1.cuda11.3"
    assert not [name for name in versions if "11-8" in name or name == "cuda-drivers"]

    prefix = rigup.install()
    home = Path(rigup.variables()["CUDA_HOME"])
    assert home.resolve() == prefix / "usr/local/cuda-11.3"
    for path in (*CUDA_HOME_PATHS, "include/cublas.h", "lib64/libcublas.so", "include/cudnn.h", "lib64/libcudnn.so"):
        assert (home / path).resolve(strict=True).is_relative_to(prefix)
    assert rigup.run("nvcc") == "release 11.3, V11.3.109\n"


def test_cuda_goes_onto_a_base(rigup, site, almalinux):
    publish_two_releases(site, "rhel8")
    assert "gcc-c++" in rigup.lock(almalinux + "gcc: system\n" + CUDA).versions()
    paths = " ".join(f"$CUDA_HOME/{path}" for path in CUDA_HOME_PATHS)
    checks = f"ls {paths} /usr/local/cuda/bin/nvcc /usr/include/cudnn.h >&2 && rpm -Va && nvcc"
    assert rigup.ok("run", "--", "sh", "-c", checks).stdout == "release 11.3, V11.3.109\n"


def test_whole_toolkit_brings_no_driver(rigup, site, almalinux):
    publish_nvidia(site.root / "nvidia", "rhel8", *cuda_rpms("11.8", "11.8.89"))
    versions = rigup.lock(almalinux + "gcc: system\ncuda: {version: 11.8, from: dnf, packages: [toolkit]}").versions()
    assert "libcufft-devel-11-8" in versions
    assert "cuda-drivers" not in versions


@pytest.mark.usefixtures("rocm")
def test_rocm_goes_into_a_prefix(rigup):
    rigup.wrapper = AS_USER
    prefix = rigup.install(ROCM)
    variables = rigup.variables()
    assert (variables["ROCM_PATH"], variables["PYTORCH_ROCM_ARCH"]) == (f"{prefix}/{ROCM_HOME}", "gfx90a")
    assert (prefix / ROCM_HOME / "lib/librocblas.so").exists()
    assert rigup.run("hipcc") == "HIP version: 6.4.43484\n"


@pytest.mark.usefixtures("rocm")
def test_amd_outranks_the_distribution(rigup, almalinux):
    assert rigup.lock(almalinux + ROCM).versions()["hipcc"] == "1.1.1.60402-120.el8"
    checks = "ls $ROCM_PATH/include/hip/hip_runtime.h >&2 && hipcc"
    assert rigup.ok("run", "--", "sh", "-c", checks).stdout == "HIP version: 6.4.43484\n"

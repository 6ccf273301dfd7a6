"""`cuda.from: apt`, against a stand-in for NVIDIA's repository."""

import pytest

from support.cuda import CUDA_HOME_PATHS
from support.debs import DEBIAN_12, UBUNTU_22_04, Deb
from support.images import build
from support.vendor_debs import publish_cuda_debs

pytest_plugins = ["support.debs"]


def recipe(version="12.4", packages="nvcc, cublas-dev", base=None):
    on_base = f"base: {base}\n" if base else ""
    return f"{on_base}gcc: none\ncuda: {{version: {version}, from: apt, packages: [{packages}]}}\n"


@pytest.mark.parametrize(("release", "distribution"), [(DEBIAN_12, "debian12"), (UBUNTU_22_04, "ubuntu2204")])
def test_on_a_base(rigup, site, apt_repo, make_dpkg_base, release, distribution):
    publish_cuda_debs(site, apt_repo.publish().key, distribution)
    image = build(rigup, recipe(base=make_dpkg_base(release=release)))
    assert {"cuda-nvcc-12-4", "libcublas-dev-12-4"} <= set(rigup.lock().versions())
    assert image.variables["CUDA_HOME"] == "/usr/local/cuda-12.4"
    check = f"cd $CUDA_HOME; ls -L {' '.join(CUDA_HOME_PATHS)} include/cublas.h >/dev/null; nvcc"
    assert rigup.ok("run", "--", "sh", "-ec", check).stdout == f"{distribution} 12.4.131\n"


@pytest.mark.parametrize("packages", ["nvcc", "toolkit"])
def test_driver_is_never_brought(rigup, site, apt_repo, make_dpkg_base, packages):
    publish_cuda_debs(site, apt_repo.publish().key, "debian12")
    names = set(rigup.lock(recipe(packages=packages, base=make_dpkg_base())).versions())
    assert "cuda-nvcc-12-4" in names
    assert not names & {"cuda-drivers", "nvidia-kernel-dkms", "cuda-12-4"}


def test_old_cuda_and_cudnn_go_into_a_prefix(rigup, site, apt_keys):
    repo = publish_cuda_debs(site, apt_keys[0], "ubuntu2004", "11.3", ["11.3.109"])
    for version in ("8.2.1.32-1+cuda11.3", "8.9.7.29-1+cuda12.2"):
        header = {"usr/include/cudnn.h": version}
        repo.publish(Deb("libcudnn8", version), Deb("libcudnn8-dev", version, header, f"libcudnn8 (= {version})"))
    rigup.recipe(recipe("11.3", "nvcc, cudnn 8"))
    assert rigup.run("nvcc") == "ubuntu2004 11.3.109\n"
    home = rigup.prefix / "usr/local/cuda-11.3"
    assert rigup.variables()["CUDA_HOME"] == str(home)
    assert not [path for path in CUDA_HOME_PATHS if not (home / path).exists()]
    assert (rigup.prefix / "usr/include/cudnn.h").read_text() == "8.2.1.32-1+cuda11.3"


def test_arm_servers(rigup, site, apt_keys):
    publish_cuda_debs(site, apt_keys[0], "ubuntu2004", machine="sbsa")
    assert rigup.lock(recipe() + "platforms: [linux-aarch64]").packages()["cuda-nvcc-12-4"]["build"] == "arm64"


def test_release_that_the_distribution_lacks(rigup, site, apt_repo, make_dpkg_base):
    publish_cuda_debs(site, apt_repo.publish().key, "debian12")
    rigup.refuses(recipe("12.1", base=make_dpkg_base()), "cuda-nvcc-12-1")

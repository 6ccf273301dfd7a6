"""Locking against NVIDIA's real manifests, which lie beside the checkout rather than in it."""

import json

import pytest

from devtools.paths import ROOT
from support.cuda import compiler_packages

MANIFESTS = ROOT.parent / "shared/data/nvidia"
NVIDIA_PLATFORMS = {"linux-x86_64": "linux-x86_64", "linux-aarch64": "linux-sbsa"}

pytestmark = pytest.mark.skipif(not MANIFESTS.is_dir(), reason=f"NVIDIA's manifests are not in {MANIFESTS}")


def labels(product):
    return sorted(path.stem.removeprefix("redistrib_") for path in MANIFESTS.glob(f"{product}/redist/*.json"))


def manifest(product, label):
    return json.loads((MANIFESTS / product / f"redist/redistrib_{label}.json").read_text())


def newest_cuda(major):
    return [label for label in labels("cuda") if label.startswith(f"{major}.")][-1]


@pytest.fixture(autouse=True)
def sources(site, channel):
    (site.root / "nvidia").symlink_to(MANIFESTS)
    channel.publish(*compiler_packages(), *compiler_packages("linux-aarch64"))


def recipe(version, packages, source=", from: nvidia"):
    return f"platforms: {list(NVIDIA_PLATFORMS)}\ncuda: {{version: {version}, packages: [{packages}]{source}}}"


def assert_locked_as_listed(artifact, version, listed):
    assert (artifact["version"], artifact["sha256"], artifact["size"]) == (
        version,
        listed["sha256"],
        int(listed["size"]),
    )
    assert artifact["path"].endswith(listed["relative_path"])


def checked_components(lock, label, platform):
    document = manifest("cuda", label)
    components = {name: each for name, each in lock.packages(platform).items() if each["source"] == "nvidia"}
    for name, artifact in components.items():
        assert_locked_as_listed(artifact, document[name]["version"], document[name][NVIDIA_PLATFORMS[platform]])
    return components.keys()


@pytest.mark.parametrize("label", labels("cuda"))
def test_compiler_and_libraries(rigup, label):
    present = manifest("cuda", label).keys()
    needed = {"cuda_nvcc", "cuda_cudart", "libcusolver", "libcublas", "libcusparse"}
    needed |= {"cuda_cccl", "cccl", "cuda_crt", "libnvvm", "libnvjitlink"} & present
    allowed = {"cuda_nvrtc", "cuda_culibos", "libnvptxcompiler"}
    lock = rigup.lock(recipe(label, "nvcc, cusolver-dev"))
    for platform in NVIDIA_PLATFORMS:
        assert checked_components(lock, label, platform) - allowed == needed


@pytest.mark.parametrize("label", labels("cuda"))
def test_whole_toolkit(rigup, label):
    lock = rigup.lock(recipe(label, "toolkit"))
    for platform in NVIDIA_PLATFORMS:
        names = checked_components(lock, label, platform)
        assert {"cuda_nvcc", "cuda_cupti", "cuda_nvtx", "libcufft", "libcurand", "libnpp"} <= names
        assert not {"nvidia_driver", "nvidia_fs", "fabricmanager", "cuda_compat", "imex"} & names


@pytest.mark.parametrize("label", labels("cudnn"))
def test_cudnn_for_each_cuda_it_has(rigup, label):
    cudnn = manifest("cudnn", label)["cudnn"]
    for major in cudnn["cuda_variant"]:
        lock = rigup.lock(recipe(newest_cuda(major), f"nvcc, cudnn {label}"))
        for platform, key in NVIDIA_PLATFORMS.items():
            assert_locked_as_listed(lock.packages(platform)["cudnn"], cudnn["version"], cudnn[key][f"cuda{major}"])


def test_cudnn_with_no_build_for_this_cuda(rigup):
    rigup.refuses(recipe("11.8.0", "nvcc, cudnn 9.14.0"), "cudnn", "11", "12", "13")


def test_cuda_11_comes_from_nvidia_by_default(rigup):
    assert rigup.lock(recipe("11.8", "nvcc", source="")).versions("linux-x86_64")["cuda_nvcc"] == "11.8.89"

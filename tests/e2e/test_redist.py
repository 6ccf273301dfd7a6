"""CUDA from NVIDIA's own archives, with stand-ins for them."""

import lzma
import subprocess

import pytest

from support.cuda import CUDA_HOME_PATHS, Redist, compiler_packages, redist_components, redist_library
from support.entries import MIB, noise, script
from support.server import flip_byte, replace_body, status


def recipe(version="12.9.1", packages="nvcc"):
    return f"cuda: {{version: {version}, from: nvidia, packages: [{packages}]}}"


def components_in(lock):
    return {name: each for name, each in lock.packages().items() if each["source"] == "nvidia"}


@pytest.fixture(autouse=True)
def redist(site, channel):
    channel.publish(*compiler_packages())
    tree = Redist(site.root / "nvidia")
    for label in ("12.9.0", "12.9.1"):
        tree.release(label)
    return tree


def test_nvcc_brings_what_it_needs(rigup, site):
    lock = rigup.lock("cuda: {version: 12.9.1, from: nvidia}")
    assert components_in(lock).keys() == {"cuda_nvcc", "cuda_cudart", "cuda_cccl"}
    assert {each["kind"] for each in components_in(lock).values()} == {"archive"}
    assert lock.versions()["gcc_linux-64"] == "14.4.0"
    assert site.address not in lock.text
    assert not site.downloads()


@pytest.mark.parametrize(("version", "nvcc"), [("12.9", "12.9.86"), ("12.9.0", "12.9.41")])
def test_release_chosen(rigup, version, nvcc):
    assert rigup.lock(recipe(version)).versions()["cuda_nvcc"] == nvcc


def test_release_newer_than_the_tables(rigup, redist):
    components = redist_components("14.1.50")
    components["cccl"] = components.pop("cuda_cccl")
    redist.release("14.1.0", components | {"cuda_crt": {}, "libnvvm": {}})
    assert {"cuda_nvcc", "cccl", "cuda_crt", "libnvvm"} <= components_in(rigup.lock(recipe("14.1"))).keys()


def test_system_gcc_is_checked_against_cuda(rigup):
    for name in ("gcc", "g++"):
        rigup.write(f"host/{name}", script("echo 15.1.0").content).chmod(0o755)
    rigup.env["PATH"] = f"{rigup.project}/host:{rigup.env['PATH']}"
    rigup.recipe(f"gcc: system\n{recipe()}")
    rigup.fails("run", "--", "true", saying=["gcc", "15", "14"])


def test_libraries_bring_what_they_need(rigup):
    names = components_in(rigup.lock(recipe(packages="cusolver-dev"))).keys()
    assert {"libcusolver", "libcublas", "libcusparse", "libnvjitlink"} <= names
    assert "libcufft" not in names


def test_toolkit_leaves_out_the_driver(rigup):
    names = components_in(rigup.lock(recipe(packages="toolkit"))).keys()
    assert names == redist_components("").keys() - {"nvidia_driver"}


def test_cuda_home_is_as_with_conda(rigup):
    rigup.recipe(recipe(packages="nvcc, cublas-dev"))
    assert "warning" not in rigup.ok("install", "--prefix", rigup.prefix).stderr
    assert rigup.variables()["CUDA_HOME"] == str(rigup.prefix)
    for path in (*CUDA_HOME_PATHS, "include/cublas.h", "lib64/libcublas.so", "nvvm/lib64/libnvvm.so"):
        assert (rigup.prefix / path).exists(), path
    assert rigup.run("nvcc") == "12.9.86\n"
    assert rigup.differences() == []


def test_each_components_licence_is_kept(rigup):
    texts = {path.read_text() for path in rigup.install(recipe()).rglob("LICENSE*")}
    assert texts == {f"The licence of {name}" for name in ("cuda_nvcc", "cuda_cudart", "cuda_cccl")}


def test_pkg_config_files_point_at_the_prefix(rigup):
    (file,) = rigup.install(recipe()).rglob("cudart.pc")
    assert f"cudaroot={rigup.prefix}\n" in file.read_text()


def in_blocks(data):
    return subprocess.run(
        ["xz", "-0", "-T2", "--block-size=256KiB"], input=data, capture_output=True, check=True
    ).stdout


def in_two_streams(data):
    return lzma.compress(data[:1000], preset=0) + lzma.compress(data[1000:], preset=0)


@pytest.mark.parametrize("compress", [in_blocks, in_two_streams])
def test_forms_of_xz(rigup, redist, compress):
    components = redist_components("12.9.86")
    components["cuda_nvcc"]["bin/ptxas"] = noise(2 * MIB)
    redist.release("12.9.1", components, compress=compress)
    assert (rigup.install(recipe()) / "bin/ptxas").read_bytes() == noise(2 * MIB)


@pytest.mark.parametrize(
    ("product", "name", "label"), [("cudnn", "cudnn", "9.14.0"), ("cutensor", "libcutensor", "2.3.0")]
)
def test_other_products_take_the_variant_of_the_toolkit(rigup, redist, product, name, label):
    variants = {
        variant: redist.archive(product, name, label, redist_library(product, f"{product}.h", variant), variant=variant)
        for variant in ("cuda11", "cuda12", "cuda13")
    }
    redist.manifest(product, label, label, {name: variants})
    prefix = rigup.install(recipe(packages=f"nvcc, {product} {label}"))
    assert (prefix / f"lib64/lib{product}.so").read_text() == "cuda12"


def test_older_cutensor_keeps_its_libraries_by_cuda_major(rigup, redist):
    files = {f"lib/{major}/libcutensor.so": major for major in ("11", "12")}
    archive = redist.archive("cutensor", "libcutensor", "2.2.0", files)
    redist.manifest("cutensor", "2.2.0", "2.2.0", {"libcutensor": archive})
    assert (rigup.install(recipe(packages="nvcc, cutensor 2.2.0")) / "lib64/libcutensor.so").read_text() == "12"


def test_relative_path_is_a_url_reference(rigup, site, redist):
    artifacts = redist.release("12.9.1")
    (site.root / "nvidia/pool").mkdir()
    (site.root / "nvidia/cuda/redist" / artifacts["cuda_nvcc"]["relative_path"]).rename(
        site.root / "nvidia/pool/n.tar.xz"
    )
    artifacts["cuda_nvcc"]["relative_path"] = "../../pool/n.tar.xz"
    redist.manifest("cuda", "12.9.1", "12.9.86", artifacts)
    assert (rigup.install(recipe()) / "bin/nvcc").exists()


def test_archive_is_checked_against_the_manifest(rigup, site):
    site.on("*/cuda_nvcc-*", flip_byte(100))
    rigup.recipe(recipe())
    rigup.install_fails(saying=["cuda_nvcc"])
    assert not (rigup.prefix / "bin/nvcc").exists()


@pytest.mark.parametrize(("version", "listed"), [("12.7", "12.8"), ("12.9.7", "12.9.1"), ("11.3", "11.4.2")])
def test_unknown_version_lists_what_exists(rigup, version, listed):
    rigup.refuses(recipe(version), version, listed)


def test_component_that_the_release_lacks(rigup):
    rigup.refuses(recipe(packages="nvcc, npp-dev"), "npp", "12.9.1", "cublas")


@pytest.mark.parametrize("fault", [status(503), replace_body(b"<html>")], ids=["503", "garbled"])
def test_unreadable_manifest_is_no_reason_to_take_an_older_release(rigup, site, fault):
    site.on("*/redistrib_12.9.1.json", fault)
    rigup.refuses(recipe("12.9"), "redistrib_12.9.1.json")

"""The gcc and cuda keys, against stand-ins for conda-forge's packages."""

from pathlib import Path

import pytest

from support.cuda import CUDA_HOME_PATHS, RELEASES, publish_cuda
from support.runner import output_of


@pytest.fixture(autouse=True)
def cuda(channel):
    publish_cuda(channel)


def test_gcc_brings_both_compilers_under_their_usual_names(rigup):
    rigup.recipe("gcc: 13")
    assert rigup.lock().versions() == {"gcc_linux-64": "13.4.0", "gxx_linux-64": "13.4.0", "sysroot_linux-64": "2.28"}
    variables = rigup.variables()
    for program in ("gcc", "g++", "cc", "c++", variables["CC"], variables["CXX"]):
        assert rigup.run(program) == "13.4.0\n"
    assert "CUDA_HOME" not in variables


@pytest.mark.parametrize(("glibc", "sysroot"), [("2.17", "2.17"), ("2.34", "2.28"), ("2.39", "2.39")])
def test_sysroot_is_no_newer_than_glibc(rigup, glibc, sysroot):
    assert rigup.lock(f"gcc: 13\nglibc: {glibc}").versions()["sysroot_linux-64"] == sysroot


@pytest.mark.parametrize(("version", "gcc"), [("12.1", "12"), ("12.6", "13"), ("12.9", "14"), ("13.0", "15")])
@pytest.mark.parametrize("line", ["", "gcc: auto"])
def test_gcc_is_the_newest_that_cuda_accepts(rigup, version, gcc, line):
    versions = rigup.lock(f"cuda: {{version: {version}}}\n{line}").versions()
    assert versions["gcc_linux-64"] == versions["gxx_linux-64"] == f"{gcc}.4.0"


def test_gcc_too_new_for_cuda_is_refused_before_any_download(rigup, site):
    rigup.recipe("gcc: 13\ncuda: {version: 12.1}")
    rigup.install_fails(saying=["gcc", "13", "cuda", "12.1", "hint:"])
    assert not site.requests


def test_gcc_too_new_for_cuda_cannot_come_in_as_a_conda_package(rigup):
    rigup.refuses("cuda: {version: 12.1}\nconda: [gxx_linux-64=13]", "gxx_linux-64=13", "CUDA 12.1", "<13")


def test_cuda_newer_than_the_tables_works(rigup):
    assert rigup.lock("cuda: {version: 14.1, arch: [15.0]}").versions()["cuda-nvcc"] == "14.1.50"
    assert rigup.lock("cuda: {version: 14.1}\ngcc: 16").versions()["gcc_linux-64"] == "16.4.0"


def test_cuda_driver_comes_from_the_recipe_not_the_host(rigup, channel):
    for version, depends in {"1": [], "2": ["__cuda >=12"], "3": ["__cuda >=13"]}.items():
        channel.add("app", version, depends=depends)
    rigup.env["CONDA_OVERRIDE_CUDA"] = "13.0"
    assert rigup.lock("conda: [app]\ncuda: {version: 12.9}").versions()["app"] == "2"
    assert rigup.lock("conda: [app]").versions()["app"] == "1"


def test_system_tools_are_not_installed(rigup):
    assert rigup.lock("gcc: system\npython: system").artifacts == {}


def test_default_is_nvcc_and_what_it_needs(rigup):
    names = rigup.lock("cuda: 12.9").versions().keys()
    assert {"cuda-version", "cuda-nvcc", "cuda-cudart-dev"} <= names
    assert not [name for name in names if name.startswith("libcu")]


@pytest.mark.parametrize(
    ("word", "packages"),
    [
        ("cublas-dev", {"libcublas-dev"}),
        ("cublas", {"libcublas"}),
        ("nvrtc-dev", {"cuda-nvrtc-dev"}),
        ("toolkit", {"cuda-nvcc", "libcufft-dev", "libcurand-dev"}),
    ],
)
def test_vocabulary(rigup, word, packages):
    assert packages <= rigup.lock(f"cuda: {{version: 12.9, packages: [{word}]}}").versions().keys()


def test_cudnn_takes_a_version_and_matches_the_toolkit(rigup, channel):
    for version, major in [("8.9.7", 12), ("9.1.0", 12), ("9.14.0", 13)]:
        channel.add("cudnn", version, depends=[f"cuda-version {major}.*"])
    for word, version in [("cudnn 8", "8.9.7"), ("cudnn 9", "9.1.0")]:
        assert rigup.lock(f"cuda: {{version: 12.9, packages: [nvcc, {word}]}}").versions()["cudnn"] == version


@pytest.mark.parametrize(("asked", "release"), [("12.6", "12.6.3"), ("12.9", "12.9.1"), ("12.9.0", "12.9.0")])
def test_every_component_comes_from_one_release(rigup, asked, release):
    versions = rigup.lock(f"cuda: {{version: {asked}, packages: [nvcc, cublas-dev]}}").versions()
    components = {name: version for name, version in versions.items() if name.startswith(("cuda-", "libcu"))}
    del components["cuda-version"]
    assert set(components.values()) == {RELEASES[release]}
    assert "libcufft" not in components


def test_change_of_release_overrides_the_pins(rigup):
    rigup.lock("cuda: {version: 12.9.1}")
    assert rigup.lock("cuda: {version: 12.9.0}").versions()["cuda-nvcc"] == "12.9.41"


@pytest.mark.parametrize("version", ["none", "cpu", "''"])
def test_no_toolkit(rigup, version):
    assert rigup.lock(f"cuda: {{version: {version}, packages: [nvcc], arch: [8.9]}}").artifacts == {}
    assert "CUDA_HOME" not in rigup.variables()


def test_cuda_home_is_whole(rigup):
    rigup.recipe("cuda: {version: 12.9, packages: [nvcc, cublas-dev]}")
    variables = rigup.child_environment(env={"CUDA_HOME": "/usr/local/cuda"})
    assert variables["CUDA_HOME"] == variables["CUDA_PATH"] == str(rigup.prefix)
    for path in (*CUDA_HOME_PATHS, "include/cublas.h", "lib64/libcublas.so"):
        assert (rigup.prefix / path).exists(), path
    assert Path(variables["CUDAHOSTCXX"]).is_relative_to(rigup.prefix)
    assert output_of(variables["CUDAHOSTCXX"]) == "14.4.0\n"
    assert "LD_LIBRARY_PATH" not in variables
    assert rigup.differences() == []


def test_architectures_reach_torch_and_cmake(rigup):
    rigup.recipe("cuda: {version: 12.9, arch: [8.0, 9.0+PTX, 10.0]}")
    variables = rigup.variables()
    assert variables["TORCH_CUDA_ARCH_LIST"].replace(" ", ";") == "8.0;9.0+PTX;10.0"
    # To CMake a bare number means machine code and PTX both.
    assert variables["CUDAARCHS"] == "80-real;90;100-real"


@pytest.mark.parametrize(("version", "arch"), [("12.6", "10.0"), ("13.0", "7.0"), ("12.9", "3.5"), ("12.9", "8.4")])
def test_architecture_that_this_cuda_cannot_build_is_refused(rigup, site, version, arch):
    rigup.refuses(f"cuda: {{version: {version}, arch: [8.0, {arch}]}}", arch, version, "8.9")
    assert not site.requests


@pytest.mark.parametrize("version", ["12.7", "12.9.7"])
def test_unknown_version_lists_what_exists(rigup, version):
    rigup.refuses(f"cuda: {{version: {version}}}", version, "12.9.1" if version == "12.9.7" else "12.6")


def test_unknown_sub_package_lists_what_exists(rigup):
    rigup.refuses("cuda: {version: 12.9, packages: [cublsa-dev]}", "did you mean", "cublas-dev", "cusparse", "nvcc")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("{version: latest-ish}", "latest-ish"),
        ("{version: 12.9, arch: [fast]}", "fast"),
        ("{version: 12.9, from: pigeon}", "nvidia"),
        ("{version: 11.8, from: conda}", "nvidia"),
    ],
)
def test_bad_cuda_section(rigup, text, word):
    rigup.refuses(f"cuda: {text}", word)

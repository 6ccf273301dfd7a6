"""Choosing torch's index."""

import pytest

from support.cuda import publish_cuda
from support.runner import assert_mentions
from support.server import status
from support.wheels import LINUX_TAG, Index, Wheel

BUILDS = {
    "cpu": ["2.8.0", "2.9.0"],
    "cu121": ["2.5.1"],
    "cu126": ["2.8.0", "2.9.0"],
    "cu128": ["2.8.0", "2.9.0"],
    "cu129": ["2.8.0"],
    "cu130": ["2.9.0"],
    "test/cu126": ["2.10.0"],
    "nightly/cu126": ["2.11.0.dev20260101", "2.11.0.dev20260102"],
}
VISION_FOR = {"2.8.0": "0.23.0", "2.9.0": "0.24.0"}


@pytest.fixture(autouse=True)
def indexes(site, channel, python, index):
    publish_cuda(channel)
    runtime = Wheel("nvidia-cuda-runtime-cu12", "12.8.90")
    default_build = Wheel("torch", "2.8.0", tag=LINUX_TAG, requires=["filelock", f"{runtime.name}=={runtime.version}"])
    index.publish(default_build, runtime, Wheel("filelock", "3.20"), Wheel("torchvision", "0.23.0", tag=LINUX_TAG))
    for folder, versions in BUILDS.items():
        backend = folder.rpartition("/")[2]
        # PyTorch's indexes carry stale copies of common packages.
        wheels = [Wheel("filelock", "3.13")]
        for version in versions:
            wheels.append(Wheel("torch", f"{version}+{backend}", tag=LINUX_TAG, requires=["filelock"]))
            if vision := VISION_FOR.get(version):
                wheels.append(
                    Wheel("torchvision", f"{vision}+{backend}", tag=LINUX_TAG, requires=[f"torch=={version}"])
                )
        Index(site.root / "pytorch" / folder, bare=True).publish(*wheels)


def recipe(torch, cuda="none"):
    return f"python: 3.12\ncuda: {{version: {cuda}}}\ntorch: {torch}"


@pytest.mark.parametrize(
    ("torch", "cuda", "chosen"),
    [
        ("2.8.0", "none", "2.8.0+cpu"),
        ("2.8.0", "12.6", "2.8.0+cu126"),
        ("2.8.0", "12.9.1", "2.8.0+cu129"),
        ("2.9.0", "12.9", "2.9.0+cu128"),
        ("2.9.0", "13.0", "2.9.0+cu130"),
        ("2.5.1", "12.9", "2.5.1+cu121"),
        ("2.8", "12.6", "2.8.0+cu126"),
        ("{version: 2.8.0, backend: cu126}", "12.9", "2.8.0+cu126"),
        ("{version: 2.8.0, backend: cu128}", "none", "2.8.0+cu128"),
        ("{version: 2.8.0, backend: cpu}", "12.9", "2.8.0+cpu"),
        ("{version: 2.10.0, channel: test}", "12.6", "2.10.0+cu126"),
        ("{channel: nightly}", "12.6", "2.11.0.dev20260102+cu126"),
    ],
)
def test_backend_and_channel(rigup, torch, cuda, chosen):
    rigup.recipe(recipe(torch, cuda))
    assert rigup.run("python", "-c", "import torch; print(torch.VERSION)") == f"{chosen}\n"
    assert rigup.variables()["RIGUP_TORCH_BACKEND"] == chosen.partition("+")[2]


def test_lock_names_the_source_and_takes_the_rest_from_pypi(rigup, site):
    lock = rigup.lock(recipe("2.8.0", "12.6"))
    assert lock.packages()["torch"]["source"] == "pytorch"
    assert lock.versions()["filelock"] == "3.20"
    assert site.address not in lock.text


def test_companions_match_torch(rigup):
    versions = rigup.lock(recipe("{version: 2.8.0, with: [torchvision]}", "12.6")).versions()
    assert versions["torchvision"] == "0.23.0+cu126"


def test_pip_package_that_needs_torch_gets_the_same_one(rigup, index):
    index.add("app", requires=["torch>=2"])
    assert rigup.lock(recipe("2.8.0", "12.6") + "\npip: [app]").versions()["torch"] == "2.8.0+cu126"


def test_change_of_toolkit_changes_the_backend(rigup):
    rigup.lock(recipe("2.8.0", "12.6"))
    assert rigup.lock(recipe("2.8.0", "12.9")).versions()["torch"] == "2.8.0+cu129"


def test_torch_brings_the_headers_that_its_own_include(rigup):
    names = rigup.lock(recipe("2.8.0", "12.9")).versions().keys()
    assert {"cuda-nvcc", "libcublas-dev", "libcusparse-dev", "libcusolver-dev"} <= names


@pytest.mark.parametrize(
    ("torch", "cuda", "words"),
    [
        ("2.8.0", "12.1", ["2.8.0", "12.1", "cu126", "cu128", "cu129"]),
        ("2.8.0", "13.0", ["2.8.0", "13.0", "cu129"]),
        ("{version: 2.8.0, backend: cu121}", "12.1", ["cu121", "cu126"]),
        ("2.8.7", "12.6", ["2.8.7", "2.8.0"]),
    ],
)
def test_combination_that_does_not_exist_lists_those_that_do(rigup, torch, cuda, words):
    rigup.refuses(recipe(torch, cuda), *words)


def test_backend_of_another_major_than_the_toolkit_is_refused(rigup):
    rigup.refuses(recipe("{version: 2.9.0, backend: cu130}", "12.9"), "cu130", "12.9")


def test_403_from_pytorchs_index_means_absent(rigup, site):
    site.on("/pytorch/cu129/*", status(403))
    assert rigup.lock(recipe("2.9.0", "12.9")).versions()["torch"] == "2.9.0+cu128"


def test_failing_index_is_no_reason_to_take_another_backend(rigup, site):
    site.on("/pytorch/cu129/*", status(503))
    rigup.refuses(recipe("2.8.0", "12.9"), "cu129", "503")


@pytest.mark.parametrize("how", ["recipe", "settings"])
def test_pypi_source_says_which_backend_it_gives(rigup, site, how):
    rigup.recipe(recipe("{version: 2.8.0, from: pypi}" if how == "recipe" else "2.8.0", "12.9"))
    if how == "settings":
        rigup.set_sources(pytorch=None)
    assert_mentions(rigup.ok("lock").stderr, "pypi", "cu128")
    assert rigup.lock().packages()["torch"]["source"] == "pypi"
    assert rigup.variables()["RIGUP_TORCH_BACKEND"] == "cu128"
    assert not site.gets("/pytorch/*")


def test_pypi_source_does_not_stand_in_for_another_backend(rigup):
    rigup.set_sources(pytorch=None)
    rigup.refuses(recipe("{version: 2.8.0, backend: cu126}", "12.6"), "cu126", "cu128", "pytorch")


def test_unknown_channel(rigup):
    rigup.refuses(recipe("{version: 2.8.0, channel: nighly}"), "nighly", "nightly")

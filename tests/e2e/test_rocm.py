"""`rocm:` from apt and conda. AMD's repository and conda-forge's HIP are stand-ins; Debian's hipcc is real."""

import json
import re

import pytest

from devtools.mirror import debian
from devtools.paths import ROOT
from support.conda import Package
from support.debs import DEBIAN_12, UBUNTU_22_04, UBUNTU_24_04, Deb, program
from support.entries import script
from support.images import build
from support.runner import AS_USER
from support.vendor_debs import publish_rocm, rocm_repository
from support.wheels import LINUX_TAG, Index, Wheel

pytest_plugins = ["support.debs"]
AMD_PACKAGES = ROOT.parent / "shared/data/rocm/rocm-7.2.2-jammy-packages.lock.json"
ROCM = "rocm: {version: 6.2.4, packages: [hip-dev, rocblas-dev], arch: [gfx90a, gfx942], from: apt}\n"
KERNEL = """
#include <hip/hip_runtime.h>
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
int main() { float* x; if (hipMalloc(&x, 256) == hipSuccess) twice<<<1, 64>>>(x); }
"""


@pytest.fixture(autouse=True)
def amd_source(rigup, site):
    rigup.set_sources(rocm=f"{site.url}/rocm")


@pytest.fixture
def distribution(apt_repo):
    """As in Ubuntu, its own hipcc has a higher version than AMD's."""
    return apt_repo.publish(Deb("libc6"), program("hipcc", "5.7.1-3"), Deb("rocm-cmake", "6.0.0-1"))


@pytest.mark.parametrize(("release", "suite"), [(DEBIAN_12, "jammy"), (UBUNTU_22_04, "jammy"), (UBUNTU_24_04, "noble")])
def test_amd_outranks_the_distribution(rigup, site, distribution, make_dpkg_base, release, suite):
    publish_rocm(site, distribution.key, suite=suite)
    versions = rigup.lock(f"base: {make_dpkg_base(release=release)}\n{ROCM}").versions()
    assert versions["hipcc"] == f"1.1.1.60204-139~{suite}"
    assert {"libc6", "hip-dev", "rocblas-dev", "rocm-device-libs"} <= set(versions)


def test_on_a_base(rigup, site, distribution, make_dpkg_base):
    publish_rocm(site, distribution.key)
    image = build(rigup, f"base: {make_dpkg_base()}\n{ROCM.replace(', from: apt', '')}")
    assert image.variables["ROCM_PATH"] == "/opt/rocm-6.2.4"
    assert image.variables["PYTORCH_ROCM_ARCH"] == "gfx90a;gfx942"
    shown = rigup.ok("run", "--", "sh", "-ec", "hipcc; cat /opt/rocm/include/rocblas/rocblas.h").stdout
    assert shown == "AMD 6.2.4 jammy\n6.2.4"


@pytest.mark.parametrize(("version", "release"), [("6.2.4", "6.2.4"), ("6.2.0", "6.2.0"), ("6.2", "6.2.0")])
def test_in_a_prefix(rigup, site, apt_keys, version, release):
    publish_rocm(site, apt_keys[0], release)
    rigup.recipe(ROCM.replace("6.2.4", version))
    assert rigup.run("hipcc") == f"AMD {release} jammy\n"
    assert rigup.variables()["ROCM_PATH"] == f"{rigup.prefix}/opt/rocm-{release}"
    assert (rigup.prefix / "opt/rocm/include/hip/hip_runtime.h").read_text() == release
    assert site.address not in rigup.lock().text


def test_real_names_and_versions(rigup, site, apt_keys):
    if not AMD_PACKAGES.exists():
        pytest.skip("../shared/data/rocm is absent")
    packages = [each for each in json.loads(AMD_PACKAGES.read_text())["packages"] if "/rocm/apt/" in each["urls"][0]]
    needs = {each["name"]: [other["name"] for other in each["dependencies"]] for each in packages}
    debs = [Deb(each["name"], each["version"], depends=", ".join(needs[each["name"]])) for each in packages]
    rocm_repository(site, apt_keys[0], "7.2.2").publish(*debs)
    chosen = rigup.lock("rocm: {version: 7.2.2, packages: [hip-dev, rccl], from: apt}").versions()
    assert set(chosen) == {"hip-dev", "rccl", "rocm-device-libs", *needs["hip-dev"], *needs["rccl"]} & set(needs)
    assert chosen["hipcc"] == "1.1.1.70202-86~22.04"


def test_torch_follows(rigup, site, apt_keys, python, index):
    publish_rocm(site, apt_keys[0])
    for backend in ("cpu", "rocm6.1", "rocm6.2", "rocm6.3"):
        Index(site.root / "pytorch" / backend, bare=True).publish(Wheel("torch", f"2.5.1+{backend}", tag=LINUX_TAG))
    assert rigup.lock(f"{ROCM}python: 3.12\ntorch: 2.5.1").versions()["torch"] == "2.5.1+rocm6.2"
    assert rigup.variables()["RIGUP_TORCH_BACKEND"] == "rocm6.2"


def test_system(rigup, site, distribution, make_dpkg_base):
    rigup.recipe(f"base: {make_dpkg_base()}\nrocm: {{version: system}}")
    distribution.publish(Deb("libamdhip64-dev"), Deb("rocm-device-libs"))
    assert rigup.ok("run", "--", "sh", "-ec", "hipcc; echo $ROCM_PATH").stdout == "hipcc 5.7.1-3\n/usr\n"
    assert not site.gets("/rocm/*")


def test_from_conda(rigup, channel):
    for version in ("6.2.4", "6.3.3"):
        names = ("hip-devel", "hip-runtime-amd", "rocm-device-libs", "rocm-core")
        channel.publish(*(Package(name, version) for name in names))
        channel.publish(Package("hipcc", version, files={"bin/hipcc": script(f"echo {version}")}))
    rigup.recipe("gcc: none\nrocm: {version: 6.2, from: conda}")
    assert rigup.run("sh", "-ec", "hipcc; echo $ROCM_PATH") == f"6.2.4\n{rigup.prefix}\n"
    assert set(rigup.lock().versions().values()) == {"6.2.4"}


@pytest.mark.parametrize("version", ["none", "cpu", "''"])
def test_no_toolkit(rigup, tool, version):
    rigup.recipe(f"conda: [tool]\nrocm: {{version: {version}, arch: [gfx90a]}}")
    assert "ROCM_PATH" not in rigup.variables()


@pytest.mark.parametrize(
    ("right", "wrong", "saying"),
    [
        ("6.2.4", "6.9.9", "6.9.9"),
        ("6.2.4", "six", "six"),
        ("rocblas-dev", "rocbals-dev", "rocbals"),
        ("gfx942", "sm_89", "sm_89"),
        ("apt", "nvidia", "nvidia"),
    ],
)
def test_mistakes_are_named(rigup, site, apt_keys, right, wrong, saying):
    publish_rocm(site, apt_keys[0])
    rigup.refuses(ROCM.replace(right, wrong), saying)


def test_repository_signed_by_another_key(rigup, site, apt_keys):
    publish_rocm(site, apt_keys[0])
    site.put("rocm/rocm.gpg.key", apt_keys[1].armoured.read_bytes())
    rigup.refuses(ROCM, "sign")


@pytest.mark.slow
@pytest.mark.real("debian-base", "debian-hip")
def test_real_hipcc_compiles_a_kernel(rigup, mirror):
    rigup.wrapper = AS_USER
    rigup.set_sources(debian=f"{mirror.url}/debian")
    rigup.recipe(f"base: {debian.BASE}\nrocm: {{version: system, arch: [gfx90a]}}")
    rigup.write("twice.hip", KERNEL)
    command = "dpkg --audit; dpkg -S $(command -v hipcc); hipcc --offload-arch=$PYTORCH_ROCM_ARCH twice.hip -o twice"
    assert rigup.ok("run", "--", "sh", "-ec", command).stdout == "hipcc: /usr/bin/hipcc\n"
    assert re.search(rb"amdgcn-amd-amdhsa-+gfx90a", (rigup.project / "twice").read_bytes())

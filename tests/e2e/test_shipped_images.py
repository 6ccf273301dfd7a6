"""The recipes in images/. Their bases are out of reach, so stand-ins take their place."""

import pytest

from devtools.mirror import debian
from devtools.paths import ROOT
from support import rpm_vendors
from support.debs import DEBIAN_12, UBUNTU_22_04, UBUNTU_24_04, Deb, program
from support.entries import script
from support.images import build, busybox_layer, layer
from support.rpm_bases import BASEOS, publish_almalinux
from support.rpms import Rpm, RpmRepository
from support.vendor_debs import publish_cuda_debs, publish_rocm

pytest_plugins = ["support.debs"]
NAMES = sorted(file.stem for file in (ROOT / "images").glob("*.yaml"))
MANYLINUX = ("manylinux2014", "manylinux_2_28", "manylinux_2_34")
APT_BASES = {"debian": DEBIAN_12, "ubuntu-22.04": UBUNTU_22_04, "ubuntu-24.04": UBUNTU_24_04}


@pytest.mark.parametrize("name", NAMES)
def test_parses(rigup, name):
    rigup.recipe(f"extends: {name}\nplatforms: [linux-x86_64, linux-aarch64]")
    assert rigup.ok("matrix", "--format", "json").stdout.count("linux-aarch64")
    assert rigup.ok("-f", name, "matrix", "--format", "json").stdout.count("linux-x86_64")


@pytest.mark.parametrize("name", MANYLINUX)
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_each_platform_has_its_base(rigup, name, machine):
    rigup.recipe(f"extends: {name}\nplatforms: [linux-{machine}]")
    rigup.fails("lock", "--offline", saying=[f"pypa/{name}_{machine}"])


@pytest.mark.parametrize("name", MANYLINUX)
def test_what_cibuildwheel_needs_stays(rigup, base, name):
    variables = {"PATH": "/opt/python/cp312-cp312/bin:/usr/bin", "AUDITWHEEL_PLAT": f"{name}_x86_64"}
    settings = {"Env": [f"{key}={value}" for key, value in variables.items()], "Entrypoint": ["manylinux-entrypoint"]}
    base.publish(busybox_layer(), layer({"opt/python/cp312-cp312/bin/python": script("echo own")}), settings=settings)
    image = build(rigup, f"extends: {name}\nbase: {base.reference}")
    assert image.variables["AUDITWHEEL_PLAT"] == variables["AUDITWHEEL_PLAT"]
    assert image.variables["PATH"].endswith(variables["PATH"])
    assert image.settings["Entrypoint"] == settings["Entrypoint"]
    assert rigup.ok("run", "--", "python").stdout == "own\n"


def toolset(major):
    files = {f"opt/rh/gcc-toolset-{major}/root/usr/bin/{name}": script(f"echo {major}") for name in ("gcc", "g++")}
    return Rpm(f"gcc-toolset-{major}-gcc-c++", f"{major}.1-1", files=files)


@pytest.fixture
def manylinux(rigup, site, base, tmp_path):
    """Like PyPA's, it comes with a GCC that is too new for most releases of CUDA."""
    publish_almalinux(base, tmp_path / "root", [toolset(14)])
    RpmRepository(site.root / "almalinux" / BASEOS).publish(Rpm("gcc-c++", "8.5.0-1"), *map(toolset, (11, 12, 13, 15)))
    rigup.set_sources(almalinux=f"{site.url}/almalinux", rocm=f"{site.url}/rocm")
    return f"base: {base.reference}\n"


@pytest.mark.parametrize(("series", "gcc"), [("11.8", 11), ("12.4", 13), ("12.9", 14)])
def test_manylinux_gets_a_gcc_that_nvcc_accepts(rigup, site, manylinux, series, gcc):
    rpm_vendors.publish_nvidia(site.root / "nvidia", "rhel8", *rpm_vendors.cuda_rpms(series, f"{series}.89"))
    rigup.recipe(f"extends: manylinux_2_28-cuda\n{manylinux}cuda: {{version: {series}}}")
    shown = rigup.ok("run", "--", "sh", "-ec", "nvcc; g++; $CC; $CXX; $CUDAHOSTCXX").stdout
    assert shown == f"release {series}, V{series}.89\n" + f"{gcc}\n" * 4
    assert {each["kind"] for each in rigup.lock().packages().values()} == {"rpm"}


def test_manylinux_with_rocm_keeps_its_own_gcc(rigup, site, manylinux):
    rpm_vendors.publish_rocm(site.root / "rocm", *rpm_vendors.rocm_rpms())
    rigup.recipe(f"extends: manylinux_2_28-rocm\n{manylinux}")
    assert rigup.ok("run", "--", "sh", "-ec", "hipcc; $CXX").stdout == "HIP version: 6.4.43484\n14\n"


@pytest.fixture
def stand_in(apt_repo, make_dpkg_base):
    gcc = Deb("gcc", "4:12.2.0-3", {f"usr/bin/{name}": script("echo 12.2.0") for name in ("gcc", "g++")})
    others = (Deb(name) for name in ("ca-certificates", "libc6", "libstdc++-12-dev"))
    apt_repo.publish(Deb("build-essential", depends="gcc"), gcc, program("git"), *others)
    return lambda name: f"base={make_dpkg_base(release=APT_BASES[name])}"


@pytest.mark.parametrize("name", APT_BASES)
def test_cuda_variant(rigup, site, apt_repo, stand_in, name):
    distribution = "".join(APT_BASES[name][:2]).replace(".", "")
    publish_cuda_debs(site, apt_repo.key, distribution, "12.9", ["12.9.86"])
    done = rigup.ok(
        "run", "-f", f"{name}-cuda", "--set", stand_in(name), "--", "sh", "-ec", "nvcc; git; command -v g++"
    )
    assert done.stdout == f"{distribution} 12.9.86\ngit 1.0-1\n/usr/bin/g++\n"


@pytest.mark.parametrize("name", APT_BASES)
def test_rocm_variant(rigup, site, apt_repo, stand_in, name):
    suite = "jammy" if name == "debian" else APT_BASES[name][2]
    rigup.set_sources(rocm=f"{site.url}/rocm")
    publish_rocm(site, apt_repo.key, "6.4.2", suite)
    done = rigup.ok("run", "-f", f"{name}-rocm", "--set", stand_in(name), "--", "hipcc")
    assert done.stdout == f"AMD 6.4.2 {suite}\n"


@pytest.mark.slow
@pytest.mark.real("debian", "debian-base")
def test_debian_on_the_real_packages(rigup, mirror):
    rigup.set_sources(debian=f"{mirror.url}/debian")
    rigup.recipe(f"extends: debian\nbase: {debian.BASE}")
    command = "dpkg --audit; git init -q; echo 'int main() {}' | c++ -x c++ -; ./a.out; command -v c++"
    assert rigup.ok("run", "--", "sh", "-ec", command).stdout == "/usr/bin/c++\n"

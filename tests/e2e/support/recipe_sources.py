"""Every source that the shipped recipes use, as stand-ins or with real packages wherever the mirror has them."""

import json
from dataclasses import replace

from devtools.paths import MIRROR
from support.conda import SUBDIRS, Channel, Package, python_packages
from support.cuda import LIBRARIES, TARGET, compiler_packages, series_of, toolkit_packages
from support.debs import Deb, Repository
from support.entries import Symlink, script, under
from support.rpm_vendors import cuda_rpms, publish_nvidia, publish_rocm
from support.rpms import Rpm
from support.server import SOURCE_FOLDERS
from support.vendor_debs import ROCM_PACKAGES, publish_cuda_debs
from support.wheels import Index, Sdist, Wheel

WHOLLY_REAL = ("linux-64", "noarch", "win-64")
PYTHONS = tuple(f"3.{minor}.0" for minor in range(7, 14))
TOOLS = {"rust": "1.90", "cmake": "4.1", "make": "4.4", "ninja": "1.13", "clang": "18.1", "libclang": "18.1"}
TOOLS |= {"bazel": "5.4.1", "nodejs": "20.19"}
LABELS = {"12.1.1": "12.1.105", "12.2.2": "12.2.140", "12.5.1": "12.5.82"}
PROJECTS = "build delocate filelock jinja2 ninja numpy packaging psutil scikit-build setuptools setuptools-rust wheel"

LINUX, ARM, WINDOWS = "linux_x86_64", "manylinux_2_28_aarch64", "win_amd64"
MANYLINUX = "manylinux_2_28_x86_64"
# For each of PyTorch's indexes: torch's version, its Pythons and platforms, and the version of torchvision.
TORCH_BUILDS = {
    "cu113": [("1.12.1", range(7, 11), [LINUX, WINDOWS], "0.13.1")],
    "cu121": [("2.3.0", range(8, 13), [LINUX, WINDOWS], "0.18.0"), ("2.4.0", range(8, 13), [LINUX, WINDOWS], "0.19.0")],
    "cu124": [("2.4.0", range(8, 13), [LINUX, WINDOWS], "0.19.0")],
    "cu129": [("2.8.0", range(9, 14), [MANYLINUX, ARM], None)],
    "cpu": [("2.8.0", range(9, 14), [MANYLINUX, ARM], None)],
    "nightly/cu130": [("2.9.0.dev20250904", range(10, 14), [MANYLINUX, ARM], None)],
    "rocm6.2": [("2.5.1", range(9, 13), [LINUX], None)],
}


def _conda_forge(subdir):
    packages = [
        *python_packages(*PYTHONS, subdir=subdir),
        *(Package(name, version) for name, version in TOOLS.items()),
        *(Package("cuda-version", series_of(release)) for release in ("12.1.1", "12.2.2")),
    ]
    if subdir.startswith("linux"):
        compilers = compiler_packages(subdir)
        packages += [*compilers, *(replace(each, version="9.5.0") for each in compilers if each.version == "10.4.0")]
        for each in (*toolkit_packages("12.9.1"), *toolkit_packages("13.0.2")):
            packages.append(replace(each, depends=[name.replace("_linux-64", f"_{subdir}") for name in each.depends]))
    return [replace(each, subdir=subdir) for each in packages]


def _adopt_real_packages(channel, subdir):
    """Lists the mirror's packages in the channel, and returns a test of whether they make a stand-in needless."""
    folder = MIRROR / "conda/conda-forge" / subdir
    records = json.loads((MIRROR / "conda/conda-forge/noarch/repodata.json").read_text())["packages.conda"]
    if folder.exists():
        for section, own in channel._indexes[subdir].items():
            own |= json.loads((folder / "repodata.json").read_text())[section]
            records |= own
            for name in own:
                (channel.folder / subdir / name).symlink_to(folder / name)

    def key(name, version):
        return name, None if name == "pip" else tuple(version.split(".")[:2])

    real = {key(each["name"], each["version"]) for each in records.values()}
    return lambda package: subdir in WHOLLY_REAL or key(package.name, package.version) in real


def publish_conda_forge(site, real):
    channel = Channel(site.root / SOURCE_FOLDERS["conda"] / "conda-forge")
    for subdir in ("noarch", *SUBDIRS.values()):
        packages = [] if subdir == "noarch" else _conda_forge(subdir)
        if real:
            is_needless = _adopt_real_packages(channel, subdir)
            packages = [each for each in packages if not is_needless(each)]
        channel.publish(*packages)
        channel._write_index(subdir)


def _label_packages(release, subdir):
    """One of NVIDIA's channels. Before 12.5 the files lie in the prefix's own folders, and nothing is pinned."""
    version, is_old = LABELS[release], release < "12.5"
    runtime = {"include/cuda_runtime.h": version, "lib/libcudart.so": version, "lib/stubs/libcuda.so": version}
    pins = [] if is_old else [f"cuda-version {series_of(release)}.*"]
    files = {
        "cuda-nvcc": {"bin/nvcc": script(f"echo V{version}")},
        "cuda-cudart-dev": runtime if is_old else under(TARGET, runtime),
    }
    names = [*files, "cuda-cudart", "cuda-cccl", *(f"lib{name}{end}" for name in LIBRARIES for end in ("", "-dev"))]
    groups = {"cuda-compiler": names[:1], "cuda-libraries-dev": names[1:]}

    def needs(members, number):
        return [f"{name} >={number}" if is_old else f"{name} {number}.*" for name in members]

    packages = [Package(name, version, files=files.get(name), depends=pins) for name in names]
    packages += [Package(name, release, files={}, depends=needs(members, version)) for name, members in groups.items()]
    packages += [Package("cuda-toolkit", release, files={}, depends=needs(groups, release))]
    packages += [] if is_old else [Package("cuda-version", series_of(release), files={})]
    return [replace(each, subdir=subdir) for each in packages]


def publish_labels(site):
    for release in LABELS:
        channel = Channel(site.root / SOURCE_FOLDERS["conda"] / f"nvidia/label/cuda-{release}")
        channel.publish(*_label_packages(release, "linux-64"), *_label_packages(release, "win-64"))


def publish_pypi(site, real):
    index = Index(site.root / SOURCE_FOLDERS["pypi"])
    index.publish(Sdist("cpufeature", "0.2.1"))
    if not real:
        index.publish(Wheel("tensorflow", "2.9.1"), *map(Wheel, PROJECTS.split()))
        return
    for folder, real_folder in ((index.folder, "simple"), (index.files, "files")):
        for path in (MIRROR / "pypi" / real_folder).iterdir():
            (folder / path.name).symlink_to(path)


def publish_pytorch(site):
    for folder, builds in TORCH_BUILDS.items():
        local, wheels = f"+{folder.rpartition('/')[2]}", []
        for version, minors, platforms, vision in builds:
            for tag in (
                f"cp3{minor}-cp3{minor}{'m' * (minor == 7)}-{platform}" for minor in minors for platform in platforms
            ):
                wheels.append(Wheel("torch", version + local, tag=tag, requires=["filelock", "jinja2"]))
                for name, number in {"torchvision": vision, "torchaudio": version}.items() if vision else ():
                    wheels.append(Wheel(name, number + local, tag=tag, requires=[f"torch=={version}", "numpy"]))
        Index(site.root / "pytorch" / folder, bare=True).publish(*wheels)


def rocm_rpms(release):
    files = {
        "hipcc": {"bin/hipcc": script(f"echo AMD {release}")},
        "hip-dev": {"include/hip/hip_runtime.h": release},
        "rocm-core": {".info/version": release},
    }
    others = {"rocm-core": (release, ""), "rocm-hip-sdk": (release, "hip-dev rocblas-dev rocm-cmake")}

    def spelt(name):
        return f"{name}el" if name.endswith("-dev") else name

    return [
        Rpm(
            spelt(name),
            f"{version}-1.el8",
            requires=["rocm-core", *map(spelt, needs.split())],
            files=under(f"opt/rocm-{release}", files.get(name, {})),
        )
        for name, (version, needs) in (ROCM_PACKAGES | others).items()
    ]


def publish_vendors(site, key):
    publish_nvidia(site.root / "nvidia", "rhel7", *cuda_rpms("11.3", "11.3.109", cudnn=["8.2.1.32"]))
    for release in ("6.2.0", "6.4.2"):
        publish_rocm(site.root / "rocm", *rocm_rpms(release), folder=f"rhel8/{release.removesuffix('.0')}/main")
    cudnn = "8.4.1.50-1+cuda11.6"
    publish_cuda_debs(site, key, "ubuntu2004", "11.6", ["11.6.124"]).publish(
        Deb("libcudnn8", cudnn, {"usr/lib/x86_64-linux-gnu/libcudnn.so.8": cudnn}),
        Deb("libcudnn8-dev", cudnn, {"usr/include/cudnn.h": cudnn}, f"libcudnn8 (= {cudnn})"),
    )
    Repository(site, "ubuntu", key, "focal").publish(*map(Deb, ("build-essential", "ca-certificates", "git")))


def publish_everything(site, key, real):
    publish_conda_forge(site, real)
    publish_labels(site)
    publish_pypi(site, real)
    publish_pytorch(site)
    publish_vendors(site, key)


def with_glibc(version):
    """Enough of a base for locking."""
    return {f"lib64/libc-{version}.so": "", "lib64/libc.so.6": Symlink(f"libc-{version}.so")}


def as_ubuntu(site, key):
    """The files that make a base Ubuntu 20.04."""
    return {
        "etc/os-release": 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="20.04"\nVERSION_CODENAME=focal\n',
        "etc/apt/sources.list": f"deb {site.url}/ubuntu focal main\n",
        "etc/apt/trusted.gpg.d/ubuntu.gpg": key.binary.read_bytes(),
    }

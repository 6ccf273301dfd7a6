"""Stand-ins for GCC and CUDA, laid out as conda-forge and NVIDIA lay them out."""

import hashlib
import json

from support.conda import Package
from support.entries import Symlink, script, sha256, tar_bytes, under

# Release to the version of its components, which NVIDIA numbers apart. rigup's tables know no CUDA 14.
RELEASES = {
    "12.1.1": "12.1.105",
    "12.6.3": "12.6.85",
    "12.9.0": "12.9.41",
    "12.9.1": "12.9.86",
    "13.0.2": "13.0.88",
    "14.1.0": "14.1.50",
}
LIBRARIES = ("cublas", "cusparse", "cusolver", "cufft", "curand")
TARGET = "targets/x86_64-linux"
CUDA_HOME_PATHS = ("bin/nvcc", "include/cuda_runtime.h", "lib64/libcudart.so", "lib64/stubs")


def series_of(release):
    return release.rpartition(".")[0]


def compiler_packages(subdir="linux-64"):
    triple = f"{'x86_64' if subdir == 'linux-64' else 'aarch64'}-conda-linux-gnu"

    def driver(name, alias, variable, version):
        program = f"{triple}-{name.replace('x', '+')}"
        files = {
            f"bin/{program}": script(f"echo {version}"),
            f"bin/{triple}-{alias}": Symlink(program),
            f"etc/conda/activate.d/activate-{name}.sh": f'export {variable}="$CONDA_PREFIX/bin/{triple}-{alias}"',
        }
        return Package(f"{name}_{subdir}", version, subdir=subdir, depends=[f"sysroot_{subdir}"], files=files)

    sysroots = (Package(f"sysroot_{subdir}", glibc, subdir="noarch") for glibc in ("2.17", "2.28", "2.39"))
    versions = [f"{major}.4.0" for major in range(10, 17)]
    return [
        *sysroots,
        *(driver("gcc", "cc", "CC", version) for version in versions),
        *(driver("gxx", "c++", "CXX", version) for version in versions),
    ]


def toolkit_packages(release):
    version, series = RELEASES[release], series_of(release)

    def component(name, files=None, depends=()):
        pinned = [f"cuda-version {series}.*", *(f"{each} {version}.*" for each in depends)]
        return Package(name, version, files=files, depends=pinned)

    def library(package, name, header, depends=()):
        runtime = {f"{TARGET}/lib/lib{name}.so.1": version}
        development = {f"{TARGET}/include/{header}": version, f"{TARGET}/lib/lib{name}.so": Symlink(f"lib{name}.so.1")}
        return [component(package, runtime), component(f"{package}-dev", development, [package, *depends])]

    nvcc = component("cuda-nvcc", {"bin/nvcc": script(f"echo {version}")}, ["cuda-cudart-dev", "cuda-driver-dev"])
    nvcc.depends += ["gcc_linux-64", "gxx_linux-64"]
    components = [
        nvcc,
        component("cuda-cccl"),
        component("cuda-crt-dev_linux-64"),
        component("cuda-driver-dev", {f"{TARGET}/lib/stubs/libcuda.so": version}),
        *library("cuda-cudart", "cudart", "cuda_runtime.h", ["cuda-cccl"]),
        *library("cuda-nvrtc", "nvrtc", "nvrtc.h"),
        *library("libnvjitlink", "nvJitLink", "nvJitLink.h"),
        *(package for name in LIBRARIES for package in library(f"lib{name}", name, f"{name}.h")),
    ]
    # As on conda-forge, the components are pinned one level below cuda-toolkit.
    groups = {
        "cuda-compiler": [f"cuda-nvcc {version}.*"],
        "cuda-libraries-dev": [f"{each.name} {version}.*" for each in components if each is not nvcc],
        "cuda-toolkit": [f"cuda-compiler {release}.*", f"cuda-libraries-dev {release}.*"],
    }
    metapackages = (Package(name, release, subdir="noarch", files={}, depends=pins) for name, pins in groups.items())
    return [Package("cuda-version", series, subdir="noarch", files={}), *components, *metapackages]


def publish_cuda(channel):
    channel.publish(*compiler_packages(), *(each for release in RELEASES for each in toolkit_packages(release)))


def redist_library(name, header, version):
    return {
        f"include/{header}": version,
        f"lib/lib{name}.so.1": version,
        f"lib/lib{name}.so": Symlink(f"lib{name}.so.1"),
    }


def redist_components(version):
    """The files of each component of a CUDA 12 release."""
    return {
        "cuda_nvcc": {"bin/nvcc": script(f"echo {version}"), "nvvm/lib64/libnvvm.so": version},
        "cuda_cccl": {"include/cub/cub.cuh": version},
        "cuda_cudart": redist_library("cudart", "cuda_runtime.h", version)
        | {"lib/stubs/libcuda.so": version, "pkg-config/cudart.pc": "cudaroot=/usr/local/cuda\nName: cudart\n"},
        "cuda_nvrtc": redist_library("nvrtc", "nvrtc.h", version),
        "libnvjitlink": redist_library("nvJitLink", "nvJitLink.h", version),
        **{f"lib{name}": redist_library(name, f"{name}.h", version) for name in LIBRARIES},
        "nvidia_driver": {"bin/nvidia-smi": script("true")},
    }


class Redist:
    """A tree like NVIDIA's .../compute."""

    def __init__(self, root):
        self.root = root

    def archive(self, product, name, version, files, *, variant="", compress=None):
        """Packs a component, and returns what a manifest says of it."""
        stem = f"{name}-linux-x86_64-{version}{variant and '_'}{variant}-archive"
        members = under(stem, files | {"LICENSE": f"The licence of {name}"})
        data = compress(tar_bytes(members)) if compress else tar_bytes(members, "xz")
        path = f"{name}/linux-x86_64/{stem}.tar.xz"
        self._write(product, path, data)
        digests = {"sha256": sha256(data), "md5": hashlib.md5(data).hexdigest()}
        return {"relative_path": path, **digests, "size": str(len(data))}

    def manifest(self, product, label, version, artifacts):
        components = {
            name: {"name": name, "license": "CUDA Toolkit", "version": version, "linux-x86_64": artifact}
            for name, artifact in artifacts.items()
        }
        for component in components.values():
            if "relative_path" not in component["linux-x86_64"]:
                component["cuda_variant"] = [key.removeprefix("cuda") for key in component["linux-x86_64"]]
        document = {"release_date": "2025-01-01", "release_label": label, "release_product": product, **components}
        self._write(product, f"redistrib_{label}.json", json.dumps(document).encode())

    def release(self, label, components=None, **packing):
        version = RELEASES[label]
        components = components or redist_components(version)
        artifacts = {name: self.archive("cuda", name, version, files, **packing) for name, files in components.items()}
        self.manifest("cuda", label, version, artifacts)
        return artifacts

    def _write(self, product, path, data):
        file = self.root / product / "redist" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

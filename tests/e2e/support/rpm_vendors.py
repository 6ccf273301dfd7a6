"""Stand-ins for NVIDIA's and AMD's rpm repositories."""

import json
import re

import pytest

from devtools.paths import ROOT
from support.entries import Directory, Symlink, script, under
from support.rpms import Rpm, RpmRepository, signer

ROCM_METADATA = ROOT.parent / "shared/data/rocm/rocm-6.4.2-rhel8-metadata.json"
ROCM_HOME = "opt/rocm-6.4.2"
ROCM_FILES = {
    "rocm-core": {".info/version": "6.4.2-120\n"},
    "hipcc": {"bin/hipcc": script("echo HIP version: 6.4.43484")},
    "hip-devel": {"include/hip/hip_runtime.h": ""},
    "hip-runtime-amd": {"lib/libamdhip64.so.6": "", "lib/libamdhip64.so": Symlink("libamdhip64.so.6")},
    "rocblas": {"lib/librocblas.so.4": ""},
    "rocblas-devel": {"include/rocblas/rocblas.h": "", "lib/librocblas.so": Symlink("librocblas.so.4")},
}


def cuda_rpms(series, version, cudnn=()):
    """One release of the toolkit. `cudnn` has the versions of cuDNN 8 that were built for it."""
    suffix, home = series.replace(".", "-"), f"usr/local/cuda-{series}"
    target = "targets/x86_64-linux"

    def part(name, files=None, needs=(), others=(), **options):
        requires = [*(f"{each}-{suffix} >= {version}" for each in needs), *others]
        return Rpm(f"{name}-{suffix}", f"{version}-1", requires=requires, files=under(home, files or {}), **options)

    def library(package, name, header):
        development = {f"include/{header}": version, f"lib/lib{name}.so": Symlink(f"lib{name}.so.11")}
        yield part(package, {f"{target}/lib/lib{name}.so.11": version}, others=[common.name])
        yield part(f"{package}-devel", under(target, development), [package])

    links = {"lib64": Symlink(f"{target}/lib"), "include": Symlink(f"{target}/include")}
    alternative = f"update-alternatives --install /usr/local/cuda cuda /{home} {series.replace('.', '')}"
    common = Rpm(
        f"cuda-toolkit-{suffix}-config-common",
        f"{version}-1",
        "noarch",
        files={home: Directory(), **under(home, links)},
        scripts={"posttrans": f"PATH=$PATH:/usr/sbin\n{alternative}"},
    )
    packages = [
        common,
        part("cuda-nvcc", {"bin/nvcc": script(f"echo release {series}, V{version}")}, others=["gcc-c++"]),
        part("cuda-driver-devel", {f"{target}/lib/stubs/libcuda.so": version}),
        part("cuda-cccl" if series not in ("11.2", "11.3") else "cuda-thrust", {f"{target}/include/cub/cub.cuh": ""}),
        *library("cuda-cudart", "cudart", "cuda_runtime.h"),
        *library("cuda-nvrtc", "nvrtc", "nvrtc.h"),
    ]
    for name in ("cublas", "cusparse", "cusolver", "cufft", "curand"):
        packages += library(f"lib{name}", name, f"{name}.h")
    everything = [each.name for each in packages]
    packages += [part("cuda-toolkit", others=everything), part("cuda", needs=["cuda-toolkit"], others=["cuda-drivers"])]
    for each in cudnn:
        whole = f"{each}-1.cuda{series}"
        install = "update-alternatives --install /usr/include/cudnn.h libcudnn /usr/include/cudnn_v8.h 80"
        packages += [
            Rpm("libcudnn8", whole, files={"usr/lib64/libcudnn.so.8": whole}),
            Rpm(
                "libcudnn8-devel",
                whole,
                requires=[f"libcudnn8 = {whole}"],
                files={"usr/include/cudnn_v8.h": whole, "usr/lib64/libcudnn.so": Symlink("libcudnn.so.8")},
                scripts={"post": f"PATH=$PATH:/usr/sbin\n{install}"},
            ),
        ]
    return packages


def publish_nvidia(source, distribution, *packages):
    """`source` is the folder behind the source `nvidia`."""
    repository = RpmRepository(source / f"cuda/repos/{distribution}/x86_64")
    repository.publish(Rpm("cuda-drivers", "550.54-1", requires=["kernel-devel"]), *packages)
    (repository.folder / "D42D0685.pub").write_text(signer().key)
    return repository


def rocm_rpms():
    """The names, versions and dependencies of ROCm 6.4.2, less its `-rpath` and `-asan` forms."""
    if not ROCM_METADATA.exists():
        pytest.skip("../shared/data/rocm is absent")
    packages = {}
    for group, facts in json.loads(ROCM_METADATA.read_text()).items():
        for component in facts["components"]:
            name, version, arch = re.fullmatch(r".*/(.+)-([^-]+-[^-]+)\.(\w+)\.rpm", component["url"]).groups()
            if "-rpath" not in name and "-asan" not in name:
                requires = facts["deps"] if name == group else [f"{group} = {version}"]
                files = under(ROCM_HOME, ROCM_FILES.get(name, {}))
                packages[name] = Rpm(name, version, arch, requires, files=files)
    return list(packages.values())


def publish_rocm(source, *packages, folder="rhel8/6.4.2/main"):
    """`source` is the folder behind the source `rocm`."""
    repository = RpmRepository(source / folder)
    repository.publish(*packages)
    (source / "rocm.gpg.key").write_text(signer().key)
    return repository

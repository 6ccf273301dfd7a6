"""Stand-ins for AMD's and NVIDIA's apt repositories, with their names, versions and folders."""

from support.debs import Deb, Repository, on_configure
from support.entries import Symlink, script, under

# Name: the library's own version, and what it needs besides rocm-core.
ROCM_PACKAGES = {
    "hip-dev": ("6.2.41134", "hipcc rocm-llvm hip-runtime-amd hsa-rocr-dev"),
    "hip-runtime-amd": ("6.2.41134", "comgr hsa-rocr rocminfo"),
    "hipcc": ("1.1.1", "rocm-llvm"),
    "rocblas": ("4.2.4", "hip-runtime-amd"),
    "rocblas-dev": ("4.2.4", "rocblas"),
    "rocm-cmake": ("0.13.0", ""),
    "rocm-llvm": ("18.0.0.24392", ""),
    "rocm-device-libs": ("1.0.0", ""),
    "rocminfo": ("1.0.0", "hsa-rocr"),
    "comgr": ("2.8.0", ""),
    "hsa-rocr": ("1.14.0", ""),
    "hsa-rocr-dev": ("1.14.0", "hsa-rocr"),
}


def rocm_repository(site, key, release, suite="jammy"):
    site.put("rocm/rocm.gpg.key", key.armoured.read_bytes())
    return Repository(site, f"rocm/apt/{release.removesuffix('.0')}", key, suite)


def publish_rocm(site, key, release="6.2.4", suite="jammy"):
    major, minor, patch = map(int, release.split("."))
    tail, home = f"{major}{minor:02}{patch:02}-139~{suite}", f"opt/rocm-{release}"
    files = {
        "hipcc": {"bin/hipcc": script(f"echo AMD {release} {suite}")},
        "hip-dev": {"include/hip/hip_runtime.h": release},
        "rocblas-dev": {"include/rocblas/rocblas.h": release},
    }
    link = on_configure(f"update-alternatives --install /opt/rocm rocm /{home} 600")
    debs = [Deb("rocm-core", f"{release}.{tail}", {f"{home}/.info/version": release}, "libc6", control=link)]
    for name, (version, needs) in ROCM_PACKAGES.items():
        depends = ", ".join(["rocm-core", *needs.split()])
        debs.append(Deb(name, f"{version}.{tail}", under(home, files.get(name, {})), depends))
    return rocm_repository(site, key, release, suite).publish(*debs)


def publish_cuda_debs(site, key, distribution, series="12.4", versions=("12.4.131",), machine="x86_64"):
    path = f"nvidia/cuda/repos/{distribution}/{machine}"
    site.put(f"{path}/3bf863cc.pub", key.armoured.read_bytes())
    architecture = "amd64" if machine == "x86_64" else "arm64"
    home, suffix, target = f"usr/local/cuda-{series}", series.replace(".", "-"), f"targets/{machine}-linux"

    def deb(name, version, files, needs=""):
        depends = ", ".join(f"{each}-{suffix}" for each in needs.split())
        return Deb(f"{name}-{suffix}", f"{version}-1", under(home, files), depends, architecture=architecture)

    def release(version):
        links = {"include": Symlink(f"{target}/include"), "lib64": Symlink(f"{target}/lib")}
        runtime = {f"{target}/include/cuda_runtime.h": version, f"{target}/lib/libcudart.so": Symlink("libcudart.so.1")}
        return [
            deb("cuda-nvcc", version, {"bin/nvcc": script(f"echo {distribution} {version}")}, "cuda-cudart-dev"),
            deb("cuda-cudart", version, {f"{target}/lib/libcudart.so.1": version}),
            deb("cuda-cudart-dev", version, runtime | links, "cuda-cudart cuda-driver-dev"),
            deb("cuda-driver-dev", version, {f"{target}/lib/stubs/libcuda.so": version}),
            deb("libcublas-dev", version, {f"{target}/include/cublas.h": version}, "libcublas"),
            deb("cuda-toolkit", version, {}, "cuda-nvcc libcublas-dev"),
            *(deb(name, version, {}) for name in ("libcublas", "cuda-cccl", "cuda-nvrtc", "cuda-nvrtc-dev")),
        ]

    driver = [
        Deb("cuda-drivers", "550.54.14-1", depends="nvidia-kernel-dkms", architecture=architecture),
        Deb("nvidia-kernel-dkms", "550.54.14-1", architecture=architecture),
        Deb(f"cuda-{suffix}", depends=f"cuda-toolkit-{suffix}, cuda-drivers", architecture=architecture),
    ]
    return Repository(site, path, key, suite=None).publish(*driver, *(d for each in versions for d in release(each)))

"""The named sets of packages that the mirror can hold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conda:
    """Specs that are solved together, and mirrored with all that they need."""

    specs: tuple[str, ...]
    subdir: str = "linux-64"


@dataclass(frozen=True)
class Wheels:
    """Requirements for one Python and platform, mirrored with all that they need."""

    requirements: tuple[str, ...]
    platforms: tuple[str, ...]
    python: str = "3.12"


@dataclass(frozen=True)
class DebianRoot:
    """One architecture of the Debian base image, as one of mmdebstrap's variants."""

    architecture: str
    variant: str
    packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Debs:
    """Names or patterns that apt installs together in an empty root, mirrored with all that they need."""

    packages: tuple[str, ...]
    architecture: str = "amd64"


def manylinux(machine: str) -> tuple[str, ...]:
    """The tags that glibc 2.28 can run: pip does not derive the older ones."""
    numbered = (f"manylinux_2_{minor}_{machine}" for minor in range(28, 16, -1))
    return (*numbered, f"manylinux2014_{machine}")


LINUX_X86_64 = manylinux("x86_64")
PYTHON = ("python=3.12", "pip")
CUDA = ("cuda-version=12.9", "cuda-nvcc", "cuda-cudart-dev", "sysroot_linux-64=2.28")
CUDA_EXTRAS = ("cuda-nvrtc-dev", "cuda-driver-dev", "cuda-cudart-static", "cuda-cccl")
CUDA_LIBRARIES = ("libcublas-dev", "libcusolver-dev", "libcusparse-dev")
COMPILED_WHEELS = ("numpy", "markupsafe")
# pip evaluates markers for the machine it runs on, so it would miss colorama, which build needs on Windows.
SMALL_WHEELS = (*COMPILED_WHEELS, "build", "colorama", "ninja", "packaging", "requests", "setuptools", "wheel")
OTHER_PYTHONS = ("3.10", "3.11", "3.13")

REFERENCE = Conda((*PYTHON, *CUDA, *CUDA_LIBRARIES, "gxx_linux-64=13", "cmake", "ninja"))
SMALL = Conda((*PYTHON, "pytest", "pygments", "docutils", "sympy", "perl", "tzdata"))
TORCH = Wheels(("torch==2.8.0",), LINUX_X86_64)
DEBIAN_MINIMUM = (
    "?essential ?architecture(amd64)",
    "?priority(required) ?architecture(amd64)",
    "apt",
    "usr-is-merged",
    "usrmerge",
)
DEBIAN_BUILD_TOOLS = ("build-essential", "git", "python3-dev")
DEBIAN_SYSROOT = ("libc6-dev", "libstdc++-12-dev", "zlib1g-dev")

SETS: dict[str, tuple[Conda | Wheels | DebianRoot | Debs, ...]] = {
    "reference": (REFERENCE,),
    "small": (SMALL,),
    "uv": (Conda((*PYTHON, "uv")), Conda(("python-freethreading", "pip"))),
    "cuda-extra": (Conda((*PYTHON, *CUDA, *CUDA_EXTRAS, "gxx_linux-64=14", "gxx=14")),),
    "pythons": tuple(Conda((f"python={version}", "pip")) for version in OTHER_PYTHONS),
    "aarch64": (Conda((*PYTHON, "sysroot_linux-aarch64=2.28"), "linux-aarch64"),),
    "foreign": (Conda(PYTHON, "osx-arm64"), Conda(PYTHON, "win-64")),
    "wheels": (
        Wheels(SMALL_WHEELS, LINUX_X86_64),
        Wheels(SMALL_WHEELS, manylinux("aarch64")),
        Wheels(SMALL_WHEELS, ("macosx_13_0_arm64",)),
        Wheels(SMALL_WHEELS, ("win_amd64",)),
        *(Wheels(COMPILED_WHEELS, LINUX_X86_64, version) for version in OTHER_PYTHONS),
    ),
    "torch": (TORCH,),
    # Extracting runs none of the packages' programs, so it needs no emulator.
    "debian-base": (
        DebianRoot("amd64", "minbase"),
        DebianRoot("arm64", "extract", ("base-files", "coreutils", "dash")),
    ),
    "debian": (
        Debs((*DEBIAN_MINIMUM, *DEBIAN_BUILD_TOOLS, "ca-certificates", "hello", "pkgconf")),
        Debs(DEBIAN_SYSROOT, "arm64"),
    ),
    "debian-hip": (Debs((*DEBIAN_MINIMUM, "hipcc")),),
    "sysroots": (
        *(Conda((f"sysroot_linux-64={glibc}",)) for glibc in ("2.17", "2.28")),
        Conda(("sysroot_linux-aarch64=2.28", "binutils_impl_linux-aarch64")),
    ),
    "bubblewrap": (Conda(("bubblewrap=0.11.1=h008f793_0", "libcap=2.77=hd0affe5_1")),),
    "cross": (Conda(("sysroot_linux-aarch64=2.28", "gxx_impl_linux-aarch64=14")),),
}

# What the tests need, but for the slow ones.
FOR_TESTS = (
    "reference",
    "small",
    "uv",
    "cuda-extra",
    "pythons",
    "aarch64",
    "foreign",
    "wheels",
    "torch",
    "debian-base",
    "debian",
    "sysroots",
    "bubblewrap",
)

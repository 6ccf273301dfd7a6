"""The real packages of the shipped recipes, for the platforms that tests can run. Only slow tests use them."""

from devtools.mirror.sets import CUDA, CUDA_LIBRARIES, LINUX_X86_64, Conda, Wheels, manylinux

GLIBC_2_17 = ("manylinux_2_17_x86_64", "manylinux2014_x86_64")
OLDER_GLIBC = ("manylinux2010_x86_64", "manylinux1_x86_64")
WINDOWS = ("win_amd64",)
TORCH_NEEDS = ("filelock", "fsspec", "jinja2", "networkx", "sympy", "typing-extensions")
RUST = ("rust", "cmake", "make", "clang=18", "libclang=18", "gxx_linux-64=13", "sysroot_linux-64=2.17")
CUDA_13 = ("cuda-version=13.0", "cuda-nvcc", "sysroot_linux-64=2.28", "gxx_linux-64=15")
EXTENSION_WHEELS = ("ninja", "packaging", "psutil", "setuptools", "wheel", *TORCH_NEEDS)
KTRANSFORMERS_WHEELS = ("build", "colorama", "ninja", "numpy", "pillow", *TORCH_NEEDS)


def _python(version: str, *others: str, subdir: str = "linux-64") -> Conda:
    return Conda((f"python={version}", "pip", *others), subdir)


def _gcc(version: int) -> tuple[str, str]:
    return f"gxx_linux-64={version}", "sysroot_linux-64=2.28"


def _s3_connector(version: str) -> tuple[Conda | Wheels, ...]:
    # pip evaluates markers for its own Python, so it would miss what older ones need.
    wheels = ("build", "setuptools-rust", "tomli", "importlib-metadata", "delocate")
    return _python(version, *RUST), Wheels(wheels, GLIBC_2_17, version)


def _fbgemm(version: str) -> tuple[Conda | Wheels, ...]:
    wheels = ("numpy", "scikit-build", "tomli", "importlib-metadata", *TORCH_NEEDS)
    return _python(version, "cmake", "ninja", *_gcc(10)), Wheels(wheels, (*LINUX_X86_64, *OLDER_GLIBC), version)


def _cuda_extension(version: str) -> tuple[Conda | Wheels, ...]:
    platforms = ((*LINUX_X86_64, *OLDER_GLIBC), manylinux("aarch64"))
    wheels = (Wheels(EXTENSION_WHEELS, tags, version) for tags in platforms)
    return _python(version, *CUDA, *CUDA_LIBRARIES, *_gcc(14)), *wheels


RECIPE_SETS: dict[str, tuple[Conda | Wheels, ...]] = {
    "recipes": (
        *(each for version in ("3.8", "3.9", "3.10", "3.11", "3.12") for each in _s3_connector(version)),
        _python("3.8", "bazel=5", "gxx_linux-64=9", "sysroot_linux-64=2.17"),
        Wheels(("tensorflow==2.9.1", "importlib-metadata"), (*GLIBC_2_17, *OLDER_GLIBC), "3.8"),
        *(each for version in ("3.7", "3.8", "3.9") for each in _fbgemm(version)),
        *(each for version in ("3.10", "3.11", "3.12", "3.13") for each in _cuda_extension(version)),
        _python("3.12", *CUDA_13, *CUDA_LIBRARIES),
        *(_python("3.12", "nodejs=20", *_gcc(version)) for version in (12, 13)),
        *(Conda((f"cuda-version={version}",)) for version in ("12.1", "12.2")),
        Wheels(KTRANSFORMERS_WHEELS, LINUX_X86_64),
        *(_python(version, "nodejs=20", subdir="win-64") for version in ("3.11", "3.12")),
        *(Wheels(KTRANSFORMERS_WHEELS, WINDOWS, version) for version in ("3.11", "3.12")),
    ),
    "recipes-foreign": (
        *(_python(version, subdir="linux-aarch64") for version in ("3.9", "3.10", "3.11", "3.12", "3.13")),
        *(_python(version, subdir="osx-arm64") for version in ("3.8", "3.9", "3.10", "3.11", "3.12")),
    ),
}

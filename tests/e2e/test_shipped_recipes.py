"""The recipes in recipes/: every variant locks, and with real packages one of each runs."""

import gzip
import os

import pytest

from devtools.mirror import debian
from devtools.paths import ROOT
from support.debs import dpkg_layers
from support.entries import File, Symlink
from support.images import PREFIX, Image, build, busybox_layer, layer
from support.lockfile import Lock
from support.real import assert_builds_a_kernel
from support.recipe_sources import LABELS, as_ubuntu, publish_everything, with_glibc
from support.runner import AS_USER, assert_mentions
from support.server import Site, sources_at

pytest_plugins = ["support.debs"]
NAMES = sorted(path.stem for path in ROOT.glob("recipes/*.yaml"))
LINUX, ARM, WINDOWS = "linux-x86_64", "linux-aarch64", "windows-x86_64"
# For each recipe, its variants, and the start of the version that each must have of some packages.
EXPECTED = {
    "s3-connector": [
        (platform, {"py": py}, {"python": py, "rust": "1"} | extra)
        for py in ("3.8", "3.9", "3.10", "3.11", "3.12")
        for platform, extra in {
            LINUX: {"sysroot_linux-64": "2.17"},
            ARM: {"sysroot_linux-aarch64": "2.17"},
            "macos-x86_64": {"delocate": ""},
            "macos-arm64": {"delocate": ""},
        }.items()
    ],
    "deepray": [
        (
            LINUX,
            {},
            {"python": "3.8", "tensorflow": "2.9", "bazel": "5", "cuda-nvcc-11-6": "11.6", "libcudnn8-dev": "8"},
        )
    ],
    "fbgemm": [
        *(
            (LINUX, {"py": py, "gpu": "cuda"}, {"python": py, "torch": "1.12.1+cu113", "libcudnn8-devel": "8.2"})
            for py in ("3.7", "3.8", "3.9")
        ),
        (LINUX, {"gpu": "rocm"}, {"python": "3.9", "torch": "2.5.1+rocm6.2", "rocm-core": "6.2"}),
    ],
    "cuda-extension": [
        (platform, variant, versions)
        for platform in (LINUX, ARM)
        for variant, versions in [
            *(
                ({"py": py, "cuda": "12.9"}, {"python": py, "cuda-nvcc": "12.9", "torch": "2.8.0+cu129"})
                for py in ("3.10", "3.11", "3.12", "3.13")
            ),
            ({"cuda": "cpu"}, {"torch": "2.8.0+cpu"}),
            ({"torch": "nightly"}, {"cuda-nvcc": "13.0", "libcusolver-dev": "", "torch": "2.9.0.dev20250904+cu130"}),
        ]
    ],
    "ktransformers": [
        (platform, {"cuda": cuda}, {"python": py, "nodejs": "20", "torch": torch, "torchaudio": torch})
        for platform, py, cuda, torch in [
            (LINUX, "3.12", "12.5.1", "2.4.0+cu124"),
            (LINUX, "3.12", "12.2.2", "2.3.0+cu121"),
            (WINDOWS, "3.11", "12.5.1", "2.4.0+cu124"),
            (WINDOWS, "3.12", "12.1.1", "2.3.0+cu121"),
        ]
    ],
    "cuda": [(LINUX, {}, {"cuda-nvcc": "12.9", "gxx_linux-64": "14"})],
    "cuda-wheel-build": [(LINUX, {}, {"cuda-nvcc": "12.9", "gxx_linux-64": "13"})],
    "rocm": [(LINUX, {}, {"rocm-core": "6.4.2", "hipcc": ""})],
    "manylinux": [(LINUX, {"py": f"cp3{minor}"}, {}) for minor in range(10, 14)],
}
HELLO = '#include <iostream>\nint main() { std::cout << "GCC " << __GNUC__ << "\\n"; }\n'
WHICH_PYTHON = "import ssl, sys; print(sys.prefix, '%d.%d' % sys.version_info[:2])"


def served(folders, apt_keys, real):
    with Site(folders.mktemp("sources")) as site:
        publish_everything(site, apt_keys[0], real)
        yield site


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, apt_keys):
    yield from served(tmp_path_factory, apt_keys, real=False)


@pytest.fixture(scope="module")
def mostly_real(tmp_path_factory, apt_keys):
    yield from served(tmp_path_factory, apt_keys, real=True)


def use_base(rigup, base, *tars, foreign=None):
    """Puts a local image in place of the one that the recipe names."""
    settings = {"Env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin"]}
    images = [base.add_image(tars, settings, compression="")]
    images += [base.add_image([layer(foreign)], settings, "arm64")] if foreign else []
    base.tag("latest", base.add_index(images))
    extend(rigup, f"when: [{{platform: linux, base: '{base.reference}'}}]\n")


def extend(rigup, text):
    rigup.write("rigup.yaml", (rigup.project / "rigup.yaml").read_text() + text)


def assert_locks_every_variant(rigup, name):
    lock = rigup.lock()
    assert len(lock.environments) == len(EXPECTED[name])
    for platform, variant, wanted in EXPECTED[name]:
        versions = lock.versions(platform, **variant)
        assert {each: versions[each][: len(start)] for each, start in wanted.items()} == wanted
        assert not [each for each in versions if each.startswith(("cuda-drivers", "nvidia-kernel"))]
    return lock


def test_init_offers_them(rigup):
    assert "init --list" in rigup.ok("init").stderr
    listed = {each["name"]: each["summary"] for each in rigup.json("init", "--list")}
    assert listed.keys() >= {*NAMES, "manylinux_2_28"}
    assert all(summary.endswith(".") for summary in listed.values())
    assert len(rigup.ok("init", "--list").stdout.splitlines()) == len(listed)
    rigup.ok("init", "fbgemm", "-f", "copy.yaml")
    assert (rigup.project / "copy.yaml").read_text() == (ROOT / "recipes/fbgemm.yaml").read_text()
    rigup.fails("init", "fbgem", "-f", "other.yaml", saying=["did you mean `fbgemm`"])


@pytest.mark.parametrize("name", NAMES)
def test_every_variant_locks(rigup, stand_ins, apt_keys, base, name):
    rigup.set_sources(**sources_at(stand_ins.url), rocm=f"{stand_ins.url}/rocm")
    rigup.recipe(f"extends: {name}\n")
    if name == "deepray":
        use_base(rigup, base, *dpkg_layers(rigup.root / "parts"), layer(as_ubuntu(stand_ins, apt_keys[0])))
    elif name in ("s3-connector", "manylinux"):
        files = with_glibc("2.17" if name == "s3-connector" else "2.28")
        use_base(rigup, base, layer(files), foreign=files)
    assert_locks_every_variant(rigup, name)


def test_label_gives_every_component_though_conda_forge_has_newer(rigup, stand_ins):
    rigup.set_sources(**sources_at(stand_ins.url), rocm=f"{stand_ins.url}/rocm")
    rigup.ok("lock", "-f", "ktransformers")
    lock = Lock(rigup.project / "ktransformers.lock")
    for platform, variant, _ in EXPECTED["ktransformers"]:
        release = variant["cuda"]
        packages = lock.packages(platform, **variant)
        components = [each for name, each in packages.items() if name.startswith(("cuda-", "libcu"))]
        components.remove(packages["cuda-version"])
        assert len(components) > 10
        assert {each["version"] for each in components} == {release, LABELS[release]}
        assert all(each["path"].startswith(f"nvidia/label/cuda-{release}/") for each in components)


@pytest.mark.slow
@pytest.mark.real("recipes", "recipes-foreign", "reference", "debian-base")
class TestWithRealPackages:
    @pytest.fixture(autouse=True)
    def machine(self, rigup, mostly_real):
        rigup.set_sources(**sources_at(mostly_real.url), rocm=f"{mostly_real.url}/rocm")
        rigup.wrapper = AS_USER
        rigup.write("hello.cpp", HELLO)

    def choose(self, rigup, name, variant=None):
        """Locks everything, and returns what runs a shell's line in one variant."""
        assert_locks_every_variant(rigup, name)
        options = ("--locked", "--prefix", rigup.prefix, *(("--variant", variant) if variant else ()))
        return lambda line: rigup.ok("run", *options, "--", "sh", "-ec", line).stdout

    def assert_runs(self, shell, prefix, python, gcc):
        assert shell(f'python -c "{WHICH_PYTHON}"') == f"{prefix} {python}\n"
        compiler, printed = shell("command -v g++; g++ hello.cpp -o hello -static-libstdc++; ./hello").splitlines()
        assert compiler.startswith(("/opt/", str(prefix)))
        assert printed == f"GCC {gcc}"

    def debian_layers(self):
        image = Image(debian.LAYOUT, debian.LAYOUT.tags()[debian.SUITE]).platforms["amd64"]
        return [gzip.decompress(debian.LAYOUT.blob(each).read_bytes()) for each in image.layers]

    def test_s3_connector(self, rigup, base):
        """The base is busybox on CentOS 7's own glibc, which conda-forge has as a sysroot."""
        sysroot = rigup.elsewhere("sysroot").install("conda: [sysroot_linux-64=2.17, libgcc]")
        libraries = {
            f"lib64/{path.name}": Symlink(os.readlink(path)) if path.is_symlink() else File(path.read_bytes(), 0o755)
            for path in (*sysroot.glob("*/sysroot/lib64/*.so*"), sysroot / "lib/libgcc_s.so.1")
        }
        rigup.recipe("extends: s3-connector\n")
        use_base(rigup, base, busybox_layer(), layer(libraries), foreign=with_glibc("2.17"))
        shell = self.choose(rigup, "s3-connector", "py=3.8")
        self.assert_runs(shell, PREFIX, "3.8", 13)
        rigup.write("main.rs", 'fn main() { println!("from Rust"); }')
        assert shell("rustc main.rs; ./main; python -c 'import build, setuptools_rust'") == "from Rust\n"

    def test_deepray(self, rigup, base, mostly_real, apt_keys):
        rigup.recipe("extends: deepray\n")
        use_base(rigup, base, *self.debian_layers(), layer(as_ubuntu(mostly_real, apt_keys[0])))
        shell = self.choose(rigup, "deepray")
        self.assert_runs(shell, PREFIX, "3.8", 9)
        printed = shell("nvcc; bazel --version; python -c 'import tensorflow as tf; print(tf.__version__)'")
        assert_mentions(printed, "ubuntu2004 11.6.124", "bazel 5.", "2.9.1")

    @pytest.mark.parametrize(
        ("variant", "python", "gcc", "compiler"),
        [("py=3.7", "3.7", 10, ("nvcc", "V11.3.109")), ("gpu=rocm", "3.9", 13, ("hipcc", "AMD 6.2.0"))],
    )
    def test_fbgemm(self, rigup, variant, python, gcc, compiler):
        rigup.recipe("extends: fbgemm")
        shell = self.choose(rigup, "fbgemm", variant)
        self.assert_runs(shell, rigup.prefix, python, gcc)
        assert compiler[1] in shell(f"{compiler[0]}; python -c 'import numpy, skbuild, torch'")

    def test_cuda_extension(self, rigup):
        rigup.recipe("extends: cuda-extension")
        shell = self.choose(rigup, "cuda-extension", "py=3.13")
        self.assert_runs(shell, rigup.prefix, "3.13", 14)
        saxpy = ROOT / "examples/cuda/saxpy.cu"
        printed = shell(f"command -v nvcc; nvcc -arch=sm_89 {saxpy} -lcublas -o saxpy; grep -ao .nv_fatbin saxpy")
        assert_mentions(printed, f"{rigup.prefix}/bin/nvcc", ".nv_fatbin")

    def test_ktransformers(self, rigup):
        rigup.recipe("extends: ktransformers")
        shell = self.choose(rigup, "ktransformers", "cuda=12.2.2")
        self.assert_runs(shell, rigup.prefix, "3.12", 12)
        printed = shell("$CUDA_HOME/bin/nvcc; ls $CUDA_HOME/lib64/stubs; node --version; python -c 'import cpufeature'")
        assert_mentions(printed, "V12.2.140", "libcuda.so", "v20.")

    def test_cuda(self, rigup):
        rigup.recipe("extends: cuda")
        self.assert_runs(self.choose(rigup, "cuda"), rigup.prefix, "3.12", 14)
        assert_builds_a_kernel(rigup, "12.9")

    def test_rocm(self, rigup):
        rigup.recipe("extends: rocm")
        shell = self.choose(rigup, "rocm")
        self.assert_runs(shell, rigup.prefix, "3.12", 13)
        assert shell("hipcc; echo $PYTORCH_ROCM_ARCH") == "AMD 6.4.2\ngfx90a;gfx942\n"

    def test_manylinux(self, rigup):
        """The base is Debian with conda-forge's GCC and Python, in the folders where PyPA's image has its own."""
        toolset, python = "/opt/rh/gcc-toolset-14/root/usr", "/opt/python/cp312-cp312"
        build(rigup, f"base: {debian.BASE}\ngcc: 14\nimage: {{prefix: {toolset}}}", folder="lower")
        keys = f"python: 3.12\nimage: {{prefix: {python}}}\nenv: {{PATH: '{toolset}/bin:/usr/bin:/bin'}}"
        build(rigup, f"base: oci:{rigup.root}/lower\n{keys}", folder="upper")
        rigup.recipe(f"extends: manylinux\nbase: oci:{rigup.root}/upper")
        self.assert_runs(self.choose(rigup, "manylinux", "py=cp312"), python, "3.12", 14)

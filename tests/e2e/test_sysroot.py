"""`rigup sysroot`: a tree that can be moved, and that reaches nothing of the host's."""

import os
import re
import sys
import sysconfig

import pytest

from devtools.paths import BUILD, tool
from support.debs import Deb, apt_recipe, on_configure
from support.entries import Symlink, zip_bytes
from support.images import layer
from support.runner import output_of
from support.trees import files_containing, snapshot, walk

pytest_plugins = ["support.debs"]
BUILD_TOOLS = BUILD / "env/bin"
LIB = "usr/lib/x86_64-linux-gnu"
LINKER_SCRIPT = f"""/* GNU ld script */
OUTPUT_FORMAT(elf64-x86-64)
GROUP ( /{LIB}/libthing.so.1 /{LIB}/libthing_nonshared.a  AS_NEEDED ( /lib64/ld-thing.so.2 ) )
"""
PKG_CONFIG = "prefix=/usr\nName: thing\nDescription:\nVersion: 1\nCflags: -I${prefix}/include/thing\n"
THING = Deb(
    "libthing-dev",
    files={
        "usr/include/thing/thing.h": "",
        f"{LIB}/libthing.so": LINKER_SCRIPT,
        f"{LIB}/libthing.so.1": Symlink(f"/{LIB}/libthing.so.1.0"),
        f"{LIB}/libthing.so.1.0": b"\x7fELF",
        f"{LIB}/libthing_nonshared.a": b"!<arch>\n",
        f"{LIB}/climber.so": Symlink("../../../../../../../etc/passwd"),
        f"{LIB}/pkgconfig/thing.pc": PKG_CONFIG,
        "lib64/ld-thing.so.2": Symlink(f"/{LIB}/libthing.so.1"),
    },
    control=on_configure(f"update-alternatives --install /{LIB}/libblas.so libblas.so /{LIB}/libthing.so.1.0 10"),
)
# clock_gettime came with glibc 2.17, and this fcntl is fcntl64 from 2.28 on: each needs all that its sysroot has.
EXTENSION = """
#include <Python.h>
#include <fcntl.h>
#include <stdexcept>
#include <string>
extern "C" PyObject* PyInit_thing() {
    static PyModuleDef definition{PyModuleDef_HEAD_INIT, "thing"};
    PyObject* module = PyModule_Create(&definition);
    try {
        timespec now;
        throw std::runtime_error("caught " + std::to_string(clock_gettime(CLOCK_MONOTONIC, &now) + fcntl(1, F_GETFD)));
    } catch (const std::exception& error) {
        PyModule_AddStringConstant(module, "message", error.what());
    }
    return module;
}
"""
PROGRAM = """
#include <cmath>
#include <stdexcept>
#include <cstdio>
int main(int count, char**) {
    try { throw std::runtime_error("caught"); }
    catch (const std::exception& error) { std::printf("%s %.0f\\n", error.what(), std::cbrt(27.0 * count)); }
}
"""


def moved_sysroot(rigup, recipe, *args):
    rigup.recipe(recipe)
    rigup.ok("sysroot", "-o", rigup.root / "made-here", *args)
    root = (rigup.root / "made-here").rename(rigup.root / "moved")
    links = [path for path in walk(root) if path.is_symlink()]
    assert not [path for path in links if os.readlink(path).startswith("/") or not path.resolve().is_relative_to(root)]
    libraries = (path for path in walk(root) if path.suffix in (".so", ".a") and not path.is_symlink())
    scripts = (path for path in libraries if path.stat().st_size < 4096 and b"GROUP" in path.read_bytes())
    assert not [path for path in scripts if re.search(r"[\s(]/\w", path.read_text())]
    return root


def cmake_build(rigup, root, compiler, target, source, *options):
    """The build folder, and what the linker says that it read."""
    rigup.write("main.cpp", source)
    rigup.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(thing CXX)\n{target}\n")
    folder = rigup.root / "build"
    settings = [f"-DCMAKE_CXX_COMPILER={compiler}", f"-DCMAKE_MAKE_PROGRAM={BUILD_TOOLS}/ninja", *options]
    configure = ("-GNinja", "-S", rigup.project, "-B", folder, "--toolchain", root / "toolchain.cmake", *settings)
    output_of(BUILD_TOOLS / "cmake", *configure, env=rigup.environment())
    return folder, output_of(BUILD_TOOLS / "cmake", "--build", folder, env=rigup.environment())


@pytest.mark.parametrize("on_base", [False, True])
def test_from_packages(rigup, apt_repo, make_dpkg_base, on_base):
    apt_repo.publish(THING)
    recipe = apt_recipe(THING.name, base=make_dpkg_base()) if on_base else apt_recipe(THING.name, apt_repo)
    root = moved_sysroot(rigup, recipe)
    for link in (f"{LIB}/libthing.so.1", f"{LIB}/libblas.so", "lib64/ld-thing.so.2"):
        assert (root / link).resolve() == root / LIB / "libthing.so.1.0"
    assert (root / "etc/os-release").exists() == on_base
    assert not files_containing(root, str(rigup.root / "made-here"))

    env = {"PATH": f"{BUILD_TOOLS}:/usr/bin:/bin"}
    assert output_of(root / "pkg-config", "--cflags", "thing", env=env).split() == [f"-I{root}/usr/include/thing"]
    assert output_of(root / "pkg-config", "--list-all", env=env).split() == ["thing", "thing", "-"]


def test_from_a_base_alone(rigup, base):
    lower = {"usr/include/kept.h": "", "usr/include/deleted.h": "", "usr/lib/a.so": Symlink("/usr/include/kept.h")}
    base.publish(layer(lower, {"usr/include": {"mode": 0o555}}), layer({"usr/include/.wh.deleted.h": ""}))
    root = moved_sysroot(rigup, f"base: {base.reference}")
    assert os.listdir(root / "usr/include") == ["kept.h"]
    assert (root / "usr/lib/a.so").exists()


def test_second_run_gives_what_a_first_would(rigup, apt_repo):
    apt_repo.publish(THING, Deb("extra", files={"usr/include/extra.h": ""}))
    for packages, folder in ((f"{THING.name}, extra", "reused"), (THING.name, "reused"), (THING.name, "fresh")):
        rigup.recipe(apt_recipe(packages, apt_repo))
        rigup.ok("sysroot", "-o", folder)
    assert snapshot(rigup.project / "reused") == snapshot(rigup.project / "fresh")


def test_edit_reaches_no_other_sysroot(rigup, apt_repo):
    rigup.recipe(apt_recipe(THING.name, apt_repo.publish(THING)))
    rigup.ok("sysroot", "-o", "first")
    (rigup.project / "first/usr/include/thing/thing.h").write_text("edited")
    rigup.ok("sysroot", "-o", "second")
    assert (rigup.project / "second/usr/include/thing/thing.h").read_text() == ""


def test_folder_of_the_users_is_left_alone(rigup, apt_repo, outside):
    rigup.recipe(apt_recipe(THING.name, apt_repo.publish(THING)))
    rigup.fails("sysroot", "-o", outside.path, saying=["outside"])
    outside.assert_untouched()
    rigup.fails("sysroot", status=2)


@pytest.mark.real("sysroots")
@pytest.mark.parametrize("glibc", ["2.17", "2.28"])
def test_extension_gets_the_manylinux_tag(rigup, glibc):
    root = moved_sysroot(rigup, f"glibc: {glibc}")
    assert (root / "usr/include/stdio.h").exists()
    target = f"""add_library(thing MODULE main.cpp)
        target_include_directories(thing PRIVATE {sysconfig.get_path("include")})"""
    folder, _ = cmake_build(rigup, root, BUILD_TOOLS / "x86_64-conda-linux-gnu-g++", target, EXTENSION)
    extension = (folder / "libthing.so").rename(folder / "thing.so")
    assert output_of(sys.executable, "-c", "import thing; print(thing.message)", cwd=folder) == "caught 0\n"

    wheel = folder / "thing-1.0-cp312-cp312-linux_x86_64.whl"
    wheel.write_bytes(zip_bytes({"thing.so": extension.read_bytes(), "thing-1.0.dist-info/RECORD": "thing.so,,\n"}))
    verdict = " ".join(output_of(tool("auditwheel"), "show", wheel).split())
    assert f'consistent with the following platform tag: "manylinux_{glibc.replace(".", "_")}_x86_64"' in verdict


@pytest.mark.real("sysroots")
def test_cmake_finds_nothing_of_the_hosts(rigup):
    target = """find_library(OWN m)
        find_file(HOSTS libz.so.1 PATHS /usr/lib/x86_64-linux-gnu)
        file(WRITE found "${OWN} ${HOSTS}")"""
    root = moved_sysroot(rigup, "glibc: 2.17")
    cmake_build(rigup, root, BUILD_TOOLS / "x86_64-conda-linux-gnu-g++", target, "")
    own, hosts = (rigup.project / "found").read_text().split()
    assert own.startswith(f"{root}/")
    assert hosts == "HOSTS-NOTFOUND"


def assert_runs_under_qemu(rigup, root, compiler, *options):
    target = "add_executable(thing main.cpp)\ntarget_link_options(thing PRIVATE -Wl,--trace)"
    folder, log = cmake_build(rigup, root, compiler, target, PROGRAM, *options)
    assert re.search(rf"^{root}/\S*libc\.so\.6", log, re.MULTILINE), log
    assert output_of("qemu-aarch64", "-L", root, folder / "thing") == "caught 3\n"


@pytest.mark.real("debian", "sysroots")
def test_aarch64_program_on_debians_packages(rigup, mirror):
    linker = rigup.install("conda: [binutils_impl_linux-aarch64]") / "bin/aarch64-conda-linux-gnu-ld"
    rigup.set_sources(debian=f"{mirror.url}/debian")
    repo = {"url": "debian", "suite": "bookworm", "components": ["main"]}
    recipe = apt_recipe("libc6-dev, libstdc++-12-dev", repo, platforms=["linux-aarch64"])
    root = moved_sysroot(rigup, recipe, "--platform", "linux-aarch64")
    assert_runs_under_qemu(rigup, root, tool("clang++-22"), f"-DCMAKE_EXE_LINKER_FLAGS=--ld-path={linker}")


@pytest.mark.slow
@pytest.mark.real("cross")
def test_aarch64_program_on_the_manylinux_sysroot(rigup):
    compiler = rigup.install("conda: [gxx_impl_linux-aarch64]") / "bin/aarch64-conda-linux-gnu-g++"
    root = moved_sysroot(rigup, "glibc: 2.28\nplatforms: [linux-aarch64]", "--platform", "linux-aarch64")
    assert_runs_under_qemu(rigup, root, compiler)

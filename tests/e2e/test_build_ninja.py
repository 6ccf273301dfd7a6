"""A real ninja goes on where it stopped, in a fresh checkout with a fresh cache."""

import os
import shutil

import pytest

from devtools.paths import BUILD, MIRROR, ROOT
from support.builds import build_recipe, commit, next_runner, times_out, times_out_at
from support.entries import script
from support.runner import EXAMPLES, output_of, write_text

NINJAS = {"pinned": BUILD / "env/bin/ninja", "system": shutil.which("ninja", path="/usr/bin")}
# Takes a source and an object. It reads a header of the toolchain and one of the checkout, and `slow` waits for GO.
COMPILER = """
    name=${1##*/}
    [ "$name" != slow ] || [ -n "${GO-}" ] || { echo half > "$2"; sleep 60; }
    echo "$name" >> "$COMPILED"
    cat "$1" > "$2"
    echo "$2: $1 ${0%/bin/*}/include/kit.h $1.h" > "$2.d"
"""
# As torch does, it has absolute paths throughout. The padding gives the commands every length modulo 48.
CONFIGURE = """
    mkdir -p out
    test -e out/config.h || echo "#define DATA \\"$PWD/data\\"" > out/config.h
    {
      printf 'rule cc\\n  command = %s $in $out $pad\\n  depfile = $out.d\\n  deps = gcc\\n' "$(command -v kitcc)"
      for path in src/*[0-9]; do echo "build $PWD/out/${path#src/}.o: cc $PWD/$path"; echo "  pad = $(cat $path)"; done
      echo "build defined.o: cc ../src/defined"; echo "  pad = -DDATA=$PWD/data"
      echo "build configured.o: cc ../src/configured | config.h"
      echo "build slow.o: cc ../src/slow || defined.o configured.o $(printf "$PWD/out/%s.o " $(seq 0 47))"
    } > out/build.ninja
    ninja -C out -j "$MAX_JOBS"
"""


def compiled_by(rigup, run):
    log = write_text(rigup.root / "compiled", "")
    run({"COMPILED": log})
    return sorted(log.read_text().split())


@pytest.mark.parametrize(("ninja", "same_paths"), [("pinned", True), ("pinned", False), ("system", False)])
def test_only_unfinished_and_changed_sources_are_compiled(rigup, channel, ninja, same_paths):
    if not NINJAS[ninja]:
        pytest.skip("the machine has no ninja of its own")
    programs = {"bin/kitcc": script(COMPILER), "bin/ninja": script(f'exec {NINJAS[ninja]} "$@"')}
    channel.add("kit", files={**programs, "include/kit.h": ""})
    build_recipe(rigup, CONFIGURE, recipe={"conda": ["kit"]}, resume=["out"])
    finished = [*map(str, range(48)), "configured", "defined"]
    for length, name in enumerate([*finished, "slow"]):
        rigup.write(f"src/{name}", "x" * (length + 1))
        rigup.write(f"src/{name}.h", "")
    rigup.lock()
    commit(rigup.project)
    state = rigup.root / "state"
    assert compiled_by(rigup, lambda env: times_out_at(rigup, "out/slow.o", "--state", state, env=env)) == sorted(
        finished
    )
    assert not (rigup.project / "out/slow.o").exists(), "ninja had the time to remove it"

    other = next_runner(rigup, "next-runner", same_paths)
    other.write("src/3", "yyyy")
    os.utime(other.write("src/5.h", "edited"), (1e9, 1e9))
    compiled = compiled_by(other, lambda env: other.ok("build", "--locked", "--state", state, env={"GO": 1, **env}))
    assert compiled == sorted(["3", "5", "slow", *([] if same_paths else ["configured", "defined"])])
    assert (other.project / "out/config.h").read_text() == f'#define DATA "{other.project}/data"\n'


CMAKE_LISTS = """
    cmake_minimum_required(VERSION 3.24)
    project(kernels CXX CUDA)
    add_library(early STATIC first.cu second.cu)
    add_custom_target(gate COMMAND sh -c "test -n \\"$GO\\" || sleep 600" DEPENDS early VERBATIM)
    add_executable(late late.cu)
    add_dependencies(late gate)
    target_link_libraries(late early)
"""


@pytest.mark.slow
@pytest.mark.real("reference", "debian-base")
@pytest.mark.parametrize(
    "base_keys", [{}, {"base": f"oci:{MIRROR}/oci/debian:bookworm", "glibc": "2.28"}], ids=["host", "sandbox"]
)
def test_cuda_build_recompiles_no_finished_object(rigup, base_keys):
    run = 'cmake -S . -B out -G Ninja >&2; cmake --build out -j "$MAX_JOBS" --verbose'
    recipe = {"gcc": 13, "cuda": {"version": "12.9", "arch": ["8.9"]}, "conda": ["cmake", "ninja"]}
    build_recipe(rigup, run, recipe=recipe | base_keys, resume=["out"])
    rigup.write("CMakeLists.txt", CMAKE_LISTS)
    for name in ("first", "second"):
        rigup.write(f"{name}.cu", f"#include <cassert>\n__global__ void {name}(float* x) {{ assert(x); *x = 1; }}\n")
    shutil.copy(EXAMPLES / "cuda/saxpy.cu", rigup.project / "late.cu")
    rigup.lock()
    commit(rigup.project)
    state = rigup.root / "state"
    times_out(rigup, "--state", state, timeout="60s")
    objects = {path.relative_to(rigup.project): path.stat().st_mtime_ns for path in rigup.project.glob("out/**/*.cu.o")}
    assert sorted(path.name for path in objects) == ["first.cu.o", "second.cu.o"]

    other = next_runner(rigup)
    done = other.ok("build", "--locked", "--state", state, "--env", "GO=1")
    (command,) = (line for line in done.stdout.splitlines() if " -x cu " in line)
    assert ("] /opt/rigup/bin/nvcc" if base_keys else f"] {other.cache}/prefixes/") in command
    assert "late.cu" in command
    assert {path: (other.project / path).stat().st_mtime_ns for path in objects} == objects
    readelf = next(other.cache.glob("prefixes/*/bin/*-readelf"))
    headers = output_of(readelf, "--sections", "--dynamic", "--wide", other.project / "out/late")
    assert ".nv_fatbin" in headers
    assert str(rigup.cache) not in headers


@pytest.mark.slow
@pytest.mark.real("reference", "cuda-extra", "wheels", "torch")
def test_torch_extension_recompiles_no_finished_object(rigup):
    shutil.copytree(ROOT / "tests/e2e/cuda_extension", rigup.project, dirs_exist_ok=True)
    rigup.set_sources(pytorch=None)
    recipe = {"python": "3.12", "cuda": {"version": "12.9", "arch": ["8.9"]}, "torch": "2.8.0"}
    recipe["pip"] = ["build", "ninja", "numpy", "setuptools", "wheel"]
    build_recipe(rigup, "python -m build --wheel --no-isolation", recipe=recipe, resume=["build"])
    rigup.lock()
    commit(rigup.project)
    state, folder = rigup.root / "state", "build/temp.linux-x86_64-cpython-312"
    # ninja opens this log when the first object is finished.
    times_out_at(rigup, f"{folder}/.ninja_deps", "--state", state, env={"MAX_JOBS": 1})
    (finished,) = (rigup.project / folder).glob("*.o")
    made_at = finished.stat().st_mtime_ns

    other = next_runner(rigup)
    assert "[1/1]" in other.ok("build", "--locked", "--state", state).stdout
    assert (other.project / folder / finished.name).stat().st_mtime_ns == made_at
    assert list(other.project.glob("dist/*.whl"))

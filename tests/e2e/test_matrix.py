"""matrix, when, and the options that pick or override a variant."""

import json
from collections import Counter

import pytest

from support.conda import Package, python_packages
from support.lockfile import Lock
from support.runner import assert_mentions

RECIPE = """
matrix:
  py: [3.10, 3.12]
  lib: [1, 2]
  exclude: [{py: 3.10, lib: 2}]
python: ${{ matrix.py }}
conda: [tool, "lib ${{matrix.lib}}"]
env: {LABEL: "py${{ matrix.py }}-lib${{ matrix.lib }}"}
"""


@pytest.fixture(autouse=True)
def packages(channel, tool):
    channel.publish(*python_packages("3.10.4", "3.12.1"), Package("lib", "1"), Package("lib", "2"))


def rows(rigup, recipe):
    rigup.recipe(recipe)
    found = json.loads(rigup.ok("matrix", "--format", "json").stdout)
    return [{key: value for key, value in row.items() if key not in ("platform", "variant")} for row in found]


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("{a: [3.10, 3.9], b: [x, z]}", "a=3.10,b=x a=3.10,b=z a=3.9,b=x a=3.9,b=z"),
        ("{a: [1, 2], b: [x, z], exclude: [{a: 1}]}", "a=2,b=x a=2,b=z"),
        ("{a: [1, 2], include: [{a: 1, c: added}]}", "a=1,c=added a=2"),
        ("{a: [1, 2], include: [{c: all}, {a: 2, c: own}]}", "a=1,c=all a=2,c=own"),
        ("{a: [1], include: [{a: 3}, {a: 3, c: apart}]}", "a=1 a=3 a=3,c=apart"),
        ("{a: [1, 2], exclude: [{a: 2}], include: [{a: 2, c: back}]}", "a=1 a=2,c=back"),
        ("{include: [{a: 1}, {a: 2}]}", "a=1 a=2"),
    ],
    ids=["product", "partial-exclude", "extend", "override-added", "new-rows", "include-after-exclude", "only-include"],
)
def test_expansion_follows_github_actions(rigup, site, matrix, expected):
    wanted = [dict(pair.split("=") for pair in row.split(",")) for row in expected.split()]
    assert rows(rigup, f"matrix: {matrix}") == wanted
    assert not site.requests


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("matrix: {py: [3.12]}\npython: ${{ matrix.pyy }}", ["rigup.yaml:2", "did you mean", "py"]),
        ("matrix: {py: []}", ["rigup.yaml:1", "py"]),
        ("matrix: {py: [3.12], exclude: [{pi: 3.12}]}", ["rigup.yaml:1", "pi"]),
        ("matrix: {py: [3.12], exclude: [{py: 3.12}]}", ["exclude"]),
        ("matrix: {py: [3.12]}\nwhen: [{matrix: {pi: 3.12}, env: {A: b}}]", ["rigup.yaml:2", "pi"]),
        ("when:\n  - {platform: macos-arm64, cnoda: [tool]}", ["rigup.yaml:2", "conda"]),
    ],
)
def test_bad_matrix_or_when(rigup, text, words):
    rigup.refuses(text, *words)


def test_matrix_value_is_inserted_as_text(rigup):
    rigup.recipe("matrix: {note: ['a: [b] # c']}\nenv:\n  NOTE: ${{ matrix.note }}")
    assert rigup.variables()["NOTE"] == "a: [b] # c"


def test_one_lock_holds_every_variant_and_each_artifact_once(rigup, site, tool):
    lock = rigup.lock(RECIPE)
    assert len(lock.environments) == 3
    assert {"python": "3.10.4", "lib": "1"}.items() <= lock.versions(py="3.10").items()
    assert {"python": "3.12.1", "lib": "2"}.items() <= lock.versions(py="3.12", lib="2").items()
    assert lock.text.count(tool.sha256) == 1
    assert max(Counter(request.path for request in site.gets()).values()) == 1


def test_variant_strings_select_their_rows(rigup):
    rigup.recipe(RECIPE)
    labels = [rigup.variables("--variant", row["variant"])["LABEL"] for row in rigup.json("matrix")]
    assert labels == ["py3.10-lib1", "py3.12-lib1", "py3.12-lib2"]
    assert len(Lock(rigup.lock_path).environments) == 3


def test_run_tells_variants_apart(rigup):
    rigup.recipe(RECIPE)
    show = ("sh", "-c", 'cat "$RIGUP_PREFIX/share/lib/version"')
    for options in ([], ["--prefix", rigup.prefix]):
        for lib in "1212":
            assert rigup.ok("run", "--variant", f"lib={lib},py=3.12", *options, "--", *show).stdout == lib


def test_partial_variant_is_enough_when_one_row_matches(rigup):
    rigup.recipe(RECIPE)
    assert rigup.variables("--variant", "py=3.10")["LABEL"] == "py3.10-lib1"


@pytest.mark.parametrize("args", ["", "--variant py=3.12", "--variant py=3.9", "--variant pi=3.12"])
def test_unclear_variant_lists_the_choices(rigup, site, args):
    rigup.recipe(RECIPE)
    done = rigup.call("install", *args.split())
    assert done.returncode in (1, 2)
    assert_mentions(done.stderr, "error:", "py=3.12", "lib=1", "lib=2")
    assert not site.downloads()


def test_failing_variant_is_named(rigup):
    rigup.refuses(RECIPE.replace("[1, 2]", "[1, 2, 77]"), "lib=77")


def test_new_row_leaves_the_pins_of_the_others(rigup, channel):
    rigup.lock(RECIPE)
    channel.add("tool", "2.0")
    rigup.recipe(RECIPE.replace("exclude: [{py: 3.10, lib: 2}]", ""))
    assert rigup.call("lock", "--check").returncode == 1
    lock = rigup.lock()
    assert len(lock.environments) == 4
    assert lock.versions(py="3.12", lib="1")["tool"] == "1.0"


def test_github_format_is_one_line_for_fromjson(rigup):
    rigup.recipe(RECIPE)
    (line,) = rigup.ok("matrix", "--format", "github").stdout.splitlines()
    assert json.loads(line) == {"include": rigup.json("matrix")}


def test_when_compares_versions_and_merges(rigup):
    rigup.recipe("""
        matrix: {cuda: [12.6, 12.9, 12.10, none]}
        conda: [tool]
        env: {JOBS: 8, KEPT: always}
        when:
          - {matrix: {cuda: ">=12.9"}, env: {JOBS: 1}, conda: [lib]}
          - {matrix: {cuda: 12.10}, env: {JOBS: 2}}
          - {platform: linux-aarch64, env: {JOBS: 99}}
    """)
    lock = rigup.lock()
    for cuda, jobs in {"12.6": "8", "12.9": "1", "12.10": "2", "none": "8"}.items():
        assert {"JOBS": jobs, "KEPT": "always"}.items() <= rigup.variables("--variant", f"cuda={cuda}").items()
        assert lock.versions(cuda=cuda).keys() == ({"tool"} if jobs == "8" else {"tool", "lib"})


def test_platform_may_be_a_matrix_key(rigup):
    rigup.recipe("""
        matrix:
          platform: [linux-x86_64, macos-arm64]
          py: [3.10, 3.12]
          exclude: [{platform: macos-arm64, py: 3.10}]
    """)
    found = [(row["platform"], row["py"]) for row in rigup.json("matrix")]
    assert found == [("linux-x86_64", "3.10"), ("linux-x86_64", "3.12"), ("macos-arm64", "3.12")]


def test_set_overrides_dotted_keys(rigup):
    rigup.recipe("python: 3.12\nenv: {A: recipe, B: recipe}")
    options = ["--set", "python=3.10", "--set", "env.A=x=1, y", "--set", "conda.packages=[tool]"]
    assert {"A": "x=1, y", "B": "recipe"}.items() <= rigup.variables(*options).items()
    assert (rigup.prefix / "bin/python3.10").exists()
    assert (rigup.prefix / "bin/tool").exists()
    assert rigup.child_environment()["A"] == "recipe"
    assert (rigup.prefix / "bin/python3.12").exists()


def test_set_of_an_unknown_key(rigup):
    rigup.recipe("python: 3.12")
    done = rigup.call("lock", "--set", "pyhton=3.10")
    assert done.returncode in (1, 2)
    assert_mentions(done.stderr, "pyhton", "did you mean", "python")


def test_lockfile_option_keeps_locks_apart(rigup):
    own = rigup.lock("python: 3.12")
    options = ("--set", "python=3.10", "--lockfile", "old.lock")
    rigup.ok("lock", *options)
    assert Lock(rigup.project / "old.lock").versions()["python"] == "3.10.4"
    assert (rigup.install(None, "--locked", *options) / "bin/python3.10").exists()
    assert rigup.lock_path.read_text() == own.text

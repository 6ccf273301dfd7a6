"""What rigup tells a GitHub Actions runner."""

import json

import pytest

from support.builds import build_recipe, runner_file, times_out_at
from support.runner import assert_mentions


@pytest.fixture
def files(rigup):
    paths = {name: rigup.root / name for name in ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for path in paths.values():
        path.touch()
    rigup.env |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": rigup.project, **paths}
    return paths


def commands_in(log):
    return [line for line in log.splitlines() if line.startswith("::")]


def test_install_is_one_group_with_an_output_and_a_summary(rigup, tool, files):
    rigup.recipe(json.dumps({"conda": ["tool"], "matrix": {"kind": ["50%|<b>"]}}))
    done = rigup.ok("install", "--prefix", rigup.prefix)
    assert done.stdout == f"{rigup.prefix}\n"
    group = "::group::Install the toolchain for linux-x86_64 (kind=50%25|<b>)"
    assert commands_in(done.stderr) == [group, "::endgroup::"]
    assert runner_file(files["GITHUB_OUTPUT"]) == {"prefix": str(rigup.prefix)}
    assert_mentions(files["GITHUB_STEP_SUMMARY"].read_text(), r"kind=50%\|\<b\>", "tool 1.0")
    assert rigup.ok("install", "-q").stderr == ""
    assert not commands_in(rigup.ok("install", env={"GITHUB_ACTIONS": None}).stderr)


def test_error_is_annotated_outside_the_group(rigup, channel, tool, files):
    rigup.recipe("conda: [missing]")
    group, end, annotation = commands_in(rigup.install_fails())
    assert (group[:9], end) == ("::group::", "::endgroup::")
    assert_mentions(annotation, "::error title=rigup", "missing")


def test_annotation_points_at_the_recipes_line_and_is_escaped(rigup, files):
    rigup.write("ci/a,b.yaml", "name: x\npy%thon: 3.12")
    (annotation,) = commands_in(rigup.fails("lock", "-f", "a,b.yaml", cwd=rigup.project / "ci"))
    assert annotation.startswith("::error title=rigup,file=ci/a%2Cb.yaml,line=2::")
    assert_mentions(annotation, "py%25thon", "%0A", "python")


def test_build_says_whether_there_is_a_state_to_keep(rigup, files):
    build_recipe(rigup, "test -e out || { mkdir out; sleep 60; }; echo data", resume=["out"])
    assert "timed out" in commands_in(times_out_at(rigup, "out", "--state", "state"))[-1]
    wanted = ("status", "timed-out", "state-saved", "resumed")
    assert [runner_file(files["GITHUB_OUTPUT"])[name] for name in wanted] == ["124", "true", "true", "false"]
    assert rigup.ok("build", "--state", "state").stdout == "data\n"
    assert [runner_file(files["GITHUB_OUTPUT"])[name] for name in wanted] == ["0", "false", "false", "true"]
    assert_mentions(
        files["GITHUB_STEP_SUMMARY"].read_text(), "timed out after", "finished after", "rigup build --locked"
    )


def test_summary_that_cannot_be_written_fails_no_build(rigup, files):
    build_recipe(rigup, "true")
    assert "GITHUB_STEP_SUMMARY" in rigup.ok("build", env={"GITHUB_STEP_SUMMARY": rigup.root / "no/file"}).stderr


def test_env_leaves_out_what_the_runner_refuses(rigup, files):
    rigup.recipe(json.dumps({"env": {"node_options": "--x", "KEPT": "a<<b", "PATH": "/opt${{ env.PATH }}"}}))
    assert "node_options" in rigup.ok("env", "--prefix", rigup.prefix, "--format", "github").stderr
    variables = runner_file(files["GITHUB_ENV"])
    assert "node_options" not in variables
    assert variables["KEPT"] == "a<<b"


def test_path_that_only_ends_like_the_old_one_is_set_whole(rigup, files):
    rigup.recipe("env: {PATH: /opt/usr/bin:/bin}")
    rigup.ok("env", "--format", "github")
    assert runner_file(files["GITHUB_ENV"])["PATH"] == "/opt/usr/bin:/bin"
    assert files["GITHUB_PATH"].read_text() == ""


def test_cache_key_follows_the_lock_and_the_variant(rigup, channel, tool):
    def key(variant):
        return rigup.ok("install", "--cache-key", "--variant", variant).stdout

    rigup.recipe("{conda: [tool], matrix: {v: [1, 2]}}")
    first = key("v=1")
    assert key("v=2") != first
    rigup.recipe("{conda: [tool], matrix: {v: [1, 3]}, env: {A: b}}")
    assert key("v=1") == first
    channel.add("tool", "2.0")
    rigup.ok("lock", "--update")
    assert key("v=1") != first
    assert not rigup.stored()

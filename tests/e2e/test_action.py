"""action.yml and scripts/action. `rigup host` is never the real one here."""

import hashlib
import json
import platform
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from devtools.paths import ROOT, tool
from support.action import ACTION, Job
from support.entries import script
from support.runner import BINARY, assert_mentions, output_of, write_text

VERSION = re.search(r"project\(rigup VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
ARCHIVE = f"rigup-{VERSION}-linux-{platform.machine()}.tar.gz"


def program(path, text):
    write_text(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


@pytest.fixture
def binary(tmp_path):
    """rigup, except that `host` only notes its arguments."""
    note = f"""[ "$1" != host ] || {{ printf '%s\\n' "$@" > {tmp_path}/host-arguments; exit; }}"""
    return program(tmp_path / "release/bin/rigup", f'{note}\nexec {shlex.quote(str(BINARY))} "$@"')


@pytest.fixture
def job(rigup, tmp_path, site):
    job = Job(rigup, tmp_path / "github-caches")
    job.env["GITHUB_SERVER_URL"] = site.url
    return job


@pytest.fixture
def release(site, binary):
    archive = site.root / f"owner/rigup/releases/download/v{VERSION}/{ARCHIVE}"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(binary, f"rigup-{VERSION}/bin/rigup")
    write_text(
        archive.with_name(f"{ARCHIVE}.sha256"), f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {ARCHIVE}\n"
    )
    return archive


def actionlint(folder, workflow):
    write_text(folder / ".github/workflows/wheels.yml", workflow)
    output_of("git", "init", "-q", folder)
    command = [tool("actionlint"), "-shellcheck", tool("shellcheck"), "-pyflakes="]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_actionlint_accepts_the_documented_workflows(tmp_path):
    shutil.copy(ROOT / "action.yml", tmp_path)
    workflows = re.findall(r"```yaml\n(on:.*?)```", (ROOT / "docs/github-actions.md").read_text(), re.DOTALL)
    assert len(workflows) == 2
    for workflow in workflows:
        local = re.sub(r"OWNER/rigup@\S+", "./", workflow)
        done = actionlint(tmp_path, local)
        assert done.returncode == 0, done.stdout
    assert "varient" in actionlint(tmp_path, local.replace("{variant:", "{varient:")).stdout


def test_actionlint_accepts_the_actions_own_steps(tmp_path):
    """It reads no steps of an action, so they become a reusable workflow's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    done = actionlint(tmp_path, yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}))
    assert done.returncode == 0, done.stdout
    assert not [step for step in job["steps"] if "${{" in step.get("run", "")]


def test_later_steps_have_the_toolchain_and_the_next_job_the_cache(rigup, job, binary, channel, site):
    channel.add("tool", files={"bin/tool": script("echo works")})
    rigup.write("sub/my recipe.yaml", json.dumps({"conda": ["tool"], "matrix": {"v": ["a b", "c"]}}))
    rigup.ok("lock", "-f", "sub/my recipe.yaml")
    text = "$(touch ran) `touch ran`"
    inputs = {"rigup_path": binary, "working_directory": "sub", "file": "my recipe.yaml", "variant": "v=a b"}
    inputs |= {"set": f"env.A={text}\r\n\r\n  env.B=2\r\n", "locked": "True"}
    outputs = job.use_action(**inputs)
    assert outputs, job.log
    assert (outputs["rigup"], outputs["cache-hit"]) == (str(binary), "false")
    done, _ = job.shell('tool; echo "$RIGUP_PREFIX $A $B"; rigup --version')
    assert done.stdout == f"works\n{outputs['prefix']} {text} 2\nrigup {VERSION}\n"
    assert not list(rigup.project.glob("**/ran"))

    site.reset()
    later = Job(rigup.elsewhere(), job.caches)
    outputs = later.use_action(**inputs, prefix=rigup.prefix, activate="false")
    assert (outputs["cache-hit"], outputs["prefix"]) == ("true", str(rigup.prefix))
    assert not site.requests
    assert "RIGUP_PREFIX" not in later.env


@pytest.mark.parametrize(
    ("runner", "choice", "prepares", "caches"),
    [
        ("github-hosted", "auto", True, True),
        ("self-hosted", "auto", False, False),
        ("self-hosted", "true", True, True),
        ("github-hosted", "false", False, False),
    ],
)
def test_own_machines_are_left_alone_unless_asked(rigup, job, binary, runner, choice, prepares, caches):
    rigup.recipe("matrix: {v: [1, 2]}")
    job.env["RUNNER_ENVIRONMENT"] = runner
    assert job.use_action(rigup_path=binary, variant="v=2", host=choice, cache=choice), job.log
    noted = rigup.root / "host-arguments"
    assert (noted.read_text().split() if noted.exists() else None) == (
        ["host", "--yes", "--variant", "v=2"] if prepares else None
    )
    assert job.caches.exists() == caches


def test_rigup_on_path_is_used_if_its_version_fits(job, binary, site):
    job.env["PATH"] += f":{binary.parent}"
    for version in ("auto", f"v{VERSION}"):
        assert Path(job.use_action(install="false", version=version)["rigup"]).resolve() == binary
    assert not site.requests
    assert job.use_action(install="false", version="99.0") is None
    assert_mentions(job.log, "::error", "cannot download", "v99.0/rigup-99.0-linux-")


def test_release_is_downloaded_and_checked(rigup, job, release):
    assert job.use_action(install="false", sha256="0" * 64) is None
    assert_mentions(job.log, "::error", "SHA-256")
    assert not list(rigup.root.glob("tmp/**/rigup"))
    assert Path(job.use_action(install="false")["rigup"]).is_relative_to(rigup.root / "tmp")
    assert job.shell("rigup --version")[0].stdout == f"rigup {VERSION}\n"


def test_release_that_does_not_match_its_checksum_is_refused(job, release):
    release.write_bytes(release.read_bytes() + b"\0")
    assert job.use_action(install="false") is None
    assert "SHA-256" in job.log


def test_branch_is_built_from_the_actions_checkout(job, binary, tmp_path):
    """The real scripts/build takes minutes, so a copy of the action gets one that only puts the binary in place."""
    checkout = tmp_path / "action"
    built = checkout / "build/release/rigup"
    program(checkout / "scripts/build", f'[ "$*" = "release rigup" ] && install -D {binary} {built}')
    shutil.copy(ROOT / "scripts/action", checkout / "scripts")
    job.env["GITHUB_ACTION_PATH"] = checkout
    job.context["github.action_ref"] = "main"
    assert job.use_action(install="false")["rigup"] == str(built)


@pytest.mark.parametrize(
    ("inputs", "said"),
    [({"cache": "may\nbe"}, "may%0Abe"), ({"rigup_path": "absent"}, "absent"), ({"version": "../x"}, "../x")],
)
def test_wrong_input_is_named(job, site, inputs, said):
    assert job.use_action(**inputs) is None
    assert_mentions(job.log, "::error", said)
    assert not site.requests

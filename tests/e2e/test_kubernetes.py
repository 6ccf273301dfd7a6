"""`matrix --format kubernetes`, whose pods' commands are run as the kubelet would run them."""

import json
import re
import subprocess

import pytest
import yaml

from support.builds import build_recipe
from support.runner import BINARY

KUBERNETES = ("matrix", "--format", "kubernetes", "--image", "registry.example.org/ci:1")
VALUES = ["3.10", "yes", "a b", "it's", "$(HOME)", "$$", "$HOME`touch ran`"]


def run_pod(rigup, job, index):
    (container,) = job["spec"]["template"]["spec"]["containers"]
    env = rigup.environment({"JOB_COMPLETION_INDEX": index, "PATH": f"{BINARY.parent}:{rigup.env['PATH']}"})

    def expand(reference):
        return "$" if reference[0] == "$$" else env.get(reference[1], reference[0])

    command = [re.sub(r"\$\$|\$\((\w+)\)", expand, word) for word in container["command"]]
    return subprocess.run(command, env=env, cwd=rigup.project, capture_output=True, text=True, check=True).stdout


def test_each_index_builds_its_variant(rigup):
    recipe = {"name": "My_Wheels!", "matrix": {"v": VALUES}, "env": {"V": "${{ matrix.v }}"}}
    build_recipe(rigup, 'echo "$V $MAX_JOBS"', recipe=recipe)
    (rigup.project / "rigup.yaml").rename(rigup.project / "$(HOME) ci.yaml")
    job = yaml.safe_load(rigup.ok(*KUBERNETES, "-f", "$(HOME) ci.yaml", "--set", "env.MAX_JOBS=7").stdout)
    assert (job["apiVersion"], job["kind"], job["metadata"]["name"]) == ("batch/v1", "Job", "my-wheels-build")
    assert (job["spec"]["completionMode"], job["spec"]["completions"]) == ("Indexed", len(VALUES))
    assert job["spec"]["template"]["spec"]["containers"][0]["image"] == "registry.example.org/ci:1"
    assert [run_pod(rigup, job, index) for index in range(len(VALUES))] == [f"{value} 7\n" for value in VALUES]
    assert not (rigup.project / "ran").exists()


def test_each_linux_platform_gets_a_job_on_its_own_nodes(rigup):
    rigup.recipe("{platforms: [linux-x86_64, linux-aarch64, macos-arm64], matrix: {v: [1, 2]}}")
    jobs = json.loads(rigup.ok(*KUBERNETES).stdout)["items"]
    pods = {job["metadata"]["name"]: job["spec"]["template"]["spec"] for job in jobs}
    assert {name: pod["nodeSelector"]["kubernetes.io/arch"] for name, pod in pods.items()} == {
        "rigup-build-amd64": "amd64",
        "rigup-build-arm64": "arm64",
    }
    assert pods["rigup-build-arm64"]["containers"][0]["command"][-1] == "v=2,platform=linux-aarch64"
    rigup.fails(*KUBERNETES, "--platform", "macos-arm64", saying=["Linux"])


def test_claim_lets_only_timed_out_builds_go_on(rigup):
    rigup.recipe("build: {run: make, resume: [out]}")
    spec = json.loads(rigup.ok(*KUBERNETES, "--state-claim", "states", "--cpus", "8", "--memory", "2GiB").stdout)[
        "spec"
    ]
    pod = spec["template"]["spec"]
    (container,) = pod["containers"]
    assert pod["volumes"] == [{"name": "state", "persistentVolumeClaim": {"claimName": "states"}}]
    assert container["volumeMounts"] == [{"name": "state", "mountPath": "/state"}]
    assert '--state "/state/rigup-build-$JOB_COMPLETION_INDEX.state"' in container["command"][2]
    assert container["resources"]["limits"] == {"cpu": "8", "memory": str(2 * 2**30)}
    assert spec["backoffLimitPerIndex"] > 0
    assert spec["podFailurePolicy"]["rules"] == [
        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
        {"action": "FailIndex", "onExitCodes": {"operator": "NotIn", "values": [124]}},
    ]


def test_missing_image_is_mentioned(rigup):
    rigup.recipe("name: x")
    done = rigup.ok("matrix", "--format", "kubernetes")
    assert "--image" in done.stderr
    assert json.loads(done.stdout)["spec"]["template"]["spec"]["containers"][0]["image"] == "localhost/x-build"


@pytest.mark.parametrize(
    "args", [("--set", "env.TOKEN=hunter2"), ("--cpus", "0"), ("--memory", "32"), ("--format", "json")]
)
def test_wrong_usage(rigup, args):
    rigup.recipe("name: x")
    assert "hunter2" not in rigup.fails(*KUBERNETES, *args, status=2)

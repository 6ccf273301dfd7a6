"""Runs action.yml's steps as a GitHub Actions runner would, with a folder in place of GitHub's cache."""

import re
import shutil
import subprocess

import yaml

from devtools.paths import ROOT
from support.builds import runner_file
from support.runner import HANG_SECONDS, write_text

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Job:
    def __init__(self, rigup, caches, action_path=ROOT):
        self.rigup = rigup
        self.caches = caches
        self.context = {"github.action_repository": "owner/rigup", "github.action_ref": "v1"}
        self.env = {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": action_path}
        self.env |= {"RUNNER_TEMP": rigup.root / "tmp", "PATH": rigup.env["PATH"]}
        self.log = ""

    def evaluate(self, expression):
        if "&&" in expression:
            return str(all(self.evaluate(part) == "true" for part in expression.split("&&"))).lower()
        name, operator, text = re.fullmatch(r"\s*([\w.-]+)(?: ([=!]=) '(.*)')?\s*", expression).groups()
        value = self.context.get(name, "")
        return str((value == text) == (operator == "==")).lower() if operator else value

    def expand(self, text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda match: self.evaluate(match[1]), text)

    def shell(self, script, env=None, folder="."):
        """One step. Returns its result and its outputs."""
        files = {
            name: write_text(self.rigup.root / name, "") for name in ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT")
        }
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            env=self.rigup.environment(self.env | files | (env or {})),
            cwd=self.rigup.project / folder,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        self.log += done.stdout + done.stderr
        self.env |= runner_file(files["GITHUB_ENV"])
        for line in files["GITHUB_PATH"].read_text().splitlines():
            self.env["PATH"] = f"{line}:{self.env['PATH']}"
        return done, runner_file(files["GITHUB_OUTPUT"])

    def cache(self, action, path, key):
        if action.startswith("actions/cache/save@"):
            shutil.copytree(path, self.caches / key, symlinks=True)
        elif (self.caches / key).exists():
            shutil.copytree(self.caches / key, path, symlinks=True, dirs_exist_ok=True)
            return {"cache-hit": "true"}
        return {}

    def use_action(self, **inputs):
        """The action's outputs, or None if it failed."""
        for name, declared in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = str(inputs.pop(name.replace("-", "_"), declared.get("default", "")))
        assert not inputs
        for step in ACTION["runs"]["steps"]:
            if "if" in step and self.evaluate(step["if"]) != "true":
                continue
            values = {name: self.expand(value) for name, value in step.get("env", step.get("with")).items()}
            if "uses" in step:
                outputs = self.cache(step["uses"], **values)
            else:
                done, outputs = self.shell(step["run"], values, self.expand(step["working-directory"]))
                if done.returncode != 0:
                    return None
            self.context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
        return {name: self.expand(output["value"]) for name, output in ACTION["outputs"].items()}

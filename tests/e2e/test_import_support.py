"""What the tests of `rigup import` share."""

import textwrap
from types import SimpleNamespace

import yaml

WORKFLOW = ".github/workflows/wheels.yml"


def job_with(steps, runner="ubuntu-22.04", more=""):
    """The first step is on line 5."""
    steps = textwrap.indent(textwrap.dedent(steps).strip(), " " * 6)
    return f"jobs:\n  wheel:\n    runs-on: {runner}\n    steps:\n{steps}\n    {more}\n"


def script(text, shell=None):
    """A step. As a job's first, its text starts on line 6."""
    body = textwrap.indent(textwrap.dedent(text).strip(), " " * 4)
    return f"- run: |\n{body}\n" + (f"  shell: {shell}\n" if shell else "")


def imported(rigup, workflow, *args):
    """With no `workflow`, imports the one that is there."""
    if workflow is not None:
        rigup.write(WORKFLOW, workflow)
    report = rigup.json("import", WORKFLOW, *args)
    return SimpleNamespace(
        text=report["recipe"],
        recipe=yaml.load(report["recipe"], yaml.BaseLoader) or {},
        missing=[(each["file"], each["line"]) for each in report["not_carried"]],
    )


def recipe_of(rigup, workflow, *args):
    return imported(rigup, workflow, *args).recipe

"""Reading recipes and environment files, as people really save them."""

import codecs

import pytest

from support.conda import Package, python_packages

RECIPE = "# tools\npython: 3.10\n\nconda:\n  - tool\n\nenv:\n  GREETING: hello\n"
WAYS_TO_SAVE = {
    "crlf": RECIPE.replace("\n", "\r\n").encode(),
    "bom": codecs.BOM_UTF8 + RECIPE.encode(),
    "bom-and-crlf": codecs.BOM_UTF8 + RECIPE.replace("\n", "\r\n").encode(),
    "no-final-newline": RECIPE.rstrip().encode(),
    "blank-lines": f"\n\n{RECIPE}\n  \n\n".encode(),
    "document-marker": f"---\n{RECIPE}".encode(),
    "trailing-spaces": RECIPE.replace("\n", "  \n").encode(),
    "upper-case-package": RECIPE.replace("- tool", "- Tool").encode(),
    "json": b'{"python": "3.10", "conda": ["tool"], "env": {"GREETING": "hello"}}',
}


@pytest.fixture
def pythons(channel):
    channel.publish(*python_packages("3.1.5", "3.10.4", "3.12.1"))


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_way_of_saving_does_not_matter(rigup, tool, pythons, way):
    (rigup.project / "rigup.yaml").write_bytes(WAYS_TO_SAVE[way])
    assert rigup.lock().versions() == {"python": "3.10.4", "pip": "25.0", "tool": "1.0"}
    assert rigup.variables()["GREETING"] == "hello"


@pytest.mark.parametrize(
    ("written", "chosen"),
    [("3.10", "3.10.4"), ("'3.10'", "3.10.4"), ("3.1", "3.1.5"), ("3", "3.12.1")],
)
def test_versions_are_text(rigup, pythons, written, chosen):
    assert rigup.lock(f"python: {written}").versions()["python"] == chosen


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "name: empty", "conda: []", "conda:"])
def test_every_key_is_optional(rigup, text):
    assert rigup.lock(text).artifacts == {}


@pytest.mark.parametrize(
    ("text", "line", "nearest"),
    [
        ("name: x\npyhton: 3.12", 2, "python"),
        ("name: x\r\n\r\nPythn: 3.12\r\n", 3, "python"),
        ("conda:\n  channels: [conda-forge]\n  pakages: [tool]", 3, "packages"),
        ("cuda:\n  verison: 12.9", 2, "version"),
        ("# targets\nplatforms: [linux-x86-64]", 2, "linux-x86_64"),
    ],
)
def test_misspelling_gets_its_line_and_the_nearest_match(rigup, site, text, line, nearest):
    rigup.refuses(text, f"rigup.yaml:{line}", "did you mean", nearest)
    assert not site.requests


@pytest.mark.parametrize(
    "second_line",
    [
        "python: [3.11, 3.12]",
        "conda: [[tool]]",
        "conda: ['tool >=']",
        "conda: ['tool[version=']",
        "env: [A, B]",
        "env: {'NOT A NAME': x}",
        "env: {A: '${{ nonsense }}'}",
        "env: {A: '${{ prefix'}",
        "scripts: sometimes",
        "glibc: recent",
        "name: twice",
        "conda: [tool]]",
        "\tconda: [tool]",
    ],
)
def test_bad_value_is_reported_with_its_line(rigup, second_line):
    rigup.refuses(f"name: x\n{second_line}", "rigup.yaml:2")


@pytest.mark.parametrize("content", [b"- just\n- a list\n", b"just text", b"\x00\xff\x01binary"])
def test_file_that_is_no_recipe_is_refused(rigup, content):
    (rigup.project / "rigup.yaml").write_bytes(content)
    rigup.fails("lock", saying=["rigup.yaml"])


def test_extends_adds_packages_and_later_values_win(rigup, channel, pythons):
    channel.publish(Package("one"), Package("two"), Package("three"))
    rigup.write("shared/one.yaml", "{python: 3.10, conda: [one], env: {A: one, B: one, C: one}}")
    rigup.write("shared/two.yaml", "{conda: {packages: [two]}, env: {B: two, C: two}}")
    lock = rigup.lock("""
        extends: [shared/one.yaml, shared/two.yaml]
        python: 3.12
        conda: [three]
        env: {C: own}
    """)
    assert lock.versions().keys() == {"python", "pip", "one", "two", "three"}
    assert lock.versions()["python"] == "3.12.1"
    assert {"A": "one", "B": "two", "C": "own"}.items() <= rigup.variables().items()


def test_paths_are_relative_to_the_file_that_names_them(rigup, tool):
    rigup.write("shared/environment.yml", "dependencies: [tool]")
    rigup.write("shared/inner.yaml", "conda: {file: environment.yml}")
    rigup.write("shared/outer.yaml", "extends: [inner.yaml]")
    assert rigup.lock("extends: [shared/outer.yaml]").versions() == {"tool": "1.0"}


def test_extends_cycle_is_refused(rigup):
    rigup.write("other.yaml", "extends: [rigup.yaml]")
    rigup.refuses("extends: [other.yaml]", "other.yaml")


def test_missing_extended_file_is_named(rigup):
    rigup.refuses("extends: [absent.yaml]", "absent.yaml")


def test_error_in_an_extended_file_names_that_file(rigup):
    rigup.write("base.yaml", "name: base\n\ncnoda: [tool]")
    rigup.refuses("extends: [base.yaml]", "base.yaml:3", "conda")


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_environment_file(rigup, channel, make_channel, pythons, start, newline):
    channel.add("extra")
    make_channel("lab").publish(Package("tool", "1.8.2"), Package("tool", "1.9"))
    lines = [
        "name: work",
        "channels: [lab, conda-forge, nodefaults]",
        "",
        "dependencies:",
        "  - python=3.10  # for the old bindings",
        "  - tool=1.8",
        "prefix: /opt/work",
    ]
    (rigup.project / "environment.yml").write_bytes((start + newline.join(lines)).encode())
    versions = rigup.lock("conda: {file: environment.yml, packages: [extra]}").versions()
    assert {"python": "3.10.4", "tool": "1.8.2", "extra": "1.0"}.items() <= versions.items()


def test_missing_environment_file_is_named(rigup):
    rigup.refuses("conda: {file: environment.yml}", "environment.yml")

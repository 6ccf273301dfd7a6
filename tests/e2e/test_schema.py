"""The recipe's JSON Schema, held to the parser."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

from devtools.paths import ROOT

COMMITTED = ROOT / "rigup.schema.json"
SCHEMA = json.loads(COMMITTED.read_text())
VALIDATOR = Draft7Validator(SCHEMA)
DEFINITIONS = SCHEMA["definitions"]

ACCEPTED = [
    "",
    "{python: 3.10, gcc: 13, glibc: 2.17, name: 7}",
    "{cuda: 12.0, rocm: 6.2.4, torch: 2.8, conda: cmake, pip: [a, 1], apt: git, dnf: [git], build: make}",
    "{cuda: none, rocm: system, torch: null, env: null, when: null, archives: [null]}",
    "cuda: {version: 12.9.1, arch: [8.9, 9.0+PTX], packages: nvcc, from: nvidia}",
    "{matrix: {v: [12.6, cpu], s: [run]}, cuda: '${{ matrix.v }}', scripts: '${{ matrix.s }}'}",
    "{matrix: {n: [1]}, host: {swap: '${{ matrix.n }}GB'}, archives: {url: a, strip: '${{ matrix.n }}'}}",
    "matrix: {a: 1, b: [{c: 1, d: {e: 2}}], platform: [osx-64], exclude: [{a: 2}], include: [{f: true}]}",
    "when: [{platform: macos, python: 3.11}, {matrix: {platform: [a, b]}, conda: [x]}]",
    "when: {platform: [linux-aarch64, linux/amd64], env: {A: 1}}",
    "apt: {repos: [keys, {url: a, suite: b, components: [c], key: d, priority: 600, unsigned: yes}]}",
    "dnf: {modules: a:1, repos: {url: a, priority: '1', module-hotfixes: false}}",
    "host: {swap: 0, min-free: 1.5 GiB, free-disk: android}",
    "build: {run: a, timeout: 1h 30min, memory-per-job: 512M, resume: build}",
    f"archives: [a, {{url: b, sha256: 'sha256:{'aB' * 32}', strip: 0, into: c}}]",
    "image: {prefix: /opt/x, labels: {a.b: 1}, user: 1000, workdir: null}",
]
REFUSED = [
    "[python]",
    "pyhton: 3.12",
    "python: [3.11, 3.12]",
    "cuda: latest",
    "cuda: [12.9]",
    "cuda: {version: 12.9, from: pip}",
    "glibc: new",
    "scripts: false",
    "conda: [{cmake: 3}]",
    "pip: {index: [a, b]}",
    "platforms: [linux]",
    "platforms: '${{ env.HOME }}'",
    "matrix: [a]",
    "matrix: {a: []}",
    "matrix: {a: null}",
    "matrix: {a: [[1]]}",
    "matrix: {platform: [amiga]}",
    "matrix: {a: [1], include: [a]}",
    "env: {A B: 1}",
    "env: {A: [1]}",
    "image: {labels: {a: {b: c}}}",
    "image: {prefix: opt}",
    "image: {prefix: /}",
    "host: android",
    "host: {swap: 10}",
    "host: {swap: 10 gigs}",
    "build: {timeout: 300}",
    "archives: [{strip: 1}]",
    "archives: {url: a, strip: -1}",
    "archives: {url: a, sha256: abc}",
    "apt: {repos: {suite: a}}",
    "apt: {repos: {url: a, priority: 0}}",
    "apt: {repos: {url: a, unsigned: perhaps}}",
    "apt: {repos: {url: a, module-hotfixes: true}}",
    "when: [{python: 3.12}]",
    "when: [{platform: linux, name: a}]",
    "when: [{platform: amiga}]",
    "when: [{platform: linux, conda: {typo: 1}}]",
]


def verdicts(rigup, text):
    rigup.recipe(text)
    return {"parser": rigup.call("matrix").returncode == 0, "schema": VALIDATOR.is_valid(yaml.safe_load(text))}


def properties(schema, path=()):
    """Each key of a recipe, with the keys that lead to it."""
    for branch in (schema, *schema.get("anyOf", ())):
        for key, child in branch.get("properties", {}).items():
            child = DEFINITIONS[key] if "$ref" in child else child
            if key != "matrix":
                yield (*path, key), child
                yield from properties(child, (*path, key))
        if branch is not schema and "anyOf" in branch:
            yield from properties(branch, path)


def recipe_with(path, value):
    for depth in reversed(range(len(path))):
        parent = path[depth - 1] if depth else None
        needed = {"version": "12.9"} if parent in ("cuda", "rocm") else {}
        needed |= {"url": "a"} if parent in ("repos", "archives") else {}
        value = needed | {path[depth]: value}
    return json.dumps(value)


def test_committed_copy_is_current(rigup):
    assert rigup.ok("schema").stdout == COMMITTED.read_text(), f"run: rigup schema > {COMMITTED.name}"
    Draft7Validator.check_schema(SCHEMA)


def test_every_key_is_described():
    keys = dict(properties(SCHEMA))
    assert ("dnf", "repos", "priority") in keys
    assert not [path for path, schema in keys.items() if not schema["description"]]


@pytest.mark.parametrize(("texts", "verdict"), [(ACCEPTED, True), (REFUSED, False)], ids=["accepted", "refused"])
def test_schema_and_parser_agree(rigup, texts, verdict):
    results = {text: verdicts(rigup, text) for text in texts}
    assert not {text: result for text, result in results.items() if set(result.values()) != {verdict}}


def test_they_agree_on_every_key_and_shape_and_word(rigup):
    disagreements = {}
    for path, schema in properties(SCHEMA):
        words = [word for branch in schema.get("anyOf", ()) for word in branch.get("enum", ())]
        # The schema can't know which files exist, or which GPUs a CUDA builds for.
        other = [] if path[-1] in ("extends", "file", "requirements", "arch") else ["other", ["other"]]
        for value in [None, [["other"]], {"other": [["other"]]}, *other, *words]:
            if len(set((result := verdicts(rigup, text := recipe_with(path, value))).values())) > 1:
                disagreements[text] = result
    assert not disagreements


def test_every_platform_is_one_to_the_parser(rigup):
    assert all(verdicts(rigup, json.dumps({"platforms": DEFINITIONS["platform"]["enum"]})).values())


def test_shipped_recipes_are_valid():
    files = [*ROOT.glob("recipes/*.yaml"), *ROOT.glob("images/*.yaml"), *ROOT.glob("examples/*/rigup.yaml")]
    assert files
    assert not [file.name for file in files if not VALIDATOR.is_valid(yaml.safe_load(file.read_text()))]

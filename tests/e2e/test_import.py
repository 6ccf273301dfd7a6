"""`rigup import` on workflows: jobs, matrices, inputs, actions, and what it refuses."""

import json
import random
import textwrap

import pytest
import yaml

from devtools.paths import ROOT
from support.runner import assert_mentions
from test_import_support import WORKFLOW, imported, job_with, recipe_of, script

CUDA_WHEELS = """
name: wheels
on: [push]
env:
  FORCE_CUDA: "1"
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - run: pip install ruff && ruff check .
  wheels:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [ubuntu-22.04]
        py: [3.10, "3.12"]
        cuda: [12.6.3, 12.9.1]
        label: [first, second]
        exclude:
          - {py: 3.10, cuda: 12.9.1}
    steps:
      - uses: actions/checkout@v4
      - uses: jlumbroso/free-disk-space@main
        with: {large-packages: false, docker-images: false}
      - uses: pierotofy/set-swap-space@v1.0
        with: {swap-size-gb: 12}
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.py }}
      - uses: Jimver/cuda-toolkit@v0.2.29
        with:
          cuda: ${{ matrix.cuda }}
          sub-packages: '["nvcc", "cudart-dev"]'
          non-cuda-sub-packages: '["libcublas-dev"]'
      - name: Install torch
        run: |
          tag=$(echo ${{ matrix.cuda }} | cut -d. -f1,2 | tr -d .)
          pip install torch==2.8.0 --index-url https://download.pytorch.org/whl/cu$tag
          pip install ninja wheel
          ./fetch-kernels --all
      - run: python setup.py bdist_wheel
        env:
          MAX_JOBS: 2
          TORCH_CUDA_ARCH_LIST: 8.0 9.0+PTX
      - run: pip install twine
"""


def test_a_cuda_workflow_becomes_a_short_recipe_that_rigup_reads(rigup):
    rigup.write(WORKFLOW, CUDA_WHEELS)
    done = rigup.ok("import", WORKFLOW)
    assert yaml.load(done.stdout, yaml.BaseLoader) == {
        "matrix": {"py": ["3.10", "3.12"], "cuda": ["12.6.3", "12.9.1"], "exclude": [{"py": "3.10", "cuda": "12.9.1"}]},
        "python": "${{ matrix.py }}",
        "cuda": {
            "version": "${{ matrix.cuda }}",
            "packages": ["nvcc", "cudart-dev", "cublas-dev"],
            "arch": ["8.0", "9.0+PTX"],
        },
        "torch": {"version": "2.8.0", "backend": "cu126"},
        "pip": ["ninja", "wheel"],
        "env": {"FORCE_CUDA": "1", "MAX_JOBS": "2"},
        "host": {"free-disk": ["android", "dotnet", "haskell"], "swap": "12GiB"},
        "build": "python setup.py bdist_wheel",
        "when": [{"matrix": {"cuda": "12.9.1"}, "torch": {"backend": "cu129"}}],
    }
    rigup.recipe(done.stdout)
    assert len(rigup.json("matrix")) == 3


def test_what_is_not_carried_over_is_listed_with_its_line_in_all_three_places(rigup):
    rigup.write(WORKFLOW, CUDA_WHEELS)
    done = rigup.ok("import", WORKFLOW)
    assert_mentions(done.stdout, "line 39: `./fetch-kernels`", "line 21: actions/checkout", "line 44")
    assert_mentions(done.stderr, f"{WORKFLOW}:39: not carried over", f"{WORKFLOW}:21:", f"{WORKFLOW}:44:")
    report = rigup.json("import", WORKFLOW)
    assert report["recipe"] == done.stdout
    assert (report["job"], report["variants"]) == ("wheels", 3)
    assert report["counts"] == {"steps": 8, "carried": 5, "partly_carried": 1, "not_carried": 0, "unneeded": 2}
    assert [each["line"] for each in report["not_carried"]] == [39]
    assert [each["line"] for each in report["unneeded"]] == [21, 44]
    assert rigup.ok("-q", "import", WORKFLOW).stderr.count("\n") == 1


@pytest.mark.parametrize("change", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text])
def test_a_file_saved_on_windows_gives_the_same_recipe(rigup, change):
    path = rigup.write(WORKFLOW, CUDA_WHEELS)
    clean = rigup.ok("import", WORKFLOW).stdout
    path.write_bytes(change(path.read_text()).encode())
    assert rigup.ok("import", WORKFLOW).stdout == clean


def test_an_imported_recipe_locks_and_builds(rigup, channel):
    channel.add("hello", "1.0")
    steps = """
        - run: conda install -y hello=1.0
        - run: make --eval='it:;@echo "$$GREETING"' it
          env: {GREETING: "it's $HOME; `true`"}
    """
    rigup.write(WORKFLOW, job_with(steps))
    rigup.ok("import", WORKFLOW, "-o", "rigup.yaml")
    assert rigup.ok("build").stdout == "it's $HOME; `true`\n"
    assert "hello" in rigup.ok("list").stdout


def test_output_replaces_a_file_only_when_forced_and_never_the_source(rigup):
    source = rigup.write(WORKFLOW, job_with(script("pip install -r needs.txt\npython -m build")))
    rigup.write("needs.txt", "numpy\n")
    mine = rigup.write("ci/rigup.yaml", "python: 3.9\n")
    rigup.fails("import", WORKFLOW, "-o", mine, saying=["already exists", "--force"])
    rigup.fails("import", WORKFLOW, "-o", WORKFLOW, "--force", saying=["already exists"])
    assert mine.read_text() == "python: 3.9\n"
    assert "jobs" in source.read_text()
    assert rigup.ok("import", WORKFLOW, "-o", mine, "--force").stdout == ""
    recipe = yaml.safe_load(mine.read_text())
    assert recipe["pip"] == {"requirements": ["../needs.txt"]}
    assert recipe["build"]["workdir"] == ".."
    rigup.ok("matrix", "-f", mine)


def test_a_workflow_saved_elsewhere_is_taken_for_the_current_folders(rigup):
    saved = rigup.write("../downloads/wheels.yml", job_with("- run: python -m build"))
    assert yaml.safe_load(rigup.ok("import", saved).stdout) == {"build": "python -m build"}


def test_several_building_jobs_ask_for_one(rigup):
    build = "    runs-on: ubuntu-22.04\n    steps:\n      - run: pip install {} && python -m build\n"
    rigup.write(WORKFLOW, f"jobs:\n  linux:\n{build.format('one')}  cuda:\n{build.format('two')}")
    rigup.fails("import", WORKFLOW, saying=["several jobs", "--job linux", "--job cuda"])
    rigup.fails("import", WORKFLOW, "--job", "cudo", saying=["no job `cudo`", "cuda"])
    assert yaml.safe_load(rigup.ok("import", WORKFLOW, "--job", "cuda").stdout)["pip"] == ["two"]


REUSABLE = """
on:
  workflow_call:
    inputs:
      python: {type: string, required: true}
      cuda: {type: string, default: "12.8"}
      debug: {type: boolean, default: false}
jobs:
  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ inputs.python }}
      - uses: Jimver/cuda-toolkit@v0.2.29
        if: inputs.cuda != 'cpu'
        with:
          cuda: ${{ inputs.cuda }}
      - if: ${{ inputs.debug }}
        run: pip install debugpy
"""


def test_inputs_take_defaults_and_given_values(rigup):
    rigup.write(WORKFLOW, REUSABLE)
    rigup.fails("import", WORKFLOW, saying=[f"{WORKFLOW}:11", "--input python=VALUE"])
    rigup.fails("import", WORKFLOW, "--input", "pyton=3.12", saying=["no input `pyton`", "python"])
    rigup.fails("import", WORKFLOW, "--input", "python", status=2, saying=["NAME=VALUE"])
    rigup.fails("import", WORKFLOW, "--input", "debug=maybe", saying=["true or false"])
    assert recipe_of(rigup, None, "--input", "python=3.10") == {
        "python": "3.10",
        "cuda": {"version": "12.8", "packages": ["toolkit"]},
    }
    given = ["--input", "python=3.11", "--input", "cuda=cpu", "--input", "debug=true"]
    assert recipe_of(rigup, None, *given) == {"python": "3.11", "pip": ["debugpy"]}


def test_a_called_workflow_is_read_for_each_row_of_the_caller(rigup):
    rigup.write(".github/workflows/one.yml", REUSABLE)
    caller = """
        jobs:
          all:
            strategy: {matrix: {py: ["3.11", "3.12"], cuda: [cpu, "12.9"]}}
            uses: ./.github/workflows/one.yml
            with: {python: "${{ matrix.py }}", cuda: "${{ matrix.cuda }}"}
    """
    recipe = recipe_of(rigup, caller)
    assert recipe["matrix"] == {"py": ["3.11", "3.12"], "cuda": ["cpu", "12.9"]}
    assert recipe["cuda"] == {"version": "${{ matrix.cuda }}", "packages": ["toolkit"]}
    assert "when" not in recipe
    rigup.write(WORKFLOW, caller.replace("./.github", "other/repo/.github"))
    rigup.fails("import", WORKFLOW, saying=[f"{WORKFLOW}:4", "not in the repository", "--input"])


def test_a_matrix_may_come_from_an_earlier_job(rigup):
    workflow = """
        jobs:
          plan:
            runs-on: ubuntu-latest
            outputs: {rows: "${{ steps.rows.outputs.json }}"}
            steps:
              - id: rows
                run: echo 'json={"py":["3.11","3.13"]}' >> "$GITHUB_OUTPUT"
          wheel:
            needs: plan
            runs-on: ubuntu-latest
            strategy:
              matrix: ${{ fromJSON(needs.plan.outputs.rows) }}
            steps:
              - run: conda create -n it python=${{ matrix.py }} && conda run -n it python -m build
    """
    assert recipe_of(rigup, workflow)["matrix"] == {"py": ["3.11", "3.13"]}
    rigup.write(WORKFLOW, workflow.replace("echo 'json", "./plan 'json"))
    rigup.fails("import", WORKFLOW, saying=[f"{WORKFLOW}:12", "matrix can't be evaluated", "steps.rows.outputs.json"])


def test_object_values_booleans_and_runners(rigup):
    workflow = """
        jobs:
          wheel:
            runs-on: ${{ matrix.platform.runner }}
            strategy:
              matrix:
                platform:
                  - {runner: ubuntu-22.04, tools: [ninja, cmake]}
                  - {runner: ubuntu-24.04-arm, tools: [ninja]}
                  - {runner: macos-13, tools: [delocate]}
                  - {runner: macos-14, tools: [delocate]}
                  - {runner: windows-2022, tools: [delvewheel]}
                extra: [false]
                quoted: ['false']
            steps:
              - run: conda install ${{ join(matrix.platform.tools, ' ') }}
              - {if: matrix.extra, run: conda install never}
              - {if: matrix.quoted && runner.arch == 'ARM64', run: conda install arm}
    """
    assert recipe_of(rigup, workflow) == {
        "platforms": ["linux-x86_64", "linux-aarch64", "macos-x86_64", "macos-arm64", "windows-x86_64"],
        "when": [
            {"platform": ["macos-x86_64", "macos-arm64"], "conda": ["delocate"]},
            {"platform": "windows-x86_64", "conda": ["delvewheel"]},
            {"platform": ["linux-x86_64", "linux-aarch64"], "conda": ["ninja"]},
            {"platform": ["linux-aarch64", "macos-arm64"], "conda": ["arm"]},
            {"platform": "linux-x86_64", "conda": ["cmake"]},
        ],
    }


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("{uses: actions/setup-node@v4, with: {node-version: 20.x}}", {"conda": ["nodejs=20"]}),
        ("{uses: actions/setup-python@v5, with: {python-version: 3.13, freethreaded: true}}", {"python": "3.13t"}),
        ("{uses: actions/setup-python@v5, with: {python-version-file: .python-version}}", {"python": "3.11"}),
        (
            "{uses: conda-incubator/setup-miniconda@v3, with: {python-version: 3.9, environment-file: env.yml}}",
            {"python": "3.9", "conda": {"file": ["env.yml"]}},
        ),
        (
            "{uses: mamba-org/setup-micromamba@v2, with: {create-args: python=3.12 -c bioconda samtools gxx=13}}",
            {
                "python": "3.12",
                "gcc": "13",
                "conda": {"channels": ["bioconda", "conda-forge"], "packages": ["samtools"]},
            },
        ),
        (
            "{uses: easimon/maximize-build-space@v10, with: {remove-codeql: 'true', swap-size-mb: 1024}}",
            {"host": {"free-disk": ["codeql"], "swap": "1024MiB"}},
        ),
        (
            "{uses: jlumbroso/free-disk-space@v1, with: {android: false, dotnet: false, haskell: false}}",
            {"host": {"free-disk": ["large-packages", "docker-images"], "swap": "0"}},
        ),
        (
            "{uses: PyO3/maturin-action@v1, with: {manylinux: 2_28, args: --release -o dist}}",
            {
                "base": "quay.io/pypa/manylinux_2_28_x86_64",
                "conda": ["rust", "maturin"],
                "build": "maturin build --release -o dist",
            },
        ),
        ("{uses: dtolnay/rust-toolchain@1.81.0}", {"conda": ["rust=1.81.0"]}),
    ],
)
def test_actions(rigup, step, expected):
    rigup.write(".python-version", "3.11\n")
    rigup.write("env.yml", "dependencies: [cmake]\n")
    assert recipe_of(rigup, job_with(f"- {step}")) == expected


def test_a_composite_action_of_the_repository_is_read(rigup):
    action = """
        inputs:
          tool: {default: cmake}
          version: {}
        runs:
          using: composite
          steps:
            - {shell: bash, run: "conda install ${{ inputs.tool }}=${{ inputs.version }}"}
            - {shell: bash, run: echo MODE=fast >> $GITHUB_ENV}
            - {shell: bash, run: mystery}
    """
    rigup.write(".github/actions/tools/action.yml", action)
    report = imported(rigup, job_with("- {uses: ./.github/actions/tools, with: {version: 3.30}}"))
    assert report.recipe == {"conda": ["cmake=3.30"], "env": {"MODE": "fast"}}
    assert report.missing == [(".github/actions/tools/action.yml", 9)]


def test_cibuildwheel_gives_a_variant_for_each_wheel(rigup):
    project = """
        [project]
        requires-python = ">=3.11"
        [tool.cibuildwheel]
        skip = "*musllinux*"
        [tool.cibuildwheel.linux]
        before-all = ["yum install -y zlib-devel"]
        environment = {JOBS = "4"}
    """
    rigup.write("pyproject.toml", project)
    steps = """
        - uses: actions/setup-python@v5
          with: {python-version: "3.9"}
        - uses: pypa/cibuildwheel@v2.21.3
          env:
            CIBW_BUILD: cp3{10,11,12}-*
            CIBW_ARCHS_LINUX: x86_64 aarch64
            CIBW_MANYLINUX_AARCH64_IMAGE: manylinux_2_28
            CIBW_BEFORE_BUILD: pip install cython
    """
    report = imported(rigup, job_with(steps))
    assert report.missing == []
    assert report.recipe == {
        "platforms": ["linux-x86_64", "linux-aarch64"],
        "matrix": {"python": ["3.11", "3.12"]},
        "base": "quay.io/pypa/manylinux2014_x86_64",
        "python": "${{ matrix.python }}",
        "pip": ["cython", "build"],
        "dnf": ["zlib-devel"],
        "env": {"JOBS": "4"},
        "build": "python -m build --wheel",
        "when": [{"platform": "linux-aarch64", "base": "quay.io/pypa/manylinux_2_28_aarch64"}],
    }
    only = recipe_of(rigup, job_with(script("pipx run cibuildwheel --only cp313-macosx_arm64 sub"), "macos-14"))
    assert (only["platforms"], only["python"]) == (["macos-arm64"], "3.13")
    assert only["build"] == "python -m build --wheel sub"
    rigup.write(WORKFLOW, job_with(script("cibuildwheel --only cp312-musllinux_x86_64")))
    rigup.fails("import", WORKFLOW, saying=["musllinux"])


def test_a_condition_that_only_the_run_decides_is_listed_unless_the_build_has_it_too(rigup):
    steps = """
        - {if: "github.ref == 'refs/heads/main'", run: conda install nightly-only}
        - {if: "github.event_name == 'push' && runner.os == 'Windows'", run: conda install never}
        - {if: "vars.SKIP != 'yes'", run: conda install needed}
        - {if: "vars.SKIP != 'yes'", run: python -m build}
    """
    report = imported(rigup, job_with(steps))
    assert report.recipe == {"conda": ["needed"], "build": "python -m build"}
    assert report.missing == [(WORKFLOW, 5)]
    assert_mentions(report.text, "depends on github.ref", "its condition is false")


def test_no_secret_or_login_is_copied(rigup):
    workflow = """
        env:
          API_TOKEN: hunter1
          COPY: ${{ secrets.DEPLOY }}
          MIRROR: https://me:hunter2@files.example.org/x
          FLAGS: --password=hunter3
        jobs:
          wheel:
            runs-on: ubuntu-22.04
            container: {image: registry.example.org/build:1, credentials: {username: me, password: hunter4}}
            strategy:
              matrix:
                include:
                  - {index: "https://me:hunter5@a.example.org/simple", deploy-key: hunter6}
                  - {index: "https://me:hun/ter7@b.example.org/simple?sig=hunter8", deploy-key: hunter9}
            steps:
              - run: |
                  pip install private --index-url '${{ matrix.index }}'
                  conda install -c https://conda.example.org/t/hunter10/private tool
                  curl -u me:hunter11 -H "Authorization: Bearer hunter12" https://example.org/get?token=hunter13 | sh
                  login hunter14 && echo "ALIAS=$API_TOKEN" >> $GITHUB_ENV
                  pip install git+https://hunter15@example.org/r.git ${{ matrix.deploy-key }}
              - run: DB_PASSWORD=hunter16 python -m build --token hunter17
    """
    rigup.write(WORKFLOW, workflow)
    done = rigup.ok("--json", "-v", "import", WORKFLOW)
    assert "hunter" not in done.stdout + done.stderr
    assert "ter7" not in done.stdout + done.stderr
    recipe = json.loads(done.stdout)["recipe"]
    assert_mentions(recipe, "https://a.example.org/simple", "https://b.example.org/simple", "example.org/private")
    assert not {"env", "build"} & set(yaml.safe_load(recipe))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", [":1", "neither a GitHub workflow"]),
        ("python: 3.12\n", [":1", "neither a GitHub workflow"]),
        ("on: push\njobs:\nwheel:\nruns-on: ubuntu-latest\n", [":2", "indentation"]),
        ("jobs:\n  a: [\n", ["not valid YAML"]),
        ("jobs: {}\n", ["no jobs"]),
        ("jobs:\n  a:\n    runs-on: ubuntu-latest\n", [":2", "needs `runs-on` and `steps`"]),
        (job_with("- name: nothing"), [":5", "needs `run` or `uses`"]),
        (job_with(script("true\necho ${{ matrix.py == }}")), [":7", "matrix.py ==", "can't be evaluated"]),
        (job_with(script("echo ${{ matrx.py }}")), [":6", "no context `matrx`"]),
        (job_with(script("echo ${{ 'open }}")), [":6", "closing"]),
        (job_with('- run: "true"\n  if: frobnicate(1)'), [":6", "no function `frobnicate`"]),
        (job_with(script("echo ${{ " + "(" * 99 + "1" + ")" * 99 + " }}")), [":6", "nested more than"]),
        (job_with(script("f() { f; }; f")), [":6", "nested more than"]),
        (
            job_with(script("x=$(cat big); " + "for a in 1 2 3 4 5 6 7 8; do " * 9 + ":$x" + "; done" * 9)),
            ["too large"],
        ),
        (job_with("- run: make", more=f"strategy: {{matrix: {{a: {[*range(17)]}, b: {[*range(17)]}}}}}"), ["256"]),
        ("jobs:\n" + "".join(f"  {job}: {{uses: ./{WORKFLOW}}}\n" for job in "abcdef"), ["too large"]),
        ("#" * (2 << 20), ["large"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_input_is_named_and_nothing_is_written(rigup, text, words):
    rigup.write(WORKFLOW, text)
    rigup.write("big", "x" * 60_000)
    rigup.fails("import", WORKFLOW, "-o", "rigup.yaml", saying=[WORKFLOW, *words])
    assert not (rigup.project / "rigup.yaml").exists()


def test_workflows_copied_from_web_pages_are_refused(rigup):
    pages = sorted((ROOT.parent / "shared/workflows").glob("*.txt"))
    if not pages:
        pytest.skip("../shared/workflows is absent")
    for page in pages:
        rigup.fails("import", page, saying=[page.name + ":", "indentation"])


def test_a_damaged_workflow_gives_a_recipe_or_an_error_with_its_place(rigup):
    generator = random.Random(7)
    for _ in range(60):
        text = list(textwrap.dedent(CUDA_WHEELS))
        for _ in range(generator.randint(1, 4)):
            text[generator.randrange(len(text))] = generator.choice(["", *"'\"${}()|&;<>\\`#*=. \n"])
        rigup.write(WORKFLOW, "".join(text))
        done = rigup.call("import", WORKFLOW)
        assert done.returncode == 0 or (done.returncode == 1 and f"{WORKFLOW}:" in done.stderr), done.stderr


def test_an_environment_file_with_its_pip_part(rigup):
    environment = """
        name: kernels
        channels: [nvidia/label/cuda-12.4.1, conda-forge, defaults]
        dependencies:
          - python=3.10
          - cuda-nvcc
          - libcublas-dev
          - cmake >=3.28
          - pip
          - pip:
              - --extra-index-url https://download.pytorch.org/whl/cu124
              - torch==2.5.1
              - numpy<2  # for torch
              - -r more.txt
              - -e .
        variables: {MAX_JOBS: 2, HUB_TOKEN: hunter1}
        prefix: /home/me/envs/kernels
    """
    rigup.write("envs/environment.yml", environment)
    rigup.write("envs/more.txt", "einops\n")
    report = rigup.json("import", "envs/environment.yml")
    assert yaml.load(report["recipe"], yaml.BaseLoader) == {
        "name": "kernels",
        "python": "3.10",
        "cuda": {"version": "12.4.1", "packages": ["nvcc", "cublas-dev"]},
        "torch": {"version": "2.5.1", "backend": "cu124"},
        "conda": ["cmake >=3.28"],
        "pip": {"packages": ["numpy<2"], "requirements": ["envs/more.txt"]},
        "env": {"MAX_JOBS": "2"},
    }
    assert [each["line"] for each in report["not_carried"]] == [14]
    rigup.fails("import", "envs/environment.yml", "--job", "x", status=2, saying=["for workflows"])

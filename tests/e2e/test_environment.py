"""The variables that a toolchain sets, and the ways of getting them."""

import json
import shutil

import pytest

from support.builds import runner_file
from support.conda import Package
from support.runner import SYSTEM_PATH, output_of, parse_environment
from support.trees import files_containing

AWKWARD_VALUES = {
    "SPACES": "  two  words ",
    "QUOTES": """it's "quoted\"""",
    "SUBSTITUTION": "$(touch ran) `touch ran` $HOME ${HOME}",
    "OPERATORS": "a; touch ran && b | c > ran #",
    "GLOB": "* ? [a] ~ !! {a,b}",
    "BACKSLASHES": "a\\n\\\\b\\",
    "LINES": "one\nEOF\nINJECTED=1\n",
    "UNICODE": "ünï ✓",
    "EMPTY": "",
}
BASH = ("bash", "--norc", "-c")
SHELL_NOISE = {"_", "SHLVL", "PWD", "OLDPWD"}


def activating(name, text, **options):
    return Package(name, files={f"etc/conda/activate.d/{name}.sh": text}, **options)


def sourced(rigup, shell):
    (rigup.root / "env.sh").write_text(rigup.ok("env", "--prefix", rigup.prefix).stdout)
    command = [*shell, f". {rigup.root}/env.sh && env -0"]
    return parse_environment(output_of(*command, env=rigup.environment(), cwd=rigup.project))


def through_fish(rigup):
    fish = shutil.which("fish") or pytest.skip("fish is not installed")
    text = rigup.ok("env", "--prefix", rigup.prefix, "--format", "fish").stdout
    command = [fish, "--no-config", "-c", f"{text}\nenv -0"]
    return parse_environment(output_of(*command, env=rigup.environment(), cwd=rigup.project))


def through_shell_command(rigup):
    done = rigup.ok("shell", "--prefix", rigup.prefix, stdin="env -0", env={"SHELL": "/bin/sh"})
    return parse_environment(done.stdout)


def through_github(rigup):
    """Reads the two files as the Actions runner does."""
    files = {name: rigup.root / name for name in ("GITHUB_ENV", "GITHUB_PATH")}
    files["GITHUB_ENV"].write_text("EARLIER=kept\n")
    files["GITHUB_PATH"].touch()
    rigup.ok("env", "--prefix", rigup.prefix, "--format", "github", env=files)
    variables = {"PATH": SYSTEM_PATH} | runner_file(files["GITHUB_ENV"])
    assert variables["EARLIER"] == "kept"
    for folder in files["GITHUB_PATH"].read_text().splitlines():
        variables["PATH"] = f"{folder}:{variables['PATH']}"
    return variables


WAYS = {
    "run": lambda rigup: rigup.child_environment(),
    "json": lambda rigup: rigup.variables(),
    "sh": lambda rigup: sourced(rigup, ("sh", "-c")),
    "bash": lambda rigup: sourced(rigup, BASH),
    "fish": through_fish,
    "shell": through_shell_command,
    "github": through_github,
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_the_same_and_text_stays_text(rigup, channel, way):
    channel.publish(activating("kit", 'export KIT_HOME="$CONDA_PREFIX/kit"'))
    rigup.prefix = rigup.root / "my tools"
    own = AWKWARD_VALUES | {"PATH": "${{ prefix }}/opt/bin:${{ env.PATH }}"}
    rigup.recipe(json.dumps({"conda": ["kit"], "env": own}, ensure_ascii=False))
    expected = AWKWARD_VALUES | {
        "RIGUP_PREFIX": str(rigup.prefix),
        "KIT_HOME": f"{rigup.prefix}/kit",
        "PATH": f"{rigup.prefix}/opt/bin:{rigup.prefix}/bin:{SYSTEM_PATH}",
    }
    variables = WAYS[way](rigup)
    assert {name: variables.get(name) for name in expected} == expected
    assert not {"INJECTED", "LD_LIBRARY_PATH"} & variables.keys()
    assert not (rigup.project / "ran").exists()


def test_env_prints_only_what_the_toolchain_sets(rigup, channel):
    channel.publish(activating("kit", "echo chatter; local_only=1; cd /; export KIT=1"))
    rigup.recipe("conda: [kit]")
    variables = rigup.variables(env={"CALLERS_OWN": "x"})
    assert variables["KIT"] == "1"
    assert not {"CALLERS_OWN", "HOME", "local_only", "CUDA_HOME", *SHELL_NOISE} & variables.keys()


def test_unquoted_values_keep_their_spelling(rigup):
    values = {"A": "3.10", "B": "010", "C": "true", "D": "ON", "E": "1e3", "lower": "no"}
    rigup.recipe("env:\n" + "".join(f"  {name}: {value}\n" for name, value in values.items()))
    assert values.items() <= rigup.variables().items()


def test_callers_value_is_inserted_as_text(rigup):
    rigup.recipe("env: {COPY: '<${{ env.GIVEN }}>', NOTHING: '<${{env.ABSENT}}>'}")
    for given in ("$(touch ran)", "${{ prefix }}"):
        variables = rigup.child_environment(env={"GIVEN": given})
        assert (variables["COPY"], variables["NOTHING"]) == (f"<{given}>", "<>")


def test_order_of_activation(rigup, channel):
    variables = {"etc/conda/env_vars.d/kit.json": '{"ORDER": "json", "KEPT": "$HOME"}'}
    scripts = {f"etc/conda/activate.d/{name}.sh": f"export ORDER+=' {name}'" for name in "a~Z"}
    other_shells = {"etc/conda/activate.d/b.csh": "export ORDER=wrong"}
    channel.add("kit", files=variables | scripts | other_shells)
    rigup.recipe("conda: [kit]\nenv: {ORDER: '${{ env.ORDER }} recipe'}")
    found = rigup.child_environment()
    assert (found["ORDER"], found["KEPT"]) == ("json Z a ~ recipe", "$HOME")


def test_activation_follows_the_callers_variables(rigup, channel):
    channel.publish(activating("kit", 'export CFLAGS="-O2${CFLAGS:+ $CFLAGS}"; unset UNWANTED'))
    rigup.recipe("conda: [kit]")
    for given, expected in [(None, "-O2"), ("-g", "-O2 -g"), ("-w", "-O2 -w"), (None, "-O2")]:
        variables = rigup.child_environment(env={"CFLAGS": given, "UNWANTED": given})
        assert variables["CFLAGS"] == expected
        assert "UNWANTED" not in variables


def test_path_follows_the_callers(rigup, channel):
    channel.publish(activating("kit", "export KIT=1"))
    rigup.recipe("conda: [kit]")
    for path in (SYSTEM_PATH, f"/opt/other:{SYSTEM_PATH}"):
        assert rigup.child_environment(env={"PATH": path})["PATH"] == f"{rigup.prefix}/bin:{path}"


def test_callers_secrets_are_passed_on_but_never_saved(rigup, channel):
    channel.publish(activating("kit", 'export HEADER="Bearer $TOKEN"'))
    rigup.recipe("conda: [kit]\nenv: {COPY: '${{ env.TOKEN }}'}")
    secret = "s3cret-t0ken"
    for _ in range(2):
        variables = rigup.child_environment(env={"TOKEN": secret, "UNREAD": secret})
        assert variables["HEADER"] == f"Bearer {secret}"
        assert variables["COPY"] == variables["UNREAD"] == secret
    assert not files_containing(rigup.root, secret)


@pytest.mark.parametrize("text", ["echo 'no compiler' >&2; exit 1", "echo 'no compiler'; exit 0"])
def test_activation_script_that_exits_is_reported(rigup, channel, text):
    channel.publish(activating("quitter", text))
    rigup.recipe("conda: [quitter]")
    rigup.fails("run", "--", "touch", "ran", saying=["quitter", "no compiler"])
    assert not (rigup.project / "ran").exists()


def test_activation_leaves_stdin_and_stdout_to_the_command(rigup, channel):
    channel.publish(activating("kit", "echo chatter; read -r swallowed; true"))
    rigup.recipe("conda: [kit]")
    assert rigup.run("cat", stdin="input\n") == "input\n"

"""Handing off to a command."""

import signal

import pytest

from support.conda import Package
from support.entries import script
from support.runner import finish


@pytest.fixture(autouse=True)
def recipe(rigup, tool):
    rigup.recipe("conda: [tool]")


def test_first_run_locks_and_installs_and_the_next_is_silent(rigup, site):
    assert rigup.ok("run", "--", "tool").stdout == "tool 1.0\n"
    assert rigup.lock_path.exists()
    site.reset()
    done = rigup.ok("run", "--", "tool")
    assert (done.stdout, done.stderr) == ("tool 1.0\n", "")
    assert not site.requests


def test_prefix_comes_before_the_host(rigup, channel):
    channel.add("shadow", files={"bin/date": script("echo provisioned")})
    rigup.recipe("conda: [shadow]")
    assert rigup.run("date") == "provisioned\n"


def test_arguments_arrive_unchanged(rigup):
    args = ["", "a b", "$HOME", "*", "--json", "-f", "--", "--help", "'", "line\nbreak"]
    for _ in range(2):
        assert rigup.run("printf", r"%s\0", *args).split("\0")[:-1] == args


def test_command_keeps_the_folder_and_stdin(rigup):
    folder = rigup.project / "sub"
    folder.mkdir()
    assert rigup.run("sh", "-c", "pwd; cat", cwd=folder, stdin="fed") == f"{folder}\nfed"


@pytest.mark.parametrize("status", [1, 2, 42, 255])
def test_exit_status_is_passed_on(rigup, status):
    rigup.ok("install")
    done = rigup.call("run", "--", "sh", "-c", f"exit {status}")
    assert (done.returncode, done.stderr) == (status, "")


def test_death_by_signal_is_passed_on(rigup):
    done = rigup.call("run", "--", "sh", "-c", "kill -TERM $$")
    assert done.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP"])
def test_signal_reaches_the_command(rigup, name):
    command = f"trap 'exit 7' {name}; echo ready; while :; do sleep 0.05; done"
    with rigup.running("run", "--", "sh", "-c", command) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.Signals[f"SIG{name}"])
        assert finish(process).returncode == 7


def test_command_inherits_no_ignored_sigpipe(rigup):
    """libcurl's users ignore SIGPIPE, which would turn `yes | head` into a write error."""
    assert "Broken pipe" not in rigup.ok("run", "--", "sh", "-c", "yes | head -1").stderr


def test_command_that_does_not_exist(rigup):
    rigup.fails("run", "--", "no-such-program", saying=["no-such-program"], status=127)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("rigup.yaml", "{{extends: [base.yaml], conda: [app {}]}}"),
        ("base.yaml", "conda: {{file: environment.yml, packages: [app {}]}}"),
        ("environment.yml", "dependencies: [app {}]"),
    ],
)
def test_run_notices_an_edit_of_any_input(rigup, channel, file, text):
    channel.publish(Package("app", "1"), Package("app", "2"))
    rigup.recipe("extends: [base.yaml]")
    rigup.write("base.yaml", "conda: {file: environment.yml}")
    rigup.write("environment.yml", "dependencies: [tool]")
    for version in "1121":
        rigup.write(file, text.format(version))
        assert rigup.run("cat", rigup.prefix / "share/app/version") == version


def test_run_notices_a_lock_updated_by_someone_else(rigup, channel):
    rigup.run("tool")
    channel.add("tool", "2.0", files={"bin/tool": script("echo newer")})
    rigup.elsewhere().lock(None, "--update")
    assert rigup.run("tool") == "newer\n"


def test_run_notices_that_another_recipe_took_the_prefix(rigup):
    rigup.run("tool")
    rigup.write("other.yaml", "name: other")
    rigup.install(None, "-f", "other.yaml")
    assert rigup.run("tool") == "tool 1.0\n"


def test_frozen_run_does_not_excuse_a_later_locked_one(rigup):
    rigup.lock()
    rigup.recipe("conda: [tool, absent]")
    rigup.ok("run", "--frozen", "--", "tool")
    rigup.fails("run", "--locked", "--", "tool", saying=["lock"])


def test_shell_passes_on_its_status(rigup):
    done = rigup.call("shell", stdin="tool; exit 5", env={"SHELL": "/bin/bash"})
    assert (done.returncode, done.stdout) == (5, "tool 1.0\n")

"""Completions, typed into the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from support.runner import BINARY, HANG_SECONDS, output_of

# Ctrl-T puts all matches on the line, and Ctrl-Y prints the line and clears it.
STARTS = {
    "bash": r"""
        eval "$(rigup completions bash)"
        show() { printf '<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
        bind '"\C-t": insert-completions'; bind -x '"\C-y": show'
    """,
    "zsh": r"""
        autoload compinit; compinit -u -D
        eval "$(rigup completions zsh)"
        all() { _main_complete; compstate[insert]=all; compstate[list]=; }
        show() { printf '<<%s>>\n' "$BUFFER"; BUFFER=; }
        zle -C all complete-word all; zle -N show; bindkey -e; bindkey '^T' all; bindkey '^Y' show
    """,
}
COMMANDS = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}
CASES = {
    "rigup li": {"licenses", "list"},
    "rigup -f sbom --offline lo": {"lock"},
    "rigup --fr": {"--frozen"},
    "rigup install --re": {"--repair"},
    "rigup install --fro": {"--frozen"},
    "rigup lock --re": set(),
    "rigup sbom --format ": {"spdx", "cyclonedx"},
    "rigup -q env --format f": {"fish"},
    "rigup sbom --format=c": {"--format=cyclonedx"},
    "rigup --variant a=b:c --color=never sb": {"sbom"},
    "rigup lock --color a": {"always", "auto"},
    "rigup lock --platform macos-a": {"macos-arm64"},
    "rigup completions ": {"bash", "fish", "zsh"},
    "rigup init cuda-w": {"cuda-wheel-build"},
    "rigup -f cuda-w": {"cuda-wheel-build"},
    "rigup -f my": {"my folder", "my recipe.yaml"},
    "rigup install --prefix my": {"my folder"},
    "rigup diff a my": {"my folder", "my recipe.yaml"},
    "rigup why my": set(),
    "rigup run --engine b": {"bwrap"},
    "rigup run -- rigu": {"rigup"},
    "rigup run --prefix a rigu": {"rigup"},
    "rigup run -- true --engi": set(),
    "rigup run --prefix a --engi": {"--engine"},
}


@pytest.fixture
def variables(rigup):
    programs = rigup.root / "programs"
    programs.mkdir()
    (programs / "rigup").symlink_to(BINARY)
    rigup.write("my recipe.yaml", "")
    rigup.write("my folder/file", "")
    return rigup.environment({"PATH": f"{programs}:{rigup.env['PATH']}", "TERM": "vt100", "COLUMNS": 500})


def read_until(terminal, pattern):
    text = ""
    while not (match := re.search(pattern, text)):
        assert select.select([terminal], [], [], HANG_SECONDS)[0], text
        text += os.read(terminal, 65536).decode()
    return match


def in_terminal(rigup, variables, shell, lines):
    start = rigup.root / "start"
    start.write_text(f"{STARTS[shell]}\nPS1=ready:")
    terminal, side = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), side)
    with subprocess.Popen(
        ["setsid", "--ctty", *COMMANDS[shell]], env=variables, cwd=rigup.project, **streams
    ) as process:
        try:
            os.write(terminal, f"source {start}\n".encode())
            read_until(terminal, "ready:")
            for line in lines:
                os.write(terminal, f"{line}\x14\x19".encode())
                result = read_until(terminal, r"(?s)<<(.*?)>>.*ready:" if shell == "bash" else "<<(.*?)>>")[1]
                yield [] if result == line else shlex.split(result[line.rfind(" ") :])
        finally:
            process.kill()
            os.close(terminal)
            os.close(side)


def in_fish(rigup, variables, lines):
    script = "rigup completions fish | source; for line in $argv; complete -C $line; echo @; end"
    printed = output_of("fish", "--no-config", "-c", script, *lines, env=variables, cwd=rigup.project)
    return ([row.partition("\t")[0] for row in answer.splitlines()] for answer in printed.split("@\n")[:-1])


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions(rigup, variables, shell):
    listed = rigup.ok("--help").stdout.partition("SUBCOMMANDS:")[2]
    expected = CASES | {"rigup ": set(re.findall(r"^  (\w+)", listed, re.MULTILINE))}
    answers = in_fish(rigup, variables, expected) if shell == "fish" else in_terminal(rigup, variables, shell, expected)
    found = {line: {word.rstrip("/=") for word in words} for line, words in zip(expected, answers, strict=True)}
    assert found == expected


def test_unknown_shell(rigup):
    rigup.fails("completions", "csh", status=2, saying=["bash"])

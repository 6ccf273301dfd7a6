"""`rigup host`: what is removed, the plan, and who is asked."""

import os
import pty
import random

import pytest

from support.hosts import TOOL_FOLDERS, MockRunner, after_shell, files_in, listing
from support.runner import assert_mentions, finish, output_of


@pytest.fixture
def runner(rigup, tmp_path):
    runner = MockRunner(rigup, tmp_path / "runner")
    runner.add("usr/bin/cc", "usr/share/dotnet-docs/index", "usr/local/lib/libz.so", "opt/other/file")
    for folders in TOOL_FOLDERS.values():
        runner.add(*(f"{folder}/{file}" for folder in folders for file in ("top", "a/b/.deep")))
    return runner


@pytest.mark.parametrize("name", TOOL_FOLDERS)
def test_a_name_removes_its_folders_and_nothing_else(runner, name):
    expected = {
        path for path in listing(runner.root) if not f"{path}/".startswith(tuple(f"{f}/" for f in TOOL_FOLDERS[name]))
    }
    runner.wants(name.upper())
    runner.ok("--yes")
    assert set(listing(runner.root)) == expected
    runner.has_nothing_to_do()
    assert not runner.rigup.lock_path.exists()


def test_what_is_absent_counts_as_done(rigup, tmp_path):
    runner = MockRunner(rigup, tmp_path / "empty")
    runner.wants(*TOOL_FOLDERS, "large-packages", "docker-images", "/opt/none/at/all", "/opt/none/a*")
    assert {step["action"] for step in runner.steps().values()} == {"absent"}


def test_a_dry_run_shows_sizes_and_changes_nothing(runner):
    runner.add("usr/share/dotnet/big", size=3_000_000)
    runner.wants("dotnet", "android")
    before = listing(runner.root)
    assert_mentions(runner.ok("--dry-run", "--yes").stdout, "dotnet", "remove", "3.0 MB", "3 files", "android")
    assert listing(runner.root) == before


@pytest.mark.parametrize("seed", range(3))
def test_sizes_are_those_of_du_for_any_tree(runner, seed):
    chance = random.Random(seed)
    top = runner / "opt/tree"
    top.mkdir()
    folders, files = [top], []
    for number in range(400):
        path = chance.choice(folders) / chance.choice([f"{number}", f" -{number}\n", f"\udcff{number}*"])
        match chance.choice("ddfffhsp") if files else "f":
            case "d":
                path.mkdir()
                folders.append(path)
            case "f":
                path.write_bytes(bytes(chance.randrange(20_000)))
                files.append(path)
            case "h":
                path.hardlink_to(chance.choice(files))
            case "s":
                path.symlink_to(runner / "usr")
            case "p":
                os.mkfifo(path)
    size = int(output_of("du", "-sB1", top).split()[0])
    count, others = len(files_in(top)), files_in(runner / "usr")
    runner.wants("/opt/tree")
    step = runner.steps("--yes")["/opt/tree"]
    assert (step["action"], step["bytes"], step["files"]) == ("removed", size, count)
    assert not top.exists()
    assert files_in(runner / "usr") == others


def test_a_file_with_a_name_elsewhere_frees_nothing(runner):
    runner.add("opt/big", size=1_000_000)
    (runner / "opt/link").hardlink_to(runner / "opt/big")
    runner.wants("/opt/big")
    assert runner.json("--dry-run")["bytes"] == 0


@pytest.mark.parametrize("order", [("codeql", "tool-cache"), ("tool-cache", "codeql")])
def test_nested_items_are_counted_once(runner, order):
    size = int(output_of("du", "-sB1", runner / "opt/hostedtoolcache").split()[0])
    runner.wants(*order)
    assert runner.json("--yes")["bytes"] == size
    assert not (runner / "opt/hostedtoolcache").exists()


def test_wide_and_deep_trees(runner):
    runner.add(*(f"opt/ghc/wide/{number}" for number in range(5000)), size=0)
    output_of("mkdir", "-p", "/".join(["folder"] * 1500), cwd=runner / "opt/ghc")
    runner.rigup.wrapper = ("prlimit", "--nofile=256:4096")
    runner.wants("haskell")
    assert runner.steps("--yes")["haskell"]["files"] == 5004
    assert not (runner / "opt/ghc").exists()


def test_own_paths_may_be_files_patterns_or_under_home(runner):
    runner.add(
        "opt/julia1.9/a", "opt/julia1.10/a", "opt/my file", "home/me/.rustup/a", "home/me/b", "opt/x/a", "opt/x/.b"
    )
    before = files_in(runner.root)
    runner.wants("/opt/julia*", "//opt/./my file", "~/.rustup/", "/opt/x/*")
    runner.ok("--yes", env={"HOME": "/home/me"})
    gone = {"opt/julia1.9/a", "opt/julia1.10/a", "opt/my file", "home/me/.rustup/a", "opt/x/a"}
    assert before - files_in(runner.root) == gone


@pytest.mark.parametrize(
    ("item", "saying"),
    [
        ("andriod", ["rigup.yaml:1", "did you mean `android`"]),
        ("tool_cache", ["did you mean `tool-cache`"]),
        ("swap-storage", ["swap: 0"]),
        ("build/tmp", ["absolute"]),
        ("/opt/other/../../usr", ["`..`"]),
        ("/opt/*/file", ["last name"]),
        ("~/", ["home"]),
        *(
            (path, ["the system needs"])
            for path in (
                "/",
                "//usr/.",
                "/usr/*",
                "/*",
                "/us*",
                "/usr/local/lib/",
                "/etc/ssl",
                "/home/me",
                "/usr/bin/cc",
            )
        ),
    ],
)
def test_a_bad_item_stops_everything(runner, item, saying):
    runner.wants("dotnet", item)
    runner.refuses("--yes", saying=saying)


@pytest.mark.parametrize("root", ["", "missing"])
def test_a_root_must_be_a_folder(rigup, root):
    rigup.recipe("host: {}")
    rigup.fails("host", "--dry-run", "--root", root, saying=["--root"], status=2)


def test_variants_need_only_agree(runner):
    matrix = "matrix: {py: [3.11, 3.12]}\npython: ${{ matrix.py }}\nhost: {free-disk: [dotnet]}\n"
    runner.rigup.recipe(matrix + "when: [{matrix: {py: 3.12}, host: {free-disk: [android]}}]")
    runner.refuses("--yes", saying=["differ", "--variant"])
    assert list(runner.steps("--dry-run", "--variant", "py=3.12")) == ["dotnet", "android"]
    runner.rigup.recipe(matrix)
    assert runner.steps("--yes")["dotnet"]["action"] == "removed"


@pytest.mark.parametrize("env", [{}, {"CI": "true", "GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "self-hosted"}])
def test_it_refuses_where_it_cannot_ask(runner, env):
    runner.wants("dotnet")
    runner.refuses(stdin="y\n", env=env, saying=["no terminal", "--yes"])


def test_a_hosted_runner_is_not_asked(runner):
    runner.wants("dotnet")
    done = runner.ok("-q", env={"RUNNER_ENVIRONMENT": "github-hosted"})
    assert (done.stdout, done.stderr) == ("", "")
    assert not (runner / "usr/share/dotnet").exists()


@pytest.mark.parametrize(
    ("answer", "agrees"), [("y", True), (" Yes", True), ("", False), ("no", False), ("\x04", False)]
)
def test_on_a_terminal_it_shows_the_plan_and_asks(runner, answer, agrees):
    runner.wants("dotnet")
    ours, theirs = pty.openpty()
    with runner.rigup.running("host", "--root", runner.root, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        assert_mentions(shown.decode(), "dotnet", "kB")
        os.write(ours, f"{answer}\n".encode())
        assert finish(process, None).returncode == (0 if agrees else 1)
    os.close(ours)
    assert (runner / "usr/share/dotnet").exists() != agrees


@pytest.mark.parametrize(
    ("min_free", "actions", "warns"),
    [
        ("1MB", ["not-needed"] * 3, False),
        ("6MB", ["removed", "not-needed", "not-needed"], False),
        ("10MB", ["removed", "removed", "not-needed"], False),
        ("1GB", ["removed"] * 3, True),
    ],
)
def test_min_free_stops_when_there_is_enough(runner, min_free, actions, warns):
    fill = 'mount -t tmpfs -o size=16M disk "$1"; cd "$1"; mkdir opt; for f in a b c; do fallocate -l 4M opt/$f; done'
    runner.rigup.wrapper = after_shell(fill, runner.root)
    runner.wants("/opt/a", "/opt/b", "/opt/c", min_free=min_free)
    result = runner.json("--yes")
    assert [step["action"] for step in result["free-disk"]] == actions
    assert result["free"] == (4 + 4 * actions.count("removed")) << 20
    assert ("short of `min-free" in runner.ok("--dry-run").stderr) == warns


def test_min_free_goes_on_when_an_open_file_frees_nothing(runner):
    fill = 'mount -t tmpfs -o size=9M disk "$1"; cd "$1"; mkdir opt; for f in a b; do fallocate -l 4M opt/$f; done'
    runner.rigup.wrapper = after_shell(f"{fill}; exec 9<opt/a", runner.root)
    runner.wants("/opt/a", "/opt/b", min_free="4MB")
    assert runner.steps("--dry-run")["/opt/b"]["action"] == "not-needed"
    assert runner.steps("--yes")["/opt/b"]["action"] == "removed"

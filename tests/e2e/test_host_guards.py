"""`rigup host`: what stays, and how it comes to be root."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import runner as runner_module
from support.hosts import MockRunner, after_shell, files_in, listing
from support.runner import AS_USER, BINARY, Rigup, assert_mentions, output_of, write_text

TOOLS = "opt/hostedtoolcache"
NOBODY = 65534


@pytest.fixture
def runner(rigup, tmp_path):
    runner = MockRunner(rigup, tmp_path / "runner")
    runner.add(f"{TOOLS}/junk", f"{TOOLS}/a/junk", f"{TOOLS}/a/needed/file")
    runner.wants("tool-cache")
    return runner


@pytest.fixture
def precious(tmp_path):
    write_text(tmp_path / "precious/ghc/file", "mine")
    before = listing(tmp_path / "precious")
    yield tmp_path / "precious"
    assert listing(tmp_path / "precious") == before


def test_links_are_removed_and_not_followed(runner, precious):
    (runner / TOOLS / "folder").symlink_to(precious)
    (runner / TOOLS / "file").symlink_to(precious / "ghc/file")
    (runner / "opt/ghc").symlink_to(precious / "ghc")
    runner.wants("tool-cache", "/opt/ghc/")
    runner.ok("--yes")
    assert list(listing(runner.root)) == ["opt"]


@pytest.mark.parametrize("item", ["haskell", "/opt/g*"])
def test_a_link_on_the_way_is_not_followed(runner, precious, item):
    shutil.rmtree(runner / "opt")
    (runner / "opt").symlink_to(precious)
    runner.wants(item)
    assert_mentions(runner.ok("--yes").stderr, "keeping", "is a link")


@pytest.mark.parametrize(("source", "point"), [(".", "a/needed"), ("ghc/file", "a/needed/file"), (".", "")])
def test_a_bind_mount_from_the_same_disk_is_not_entered(runner, precious, source, point):
    runner.rigup.wrapper = after_shell('mount --bind "$1" "$2"', precious / source, runner / TOOLS / point)
    assert_mentions(runner.ok("--yes").stderr, "mount point")
    assert (runner / TOOLS / "junk").exists() == (point == "")
    runner.has_nothing_to_do()


def test_a_mount_with_a_space_in_its_name_is_not_entered(runner, precious):
    (point := runner / TOOLS / "a b\\c").mkdir()
    runner.rigup.wrapper = after_shell('mount --bind "$1" "$2"', precious, point)
    assert list(runner.steps("--yes")["tool-cache"]["kept"]) == [str(point)]


@pytest.mark.parametrize("role", ["GITHUB_WORKSPACE", "RIGUP_CACHE_DIR", "in the image", "current folder", "recipe"])
def test_the_workspace_and_the_cache_are_spared(runner, role):
    needed, recipe, options = runner / TOOLS / "a/needed", runner.rigup.project / "rigup.yaml", {}
    match role:
        case "in the image":
            options = {"env": {"GITHUB_WORKSPACE": f"/{TOOLS}/a/needed"}}
        case "current folder":
            options = {"cwd": needed}
        case "recipe":
            recipe = recipe.replace(needed / "file")
        case _:
            options = {"env": {role: needed}}
    assert_mentions(runner.ok("--yes", "-f", recipe, **options).stderr, "keeping", str(needed))
    assert files_in(runner / TOOLS) == {"a/needed/file"}
    runner.has_nothing_to_do("-f", recipe, **options)


def test_a_path_inside_the_workspace_is_spared(runner):
    runner.wants(f"/{TOOLS}/a/needed")
    assert runner.steps(env={"GITHUB_WORKSPACE": runner / TOOLS})[f"/{TOOLS}/a/needed"]["action"] == "kept"


def test_the_links_that_lead_to_the_workspace_are_spared(runner, tmp_path):
    (runner / TOOLS / "hop").symlink_to("a/needed")
    (tmp_path / "work").symlink_to(runner / TOOLS / "hop")
    runner.ok("--yes", env={"GITHUB_WORKSPACE": tmp_path / "work"})
    assert files_in(runner / TOOLS) == {"hop", "a/needed/file"}


def test_the_source_of_a_mounted_workspace_is_spared(runner, tmp_path):
    (tmp_path / "work").mkdir()
    runner.rigup.wrapper = after_shell('mount --bind "$1" "$2"', runner / TOOLS / "a/needed", tmp_path / "work")
    runner.ok("--yes", env={"GITHUB_WORKSPACE": tmp_path / "work"})
    assert files_in(runner / TOOLS) == {"a/needed/file"}


def test_rigup_spares_itself(runner, monkeypatch):
    monkeypatch.setattr(runner_module, "BINARY", shutil.copy(BINARY, runner / TOOLS / "a/rigup"))
    runner.ok("--yes")
    assert files_in(runner / TOOLS) == {"a/rigup"}


def test_an_image_inside_the_workspace_is_cleaned(runner, tmp_path):
    runner.ok("--yes", env={"GITHUB_WORKSPACE": tmp_path})
    assert not (runner / TOOLS).exists()


def test_the_users_own_read_only_folders_need_no_root(runner):
    output_of("chmod", "-R", "a-w", runner / TOOLS)
    runner.rigup.wrapper = AS_USER
    assert not runner.json("--yes")["needs-root"]
    assert not (runner / TOOLS).exists()


def test_a_mount_on_the_way_is_no_part_of_the_image(runner, precious):
    runner.rigup.wrapper = after_shell('mount --bind "$1" "$2"', precious, runner / "opt")
    runner.wants("haskell")
    assert_mentions(runner.ok("--yes").stderr, "keeping", "mount point")


def test_the_usual_cache_is_spared_behind_a_link(runner):
    runner.add("opt/me/real/rigup/file", "opt/me/real/pip/file")
    (runner / "opt/me/cache").symlink_to("real")
    runner.wants("/opt/me")
    runner.ok("--yes", env={"RIGUP_CACHE_DIR": None, "XDG_CACHE_HOME": runner / "opt/me/cache"})
    assert files_in(runner / "opt/me") == {"cache", "real/rigup/file"}


def test_one_failure_stops_nothing_else(runner):
    runner.add("usr/share/dotnet/file")
    runner.wants("dotnet", "tool-cache")
    output_of("mkdir", "-p", "d/" * 2100, cwd=runner / "usr/share/dotnet")
    try:
        runner.fails("--yes", saying=["dotnet/d/d", "2048 folders deep"])
        assert not (runner / "usr/share/dotnet/file").exists()
        assert not (runner / TOOLS).exists()
    finally:
        output_of("rm", "-rf", runner / "usr")


def test_a_request_is_checked_again(runner):
    runner.add("usr/file")
    words = ["host", "--yes", "--request", f"root={runner.root}", "--request"]
    runner.rigup.fails(*words, "free-disk=/usr", saying=["the system needs"])
    runner.rigup.fails(*words, "tool-cache=/usr", "--request", "free-disk=tool-cache", saying=["the system needs"])
    runner.rigup.fails(*words, "swap=lots", status=2)
    assert (runner / "usr/file").exists()


class TestSudo:
    """A real user and the real sudo, whose rules are the test's own in a private mount namespace."""

    @pytest.fixture
    def runner(self, fence):
        if os.getuid() != 0 or not shutil.which("sudo"):
            pytest.skip("needs root, to become another user, and sudo")
        with tempfile.TemporaryDirectory() as name:
            (folder := Path(name)).chmod(0o755)
            runner = MockRunner(Rigup(folder, {}, fence.url), folder / "runner")
            runner.add(f"{TOOLS}/junk", f"{TOOLS}/my work/file", "usr/share/dotnet/secret/file")
            (runner / "usr/share/dotnet/secret").chmod(0o700)
            runner.wants("tool-cache", "dotnet")
            yield runner

    def allow(self, runner, rule):
        rules = write_text(runner.rigup.root / "sudoers", f"Defaults !fqdn, !syslog\n#{NOBODY} ALL=(root) {rule}\n")
        rules.chmod(0o440)
        become = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
        runner.rigup.wrapper = (*after_shell('mount --bind "$1" /etc/sudoers', rules, namespaces="-mn"), *become)

    def test_it_goes_through_sudo_and_still_spares_the_workspace(self, runner):
        self.allow(runner, "NOPASSWD: ALL")
        env = {"GITHUB_WORKSPACE": runner / TOOLS / "my work", "RUNNER_ENVIRONMENT": "github-hosted"}
        plan = runner.json("--dry-run", env=env)
        assert plan["needs-root"]
        assert [step["partial"] for step in plan["free-disk"]] == [False, True]
        done = runner.ok("--json", env=env)
        assert "sudo" in done.stderr
        assert [step["files"] for step in json.loads(done.stdout)["free-disk"]] == [1, 1]
        assert files_in(runner.root) == {f"{TOOLS}/my work/file"}
        assert "sudo" not in runner.ok(env=env).stderr

    def test_a_pattern_in_a_folder_that_only_root_can_list(self, runner):
        self.allow(runner, "NOPASSWD: ALL")
        runner.wants("/usr/share/dotnet/secret/f*")
        runner.ok("--yes")
        assert not files_in(runner / "usr")

    def test_it_does_not_wait_for_a_password(self, runner):
        self.allow(runner, "ALL")
        before = listing(runner.root)
        done = runner.rigup.call("host", "--root", runner.root, "--yes")
        assert done.returncode == 1
        assert_mentions(done.stderr, "needs root", "password is required")
        assert listing(runner.root) == before

    def test_with_no_sudo_nothing_changes(self, runner):
        self.allow(runner, "ALL")
        runner.rigup.wrapper += ("env", f"PATH={runner.rigup.root / 'tmp'}")
        (runner.rigup.root / "tmp/env").symlink_to(shutil.which("env"))
        runner.refuses("--yes", saying=["needs root", "sudo"])

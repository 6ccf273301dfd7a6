"""Packages' post-link scripts."""

from support.conda import Package
from support.entries import script
from support.runner import assert_mentions

LOG_CALL = 'echo "$PKG_NAME $PKG_VERSION $PKG_BUILDNUM" >> "$PREFIX/calls"'


def scripted(name, body=LOG_CALL, **options):
    # Real post-link scripts are often not executable.
    return Package(name, files={f"bin/.{name}-post-link.sh": body}, **options)


def test_scripts_run_once_and_dependencies_first(rigup, channel):
    channel.publish(scripted("aaa", version="2.1", depends=["zzz"], index={"build_number": 7}), scripted("zzz"))
    rigup.install("conda: [aaa]")
    rigup.install()
    assert (rigup.prefix / "calls").read_text() == "zzz 1.0 0\naaa 2.1 7\n"


def test_update_runs_only_the_new_scripts(rigup, channel):
    channel.publish(scripted("old"), scripted("new"))
    rigup.install("conda: [old]")
    rigup.install("conda: [old, new]")
    assert (rigup.prefix / "calls").read_text() == "old 1.0 0\nnew 1.0 0\n"


def test_script_finds_its_dependencies_on_path(rigup, channel, tool):
    channel.publish(scripted("app", 'tool > "$PREFIX/made"', depends=["tool"]))
    prefix = rigup.install("conda: [app]", prefix=rigup.root / "my tools")
    assert (prefix / "made").read_text() == "tool 1.0\n"


def test_messages_are_shown_and_stdout_stays_clean(rigup, channel):
    channel.publish(scripted("app", 'echo chatter; echo "see the licence" > $PREFIX/.messages.txt'))
    rigup.recipe("conda: [app]")
    done = rigup.ok("install", "--prefix", rigup.prefix)
    assert done.stdout == f"{rigup.prefix}\n"
    assert "see the licence" in done.stderr
    assert not (rigup.prefix / ".messages.txt").exists()


def test_skipped_scripts_are_listed(rigup, channel):
    channel.publish(scripted("needs-setup"))
    rigup.recipe("conda: [needs-setup]\nscripts: skip")
    assert_mentions(rigup.ok("install", "--prefix", rigup.prefix).stderr, "skip", "needs-setup")
    assert not (rigup.prefix / "calls").exists()


def test_failed_script_is_reported_and_tried_again(rigup, channel):
    ready = rigup.root / "ready"
    body = f"test -e {ready} || {{ echo 'not yet' >&2; exit 9; }}\n{LOG_CALL}"
    channel.add("flaky", files={"bin/.flaky-post-link.sh": script(body)})
    rigup.recipe("conda: [flaky]")
    rigup.install_fails(saying=["flaky", "not yet"])
    ready.touch()
    assert (rigup.install() / "calls").read_text() == "flaky 1.0 0\n"

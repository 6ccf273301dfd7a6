"""The keys for systems, hosts and builds, and the files that a recipe names, as people really save and type them."""

import codecs

import pytest

from support.debs import program
from support.hosts import MockRunner, files_in
from support.wheels import Wheel

pytest_plugins = ["support.debs"]
WAYS_TO_SAVE = {
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "old-mac": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "indented": lambda text: "".join(f"    {line}\n" for line in text.splitlines()).encode(),
}
EVERY_WAY = pytest.mark.parametrize("way", WAYS_TO_SAVE)


def save(rigup, name, text, way):
    (rigup.project / name).write_bytes(WAYS_TO_SAVE[way](text))


@EVERY_WAY
def test_build_script_has_no_trace_of_how_it_was_saved(rigup, way):
    text = (
        "build:\n  run: |\n    printf '%s|' a \\\n      b >out\n    cat <<END >>out\n    é\n    END\n  timeout: 5 H\n"
    )
    save(rigup, "rigup.yaml", text, way)
    rigup.ok("build")
    assert (rigup.project / "out").read_bytes() == "a|b|é\n".encode()


@EVERY_WAY
def test_host_section(rigup, tmp_path, way):
    runner = MockRunner(rigup, tmp_path / "runner")
    runner.add("usr/share/dotnet/a", "opt/Own/a", "opt/own/a")
    save(rigup, "rigup.yaml", "Host:\n  Free-Disk:\n  - DotNet\n  -\n  - /opt/Own/\n", way)
    runner.ok("--yes")
    assert {path for path in files_in(runner.root) if path.endswith("/a")} == {"opt/own/a"}


@pytest.mark.parametrize(
    "packages", ["[App=1.0, lib]", "\n  - app (= 1.0-1)\n  - lib", "[app = 1.0, lib,]", "['app < 2', ' lib ']"]
)
def test_apt_section(rigup, apt_repo, packages):
    apt_repo.publish(program("app"), program("app", "2.0-1"), program("lib"))
    keys = [f"URL: {apt_repo.url}/", "suite: stable", "components: main, main", f"key: {apt_repo.key.armoured}"]
    repo = "\n    ".join(["  repos:", *keys])
    save(rigup, "rigup.yaml", f"APT:\n  packages: {packages}\n{repo}", "windows")
    assert rigup.lock().versions() == {"app": "1.0-1", "lib": "1.0-1"}


@pytest.mark.parametrize("packages", ["app lib", "|\n    app\n    lib"])
def test_packages_in_one_item_are_not_a_name_and_a_version(rigup, apt_repo, packages):
    apt_repo.publish(program("app"), program("lib"))
    rigup.refuses(f"apt:\n  packages: {packages}\n  repos: [{apt_repo.entry()}]", "rigup.yaml:2", "an item each")


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("host: {swap: 10}", "unit"),
        ("host: {swap: '1,5GB'}", "1,5GB"),
        ("host: {min_free: 40GB}", "min-free"),
        ("build: {timeout: 360}", "unit"),
        ("build: {timeout: '5:30'}", "5:30"),
        ("build: {memory-per-job: 0}", "more than 0"),
        ("build: {resume: [../build]}", "inside"),
        ("build: {run: [make, make install]}", "run: |"),
        ("apt: {repos: ['deb https://apt.example.org stable main']}", "suite"),
        ("rocm: 6", "6.2"),
        ("rocm: {version: 6.2, from: yum}", "dnf"),
        ("dnf: {repos: [{baseurl: 'https://rpm.example.org'}]}", "baseurl"),
        ("apt: {repos: [{url: debian, unsigned: maybe}]}", "maybe"),
    ],
)
def test_ambiguous_value_is_refused_with_its_line(rigup, site, line, saying):
    rigup.refuses(f"name: x\n{line}", "rigup.yaml:2", saying)
    assert not site.requests


@EVERY_WAY
def test_exported_environment(rigup, channel, python, index, way):
    channel.add("_mutex", "0.1", build="conda_forge")
    channel.add("_mutex", "0.1", build="other", index={"build_number": 1})
    index.publish(Wheel("app"), Wheel("app", "2.0"))
    text = "name: null\ndependencies:\n- _mutex=0.1=conda_forge\n- python=3.12.1=0_cpython\n- pip:\n  - App==1.0\n"
    save(rigup, "environment.yml", f"{text}prefix: C:\\Users\\me\\work\n", way)
    packages = rigup.lock("conda: {file: environment.yml}").packages()
    assert (packages["_mutex"]["build"], packages["app"]["version"]) == ("conda_forge", "1.0")


def test_compiled_requirements_with_hashes(rigup, python, index):
    app, _ = index.publish(Wheel("app"), Wheel("app", "2.0"))
    text = f"# made\napp==1.0 \\\n    --hash=sha256:{'0' * 64} \\\n    --hash=sha256:{app.sha256}\n    # via\n"
    save(rigup, "requirements.txt", text, "windows")
    assert rigup.lock("python: 3.12\npip: {requirements: requirements.txt}").versions()["app"] == "1.0"


def test_requirements_from_powershell_name_their_encoding(rigup):
    save(rigup, "requirements.txt", "app==1.0\n", "powershell")
    rigup.refuses("python: 3.12\npip: {requirements: requirements.txt}", "requirements.txt", "UTF-16")

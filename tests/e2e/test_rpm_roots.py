"""rpms on a base: the root's own rpm installs them, and judges the result."""

import time

import pytest
import yaml

from support.entries import Directory, Hardlink, Symlink, script
from support.images import Base, build
from support.rpm_bases import BASEOS, DATABASE, publish_almalinux
from support.rpms import Rpm, RpmRepository, module, rpm_tool
from support.runner import AS_ROOT, AS_USER
from support.server import Site

SETTINGS = dict.fromkeys(("etc/edited", "etc/untouched", "etc/dropped"), "%config(noreplace)")
INSTALLED = [
    Rpm("library", "1.0-1", files={"usr/lib64/library.so.1": "1", "usr/share/library/notes": "old"}),
    Rpm("retired", files={"usr/share/retired": ""}),
    Rpm("settings", files=dict.fromkeys(SETTINGS, "old"), marks=SETTINGS),
]
OFFERED = [
    Rpm("library", "2.0-1", files={"usr/lib64/library.so.2": "2", "usr/share/library/notes": "newer"}),
    Rpm("successor", obsoletes=["retired"], files={"usr/share/successor": ""}),
    Rpm(
        "tool",
        requires=["library >= 2"],
        files={
            "bin/tool": script("echo tool 1.0"),
            "usr/bin/twin": Hardlink("bin/tool"),
            "usr/bin/link": Symlink("tool"),
            "etc/tool.conf": "setting\n",
            "var/log/tool.log": "",
        },
        marks={"etc/tool.conf": "%config(noreplace) %attr(0600,root,root)", "var/log/tool.log": "%ghost"},
        scripts={
            "post": "echo shell > /etc/from-shell\n/usr/sbin/alternatives --install /usr/bin/any any /usr/bin/tool 10",
            "posttrans -p <lua>": 'local file = io.open("/etc/from-lua", "w")\nfile:write("lua\\n")\nfile:close()',
        },
    ),
    Rpm(
        "service",
        files={"var/lib/service": Directory(), "var/lib/service/state": "state", "usr/bin/pinger": script("true")},
        marks={
            "var/lib/service": "%attr(0750,service,service)",
            "var/lib/service/state": "%attr(0640,service,service)",
            "usr/bin/pinger": "%attr(2755,root,service)",
        },
        scripts={
            "pre": "echo service:x:321:654::/:/bin/sh >> /etc/passwd\necho service:x:654: >> /etc/group\n"
            "echo service:*::::::: >> /etc/shadow",
            "post": "touch /var/lib/service/made\nchown service:service /var/lib/service/made",
        },
    ),
    Rpm(
        "settings",
        "2.0-1",
        files=dict.fromkeys(("etc/edited", "etc/untouched", "usr/share/de.mo"), "newer"),
        marks=SETTINGS | {"usr/share/de.mo": "%lang(de)"},
    ),
    Rpm("capable", files={"usr/bin/capable": script("true")}, marks={"usr/bin/capable": "%caps(cap_net_raw=ep)"}),
    *(Rpm(f"bad-{when}", scripts={when: "echo the disk is on fire\nexit 3"}) for when in ("pre", "post", "posttrans")),
]
STREAMED = Rpm("node", "18-1.module")
EVERYTHING = ("tool", "service", "successor")


@pytest.fixture(scope="module")
def almalinux(tmp_path_factory):
    folder = tmp_path_factory.mktemp("almalinux")
    base = Base(folder / "base")
    publish_almalinux(base, folder / "root", INSTALLED, files={"etc/edited": "mine"})
    with Site(folder / "site") as site:
        RpmRepository(site.root / BASEOS).publish(*OFFERED, STREAMED, modules=[module("node", "18", [STREAMED])])
        yield base, site


@pytest.fixture
def recipe(rigup, almalinux):
    base, site = almalinux
    rigup.set_sources(almalinux=site.url)
    return lambda *packages, **keys: yaml.safe_dump({"base": base.reference, "dnf": list(packages)} | keys)


def installed_in(root):
    listed = rpm_tool("rpm", "--dbpath", root / DATABASE, "-qa", "--qf", "%{NAME}-%{VERSION}\n")
    return sorted(set(listed.split()) - {"almalinux-release-8.10", "settings-1.0"})


def test_image_is_a_root_that_rpm_can_go_on_from(rigup, recipe, readers):
    rigup.wrapper = AS_USER
    image = build(rigup, recipe(*EVERYTHING))
    checks = (
        "rpm -V tool service successor library",
        "tool && any && cat /etc/from-shell /etc/from-lua",
        "stat -c '%u:%g %a' /var/lib/service/*",
        "rpm -q --tid $(rpm -q --qf '%{INSTALLTID}' tool) | grep -q successor",
        "rpm -e successor && ! ls /usr/share/successor",
    )
    printed = readers.run(readers.load(image), "sh", "-c", " && ".join(checks))
    assert printed.splitlines() == ["tool 1.0", "tool 1.0", "shell", "lua", "321:654 644", "321:654 640"]

    root = readers.unpack(image)
    assert [path.name for path in (root / DATABASE).iterdir()] == ["rpmdb.sqlite"]
    assert installed_in(root) == ["library-2.0", "service-1.0", "successor-1.0", "tool-1.0"]
    assert [path.name for path in (root / "usr/lib64").iterdir()] == ["library.so.2"]
    assert (root / "usr/share/library/notes").read_text() == "newer"
    assert not (root / "usr/share/retired").exists()
    assert not (root / "var/log/tool.log").exists()
    assert (root / "bin").is_symlink()
    modes = {path: member.mode for layer in image.layers for path, member in image.members(layer).items()}
    assert [modes[path] for path in ("/etc/shadow", "/usr/sbin", "/usr/bin/pinger")] == [0, 0o555, 0o2755]


@pytest.mark.parametrize("scripts", ["run", "skip"])
def test_upgrade_keeps_the_settings_that_the_base_changed(rigup, recipe, readers, scripts):
    root = readers.unpack(build(rigup, recipe("settings", scripts=scripts)))
    assert (root / "etc/edited").read_text() == "mine"
    assert (root / "etc/untouched").read_text() == "newer"
    assert not (root / "etc/dropped").exists()
    if scripts == "run":
        assert not (root / "usr/share/de.mo").exists()


def test_image_remembers_the_streams_that_were_enabled(rigup, recipe, readers):
    root = readers.unpack(build(rigup, recipe(dnf={"packages": ["node"], "modules": ["node:18"]})))
    assert {"[node]", "stream=18", "state=enabled"} <= set((root / "etc/dnf/modules.d/node.module").read_text().split())


def test_two_builds_have_one_digest(rigup, recipe):
    rigup.lock(recipe(*EVERYTHING))
    digests = set()
    for name, wrapper in (("root", AS_ROOT), ("user", AS_USER)):
        machine = rigup.elsewhere(name)
        machine.wrapper = wrapper
        # rpm records the second of each install.
        time.sleep(1)
        digests.add(build(machine).digest)
    assert len(digests) == 1


def test_capabilities_reach_the_image(rigup, recipe):
    rigup.wrapper = AS_USER
    image = build(rigup, recipe("capable"))
    *_, member = filter(None, (image.members(layer).get("/usr/bin/capable") for layer in image.layers))
    attribute = member.pax_headers["SCHILY.xattr.security.capability"].encode(errors="surrogateescape")
    assert attribute == bytes.fromhex("01000002 00200000") + bytes(12)


def test_run_sees_the_packages(rigup, recipe):
    rigup.recipe(recipe("tool"))
    assert rigup.ok("run", "--", "sh", "-c", "any && rpm -q library").stdout == "tool 1.0\nlibrary-2.0-1.x86_64\n"


def test_skipped_scripts_still_leave_links_and_a_database(rigup, recipe, readers):
    root = readers.unpack(build(rigup, recipe("tool", "bad-pre", "successor", scripts="skip")))
    assert installed_in(root) == ["bad-pre-1.0", "library-2.0", "successor-1.0", "tool-1.0"]
    assert (root / "usr/bin/any").is_symlink()
    for gone in ("etc/from-shell", "usr/lib64/library.so.1", "usr/share/retired"):
        assert not (root / gone).exists()


@pytest.mark.parametrize("package", ["bad-pre", "bad-post", "bad-posttrans"])
def test_failing_script_names_its_package(rigup, recipe, package):
    rigup.recipe(recipe(package))
    rigup.fails("image", "-o", rigup.root / "image", saying=[package, "the disk is on fire"])
    assert not (rigup.root / "image/index.json").exists()


def test_sysroot_has_the_upgraded_files(rigup, recipe):
    rigup.recipe(recipe("tool"))
    sysroot = rigup.root / "sysroot"
    rigup.ok("sysroot", "-o", sysroot)
    assert [path.name for path in (sysroot / "usr/lib64").iterdir()] == ["library.so.2"]
    assert (sysroot / "usr/bin/any").resolve() == sysroot / "usr/bin/tool"

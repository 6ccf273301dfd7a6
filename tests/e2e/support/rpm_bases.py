"""A stand-in for AlmaLinux 8: busybox and this machine's rpm, with AlmaLinux's settings."""

import contextlib
import functools
import re
import shutil
import sqlite3
from pathlib import Path

from support.entries import Directory, File, Symlink, script
from support.images import busybox_layer, layer
from support.rpms import Rpm, build_rpms, rpm_tool, signer
from support.runner import output_of

BASEOS = "8/BaseOS/x86_64/os"
DATABASE = "var/lib/rpm"
RELEASE_FILES = {
    "etc/os-release": 'ID="almalinux"\nID_LIKE="rhel centos fedora"\nVERSION_ID="8.10"\nPLATFORM_ID="platform:el8"\n',
    "etc/yum.repos.d/almalinux.repo": """\
[baseos]
name=AlmaLinux $releasever - BaseOS
mirrorlist=https://mirrors.almalinux.org/mirrorlist/$releasever/baseos
# baseurl=https://repo.almalinux.org/almalinux/$releasever/BaseOS/$basearch/os/
enabled=1
gpgcheck=1
gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-AlmaLinux

[baseos-source]
baseurl=https://repo.almalinux.org/vault/$releasever/BaseOS/Source/
enabled=0
""",
}
# Makes links as the real one does, and keeps no record of them.
ALTERNATIVES = script(
    '[ "$1" = --install ] && mkdir -p /etc/alternatives && ln -sfn "$4" "/etc/alternatives/$3" &&'
    ' ln -sfn "/etc/alternatives/$3" "$2"'
)


@functools.cache
def programs_layer():
    program = shutil.which("rpm")
    executables = [program, *re.findall(r"/\S+", output_of("ldd", program))]
    settings = ("/usr/lib/rpm/macros", "/usr/lib/rpm/rpmrc", *map(str, Path("/usr/lib/rpm").glob("rpmpopt*")))
    files = {path[1:]: File(Path(path).read_bytes(), 0o755) for path in (*executables, *settings)}
    files |= {f"usr/bin/{applet}": Symlink("busybox") for applet in ("chown", "grep", "ln", "readlink", "true")}
    files |= {
        "usr/libexec/rpm": files[program[1:]],
        # AlmaLinux's is too old to know that variable.
        "usr/bin/rpm": script('unset SOURCE_DATE_EPOCH\nexec /usr/libexec/rpm "$@"'),
        # busybox's shell would run its own rpm.
        "usr/bin/sh": File(Path(shutil.which("dash")).read_bytes(), 0o755),
        "usr/sbin/alternatives": ALTERNATIVES,
        "usr/sbin/update-alternatives": Symlink("alternatives"),
        # Debian's rpm would keep its database in the home folder.
        "etc/rpm/macros": f"%_dbpath /{DATABASE}\n%_install_langs en\n",
        "etc/group": "root:x:0:\n",
        "etc/shadow": "root:*:::::::\n",
        "tmp": Directory(),
        "var/tmp": Directory(),
    }
    modes = {"tmp": 0o1777, "var/tmp": 0o1777, "usr/bin": 0o555, "usr/sbin": 0o555, "etc/shadow": 0}
    return layer(files, {path: {"mode": mode} for path, mode in modes.items()})


def _convert_to_berkeley(folder):
    """Today's rpm reads that format, but cannot write it."""
    with contextlib.closing(sqlite3.connect(folder / "rpmdb.sqlite")) as database:
        headers = dict(database.execute("SELECT hnum, blob FROM Packages"))
    headers[0] = len(headers).to_bytes(4, "little")
    lines = [f" {each.hex()}" for number, blob in headers.items() for each in (number.to_bytes(4, "little"), blob)]
    dump = "\n".join(["VERSION=3", "format=bytevalue", "type=hash", "HEADER=END", *lines, "DATA=END\n"])
    output_of("db_load", folder / "Packages", input=dump)
    (folder / "rpmdb.sqlite").unlink()


def system_layer(root, installed=(), files=None, berkeley=False):
    """The packages' files and a database that lists them, which `root` is left with too."""
    key = {"etc/pki/rpm-gpg/RPM-GPG-KEY-AlmaLinux": signer().key}
    release = Rpm("almalinux-release", "8.10-1", provides=["/bin/sh"], files=RELEASE_FILES | key)
    packages = [release, *installed]
    archives = build_rpms(root / "archives", packages)
    rpm_tool("rpm", "--dbpath", root / DATABASE, "--install", "--justdb", "--nodeps", "--noplugins", *archives)
    if berkeley:
        _convert_to_berkeley(root / DATABASE)
    database = f"{DATABASE}/{'Packages' if berkeley else 'rpmdb.sqlite'}"
    content = {path: entry for each in packages for path, entry in each.files.items()}
    return layer(content | {database: (root / database).read_bytes()} | (files or {}))


def publish_almalinux(base, root, installed=(), runnable=True, **options):
    """Its one repository is at BASEOS in the source `almalinux`, and has the key of `signer()`."""
    lower = [busybox_layer(), programs_layer()] if runnable else []
    return base.publish(*lower, system_layer(root, installed, **options), compression="zstd")

"""A Debian base image, bootstrapped from the archive that this machine's apt uses."""

import subprocess
from collections.abc import Sequence

from devtools.mirror.sets import DebianRoot
from devtools.oci import Layout
from devtools.paths import MIRROR

SUITE = "bookworm"
LAYOUT = Layout(MIRROR / "oci" / "debian")
BASE = f"oci:{LAYOUT.folder}:{SUITE}"
SETTINGS = {"Env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"], "Cmd": ["bash"]}
NETWORK_OPTIONS = ("Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date")
# mmdebstrap copies these from the machine, and they may hold its addresses and credentials.
MACHINE_FILES = ("apt/sources.list", "apt/apt.conf.d/99mmdebstrap", "hostname", "resolv.conf")


def add_base(roots: Sequence[DebianRoot]) -> None:
    images = [LAYOUT.add_image([_bootstrap(root)], SETTINGS, root.architecture) for root in roots]
    LAYOUT.tag(SUITE, LAYOUT.add_index(images))


def machine_archives() -> list[str]:
    return _lines("apt-get", "indextargets", "--format=$(REPO_URI)", "Origin: Debian", "Label: Debian")


def _bootstrap(root: DebianRoot) -> bytes:
    last_hook = "extract" if root.variant == "extract" else "customize"
    options = [
        f"--architectures={root.architecture}",
        f"--variant={root.variant}",
        "--skip=check/qemu,output/dev",
        f'--{last_hook}-hook=cd "$1/etc" && rm -f {" ".join(MACHINE_FILES)}',
        *(f"--include={package}" for package in root.packages),
        *(f"--aptopt={line}" for line in _lines("apt-config", "dump", "--no-empty", *NETWORK_OPTIONS)),
    ]
    # Where apt has no Debian archive, as on Ubuntu, mmdebstrap falls back on its own default.
    command = ["mmdebstrap", "--quiet", "--format=tar", *options, SUITE, "-", *machine_archives()[:1]]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def _lines(*command: str) -> list[str]:
    return subprocess.check_output(command, text=True).splitlines()

"""Settings that give podman and buildah private storage, and let them work inside a container or a small VM."""

from pathlib import Path

ENGINE = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "{folder}/engine"
[network]
network_config_dir = "{folder}/networks"
"""
STORAGE = """
[storage]
driver = "overlay"
graphroot = "{folder}/storage"
rootless_storage_path = "{folder}/storage"
runroot = "{folder}/run"
[storage.options.overlay]
skip_mount_home = "true"
"""


def private_settings(folder: Path) -> dict[str, str]:
    """The variables that keep both tools in `folder`. podman refuses one of more than 46 characters."""
    folder.mkdir(parents=True, exist_ok=True)
    variables = {"BUILDAH_ISOLATION": "chroot"}
    for name, text in {"CONTAINERS_CONF": ENGINE, "CONTAINERS_STORAGE_CONF": STORAGE}.items():
        file = folder / name.lower().replace("_conf", ".conf")
        file.write_text(text.format(folder=folder))
        variables[name] = str(file)
    return variables

"""Building images, and building them again after a small change."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from devtools import registry
from devtools.bench.builders import LAYOUT, TAG, Builder
from devtools.bench.checks import packed_packages
from devtools.bench.installer import Installer
from devtools.bench.jobs import Job, Outcome, lock_template
from devtools.bench.measure import Sample


class BuildImage(Job):
    def set_up(self, installer: Installer) -> None:
        lock_template(installer)

    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        assert isinstance(installer, Builder)
        project = installer.new_project("timed")
        settle()
        return _inspect_and_delete(installer, project, installer.build(project))


@dataclass(frozen=True)
class PushAgain(Job):
    added: str

    def set_up(self, installer: Installer) -> None:
        lock_template(installer)
        grown = installer.new_project("grown")
        installer.workload = replace(installer.workload, conda=(*installer.workload.conda, self.added))
        installer.write_manifests(grown)
        installer.lock(grown)
        installer.clear_cache()

    def run(self, installer: Installer, settle: Callable[[], None]) -> Outcome:
        assert isinstance(installer, Builder)
        project = installer.new_project("timed")
        with registry.serve(installer.home / "registry") as server:
            reference = f"{server.address}/toolchain:{TAG}"
            installer.push(project, reference)
            shutil.copytree(installer.projects / "grown", project, dirs_exist_ok=True)
            before = server.bytes_written()
            settle()
            sample = installer.push(project, reference)
            sample = replace(sample, sizes={"uploaded": server.bytes_written() - before})
            copy = ("skopeo", "copy", "--src-tls-verify=false", "--preserve-digests")
            installer.execute(project, *copy, f"docker://{reference}", f"oci:{LAYOUT}:{TAG}")
        return _inspect_and_delete(installer, project, sample)


def _inspect_and_delete(builder: Builder, project: Path, sample: Sample) -> Outcome:
    layers = builder.layers(project)
    sizes = {"image": sum(layer.stat().st_size for layer in layers), **sample.sizes}
    outcome = Outcome([replace(sample, sizes=sizes)], packed_packages(builder, layers))
    shutil.rmtree(project)
    builder.clear_cache()
    return outcome

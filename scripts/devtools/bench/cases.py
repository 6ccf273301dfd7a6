"""The rows of the benchmark's table."""

from dataclasses import dataclass, replace

from devtools.bench import debian, workloads
from devtools.bench.builders import Buildah, Pipe, RigupBuilder
from devtools.bench.clean_up import CLEAN_UP
from devtools.bench.contests import Contest
from devtools.bench.image_jobs import BuildImage, PushAgain
from devtools.bench.installer import Installer
from devtools.bench.jobs import Install, Job, Lock, RunTrue
from devtools.bench.peers import Micromamba, Pixi, Rattler, Uv
from devtools.bench.rigup import Rigup, RigupMatrix, RigupOneVariant
from devtools.bench.workloads import Workload
from devtools.mirror.conda import COMPLETE, COMPLETE_FLAT, MIRRORED


@dataclass(frozen=True)
class Case:
    kind: str
    job: Job
    workload: Workload
    installers: tuple[type[Installer], ...]
    conda_view: str = MIRRORED
    rate: int | None = None
    root: bool | None = None
    """Whether the tools run as root; None leaves them as the caller."""
    same_packages: bool = True

    @property
    def name(self) -> str:
        return f"{self.workload.name}/{self.kind}"

    @property
    def tools(self) -> list[str]:
        return [installer.name for installer in self.installers]


def _install_cases(workload: Workload, *installers: type[Installer]) -> list[Case]:
    return [
        Case("cold", Install(warm=False), workload, installers),
        Case("warm", Install(warm=True), workload, installers, root=False),
        # Root ignores read-only, so rigup copies the big files that another prefix already links.
        Case("warm-root", Install(warm=True), workload, installers, root=True),
    ]


def _conda_cases(workload: Workload) -> list[Case]:
    installers = (Rigup, Pixi, Rattler, Micromamba)
    return [
        *_install_cases(workload, *installers),
        Case("cold-40MBps", Install(warm=False), workload, installers, rate=40_000_000),
        Case("lock-sharded", Lock(), workload, installers, COMPLETE),
        Case("lock-flat", Lock(), workload, installers, COMPLETE_FLAT),
        Case("run", RunTrue(), workload, (Rigup, Pixi, Micromamba)),
    ]


def _image_cases(workload: Workload, added: str, added_from: str) -> list[Case]:
    on_base = replace(workload, mirror_sets=(*workload.mirror_sets, "debian-base"))
    with_added = replace(on_base, mirror_sets=(*on_base.mirror_sets, added_from))
    return [
        Case("image-cold", BuildImage(), on_base, (RigupBuilder, Buildah, Pipe)),
        Case("image-push-again", PushAgain(added), with_added, (RigupBuilder, Buildah)),
    ]


def _matrix_case(kind: str, job: Lock) -> Case:
    return Case(kind, job, workloads.MATRIX, (RigupMatrix, RigupOneVariant), COMPLETE, same_packages=False)


CASES: list[Case | Contest] = [
    *_conda_cases(workloads.REFERENCE),
    *_conda_cases(workloads.SMALL),
    *_image_cases(workloads.REFERENCE, added="pygments", added_from="small"),
    *_image_cases(workloads.SMALL, added="ninja", added_from="reference"),
    *_install_cases(workloads.TORCH, Rigup, Uv),
    *_install_cases(workloads.REFERENCE_AND_TORCH, Rigup, Pixi),
    _matrix_case("lock", Lock()),
    _matrix_case("lock-cached", Lock(cached_index=True)),
    *debian.CONTESTS,
    CLEAN_UP,
]
TOOLS = list(dict.fromkeys(tool for case in CASES for tool in case.tools))

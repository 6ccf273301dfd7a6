"""What the tools are asked to install."""

from dataclasses import dataclass

from devtools.mirror import sets


@dataclass(frozen=True)
class Workload:
    name: str
    mirror_sets: tuple[str, ...]
    conda: tuple[str, ...]
    programs: tuple[str, ...]
    """Each must run from bin/ for an install to count."""
    wheels: tuple[str, ...] = ()


REFERENCE = Workload("reference", ("reference",), sets.REFERENCE.specs, ("python", "nvcc", "cmake"))
SMALL = Workload("small", ("small",), sets.SMALL.specs, ("python", "perl", "pytest"))
TORCH = Workload("torch", ("uv", "torch"), sets.PYTHON, ("python",), sets.TORCH.requirements)
REFERENCE_AND_TORCH = Workload(
    "reference+torch", ("reference", "uv", "torch"), REFERENCE.conda, REFERENCE.programs, TORCH.wheels
)
MATRIX = Workload("matrix", ("uv", "pythons", "wheels"), ("cmake", "ninja"), (), sets.COMPILED_WHEELS)

"""The results as a Markdown table."""

from collections.abc import Iterable, Mapping
from statistics import median

from devtools.bench.measure import Sample
from devtools.bench.rigup import Rigup

type Row = Mapping[str, list[Sample]]


def table(rows: Mapping[str, Row], tools: Iterable[str], rounds: int) -> str:
    columns = [tool for tool in tools if any(tool in row for row in rows.values())]
    lines = [["case", *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(_cell(row, tool) for tool in columns)] for name, row in rows.items()]
    legend = f"Median time of {rounds} round(s), its ratio to rigup's, and peak resident memory."
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{legend}"


def _cell(row: Row, tool: str) -> str:
    if tool not in row:
        return ""
    seconds = _median_seconds(row[tool])
    time = f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    ratio = f" ({seconds / _median_seconds(row[Rigup.name]):.2f}x)" if tool != Rigup.name and Rigup.name in row else ""
    sizes = "".join(f", {name} {size / 1e6:.1f} MB" for name, size in row[tool][-1].sizes.items())
    return f"{time}{ratio}, {max(sample.peak_bytes for sample in row[tool]) / 1e6:.0f} MB{sizes}"


def _median_seconds(samples: list[Sample]) -> float:
    return median(sample.seconds for sample in samples)

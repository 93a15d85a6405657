"""The code lens above a header, and the inlay hints after costly includes."""

from typing import NamedTuple

from includemap.base.wording import count
from includemap.features.includers import includer_count
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.cost import describe, only_through

_FEWEST_DEPENDENTS = 2
_FEWEST_FILES = 10


class Lens(NamedTuple):
    line: int
    includers: str
    dependents: str  # empty if they are just the includers


class CostHint(NamedTuple):
    inclusion: Inclusion
    label: str
    explanation: str


def lens(index: Index, file: str) -> Lens | None:
    if file not in index.scans:
        return None
    dependents = len(index.graph.dependents([file])) - 1
    if dependents < _FEWEST_DEPENDENTS:
        return None
    scan, includers = index.scans[file], includer_count(index, file)
    further = count(dependents, "dependent") if dependents > includers else ""
    return Lens(min(scan.guard_lines(), default=1), count(includers, "includer"), further)


def cost_hints(index: Index, file: str, fewest_lines: int) -> list[CostHint]:
    if file not in index.scans:
        return []
    hints = []
    for inclusion in index.inclusions(file):
        files = only_through(index, inclusion)
        size = index.graph.size_of(files)
        lines_known = index.graph.sizes.keys() >= files
        if (
            inclusion.directive
            and files
            and (size.lines >= fewest_lines or (not lines_known and size.files >= _FEWEST_FILES))
        ):
            label = "+" + (count(size.lines, "line") if lines_known else count(size.files, "file"))
            hints.append(CostHint(inclusion, label, f"{describe(size, lines_known)} only through this line"))
    return hints

"""The code lens above a header, and the inlay hints after costly includes."""

from typing import NamedTuple

from includemap.cost.includes import docs_only_files, line_cost, only_through, share_of
from includemap.cost.wording import share_sentence, size_text
from includemap.features.includers import includer_count
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.messages import count, percent

_FEWEST_DEPENDENTS = 2
_FEWEST_FILES = 10
_INCLUDERS_FOR_A_SPLIT = range(4, 200)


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


def files_for_split(index: Index, header: str) -> list[str]:
    """Those whose names `split_title` needs. None for a header with too few includers, or too many to parse."""
    includers = index.graph.edges.backward.get(header, ())
    return [header, *includers] if index.build.totals and len(includers) in _INCLUDERS_FOR_A_SPLIT else []


def split_title(index: Index, header: str) -> str:
    if header not in index.names.asked:
        return ""
    from includemap.features.split import split_lens  # it loads the parser

    return split_lens(index, header)


def cost_hints(index: Index, file: str, fewest_lines: int) -> list[CostHint]:
    inclusions = (one for one in index.inclusions(file) if one.directive) if file in index.scans else ()
    return [hint for one in inclusions if (hint := _hint(index, one, fewest_lines))]


def _hint(index: Index, inclusion: Inclusion, fewest_lines: int) -> CostHint | None:
    cost = line_cost(index, inclusion)
    if cost and cost.only_here.lines >= max(1, fewest_lines):
        share, label = share_of(index, inclusion), f"+{count(cost.only_here.lines, 'line')}"
        if share and share.is_notable:
            is_estimate = bool(index.build.totals and index.build.totals.is_estimate)
            label = f"{percent(share.fraction, is_estimate)} of the build · {label}"
        sentences = (
            share_sentence(index, inclusion, cost),
            f"{size_text(cost.only_here)} only through this line",
        )
        is_old = inclusion.includer in index.build.outdated_files
        return CostHint(inclusion, f"{label} …" if is_old else label, ". ".join(filter(None, sentences)))
    # The docs give no line counts.
    files = only_through(index, inclusion) if index.docs.files else set()
    if len(files) >= _FEWEST_FILES and not index.memo(docs_only_files).isdisjoint(files):
        many = count(len(files), "file")
        return CostHint(inclusion, f"+{many}", f"{many} only through this line")
    return None

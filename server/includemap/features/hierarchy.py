"""One level of the include hierarchy, in either direction."""

from typing import NamedTuple

from includemap.base.wording import count, printable
from includemap.features.includers import includer_count, includers
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.cost import costs, describe

_WORTH_ONE_PASS = 2000


class Row(NamedTuple):
    file: str  # empty for an include that leads to no project file
    name: str
    inclusion: Inclusion | None  # None if the docs show only that one file reaches the other
    cost: str
    detail: str
    on_cycle: bool
    has_children: bool


def included_rows(index: Index, file: str) -> list[Row]:
    graph, rows = index.graph, []
    component = graph.edges.component(file)
    for inclusion, pulls_in, only_here, at_least in costs(index, file):
        if not inclusion.targets:
            outcome = str(inclusion.resolution.outcome)
            rows.append(Row("", printable(inclusion.spelling), inclusion, outcome, "", False, False))
        bound = "≥ " if at_least else ""
        lines = f", {count(pulls_in.lines, 'line')}" if pulls_in.lines else ""
        cost = f"{bound}{count(pulls_in.files, 'file')}{lines}"
        detail = f"Pulls in {bound}{describe(pulls_in)}; {describe(only_here)} only through this line"
        rows += [
            Row(
                target,
                index.label(target),
                inclusion,
                cost,
                detail,
                target in component,
                target in graph.edges.forward,
            )
            for target in inclusion.targets
        ]
    reached = graph.includes[file].reached if file in graph.includes else ()
    return rows + [_indirect(index, other, other in graph.edges.forward) for other in reached]


def includer_rows(index: Index, file: str) -> list[Row]:
    graph, rows = index.graph, []
    component = graph.edges.component(file)
    inclusions = includers(index, file)
    if len(inclusions) > _WORTH_ONE_PASS:
        graph.counts.count_rebuilds()
    for inclusion in inclusions:
        includer = inclusion.includer
        included = includer in graph.edges.backward
        if included:
            cost = f"rebuilds {graph.counts.rebuilds(includer):,}"
            detail = (
                f"Included by {count(includer_count(index, includer), 'file')}; "
                f"an edit rebuilds {count(graph.counts.rebuilds(includer), 'translation unit')}"
            )
        else:
            cost, detail = "", "A translation unit" if includer in graph.units else "Nothing includes it"
        rows.append(
            Row(includer, index.label(includer), inclusion, cost, detail, includer in component, included)
        )
    direct = {inclusion.includer for inclusion in inclusions}
    others = (other for other in graph.edges.backward.get(file, ()) if other not in direct)
    # Headers first: they are where a dependency spreads.
    rows.sort(key=lambda row: not row.has_children)
    return rows + [_indirect(index, other, other in graph.edges.backward) for other in others]


def _indirect(index: Index, file: str, has_children: bool) -> Row:
    detail = "The docs show that it is reached, but not through which files"
    return Row(file, index.label(file), None, "route unknown", detail, False, has_children)

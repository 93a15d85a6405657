"""One level of the include hierarchy, in either direction."""

from typing import NamedTuple

from includemap.base.wording import count, percent, printable
from includemap.features.includers import includer_count, includers
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.build_cost import LineCost, line_cost, share_of
from includemap.queries.cost import Cost, costs, partly_known
from includemap.queries.cost_wording import of_the_share, of_the_sizes
from includemap.queries.rebuild_cost import rebuild

_WORTH_ONE_PASS = 2000


class Row(NamedTuple):
    file: str  # empty for an include that leads to no project file
    name: str
    inclusion: Inclusion | None  # None if the docs show only that one file reaches the other
    cost: str
    detail: str
    on_cycle: bool
    has_children: bool
    header: str = ""  # the file outside the project that the build finds for it


def included_rows(index: Index, file: str) -> list[Row]:
    graph, rows = index.graph, []
    component = graph.edges.component(file)
    for one in costs(index, file):
        inclusion, in_build = one.inclusion, line_cost(index, one.inclusion)
        cost, detail = _cost_and_detail(index, one, in_build)
        if not inclusion.targets:
            header = in_build.targets[0] if in_build and in_build.targets else ""
            rows.append(Row("", printable(inclusion.spelling), inclusion, cost, detail, False, False, header))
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


def _cost_and_detail(index: Index, in_all: Cost, in_build: LineCost | None) -> tuple[str, str]:
    inclusion, pulls_in, only_here, at_least = in_all
    if inclusion.targets == (inclusion.includer,):
        return "", "It is this file"
    if in_build and in_build.active is False:
        return "not in this build", "This build does not take the line"
    lead = sentence = ""
    if in_build and in_build.targets:
        pulls_in, only_here = in_build.pulls_in, in_build.only_here
        share, sentence = share_of(index, inclusion), of_the_share(index, inclusion, in_build)
        lead = percent(share.fraction) if share and share.is_notable else ""
    elif not inclusion.targets:
        return str(inclusion.resolution.outcome), ""
    lines = f", {count(pulls_in.lines, 'line')}" if pulls_in.lines else ""
    size = f"{'≥ ' if at_least else ''}{count(pulls_in.files, 'file')}{lines}"
    return (
        " · ".join(filter(None, (lead, size))),
        ". ".join(filter(None, (sentence, of_the_sizes(pulls_in, only_here, at_least)))),
    )


def includer_rows(index: Index, file: str) -> list[Row]:
    graph, rows = index.graph, []
    component = graph.edges.component(file)
    inclusions = includers(index, file)
    if len(inclusions) > _WORTH_ONE_PASS:
        graph.counts.count_rebuilds()
    sign, at_least = ("≥ ", "at least ") if index.memo(partly_known) else ("", "")
    for inclusion in inclusions:
        includer = inclusion.includer
        included = includer in graph.edges.backward
        if included:
            units = rebuild(index, includer).units
            cost = f"rebuilds {sign}{units:,}"
            detail = (
                f"Included by {at_least}{count(includer_count(index, includer), 'file')}; "
                f"an edit rebuilds {at_least}{count(units, 'translation unit')}"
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

"""One level of the include hierarchy, in either direction."""

from typing import NamedTuple

from includemap.cost.includes import (
    LineCost,
    ambiguous_readers,
    include_size,
    line_cost,
    partly_known,
    rebuild,
    share_of,
)
from includemap.cost.wording import import_sentence, rebuild_sentence, share_sentence, size_sentence
from includemap.features.includers import includer_count, includers
from includemap.features.uses import uses_text
from includemap.index.inclusion import Inclusion, is_documented
from includemap.index.snapshot import Index
from includemap.vfs.messages import count, percent, printable

_MANY_INCLUDERS = 2000  # past this, it is quicker to count rebuilds for all files in one pass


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
    for inclusion in index.inclusions(file) if file in graph.includes else ():
        in_build = line_cost(index, inclusion)
        cost, detail = _cost_and_detail(index, inclusion, in_build)
        detail = _with_uses(index, inclusion, detail)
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


def _cost_and_detail(index: Index, inclusion: Inclusion, cost: LineCost | None) -> tuple[str, str]:
    if inclusion.targets == (inclusion.includer,):
        return "", "It is this file"
    if cost and cost.active is False:
        return "not in this build", "This build does not take the line"
    if imported := import_sentence(index, inclusion):
        return "imported", imported
    size = include_size(index, inclusion, cost)
    if not size:
        return ("", "Its cost is not known") if inclusion.targets else (str(inclusion.resolution.outcome), "")
    lead = sentence = ""
    if cost and cost.targets and not is_documented(cost.targets[0]):
        share, sentence = share_of(index, inclusion), share_sentence(index, inclusion, cost)
        lead = percent(share.fraction) if share and share.is_notable else ""
    files, lines = size.pulls_in
    text = f"{'≥ ' if size.at_least else ''}{count(files, 'file')}" + (
        f", {count(lines, 'line')}" if lines else ""
    )
    return " · ".join(filter(None, (lead, text))), ". ".join(filter(None, (sentence, size_sentence(size))))


def includer_rows(index: Index, file: str) -> list[Row]:
    graph, rows = index.graph, []
    component = graph.edges.component(file)
    inclusions = includers(index, file)
    if len(inclusions) > _MANY_INCLUDERS:
        graph.counts.count_rebuilds()
    sign, at_least = ("≥ ", "at least ") if index.memo(partly_known) else ("", "")
    for inclusion in inclusions:
        includer = inclusion.includer
        included = includer in graph.edges.backward
        units = rebuild(index, includer).units if included else 0
        if not units and includer not in graph.units and (maybe := ambiguous_readers(index, includer).units):
            cost, detail = f"may rebuild {maybe:,}", rebuild_sentence(index, includer).capitalize()
        elif included:
            cost = f"rebuilds {sign}{units:,}"
            included_by = f"Included by {at_least}{count(includer_count(index, includer), 'file')}"
            detail = f"{included_by}; an edit rebuilds {at_least}{count(units, 'translation unit')}"
        else:
            cost, detail = "", "A translation unit" if includer in graph.units else "Nothing includes it"
        detail = _with_uses(index, inclusion, detail)
        rows.append(
            Row(includer, index.label(includer), inclusion, cost, detail, includer in component, included)
        )
    direct = {inclusion.includer for inclusion in inclusions}
    others = (other for other in graph.edges.backward.get(file, ()) if other not in direct)
    # Headers first: they are where a dependency spreads.
    rows.sort(key=lambda row: not row.has_children)
    return rows + [_indirect(index, other, other in graph.edges.backward) for other in others]


def _with_uses(index: Index, inclusion: Inclusion, detail: str) -> str:
    return ". ".join(filter(None, (detail, uses_text(index, inclusion))))


def _indirect(index: Index, file: str, has_children: bool) -> Row:
    detail = "The docs show that it is reached, but not through which files"
    return Row(file, index.label(file), None, "route unknown", detail, False, has_children)

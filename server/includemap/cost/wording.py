"""Costs as sentences, and the reasons why they are estimates.

A function named `*_sentence` returns no text from the workspace. What the others return must be escaped.
"""

from collections import Counter
from collections.abc import Mapping

from includemap.cost.includes import (
    FEWEST_SAMPLED,
    IncludeSize,
    LineCost,
    ambiguous_readers,
    docs_only_files,
    rebuild,
    rebuild_in_all_view,
    rebuild_time,
    share_of,
)
from includemap.cpp.preprocessed_unit import EstimateReason, ReasonKind
from includemap.cpp.scan import EdgeKind
from includemap.index.build_view import Basis, FileView, Measured, Size
from includemap.index.inclusion import Inclusion
from includemap.index.resolution import Outcome
from includemap.index.snapshot import Index
from includemap.vfs.messages import amount, count, duration, percent, printable, some

NO_DATABASE = "With no compilation database these are estimates: every source and every branch counts"
_ALL_VIEW = "In the all view these are estimates: every source and every branch counts"
NO_LINE_COUNTS = "The docs give no line counts, so these figures count files"


def size_text(size: Size, at_least: bool = False) -> str:
    """Such as `38 files (9,120 lines)`. The docs give no line counts."""
    files = f"{'at least ' if at_least else ''}{count(size.files, 'file')}"
    return f"{files} ({count(size.lines, 'line')})" if size.lines else files


def as_measured(time: Measured) -> str:
    return "as measured, before the latest edits" if time.is_old else "as measured"


def size_sentence(size: IncludeSize) -> str:
    pulled, alone, at_least = size
    if not alone.files:
        only = "all of it also comes through other lines"
    elif alone.files == pulled.files:
        only = "all only through this line" if alone.files > 1 else "only through this line"
    else:
        only = f"{size_text(alone)} only through this line"
    return f"Pulls in {size_text(pulled, at_least)}; {only}"


def share_sentence(index: Index, inclusion: Inclusion, cost: LineCost) -> str:
    """What the line costs the whole build. Empty if that does not apply."""
    totals, share = index.build.totals, share_of(index, inclusion)
    if cost.view.basis is Basis.BORROWED or not index.graph.units or inclusion.kind.is_module_import:
        return ""
    if not share and index.build.is_summing:
        return "Its share of the whole build is being worked out"
    if not totals:
        return ""
    readers = totals.sampled_readers(inclusion.includer)
    if totals.is_sample and readers < FEWEST_SAMPLED:
        return (
            f"Share of the build unknown: shares come from a sample of {totals.summed:,} of its "
            f"{totals.units:,} units, and too few of those read this file"
        )
    if not share or not readers:
        return ""
    if not share.lines:
        text = "Costs the sampled units nothing" if totals.is_sample else "Costs the build nothing"
        text += _why_it_is_free(cost)
    else:
        text = f"Costs the build {share.text(totals.is_estimate)}"
        if totals.is_sample:
            text += f", going by a sample of {totals.summed:,}"
        elif others := readers - share.units:
            text += f"; {count(others, 'more unit')} would read the same without this line"
    return f"{text} (being updated)" if index.build.is_summing else text


def _why_it_is_free(cost: LineCost) -> str:
    if cost.is_precompiled:
        return ": the header is precompiled"
    # Where this file itself gets the code another way, `size_sentence` says so.
    return ": the units also get its code through other lines" if cost.only_here.lines else ""


def import_sentence(index: Index, inclusion: Inclusion) -> str:
    """What a C++20 import costs. Empty for any other line."""
    if not inclusion.kind.is_module_import:
        return ""
    if inclusion.kind is EdgeKind.HEADER_UNIT:
        return "A header unit is compiled once, and its importers do not parse it again"
    if inclusion.resolution.outcome is Outcome.EXTERNAL:
        return "No indexed file provides this module, so its size is unknown. Its importers do not parse it"
    text, totals = "The module is compiled once, and its importers do not parse it again", index.build.totals
    sizes = [lines for unit, lines in totals.unit_lines if unit in inclusion.targets] if totals else []
    if not (totals and sizes):
        return text
    if len(sizes) > 1:
        text = f"The module is compiled {len(sizes)} times, and its importers do not parse it again"
    share = percent(sum(sizes) / totals.lines, totals.is_estimate)
    text += f". That reads {amount(sum(sizes), 'line')}, {share} of the build"
    if time := index.build.times.units.get(inclusion.targets[0]):
        text += f", and took {duration(time.seconds)} {as_measured(time)}"
    return text


def rebuild_sentence(index: Index, file: str, at_least: bool = False) -> str:
    """Says whether it counts one build or all configurations, where those differ. Empty if there is no unit."""
    units, all_units, is_of_build = rebuild(index, file)
    if not all_units:
        return ""
    of_all = f"of {count(all_units, 'translation unit')}"
    text = f"an edit rebuilds {'at least ' if at_least else ''}{units:,} {of_all}"
    if is_of_build:
        if (anywhere := rebuild_in_all_view(index, file).units) > units:
            text += f" in this build ({anywhere:,} in all configurations)"
    else:
        if maybe := index.memo(ambiguous_readers, file).units:
            up_to = f"{units:,} to {units + maybe:,}" if units else f"up to {maybe:,}"
            text = f"an edit may rebuild {up_to} {of_all}, depending on ambiguous includes"
        if index.workspace.databases:
            text += ", counting all configurations"
    if time := index.memo(rebuild_time, file):
        bound = "about" if time.units >= units else "at least"
        text += f", {bound} {duration(time.seconds)} {as_measured(time)}"
    return text


def ambiguity_caveat(index: Index, file: str) -> str:
    """Empty unless an ambiguous include may mean the file, or one that leads to it."""
    includers, units = ambiguous_readers(index, file)
    if not (includers or units):
        return ""
    more = (
        f"{count(includers, 'more file')} may include"
        if includers
        else f"{count(units, 'more unit')} may read"
    )
    return (
        f"{more} {index.label(file)}, depending on ambiguous includes. "
        "Set include_paths, or add a compilation database"
    )


def parse_time_sentence(index: Index, header: str) -> str:
    """Empty if Clang did not measure it."""
    time = index.build.times.headers.get(header)
    if not time:
        return ""
    return f"Parsing it took {duration(time.seconds)} in {count(time.units, 'unit')}, {as_measured(time)}"


def refusals(index: Index) -> list[str]:
    return [printable(f"{one.reason}. {one.remedy}") for one in index.build.refusals]


def reasons_by_kind(index: Index, estimate_reasons: Mapping[EstimateReason, int]) -> list[str]:
    """One sentence for each kind of reason, naming its commonest case. `refusals` has those about compilers."""
    kinds: dict[ReasonKind, list[EstimateReason]] = {}
    for reason, _ in Counter(estimate_reasons).most_common():
        kinds.setdefault(reason.kind, []).append(reason)
    kinds.pop(ReasonKind.COMPILER, None)
    return [
        f"{where_and_what(index, first)}, in {count(estimate_reasons[first], 'unit')}"
        + (f" (and {len(others):,} more like it)" if others else "")
        for first, *others in kinds.values()
    ]


def where_and_what(index: Index, reason: EstimateReason) -> str:
    place = f"{index.label(reason.file)}:{reason.line}" if reason.line else index.label(reason.file)
    return reason.message() if reason.kind is ReasonKind.COMPILER else f"{place}: {reason.message()}"


def headers_not_found(index: Index) -> list[str]:
    """The missing headers as they are written, the most often included first."""
    times: Counter[str] = Counter()
    for reason, units in index.build.summed.estimate_reasons.items() if index.build.summed else ():
        if reason.kind is ReasonKind.MISSING_HEADER:
            times[printable(reason.text)] += units
    return sorted(times, key=lambda header: (-times[header], header))


def not_found_caveat(index: Index) -> str:
    """Empty if every header was found."""
    headers = headers_not_found(index)
    if not headers:
        return ""
    return f"Not found, and counted as empty: {some(headers, 8)}. Includes that lead there cost more than is shown"


def build_caveats(index: Index) -> list[str]:
    """Why the whole build's figures are not exact."""
    totals, caveats = index.build.summed, refusals(index)
    if not totals or not (totals.lines or totals.estimates):
        return caveats
    if not_found := not_found_caveat(index):
        caveats.insert(0, not_found)
    if totals.counts_files:
        caveats.append(NO_LINE_COUNTS)
    else:
        if totals.is_all_view:
            caveats.append(_ALL_VIEW if index.workspace.databases else NO_DATABASE)
        if absent := absent_headers(index):
            files = count(absent, "file")
            caveats.append(f"The units read {files} that only the docs know, so shares may be far too high")
    if totals.is_sample:
        caveats.append(f"The figures come from a sample of {totals.summed:,} of {totals.units:,} units")
    return caveats + reasons_by_kind(index, totals.estimate_reasons)


def absent_headers(index: Index) -> int:
    """How many files the units read and the checkout lacks. Without their includes, savings look too large."""
    totals = index.build.totals
    return sum(totals.sampled_readers(file) > 0 for file in index.memo(docs_only_files)) if totals else 0


def file_caveats(index: Index, view: FileView) -> list[str]:
    """Why the figures of one file are not exact."""
    caveats = []
    if view.basis is Basis.ALL_VIEW:
        system = f", with the system headers of {view.compiler}" if view.compiler else ""
        caveats.append(f"Estimate: no compilation database, so every branch counts{system}")
        caveats += refusals(index)[:1]
    elif view.basis is Basis.BORROWED:
        caveats.append(f"Estimate: no unit reads this file, so it has the flags of {index.label(view.unit)}")
    caveats += (f"Estimate: {where_and_what(index, reason)}" for reason in view.estimate_reasons[:1])
    if view.file in index.build.outdated_files:
        caveats.append("These figures are from before the latest edit")
    return list(map(printable, caveats))

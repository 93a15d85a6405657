"""The report of `doctor`: which inputs were found and used, why figures are estimates, and what would help."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from includemap.cost.wording import where_and_what
from includemap.cpp.preprocessed_unit import ReasonKind
from includemap.index.build_costs import BuildCosts
from includemap.index.documentation import PlacedSet
from includemap.index.resolution import Outcome, Via
from includemap.index.snapshot import Index
from includemap.vfs.messages import count, printable, some

_MAX_UNKNOWN = 10
_GET_A_DATABASE = "For exact figures, configure with CMAKE_EXPORT_COMPILE_COMMANDS=ON, or build under Bear"
_REMEDIES = {
    ReasonKind.MISSING_HEADER: "Build once to generate missing headers, or install the libraries that hold them",
    ReasonKind.UNKNOWN_CONDITION: "To decide each #if, let the compiler be asked, and configure the build so that its config headers exist",
    ReasonKind.UNKNOWN_INCLUDE: "Define the macro that names a header in the compile command",
}

_DEFAULT_NODE_LIMIT = 50  # Doxygen's DOT_GRAPH_MAX_NODES
_MAX_PROBLEMS = 50
_Report = dict[str, Any]


def _costs_report(index: Index) -> _Report:
    view = index.build
    totals = view.summed or BuildCosts(0, is_all_view=False, scans={})
    reasons: Counter[tuple[ReasonKind, str]] = Counter()
    for reason, units in totals.estimate_reasons.items():
        if reason.kind is ReasonKind.UNKNOWN_FLAG:  # one line for all the units that have the flag
            reasons[reason.kind, reason.message()] += units
        elif reason.kind is not ReasonKind.COMPILER:
            reasons[reason.kind, where_and_what(index, reason)] += units
    commonest = reasons.most_common(_MAX_UNKNOWN)
    remedies = [_GET_A_DATABASE] if totals.is_all_view else []
    remedies += (_REMEDIES[kind] for (kind, _), _ in commonest if kind in _REMEDIES)
    return {
        "compilers": list(map(printable, view.compilers)),
        "not_asked": [{"reason": printable(one.reason), "remedy": one.remedy} for one in view.refusals],
        "alternatives": list(map(index.label, index.workspace.other_databases)),
        "units": totals.units,
        "weighed": totals.summed,
        "estimates": totals.summed if totals.is_all_view else totals.estimates,
        "unknown": [{"what": what, "units": units} for (_, what), units in commonest],
        "remedies": list(dict.fromkeys(remedies)),
        "measured": {"units": len(view.times.units), "headers": len(view.times.headers)},
    }


def _costs(report: _Report) -> Iterator[str]:
    yield f"compiler asked: {', '.join(report['compilers']) or 'none'}"
    yield from (f"{one['reason']}. {one['remedy']}" for one in report["not_asked"])
    yield f"{report['weighed']:,} of {count(report['units'], 'unit')} preprocessed, {report['estimates']:,} as estimates"
    yield from (f"  {one['what']}, in {count(one['units'], 'unit')}" for one in report["unknown"])
    yield from report["remedies"]
    units, headers = report["measured"].values()
    if units or headers:
        yield f"measured times for {count(units, 'unit')} and {count(headers, 'header')}"
    yield from (f"another build that can be chosen: {path}" for path in report["alternatives"])


def doc_set_report(index: Index, one: PlacedSet) -> _Report:
    docs = one.docs
    return {
        "path": index.label(docs.folder),
        "used": one.used,
        "why": one.why,
        "doxygen": printable(docs.doxygen),
        "release": printable(docs.release),
        "forms": docs.forms,
        "files": len(docs.files),
        "matched": len(one.placement.matched),
        "dropped": len(one.placement.lost) if index.docs.lost else 0,
        "leftovers": docs.leftovers,
    }


def examine(index: Index) -> _Report:
    resolutions = Counter(
        index.derived.resolutions[file][request][:2]
        for file, scan in index.scans.items()
        for request in scan.requests()
    )
    outcomes, vias = Counter[str](), Counter[str]()
    for (outcome, via), number in resolutions.items():
        outcomes[outcome] += number
        vias[via] += number if outcome is Outcome.FOUND else 0
    return {
        "files": len(index.graph.includes),
        "sources": len(index.scans),
        "translation_units": len(index.graph.units),
        "databases": [
            {
                "path": index.label(one.path),
                "units": len(one.units()),
                "not_understood": list(map(printable, one.not_understood())),
                "unknown_flags": list(map(printable, one.unknown_flags())),
                "configuration": printable(one.configuration),
            }
            for one in index.workspace.databases
        ],
        "build": _costs_report(index),
        "includes": {str(outcome): outcomes[outcome] for outcome in Outcome},
        "resolved_by": {str(via): vias[via] for via in Via if vias[via]},
        "doc_sets": [
            {**doc_set_report(index, one), "doxyfile": _doxyfile_advice(one)} for one in index.docs.sets
        ],
        "skipped": [
            {"path": index.label(one.path), "reason": printable(one.message)} for one in index.problems()
        ],
    }


def _doxyfile_advice(one: PlacedSet) -> list[dict[str, str]]:
    docs = one.docs
    files = docs.files.values()
    listed = sum(file.complete for file in files)
    includers = Counter(target for file in files for target, _ in file.includes if target)
    widest = max(includers.values(), default=0)
    advice = []
    if docs.largest_graph == _DEFAULT_NODE_LIMIT or 0 < docs.largest_graph <= _DEFAULT_NODE_LIMIT <= widest:
        nodes = min(10_000, max(500, widest + 1))
        advice.append((f"DOT_GRAPH_MAX_NODES = {nodes}", "graphs stop at the default of 50 nodes"))
    if not listed and "html" in docs.forms:
        advice.append(("SHOW_INCLUDE_FILES = YES", "the pages list no includes"))
        advice.append(("ENABLE_PREPROCESSING = YES", "without it Doxygen sees no includes"))
    elif not listed:
        advice.append(("GENERATE_HTML = YES", "the pages, kept beside the graphs, list every include"))
    elif listed < len(files):
        unlisted = count(len(files) - listed, "file")
        advice.append(("EXTRACT_ALL = YES", f"{unlisted} of the docs have no list of includes"))
    if len(files) > len(one.placement.matched) > 0 and not any(
        file.exact and "/" in file.path for file in files
    ):
        advice.append(("FULL_PATH_NAMES = YES", "names without folders are hard to match to files"))
    return [{"line": line, "reason": reason} for line, reason in advice]


def as_text(report: _Report) -> str:
    summary = (
        f"Indexed {count(report['files'], 'file')}: {report['sources']:,} from sources, "
        f"{count(report['translation_units'], 'translation unit')}"
    )
    sections = {
        "Compilation databases": [*_databases(report)] or ["none, so include paths are inferred"],
        "Costs": [*_costs(report["build"])],
        "Includes": [*_includes(report)],
        "Doc sets": [line for one in report["doc_sets"] for line in _doc_set(one)] or ["none found"],
        "Skipped": [*_skipped(report)] or ["nothing"],
    }
    blocks = ("\n  ".join([heading, *lines]) for heading, lines in sections.items())
    return "\n\n".join([summary, *blocks])


def _databases(report: _Report) -> Iterator[str]:
    for one in report["databases"]:
        yield f"{one['path']}: {count(one['units'], 'unit')}" if one["units"] else one["path"]
        if one["not_understood"]:
            yield f"  not understood, so some include paths are inferred: {some(one['not_understood'], 8)}"
        if one["unknown_flags"]:
            yield f"  flags whose effect is not known, so costs are estimates: {some(one['unknown_flags'], 8)}"
        if one["configuration"]:
            yield f"  has several configurations; costs are those of {one['configuration']}"


def _includes(report: _Report) -> Iterator[str]:
    for outcome, number in report["includes"].items():
        yield f"{number:>9,}  {outcome}"
        if outcome == Outcome.FOUND:
            yield from (f"{'':>9}    {part:,} by {via}" for via, part in report["resolved_by"].items())


def _doc_set(one: _Report) -> Iterator[str]:
    why = f" ({one['why']})" if one["why"] else ""
    release = f", release {one['release']}" if one["release"] else ""
    yield f"{one['path']}: {'in use' if one['used'] else 'not used'}{why}"
    yield f"  Doxygen {one['doxygen'] or 'of unknown version'}{release}"
    yield f"  read: {', '.join(f'{number:,} {form}' for form, number in one['forms'].items())}"
    yield f"  {one['matched']:,} of {count(one['files'], 'file')} matched to the workspace"
    if one["dropped"]:
        yield f"  dropped: {count(one['dropped'], 'file')} missing from the checkout, and taken as deleted"
    if one["matched"] and (absent := one["files"] - one["matched"] - one["dropped"]):
        yield f"  known only from the docs: {count(absent, 'file')}"
    if one["leftovers"]:
        yield f"  ignored: {count(one['leftovers'], 'graph')} left over from earlier runs"
    if one["doxyfile"]:
        yield "  Doxyfile lines that would help:"
        yield from (f"    {advice['line']}  # {advice['reason']}" for advice in one["doxyfile"])


def _skipped(report: _Report) -> Iterator[str]:
    skipped = report["skipped"]
    yield from (f"{one['path']}: {one['reason']}" for one in skipped[:_MAX_PROBLEMS])
    if len(skipped) > _MAX_PROBLEMS:
        yield f"and {len(skipped) - _MAX_PROBLEMS:,} more"

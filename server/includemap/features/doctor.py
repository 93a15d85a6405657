"""What was found, what was used, and what would help."""

from collections import Counter
from typing import Any

from includemap.base.wording import count, printable
from includemap.features.build_report import build_report
from includemap.index.releases import PlacedSet
from includemap.index.snapshot import Index
from includemap.resolve.resolution import Outcome, Via

_DEFAULT_NODE_LIMIT = 50


def doc_set_report(index: Index, one: PlacedSet) -> dict[str, Any]:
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


def examine(index: Index) -> dict[str, Any]:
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
            for one in index.survey.databases
        ],
        "build": build_report(index),
        "includes": {str(outcome): outcomes[outcome] for outcome in Outcome},
        "resolved_by": {str(via): vias[via] for via in Via if vias[via]},
        "doc_sets": [{**doc_set_report(index, one), "doxyfile": _advice(one)} for one in index.docs.sets],
        "skipped": [
            {"path": index.label(one.path), "reason": printable(one.message)} for one in index.problems()
        ],
    }


def _advice(one: PlacedSet) -> list[dict[str, str]]:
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
        advice.append(
            (
                "EXTRACT_ALL = YES",
                f"{count(len(files) - listed, 'file')} of the docs have no list of includes",
            )
        )
    if len(files) > len(one.placement.matched) > 0 and not any(
        file.exact and "/" in file.path for file in files
    ):
        advice.append(("FULL_PATH_NAMES = YES", "names without folders are hard to match to files"))
    return [{"line": line, "reason": reason} for line, reason in advice]

"""The requests behind Show Architecture and Review Include Changes. `docs/protocol.md` describes them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from includemap.base.git import GitError
from includemap.base.wording import printable
from includemap.build.trust import Trust
from includemap.checks.finding import Finding
from includemap.features.growth import Cost, summary_of
from includemap.features.include_changes import Line
from includemap.graph.tangles import essential
from includemap.index.snapshot import Index
from includemap.lsp.app import App
from includemap.lsp.extensions import option, query
from includemap.lsp.file_ids import file_json, referenced, site_json
from includemap.lsp.handlers import Handler
from includemap.lsp.status import ProgressReport
from includemap.lsp.uris import Uris
from includemap.queries.components import Architecture, architecture_of, descend
from includemap.workspace.revisions.comparison import Review, review_saved_files

_REQUEST_FAILED = -32803


def _strings(params: Any, name: str) -> tuple[str, ...]:
    values = option(params, name, list[str]())
    if not all(isinstance(one, str) for one in values):
        raise JsonRpcInvalidParams(f"{name} must be a list of strings")
    return tuple(values)


def _opened(index: Index, trail: tuple[str, ...], with_tests: bool) -> tuple[Architecture, list[str]]:
    return descend(index.memo(architecture_of, None, with_tests), trail)


def _asked_for(index: Index, params: Any) -> tuple[Architecture, list[str]]:
    return index.memo(_opened, _strings(params, "inside"), option(params, "tests", True))


def _architecture(uris: Uris, index: Index, params: Any) -> Any:
    architecture, trail = _asked_for(index, params)
    needed = essential(architecture.weights.keys() - architecture.cuts)
    is_single = len(architecture.components) == 1
    return {
        "inside": trail,
        "components": [
            {
                "path": path,
                "folders": one.folders,
                "files": architecture.sizes[path],
                "layer": architecture.layers[path],
            }
            for path, one in architecture.components.items()
        ],
        "dependencies": [
            {"from": edge[0], "to": edge[1], "includes": weight}
            | {"cut": edge in architecture.cuts, "essential": edge in needed}
            for edge, weight in sorted(architecture.weights.items())
        ],
        "tangles": [one.nodes for one in architecture.tangles],
        "files": [file_json(uris, index, file) for file in sorted(architecture.owners)] if is_single else [],
    }


def _includes_between(uris: Uris, index: Index, params: Any) -> Any:
    architecture, _ = _asked_for(index, params)
    edges = set(zip(_strings(params, "includers"), _strings(params, "included"), strict=False))
    return [
        site_json(uris, index, one.includer, one)
        | {"to": index.label(target), "isGuess": one.is_guess}
        | {"between": [architecture.owners[file].path for file in (one.includer, target)]}
        for one, target in architecture.includes_behind(edges)
    ]


async def _review(app: App, params: Any) -> Any:
    index = await app.session.whole()
    root = index.root_of(referenced(app.uris, getattr(params, "folder", None)))
    if not root:
        raise JsonRpcInvalidParams("folder must be one of the workspace")
    trust = Trust(
        tuple(one.path for one in index.roots), app.preferences.trusted_compilers, app.preferences.no_compiler
    )
    work = partial(
        review_saved_files, root.path, app.session.indexer.options, option(params, "base", ""), trust
    )
    progress = ProgressReport(app, "Reviewing includes", getattr(params, "workDoneToken", None))
    try:
        base, review = await app.session.compute_long(work, progress.report)
    except GitError as error:
        raise JsonRpcException(f"{error}.", _REQUEST_FAILED) from error
    finally:
        progress.end()
    return {"base": printable(base)} | _review_json(app.uris, review)


def _review_json(uris: Uris, review: Review) -> dict[str, Any]:
    before, after, growth = review.pair.before, review.pair.after, review.growth

    def now(file: str) -> dict[str, Any]:
        """What is gone has no line any more, and may have no file."""
        file = review.pair.new_name(file)
        return {"site": site_json(uris, after, file, None) if file in after.graph.includes else None}

    def row(index: Index, line: Line, costs: Mapping[Line, Cost]) -> dict[str, Any]:
        inclusion, cost = line.inclusion, costs.get(line, Cost())
        site = site_json(uris, index, inclusion.includer, inclusion)
        text = site["written"] or line.label(index)
        return {
            "site": site,
            "path": site["file"]["path"],
            "text": text,
            "lines": cost.lines,
            "units": cost.units,
        }

    def finding(index: Index, one: Finding) -> dict[str, Any]:
        file, line, start, end = one.place
        site = site_json(uris, index, file, None) | {"line": line, "start": start, "end": end or start}
        return {"site": site, "path": index.label(file), "text": one.message, "severity": one.severity}

    return {
        "summary": summary_of(growth),
        "unknown": list(map(after.label, review.unknown)),
        "added": [row(after, one, growth.added) for one in review.added],
        "removed": [row(before, one, growth.removed) | now(one.inclusion.includer) for one in review.removed],
        "newFindings": [finding(after, one) for one in review.new_findings + review.lost],
        "fixedFindings": [finding(before, one) | now(one.place.file) for one in review.fixed_findings],
        "dependencies": [
            row(after, one.lines[0], {})
            | {"text": printable(f"{one.includer} → {one.target}"), "cycle": one.cycle}
            for one in review.dependencies
        ],
    }


HANDLERS = (
    query("architecture", _architecture),
    query("includesBetween", _includes_between),
    Handler("includemap/review", _review),
)

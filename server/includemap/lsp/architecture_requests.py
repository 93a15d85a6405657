"""The requests behind Show Architecture and Review Include Changes. `docs/protocol.md` describes them."""

from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from includemap.build.trust import Trust
from includemap.checks.finding import Finding
from includemap.features.review import IncludeEdge
from includemap.index.components import Architecture, architecture_of, descend
from includemap.index.snapshot import Index
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_json, file_param, option, site_json, strings
from includemap.lsp.extensions import query
from includemap.lsp.status import request_progress
from includemap.lsp.uris import Uris
from includemap.vfs.git import GitError
from includemap.vfs.messages import printable
from includemap.workspace.review import Json, Review, review_as_json, review_saved_files


def _opened(index: Index, trail: tuple[str, ...], with_tests: bool) -> tuple[Architecture, list[str]]:
    return descend(index.memo(architecture_of, None, with_tests), trail)


def _requested_level(index: Index, params: Any) -> tuple[Architecture, list[str]]:
    return index.memo(_opened, strings(params, "inside"), option(params, "tests", True))


def _architecture(uris: Uris, index: Index, params: Any) -> Any:
    architecture, trail = _requested_level(index, params)
    is_single = len(architecture.components) == 1
    return architecture.as_json() | {
        "inside": trail,
        "tangles": [one.nodes for one in architecture.tangles],
        "files": [file_json(uris, index, file) for file in sorted(architecture.owners)] if is_single else [],
    }


def _includes_between(uris: Uris, index: Index, params: Any) -> Any:
    architecture, _ = _requested_level(index, params)
    edges = set(zip(strings(params, "includers"), strings(params, "included"), strict=False))
    return [
        site_json(uris, index, one.includer, one)
        | {"to": index.label(target), "isGuess": one.is_guess}
        | {"between": [architecture.owners[file].path for file in (one.includer, target)]}
        for one, target in architecture.includes_behind(edges)
    ]


async def _review(app: App, params: Any) -> Any:
    index = await app.session.whole()
    root = index.root_of(file_param(app.uris, params, "folder"))
    if not root:
        raise JsonRpcInvalidParams("folder must be one of the workspace")
    trust = Trust(
        tuple(one.path for one in index.roots), app.preferences.trusted_compilers, app.preferences.no_compiler
    )
    work = partial(review_saved_files, root.path, app.session.options, option(params, "base", ""), trust)
    try:
        with request_progress(app, "Reviewing includes", params) as progress:
            base, review = await app.session.compute_long(work, progress)
    except GitError as error:
        raise JsonRpcException(f"{error}.", types.LSPErrorCodes.RequestFailed) from error
    return {"base": printable(base)} | _review_json(app.uris, review)


def _review_json(uris: Uris, review: Review) -> Json:
    """The command line's form, with a site for each row, and the lists again as the editor's view shows them."""
    pair = review.pair

    def located(index: Index, row: IncludeEdge | Finding) -> Json:
        if isinstance(row, IncludeEdge):
            file = row.inclusion.includer
            site = site_json(uris, index, file, row.inclusion)
            text = site["written"] or row.label(index)
        else:
            file, line, start, end = row.place
            site = site_json(uris, index, file, None) | {"line": line, "start": start, "end": end or start}
            text = row.message
        keys = {"path": index.label(file), "text": text}
        if index is pair.after:
            return keys | {"site": site}
        # A removed include has no line now, and its file may be gone too.
        now = pair.new_name(file)
        return keys | {
            "site": site_json(uris, pair.after, now, None) if now in pair.after.graph.includes else None
        }

    answer = review_as_json(review, located)
    for row in answer["added"] + answer["removed"]:
        row["lines"] = row["cost"]
    return answer | {
        "newFindings": answer["new_findings"] + answer["lost"],
        "fixedFindings": answer["fixed_findings"],
        "dependencies": [
            one["includes"][0]
            | {"text": f"{one['from']} → {one['to']}", "cycle": one["cycle"], "lines": 0, "units": 0}
            for one in answer["new_dependencies"]
        ],
    }


HANDLERS = (
    query("architecture", _architecture),
    query("includesBetween", _includes_between),
    Handler("includemap/review", _review),
)

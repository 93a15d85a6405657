"""The `includemap/*` requests. `docs/protocol.md` describes them."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from includemap.features import includers as who
from includemap.features.costliest import as_json, costliest
from includemap.features.doctor import as_text, examine
from includemap.features.hierarchy import included_rows, includer_rows
from includemap.features.neighbourhood import DIRECTIONS, neighbourhood
from includemap.features.uses import used_words
from includemap.features.why import evidence_of, reached_headers, why, why_in_build
from includemap.index.inclusion import Origin
from includemap.index.owners import compiling_names
from includemap.index.snapshot import Index, file_at, inclusion_at
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_id, file_json, file_param, line_json, option, site_json, step_json
from includemap.lsp.status import STATUS, request_progress
from includemap.lsp.uris import Uris
from includemap.vfs.messages import printable
from includemap.workspace.database_command import database_commands
from includemap.workspace.system_includers import system_includers

_LISTING_SUFFIX = re.compile(r"_source(?=\.\w+$)")  # as in Doxygen's a_8h_source.html

_Query = Callable[[Uris, Index, Any], Any]


def query(name: str, answer: _Query, needs_costs: Callable[[Any], bool] = lambda params: False) -> Handler:
    """A request that reads the whole index, away from the event loop. It may need the costs of its `file`."""

    async def handle(app: App, params: Any) -> Any:
        index = await app.session.whole()
        if needs_costs(params):
            index = await app.session.with_costs(file_param(app.uris, params))
        return await app.session.compute(lambda: answer(app.uris, index, params))

    return Handler(f"includemap/{name}", handle)


def _is_in_build(params: Any, default: str = "all") -> bool:
    return option(params, "view", default) == "build"


def _describe(uris: Uris, index: Index, params: Any) -> Any:
    file, line = file_param(uris, params), option(params, "line", 0)
    found = file_at(index, file, line)
    # A Doxygen source listing stands for the same file as that file's own page.
    if found not in index.graph.includes:
        documented = file_at(index, _LISTING_SUFFIX.sub("", file), 0)
        found = documented if index.page(documented) else found
    return file_json(uris, index, found) | line_json(index, file, line)


def _dependents(uris: Uris, index: Index, params: Any) -> Any:
    return [
        site_json(uris, index, one.file, one.inclusion)
        | {"distance": one.distance, "through": index.label(one.through)}
        | {"targets": compiling_names(index, one.file)}
        for one in who.dependents(index, file_param(uris, params))
    ]


def _hierarchy(uris: Uris, index: Index, params: Any) -> Any:
    rows = includer_rows if option(params, "direction", "includes") == "includers" else included_rows
    return [
        {
            "file": file_json(uris, index, row.file) if row.file else None,
            "header": file_json(uris, index, row.header) if row.header else None,
            "name": row.name,
            "site": site_json(uris, index, row.inclusion.includer, row.inclusion) if row.inclusion else None,
            "cost": row.cost,
            "detail": row.detail,
            "onCycle": row.on_cycle,
            "hasChildren": row.has_children,
        }
        for row in rows(index, file_param(uris, params))
    ]


def _reached(uris: Uris, index: Index, params: Any) -> Any:
    return [
        {"file": file_json(uris, index, file), "distance": steps}
        for file, steps in reached_headers(index, file_param(uris, params), _is_in_build(params))
    ]


def _why(uris: Uris, index: Index, params: Any) -> Any:
    file, header = file_param(uris, params), file_param(uris, params, "header")
    answer = why(index, file, header) or why_in_build(index, file, header)
    return answer and {
        "chain": [
            step_json(uris, index, step)
            | {"evidence": None if step is answer.chain[-1] else evidence_of(index, step)}
            for step in answer.chain
        ],
        "entries": [site_json(uris, index, one.includer, one) for one in answer.entries],
    }


def _graph(uris: Uris, index: Index, params: Any) -> Any:
    file, direction = file_param(uris, params), option(params, "direction", "both")
    if direction not in DIRECTIONS:
        raise JsonRpcInvalidParams(f"direction must be one of {', '.join(DIRECTIONS)}")
    depth = min(option(params, "depth", 1), len(index.graph.includes))
    nodes, links = neighbourhood(index, file, direction, depth, option(params, "opened", list[str]()))
    ids = {node.id: node.id if node.members else file_id(uris, node.id) for node in nodes}
    return {
        "nodes": [
            {"id": ids[node.id], "label": node.label, "folded": len(node.members)}
            | {"members": [index.label(member) for member in node.members]}
            | {"file": None if node.members else file_json(uris, index, node.id)}
            for node in nodes
        ],
        "links": [
            {"from": ids[link.includer], "to": ids[link.target], "onCycle": link.on_cycle}
            | {"site": site_json(uris, index, link.includer, link.inclusion) if link.inclusion else None}
            for link in links
        ],
    }


def _database_commands(uris: Uris, index: Index, params: Any) -> Any:
    return [
        {
            "folder": uris.uri(one.root),
            "tool": one.tool,
            "words": one.words,
            "isInstalled": one.is_installed,
            "database": uris.uri(one.database),
        }
        for one in database_commands(index)
    ]


async def _includers(app: App, params: Any) -> Any:
    file, line = file_param(app.uris, params), option(params, "line", 0)
    index = await app.session.whole()
    if index.origin(file) is Origin.OUTSIDE and not inclusion_at(index, file, line):
        return [step_json(app.uris, index, step) for step in await system_includers(app.session, file)]
    return await app.session.compute(
        lambda: [site_json(app.uris, index, one.includer, one) for one in who.includers_at(index, file, line)]
    )


async def names_used(app: App, places: Sequence[tuple[str, int]]) -> list[list[str] | None]:
    """For the include at each file and line, the names that the file takes from it. None where that is unknown."""
    await app.session.whole()
    index = await app.names.of(sorted({file for file, _ in places}))
    return await app.session.compute(lambda: [_names_at(index, *place) for place in places])


def _names_at(index: Index, file: str, line: int) -> list[str] | None:
    words = used_words(index, inclusion_at(index, file, line))
    return None if words is None else list(map(printable, words))


async def _uses(app: App, params: Any) -> Any:
    places = [
        (file_param(app.uris, site), option(site, "line", 0)) for site in option(params, "sites", list[Any]())
    ]
    return await names_used(app, places)


async def _doctor(app: App, params: Any) -> Any:
    report = await app.session.compute(partial(examine, await app.session.with_totals()))
    return {**report, "text": as_text(report)}


async def _costliest(app: App, params: Any) -> Any:
    view, limit = "build" if _is_in_build(params, "build") else "all", option(params, "limit", 100)
    with request_progress(app, "Computing include costs", params) as progress:
        index = await app.session.for_ranking(view, progress)
        result = await app.session.compute(partial(costliest, index, view, limit))
    answer = as_json(
        index,
        result,
        lambda file: {"file": file_json(app.uris, index, file)},
        lambda inclusion: site_json(app.uris, index, inclusion.includer, inclusion),
    )
    return answer | {"estimate": bool(answer["estimate"])}  # never null in the protocol


async def _check_workspace(app: App, params: Any) -> Any:
    await app.session.with_totals()
    app.publisher.whole_workspace = True
    return {"findings": await app.publisher.check_workspace()}


async def _status(app: App, params: Any) -> Any:
    await app.session.whole()
    return app.status.describe(app.session)


HANDLERS = (
    query("file", _describe),
    query("dependents", _dependents),
    query("hierarchy", _hierarchy, lambda params: option(params, "direction", "includes") != "includers"),
    query("reached", _reached, _is_in_build),
    query("why", _why, lambda params: True),
    query("graph", _graph),
    query("databaseCommands", _database_commands),
    Handler("includemap/includers", _includers),
    Handler("includemap/uses", _uses),
    Handler("includemap/doctor", _doctor),
    Handler("includemap/costliest", _costliest),
    Handler("includemap/checkWorkspace", _check_workspace),
    Handler(STATUS, _status),
)

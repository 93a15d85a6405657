"""The `includemap/*` requests. `docs/protocol.md` describes them."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from pygls.exceptions import JsonRpcInvalidParams

from includemap.features import doctor
from includemap.features import includers as who
from includemap.features.costliest import costliest
from includemap.features.cursor import file_at
from includemap.features.hierarchy import included_rows, includer_rows
from includemap.features.neighbourhood import DIRECTIONS, neighbourhood
from includemap.features.why import reached_headers, why
from includemap.index.snapshot import Index
from includemap.lsp.app import app
from includemap.lsp.file_ids import file_json, reference, referenced, site_json
from includemap.lsp.status import STATUS, ProgressReport

_Value = TypeVar("_Value")
_Query = Callable[[Index, Any], Any]


def _query(name: str) -> Callable[[_Query], _Query]:
    """Registers a request that reads the whole index, away from the event loop."""

    def register(query: _Query) -> _Query:
        async def handle(params: Any) -> Any:
            index = await app.session.whole()
            return await app.session.compute(lambda: query(index, params))

        app.feature(f"includemap/{name}")(handle)
        return query

    return register


def _option(params: Any, name: str, default: _Value) -> _Value:
    value: _Value = getattr(params, name, default)
    if type(value) is not type(default):
        raise JsonRpcInvalidParams(f"{name} has the wrong type")
    return value


def _file(params: Any, name: str = "file") -> str:
    return referenced(getattr(params, name, None))


@_query("file")
def _describe(index: Index, params: Any) -> Any:
    return file_json(index, file_at(index, _file(params), _option(params, "line", 0)))


@_query("includers")
def _includers(index: Index, params: Any) -> Any:
    return [site_json(index, one.includer, one) for one in who.includers(index, _file(params))]


@_query("dependents")
def _dependents(index: Index, params: Any) -> Any:
    return [
        site_json(index, one.file, one.inclusion)
        | {"distance": one.distance, "through": index.label(one.through)}
        for one in who.dependents(index, _file(params))
    ]


@_query("hierarchy")
def _hierarchy(index: Index, params: Any) -> Any:
    rows = includer_rows if _option(params, "direction", "includes") == "includers" else included_rows
    return [
        {
            "file": file_json(index, row.file) if row.file else None,
            "name": row.name,
            "site": site_json(index, row.inclusion.includer, row.inclusion) if row.inclusion else None,
            "cost": row.cost,
            "detail": row.detail,
            "onCycle": row.on_cycle,
            "hasChildren": row.has_children,
        }
        for row in rows(index, _file(params))
    ]


@_query("reached")
def _reached(index: Index, params: Any) -> Any:
    return [
        {"file": file_json(index, file), "distance": steps}
        for file, steps in reached_headers(index, _file(params))
    ]


@_query("why")
def _why(index: Index, params: Any) -> Any:
    answer = why(index, _file(params), _file(params, "header"))
    return answer and {
        "chain": [site_json(index, file, inclusion) for file, inclusion in answer.chain],
        "entries": [site_json(index, one.includer, one) for one in answer.entries],
    }


@_query("graph")
def _graph(index: Index, params: Any) -> Any:
    file, direction = _file(params), _option(params, "direction", "both")
    if direction not in DIRECTIONS:
        raise JsonRpcInvalidParams(f"direction must be one of {', '.join(DIRECTIONS)}")
    depth = min(_option(params, "depth", 1), len(index.graph.includes))
    nodes, links = neighbourhood(index, file, direction, depth, _option(params, "opened", list[str]()))
    ids = {node.id: node.id if node.members else reference(node.id) for node in nodes}
    return {
        "nodes": [
            {"id": ids[node.id], "label": node.label, "folded": len(node.members)}
            | {"members": [index.label(member) for member in node.members]}
            | {"file": None if node.members else file_json(index, node.id)}
            for node in nodes
        ],
        "links": [
            {"from": ids[link.includer], "to": ids[link.target], "onCycle": link.on_cycle}
            | {"site": site_json(index, link.includer, link.inclusion) if link.inclusion else None}
            for link in links
        ],
    }


@_query("doctor")
def _doctor(index: Index, params: Any) -> Any:
    report = doctor.examine(index)
    return {**report, "text": doctor.as_text(report)}


@app.feature("includemap/costliest")
async def _costliest(params: Any) -> Any:
    index, limit = await app.session.whole(), _option(params, "limit", 100)
    progress = ProgressReport(app, "Weighing includes", getattr(params, "workDoneToken", None))
    loop, cancelled, done = asyncio.get_running_loop(), threading.Event(), itertools.count(1)
    units = len(index.graph.units)

    def advance() -> None:
        if cancelled.is_set():
            raise InterruptedError
        if (number := next(done)) % (units // 100 + 1) == 0:
            loop.call_soon_threadsafe(progress.report, "Translation units", number, units)

    try:
        measure, headers, lines = await app.session.compute(lambda: costliest(index, limit, advance))
    finally:
        cancelled.set()
        progress.end()
    return {
        "measure": f"{measure}s",
        "headers": [
            {"file": file_json(index, file), "saved": saved, "units": n} for file, saved, n in headers
        ],
        "includes": [
            site_json(index, one.includer, one) | {"saved": saved, "units": n} for one, saved, n in lines
        ],
    }


@app.feature("includemap/checkWorkspace")
async def _check_workspace(params: Any) -> Any:
    app.publisher.whole_workspace = True
    return {"findings": await app.publisher.check_workspace()}


@app.feature(STATUS)
async def _status(params: Any) -> Any:
    await app.session.whole()
    return app.status.describe(app.session)

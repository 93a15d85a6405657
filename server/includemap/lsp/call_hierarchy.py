"""The include hierarchy as a call hierarchy, for editors without our own view."""

import asyncio
from contextlib import suppress
from functools import partial

from lsprotocol import types

from includemap.checks.finding import Place
from includemap.features.hierarchy import Row, included_rows, includer_rows
from includemap.index.snapshot import Index, file_at, inclusion_at, is_guard_line
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_from_id, file_id, range_of, span, uri_for
from includemap.lsp.extensions import names_used
from includemap.vfs.messages import some
from includemap.vfs.paths import folder_of, name_of

_MOST_PARSED = 100  # includers
_NAMES_WAIT_SECONDS = 1.0


def _item(app: App, index: Index, file: str, cost: str = "") -> types.CallHierarchyItem:
    label, top = index.label(file), span(1, 0, 0)
    uri = uri_for(app.uris, index, file) or file_id(app.uris, file)
    detail = " · ".join(filter(None, (folder_of(label), cost)))
    return types.CallHierarchyItem(
        name_of(label), types.SymbolKind.File, uri, top, top, detail=detail, data=file_id(app.uris, file)
    )


def _calls(
    app: App, index: Index, rows: list[Row]
) -> list[tuple[types.CallHierarchyItem, list[types.Range]]]:
    calls: dict[str, tuple[types.CallHierarchyItem, list[types.Range]]] = {}
    for row in rows:
        if row.file and row.inclusion:
            calls.setdefault(row.file, (_item(app, index, row.file, row.cost), []))[1].append(
                range_of(Place.of(row.inclusion))
            )
    return list(calls.values())


async def _prepare(
    app: App, params: types.CallHierarchyPrepareParams
) -> list[types.CallHierarchyItem] | None:
    file, line = app.uris.file(params.text_document.uri) or "", params.position.line + 1
    index = await app.session.containing(file)
    found = inclusion_at(index, file, line)
    # The first line stands for a file that has no guard. Other lines are left to clangd.
    applies = (
        found.targets if found else is_guard_line(index, file, line) or (line == 1 and file in index.scans)
    )
    return [_item(app, index, file_at(index, file, line))] if applies else None


async def _incoming(
    app: App, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    index, file = await app.session.whole(), file_from_id(app.uris, params.item.data or params.item.uri)
    rows = await app.session.compute(lambda: includer_rows(index, file))
    calls = await app.session.compute(partial(_calls, app, index, await _with_uses(app, rows)))
    return [types.CallHierarchyIncomingCall(*call) for call in calls]


async def _with_uses(app: App, rows: list[Row]) -> list[Row]:
    """An item cannot be changed once it is sent, so it says what the includer takes only if that is soon known."""
    places = [(row.file, (row.inclusion and row.inclusion.line) or 0) for row in rows[:_MOST_PARSED]]
    uses: list[list[str] | None] = []
    with suppress(TimeoutError):
        uses = await asyncio.wait_for(names_used(app, places), _NAMES_WAIT_SECONDS)
    texts = ("" if names is None else f"uses {some(names) or 'nothing'}" for names in uses)
    return [row._replace(cost=" · ".join(filter(None, (row.cost, next(texts, ""))))) for row in rows]


async def _outgoing(
    app: App, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    file = file_from_id(app.uris, params.item.data or params.item.uri)
    await app.session.whole()
    index = await app.session.with_costs(file)
    calls = await app.session.compute(lambda: _calls(app, index, included_rows(index, file)))
    return [types.CallHierarchyOutgoingCall(*call) for call in calls]


HANDLERS = (
    Handler(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, _prepare),
    Handler(types.CALL_HIERARCHY_INCOMING_CALLS, _incoming),
    Handler(types.CALL_HIERARCHY_OUTGOING_CALLS, _outgoing),
)

"""The server object, which holds the state that handlers share."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, NoReturn

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

from includemap import __version__
from includemap.index.inputs import Options
from includemap.index.snapshot import Index
from includemap.lsp.diagnostics import Publisher
from includemap.lsp.status import Status
from includemap.lsp.uris import Uris
from includemap.lsp.watchers import Watchers
from includemap.workspace.background_trim import BackgroundTrim
from includemap.workspace.indexer import HeadStart, Indexer
from includemap.workspace.renames import DeferredEdits
from includemap.workspace.session import Session


# JOINED: What the client asks for, in `initializationOptions` and `workspace/didChangeConfiguration`.
@dataclass(frozen=True)
class Preferences:
    commands: bool = False  # the client has our `includemap.*` commands
    status: bool = True  # the client can bear our own notifications
    page_scheme: str = ""  # the URI scheme in which the client shows Doxygen pages
    code_lens: bool = True
    inlay_hints: bool = True
    inlay_hint_lines: int = 1000
    workspace_diagnostics: bool = False
    doc_set: str = ""  # the URI of the chosen release
    database: str = ""  # the URI of the chosen build's compilation database
    trusted_compilers: tuple[str, ...] = ()
    compiler_is_off: bool = field(default=False, metadata={"key": "noCompiler"})
    trusted: bool = True  # the workspace is, so its build's commands may be run when the user asks

    @property
    def no_compiler(self) -> bool:
        return self.compiler_is_off or not self.trusted

    def updated(self, values: Any) -> "Preferences":
        """Keys are in camel case, perhaps under `includemap`. Others, and wrong types, are passed over."""
        values = values.get("includemap", values) if isinstance(values, dict) else None
        changes: dict[str, Any] = {}
        for one in fields(self) if isinstance(values, dict) else ():
            first, *rest = one.name.split("_")
            value = values.get(one.metadata.get("key") or first + "".join(map(str.title, rest)))
            if isinstance(value, list):
                value = tuple(item for item in value if isinstance(item, str))
            if type(value) is type(one.default):
                changes[one.name] = value
        return replace(self, **changes)

    def options(self, uris: Uris) -> Options:
        """Those that bear on the index."""
        chosen, database = uris.file(self.doc_set), uris.file(self.database)
        return Options(doc_sets=(chosen,) if chosen else (), chosen_database=database or "")


# JOINED: Whether a client can take a code action with its edit. One that cannot gets each fix as a command.
def takes_literals(client: types.ClientCapabilities) -> bool:
    able = client.text_document and client.text_document.code_action
    return bool(able and able.code_action_literal_support)


# JOINED: Where pygls's defaults do not suit a server that runs for days.
_OURS = "includemap/"
_REFUSED = "$/includemap/refused"


class Protocol(LanguageServerProtocol):
    is_initialized = False
    is_shut_down = False
    on_message: Callable[[], None] | None = None
    sends_our_notifications = True

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        # Scans hold UTF-16 columns, which every client must accept, so no file is read to answer.
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        if not takes_literals(params.capabilities):
            result.capabilities.code_action_provider = True
        self.is_initialized = True
        return result

    @lsp_method(types.SHUTDOWN)
    def lsp_shutdown(self, *_: object) -> None:  # type: ignore[override]
        """After pygls's own, requests would get no reply."""
        self.is_shut_down = True

    def notify(self, method: str, params: Any | None = None) -> None:
        if self.sends_our_notifications or not method.startswith(_OURS):
            super().notify(method, params)

    def handle_message(self, message: Any) -> None:
        if self.on_message and hasattr(message, "method"):
            self.on_message()
        super().handle_message(message)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """A request that cannot be served becomes one that fails. pygls would leave it waiting for ever."""
        if not data.keys() >= {"jsonrpc", "id", "method"}:
            return super().structure_message(data)
        if str(data["method"]).startswith(_OURS):
            data.setdefault("params", {})
        try:
            if self.is_shut_down:
                raise JsonRpcInvalidRequest("the server has been shut down")
            if not self.is_initialized and data["method"] != types.INITIALIZE:
                raise JsonRpcServerNotInitialized
            return super().structure_message(data)
        except JsonRpcException as error:
            return JsonRPCRequestMessage(data["id"], _REFUSED, data["jsonrpc"], error)

    @lsp_method(_REFUSED)
    def refuse(self, error: JsonRpcException) -> NoReturn:
        raise error

    # pygls's own three are generators, and it keeps a future for each call of one, for ever.
    # They also keep a copy of each document, which the session has already.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)


_TYPING_PAUSE_SECONDS = 0.25


class App(LanguageServer):
    protocol: Protocol
    session: Session
    status: Status
    publisher: Publisher
    watchers: Watchers

    def __init__(self, head_start: HeadStart | None) -> None:
        # Whole texts, because pygls splits lines at form feeds too, and would misplace partial edits.
        super().__init__("includemap", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.uris = Uris()
        self.preferences = Preferences()
        self.client_name = ""
        self.trim = BackgroundTrim()
        self.renames: dict[frozenset[tuple[str, str]], DeferredEdits] = {}  # by the old and new paths
        self._head_start = head_start
        self._has_begun = False
        self._shown: Index | None = None  # the index that the client's views were last told of
        self._refreshing: asyncio.TimerHandle | None = None

    def begin(self) -> None:
        self.status = Status(self, self.uris)
        head_start, self._head_start = self._head_start, None
        indexer = head_start.indexer if head_start else Indexer(())
        indexer.roots, indexer.options = tuple(self.uris.roots), self.preferences.options(self.uris)
        self.session = Session(
            indexer, self.status.report, self._index_changed, self._costs_changed, head_start
        )
        self._pass_on_trust()
        self.publisher = Publisher(self, self.uris, self.session)
        self.publisher.whole_workspace = self.preferences.workspace_diagnostics
        self.watchers = Watchers(self, self.session, self.client_name)
        self.protocol.on_message = self.watchers.note_activity
        self.status.update(self.session)
        self._has_begun = True

    def end(self, code: int) -> NoReturn:
        """The editor has gone. A cache that is being written is worth the wait, and indexing is not."""
        self.trim.end()
        if self._has_begun:
            self.session.finish_saving()
        sys.stderr.flush()
        os._exit(code)

    def adopt(self, values: Any) -> None:
        self.preferences = self.preferences.updated(values)
        self.uris.page_scheme = self.preferences.page_scheme
        self.protocol.sends_our_notifications = self.preferences.status

    def prefer(self, values: Any) -> None:
        old = self.preferences
        self.adopt(values)
        if old.workspace_diagnostics != self.preferences.workspace_diagnostics:
            self.publisher.whole_workspace = self.preferences.workspace_diagnostics
            self.publisher.refresh()
        if (options := self.preferences.options(self.uris)) != self.session.indexer.options:
            self.session.set_options(options)
        self._pass_on_trust()
        if old != self.preferences:
            self._refresh_views()

    def _pass_on_trust(self) -> None:
        self.session.set_trust(self.preferences.trusted_compilers, self.preferences.no_compiler)

    def _costs_changed(self) -> None:
        index, shown = self.session.index, self._shown
        if not index.whole or not shown:
            return
        self.status.update_build(self.session)
        if index.build.totals is not shown.build.totals:
            self.publisher.refresh()
        # A file that was priced because it was asked about needs no telling, and would be asked about again.
        if index.build.replaces(shown.build):
            self._refresh_in_a_pause()
        self._shown = index

    def _index_changed(self, from_disk: bool) -> None:
        index = self.session.index
        if from_disk:
            # The collector is off until the first index. No index has cycles, so it need never search one.
            gc.freeze()
            gc.enable()
            self.watchers.follow_the_index()
            self.status.update(self.session)
        self.publisher.refresh()
        if index.whole and (from_disk or index is not self._shown):
            self._shown = index
            if from_disk:
                self._refresh_views()
            else:
                self._refresh_in_a_pause()

    def _refresh_in_a_pause(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        self._refreshing = asyncio.get_running_loop().call_later(_TYPING_PAUSE_SECONDS, self._refresh_views)

    def _refresh_views(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        able = self.client_capabilities.workspace
        if able and able.code_lens and able.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if able and able.inlay_hint and able.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if self.preferences.commands:
            self.protocol.notify("includemap/graphChanged", {})

    def report_server_error(self, error: Exception, source: Any) -> None:
        """To the log. pygls would open a notification for each. A refusal is no fault, and its reply says all."""
        if isinstance(error, JsonRpcInternalError) or not isinstance(error, JsonRpcException):
            self.window_log_message(
                types.LogMessageParams(types.MessageType.Error, f"Internal error: {error}")
            )


# JOINED: How a module lists the messages that it handles.
class Handler(NamedTuple):
    method: str
    function: Callable[..., Any]  # pygls gives it the App, and then the message's params
    options: object = None

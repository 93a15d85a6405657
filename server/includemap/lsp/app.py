"""The server object, which holds the state that handlers share."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
)
from pygls.lsp.server import LanguageServer

from includemap import __version__
from includemap.index.snapshot import Index
from includemap.lsp.diagnostics import DiagnosticPublisher
from includemap.lsp.preferences import Preferences
from includemap.lsp.protocol import Protocol
from includemap.lsp.status import StatusReporter
from includemap.lsp.uris import Uris
from includemap.lsp.watchers import Watchers
from includemap.workspace.background_trim import BackgroundTrim
from includemap.workspace.indexer import HeadStart, Indexer
from includemap.workspace.live_history import LiveHistory
from includemap.workspace.live_names import LiveNames
from includemap.workspace.renames import DeferredEdits
from includemap.workspace.session import Session

_TYPING_PAUSE_SECONDS = 0.25
_OPENING_PAUSE_SECONDS = 0.05  # in which a file gets its first findings


class Handler(NamedTuple):
    """A row of a module's `HANDLERS`."""

    method: str
    function: Callable[..., Any]  # pygls gives it the App, and then the message's params
    options: object = None


class App(LanguageServer):
    protocol: Protocol
    session: Session
    names: LiveNames
    status: StatusReporter
    publisher: DiagnosticPublisher
    watchers: Watchers
    history: LiveHistory

    def __init__(self, head_start: HeadStart | None) -> None:
        # Whole texts, because pygls splits lines at form feeds too, and would misplace partial edits.
        super().__init__("includemap", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.uris = Uris()
        self.preferences = Preferences()
        self.client_name = ""
        self.trim = BackgroundTrim()
        self.renames: dict[frozenset[tuple[str, str]], DeferredEdits] = {}  # by the old and new paths
        self._head_start = head_start
        self._has_started = False
        self._shown: Index | None = None  # the index that the client's views were last told of
        self._refresh_timer: asyncio.TimerHandle | None = None

    def start_session(self) -> None:
        self.status = StatusReporter(self, self.uris)
        head_start, self._head_start = self._head_start, None
        indexer = head_start.indexer if head_start else Indexer(())
        indexer.roots, indexer.options = tuple(self.uris.roots), self.preferences.options(self.uris)
        self.session = Session(
            indexer, self.status.report, self._index_changed, self._costs_changed, head_start
        )
        self._apply_trust()
        self.names = LiveNames(self.session, self._name_findings_changed, self._refresh_when_typing_pauses)
        self.publisher = DiagnosticPublisher(self, self.uris, self.session, self.names)
        self.publisher.whole_workspace = self.preferences.workspace_diagnostics
        self.watchers = Watchers(self, self.session, self.client_name)
        self.history = LiveHistory(self.session, self._refresh_views)
        self.protocol.on_message = self.watchers.note_activity
        self.status.update(self.session)
        self._has_started = True

    def edited(self, file: str, text: str | None) -> None:
        """None closes the buffer."""
        if text is None:
            self.names.closed(file)
        else:
            self.publisher.force_publish(file)
            self.names.pause(_TYPING_PAUSE_SECONDS if file in self.session.texts else _OPENING_PAUSE_SECONDS)
        self.session.edited(file, text)

    def exit(self, code: int) -> NoReturn:
        """Ends the process. It waits for a cache that is being written, but not for indexing."""
        self.trim.shut_down()
        if self._has_started:
            self.session.finish_saving()
        sys.stderr.flush()
        os._exit(code)

    def read_preferences(self, values: Any) -> None:
        self.preferences = self.preferences.updated(values)
        self.uris.page_scheme = self.preferences.page_scheme
        self.protocol.sends_custom_notifications = self.preferences.status

    def change_preferences(self, values: Any) -> None:
        """Reads them, and applies them to the running session."""
        old = self.preferences
        self.read_preferences(values)
        if old.workspace_diagnostics != self.preferences.workspace_diagnostics:
            self.publisher.whole_workspace = self.preferences.workspace_diagnostics
            self.publisher.refresh()
        if (options := self.preferences.options(self.uris)) != self.session.options:
            self.session.set_options(options)
        self._apply_trust()
        if old != self.preferences:
            self._refresh_views()

    def _apply_trust(self) -> None:
        self.session.set_trust(self.preferences.trusted_compilers, self.preferences.no_compiler)

    def _costs_changed(self) -> None:
        index, shown = self.session.index, self._shown
        if not index.whole or not shown:
            return
        self.status.update_build(self.session)
        if index.build.totals is not shown.build.totals or index.build.overruns != shown.build.overruns:
            self.publisher.refresh()
        # Only changed costs are announced. Announcing those that a request just got would repeat the request.
        if index.build.replaces(shown.build):
            self._refresh_when_typing_pauses()
        self._shown = index

    def _name_findings_changed(self) -> None:
        self.publisher.refresh()

    def _index_changed(self, from_disk: bool) -> None:
        index = self.session.index
        if from_disk:
            # The collector is off until the first index. No index has cycles, so it need never search one.
            gc.freeze()
            gc.enable()
            self.watchers.update_outside_watchers()
            self.status.update(self.session)
        self.publisher.refresh()
        if index.whole and (from_disk or index is not self._shown):
            self._shown = index
            if from_disk:
                self._refresh_views()
            else:
                self._refresh_when_typing_pauses()

    def _refresh_when_typing_pauses(self) -> None:
        if self._refresh_timer:
            self._refresh_timer.cancel()
        self._refresh_timer = asyncio.get_running_loop().call_later(
            _TYPING_PAUSE_SECONDS, self._refresh_views
        )

    def _refresh_views(self) -> None:
        if self._refresh_timer:
            self._refresh_timer.cancel()
        supported = self.client_capabilities.workspace
        if supported and supported.code_lens and supported.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if supported and supported.inlay_hint and supported.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if self.preferences.commands:
            self.protocol.notify("includemap/graphChanged", {})

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Logs it, where pygls would show a notification. An error reply to a bad request is not logged."""
        if isinstance(error, JsonRpcInternalError) or not isinstance(error, JsonRpcException):
            self.window_log_message(
                types.LogMessageParams(types.MessageType.Error, f"Internal error: {error}")
            )

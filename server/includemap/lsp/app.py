"""The server object, which holds the state that handlers share."""

import asyncio
import gc
import os
import sys
from typing import Any, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError
from pygls.lsp.server import LanguageServer

from includemap import __version__
from includemap.index.snapshot import Index
from includemap.lsp.diagnostics import Publisher
from includemap.lsp.preferences import Preferences
from includemap.lsp.protocol import Protocol
from includemap.lsp.status import Status
from includemap.lsp.uris import Uris
from includemap.lsp.watchers import Watchers
from includemap.workspace.background_trim import BackgroundTrim
from includemap.workspace.head_start import HeadStart
from includemap.workspace.indexer import Indexer
from includemap.workspace.renames import DeferredEdits
from includemap.workspace.session import Session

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
        if index.build.ledger is not shown.build.ledger:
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

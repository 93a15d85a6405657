"""The server object, which holds the state that handlers share."""

import gc
import os
import sys
from typing import Any, NoReturn

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from includemap import __version__
from includemap.lsp.diagnostics import Publisher
from includemap.lsp.preferences import Preferences
from includemap.lsp.protocol import Protocol
from includemap.lsp.status import Status
from includemap.lsp.uris import Uris
from includemap.lsp.watchers import Watchers
from includemap.workspace.indexer import Indexer
from includemap.workspace.options import Options
from includemap.workspace.session import Session


class App(LanguageServer):
    session: Session
    status: Status
    publisher: Publisher
    watchers: Watchers

    def __init__(self) -> None:
        # Whole texts, because pygls splits lines at form feeds too, and would misplace partial edits.
        super().__init__("includemap", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.uris = Uris()
        self.preferences = Preferences()
        self._has_begun = False
        self._edges: object = None

    def begin(self) -> None:
        self.status = Status(self, self.uris)
        self.session = Session(
            Indexer(self.uris.roots, self._options()), self.status.report, self._index_changed
        )
        self.publisher = Publisher(self, self.uris, self.session)
        self.publisher.whole_workspace = self.preferences.workspace_diagnostics
        self.watchers = Watchers(self, self.session)
        self.status.update(self.session)
        self._has_begun = True

    def end(self, code: int) -> NoReturn:
        """The editor has gone. A cache that is being written is worth the wait, and indexing is not."""
        if self._has_begun:
            self.session.finish_saving()
        sys.stderr.flush()
        os._exit(code)

    def prefer(self, values: Any) -> None:
        old, self.preferences = self.preferences, self.preferences.updated(values)
        if old.workspace_diagnostics != self.preferences.workspace_diagnostics:
            self.publisher.whole_workspace = self.preferences.workspace_diagnostics
            self.publisher.refresh()
        if old.doc_set != self.preferences.doc_set:
            self.session.set_options(self._options())
        if old != self.preferences:
            self._refresh_views()

    def _options(self) -> Options:
        chosen = self.uris.file(self.preferences.doc_set)
        return Options(doc_sets=(chosen,) if chosen else ())

    def _index_changed(self, from_disk: bool) -> None:
        index = self.session.index
        if from_disk:
            # The collector is off until the first index. No index has cycles, so it need never search one.
            gc.freeze()
            gc.enable()
            self.watchers.follow_the_index()
            self.status.update(self.session)
        self.publisher.refresh()
        if index.whole and (from_disk or index.graph.edges is not self._edges):
            self._edges = index.graph.edges
            self._refresh_views()

    def _refresh_views(self) -> None:
        able = self.client_capabilities.workspace
        if able and able.code_lens and able.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if able and able.inlay_hint and able.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if self.preferences.commands:
            self.protocol.notify("includemap/graphChanged", {})

    def report_server_error(self, error: Exception, source: Any) -> None:
        """To the log. pygls would open a notification for each."""
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"Internal error: {error}"))

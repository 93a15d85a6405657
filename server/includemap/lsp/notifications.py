"""Handles start-up and exit, and changes to open documents, settings, workspace folders and the disk."""

import threading
import time
from collections.abc import Iterable

from lsprotocol import types

from includemap.config.settings import SETTINGS_NAME
from includemap.lsp.app import App, Handler
from includemap.lsp.uris import path_of, uri_of
from includemap.vfs.changes import Changes
from includemap.vfs.paths import name_of, slashed
from includemap.vfs.programs import is_running

_EDITOR_CHECK_SECONDS = 2
# These show a warning for each notification that they do not know. Other clients ignore it.
_CLIENTS_THAT_WARN = ("emacs", "eglot")


def _initialize(app: App, params: types.InitializeParams) -> None:
    root = params.root_uri or (uri_of(slashed(params.root_path)) if params.root_path else None)
    app.uris.set_roots([folder.uri for folder in params.workspace_folders or ()] or [root or ""])
    app.client_name = params.client_info.name if params.client_info else ""
    app.read_preferences({"status": app.client_name.lower() not in _CLIENTS_THAT_WARN})
    app.read_preferences(params.initialization_options)
    # The process id of an editor in another container does not exist here.
    if params.process_id and is_running(params.process_id):
        threading.Thread(target=_exit_with_editor, args=(app, params.process_id), daemon=True).start()


def _exit_with_editor(app: App, editor: int) -> None:
    """For an editor that dies while some other process keeps our input open."""
    while is_running(editor):
        time.sleep(_EDITOR_CHECK_SECONDS)
    app.exit(1)


def _initialized(app: App, params: types.InitializedParams) -> None:
    app.start_session()


def _exit(app: App, params: None) -> None:
    app.exit(0 if app.protocol.is_shut_down else 1)


def _edited(app: App, file: str | None, text: str) -> None:
    if file and name_of(file) != SETTINGS_NAME:
        app.edited(file, text)


def _did_open(app: App, params: types.DidOpenTextDocumentParams) -> None:
    file = app.uris.opened(params.text_document.uri)
    _edited(app, file, params.text_document.text)
    if file:
        app.session.opened(file)


def _did_change(app: App, params: types.DidChangeTextDocumentParams) -> None:
    if params.content_changes:
        _edited(app, app.uris.open_file(params.text_document.uri), params.content_changes[-1].text)


def _did_close(app: App, params: types.DidCloseTextDocumentParams) -> None:
    if file := app.uris.closed(params.text_document.uri):
        app.edited(file, None)


def _did_save(app: App, params: types.DidSaveTextDocumentParams) -> None:
    # A save also checks the folders that the client does not watch.
    unwatched = not app.watchers.client_is_watching
    app.session.disk_changed(Changes(_paths([params.text_document.uri]), outside=True, anywhere=unwatched))


def _did_change_watched_files(app: App, params: types.DidChangeWatchedFilesParams) -> None:
    paths = _paths(change.uri for change in params.changes)
    app.watchers.note_events(paths)
    app.session.disk_changed(Changes(paths))


def _paths(uris: Iterable[str]) -> set[str]:
    return {path.rstrip("/") for uri in uris if (path := path_of(uri))}


def _did_change_workspace_folders(app: App, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {app.uris.file(folder.uri) for folder in params.event.removed}
    kept = [app.uris.uri(root) for root in app.uris.roots if root not in removed]
    app.uris.set_roots([*kept, *(folder.uri for folder in params.event.added)])
    app.session.set_roots(app.uris.roots)


def _did_change_configuration(app: App, params: types.DidChangeConfigurationParams) -> None:
    app.change_preferences(params.settings)


HANDLERS = (
    Handler(types.INITIALIZE, _initialize),
    Handler(types.INITIALIZED, _initialized),
    Handler(types.EXIT, _exit),
    Handler(types.TEXT_DOCUMENT_DID_OPEN, _did_open),
    Handler(types.TEXT_DOCUMENT_DID_CHANGE, _did_change),
    Handler(types.TEXT_DOCUMENT_DID_CLOSE, _did_close),
    Handler(types.TEXT_DOCUMENT_DID_SAVE, _did_save),
    Handler(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _did_change_watched_files),
    Handler(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, _did_change_workspace_folders),
    Handler(types.WORKSPACE_DID_CHANGE_CONFIGURATION, _did_change_configuration),
)

"""Notifications: start-up, buffers, settings, roots, and changes on disk."""

import contextlib
import os
import threading
import time

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from includemap.base.disk import real_path
from includemap.base.paths import name_of, slashed
from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.config.settings import SETTINGS_NAME
from includemap.doxygen.doxyfile import is_doxyfile
from includemap.doxygen.outputs import may_be_docs
from includemap.lsp.app import app
from includemap.lsp.uris import path_of, uri_of
from includemap.workspace.crawl import is_never_listed

_EDITOR_CHECK_SECONDS = 2
_CONFIGURATION = (SETTINGS_NAME, DATABASE_NAME, FLAGS_NAME, ".gitignore")
ANY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")]
)


@app.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    root = params.root_uri or (uri_of(slashed(params.root_path)) if params.root_path else None)
    app.uris.set_roots([folder.uri for folder in params.workspace_folders or ()] or [root or ""])
    app.preferences = app.preferences.updated(params.initialization_options)
    # An editor in another container has an id that means nothing here. On Windows, the probe would be a signal.
    if params.process_id and os.name != "nt" and _is_alive(params.process_id):
        threading.Thread(target=_end_with, args=(params.process_id,), daemon=True).start()


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def _end_with(editor: int) -> None:
    """For an editor that dies while some other process keeps our input open."""
    while _is_alive(editor):
        time.sleep(_EDITOR_CHECK_SECONDS)
    os._exit(1)


@app.feature(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    app.begin()
    able = app.client_capabilities.workspace and app.client_capabilities.workspace.did_change_watched_files
    if able and able.dynamic_registration:
        app.session.start(_watch(bool(able.relative_pattern_support)))


async def _watch(outside_too: bool) -> None:
    with contextlib.suppress(JsonRpcException):
        await _register("workspace", ["**/*"])
        app.watching = True
        index = await app.session.whole()
        # Clients watch only the workspace, and docs or a database may lie beyond it.
        outside = [(one.docs.folder, "**/*") for one in index.docs.sets]
        outside += [os.path.split(database.path) for database in index.databases]
        patterns = [
            types.RelativePattern(uri_of(base), glob) for base, glob in outside if not index.root_of(base)
        ]
        if patterns and outside_too:
            await _register("outside", list(patterns))


async def _register(name: str, patterns: list[str | types.RelativePattern]) -> None:
    options = types.DidChangeWatchedFilesRegistrationOptions(
        [types.FileSystemWatcher(one) for one in patterns]
    )
    registration = types.Registration(f"includemap-{name}", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
    await app.client_register_capability_async(types.RegistrationParams([registration]))


def _edited(file: str | None, text: str) -> None:
    if file and name_of(file) != SETTINGS_NAME:
        app.publisher.owe(file)
        app.session.edited(file, text)


@app.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    file = app.uris.opened(params.text_document.uri)
    _edited(file, params.text_document.text)
    files = app.session.index.resolver.files
    if file and files.covers(file) and file not in files.files and os.path.isfile(file):
        app.session.disk_changed()


@app.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    _edited(app.uris.file(uri), app.workspace.get_text_document(uri).source)


@app.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    if file := app.uris.closed(params.text_document.uri):
        app.session.edited(file, None)


@app.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    file = app.uris.file(params.text_document.uri)
    # Where nothing watches the disk, a save is our only chance to notice what else has changed.
    if file and not (app.watching and file in app.session.index.resolver.files.files):
        app.session.disk_changed()


@app.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_watched_files(params: types.DidChangeWatchedFilesParams) -> None:
    index = app.session.index
    inputs = {database.path for database in index.databases}
    for change in params.changes:
        path = path_of(change.uri)
        root = index.root_of(path) if path else None
        if not path or (root and is_never_listed(path, root.path)):
            continue
        if change.type != types.FileChangeType.Changed or not index.whole:
            app.session.disk_changed()
            continue
        file = path if path in index.scans else real_path(path)
        if file in index.scans:
            app.session.disk_changed(file)
        elif (
            name_of(path) in _CONFIGURATION
            or file in inputs
            or may_be_docs(path)
            or is_doxyfile(name_of(path))
        ):
            app.session.disk_changed()
        elif app.session.is_reading:
            app.session.disk_changed(file)  # the reading under way may have just taken it in


@app.feature(types.WORKSPACE_DID_RENAME_FILES, ANY_FILE)
def did_rename_files(params: types.RenameFilesParams) -> None:
    app.session.disk_changed()


@app.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_workspace_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {app.uris.file(folder.uri) for folder in params.event.removed}
    kept = [app.uris.uri(root) for root in app.uris.roots if root not in removed]
    app.uris.set_roots([*kept, *(folder.uri for folder in params.event.added)])
    app.session.workspace.roots = app.uris.roots
    app.session.disk_changed()


@app.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
    app.prefer(params.settings)

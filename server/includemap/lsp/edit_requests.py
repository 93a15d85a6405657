"""Renames and quick fixes. The editor gets the edits of files that it can save unharmed, and we write the others."""

from collections.abc import Iterable, Mapping
from typing import Any

from lsprotocol import types

from includemap.index.snapshot import Index
from includemap.lsp import markdown
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import span
from includemap.lsp.uris import path_of
from includemap.refactor.rename import Rewrite
from includemap.refactor.respelling import moved_path
from includemap.refactor.writer import WriteError
from includemap.vfs.changes import Changes
from includemap.vfs.messages import count, some
from includemap.vfs.paths import folder_of
from includemap.workspace.buffers import edit_saved_file, editor_would_damage, has_unsaved_changes
from includemap.workspace.renames import DeferredEdits, read_and_plan_rename

APPLY_FIX = "includemap.applyFix"
_ANY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")]
)

_Renames = list[tuple[str, str]]  # the old and the new URI of each file or folder


def _show_message(app: App, kind: types.MessageType, sentences: Iterable[str]) -> None:
    if message := " ".join(sentences):
        app.window_show_message(
            types.ShowMessageParams(kind, markdown.without_links(f"includemap: {message}"))
        )


async def _will_rename_files(app: App, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    return await _rename_edits(app, [(one.old_uri, one.new_uri) for one in params.files], {}, False)


async def _will_rename(app: App, params: Any) -> types.WorkspaceEdit | None:
    """`willRenameFiles` with the unsaved text of other kinds of file, and whether the editor reformats on save."""
    unsaved = {file: one.text for one in getattr(params, "unsaved", ()) if (file := app.uris.file(one.uri))}
    uris = [(one.oldUri, one.newUri) for one in params.files]
    return await _rename_edits(app, uris, unsaved, getattr(params, "altersOnSave", False) is True)


async def _rename_edits(
    app: App, uris: _Renames, unsaved: Mapping[str, str], alters_on_save: bool
) -> types.WorkspaceEdit | None:
    app.renames.pop(_key(uris), None)
    index = await app.session.whole()
    buffers = {**app.session.texts, **unsaved}
    pairs = ((_renamed_file(app, index, old), app.uris.future_file(new)) for old, new in uris)
    moves = {old: new for old, new in pairs if old and new}
    plan = await app.session.compute(lambda: read_and_plan_rename(index, moves, buffers))
    rewrites: dict[str, list[Rewrite]] = {}
    for rewrite in plan.rewrites:
        rewrites.setdefault(rewrite.includer, []).append(rewrite)

    def needs_server_write(file: str) -> bool:
        is_saved = file not in buffers or not has_unsaved_changes(file, buffers[file])
        return (alters_on_save and is_saved) or editor_would_damage(file, buffers.get(file))

    deferred = await app.session.compute(
        lambda: {file: own for file, own in rewrites.items() if needs_server_write(file)}
    )
    if deferred:
        app.renames[_key(uris)] = DeferredEdits(moves, deferred)
    _show_message(
        app,
        types.MessageType.Warning,
        [*plan.warnings, *_deferral_warnings(app, index, list(deferred), buffers)],
    )
    changes = {
        app.uris.uri(file): [
            types.TextEdit(span(one.line, one.start, one.end), one.new.written) for one in own
        ]
        for file, own in rewrites.items()
        if file not in deferred
    }
    return types.WorkspaceEdit(dict(changes)) if changes else None


def _deferral_warnings(app: App, index: Index, files: list[str], buffers: Mapping[str, str]) -> Iterable[str]:
    supported = app.client_capabilities.workspace and app.client_capabilities.workspace.file_operations
    if files and supported and not supported.did_rename:
        names = some(list(map(index.label, files)))
        yield f"Did not update the includes in {names}: the editor may change the encoding or the line ends there."
    elif unsaved := [file for file in files if file in buffers and has_unsaved_changes(file, buffers[file])]:
        yield (
            f"The unsaved text of {some(list(map(index.label, unsaved)))} keeps the old includes, and only the file "
            "on disk is updated: saving from the editor would change its encoding or its line ends."
        )


def _key(uris: _Renames) -> frozenset[tuple[str, str]]:
    return frozenset((_path(old), _path(new)) for old, new in uris)


def _path(uri: str) -> str:
    return (path_of(uri) or "").rstrip("/")


def _renamed_file(app: App, index: Index, uri: str) -> str | None:
    """A symbolic link stands for itself here, since renaming it does not move its target."""
    itself = app.uris.future_file(uri)
    return itself if itself in index.workspace.table.links else app.uris.file(uri)


def _skip_rename(app: App, params: Any) -> None:
    app.renames.pop(_key([(one.oldUri, one.newUri) for one in params.files]), None)


def _did_rename_files(app: App, params: types.RenameFilesParams) -> None:
    """It writes on the event loop, so that the next request, which may be another rename, sees the result."""
    uris = [(one.old_uri, one.new_uri) for one in params.files]
    changed = {path for pair in _key(uris) for path in pair if path}
    if (edits := app.renames.pop(_key(uris), None)) and edits.have_moved():
        index = app.session.index
        failures = edits.write(index)
        app.renames[_key([(new, old) for old, new in uris])] = edits.inverse()
        if written := [moved_path(edits.moves, file) for file in edits.written]:
            names = some(list(map(index.label, written)))
            _show_message(
                app,
                types.MessageType.Info,
                [f"Updated the includes in {count(len(written), 'file')} on disk: {names}."],
            )
            changed.update(written)
        _show_message(
            app, types.MessageType.Warning, (f"Could not update the includes. {one}." for one in failures)
        )
    app.session.disk_changed(Changes(changed))


def must_write_to_disk(file: str, buffer: str) -> bool:
    """Whether the server writes a fix itself. With unsaved changes, the fix must go to the buffer."""
    return editor_would_damage(file, buffer) and not has_unsaved_changes(file, buffer)


def fix_command(action: types.CodeAction) -> types.Command:
    return types.Command(action.title, APPLY_FIX, arguments=[action.edit])


async def apply_fix(ls: App, edit: types.WorkspaceEdit) -> None:
    """The command of a fix that the client cannot take as an edit, or that it would not save unharmed."""
    uri, edits = next(iter((edit.changes or {}).items()), ("", ()))
    file, index = ls.uris.file(uri) or "", ls.session.index
    buffer = ls.session.texts.get(file)
    if buffer is None or not must_write_to_disk(file, buffer):
        await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))
        return
    replacements = [
        (
            (one.range.start.line, one.range.start.character, one.range.end.line, one.range.end.character),
            one.new_text,
        )
        for one in edits
    ]
    try:
        edit_saved_file(index.roots[0].path if index.roots else folder_of(file), file, buffer, replacements)
    except WriteError as error:
        _show_message(
            ls, types.MessageType.Warning, [f"The fix was not applied. {error.describe(index.label)}."]
        )
    ls.session.disk_changed(Changes({file}))


HANDLERS = (
    Handler(types.WORKSPACE_WILL_RENAME_FILES, _will_rename_files, _ANY_FILE),
    Handler(types.WORKSPACE_DID_RENAME_FILES, _did_rename_files, _ANY_FILE),
    Handler("includemap/willRename", _will_rename),
    Handler("includemap/skipRename", _skip_rename),
)

"""Trimming from an editor. Our own client shows a preview; any other is asked in a message."""

import difflib
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index, inclusion_at
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_from_id, file_id
from includemap.lsp.status import ProgressReport
from includemap.refactor.trim.outcome import Texts, TrimOutcome, headline, kept_text, remarks
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.changes import Changes
from includemap.vfs.text import split_lines
from includemap.workspace.background_trim import apply_edits, check_still_proven
from includemap.workspace.buffers import editor_would_damage

TRIM_LINE = "includemap.trimLine"  # the server's command
_TRY_TO_REMOVE = "includemap.tryToRemove"  # the VS Code client's
_TITLE = "Try to Remove This Include"
_UNPROVEN = ("heavy-include", "unused-include")
_APPLY = "Apply"


def actions(app: App, index: Index, file: str, params: types.CodeActionParams) -> list[types.CodeAction]:
    """A quick fix on a heavy include, and a refactoring on any other that a build could prove."""
    inclusion = inclusion_at(index, file, params.range.start.line + 1) if file in index.scans else None
    heavy = [one for one in params.context.diagnostics if one.code in _UNPROVEN]
    kind = types.CodeActionKind.QuickFix if heavy else types.CodeActionKind.RefactorRewrite
    if not inclusion or not inclusion.directive or not is_trusted(app) or not is_maintained(index, file):
        return []
    if not (heavy or index.workspace.databases) or not any(
        kind.startswith(one) for one in params.context.only or [""]
    ):
        return []
    place = {"file": params.text_document.uri, "line": inclusion.line}
    command = types.Command(
        _TITLE, _TRY_TO_REMOVE if app.preferences.commands else TRIM_LINE, arguments=[place]
    )
    return [types.CodeAction(_TITLE, kind=kind, diagnostics=heavy or None, command=command)]


def is_trusted(app: App) -> bool:
    return app.preferences.trusted and not app.preferences.no_compiler


async def _run(app: App, file: object, line: object, edits_public: bool, token: Any) -> TrimOutcome:
    """Raises CannotRunError."""
    if line is not None and type(line) is not int:
        raise JsonRpcInvalidParams("line has the wrong type")
    if not is_trusted(app):
        raise CannotRunError("Trimming runs the build's commands, so it needs a trusted workspace")
    path, index = file_from_id(app.uris, file), await app.session.whole()
    progress = ProgressReport(app, "Trimming includes", token)
    try:
        return await app.trim.run(index, app.session.texts, path, line, edits_public, progress.report)
    finally:
        progress.end()


async def _trim(app: App, params: Any) -> Any:
    file, line, public, token = (
        getattr(params, name, None) for name in ("file", "line", "public", "workDoneToken")
    )
    try:
        outcome = app.trim.offered = await _run(app, file, line, public is True, token)
    except CannotRunError as error:
        raise request_error(error) from error
    index = app.session.index
    return {
        "summary": headline(outcome),
        "linesBefore": outcome.lines_before,
        "linesAfter": outcome.lines_after,
        "preview": _changes(app, outcome),
        "changes": _changes(app, outcome) if _editor_can_apply(app, outcome) else {},
        "kept": [
            {"reason": kept_text(index, one)}
            | {"file": file_id(app.uris, one.evidence.file) if one.evidence and one.evidence.line else None}
            | {"line": one.evidence.line if one.evidence else None}
            for one in outcome.kept
        ],
        "remarks": remarks(index, outcome),
        "sparedPublic": bool(outcome.spared_public),
    }


def _stop(app: App, params: Any) -> None:
    app.trim.stop()


async def _confirm(app: App, params: Any) -> None:
    try:
        check_still_proven(await app.session.whole(), app.session.texts, app.trim.offered)
    except CannotRunError as error:
        raise request_error(error) from error


async def _apply(app: App, params: Any) -> None:
    try:
        await _write(app, app.trim.offered)
    except CannotRunError as error:
        raise request_error(error) from error


async def _write(app: App, outcome: TrimOutcome) -> None:
    """Raises CannotRunError."""
    index, buffers = await app.session.whole(), dict(app.session.texts)
    if outcome.texts:
        await app.session.compute(lambda: apply_edits(index, buffers, outcome))
        app.session.disk_changed(Changes(set(outcome.texts)))


def _editor_can_apply(app: App, outcome: TrimOutcome) -> bool:
    """The edits are proven together, so the editor gets all or none."""
    return not any(editor_would_damage(file, app.session.texts.get(file)) for file in outcome.texts)


def request_error(error: CannotRunError) -> JsonRpcException:
    return JsonRpcException(f"{error}.", types.LSPErrorCodes.RequestFailed)


def _changes(app: App, outcome: TrimOutcome) -> dict[str, list[types.TextEdit]]:
    return {app.uris.uri(file): _text_edits(texts) for file, texts in outcome.texts.items()}


def _text_edits(texts: Texts) -> list[types.TextEdit]:
    # JSON cannot carry a stray byte. A file that has one is only previewed with these edits.
    old, new = (split_lines(text.removeprefix("\ufeff").encode(errors="replace").decode()) for text in texts)
    return [
        types.TextEdit(
            types.Range(types.Position(start, 0), types.Position(end, 0)), "".join(new[first:last])
        )
        for what, start, end, first, last in difflib.SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes()
        if what != "equal"
    ]


async def trim_line(ls: App, place: dict[str, Any]) -> None:
    try:
        outcome = await _run(ls, place.get("file"), place.get("line"), False, None)
        index = ls.session.index
        if not outcome.texts:
            reasons = [kept_text(index, one) for one in outcome.kept] or [headline(outcome)]
            ls.window_show_message(types.ShowMessageParams(types.MessageType.Info, f"{reasons[0]}."))
            return
        added = [f"{index.label(file)} gains {text}" for file, text in outcome.repairs]
        question = ". ".join([headline(outcome), *added, *remarks(index, outcome)]) + "."
        answer = await ls.window_show_message_request_async(
            types.ShowMessageRequestParams(
                types.MessageType.Info, question, [types.MessageActionItem(_APPLY)]
            )
        )
        if not answer or answer.title != _APPLY:
            return
        if _editor_can_apply(ls, outcome):
            check_still_proven(await ls.session.whole(), ls.session.texts, outcome)
            await ls.workspace_apply_edit_async(
                types.ApplyWorkspaceEditParams(types.WorkspaceEdit(_changes(ls, outcome)))
            )
        else:
            await _write(ls, outcome)
            done = "The edits were written to the files on disk. Reload those that are open."
            ls.window_show_message(types.ShowMessageParams(types.MessageType.Info, done))
    except CannotRunError as error:
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"{error}."))


HANDLERS = (
    Handler("includemap/trim", _trim),
    Handler("includemap/stopTrim", _stop),
    Handler("includemap/confirmTrim", _confirm),
    Handler("includemap/applyTrim", _apply),
)

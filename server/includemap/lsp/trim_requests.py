"""Trim and Speed Up Build from an editor. Our own client shows a preview; any other is asked in a message."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index, inclusion_at
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_from_id, file_id, strings
from includemap.lsp.status import request_progress
from includemap.refactor.trim.outcome import Texts, TrimOutcome, headline, kept_text, remarks
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.changes import Changes
from includemap.vfs.text import split_lines
from includemap.workspace.background_trim import apply_edits, check_still_proven
from includemap.workspace.buffers import editor_would_damage

if TYPE_CHECKING:
    from includemap.refactor.speedup.outcome import SpeedupOutcome

TRIM_LINE = "includemap.trimLine"  # the server's command
_TRY_TO_REMOVE = "includemap.tryToRemove"  # the VS Code client's
_TITLE = "Try to Remove This Include"
UNPROVEN_CODES = frozenset({"heavy-include", "unused-include"})  # with no safe fix, a build may prove one
_APPLY = "Apply"


def actions(app: App, index: Index, file: str, params: types.CodeActionParams) -> list[types.CodeAction]:
    """A quick fix on a heavy or unused include, and a refactoring on any other that a build could prove."""
    inclusion = inclusion_at(index, file, params.range.start.line + 1) if file in index.scans else None
    if (
        not inclusion
        or not inclusion.directive
        or app.preferences.no_compiler
        or not is_maintained(index, file)
    ):
        return []
    unproven = [one for one in params.context.diagnostics if one.code in UNPROVEN_CODES]
    kind = types.CodeActionKind.QuickFix if unproven else types.CodeActionKind.RefactorRewrite
    if not (unproven or index.workspace.databases) or not kind.startswith(tuple(params.context.only or [""])):
        return []
    place = {"file": params.text_document.uri, "line": inclusion.line}
    command = types.Command(
        _TITLE, _TRY_TO_REMOVE if app.preferences.commands else TRIM_LINE, arguments=[place]
    )
    return [types.CodeAction(_TITLE, kind=kind, diagnostics=unproven or None, command=command)]


@contextmanager
def _failing_the_request() -> Iterator[None]:
    try:
        yield
    except CannotRunError as error:
        raise JsonRpcException(f"{error}.", types.LSPErrorCodes.RequestFailed) from error


async def _run(app: App, file: object, line: object, params: Any = None) -> TrimOutcome:
    """Raises CannotRunError."""
    if line is not None and type(line) is not int:
        raise JsonRpcInvalidParams("line has the wrong type")
    if app.preferences.no_compiler:
        raise CannotRunError("Trimming runs the build's commands, so it needs a trusted workspace")
    path, index = file_from_id(app.uris, file), await app.session.whole()
    edits_public = getattr(params, "public", None) is True
    with request_progress(app, "Trimming includes", params) as progress:
        return await app.trim.run(index, app.session.texts, path, line, edits_public, progress)


async def _trim(app: App, params: Any) -> Any:
    with _failing_the_request():
        outcome = await _run(app, getattr(params, "file", None), getattr(params, "line", None), params)
    app.trim.offered = outcome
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


async def _speedup(app: App, params: Any) -> Any:
    # Imported here, so that a server that is never asked does not load the parser.
    from includemap.refactor.speedup import outcome as sped_up

    targets = strings(params, "targets")
    with _failing_the_request():
        if app.preferences.no_compiler:
            raise CannotRunError("Speed Up Build runs the build, so it needs a trusted workspace")
        index = await app.session.whole()
        with request_progress(app, "Speeding up the build", params) as progress:
            outcome = await app.trim.speed_up(index, app.session.texts, targets, progress)
    app.trim.offered_speedup = outcome
    return sped_up.as_json(index, outcome) | {
        "summary": sped_up.headline(outcome),
        "patch": outcome.patch.encode(errors="replace").decode(),  # JSON cannot carry a stray byte
        "files": list(map(app.uris.uri, outcome.texts)),
    }


def _stop(app: App, params: Any) -> None:
    app.trim.stop()


async def _confirm_trim(app: App, params: Any) -> None:
    with _failing_the_request():
        check_still_proven(await app.session.whole(), app.session.texts, app.trim.offered)


async def _apply_trim(app: App, params: Any) -> None:
    with _failing_the_request():
        await _write(app, app.trim.offered)


async def _apply_speedup(app: App, params: Any) -> None:
    with _failing_the_request():
        if not (outcome := app.trim.offered_speedup) or not outcome.texts:
            raise CannotRunError("No patch is waiting. Run Speed Up Build first")
        await _write(app, outcome)
    app.trim.offered_speedup = None


async def _write(app: App, outcome: "TrimOutcome | SpeedupOutcome") -> None:
    """Raises CannotRunError."""
    index, buffers = await app.session.whole(), dict(app.session.texts)
    if outcome.texts:
        await app.session.compute(lambda: apply_edits(index, buffers, outcome))
        app.session.disk_changed(Changes(set(outcome.texts)))


def _editor_can_apply(app: App, outcome: TrimOutcome) -> bool:
    """The edits are proven together, so the editor gets all or none."""
    return not any(editor_would_damage(file, app.session.texts.get(file)) for file in outcome.texts)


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
        outcome = await _run(ls, place.get("file"), place.get("line"))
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
    Handler("includemap/confirmTrim", _confirm_trim),
    Handler("includemap/applyTrim", _apply_trim),
    Handler("includemap/speedup", _speedup),
    Handler("includemap/stopSpeedup", _stop),
    Handler("includemap/applySpeedup", _apply_speedup),
)

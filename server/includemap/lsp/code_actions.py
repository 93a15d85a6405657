"""Quick fixes, and the source actions that apply all the safe ones of a file."""

from functools import partial
from typing import TYPE_CHECKING

from lsprotocol import types

from includemap.checks.runner import FIXABLE_CODES, check_file, fixes_for
from includemap.checks.selection import ON_REQUEST, Selection
from includemap.cpp.scanner import scan
from includemap.index.snapshot import inclusion_at
from includemap.lsp import edit_requests, trim_requests
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import text_edit
from includemap.lsp.diagnostics import diagnostic, wants_names, with_name_findings
from includemap.lsp.protocol import supports_code_action_literals
from includemap.refactor.fixer import combined
from includemap.vfs.file_kinds import is_unit
from includemap.workspace.fixes import compute_fixes
from includemap.workspace.live_names import OpenFile

if TYPE_CHECKING:
    from includemap.workspace.name_store import NameStore

FIX_ALL = "source.fixAll.includemap"
# Not below `source.fixAll`: an include that was typed a moment ago is unused until its first use is typed too.
FIX_HINTS_TOO = "source.fixIncludes.includemap"
_TITLES = {FIX_ALL: "Fix all include problems", FIX_HINTS_TOO: "Fix all include problems and hints"}
_NARROW = "Try to Narrow This Include"


async def _code_action(
    app: App, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command]:
    file = app.uris.file(params.text_document.uri) or ""
    actions = await _line_actions(app, file, params)
    for kind in _TITLES:
        actions += await _fix_all(app, file, params, kind) if _wants_source_action(app, params, kind) else []
    if supports_code_action_literals(app.client_capabilities):
        return actions
    return [action.command or edit_requests.fix_command(action) for action in actions]


def _is_asked_for(params: types.CodeActionParams, kind: str) -> bool:
    return any(f"{kind}.".startswith(f"{one}.") for one in params.context.only or ())


def _wants_source_action(app: App, params: types.CodeActionParams, kind: str) -> bool:
    """They are too slow for each move of the cursor. Some editors have one menu for all kinds, and VS Code has not."""
    is_menu = params.context.trigger_kind == types.CodeActionTriggerKind.Invoked and not params.context.only
    return _is_asked_for(params, kind) or (is_menu and not app.preferences.commands)


async def _line_actions(app: App, file: str, params: types.CodeActionParams) -> list[types.CodeAction]:
    index, text = await app.session.current(), app.session.texts.get(file)
    is_wanted = not params.context.only or _is_asked_for(params, types.CodeActionKind.QuickFix.value)
    if not index.whole or text is None or not is_wanted:
        return trim_requests.actions(app, index, file, params)
    names = await app.names.current_for(file) if wants_names(index, file) else OpenFile()
    findings = with_name_findings(await app.session.compute(partial(check_file, index, file)), names, text)
    findings = [
        one
        for one in findings
        if params.range.start.line < (one.place.line or 0) <= params.range.end.line + 1
    ]
    if codes := ON_REQUEST.intersection(one.code for one in findings):
        # Whether a header's line can go depends on the files that read it.
        index = await app.names.of([file], removals="unused-include" in codes)
    if app.session.texts.get(file) is not text:
        return []
    fixes = await app.session.compute(lambda: [(one, fixes_for(index, one, text)) for one in findings])
    actions = [
        types.CodeAction(
            fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic(app.uris, index, finding, text)],
            is_preferred=fix.preferred,
            edit=types.WorkspaceEdit({params.text_document.uri: [text_edit(fix.edit, text)]}),
        )
        for finding, own in fixes
        for fix in own
    ]
    if actions and edit_requests.must_write_to_disk(file, text):
        for action in actions:
            action.command, action.edit = edit_requests.fix_command(action), None
    unproven = [
        diagnostic(app.uris, index, finding, text)
        for finding, own in fixes
        if finding.code in trim_requests.UNPROVEN_CODES
        and finding.place.line == params.range.start.line + 1
        and not any(fix.is_safe for fix in own)
    ]
    inclusion = inclusion_at(index, file, params.range.start.line + 1)
    is_umbrella = inclusion is not None and inclusion.spelling in names.library_umbrellas
    if not unproven and not is_umbrella:
        return actions or trim_requests.actions(app, index, file, params)
    # A client does not send back the diagnostics that it hides.
    context = types.CodeActionContext(unproven)
    trials = trim_requests.actions(
        app, index, file, types.CodeActionParams(params.text_document, params.range, context)
    )
    for trial in trials:
        trial.kind, trial.title = types.CodeActionKind.QuickFix, _NARROW if is_umbrella else trial.title
    return [*trials, *actions]


async def _fix_all(app: App, file: str, params: types.CodeActionParams, kind: str) -> list[types.CodeAction]:
    """Saving waits for the answer, so it does not wait for the first index."""
    is_on_save = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    index = await app.session.current()
    index = await app.session.whole() if index.whole or not is_on_save else index
    text = app.session.texts.get(file)
    if not index.whole or text is None:
        return []
    codes_on = set(FIXABLE_CODES) - index.settings_for(file).codes_off
    selection = Selection.of(codes_on if kind == FIX_HINTS_TOO else ())

    buffers = dict(app.session.texts)

    def edits(names: "NameStore | None" = None) -> list[types.TextEdit]:
        if scan(text, not is_unit(file)) != index.scans.get(file):
            return []  # it was edited just now
        fixed = compute_fixes(app.session.indexer, index, [file], selection, lambda _: text, names, buffers)
        return [text_edit(one, text) for one in combined(text, [one.fix.edit for one in fixed.applied])]

    changes = await (app.names.run(edits) if selection.name_codes(index) else app.session.compute(edits))
    if not changes or app.session.texts.get(file) is not text:
        return []
    action = types.CodeAction(
        _TITLES[kind], kind, edit=types.WorkspaceEdit({params.text_document.uri: changes})
    )
    if edit_requests.must_write_to_disk(file, text):
        if is_on_save:
            return []  # the editor is about to write the file too
        action.command, action.edit = edit_requests.fix_command(action), None
    return [action]


_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite, FIX_ALL, FIX_HINTS_TOO]
HANDLERS = (Handler(types.TEXT_DOCUMENT_CODE_ACTION, _code_action, types.CodeActionOptions(_KINDS)),)

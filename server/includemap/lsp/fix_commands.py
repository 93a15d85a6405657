"""Quick fixes as commands, for a client that cannot take a code action with its edit."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

APPLY_FIX = "includemap.applyFix"


def takes_literals(client: types.ClientCapabilities) -> bool:
    able = client.text_document and client.text_document.code_action
    return bool(able and able.code_action_literal_support)


def for_client(
    client: types.ClientCapabilities, actions: list[types.CodeAction]
) -> list[types.CodeAction] | list[types.Command]:
    if takes_literals(client):
        return actions
    return [
        action.command or types.Command(action.title, APPLY_FIX, arguments=[action.edit])
        for action in actions
    ]


async def apply_fix(ls: LanguageServer, edit: types.WorkspaceEdit) -> None:
    await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))

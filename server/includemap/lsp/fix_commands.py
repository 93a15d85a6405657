"""Whether a client can take a code action with its edit. One that cannot gets each fix as a command."""

from lsprotocol import types


def takes_literals(client: types.ClientCapabilities) -> bool:
    able = client.text_document and client.text_document.code_action
    return bool(able and able.code_action_literal_support)

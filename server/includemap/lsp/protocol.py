"""pygls's message handling, changed where its defaults do not suit a server that runs for days."""

from collections.abc import Callable, Generator
from typing import Any, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

_CUSTOM_PREFIX = "includemap/"
_REFUSED = "$/includemap/refused"


def supports_code_action_literals(client: types.ClientCapabilities) -> bool:
    """Whether a client can take a code action with its edit. One that cannot gets each fix as a command."""
    capability = client.text_document and client.text_document.code_action
    return bool(capability and capability.code_action_literal_support)


class Protocol(LanguageServerProtocol):
    is_initialized = False
    is_shut_down = False
    on_message: Callable[[], None] | None = None
    sends_custom_notifications = True

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        # Scans hold UTF-16 columns, which every client must accept, so no file is read to answer.
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        if not supports_code_action_literals(params.capabilities):
            result.capabilities.code_action_provider = True
        self.is_initialized = True
        return result

    @lsp_method(types.SHUTDOWN)
    def lsp_shutdown(self, *_: object) -> None:  # type: ignore[override]
        """pygls's own handler would leave later requests without a reply."""
        self.is_shut_down = True

    def notify(self, method: str, params: Any | None = None) -> None:
        if self.sends_custom_notifications or not method.startswith(_CUSTOM_PREFIX):
            super().notify(method, params)

    def handle_message(self, message: Any) -> None:
        if self.on_message and hasattr(message, "method"):
            self.on_message()
        super().handle_message(message)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Gives a malformed or untimely request an error reply. pygls would never answer it."""
        if not data.keys() >= {"jsonrpc", "id", "method"}:
            return super().structure_message(data)
        if str(data["method"]).startswith(_CUSTOM_PREFIX):
            data.setdefault("params", {})
        try:
            if self.is_shut_down:
                raise JsonRpcInvalidRequest("the server has been shut down")
            if not self.is_initialized and data["method"] != types.INITIALIZE:
                raise JsonRpcServerNotInitialized
            return super().structure_message(data)
        except JsonRpcException as error:
            return JsonRPCRequestMessage(data["id"], _REFUSED, data["jsonrpc"], error)

    @lsp_method(_REFUSED)
    def refuse(self, error: JsonRpcException) -> NoReturn:
        raise error

    # pygls's own three are generators, and it keeps a future for each call of one, for ever.
    # They also keep a copy of each document, which the session has already.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

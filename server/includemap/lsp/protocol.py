"""Where pygls's defaults do not suit a server that runs for days."""

from collections.abc import Generator
from typing import Any, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

_UNREADABLE = "$/includemap/unreadable"


class Protocol(LanguageServerProtocol):
    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        # Scans hold UTF-16 columns, which every client must accept, so no file is read to answer.
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        return result

    def structure_message(self, data: dict[str, Any]) -> Any:
        """A request that cannot be read becomes one that fails. pygls would leave it waiting for ever."""
        if "jsonrpc" in data and str(data.get("method", "")).startswith("includemap/"):
            data.setdefault("params", {})
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" not in data or "method" not in data:
                raise
            return JsonRPCRequestMessage(data["id"], _UNREADABLE, data["jsonrpc"], error)

    @lsp_method(_UNREADABLE)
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

"""Where pygls's defaults do not suit a server that runs for days."""

from collections.abc import Generator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

_MOST_FINISHED = 256


class Protocol(LanguageServerProtocol):
    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        # Scans hold UTF-16 columns, which every client must accept, so no file is read to answer.
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        return result

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answers a request that cannot be read, which pygls would leave waiting for ever."""
        if "jsonrpc" in data and str(data.get("method", "")).startswith("includemap/"):
            data.setdefault("params", {})
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def handle_message(self, message: Any) -> None:
        if isinstance(message, types.HoverRequest) and not self._shutdown:
            # pygls tells a request from a notification by structural typing, a tenth of a hover's time.
            self._handle_request(message.id, message.method, message.params)
            return
        super().handle_message(message)
        # pygls keeps the future of every notification, and with it the text of every edit.
        if len(self._request_futures) > _MOST_FINISHED:
            for key in [key for key, future in self._request_futures.items() if future.done()]:
                del self._request_futures[key]

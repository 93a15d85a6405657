"""Runs a real LSP session on the example project, and prints what an editor would show."""

import asyncio
import sys
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.lsp.client import LanguageClient

PROJECT = Path(__file__).resolve().parent / "weather-station"
FILES = ("app/main.cpp", "include/station/sensors/bus.hpp", "src/storage/history.cpp")


def place(uri: str, position: types.Position) -> str:
    return f"{unquote(uri.removeprefix(PROJECT.as_uri() + '/'))}:{position.line + 1}"


def cursor(file: str, text: str) -> tuple[types.TextDocumentIdentifier, types.Position]:
    lines = (PROJECT / file).read_text().splitlines()
    line = next(number for number, source in enumerate(lines) if text in source)
    print(f"{file}:{line + 1}: {lines[line]}")
    return types.TextDocumentIdentifier((PROJECT / file).as_uri()), types.Position(line, 12)


async def main() -> None:
    client = LanguageClient("demo", "1")
    published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    for ignored in (types.WINDOW_LOG_MESSAGE, "includemap/status"):
        client.feature(ignored)(lambda params: None)
    await client.start_io(sys.executable, "-m", "includemap", "serve")
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=PROJECT.as_uri())
    )
    client.initialized(types.InitializedParams())

    print("Warnings")
    for file in FILES:
        item = types.TextDocumentItem((PROJECT / file).as_uri(), "cpp", 1, (PROJECT / file).read_text())
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        report = await published.get()
        for one in report.diagnostics:
            print(f"    {place(report.uri, one.range.start)}: {one.message} [{one.code}]")

    print("\nCostliest includes")
    costliest = await client.protocol.send_request_async("includemap/costliest", {"limit": 3})
    for one in costliest.includes:
        print(f"    {one.share:5.1%}  {one.file.path}:{one.line}: {one.written}")

    for header in ("barometer.hpp", "<iostream>"):
        print("\nHover on ", end="")
        hover = await client.text_document_hover_async(types.HoverParams(*cursor(FILES[0], header)))
        assert hover and isinstance(hover.contents, types.MarkupContent)
        print(*(f"    {line}" for line in hover.contents.value.splitlines()), sep="\n")

    print("\nGo to includer on ", end="")
    params = types.ReferenceParams(types.ReferenceContext(False), *cursor(FILES[0], "history.hpp"))
    for includer in await client.text_document_references_async(params) or ():
        print(f"    {place(includer.uri, includer.range.start)}")

    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


if __name__ == "__main__":
    asyncio.run(asyncio.wait_for(main(), 60))

"""`includemap serve`."""

import asyncio
import logging
import os
import sys
import threading
from typing import NoReturn

from pygls.io_ import StdoutWriter, run_async

from includemap.lsp import call_hierarchy, document_requests, extensions, lifecycle
from includemap.lsp.app import App


def _assembled() -> App:
    app = App()
    for module in (lifecycle, document_requests, call_hierarchy, extensions):
        for method, function, options in module.HANDLERS:
            app.feature(method, options)(function)
    return app


async def _converse(app: App) -> None:
    """pygls's own reader changes threads for every header line, which doubles the time of a hover."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()

    def feed() -> None:
        if data := os.read(sys.stdin.fileno(), 1 << 16):
            reader.feed_data(data)
        else:
            reader.feed_eof()

    loop.add_reader(sys.stdin, feed)
    app.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    await run_async(threading.Event(), reader, app.protocol, error_handler=app.report_server_error)


def serve() -> NoReturn:
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="%(levelname)s %(name)s: %(message)s")
    # A request changes threads several times, and waits this long at each while the index is built.
    sys.setswitchinterval(0.001)
    app, code = _assembled(), 0
    try:
        if os.name == "nt" or os.path.isfile("/dev/stdin"):  # an event loop cannot wait on these
            app.start_io()
        else:
            asyncio.run(_converse(app))
    except SystemExit as request:
        code = int(bool(request.code))
    except (OSError, EOFError, KeyboardInterrupt):
        pass
    app.end(code)

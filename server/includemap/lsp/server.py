"""`includemap serve`."""

import asyncio
import contextlib
import logging
import sys
import threading
from typing import NoReturn

from pygls.io_ import run_async

from includemap.lsp import (
    architecture_requests,
    call_hierarchy,
    document_requests,
    extensions,
    lifecycle,
    trim_requests,
)
from includemap.lsp.app import App
from includemap.lsp.fix_commands import APPLY_FIX, apply_fix
from includemap.lsp.pipes import Pipes


def _assembled() -> App:
    app = App()
    for module in (
        lifecycle,
        document_requests,
        call_hierarchy,
        extensions,
        architecture_requests,
        trim_requests,
    ):
        for method, function, options in module.HANDLERS:
            app.feature(method, options)(function)
    app.command(APPLY_FIX)(apply_fix)
    app.command(trim_requests.TRIM_LINE)(trim_requests.trim_line)
    return app


async def _converse(app: App) -> None:
    pipes = Pipes(on_broken=lambda: app.end(1))
    app.protocol.set_writer(pipes)
    await run_async(threading.Event(), pipes.reader(), app.protocol, error_handler=app.report_server_error)
    app.end(0)  # here, since leaving the loop would wait for the work under way


def serve() -> NoReturn:
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="%(levelname)s %(name)s: %(message)s")
    # A request changes threads several times, and waits this long at each while the index is built.
    sys.setswitchinterval(0.001)
    app = _assembled()
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        asyncio.run(_converse(app))
    app.end(0)

"""Registers the handlers, and serves the editor's messages until its input closes."""

import asyncio
import contextlib
import threading
from typing import NoReturn

from pygls.io_ import run_async

from includemap.lsp import (
    architecture_requests,
    call_hierarchy,
    code_actions,
    document_requests,
    edit_requests,
    extensions,
    notifications,
    trim_requests,
)
from includemap.lsp.app import App
from includemap.lsp.pipes import Pipes
from includemap.workspace.indexer import HeadStart


def _create_app(head_start: HeadStart | None) -> App:
    app = App(head_start)
    for module in (
        notifications,
        document_requests,
        code_actions,
        edit_requests,
        call_hierarchy,
        extensions,
        architecture_requests,
        trim_requests,
    ):
        for method, function, options in module.HANDLERS:
            app.feature(method, options)(function)
    app.command(edit_requests.APPLY_FIX)(edit_requests.apply_fix)
    app.command(trim_requests.TRIM_LINE)(trim_requests.trim_line)
    return app


async def _listen(app: App, pipes: Pipes) -> None:
    pipes.on_broken = lambda: app.exit(1)
    app.protocol.set_writer(pipes)
    await run_async(threading.Event(), pipes.reader(), app.protocol, error_handler=app.report_server_error)
    app.exit(0)  # here, since leaving the loop would wait for the work under way


def run(pipes: Pipes, head_start: HeadStart | None) -> NoReturn:
    app = _create_app(head_start)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        asyncio.run(_listen(app, pipes))
    app.exit(0)

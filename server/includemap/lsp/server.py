"""`includemap serve`."""

import logging
import os
import sys
from typing import NoReturn

# Importing these registers their handlers.
from includemap.lsp import call_hierarchy, editing, lifecycle, requests  # noqa: F401
from includemap.lsp.app import app


def serve() -> NoReturn:
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="%(levelname)s %(name)s: %(message)s")
    # A request changes threads several times, and waits this long at each while the index is built.
    sys.setswitchinterval(0.001)
    app.start_io()
    sys.stderr.flush()
    # The editor has gone. Indexing that is still under way must not keep the process alive.
    os._exit(0)

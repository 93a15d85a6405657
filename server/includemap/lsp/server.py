"""`includemap serve`. Importing pygls takes half a second, so indexing starts first and runs beside the import."""

import json
import logging
import sys
from typing import NoReturn

from includemap.lsp.pipes import Pipes
from includemap.lsp.preferences import Preferences
from includemap.lsp.uris import Uris
from includemap.workspace.indexer import HeadStart, Indexer

_CRAWL_WAIT_SECONDS = 1.0


def _indexer_for(message: bytes) -> Indexer | None:
    """None unless it is an `initialize` request with roots. pygls reports a malformed one later."""
    uris = Uris()
    try:
        request = json.loads(message)
        params = request["params"] if request["method"] == "initialize" else {}
        folders = [folder["uri"] for folder in params.get("workspaceFolders") or ()]
        uris.set_roots(folders or [params.get("rootUri") or ""])
        options = Preferences().updated(params.get("initializationOptions")).options(uris)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return Indexer(uris.roots, options) if uris.roots else None


def head_start_for(first_message: bytes) -> HeadStart | None:
    indexer = _indexer_for(first_message)
    if not indexer or indexer.has_cache():  # a cached index needs no worker processes
        return None
    head_start = HeadStart(indexer)
    # The crawl goes first: beside an import, it would wait for the GIL after each system call.
    head_start.crawled.wait(_CRAWL_WAIT_SECONDS)
    return head_start


def serve() -> NoReturn:
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="%(levelname)s %(name)s: %(message)s")
    # While the index is built, a request waits this long for the GIL each time it changes threads.
    sys.setswitchinterval(0.001)
    pipes = Pipes()
    try:
        head_start = head_start_for(pipes.peek())
    except KeyboardInterrupt:
        sys.exit(0)
    from includemap.lsp import main_loop

    main_loop.run(pipes, head_start)

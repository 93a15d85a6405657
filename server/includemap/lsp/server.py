"""`includemap serve`. Importing pygls keeps one core busy for a while, so a first index is begun ahead of that."""

import json
import logging
import sys
from typing import NoReturn

from includemap.lsp.app import Preferences
from includemap.lsp.pipes import Pipes
from includemap.lsp.uris import Uris
from includemap.workspace.indexer import HeadStart, Indexer

_CRAWL_WAIT_SECONDS = 1.0


def _indexer_for(message: bytes) -> Indexer | None:
    """None unless it is an `initialize` request with roots. What is wrong with it is for pygls to say."""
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
    if not indexer or indexer.has_cache():  # which leaves nothing for other cores to do
        return None
    head_start = HeadStart(indexer)
    # A crawl is many system calls, and beside an import it would wait for its turn after each.
    head_start.crawled.wait(_CRAWL_WAIT_SECONDS)
    return head_start


def serve() -> NoReturn:
    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="%(levelname)s %(name)s: %(message)s")
    # A request changes threads several times, and waits this long at each while the index is built.
    sys.setswitchinterval(0.001)
    pipes = Pipes()
    try:
        head_start = head_start_for(pipes.peek())
    except KeyboardInterrupt:
        sys.exit(0)
    from includemap.lsp.conversation import converse

    converse(pipes, head_start)

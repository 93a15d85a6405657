"""A first load that begins before there is a session to take it."""

import queue
import threading

from includemap.base.progress import Progress
from includemap.index.snapshot import Index
from includemap.workspace.indexer import Early, Indexer


class HeadStart:
    """Nothing watches the disk yet, so whoever takes the index must look at the disk again."""

    def __init__(self, indexer: Indexer) -> None:
        self.indexer = indexer
        self.crawled = threading.Event()  # also set if the load fails
        self._is_taken = threading.Event()
        self._news: queue.SimpleQueue[tuple[str, int, int] | Index | Exception] = queue.SimpleQueue()
        threading.Thread(target=self._load, name="head start", daemon=True).start()

    def _load(self) -> None:
        try:
            self._offer(self.indexer.load(self._report, self._offer))
        except Exception as error:
            self._offer(error)

    def _report(self, what: str, done: int, total: int) -> None:
        self._news.put((what, done, total))
        # Workers have their jobs by now. Taking in more results would only slow the server's own start.
        if done:
            self._is_taken.wait()

    def _offer(self, result: Index | Exception) -> None:
        self._news.put(result)
        self.crawled.set()

    def finish(self, progress: Progress, early: Early) -> Index:
        """In place of `Indexer.load`, once."""
        self._is_taken.set()
        while True:
            match self._news.get():
                case Index(whole=True) as index:
                    return index
                case Index() as index:
                    early(index)
                case Exception() as error:
                    raise error
                case (what, done, total):
                    progress(what, done, total)

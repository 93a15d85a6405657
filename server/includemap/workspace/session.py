"""The live index: open buffers over the disk, kept current without ever blocking the event loop.

Two threads feed it. One applies edits, which take milliseconds. The other reads the disk, which
may take seconds; edits made meanwhile are laid over its result before that is used.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from includemap.base.file_kinds import is_unit
from includemap.index.snapshot import Index
from includemap.scan.directives import Scan
from includemap.scan.scanner import scan
from includemap.workspace.indexer import Workspace
from includemap.workspace.scan_store import Progress

_Result = TypeVar("_Result")
_QUIET_SECONDS = 0.1  # a batch of file events ends after a pause this long
_LONGEST_BATCH_SECONDS = 3.0
_CRAWL_WAIT_SECONDS = 1.0
_PAUSE_SECONDS = 0.3

log = logging.getLogger(__name__)


class Session:
    def __init__(self, workspace: Workspace, progress: Progress, on_index: Callable[[bool], None]) -> None:
        """`on_index` is called after each change, with whether the disk was read for it."""
        self.workspace = workspace
        self.index = workspace.empty()
        self.texts: dict[str, str] = {}  # of the open files, the last edited last
        self.failure = ""  # why the last reading of the disk failed
        self._progress = progress
        self._on_index = on_index
        self._loop = asyncio.get_running_loop()
        self._editing = ThreadPoolExecutor(1, "edits")
        self._reading = ThreadPoolExecutor(1, "disk")
        self._querying = ThreadPoolExecutor(4, "queries")
        self._tasks: set[asyncio.Task[None]] = set()
        self._scanned: dict[str, tuple[str, Scan]] = {}
        self._from_disk: Index | None = None
        self._unapplied = False
        self._applied = asyncio.Event()
        self._applied.set()
        self._crawled = asyncio.Event()
        self._up_to_date = asyncio.Event()
        self._rewritten: set[str] = set()
        self._must_crawl = True
        self._last_event = 0.0
        self._pause: asyncio.Task[None] | None = None
        self.start(self._read_disk())

    def start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed", exc_info=error)

    async def compute(self, work: Callable[[], _Result]) -> _Result:
        """Runs a query that may be slow away from the event loop."""
        return await self._loop.run_in_executor(self._querying, work)

    async def current(self) -> Index:
        """The index with every edit so far. It may be partial."""
        if not self._crawled.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._crawled.wait(), _CRAWL_WAIT_SECONDS)
        await self._applied.wait()
        return self.index

    async def knowing(self, file: str) -> Index:
        """The current index, or the whole one if the file is not open and so not in a partial one."""
        index = await self.current()
        return index if index.whole or not file or file in index.scans else await self.whole()

    async def whole(self) -> Index:
        """The index with every edit and every change on disk so far."""
        await self._up_to_date.wait()
        await self._applied.wait()
        return self.index

    @property
    def settled(self) -> Index | None:
        """The index, if it is whole and has every edit so far."""
        return self.index if self.index.whole and self._applied.is_set() else None

    @property
    def is_reading(self) -> bool:
        return not self._up_to_date.is_set()

    def edited(self, file: str, text: str | None) -> None:
        """None closes the buffer."""
        self.texts.pop(file, None)
        if text is not None:
            self.texts[file] = text
        self._apply_soon()

    def disk_changed(self, rewritten: str | None = None) -> None:
        """`rewritten` is an indexed file whose text alone changed. Without it, anything may have."""
        if rewritten:
            self._rewritten.add(rewritten)
        else:
            self._must_crawl = True
        self._last_event = time.monotonic()
        if self._up_to_date.is_set():
            self._up_to_date.clear()
            self.start(self._read_disk())

    def _apply_soon(self, from_disk: Index | None = None) -> None:
        self._from_disk = from_disk or self._from_disk
        self._unapplied = True
        if self._applied.is_set():
            self._applied.clear()
            self.start(self._apply())

    async def _apply(self) -> None:
        try:
            while self._unapplied:
                base, self._from_disk, self._unapplied = self._from_disk or self.index, None, False
                self.index = await self._loop.run_in_executor(
                    self._editing, self._overlaid, base, dict(self.texts)
                )
        finally:
            self._applied.set()
        self._on_index(False)
        if self._pause:
            self._pause.cancel()
        self._pause = self.start(self._count_rebuilds())

    async def _count_rebuilds(self) -> None:
        """In a pause of the typing, so that a hover need not walk the graph."""
        await asyncio.sleep(_PAUSE_SECONDS)
        if self.index.whole and not self.is_reading:
            await self._loop.run_in_executor(self._reading, self.index.graph.count_all_rebuilds)

    def _overlaid(self, index: Index, texts: dict[str, str]) -> Index:
        known = self._scanned
        self._scanned = {
            file: known[file]
            if file in known and known[file][0] is text
            else (text, scan(text, not is_unit(file)))
            for file, text in texts.items()
        }
        return self.workspace.with_buffers(
            index, {file: scanned for file, (_, scanned) in self._scanned.items()}
        )

    async def _read_disk(self) -> None:
        while self._must_crawl or self._rewritten:
            deadline = time.monotonic() + _LONGEST_BATCH_SECONDS
            while (wait := min(self._last_event + _QUIET_SECONDS, deadline) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            crawl, rewritten = self._must_crawl, self._rewritten
            self._must_crawl, self._rewritten = False, set()
            try:
                reading = self._loop.run_in_executor(self._reading, self._read, crawl, rewritten)
                # Its early index and progress must come first, even if it is done before we wait.
                await asyncio.sleep(0)
                self._apply_soon(await reading)
                self.failure = ""
            except Exception as error:
                log.exception("Indexing failed")
                self.failure = f"Indexing failed: {error!r}"
            self._crawled.set()
            await self._applied.wait()
            if self._must_crawl or self._rewritten:
                self._on_index(True)
        self._up_to_date.set()
        self._on_index(True)
        if self.index.whole:
            await self._loop.run_in_executor(self._reading, self._save_cache)

    def _save_cache(self) -> None:
        self.index.graph.count_all_rebuilds()
        self.workspace.save_cache(self.index)

    def _read(self, crawl: bool, rewritten: set[str]) -> Index:
        index = self.index
        if not index.whole:
            return self.workspace.load(None, self._report, self._offer_early)
        return self.workspace.load(index, self._report) if crawl else self.workspace.reread(index, rewritten)

    def _report(self, what: str, done: int, total: int) -> None:
        self._loop.call_soon_threadsafe(self._progress, what, done, total)

    def _offer_early(self, index: Index) -> None:
        self._loop.call_soon_threadsafe(self._apply_soon, index)
        self._loop.call_soon_threadsafe(self._crawled.set)

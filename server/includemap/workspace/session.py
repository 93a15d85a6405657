"""The live index: open buffers over the disk, kept current without ever blocking the event loop.

Two threads feed it. One applies edits, which take milliseconds. The other reads the disk, which
may take seconds; edits made meanwhile are laid over its result before that is used.
"""

import asyncio
import concurrent.futures
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from includemap.base.file_kinds import is_unit
from includemap.base.progress import Progress, no_progress
from includemap.index.build_view import BuildView
from includemap.index.inputs import Named
from includemap.index.snapshot import Index
from includemap.scan.file_scan import Scan
from includemap.scan.scanner import scan
from includemap.workspace.changes import Changes
from includemap.workspace.head_start import HeadStart
from includemap.workspace.indexer import Indexer
from includemap.workspace.options import Options
from includemap.workspace.pricing.pricer import Pricer

_Result = TypeVar("_Result")
_QUIET_SECONDS = 0.1  # a batch of file events ends after a pause this long, or when a request waits for it
_LONGEST_BATCH_SECONDS = 3.0
_CRAWL_WAIT_SECONDS = 1.0
_PAUSE_SECONDS = 0.3
_SAVE_WAIT_SECONDS = 20.0

log = logging.getLogger(__name__)


@dataclass
class _Batch:
    changes: Changes = field(default_factory=Changes)
    last_event: float = 0.0
    awaited: asyncio.Event = field(default_factory=asyncio.Event)
    taken_in: asyncio.Event = field(default_factory=asyncio.Event)

    async def gathered(self) -> None:
        deadline = time.monotonic() + _LONGEST_BATCH_SECONDS
        while not self.awaited.is_set():
            wait = min(self.last_event + _QUIET_SECONDS, deadline) - time.monotonic()
            if wait <= 0:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.awaited.wait(), wait)


class Session:
    def __init__(
        self,
        indexer: Indexer,
        progress: Progress,
        on_index: Callable[[bool], None],
        on_view: Callable[[], None] = lambda: None,
        head_start: HeadStart | None = None,
    ) -> None:
        """`on_index` is called after each change, with whether the disk was read for it, and `on_view` for new costs."""
        self.indexer = indexer
        self.index = self._linked = indexer.empty()  # with and without the build view
        self.pricer = Pricer(self._priced, self._macros_named)
        self._named: Named = {}
        self.texts: dict[str, str] = {}  # of the open files, the last edited last
        self.failure = ""  # why the last reading of the disk failed
        self.is_reading = True  # since a reading began that reports its progress
        self._head_start = head_start  # of this indexer, until it is taken
        self._progress = progress
        self._on_index = on_index
        self._on_view = on_view
        self._loop = asyncio.get_running_loop()
        self._editing = ThreadPoolExecutor(1, "edits")
        self._reading = ThreadPoolExecutor(1, "disk")
        self._querying = ThreadPoolExecutor(4, "queries")
        self._idling = ThreadPoolExecutor(1, "idle")  # for work that nobody waits for
        self._tasks: set[asyncio.Task[None]] = set()
        self._scanned: dict[str, tuple[str, Scan]] = {}
        self._from_disk: Index | None = None
        self._unapplied = False
        self._applied = asyncio.Event()
        self._applied.set()
        self._crawled = asyncio.Event()
        self._gathering: _Batch | None = None
        self._last_batch: _Batch | None = None  # the newest that has not been taken in
        self._pause: asyncio.Task[None] | None = None
        self._saving: list[concurrent.futures.Future[None]] = []
        self.disk_changed(Changes(anywhere=not head_start), at_once=True)
        self.start(self.pricer.run())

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

    async def compute_long(
        self, work: Callable[[Progress], _Result], progress: Progress = no_progress
    ) -> _Result:
        """The same for a query that reports its progress. If the caller is cancelled, it ends at its next report."""
        cancelled, shown = threading.Event(), ("", -1)

        def report(what: str, done: int, total: int) -> None:
            nonlocal shown
            if cancelled.is_set():
                raise InterruptedError
            if shown != (step := (what, 100 * done // max(1, total))):
                shown = step
                self._loop.call_soon_threadsafe(progress, what, done, total)

        try:
            return await self.compute(lambda: work(report))
        finally:
            cancelled.set()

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
        """The index with every edit and every file event so far. Later events are not waited for."""
        await self._applied.wait()
        if batch := self._last_batch:
            batch.awaited.set()
            await batch.taken_in.wait()
            await self._applied.wait()
        return self.index

    async def priced(self, file: str, is_urgent: bool = False) -> Index:
        """The index as it is now, with the costs of the file's includes if those come soon enough."""
        await self.pricer.priced(file, is_urgent)
        return self.index

    async def weighed(self, progress: Progress = no_progress) -> Index:
        """The whole index with the whole build's figures."""
        await self.whole()
        await self.pricer.weighed(progress)
        await self._applied.wait()
        return self.index

    def _priced(self, view: BuildView) -> None:
        self.index = self._linked.with_build(view)
        self._on_view()

    def _macros_named(self, named: Named) -> None:
        if named != self._named:
            self._named = named
            self._apply_soon()

    def edited(self, file: str, text: str | None) -> None:
        """None closes the buffer."""
        self.texts.pop(file, None)
        if text is not None:
            self.texts[file] = text
        self._apply_soon()

    def disk_changed(self, changes: Changes, at_once: bool = False) -> None:
        if not self._gathering:
            self._gathering = _Batch()
            self.start(self._take_in(self._gathering, after=self._last_batch))
            self._last_batch = self._gathering
        self._gathering.changes.add(changes)
        self._gathering.last_event = time.monotonic()
        if at_once:
            self._gathering.awaited.set()

    def opened(self, file: str) -> None:
        """A file that the index does not know may be one that no event has told of."""
        table = self.index.survey.table
        if table.covers(file) and file not in table.files:
            self.disk_changed(Changes({file}))

    def set_roots(self, roots: Iterable[str]) -> None:
        self.indexer.roots = tuple(roots)
        self.disk_changed(Changes(outside=True))

    def set_options(self, options: Options) -> None:
        self.indexer.options = options
        self.disk_changed(Changes(outside=True))

    def finish_saving(self) -> None:
        """For any thread, before the process ends."""
        self.pricer.save()
        concurrent.futures.wait(self._saving, _SAVE_WAIT_SECONDS)

    def _apply_soon(self, from_disk: Index | None = None) -> None:
        self._from_disk = from_disk or self._from_disk
        self._unapplied = True
        if self._applied.is_set():
            self._applied.clear()
            self.start(self._apply())

    async def _apply(self) -> None:
        try:
            while self._unapplied:
                base, self._from_disk, self._unapplied = self._from_disk or self._linked, None, False
                texts = dict(self.texts)
                linked = await self._loop.run_in_executor(self._editing, self._overlaid, base, texts)
                if linked is not self._linked:
                    self._linked, self.index = linked, linked.with_build(self.pricer.view)
                self.pricer.follow(linked, texts)
            self._catch_up()
        finally:
            self._applied.set()
        self._on_index(False)
        if self._pause:
            self._pause.cancel()
        self._pause = self.start(self._count_rebuilds())

    def _catch_up(self) -> None:
        if self.indexer.may_have_overlooked(self.index):
            self.disk_changed(Changes(), at_once=True)

    async def _count_rebuilds(self) -> None:
        """In a pause of the typing, so that a hover need not walk the graph."""
        await asyncio.sleep(_PAUSE_SECONDS)
        if self.index.whole:
            counts = self.index.graph.counts
            # Counting for a graph that is gone would only slow the edits that replaced it.
            await self._loop.run_in_executor(
                self._idling, counts.count_rebuilds, lambda: self.index.graph.counts is counts
            )

    def _overlaid(self, index: Index, texts: dict[str, str]) -> Index:
        known, self._scanned = self._scanned, {}
        for file, text in texts.items():
            unchanged = file in known and known[file][0] is text
            self._scanned[file] = known[file] if unchanged else (text, scan(text, not is_unit(file)))
        index = self.indexer.with_buffers(index, {file: one for file, (_, one) in self._scanned.items()})
        return self.indexer.with_named(index, self._named) if index.whole else index

    async def _take_in(self, batch: _Batch, after: _Batch | None) -> None:
        if after:
            await after.taken_in.wait()
        await batch.gathered()
        self._gathering = None
        # An edit under way may have read the disk before these events, and not yet put that on record.
        await self._loop.run_in_executor(self._editing, lambda: None)
        self.pricer.disk_changed(batch.changes)
        had_head_start = self._head_start is not None
        news = await self._read_disk(batch.changes)
        await self._applied.wait()
        news, self.is_reading = news or self.is_reading, False
        if self._last_batch is batch:
            self._last_batch = None
        if not self.failure:
            self._catch_up()
        if had_head_start:
            self.disk_changed(Changes(anywhere=True))  # for what changed before anything watched
        batch.taken_in.set()
        if news:
            self._on_index(True)

    async def _read_disk(self, changes: Changes) -> bool:
        """Whether there is a new index, or a failure."""
        base = self._linked
        try:
            reading = self._loop.run_in_executor(self._reading, self._read, base, changes)
            # Its early index and progress must come first, even if it is done before we wait.
            await asyncio.sleep(0)
            index = await reading
        except Exception as error:
            log.exception("Indexing failed")
            self.failure = f"Indexing failed: {error!r}"
            return True
        finally:
            self._crawled.set()
        if index is not base:
            self.failure = ""
            self._apply_soon(index)
        return index is not base

    def _read(self, base: Index, changes: Changes) -> Index:
        head_start, self._head_start = self._head_start, None
        if head_start:
            first = head_start.finish(self._report, self._offer_early)
            index = self.indexer.apply(first, changes, self._report)
        elif base.whole:
            index = self.indexer.apply(base, changes, self._report)
        else:
            index = self.indexer.load(self._report, self._offer_early)
        if index is not base and (save := self.indexer.checkpoint(index)):
            self._saving = [self._idling.submit(_after_a_pause, save)]
        return index

    def _report(self, what: str, done: int, total: int) -> None:
        self._loop.call_soon_threadsafe(self._reported, what, done, total)

    def _reported(self, what: str, done: int, total: int) -> None:
        self.is_reading = True
        self._progress(what, done, total)

    def _offer_early(self, index: Index) -> None:
        self._loop.call_soon_threadsafe(self._apply_soon, index)
        self._loop.call_soon_threadsafe(self._crawled.set)


def _after_a_pause(work: Callable[[], None]) -> None:
    """The requests that waited for the index go first."""
    time.sleep(_QUIET_SECONDS)
    work()

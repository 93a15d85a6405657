"""The scheduler of the live index: open buffers over the disk, with their costs.

All state belongs to the event loop. An event from the editor, a message from a worker or a timer changes that state
and then calls `_advance`, which starts each job that is due and wakes each request whose condition now holds.
A job that fails is tried once more at once. If it fails again, requests are answered with what is known, the
status says why, and the job's input is kept for the next event.
"""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from includemap.build.stored_times import last_stored
from includemap.build.trust import Trust
from includemap.cost.engine import needs_all_view
from includemap.index.build_view import BuildView
from includemap.index.inputs import ComputedTargets, Options
from includemap.index.snapshot import Index
from includemap.vfs.changes import Changes
from includemap.vfs.messages import Progress, no_progress
from includemap.workspace import jobs
from includemap.workspace.indexer import HeadStart, Indexer
from includemap.workspace.jobs import CostJob, DiskJob, Job, LinkJob, Message

_Result = TypeVar("_Result")
_Job = TypeVar("_Job", bound=Job)

_QUIET_SECONDS = 0.1  # a batch of file events ends after a pause this long, or when a request waits for it
_LONGEST_BATCH_SECONDS = 3.0
_CRAWL_WAIT_SECONDS = 1.0
_COUNT_PAUSE_SECONDS = 0.3  # after an edit, until rebuilds are counted for every file
_TOTALS_PAUSE_SECONDS = 0.5  # after an edit, until the whole build's costs are computed
_TIMES_PAUSE_SECONDS = 3.0  # a running build changes its measured times all the while
_LOOK_FOR_TIMES_SECONDS = 0.5
_COSTS_WAIT_SECONDS = 3.0  # for the costs of one file
_URGENT_WAIT_SECONDS = 0.2  # the same where old ones will do
_SMALL_BUILD = 30  # units; a request for one file's costs waits for the totals of so few
_SLICE_SECONDS = 0.01  # of work on the totals, after which more urgent work may go first
_AWAITED_SLICE_SECONDS = 0.05
_YIELD_SECONDS = 0.05  # between slices while requests are coming, as they share the interpreter
_SAVE_COSTS_SECONDS = 1.0
_SAVE_INDEX_SECONDS = 20.0
_FAILURES = {LinkJob: "Applying an edit", DiskJob: "Indexing", CostJob: "Computing costs"}

log = logging.getLogger(__name__)


@dataclass
class _Batch:
    """File events that have not been read yet."""

    changes: Changes
    due: float
    deadline: float  # further events do not put it off past this


@dataclass(eq=False)
class _Request:
    """A request that waits for a condition."""

    is_ready: Callable[[], bool]
    ready: "asyncio.Future[None]"
    file: str | None  # whose costs it needs
    progress: Progress | None  # if it needs the totals


class Session:
    def __init__(
        self,
        indexer: Indexer,
        progress: Progress,
        on_index: Callable[[bool], None],
        on_view: Callable[[], None] = lambda: None,
        head_start: HeadStart | None = None,
    ) -> None:
        """`on_index` is called after each change, with whether the status may be new, and `on_view` for new costs."""
        self.indexer = indexer
        self.options = indexer.options
        self._roots = indexer.roots
        self.index = self.linked = indexer.empty()  # with and without costs
        self.texts: dict[str, str] = {}  # of the open files, the last edited last
        self.is_indexing = True  # while a disk job reports progress
        self._progress = progress
        self._on_index = on_index
        self._on_view = on_view

        self._loop = asyncio.get_running_loop()
        self._job_threads = ThreadPoolExecutor(8, "job")
        self._query_threads = ThreadPoolExecutor(4, "query")  # apart, so that slow queries hold up no job
        self._link_worker = jobs.LinkWorker(indexer)
        self._disk_worker = jobs.DiskWorker(indexer, head_start, self._send)
        self._cost_worker = jobs.CostWorker(self._send)
        self._running: dict[type, Job] = {}
        self._retried: set[type] = set()
        self._failures: dict[type, str] = {}
        self._requests: list[_Request] = []
        self._timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._saving: list[Future[None]] = []

        self._is_link_due = False
        self._from_disk: Index | None = None  # a newer base than `_linked`, still without the latest edits
        self._linked_texts: dict[str, str] = {}
        self._computed_targets: ComputedTargets = {}
        self._count_due: float | None = None

        self._is_crawled = False
        self._must_recheck_disk = head_start is not None  # nothing watched the disk during a head start
        self._batch: _Batch | None = None
        self._failed_changes = Changes()  # of a batch that failed; they join the next
        self._last_read: tuple[DiskJob, bool] | None = (
            None  # and whether it changed the index; kept until linked
        )
        self._batches_opened = self._batches_done = 0

        self._view = BuildView(is_summing=True)
        self._trust = Trust()
        self._cost_changes: Changes | None = None  # None if the cost worker has been told of everything
        self._totals_due: float | None = None  # None if no work on the whole build is left
        self._times_stored, self._looked_for_times = last_stored(), 0.0
        self._last_asked: tuple[str, float] = ("", 0.0)  # the file of the last request for costs, and when

        self.disk_changed(Changes(anywhere=not head_start), at_once=True)

    @property
    def failure(self) -> str:
        """Why the index or its costs are not current. Empty if all is well."""
        return "; ".join(self._failures.values())

    # Events from the editor

    def edited(self, file: str, text: str | None) -> None:
        """None closes the buffer."""
        self.texts.pop(file, None)
        if text is not None:
            self.texts[file] = text
        self._is_link_due = True
        self._advance()

    def opened(self, file: str) -> None:
        """Checks the disk for a file that the index lacks, since its event may have been missed."""
        table = self.index.workspace.table
        if table.covers(file) and file not in table.files:
            self.disk_changed(Changes({file}))

    def disk_changed(self, changes: Changes, at_once: bool = False) -> None:
        self._add_to_batch(changes, at_once)
        self._advance()

    def set_roots(self, roots: Iterable[str]) -> None:
        self._roots = tuple(roots)
        self.disk_changed(Changes(outside=True))

    def set_options(self, options: Options) -> None:
        self.options = options
        self.disk_changed(Changes(outside=True))

    def set_trust(self, trusted: tuple[str, ...], no_compiler: bool) -> None:
        self._trust = Trust((), trusted, no_compiler)
        self._tell_cost_worker(Changes())
        self._advance()

    def finish_saving(self) -> None:
        """Waits for the cache to be written before the process ends. Any thread may call it."""
        wait([self._job_threads.submit(self._cost_worker.save)], _SAVE_COSTS_SECONDS)
        wait(self._saving, _SAVE_INDEX_SECONDS)

    # Requests

    async def current(self) -> Index:
        """The index with every edit so far. It may be partial."""
        await self._until(lambda: self._is_crawled, _CRAWL_WAIT_SECONDS)
        await self._until(self._is_linked)
        return self.index

    async def containing(self, file: str) -> Index:
        """The current index, or the whole one if the file is not open and so not in a partial one."""
        index = await self.current()
        return index if index.whole or not file or file in index.scans else await self.whole()

    async def whole(self) -> Index:
        """The index with every edit and every file event so far. Later events are not waited for."""
        await self._until(self._is_linked)  # which may open a batch
        wanted = self._batches_opened
        if self._batch:
            self._add_to_batch(Changes(), at_once=True)
        await self._until(lambda: self._batches_done >= wanted and self._is_linked())
        return self.index

    async def with_costs(self, file: str, is_urgent: bool = False) -> Index:
        """The index as it is now, with the costs of the file's includes if those come soon enough."""
        self._last_asked = (file, now := time.monotonic())
        if now > self._looked_for_times + _LOOK_FOR_TIMES_SECONDS:
            self._look_for_new_times()
        is_small = self.linked.whole and len(self.linked.graph.units) <= _SMALL_BUILD

        def is_ready() -> bool:
            if file not in self.linked.scans or self._has_no_costs():
                return True
            has_totals = not (is_small and self._view.is_summing)
            return self._are_costs_current() and not self._needs_costs(file) and has_totals

        has_enough = is_urgent and file in self._view.files and not is_small
        seconds = _URGENT_WAIT_SECONDS if has_enough else _COSTS_WAIT_SECONDS
        await self._until(is_ready, seconds, file, no_progress if is_small else None)
        return self.index

    async def with_totals(self, progress: Progress = no_progress) -> Index:
        """The whole index with the whole build's costs and measured times."""

        def is_ready() -> bool:
            is_done = self._are_costs_current() and self._totals_due is None
            return self._is_linked() and (is_done or self._has_no_costs() or not self.linked.whole)

        await self.whole()
        self._look_for_new_times()
        await self._until(is_ready, progress=progress)
        return self.index

    async def for_ranking(self, view: str, progress: Progress) -> Index:
        """The index with the totals of a view. Raises RuntimeError if there are none, as an empty ranking would mislead."""
        index = await self.whole()
        if await self.compute(partial(needs_all_view, index, view)):
            work = partial(jobs.all_view_totals, self.linked, self._linked_texts, self._trust_now())
            index = await self.compute_long(work, progress)
        else:
            index = await self.with_totals(progress)
        if self.failure and not index.build.totals:
            raise RuntimeError(self.failure)
        return index

    async def compute(self, work: Callable[[], _Result]) -> _Result:
        """Runs a query that may be slow away from the event loop."""
        return await self._loop.run_in_executor(self._query_threads, work)

    async def compute_long(
        self, work: Callable[[Progress], _Result], progress: Progress = no_progress
    ) -> _Result:
        """Like `compute`, for a query that reports progress. If the caller is cancelled, it ends at its next report."""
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

    def start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Keeps an adapter's task alive, and logs its failure."""
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(_log_failure)
        return task

    async def _until(
        self,
        is_ready: Callable[[], bool],
        seconds: float | None = None,
        file: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        if is_ready():
            return
        self._requests.append(request := _Request(is_ready, self._loop.create_future(), file, progress))
        try:
            self._advance()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await request.ready
        finally:
            self._requests.remove(request)

    def _look_for_new_times(self) -> None:
        """`speedup` stores what it measures in the cache, which no editor watches."""
        self._looked_for_times = time.monotonic()
        if (stored := last_stored()) != self._times_stored and self._totals_due is None:
            self._times_stored, self._totals_due = stored, time.monotonic()
            self._advance()

    def _is_linked(self) -> bool:
        return not self._is_link_due and LinkJob not in self._running

    def _has_no_costs(self) -> bool:
        """Whether no costs will be computed until the next event."""
        has_failed = CostJob in self._failures and self._are_costs_current()
        return has_failed or not (self.linked.whole or self.linked.workspace.table.roots)

    def _are_costs_current(self) -> bool:
        job = self._running.get(CostJob)
        return self._cost_changes is None and not (isinstance(job, CostJob) and job.changes is not None)

    def _needs_costs(self, file: str) -> bool:
        return file in self.linked.scans and (
            file not in self._view.files or file in self._view.outdated_files
        )

    # Starting jobs

    def _advance(self) -> None:
        if self._last_read and self._is_linked():
            self._finish_batch(*self._last_read)
        for request in self._requests:
            if not request.ready.done() and request.is_ready():
                request.ready.set_result(None)
        now = time.monotonic()
        self._start_disk_job(now)  # first, so that steady typing cannot put it off for ever
        self._start_link_job()
        self._start_cost_job(now)
        self._start_counting(now)
        if self._timer:
            self._timer.cancel()
        times = (self._batch.due if self._batch else None, self._totals_due, self._count_due)
        later = [due - now for due in times if due is not None and due > now]
        self._timer = self._loop.call_later(min(later), self._advance) if later else None

    def _submit(self, run: Callable[[_Job], Message], job: _Job) -> None:
        def work() -> None:
            try:
                message = run(job)
            except BaseException as error:
                message = jobs.Failed(job, error)
            self._send(message)

        self._running[type(job)] = job
        self._job_threads.submit(work)

    def _in_background(self, work: Callable[[], None]) -> "Future[None]":
        """For work that changes no answer."""
        future = self._job_threads.submit(work)
        future.add_done_callback(_log_failure)
        return future

    def _add_to_batch(self, changes: Changes, at_once: bool) -> None:
        now = time.monotonic()
        if not self._batch:
            self._batch, self._failed_changes = (
                _Batch(self._failed_changes, now, now + _LONGEST_BATCH_SECONDS),
                Changes(),
            )
            self._batches_opened += 1
        self._batch.changes.add(changes)
        if at_once:
            self._batch.deadline = now
        self._batch.due = min(now + _QUIET_SECONDS, self._batch.deadline)

    def _start_disk_job(self, now: float) -> None:
        # A link under way may have read a file before these events, and not yet have recorded that.
        is_busy = DiskJob in self._running or LinkJob in self._running or self._last_read
        if self._batch and self._batch.due <= now and not is_busy:
            base, batch, self._batch = self._from_disk or self.linked, self._batch, None
            job = DiskJob(base, self._roots, self.options, batch.changes, self._batches_opened)
            self._submit(self._disk_worker.run, job)

    def _start_link_job(self) -> None:
        if self._is_link_due and LinkJob not in self._running:
            base, self._from_disk, self._is_link_due = self._from_disk or self.linked, None, False
            self._submit(self._link_worker.run, LinkJob(base, dict(self.texts), self._computed_targets))

    def _start_cost_job(self, now: float) -> None:
        """A file that is asked about goes first, and the whole build fills the pauses."""
        if CostJob in self._running or self._has_no_costs():
            return
        waiting = [request for request in self._requests if not request.ready.done()]
        files = [
            self._last_asked[0],
            *list(self._linked_texts)[-2:],
            *(one.file for one in waiting if one.file),
        ]
        if self._totals_due is None:
            files = [*filter(self._view.outdated_files.__contains__, self._linked_texts), *files]
        changes, self._cost_changes = self._cost_changes, None
        # Until the worker has seen the changes, it is not known which files they touch.
        is_wanted = self._needs_costs if changes is None else self.linked.scans.__contains__
        file = next(filter(is_wanted, reversed(files)), None)
        if changes not in (None, Changes()) and self._totals_due is None:
            self._totals_due = now + _TIMES_PAUSE_SECONDS
        due, seconds = self._totals_due, 0.0
        if self.linked.whole and any(request.progress for request in waiting):
            seconds = _AWAITED_SLICE_SECONDS
        elif self.linked.whole and changes is None and not file and due is not None and due <= now:
            seconds = _SLICE_SECONDS
        if changes is not None or file or (seconds and due is not None):
            job = CostJob(
                self.linked, self._linked_texts, self._trust_now(), changes, file, seconds, due is not None
            )
            self._submit(self._cost_worker.run, job)

    def _trust_now(self) -> Trust:
        return replace(self._trust, roots=tuple(root.path for root in self.linked.roots))

    def _start_counting(self, now: float) -> None:
        """Counts rebuilds for every file in a pause of the typing, so that a hover need not walk the graph."""
        if self._count_due is not None and self._count_due <= now:
            self._count_due, counts = None, self.linked.graph.counts
            # Counting for a graph that is gone would only slow the edits that replaced it.
            self._in_background(partial(counts.count_rebuilds, lambda: self.linked.graph.counts is counts))

    # Messages from the workers

    def _send(self, message: Message) -> None:
        """The one method that a worker's thread calls."""
        self._loop.call_soon_threadsafe(self._receive, message)

    def _receive(self, message: Message) -> None:
        match message:
            case jobs.Linked(job, linked):
                self._succeeded(job)
                self._linked_texts = dict(job.texts)
                self._take_linked(linked)
            case jobs.DiskProgress(what, done, total):
                self.is_indexing = True
                self._notify(self._progress, what, done, total)
            case jobs.Crawled(index):
                self._is_crawled, self._from_disk, self._is_link_due = True, index, True
            case jobs.DiskRead(job, index, write_cache):
                self._succeeded(job)
                self._is_crawled, self._last_read = True, (job, index is not job.base)
                if index is not job.base:
                    self._from_disk, self._is_link_due = index, True
                if write_cache:
                    self._saving = [self._in_background(partial(_after_a_pause, write_cache))]
            case jobs.CostsOutdated(view):
                self._totals_due = time.monotonic() + _TOTALS_PAUSE_SECONDS
                self._take_view(view)
            case jobs.CostsComputed():
                self._succeeded(message.job)
                self._take_costs(message)
            case jobs.Failed(job, error):
                self._failed(job, error)
        self._advance()

    def _notify(self, callback: Callable[..., None], *arguments: object) -> None:
        """Calls back later on the loop, so that an exception in the callback cannot leave the state half changed."""
        self._loop.call_soon(callback, *arguments)

    def _succeeded(self, job: Job) -> None:
        del self._running[type(job)]
        self._retried.discard(type(job))
        if self._failures.pop(type(job), None):
            self._notify(self._on_index, True)

    def _take_linked(self, linked: Index) -> None:
        if linked is not self.linked:
            self.linked, self.index = linked, linked.with_build(self._view)
        self._tell_cost_worker(Changes())
        self._count_due = time.monotonic() + _COUNT_PAUSE_SECONDS if linked.whole else None
        if not self._is_link_due:
            self._look_for_overlooked_files()
            self._notify(self._on_index, False)

    def _look_for_overlooked_files(self) -> None:
        if DiskJob not in self._failures and self.indexer.may_have_overlooked(self.linked):
            self._add_to_batch(Changes(), at_once=True)

    def _finish_batch(self, job: DiskJob, has_changed: bool) -> None:
        self._last_read, self._batches_done = None, job.batch
        self._tell_cost_worker(job.changes)
        self._look_for_overlooked_files()
        if self._must_recheck_disk:
            self._must_recheck_disk = False
            self._add_to_batch(Changes(anywhere=True), at_once=False)
        if has_changed or self.is_indexing:
            self.is_indexing = False
            self._notify(self._on_index, True)

    def _tell_cost_worker(self, changes: Changes) -> None:
        self._cost_changes = self._cost_changes or Changes()
        self._cost_changes.add(changes)

    def _take_view(self, view: BuildView) -> None:
        if view != self._view:
            self._view, self.index = view, self.linked.with_build(view)
            self._notify(self._on_view)

    def _take_costs(self, costs: jobs.CostsComputed) -> None:
        now = time.monotonic()
        if costs.view:
            self._take_view(costs.view)
        if costs.progress:
            self._totals_due = now + (_YIELD_SECONDS if now - self._last_asked[1] < _YIELD_SECONDS else 0)
            for progress in filter(None, (request.progress for request in self._requests)):
                self._notify(progress, "Computing costs", *costs.progress)
        elif costs.computed_targets is not None:
            self._totals_due = None
            if costs.computed_targets != self._computed_targets:
                self._computed_targets, self._is_link_due = costs.computed_targets, True
        file = costs.job.file or self._last_asked[0]
        if self._totals_due is None and costs.view and (view := costs.view.files.get(file)):
            self._in_background(view.precompute_sizes)

    def _failed(self, job: Job, error: BaseException) -> None:
        kind = type(job)
        log.error("%s failed", _FAILURES[kind], exc_info=error)
        del self._running[kind]
        if kind is CostJob:
            # Its caches may be half updated. A new worker checks all that it takes from the disk cache.
            self._cost_worker = jobs.CostWorker(self._send)
        if kind not in self._retried:
            self._retried.add(kind)
            self._run_again(job)
            return
        if (failure := f"{_FAILURES[kind]} failed: {error!r}") != self._failures.get(kind):
            self._failures[kind] = failure
            self._notify(self._on_index, True)
        match job:
            case LinkJob():
                # The base may be new from the disk, so it is kept. The next link applies every buffer again.
                self._take_linked(job.base)
            case DiskJob():
                self._is_crawled, self._last_read = True, (job, False)
                (self._batch.changes if self._batch else self._failed_changes).add(job.changes)
            case CostJob():
                self._totals_due = None
                self._take_view(BuildView())

    def _run_again(self, job: Job) -> None:
        match job:
            case LinkJob():
                self._from_disk, self._is_link_due = self._from_disk or job.base, True
            case DiskJob():
                self._submit(self._disk_worker.run, job)
            case CostJob():
                self._tell_cost_worker(Changes())


def _log_failure(work: "Future[None] | asyncio.Task[None]") -> None:
    if not work.cancelled() and (error := work.exception()):
        log.error("Background work failed", exc_info=error)


def _after_a_pause(work: Callable[[], None]) -> None:
    """The requests that waited for the index go first."""
    time.sleep(_QUIET_SECONDS)
    work()

"""What the session's three workers do: link open buffers, read the disk, and compute costs.

Each gets a snapshot and answers with messages. None reads or changes the session's state, and the session gives
each one job at a time, so they need no locks for their own caches.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from includemap.build.trust import Trust
from includemap.cost.engine import CostEngine
from includemap.cost.evaluation import Steps
from includemap.cpp.scan import Scan
from includemap.cpp.scanner import scan
from includemap.index.build_view import BuildView
from includemap.index.inputs import ComputedTargets, Options
from includemap.index.snapshot import Index
from includemap.vfs.changes import Changes
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import Progress
from includemap.workspace.indexer import HeadStart, Indexer

log = logging.getLogger(__name__)


class LinkJob(NamedTuple):
    base: Index
    texts: Mapping[str, str]  # of the open files
    computed_targets: ComputedTargets


class DiskJob(NamedTuple):
    base: Index
    roots: tuple[str, ...]
    options: Options
    changes: Changes
    batch: int  # its number among the session's batches of file events


class CostJob(NamedTuple):
    linked: Index
    texts: Mapping[str, str]
    trust: Trust
    changes: Changes | None  # None if nothing at all has changed since the last job
    file: str | None  # whose includes are wanted
    seconds: float  # that may be spent on the whole build
    has_work_left: bool  # on the whole build, even if nothing has changed


Job = LinkJob | DiskJob | CostJob


class Linked(NamedTuple):
    job: LinkJob
    linked: Index


class DiskProgress(NamedTuple):
    what: str
    done: int
    total: int


class Crawled(NamedTuple):
    """The names of the files are known, so open files can be linked while the rest is scanned."""

    partial: Index


class DiskRead(NamedTuple):
    job: DiskJob
    result: Index  # the job's base if nothing has changed
    write_cache: Callable[[], None] | None


class CostsOutdated(NamedTuple):
    """An input has changed. The view has the old figures, marked as such."""

    view: BuildView


class CostsComputed(NamedTuple):
    job: CostJob
    view: BuildView | None  # None if it is as before
    progress: tuple[int, int] | None = None  # if work on the whole build was done, and more is left
    computed_targets: ComputedTargets | None = None  # if that work has ended


class Failed(NamedTuple):
    job: Job
    error: BaseException


Message = Linked | DiskProgress | Crawled | DiskRead | CostsOutdated | CostsComputed | Failed
Send = Callable[[Message], object]


class LinkWorker:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._scanned: dict[str, tuple[str, Scan]] = {}

    def run(self, job: LinkJob) -> Linked:
        known, self._scanned = self._scanned, {}
        for file, text in job.texts.items():
            unchanged = file in known and known[file][0] is text
            self._scanned[file] = known[file] if unchanged else (text, scan(text, not is_unit(file)))
        index = self._indexer.with_buffers(job.base, {file: one for file, (_, one) in self._scanned.items()})
        return Linked(
            job, self._indexer.with_computed_targets(index, job.computed_targets) if index.whole else index
        )


class DiskWorker:
    def __init__(self, indexer: Indexer, head_start: HeadStart | None, send: Send) -> None:
        self._indexer = indexer
        self._head_start = head_start
        self._send = send

    def run(self, job: DiskJob) -> DiskRead:
        head_start, self._head_start = self._head_start, None
        base = head_start.finish(self._report, self._crawled) if head_start else job.base
        self._indexer.roots, self._indexer.options = job.roots, job.options
        if base.whole:
            index = self._indexer.apply(base, job.changes, self._report)
        else:
            index = self._indexer.load(self._report, self._crawled)
        try:
            return DiskRead(job, index, None if index is job.base else self._indexer.checkpoint(index))
        except Exception:
            # The indexer has taken the events as seen, so this index must reach the session.
            log.exception("The cache could not be prepared")
            return DiskRead(job, index, None)

    def _report(self, what: str, done: int, total: int) -> None:
        self._send(DiskProgress(what, done, total))

    def _crawled(self, partial: Index) -> None:
        self._send(Crawled(partial))


class CostWorker:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._engine: CostEngine | None = None
        self._steps: Steps | None = None  # the rest of the work on the whole build
        self._running = threading.Lock()  # `save` is called from another thread at exit

    def run(self, job: CostJob) -> CostsComputed:
        with self._running:
            return self._run(job)

    def _run(self, job: CostJob) -> CostsComputed:
        engine, has_changed = self._engine, False
        if not engine or engine.trust != job.trust:
            engine = self._engine = CostEngine(job.linked, job.trust, is_live=True)
            has_changed = True
        if has_changed or job.changes is not None:
            has_changed |= engine.follow(job.linked, job.texts, job.changes or Changes())
        if has_changed:
            self._steps = None
            self._send(CostsOutdated(engine.view()))
        files, needed_totals = [job.file] if job.file else [], engine.needs_summing
        engine.compute_files(files)
        if not (job.seconds and (has_changed or job.has_work_left)):
            return CostsComputed(job, engine.view() if files else None)
        steps = self._steps = self._steps or engine.whole_build()
        end = time.monotonic() + job.seconds
        if progress := next((reached for reached in steps if time.monotonic() >= end), None):
            has_new_view = files or needed_totals != engine.needs_summing
            return CostsComputed(job, engine.view() if has_new_view else None, progress)
        self._steps = None
        engine.compute_files(files)  # the units that have now been read may take more of its includes
        computed_targets = engine.computed_targets()
        return CostsComputed(job, engine.view(), computed_targets=computed_targets)

    def save(self) -> None:
        """Even a part of the build shortens the next start."""
        with self._running:
            if self._engine:
                self._engine.store.save()


def all_view_totals(index: Index, texts: Mapping[str, str], trust: Trust, progress: Progress) -> Index:
    """The index with totals of the `all` view. It makes its own engine, so any thread may run it."""
    engine = CostEngine(index, trust, is_live=True)
    engine.follow(index, texts, Changes())
    return engine.with_all_view_totals(progress)

"""Keeps an index up to date with the disk. A first load, a start from the cache and a file event share one path."""

import queue
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from includemap.config.settings import Root, Settings
from includemap.cpp.scan import Scan
from includemap.index.inputs import ComputedTargets, Inputs, Options, WorkspaceInputs
from includemap.index.linker import ScanOnDisk, can_update, next_index
from includemap.index.resolver import Resolver, may_generate_a_header
from includemap.index.snapshot import Index
from includemap.vfs import cache
from includemap.vfs.changes import Changes, Difference, Recheck
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_artefact, is_source
from includemap.vfs.file_source import FileSource, Kind
from includemap.vfs.messages import Progress, no_progress
from includemap.vfs.paths import ancestors, folder_of, name_of
from includemap.vfs.record import Answers, Question, Record, is_up_to_date
from includemap.vfs.workers import Workers
from includemap.workspace.crawl import is_home_or_above, is_marker_file
from includemap.workspace.input_reader import CachedInputs, InputReader, may_be_bare_header, root_paths
from includemap.workspace.scan_store import ScanStore

_MOST_FOLDERS = 500  # each costs the editor a watcher; the rest is looked at on each save
_OnPartial = Callable[[Index], None]


def _folders_to_watch(disk: FileSource, record: Record, roots: Sequence[str]) -> list[str]:
    """The folders outside the roots that the index has read, shallow ones first. Each needs a non-recursive watch."""
    inside = tuple(f"{root}/" for root in roots)
    answers = {question: known.copy() for question, known in record.answers.items()}
    links = (path for path, target in answers[Question.ALIAS].items() if target)
    files = (*answers[Question.STAMP], *answers[Question.KIND], *links)
    folders = {
        folder_of(path) for path in files if not path.startswith(inside) and not path.endswith("/.git")
    }
    folders = {one for one in folders.union(answers[Question.ENTRIES]) if not f"{one}/".startswith(inside)}
    disk = Record(disk)
    # A folder that is not there yet will appear in the nearest one that is.
    present = {
        next((one for one in (folder, *ancestors(folder)) if disk.kind(one) is Kind.FOLDER), "")
        for folder in folders
    }
    watchable = (folder for folder in present if not is_home_or_above(disk, folder))
    return sorted(watchable, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]


class _Saved(NamedTuple):
    answers: Answers
    scans: dict[str, Scan]
    inputs: CachedInputs
    snapshot: Index


class Indexer:
    """`load`, `apply` and `checkpoint` belong to one thread. `with_buffers` may run beside them."""

    def __init__(self, roots: Iterable[str], options: Options | None = None, disk: FileSource = DISK) -> None:
        """The roots are absolute. They and the options may be replaced between calls of `apply`."""
        self.roots = tuple(roots)
        self.options = options or Options()
        self.disk = disk
        self._good_settings: dict[str, Settings] = {}
        self._resolver: Resolver | None = None
        self._worth_saving = False
        self._interrupted = False  # by an exception, so the record is newer than the last index
        # The include names that skipped files were last checked against.
        self._checked_names: frozenset[str] = frozenset()
        self._start_from({}, {}, CachedInputs())

    def _start_from(self, answers: Answers, scans: dict[str, Scan], inputs: CachedInputs) -> None:
        self._record = Record(self.disk, answers)
        self._scans = ScanStore(self.disk, self._record, scans)
        self._recheck = Recheck(self.disk, self._record)
        self._inputs = inputs

    def empty(self) -> Index:
        """The index to use until the disk has been crawled."""
        return Index(
            Inputs(
                WorkspaceInputs(tuple(Root(path, Settings()) for path in root_paths(self.disk, self.roots)))
            )
        )

    def load_without_scanning(self) -> Index:
        """The settings, the names of the files and the databases. No source or doc is read."""
        input_reader = InputReader(self.disk, self._record, CachedInputs(), Workers(), no_progress)
        return Index(Inputs(input_reader.read_without_scanning(self.roots, self.options)))

    def has_cache(self) -> bool:
        return cache.holds(self._cache_name())

    def load(self, progress: Progress = no_progress, on_partial: _OnPartial | None = None) -> Index:
        """The first index. Before the scan, `on_partial` gets one that is enough to link open files."""
        progress("Finding files", 0, 0)
        saved: _Saved | None = cache.load(self._cache_name())
        if saved:
            self._start_from(saved.answers, saved.scans, saved.inputs)
        index = saved.snapshot if saved else self.empty()
        difference = self._recheck_disk(index, Changes(anywhere=True))
        return self._next(index, {}, {}, difference or Difference(), progress, on_partial)

    def apply(self, index: Index, changes: Changes, progress: Progress = no_progress) -> Index:
        """The index after some file events. Returns `index` itself if they change none of its inputs."""
        while True:
            names = index.derived.spelled_names
            if names is not self._checked_names:
                self._checked_names = names
                changes.paths.update(one for one in self._recheck.overlooked if name_of(one).lower() in names)
            difference = self._recheck_disk(index, changes)
            if (
                not difference
                and not self._interrupted
                and self._inputs.asked_for == (self.roots, self.options)
            ):
                return index
            index = self._next(
                index,
                index.inputs.buffers,
                index.inputs.computed_targets,
                difference or Difference(),
                progress,
                None,
            )
            if not self.may_have_overlooked(index):
                return index
            changes = Changes()

    def may_have_overlooked(self, index: Index) -> bool:
        """Whether a new include could name a file whose event was skipped as irrelevant. `apply` checks."""
        return bool(self._recheck.overlooked) and index.derived.spelled_names is not self._checked_names

    def with_buffers(self, index: Index, buffers: Mapping[str, Scan]) -> Index:
        if buffers == index.inputs.buffers:
            return index
        return self._relinked(index, dict(buffers), index.inputs.computed_targets)

    def with_computed_targets(self, index: Index, computed_targets: ComputedTargets) -> Index:
        """The index with edges for computed includes. Like `with_buffers`, it may run beside `apply`."""
        return (
            index
            if computed_targets == index.inputs.computed_targets
            else self._relinked(index, index.inputs.buffers, computed_targets)
        )

    def _relinked(
        self, index: Index, buffers: Mapping[str, Scan], computed_targets: ComputedTargets
    ) -> Index:
        resolver = self._resolver_for(index.workspace)
        return self._with_answers(
            next_index(
                index, index.workspace, buffers, computed_targets, Difference(), resolver, self._scans.get
            )
        )

    def checkpoint(self, index: Index) -> Callable[[], None] | None:
        """A function that writes the cache, on any thread. None if the next start would gain little from it."""
        # With a mistake in the settings, the index uses earlier settings that are no longer on disk.
        if not (self._worth_saving or self._scans.much_changed) or any(
            one.settings_problem for one in index.roots
        ):
            return None
        self._worth_saving = False
        scans = self._scans.export(index.scans)
        answers = {question: known.copy() for question, known in self._record.answers.items()}
        answers[Question.STAMP] = {path: answers[Question.STAMP][path] for path in scans}
        return partial(cache.store, self._cache_name(), _Saved(answers, scans, self._inputs, index))

    def watch_list(self, index: Index) -> list[str]:
        """The folders outside the roots that the index depends on."""
        return _folders_to_watch(self.disk, self._record, [root.path for root in index.roots])

    def _recheck_disk(self, index: Index, changes: Changes) -> Difference | None:
        try:
            difference = self._recheck.renew(changes, index.workspace.table.roots, partial(_matters, index))
        except BaseException:
            # The record is half updated, so none of it can be trusted.
            self._start_from({}, {}, CachedInputs())
            self._resolver, self._interrupted = None, True
            raise
        if changes.anywhere and (unreadable := self._scans.unreadable()):
            rewritten, paths = difference or Difference()
            difference = Difference(unreadable | rewritten, paths)
        self._scans.forget(difference.rewritten if difference else ())
        return difference

    def _next(
        self,
        index: Index,
        buffers: Mapping[str, Scan],
        computed_targets: ComputedTargets,
        difference: Difference,
        progress: Progress,
        on_partial: _OnPartial | None,
    ) -> Index:
        if self._interrupted:
            index, self._resolver = self.empty(), None
        self._interrupted = True
        with Workers() as workers:
            workspace, on_disk = self._read_inputs(workers, progress, on_partial)
            if difference.paths:
                self._resolver = None  # its cached lookups may depend on those paths
            resolver = self._resolver = self._resolver_for(workspace)
            self._worth_saving |= not can_update(index.workspace, workspace)
            index = next_index(index, workspace, buffers, computed_targets, difference, resolver, on_disk)
        self._good_settings.update((root.path, root.settings) for root in workspace.roots)
        index = self._with_answers(index)
        self._interrupted = False
        return index

    def _read_inputs(
        self, workers: Workers, progress: Progress, on_partial: _OnPartial | None
    ) -> tuple[WorkspaceInputs, ScanOnDisk]:
        on_disk: ScanOnDisk = self._scans.get

        def start_scanning(workspace: WorkspaceInputs) -> ScanOnDisk:
            nonlocal on_disk
            if on_partial:
                on_partial(Index(Inputs(replace(workspace, whole=False, kept=frozenset()))))
            on_disk = self._scans.scan_in_workers(workspace.sources(), workers, progress)
            return on_disk

        last = self._inputs
        if last.asked_for == (self.roots, self.options) and is_up_to_date(last.answers, self._record):
            return last.workspace, start_scanning(last.workspace)
        input_reader = InputReader(self.disk, self._record, last, workers, progress)
        self._inputs = input_reader.read(self.roots, self.options, self._good_settings, start_scanning)
        self._worth_saving |= input_reader.memos.any_new
        return self._inputs.workspace, on_disk

    def _resolver_for(self, workspace: WorkspaceInputs) -> Resolver:
        """Edits are linked against the old inputs while new ones are read, so the cached one may not fit."""
        resolver = self._resolver
        if resolver and resolver.table is workspace.table and resolver.rules is workspace.rules:
            return resolver
        return Resolver(workspace.table, workspace.rules, self._record)

    def _with_answers(self, index: Index) -> Index:
        return Index(replace(index.inputs, answers=self._record.frozen()), index.derived)

    def _cache_name(self) -> str:
        options = self.options
        return repr((options.scope, root_paths(self.disk, self.roots), options.docs, options.databases))


def _matters(index: Index, path: str) -> bool:
    """Whether making or deleting a regular file can change the index."""
    name, names = name_of(path), index.derived.spelled_names
    if is_source(name) or is_marker_file(name) or may_generate_a_header(name) or name.lower() in names:
        return True
    folder = folder_of(path)
    if may_be_bare_header(index.workspace.table.root_of(path) or folder, folder, name):
        return True
    # missing-include tells a spelled folder that is empty from one that is not.
    is_first_or_last = not is_artefact(name) and index.workspace.table.folders.get(folder) in ((), (name,))
    return is_first_or_last and name_of(folder).lower() in names


class HeadStart:
    """Begins the first load on a thread while the server is still importing pygls.

    Nothing watches the disk yet, so the session must check the disk again after it takes the index.
    """

    def __init__(self, indexer: Indexer) -> None:
        self.indexer = indexer
        self.crawled = threading.Event()  # also set if the load fails
        self._is_taken = threading.Event()
        self._messages: queue.SimpleQueue[tuple[str, int, int] | Index | Exception] = queue.SimpleQueue()
        threading.Thread(target=self._load, name="head start", daemon=True).start()

    def _load(self) -> None:
        try:
            self._offer_result(self.indexer.load(self._report, self._offer_result))
        except Exception as error:
            self._offer_result(error)

    def _report(self, what: str, done: int, total: int) -> None:
        self._messages.put((what, done, total))
        # Workers have their jobs by now. Reading their results would only slow the server's start.
        if done:
            self._is_taken.wait()

    def _offer_result(self, result: Index | Exception) -> None:
        self._messages.put(result)
        self.crawled.set()

    def finish(self, progress: Progress, on_partial: _OnPartial) -> Index:
        """Waits for the index, as `Indexer.load` would. Call it once."""
        self._is_taken.set()
        while True:
            match self._messages.get():
                case Index(whole=True) as index:
                    return index
                case Index() as index:
                    on_partial(index)
                case Exception() as error:
                    raise error
                case (what, done, total):
                    progress(what, done, total)

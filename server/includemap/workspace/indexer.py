"""Keeps an index true to the disk. A first load, a start from the cache and a file event take the same steps."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.base.file_kinds import is_artefact, is_source
from includemap.base.file_source import FileSource
from includemap.base.paths import folder_of, name_of
from includemap.base.progress import Progress, no_progress
from includemap.base.record import Answers, Question, Record, still_stand
from includemap.config.root import Root
from includemap.config.settings import Settings
from includemap.index.inputs import Inputs, Named, Survey
from includemap.index.linker import ScanOnDisk
from includemap.index.snapshot import Index
from includemap.index.succession import can_follow, next_index
from includemap.resolve.generated import may_generate_a_header
from includemap.resolve.resolver import Resolver
from includemap.scan.file_scan import Scan
from includemap.workspace import cache
from includemap.workspace.bare_headers import may_be_bare_header
from includemap.workspace.changes import Changes, Difference, Renewal
from includemap.workspace.crawl import is_landmark
from includemap.workspace.options import Options
from includemap.workspace.scan_store import ScanStore
from includemap.workspace.surveyor import Surveyed, Surveyor, root_paths
from includemap.workspace.watch_list import folders_to_watch
from includemap.workspace.workers import Workers

Early = Callable[[Index], None]


class _Saved(NamedTuple):
    answers: Answers
    scans: dict[str, Scan]
    surveyed: Surveyed
    snapshot: Index


class Indexer:
    """`load`, `apply` and `checkpoint` belong to one thread. `with_buffers` may run beside them."""

    def __init__(self, roots: Iterable[str], options: Options | None = None, disk: FileSource = DISK) -> None:
        """The roots are absolute. They and the options may be set anew ahead of any `apply`."""
        self.roots = tuple(roots)
        self.options = options or Options()
        self.disk = disk
        self._good_settings: dict[str, Settings] = {}
        self._resolver: Resolver | None = None
        self._worth_saving = False
        self._interrupted = False  # the record is newer than the last index
        self._names_seen: frozenset[str] = frozenset()  # those that overlooked files were last held against
        self._start_from({}, {}, Surveyed())

    def _start_from(self, answers: Answers, scans: dict[str, Scan], surveyed: Surveyed) -> None:
        self._record = Record(self.disk, answers)
        self._scans = ScanStore(self.disk, self._record, scans)
        self._renewal = Renewal(self.disk, self._record)
        self._surveyed = surveyed

    def empty(self) -> Index:
        """What there is to go on before the disk has been crawled."""
        return Index(
            Inputs(Survey(tuple(Root(path, Settings()) for path in root_paths(self.disk, self.roots))))
        )

    def glance(self) -> Index:
        """The settings, the names of the files and the databases. No source or doc is read."""
        surveyor = Surveyor(self.disk, self._record, Surveyed(), Workers(), no_progress)
        return Index(Inputs(surveyor.glance(self.roots, self.options)))

    def has_cache(self) -> bool:
        return cache.holds(self._cache_name())

    def load(self, progress: Progress = no_progress, early: Early | None = None) -> Index:
        """The first index. `early` may get one ahead of it that is ready for open files."""
        progress("Finding files", 0, 0)
        saved: _Saved | None = cache.load(self._cache_name())
        if saved:
            self._start_from(saved.answers, saved.scans, saved.surveyed)
        index = saved.snapshot if saved else self.empty()
        difference = self._renewed(index, Changes(anywhere=True))
        return self._next(index, {}, {}, difference or Difference(), progress, early)

    def apply(self, index: Index, changes: Changes, progress: Progress = no_progress) -> Index:
        """Gives `index` itself if the changes touch nothing that it rests on."""
        while True:
            names = index.derived.spelled_names
            if names is not self._names_seen:
                self._names_seen = names
                changes.paths.update(one for one in self._renewal.overlooked if name_of(one).lower() in names)
            difference = self._renewed(index, changes)
            if (
                not difference
                and not self._interrupted
                and self._surveyed.asked_for == (self.roots, self.options)
            ):
                return index
            index = self._next(
                index, index.inputs.buffers, index.inputs.named, difference or Difference(), progress, None
            )
            if not self.may_have_overlooked(index):
                return index
            changes = Changes()

    def may_have_overlooked(self, index: Index) -> bool:
        """Whether a new spelling could mean a file that came while it did not matter. `apply` finds out."""
        return bool(self._renewal.overlooked) and index.derived.spelled_names is not self._names_seen

    def with_buffers(self, index: Index, buffers: Mapping[str, Scan]) -> Index:
        if buffers == index.inputs.buffers:
            return index
        return self._relinked(index, dict(buffers), index.inputs.named)

    def with_named(self, index: Index, named: Named) -> Index:
        """With edges for the includes that a macro names. It may run wherever `with_buffers` may."""
        return index if named == index.inputs.named else self._relinked(index, index.inputs.buffers, named)

    def _relinked(self, index: Index, buffers: Mapping[str, Scan], named: Named) -> Index:
        resolver = self._resolver_for(index.survey)
        return self._sealed(
            next_index(index, index.survey, buffers, named, Difference(), resolver, self._scans.get)
        )

    def checkpoint(self, index: Index) -> Callable[[], None] | None:
        """Work for any thread, which writes the cache. None if the next start would gain little from it."""
        # With a mistake in the settings, the index rests on settings that are no longer on disk.
        if not (self._worth_saving or self._scans.much_changed) or any(
            one.settings_problem for one in index.roots
        ):
            return None
        self._worth_saving = False
        scans = self._scans.export(index.scans)
        answers = {question: known.copy() for question, known in self._record.answers.items()}
        answers[Question.STAMP] = {path: answers[Question.STAMP][path] for path in scans}
        return partial(cache.store, self._cache_name(), _Saved(answers, scans, self._surveyed, index))

    def watch_list(self, index: Index) -> list[str]:
        """The folders outside the roots on whose contents the index rests."""
        return folders_to_watch(self.disk, self._record, [root.path for root in index.roots])

    def _renewed(self, index: Index, changes: Changes) -> Difference | None:
        try:
            difference = self._renewal.renew(changes, index.survey.table.roots, partial(_matters, index))
        except BaseException:
            # Some answers may have been renewed, and which is not known. So nothing on record can be trusted.
            self._start_from({}, {}, Surveyed())
            self._resolver, self._interrupted = None, True
            raise
        if changes.anywhere and (unread := self._scans.unread()):
            rewritten, paths = difference or Difference()
            difference = Difference(unread | rewritten, paths)
        self._scans.forget(difference.rewritten if difference else ())
        return difference

    def _next(
        self,
        index: Index,
        buffers: Mapping[str, Scan],
        named: Named,
        difference: Difference,
        progress: Progress,
        early: Early | None,
    ) -> Index:
        if self._interrupted:
            index, self._resolver = self.empty(), None
        self._interrupted = True
        with Workers() as workers:
            survey, on_disk = self._survey(workers, progress, early)
            if difference.paths:
                self._resolver = None  # what it has memoised may rest on those
            resolver = self._resolver = self._resolver_for(survey)
            self._worth_saving |= not can_follow(index.survey, survey)
            index = next_index(index, survey, buffers, named, difference, resolver, on_disk)
        self._good_settings.update((root.path, root.settings) for root in survey.roots)
        index = self._sealed(index)
        self._interrupted = False
        return index

    def _survey(self, workers: Workers, progress: Progress, early: Early | None) -> tuple[Survey, ScanOnDisk]:
        on_disk: ScanOnDisk = self._scans.get

        def scan_ahead(survey: Survey) -> ScanOnDisk:
            nonlocal on_disk
            if early:
                early(Index(Inputs(replace(survey, whole=False, kept=frozenset()))))
            on_disk = self._scans.ahead(survey.sources(), workers, progress)
            return on_disk

        last = self._surveyed
        if last.asked_for == (self.roots, self.options) and still_stand(last.answers, self._record):
            return last.survey, scan_ahead(last.survey)
        surveyor = Surveyor(self.disk, self._record, last, workers, progress)
        self._surveyed = surveyor.survey(self.roots, self.options, self._good_settings, scan_ahead)
        self._worth_saving |= surveyor.memos.any_new
        return self._surveyed.survey, on_disk

    def _resolver_for(self, survey: Survey) -> Resolver:
        """Edits go on against the last survey while the next is read."""
        resolver = self._resolver
        if resolver and resolver.table is survey.table and resolver.rules is survey.rules:
            return resolver
        return Resolver(survey.table, survey.rules, self._record)

    def _sealed(self, index: Index) -> Index:
        return Index(replace(index.inputs, answers=self._record.frozen()), index.derived)

    def _cache_name(self) -> str:
        options = self.options
        return repr((options.scope, root_paths(self.disk, self.roots), options.docs, options.databases))


def _matters(index: Index, path: str) -> bool:
    """Whether the coming or going of a plain file can change an index."""
    name, names = name_of(path), index.derived.spelled_names
    if is_source(name) or is_landmark(name) or may_generate_a_header(name) or name.lower() in names:
        return True
    folder = folder_of(path)
    if may_be_bare_header(index.survey.table.root_of(path) or folder, folder, name):
        return True
    # missing-include tells a spelled folder that is empty from one that is not.
    is_first_or_last = not is_artefact(name) and index.survey.table.folders.get(folder) in ((), (name,))
    return is_first_or_last and name_of(folder).lower() in names

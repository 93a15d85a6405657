"""What a change does to a workspace's includes. One index is switched between revisions, as a checkout is."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from includemap.base.checkout import Blobs, Checkout
from includemap.base.disk import DISK
from includemap.base.file_kinds import is_source
from includemap.base.paths import name_of
from includemap.base.progress import Progress, no_progress
from includemap.base.repository import Differences, Repository
from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.build.trust import Trust
from includemap.checks.finding import Finding
from includemap.checks.lost_header import lost_headers
from includemap.checks.matching import unmatched
from includemap.checks.suspects import findings_around
from includemap.config.codes import Severity
from includemap.config.settings import SETTINGS_NAME
from includemap.features.growth import Growth, growth_of
from includemap.features.include_changes import Dependency, Line, changed_lines, new_dependencies
from includemap.index.index_pair import IndexPair
from includemap.index.snapshot import Index
from includemap.workspace.changes import Changes
from includemap.workspace.indexer import Indexer
from includemap.workspace.options import Options
from includemap.workspace.pricing.appraiser import Appraiser
from includemap.workspace.revisions.likeness import lines_of, renames_among
from includemap.workspace.revisions.scales import Readings, RoughScales, by_readings, readings_of, unread_by


class Span:
    """The two sides of a change. git compares each with the working tree while the caller loads the index."""

    def __init__(self, repository: Repository, base: str, head: str | None, from_merge_base: bool) -> None:
        """With no head, that side is the working tree itself. Raises GitError, as `sides` does."""
        first = repository.merge_base(base, head or "HEAD") if from_merge_base else repository.commit(base)
        commits = [first, repository.commit(head)] if head else [first]
        threads = ThreadPoolExecutor(len(commits), "git")
        self._sides = [threads.submit(repository.differences, commit) for commit in commits]
        threads.shutdown(wait=False)

    def sides(self) -> tuple[Differences, Differences | None]:
        base, *head = (side.result() for side in self._sides)
        return base, head[0] if head else None


@dataclass(frozen=True)
class Review:
    pair: IndexPair
    added: list[Line]  # the costliest first
    removed: list[Line]
    new_findings: list[Finding]  # the gravest first, and of those the ones in changed files
    fixed_findings: list[Finding]
    lost: list[Finding]  # includes of a header that the change takes away, which no finding is about
    dependencies: list[Dependency]
    growth: Growth
    not_fetched: list[str]  # changed files whose contents are not in this clone, so they were not compared
    not_checked_out: list[str]  # the same for submodules, and for files outside a sparse checkout
    filtered: list[str]  # changed files that were compared as git stores them, without their smudge filter

    @property
    def unknown(self) -> list[str]:
        return sorted(self.not_fetched + self.not_checked_out)


def compare(
    indexer: Indexer,
    working: Index,
    span: Span,
    trust: Trust,
    progress: Progress = no_progress,
    vet: Callable[[Index], object] = id,
) -> Review:
    """The indexer reads a Checkout, and has loaded `working`. `vet` sees the index of the head."""
    checkout = indexer.disk
    assert isinstance(checkout, Checkout)
    base, head, not_fetched = _at_hand(checkout, working, *(_blobs(working, side) for side in span.sides()))
    paths = {path for path, _ in base.items() ^ head.items()}
    switched = Changes(checkout.switch(head))
    after = indexer.apply(working, switched, progress) if switched.paths else working
    vet(after)
    renames = _renames(checkout, base, head, paths, after)
    old_names = {new: old for old, new in renames.items()}

    appraiser = Appraiser(after, trust, is_live=False, disk=checkout)
    after, new_readings = _completed(indexer, appraiser, renames, progress)
    appraiser.store.save()
    checkout.switch(base)
    appraiser.follow(indexer.apply(after, Changes(set(paths)), progress), {}, Changes(set(paths)))
    before, old_readings = _completed(indexer, appraiser, old_names, progress)

    pair = IndexPair(before, after, paths, renames)
    added, removed = changed_lines(pair)
    if old_readings and new_readings:
        growth = growth_of(pair, added, removed, *by_readings(pair, old_readings, new_readings))
        deleted = paths & before.scans.keys() - after.scans.keys() - renames.keys()
        unread = {*unread_by(new_readings, paths & after.scans.keys()), *unread_by(old_readings, deleted)}
        growth.unread = sorted(unread)
        growth.is_estimate = any(one.estimate for one in (*old_readings.values(), *new_readings.values()))
        # A database that was made on one side of the change has no command for a unit of the other side alone.
        growth.is_estimate |= not unread.isdisjoint(before.graph.units ^ after.graph.units)
    else:
        scales = RoughScales(pair)
        old_graphs = scales.graphs_in(appraiser)
        appraiser.follow(after, {}, Changes(checkout.switch(head)))
        growth = growth_of(pair, added, removed, *scales.weighed(old_graphs, scales.graphs_in(appraiser)))
        growth = replace(growth, is_estimate=True, is_rough=True)
        appraiser.store.save()
    fixed, new = unmatched(pair, *findings_around(pair))
    unknown = {path for side in span.sides() if side for path in side.unknown if working.root_of(path)}
    not_checked_out = [
        path
        for path in unknown
        if "." not in name_of(path) or _is_read(working, path) or DISK.is_folder(path)
    ]
    filtered = [
        path
        for path in paths
        if _is_read(working, path)
        and any(blob and blob.is_filtered for blob in (base.get(path), head.get(path)))
    ]
    growth.is_estimate |= bool(not_fetched or not_checked_out or filtered)
    growth.not_compared = len(not_fetched) + len(not_checked_out)
    return Review(
        pair,
        sorted(added, key=lambda line: -growth.added[line].lines),
        sorted(removed, key=lambda line: -growth.removed[line].lines),
        sorted(new, key=lambda one: (one.severity.rank, one.place.file not in paths)),
        fixed,
        [one for one in lost_headers(pair) if one.place not in {finding.place for finding in new}],
        new_dependencies(pair, added),
        growth,
        sorted(not_fetched),
        sorted(not_checked_out),
        sorted(filtered),
    )


def review_saved_files(
    root: str, options: Options, base: str, trust: Trust, progress: Progress
) -> tuple[str, Review]:
    """Against the merge base with a branch: the main one if none is given. Names that too. Raises GitError."""
    repository = Repository.around(root)
    base = base or repository.main_branch()
    span = Span(repository, base, None, from_merge_base=True)
    indexer = Indexer([root], options, Checkout(DISK))
    return base, compare(indexer, indexer.load(progress), span, trust, progress)


def caused_by_uncommitted(indexer: Indexer, working: Index) -> list[Finding]:
    """The findings that HEAD does not have, in files that git knows. The indexer is left at HEAD. Raises GitError."""
    checkout, repository = indexer.disk, Repository.around(working.roots[0].path)
    assert isinstance(checkout, Checkout)
    if not repository.has_commits():
        return []
    differences = repository.differences(repository.commit("HEAD"))
    base, _, _ = _at_hand(checkout, working, _blobs(working, differences), {})
    renames = _renames(checkout, base, {}, set(base), working)
    pair = IndexPair(indexer.apply(working, Changes(checkout.switch(base))), working, base.keys(), renames)
    new = [*unmatched(pair, *findings_around(pair))[1], *lost_headers(pair)]
    return [finding for finding in new if finding.place.file in differences.tracked]


def _blobs(working: Index, side: Differences | None) -> Blobs:
    """A source that git does not know yet is new. Other untracked files, such as a database, serve both sides."""
    if side is None:
        return {}
    sources = {*working.scans, *filter(is_source, working.survey.table.links)}
    untracked = filter(working.root_of, sources - side.tracked)
    new = [file for file in untracked if not working.survey.table.is_ignored(file)]
    return {**dict.fromkeys(new), **side.blobs}


def _is_read(working: Index, path: str) -> bool:
    """Whether the text of a changed file has a say in a review."""
    is_input = is_source(path) or name_of(path) in (SETTINGS_NAME, DATABASE_NAME, FLAGS_NAME)
    return path in working.scans or (is_input and working.root_of(path) is not None)


def _at_hand(checkout: Checkout, working: Index, base: Blobs, head: Blobs) -> tuple[Blobs, Blobs, list[str]]:
    """The two sides, and the changed files that cannot be read on one of them.

    Such a file takes the text of the other side, or else of the disk, so that it shows no change that is not real.
    """
    sides = dict(base), dict(head)
    unreadable = set()
    for path in base.keys() | head.keys():
        is_read = _is_read(working, path)
        lacking = [
            (side, blob)
            for side in sides
            if (blob := side.get(path)) and (blob.is_missing or (is_read and not checkout.can_read(blob)))
        ]
        if lacking and is_read and base.get(path) != head.get(path):
            unreadable.add(path)
        for side, blob in lacking:
            side[path] = blob._replace(is_missing=True)
        for side, _ in lacking:
            if (other := sides[side is sides[0]].get(path)) and not other.is_missing:
                side[path] = other
            elif DISK.is_file(path):
                del side[path]
    return *sides, list(unreadable)


def _renames(checkout: Checkout, base: Blobs, head: Blobs, paths: set[str], after: Index) -> dict[str, str]:
    """Leaves the checkout at the head."""
    paths = {path for path in paths if after.root_of(path)}
    now = set(filter(checkout.is_file, paths))
    checkout.switch(base)
    was = set(filter(checkout.is_file, paths))
    came = (now - was) & after.scans.keys()
    went = lines_of(checkout, was - now if came else ())
    checkout.switch(head)
    return renames_among(went, lines_of(checkout, came if went else ()))


def _completed(
    indexer: Indexer, appraiser: Appraiser, other_names: Mapping[str, str], progress: Progress
) -> tuple[Index, Readings]:
    """The appraiser's index with what only the build can tell, and the readings of its units if it has a database."""
    while (index := indexer.with_named(appraiser.index, appraiser.named(progress))) is not appraiser.index:
        appraiser.index = index
    # As a mere remark, heavy-include would only repeat what the growth says.
    if any(
        root.settings.severity.get("heavy-include") in (Severity.WARNING, Severity.ERROR)
        for root in index.roots
    ):
        for done, total in appraiser.weigh():
            progress("Weighing includes", done, total)
        index = index.with_build(appraiser.view())
    return index, readings_of(appraiser, other_names, progress) if appraiser.build else {}

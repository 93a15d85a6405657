"""What a change does to a workspace's includes. One index is switched between revisions, as a checkout is."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.build.trust import Trust
from includemap.checks.baseline import unmatched
from includemap.checks.finding import Finding, finding_as_json
from includemap.checks.missing_include import lost_headers
from includemap.checks.suspects import findings_around
from includemap.config.codes import Severity
from includemap.config.settings import SETTINGS_NAME
from includemap.cost.engine import CostEngine
from includemap.cost.evaluation import sample_of
from includemap.cpp.preprocessed_unit import PreprocessedUnit
from includemap.features.review import (
    NOTHING,
    Cost,
    Dependency,
    Growth,
    IncludeEdge,
    Read,
    changed_lines,
    growth_of,
    new_dependencies,
    summary_of,
)
from includemap.index.build_costs import UnitGraph
from includemap.index.graph import reach
from includemap.index.inputs import Options
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.changes import Changes
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_source
from includemap.vfs.messages import Progress, no_progress, printable
from includemap.vfs.paths import name_of
from includemap.vfs.repository import Blobs, Checkout, Differences, Repository
from includemap.workspace.indexer import Indexer
from includemap.workspace.renamed_files import lines_of, renames_among

# JOINED: Weighs the build on both sides of a change, unit by unit.
Readings = dict[tuple[str, int], PreprocessedUnit]  # by unit, and by which of its commands
Weighed = Iterator[tuple[Read, Read, float]]


def readings_of(cost_engine: CostEngine, other_names: Mapping[str, str], progress: Progress) -> Readings:
    """A database that git does not track knows a renamed unit by only one of its names."""
    build, files = cost_engine.build, cost_engine.index.scans
    assert build
    listed = {command.unit for command in build.commands}
    stand_ins = {old: new for old, new in other_names.items() if old not in files and new not in listed}
    commands = [
        one._replace(unit=stand_ins[one.unit]) if one.unit in stand_ins else one for one in build.commands
    ]
    seen: Counter[str] = Counter()
    readings = {}
    for reading in build.preprocess([one for one in commands if one.unit in files], progress):
        seen[reading.unit] += 1
        readings[reading.unit, seen[reading.unit]] = reading
    return readings


def by_readings(pair: IndexPair, before: Readings, after: Readings) -> tuple[Weighed, int]:
    """The units that differ, and the lines that the others read."""
    before = {(pair.new_name(unit), number): one for (unit, number), one in before.items()}
    same = {key for key, one in after.items() if one is before.get(key) or one == before.get(key)}
    changed = sorted((before.keys() | after.keys()) - same)
    weighed = ((_read(before.get(key)), _read(after.get(key)), 1.0) for key in changed)
    return weighed, sum(after[key].lines for key in same)


def unread_by(readings: Readings, files: set[str]) -> list[str]:
    for reading in readings.values():
        files = files.difference(reading.files) if files else files
    return sorted(files)


def _read(reading: PreprocessedUnit | None) -> Read:
    return Read(UnitGraph.of(reading), set(reading.files)) if reading else NOTHING


class RoughScales:
    """With no database. The units that a change can affect are sampled apart, so that a few are not missed."""

    def __init__(self, pair: IndexPair) -> None:
        self._pair = pair
        before, after = pair.before.graph, pair.after.graph
        changed = pair.touched | pair.paths
        affected = {*map(pair.new_name, before.dependents(changed) & before.units)}
        affected |= after.dependents(changed) & after.units
        self._affected, self._weight = self._sampled(affected)
        self._others, self._others_weight = self._sampled(set(after.units - affected))

    def _sampled(self, units: set[str]) -> tuple[Sequence[str], float]:
        sample = sample_of(self._pair.after, sorted(units), str)
        return sample, len(units) / max(1, len(sample))

    def graphs_in(self, cost_engine: CostEngine) -> dict[str, UnitGraph]:
        """For each sampled unit of the side that the appraiser follows, a graph of all that it reads."""
        index, old_names = cost_engine.index, self._pair.old_names
        names = [one if one in index.graph.units else old_names.get(one, one) for one in self._affected]
        # The others are weighed after the change. If they are few, they have a say in the system headers' branches.
        others = self._others if index is self._pair.after or self._others_weight == 1 else ()
        units = sorted(index.graph.units.intersection([*names, *others]))
        return {unit: graph for graph, own in cost_engine.all_view.by_language(index, units) for unit in own}

    def weighed(
        self, before: Mapping[str, UnitGraph], after: Mapping[str, UnitGraph]
    ) -> tuple[Weighed, float]:
        def read(graphs: Mapping[str, UnitGraph], unit: str) -> Read:
            return Read(graphs[unit], reach(graphs[unit].targets, [unit])) if unit in graphs else NOTHING

        old_names = self._pair.old_names
        weighed = (
            (read(before, old_names.get(one, one)), read(after, one), self._weight) for one in self._affected
        )
        return weighed, self._others_weight * sum(read(after, unit).lines for unit in self._others)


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
    added: list[IncludeEdge]  # the costliest first
    removed: list[IncludeEdge]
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

    cost_engine = CostEngine(after, trust, is_live=False, disk=checkout)
    after, new_readings = _completed(indexer, cost_engine, renames, progress)
    cost_engine.store.save()
    checkout.switch(base)
    cost_engine.follow(indexer.apply(after, Changes(set(paths)), progress), {}, Changes(set(paths)))
    before, old_readings = _completed(indexer, cost_engine, old_names, progress)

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
        old_graphs = scales.graphs_in(cost_engine)
        cost_engine.follow(after, {}, Changes(checkout.switch(head)))
        growth = growth_of(pair, added, removed, *scales.weighed(old_graphs, scales.graphs_in(cost_engine)))
        growth = replace(growth, is_estimate=True, is_all_view=True)
        cost_engine.store.save()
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
    sources = {*working.scans, *filter(is_source, working.workspace.table.links)}
    untracked = filter(working.root_of, sources - side.tracked)
    new = [file for file in untracked if not working.workspace.table.is_ignored(file)]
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
    indexer: Indexer, cost_engine: CostEngine, other_names: Mapping[str, str], progress: Progress
) -> tuple[Index, Readings]:
    """The appraiser's index with what only the build can tell, and the readings of its units if it has a database."""
    while (
        index := indexer.with_computed_targets(cost_engine.index, cost_engine.computed_targets(progress))
    ) is not cost_engine.index:
        cost_engine.index = index
    # As a mere remark, heavy-include would only repeat what the growth says.
    if any(
        root.settings.severity.get("heavy-include") in (Severity.WARNING, Severity.ERROR)
        for root in index.roots
    ):
        for done, total in cost_engine.sum_totals():
            progress("Weighing includes", done, total)
        index = index.with_build(cost_engine.view())
    return index, readings_of(cost_engine, other_names, progress) if cost_engine.build else {}


# JOINED: A review as JSON, for the command line and the editor alike.
Json = dict[str, Any]


def review_as_json(
    review: Review, more: Callable[[Index, IncludeEdge | Finding], Json] = lambda *_: {}
) -> Json:
    """`more` gives further keys for the row of an include or a finding, such as its place in an editor."""
    before, after, growth = review.pair.before, review.pair.after, review.growth

    def include(index: Index, line: IncludeEdge) -> Json:
        inclusion = line.inclusion
        row = {
            "from": index.label(inclusion.includer),
            "to": printable(line.label(index)),
            "line": inclusion.line,
        }
        return row | more(index, line)

    def priced(index: Index, lines: list[IncludeEdge], costs: Mapping[IncludeEdge, Cost]) -> list[Json]:
        return [include(index, one) | {"cost": costs[one].lines, "units": costs[one].units} for one in lines]

    def findings(index: Index, found: list[Finding]) -> list[Json]:
        return [finding_as_json(index, one) | more(index, one) for one in found]

    return {
        "added": priced(after, review.added, growth.added),
        "removed": priced(before, review.removed, growth.removed),
        "new_findings": findings(after, review.new_findings),
        "fixed_findings": findings(before, review.fixed_findings),
        "lost": findings(after, review.lost),
        "new_dependencies": [
            {
                "from": printable(one.includer),
                "to": printable(one.target),
                "cycle": list(map(printable, one.cycle)),
                "includes": [include(after, line) for line in one.lines],
            }
            for one in review.dependencies
        ],
        "edited": [
            {"path": after.label(file), "cost": cost.lines, "units": cost.units}
            for file, cost in growth.files.items()
        ],
        "renamed": [
            {"from": before.label(old), "to": after.label(new)}
            for old, new in sorted(review.pair.renames.items())
        ],
        "unknown": list(map(after.label, review.unknown)),
        "unread": list(map(after.label, growth.unread)),
        "lines_before": growth.before,
        "lines_after": growth.after,
        "estimate": growth.is_estimate,
        "summary": summary_of(growth),
    }

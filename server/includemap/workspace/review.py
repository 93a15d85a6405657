"""Compares two git revisions of a workspace, by switching one index between them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.build.trust import Trust
from includemap.checks import heavy_include
from includemap.checks.affected import affected_findings
from includemap.checks.baseline import diff_findings
from includemap.checks.finding import Finding, finding_as_json
from includemap.checks.missing_include import lost_headers
from includemap.config.codes import Severity
from includemap.config.settings import SETTINGS_NAME
from includemap.cost.engine import CostEngine
from includemap.cost.evaluation import sample_of
from includemap.cpp.preprocessed_unit import PreprocessedUnit
from includemap.features.review import (
    NO_UNIT,
    Cost,
    Dependency,
    FilesRead,
    Growth,
    IncludeEdge,
    changed_includes,
    growth_of,
    new_dependencies,
    summary_of,
)
from includemap.index.build_costs import UnitGraph
from includemap.index.graph import reach
from includemap.index.inputs import Options
from includemap.index.resolver import is_template
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.changes import Changes
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_build_file, is_source
from includemap.vfs.messages import Progress, no_progress, printable
from includemap.vfs.paths import folder_of, is_under, name_of
from includemap.vfs.repository import Blobs, Checkout, Differences, Repository
from includemap.workspace.base_database import BaseDatabaseError, relocated_text
from includemap.workspace.indexer import Indexer
from includemap.workspace.rename_detection import find_renames, lines_of

Json = dict[str, Any]
_Units = dict[tuple[str, int], PreprocessedUnit]  # by path and number: a file may be compiled several times
_ChangedUnits = Iterator[tuple[FilesRead, FilesRead, float]]  # before, after, and the weight in a sample
# Beside the files that list a build's sources, these choose its flags and libraries.
_CONFIGURES = re.compile(
    r"CMake(?:User)?Presets\.json|meson_options\.txt|meson\.options|configure|Kconfig.*|.*defconfig"
    r"|conanfile\.\w+|vcpkg\.json|\.bazelrc|.*\.(?:props|wrap|xcconfig|pbxproj)"
)


class Revisions:
    """The two sides of a change. git compares each with the working tree while the caller loads the index."""

    def __init__(self, repository: Repository, base: str, head: str | None, from_merge_base: bool) -> None:
        """With no head, that side is the working tree itself. Raises GitError, as `sides` does."""
        self.repository = repository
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
    new_findings: list[Finding]  # the most severe first, then those in changed files
    fixed_findings: list[Finding]
    lost: list[Finding]  # includes of a deleted header that `new_findings` does not cover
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
    revisions: Revisions,
    trust: Trust,
    progress: Progress = no_progress,
    validate: Callable[[Index], object] = id,
    base_database: str = "",
) -> Review:
    """`indexer` must read a Checkout and have loaded `working`. `validate` is called with the index of the head.

    With no `base_database`, which is a real path, an untracked database serves both sides. Raises BaseDatabaseError.
    """
    checkout = indexer.disk
    assert isinstance(checkout, Checkout)
    base, head, not_fetched = _readable_sides(
        checkout, working, *(_blobs(working, side) for side in revisions.sides())
    )
    paths = {path for path, _ in base.items() ^ head.items()}
    if base_database:
        base, head = _with_base_database(indexer, working, revisions, base_database, base, head)
    switched = Changes(checkout.switch(head))
    after = indexer.apply(working, switched, progress) if switched.paths else working
    validate(after)
    renames = _renames(checkout, base, head, paths, after)
    old_names = {new: old for old, new in renames.items()}

    cost_engine = CostEngine(after, trust, is_live=False, disk=checkout)
    after, new_units = _with_build(indexer, cost_engine, renames, progress)
    cost_engine.store.save()
    differing = checkout.switch(base)
    if base_database:
        indexer.options = replace(indexer.options, databases=(base_database,))
    cost_engine.follow(indexer.apply(after, Changes(set(differing)), progress), {}, Changes(differing))
    before, old_units = _with_build(indexer, cost_engine, old_names, progress)
    if base_database:
        _require_units(before, old_units, new_units)

    pair = IndexPair(before, after, paths, renames)
    added, removed = changed_includes(pair)
    if old_units and new_units:
        growth = _growth_of_build(pair, added, removed, old_units, new_units)
    else:
        sample = _UnitSample(pair)
        old_graphs = sample.graphs_in(cost_engine)
        cost_engine.follow(after, {}, Changes(checkout.switch(head)))
        changed_units, unchanged = sample.changed_units(old_graphs, sample.graphs_in(cost_engine))
        growth = growth_of(pair, added, removed, changed_units, unchanged)
        growth.is_estimate = growth.is_all_view = True
        cost_engine.store.save()
    fixed, new = diff_findings(pair, *affected_findings(pair))
    reported = {finding.place for finding in new}
    not_checked_out = _not_checked_out(working, revisions)
    filtered = [
        path
        for path in paths
        if _affects_review(working, path)
        and any(blob and blob.is_filtered for blob in (base.get(path), head.get(path)))
    ]
    # A database that git tracks is each side's own.
    if not base_database and not any(one.path in paths for one in after.workspace.databases):
        growth.build_files = sorted(filter(_may_alter_the_build, paths))
    growth.is_estimate |= bool(not_fetched or not_checked_out or filtered or growth.build_files)
    growth.not_compared = len(not_fetched) + len(not_checked_out)
    return Review(
        pair,
        sorted(added, key=lambda line: -growth.added[line].lines),
        sorted(removed, key=lambda line: -growth.removed[line].lines),
        sorted(new, key=lambda one: (one.severity.rank, one.place.file not in paths)),
        fixed,
        [one for one in lost_headers(pair) if one.place not in reported],
        new_dependencies(pair, added),
        growth,
        sorted(not_fetched),
        sorted(not_checked_out),
        sorted(filtered),
    )


def review_saved_files(
    root: str, options: Options, base: str, trust: Trust, progress: Progress
) -> tuple[str, Review]:
    """Compares the working tree with its merge base with `base`, by default the main branch.

    Returns the name of that branch and the review. Raises GitError.
    """
    repository = Repository.around(root)
    base = base or repository.main_branch()
    revisions = Revisions(repository, base, None, from_merge_base=True)
    indexer = Indexer([root], options, Checkout(DISK))
    return base, compare(indexer, indexer.load(progress), revisions, trust, progress)


def caused_by_uncommitted(indexer: Indexer, working: Index) -> list[Finding]:
    """The findings that HEAD does not have, in files that git knows. The indexer is left at HEAD. Raises GitError."""
    checkout, repository = indexer.disk, Repository.around(working.roots[0].path)
    assert isinstance(checkout, Checkout)
    if not repository.has_commits():
        return []
    differences = repository.differences(repository.commit("HEAD"))
    base, _, _ = _readable_sides(checkout, working, _blobs(working, differences), {})
    renames = _renames(checkout, base, {}, set(base), working)
    pair = IndexPair(indexer.apply(working, Changes(checkout.switch(base))), working, base.keys(), renames)
    new = [*diff_findings(pair, *affected_findings(pair))[1], *lost_headers(pair)]
    return [finding for finding in new if finding.place.file in differences.tracked]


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

    def with_costs(index: Index, lines: list[IncludeEdge], costs: Mapping[IncludeEdge, Cost]) -> list[Json]:
        return [include(index, one) | {"cost": costs[one].lines, "units": costs[one].units} for one in lines]

    def findings(index: Index, found: list[Finding]) -> list[Json]:
        return [finding_as_json(index, one) | more(index, one) for one in found]

    return {
        "added": with_costs(after, review.added, growth.added),
        "removed": with_costs(before, review.removed, growth.removed),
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
        "new_units": [{"path": after.label(unit), "lines": lines} for unit, lines in growth.new_units],
        "removed_units": [
            {"path": before.label(unit), "lines": lines} for unit, lines in growth.removed_units
        ],
        "build_files": list(map(after.label, growth.build_files)),
        "growth": growth.fraction_of_existing,
        "lines_before": growth.before,
        "lines_after": growth.after,
        "estimate": growth.is_estimate,
        "summary": summary_of(growth),
    }


def _blobs(working: Index, side: Differences | None) -> Blobs:
    """A source that git does not know yet is new. Other untracked files, such as a database, serve both sides."""
    if side is None:
        return {}
    sources = {*working.scans, *filter(is_source, working.workspace.table.links)}
    untracked = filter(working.root_of, sources - side.tracked)
    new = [file for file in untracked if not working.workspace.table.is_ignored(file)]
    return {**dict.fromkeys(new), **side.blobs}


def _not_checked_out(working: Index, revisions: Revisions) -> list[str]:
    """Of the changed paths that are not here: submodules, whose names seldom have a dot, and files that count."""
    unknown = {path for side in revisions.sides() if side for path in side.unknown if working.root_of(path)}
    return [
        path
        for path in unknown
        if "." not in name_of(path) or _affects_review(working, path) or DISK.is_folder(path)
    ]


def _may_alter_the_build(path: str) -> bool:
    """Whether a change to the file may alter the flags, or the headers that the build generates."""
    name = name_of(path)
    return is_build_file(name) or bool(_CONFIGURES.fullmatch(name)) or is_template(name)


def _with_base_database(
    indexer: Indexer, working: Index, revisions: Revisions, path: str, base: Blobs, head: Blobs
) -> tuple[Blobs, Blobs]:
    """The two sides, where only the base has that database."""
    repository, files = revisions.repository, revisions.sides()[0].files()
    if not any(is_under(file, folder_of(path)) for file in files):
        # What the base's build has generated is not new, though git does not know it.
        base = {file: blob for file, blob in base.items() if not is_under(file, folder_of(path))}
    if text := relocated_text(DISK, path, repository.top, files):
        base = {**base, path: repository.blob_of(text)}
    is_found = path in map(DISK.real_path, working.workspace.all_databases())
    return base, {**head, path: None} if is_found and not indexer.options.databases else head


def _require_units(before: Index, old_units: _Units, new_units: _Units) -> None:
    if not new_units:
        raise BaseDatabaseError(
            "the head has no compilation database of its own. Make one, or pass --database"
        )
    if not old_units:
        causes = (one.message for database in before.workspace.databases for one in database.problems)
        cause = next(causes, "it has no source of the base").removesuffix(
            ". Include paths are inferred instead"
        )
        raise BaseDatabaseError(f"{printable(cause)}. Configure the base revision, and pass its database")


def _affects_review(working: Index, path: str) -> bool:
    """Whether a review reads the text of this file."""
    is_input = is_source(path) or name_of(path) in (SETTINGS_NAME, DATABASE_NAME, FLAGS_NAME)
    return path in working.scans or (is_input and working.root_of(path) is not None)


def _readable_sides(
    checkout: Checkout, working: Index, base: Blobs, head: Blobs
) -> tuple[Blobs, Blobs, list[str]]:
    """The two sides, and the changed files that cannot be read on one of them.

    Such a file takes the text of the other side, or else of the disk, so that it shows no change that is not real.
    """
    sides = dict(base), dict(head)
    unreadable = set()
    for path in base.keys() | head.keys():
        is_read = _affects_review(working, path)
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
    """The renamed files, from old path to new. Leaves the checkout at the head."""
    paths = {path for path in paths if after.root_of(path)}
    now = set(filter(checkout.is_file, paths))
    checkout.switch(base)
    was = set(filter(checkout.is_file, paths))
    added = (now - was) & after.scans.keys()
    deleted = lines_of(checkout, was - now if added else ())
    checkout.switch(head)
    return find_renames(deleted, lines_of(checkout, added if deleted else ()))


def _with_build(
    indexer: Indexer, cost_engine: CostEngine, other_names: Mapping[str, str], progress: Progress
) -> tuple[Index, _Units]:
    """The engine's index with computed includes resolved, and its preprocessed units if it has a database."""
    while (
        index := indexer.with_computed_targets(cost_engine.index, cost_engine.computed_targets(progress))
    ) is not cost_engine.index:
        cost_engine.index = index
    # Below a warning, heavy-include would only repeat what the growth says.
    if any(root.settings.severity.get("heavy-include", Severity.OFF).is_failure for root in index.roots):
        for done, total in cost_engine.sum_totals():
            progress("Computing costs", done, total)
        from includemap.workspace.name_store import NameStore  # it loads the parser

        index = index.with_build(cost_engine.view())
        index = NameStore(indexer.disk).with_names(index, heavy_include.files_to_read(index))
    return index, _preprocess_units(cost_engine, other_names, progress) if cost_engine.build else {}


def _preprocess_units(cost_engine: CostEngine, other_names: Mapping[str, str], progress: Progress) -> _Units:
    """An untracked database lists a renamed unit under one name only, so `other_names` gives the other."""
    build, files = cost_engine.build, cost_engine.index.scans
    assert build
    listed = {command.unit for command in build.commands}
    replacements = {old: new for old, new in other_names.items() if old not in files and new not in listed}
    commands = [
        one._replace(unit=replacements[one.unit]) if one.unit in replacements else one
        for one in build.commands
    ]
    seen: Counter[str] = Counter()
    units = {}
    for one in build.preprocess([command for command in commands if command.unit in files], progress):
        seen[one.unit] += 1
        units[one.unit, seen[one.unit]] = one
    return units


def _growth_of_build(
    pair: IndexPair, added: list[IncludeEdge], removed: list[IncludeEdge], before: _Units, after: _Units
) -> Growth:
    """From the preprocessed units of a compilation database."""
    old = {(_unit_now(pair, unit, after), number): one for (unit, number), one in before.items()}
    same = {key for key, one in after.items() if one is old.get(key) or one == old.get(key)}
    changed = sorted((old.keys() | after.keys()) - same)
    units = ((_files_of(old.get(key)), _files_of(after.get(key)), 1.0) for key in changed)
    growth = growth_of(pair, added, removed, units, sum(after[key].lines for key in same))
    deleted = (pair.paths & pair.before.scans.keys()) - pair.after.scans.keys() - pair.renames.keys()
    unread = _unread_by(after, pair.paths & pair.after.scans.keys()) | _unread_by(before, deleted)
    growth.unread = sorted(unread)
    growth.is_estimate = any(one.estimate for one in (*before.values(), *after.values()))
    # A database that was made on one side of the change has no command for a unit of the other side alone.
    growth.is_estimate |= not unread.isdisjoint(pair.before.graph.units ^ pair.after.graph.units)
    return growth


def _unit_now(pair: IndexPair, unit: str, units: _Units) -> str:
    """The head's name for a unit of the base. A generated one lies in each side's own build folder."""
    if (name := pair.new_name(unit), 1) in units:
        return name
    old, new = (
        [folder_of(DISK.real_path(one.path)) for one in index.workspace.databases]
        for index in (pair.before, pair.after)
    )
    moved = (to + unit[len(folder) :] for folder in old if is_under(unit, folder) for to in new)
    return next((one for one in moved if (one, 1) in units), name)


def _unread_by(units: _Units, files: Set[str]) -> set[str]:
    unread = set(files)
    for unit in units.values():
        if unread:
            unread = unread.difference(unit.files)
    return unread


def _files_of(unit: PreprocessedUnit | None) -> FilesRead:
    return FilesRead(unit.unit, UnitGraph.of(unit), set(unit.files)) if unit else NO_UNIT


class _UnitSample:
    """The units to measure where there is no database.

    Those that the change can affect are sampled separately, so that a small number of them is not missed.
    Every unit that only one side has is measured.
    """

    def __init__(self, pair: IndexPair) -> None:
        self._pair = pair
        before, after = pair.before.graph, pair.after.graph
        changed = pair.touched | pair.paths
        affected = {*map(pair.new_name, before.dependents(changed) & before.units)}
        affected |= after.dependents(changed) & after.units
        one_sided = after.units.symmetric_difference(map(pair.new_name, before.units))
        sample, weight = self._sampled(affected - one_sided)
        self._affected = dict.fromkeys(sample, weight) | dict.fromkeys(sorted(one_sided), 1.0)
        self._others, self._others_weight = self._sampled(set(after.units - affected - one_sided))

    def _sampled(self, units: set[str]) -> tuple[Sequence[str], float]:
        sample = sample_of(self._pair.after, sorted(units), str)
        return sample, len(units) / max(1, len(sample))

    def graphs_in(self, cost_engine: CostEngine) -> dict[str, UnitGraph]:
        """For each sampled unit of the side that the engine is at, a graph of all that it reads."""
        index, old_names = cost_engine.index, self._pair.old_names
        names = [one if one in index.graph.units else old_names.get(one, one) for one in self._affected]
        # The other units are measured after the change only, unless they are few: their macros affect system headers.
        others = self._others if index is self._pair.after or self._others_weight == 1 else ()
        units = sorted(index.graph.units.intersection([*names, *others]))
        return {unit: graph for graph, own in cost_engine.all_view.by_language(index, units) for unit in own}

    def changed_units(
        self, before: Mapping[str, UnitGraph], after: Mapping[str, UnitGraph]
    ) -> tuple[_ChangedUnits, float]:
        def read(graphs: Mapping[str, UnitGraph], unit: str) -> FilesRead:
            graph = graphs.get(unit)
            return FilesRead(unit, graph, reach(graph.targets, [unit])) if graph else NO_UNIT

        old_names = self._pair.old_names
        changed_units = (
            (read(before, old_names.get(one, one)), read(after, one), weight)
            for one, weight in self._affected.items()
        )
        return changed_units, self._others_weight * sum(read(after, unit).lines for unit in self._others)

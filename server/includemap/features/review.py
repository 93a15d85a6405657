"""What a change does: the includes that it adds and removes, and how much more or less the build reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.index.build_costs import FORCED_LINE, UnitGraph
from includemap.index.components import Architecture, FolderLayout, folder_in, own_folders, owners_of
from includemap.index.cycles import cycles_through
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.messages import amount, count, percent
from includemap.vfs.paths import folder_of, name_of


class IncludeEdge(NamedTuple):
    """An include, with one of its targets."""

    inclusion: Inclusion
    target: str | None  # None if it leads to no file of the index

    def label(self, index: Index) -> str:
        return index.label(self.target) if self.target else self.inclusion.spelling


class Dependency(NamedTuple):
    includer: str  # components, by path
    target: str
    lines: list[IncludeEdge]
    cycle: list[str]  # empty unless it lies on one


class FilesRead(NamedTuple):
    """What one unit reads on one side of a change."""

    unit: str
    graph: UnitGraph  # may have more files than `files`
    files: Set[str]

    @property
    def lines(self) -> int:
        return sum(map(self.graph.sizes.__getitem__, self.files))


NO_UNIT = FilesRead("", UnitGraph("", {}, {}, {}), frozenset())  # for a unit that one side does not have


class Cost(NamedTuple):
    lines: int = 0
    units: int = 0


@dataclass
class Growth:
    """How much the build reads before and after a change, in code lines."""

    before: int = 0
    after: int = 0
    units: int = 0  # those that read more or less
    is_estimate: bool = False
    is_all_view: bool = False  # there is no database
    # What the build starts or stops reading through a line. Two lines that lead to one new header both count it.
    added: dict[IncludeEdge, Cost] = field(default_factory=dict)
    removed: dict[IncludeEdge, Cost] = field(default_factory=dict)
    # How much each edited file's own code grew, summed over the units that read it.
    files: dict[str, Cost] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)  # changed sources that no unit of the database reads
    not_compared: int = 0  # changed files and submodules whose contents are not in this clone
    # Changed build files, if both sides had the same flags. What the change does to the flags is then not counted.
    build_files: list[str] = field(default_factory=list)
    # The units that only one side has, with the lines that each reads.
    new_units: list[tuple[str, int]] = field(default_factory=list)
    removed_units: list[tuple[str, int]] = field(default_factory=list)

    @property
    def fraction(self) -> float:
        return (self.after - self.before) / self.before if self.before else float(bool(self.after))

    @property
    def fraction_of_existing(self) -> float:
        """How much more the units read that both sides have. A new unit is no growth, and a removed one hides none."""
        before, after = self.before - _lines(self.removed_units), self.after - _lines(self.new_units)
        return (after - before) / before if before else float(bool(after))


def _lines(units: Iterable[tuple[str, int]]) -> int:
    return sum(lines for _, lines in units)


def changed_includes(pair: IndexPair) -> tuple[list[IncludeEdge], list[IncludeEdge]]:
    """The added and the removed includes. One that only moved in its file, or follows a rename, is neither."""
    added: list[IncludeEdge] = []
    removed: list[IncludeEdge] = []
    before, after = pair.before, pair.after
    for file in sorted(set(map(pair.new_name, pair.touched))):
        old_name = pair.old_names.get(file, file)
        is_in_both = old_name in before.graph.includes and file in after.graph.includes
        # A vendored file is indexed only while it is included, and its own includes do not come and go with that.
        if is_in_both or file in pair.paths:
            old, new = list(_edges_of(before, old_name)), list(_edges_of(after, file))
            old_keys = [_key(before, one, pair.new_name) for one in old]
            new_keys = [_key(after, one, str) for one in new]
            added += _not_in(new, new_keys, old_keys)
            removed += _not_in(old, old_keys, new_keys)
    return added, removed


def _edges_of(index: Index, file: str) -> Iterator[IncludeEdge]:
    for inclusion in index.inclusions(file):
        yield from (IncludeEdge(inclusion, target) for target in inclusion.targets or [None])


def _key(index: Index, line: IncludeEdge, name: Callable[[str], str]) -> tuple[str, str]:
    """A generated header goes by its spelling, since each side may have a build folder of its own."""
    if line.target and not _is_in_build_folder(index, line.target):
        return name(line.target), ""
    spelling = line.inclusion.spelling
    return "", spelling if line.inclusion.directive else name_of(spelling)


def _is_in_build_folder(index: Index, file: str) -> bool:
    return index.workspace.table.is_ignored(file) or file.startswith(index.memo(_database_folders))


def _database_folders(index: Index) -> tuple[str, ...]:
    """Each ends in `/`. A folder that holds most of its database's units is one of sources, and is left out."""
    folders = ((f"{folder_of(one.path)}/", one.commands) for one in index.workspace.databases)
    return tuple(
        path for path, own in folders if 2 * sum(one.unit.startswith(path) for one in own) < len(own)
    )


def _not_in(
    lines: Sequence[IncludeEdge], keys: Sequence[object], others: Sequence[object]
) -> Iterator[IncludeEdge]:
    left = Counter(others)
    for line, key in zip(lines, keys, strict=True):
        left[key] -= 1
        if left[key] < 0:
            yield line


def new_dependencies(pair: IndexPair, added: Sequence[IncludeEdge]) -> list[Dependency]:
    before, after = pair.before, pair.after
    edges = {(one.inclusion.includer, one.target) for one in added if one.target}
    for file in pair.old_names:  # a file takes its includes and its includers along
        edges.update((file, target) for target in after.graph.edges.forward.get(file, ()))
        edges.update((includer, file) for includer in after.graph.edges.backward.get(file, ()))
    if all(folder_of(includer) == folder_of(target) for includer, target in edges):
        return []
    now, was = _owners(pair)
    crossings = {
        (now.owners[one].path, now.owners[to].path) for one, to in edges if {one, to} <= now.owners.keys()
    }
    new = {(tail, head) for tail, head in crossings if tail != head}
    tails = {tail for tail, _ in new}
    for file, tail in was.items():
        if tail in tails:
            new.difference_update(
                (tail, was.get(target)) for target in before.graph.edges.forward.get(file, ())
            )
            if not new:
                return []
    cycles = cycles_through(now.weights, new) if new else {}
    return [
        Dependency(*edge, [IncludeEdge(*one) for one in now.includes_behind([edge])], cycles.get(edge, []))
        for edge in sorted(new)
    ]


def _owners(pair: IndexPair) -> tuple[Architecture, dict[str, str]]:
    """Today's components, and which of them each file was in. A renamed folder is the component that it became."""
    before, after = pair.before, pair.after
    folders = after.memo(own_folders)
    now = Architecture(after, owners_of(FolderLayout(set(folders.values())), folders))
    was = {file: one.path for file, one in now.owners.items()}
    by_folder = {folders[file]: component for file, component in was.items()}
    for file in before.graph.includes.keys() - after.graph.includes.keys():
        if component := by_folder.get(folder_in(before, file)) or was.get(pair.new_name(file)):
            was[file] = component
    return now, was


class _CostSums:
    def __init__(self) -> None:
        self._sums: dict[object, tuple[float, float]] = {}

    def add(self, cause: object, lines: int, weight: float) -> None:
        if lines:
            before = self._sums.get(cause, (0, 0))
            self._sums[cause] = (before[0] + lines * weight, before[1] + weight)

    def of(self, cause: object) -> Cost:
        return Cost(*map(round, self._sums.get(cause, ())))


def growth_of(
    pair: IndexPair,
    added: Sequence[IncludeEdge],
    removed: Sequence[IncludeEdge],
    units: Iterable[tuple[FilesRead, FilesRead, float]],
    unchanged: float,
) -> Growth:
    """`units` has each unit that may differ: before, after, and how many units it represents in a sample.

    `unchanged` is the number of lines that all the other units read.
    """
    places_added, places_removed = _lines_by_file(added), _lines_by_file(removed)
    gained, lost, own = _CostSums(), _CostSums(), _CostSums()
    before, after, differing = unchanged, unchanged, 0.0
    edited = set(map(pair.new_name, pair.paths))
    new_units, removed_units = [], []
    for old, new, weight in units:
        old_lines, new_lines = old.lines, new.lines
        if old is NO_UNIT:
            new_units.append((new.unit, new_lines))
        if new is NO_UNIT:
            removed_units.append((old.unit, old_lines))
        before, after = before + old_lines * weight, after + new_lines * weight
        differing += weight if old_lines != new_lines else 0
        now_read = {file for file in new.files - old.files if pair.old_names.get(file) not in old.files}
        no_longer_read = {file for file in old.files - new.files if pair.renames.get(file) not in new.files}
        _add_costs(gained, places_added, new, now_read, weight)
        _add_costs(lost, places_removed, old, no_longer_read, weight)
        for file in (edited & new.files) - now_read:
            own.add(
                file, new.graph.sizes[file] - old.graph.sizes.get(pair.old_names.get(file, file), 0), weight
            )
    return Growth(
        round(before),
        round(after),
        round(differing),
        added={line: gained.of(_position(line)) for line in added},
        removed={line: lost.of(_position(line)) for line in removed},
        files={file: cost for file in sorted(edited) if (cost := own.of(file)).lines},
        new_units=sorted(new_units, key=lambda one: -one[1]),
        removed_units=sorted(removed_units, key=lambda one: -one[1]),
    )


def _position(line: IncludeEdge) -> tuple[str, int]:
    return line.inclusion.includer, line.inclusion.line or FORCED_LINE


def _lines_by_file(lines: Iterable[IncludeEdge]) -> dict[str, set[int]]:
    places: dict[str, set[int]] = {}
    for file, number in map(_position, lines):
        places.setdefault(file, set()).add(number)
    return places


def _add_costs(
    costs: _CostSums, places: Mapping[str, Set[int]], read: FilesRead, only_here: Set[str], weight: float
) -> None:
    """Adds to each changed include the lines that it brings from `only_here`, which the other side does not read."""
    graph = read.graph
    for file in places.keys() & read.files if only_here else ():
        for line, target in graph.includes_of(file):
            if line in places[file] and target in only_here:
                brought = reach(graph.targets, [target], within=only_here)
                costs.add((file, line), sum(map(graph.sizes.__getitem__, brought)), weight)


def summary_of(growth: Growth) -> str:
    """It holds no text from the workspace."""
    return " ".join([_total_sentence(growth), *_unit_sentences(growth), *_caveats(growth)])


def _more_or_less(fraction: float, is_estimate: bool) -> str:
    return f"{percent(abs(fraction), is_estimate)} {'more' if fraction > 0 else 'less'}"


def _total_sentence(growth: Growth) -> str:
    lines = ("about " if growth.is_estimate else "") + amount(growth.after, "line")
    if growth.after == growth.before:
        if growth.build_files:
            return f"If its flags are the same, the build still reads {lines}."
        return f"The build reads as much as before: {lines}."
    return (
        f"The build reads {_more_or_less(growth.fraction, growth.is_estimate)}: "
        f"from {growth.before:,} to {growth.after:,} lines, with changes in {count(growth.units, 'unit')}."
    )


def _unit_sentences(growth: Growth) -> Iterator[str]:
    if new := growth.new_units:
        yield f"It gains {count(len(new), 'unit')} with {amount(_lines(new), 'line')}."
    if removed := growth.removed_units:
        yield f"It loses {count(len(removed), 'unit')} with {amount(_lines(removed), 'line')}."
    if new or removed:
        fraction = growth.fraction_of_existing
        yield f"The other units read {_more_or_less(fraction, growth.is_estimate) if fraction else 'no more'}."


def _caveats(growth: Growth) -> Iterator[str]:
    if growth.is_all_view:
        yield "With no compilation database, every configuration counts."
    if growth.build_files:
        files = count(len(growth.build_files), "changed build file")
        yield f"This is an estimate: {files} may alter the flags, which only --base-database shows."
    if growth.unread:
        yield f"Not counted: {count(len(growth.unread), 'changed file')} that no unit of the database reads."
    if growth.not_compared:
        yield f"Not compared: {count(growth.not_compared, 'changed path')} whose contents are not in this clone."

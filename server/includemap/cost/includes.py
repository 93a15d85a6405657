"""What an include costs, and what an edit rebuilds. Every line count here comes from the cost engine."""

from collections.abc import Iterator
from typing import NamedTuple

from includemap.cost.evaluation import unity_members
from includemap.cost.imports import rebuilt_units
from includemap.cost.seconds import seconds_of, total_time
from includemap.index.build_costs import FORCED_LINE, BuildCosts, Edge
from includemap.index.build_view import Basis, FileView, Measured, Size
from includemap.index.graph import Targets
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_unit, stem
from includemap.vfs.messages import amount, count, duration, percent

_NOTHING = Size(0, 0)
FEWEST_SAMPLED = 10  # a sample with fewer units that read a file says nothing about the file's lines
_QUICK_TO_SEARCH = 5000  # files


class Share(NamedTuple):
    """What the whole build would save without one include line."""

    lines: int
    units: int
    fraction: float
    seconds: float | None = None  # always an estimate; None if the build has not been measured

    @property
    def is_notable(self) -> bool:
        """Whether it is large enough to show in a hint or a row."""
        return self.fraction >= 0.001

    def text(self, is_estimate: bool = False) -> str:
        lines = f"{amount(self.lines, 'line')} in {count(self.units, 'unit')}"
        time = f" (an estimated {duration(self.seconds)})" if self.seconds and self.seconds >= 0.001 else ""
        return f"{percent(self.fraction, is_estimate)}: {lines}{time}"


class LineCost(NamedTuple):
    view: FileView
    active: bool | None  # whether the build takes the line; None if that is not known
    targets: tuple[str, ...] = ()  # none if it is not taken, or not found
    pulls_in: Size = _NOTHING
    only_here: Size = _NOTHING
    is_precompiled: bool = False  # the unit takes the header from a precompiled one


class IncludeSize(NamedTuple):
    pulls_in: Size
    only_here: Size  # what the includer would no longer read without this line
    at_least: bool  # it leads to files that only the docs know


def line_cost(index: Index, inclusion: Inclusion) -> LineCost | None:
    """None if the includer's costs have not been computed since the line was written."""
    view, line = _place_in_view(index, inclusion)
    if not view:
        return None
    taken, targets = view.taken.get(line), taken_targets(index, inclusion)
    is_taken = bool(taken) or line in view.imported
    if view.basis is Basis.ALL_VIEW:
        active = None if inclusion.condition else True
    else:
        active = is_taken if is_taken or view.is_complete else None
    if line in view.imported:
        return LineCost(view, active, inclusion.targets)
    if not taken:
        return LineCost(view, active)
    return LineCost(
        view, active, targets, *view.sizes(line, targets), not taken.graph.precompiled.isdisjoint(targets)
    )


def include_size(index: Index, inclusion: Inclusion, cost: LineCost | None) -> IncludeSize | None:
    """In code lines if the compiler can read the header. Where only the docs know it, in files alone."""
    if inclusion.kind.is_module_import:
        return None
    at_least = is_lower_bound(index, inclusion.targets)
    if cost and cost.targets:
        return IncludeSize(cost.pulls_in, cost.only_here, at_least)
    if not inclusion.targets or (inclusion.includer in index.scans and not at_least):
        return None
    pulled = index.graph.pulls_in(inclusion.targets)
    return IncludeSize(Size(len(pulled), 0), Size(len(only_through(index, inclusion)), 0), at_least)


def only_through(index: Index, inclusion: Inclusion) -> set[str]:
    """The files of the `all` view that the includer would no longer reach without this line."""
    return index.memo(_only_through_each, inclusion.includer)[inclusion.targets]


def _only_through_each(index: Index, file: str) -> dict[Targets, set[str]]:
    return index.graph.only_through_each(file)


def docs_only_files(index: Index) -> set[str]:
    """The files of the graph that only the docs know."""
    return {file for file in index.docs.files if file not in index.scans and file in index.graph.includes}


def partly_known(index: Index) -> set[str]:
    """The files that make a cost a lower bound: the docs may omit their includes, and give no line counts."""
    files = index.memo(docs_only_files)
    return files if index.scans else {file for file in files if not index.docs.files[file].complete}


def is_lower_bound(index: Index, files: Targets) -> bool:
    """Whether the files may pull in more than is known."""
    return not index.memo(_reaching_partly_known).isdisjoint(files)


def _reaching_partly_known(index: Index) -> set[str]:
    return index.graph.dependents(index.memo(partly_known))


def taken_targets(index: Index, inclusion: Inclusion) -> tuple[str, ...]:
    view, line = _place_in_view(index, inclusion)
    targets = view.taken[line].targets if view and line in view.taken else ()
    # All forced includes share a line.
    return tuple(filter(inclusion.targets.__contains__, targets)) if line == FORCED_LINE else targets


def _place_in_view(index: Index, inclusion: Inclusion) -> tuple[FileView | None, int]:
    """The includer's view, and the include's line in it. The view may date from before an edit."""
    view, scan = index.build.files.get(inclusion.includer), index.scans.get(inclusion.includer)
    if not view or not scan or not inclusion.line:
        return view if scan else None, FORCED_LINE
    line = index.memo(_lines_in_view, inclusion.includer).get(inclusion.line)
    return (view, line) if line else (None, FORCED_LINE)


def _lines_in_view(index: Index, file: str) -> dict[int, int]:
    return index.scans[file].same_lines_in(index.build.files[file].scan)


def _lines_in_totals(index: Index, totals: BuildCosts, file: str) -> dict[int, int]:
    return index.scans[file].same_lines_in(totals.scans[file])


def share_of(index: Index, inclusion: Inclusion) -> Share | None:
    """None if the line is newer than the build's totals, or too few sampled units read its file."""
    totals, file = index.build.totals, inclusion.includer
    if not totals or file not in totals.scans or file not in index.scans:
        return None
    line = index.memo(_lines_in_totals, totals, file).get(inclusion.line) if inclusion.line else FORCED_LINE
    if line is None or (totals.is_sample and totals.sampled_readers(file) < FEWEST_SAMPLED):
        return None
    savings = [
        one for edge, one in totals.edges_on(file, line).items() if line or edge.target in inclusion.targets
    ]
    return _share(index, totals, sum(one.lines for one in savings), sum(one.units for one in savings))


def changeable_lines(index: Index) -> Iterator[tuple[Inclusion, str, Share]]:
    """The includes that the project could remove, with their targets and savings, costliest first."""
    totals = index.build.totals
    if not totals:
        return
    for edge, saving in totals.ranked:
        if _is_changeable(index, edge) and (
            inclusion := index.memo(_inclusions_now, totals, edge.includer).get(edge.line)
        ):
            yield inclusion, edge.target, _share(index, totals, *saving)


def _is_changeable(index: Index, edge: Edge) -> bool:
    is_own_header = is_unit(edge.includer) and stem(edge.includer) == stem(edge.target)
    # A source that is included, as in a unity build, has to be read somewhere.
    return not is_own_header and not is_unit(edge.target) and is_maintained(index, edge.includer)


def _inclusions_now(index: Index, totals: BuildCosts, file: str) -> dict[int, Inclusion]:
    """The file's includes, keyed by the line that each had when the totals were computed."""
    if file not in totals.scans or file not in index.scans:
        return {}
    then = index.memo(_lines_in_totals, totals, file)
    return {then[one.line]: one for one in index.inclusions(file) if one.line in then}


def _share(index: Index, totals: BuildCosts, lines: int, units: int) -> Share:
    return Share(lines, units, lines / totals.lines, seconds_of(index, lines))


class Rebuild(NamedTuple):
    units: int
    all_units: int
    is_of_build: bool  # False if it counts every source and every branch


def rebuild(index: Index, file: str) -> Rebuild:
    """How many units an edit rebuilds: in the build if all its units are preprocessed, else in the `all` view."""
    totals = index.build.totals
    if totals and (totals.knows_readers or file not in index.graph.includes):
        units = (
            len(rebuilt_units(index, totals, file))
            if totals.knows_readers and totals.importers
            else totals.readers(file)
        )
        return Rebuild(units, totals.units, not totals.is_all_view)
    return rebuild_in_all_view(index, file)


def rebuild_in_all_view(index: Index, file: str) -> Rebuild:
    """A unity source counts, and not the sources in it as well."""
    graph, members = index.graph, index.memo(unity_members)
    if not members:
        return Rebuild(graph.counts.rebuilds(file), len(graph.units), False)
    units = graph.units - members
    return Rebuild(len(graph.dependents([file]) & units), len(units), False)


def rebuild_time(index: Index, file: str) -> Measured | None:
    """The sum over the rebuilt units that have a measured time."""
    totals, times = index.build.totals, index.build.times.units
    if not totals or not times:
        return None
    units = (
        set(rebuilt_units(index, totals, file)) if totals.knows_readers else index.graph.dependents([file])
    )
    return total_time({unit: times[unit] for unit in sorted(units & times.keys())})


class Ambiguous(NamedTuple):
    """What ambiguous includes may add to a file's counts."""

    includers: int = 0
    units: int = 0


def ambiguous_readers(index: Index, file: str) -> Ambiguous:
    graph = index.graph
    # The search reads every file's includes. In a large workspace that is too slow for each hover.
    if len(graph.includes) > _QUICK_TO_SEARCH and graph.counts.rebuilds(file):
        return Ambiguous()
    if file not in index.derived.maybe_read:
        return Ambiguous()
    includers, known = index.derived.ambiguous_includers, graph.dependents([file])
    reaching = known
    while further := {one for target in reaching & includers.keys() for one in includers[target]} - reaching:
        reaching = reaching | graph.dependents(further)
    direct = includers.get(file, set()).difference(graph.edges.backward.get(file, ()))
    return Ambiguous(len(direct), len((reaching - known) & graph.units))

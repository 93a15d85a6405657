"""C++20 imports in the `build` view. What is imported is compiled once, so its lines count in no importer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from includemap.cpp.preprocessed_unit import PreprocessedUnit
from includemap.index.build_costs import BuildCosts, UnitGraph
from includemap.index.graph import reach
from includemap.index.snapshot import Index, inclusion_at


def import_targets(index: Index, imports: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int, str]]:
    """The importer, line and target of each of these imports that leads to a project file."""
    for file, line in imports:
        inclusion = inclusion_at(index, file, line) if file in index.scans else None
        if inclusion and inclusion.kind.is_module_import:
            yield from ((file, line, target) for target in inclusion.targets)


def import_edges(index: Index, graph: UnitGraph) -> list[tuple[str, int, str]]:
    return list(import_targets(index, graph.imports))


def importers_above(index: Index, files: Iterable[str]) -> set[str]:
    """The files that import one of these files, or something that depends on one."""
    reached = index.graph.dependents(files)
    return {
        file
        for file in reached
        for request, found in index.derived.resolutions.get(file, {}).items()
        if request.kind.is_module_import and not reached.isdisjoint(found.targets)
    }


def _importing(
    index: Index,
    importers: Mapping[str, Set[str]],
    compiled: Set[str],
    files: Iterable[str],
    readers: Iterable[str],
) -> set[str]:
    """The units that import what the readers of the files make, directly or not."""
    # A database seldom has the command for a header unit, so only the `all` view knows what one reads.
    unlisted = importers.keys() - compiled
    starts = {*readers, *(unlisted & index.graph.dependents(files) if unlisted else ())}
    return set[str]().union(*(importers.get(one, ()) for one in reach(importers, starts)))


def rebuilt_units(index: Index, totals: BuildCosts, file: str) -> list[str]:
    """`units_reading`, with the importers of header units too. A unit that is compiled twice is there twice."""
    units = totals.units_reading(file)
    if not totals.importers:
        return units
    compiled = [unit for unit, _ in totals.unit_lines]
    importing = _importing(index, totals.importers, set(compiled), [file], units)
    return [unit for unit in units if unit not in importing] + [
        unit for unit in compiled if unit in importing
    ]


def rebuilt_among(index: Index, units: Sequence[PreprocessedUnit], files: Set[str]) -> list[PreprocessedUnit]:
    """Like `rebuilt_units`, for several files and with no totals."""
    importers: dict[str, set[str]] = {}
    for one in units:
        for _, _, target in import_targets(index, one.imports):
            importers.setdefault(target, set()).add(one.unit)
    readers = (one.unit for one in units if not files.isdisjoint(one.files))
    importing = (
        _importing(index, importers, {one.unit for one in units}, files, readers) if importers else set()
    )
    return [one for one in units if one.unit in importing or not files.isdisjoint(one.files)]

"""Why a file reaches a header, and which file a name from the user means."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from includemap.cost.imports import import_edges
from includemap.index.build_costs import UnitGraph
from includemap.index.build_view import FileView
from includemap.index.graph import Adjacency, nearest_first, reach, trace
from includemap.index.inclusion import Evidence, Inclusion, documented_file, is_documented, path_of
from includemap.index.snapshot import Index, inclusion_at
from includemap.vfs.paths import ends_with, tail_of


class Step(NamedTuple):
    file: str
    inclusion: Inclusion | None = None  # of the next file; None at the end, or if no source of ours shows it
    line: int | None = None  # of that include, in a system header too


class Why(NamedTuple):
    chain: list[Step]  # a shortest one
    entries: list[Inclusion]  # all of the file's own includes that lead to the header


def evidence_of(index: Index, step: Step) -> Evidence:
    """What shows that a file of a chain includes the next one."""
    if step.inclusion:
        return step.inclusion.evidence
    if step.line:  # in a system header, which only the preprocessor has read
        return Evidence.SOURCES
    is_forced = step.file in index.scans and step.file not in index.docs.with_unknown_routes
    return Evidence.COMPILE_COMMANDS if is_forced else Evidence.DOCS


def why(index: Index, file: str, header: str) -> Why | None:
    """The chain in the `all` view."""
    files = index.graph.edges.chain(file, header)
    if files is None:
        return None
    leading = reach(index.graph.edges.backward, [header], {file})
    entries = [one for one in index.inclusions(file) if not leading.isdisjoint(one.targets)]
    return Why([*_steps(index, files), Step(header)], entries)


def why_spelled(index: Index, file: str, spelling: str) -> Why | None:
    """The chain to an include that resolves to no project file. It ends in the spelling."""
    came_from = nearest_first(index.graph.edges.forward, file)
    ends = [
        one
        for includer in came_from
        for one in index.inclusions(includer, lambda resolution: not resolution.targets)
        if one.spelling == spelling
    ]
    if not ends:
        return None
    steps = _steps(index, trace(came_from, ends[0].includer)[::-1])
    leading = reach(index.graph.edges.backward, [one.includer for one in ends], {file})
    entries = [one for one in index.inclusions(file) if one in ends or not leading.isdisjoint(one.targets)]
    return Why([*steps, Step(ends[0].includer, ends[0], ends[0].line), Step(spelling)], entries)


def _steps(index: Index, files: list[str]) -> list[Step]:
    hops = map(index.hop, files, files[1:])
    return [Step(file, hop, hop.line if hop else None) for file, hop in zip(files, hops, strict=False)]


def why_in_build(index: Index, file: str, header: str) -> Why | None:
    """The chain in the `build` view, which has system headers too. The index must hold the file's costs."""
    view = index.build.files.get(file)
    for graph in view.graphs if view else ():
        came_from = nearest_first(graph.targets, file)
        if view and header in came_from:
            files = trace(came_from, header)[::-1]
            chain = [_step_in(index, graph, *pair) for pair in pairwise(files)]
            return Why([*chain, Step(header)], _entries(index, view, graph, header))
    return _why_by_import(index, view, header) if view else None


def _why_by_import(index: Index, view: FileView, header: str) -> Why | None:
    """What is imported is another unit, so the chain goes on from there in the `all` view."""
    found = []
    for graph in view.graphs:
        came_from = nearest_first(graph.targets, view.file)
        for importer, line, target in import_edges(index, graph):
            if importer in came_from and (rest := why(index, target, header)):
                steps = [_step_in(index, graph, *pair) for pair in pairwise(trace(came_from, importer)[::-1])]
                found.append([*steps, Step(importer, inclusion_at(index, importer, line), line), *rest.chain])
    entries = dict.fromkeys(chain[0].inclusion for chain in found)
    return Why(min(found, key=len), list(filter(None, entries))) if found else None


def _step_in(index: Index, graph: UnitGraph, includer: str, target: str) -> Step:
    line = graph.lines[includer][graph.targets[includer].index(target)]
    return Step(includer, inclusion_at(index, includer, line), line or None)


def _entries(index: Index, view: FileView, graph: UnitGraph, header: str) -> list[Inclusion]:
    edges = Adjacency().updated({file: tuple(targets) for file, targets in graph.targets.items()})
    leading = reach(edges.backward, [header], {view.file})
    lines = sorted({line for line, target in graph.includes_of(view.file) if target in leading})
    return [one for line in lines if (one := inclusion_at(index, view.file, line))]


def named_among(files: Iterable[str], name: str) -> str | None:
    """The file whose path ends in the name. Of `vector` and `debug/vector`, the first is meant."""
    tail = tail_of(name.strip("<>"))
    fitting = (file for file in files if ends_with(file, tail))
    return min(fitting, key=lambda file: (file.count("/"), file), default=None)


def reached_headers(index: Index, file: str, in_build_too: bool = False) -> list[tuple[str, int]]:
    """Every file that this one reaches, with its distance. The project's come first, and then the nearest."""
    view = index.build.files.get(file) if in_build_too else None
    found: dict[str, int] = {}
    for targets in (index.graph.edges.forward, *(graph.targets for graph in (view.graphs if view else ()))):
        distances = {file: 0}
        for header, includer in nearest_first(targets, file).items():
            found.setdefault(header, distances.setdefault(header, distances[includer] + 1))
    return list(found.items())[1:]


def documented_at(index: Index, name: str) -> str | None:
    """The file that only the docs know, under just this path."""
    file = documented_file(tail_of(name))
    return file if file in index.graph.includes else None


def ending_in(index: Index, name: str) -> list[str]:
    tail, files = tail_of(name), index.graph.includes
    # The docs may give less of a path than the user does.
    return [file for file in files if ends_with(path_of(file), tail)] or [
        file for file in files if is_documented(file) and ends_with(tail, path_of(file))
    ]

"""include-cycle: the directive lies on a cycle."""

from collections.abc import Iterator

from includemap.base.file_kinds import is_body_of
from includemap.checks.finding import Finding, arrows, finding_on, hops
from includemap.graph.adjacency import Adjacency
from includemap.graph.round_trips import Cycle, RoundTrips
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index

_ADVICE = "Break it with a forward declaration, or move the shared part to a header of its own."


def check(index: Index, file: str) -> Iterator[Finding]:
    component = index.graph.edges.component(file)
    if not component:
        return
    firm_graph = index.memo(_firm_edges, index.graph.sure.component(file))
    firm = firm_graph.component(file)
    for inclusion in index.inclusions(file, lambda resolution: not component.isdisjoint(resolution.targets)):
        target = next(target for target in inclusion.targets if target in component)
        if target == file:
            yield _self_inclusion(index, inclusion)
        elif inclusion.is_sure and target in firm and not is_body_of(target, file):
            cycle = index.memo(_round_trips, firm_graph, firm).through(file, target)
            message = f"Include cycle: {arrows(index, *cycle)}. {_ADVICE}"
            yield finding_on(inclusion, message, hops(index, cycle.nodes))
        else:
            cycle = index.memo(_round_trips, index.graph.edges, component).through(file, target)
            yield _mild_cycle(index, inclusion, cycle)


def _firm_edges(index: Index, files: frozenset[str]) -> Adjacency:
    """The sure edges among some files, but for those from a header to its inline bodies."""
    edges = index.graph.sure.among(files).forward
    return Adjacency().updated(
        {file: tuple(one for one in targets if not is_body_of(one, file)) for file, targets in edges.items()}
    )


def _round_trips(index: Index, graph: Adjacency, component: frozenset[str]) -> RoundTrips:
    return RoundTrips(graph.among(component))


def _self_inclusion(index: Index, inclusion: Inclusion) -> Finding:
    related = hops(index, [inclusion.includer] * 2)
    if inclusion.is_sure:
        return finding_on(inclusion, "This file includes itself. Remove this include.", related)
    message = "This file includes itself in some configurations. Remove this include unless that is meant."
    return finding_on(inclusion, message, related, mild=True)


def _mild_cycle(index: Index, inclusion: Inclusion, cycle: Cycle) -> Finding:
    files = cycle.nodes
    # A cycle of sure edges is mild only because of a body, also where that step is not shown.
    body_omitted = cycle.omitted and inclusion.is_sure and files[1] in index.graph.sure.component(files[0])
    if body_omitted or any(map(is_body_of, files[1:], files)):
        kind = "through a header's inline bodies"
        advice = "This is a common idiom, and safe while the header is guarded."
    else:
        kind, advice = "in some configurations", "Check that no build takes every step of it."
    message = f"Include cycle {kind}: {arrows(index, *cycle)}. {advice}"
    return finding_on(inclusion, message, hops(index, files), mild=True)

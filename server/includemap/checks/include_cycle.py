"""include-cycle: the directive lies on a cycle."""

from collections.abc import Iterator

from includemap.base.file_kinds import is_body_of
from includemap.checks.finding import Finding, arrows, finding_on, hops
from includemap.graph.adjacency import Adjacency, Neighbours, nearest_first, trace
from includemap.index.snapshot import Inclusion, Index


def check(index: Index, file: str) -> Iterator[Finding]:
    component = index.graph.edges.component(file)
    if not component:
        return
    firm_ways = nearest_first(_inside(index, index.graph.sure, file, without_bodies=True), file)
    any_ways: dict[str, str] = {}
    for inclusion in index.inclusions(file):
        target = next((target for target in inclusion.resolution.targets if target in component), None)
        if target is None:
            continue
        if target == file:
            yield _self_inclusion(index, inclusion)
        elif inclusion.is_sure and target in firm_ways and not is_body_of(target, file):
            cycle = [file, *trace(firm_ways, target)]
            advice = "Break it with a forward declaration, or move the shared part to a header of its own."
            yield finding_on(
                inclusion, f"Include cycle: {arrows(index, cycle)}. {advice}", hops(index, cycle)
            )
        else:
            any_ways = any_ways or nearest_first(
                _inside(index, index.graph.edges, file, without_bodies=False), file
            )
            yield _mild_cycle(index, inclusion, [file, *trace(any_ways, target)])


def _inside(index: Index, graph: Adjacency, file: str, without_bodies: bool) -> Neighbours:
    """The includers of each file that shares a cycle with this one."""
    component = graph.component(file)
    return index.memo(
        ("cycle", component, without_bodies),
        lambda: {
            member: tuple(
                includer
                for includer in sorted(component.intersection(graph.backward[member]))
                if not (without_bodies and is_body_of(member, includer))
            )
            for member in component
        },
    )


def _self_inclusion(index: Index, inclusion: Inclusion) -> Finding:
    related = hops(index, [inclusion.includer] * 2)
    if inclusion.is_sure:
        return finding_on(inclusion, "This file includes itself. Remove this include.", related)
    message = "This file includes itself in some configurations. Remove this include unless that is meant."
    return finding_on(inclusion, message, related, mild=True)


def _mild_cycle(index: Index, inclusion: Inclusion, cycle: list[str]) -> Finding:
    if any(map(is_body_of, cycle[1:], cycle)):
        kind, advice = (
            "through a header's inline bodies",
            "This is a common idiom, and safe while the header is guarded.",
        )
    else:
        kind, advice = "in some configurations", "Check that no build takes every step of it."
    message = f"Include cycle {kind}: {arrows(index, cycle)}. {advice}"
    return finding_on(inclusion, message, hops(index, cycle), mild=True)

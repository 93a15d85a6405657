"""Who includes a header outside the workspace. The index knows such a header only by its spelling."""

from includemap.cost.includes import taken_targets
from includemap.features.includers import includers, includers_in_build, unresolved_includers
from includemap.features.why import Step
from includemap.index.build_view import BuildGraph
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.paths import ends_with, tail_of
from includemap.workspace.session import Session


async def system_includers(session: Session, header: str) -> list[Step]:
    """The project's includes first, and then those in the other system headers that the open files read."""
    index = await session.whole()
    inclusions = includers(index, header)
    # `<vector>` fits debug/vector too, so the build's header search decides for each spelling.
    for same in (await session.compute(lambda: _by_spelling(index, header))).values():
        if await _leads_to(session, same, header):
            inclusions += same
    latest = await session.with_costs(header)
    steps = [Step(one.includer, one, one.line) for one in inclusions]
    seen = {(step.file, step.line) for step in steps}
    others = await session.compute(lambda: _in_system_headers(latest, header))
    return steps + [Step(file, None, line) for file, line in others if (file, line) not in seen]


def _by_spelling(index: Index, header: str) -> dict[str, list[Inclusion]]:
    """The includes that lead to no indexed file, and whose spelling ends the header's path."""
    found: dict[str, list[Inclusion]] = {}
    for one in unresolved_includers(index, lambda spelling: ends_with(header, tail_of(spelling))):
        found.setdefault(one.spelling, []).append(one)
    return found


async def _leads_to(session: Session, inclusions: list[Inclusion], header: str) -> bool:
    """Judged by the include that is likeliest to be compiled."""
    first = min(inclusions, key=lambda one: not one.directive or bool(one.directive.condition))
    return header in taken_targets(await session.with_costs(first.includer), first)


def _in_system_headers(index: Index, header: str) -> list[tuple[str, int]]:
    graph = BuildGraph()
    for view in index.build.files.values():
        for unit_graph in view.graphs:
            graph.add(unit_graph, [unit_graph.unit])
    found = includers_in_build(graph, header, transitive=False)
    return sorted((file, line) for file, line in found if line and not index.root_of(file))

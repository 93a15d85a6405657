"""Brings an index up to date after some files changed, touching only what they affect."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from includemap.base.file_kinds import is_unit
from includemap.base.overlay import overlaid, patched
from includemap.graph.adjacency import reach
from includemap.graph.graph_edit import GraphEdit
from includemap.graph.include_graph import Includes, Targets
from includemap.index.build_flow import spread_builds
from includemap.index.documentation import DOCUMENTED
from includemap.index.snapshot import Evidence, Index
from includemap.resolve.resolver import Resolution
from includemap.scan.directives import Directive, Scan
from includemap.workspace.unit_sizes import with_unit_sizes

ScanOnDisk = Callable[[str], Scan]


def relink(
    index: Index, changed: Iterable[str], on_disk: ScanOnDisk, unresolved: Iterable[str] = ()
) -> Index:
    """`index` has the new seeds, buffers and resolver, and the old scans and graph.

    `changed` files may have new text, or have come or gone. `unresolved` ones must be resolved
    again even if their directives are the same.
    """
    return with_unit_sizes(index, _Linker(index, set(changed), set(unresolved), on_disk).run())


def _meaning(directives: tuple[Directive, ...]) -> list[tuple[str, str, str, bool]]:
    """All of a file's directives that resolution depends on."""
    return [(one.spelling, one.form, one.keyword, not one.condition) for one in directives]


def _unconditional(scan: Scan, lines: tuple[Targets, ...]) -> Iterable[Targets]:
    if not any(block.condition for block in scan.blocks):
        return lines
    conditions = [block.condition for block in scan.blocks for _ in block.operands()]
    return [targets for condition, targets in zip(conditions, lines, strict=True) if not condition]


class _Linker:
    def __init__(self, index: Index, changed: set[str], unresolved: set[str], on_disk: ScanOnDisk) -> None:
        self.index = index
        self.changed = changed
        self.unresolved = unresolved
        self.on_disk = on_disk
        self.read: dict[str, Scan | None] = {}
        self.scans: dict[str, Scan] = {}
        self.resolutions: dict[str, tuple[Resolution, ...]] = {}
        self.graph = GraphEdit(index.graph)
        self.guards: dict[str, set[str]] = {}  # the macros whose headers change
        self.linked: set[str] = set()
        self.gone: set[str] = set()

    def scan_of(self, file: str) -> Scan | None:
        """None for a file that is gone, or whose edges the docs decide."""
        if file not in self.read:
            index = self.index
            if index.evidence is Evidence.DOCS or file.startswith(DOCUMENTED):
                self.read[file] = None
            elif file in index.buffers:
                self.read[file] = index.buffers[file]
            elif file in index.scans and file not in self.changed:
                self.read[file] = index.scans[file]
            else:
                self.read[file] = self.on_disk(file) if index.resolver.files.find(file) else None
        return self.read[file]

    def run(self) -> Index:
        index = self.index
        known = index.graph.includes
        wanted = {file for file in self.changed | self.unresolved if file in known or self._is_seed(file)}
        reworded = {file for file in wanted if file in self.unresolved or not self._means_the_same(file)}
        if index.resolver.builds.all:
            reworded |= {file for file in wanted if (file in index.on_demand) == self._is_seed(file)}
            if reworded:
                builds, flows = spread_builds(index, reworded, self.scan_of)
                moved = {
                    file for file in builds if file in known and builds[file] != index.builds.get(file, 0)
                }
                reworded |= moved
                wanted |= moved
                index = self.index = replace(
                    index,
                    builds=patched(index.builds, builds, set()),
                    flows=patched(index.flows, flows, set()),
                )
        while wanted:
            targets: set[str] = set()
            # In path order, which is the order in which scans arrive.
            for file in sorted(wanted):
                if includes := self._link(file, file in reworded or file not in known):
                    targets.update(*includes.lines, includes.reached)
                    self._put(file, includes)
                elif file in known:
                    self._drop(file)
            wanted = {file for file in targets - self.linked if file not in known}
        return self._result()

    def _is_seed(self, file: str) -> bool:
        return file in self.index.seeds or file in self.index.buffers

    def _means_the_same(self, file: str) -> bool:
        if (old := self.index.scans.get(file)) is None or (new := self.scan_of(file)) is None:
            return False
        return _meaning(old.directives) == _meaning(new.directives)

    def _link(self, file: str, resolve: bool) -> Includes | None:
        index = self.index
        scan = self.scan_of(file)
        if scan is None:
            documented = index.docs.files.get(file)
            if documented is None or not (file.startswith(DOCUMENTED) or index.evidence is Evidence.DOCS):
                return None
            lines = tuple(inclusion.resolution.targets for inclusion in index.documented_inclusions(file))
            reached = tuple(other for other in documented.reaches if other not in index.docs.lost)
            # Doxygen saw one configuration, in which all of these are active together.
            return Includes(lines, tuple(dict.fromkeys(chain(*lines))), reached)
        if not resolve:
            return index.graph.includes[file]
        resolutions = index.resolver.resolve_all(file, scan, index.builds.get(file, 0))
        self.resolutions[file] = resolutions
        lines = tuple([resolution.targets for resolution in resolutions])
        sure = [targets[0] for targets in _unconditional(scan, lines) if len(targets) == 1]
        if index.resolver.builds.all:
            forced = tuple(found.targets for _, found in index.resolver.forced(file))
            lines += forced
            sure += [targets[0] for targets in forced if len(targets) == 1]
        return Includes(lines, tuple(dict.fromkeys(sure)))

    def _put(self, file: str, includes: Includes) -> None:
        index, scan = self.index, self.read[file]
        self.linked.add(file)
        self.graph.put(
            file, includes, scan.lines if scan else None, is_unit(file) or file in index.resolver.builds.units
        )
        if scan and (old := index.scans.get(file)) is not scan:
            self.scans[file] = scan
            self._move_guard(file, old.guard if old else "", scan.guard)

    def _drop(self, file: str) -> None:
        self.gone.add(file)
        self.graph.drop(file)
        if old := self.scans.get(file) or self.index.scans.get(file):
            self._move_guard(file, old.guard, "")

    def _move_guard(self, file: str, old: str, new: str) -> None:
        guards = self.index.guards
        if old and old != new:
            self.guards.setdefault(old, set(guards.get(old, ()))).discard(file)
        if new and old != new:
            self.guards.setdefault(new, set(guards.get(new, ()))).add(file)

    def _result(self) -> Index:
        index, gone, graph = self.index, self.gone, self.graph.done()
        on_demand = (index.on_demand - self.linked - gone) | (
            self.linked - index.seeds - index.buffers.keys()
        )
        if on_demand and (graph.edges is not index.graph.edges or on_demand != index.on_demand):
            backward = graph.edges.backward
            held = [file for file in on_demand if not on_demand.issuperset(backward.get(file, ()))]
            forward = {file: graph.edges.forward.get(file, ()) for file in on_demand}
            if unused := on_demand - reach(forward, held):
                self.graph = GraphEdit(graph)
                for file in unused:
                    self._drop(file)
                graph = self.graph.done()
        guards = {macro: tuple(sorted(files)) for macro, files in self.guards.items()}
        return replace(
            index,
            on_demand=on_demand - gone,
            scans=overlaid(index.scans, self.scans, gone),
            resolutions=overlaid(index.resolutions, self.resolutions, gone),
            builds=patched(index.builds, {}, gone),
            flows=patched(index.flows, {}, gone),
            guards=patched(index.guards, guards, {macro for macro, files in guards.items() if not files}),
            graph=graph,
        )

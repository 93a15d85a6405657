"""Brings an index up to date after some files changed, touching only what they affect."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain

from includemap.file_kinds import is_unit
from includemap.graph.adjacency import reach
from includemap.graph.include_graph import Includes, patched
from includemap.sources.directives import Directive, Scan
from includemap.sources.resolver import Resolution
from includemap.workspace.documentation import DOCUMENTED
from includemap.workspace.index import Evidence, Index
from includemap.workspace.spreading import spread_builds

ScanOnDisk = Callable[[str], Scan]


def relink(
    index: Index, changed: Iterable[str], on_disk: ScanOnDisk, unresolved: Iterable[str] = ()
) -> Index:
    """`index` has the new seeds, buffers and resolver, and the old scans and graph.

    `changed` files may have new text, or have come or gone. `unresolved` ones must be resolved
    again even if their directives are the same.
    """
    return _Linker(index, set(changed), set(unresolved), on_disk).run()


def _meaning(directives: tuple[Directive, ...]) -> list[tuple[str, str, str, bool]]:
    """All of a file's directives that resolution depends on."""
    return [(one.spelling, one.form, one.keyword, not one.condition) for one in directives]


class _Linker:
    def __init__(self, index: Index, changed: set[str], unresolved: set[str], on_disk: ScanOnDisk) -> None:
        self.index = index
        self.changed = changed
        self.unresolved = unresolved
        self.on_disk = on_disk
        self.read: dict[str, Scan | None] = {}
        self.scans: dict[str, Scan] = {}
        self.resolutions: dict[str, tuple[Resolution, ...]] = {}
        self.includes: dict[str, Includes] = {}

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
        gone = set()
        # In path order, neighbours share what the resolver has just worked out.
        pending, queued = sorted(wanted, reverse=True), set(wanted)
        while pending:
            file = pending.pop()
            if not self._link(file, file in reworded or file not in known):
                gone.add(file)
                continue
            includes = self.includes[file]
            for targets in (*includes.lines, includes.reached):
                for target in targets:
                    if target not in queued and target not in known:
                        queued.add(target)
                        pending.append(target)
        return self._result(gone)

    def _is_seed(self, file: str) -> bool:
        return file in self.index.seeds or file in self.index.buffers

    def _means_the_same(self, file: str) -> bool:
        if (old := self.index.scans.get(file)) is None or (new := self.scan_of(file)) is None:
            return False
        return _meaning(old.directives) == _meaning(new.directives)

    def _link(self, file: str, resolve: bool) -> bool:
        index = self.index
        scan = self.scan_of(file)
        if scan is None:
            documented = index.docs.files.get(file)
            if documented is None or not (file.startswith(DOCUMENTED) or index.evidence is Evidence.DOCS):
                return False
            lines = tuple(inclusion.resolution.targets for inclusion in index.documented_inclusions(file))
            reached = tuple(other for other in documented.reaches if other not in index.docs.lost)
            # Doxygen saw one configuration, in which all of these are active together.
            self.includes[file] = Includes(lines, tuple(dict.fromkeys(chain(*lines))), reached)
            return True
        if index.scans.get(file) is not scan:
            self.scans[file] = scan
        if not resolve:
            self.includes[file] = index.graph.includes[file]
            return True
        resolutions = index.resolver.resolve_all(file, scan.directives, index.builds.get(file, 0))
        self.resolutions[file] = resolutions
        lines = tuple([resolution.targets for resolution in resolutions])
        sure = [
            targets[0]
            for directive, targets in zip(scan.directives, lines, strict=True)
            if len(targets) == 1 and not directive.condition
        ]
        if index.resolver.builds.all:
            forced = tuple(found.targets for _, found in index.resolver.forced(file))
            lines += forced
            sure += [targets[0] for targets in forced if len(targets) == 1]
        self.includes[file] = Includes(lines, tuple(dict.fromkeys(sure)))
        return True

    def _result(self, gone: set[str]) -> Index:
        index = self.index
        gone &= index.graph.includes.keys()
        sizes = {file: scan.lines for file, scan in self.scans.items()}
        units = [file for file in self.includes if is_unit(file) or file in index.resolver.builds.units]
        graph = index.graph.updated(self.includes, sizes, units, gone)
        on_demand = (index.on_demand - self.includes.keys() - gone) | {
            file for file in self.includes if not self._is_seed(file)
        }
        if on_demand and (graph.edges is not index.graph.edges or on_demand != index.on_demand):
            backward = graph.edges.backward
            held = [file for file in on_demand if not on_demand.issuperset(backward.get(file, ()))]
            forward = {file: graph.edges.forward.get(file, ()) for file in on_demand}
            if unused := set(on_demand - reach(forward, held)):
                graph = graph.updated({}, {}, (), unused)
                gone |= unused
        return replace(
            index,
            on_demand=on_demand - gone,
            scans=patched(index.scans, self.scans, gone),
            resolutions=patched(index.resolutions, self.resolutions, gone),
            builds=patched(index.builds, {}, gone),
            flows=patched(index.flows, {}, gone),
            guards=self._guards(gone),
            graph=graph,
        )

    def _guards(self, gone: set[str]) -> Mapping[str, tuple[str, ...]]:
        old_scans, guards = self.index.scans, self.index.guards
        changes: dict[str, set[str]] = {}
        for file in self.scans.keys() | gone:
            old = old_scans[file].guard if file in old_scans else ""
            new = "" if file in gone else self.scans[file].guard
            if old and old != new:
                changes.setdefault(old, set(guards[old])).discard(file)
            if new and old != new:
                changes.setdefault(new, set(guards.get(new, ()))).add(file)
        emptied = {macro for macro, files in changes.items() if not files}
        return patched(guards, {macro: tuple(sorted(files)) for macro, files in changes.items()}, emptied)

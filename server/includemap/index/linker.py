"""Resolves the includes of some files, and brings the graph up to date with them."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from itertools import chain

from includemap.base.file_kinds import is_unit
from includemap.base.overlay import overlaid, patched
from includemap.graph.adjacency import reach
from includemap.graph.graph_edit import GraphEdit
from includemap.graph.include_graph import IncludeGraph, Includes, Targets
from includemap.index.build_flow import spread_builds
from includemap.index.derived import Derived, Resolutions
from includemap.index.inputs import Scope
from includemap.index.origins import Origin, is_documented
from includemap.index.snapshot import Index
from includemap.resolve.resolver import Resolver, names_in
from includemap.scan.directives import EdgeKind, Form, Request
from includemap.scan.file_scan import Scan

ScanOnDisk = Callable[[str], Scan]


class Linker:
    """For one use. Its index has the new survey and buffers, and still the old scans and all that was derived."""

    def __init__(self, index: Index, resolver: Resolver, on_disk: ScanOnDisk) -> None:
        self._index = index
        self._survey = index.survey
        self._old = index.derived
        self._resolver = resolver
        self._on_disk = on_disk
        self._changed: Set[str] = frozenset()
        self._read: dict[str, Scan | None] = {}
        self._scans: dict[str, Scan] = {}
        self._resolutions: dict[str, Resolutions] = {}
        self._linked: set[str] = set()
        self._gone: set[str] = set()

    def link(self, changed: Set[str], reresolved: Set[str]) -> Index:
        """`changed` files may have new text, or have come or gone. The others mean something new by the old."""
        self._changed = changed
        known, keeps = self._old.graph.includes, self._index.inputs.keeps
        wanted = {file for file in chain(changed, reresolved) if file in known or keeps(file)}
        reworded = {file for file in wanted if file in reresolved or not self._asks_the_same(file)}
        if self._survey.rules.builds:
            reworded |= {file for file in wanted if (file in self._old.on_demand) == keeps(file)}
            reworded |= self._spread_builds(reworded)
        edit = GraphEdit(self._old.graph)
        wanted |= reworded
        while wanted:
            targets = self._link_all(edit, wanted, reworded)
            wanted = {file for file in targets - self._linked if file not in known}
        return self._finished(edit.done())

    def _scan_of(self, file: str) -> Scan | None:
        """None for a file that is gone, or whose edges the docs decide."""
        if file not in self._read:
            inputs = self._index.inputs
            if self._survey.scope is Scope.DOCS or is_documented(file):
                self._read[file] = None
            elif file in inputs.buffers:
                self._read[file] = inputs.buffers[file]
            elif file in inputs.scans and file not in self._changed:
                self._read[file] = inputs.scans[file]
            else:
                self._read[file] = self._on_disk(file) if self._resolver.finder.find(file) == file else None
        return self._read[file]

    def _asks_the_same(self, file: str) -> bool:
        old = self._index.scans.get(file)
        return (
            old is not None and (new := self._scan_of(file)) is not None and old.requests() == new.requests()
        )

    def _spread_builds(self, reworded: set[str]) -> set[str]:
        """Gives the files that other builds reach than before."""
        old = self._old
        builds, flows = spread_builds(self._index.inputs, old, reworded, self._resolver, self._scan_of)
        self._old = replace(old, builds=patched(old.builds, builds), flows=patched(old.flows, flows))
        return {
            file for file in builds if file in old.graph.includes and builds[file] != old.builds.get(file, 0)
        }

    def _link_all(self, edit: GraphEdit, files: set[str], reworded: set[str]) -> set[str]:
        """Gives the files that these include."""
        targets: set[str] = set()
        known = self._old.graph.includes
        for file in sorted(files):  # the order in which scans arrive
            scan = self._scan_of(file)
            if scan is None:
                includes = self._documented_includes(file)
            elif file in reworded or file not in known:
                includes = self._resolved_includes(file, scan)
            else:
                includes = known[file]
            if includes:
                targets.update(*includes.lines, includes.reached)
                self._put(edit, file, includes, scan)
            elif file in known:
                self._gone.add(file)
                edit.drop(file)
        return targets

    def _documented_includes(self, file: str) -> Includes | None:
        docs = self._survey.docs
        if file not in docs.files or not (is_documented(file) or self._survey.scope is Scope.DOCS):
            return None
        lines = tuple(inclusion.targets for inclusion in docs.inclusions(file))
        reached = tuple(other for other in docs.files[file].reaches if other not in docs.lost)
        # Doxygen saw one configuration, in which all of these are active together.
        return Includes(lines, tuple(dict.fromkeys(chain(*lines))), reached)

    def _resolved_includes(self, file: str, scan: Scan) -> Includes:
        requests = scan.requests()
        resolutions = self._resolver.resolve_all(file, requests, self._old.builds.get(file, 0))
        if named := self._index.inputs.named.get(file):
            computed = (request for request in requests if request.form is Form.COMPUTED)
            resolutions |= {one: self._resolver.named(named.get(one.spelling, ())) for one in computed}
        if self._survey.rules.builds:
            forced = self._resolver.forced(file)
            resolutions |= forced
            requests += forced
        self._resolutions[file] = resolutions
        return _includes(requests, resolutions)

    def _put(self, edit: GraphEdit, file: str, includes: Includes, scan: Scan | None) -> None:
        self._linked.add(file)
        unit = is_unit(file) or file in self._survey.rules.builds.units
        edit.put(file, includes, scan.lines if scan else None, unit)
        if scan and self._index.scans.get(file) is not scan:
            self._scans[file] = scan

    def _resolutions_of(self, file: str) -> Resolutions:
        return self._resolutions[file] if file in self._resolutions else self._old.resolutions.get(file, {})

    def _finished(self, graph: IncludeGraph) -> Index:
        old, inputs, gone, linked = self._old, self._index.inputs, self._gone, self._linked
        on_demand = (old.on_demand - linked - gone).union(linked - self._survey.kept - inputs.buffers.keys())
        looking = (old.looking_outside - self._resolutions.keys()).union(self._looking_outside())
        if graph.edges is not old.graph.edges or on_demand != old.on_demand or self._resolutions:
            graph = self._without_unused(graph, on_demand, looking)
        new = (
            file for file in linked if file not in old.graph.includes and not self._survey.table.covers(file)
        )
        outside = old.outside.union(file for file in new if self._index.origin(file) is Origin.OUTSIDE) - gone
        looking -= gone
        graph = self._joined(graph, looking if outside != old.outside else looking & linked, outside)
        derived = Derived(
            resolutions=overlaid(old.resolutions, self._resolutions, gone),
            graph=graph,
            on_demand=on_demand - gone,
            outside=outside,
            looking_outside=looking,
            builds=patched(old.builds, {}, gone),
            flows=patched(old.flows, {}, gone),
            guards=self._guards(),
            spelled_names=self._spelled_names(),
        )
        return Index(replace(inputs, scans=overlaid(inputs.scans, self._scans, gone)), derived)

    def _looking_outside(self) -> Iterable[str]:
        rules = self._survey.rules
        files = self._resolutions.items() if rules.builds or rules.include_paths else ()
        return (file for file, resolutions in files if any(one.outside for one in resolutions.values()))

    def _without_unused(self, graph: IncludeGraph, on_demand: Set[str], looking: Set[str]) -> IncludeGraph:
        """Drops the files that were indexed on demand and are no longer included."""

        def followed(file: str) -> tuple[str, ...]:
            if file not in looking:
                return graph.edges.forward.get(file, ())
            return tuple(target for one in self._resolutions_of(file).values() for target in one.followed())

        def is_held(file: str) -> bool:
            includers = (one for one in graph.edges.backward.get(file, ()) if one not in on_demand)
            return any(one not in looking or file in followed(one) for one in includers)

        used = reach({file: followed(file) for file in on_demand}, filter(is_held, on_demand))
        edit = GraphEdit(graph)
        for file in on_demand - used:
            self._gone.add(file)
            edit.drop(file)
        return edit.done()

    def _joined(self, graph: IncludeGraph, files: Set[str], outside: Set[str]) -> IncludeGraph:
        """An outside header is one node, whether a path or a search folder leads to it."""
        edit = GraphEdit(graph)
        for file in sorted(files) if outside or self._old.outside else ():
            old = self._resolutions_of(file)
            new = {request: one.joined_to(outside) if one.outside else one for request, one in old.items()}
            if new != old and (scan := self._scan_of(file)):
                self._resolutions[file] = new
                forced = [request for request in new if request.kind is EdgeKind.FORCED]
                self._put(edit, file, _includes(scan.requests() + forced, new), scan)
        return edit.done()

    def _guards(self) -> Mapping[str, tuple[str, ...]]:
        old, touched = self._old.guards, self._scans.keys() | self._gone
        left = set(map(_guard_macro, filter(None, map(self._index.scans.get, touched))))
        headers = {
            macro: [file for file in old.get(macro, ()) if file not in touched] for macro in left if macro
        }
        for file, scan in self._scans.items():
            if scan.guard and file not in self._gone:
                if (macro := scan.guard.macro) not in headers:
                    headers[macro] = list(old.get(macro, ()))
                headers[macro].append(file)
        changes = {
            macro: new for macro, files in headers.items() if (new := tuple(sorted(files))) != old.get(macro)
        }
        return patched(old, changes, {macro for macro, files in changes.items() if not files})

    def _spelled_names(self) -> frozenset[str]:
        old, requests = self._old.spelled_names, set[Request]().union(*self._resolutions.values())
        new = {name for request in requests for name in names_in(request.spelling)} - old
        return old | new if new else old


def _guard_macro(scan: Scan | None) -> str | None:
    return scan.guard.macro if scan and scan.guard else None


def _includes(requests: list[Request], resolutions: Resolutions) -> Includes:
    lines: list[Targets] = []
    sure: dict[str, None] = {}
    for request in requests:
        lines.append(targets := resolutions[request].targets)
        if len(targets) == 1 and not request.conditional and request.form is not Form.COMPUTED:
            sure[targets[0]] = None
    return Includes(tuple(lines), tuple(sure))

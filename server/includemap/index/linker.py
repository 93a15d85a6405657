"""Makes the next index from the last: resolves the includes that a change can affect, and updates the graph."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from itertools import chain

from includemap.cpp.scan import EdgeKind, Form, Request, Scan
from includemap.index.graph import GraphEdit, IncludeGraph, Includes, Targets, reach
from includemap.index.inclusion import Origin, is_documented
from includemap.index.inputs import Inputs, Named, Scope, WorkspaceInputs
from includemap.index.resolver import Resolver, names_in
from includemap.index.snapshot import Derived, Index, Resolutions
from includemap.vfs.changes import Difference
from includemap.vfs.containers import overlaid, patched
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import name_of

# JOINED: Works out which builds reach each header, since a header takes their search paths.
Flow = dict[str, int]  # target → the builds that one file's includes lead there


def spread_builds(
    inputs: Inputs, old: Derived, changed: set[str], resolver: Resolver, scan_of: Callable[[str], Scan | None]
) -> tuple[dict[str, int], dict[str, Flow]]:
    """New builds and flows for the files that `changed` can affect. Others keep those in `old`."""
    region = _may_lose_builds(old, changed)
    builds = {file: _entering(inputs, old, file, region) for file in region}
    flows: dict[str, Flow] = {file: {} for file in region}
    queue = deque(sorted(file for file in region if builds[file]))
    queued = set(queue)
    while queue:
        file = queue.popleft()
        queued.remove(file)
        if (scan := scan_of(file)) is None:
            continue
        named = resolver.named(chain(*inputs.computed_targets.get(file, {}).values())).targets
        flows[file] = _flow(resolver, file, scan, builds[file]) | dict.fromkeys(named, builds[file])
        for target, reaching in flows[file].items():
            had = builds[target] if target in builds else old.builds.get(target, 0)
            if had | reaching != had:
                builds[target] = had | reaching
                if target not in queued:
                    queued.add(target)
                    queue.append(target)
    return builds, flows


def _may_lose_builds(old: Derived, changed: set[str]) -> set[str]:
    region, pending = set(changed), list(changed)
    while pending:
        for target in old.flows.get(pending.pop(), ()):
            if target not in region:
                region.add(target)
                pending.append(target)
    return region


def _entering(inputs: Inputs, old: Derived, file: str, region: set[str]) -> int:
    """The builds that compile the file, or reach it from outside the region."""
    builds = inputs.workspace.rules.builds.own(file) if inputs.keeps(file) else 0
    for includer in old.graph.edges.backward.get(file, ()):
        if includer not in region and includer in old.flows:
            builds |= old.flows[includer].get(file, 0)
    return builds


def _flow(resolver: Resolver, file: str, scan: Scan, builds: int) -> Flow:
    own = resolver.rules.builds.own(file)
    flow = {target: own for found in resolver.forced(file).values() for target in found.targets}
    for request in scan.requests():
        for target, reaching in resolver.spread(file, request, builds):
            flow[target] = flow[target] | reaching if target in flow else reaching
    return flow


# JOINED: Resolves the includes of some files, and brings the graph up to date with them.
ScanOnDisk = Callable[[str], Scan]


class Linker:
    """For one use. Its index has the new survey and buffers, and still the old scans and all that was derived."""

    def __init__(self, index: Index, resolver: Resolver, on_disk: ScanOnDisk) -> None:
        self._index = index
        self._workspace = index.workspace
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
        if self._workspace.rules.builds:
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
            if self._workspace.scope is Scope.DOCS or is_documented(file):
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
        docs = self._workspace.docs
        if file not in docs.files or not (is_documented(file) or self._workspace.scope is Scope.DOCS):
            return None
        lines = tuple(inclusion.targets for inclusion in docs.inclusions(file))
        reached = tuple(other for other in docs.files[file].reaches if other not in docs.lost)
        # Doxygen saw one configuration, in which all of these are active together.
        return Includes(lines, tuple(dict.fromkeys(chain(*lines))), reached)

    def _resolved_includes(self, file: str, scan: Scan) -> Includes:
        requests = scan.requests()
        resolutions = self._resolver.resolve_all(file, requests, self._old.builds.get(file, 0))
        if named := self._index.inputs.computed_targets.get(file):
            computed = (request for request in requests if request.form is Form.COMPUTED)
            resolutions |= {one: self._resolver.named(named.get(one.spelling, ())) for one in computed}
        if self._workspace.rules.builds:
            forced = self._resolver.forced(file)
            resolutions |= forced
            requests += forced
        self._resolutions[file] = resolutions
        return _includes(requests, resolutions)

    def _put(self, edit: GraphEdit, file: str, includes: Includes, scan: Scan | None) -> None:
        self._linked.add(file)
        unit = is_unit(file) or file in self._workspace.rules.builds.units
        edit.put(file, includes, scan.lines if scan else None, unit)
        if scan and self._index.scans.get(file) is not scan:
            self._scans[file] = scan

    def _resolutions_of(self, file: str) -> Resolutions:
        return self._resolutions[file] if file in self._resolutions else self._old.resolutions.get(file, {})

    def _finished(self, graph: IncludeGraph) -> Index:
        old, inputs, gone, linked = self._old, self._index.inputs, self._gone, self._linked
        on_demand = (old.on_demand - linked - gone).union(
            linked - self._workspace.kept - inputs.buffers.keys()
        )
        looking = (old.looking_outside - self._resolutions.keys()).union(self._looking_outside())
        if graph.edges is not old.graph.edges or on_demand != old.on_demand or self._resolutions:
            graph = self._without_unused(graph, on_demand, looking)
        new = (
            file
            for file in linked
            if file not in old.graph.includes and not self._workspace.table.covers(file)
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
        rules = self._workspace.rules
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


# JOINED: Makes the next index from the last: decides what a change can affect, and links only that.
def can_follow(old: WorkspaceInputs, new: WorkspaceInputs) -> bool:
    """Whether two surveys differ only in ways that `next_index` follows file by file.

    Any other difference, in a field of today or a later one, makes the index anew.
    """
    same = replace(old, table=new.table, kept=new.kept)
    # Linking does not look at these.
    same = replace(same, roots=new.roots, databases=new.databases, problems=new.problems)
    same = replace(same, unmade_folders=new.unmade_folders, other_databases=new.other_databases)
    same = replace(same, ownership=new.ownership)
    return old.table.roots == new.table.roots and same == new


def next_index(
    old: Index,
    workspace: WorkspaceInputs,
    buffers: Mapping[str, Scan],
    named: Named,
    difference: Difference,
    resolver: Resolver,
    on_disk: ScanOnDisk,
) -> Index:
    before = old.inputs
    if workspace is not before.workspace and not can_follow(before.workspace, workspace):
        linker = Linker(Index(Inputs(workspace, buffers, computed_targets=named)), resolver, on_disk)
        return linker.link(changed=workspace.kept | buffers.keys(), reresolved=set())
    changed = {
        file
        for file in before.buffers.keys() | buffers.keys()
        if before.buffers.get(file) != buffers.get(file)
    }
    changed |= difference.rewritten
    paths = set(difference.paths)
    if workspace is not before.workspace:
        changed |= workspace.kept ^ before.workspace.kept
        paths |= workspace.table.differences(before.workspace.table)
    linker = Linker(
        Index(replace(before, workspace=workspace, buffers=buffers, computed_targets=named), old.derived),
        resolver,
        on_disk,
    )
    renamed = {
        file
        for file in before.computed_targets.keys() | named.keys()
        if before.computed_targets.get(file) != named.get(file)
        or not paths.isdisjoint(chain(*named[file].values()))
    }
    return linker.link(changed | paths, _spelling_one_of(old, paths) | renamed)


def _spelling_one_of(index: Index, paths: Iterable[str]) -> set[str]:
    """The files with an include that could mean, or lead through, one of the paths."""
    names = index.derived.spelled_names.intersection(name_of(path).lower() for path in paths)
    if not names:
        return set()
    resolutions = index.derived.resolutions
    requests = set().union(*resolutions.values())
    affected = {request for request in requests if not names.isdisjoint(names_in(request.spelling))}
    return {file for file, own in resolutions.items() if not affected.isdisjoint(own)}

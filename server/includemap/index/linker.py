"""Makes the next index from the last: resolves the includes that a change can affect, and updates the graph."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from functools import cached_property
from itertools import chain

from includemap.cpp.scan import EdgeKind, Form, Request, Scan
from includemap.index.graph import GraphEdit, IncludeGraph, Includes, Targets, reach
from includemap.index.inclusion import Origin, is_documented
from includemap.index.inputs import ComputedTargets, Inputs, Scope, WorkspaceInputs
from includemap.index.modules import Providers, resolve_module, updated_providers
from includemap.index.resolution import Outcome
from includemap.index.resolver import Resolver, names_in
from includemap.index.snapshot import Derived, Index, Resolutions
from includemap.vfs.changes import Difference
from includemap.vfs.containers import overlaid, patched
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import name_of

_TargetBuilds = dict[str, int]  # for one includer, the builds in which it includes each target
ScanOnDisk = Callable[[str], Scan]
_IMPORTS = frozenset(kind for kind in EdgeKind if kind.is_module_import)


def _propagate_builds(
    inputs: Inputs, old: Derived, changed: set[str], resolver: Resolver, scan_of: Callable[[str], Scan | None]
) -> tuple[dict[str, int], dict[str, _TargetBuilds]]:
    """Which builds reach each file and each edge below the changed files. The rest keep their values in `old`."""
    region = _may_lose_builds(old, changed)
    builds = {file: _builds_from_outside(inputs, old, file, region) for file in region}
    edge_builds: dict[str, _TargetBuilds] = {file: {} for file in region}
    queue = deque(sorted(file for file in region if builds[file]))
    queued = set(queue)
    while queue:
        file = queue.popleft()
        queued.remove(file)
        if (scan := scan_of(file)) is None:
            continue
        named = resolver.named(chain(*inputs.computed_targets.get(file, {}).values())).targets
        edge_builds[file] = _builds_by_target(resolver, file, scan, builds[file]) | dict.fromkeys(
            named, builds[file]
        )
        for target, reaching in edge_builds[file].items():
            had = builds[target] if target in builds else old.builds.get(target, 0)
            if had | reaching != had:
                builds[target] = had | reaching
                if target not in queued:
                    queued.add(target)
                    queue.append(target)
    return builds, edge_builds


def _may_lose_builds(old: Derived, changed: set[str]) -> set[str]:
    region, pending = set(changed), list(changed)
    while pending:
        for target in old.edge_builds.get(pending.pop(), ()):
            if target not in region:
                region.add(target)
                pending.append(target)
    return region


def _builds_from_outside(inputs: Inputs, old: Derived, file: str, region: set[str]) -> int:
    """The builds that compile the file, or reach it from outside the region."""
    builds = inputs.workspace.rules.builds.own(file) if inputs.keeps(file) else 0
    for includer in old.graph.edges.backward.get(file, ()):
        if includer not in region and includer in old.edge_builds:
            builds |= old.edge_builds[includer].get(file, 0)
    return builds


def _builds_by_target(resolver: Resolver, file: str, scan: Scan, builds: int) -> _TargetBuilds:
    own = resolver.rules.builds.own(file)
    by_target = {target: own for found in resolver.forced(file).values() for target in found.targets}
    for request in scan.requests():
        for target, reaching in resolver.spread(file, request, builds):
            by_target[target] = by_target[target] | reaching if target in by_target else reaching
    return by_target


class _Linker:
    """Makes one index. It is given the new workspace inputs and buffers, with the old scans and the old graph."""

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

    def link(self, changed: Set[str], affected: Set[str]) -> Index:
        """`changed` files were edited, made or deleted. `affected` ones have includes that may resolve elsewhere."""
        self._changed = changed
        known, keeps = self._old.graph.includes, self._index.inputs.keeps
        if known:  # a first index has no importers yet, and need not wait for all its scans here
            affected = self._importers_of_moved_modules() | affected
        wanted = {file for file in chain(changed, affected) if file in known or keeps(file)}
        to_resolve = {file for file in wanted if file in affected or not self._has_same_includes(file)}
        if self._workspace.rules.builds:
            to_resolve |= {file for file in wanted if (file in self._old.on_demand) == keeps(file)}
            to_resolve |= self._update_builds(to_resolve)
        edit = GraphEdit(self._old.graph)
        wanted |= to_resolve
        while wanted:
            targets = self._link_all(edit, wanted, to_resolve)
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

    @cached_property
    def _providers(self) -> Providers:
        keeps = self._index.inputs.keeps
        return updated_providers(
            self._old.modules, self._changed, lambda file: self._scan_of(file) if keeps(file) else None
        )

    def _importers_of_moved_modules(self) -> set[str]:
        """The files that import a module which other files provide now than before."""
        names = {name for name, _ in self._providers.items() ^ self._old.modules.items()}
        requests = {
            Request(name, Form.NAMED, EdgeKind.MODULE, conditional)
            for name in names
            for conditional in (False, True)
        }
        resolutions = self._old.resolutions.items() if names else ()
        return {file for file, own in resolutions if not requests.isdisjoint(own)}

    def _has_same_includes(self, file: str) -> bool:
        old = self._index.scans.get(file)
        return (
            old is not None and (new := self._scan_of(file)) is not None and old.requests() == new.requests()
        )

    def _update_builds(self, to_resolve: set[str]) -> set[str]:
        """Returns the files whose set of builds has changed."""
        old = self._old
        builds, edge_builds = _propagate_builds(
            self._index.inputs, old, to_resolve, self._resolver, self._scan_of
        )
        self._old = replace(
            old, builds=patched(old.builds, builds), edge_builds=patched(old.edge_builds, edge_builds)
        )
        return {
            file for file in builds if file in old.graph.includes and builds[file] != old.builds.get(file, 0)
        }

    def _link_all(self, edit: GraphEdit, files: set[str], to_resolve: set[str]) -> set[str]:
        """Returns the files that these include."""
        targets: set[str] = set()
        known = self._old.graph.includes
        for file in sorted(files):  # the order in which scans arrive
            scan = self._scan_of(file)
            if scan is None:
                includes = self._documented_includes(file)
            elif file in to_resolve or file not in known:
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
        if scan.uses_modules:
            resolutions |= {
                one: resolve_module(self._providers.get(one.spelling, ()), file, self._workspace.rules.builds)
                for one in requests
                if one.form is Form.NAMED
            }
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
        edit.put(file, includes, unit)
        if scan and self._index.scans.get(file) is not scan:
            self._scans[file] = scan

    def _resolutions_of(self, file: str) -> Resolutions:
        return self._resolutions[file] if file in self._resolutions else self._old.resolutions.get(file, {})

    def _finished(self, graph: IncludeGraph) -> Index:
        old, inputs, gone, linked = self._old, self._index.inputs, self._gone, self._linked
        on_demand = (old.on_demand - linked - gone).union(
            linked - self._workspace.kept - inputs.buffers.keys()
        )
        including_outside = (old.including_outside - self._resolutions.keys()).union(
            self._including_outside()
        )
        if graph.edges is not old.graph.edges or on_demand != old.on_demand or self._resolutions:
            graph = self._without_unused(graph, on_demand, including_outside)
        new = (
            file
            for file in linked
            if file not in old.graph.includes and not self._workspace.table.covers(file)
        )
        outside = old.outside.union(file for file in new if self._index.origin(file) is Origin.OUTSIDE) - gone
        including_outside -= gone
        graph = self._with_outside_headers_merged(
            graph, including_outside if outside != old.outside else including_outside & linked, outside
        )
        derived = Derived(
            resolutions=overlaid(old.resolutions, self._resolutions, gone),
            graph=graph,
            on_demand=on_demand - gone,
            outside=outside,
            including_outside=including_outside,
            including_ambiguous=self._including_ambiguous(),
            builds=patched(old.builds, {}, gone),
            edge_builds=patched(old.edge_builds, {}, gone),
            guards=self._guards(),
            modules=self._providers,
            spelled_names=self._spelled_names(),
        )
        return Index(replace(inputs, scans=overlaid(inputs.scans, self._scans, gone)), derived)

    def _including_ambiguous(self) -> frozenset[str]:
        fresh = (
            file
            for file, resolutions in self._resolutions.items()
            for one in resolutions.values()
            if one.outcome is Outcome.AMBIGUOUS
        )
        return (self._old.including_ambiguous - self._resolutions.keys()).union(fresh) - self._gone

    def _including_outside(self) -> Iterable[str]:
        rules = self._workspace.rules
        files = self._resolutions.items() if rules.builds or rules.include_paths else ()
        return (file for file, resolutions in files if any(one.outside for one in resolutions.values()))

    def _without_unused(
        self, graph: IncludeGraph, on_demand: Set[str], including_outside: Set[str]
    ) -> IncludeGraph:
        """Drops the files that were indexed on demand and are no longer included."""

        def followed(file: str) -> tuple[str, ...]:
            if file not in including_outside:
                return graph.edges.forward.get(file, ())
            return tuple(target for one in self._resolutions_of(file).values() for target in one.followed())

        def is_included_by_kept_file(file: str) -> bool:
            includers = (one for one in graph.edges.backward.get(file, ()) if one not in on_demand)
            return any(one not in including_outside or file in followed(one) for one in includers)

        used = reach(
            {file: followed(file) for file in on_demand}, filter(is_included_by_kept_file, on_demand)
        )
        edit = GraphEdit(graph)
        for file in on_demand - used:
            self._gone.add(file)
            edit.drop(file)
        return edit.done()

    def _with_outside_headers_merged(
        self, graph: IncludeGraph, files: Set[str], outside: Set[str]
    ) -> IncludeGraph:
        """Makes an outside header one node, whether it is included by path or through a search folder."""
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
        if (
            len(targets) == 1
            and not request.conditional
            and request.form is not Form.COMPUTED
            and request.kind not in _IMPORTS
        ):
            sure[targets[0]] = None
    return Includes(tuple(lines), tuple(sure))


def can_update(old: WorkspaceInputs, new: WorkspaceInputs) -> bool:
    """Whether `next_index` can update the index file by file.

    A difference in any field that is not listed here rebuilds the index, which is the safe default for a new field.
    """
    same = replace(old, table=new.table, kept=new.kept)
    # Linking does not look at these.
    same = replace(same, roots=new.roots, databases=new.databases, problems=new.problems)
    same = replace(same, unmade_folders=new.unmade_folders, other_databases=new.other_databases)
    same = replace(same, ownership=new.ownership, targets=new.targets)
    return old.table.roots == new.table.roots and same == new


def next_index(
    old: Index,
    workspace: WorkspaceInputs,
    buffers: Mapping[str, Scan],
    computed_targets: ComputedTargets,
    difference: Difference,
    resolver: Resolver,
    on_disk: ScanOnDisk,
) -> Index:
    """The index after a change. Only the files that the change can affect are resolved again."""
    before = old.inputs
    if workspace is not before.workspace and not can_update(before.workspace, workspace):
        linker = _Linker(
            Index(Inputs(workspace, buffers, computed_targets=computed_targets)), resolver, on_disk
        )
        return linker.link(changed=workspace.kept | buffers.keys(), affected=set())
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
    linker = _Linker(
        Index(
            replace(before, workspace=workspace, buffers=buffers, computed_targets=computed_targets),
            old.derived,
        ),
        resolver,
        on_disk,
    )
    retargeted = {
        file
        for file in before.computed_targets.keys() | computed_targets.keys()
        if before.computed_targets.get(file) != computed_targets.get(file)
        or not paths.isdisjoint(chain(*computed_targets[file].values()))
    }
    return linker.link(changed | paths, _files_that_may_include(old, paths) | retargeted)


def _files_that_may_include(index: Index, paths: Iterable[str]) -> set[str]:
    """The files with an include that could mean, or lead through, one of the paths."""
    names = index.derived.spelled_names.intersection(name_of(path).lower() for path in paths)
    if not names:
        return set()
    resolutions = index.derived.resolutions
    requests = set().union(*resolutions.values())
    affected = {request for request in requests if not names.isdisjoint(names_in(request.spelling))}
    return {file for file, own in resolutions.items() if not affected.isdisjoint(own)}

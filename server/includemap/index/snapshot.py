"""The index: a snapshot of the workspace. It never changes and does no I/O, so any thread may read it."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, TypeVarTuple

from includemap.config.settings import Root, Settings
from includemap.cpp.scan import EdgeKind, Request, Scan
from includemap.index.build_view import BuildView
from includemap.index.documentation import Documentation
from includemap.index.graph import IncludeGraph
from includemap.index.inclusion import Evidence, Inclusion, Origin, is_documented, path_of
from includemap.index.inputs import Inputs, WorkspaceInputs
from includemap.index.names import Names
from includemap.index.resolution import Outcome, Resolution
from includemap.vfs.containers import Caching
from includemap.vfs.messages import Problem, printable
from includemap.vfs.paths import is_under, name_of

Resolutions = Mapping[Request, Resolution]  # of one file: its directives, and then its forced includes
_Value = TypeVar("_Value")
_Arguments = TypeVarTuple("_Arguments")
_MANY_INCLUDES = 100


@dataclass(frozen=True)
class Derived(Caching):
    """What the linker computes from the inputs."""

    resolutions: Mapping[str, Resolutions] = field(default_factory=dict)
    graph: IncludeGraph = field(default_factory=IncludeGraph)
    on_demand: frozenset[str] = frozenset()  # indexed only because they are included
    outside: frozenset[str] = frozenset()  # the indexed files that are under no root
    # The files with an include that is found in a search folder outside the roots.
    including_outside: frozenset[str] = frozenset()
    including_ambiguous: frozenset[str] = frozenset()  # the files with an ambiguous include
    # A header is searched with the search paths of the units that reach it. These are bit masks over `Builds`.
    builds: Mapping[str, int] = field(default_factory=dict)  # by file
    edge_builds: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # by includer and target
    guards: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # macro → headers
    modules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # module or partition → its files
    # Each file and folder name in any include, in lower case. Names are only dropped by a full rebuild.
    spelled_names: frozenset[str] = frozenset()

    @cached_property
    def ambiguous_includers(self) -> dict[str, set[str]]:
        """For each file, the files with an ambiguous include that may mean it."""
        includers: dict[str, set[str]] = {}
        for file in self.including_ambiguous:
            for found in self.resolutions[file].values():
                if found.outcome is Outcome.AMBIGUOUS:
                    for candidate in found.candidates:
                        includers.setdefault(candidate, set()).add(file)
        return includers

    @cached_property
    def maybe_read(self) -> set[str]:
        """The files that an ambiguous include may lead to."""
        return self.graph.pulls_in(self.ambiguous_includers)


@dataclass(frozen=True, eq=False)
class Index:
    inputs: Inputs
    derived: Derived = field(default_factory=Derived)
    names: Names = field(default_factory=Names)  # an input that is added last, for one question
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Index, (self.inputs, self.derived)

    @property
    def workspace(self) -> WorkspaceInputs:
        return self.inputs.workspace

    @property
    def roots(self) -> tuple[Root, ...]:
        return self.inputs.workspace.roots

    @property
    def whole(self) -> bool:
        return self.inputs.workspace.whole

    @property
    def docs(self) -> Documentation:
        return self.inputs.workspace.docs

    @property
    def scans(self) -> Mapping[str, Scan]:
        return self.inputs.scans

    @property
    def graph(self) -> IncludeGraph:
        return self.derived.graph

    @property
    def build(self) -> BuildView:
        return self.inputs.build

    def with_build(self, view: BuildView) -> "Index":
        return Index(replace(self.inputs, build=view), self.derived)

    def with_names(self, names: Names) -> "Index":
        return Index(self.inputs, self.derived, names)

    def memo(self, function: Callable[["Index", *_Arguments], _Value], *arguments: *_Arguments) -> _Value:
        """Caches the result of a pure function of this index."""
        key = (function, *arguments)
        if key not in self._memo:
            self._memo[key] = function(self, *arguments)
        value: _Value = self._memo[key]
        return value

    def inclusions(self, file: str, where: Callable[[Resolution], object] | None = None) -> list[Inclusion]:
        """The file's includes in order. Filtering with `where` is much quicker than filtering the result."""
        resolutions = self.derived.resolutions.get(file)
        if resolutions is None:
            return [one for one in self.docs.inclusions(file) if not where or where(one.resolution)]
        wanted = {request for request, found in resolutions.items() if where(found)} if where else None
        if wanted is not None and not wanted:
            return []
        written = [
            Inclusion(file, one.spelling, one.request.kind, Evidence.SOURCES, one, resolutions[one.request])
            for one in self.scans[file].directives(wanted)
        ]
        forced = [
            Inclusion(file, request.spelling, request.kind, Evidence.COMPILE_COMMANDS, None, found)
            for request, found in (resolutions.items() if self.workspace.rules.builds else ())
            if request.kind is EdgeKind.FORCED and (wanted is None or request in wanted)
        ]
        return written + forced

    def inclusions_of(self, includer: str, target: str) -> list[Inclusion]:
        """The includes in one file that lead straight to another."""
        if len(self.graph.edges.forward.get(includer, ())) > _MANY_INCLUDES:
            return self.memo(_inclusions_by_target, includer).get(target, [])
        return self.inclusions(includer, lambda resolution: target in resolution.targets)

    def hop(self, includer: str, target: str) -> Inclusion | None:
        """The best include to show for an edge. None where the docs know only that it is reached."""
        return min(self.inclusions_of(includer, target), key=lambda one: not one.is_sure, default=None)

    def builds_reaching(self, file: str) -> int:
        return self.derived.builds.get(file, 0)

    def origin(self, file: str) -> Origin:
        if is_documented(file):
            return Origin.DOCUMENTED
        return Origin.WORKSPACE if self.root_of(file) else Origin.OUTSIDE

    def root_of(self, path: str) -> Root | None:
        for root in self.roots:
            if is_under(path, root.path):
                return root
        return None

    def governing_root(self, file: str) -> Root | None:
        """The root whose settings apply. A file that only the docs know takes the outermost."""
        return self.roots[-1] if self.roots and is_documented(file) else self.root_of(file)

    def settings_for(self, file: str) -> Settings:
        root = self.governing_root(file)
        return root.settings if root else Settings()

    def relative(self, file: str) -> str:
        """The file's path from its root, or as the docs give it."""
        root = self.root_of(file)
        return root.relative(file) or "." if root else path_of(file)

    def shown(self, file: str) -> str:
        """Like `relative`, but from the current folder if a command is run below the root."""
        root = self.root_of(file)
        return root.shown(file) if root else path_of(file)

    def label(self, file: str) -> str:
        """The path to show a user. With several roots it begins with its root's name."""
        root = self.root_of(file) if len(self.roots) > 1 else None
        return printable(f"{name_of(root.path)}/{root.relative(file)}" if root else self.shown(file))

    def is_first_party(self, file: str) -> bool:
        """Whether the file gets warnings."""
        root = self.governing_root(file)
        if root is None:
            return not self.roots
        return not (
            self.workspace.table.is_ignored(file) or root.is_vendored(f"{root.path}/{self.relative(file)}")
        )

    def brief(self, file: str) -> str:
        return printable(self.docs.files[file].brief) if file in self.docs.files else ""

    def page(self, file: str) -> str:
        return self.docs.files[file].page if file in self.docs.files else ""

    def problems(self) -> Iterator[Problem]:
        yield from (root.settings_problem for root in self.roots if root.settings_problem)
        yield from self.workspace.problems
        unread = sorted(file for file, scan in self.scans.items() if scan.problem)
        yield from (Problem(file, f"skipped: {self.scans[file].problem}") for file in unread)


def _inclusions_by_target(index: Index, includer: str) -> dict[str, list[Inclusion]]:
    """Cached, since each part of an umbrella header looks up its own line there."""
    by_target: dict[str, list[Inclusion]] = {}
    for inclusion in index.inclusions(includer):
        for target in inclusion.targets:
            by_target.setdefault(target, []).append(inclusion)
    return by_target


def inclusion_at(index: Index, file: str, line: int) -> Inclusion | None:
    return index.memo(_inclusions_by_line, file).get(line)


def _inclusions_by_line(index: Index, file: str) -> dict[int, Inclusion]:
    return {
        line: one
        for one in index.inclusions(file)
        if one.directive
        for line in range(one.directive.line, one.directive.line + one.directive.more_lines + 1)
    }


def is_guard_line(index: Index, file: str, line: int) -> bool:
    return file in index.scans and line in index.scans[file].guard_lines()


def file_at(index: Index, file: str, line: int) -> str:
    """The file included on this line, or else the file itself. A Doxygen page stands for its file."""
    inclusion = inclusion_at(index, file, line)
    if inclusion and inclusion.targets:
        return inclusion.targets[0]
    return file if file in index.graph.includes else index.memo(_files_by_page).get(file, file)


def _files_by_page(index: Index) -> dict[str, str]:
    return {documented.page: file for file, documented in index.docs.files.items()}


@dataclass(frozen=True, eq=False)
class IndexPair:
    """The indexes of one workspace before and after a change."""

    before: Index
    after: Index
    paths: Set[str]  # those whose contents may differ
    renames: Mapping[str, str]  # from old path to new

    def new_name(self, file: str) -> str:
        return self.renames.get(file, file)

    @cached_property
    def old_names(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}

    @cached_property
    def touched(self) -> set[str]:
        """The files that were added, removed or edited, or whose includes now resolve differently."""
        old, new = self.before.derived.resolutions, self.after.derived.resolutions
        old_scans, new_scans = self.before.scans, self.after.scans
        touched = self.before.graph.includes.keys() ^ self.after.graph.includes.keys()
        touched.update(file for file in self.paths if old_scans.get(file) != new_scans.get(file))
        if old is not new:
            old = dict(old.items())
            touched.update(
                file for file, own in new.items() if own is not old.get(file) and own != old.get(file)
            )
        return touched

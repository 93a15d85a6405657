"""All that is known of a workspace at one moment. It never changes and does no I/O, so any thread may read it."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, TypeVarTuple

from includemap.base.paths import is_under, name_of
from includemap.base.problems import Problem
from includemap.base.wording import printable
from includemap.config.root import Root
from includemap.config.settings import Settings
from includemap.graph.include_graph import IncludeGraph
from includemap.index.build_view import BuildView
from includemap.index.derived import Derived
from includemap.index.documentation import Documentation
from includemap.index.inclusion import Evidence, Inclusion
from includemap.index.inputs import Inputs, Survey
from includemap.index.origins import Origin, is_documented, path_of
from includemap.resolve.resolution import Resolution
from includemap.scan.directives import EdgeKind
from includemap.scan.file_scan import Scan

_Value = TypeVar("_Value")
_Arguments = TypeVarTuple("_Arguments")
_MANY_INCLUDES = 100


@dataclass(frozen=True, eq=False)
class Index:
    inputs: Inputs
    derived: Derived = field(default_factory=Derived)
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Index, (self.inputs, self.derived)

    @property
    def survey(self) -> Survey:
        return self.inputs.survey

    @property
    def roots(self) -> tuple[Root, ...]:
        return self.inputs.survey.roots

    @property
    def whole(self) -> bool:
        return self.inputs.survey.whole

    @property
    def docs(self) -> Documentation:
        return self.inputs.survey.docs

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

    def memo(self, function: Callable[["Index", *_Arguments], _Value], *arguments: *_Arguments) -> _Value:
        """The result of a pure function of this index, worked out once."""
        key = (function, *arguments)
        if key not in self._memo:
            self._memo[key] = function(self, *arguments)
        value: _Value = self._memo[key]
        return value

    def inclusions(self, file: str, where: Callable[[Resolution], object] | None = None) -> list[Inclusion]:
        """In the file's order. Choosing by `where` is much quicker than choosing among them all."""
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
            for request, found in (resolutions.items() if self.survey.rules.builds else ())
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
        """The same, but from the current folder if a command is run below the root."""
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
            self.survey.table.is_ignored(file) or root.is_vendored(f"{root.path}/{self.relative(file)}")
        )

    def brief(self, file: str) -> str:
        return printable(self.docs.files[file].brief) if file in self.docs.files else ""

    def page(self, file: str) -> str:
        return self.docs.files[file].page if file in self.docs.files else ""

    def problems(self) -> Iterator[Problem]:
        yield from (root.settings_problem for root in self.roots if root.settings_problem)
        yield from self.survey.problems
        unread = sorted(file for file, scan in self.scans.items() if scan.problem)
        yield from (Problem(file, f"skipped: {self.scans[file].problem}") for file in unread)


def _inclusions_by_target(index: Index, includer: str) -> dict[str, list[Inclusion]]:
    """For an umbrella header, which each of its parts asks about."""
    by_target: dict[str, list[Inclusion]] = {}
    for inclusion in index.inclusions(includer):
        for target in inclusion.targets:
            by_target.setdefault(target, []).append(inclusion)
    return by_target

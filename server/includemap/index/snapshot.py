"""All that is known of a workspace at one moment. It never changes, so any thread may read it."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from includemap.base.paths import is_under, name_of
from includemap.base.problems import Problem
from includemap.base.wording import printable
from includemap.build.database import Database
from includemap.config.root import Root
from includemap.config.settings import Settings
from includemap.graph.include_graph import IncludeGraph
from includemap.index.documentation import DOCUMENTED, Documentation
from includemap.resolve.resolver import Outcome, Resolution, Resolver, Via
from includemap.scan.directives import Directive, Scan

_Value = TypeVar("_Value")


class Evidence(StrEnum):
    ALL = "all"
    DOCS = "docs"
    SOURCES = "sources"


class Inclusion(NamedTuple):
    """One include of one file. Unresolved is a normal state."""

    includer: str
    spelling: str  # empty if only a Doxygen graph shows the edge
    directive: Directive | None  # None if the docs or a compiler flag say so, and no source line does
    resolution: Resolution

    @property
    def line(self) -> int | None:
        return self.directive.line if self.directive else None

    @property
    def condition(self) -> str:
        return self.directive.condition if self.directive else ""

    @property
    def is_sure(self) -> bool:
        """Whether every configuration that reads the includer reads this one target."""
        return not self.condition and len(self.resolution.targets) == 1

    @property
    def is_guess(self) -> bool:
        """Whether other files fit the spelling too, or the one that fits lies in an unlikely place."""
        return self.resolution.via is Via.GUESS


@dataclass(frozen=True)
class Index:
    roots: tuple[Root, ...]  # innermost first
    resolver: Resolver
    evidence: Evidence = Evidence.ALL
    docs: Documentation = field(default_factory=Documentation)
    databases: tuple[Database, ...] = ()
    reading_problems: tuple[Problem, ...] = ()
    whole: bool = True  # False while only the open files and what they include are known
    # Seeds and buffers are always indexed. Other files are indexed on demand, while included.
    seeds: frozenset[str] = frozenset()
    buffers: Mapping[str, Scan] = field(default_factory=dict)
    on_demand: frozenset[str] = frozenset()
    scans: Mapping[str, Scan] = field(default_factory=dict)
    resolutions: Mapping[str, tuple[Resolution, ...]] = field(default_factory=dict)  # one per directive
    builds: Mapping[str, int] = field(default_factory=dict)  # those that reach each file
    flows: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # includer → target → builds
    guards: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # macro → headers
    graph: IncludeGraph = field(default_factory=IncludeGraph)
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False)

    def memo(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        if key not in self._memo:
            self._memo[key] = compute()
        value: _Value = self._memo[key]
        return value

    def inclusions(self, file: str) -> list[Inclusion]:
        """In the order of the file's lines in the graph."""
        if (scan := self.scans.get(file)) is not None:
            pairs = zip(scan.directives, self.resolutions[file], strict=True)
            written = [Inclusion(file, directive.spelling, directive, found) for directive, found in pairs]
            return written + self.forced_inclusions(file)
        return self.documented_inclusions(file)

    def forced_inclusions(self, unit: str) -> list[Inclusion]:
        return [Inclusion(unit, name, None, found) for name, found in self.resolver.forced(unit)]

    def documented_inclusions(self, file: str) -> list[Inclusion]:
        documented = self.docs.files.get(file)
        return [
            Inclusion(
                file,
                spelling,
                None,
                Resolution(Outcome.FOUND if target else Outcome.EXTERNAL, Via.DOCS, (target,) * bool(target)),
            )
            for target, spelling in (documented.includes if documented else ())
            if target not in self.docs.lost
        ]

    def inclusions_of(self, includer: str, target: str) -> list[Inclusion]:
        """The includes in one file that lead straight to another."""
        if (scan := self.scans.get(includer)) is not None and not self.resolver.builds.all:
            places = {
                at: found for at, found in enumerate(self.resolutions[includer]) if target in found.targets
            }
            pairs = zip(scan.directives_at(places), places.values(), strict=True)
            return [Inclusion(includer, directive.spelling, directive, found) for directive, found in pairs]
        return [
            inclusion for inclusion in self.inclusions(includer) if target in inclusion.resolution.targets
        ]

    def hop(self, includer: str, target: str) -> Inclusion | None:
        """The best include to show for an edge. None where the docs know only that it is reached."""
        return min(
            self.inclusions_of(includer, target), key=lambda inclusion: not inclusion.is_sure, default=None
        )

    def root_of(self, path: str) -> Root | None:
        return next((root for root in self.roots if is_under(path, root.path)), None)

    def governing_root(self, file: str) -> Root | None:
        """The root whose settings apply. A file that only the docs know takes the outermost."""
        return self.roots[-1] if self.roots and file.startswith(DOCUMENTED) else self.root_of(file)

    def settings_for(self, file: str) -> Settings:
        root = self.governing_root(file)
        return root.settings if root else Settings()

    def relative(self, file: str) -> str:
        """The file's path from its root, or as the docs give it."""
        root = self.root_of(file)
        return root.relative(file) or "." if root else file.removeprefix(DOCUMENTED)

    def label(self, file: str) -> str:
        """The path to show a user. With several roots it begins with its root's name."""
        root = self.root_of(file) if len(self.roots) > 1 else None
        return printable(f"{name_of(root.path)}/{root.relative(file)}" if root else self.relative(file))

    def is_first_party(self, file: str) -> bool:
        """Whether the file gets warnings."""
        root = self.governing_root(file)
        if root is None:
            return not self.roots
        return not self.resolver.files.is_ignored(file) and not root.is_vendored(
            f"{root.path}/{self.relative(file)}"
        )

    def brief(self, file: str) -> str:
        return printable(self.docs.files[file].brief) if file in self.docs.files else ""

    def page(self, file: str) -> str:
        return self.docs.files[file].page if file in self.docs.files else ""

    def problems(self) -> Iterator[Problem]:
        yield from (root.settings_problem for root in self.roots if root.settings_problem)
        yield from self.reading_problems
        unread = sorted(file for file, scan in self.scans.items() if scan.problem)
        yield from (Problem(file, f"skipped: {self.scans[file].problem}") for file in unread)

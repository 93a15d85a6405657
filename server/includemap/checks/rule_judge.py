"""One architecture rule, applied to one index."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from includemap.base.paths import folder_of
from includemap.checks.finding import arrows
from includemap.config.globs import Globs
from includemap.config.root import Root
from includemap.config.rules import Exemption, Rule
from includemap.graph.adjacency import nearest_first, reach, trace
from includemap.graph.cycles import cycles_through
from includemap.graph.tangles import Edge, to_blame
from includemap.index.inclusion import Inclusion
from includemap.index.origins import documented_file
from includemap.index.snapshot import Index
from includemap.queries.components import crossings
from includemap.queries.grouping import Layout, of_folders


class External(NamedTuple):
    """A header that is not in the graph, such as <iostream>. A rule names it by its spelling."""

    spelling: str


Target = str | External


class Breach(NamedTuple):
    what: str
    chain: list[str]


def targets_of(inclusion: Inclusion) -> tuple[Target, ...]:
    return inclusion.targets or (External(inclusion.spelling),)


class Judge:
    def __init__(self, index: Index, root: Root, rule: Rule) -> None:
        self.rule = rule
        self._index = index
        self._root = root
        self._excused = {(exemption.includer, exemption.target) for exemption in rule.exemptions}
        self._groups: dict[str, int | None] = {}

    def excuses(self, includer: str, target: Target) -> bool:
        return bool(self._excused) and (self._name(includer), self._name(target)) in self._excused

    def breach(self, includer: str, target: Target) -> Breach | None:
        if self.rule.layers:
            what = self._upwards(includer, target)
        elif self.rule.acyclic:
            what = self._closing_a_cycle(includer, target)
        elif self.rule.private:
            what = self._into_private(includer, target)
        else:
            return self._from_to(includer, target)
        return Breach(what, []) if what else None

    def needs(self, exemption: Exemption) -> bool:
        """Whether the edge exists, and the rule would be broken without its exception."""
        includer = f"{self._root.path}/{exemption.includer}"
        if includer not in self._index.graph.includes:
            includer = documented_file(exemption.includer)
        targets = (
            target for inclusion in self._index.inclusions(includer) for target in targets_of(inclusion)
        )
        target = next((target for target in targets if self._name(target) == exemption.target), None)
        if target is None:
            return False
        if self.rule.acyclic:
            return self._crossing(includer, target) in self._cycles_without_exceptions
        if self.rule.transitive:
            return includer in self._governed and target in self._ways_without_exceptions
        return self.breach(includer, target) is not None

    def _name(self, target: Target) -> str:
        return target.spelling if isinstance(target, External) else self._index.relative(target)

    def _matches(self, globs: Globs, target: Target) -> bool:
        if isinstance(target, External):
            return globs is self.rule.forbidden and globs.matches(target.spelling)
        return self._index.governing_root(target) is self._root and globs.matches(self._name(target))

    def _group(self, target: Target) -> int | None:
        """The first entry of `layers` or `acyclic` that matches it."""
        if isinstance(target, External) or self._index.governing_root(target) is not self._root:
            return None
        if target not in self._groups:
            name, groups = self._name(target), enumerate(self.rule.layers or self.rule.acyclic)
            self._groups[target] = next((at for at, one in groups if one.matches(name)), None)
        return self._groups[target]

    def _upwards(self, includer: str, target: Target) -> str | None:
        layers, ours, theirs = self.rule.layers, self._group(includer), self._group(target)
        if ours is None or theirs is None or ours <= theirs:
            return None
        below, above = layers[ours].naming(self._name(includer)), layers[theirs].naming(self._name(target))
        return f"{below} is below {above}, and may not include it"

    def _closing_a_cycle(self, includer: str, target: Target) -> str | None:
        crossing = self._crossing(includer, target)
        cycle = self._cycles.get(crossing) if crossing else None
        return f"these components include each other: {' → '.join(cycle)}" if cycle else None

    def _crossing(self, includer: str, target: Target) -> Edge | None:
        components = self._components
        if isinstance(target, External) or includer not in components or target not in components:
            return None
        return components[includer], components[target]

    def _into_private(self, includer: str, target: Target) -> str | None:
        rule = self.rule
        insider = self._matches(rule.allowed, includer) or self._matches(rule.private, includer)
        if insider or not self._matches(rule.private, target):
            return None
        owners = f" to {rule.allowed}" if rule.allowed else ""
        return f"{self._name(target)} is private{owners}"

    def _from_to(self, includer: str, target: Target) -> Breach | None:
        rule = self.rule
        if not self._matches(rule.includers, includer):
            return None
        if self._matches(rule.forbidden, target):
            return Breach(f"{rule.includers} may not include {self._name(target)}", [])
        # A file under the rule answers for its own includes, so a chain is shown once, where it leaves them.
        if not rule.transitive or self._matches(rule.includers, target) or target not in self._ways:
            return None
        chain = [includer, *trace(self._ways, target)]
        shown = arrows(self._index, [step.spelling if isinstance(step, External) else step for step in chain])
        what = f"{rule.includers} may not reach {self._name(chain[-1])} ({shown})"
        return Breach(what, [step for step in chain if isinstance(step, str)])

    @cached_property
    def _governed(self) -> set[str]:
        """The files under the rule, and all that they reach."""
        graph = self._index.graph
        return reach(
            graph.edges.forward, (one for one in graph.includes if self._matches(self.rule.includers, one))
        )

    @cached_property
    def _includers(self) -> dict[Target, tuple[str, ...]]:
        """Those of each file, and of each external header that the rule forbids."""
        index, forbidden = self._index, self.rule.forbidden
        external: dict[Target, list[str]] = {}
        for file, resolutions in sorted(index.derived.resolutions.items()):
            for request, resolution in resolutions.items():
                if not resolution.targets and forbidden.matches(request.spelling):
                    external.setdefault(External(request.spelling), []).append(file)
        return dict(
            [*index.graph.edges.backward.items(), *((one, tuple(files)) for one, files in external.items())]
        )

    @cached_property
    def _ways(self) -> dict[Target, Target]:
        """For each file that reaches a forbidden one, its next step there."""
        includers, names = dict(self._includers), {target for _, target in self._excused}
        for target in [one for one in includers if names and self._name(one) in names]:
            includers[target] = tuple(one for one in includers[target] if not self.excuses(one, target))
        return nearest_first(includers, *self._forbidden)

    @cached_property
    def _ways_without_exceptions(self) -> dict[Target, Target]:
        return nearest_first(self._includers, *self._forbidden)

    @cached_property
    def _forbidden(self) -> list[Target]:
        targets = (one for one in self._includers if self._matches(self.rule.forbidden, one))
        return sorted(targets, key=lambda one: (isinstance(one, External), one))

    @cached_property
    def _components(self) -> dict[str, str]:
        """The name of each file's component, for an `acyclic` rule."""
        groups = {file: at for file in self._index.graph.includes if (at := self._group(file)) is not None}
        entries = self.rule.acyclic
        if not self.rule.each_folder:
            names = [str(entry) for entry in entries]
            return {file: names[at] for file, at in groups.items()}
        folders = {file: folder_of(self._name(file)) for file in groups}
        tops = {file: entries[at].outermost(folders[file]) for file, at in groups.items()}
        components = of_folders(Layout(set(folders.values())), Counter(tops.values()))
        return {file: f"{components[top].path}/" for file, top in tops.items()}

    @cached_property
    def _cycles(self) -> dict[Edge, list[str]]:
        """Only through the edges that are cheapest to remove: one include can tangle a hundred that were fine."""
        names = {includer for includer, _ in self._excused}
        excused = {
            (file, target)
            for file in (self._components if names else ())
            if self._name(file) in names
            for target in self._index.graph.edges.forward.get(file, ())
            if self.excuses(file, target)
        }
        weights = crossings(self._index, self._components, excused)
        return cycles_through(weights, to_blame(weights))

    @cached_property
    def _cycles_without_exceptions(self) -> dict[Edge, list[str]]:
        weights = crossings(self._index, self._components)
        return cycles_through(weights, weights)

"""forbidden-include: the directive breaks a rule. Also unused-exception, for one that excuses nothing."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from includemap.checks.finding import Finding, Place, Related, arrows, finding_on, hops
from includemap.config.globs import Globs
from includemap.config.root import Root
from includemap.config.rules import Rule
from includemap.graph.adjacency import nearest_first, reach, trace
from includemap.graph.cycles import Edge, cycles_through
from includemap.index.documentation import DOCUMENTED
from includemap.index.snapshot import Inclusion, Index

_UNRESOLVED = "<"  # begins the node of a header that is not in the graph, such as <iostream>


class _Breach(NamedTuple):
    what: str
    chain: list[str]


def check(index: Index, file: str) -> Iterator[Finding]:
    root = index.governing_root(file)
    if root is None:
        return
    for rule in root.settings.rules:
        judge = _Judge(index, root, rule)
        for inclusion in index.inclusions(file):
            breaches = (
                judge.breach(file, node) for node in _nodes(inclusion) if not judge.excuses(file, node)
            )
            if breach := next(filter(None, breaches), None):
                related = [
                    *hops(index, breach.chain),
                    Related(Place(root.settings_path, rule.line), "The rule"),
                ]
                message = f'Breaks the rule "{rule.name}": {breach.what}. {rule.reason}'
                finding = finding_on(inclusion, message, related)
                yield finding._replace(subject=f"{rule.name}: {finding.subject}")


def check_exceptions(index: Index, root: Root) -> Iterator[Finding]:
    for rule in root.settings.rules:
        judge = _Judge(index, root, rule)
        for exemption in rule.exemptions:
            if not judge.needs(exemption.includer, exemption.target):
                edge = f"{exemption.includer} → {exemption.target}"
                message = f'The exception {edge} of the rule "{rule.name}" matches nothing. Remove it.'
                yield Finding(Place(root.settings_path, exemption.line), message, f"{rule.name}: {edge}")


def _nodes(inclusion: Inclusion) -> tuple[str, ...]:
    return inclusion.resolution.targets or (_UNRESOLVED + inclusion.spelling,)


class _Judge:
    """One rule, applied to one index."""

    def __init__(self, index: Index, root: Root, rule: Rule) -> None:
        self.index = index
        self.root = root
        self.rule = rule
        self._excused = {(exemption.includer, exemption.target) for exemption in rule.exemptions}

    def name(self, node: str) -> str:
        return node[1:] if node.startswith(_UNRESOLVED) else self.index.relative(node)

    def matches(self, globs: Globs, node: str) -> bool:
        if node.startswith(_UNRESOLVED):
            return globs is self.rule.forbidden and globs.matches(node[1:])
        return self.index.governing_root(node) is self.root and globs.matches(self.name(node))

    def group(self, groups: tuple[Globs, ...], node: str) -> int | None:
        return next((at for at, globs in enumerate(groups) if self.matches(globs, node)), None)

    def excuses(self, includer: str, node: str) -> bool:
        return bool(self._excused) and (self.name(includer), self.name(node)) in self._excused

    def breach(self, includer: str, node: str) -> _Breach | None:
        rule = self.rule
        if groups := rule.layers or rule.acyclic:
            ours, theirs = self.group(groups, includer), self.group(groups, node)
            if ours is None or theirs is None or ours == theirs:
                return None
            if rule.layers:
                return (
                    _Breach(f"{groups[ours]} is below {groups[theirs]}, and may not include it", [])
                    if ours > theirs
                    else None
                )
            cycle = self._component_cycles.get((str(ours), str(theirs)))
            names = " → ".join(str(groups[int(at)]) for at in cycle or ())
            return _Breach(f"these components include each other: {names}", []) if cycle else None
        if rule.private:
            outsider = not (self.matches(rule.allowed, includer) or self.matches(rule.private, includer))
            owners = f" to {rule.allowed}" if rule.allowed else ""
            return (
                _Breach(f"{self.name(node)} is private{owners}", [])
                if outsider and self.matches(rule.private, node)
                else None
            )
        if not self.matches(rule.includers, includer):
            return None
        if self.matches(rule.forbidden, node):
            return _Breach(f"{rule.includers} may not include {self.name(node)}", [])
        # A file under the rule answers for its own includes, so a chain is shown once, where it leaves them.
        if rule.transitive and not self.matches(rule.includers, node) and node in self._ways:
            chain = [includer, *trace(self._ways, node)]
            shown = arrows(self.index, [step.removeprefix(_UNRESOLVED) for step in chain])
            what = f"{rule.includers} may not reach {self.name(chain[-1])} ({shown})"
            return _Breach(what, [step for step in chain if not step.startswith(_UNRESOLVED)])
        return None

    def needs(self, includer_name: str, target_name: str) -> bool:
        """Whether the edge exists, and the rule would be broken without its exception."""
        index, rule = self.index, self.rule
        includer = f"{self.root.path}/{includer_name}"
        if includer not in index.graph.includes:
            includer = DOCUMENTED + includer_name
        nodes = (node for inclusion in index.inclusions(includer) for node in _nodes(inclusion))
        node = next((node for node in nodes if self.name(node) == target_name), None)
        if node is None:
            return False
        if rule.acyclic:
            edge = (str(self.group(rule.acyclic, includer)), str(self.group(rule.acyclic, node)))
            return edge[0] != edge[1] and bool(
                cycles_through(self._component_edges(excused_too=True), [edge])
            )
        if not rule.transitive:
            return self.breach(includer, node) is not None
        governed = any(self.matches(rule.includers, file) for file in index.graph.dependents([includer]))
        onward = (step for file in reach(index.graph.edges.forward, [node]) for step in self._steps(file))
        return governed and any(self.matches(rule.forbidden, step) for step in (node, *onward))

    def _steps(self, file: str) -> list[str]:
        return [node for inclusion in self.index.inclusions(file) for node in _nodes(inclusion)]

    @cached_property
    def _ways(self) -> dict[str, str]:
        """For each file that reaches a forbidden one, its next step there."""
        return self.index.memo(("ways", id(self.rule)), self._find_ways)

    def _find_ways(self) -> dict[str, str]:
        index, forbidden = self.index, self.rule.forbidden
        backward = dict(index.graph.edges.backward)
        for file in sorted(index.scans):
            for directive, found in zip(index.scans[file].directives, index.resolutions[file], strict=True):
                if not found.targets and forbidden.matches(directive.spelling):
                    node = _UNRESOLVED + directive.spelling
                    backward[node] = (*backward.get(node, ()), file)
        targets = {target for _, target in self._excused}
        for node in [node for node in backward if targets and self.name(node) in targets]:
            backward[node] = tuple(
                includer for includer in backward[node] if not self.excuses(includer, node)
            )
        return nearest_first(backward, *sorted(node for node in backward if self.matches(forbidden, node)))

    @cached_property
    def _component_cycles(self) -> dict[Edge, list[str]]:
        def find() -> dict[Edge, list[str]]:
            edges = self._component_edges(excused_too=False)
            return cycles_through(edges, edges)

        return self.index.memo(("components", id(self.rule)), find)

    def _component_edges(self, excused_too: bool) -> set[Edge]:
        graph = self.index.graph
        groups = {
            file: at for file in graph.includes if (at := self.group(self.rule.acyclic, file)) is not None
        }
        return {
            (str(at), str(groups[target]))
            for file, at in groups.items()
            for target in graph.edges.forward.get(file, ())
            if groups.get(target, at) != at and (excused_too or not self.excuses(file, target))
        }

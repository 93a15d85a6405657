"""The checks of the architecture rules in `includemap.toml`.

forbidden-include: an include breaks a rule.
unused-exception: a rule has an exception that it does not need.
"""

import weakref
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from includemap.checks.finding import Finding, Place, Related, chain_notes, finding_at, format_chain
from includemap.config.globs import Globs, PathIndex
from includemap.config.rules import Rule, RuleException
from includemap.config.settings import Root
from includemap.index.components import FolderLayout, crossings, of_folders
from includemap.index.cycles import Edge, cycles_through, to_blame
from includemap.index.graph import nearest_first, reach, trace
from includemap.index.inclusion import Inclusion, documented_file
from includemap.index.snapshot import Index
from includemap.vfs.paths import folder_of

_FEW_RULES = 8  # trying these on a file is quicker than indexing all paths after each edit


def check(index: Index, file: str) -> Iterator[Finding]:
    root = index.governing_root(file)
    if root is None or not root.settings.rules:
        return
    inclusions = index.inclusions(file)
    for checker in index.memo(_rule_sets)[root.path].checkers_for(file):
        rule = checker.rule
        for inclusion in inclusions:
            violations = (
                checker.violation(file, one)
                for one in _targets_of(inclusion)
                if not checker.has_exception(file, one)
            )
            if violation := next(filter(None, violations), None):
                related = [
                    *chain_notes(index, violation.chain),
                    Related(Place(root.settings_path, rule.line), "The rule"),
                ]
                message = f'Breaks the rule "{rule.name}": {violation.what}. {rule.reason}'
                finding = finding_at(inclusion, message, related)
                yield finding._replace(subject=f"{rule.name}: {finding.subject}")


def check_exceptions(index: Index, root: Root) -> Iterator[Finding]:
    for checker in index.memo(_rule_sets)[root.path].checkers:
        name = checker.rule.name
        for exception in checker.rule.exceptions:
            if not checker.needs(exception):
                edge = f"{exception.includer} → {exception.target}"
                message = f'The exception {edge} of the rule "{name}" matches nothing. Remove it.'
                yield Finding(Place(root.settings_path, exception.line), message, f"{name}: {edge}")


def _rule_sets(index: Index) -> dict[str, "_RuleSet"]:
    return {root.path: _RuleSet(index, root) for root in index.roots}


class _External(NamedTuple):
    """A header that is not in the graph, such as <iostream>. A rule names it by its spelling."""

    spelling: str


_Target = str | _External


class _Violation(NamedTuple):
    what: str
    chain: list[str]


def _targets_of(inclusion: Inclusion) -> tuple[_Target, ...]:
    return inclusion.targets or (_External(inclusion.spelling),)


class _RuleSet:
    """The rules of one root, and the look-ups that they share, so that the work does not grow as rules × files."""

    def __init__(self, index: Index, root: Root) -> None:
        # The index holds this, and this its checkers. A cycle would keep them all long after the next edit.
        self.index: Index = weakref.proxy(index)
        self.root = root
        self.checkers = [_RuleChecker(weakref.proxy(self), rule) for rule in root.settings.rules]

    def checkers_for(self, file: str) -> list["_RuleChecker"]:
        """The checkers of the rules that an include in this file could break."""
        if len(self.checkers) <= _FEW_RULES:
            return self.checkers
        near = (file, *self.index.graph.edges.forward.get(file, ()))
        return [
            self.checkers[at]
            for at in sorted({at for one in near for at in self._rules_by_file.get(one, ())})
        ]

    @cached_property
    def _rules_by_file(self) -> dict[str, list[int]]:
        """For each file, the positions in `checkers` of the rules that restrict its includes or includers."""
        by_file: dict[str, list[int]] = {}
        for at, rule in enumerate(self.root.settings.rules):
            for globs in (rule.includers, rule.private, *rule.layers, *rule.acyclic):
                for file in self.files_matching(globs):
                    by_file.setdefault(file, []).append(at)
        return by_file

    def files_matching(self, globs: Globs) -> set[str]:
        paths, known = set(self._paths.matching(globs)), self.index.graph.includes
        files = (file for path in paths for file in (f"{self.root.path}/{path}", documented_file(path)))
        return {file for file in files if file in known and self.index.governing_root(file) is self.root}

    def externals_matching(self, globs: Globs) -> set[_External]:
        return set(map(_External, self._spellings.matching(globs)))

    @cached_property
    def _paths(self) -> PathIndex:
        return PathIndex(map(self.index.relative, self.index.graph.includes))

    @cached_property
    def _spellings(self) -> PathIndex:
        return PathIndex(one.spelling for one in self.includers if isinstance(one, _External))

    @cached_property
    def includers(self) -> dict[_Target, Sequence[str]]:
        """The direct includers of each file and of each external header."""
        external: dict[str, list[str]] = {}
        for file, resolutions in sorted(self.index.derived.resolutions.items()):
            for request, resolution in resolutions.items():
                if not resolution.targets:
                    external.setdefault(request.spelling, []).append(file)
        named = ((_External(spelling), files) for spelling, files in external.items())
        return dict([*self.index.graph.edges.backward.items(), *named])


class _RuleChecker:
    """One rule, applied to one index."""

    def __init__(self, rules: _RuleSet, rule: Rule) -> None:
        self.rule = rule
        self._rules = rules
        self._index = rules.index
        self._root = rules.root
        self._exceptions = {(exception.includer, exception.target) for exception in rule.exceptions}
        self._groups: dict[str, int | None] = {}

    def has_exception(self, includer: str, target: _Target) -> bool:
        return bool(self._exceptions) and (self._name(includer), self._name(target)) in self._exceptions

    def violation(self, includer: str, target: _Target) -> _Violation | None:
        if self.rule.layers:
            what = self._into_higher_layer(includer, target)
        elif self.rule.acyclic:
            what = self._closing_a_cycle(includer, target)
        elif self.rule.private:
            what = self._into_private(includer, target)
        else:
            return self._from_to(includer, target)
        return _Violation(what, []) if what else None

    def needs(self, exception: RuleException) -> bool:
        """Whether the edge exists, and the rule would be broken without its exception."""
        includer = f"{self._root.path}/{exception.includer}"
        ownership = self._index.workspace.ownership
        if any(map(ownership.is_not_checked_out, (includer, f"{self._root.path}/{exception.target}"))):
            return True
        if includer not in self._index.graph.includes:
            includer = documented_file(exception.includer)
        targets = (
            target for inclusion in self._index.inclusions(includer) for target in _targets_of(inclusion)
        )
        target = next((target for target in targets if self._name(target) == exception.target), None)
        if target is None:
            return False
        if self.rule.acyclic:
            return self._crossing(includer, target) in self._cycles_without_exceptions
        if self.rule.transitive:
            return includer in self._reached_from_includers and target in self._next_step_without_exceptions
        return self.violation(includer, target) is not None

    def _name(self, target: _Target) -> str:
        return target.spelling if isinstance(target, _External) else self._index.relative(target)

    def _matches(self, globs: Globs, target: _Target) -> bool:
        if isinstance(target, _External):
            return globs is self.rule.forbidden and globs.matches(target.spelling)
        return self._index.governing_root(target) is self._root and globs.matches(self._name(target))

    def _group(self, target: _Target) -> int | None:
        """The first entry of `layers` or `acyclic` that matches it."""
        if isinstance(target, _External) or self._index.governing_root(target) is not self._root:
            return None
        if target not in self._groups:
            name, groups = self._name(target), enumerate(self.rule.layers or self.rule.acyclic)
            self._groups[target] = next((at for at, one in groups if one.matches(name)), None)
        return self._groups[target]

    def _into_higher_layer(self, includer: str, target: _Target) -> str | None:
        layers, ours, theirs = self.rule.layers, self._group(includer), self._group(target)
        if ours is None or theirs is None or ours <= theirs:
            return None
        below, above = (
            layers[ours].pattern_for(self._name(includer)),
            layers[theirs].pattern_for(self._name(target)),
        )
        return f"{below} is below {above}, and may not include it"

    def _closing_a_cycle(self, includer: str, target: _Target) -> str | None:
        crossing = self._crossing(includer, target)
        cycle = self._cycles.get(crossing) if crossing else None
        return f"these components include each other: {' → '.join(cycle)}" if cycle else None

    def _crossing(self, includer: str, target: _Target) -> Edge | None:
        components = self._components
        if isinstance(target, _External) or includer not in components or target not in components:
            return None
        return components[includer], components[target]

    def _into_private(self, includer: str, target: _Target) -> str | None:
        rule = self.rule
        insider = self._matches(rule.allowed, includer) or self._matches(rule.private, includer)
        if insider or not self._matches(rule.private, target):
            return None
        owners = f" to {rule.allowed}" if rule.allowed else ""
        return f"{self._name(target)} is private{owners}"

    def _from_to(self, includer: str, target: _Target) -> _Violation | None:
        rule = self.rule
        if not self._matches(rule.includers, includer):
            return None
        if self._matches(rule.forbidden, target):
            return _Violation(f"{rule.includers} may not include {self._name(target)}", [])
        # A chain is reported once, on the include where it leaves the `from` files.
        if not rule.transitive or self._matches(rule.includers, target) or target not in self._next_step:
            return None
        chain = [includer, *trace(self._next_step, target)]
        shown = format_chain(
            self._index, [step.spelling if isinstance(step, _External) else step for step in chain]
        )
        what = f"{rule.includers} may not reach {self._name(chain[-1])} ({shown})"
        return _Violation(what, [step for step in chain if isinstance(step, str)])

    @cached_property
    def _reached_from_includers(self) -> set[str]:
        """The `from` files, and all that they reach."""
        return reach(self._index.graph.edges.forward, self._rules.files_matching(self.rule.includers))

    @cached_property
    def _next_step(self) -> dict[_Target, _Target]:
        """For each file that reaches a forbidden one, its next step there."""
        if not self._exceptions:
            return self._next_step_without_exceptions
        includers, prefix = self._rules.includers, f"{self._root.path}/"
        names = {name for _, name in self._exceptions}
        targets: list[_Target] = [
            one for name in names for one in (prefix + name, documented_file(name), name, _External(name))
        ]
        unexcused: dict[_Target, Sequence[str]] = {
            target: [one for one in includers[target] if not self.has_exception(one, target)]
            for target in targets
            if target in includers
        }
        neighbours = ChainMap(unexcused, includers)
        return nearest_first(neighbours, *self._forbidden)

    @cached_property
    def _next_step_without_exceptions(self) -> dict[_Target, _Target]:
        return nearest_first(self._rules.includers, *self._forbidden)

    @cached_property
    def _forbidden(self) -> list[_Target]:
        rules, globs = self._rules, self.rule.forbidden
        return [*sorted(rules.files_matching(globs)), *sorted(rules.externals_matching(globs))]

    @cached_property
    def _components(self) -> dict[str, str]:
        """The name of each file's component, for an `acyclic` rule."""
        entries = self.rule.acyclic
        files = (file for entry in entries for file in sorted(self._rules.files_matching(entry)))
        groups = {file: at for file in files if (at := self._group(file)) is not None}
        if not self.rule.each_folder:
            names = [str(entry) for entry in entries]
            return {file: names[at] for file, at in groups.items()}
        folders = {file: folder_of(self._name(file)) for file in groups}
        tops = {file: entries[at].outermost(folders[file]) for file, at in groups.items()}
        components = of_folders(FolderLayout(set(folders.values())), Counter(tops.values()))
        return {file: f"{components[top].path}/" for file, top in tops.items()}

    @cached_property
    def _cycles(self) -> dict[Edge, list[str]]:
        """A cycle for each dependency that is cheapest to remove. One new include can put a hundred on a cycle."""
        names = {includer for includer, _ in self._exceptions}
        excused = {
            (file, target)
            for file in (self._components if names else ())
            if self._name(file) in names
            for target in self._index.graph.edges.forward.get(file, ())
            if self.has_exception(file, target)
        }
        weights = crossings(self._index, self._components, excused)
        return cycles_through(weights, to_blame(weights))

    @cached_property
    def _cycles_without_exceptions(self) -> dict[Edge, list[str]]:
        weights = crossings(self._index, self._components)
        return cycles_through(weights, weights)

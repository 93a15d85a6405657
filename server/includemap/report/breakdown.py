"""Splits what the build reads by target and by header, so that the parts add up to the whole.

A header of the project counts with the library code that the unit first reads through it, since that is what the
project can change. A library's header is a part of its own only where a source includes it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.cpp.preprocessed_unit import PreprocessedUnit
from includemap.index.build_costs import UnitGraph
from includemap.index.components import Architecture
from includemap.index.roles import is_vendored
from includemap.index.snapshot import Index
from includemap.vfs.messages import printable
from includemap.workspace.batch_costs import BatchCosts


class UnitTree(NamedTuple):
    """The files of one unit in the order of reading, the unit first."""

    files: Sequence[str]
    sizes: Sequence[int]
    includers: Mapping[int | None, int]  # by position: that of the file that includes it first

    @staticmethod
    def of(unit: PreprocessedUnit) -> "UnitTree":
        first = {target: includer for includer, _, target in reversed(list(unit.edges()))}
        return UnitTree(unit.files, unit.file_lines(), first)

    @staticmethod
    def walked(graph: UnitGraph, unit: str, counts_files: bool) -> "UnitTree":
        def includes(file: str) -> Iterator[tuple[int, str]]:
            return iter(sorted(graph.includes_of(file)))

        places = {unit: 0}
        includers: dict[int | None, int] = {}
        walk = [(0, includes(unit))]
        while walk:
            includer, targets = walk[-1]
            target = next((one for _, one in targets if one not in places), None)
            if target is None:
                walk.pop()
            else:
                places[target] = len(places)
                includers[places[target]] = includer
                walk.append((places[target], includes(target)))
        return UnitTree(list(places), [1 if counts_files else graph.sizes[one] for one in places], includers)


@dataclass
class Group:
    """The units of a target or a component. Amounts are code lines, or files where there are only docs."""

    name: str
    units: int = 0
    sources: int = 0  # the amount in the units' own files
    headers: Counter[str] = field(default_factory=Counter)
    brought: Counter[str] = field(default_factory=Counter)  # the part of each that is in libraries' files

    @property
    def amount(self) -> int:
        return self.sources + self.headers.total()

    def add(self, tree: UnitTree, is_own: Callable[[str], bool]) -> None:
        self.sources += tree.sizes[0]
        parts = list(tree.files)  # the header that each file counts for
        for at in range(1, len(parts)):
            if not is_own(parts[at]) and (includer := tree.includers.get(at)):
                parts[at] = parts[includer]
                self.brought[parts[at]] += tree.sizes[at]
            self.headers[parts[at]] += tree.sizes[at]

    def scaled(self, factor: float) -> "Group":
        headers, brought = (
            Counter({file: round(amount * factor) for file, amount in one.items()})
            for one in (self.headers, self.brought)
        )
        return Group(self.name, self.units, round(self.sources * factor), headers, brought)


def joined(name: str, units: int, groups: Iterable[Group]) -> Group:
    whole = Group(name, units)
    for one in groups:
        whole.sources += one.sources
        whole.headers.update(one.headers)
        whole.brought.update(one.brought)
    return whole


class Breakdown(NamedTuple):
    by: str  # "target" or "component"
    measure: str  # "line" or "file"
    groups: list[Group]  # the costliest first; none is empty
    whole: Group
    is_own: Callable[[str], bool]  # False for a library's file
    unsampled: int = 0  # groups that are missing because the sample has none of their units


def break_down(index: Index, batch_costs: BatchCosts, architecture: Architecture) -> Breakdown:
    """The index must hold the build's totals. The groups add up to those."""
    totals, is_own = index.build.totals, cache(lambda file: not is_vendored(index, file))
    if not totals:
        return Breakdown("component", "line", [], Group(""), is_own)

    def component_of(unit: str) -> str:
        owner = architecture.owners.get(unit)
        return printable(owner.path if owner.path != "." else "top folder") if owner else "(in no component)"

    targets = [] if totals.is_all_view else [_target_of(index, one) for one in batch_costs.commands]
    has_targets = any(targets)
    if totals.is_all_view:
        units = Counter(map(component_of, index.graph.units))
        trees: Iterable[tuple[str, UnitTree]] = (
            (component_of(unit), UnitTree.walked(graph, unit, totals.counts_files))
            for graph, own in batch_costs.sampled_graphs()
            for unit in own
        )
    else:
        names = [
            (target or "(in no target)") if has_targets else component_of(command.unit)
            for target, command in zip(targets, batch_costs.commands, strict=True)
        ]
        units, trees = Counter(names), zip(names, map(UnitTree.of, batch_costs.preprocess()), strict=True)
    summed: dict[str, Group] = {}
    for name, tree in trees:
        summed.setdefault(name, Group(name, units[name])).add(tree, is_own)
    groups = [one.scaled(totals.units / totals.summed) for one in summed.values() if one.amount]
    groups.sort(key=lambda one: (-one.amount, one.name))
    whole = joined("", totals.units, groups)
    by, measure = "target" if has_targets else "component", "file" if totals.counts_files else "line"
    return Breakdown(by, measure, groups, whole, is_own, len(units) - len(summed))


def _target_of(index: Index, command: CompileCommand) -> str:
    """Several names if the build does not say which of them runs the command. Empty if none does."""
    names = {one.name for build in index.workspace.targets for one in build.of_command(command)}
    return printable(", ".join(sorted(names)))

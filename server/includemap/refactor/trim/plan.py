"""Chooses the include lines to remove, and the repairs that other files then need."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from includemap.cpp.name_uses import uses_in
from includemap.cpp.source_text import tested_in
from includemap.cpp.standard_names import DESCRIBED, in_c, in_std
from includemap.index.graph import reach
from includemap.refactor.trim.include_graph import IncludeGraph, Line, Reachable
from includemap.refactor.trim.requirements import FileRequirements
from includemap.refactor.trim.suppliers import Forward, Requirement, is_met
from includemap.refactor.verifier.build_reader import UnitFiles
from includemap.refactor.verifier.halt import Halt
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_unit

Repair = str | Forward  # a header to include, or a class to declare


class FileRequirement(NamedTuple):
    file: str
    need: Requirement


# Requirements that a header takes over, once a line is cut, for files that cannot be repaired themselves.
Delegated = tuple[FileRequirement, ...]


class PlanInputs:
    """What all plans of one project share."""

    def __init__(
        self,
        graph: IncludeGraph,
        needs: FileRequirements,
        counted: Sequence[tuple[str, UnitFiles]],
        may_edit: Callable[[str], bool],
        may_include: Callable[[str, str], bool],
        halt: Halt,
    ) -> None:
        self.graph = graph
        self.needs = needs
        self.may_edit = may_edit
        self.may_include = may_include
        self.halt = halt
        self.above: Memo[list[Sequence[str]]] = Memo(self._above)
        self.system_headers: Memo[int] = Memo(self._system_headers)
        self._ranks = {file: rank for rank, group in enumerate(graph.groups) for file in group}
        # The graph joins all units, so each may seem to reach files that it does not pay for.
        self._unpaid: dict[str, list[int]] = {}
        for unit, preprocessed in counted:
            paid = graph.bits(file for file, size in preprocessed.sizes.items() if size)
            self._unpaid.setdefault(unit, []).append(graph.reachables[unit].read & ~paid)

    def saving(self, file: str, old: int, new: int) -> int:
        """In code lines, when a file goes from reading one set to reading another."""
        weight = self.graph.weight
        return sum(
            weight(old & ~new & ~one) - weight(new & ~old & ~one) for one in self._unpaid.get(file, ())
        )

    def _system_headers(self, file: str) -> int:
        """The system headers that a repair may add. A header that C or assembly may read gets no C++ header."""
        graph = self.graph
        sure = graph.files_in(graph.reachables[file].sure & ~graph.own)
        if is_unit(file) or any("." not in graph.system_names.get(one, ".") for one in sure):
            return graph.system
        return graph.system & reduce(or_, (graph.reachables[one].read for one in sure), 0)

    def _above(self, file: str) -> list[Sequence[str]]:
        """The file and those that reach it, included before includer."""
        ranks = {self._ranks[one] for one in reach(self.graph.edges.backward, [file])}
        return [self.graph.groups[rank] for rank in sorted(ranks)]


@dataclass
class Change:
    cuts: Mapping[Line, Delegated]
    reachables: dict[str, Reachable] = field(default_factory=dict)
    repairs: dict[str, tuple[Repair, ...]] = field(default_factory=dict)
    saved: int = 0  # beyond what was saved before
    unmet: list[FileRequirement] = field(default_factory=list)


class Plan:
    """A set of lines to cut, with the repairs that the files then need."""

    def __init__(self, inputs: PlanInputs) -> None:
        self.cuts: Mapping[Line, Delegated] = {}
        self.repairs: dict[str, tuple[Repair, ...]] = {}
        self.reachables = dict(inputs.graph.reachables)
        self.saved = 0  # a prediction
        self._inputs = inputs
        self._graph = inputs.graph

    def cut(self, line: Line) -> FileRequirement | None:
        """Cuts the line, or else gives the requirement that no repair could meet."""
        delegated: Delegated = ()
        while (change := self._trial(line, delegated, {**self.cuts, line: delegated})).unmet:
            if change.unmet[0].file == line.file:
                return change.unmet[0]
            more = dict.fromkeys(
                (*delegated, *filter(None, (self._delegate(line, unmet, change) for unmet in change.unmet)))
            )
            if len(more) == len(delegated):
                return change.unmet[0]
            delegated = tuple(more)
        self.commit(change)
        return None

    def without(self, line: Line) -> Change:
        """What putting a cut line back would do."""
        others = {one: delegated for one, delegated in self.cuts.items() if one is not line}
        return self._trial(line, self.cuts[line], others)

    def commit(self, change: Change) -> None:
        self.cuts = change.cuts
        self.reachables.update(change.reachables)
        self.repairs = {file: own for file, own in (self.repairs | change.repairs).items() if own}
        self.saved += change.saved

    def edited(self) -> set[str]:
        return {line.file for line in self.cuts} | self.repairs.keys()

    def _delegate(self, line: Line, unmet: FileRequirement, change: Change) -> FileRequirement | None:
        """Passes a requirement to the least read header on the path from its file down to the line."""
        graph, need = self._graph, unmet.need
        own = replace(need, is_unverifiable=False)
        seen = graph.files_in(change.reachables.get(unmet.file, self.reachables[unmet.file]).sure & graph.own)
        on_the_way = (
            one for one in seen if self.reachables[one].sure & graph.bit(line.file) and one != unmet.file
        )
        able = [one for one in (line.file, *on_the_way) if self._repair(one, own, change.cuts)]
        return FileRequirement(min(able, key=lambda one: len(graph.readers[one])), own) if able else None

    def _trial(self, line: Line, delegated: Delegated, cuts: Mapping[Line, Delegated]) -> Change:
        self._inputs.halt.check()
        change, forward = Change(cuts), self._graph.edges.forward
        starts = {line.file, *(moved.file for moved in delegated)}
        for group in self._inputs.above[line.file]:
            sources = (other for one in group for other in (*forward[one], *self.repairs.get(one, ())))
            if not starts.isdisjoint(group) or any(map(change.reachables.__contains__, sources)):
                self._settle(group, change)
                if change.unmet:
                    break
        return change

    def _settle(self, group: Sequence[str], change: Change) -> None:
        """Works out what a file, or the files of one cycle, now reach, and adds the repairs."""
        own = {file: self._graph.bare_reachable(file) for file in group}
        reachables = ChainMap(own, change.reachables, self.reachables)
        repairs: dict[str, list[Repair]] = {file: [] for file in group}
        self._close(reachables, repairs, change.cuts)
        for file in group:
            lacking = [
                need for need in self._needs(file, own[file], change.cuts) if not is_met(need, own[file])
            ]
            options = [(need, self._repair(file, need, change.cuts)) for need in lacking]
            # A large header may bring a small one along.
            for need, repair in sorted(options, key=lambda pair: -self._size(pair[1])):
                if repair and not is_met(need, own[file]):
                    repairs[file].append(repair)
                    self._close(reachables, repairs, change.cuts)
            change.unmet += [FileRequirement(file, need) for need in lacking if not is_met(need, own[file])]
        for file, reachable in own.items():
            change.repairs[file] = tuple(repairs[file])
            if reachable != self.reachables[file]:
                change.reachables[file] = reachable
                change.saved += self._inputs.saving(file, self.reachables[file].read, reachable.read)

    def _needs(self, file: str, reachable: Reachable, cuts: Mapping[Line, Delegated]) -> list[Requirement]:
        if reachable == self._graph.reachables[file]:
            return []
        delegated = (moved.need for own in filter(None, cuts.values()) for moved in own if moved.file == file)
        return [*self._inputs.needs.of(file), *delegated]

    def _close(
        self,
        reachables: ChainMap[str, Reachable],
        repairs: Mapping[str, list[Repair]],
        cuts: Mapping[Line, Delegated],
    ) -> None:
        is_settled = False
        while not is_settled:
            is_settled = True
            for file, own in repairs.items():
                reachable = reachables[file]
                for line in self._graph.lines[file]:
                    for target in () if line in cuts else line.targets:
                        reachable = reachable.joined(reachables[target], line.is_sure, line.is_taken)
                for one in own:
                    reachable = reachable.joined(
                        reachables[one] if isinstance(one, str) else Reachable(*[self._graph.bit(one)] * 3)
                    )
                is_settled &= len(repairs) == 1 or reachable == reachables[file]
                reachables[file] = reachable

    def _repair(self, file: str, need: Requirement, cuts: Mapping[Line, Delegated]) -> Repair | None:
        graph, inputs = self._graph, self._inputs
        if need.is_unverifiable or not inputs.may_edit(file):
            return None
        if need.forward and not is_unit(file):
            return need.forward
        cut = graph.bits(target for line in graph.lines[file] if line in cuts for target in line.targets)
        allowed = (graph.reachables[file].sure | inputs.system_headers[file]) & ~cut & ~graph.bit(file)
        candidates = (
            home for home in graph.files_in(need.candidates & allowed) if inputs.may_include(file, home)
        )
        return min(candidates, key=graph.weights.__getitem__, default=None)

    def _size(self, repair: Repair | None) -> int:
        return self._graph.weights[repair] if isinstance(repair, str) else 0


def direct_need(inputs: PlanInputs, line: Line, is_asked: bool = False) -> Requirement | None:
    """A name that the line's own file takes from the very header that it includes.

    A search skips the lines that merely seem to have one. A line that `is_asked` about gets a closer look.
    """
    targets = inputs.graph.bits(line.targets)
    needs = (need for need in inputs.needs.of(line.file) if targets & need.candidates & need.providers)
    return next((need for need in needs if not is_asked or _is_written(inputs.graph, line, need.word)), None)


def _is_written(graph: IncludeGraph, line: Line, word: str) -> bool:
    """Whether the file writes the name, and the standard does not have it in other headers than the line's."""
    uses = uses_in(code := graph.code[line.file])
    names = [one for one in uses.names if one.word == word]
    if not names:
        return not word.isidentifier() or word in uses.members or word in tested_in(code)
    header = graph.system_names.get(line.targets[0], "")
    known = [one for name in names for one in (in_std(name.qualifier), in_std(word), in_c(word)) if one]
    return header not in DESCRIBED or not known or any(header in one.suppliers for one in known)


def most_saved(inputs: PlanInputs, line: Line) -> int:
    """A bound on what the line's cut could save, with any others."""
    graph = inputs.graph
    return max(map(graph.weights.__getitem__, line.targets)) * len(graph.readers[line.file])


def plan_with(inputs: PlanInputs, lines: Iterable[Line]) -> Plan:
    """With as many of the lines cut as can be, taken in their order."""
    plan = Plan(inputs)
    for line in lines:
        plan.cut(line)
    return plan


def best_plan(
    inputs: PlanInputs, proven: Sequence[Line], candidates: Iterable[Line], floor: int | None
) -> Plan:
    """Cuts all that can go, then puts back each line that saves less than `floor` for each file that it changes.

    That finds lines which save something only together, with no search for pairs.
    """
    unneeded = (line for line in candidates if not direct_need(inputs, line, is_asked=floor is None))
    plan = plan_with(inputs, chain(proven, unneeded))
    if floor is not None:
        _prune(inputs, plan, set(proven), floor)
    return plan


def _prune(inputs: PlanInputs, plan: Plan, proven: Collection[Line], floor: int) -> None:
    """Lines of little-read files go back first, so that one cut in a header is preferred to many in sources."""
    readers = inputs.graph.readers
    for bar in (1, floor // 4, floor, floor):
        for line in sorted(plan.cuts, key=lambda one: (len(readers[one.file]), most_saved(inputs, one))):
            if line in proven or (change := plan.without(line)).unmet:
                continue
            spared = sum(
                file in plan.repairs and not own for file, own in change.repairs.items() if file != line.file
            )
            if -change.saved < bar * (1 + spared):
                plan.commit(change)


def savings(plan: Plan, lines: Iterable[Line]) -> dict[Line, int]:
    """What each cut saves, given all the others. The largest first."""
    lost = {line: -plan.without(line).saved for line in lines}
    return dict(sorted(lost.items(), key=lambda pair: -pair[1]))

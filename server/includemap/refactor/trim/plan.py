"""Chooses the include lines to remove, and the repairs that other files then need."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from includemap.cpp.header_search import Memo
from includemap.index.graph import reach
from includemap.refactor.trim.include_graph import IncludeGraph, Line, Reachable
from includemap.refactor.trim.requirements import FileRequirements
from includemap.refactor.trim.suppliers import Forward, Requirement, is_met
from includemap.refactor.verifier.build_reader import Reading
from includemap.refactor.verifier.halt import Halt
from includemap.vfs.file_kinds import is_unit

# JOINED: The project with some include lines cut, and with the repairs that its files then need.
Repair = str | Forward  # a header to include, or a class to declare


class Lack(NamedTuple):
    file: str
    need: Requirement


# What headers must supply, once a line is cut, to files that cannot be repaired themselves.
Duties = tuple[Lack, ...]


class Ground:
    """What all layouts of one project share."""

    def __init__(
        self,
        graph: IncludeGraph,
        needs: FileRequirements,
        counted: Sequence[tuple[str, Reading]],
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
        # The wiring joins all units, so each may seem to reach files that it does not pay for.
        self._unpaid: dict[str, list[int]] = {}
        for unit, reading in counted:
            paid = graph.bits(file for file, size in reading.sizes.items() if size)
            self._unpaid.setdefault(unit, []).append(graph.reachables[unit].read & ~paid)

    def saving(self, file: str, old: int, new: int) -> int:
        """In code lines, when a file goes from reading one set to reading another."""
        weight = self.graph.weight
        return sum(
            weight(old & ~new & ~one) - weight(new & ~old & ~one) for one in self._unpaid.get(file, ())
        )

    def _system_headers(self, file: str) -> int:
        """Those that it may gain. C or assembly may read a header that includes none but under an `#if`."""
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
    cuts: Mapping[Line, Duties]
    reachables: dict[str, Reachable] = field(default_factory=dict)
    repairs: dict[str, tuple[Repair, ...]] = field(default_factory=dict)
    saved: int = 0  # beyond what was saved before
    unmet: list[Lack] = field(default_factory=list)


class Layout:
    def __init__(self, ground: Ground) -> None:
        self.cuts: Mapping[Line, Duties] = {}
        self.repairs: dict[str, tuple[Repair, ...]] = {}
        self.reachables = dict(ground.graph.reachables)
        self.saved = 0  # a prediction
        self._ground = ground
        self._graph = ground.graph

    def cut(self, line: Line) -> Lack | None:
        """Cuts it, unless that leaves a file without something."""
        duties: Duties = ()
        while (change := self._trial(line, duties, {**self.cuts, line: duties})).unmet:
            if change.unmet[0].file == line.file:
                return change.unmet[0]
            more = dict.fromkeys(
                (*duties, *filter(None, (self._duty(line, lack, change) for lack in change.unmet)))
            )
            if len(more) == len(duties):
                return change.unmet[0]
            duties = tuple(more)
        self.commit(change)
        return None

    def without(self, line: Line) -> Change:
        """What putting a cut line back would do."""
        others = {one: duties for one, duties in self.cuts.items() if one is not line}
        return self._trial(line, self.cuts[line], others)

    def commit(self, change: Change) -> None:
        self.cuts = change.cuts
        self.reachables.update(change.reachables)
        self.repairs = {file: own for file, own in (self.repairs | change.repairs).items() if own}
        self.saved += change.saved

    def edited(self) -> set[str]:
        return {line.file for line in self.cuts} | self.repairs.keys()

    def _duty(self, line: Line, lack: Lack, change: Change) -> Lack | None:
        """Falls to the least read header on the way from the file that lacks something down to the line."""
        graph, need = self._graph, lack.need
        own = replace(need, is_pinned=False)
        seen = graph.files_in(change.reachables.get(lack.file, self.reachables[lack.file]).sure & graph.own)
        on_the_way = (
            one for one in seen if self.reachables[one].sure & graph.bit(line.file) and one != lack.file
        )
        able = [one for one in (line.file, *on_the_way) if self._remedy(one, own, change.cuts)]
        return Lack(min(able, key=lambda one: len(graph.readers[one])), own) if able else None

    def _trial(self, line: Line, duties: Duties, cuts: Mapping[Line, Duties]) -> Change:
        self._ground.halt.check()
        change, forward = Change(cuts), self._graph.edges.forward
        starts = {line.file, *(duty.file for duty in duties)}
        for group in self._ground.above[line.file]:
            sources = (other for one in group for other in (*forward[one], *self.repairs.get(one, ())))
            if not starts.isdisjoint(group) or any(map(change.reachables.__contains__, sources)):
                self._settle(group, change)
                if change.unmet:
                    break
        return change

    def _settle(self, group: Sequence[str], change: Change) -> None:
        """Works out what a file sees and lacks, or the files of one cycle."""
        own = {file: self._graph.bare_reachable(file) for file in group}
        reachables = ChainMap(own, change.reachables, self.reachables)
        repairs: dict[str, list[Repair]] = {file: [] for file in group}
        self._close(reachables, repairs, change.cuts)
        for file in group:
            lacking = [
                need for need in self._needs(file, own[file], change.cuts) if not is_met(need, own[file])
            ]
            remedies = [(need, self._remedy(file, need, change.cuts)) for need in lacking]
            # A large header may bring a small one along.
            for need, remedy in sorted(remedies, key=lambda pair: -self._size(pair[1])):
                if remedy and not is_met(need, own[file]):
                    repairs[file].append(remedy)
                    self._close(reachables, repairs, change.cuts)
            change.unmet += [Lack(file, need) for need in lacking if not is_met(need, own[file])]
        for file, reachable in own.items():
            change.repairs[file] = tuple(repairs[file])
            if reachable != self.reachables[file]:
                change.reachables[file] = reachable
                change.saved += self._ground.saving(file, self.reachables[file].read, reachable.read)

    def _needs(self, file: str, reachable: Reachable, cuts: Mapping[Line, Duties]) -> list[Requirement]:
        if reachable == self._graph.reachables[file]:
            return []
        duties = (duty.need for own in filter(None, cuts.values()) for duty in own if duty.file == file)
        return [*self._ground.needs.of(file), *duties]

    def _close(
        self,
        reachables: ChainMap[str, Reachable],
        repairs: Mapping[str, list[Repair]],
        cuts: Mapping[Line, Duties],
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

    def _remedy(self, file: str, need: Requirement, cuts: Mapping[Line, Duties]) -> Repair | None:
        graph, ground = self._graph, self._ground
        if need.is_pinned or not ground.may_edit(file):
            return None
        if need.forward and not is_unit(file):
            return need.forward
        cut = graph.bits(target for line in graph.lines[file] if line in cuts for target in line.targets)
        allowed = (graph.reachables[file].sure | ground.system_headers[file]) & ~cut & ~graph.bit(file)
        homes = (home for home in graph.files_in(need.homes & allowed) if ground.may_include(file, home))
        return min(homes, key=graph.weights.__getitem__, default=None)

    def _size(self, remedy: Repair | None) -> int:
        return self._graph.weights[remedy] if isinstance(remedy, str) else 0


# JOINED: Chooses the lines to cut.
#
# It cuts all that can go, and then puts back each line whose cut saves too little. So lines that
# save nothing until a second route goes too are found without searching for pairs.
def direct_need(ground: Ground, line: Line) -> Requirement | None:
    """A name that the line's own file takes from the very header that it includes."""
    targets = ground.graph.bits(line.targets)
    return next((need for need in ground.needs.of(line.file) if targets & need.homes & need.providers), None)


def most_saved(ground: Ground, line: Line) -> int:
    """A bound on what the line's cut could save, with any others."""
    graph = ground.graph
    return max(map(graph.weights.__getitem__, line.targets)) * len(graph.readers[line.file])


def layout_of(ground: Ground, lines: Iterable[Line]) -> Layout:
    """With as many of the lines cut as can be, taken in their order."""
    layout = Layout(ground)
    for line in lines:
        layout.cut(line)
    return layout


def plan(ground: Ground, proven: Sequence[Line], candidates: Iterable[Line], floor: int | None) -> Layout:
    """Each new cut saves at least `floor` lines for each file that it changes."""
    layout = layout_of(ground, chain(proven, (line for line in candidates if not direct_need(ground, line))))
    if floor is not None:
        _prune(ground, layout, set(proven), floor)
    return layout


def _prune(ground: Ground, layout: Layout, proven: Collection[Line], floor: int) -> None:
    """Lines of little-read files go back first, so that one cut in a header is preferred to many in sources."""
    readers = ground.graph.readers
    for bar in (1, floor // 4, floor, floor):
        for line in sorted(layout.cuts, key=lambda one: (len(readers[one.file]), most_saved(ground, one))):
            if line in proven or (change := layout.without(line)).unmet:
                continue
            spared = sum(
                file in layout.repairs and not own
                for file, own in change.repairs.items()
                if file != line.file
            )
            if -change.saved < bar * (1 + spared):
                layout.commit(change)


def worths(layout: Layout, lines: Iterable[Line]) -> dict[Line, int]:
    """What each cut saves, given all the others. The largest first."""
    lost = {line: -layout.without(line).saved for line in lines}
    return dict(sorted(lost.items(), key=lambda pair: -pair[1]))

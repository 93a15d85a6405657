"""The project with some include lines cut, and with the repairs that its files then need."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from includemap.base.file_kinds import is_unit
from includemap.graph.adjacency import reach
from includemap.preprocess.header_search import Memo
from includemap.trim.build_reader import Reading
from includemap.trim.halt import Halt
from includemap.trim.proposal.file_needs import FileNeeds
from includemap.trim.proposal.needs import Forward, Need, is_met
from includemap.trim.proposal.wiring import Line, Sight, Wiring

Repair = str | Forward  # a header to include, or a class to declare


class Lack(NamedTuple):
    file: str
    need: Need


# What headers must supply, once a line is cut, to files that cannot be repaired themselves.
Duties = tuple[Lack, ...]


class Ground:
    """What all layouts of one project share."""

    def __init__(
        self,
        wiring: Wiring,
        needs: FileNeeds,
        counted: Sequence[tuple[str, Reading]],
        may_edit: Callable[[str], bool],
        may_include: Callable[[str, str], bool],
        halt: Halt,
    ) -> None:
        self.wiring = wiring
        self.needs = needs
        self.may_edit = may_edit
        self.may_include = may_include
        self.halt = halt
        self.above: Memo[list[Sequence[str]]] = Memo(self._above)
        self.system_headers: Memo[int] = Memo(self._system_headers)
        self._ranks = {file: rank for rank, group in enumerate(wiring.groups) for file in group}
        # The wiring joins all units, so each may seem to reach files that it does not pay for.
        self._unpaid: dict[str, list[int]] = {}
        for unit, reading in counted:
            paid = wiring.bits(file for file, size in reading.sizes.items() if size)
            self._unpaid.setdefault(unit, []).append(wiring.sights[unit].read & ~paid)

    def saving(self, file: str, old: int, new: int) -> int:
        """In code lines, when a file goes from reading one set to reading another."""
        weight = self.wiring.weight
        return sum(
            weight(old & ~new & ~one) - weight(new & ~old & ~one) for one in self._unpaid.get(file, ())
        )

    def _system_headers(self, file: str) -> int:
        """Those that it may gain. C or assembly may read a header that includes none but under an `#if`."""
        wiring = self.wiring
        sure = wiring.files_in(wiring.sights[file].sure & ~wiring.own)
        if is_unit(file) or any("." not in wiring.system_names.get(one, ".") for one in sure):
            return wiring.system
        return wiring.system & reduce(or_, (wiring.sights[one].read for one in sure), 0)

    def _above(self, file: str) -> list[Sequence[str]]:
        """The file and those that reach it, included before includer."""
        ranks = {self._ranks[one] for one in reach(self.wiring.edges.backward, [file])}
        return [self.wiring.groups[rank] for rank in sorted(ranks)]


@dataclass
class Change:
    cuts: Mapping[Line, Duties]
    sights: dict[str, Sight] = field(default_factory=dict)
    repairs: dict[str, tuple[Repair, ...]] = field(default_factory=dict)
    saved: int = 0  # beyond what was saved before
    unmet: list[Lack] = field(default_factory=list)


class Layout:
    def __init__(self, ground: Ground) -> None:
        self.cuts: Mapping[Line, Duties] = {}
        self.repairs: dict[str, tuple[Repair, ...]] = {}
        self.sights = dict(ground.wiring.sights)
        self.saved = 0  # a prediction
        self._ground = ground
        self._wiring = ground.wiring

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
        self.sights.update(change.sights)
        self.repairs = {file: own for file, own in (self.repairs | change.repairs).items() if own}
        self.saved += change.saved

    def edited(self) -> set[str]:
        return {line.file for line in self.cuts} | self.repairs.keys()

    def _duty(self, line: Line, lack: Lack, change: Change) -> Lack | None:
        """Falls to the least read header on the way from the file that lacks something down to the line."""
        wiring, need = self._wiring, lack.need
        own = replace(need, is_pinned=False)
        seen = wiring.files_in(change.sights.get(lack.file, self.sights[lack.file]).sure & wiring.own)
        on_the_way = (
            one for one in seen if self.sights[one].sure & wiring.bit(line.file) and one != lack.file
        )
        able = [one for one in (line.file, *on_the_way) if self._remedy(one, own, change.cuts)]
        return Lack(min(able, key=lambda one: len(wiring.readers[one])), own) if able else None

    def _trial(self, line: Line, duties: Duties, cuts: Mapping[Line, Duties]) -> Change:
        self._ground.halt.check()
        change, forward = Change(cuts), self._wiring.edges.forward
        starts = {line.file, *(duty.file for duty in duties)}
        for group in self._ground.above[line.file]:
            sources = (other for one in group for other in (*forward[one], *self.repairs.get(one, ())))
            if not starts.isdisjoint(group) or any(map(change.sights.__contains__, sources)):
                self._settle(group, change)
                if change.unmet:
                    break
        return change

    def _settle(self, group: Sequence[str], change: Change) -> None:
        """Works out what a file sees and lacks, or the files of one cycle."""
        own = {file: self._wiring.bare_sight(file) for file in group}
        sights = ChainMap(own, change.sights, self.sights)
        repairs: dict[str, list[Repair]] = {file: [] for file in group}
        self._close(sights, repairs, change.cuts)
        for file in group:
            lacking = [
                need for need in self._needs(file, own[file], change.cuts) if not is_met(need, own[file])
            ]
            remedies = [(need, self._remedy(file, need, change.cuts)) for need in lacking]
            # A large header may bring a small one along.
            for need, remedy in sorted(remedies, key=lambda pair: -self._size(pair[1])):
                if remedy and not is_met(need, own[file]):
                    repairs[file].append(remedy)
                    self._close(sights, repairs, change.cuts)
            change.unmet += [Lack(file, need) for need in lacking if not is_met(need, own[file])]
        for file, sight in own.items():
            change.repairs[file] = tuple(repairs[file])
            if sight != self.sights[file]:
                change.sights[file] = sight
                change.saved += self._ground.saving(file, self.sights[file].read, sight.read)

    def _needs(self, file: str, sight: Sight, cuts: Mapping[Line, Duties]) -> list[Need]:
        if sight == self._wiring.sights[file]:
            return []
        duties = (duty.need for own in filter(None, cuts.values()) for duty in own if duty.file == file)
        return [*self._ground.needs.of(file), *duties]

    def _close(
        self, sights: ChainMap[str, Sight], repairs: Mapping[str, list[Repair]], cuts: Mapping[Line, Duties]
    ) -> None:
        is_settled = False
        while not is_settled:
            is_settled = True
            for file, own in repairs.items():
                sight = sights[file]
                for line in self._wiring.lines[file]:
                    for target in () if line in cuts else line.targets:
                        sight = sight.joined(sights[target], line.is_sure, line.is_taken)
                for one in own:
                    sight = sight.joined(
                        sights[one] if isinstance(one, str) else Sight(*[self._wiring.bit(one)] * 3)
                    )
                is_settled &= len(repairs) == 1 or sight == sights[file]
                sights[file] = sight

    def _remedy(self, file: str, need: Need, cuts: Mapping[Line, Duties]) -> Repair | None:
        wiring, ground = self._wiring, self._ground
        if need.is_pinned or not ground.may_edit(file):
            return None
        if need.forward and not is_unit(file):
            return need.forward
        cut = wiring.bits(target for line in wiring.lines[file] if line in cuts for target in line.targets)
        allowed = (wiring.sights[file].sure | ground.system_headers[file]) & ~cut & ~wiring.bit(file)
        homes = (home for home in wiring.files_in(need.homes & allowed) if ground.may_include(file, home))
        return min(homes, key=wiring.weights.__getitem__, default=None)

    def _size(self, remedy: Repair | None) -> int:
        return self._wiring.weights[remedy] if isinstance(remedy, str) else 0

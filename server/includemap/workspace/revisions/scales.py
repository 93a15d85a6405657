"""Weighs the build on both sides of a change, unit by unit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from includemap.base.progress import Progress
from includemap.features.growth import NOTHING, Read
from includemap.graph.adjacency import reach
from includemap.index.index_pair import IndexPair
from includemap.index.unit_graph import UnitGraph
from includemap.preprocess.reading import UnitReading
from includemap.workspace.pricing.appraiser import Appraiser
from includemap.workspace.pricing.evaluation import sample_of

Readings = dict[tuple[str, int], UnitReading]  # by unit, and by which of its commands
Weighed = Iterator[tuple[Read, Read, float]]


def readings_of(appraiser: Appraiser, other_names: Mapping[str, str], progress: Progress) -> Readings:
    """A database that git does not track knows a renamed unit by only one of its names."""
    build, files = appraiser.build, appraiser.index.scans
    assert build
    listed = {command.unit for command in build.commands}
    stand_ins = {old: new for old, new in other_names.items() if old not in files and new not in listed}
    commands = [
        one._replace(unit=stand_ins[one.unit]) if one.unit in stand_ins else one for one in build.commands
    ]
    seen: Counter[str] = Counter()
    readings = {}
    for reading in build.readings([one for one in commands if one.unit in files], progress):
        seen[reading.unit] += 1
        readings[reading.unit, seen[reading.unit]] = reading
    return readings


def by_readings(pair: IndexPair, before: Readings, after: Readings) -> tuple[Weighed, int]:
    """The units that differ, and the lines that the others read."""
    before = {(pair.new_name(unit), number): one for (unit, number), one in before.items()}
    same = {key for key, one in after.items() if one is before.get(key) or one == before.get(key)}
    changed = sorted((before.keys() | after.keys()) - same)
    weighed = ((_read(before.get(key)), _read(after.get(key)), 1.0) for key in changed)
    return weighed, sum(after[key].lines for key in same)


def unread_by(readings: Readings, files: set[str]) -> list[str]:
    for reading in readings.values():
        files = files.difference(reading.files) if files else files
    return sorted(files)


def _read(reading: UnitReading | None) -> Read:
    return Read(UnitGraph.of(reading), set(reading.files)) if reading else NOTHING


class RoughScales:
    """With no database. The units that a change can affect are sampled apart, so that a few are not missed."""

    def __init__(self, pair: IndexPair) -> None:
        self._pair = pair
        before, after = pair.before.graph, pair.after.graph
        changed = pair.touched | pair.paths
        affected = {*map(pair.new_name, before.dependents(changed) & before.units)}
        affected |= after.dependents(changed) & after.units
        self._affected, self._weight = self._sampled(affected)
        self._others, self._others_weight = self._sampled(set(after.units - affected))

    def _sampled(self, units: set[str]) -> tuple[Sequence[str], float]:
        sample = sample_of(self._pair.after, sorted(units), str)
        return sample, len(units) / max(1, len(sample))

    def graphs_in(self, appraiser: Appraiser) -> dict[str, UnitGraph]:
        """For each sampled unit of the side that the appraiser follows, a graph of all that it reads."""
        index, old_names = appraiser.index, self._pair.old_names
        names = [one if one in index.graph.units else old_names.get(one, one) for one in self._affected]
        # The others are weighed after the change. If they are few, they have a say in the system headers' branches.
        others = self._others if index is self._pair.after or self._others_weight == 1 else ()
        units = sorted(index.graph.units.intersection([*names, *others]))
        return {unit: graph for graph, own in appraiser.rough.by_language(index, units) for unit in own}

    def weighed(
        self, before: Mapping[str, UnitGraph], after: Mapping[str, UnitGraph]
    ) -> tuple[Weighed, float]:
        def read(graphs: Mapping[str, UnitGraph], unit: str) -> Read:
            return Read(graphs[unit], reach(graphs[unit].targets, [unit])) if unit in graphs else NOTHING

        old_names = self._pair.old_names
        weighed = (
            (read(before, old_names.get(one, one)), read(after, one), self._weight) for one in self._affected
        )
        return weighed, self._others_weight * sum(read(after, unit).lines for unit in self._others)

"""What one unit reads, as a graph, and what it would stop reading without each file."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from includemap.graph.dominators import dominated
from includemap.preprocess.reading import UnitReading

FORCED_LINE = 0  # where a forced include stands
_SEVERAL_WAYS = -1


class UnitGraph(NamedTuple):
    """Each mapping has every file."""

    unit: str
    targets: Mapping[str, Sequence[str]]  # one for each include that was taken and found
    lines: Mapping[str, Sequence[int]]  # the line of each of those
    sizes: Mapping[str, int]  # in code lines
    unfound: frozenset[tuple[str, int]] = (
        frozenset()
    )  # the includer and the line of the others that were taken

    @staticmethod
    def of(reading: UnitReading) -> "UnitGraph":
        files = reading.files
        targets: list[list[str]] = [[] for _ in files]
        lines: list[list[int]] = [[] for _ in files]
        unfound = set()
        for includer, line, target in dict.fromkeys(reading.edges()):  # a file may be entered twice
            if target is None:
                unfound.add((files[includer], line))
            else:
                targets[includer].append(files[target])
                lines[includer].append(line)
        return UnitGraph(
            reading.unit,
            dict(zip(files, targets, strict=True)),
            dict(zip(files, lines, strict=True)),
            dict(zip(files, reading.file_lines(), strict=True)),
            frozenset(unfound),
        )

    def includes_of(self, file: str) -> Iterator[tuple[int, str]]:
        """The line and the target of each."""
        return zip(self.lines.get(file, ()), self.targets.get(file, ()), strict=True)


class UnitSavings(NamedTuple):
    """Thousands are kept, so the numbers are in arrays, in the order of `files`."""

    files: tuple[str, ...]  # the unit last
    freed: "array[int]"  # code lines; the unit's are all of them
    includers: "array[int]"  # for a file that just one include leads to, which of `files` has that
    lines: "array[int]"  # and on which line

    @staticmethod
    def of(graph: UnitGraph) -> "UnitSavings":
        files, freed, includers = zip(*dominated(graph.unit, graph.targets, graph.sizes), strict=True)
        places = dict(zip(files, range(len(files)), strict=True))
        lines_in = {
            one: dict(zip(graph.targets[one], graph.lines[one], strict=True)) for one in set(includers) if one
        }
        lines = [lines_in[one][file] if one else 0 for file, one in zip(files, includers, strict=True)]
        numbers = [places[includer] if includer else _SEVERAL_WAYS for includer in includers]
        return UnitSavings(files, array("q", freed), array("i", numbers), array("i", lines))

    def by_line(self) -> Iterator[tuple[tuple[str, int, str], int]]:
        """The includer, line and target of each include that alone brings some code, with how much."""
        files = self.files
        for file, freed, includer, line in zip(*self, strict=True):
            if freed and includer != _SEVERAL_WAYS:
                yield (files[includer], line, file), freed

"""Finds the largest savings best first: the candidate with the highest bound is the next to be worked out."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from includemap.base.progress import Progress
from includemap.graph.include_graph import IncludeGraph, Includes, Targets
from includemap.graph.losses import Losses, Removal, Saving
from includemap.graph.weights import most_pulled_in


class _Candidate(NamedTuple):
    order: tuple[int, str, int]  # minus its bound, its file, and which of the file's lines
    # Its exact saving, or the way to candidates with lower bounds that stand for it.
    answer: "Saving | Callable[[], Iterable[_Candidate]]"


def _candidate(bound: int, file: str, at: int, answer: "Callable[[], Iterable[_Candidate]]") -> _Candidate:
    return _Candidate((-bound, file, at), answer)


def _exact(file: str, at: int, saving: Saving) -> _Candidate:
    return _Candidate((-saving.weight, file, at), saving)


class Ranking:
    def __init__(
        self, graph: IncludeGraph, losses: Losses, weight: Callable[[str], int], progress: Progress
    ) -> None:
        self._graph = graph
        self._losses = losses
        self._weight = weight
        self._progress = progress
        self._rebuilds = graph.counts.rebuilds
        self._most = most_pulled_in(graph.edges, weight)
        self._of_units: dict[Includes, dict[Targets, int]] = {}

    def headers(self, limit: int) -> list[tuple[str, Saving]]:
        candidates = [
            _candidate(self._rebuilds(file) * most, file, 0, partial(self._header, file))
            for file, most in self._most.items()
        ]
        return [
            (file, saving)
            for file, _, saving in islice(self._best_first(candidates, "headers", limit), limit)
        ]

    def lines(self, limit: int) -> list[tuple[str, int, Saving]]:
        candidates = [
            _candidate(self._rebuilds(file) * self._most_of(targets), file, -1, partial(self._lines_of, file))
            for file, targets in self._graph.edges.forward.items()
        ]
        return list(islice(self._best_first(candidates, "lines", limit), limit))

    def _best_first(
        self, candidates: list[_Candidate], what: str, limit: int
    ) -> Iterator[tuple[str, int, Saving]]:
        heapq.heapify(candidates)
        found = 0
        while candidates and candidates[0].order[0] < 0:
            (_, file, at), answer = heapq.heappop(candidates)
            if isinstance(answer, Saving):
                found += 1
                yield file, at, answer
            else:
                self._progress(f"Weighing {what}", found, limit)
                for candidate in answer():
                    heapq.heappush(candidates, candidate)

    def _most_of(self, targets: Targets) -> int:
        return sum(map(self._most.__getitem__, targets))

    def _header(self, file: str) -> Iterator[_Candidate]:
        readers = self._rebuilds(file) - (file in self._graph.units)
        yield _exact(file, 0, Saving(self._losses.saving(Removal(file)).weight, readers))

    def _lines_of(self, file: str) -> Iterator[_Candidate]:
        includes = self._graph.includes[file]
        if file not in self._graph.edges.backward:
            weights = self._only_through_each(file, includes)
            yield from (_exact(file, at, Saving(weights[line], 1)) for at, line in enumerate(includes.lines))
            return
        times = Counter(chain(*includes.lines, includes.reached))
        for at, targets in enumerate(includes.lines):
            if cut := tuple(target for target in targets if times[target] == 1):
                removal = Removal(file, frozenset(cut))
                losers = self._losses.losers(removal, cut[0]) if len(cut) == 1 else self._rebuilds(file)
                yield _candidate(losers * self._most_of(cut), file, at, partial(self._line, at, removal))

    def _line(self, at: int, removal: Removal) -> Iterator[_Candidate]:
        yield _exact(removal.file, at, self._losses.saving(removal))

    def _only_through_each(self, unit: str, includes: Includes) -> dict[Targets, int]:
        """Nothing includes the unit, so one walk settles its lines, and those of any unit that has the same."""
        if includes not in self._of_units:
            freed = self._graph.only_through_each(unit)
            self._of_units[includes] = {line: sum(map(self._weight, files)) for line, files in freed.items()}
        return self._of_units[includes]

"""The two ways to price a workspace have one shape. This is it, with the choice of a sample."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from includemap.index.build_costs import BuildCosts
from includemap.index.build_view import FileView
from includemap.index.snapshot import Index

MOST_UNITS = 1000  # past this, a sample is weighed
_SAMPLE = 400
_Unit = TypeVar("_Unit")
Steps = Iterator[tuple[int, int]]  # work that says after each step how much is done, and of how much


class Evaluation(ABC):
    @abstractmethod
    def file_view(self, index: Index, file: str) -> FileView:
        """For a file whose source the index has."""

    @abstractmethod
    def new_totals(self, index: Index) -> BuildCosts: ...

    @abstractmethod
    def weigh(self, index: Index, ledger: BuildCosts) -> Steps: ...


def sample_of(index: Index, units: Sequence[_Unit], path: Callable[[_Unit], str]) -> Sequence[_Unit]:
    """Drawn by a hash of the path, so that it is the same on every machine and hardly changes as units come and go."""
    if len(units) <= MOST_UNITS:
        return units
    ordered = sorted(units, key=lambda unit: zlib.crc32(index.label(path(unit)).encode()))
    return sorted(ordered[:_SAMPLE], key=path)

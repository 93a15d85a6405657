"""Where a new include goes among a file's others, by the project's own order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from includemap.vfs.paths import shared_depth

SETS_UP = re.compile(r"(?i)config|pre(?:lude|fix|amble)")


class Anchor(NamedTuple):
    """An include beside which another may go."""

    at: int  # counted from 0
    operand: str
    is_leader: bool  # nothing may come before it


def kind_of(operand: str) -> int:
    """C's headers, C++'s, and quoted ones, as most projects order them."""
    return 2 if operand[0] == '"' else 0 if "." in operand else 1


class Habits(NamedTuple):
    quotes_first: bool
    parts_blocks: bool  # by a blank line between quoted and angled includes

    @staticmethod
    def of(files: Iterable[Iterable[Anchor]]) -> "Habits":
        habits: Counter[str] = Counter()
        for anchors in files:
            for first, second in pairwise(one for one in anchors if not one.is_leader):
                if first.operand[0] != second.operand[0]:
                    habits.update([first.operand[0], "apart" if second.at > first.at + 1 else "together"])
        return Habits(habits['"'] > habits["<"], habits["apart"] >= habits["together"])


def placed(
    anchors: Sequence[Anchor], operands: Sequence[str], habits: Habits, is_blank: Callable[[int], bool]
) -> Iterator[tuple[int, list[str]]]:
    """The new lines, each group with the row that it goes before. The operands are of one kind."""
    others, kind = [one for one in anchors if not one.is_leader], kind_of(operands[0])
    alike = [one for one in others if kind_of(one.operand) == kind]
    for operand in operands if alike else ():
        nearest = max(alike, key=lambda one: _shared_folders(one.operand, operand))
        run = [one for one in alike if not any(map(is_blank, range(*sorted((one.at, nearest.at)))))]
        at = next((one.at for one in run if one.operand.lower() > operand.lower()), run[-1].at + 1)
        yield at, [f"#include {operand}"]
    if alike:
        return
    lines = [f"#include {operand}" for operand in operands]
    angled = [one for one in others if kind_of(one.operand) != 2]
    gap = [""] if habits.parts_blocks else []
    if kind != 2 and angled:
        yield angled[-1].at + 1 if kind else angled[0].at, lines
    elif others and (kind == 2) == habits.quotes_first:
        yield others[0].at, lines + gap
    else:
        yield anchors[-1].at + 1, gap + lines


def _shared_folders(one: str, other: str) -> int:
    return shared_depth(one.rpartition("/")[0], other.rpartition("/")[0])

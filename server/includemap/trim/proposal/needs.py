"""What a file must go on seeing, whichever lines are cut."""

from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.trim.proposal.wiring import Level, Sight


class Forward(NamedTuple):
    """A forward declaration."""

    scope: tuple[str, ...]
    keyword: str
    word: str
    inline: frozenset[str] = frozenset()  # the inline namespaces in `scope`


@dataclass(frozen=True, slots=True)
class Need:
    level: Level
    providers: int  # it is met while any of them is seen
    homes: int = 0  # the headers that could be included to meet it
    forward: Forward | None = None  # or what could be declared
    is_pinned: bool = False  # no compiler could check a repair, so the file's includes must go on meeting it
    word: str = field(default="", compare=False)  # the name that gave rise to it


def is_met(need: Need, sight: Sight) -> bool:
    return bool(need.providers & sight[need.level])

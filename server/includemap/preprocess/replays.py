"""What reading a header and all beneath it did in one unit, kept for others that meet it in the same state."""

from collections import Counter
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from includemap.preprocess.header_search import Found, Search, SearchDir
from includemap.preprocess.macros import Definition, Macros, MacroTable
from includemap.preprocess.tally import Excerpt, Tally

_MOST_TRIES = 8  # for one header; after that, those beneath it get their turn
_MOST_SIZE = 4_000_000  # list items in all, of 8 bytes each


class Setting(NamedTuple):
    """Where a header is read, macros and other files apart."""

    header: Found
    resume: int | None
    judge: object
    config_missing: bool
    looks_beside: bool


class Replay(NamedTuple):
    names: tuple[str, ...]  # the macros that it read before it wrote them
    definitions: tuple[Definition, ...]
    dirs: Sequence[SearchDir]  # the start of the search order, as far as any of its includes had to look
    first_angled: int
    runs: list[Macros]
    excerpt: Excerpt
    height: int  # how deep its includes nest

    def size(self) -> int:
        files = len(self.excerpt.new) + len(self.excerpt.old)
        return 2 * len(self.names) + len(self.runs) + len(self.excerpt.edges) + 5 * files


class Replays:
    def __init__(self) -> None:
        self._kept: dict[Setting, list[Replay]] = {}
        self._misses: Counter[Setting] = Counter()
        self._size = 0

    def find(self, setting: Setting, macros: MacroTable, search: Search, tally: Tally) -> Replay | None:
        for replay in self._kept.get(setting, ()):
            if (
                tally.could_add(replay.excerpt)
                and all(map(eq, map(macros.get, replay.names), replay.definitions))
                and search.begins_with(replay.dirs, replay.first_angled)
            ):
                return replay
        return None

    def wants(self, setting: Setting) -> bool:
        """Whether to record the reading that follows. Many headers are met only once, so the first is not."""
        self._misses[setting] += 1
        return 1 < self._misses[setting] <= 1 + _MOST_TRIES and self._size < _MOST_SIZE

    def keep(self, setting: Setting, replay: Replay) -> None:
        self._kept.setdefault(setting, []).append(replay)
        self._size += replay.size()

"""Results that were read from a file source, each valid for as long as the answers that it was given stand."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from includemap.base.file_source import FileSource
from includemap.base.record import Answers, Record, still_stand

_Value = TypeVar("_Value")
Stored = dict[Hashable, tuple[Answers, Any]]


class Memos:
    """Those of one reading. It takes from the last reading's what still holds, and lets the rest go."""

    def __init__(self, earlier: Stored) -> None:
        self._earlier = earlier
        self.stored: Stored = {}
        self.any_new = False

    def get(self, key: Hashable, source: FileSource, read: Callable[[Record], _Value]) -> _Value:
        """`key` must hold all that `read` depends on, apart from the source."""
        known = self.stored.get(key) or self._earlier.get(key)
        if not known or not still_stand(known[0], source):
            record = Record(source)
            known = (record.answers, read(record))
            self.any_new = True
        self.stored[key] = known
        value: _Value = known[1]
        return value

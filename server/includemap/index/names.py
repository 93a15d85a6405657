"""The names that files declare and use, as an input of the index. They are parsed only for files that are asked about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the parser is loaded only when names are wanted
    from includemap.cpp.file_names import FileNames


@dataclass(frozen=True, eq=False)
class Names:
    files: Mapping[str, "FileNames"] = field(default_factory=dict)
    # The files for which there are answers. All that they include has been parsed, or cannot be.
    asked: frozenset[str] = frozenset()
    # The headers among those that nothing outside the index uses, and whose dependents are all among them too.
    enclosed: frozenset[str] = frozenset()
    # The spellings of libraries' headers that only list others.
    library_umbrellas: frozenset[str] = frozenset()
    # Called between the steps of an answer, which may take a second. It may wait, or raise to give up.
    give_way: Callable[[], None] = field(default=lambda: None, repr=False)

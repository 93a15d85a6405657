"""What an include is for, in the words of the hover, the hierarchy and the command line.

The modules that work it out are loaded with the first names, so that nothing else starts later for them.
"""

from collections.abc import Callable
from typing import NamedTuple

from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index

_MOST_SHOWN = 3


class ShownName(NamedTuple):
    word: str
    file: str  # that declares it; empty for the standard library
    line: int  # 0 if it was not looked for


class Uses(NamedTuple):
    words: tuple[str, ...]  # none if the file uses nothing
    shown: tuple[ShownName, ...]
    is_by_pointer: bool

    def sentence(self, written: Callable[[ShownName], str] = lambda one: one.word) -> str:
        if not self.words:
            return "Uses nothing from it"
        *first, last = map(written, self.shown)
        if more := len(self.words) - len(self.shown):
            first, last = [*first, last], f"{more:,} more"
        names = f"{', '.join(first)} and {last}" if first else last
        if not self.is_by_pointer:
            return f"Uses {names}"
        remedy = "a forward declaration" if self.shown[0].file else "iosfwd"
        return f"Uses {names}. Only by pointer: {remedy} would do"


def uses_of(index: Index, inclusion: Inclusion | None, with_lines: bool = False) -> Uses | None:
    """None where names cannot tell, or have not been read."""
    if not inclusion or inclusion.includer not in index.names.asked:
        return None
    from includemap.cpp.file_names import declaration_row
    from includemap.index.include_uses import Need, use_of

    need, names = use_of(index, inclusion)
    if need is Need.UNKNOWN:
        return None
    shown = (
        ShownName(
            word, file, declaration_row(index.names.files[file].text, word) + 1 if file and with_lines else 0
        )
        for word, file in names[: _MOST_SHOWN if len(names) <= _MOST_SHOWN else _MOST_SHOWN - 1]
    )
    return Uses(tuple(one.word for one in names), tuple(shown), need is Need.POINTER)


def used_words(index: Index, inclusion: Inclusion | None) -> list[str] | None:
    """The value of `uses` in JSON."""
    uses = uses_of(index, inclusion)
    return list(uses.words) if uses else None


def uses_text(index: Index, inclusion: Inclusion | None) -> str:
    """The sentence, or nothing."""
    uses = uses_of(index, inclusion)
    return uses.sentence() if uses else ""

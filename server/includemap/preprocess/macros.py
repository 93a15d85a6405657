"""Tokens, and the macros that are made of them."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, Protocol


class Mark(Enum):
    """What is known of a name that has no definition to expand."""

    UNDEFINED = auto()  # by #undef or -U, so no missing header is to blame
    DOUBTFUL = auto()  # it may or may not be a macro
    OPAQUE = auto()  # it is a macro, of a value that we do not know
    BUILT_IN = auto()  # such as __LINE__ or __has_include


# A definition is kept as its text after the name, such as " 1" or "(x) x". Few are ever expanded, so
# few need parsing. None is a name that nothing has mentioned.
Definition = str | Mark | None
Macros = dict[str, Definition]


class MacroTable(Protocol):
    """All that reading a file asks of a unit's Macros."""

    def get(self, name: str, /) -> Definition: ...

    def update(self, run: Macros, /) -> None: ...


class MalformedError(Exception):
    """A compiler would reject the directive."""


class Token(NamedTuple):
    text: str
    spaced: bool = False  # whether space stands before it
    spent: bool = False  # a macro's name met inside its own expansion, which is never expanded again


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None  # None for an object-like macro
    variadic: bool  # whether the last parameter takes all the arguments that are left
    body: tuple[Token, ...]


_TOKEN = re.compile(
    r"""(\s*+)(
        (?:u8|[uUL])?(?:"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)
        | \.?\d(?:[eEpP][+-]|[\w.]|'\w)*+
        | [\w$]+
        | \#\# | %:%: | %: | \.\.\. | <<=? | >>=? | && | \|\| | :: | -> | \+\+ | -- | [-+*/%&|^<>=!]= | \S
    )""",
    re.VERBOSE,
)
_DIGRAPHS = {"%:": "#", "%:%:": "##"}


def tokens_of(text: str) -> list[Token]:
    return [Token(_DIGRAPHS.get(word, word), bool(space)) for space, word in _TOKEN.findall(text.rstrip())]


def is_name(text: str) -> bool:
    return text.replace("$", "_").isidentifier()


def spelling_of(tokens: list[Token]) -> str:
    return "".join(f" {token.text}" if token.spaced else token.text for token in tokens).lstrip()


def is_defined(definition: Definition) -> bool:
    """Whether it surely is."""
    return isinstance(definition, str) or definition in (Mark.OPAQUE, Mark.BUILT_IN)


def merged(outcomes: set[Definition]) -> Definition:
    """What is known of a name that has one of these definitions."""
    if len(outcomes) == 1:
        return next(iter(outcomes))
    if all(map(is_defined, outcomes)):
        return Mark.OPAQUE
    return None if outcomes == {None, Mark.UNDEFINED} else Mark.DOUBTFUL


@lru_cache(maxsize=8192)
def parsed(definition: str) -> Macro:
    if not definition.startswith("("):
        return Macro(None, False, tuple(tokens_of(definition)))
    head, closed, body = definition[1:].partition(")")
    if not closed:
        raise MalformedError
    names = [name.strip() for name in head.split(",")] if head.strip() else []
    variadic = head.rstrip().endswith("...")
    if variadic:
        names[-1] = names[-1].removesuffix("...").rstrip() or "__VA_ARGS__"
    return Macro(tuple(names), variadic, tuple(tokens_of(body)))

"""Tokens, the macro table, and macro expansion for the operands of `#if` and `#include`."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, Protocol


# JOINED: Tokens, and the macros that are made of them.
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


# JOINED: Macro expansion, for the operands of `#if` and `#include`.
_NOTHING = Token("")  # stands for an empty argument, so that `##` has something to paste
_NESTING = {"(": 1, ")": -1}


class EndlessError(Exception):
    """The expansion outgrew its budget."""


class Expander:
    """Holds what the expansions of one directive share."""

    def __init__(self, definition: Callable[[str], Definition], budget: int) -> None:
        self.definition = definition
        self.active: set[str] = set()  # the macros being expanded
        self._budget = budget

    def spend(self, amount: int) -> None:
        self._budget -= amount
        if self._budget < 0:
            raise EndlessError


class Stream:
    """Gives tokens one at a time, expanded or not, since the operand of `defined` must not be."""

    def __init__(self, expander: Expander, tokens: Sequence[Token]) -> None:
        expander.spend(len(tokens))
        self._expander = expander
        # Last first. A macro's name, as a plain string, lies under its expansion and marks its end.
        self._pending: list[Token | str] = list(reversed(tokens))

    def __iter__(self) -> Iterator[Token]:
        return iter(self.expanded, None)

    def peek(self) -> str | None:
        pending = self._pending
        while pending:
            if isinstance(top := pending[-1], Token):
                return top.text
            self._expander.active.discard(top)
            pending.pop()
        return None

    def raw(self) -> Token | None:
        if self.peek() is None:
            return None
        token = self._pending.pop()
        assert isinstance(token, Token)
        return Token(token.text, token.spaced, True) if token.text in self._expander.active else token

    def expanded(self) -> Token | None:
        while (token := self.raw()) and not token.spent:
            definition = self._expander.definition(token.text)
            if not isinstance(definition, str):
                break
            macro = parsed(definition)
            if macro.parameters is not None and self.peek() != "(":
                break
            body = _Call(self._expander, macro, self._arguments(macro)).replacement()
            self._expander.spend(len(body) + 1)
            if body:
                body[0] = Token(body[0].text, token.spaced, body[0].spent)
            self._expander.active.add(token.text)
            self._pending += (token.text, *reversed(body))
        return token

    def apart(self, tokens: Sequence[Token]) -> list[Token]:
        """Expands tokens that were taken raw, without reading on past them."""
        return list(Stream(self._expander, tokens))

    def parenthesised(self) -> list[Token]:
        """Takes a `(`, and all up to its `)`. Gives what is between them, unexpanded."""
        if self.peek() != "(":
            raise MalformedError
        return _enclosed(iter(self.raw, None))

    def _arguments(self, macro: Macro) -> dict[str, list[Token]]:
        if macro.parameters is None:
            return {}
        wanted, depth = len(macro.parameters), 0
        arguments: list[list[Token]] = [[]]
        for token in self.parenthesised():
            depth += _NESTING.get(token.text, 0)
            if token.text == "," and not depth and not (macro.variadic and len(arguments) == wanted):
                arguments.append([])
            else:
                arguments[-1].append(token)
        given = len(arguments) if wanted or arguments != [[]] else 0
        if given != wanted and not (macro.variadic and given == wanted - 1):
            raise MalformedError
        return dict(zip(macro.parameters, arguments, strict=False))


class _Call:
    """One use of a macro. `arguments` lacks the variadic one if the use left it out."""

    def __init__(self, expander: Expander, macro: Macro, arguments: dict[str, list[Token]]) -> None:
        self._expander = expander
        self._macro = macro
        self._parameters = macro.parameters or ()
        self._rest = self._parameters[-1] if macro.variadic else None
        self._arguments = arguments
        self._expansions: dict[str, list[Token]] = {}

    def replacement(self) -> list[Token]:
        return [token for token in self._substituted(self._macro.body) if token.text]

    def _substituted(self, body: Sequence[Token]) -> list[Token]:
        result: list[Token] = []
        pending = list(reversed(body))
        while pending:
            if pending[-1].text == "##" and result and len(pending) > 1:
                pending.pop()
                self._paste(result, pending)
            else:
                spaced = pending[-1].spaced
                first, *others = self._operand(pending, pasted=False)
                self._expander.spend(len(others))
                result += (Token(first.text, spaced, first.spent), *others)
        return result

    def _paste(self, result: list[Token], pending: list[Token]) -> None:
        if result[-1].text == "," and pending[-1].text == self._rest:
            # In GNU's `, ## __VA_ARGS__` nothing is pasted, and the comma goes if the argument is left out.
            name = pending.pop().text
            if name not in self._arguments or (len(self._parameters) == 1 and not self._arguments[name]):
                result[-1] = _NOTHING
            result += self._arguments.get(name, ())
            return
        left, (right, *others) = result.pop(), self._operand(pending, pasted=True)
        text = left.text + right.text
        self._expander.spend(len(text) + len(others))
        if not left.text or not right.text:
            result.append(Token(text, left.spaced, left.spent or right.spent))
        elif len(tokens_of(text)) == 1:
            result.append(Token(text, left.spaced))
        else:  # an error in C, but assemblers and cl keep the two tokens
            result += (left, Token(right.text))
        result += others

    def _operand(self, pending: list[Token], pasted: bool) -> list[Token]:
        """Takes the next piece of the body, and gives at least one token for it."""
        token = pending.pop()
        following = pending[-1].text if pending else None
        if token.text == "#" and (following in self._parameters or following == "__VA_OPT__"):
            return [self._string(self._operand(pending, pasted=True))]
        if token.text == "__VA_OPT__" and self._rest and following == "(":
            inner = _enclosed(pending.pop() for _ in range(len(pending)))
            return (self._substituted(inner) if self._expansion(self._rest) else []) or [_NOTHING]
        if token.text not in self._parameters:
            return [token]
        is_raw = pasted or following == "##"
        return (self._arguments.get(token.text) if is_raw else self._expansion(token.text)) or [_NOTHING]

    def _expansion(self, parameter: str) -> list[Token]:
        if parameter not in self._expansions:
            self._expansions[parameter] = list(Stream(self._expander, self._arguments.get(parameter, ())))
        return self._expansions[parameter]

    def _string(self, tokens: list[Token]) -> Token:
        text = spelling_of([_escaped(token) for token in tokens if token.text])
        self._expander.spend(len(text))
        return Token(f'"{text}"')


def _escaped(token: Token) -> Token:
    if token.text[-1] not in "\"'":
        return token
    return token._replace(text=token.text.replace("\\", "\\\\").replace('"', '\\"'))


def _enclosed(tokens: Iterator[Token]) -> list[Token]:
    """The first token is a `(`."""
    taken: list[Token] = []
    depth = 0
    for token in tokens:
        depth += _NESTING.get(token.text, 0)
        if not depth:
            return taken[1:]
        taken.append(token)
    raise MalformedError

"""Tokens, the macro table, and macro expansion for the operands of `#if` and `#include`."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, Protocol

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

_NESTING = {"(": 1, ")": -1}


class MacroState(Enum):
    """What is known of a name that has no replacement text."""

    UNDEFINED = auto()  # by #undef or -U, so no missing header can have defined it
    MAYBE_DEFINED = auto()  # in only some of the branches that may have been taken
    UNKNOWN_VALUE = auto()  # defined, but its value is not known
    BUILT_IN = auto()  # such as __LINE__ or __has_include


# A definition is kept as its text after the name, such as " 1" or "(x) x". Few are ever expanded, so
# few need parsing. None is a name that nothing has mentioned.
Definition = str | MacroState | None
Macros = dict[str, Definition]


class MacroTable(Protocol):
    """The operations of `Macros` that preprocessing uses."""

    def get(self, name: str, /) -> Definition: ...

    def update(self, run: Macros, /) -> None: ...


class MalformedError(Exception):
    """A compiler would reject the directive."""


class Token(NamedTuple):
    text: str
    leading_space: bool = False
    no_expand: bool = False  # a macro's name met inside its own expansion, which is never expanded again


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None  # None for an object-like macro
    variadic: bool  # whether the last parameter takes all the arguments that are left
    body: tuple[Token, ...]


def tokens_of(text: str) -> list[Token]:
    return [Token(_DIGRAPHS.get(word, word), bool(space)) for space, word in _TOKEN.findall(text.rstrip())]


def is_name(text: str) -> bool:
    return text.replace("$", "_").isidentifier()


def spelling_of(tokens: list[Token]) -> str:
    return "".join(f" {token.text}" if token.leading_space else token.text for token in tokens).lstrip()


def is_defined(definition: Definition) -> bool:
    """False for a name that only may be defined."""
    return isinstance(definition, str) or definition in (MacroState.UNKNOWN_VALUE, MacroState.BUILT_IN)


def merge_definitions(outcomes: set[Definition]) -> Definition:
    """Merges the definitions that a name has after different branches."""
    if len(outcomes) == 1:
        return next(iter(outcomes))
    if all(map(is_defined, outcomes)):
        return MacroState.UNKNOWN_VALUE
    return None if outcomes == {None, MacroState.UNDEFINED} else MacroState.MAYBE_DEFINED


@lru_cache(maxsize=8192)
def _parse_macro(definition: str) -> Macro:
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


_PLACEMARKER = Token("")  # stands for an empty argument, so that `##` has something to paste


class ExpansionLimitError(Exception):
    """The expansion made more tokens than its budget allows."""


class ExpansionContext:
    """The state that all the expansions of one directive share."""

    def __init__(self, definition: Callable[[str], Definition], budget: int) -> None:
        self.definition = definition
        self.active: set[str] = set()  # the macros being expanded
        self._budget = budget

    def spend(self, amount: int) -> None:
        self._budget -= amount
        if self._budget < 0:
            raise ExpansionLimitError


class TokenStream:
    """Gives tokens one at a time, expanded or raw. The operand of `defined` must be read raw."""

    def __init__(self, context: ExpansionContext, tokens: Sequence[Token]) -> None:
        context.spend(len(tokens))
        self._context = context
        # A stack. A plain string is a macro's name, and marks the end of its expansion.
        self._pending: list[Token | str] = list(reversed(tokens))

    def __iter__(self) -> Iterator[Token]:
        return iter(self.expanded, None)

    def peek(self) -> str | None:
        pending = self._pending
        while pending:
            if isinstance(top := pending[-1], Token):
                return top.text
            self._context.active.discard(top)
            pending.pop()
        return None

    def raw(self) -> Token | None:
        if self.peek() is None:
            return None
        token = self._pending.pop()
        assert isinstance(token, Token)
        return Token(token.text, token.leading_space, True) if token.text in self._context.active else token

    def expanded(self) -> Token | None:
        while (token := self.raw()) and not token.no_expand:
            definition = self._context.definition(token.text)
            if not isinstance(definition, str):
                break
            macro = _parse_macro(definition)
            if macro.parameters is not None and self.peek() != "(":
                break
            body = _Call(self._context, macro, self._arguments(macro)).replacement()
            self._context.spend(len(body) + 1)
            if body:
                body[0] = Token(body[0].text, token.leading_space, body[0].no_expand)
            self._context.active.add(token.text)
            self._pending += (token.text, *reversed(body))
        return token

    def expand_all(self, tokens: Sequence[Token]) -> list[Token]:
        """Expands tokens that were taken raw, without reading on past them."""
        return list(TokenStream(self._context, tokens))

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

    def __init__(self, context: ExpansionContext, macro: Macro, arguments: dict[str, list[Token]]) -> None:
        self._context = context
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
                leading_space = pending[-1].leading_space
                first, *others = self._operand(pending, pasted=False)
                self._context.spend(len(others))
                result += (Token(first.text, leading_space, first.no_expand), *others)
        return result

    def _paste(self, result: list[Token], pending: list[Token]) -> None:
        if result[-1].text == "," and pending[-1].text == self._rest:
            # In GNU's `, ## __VA_ARGS__` nothing is pasted, and the comma goes if the argument is left out.
            name = pending.pop().text
            if name not in self._arguments or (len(self._parameters) == 1 and not self._arguments[name]):
                result[-1] = _PLACEMARKER
            result += self._arguments.get(name, ())
            return
        left, (right, *others) = result.pop(), self._operand(pending, pasted=True)
        text = left.text + right.text
        self._context.spend(len(text) + len(others))
        if not left.text or not right.text:
            result.append(Token(text, left.leading_space, left.no_expand or right.no_expand))
        elif len(tokens_of(text)) == 1:
            result.append(Token(text, left.leading_space))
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
            return (self._substituted(inner) if self._expansion(self._rest) else []) or [_PLACEMARKER]
        if token.text not in self._parameters:
            return [token]
        is_raw = pasted or following == "##"
        return (self._arguments.get(token.text) if is_raw else self._expansion(token.text)) or [_PLACEMARKER]

    def _expansion(self, parameter: str) -> list[Token]:
        if parameter not in self._expansions:
            self._expansions[parameter] = list(TokenStream(self._context, self._arguments.get(parameter, ())))
        return self._expansions[parameter]

    def _string(self, tokens: list[Token]) -> Token:
        text = spelling_of([_escaped(token) for token in tokens if token.text])
        self._context.spend(len(text))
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

"""The names that some code uses. It need not parse: macro bodies and halves of branches count too."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.cpp.lexer import DIRECTIVE

_TOKEN = re.compile(r"[A-Za-z_]\w*+|\d[\w.']*+|::|->|<<|>>|\S")
# Syntax that needs a standard header, and the name in `std` that stands for it.
_LIBRARY_SYNTAX = {
    "typeid": r"\btypeid\b",
    "new": r"\b(?<!operator )new\s*\(",
    "strong_ordering": r"<=>",
    "coroutine_traits": r"co_(?:await|return|yield)\b",
    "initializer_list": r"(?:for\s*\([^;:]*:|auto\b[\s\w&]*=)\s*\{",
    "chrono_literals": r"\b\d[\d.']*(?:h|min|[mun]?s)\b",
    "string_literals": r'""s\b',
    "string_view_literals": r'""sv\b',
}
_NEEDS_THE_LIBRARY = re.compile(
    r'(?=[tn<cfa\d"])'  # their first letters, which makes the search three times quicker
    f"(?:{'|'.join(f'(?P<{name}>{form})' for name, form in _LIBRARY_SYNTAX.items())})"
)
_NAMELESS_PRAGMA = re.compile(r"\s*(?:once|warning|message|comment|GCC|clang|(?:end)?region|mark)\b")
_LITERAL_SUFFIX = re.compile(r"\b\d[\w.']*?(_\w+)")
KEYWORDS = frozenset(
    """_Alignas _Alignof _Atomic _Bool _Generic _Noreturn _Pragma _Static_assert _Thread_local alignas alignof and
    asm auto break case catch char char16_t char32_t char8_t class co_await co_return co_yield concept const
    const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
    explicit export extern final float for friend goto if inline int long mutable namespace new noexcept not
    nullptr operator or override private protected public register reinterpret_cast requires restrict return
    short signed sizeof static static_cast struct switch template this throw try typedef typeid typename union
    unsigned using virtual void volatile while""".split()  # noqa: SIM905
)
# Keywords of C++ that C takes from a header.
BORROWED_KEYWORDS = frozenset({"bool", "true", "false", "static_assert", "thread_local", "wchar_t"})
_BUILT_IN = tuple(
    f"__{word}"
    for word in "attribute declspec builtin_ asm extension restrict inline typeof VA_ func FUNCTION PRETTY_ FILE_ LINE_".split()  # noqa: SIM905
)
GLOBAL = "::"
_NEEDS_THE_OBJECT = frozenset({".", "->", "<<", ">>", "["})


class Name(NamedTuple):
    qualifier: str  # the name before its `::`, GLOBAL after a leading one, or empty
    word: str


@dataclass(slots=True)
class Uses:
    names: set[Name] = field(default_factory=set)
    whole: set[str] = field(default_factory=set)  # words for which a forward declaration would not do
    pointers: set[tuple[Name, str]] = field(default_factory=set)  # types, each with what holds or returns one
    passed: set[str] = field(default_factory=set)  # types of pointers that are cast, or given to a function
    called: set[str] = field(default_factory=set)
    results: set[str] = field(default_factory=set)  # functions whose result is reached into, as by `f()->x`
    members: set[str] = field(default_factory=set)  # after `.` or `->`
    opened: set[str] = field(default_factory=set)  # namespaces that it enters or uses
    using: set[str] = field(default_factory=set)  # those of its using-directives


def uses_in(code: str) -> Uses:
    code = DIRECTIVE.sub(lambda one: one[2] if _holds_code(one) else "", code)
    tokens = ["", "", *_TOKEN.findall(code), "", "", "", ""]
    uses = Uses()
    uses.names.update(Name("std", str(one.lastgroup)) for one in _NEEDS_THE_LIBRARY.finditer(code))
    uses.names.update(Name("", suffix) for suffix in _LITERAL_SUFFIX.findall(code))
    uses.results.update(_results(tokens))
    followed: set[str] = set()  # variables whose object is reached
    passed: set[tuple[str, str]] = set()  # variables, each with the token before its bracket or comma
    for at in range(2, len(tokens) - 4):
        word, before, after = tokens[at], tokens[at - 1], tokens[at + 1]
        if not word.isidentifier() or word in KEYWORDS or word.startswith(_BUILT_IN):
            continue
        if after in _NEEDS_THE_OBJECT or before == "delete":
            followed.add(word)
        elif before == ")" or (before in ("(", ",") and after in (")", ",")):
            passed.add((word, tokens[at - 2] if before == "(" else ""))
        if before in (".", "->") and ((after != ";" and after != "{") or before == "." or word[0].islower()):
            uses.members.add(word)
            continue
        if before == "namespace":
            uses.opened.add(word)
            uses.using.update([word] if tokens[at - 2] == "using" else ())
        name = Name(_qualifier(tokens[at - 2]) if before == "::" else "", word)
        uses.names.add(name)
        if after == "(":
            uses.called.add(word)
        if (variable := _pointer(tokens, at)) is None:
            uses.whole.add(word)
        else:
            uses.pointers.add((name, variable))
    # Where variables of several types share a name, the compiler is left to say which is followed.
    pointers = {(name.word, variable) for name, variable in uses.pointers}
    types = Counter(variable for _, variable in pointers)
    uses.whole.update(word for word, variable in pointers if variable in followed and types[variable] == 1)
    given = {variable for variable, taker in passed if taker not in types}  # `member(p)` only keeps it
    uses.passed.update(word for word, variable in pointers if variable in given)
    return uses


def _holds_code(directive: re.Match[str]) -> bool:
    return directive[1] == "define" or (directive[1] == "pragma" and not _NAMELESS_PRAGMA.match(directive[2]))


def _results(tokens: list[str]) -> Iterator[str]:
    callees = []
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token == "(":
            callees.append(before)
        elif token == ")" and callees:
            callee = callees.pop()
            if after in _NEEDS_THE_OBJECT and callee.isidentifier():
                yield callee


def _qualifier(token: str) -> str:
    return token if token == ">" or (token.isidentifier() and token not in KEYWORDS) else GLOBAL


def _pointer(tokens: list[str], at: int) -> str | None:
    """The token that may name the variable, if the type at `at` is only pointed to or declared."""
    start = at
    while tokens[start - 1] == "::":
        start -= 2
    at += 2 if tokens[at + 1] == "const" else 1
    if tokens[at] in ("*", "&"):
        return _declared(tokens, at)
    if tokens[at] == ">" and tokens[start - 1] == "<" and tokens[start - 2] in ("shared_ptr", "weak_ptr"):
        return _declared(tokens, at)
    return "" if tokens[at] == ";" and tokens[start - 1] in ("class", "struct", "union") else None


def _declared(tokens: list[str], at: int) -> str:
    """The token after the rest of a type, as in `vector<T*> const& all`."""
    while tokens[at] in ("const", "*", "&", ">", ">>"):
        at += 1
    return tokens[at]

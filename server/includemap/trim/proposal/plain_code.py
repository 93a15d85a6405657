"""Prepares code for a parser that knows no macros. Every line keeps its number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from includemap.scan.lexer import DIRECTIVE
from includemap.trim.source_text import WORD, Arm, arms_of, directives_in

_DEFINITION = re.compile(r"(?s)\s*(\w+)(\([^)]*\))?(.*)")
_BRACKETS = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
ARGUMENTS = re.compile(rf"\s*+{_BRACKETS}")
ATTRIBUTE = re.compile(
    rf"\b(?:__attribute__|__declspec|__asm__|_Pragma|__pragma|noexcept|throw(?=\s*\(\s*\)))\s*+(?:{_BRACKETS})?"
    r"|\[\[[^\]\n]*+\]\]|\b(?:__extension__|__restrict|__cdecl|__stdcall)(?:__)?\b"
)
_INLINE = re.compile(r"\b(?:__inline(?:__)?|__forceinline|consteval)\b")
_LINKAGE = frozenset({"constexpr", "inline", "static", "extern"})
_SPECIFIERS = _LINKAGE | {"explicit"}
_SCOPE = re.compile(r'\s*+(?:(?:inline\s++)?namespace\b[^{};]*+\{\s*+|extern\s*+""\s*+\{\s*+|\}\s*+)++')
_BRACE = re.compile(r'(\bnamespace\b[^{};]*+\{|\bextern\s*+""\s*+\{)|[{}]')


class Macro(NamedTuple):
    name: str
    parameters: str  # with their brackets; empty for an object-like macro
    body: str
    rows: range


def macros_in(code: str) -> list[Macro]:
    definitions = (
        (_DEFINITION.match(operand), rows)
        for keyword, operand, rows in directives_in(code)
        if keyword == "define"
    )
    return [Macro(one[1], one[2] or "", one[3].replace("\\", " "), rows) for one, rows in definitions if one]


def without_directives(code: str) -> str:
    return DIRECTIVE.sub(_line_ends, code)


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def outside_braces(plain_code: str) -> str:
    """What stands at namespace scope."""
    pieces, position, depth = [], 0, 0
    for brace in _BRACE.finditer(plain_code):
        text, position = plain_code[position : brace.end()], brace.end()
        pieces.append("\n" * text.count("\n") if depth else text)
        depth = max(0, depth - 1) if brace[0] == "}" else depth + bool(depth or not brace[1])
    return "".join(pieces) + ("" if depth else plain_code[position:])


class Decorations:
    """Macros that stand for attributes, for nothing, or for the braces of a namespace."""

    def __init__(self) -> None:
        self.namespace_openers: set[str] = set()
        self._texts: dict[str, str] = {}
        self._takes_arguments: set[str] = set()
        self._others: list[tuple[str, bool, set[str]]] = []

    def learn(self, macros: list[Macro]) -> None:
        for name, parameters, body, _ in macros:
            if not name.strip("_").isupper() and not name.startswith("_"):
                continue  # such as `#define const` for an old compiler
            if "namespace" in body and "{" in body:
                self.namespace_openers.add(name)
            if _SCOPE.fullmatch(body) and not parameters:
                self._texts.setdefault(name, " ".join(body.split()))
            elif len(body) < 200 and "{" not in body:
                rest = ARGUMENTS.sub("()", ATTRIBUTE.sub("", _INLINE.sub("inline", body)))
                if not re.search(r'[^\w\s()"]|\b\d|^\s*[("]', rest):
                    self._others.append((name, bool(parameters), set(WORD.findall(rest))))
        while ready := [
            one
            for one in self._others
            if one[0] not in self._texts and one[2] - _SPECIFIERS <= self._texts.keys()
        ]:
            for name, _, words in ready:  # the specifiers stay, since they decide a definition's linkage
                spelled = " ".join([self._texts.get(name, ""), *(self._texts.get(one, one) for one in words)])
                self._texts[name] = " ".join(sorted(_LINKAGE.intersection(spelled.split())))
            self._takes_arguments.update(name for name, has_parameters, _ in ready if has_parameters)

    def plain(self, code: str) -> str:
        code = balanced(code)
        pieces, position = [], 0
        for word in WORD.finditer(code):
            if word[0] in self._texts and word.start() >= position:
                arguments = ARGUMENTS.match(code, word.end()) if word[0] in self._takes_arguments else None
                ends = _line_ends(arguments) if arguments else ""
                pieces += [code[position : word.start()], self._texts[word[0]], ends]
                position = (arguments or word).end()
        return ATTRIBUTE.sub(_line_ends, _INLINE.sub("inline", "".join([*pieces, code[position:]])))


def balanced(code: str) -> str:
    """Without directives. Where each branch opens or closes the same brace, only the first stays."""
    lines = code.split("\n")
    for arm in unbalanced_arms(code):
        lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
    return without_directives("\n".join(lines))


def unbalanced_arms(code: str) -> Iterator[Arm]:
    lines = code.split("\n")
    for arm in reversed(arms_of(code)):
        if not arm.is_first:
            text = "".join(lines[arm.start : arm.end])
            if text.count("{") != text.count("}"):
                lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
                yield arm

"""Rids code of what a parser that knows no macros would stumble over."""

import re

from includemap.trim.source_text import DIRECTIVE, WORD, arms_of

_DEFINITION = re.compile(r"(?s)\s*(\w+)(\([^)]*\))?(.*)")
_BRACKETS = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_ARGUMENTS = re.compile(rf"\s*+{_BRACKETS}")
_ATTRIBUTE = re.compile(
    rf"\b(?:__attribute__|__declspec|__asm__|_Pragma|__pragma|noexcept|throw(?=\s*\(\s*\)))\s*+(?:{_BRACKETS})?"
    r"|\[\[[^\]\n]*+\]\]|\b(?:__extension__|__restrict|__inline|__forceinline|__cdecl|__stdcall)(?:__)?\b"
)
_SPECIFIERS = frozenset({"constexpr", "consteval", "inline", "static", "extern", "explicit"})
_SCOPE = re.compile(r'\s*+(?:(?:inline\s++)?namespace\b[^{};]*+\{\s*+|extern\s*+""\s*+\{\s*+|\}\s*+)++')


def macros_in(code: str) -> list[tuple[str, bool, str]]:
    """The name of each, whether it has parameters, and its body."""
    definitions = (_DEFINITION.match(one[2]) for one in DIRECTIVE.finditer(code) if one[1] == "define")
    return [(one[1], bool(one[2]), one[3].replace("\\", " ")) for one in definitions if one]


class Decorations:
    """Macros that stand for attributes, for nothing, or for the braces of a namespace."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._takes_arguments: set[str] = set()
        self._others: list[tuple[str, bool, set[str]]] = []

    def learn(self, macros: list[tuple[str, bool, str]]) -> None:
        for name, has_parameters, body in macros:
            if not name.strip("_").isupper() and not name.startswith("_"):
                continue  # such as `#define const` for an old compiler
            if _SCOPE.fullmatch(body) and not has_parameters:
                self._texts.setdefault(name, " ".join(body.split()))
            elif len(body) < 200 and "{" not in body:
                rest = _ARGUMENTS.sub("()", _ATTRIBUTE.sub("", body))
                if not re.search(r'[^\w\s()"]|\b\d|^\s*[("]', rest):
                    self._others.append((name, has_parameters, set(WORD.findall(rest)) - _SPECIFIERS))
        while ready := [
            one for one in self._others if one[0] not in self._texts and one[2] <= self._texts.keys()
        ]:
            self._texts.update((name, "") for name, _, _ in ready)
            self._takes_arguments.update(name for name, has_parameters, _ in ready if has_parameters)

    def plain(self, code: str) -> str:
        code = DIRECTIVE.sub("", _balanced(code))
        pieces, position = [], 0
        for word in WORD.finditer(code):
            if word[0] in self._texts and word.start() >= position:
                pieces += [code[position : word.start()], self._texts[word[0]]]
                arguments = _ARGUMENTS.match(code, word.end()) if word[0] in self._takes_arguments else None
                position = (arguments or word).end()
        return _ATTRIBUTE.sub("", "".join([*pieces, code[position:]]))


def _balanced(code: str) -> str:
    """Where each branch opens or closes the same brace, only the first stays."""
    lines = code.split("\n")
    for arm in reversed(arms_of(code)):
        if not arm.is_first:
            text = "".join(lines[arm.start : arm.end])
            if text.count("{") != text.count("}"):
                lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
    return "\n".join(lines)

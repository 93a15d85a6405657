"""The pragmas that act on the code after them, whichever compiler they are meant for."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from includemap.trim.proposal.catalogue import Catalogue
from includemap.trim.proposal.plain_code import ARGUMENTS, without_directives
from includemap.trim.proposal.wiring import Wiring
from includemap.trim.source_text import WORD, directives_in

WARNINGS = "diagnostic"
LINKER = "comment"  # where it stands does not matter, only that the unit has it

_OPERATORS = ("_Pragma", "__pragma")
_KINDS = {
    WARNINGS: r"diagnostic|warning\s*\(|warning\s+(?:push|pop|disable)|\w*diag_\w+|push\s*$|pop\s*$",
    "pack": r"pack\b|pshpack\d+|poppack",
    "visibility": r"visibility",
    "options": r"\w+_options|optimi[sz]e|target\b",
    "attribute": r"attribute",
    "macro": r"\w+_macro",
    "region": r"assume_nonnull|declare\s+target",
    LINKER: r"comment|weak|detect_mismatch|redefine_extname",
}
_KIND = re.compile("|".join(rf"\b(?P<{kind}>{form})" for kind, form in _KINDS.items()))
# These act on the next statement, on their own file, or on nothing.
_PASSING = re.compile(
    r"\s*(?:(?:GCC|clang)\s+)?(?:once|message|(?:end)?region|mark|system_header|(?:no)?unroll\w*|ivdep|loop|vector"
    r"|novector|simd|omp(?!.*(?:declare\s+target|threadprivate))|acc|hdrstop|intrinsic|deprecated|poison|error"
    r'|warning\s*"|dependency|interface|implementation)\b|\s*(?:GCC\s+warning|warning\s*")|\s*$'
)
_PACKING_HEADER = re.compile(r"(?i)pshpack\d+\.h|poppack\.h")


class Action(Enum):
    PUSH = auto()
    POP = auto()
    SET = auto()
    RESET = auto()


class Pragma(NamedTuple):
    file: str
    row: int
    kind: str
    action: Action


def pragmas_in(wiring: Wiring, catalogue: Catalogue, file: str) -> list[Pragma]:
    """In order, from all branches. Macros that expand to one count too."""
    found = []
    for row, text in sorted(_written(wiring, catalogue, file)):
        kind = str(known.lastgroup) if (known := _KIND.search(text)) else text.split()[0]
        pushes = re.search(r"push|pshpack|\bbegin\b", text, re.IGNORECASE)
        pops = re.search(r"\bpop|_pop\b|\bend\b", text, re.IGNORECASE)
        resets = re.search(r"pack\s*\(\s*\)|reset_options", text)
        if not (pushes and pops) and not re.search(r"\bsuppress\s*:", text):
            action = Action.PUSH if pushes else Action.POP if pops else Action.RESET if resets else Action.SET
            found.append(Pragma(file, row, kind, action))
    return found


def _written(wiring: Wiring, catalogue: Catalogue, file: str) -> Iterator[tuple[int, str]]:
    code = wiring.code[file]
    for keyword, operand, rows in directives_in(code):
        if keyword == "pragma" and not _PASSING.match(operand):
            yield rows.start, operand
        elif keyword == "include" and _PACKING_HEADER.search(operand):
            yield rows.start, operand.lower()
    among = wiring.sights[file].possible | ~wiring.system
    bodies = {
        word: [_as_written(wiring, owner, macro.rows) for owner, macro in catalogue.expansion(word, among)]
        for word in catalogue.words[file]
        if any(one in macro.body for _, macro in catalogue.expansion(word, among) for one in _OPERATORS)
    }
    code = without_directives(code)
    for word in WORD.finditer(code):
        if word[0] in bodies or word[0] in _OPERATORS:
            row, arguments = code.count("\n", 0, word.start()), ARGUMENTS.match(code, word.end())
            call = _as_written(
                wiring, file, range(row, row + 1 + (arguments[0] if arguments else "").count("\n"))
            )
            text = " ".join([call, *bodies.get(word[0], ())])
            operands = re.findall(r'(?:_Pragma|__pragma)\s*\(\s*"?(\w[^"]*)', text)
            if _KIND.search(text) or not all(map(_PASSING.match, operands)):
                yield row, text


def _as_written(wiring: Wiring, file: str, rows: range) -> str:
    """With its literals, which hold the operand of `_Pragma`."""
    return " ".join(wiring.texts[file].split("\n")[rows.start : rows.stop])


class PragmaState:
    """The pragmas in force at one point of a unit."""

    def __init__(self) -> None:
        self.in_force: frozenset[Pragma] = frozenset()
        self._stacks: dict[str, list[Pragma]] = {}

    def apply(self, pragma: Pragma) -> None:
        stack = self._stacks.setdefault(pragma.kind, [])
        if pragma.action is Action.POP:
            while stack and stack.pop().action is not Action.PUSH:
                pass
        elif pragma.action is Action.RESET:
            while stack and stack[-1].action is not Action.PUSH:
                stack.pop()
        else:
            stack.append(pragma)
        self.in_force = frozenset(one for stack in self._stacks.values() for one in stack)


_FEATURE_MACRO = re.compile(
    r"_\w+_(?:SOURCE|BITS)\w*|__EXTENSIONS__|_REENTRANT|__STDC_\w+|_(?:CRT|SCL|WINSOCK|WIN32|GLIBCXX|LIBCPP)_\w+"
    r"|_USE_\w+|_?UNICODE|NO(?:MINMAX|GDI|USER|COMM)|WIN32_\w*LEAN\w*|VC_EXTRALEAN|WINVER|NTDDI_VERSION|STRICT"
    r"|INITGUID|COBJMACROS|FD_SETSIZE"
)


def is_feature_macro(word: str) -> bool:
    """Whether some platform's system headers test it."""
    return _FEATURE_MACRO.fullmatch(word) is not None

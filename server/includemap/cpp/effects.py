"""How a header acts on code that names nothing of it: by pragmas, attributes, feature macros and pasted names."""

import re
from collections.abc import Iterable, Iterator, Set
from enum import Enum, auto
from typing import NamedTuple

from includemap.cpp.source_text import directives_in

# They make the compiler emit what nothing refers to.
EMITS = re.compile(
    r"\b__(?:attribute__|declspec)\s*\([^;{]*\b_*(?:constructor|destructor|used|section|allocate)|\b_*asm_*\b"
)
PASTES = re.compile(r"##(?!\s*__VA_ARGS__)")

WARNINGS = "diagnostic"
LINKER = "comment"  # where it stands does not matter, only that the unit has it

PRAGMA_OPERATORS = ("_Pragma", "__pragma")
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

_FEATURE_MACRO = re.compile(
    r"_\w+_(?:SOURCE|BITS)\w*|__EXTENSIONS__|_REENTRANT|__STDC_\w+|_(?:CRT|SCL|WINSOCK|WIN32|GLIBCXX|LIBCPP)_\w+"
    r"|_USE_\w+|_?UNICODE|NO(?:MINMAX|GDI|USER|COMM)|WIN32_\w*LEAN\w*|VC_EXTRALEAN|WINVER|NTDDI_VERSION|STRICT"
    r"|INITGUID|COBJMACROS|FD_SETSIZE|_(?:_USE|DARWIN|CRTDBG|HAS|SILENCE|OPEN)_\w+|_LARGE_FILES|_THREAD_SAFE"
    r"|_POSIX_PTHREAD_SEMANTICS|_ITERATOR_DEBUG_LEVEL"
)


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


def pragma_directives(code: str) -> Iterator[tuple[int, str]]:
    """The row and the operand of each that acts on the code after it."""
    for keyword, operand, rows in directives_in(code):
        if keyword == "pragma" and not _PASSING.match(operand):
            yield rows.start, operand
        elif keyword == "include" and _PACKING_HEADER.search(operand):
            yield rows.start, operand.lower()


def has_lasting_pragma(text: str) -> bool:
    """Whether a pragma operator in the text, which still has its literals, acts on the code after it."""
    operands = re.findall(r'(?:_Pragma|__pragma)\s*\(\s*"?(\w[^"]*)', text)
    return bool(_KIND.search(text)) or not all(map(_PASSING.match, operands))


def pragmas_from(file: str, written: Iterable[tuple[int, str]]) -> list[Pragma]:
    """In order. `written` has the row and the operand of each."""
    found = []
    for row, text in sorted(written):
        kind = str(known.lastgroup) if (known := _KIND.search(text)) else text.split()[0]
        pushes = re.search(r"push|pshpack|\bbegin\b", text, re.IGNORECASE)
        pops = re.search(r"\bpop|_pop\b|\bend\b", text, re.IGNORECASE)
        resets = re.search(r"pack\s*\(\s*\)|reset_options", text)
        if not (pushes and pops) and not re.search(r"\bsuppress\s*:", text):
            action = Action.PUSH if pushes else Action.POP if pops else Action.RESET if resets else Action.SET
            found.append(Pragma(file, row, kind, action))
    return found


def outlasts_file(pragmas: Iterable[Pragma]) -> bool:
    """Whether one of a file's pragmas is still in force at its end, with no push that a later file may pop."""
    state = PragmaState()
    for pragma in pragmas:
        state.apply(pragma)
    pushed = {one.kind for one in state.in_force if one.action is Action.PUSH}
    return any(one.kind not in pushed for one in state.in_force)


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


def is_feature_macro(word: str) -> bool:
    """Whether some platform's system headers test it."""
    return _FEATURE_MACRO.fullmatch(word) is not None


def can_be_pasted(word: str, pieces: Set[str]) -> bool:
    cuts = range(1, len(word))
    return any(word[:at] in pieces for at in cuts) and (
        word[-1].isdigit() or any(word[at:] in pieces for at in cuts)
    )

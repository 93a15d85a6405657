"""Works out the operand of one `#if` or computed `#include`, noting all that the result depends on."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from includemap.build.toolchain import Family, Feature, Toolchain
from includemap.preprocess.arithmetic import UNKNOWN, Value, character, evaluated, integer
from includemap.preprocess.expansion import Expander, Stream
from includemap.preprocess.macros import (
    Definition,
    Macros,
    MacroTable,
    MalformedError,
    Mark,
    Token,
    is_defined,
    is_name,
    spelling_of,
    tokens_of,
)
from includemap.preprocess.outline import include_of
from includemap.preprocess.place import Place
from includemap.preprocess.steps import Include

_BUILT_IN_MACROS = (
    *("__FILE__", "__LINE__", "__INCLUDE_LEVEL__", "__COUNTER__", "__BASE_FILE__"),
    *("__DATE__", "__TIME__", "__TIMESTAMP__", "_Pragma"),
)
_OPERATOR_WORDS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "not_eq": "!=",
    "bitand": "&",
    "bitor": "|",
    "xor": "^",
    "compl": "~",
}
_RESERVED = re.compile(r"_[A-Z_]")  # the names that belong to the compiler and its library


def predefined_macros(toolchain: Toolchain) -> Macros:
    """Those that the compiler printed, and the built-in ones, which it does not print."""
    macros: Macros = dict.fromkeys((*_BUILT_IN_MACROS, *toolchain.operators), Mark.BUILT_IN)
    gcc, clang = _versions(toolchain)
    if gcc >= 12 or clang >= 9:
        macros["__FILE_NAME__"] = Mark.BUILT_IN
    if clang >= 15:
        uses_x87 = "__i386__" in toolchain.macros and "__SSE_MATH__" not in toolchain.macros
        macros["__FLT_EVAL_METHOD__"] = " 2" if uses_x87 else " 0"
    macros.update(dict.fromkeys(toolchain.undefined, Mark.UNDEFINED))
    macros.update({name: Mark.OPAQUE if text is None else text for name, text in toolchain.macros.items()})
    return macros


def has_elifdef(toolchain: Toolchain) -> bool | None:
    """None if that is not known. GCC has it in its GNU modes, and from C23 and C++23 on."""
    gcc, clang = _versions(toolchain)
    if not gcc:
        return clang >= 13 if clang else None
    is_new = _number(toolchain, "__STDC_VERSION__") > 201710 or _number(toolchain, "__cplusplus") > 202002
    return gcc >= 12 and (is_new or "__STRICT_ANSI__" not in toolchain.macros)


def _versions(toolchain: Toolchain) -> tuple[int, int]:
    """The major versions of GCC and of Clang, with 0 for the one that it is not."""
    gcc = _number(toolchain, "__GNUC__") if toolchain.family is Family.GCC else 0
    return gcc, _number(toolchain, "__clang_major__")


def _number(toolchain: Toolchain, macro: str) -> int:
    digits = (toolchain.macros.get(macro) or "").strip().removesuffix("L")
    return int(digits) if digits.isdecimal() else 0


class Outlook(NamedTuple):
    """How one compiler reads operands, and which names may be macros though we saw no definition."""

    toolchain: Toolchain
    ask: Callable[[Feature, Place], int | None]
    config_missing: bool

    def may_define(self, name: str) -> bool:
        return self.toolchain.refusal is not None if _RESERVED.match(name) else self.config_missing


class Operand:
    """Its methods raise MalformedError and EndlessError."""

    def __init__(self, outlook: Outlook, macros: MacroTable, place: Place, line: int, budget: int) -> None:
        self.names: Macros = {}  # those that were looked up, and what they were
        self.headers: list[tuple[Include, bool]] = []  # those that __has_include looked for
        self.is_positional = False  # whether it used the likes of __LINE__
        self._outlook = outlook
        self._toolchain = outlook.toolchain
        self._macros = macros
        self._place = place
        self._line = line
        self._budget = budget

    def truth(self, text: str) -> bool | None:
        number = evaluated(list(self._items(self._stream(text))))
        return None if number is None else bool(number)

    def header(self, text: str) -> Include:
        return self._header(list(self._stream(text)), is_next=False)

    def _definition(self, name: str) -> Definition:
        if not is_name(name):
            return None
        definition = self.names[name] = self._macros.get(name)
        if definition is Mark.BUILT_IN and name in ("__FILE__", "__LINE__", "__INCLUDE_LEVEL__"):
            self.is_positional = True
            if name == "__FILE__":
                return f'"{self._place.found.path}"'
            return str(self._line if name == "__LINE__" else self._place.depth)
        return definition

    def _stream(self, text: str) -> Stream:
        return Stream(Expander(self._definition, self._budget), tokens_of(text))

    def _header(self, tokens: list[Token], is_next: bool) -> Include:
        include = include_of(spelling_of(tokens), self._line, is_next)
        if include.computed:
            raise MalformedError
        return include

    def _items(self, stream: Stream) -> Iterator[Value | str]:
        for token in stream:
            text = token.text
            if text == "defined":
                yield self._defined(stream)
            elif text in _OPERATOR_WORDS and self._toolchain.language.is_cxx:
                yield _OPERATOR_WORDS[text]
            elif is_name(text):
                yield self._named(text, stream)
            elif text[0].isdigit():
                yield integer(text)
            elif text[-1] == "'":
                yield character(text, "__CHAR_UNSIGNED__" in self._toolchain.macros)
            else:
                yield text

    def _defined(self, stream: Stream) -> Value:
        tokens = stream.parenthesised() if stream.peek() == "(" else [stream.raw() or Token("")]
        if len(tokens) != 1 or not is_name(name := tokens[0].text):
            raise MalformedError
        definition = self._definition(name)
        return UNKNOWN if self._is_doubtful(name, definition) else Value(int(is_defined(definition)))

    def _is_doubtful(self, name: str, definition: Definition) -> bool:
        return definition is Mark.DOUBTFUL or (definition is None and self._outlook.may_define(name))

    def _named(self, name: str, stream: Stream) -> Value:
        """For a name that is left after expansion."""
        definition = self._definition(name)
        if stream.peek() == "(":
            arguments = stream.parenthesised()
            return self._called(name, arguments, stream) if definition is Mark.BUILT_IN else UNKNOWN
        if name in ("true", "false") and self._has_booleans():
            return Value(int(name == "true"))
        is_unknown = definition in (Mark.OPAQUE, Mark.BUILT_IN) or self._is_doubtful(name, definition)
        return UNKNOWN if is_unknown else Value(0)

    def _has_booleans(self) -> bool:
        # C gained them in C23, which some compilers name before they have them. Its char8_t came with them.
        has_c23 = _number(self._toolchain, "__STDC_VERSION__") > 201710 and (
            self._toolchain.family is not Family.GCC or "__CHAR8_TYPE__" in self._toolchain.macros
        )
        return self._toolchain.language.is_cxx or has_c23

    def _called(self, operator: str, arguments: list[Token], stream: Stream) -> Value:
        if operator in ("__has_include", "__has_include_next"):
            is_plain = bool(arguments) and arguments[0].text == "<"
            include = self._header(
                arguments if is_plain else stream.apart(arguments), operator.endswith("_next")
            )
            is_there = self._place.find(include) is not None
            self.headers.append((include, is_there))
            # A compiler that was not asked has folders that we do not know.
            return UNKNOWN if self._toolchain.refusal and not is_there else Value(int(is_there))
        if self._toolchain.family is Family.GCC or operator.endswith("attribute"):
            arguments = stream.apart(arguments)
        feature = Feature(operator, "".join(token.text for token in arguments))
        return Value(self._outlook.ask(feature, self._place))

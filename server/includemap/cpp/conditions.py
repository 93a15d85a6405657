"""Evaluates `#if` conditions and computed includes, and caches each result by the macros that it read.

Arithmetic is in 64 bits, signed or unsigned, as in the compilers. A value may also be unknown.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from includemap.build.toolchain import FEATURE_ARGUMENT, FEATURE_OPERATORS, Family, Feature, Toolchain
from includemap.cpp.dependency_directives import (
    Branch,
    Conditional,
    DependencyDirectives,
    Include,
    all_steps,
    include_of,
)
from includemap.cpp.header_search import IncludeFrame
from includemap.cpp.macros import (
    Definition,
    ExpansionContext,
    ExpansionLimitError,
    Macros,
    MacroState,
    MacroTable,
    MalformedError,
    Token,
    TokenStream,
    is_defined,
    is_name,
    spelling_of,
    tokens_of,
)
from includemap.cpp.preprocessed_unit import ReasonKind

_BITS = 64
_SIZE = 1 << _BITS

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.invert}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_OPERATIONS: dict[str, Callable[[int, int], int | None]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: _quotient(left, right) if right else None,
    "%": lambda left, right: left - right * _quotient(left, right) if right else None,
}

_INTEGER = re.compile(
    r"(?i)(?:0x([\da-f]+)|0b([01]+)|(0[0-7]*)|([1-9]\d{0,99}))([ulz]{0,3}|u?i\d+)", re.ASCII
)
_BASES = (16, 2, 8, 10)
_CHARACTER = re.compile(r"(?s)\\(?:x([\da-fA-F]+)|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([0-7]{1,3})|(.))|(.)")
_ESCAPES = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}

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

# For one directive. The arithmetic of Boost.Preprocessor needs tens of thousands.
TOKEN_BUDGET = 500_000
_MAX_CACHED_RESULTS = 16  # per expression; a header that counts with macros would otherwise fill the memory
_CALL = re.compile(rf"\b(\w++)\s*+\(\s*+({FEATURE_ARGUMENT.pattern})\s*+\)", re.ASCII)

# Asks the compiler about one feature. The last argument lists others to ask about in the same run.
FeatureQuery = Callable[[Toolchain, Feature, Iterable[Feature]], int | None]
Outcome = bool | Include | ReasonKind


class _Value(NamedTuple):
    number: int | None  # None if it is unknown, or after a division by zero
    unsigned: bool = False


_UNKNOWN = _Value(None)


def _integer(text: str) -> _Value:
    found = _INTEGER.fullmatch(text.replace("'", ""))
    if not found:
        raise MalformedError
    *digits, suffix = found.groups()
    number = next(int(one, base) for one, base in zip(digits, _BASES, strict=True) if one) % _SIZE
    return _Value(number, "u" in suffix.lower() or number >= _SIZE // 2)


def _character(text: str, unsigned_char: bool) -> _Value:
    prefix, _, body = text[:-1].partition("'")
    codes = [code for found in _CHARACTER.finditer(body) for code in _codes(found, wide=bool(prefix))]
    if not codes:
        raise MalformedError
    if prefix:
        return _Value(_signed(codes[-1], 32)) if prefix == "L" else _wrapped(codes[-1], prefix != "u8")
    if len(codes) > 1:
        return _Value(_signed(int.from_bytes(bytes(code % 256 for code in codes[-4:])), 32))
    return _Value(codes[0] % 256, True) if unsigned_char else _Value(_signed(codes[0], 8))


def _evaluate(items: Sequence[_Value | str]) -> int | None:
    """`items` are operands and the operators between them. Raises MalformedError."""
    parser = _Parser(items)
    value = parser.sequence()
    if parser.pending:
        raise MalformedError
    return value.number


class _Parser:
    """Recursive descent. Nothing has side effects, so `&&`, `||` and `?:` evaluate all their operands."""

    def __init__(self, items: Sequence[_Value | str]) -> None:
        self.pending = list(reversed(items))

    def sequence(self) -> _Value:
        value = self._conditional()
        while self._accept(","):
            value = self._conditional()
        return value

    def _conditional(self) -> _Value:
        condition = self._binary_expression(0)
        if not self._accept("?"):
            return condition
        yes = self.sequence()
        if not self._accept(":"):
            raise MalformedError
        no = self._conditional()
        if condition.number is None and yes != no:
            return _UNKNOWN
        return _wrapped((yes if condition.number else no).number, yes.unsigned or no.unsigned)

    def _binary_expression(self, lowest: int) -> _Value:
        value = self._operand()
        while self.pending and isinstance(symbol := self.pending[-1], str):
            level = _PRECEDENCE.get(symbol)
            if level is None or level < lowest:
                break
            self.pending.pop()
            value = _binary(symbol, value, self._binary_expression(level + 1))
        return value

    def _operand(self) -> _Value:
        item = self.pending.pop() if self.pending else None
        if isinstance(item, _Value):
            return item
        if item == "!":
            number = self._operand().number
            return _UNKNOWN if number is None else _Value(int(not number))
        if item in _UNARY:
            number, unsigned = self._operand()
            return _wrapped(None if number is None else _UNARY[item](number), unsigned)
        if item == "(":
            value = self.sequence()
            if self._accept(")"):
                return value
        raise MalformedError

    def _accept(self, symbol: str) -> bool:
        if self.pending[-1:] != [symbol]:
            return False
        self.pending.pop()
        return True


def _binary(symbol: str, left: _Value, right: _Value) -> _Value:
    if symbol in ("&&", "||"):
        decisive = symbol == "||"
        truths = {None if one.number is None else bool(one.number) for one in (left, right)}
        return _Value(int(decisive) if decisive in truths else None if None in truths else int(not decisive))
    if symbol in ("<<", ">>"):
        return _shifted(symbol, left, right.number)
    unsigned = left.unsigned or right.unsigned
    one, other = _wrapped(left.number, unsigned).number, _wrapped(right.number, unsigned).number
    if one is None or other is None:
        return _Value(None, unsigned and symbol not in _COMPARISONS)
    if symbol in _COMPARISONS:
        return _Value(int(_COMPARISONS[symbol](one, other)))
    return _wrapped(_OPERATIONS[symbol](one, other), unsigned)


def _shifted(symbol: str, value: _Value, count: int | None) -> _Value:
    if value.number is None or count is None:
        return _Value(None, value.unsigned)
    leftwards = (symbol == "<<") == (count >= 0)  # as in GCC, a negative count turns the shift round
    count = min(abs(count), _BITS)
    return _wrapped(value.number << count if leftwards else value.number >> count, value.unsigned)


def _quotient(left: int, right: int) -> int:
    """Rounded toward zero."""
    size = abs(left) // abs(right)
    return size if (left < 0) == (right < 0) else -size


def _wrapped(number: int | None, unsigned: bool) -> _Value:
    if number is None:
        return _Value(None, unsigned)
    return _Value(number % _SIZE if unsigned else _signed(number, _BITS), unsigned)


def _signed(number: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def _codes(found: re.Match[str], wide: bool) -> Sequence[int]:
    hexadecimal, short_name, long_name, octal, escaped, plain = found.groups()
    if hexadecimal or octal:
        return [int(hexadecimal, 16) if hexadecimal else int(octal, 8)]
    if escaped:
        return [_ESCAPES.get(escaped, ord(escaped))]
    code = ord(plain) if plain else int(short_name or long_name, 16)
    if code > 0x10FFFF:
        raise MalformedError
    return [code] if wide else chr(code).encode(errors="replace")


def predefined_macros(toolchain: Toolchain) -> Macros:
    """The macros that the compiler printed, plus the built-in ones, which it never prints."""
    macros: Macros = dict.fromkeys((*_BUILT_IN_MACROS, *toolchain.operators), MacroState.BUILT_IN)
    gcc, clang = _versions(toolchain)
    if gcc >= 12 or clang >= 9:
        macros["__FILE_NAME__"] = MacroState.BUILT_IN
    if clang >= 15:
        uses_x87 = "__i386__" in toolchain.macros and "__SSE_MATH__" not in toolchain.macros
        macros["__FLT_EVAL_METHOD__"] = " 2" if uses_x87 else " 0"
    macros.update(dict.fromkeys(toolchain.undefined, MacroState.UNDEFINED))
    macros.update(
        {name: MacroState.UNKNOWN_VALUE if text is None else text for name, text in toolchain.macros.items()}
    )
    return macros


def has_elifdef(toolchain: Toolchain) -> bool | None:
    """Whether the compiler knows `#elifdef`, or None if unknown. GCC has it in its GNU modes, and from C23 and C++23 on."""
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


class _EvaluationContext(NamedTuple):
    """What a condition depends on besides the macro table."""

    toolchain: Toolchain
    ask: Callable[[Feature, IncludeFrame], int | None]
    config_missing: bool

    def may_define(self, name: str) -> bool:
        """Whether a compiler that was not asked, or a missing `config.h`, could have defined the name."""
        return self.toolchain.refusal is not None if _RESERVED.match(name) else self.config_missing


class _OperandEvaluator:
    """Evaluates one directive, and records all that the result depends on. Raises MalformedError and ExpansionLimitError."""

    def __init__(
        self, context: _EvaluationContext, macros: MacroTable, frame: IncludeFrame, line: int, budget: int
    ) -> None:
        self.names: Macros = {}  # the macros that were looked up
        self.headers: list[tuple[Include, bool]] = []  # what __has_include asked, with the answer
        self.is_positional = False  # it used __FILE__, __LINE__ or __INCLUDE_LEVEL__
        self._context = context
        self._toolchain = context.toolchain
        self._macros = macros
        self._frame = frame
        self._line = line
        self._budget = budget

    def truth(self, text: str) -> bool | None:
        number = _evaluate(list(self._items(self._stream(text))))
        return None if number is None else bool(number)

    def header(self, text: str) -> Include:
        return self._header(list(self._stream(text)), is_next=False)

    def _definition(self, name: str) -> Definition:
        if not is_name(name):
            return None
        definition = self.names[name] = self._macros.get(name)
        if definition is MacroState.BUILT_IN and name in ("__FILE__", "__LINE__", "__INCLUDE_LEVEL__"):
            self.is_positional = True
            if name == "__FILE__":
                return f'"{self._frame.found.path}"'
            return str(self._line if name == "__LINE__" else self._frame.depth)
        return definition

    def _stream(self, text: str) -> TokenStream:
        return TokenStream(ExpansionContext(self._definition, self._budget), tokens_of(text))

    def _header(self, tokens: list[Token], is_next: bool) -> Include:
        include = include_of(spelling_of(tokens), self._line, is_next)
        if include.computed:
            raise MalformedError
        return include

    def _items(self, stream: TokenStream) -> Iterator[_Value | str]:
        for token in stream:
            text = token.text
            if text == "defined":
                yield self._defined(stream)
            elif text in _OPERATOR_WORDS and self._toolchain.language.is_cxx:
                yield _OPERATOR_WORDS[text]
            elif is_name(text):
                yield self._named(text, stream)
            elif text[0].isdigit():
                yield _integer(text)
            elif text[-1] == "'":
                yield _character(text, "__CHAR_UNSIGNED__" in self._toolchain.macros)
            else:
                yield text

    def _defined(self, stream: TokenStream) -> _Value:
        tokens = stream.parenthesised() if stream.peek() == "(" else [stream.raw() or Token("")]
        if len(tokens) != 1 or not is_name(name := tokens[0].text):
            raise MalformedError
        definition = self._definition(name)
        return _UNKNOWN if self._may_be_defined(name, definition) else _Value(int(is_defined(definition)))

    def _may_be_defined(self, name: str, definition: Definition) -> bool:
        return definition is MacroState.MAYBE_DEFINED or (
            definition is None and self._context.may_define(name)
        )

    def _named(self, name: str, stream: TokenStream) -> _Value:
        """The value of an identifier that is left after expansion."""
        definition = self._definition(name)
        if stream.peek() == "(":
            arguments = stream.parenthesised()
            return self._called(name, arguments, stream) if definition is MacroState.BUILT_IN else _UNKNOWN
        if name in ("true", "false") and self._has_booleans():
            return _Value(int(name == "true"))
        is_unknown = definition in (MacroState.UNKNOWN_VALUE, MacroState.BUILT_IN) or self._may_be_defined(
            name, definition
        )
        return _UNKNOWN if is_unknown else _Value(0)

    def _has_booleans(self) -> bool:
        # GCC accepted -std=c2x before `true` was a keyword in it. `char8_t` came in the same release.
        has_c23 = _number(self._toolchain, "__STDC_VERSION__") > 201710 and (
            self._toolchain.family is not Family.GCC or "__CHAR8_TYPE__" in self._toolchain.macros
        )
        return self._toolchain.language.is_cxx or has_c23

    def _called(self, operator: str, arguments: list[Token], stream: TokenStream) -> _Value:
        if operator in ("__has_include", "__has_include_next"):
            is_plain = bool(arguments) and arguments[0].text == "<"
            include = self._header(
                arguments if is_plain else stream.expand_all(arguments), operator.endswith("_next")
            )
            is_there = self._frame.find(include) is not None
            self.headers.append((include, is_there))
            # A compiler that was not asked has folders that we do not know.
            return _UNKNOWN if self._toolchain.refusal and not is_there else _Value(int(is_there))
        if self._toolchain.family is Family.GCC or operator.endswith("attribute"):
            arguments = stream.expand_all(arguments)
        feature = Feature(operator, "".join(token.text for token in arguments))
        return _Value(self._context.ask(feature, self._frame))


class _CachedResult(NamedTuple):
    names: tuple[str, ...]
    definitions: list[Definition]
    headers: list[tuple[Include, bool]]
    outcome: Outcome


class ConditionEvaluator:
    """Evaluates conditions and computed includes for all the units of one toolchain."""

    def __init__(self, toolchain: Toolchain, ask: FeatureQuery | None, config_missing: bool) -> None:
        self.knows_all_macros = not config_missing and not toolchain.refusal
        self.frame_uses = 0  # how many results have depended on the current file or search path
        self.toolchain = toolchain
        self._ask = ask
        self._context = _EvaluationContext(toolchain, self._feature, config_missing)
        self._conditions: dict[str, list[_CachedResult]] = {}
        self._includes: dict[str, list[_CachedResult]] = {}

    def decide(
        self, directive: Branch | Include, macros: MacroTable, frame: IncludeFrame, budget: int
    ) -> Outcome:
        """A bool for a condition, the expanded include for `#include MACRO`, or else why it is unknown."""
        if isinstance(directive, Branch):
            text, memo = directive.condition, self._conditions
        else:
            text, memo = directive.name, self._includes
        results = memo.get(text, [])
        for names, definitions, headers, outcome in results:
            if list(map(macros.get, names)) == definitions and (
                not headers or _are_unchanged(headers, frame)
            ):
                self.frame_uses += len(headers)
                return outcome
        operand = _OperandEvaluator(self._context, macros, frame, directive.line, budget)
        outcome = _outcome(operand, directive)
        self.frame_uses += len(operand.headers) + operand.is_positional
        if not operand.is_positional and budget == TOKEN_BUDGET:
            cached = _CachedResult(
                tuple(operand.names), list(operand.names.values()), operand.headers, outcome
            )
            memo[text] = [cached, *results[: _MAX_CACHED_RESULTS - 1]]
        return outcome

    def _feature(self, feature: Feature, frame: IncludeFrame) -> int | None:
        if feature in self.toolchain.features or not self._ask:
            return self.toolchain.features.get(feature)
        return self._ask(self.toolchain, feature, _likely_features(frame.directives, feature.operator))


def _are_unchanged(headers: list[tuple[Include, bool]], frame: IncludeFrame) -> bool:
    return all((frame.find(include) is not None) == was_there for include, was_there in headers)


def _outcome(operand: _OperandEvaluator, directive: Branch | Include) -> Outcome:
    try:
        if isinstance(directive, Include):
            return operand.header(directive.name)
        truth = operand.truth(directive.condition)
        return ReasonKind.UNKNOWN_CONDITION if truth is None else truth
    except ExpansionLimitError:
        return ReasonKind.ENDLESS_MACRO
    except (MalformedError, RecursionError):
        return ReasonKind.UNKNOWN_INCLUDE if isinstance(directive, Include) else ReasonKind.UNKNOWN_CONDITION


def _likely_features(directives: DependencyDirectives, operator: str) -> Iterator[Feature]:
    """The features that a file may test for. Libraries wrap `__has_builtin` in macros, so any call counts."""
    conditionals = (step for step in all_steps([directives.block]) if isinstance(step, Conditional))
    for branch in (branch for conditional in conditionals for branch in conditional.branches):
        for name, argument in _CALL.findall(branch.condition):
            if name != "defined":
                yield Feature(name if name in FEATURE_OPERATORS else operator, argument)

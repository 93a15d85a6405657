"""Evaluates `#if` conditions and computed includes, and caches each result by the macros that it read."""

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
from includemap.cpp.header_search import Place
from includemap.cpp.macros import (
    Definition,
    EndlessError,
    Expander,
    Macros,
    MacroTable,
    MalformedError,
    Mark,
    Stream,
    Token,
    is_defined,
    is_name,
    spelling_of,
    tokens_of,
)
from includemap.cpp.preprocessed_unit import ReasonKind

# JOINED: The arithmetic of `#if`: 64 bits, signed or not, in which a value may also be unknown.
_BITS = 64
_SIZE = 1 << _BITS


class Value(NamedTuple):
    number: int | None  # None if it is unknown, or comes of dividing by zero
    unsigned: bool = False


UNKNOWN = Value(None)

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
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


def integer(text: str) -> Value:
    found = _INTEGER.fullmatch(text.replace("'", ""))
    if not found:
        raise MalformedError
    *digits, suffix = found.groups()
    number = next(int(one, base) for one, base in zip(digits, _BASES, strict=True) if one) % _SIZE
    return Value(number, "u" in suffix.lower() or number >= _SIZE // 2)


def character(text: str, unsigned_char: bool) -> Value:
    prefix, _, body = text[:-1].partition("'")
    codes = [code for found in _CHARACTER.finditer(body) for code in _codes(found, wide=bool(prefix))]
    if not codes:
        raise MalformedError
    if prefix:
        return Value(_signed(codes[-1], 32)) if prefix == "L" else _wrapped(codes[-1], prefix != "u8")
    if len(codes) > 1:
        return Value(_signed(int.from_bytes(bytes(code % 256 for code in codes[-4:])), 32))
    return Value(codes[0] % 256, True) if unsigned_char else Value(_signed(codes[0], 8))


def evaluated(items: Sequence[Value | str]) -> int | None:
    """`items` are operands and the signs between them. Raises MalformedError."""
    parser = _Parser(items)
    value = parser.sequence()
    if parser.pending:
        raise MalformedError
    return value.number


class _Parser:
    """Nothing here has side effects, so an operand that does not count is worked out and then ignored."""

    def __init__(self, items: Sequence[Value | str]) -> None:
        self.pending = list(reversed(items))

    def sequence(self) -> Value:
        value = self._choice()
        while self._takes(","):
            value = self._choice()
        return value

    def _choice(self) -> Value:
        test = self._operation(0)
        if not self._takes("?"):
            return test
        yes = self.sequence()
        if not self._takes(":"):
            raise MalformedError
        no = self._choice()
        if test.number is None and yes != no:
            return UNKNOWN
        return _wrapped((yes if test.number else no).number, yes.unsigned or no.unsigned)

    def _operation(self, lowest: int) -> Value:
        value = self._operand()
        while self.pending and isinstance(sign := self.pending[-1], str):
            level = _PRECEDENCE.get(sign)
            if level is None or level < lowest:
                break
            self.pending.pop()
            value = _binary(sign, value, self._operation(level + 1))
        return value

    def _operand(self) -> Value:
        item = self.pending.pop() if self.pending else None
        if isinstance(item, Value):
            return item
        if item == "!":
            number = self._operand().number
            return UNKNOWN if number is None else Value(int(not number))
        if item in _UNARY:
            number, unsigned = self._operand()
            return _wrapped(None if number is None else _UNARY[item](number), unsigned)
        if item == "(":
            value = self.sequence()
            if self._takes(")"):
                return value
        raise MalformedError

    def _takes(self, sign: str) -> bool:
        if self.pending[-1:] != [sign]:
            return False
        self.pending.pop()
        return True


def _binary(sign: str, left: Value, right: Value) -> Value:
    if sign in ("&&", "||"):
        decisive = sign == "||"
        truths = {None if one.number is None else bool(one.number) for one in (left, right)}
        return Value(int(decisive) if decisive in truths else None if None in truths else int(not decisive))
    if sign in ("<<", ">>"):
        return _shifted(sign, left, right.number)
    unsigned = left.unsigned or right.unsigned
    one, other = _wrapped(left.number, unsigned).number, _wrapped(right.number, unsigned).number
    if one is None or other is None:
        return Value(None, unsigned and sign not in _COMPARISONS)
    if sign in _COMPARISONS:
        return Value(int(_COMPARISONS[sign](one, other)))
    return _wrapped(_OPERATIONS[sign](one, other), unsigned)


def _shifted(sign: str, value: Value, places: int | None) -> Value:
    if value.number is None or places is None:
        return Value(None, value.unsigned)
    leftwards = (sign == "<<") == (places >= 0)  # as in GCC, a negative count turns the shift round
    places = min(abs(places), _BITS)
    return _wrapped(value.number << places if leftwards else value.number >> places, value.unsigned)


def _quotient(left: int, right: int) -> int:
    """Rounded toward zero."""
    size = abs(left) // abs(right)
    return size if (left < 0) == (right < 0) else -size


def _wrapped(number: int | None, unsigned: bool) -> Value:
    if number is None:
        return Value(None, unsigned)
    return Value(number % _SIZE if unsigned else _signed(number, _BITS), unsigned)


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


# JOINED: Works out the operand of one `#if` or computed `#include`, noting all that the result depends on.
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


class EvaluationContext(NamedTuple):
    """How one compiler reads operands, and which names may be macros though we saw no definition."""

    toolchain: Toolchain
    ask: Callable[[Feature, Place], int | None]
    config_missing: bool

    def may_define(self, name: str) -> bool:
        return self.toolchain.refusal is not None if _RESERVED.match(name) else self.config_missing


class Operand:
    """Its methods raise MalformedError and EndlessError."""

    def __init__(
        self, outlook: EvaluationContext, macros: MacroTable, place: Place, line: int, budget: int
    ) -> None:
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


# JOINED: Decides tests and computed includes, and remembers each result by the macros that it depended on.
BUDGET = 500_000  # tokens for one directive; the arithmetic of Boost.Preprocessor needs tens of thousands
_MOST_VERDICTS = 16  # for one text; a header that counts with macros would otherwise fill the memory
_CALL = re.compile(rf"\b(\w++)\s*+\(\s*+({FEATURE_ARGUMENT.pattern})\s*+\)", re.ASCII)

# Gives the answer to one question. The last argument is those that are likely to follow.
Ask = Callable[[Toolchain, Feature, Iterable[Feature]], int | None]
Outcome = bool | Include | ReasonKind


class _Verdict(NamedTuple):
    names: tuple[str, ...]
    definitions: list[Definition]
    headers: list[tuple[Include, bool]]
    outcome: Outcome


class ConditionEvaluator:
    """Serves every unit of one toolchain."""

    def __init__(self, toolchain: Toolchain, ask: Ask | None, config_missing: bool) -> None:
        self.is_sure = not config_missing and not toolchain.refusal  # that an unmentioned name is no macro
        self.uses_of_place = 0  # how many outcomes have depended on more than macros
        self.toolchain = toolchain
        self._ask = ask
        self._outlook = EvaluationContext(toolchain, self._feature, config_missing)
        self._tests: dict[str, list[_Verdict]] = {}
        self._includes: dict[str, list[_Verdict]] = {}

    def decide(self, directive: Branch | Include, macros: MacroTable, place: Place, budget: int) -> Outcome:
        """A test gives a bool, and a computed include the include that it stands for."""
        if isinstance(directive, Branch):
            text, memo = directive.test, self._tests
        else:
            text, memo = directive.name, self._includes
        verdicts = memo.get(text, [])
        for names, definitions, headers, outcome in verdicts:
            if list(map(macros.get, names)) == definitions and (not headers or _still_stand(headers, place)):
                self.uses_of_place += len(headers)
                return outcome
        operand = Operand(self._outlook, macros, place, directive.line, budget)
        outcome = _outcome(operand, directive)
        self.uses_of_place += len(operand.headers) + operand.is_positional
        if not operand.is_positional and budget == BUDGET:
            verdict = _Verdict(tuple(operand.names), list(operand.names.values()), operand.headers, outcome)
            memo[text] = [verdict, *verdicts[: _MOST_VERDICTS - 1]]
        return outcome

    def _feature(self, feature: Feature, place: Place) -> int | None:
        if feature in self.toolchain.features or not self._ask:
            return self.toolchain.features.get(feature)
        return self._ask(self.toolchain, feature, _likely_features(place.outline, feature.operator))


def _still_stand(headers: list[tuple[Include, bool]], place: Place) -> bool:
    return all((place.find(include) is not None) == was_there for include, was_there in headers)


def _outcome(operand: Operand, directive: Branch | Include) -> Outcome:
    try:
        if isinstance(directive, Include):
            return operand.header(directive.name)
        truth = operand.truth(directive.test)
        return ReasonKind.UNKNOWN_TEST if truth is None else truth
    except EndlessError:
        return ReasonKind.ENDLESS_MACRO
    except (MalformedError, RecursionError):
        return ReasonKind.UNKNOWN_INCLUDE if isinstance(directive, Include) else ReasonKind.UNKNOWN_TEST


def _likely_features(outline: DependencyDirectives, operator: str) -> Iterator[Feature]:
    """All that a file's tests may ask. Libraries wrap the operators in macros, so any call may be one."""
    conditionals = (step for step in all_steps([outline.block]) if isinstance(step, Conditional))
    for branch in (branch for conditional in conditionals for branch in conditional.branches):
        for name, argument in _CALL.findall(branch.test):
            if name != "defined":
                yield Feature(name if name in FEATURE_OPERATORS else operator, argument)

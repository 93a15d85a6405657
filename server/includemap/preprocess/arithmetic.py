"""The arithmetic of `#if`: 64 bits, signed or not, in which a value may also be unknown."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from includemap.preprocess.macros import MalformedError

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

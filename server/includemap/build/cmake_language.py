"""Splits a CMake script into its commands. Nothing is evaluated."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"#\[(?P<comment>=*)\[.*?\](?P=comment)\]|#[^\n]*"
    r"|\[(?P<level>=*)\[(?:\r?\n)?(?P<bracket>.*?)\](?P=level)\]"
    r'|"(?P<quoted>(?:\\.|[^"\\])*+)"'
    r"|(?P<parenthesis>[()])"
    r'|(?P<plain>(?:\\.|[^\s()#"\\])++)',
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Command(NamedTuple):
    name: str  # in lower case
    arguments: list[str]  # without quotes and escapes


def commands_in(text: str) -> Iterator[Command]:
    name, arguments, depth = "", list[str](), 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "parenthesis":
            depth = max(0, depth + (1 if token[0] == "(" else -1))
            if not depth:
                yield Command(name, arguments)
                arguments = []
        elif token.lastgroup == "bracket" and depth:
            arguments.append(token["bracket"])
        elif token.lastgroup in ("quoted", "plain") and depth:
            arguments.append(_ESCAPE.sub(lambda one: _ESCAPED.get(one[1], one[1]), token[token.lastgroup]))
        elif token.lastgroup == "plain":
            name = token[0].lower()

"""The condition under which a directive is active. It stays a tree, and `str` renders it."""

import re
from dataclasses import dataclass

_ELLIPSIS = "…"
_LONGEST_SHOWN = 200  # characters of one expression
_PRIMARY = re.compile(r"!?(?:\w+ ?\([^()]*\)|(?:defined )?\w+)")
_LOOSE_OPERATOR_OR_BRACKET = re.compile(r"[(),?]|\|\||\bor\b")


@dataclass(frozen=True, slots=True)
class Expression:
    """The operand of one `#if` or `#elif`. That of `#ifdef X` is `defined(X)`."""

    text: str

    def __str__(self) -> str:
        return self.text if len(self.text) <= _LONGEST_SHOWN else self.text[:_LONGEST_SHOWN] + _ELLIPSIS


@dataclass(frozen=True, slots=True)
class Not:
    operand: Expression

    def __str__(self) -> str:
        text = str(self.operand)
        if _PRIMARY.fullmatch(text):
            return text[1:] if text.startswith("!") else f"!{text}"
        return f"!({text})"


@dataclass(frozen=True, slots=True)
class Omitted:
    """Terms that were too many to keep."""

    def __str__(self) -> str:
        return _ELLIPSIS


Term = Expression | Not | Omitted


@dataclass(frozen=True, slots=True)
class AllOf:
    terms: tuple[Term, ...]  # outermost first

    def __str__(self) -> str:
        return " && ".join(f"({term})" if _needs_brackets(term) else str(term) for term in self.terms)


Condition = Term | AllOf


def all_of(terms: list[Term]) -> Condition | None:
    """None stands for always."""
    if len(terms) > 1:
        return AllOf(tuple(terms))
    return terms[0] if terms else None


def _needs_brackets(term: Term) -> bool:
    text = str(term)
    # Around any `||` they spare the reader from working out whether they are needed.
    if "||" in text and not text.startswith("!("):
        return True
    return isinstance(term, Expression) and (text != term.text or _binds_looser_than_and(text))


def _binds_looser_than_and(text: str) -> bool:
    depth = 0
    for token in _LOOSE_OPERATOR_OR_BRACKET.findall(text):
        if token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif depth <= 0:
            return True
    return False

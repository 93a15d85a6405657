"""The `#if` branches of a file, as the scanner opens and closes them."""

import re
from dataclasses import dataclass

from includemap.scan.conditions import Condition, Expression, Not, Omitted, Term, all_of

_CONSTANT = re.compile(r"[( ]*(!?)[( ]*(\d[\d']*|true|false)[uUlL]*[) ]*")
_NOT_DEFINED = re.compile(r"! ?defined(?: (\w+)| ?\( ?(\w+) ?\))")
# How many enclosing branches, and how many earlier ones of each, a condition names.
# Without a bound, a chain of n `#elif` would give conditions of n² terms in all.
_MOST_NAMED = 8


def undefined_macro(test: str) -> str:
    """X, if the test is `!defined(X)`."""
    match = _NOT_DEFINED.fullmatch(test)
    return match[1] or match[2] if match else ""


def _constant_value(test: str) -> bool | None:
    """The value of a test that is the same in every configuration."""
    if constant := _CONSTANT.fullmatch(test):
        return (constant[2] != "false" and constant[2].strip("0'") != "") != bool(constant[1])
    if test.startswith(("0 &&", "0&&")) and "||" not in test and "?" not in test:
        return False
    return None


@dataclass(slots=True, eq=False)
class Branch:
    parent: "Branch | None"
    line: int
    test: str  # empty for #else, and for a constant
    failed: "Branch | None"  # the nearest earlier branch of its chain that has a test
    outer: "Branch | None"  # the nearest enclosing branch that has a condition
    dead: bool  # no configuration takes it
    settled: bool  # it or an earlier branch is always taken, so later ones never are
    end: int = 0
    is_guard: bool = False

    @staticmethod
    def open(parent: "Branch | None", line: int, test: str, before: "Branch | None" = None) -> "Branch":
        """The branch for `#if test`, or for `#elif test` after `before`. `#else` has the test `1`."""
        value = _constant_value(test)
        passed = before is not None and before.settled
        failed = before and (before if before.test else before.failed)
        outer = parent and (parent if parent.test or parent.failed else parent.outer)
        dead = passed or value is False or (parent is not None and parent.dead)
        return Branch(parent, line, test if value is None else "", failed, outer, dead, passed or bool(value))

    def condition(self) -> Condition | None:
        terms: list[Term] = []  # innermost first
        branch: Branch | None = self
        for _ in range(_MOST_NAMED + 1):
            if branch is None or branch.is_guard:
                break
            terms += branch.own_terms()
            branch = branch.outer
        if branch and not branch.is_guard:
            terms.append(Omitted())
        return all_of(terms[::-1])

    def own_terms(self) -> list[Term]:
        """Last first."""
        failed: list[Term] = []
        before = self.failed
        while before and len(failed) < _MOST_NAMED:
            failed.append(Not(Expression(before.test)))
            before = before.failed
        if before:
            failed.append(Omitted())
        return [Expression(self.test), *failed] if self.test else failed

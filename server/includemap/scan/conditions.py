"""The `#if` branches of a file, and the condition that each stands under."""

import re
from dataclasses import dataclass

_CONSTANT = re.compile(r"[( ]*(!?)[( ]*(\d[\d']*|true|false)[uUlL]*[) ]*")
_NOT_DEFINED = re.compile(r"! ?defined(?: (\w+)| ?\( ?(\w+) ?\))")
_SIMPLE = re.compile(r"!?(?:\w+ ?\([^()]*\)|(?:defined )?\w+)")
_MOST_TERMS = 8
_LONGEST_TERM = 200


def constant_value(test: str) -> bool | None:
    """The value of a test that is the same in every configuration."""
    if test.startswith(("defined", "!defined")):  # most tests, and quicker told than by the pattern
        return None
    if constant := _CONSTANT.fullmatch(test):
        return (constant[2] != "false" and constant[2].strip("0'") != "") != bool(constant[1])
    if test.startswith(("0 &&", "0&&")) and "||" not in test and "?" not in test:
        return False
    return None


def negated(test: str) -> str:
    if _SIMPLE.fullmatch(test):
        return test[1:] if test.startswith("!") else f"!{test}"
    return f"!({test})"


def undefined_macro(test: str) -> str:
    """X, if the test is `!defined(X)`."""
    match = _NOT_DEFINED.fullmatch(test)
    return match[1] or match[2] if match else ""


@dataclass(slots=True, eq=False)
class Branch:
    parent: "Branch | None"
    line: int
    test: str  # empty for #else, and for a test that is always true
    failed: tuple[str, ...]  # the last tests before it in its chain
    dead: bool  # no configuration takes it
    settled: bool  # it or an earlier branch is always taken, so later ones never are
    outer: tuple["Branch", ...]  # the nearest enclosing branches that have a condition
    end: int = 0
    is_guard: bool = False

    @staticmethod
    def open(parent: "Branch | None", line: int, test: str, before: "Branch | None" = None) -> "Branch":
        """The branch for `#if test`, or for `#elif test` after `before`. `#else` has the test `1`."""
        value = constant_value(test)
        passed = before is not None and before.settled
        failed = (*before.failed, before.test)[-_MOST_TERMS:] if before else ()
        outer: tuple[Branch, ...] = ()
        if parent:
            outer = (
                (*parent.outer, parent)[-_MOST_TERMS:] if parent.test or any(parent.failed) else parent.outer
            )
        dead = passed or value is False or (parent is not None and parent.dead)
        test = test[:_LONGEST_TERM] if value is None else ""
        return Branch(parent, line, test, failed, dead, passed or value is True, outer)

    def condition(self) -> str:
        if self.is_guard:
            return ""
        terms = [
            term
            for branch in (*self.outer, self)
            if not branch.is_guard
            for term in (*(negated(test) for test in branch.failed if test), branch.test)
            if term
        ]
        if len(terms) > 1:
            terms = [f"({term})" if "||" in term and not term.startswith("!(") else term for term in terms]
        return " && ".join(terms)

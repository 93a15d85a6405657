"""Decides tests and computed includes, and remembers each result by the macros that it depended on."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from includemap.build.probes import FEATURE_ARGUMENT, FEATURE_OPERATORS
from includemap.build.toolchain import Feature, Toolchain
from includemap.preprocess.doubts import DoubtKind
from includemap.preprocess.expansion import EndlessError
from includemap.preprocess.macros import Definition, MacroTable, MalformedError
from includemap.preprocess.operands import Operand, Outlook
from includemap.preprocess.place import Place
from includemap.preprocess.steps import Branch, Conditional, Include, Outline, all_steps

BUDGET = 500_000  # tokens for one directive; the arithmetic of Boost.Preprocessor needs tens of thousands
_MOST_VERDICTS = 16  # for one text; a header that counts with macros would otherwise fill the memory
_CALL = re.compile(rf"\b(\w++)\s*+\(\s*+({FEATURE_ARGUMENT.pattern})\s*+\)", re.ASCII)

# Gives the answer to one question. The last argument is those that are likely to follow.
Ask = Callable[[Toolchain, Feature, Iterable[Feature]], int | None]
Outcome = bool | Include | DoubtKind


class _Verdict(NamedTuple):
    names: tuple[str, ...]
    definitions: list[Definition]
    headers: list[tuple[Include, bool]]
    outcome: Outcome


class Judge:
    """Serves every unit of one toolchain."""

    def __init__(self, toolchain: Toolchain, ask: Ask | None, config_missing: bool) -> None:
        self.is_sure = not config_missing and not toolchain.refusal  # that an unmentioned name is no macro
        self.uses_of_place = 0  # how many outcomes have depended on more than macros
        self.toolchain = toolchain
        self._ask = ask
        self._outlook = Outlook(toolchain, self._feature, config_missing)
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
        return DoubtKind.UNKNOWN_TEST if truth is None else truth
    except EndlessError:
        return DoubtKind.ENDLESS_MACRO
    except (MalformedError, RecursionError):
        return DoubtKind.UNKNOWN_INCLUDE if isinstance(directive, Include) else DoubtKind.UNKNOWN_TEST


def _likely_features(outline: Outline, operator: str) -> Iterator[Feature]:
    """All that a file's tests may ask. Libraries wrap the operators in macros, so any call may be one."""
    conditionals = (step for step in all_steps([outline.block]) if isinstance(step, Conditional))
    for branch in (branch for conditional in conditionals for branch in conditional.branches):
        for name, argument in _CALL.findall(branch.test):
            if name != "defined":
                yield Feature(name if name in FEATURE_OPERATORS else operator, argument)

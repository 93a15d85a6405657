"""Takes the branches of one file, and applies the definitions in them."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from includemap.build.language import Language
from includemap.preprocess.doubts import DoubtKind, Doubts
from includemap.preprocess.judge import BUDGET, Judge, Outcome
from includemap.preprocess.macros import Definition, Macros, MacroTable, Mark, is_defined, merged
from includemap.preprocess.operands import has_elifdef
from includemap.preprocess.place import Place
from includemap.preprocess.steps import (
    Block,
    Branch,
    Conditional,
    Effect,
    Include,
    Passage,
    Pragma,
    Step,
    Unsupported,
    all_steps,
)

_SMALL_BUDGET = 2_000  # once one macro has proved endless, so that each further use of it costs little
_MOST_EFFECTS = 12  # of one passage


class Judges(NamedTuple):
    usual: Judge
    wary: Judge  # for the project's own files after a missing `config.h`, which could have defined anything


class Recorder:
    """Stands in for a unit's macros, to learn what a passage reads and writes."""

    def __init__(self, macros: MacroTable) -> None:
        self.needs: Macros = {}
        self.runs: list[Macros] = []
        self._macros = macros
        self._written: set[str] = set()

    def get(self, name: str, /) -> Definition:
        definition = self._macros.get(name)
        if name not in self._written:
            self.needs[name] = definition
        return definition

    def update(self, run: Macros, /) -> None:
        self._macros.update(run)
        self._written.update(run)
        self.runs.append(run)


class Branching:
    def __init__(self, macros: MacroTable, judges: Judges, doubts: Doubts) -> None:
        self._macros = macros
        self._judges = judges
        self._doubts = doubts

    def follow(self, block: Block, place: Place) -> Iterator[Include | Pragma]:
        """Gives the steps that are taken and are the caller's to run. Adds the code lines to `place`."""
        place.lines += block.lines
        pending = [iter(block.steps)]  # and not recursion, since conditionals may nest without limit
        while pending:
            for step in pending[-1]:
                if type(step) is Include or type(step) is Pragma:
                    yield step
                elif type(step) is dict:
                    self._macros.update(step)
                elif type(step) is Passage:
                    self._pass(step, place)
                elif type(step) is Conditional and (taken := self._taken(step, place)):
                    place.lines += taken.lines
                    pending.append(iter(taken.steps))
                    break
                elif type(step) is Unsupported:
                    self._note(step, place)
            else:
                pending.pop()

    def _note(self, step: Unsupported, place: Place) -> None:
        if not (
            (step.except_in_system_header and place.system)
            or (step.except_in_assembly and self._judges.usual.toolchain.language is Language.ASSEMBLY)
        ):
            self._doubts.add(DoubtKind.UNKNOWN_DIRECTIVE, place.found.path, step.line, step.text)

    def decide(self, directive: Branch | Include, text: str, place: Place) -> Outcome:
        budget = _SMALL_BUDGET if self._doubts.macro_endless else BUDGET
        outcome = self._judge(place).decide(directive, self._macros, place, budget)
        if type(outcome) is DoubtKind:
            self._doubts.add(outcome, place.found.path, directive.line, text)
        return outcome

    def _judge(self, place: Place) -> Judge:
        return self._judges.wary if self._doubts.config_missing and not place.system else self._judges.usual

    def _pass(self, passage: Passage, place: Place) -> None:
        macros, judge = self._macros, self._judge(place)
        for judged_by, names, definitions, runs, lines, doubts in passage.effects:
            if judged_by is judge and [*map(macros.get, names)] == definitions:
                for run in runs:
                    macros.update(run)
                for doubt in doubts:
                    self._doubts.add(*doubt)
                place.lines += lines
                return
        self._record(passage, place, judge)

    def _record(self, passage: Passage, place: Place, judge: Judge) -> None:
        recorder, doubts = Recorder(self._macros), self._doubts
        lines, raised, uses_of_place = place.lines, len(doubts.raised), judge.uses_of_place
        # A passage has no step to give, so this runs it to its end.
        next(Branching(recorder, self._judges, doubts).follow(passage.block, place), None)
        if judge.uses_of_place == uses_of_place and not doubts.macro_endless:
            names, definitions = tuple(recorder.needs), list(recorder.needs.values())
            effect = Effect(
                judge, names, definitions, recorder.runs, place.lines - lines, doubts.raised[raised:]
            )
            passage.effects = (effect, *passage.effects[: _MOST_EFFECTS - 1])

    def _taken(self, conditional: Conditional, place: Place) -> Block | None:
        possible: list[Block] = []
        last = conditional.otherwise
        for branch in conditional.branches:
            outcome = self._test(branch, place)
            if outcome is True:
                last = branch.block
                break
            if outcome is not False:
                possible.append(branch.block)
        if not possible:
            return last
        blocks = (*possible, last or Block(0, ()))
        return Block(sum(block.lines for block in blocks), self._each_of(blocks))

    def _test(self, branch: Branch, place: Place) -> Outcome:
        if branch.macro:
            definition = self._macros.get(branch.macro)
            if type(definition) is str:
                return branch.if_defined
            if branch.is_guard:
                return definition is None or not is_defined(definition)
            if definition is Mark.UNDEFINED or (definition is None and self._judge(place).is_sure):
                return not branch.if_defined
        if branch.is_elifdef and not (is_known := has_elifdef(self._judges.usual.toolchain)):
            # In a branch that it skips, a compiler passes over a directive that it does not know.
            if is_known is False or self.decide(branch, branch.test, place) is False:
                return False
            self._doubts.add(DoubtKind.UNKNOWN_TEST, place.found.path, branch.line, branch.test)
            return DoubtKind.UNKNOWN_TEST
        return self.decide(branch, branch.test, place)

    def _each_of(self, blocks: tuple[Block, ...]) -> Iterator[Step]:
        """Runs each from the same macros, and leaves in doubt those that they disagree on.

        A header that one of them includes is taken as read, so that its guard still holds.
        """
        macros = self._macros
        changed = [
            {name for step in all_steps([one]) if type(step) is dict for name in step} for one in blocks
        ]
        changes = Counter(chain.from_iterable(changed))
        before = {name: macros.get(name) for name in changes}
        outcomes = {name: {before[name]} if changes[name] < len(blocks) else set() for name in changes}
        self._doubts.open_tests += 1
        for block, names in zip(blocks, changed, strict=True):
            yield from block.steps
            for name in names:
                outcomes[name].add(macros.get(name))
            yield {name: before[name] for name in names}
        self._doubts.open_tests -= 1
        yield {name: merged(seen) for name, seen in outcomes.items()}

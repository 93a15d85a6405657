"""Tries a plan on the private copy, and takes out of it what changes the code, warns or does not build."""

import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from includemap.refactor.speedup.batching import Batcher
from includemap.refactor.speedup.plan import Batch, Plan, Precompiled, Unit
from includemap.refactor.speedup.precompiling import only_standard, worth_precompiling
from includemap.refactor.speedup.project import BuildError, Measured, Project, children_seconds
from includemap.refactor.verifier.comparer import Comparer, Mismatch, blamed
from includemap.refactor.verifier.compiler_pool import CompilerMessage, messages_in
from includemap.vfs.messages import some
from includemap.vfs.paths import name_of

# In clean builds. Past this, what fails is dropped and not tried in another form, so that a run stays within 8.
_BUDGET = 6.7
_LEAST_BUDGET_SECONDS = 10
_MOST_REGROUPINGS = 2

_Faults = Mapping[Unit, Sequence[Mismatch]]


class Trial(NamedTuple):
    plan: Plan
    measured: Measured


class Prover:
    def __init__(
        self, project: Project, comparer: Comparer, batcher: Batcher, before: Measured, targets: Sequence[str]
    ) -> None:
        """`before` is the build as it is, which has just ended. `targets` are those to build; empty for all."""
        self.originals = {(unit.target, unit.source): unit for unit in before.units}
        self.notes: list[str] = []  # why steps were dropped
        self._project = project
        self._comparer = comparer
        self._batcher = batcher
        self._before = before
        self._chosen = targets
        self._began = children_seconds() + time.process_time() - before.total.cpu
        self._regroupings = 0

    def settle(self, plan: Plan, is_unity: bool) -> Trial | None:
        """Mends the plan until it is proven, and builds without a new warning."""
        what = "a unity build" if is_unity else "precompiled headers"
        while plan.batches if is_unity else plan.precompiled:
            try:
                changed = list(filter(self.is_changed, self._project.configure(plan, is_unity)))
            except BuildError as error:
                self.notes.append(
                    f"The project does not configure with {what}: {self._project.first_error(error.output)}"
                )
                return None
            if not (faults := self._mismatches(changed)):
                try:
                    measured = self._project.build(f"Building with {what}", self._chosen)
                    if not (faults := self._new_warnings(changed, measured.output)):
                        return Trial(plan, measured)
                except BuildError as error:
                    faults = self._build_faults(changed, error.output)
                if self._spent() > _BUDGET:
                    faults = {}
            mended = self._mend_batches(plan, faults) if is_unity else self._mend_headers(plan, faults)
            if mended == plan:
                self.notes.append(f"The project does not build cleanly with {what}, so there is none")
                return None
            plan = mended
        return None

    def is_changed(self, unit: Unit) -> bool:
        original = self.originals.get((unit.target, unit.source))
        return original is not None and unit.compilation[1:] != original.compilation[1:]

    def leaving_out(self, step: Precompiled, reasons: Mapping[str, str]) -> Precompiled | None:
        if not reasons:
            return step
        fewer = step.without(reasons)
        can_skip = self._project.skips_sources and not step.extends
        if can_skip and reasons.keys() <= set(step.sources) and worth_precompiling(len(fewer.sources)):
            return fewer
        source, why = next(iter(reasons.items()))
        self.notes.append(
            f"{some(list(step.targets))} gets no precompiled header: {source or 'with one'}: {why}"
        )
        return None

    def with_batches(self, plan: Plan, batches: Sequence[Batch]) -> Plan:
        """A precompiled header stays if enough units remain, and every batch may read it."""
        steps = []
        for step in plan.precompiled:
            own = [one.sources for one in batches if set(one.targets) & set(step.targets)]
            batched = {source for sources in own for source in sources}
            units = len(own) + len(set(step.sources) - batched)
            pays = batched <= set(step.sources) and worth_precompiling(units - 1)
            steps.append(replace(step, in_unity=not own or pays))
        return Plan(tuple(steps), tuple(batches))

    def _mismatches(self, changed: list[Unit]) -> _Faults:
        originals = {
            unit: [self.originals[unit.target, source].compilation for source in unit.compilation.sources]
            for unit in changed
        }
        if unknown := [unit for unit in changed if not all(map(self._comparer.code_of, originals[unit]))]:
            return {unit: [Mismatch(unit.source, "its code cannot be compared")] for unit in unknown}
        found = self._comparer.mismatches({unit.compilation: own for unit, own in originals.items()})
        return {unit: found[unit.compilation] for unit in changed if unit.compilation in found}

    def _new_warnings(self, changed: list[Unit], output: str) -> _Faults:
        """Those that only an optimiser gives. Under -Werror one would break the build."""
        folder = self._project.build_folder
        known = {one.identity for one in messages_in(self._before.output, folder, "warning")}
        new = [one for one in messages_in(output, folder, "warning") if one.identity not in known]
        return self._blame(changed, new, output, "it gets a new warning")

    def _build_faults(self, changed: list[Unit], output: str) -> _Faults:
        errors = messages_in(output, self._project.build_folder, "error")
        reason = f"the build fails: {self._project.first_error(output)}"
        complaints = "\n".join(line for line in output.split("\n") if not re.match(r"\[|: &&|.* -o ", line))
        named = [unit for unit in changed if name_of(unit.command.unit) in complaints]
        return self._blame(changed, errors, output, "it does not compile") or {
            unit: [Mismatch("", reason)] for unit in named or changed
        }

    def _blame(
        self, changed: list[Unit], messages: Sequence[CompilerMessage], output: str, what: str
    ) -> _Faults:
        faults: dict[Unit, list[Mismatch]] = defaultdict(list)
        for message in messages:
            files = {message.file, *message.context}
            before = output.partition(message.message)[0]
            # A message in a header follows the chain of includes that led there.
            last = max(changed, key=lambda unit: before.rfind(f"{name_of(unit.command.unit)}:"), default=None)
            in_chain = [last] if last and f"{name_of(last.command.unit)}:" in before else []
            for unit in [one for one in changed if files & set(one.compilation.sources)] or in_chain:
                faults[unit] += blamed(unit.compilation, [message], output, what)
        return faults

    def _mend_headers(self, plan: Plan, faults: _Faults) -> Plan:
        steps: list[Precompiled | None] = []
        for step in plan.precompiled:
            # CMake's mark that a source skips the header holds for every target that compiles it.
            own = {
                source: why
                for unit, found in faults.items()
                if unit.target in step.targets or unit.source in step.excluded
                for source, why in found
            }
            standard = only_standard(step)
            is_general = "" in own or 2 * len(own) > len(step.sources)
            if is_general and standard.headers and standard != step and self._spent() < _BUDGET - 2:
                steps.append(standard)
            else:
                steps.append(self.leaving_out(step, own))
        return Plan(tuple(filter(None, steps)))

    def _mend_batches(self, plan: Plan, faults: _Faults) -> Plan:
        """The sources that fail leave their batches, and get another try together."""
        reasons: dict[str, str] = {}
        may_retry = self._spent() < _BUDGET
        for unit, found in faults.items():
            for source, why in found:
                whole = unit.compilation.sources
                reasons |= dict.fromkeys([source] if source and may_retry else whole, f"in a batch, {why}")
        self._batcher.excluded |= reasons
        batches: list[Batch] = []
        leaving: list[str] = []
        for batch in plan.batches:
            staying = tuple(one for one in batch.sources if one not in reasons)
            batches += [batch._replace(sources=staying)] if len(staying) > 1 else []
            leaving += [one for one in batch.sources if one in reasons] if staying else []
        self._regroupings += 1
        if may_retry and self._regroupings <= _MOST_REGROUPINGS:
            batches += self._batcher.grouped(leaving)
        return self.with_batches(plan, batches)

    def _spent(self) -> float:
        """In clean builds."""
        seconds = children_seconds() + time.process_time() - self._began
        return seconds / max(self._before.total.cpu, _LEAST_BUDGET_SECONDS / _BUDGET)

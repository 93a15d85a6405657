"""Decides whether edited texts leave the build as it was. It knows nothing of how they were proposed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from enum import Enum
from typing import NamedTuple

from includemap.base.progress import Progress
from includemap.build.command import CompileCommand
from includemap.trim.build_reader import BuildReader, Draft, Reading
from includemap.trim.proof.compiler_messages import Complaint
from includemap.trim.proof.compiler_pool import CompilerPool, Result
from includemap.trim.proof.debug_switches import DebugSwitches
from includemap.trim.proof.machine_code import STREAM_SETUP, differences, readable
from includemap.trim.proof.proof_command import Check

_TEMPORARY = re.compile(r"\bD\.\d+")  # GCC numbers these by all that it has read


class Fault(Enum):
    """Each value says what becomes of the file that was compiled."""

    ERROR = "no longer compiles"
    WARNING = "gets a new warning"
    BRANCH = "takes another #if branch"
    CODE = "compiles to other code"
    STREAMS = "no longer sets up the standard streams for its static initialisers"
    SYMBOL = "may no longer link"


class Failure(NamedTuple):
    check: Check
    fault: Fault
    complaint: Complaint


class Prover:
    def __init__(
        self,
        reader: BuildReader,
        pool: CompilerPool,
        readings: Mapping[CompileCommand, Reading],
        progress: Progress,
    ) -> None:
        self.broken: dict[CompileCommand, Complaint] = {}  # those that fail before any edit
        self.lines: dict[CompileCommand, int] = {}  # what each unit of the last proof read
        self._pool = pool
        self._readings = readings
        self._progress = progress
        self._switches = DebugSwitches(reader)
        self._flipped: dict[CompileCommand, Check] = {}
        self._before: dict[Check, Result] = {}
        self._suspects: list[Check] = []  # those that have failed, the latest first

    def survey(self, commands: Iterable[CompileCommand]) -> bool:
        """Compiles units as they are. Gives whether one turned out to be broken."""
        broken = len(self.broken)
        for result in self._as_they_are(map(Check, commands)):
            if result.verdict.error:
                self.broken[result.check.command] = result.verdict.error
        return len(self.broken) > broken

    def _as_they_are(self, checks: Iterable[Check]) -> list[Result]:
        checks = list(checks)
        new = [one for one in dict.fromkeys(checks) if one not in self._before]
        for done, result in enumerate(self._pool.run(new, {}), 1):
            self._progress("Compiling as it is", done, len(new))
            self._before[result.check] = result
        return [self._before[one] for one in checks]

    def _other_configurations(self, units: Iterable[CompileCommand]) -> list[Check]:
        """For each, the first that compiles. If none does, the last, which may then gain no new error."""
        units = list(units)
        ways = {
            one: self._switches.flipped(one, self._readings[one].sizes)
            for one in units
            if one not in self._flipped
        }
        while ways:
            results = self._as_they_are(own.pop(0) for own in ways.values())
            for unit, result in zip(list(ways), results, strict=True):
                if not result.verdict.error or not ways[unit]:
                    self._flipped[unit] = result.check
                    del ways[unit]
        return [self._flipped[one] for one in units]

    def first_failure(
        self, draft: Draft, units: Collection[CompileCommand], headers: Iterable[Check]
    ) -> Failure | None:
        """The units must have been surveyed. What is likeliest to fail, or quickest, is tried first."""
        checks = [*headers, *self._other_configurations(units), *map(Check, units)]
        places = {check: at for at, check in enumerate(self._suspects)}
        checks.sort(key=lambda one: (places.get(one, len(places)), one.file not in draft))
        self.lines = {}
        failure = self.failure_among(checks, draft)
        if failure:
            self._suspects = list(dict.fromkeys([failure.check, *self._suspects]))
        return failure

    def failure_among(self, checks: Sequence[Check], draft: Draft) -> Failure | None:
        pending = dict.fromkeys(one for one in checks if not self._is_excused(one))
        lost: dict[Check, frozenset[str]] = {}
        while True:
            failure = None
            with closing(self._pool.run(list(pending), draft)) as results:
                for result in results:
                    del pending[result.check]
                    self._progress("Proving", len(checks) - len(pending), len(checks))
                    if failure := self._failure(result):
                        break
                    if not result.check.header:
                        before = self._before[result.check].verdict.code
                        lost[result.check] = before.defined - result.verdict.code.defined
            if not failure:
                return self._unresolved(lost)
            self._as_they_are([failure.check])
            if not self._is_excused(failure.check):
                return self._in_the_builds_own_flags(failure, draft)

    def _is_excused(self, check: Check) -> bool:
        """A header that did not compile alone before need not do so now."""
        error = self._before[check].verdict.error if check.header and check in self._before else None
        return bool(error and error.file)

    def _in_the_builds_own_flags(self, failure: Failure, draft: Draft) -> Failure:
        """Blames the other configuration only if the build's own passes."""
        units = [unit for unit, check in self._flipped.items() if check == failure.check]
        for result in list(self._pool.run(map(Check, units[:1]), draft)):
            return self._failure(result) or failure
        return failure

    def _failure(self, result: Result) -> Failure | None:
        check, reading, after = result
        if check.header:
            return Failure(check, Fault.ERROR, after.error) if after.error else None
        _, was, before = self._before[check]
        if error := _new(before.errors, after.errors) or (
            after.error and not after.error.file and after.error
        ):
            return Failure(check, Fault.ERROR, error)
        if not check.flipped:
            self.lines[check.command] = reading.lines
        if warning := _new(before.warnings, after.warnings):
            return Failure(check, Fault.WARNING, warning)
        if files := [
            file for file, _ in was.arms ^ reading.arms if file in reading.sizes and file in was.sizes
        ]:
            return Failure(check, Fault.BRANCH, Complaint("a macro that it tests has changed", min(files)))
        if before.error:
            return None
        changed = differences(before.code, after.code)
        if STREAM_SETUP in changed:
            return Failure(check, Fault.STREAMS, Complaint(""))
        if changed:
            return Failure(check, Fault.CODE, Complaint(f"in {readable(changed[0])}"))
        if needed := after.code.undefined - before.code.undefined:
            return Failure(check, Fault.SYMBOL, Complaint(f"it now needs {readable(min(needed))}"))
        return None

    def _unresolved(self, lost: Mapping[Check, frozenset[str]]) -> Failure | None:
        """A weak symbol that a unit no longer emits may be the only definition that another object links to.

        The database does not say which objects are linked together, so none may refer to it without a copy.
        """
        if not any(lost.values()):
            return None
        others = [*map(Check, self._readings), *self._flipped.values()]
        for other, _, verdict in self._as_they_are(others):
            for check, symbols in lost.items():
                if needed := symbols & verdict.code.undefined:
                    message = f"it defined {readable(min(needed))}, which this file needs"
                    return Failure(check, Fault.SYMBOL, Complaint(message, other.file))
        return None


def _new(before: Sequence[Complaint], after: Sequence[Complaint]) -> Complaint | None:
    """One that is given more often than it was. Lines are ignored, as they may have shifted."""
    known = Counter((one.file, _TEMPORARY.sub("", one.message)) for one in before)
    for one in after:
        key = (one.file, _TEMPORARY.sub("", one.message))
        known[key] -= 1
        if known[key] < 0:
            return one
    return None

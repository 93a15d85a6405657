"""Decides whether a draft leaves the build as it was."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from enum import Enum
from typing import NamedTuple

from includemap.base.progress import Progress
from includemap.build.command import CompileCommand
from includemap.trim.build_reader import Draft, Reading
from includemap.trim.proof.compiler_messages import Complaint
from includemap.trim.proof.compiler_pool import CompilerPool, Result, Verdict
from includemap.trim.proof.machine_code import STREAM_SETUP, differences, readable
from includemap.trim.proof.proof_command import Check, optimises


class Fault(Enum):
    """Each value says what becomes of the file that was compiled."""

    ERROR = "no longer compiles"
    WARNING = "gets a new warning"
    BRANCH = "takes another #if branch"
    CODE = "compiles to other code"
    STREAMS = "no longer sets up the standard streams for its static initialisers"


class Failure(NamedTuple):
    check: Check
    fault: Fault
    complaint: Complaint


class Prover:
    def __init__(
        self, pool: CompilerPool, readings: Mapping[CompileCommand, Reading], progress: Progress
    ) -> None:
        self.broken: dict[CompileCommand, Complaint] = {}  # those that fail before any edit
        self.lines: dict[CompileCommand, int] = {}  # what each unit of the last proof read
        self._pool = pool
        self._readings = readings
        self._progress = progress
        self._checks: dict[CompileCommand, Check] = {}
        self._before: dict[Check, Verdict] = {}
        self._suspects: list[Check] = []  # those that have failed, the latest first

    def survey(self, commands: Iterable[CompileCommand]) -> bool:
        """Compiles units as they are. Gives whether one turned out to be broken."""
        broken = len(self.broken)
        pending = [Check(one) for one in commands if one not in self._checks and one not in self.broken]
        while pending:
            checks, pending = pending, []
            for done, (check, _, verdict) in enumerate(self._pool.run(checks, {}), 1):
                self._progress("Compiling as it is", done, len(checks))
                if not verdict.error:
                    self._checks[check.command], self._before[check] = check, verdict
                elif optimises(check.command) and not check.optimised:
                    pending.append(check._replace(optimised=True))
                else:
                    self.broken[check.command] = verdict.error
        return len(self.broken) > broken

    def first_failure(
        self, draft: Draft, units: Collection[CompileCommand], headers: Iterable[Check]
    ) -> Failure | None:
        """The units must have been surveyed. What is likeliest to fail is tried first."""
        checks = [*headers, *map(self._checks.__getitem__, units)]
        places = {check: at for at, check in enumerate(self._suspects)}
        checks.sort(key=lambda one: (places.get(one, len(places)), one.file not in draft))
        self.lines = {}
        failure = self.failure_among(checks, draft)
        if failure:
            self._suspects = list(dict.fromkeys([failure.check, *self._suspects]))
        return failure

    def failure_among(self, checks: Sequence[Check], draft: Draft) -> Failure | None:
        """A header that did not compile alone before need not do so now."""
        pending = dict.fromkeys(
            one for one in checks if one not in self._before or not self._before[one].error
        )
        while True:
            failure = None
            with closing(self._pool.run(list(pending), draft)) as results:
                for result in results:
                    del pending[result.check]
                    self._progress("Proving", len(checks) - len(pending), len(checks))
                    if failure := self._failure(result):
                        break
            if not failure or not failure.check.header or self._compiled_alone(failure.check):
                return failure

    def _compiled_alone(self, check: Check) -> bool:
        if check not in self._before:
            [result] = self._pool.run([check], {})
            self._before[check] = result.verdict
        return not self._before[check].error

    def _failure(self, result: Result) -> Failure | None:
        check, reading, after = result
        if after.error:
            return Failure(check, Fault.ERROR, after.error)
        if check.header:
            return None
        self.lines[check.command], before = reading.lines, self._before[check]
        known = {(one.file, one.message) for one in before.warnings}
        if new := [one for one in after.warnings if (one.file, one.message) not in known]:
            return Failure(check, Fault.WARNING, new[0])
        was = self._readings[check.command]
        if files := [
            file for file, _ in was.arms ^ reading.arms if file in reading.sizes and file in was.sizes
        ]:
            return Failure(check, Fault.BRANCH, Complaint("a macro that it tests has changed", min(files)))
        changed = differences(before.code, after.code)
        if STREAM_SETUP in changed:
            return Failure(check, Fault.STREAMS, Complaint(""))
        return Failure(check, Fault.CODE, Complaint(f"in {readable(changed[0])}")) if changed else None

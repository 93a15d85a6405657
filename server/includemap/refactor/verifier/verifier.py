"""Decides whether edited texts leave the build as it was. It knows nothing of how they were proposed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from enum import Enum
from operator import attrgetter
from typing import NamedTuple, TypeVar

from includemap.build.command import CompileCommand
from includemap.build.flag_table import PRECOMPILED, Kind, Option
from includemap.build.flags import FlagReader, options_of
from includemap.checks.finding import Finding
from includemap.checks.runner import FILE_CODES, check_file, check_settings
from includemap.cpp.scanner import scan, scan_file
from includemap.cpp.source_text import directives_in, tested_in
from includemap.index.linker import next_index
from includemap.index.resolver import Resolver
from includemap.index.snapshot import Index
from includemap.refactor.verifier.build_reader import BuildReader, Draft, UnitFiles
from includemap.refactor.verifier.compiler_pool import CompilerMessage, CompilerPool, Result
from includemap.refactor.verifier.machine_code import STREAM_SETUP, differences, readable
from includemap.refactor.verifier.private_copy import Check
from includemap.vfs.changes import Difference
from includemap.vfs.containers import Memo
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import Progress
from includemap.vfs.paths import name_of

_SWITCH = re.compile(
    r"(?!HAVE_|HAS_|_GLIBCXX|_LIBCPP|__)(?:\w*_)?(?:N?DEBUG|DBG|DCHECK|ASSERT(?:IONS?|S)?)(?:_\w*)?"
)
_DEFINITION = re.compile(r"\s*(\w+)(.*)", re.DOTALL)

# Any edit of an include outdates the docs, and a heavy include is a cost, which the edits lower in all.
_COMPARED_CODES = [code for code in FILE_CODES if code not in ("stale-docs", "heavy-include")]

_IDENTITY = attrgetter("identity")
_Item = TypeVar("_Item")


class DebugSwitches:
    """The other configuration of a unit. Most people have one compilation database, and ship two builds."""

    def __init__(self, reader: BuildReader) -> None:
        self._reader = reader
        self._precompiled = set(map(name_of, reader.precompiled.values()))
        self._flags = FlagReader(DISK)
        self._tested: Memo[set[str]] = Memo(
            lambda file: set(filter(_SWITCH.fullmatch, tested_in(reader.code[file])))
        )
        self._fixed: Memo[set[str]] = Memo(self._find_fixed)

    def flipped(self, command: CompileCommand, files: Iterable[str]) -> list[Check]:
        """Commands to try in turn for a unit that reads these files, since one may never have compiled.

        The first flips every debug switch and does without the precompiled header. All but the last are at
        `-O0`, which is quick and keeps the code that an optimiser would drop.
        """
        files = [file for file in files if not self._reader.is_system(file)]
        fixed = {name for file in files for name in self._fixed[file]}
        switches = {name for file in files for name in self._tested[file]} - fixed
        switches.update(name for name, _ in command.macros if _SWITCH.fullmatch(name))
        checks = (
            self._check(command, sorted({*switches, "NDEBUG"}), ["-O0"], keeps_precompiled=False),
            self._check(command, ["NDEBUG"], ["-O0"], keeps_precompiled=True),
            self._check(command, ["NDEBUG"], [], keeps_precompiled=True),
        )
        return list(dict.fromkeys(checks))

    def _check(
        self, command: CompileCommand, names: list[str], more: list[str], keeps_precompiled: bool
    ) -> Check:
        values = dict(command.macros)
        flips = [f"-D{name}" if values.get(name) in (None, "0") else f"-U{name}" for name in names]
        if values.get("NDEBUG") == "0":  # it is tested with #ifdef
            flips[names.index("NDEBUG")] = "-UNDEBUG"
        kept = list(self._kept(command, names, keeps_precompiled))
        more = more if any(one.kind is Kind.OPTIMIZATION for one in kept) else []
        words = [*command.launcher, *filter(None, [command.driver])]
        words += [*(word for one in kept for word in one.words), *flips, *more]
        return Check(self._flags.command(command.unit, command.directory, words), flipped=" ".join(flips))

    def _kept(self, command: CompileCommand, names: list[str], keeps_precompiled: bool) -> Iterator[Option]:
        for option in options_of(command):
            is_switch = (
                option.kind in (Kind.DEFINE, Kind.UNDEFINE) and option.value.partition("=")[0] in names
            )
            is_precompiled = option.kind in PRECOMPILED or (
                option.kind is Kind.FORCED and name_of(option.value) in self._precompiled
            )
            if not is_switch and (keeps_precompiled or not is_precompiled):
                yield option

    def _find_fixed(self, file: str) -> set[str]:
        """The macros that it defines, such as its guard, but for switches that it turns off by default."""
        operands = (
            operand for keyword, operand, _ in directives_in(self._reader.code[file]) if keyword == "define"
        )
        return {one[1] for one in map(_DEFINITION.match, operands) if one and one[2].strip() != "0"}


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
    diagnostic: CompilerMessage


class Verifier:
    def __init__(
        self,
        reader: BuildReader,
        pool: CompilerPool,
        unit_files: Mapping[CompileCommand, UnitFiles],
        progress: Progress,
    ) -> None:
        self.broken: dict[CompileCommand, CompilerMessage] = {}  # those that fail before any edit
        self.lines: dict[CompileCommand, int] = {}  # what each unit of the last proof read
        self._pool = pool
        self._unit_files = unit_files
        self._progress = progress
        self._switches = DebugSwitches(reader)
        self._flipped: dict[CompileCommand, Check] = {}
        self._before: dict[Check, Result] = {}
        self._suspects: list[Check] = []  # those that have failed, the latest first

    def compile_unedited(self, commands: Iterable[CompileCommand]) -> bool:
        """Compiles units as they are. Gives whether one turned out to be broken."""
        broken = len(self.broken)
        for result in self._unedited(map(Check, commands)):
            if result.verdict.error:
                self.broken[result.check.command] = result.verdict.error
        return len(self.broken) > broken

    def _unedited(self, checks: Iterable[Check]) -> list[Result]:
        checks = list(checks)
        new = [one for one in dict.fromkeys(checks) if one not in self._before]
        for done, result in enumerate(self._pool.run(new, {}), 1):
            self._progress("Compiling the unedited files", done, len(new))
            self._before[result.check] = result
        return [self._before[one] for one in checks]

    def _other_configurations(self, units: Iterable[CompileCommand]) -> list[Check]:
        """For each, the first that compiles. If none does, the last, which may then gain no new error."""
        units = list(units)
        ways = {
            one: self._switches.flipped(one, self._unit_files[one].sizes)
            for one in units
            if one not in self._flipped
        }
        while ways:
            results = self._unedited(own.pop(0) for own in ways.values())
            for unit, result in zip(list(ways), results, strict=True):
                if not result.verdict.error or not ways[unit]:
                    self._flipped[unit] = result.check
                    del ways[unit]
        return [self._flipped[one] for one in units]

    def first_failure(
        self, draft: Draft, units: Collection[CompileCommand], headers: Iterable[Check]
    ) -> Failure | None:
        """`compile_unedited` must have seen the units. What is likeliest to fail, or quickest, is tried first."""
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
            self._unedited([failure.check])
            if not self._is_excused(failure.check):
                return self._in_the_builds_own_flags(failure, draft)

    def _is_excused(self, check: Check) -> bool:
        """A header that did not compile alone before need not do so now."""
        error = self._before[check].verdict.error if check.header and check in self._before else None
        return bool(error and error.file)

    def _in_the_builds_own_flags(self, failure: Failure, draft: Draft) -> Failure:
        """Blames the other configuration only if the build's own passes."""
        units = [unit for unit, check in self._flipped.items() if check == failure.check]
        results = list(self._pool.run(map(Check, units[:1]), draft))
        return (self._failure(results[0]) if results else None) or failure

    def _failure(self, result: Result) -> Failure | None:
        check, preprocessed, after = result
        if check.header:
            return Failure(check, Fault.ERROR, after.error) if after.error else None
        _, was, before = self._before[check]
        unplaced = after.error if after.error and not after.error.file else None  # may be the machine's
        if error := _first_new(before.errors, after.errors, _IDENTITY) or unplaced:
            return Failure(check, Fault.ERROR, error)
        if not check.flipped:
            self.lines[check.command] = preprocessed.lines
        if warning := _first_new(before.warnings, after.warnings, _IDENTITY):
            return Failure(check, Fault.WARNING, warning)
        branching = {file for file, _ in was.branches ^ preprocessed.branches}
        if files := branching & was.sizes.keys() & preprocessed.sizes.keys():
            return Failure(
                check, Fault.BRANCH, CompilerMessage("a macro that it tests has changed", min(files))
            )
        if before.error:
            return None
        changed = differences(before.code, after.code)
        if STREAM_SETUP in changed:
            return Failure(check, Fault.STREAMS, CompilerMessage(""))
        if changed:
            return Failure(check, Fault.CODE, CompilerMessage(f"in {readable(changed[0])}"))
        if needed := after.code.undefined - before.code.undefined:
            return Failure(check, Fault.SYMBOL, CompilerMessage(f"it now needs {readable(min(needed))}"))
        return None

    def _unresolved(self, lost: Mapping[Check, frozenset[str]]) -> Failure | None:
        """A weak symbol that a unit no longer emits may be the only definition that another object links to.

        The database does not say which objects are linked together, so none may refer to it without a copy.
        """
        if not any(lost.values()):
            return None
        others = [*map(Check, self._unit_files), *self._flipped.values()]
        for other, _, verdict in self._unedited(others):
            for check, symbols in lost.items():
                if needed := symbols & verdict.code.undefined:
                    message = f"it defined {readable(min(needed))}, which this file needs"
                    return Failure(check, Fault.SYMBOL, CompilerMessage(message, other.file))
        return None


def _first_new(
    before: Iterable[_Item], after: Iterable[_Item], key: Callable[[_Item], object]
) -> _Item | None:
    """One that is given more often than it was."""
    known = Counter(map(key, before))
    for one in after:
        known[key(one)] -= 1
        if known[key(one)] < 0:
            return one
    return None


def new_finding(index: Index, texts: Draft) -> Finding | None:
    """One that `includemap check` would report only after the edits, such as a broken rule."""
    workspace = index.workspace
    buffers = {
        **index.inputs.buffers,
        **{file: scan(text, not is_unit(file)) for file, text in texts.items()},
    }
    resolver = Resolver(workspace.table, workspace.rules, DISK)
    edited = next_index(
        index,
        workspace,
        buffers,
        index.inputs.computed_targets,
        Difference(),
        resolver,
        lambda file: index.scans.get(file) or scan_file(DISK, file)[0],
    )
    # A rule against cycles may blame any file for one.
    has_rules = any(root.settings.rules for root in index.roots)
    files = sorted(index.graph.includes if has_rules else {*texts, *index.graph.dependents(texts)})
    return _first_new(
        _findings(index, files), _findings(edited, files), attrgetter("place.file", "code", "subject")
    )


def _findings(index: Index, files: Iterable[str]) -> Iterator[Finding]:
    yield from (finding for root in index.roots for finding in check_settings(index, root))
    yield from (finding for file in files for finding in check_file(index, file, _COMPARED_CODES))

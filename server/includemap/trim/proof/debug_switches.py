"""The other configuration of a unit. Most people have one compilation database, and ship two builds."""

import re
from collections.abc import Iterable, Iterator

from includemap.base.disk import DISK
from includemap.base.paths import name_of
from includemap.build.command import CompileCommand
from includemap.build.flag_table import PRECOMPILED, Kind, Option
from includemap.build.flags import FlagReader, options_of
from includemap.preprocess.header_search import Memo
from includemap.trim.build_reader import BuildReader
from includemap.trim.proof.proof_command import Check
from includemap.trim.source_text import directives_in, tested_in

_SWITCH = re.compile(
    r"(?!HAVE_|HAS_|_GLIBCXX|_LIBCPP|__)(?:\w*_)?(?:N?DEBUG|DBG|DCHECK|ASSERT(?:IONS?|S)?)(?:_\w*)?"
)
_DEFINITION = re.compile(r"\s*(\w+)(.*)", re.DOTALL)


class DebugSwitches:
    def __init__(self, reader: BuildReader) -> None:
        self._reader = reader
        self._precompiled = set(map(name_of, reader.precompiled.values()))
        self._flags = FlagReader(DISK)
        self._tested: Memo[set[str]] = Memo(
            lambda file: set(filter(_SWITCH.fullmatch, tested_in(reader.code[file])))
        )
        self._fixed: Memo[set[str]] = Memo(self._find_fixed)

    def flipped(self, command: CompileCommand, files: Iterable[str]) -> list[Check]:
        """Ways to compile a unit that reads these files, boldest first, since the bolder may never have compiled.

        The boldest flips every debug switch and does without the precompiled header. All but the last are at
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

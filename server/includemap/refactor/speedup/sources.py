"""What the text of each unit says, in every `#if` branch that some build on this system may take.

The proof sees only the branches that one compiler takes under one set of options. These facts guard the others.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from includemap.cpp.scan import Directive
from includemap.cpp.scanner import scan
from includemap.cpp.source_text import WORD, branches_in, directives_in, tested_in, without_branches
from includemap.refactor.speedup.plan import Unit
from includemap.refactor.verifier.build_reader import BuildReader, UnitFiles
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_unit

_SYSTEM_MACRO = re.compile(
    r"_*(?:WIN(?:32|64)|MSC_VER|MINGW\d\d|CYGWIN|APPLE|\w*BSD|DragonFly|sun|AIX|MVS|linux|ANDROID|EMSCRIPTEN"
    r"|BORLANDC|HAIKU|QNX\w*|Fuchsia)_*"
)


class MacroDirective(NamedTuple):
    line: int
    name: str
    definition: str | None  # None for an #undef


class EarlyMacro(NamedTuple):
    """One that the project sets before a header that tests it."""

    name: str
    definition: str | None
    set_in: str
    header: str


class Sources:
    def __init__(self, reader: BuildReader, is_own: Callable[[str], bool]) -> None:
        self.reader = reader
        self.is_own = is_own
        self.code: Memo[str] = Memo(self._code)
        self.words: Memo[frozenset[str]] = Memo(lambda file: frozenset(WORD.findall(self.code[file])))
        self.tested: Memo[set[str]] = Memo(lambda file: tested_in(self.code[file]))
        self.macros: Memo[list[MacroDirective]] = Memo(lambda file: list(self._macros(file)))
        self.includes: Memo[dict[int, Directive]] = Memo(
            lambda file: {one.line: one for one in scan(reader.texts[file], not is_unit(file)).directives()}
        )
        self.files: Callable[[Unit], UnitFiles] = cache(self._read)
        self.early_macros: Callable[[Unit], list[EarlyMacro]] = cache(lambda unit: list(self._early(unit)))
        self._predefined: set[str] = set()

    def own_files(self, unit: Unit) -> list[str]:
        return list(filter(self.is_own, self.files(unit).sizes))

    def _read(self, unit: Unit) -> UnitFiles:
        macros = self.reader.toolchains.of(unit.command).macros
        self._predefined.update(name.strip("_") for name in macros if _SYSTEM_MACRO.fullmatch(name))
        return self.reader.read(unit.command)

    def _code(self, file: str) -> str:
        """Without the branches for other systems, on which the patch does nothing."""
        code = self.reader.code[file]
        if not self.is_own(file):
            return code
        conditions = {rows.stop: (keyword, operand) for keyword, operand, rows in directives_in(code)}
        foreign = (one for one in branches_in(code) if self._needs_other_system(*conditions[one.start]))
        return without_branches(code, foreign)

    def _needs_other_system(self, keyword: str, condition: str) -> bool:
        def is_other(term: str) -> bool:
            name = re.sub(r"\bdefined\b|[\s\\()]", "", term)
            return bool(_SYSTEM_MACRO.fullmatch(name)) and name.strip("_") not in self._predefined

        if keyword not in ("if", "elif", "ifdef") or re.search(r"!\s*\(", condition):
            return False
        return all(any(map(is_other, one.split("&&"))) for one in condition.split("||"))

    def _macros(self, file: str) -> Iterator[MacroDirective]:
        for keyword, operand, rows in directives_in(self.code[file]):
            if keyword in ("define", "undef") and (name := WORD.search(operand)):
                # The code has no literals, so a definition that had one is told by its text.
                lines = (
                    self.reader.texts[file].split("\n")[rows.start : rows.stop]
                    if '"' in operand
                    else [operand]
                )
                definition = " ".join("".join(lines).partition(name[0])[2].split())
                yield MacroDirective(rows.start + 1, name[0], definition if keyword == "define" else None)

    def _early(self, unit: Unit) -> Iterator[EarlyMacro]:
        files = self.files(unit)
        predefined = self.reader.toolchains.of(unit.command).macros
        includes: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for includer, line, target in files.includes:
            includes[includer] += [(line, target)] if target else []
        macros: dict[str, tuple[str | None, str]] = {}
        seen: set[str] = set()

        def enter(file: str) -> Iterator[EarlyMacro]:
            seen.add(file)
            if files.sizes.get(file):  # what is precompiled already has no lines
                yield from (
                    EarlyMacro(name, *macros[name], file)
                    for name in sorted(self.tested[file] & macros.keys())
                )
            steps: list[tuple[int, str] | MacroDirective] = [*includes[file]]
            steps += self.macros[file] if self.is_own(file) else []
            for step in sorted(steps, key=lambda one: one[0]):
                if not isinstance(step, MacroDirective):
                    yield from () if step[1] in seen else enter(step[1])
                elif step.definition is None or step.name in macros or step.name not in predefined:
                    macros[step.name] = step.definition, file

        return enter(unit.command.unit)

"""Which code a proof compiles, and which it never sees."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.preprocess.header_search import Memo
from includemap.trim.build_reader import BuildReader, Reading
from includemap.trim.halt import Halt
from includemap.trim.proof.proof_command import as_proven
from includemap.trim.proposal.plain_code import without_directives
from includemap.trim.source_text import arms_of

_TELLS_A_PROOF_APART = re.compile(r"__SANITIZE_|_sanitizer")


class Halves(NamedTuple):
    built: str
    unbuilt: str


class Coverage:
    def __init__(self, reader: BuildReader, readings: Mapping[CompileCommand, Reading], halt: Halt) -> None:
        self.halves = cache(self._halves)
        self._skipped_rows = cache(self._find_skipped_rows)
        self._reader = reader
        self._files: set[str] = set()
        self._arms: set[tuple[str, int]] = set()
        is_telling: Memo[bool] = Memo(
            lambda file: not reader.is_system(file) and bool(_TELLS_A_PROOF_APART.search(reader.texts[file]))
        )
        for command, reading in readings.items():
            halt.check()
            may_differ = as_proven(command) != command and any(map(is_telling.__getitem__, reading.sizes))
            proven = reader.read(as_proven(command)) if may_differ else reading
            self._files |= reading.sizes.keys() & proven.sizes.keys()
            self._arms |= reading.arms & proven.arms

    def compiles(self, file: str) -> bool:
        return file in self._files

    def skips(self, file: str, rows: range) -> bool:
        """Whether no unit compiles one of the rows."""
        return not self.compiles(file) or not self._skipped_rows(file).isdisjoint(rows)

    def _find_skipped_rows(self, file: str) -> frozenset[int]:
        """Only the workspace's branches are told apart."""
        arms = arms_of(self._reader.code[file]) if file in self._reader.source.marks else ()
        skipped = (arm for at, arm in enumerate(arms) if (file, at) not in self._arms)
        return frozenset(row for arm in skipped for row in range(arm.start, arm.end))

    def _halves(self, file: str) -> Halves:
        code = self._reader.code[file]
        if not self.compiles(file):
            return Halves("", code)
        skipped, lines = self._skipped_rows(file), code.split("\n")
        return Halves(
            "\n".join("" if row in skipped else line for row, line in enumerate(lines)),
            "\n".join(lines[row] for row in sorted(skipped)),
        )

    def skipped_statements(self, file: str) -> str:
        """The skipped code, and the rest of each statement that it is a part of."""
        unbuilt = self.halves(file).unbuilt
        if not self.compiles(file) or not without_directives(unbuilt).strip():
            return unbuilt
        pieces, row = [unbuilt], 0
        for statement in re.split(r"[;{}]", without_directives(self._reader.code[file])):
            rows = [row + at for at, line in enumerate(statement.split("\n")) if line.strip()]
            pieces += [] if self._skipped_rows(file).isdisjoint(rows) else [statement]
            row += statement.count("\n")
        return "\n;\n".join(pieces)

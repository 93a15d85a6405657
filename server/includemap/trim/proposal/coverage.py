"""Which code a proof compiles, and which it never sees."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.preprocess.header_search import Memo
from includemap.trim.build_reader import BuildReader, Reading
from includemap.trim.halt import Halt
from includemap.trim.proof.proof_command import as_proven
from includemap.trim.source_text import arms_of

_TELLS_A_PROOF_APART = re.compile(r"__OPTIMIZE|__NO_INLINE__|__SANITIZE_|_sanitizer")


class Halves(NamedTuple):
    built: str
    unbuilt: str


class Coverage:
    def __init__(self, reader: BuildReader, readings: Mapping[CompileCommand, Reading], halt: Halt) -> None:
        self.drops_assertions = any(("NDEBUG", "1") in command.macros for command in readings)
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

    def halves(self, file: str) -> Halves:
        """Of its code. Only the workspace's branches are told apart."""
        code = self._reader.code[file]
        if not self.compiles(file):
            return Halves("", code)
        lines, unbuilt = code.split("\n"), []
        for at, arm in enumerate(arms_of(code) if file in self._reader.source.marks else ()):
            if (file, at) not in self._arms:
                unbuilt += lines[arm.start : arm.end]
                lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
        return Halves("\n".join(lines), "\n".join(unbuilt))

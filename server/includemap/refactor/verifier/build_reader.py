"""Reads the units of a build, as they are or with some texts changed, and sees which branches they take."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.database import precompiled_headers
from includemap.build.toolchain import Toolchains
from includemap.build.trust import Trust
from includemap.cpp.lexer import code_of
from includemap.cpp.preprocessor import Preprocessor
from includemap.cpp.source_text import branches_in
from includemap.index.snapshot import Index
from includemap.vfs import limits
from includemap.vfs.containers import Memo
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import Contents, UnreadableError
from includemap.vfs.paths import is_under
from includemap.vfs.record import Record
from includemap.vfs.text import decode

Draft = Mapping[str, str]  # new texts, by path


class UnitFiles(NamedTuple):
    sizes: dict[str, int]  # the code lines of each file that was read
    includes: list[tuple[str, int, str | None]]  # includer, line and target of each that was taken
    branches: frozenset[tuple[str, int]]  # the workspace's that were taken, by place in `branches_in`
    is_exact: bool = True

    @property
    def lines(self) -> int:
        return sum(self.sizes.values())


class _MarkingSource(Record):
    """Begins each branch with an include of an empty file, since the preprocessor lists the includes that it took."""

    def __init__(self, index: Index, texts: Mapping[str, str]) -> None:
        super().__init__(DISK)
        self.marker = f"{index.roots[0].path}/.includemap-branch"
        self.marks: dict[str, list[int]] = {}  # the lines that hold one
        self.draft: Draft = {}
        self._index = index
        self._texts = texts

    def contents(self, path: str, limit: int) -> Contents:
        contents = super().contents(path, limit)
        if not self._index.root_of(path):
            return contents
        text = self.draft[path] if path in self.draft else self._texts[path]
        lines, branches = text.split("\n"), branches_in(code_of(text))
        for branch in reversed(branches):
            lines.insert(branch.start, f'#include "{self.marker}"')
        self.marks[path] = [branch.start + 1 + earlier for earlier, branch in enumerate(branches)]
        return contents._replace(text="\n".join(lines))


class BuildReader:
    def __init__(self, index: Index, commands: Sequence[CompileCommand]) -> None:
        self.originals: Memo[bytes] = Memo(_bytes_of)  # as they were when first read
        self.texts: Memo[str] = Memo(lambda file: decode(self.originals[file]))
        self.code: Memo[str] = Memo(lambda file: code_of(self.texts[file]))
        # The user has asked for these very compilers to be run, so each may be asked for its macros too.
        self.toolchains = toolchains = Toolchains(Trust(trusted=("*",)))
        self.system_folders: set[str] = set()
        self.source = _MarkingSource(index, self.texts)
        self.precompiled = precompiled_headers(DISK, commands)
        self._preprocessor = Preprocessor(self.source, {self.source.marker: "#pragma once"}, toolchains.ask)
        for command in commands:
            self.system_folders.update(map(DISK.real_path, toolchains.of(command).folders))

    def is_system(self, path: str) -> bool:
        """Whether the compiler finds it with no flag."""
        return any(is_under(path, folder) for folder in self.system_folders)

    def source_of_precompiled(self, path: str) -> str | None:
        """The header that a `.pch` or `.gch` file is made from."""
        beside = path.rpartition(".")[0]
        return self.precompiled.get(DISK.real_path(path)) or (
            DISK.real_path(beside) if DISK.is_file(beside) else None
        )

    def show(self, draft: Draft) -> None:
        """From now on, reads these texts in place of those on the disk."""
        old, self.source.draft = self.source.draft, draft
        if changed := [path for path in {*old, *draft} if old.get(path) != draft.get(path)]:
            self._preprocessor.forget(changed)

    def read(self, command: CompileCommand, text: str | None = None) -> UnitFiles:
        """`text` stands in for the unit's."""
        preprocessed = self._preprocessor.read(command, self.toolchains.of(command), self.precompiled, text)
        includes, branches = [], set()
        for includer, line, target in preprocessed.includes():
            is_marked = text is None or includer != command.unit
            earlier = bisect_left(self.source.marks.get(includer, ()), line) if is_marked else 0
            if target == self.source.marker:
                branches.add((includer, earlier))
            else:
                includes.append((includer, line - earlier, target))
        sizes = dict(zip(preprocessed.files, preprocessed.file_lines(), strict=True))
        sizes.pop(self.source.marker, None)
        return UnitFiles(sizes, includes, frozenset(branches), not preprocessed.estimate)


def _bytes_of(path: str) -> bytes:
    try:
        return DISK.data(path, limits.SOURCE_BYTES)
    except UnreadableError:
        return b""  # the compiler will say what is wrong with it

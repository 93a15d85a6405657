"""Reads units as their compiler would, directives only."""

from collections.abc import Iterable, Mapping
from sys import intern
from types import MappingProxyType

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import folder_of
from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_values import flag_values
from includemap.build.precompiled import Precompiled
from includemap.build.toolchain import Toolchain
from includemap.preprocess.header_search import Folders, Found, Memo
from includemap.preprocess.judge import Ask, Judge
from includemap.preprocess.macros import Macros, Mark
from includemap.preprocess.operands import BUILT_IN_MACROS
from includemap.preprocess.outline import outline_of
from includemap.preprocess.prelude import Prelude
from includemap.preprocess.reading import DoubtKind, UnitReading
from includemap.preprocess.steps import Block, Outline
from includemap.preprocess.walk import Judges, Walk

_NONE: Mapping[str, str] = MappingProxyType({})


class Preprocessor:
    """Remembers files, lookups and tests from unit to unit. For one thread.

    `buffers` are unsaved texts by real path. `ask`, which is `Toolchains.ask`, answers the likes of
    `__has_builtin`; without it, whatever a toolchain does not already know is unknown.
    """

    def __init__(
        self, source: FileSource, buffers: Mapping[str, str] = _NONE, ask: Ask | None = None
    ) -> None:
        self._source = source
        self._buffers = dict(buffers)
        self._ask = ask
        self._outlines: Memo[Outline] = Memo(self._outline)
        self._folders = Folders(source, self._buffers)
        self._starts: dict[Toolchain, tuple[Judges, Macros]] = {}

    def set_buffers(self, buffers: Mapping[str, str]) -> None:
        """Replaces all the unsaved texts, and forgets only the files that differ."""
        changed = {path for path, _ in self._buffers.items() ^ buffers.items()}
        self._buffers.clear()
        self._buffers.update(buffers)
        self.forget(changed)

    def forget(self, paths: Iterable[str]) -> None:
        """For files that were changed, made or deleted. A changed link needs a new Preprocessor."""
        are_lookups_stale = False
        existing = set()
        for path in paths:
            self._outlines.pop(path, None)
            if self._folders.is_file(path):
                existing.add(path)
            are_lookups_stale |= (path in existing) != (path in self._folders.files)
        if are_lookups_stale:
            self._folders = Folders(self._source, self._buffers)
            self._folders.files |= existing

    def read(
        self, command: CompileCommand, toolchain: Toolchain, precompiled: Precompiled = _NONE
    ) -> UnitReading:
        """`precompiled` is `precompiled_headers` of the command's database."""
        judges, predefined = self._starts.get(toolchain) or self._start(toolchain)
        walk = Walk(self._outlines, judges, predefined | _command_macros(command))
        path, values = intern(command.unit), flag_values(command)
        if toolchain.refusal:
            walk.doubt(DoubtKind.COMPILER, path, 0, f"{toolchain.refusal.reason}. {toolchain.refusal.remedy}")
        # A unit's own outline is not kept, since other units seldom read it.
        outline = self._outlines.get(path) or self._outline(path)
        search = self._folders.search(command, values, toolchain)
        unit = walk.begin(Found(path, folder_of(path)), outline, search, command.dialect is Dialect.MSVC)
        prelude = Prelude(self._source, command, values, toolchain, precompiled, unit, walk)
        try:
            walk.run(Block(0, prelude.steps()), unit)
        except RecursionError:  # the caller's own stack was already deep
            walk.doubt(DoubtKind.TOO_DEEP, path, 0, "this unit")
        return walk.reading()

    def _start(self, toolchain: Toolchain) -> tuple[Judges, Macros]:
        macros: Macros = dict.fromkeys((*BUILT_IN_MACROS, *toolchain.operators), Mark.BUILT_IN)
        macros.update(dict.fromkeys(toolchain.undefined, Mark.UNDEFINED))
        macros.update(
            {name: Mark.OPAQUE if text is None else text for name, text in toolchain.macros.items()}
        )
        usual, wary = (Judge(toolchain, self._ask, header_missing) for header_missing in (False, True))
        return self._starts.setdefault(toolchain, (Judges(usual, wary), macros))

    def _outline(self, path: str) -> Outline:
        text = self._buffers.get(path)
        try:
            return outline_of(self._source.contents(path, limits.SOURCE_BYTES).text if text is None else text)
        except UnreadableError as error:
            return Outline(Block(0, ()), problem=str(error))


def _command_macros(command: CompileCommand) -> Macros:
    macros: Macros = {}
    for head, value in command.macros:
        name, bracket, parameters = head.partition("(")
        macros[name] = Mark.UNDEFINED if value is None else f"{bracket}{parameters} {value}"
    return macros

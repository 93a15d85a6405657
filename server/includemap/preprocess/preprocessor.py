"""Reads units as their compiler would, directives only."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product
from sys import intern
from types import MappingProxyType

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import folder_of
from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_values import flag_values
from includemap.build.precompiled import Precompiled
from includemap.build.toolchain import Toolchain
from includemap.preprocess.branching import Judges
from includemap.preprocess.doubts import DoubtKind
from includemap.preprocess.header_search import Folders, Found, Memo
from includemap.preprocess.judge import Ask, Judge
from includemap.preprocess.macros import Macros, Mark
from includemap.preprocess.operands import predefined_macros
from includemap.preprocess.outline import outline_of
from includemap.preprocess.prelude import Prelude
from includemap.preprocess.reading import UnitReading
from includemap.preprocess.replays import Replays
from includemap.preprocess.steps import Action, Block, Likeness, Outline, Pragma
from includemap.preprocess.walk import Walk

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
        # Both by charset, since that can change where a file's lines end.
        self._replays: Memo[Replays] = Memo(lambda _: Replays())
        self._outlines: Memo[Memo[Outline]] = Memo(lambda charset: Memo(partial(self._outline, charset)))
        self._folders = Folders(source, self._buffers)
        self._starts: dict[Toolchain, tuple[Judges, Macros]] = {}

    def set_buffers(self, buffers: Mapping[str, str]) -> None:
        """Replaces all the unsaved texts. Call `forget` for those that now read differently."""
        self._buffers.clear()
        self._buffers.update(buffers)

    def forget(self, paths: Iterable[str]) -> None:
        """For files that were changed, made or deleted. A changed link needs a new Preprocessor."""
        paths = set(paths)
        self._replays.clear()
        for outlines, path in product(self._outlines.values(), paths):
            outlines.pop(path, None)
        known, existing = self._folders.files, set(filter(self._folders.is_file, paths))
        if existing != paths & known:  # a lookup may now end elsewhere
            self._folders = Folders(self._source, self._buffers)
            self._folders.files = (known - paths) | existing

    def read(
        self,
        command: CompileCommand,
        toolchain: Toolchain,
        precompiled: Precompiled = _NONE,
        text: str | None = None,
    ) -> UnitReading:
        """`precompiled` is `precompiled_headers` of the command's database. `text` stands in for the unit's."""
        judges, predefined = self._starts.get(toolchain) or self._start(toolchain)
        charset = _codec_of(command.charset) if command.charset else ""
        outlines, replays = self._outlines[charset], self._replays[charset]
        walk = Walk(outlines, judges, predefined | _command_macros(command), toolchain.family, replays)
        path, values = intern(command.unit), flag_values(command)
        if toolchain.refusal:
            walk.doubts.add(
                DoubtKind.COMPILER, path, 0, f"{toolchain.refusal.reason}. {toolchain.refusal.remedy}"
            )
        for flag in (*command.unknown_flags, *toolchain.left_out):
            walk.doubts.add(DoubtKind.UNKNOWN_FLAG, path, 0, flag)
        if command.charset and not charset:
            walk.doubts.add(DoubtKind.UNKNOWN_FLAG, path, 0, f"the charset {command.charset}")
        # A unit's own outline is not kept, since other units seldom read it.
        outline = (
            (outlines.get(path) or self._outline(charset, path))
            if text is None
            else outline_of(text, charset)
        )
        search = self._folders.search(command, toolchain)
        unit = walk.begin(Found(path, folder_of(path)), outline, search, command.dialect is Dialect.MSVC)
        prelude = Prelude(self._source, command, values, toolchain, precompiled, unit, walk)
        try:
            walk.run(Block(0, prelude.steps()), unit)
        except RecursionError:  # the caller's own stack was already deep
            walk.doubts.add(DoubtKind.TOO_DEEP, path, 0, "this unit")
        return walk.reading()

    def _start(self, toolchain: Toolchain) -> tuple[Judges, Macros]:
        usual, wary = (Judge(toolchain, self._ask, config_missing) for config_missing in (False, True))
        return self._starts.setdefault(toolchain, (Judges(usual, wary), predefined_macros(toolchain)))

    def _outline(self, charset: str, path: str) -> Outline:
        if path in self._buffers:
            return outline_of(self._buffers[path], charset)
        try:
            text, stamp = self._source.contents(path, limits.SOURCE_BYTES)
        except UnreadableError as error:
            return Outline(Block(0, ()), problem=str(error))
        outline = outline_of(text, charset)
        if Pragma(Action.ONCE) in outline.block.steps:
            outline.likeness = Likeness(stamp.modified // 10**9, hash(text))
        return outline


def _codec_of(charset: str) -> str:
    """Python's name for it. Empty if it is unknown, or if a directive's characters have other bytes than in ASCII."""
    name = charset.removeprefix(".")  # cl writes code page 932 as .932
    try:
        return name if b"#include <a.h>\n".decode(name) == "#include <a.h>\n" else ""
    except (LookupError, ValueError):
        return ""


def _command_macros(command: CompileCommand) -> Macros:
    macros: Macros = {}
    for head, value in command.macros:
        name, bracket, parameters = head.partition("(")
        macros[name] = Mark.UNDEFINED if value is None else f"{bracket}{parameters} {value}"
    return macros

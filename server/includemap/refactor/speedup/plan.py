"""The units of a build, and the steps that are planned for it. Paths are those of the private copy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from includemap.build.command import CompileCommand, Language, language_of
from includemap.build.flag_table import PRECOMPILED, Kind
from includemap.build.flags import options_of
from includemap.refactor.verifier.comparer import Compilation

_PER_FILE = {Kind.INPUT, Kind.OUTPUT, Kind.SIDE_FILE, *PRECOMPILED}

# A library that another configuration does without may be absent, and C++98 has errors for newer headers.
HEADER_CONDITION = "defined(__has_include) && (!defined(__cplusplus) || __cplusplus >= 201103L)"


class Unit(NamedTuple):
    target: str
    compilation: Compilation

    @property
    def command(self) -> CompileCommand:
        return self.compilation.command

    @property
    def source(self) -> str:
        return self.compilation.sources[0]

    @property
    def language(self) -> Language:
        return language_of(self.command)

    @property
    def flags(self) -> tuple[str, ...]:
        """Equal for units that are compiled alike."""
        options = (one for one in options_of(self.command) if one.kind not in _PER_FILE)
        # Qt's AUTOMOC gives each target a folder of its own, for the files that it generates.
        texts = (one.text for one in options if "_autogen/include" not in one.value)
        return self.command.driver, self.language, *texts


class Header(NamedTuple):
    spelling: str  # with angle brackets; empty for one of the project's own
    path: str


@dataclass(frozen=True)
class Precompiled:
    """One precompiled header. The first target builds it, and the others reuse it."""

    targets: tuple[str, ...]
    language: Language
    headers: tuple[Header, ...]
    sources: tuple[str, ...]  # those that read it
    excluded: Mapping[str, str] = field(default_factory=dict)  # the targets' other sources, with the reasons
    extends: bool = False  # the target has one already
    in_unity: bool = True  # whether it is used in a unity build too

    def without(self, reasons: Mapping[str, str]) -> "Precompiled":
        sources = tuple(one for one in self.sources if one not in reasons)
        return replace(self, sources=sources, excluded={**self.excluded, **reasons})


class Batch(NamedTuple):
    """Sources that share a unit. CMake files a source under one group, whichever targets compile it."""

    targets: tuple[str, ...]
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    precompiled: tuple[Precompiled, ...] = ()
    batches: tuple[Batch, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.precompiled or self.batches)


def guarded_includes(operands: list[str], condition: str = HEADER_CONDITION) -> str:
    """The text of a header to precompile."""
    includes = "".join(f"#if __has_include({one})\n#include {one}\n#endif\n" for one in operands)
    return (
        f"/* Headers to precompile, chosen by `includemap speedup`. */\n#if {condition}\n{includes}#endif\n"
    )

"""What is known of one compiler under one set of flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from includemap.base.file_source import Stamp
from includemap.build.command import Dialect
from includemap.build.language import Language
from includemap.build.trust import Refusal


class Family(Enum):
    GCC = auto()
    CLANG = auto()
    OTHER = auto()


class Invocation(NamedTuple):
    """All that a compiler's answers depend on, and so the key that they are cached by."""

    path: str
    stamp: Stamp | None
    dialect: Dialect
    language: Language
    flags: tuple[str, ...]
    environment: tuple[tuple[str, str], ...]  # the variables that move its folders
    left_out: tuple[str, ...] = ()  # options of the command that are not safe to pass


class Feature(NamedTuple):
    """A question such as `__has_builtin(__is_same)`."""

    operator: str
    argument: str


Features = Mapping[Feature, int | None]  # None where the compiler was asked and did not say


@dataclass(frozen=True)
class Toolchain:
    name: str  # to show, such as "g++ 12.2.0"
    language: Language
    invocation: Invocation | None = None  # None if no program was run
    refusal: Refusal | None = None  # None if the compiler answered
    family: Family = Family.OTHER
    # Each macro's text after its name, such as " 1" or "(x) x". None if it has one that we do not know.
    macros: Mapping[str, str | None] = field(default_factory=dict, hash=False, repr=False)
    undefined: frozenset[str] = frozenset()  # names known to be no macro, though the compiler was not asked
    operators: frozenset[str] = frozenset()  # those it has of __has_include, __has_builtin and the like
    folders: tuple[str, ...] = ()  # its system folders, in order
    frameworks: tuple[str, ...] = ()
    implicit: tuple[str, ...] = ()  # headers that it reads ahead of every unit
    # The answers also depend on these: the program behind the driver, its configuration and specs files,
    # and the folders that it would search if they were there.
    files: tuple[tuple[str, Stamp | None], ...] = field(default=(), compare=False, repr=False)
    absent_folders: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # What had been learnt when this record was made. Learning more does not make it another toolchain.
    features: Features = field(default_factory=dict, compare=False, repr=False)

    @property
    def path(self) -> str | None:
        return self.invocation.path if self.invocation else None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The options that the compiler was not asked with, though they may change its answers."""
        return self.invocation.left_out if self.invocation else ()

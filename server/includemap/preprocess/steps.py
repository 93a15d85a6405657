"""A file, minimised to what its directives do. It is shared by all the units that read it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from includemap.preprocess.doubts import Doubt
from includemap.preprocess.macros import Definition, Macros


@dataclass(slots=True)
class Include:
    line: int
    name: str  # between the quotes or brackets; if `computed`, the whole operand
    quoted: bool = False
    computed: bool = False
    is_next: bool = False
    is_import: bool = False

    def spelling(self) -> str:
        return self.name if self.computed else f'"{self.name}"' if self.quoted else f"<{self.name}>"


class Action(Enum):
    ONCE = auto()
    PUSH_MACRO = auto()
    POP_MACRO = auto()


@dataclass(slots=True)
class Pragma:
    action: Action
    macro: str = ""


@dataclass(slots=True)
class Unsupported:
    """A directive or pragma that may change what a unit reads, in a way that we do not follow."""

    line: int
    text: str
    # Whether it is harmless in these places: `# text` is a comment in assembly, and the compiler's own
    # headers, such as those with `#pragma GCC target`, undo what they change.
    except_in_assembly: bool = False
    except_in_system_header: bool = False


@dataclass(slots=True)
class Block:
    lines: int  # of code, outside the conditionals in it
    steps: Iterable["Step"]


@dataclass(slots=True)
class Branch:
    line: int
    test: str  # as an `#if` would write it
    block: Block
    # Most tests only ask whether one macro is defined, which needs no arithmetic.
    macro: str | None = None
    if_defined: bool = True
    is_guard: bool = False  # it defines the macro that it tests, so as to be read once
    is_elifdef: bool = False  # or #elifndef, which not every compiler knows


@dataclass(slots=True)
class Conditional:
    branches: list[Branch]
    otherwise: Block | None = None
    is_plain: bool = False  # whether it could stand in a Passage

    def blocks(self) -> list[Block]:
        return [branch.block for branch in self.branches] + ([self.otherwise] if self.otherwise else [])


class Effect(NamedTuple):
    """What a passage did, and will do again while the macros that it read are the same."""

    judge: object  # whoever decided its tests; another may decide otherwise
    names: tuple[str, ...]
    definitions: list[Definition]
    runs: list[Macros]
    lines: int
    doubts: list[Doubt]


@dataclass(slots=True)
class Passage:
    """Conditionals and definitions with no include among them. Most act alike in every unit."""

    block: Block
    effects: tuple[Effect, ...] = ()  # the newest first


# The first is a run of #define and #undef.
Step = Macros | Include | Conditional | Passage | Pragma | Unsupported


class Likeness(NamedTuple):
    """GCC takes two files under `#pragma once` for one if these are equal."""

    second: int  # in which it was last changed
    text_hash: int


@dataclass(slots=True)
class Outline:
    block: Block
    guard: str | None = None  # while this macro is defined, reading the file does nothing
    problem: str | None = None  # why the file could not be read
    includes: int = 0
    likeness: Likeness | None = None


def all_steps(blocks: Iterable[Block]) -> Iterator[Step]:
    """In every branch, and in no particular order."""
    pending = list(blocks)
    while pending:
        for step in pending.pop().steps:
            yield step
            if isinstance(step, Conditional):
                pending += step.blocks()
            elif isinstance(step, Passage):
                pending.append(step.block)

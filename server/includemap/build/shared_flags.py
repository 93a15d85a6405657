"""A `compile_flags.txt` gives thousands of units the very same flags, which are then worth reading only once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

from includemap.build.command import CompileCommand

_Result = TypeVar("_Result")
_Others = TypeVarTuple("_Others")


@dataclass(frozen=True)
class _Flags:
    identity: tuple[object, ...]
    command: CompileCommand = field(compare=False)  # holding it keeps other objects from taking its ids


def once_for_shared_flags(
    work: Callable[[CompileCommand, *_Others], _Result],
) -> Callable[[CompileCommand, *_Others], _Result]:
    """`work` may depend on the arguments, the search path, the directory and the dialect of its command.

    The first two are told by identity, since comparing them would take as long as they are.
    """

    @lru_cache(maxsize=16)
    def remembered(flags: _Flags, *others: *_Others) -> _Result:
        return work(flags.command, *others)

    def shared(command: CompileCommand, *others: *_Others) -> _Result:
        identity = (id(command.arguments), id(command.search_path), command.directory, command.dialect)
        return remembered(_Flags(identity, command), *others)

    return shared

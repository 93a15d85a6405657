"""The values of a command's options, by kind."""

import os
from collections.abc import Mapping, Sequence

from includemap.base.paths import slashed
from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind
from includemap.build.flags import effective, options_of
from includemap.build.shared_flags import once_for_shared_flags

Use = Kind
FlagValues = Mapping[Kind, Sequence[str]]


@once_for_shared_flags
def flag_values(command: CompileCommand) -> FlagValues:
    """As written, but with `/` separators. A kind that no option has is left out."""
    values: dict[Kind, list[str]] = {}
    for option in effective(options_of(command)):
        values.setdefault(option.kind, []).append(option.value.replace("\\", "/"))
    return values


def located(command: CompileCommand, value: str) -> str:
    """The absolute path, not yet the real one, that a flag's value names."""
    return slashed(os.path.join(command.directory, value))

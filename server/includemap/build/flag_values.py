"""The values of a command's options, by kind."""

from collections.abc import Mapping, Sequence

from includemap.build.command import CompileCommand
from includemap.build.command import located as located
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

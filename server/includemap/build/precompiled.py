"""Which headers a build compiles ahead of its units."""

from collections.abc import Iterable, Mapping

from includemap.base.file_kinds import HEADER_EXTENSIONS, extension
from includemap.base.file_source import FileSource
from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind
from includemap.build.flag_values import FlagValues, flag_values, located
from includemap.build.shared_flags import once_for_shared_flags

SUFFIXES = (".gch", ".pch")

Precompiled = Mapping[str, str]  # the header of each precompiled file, both by real path


def precompiled_headers(source: FileSource, commands: Iterable[CompileCommand]) -> Precompiled:
    """Those that the commands make, whether or not they have been run."""
    made = {}
    for command in commands:
        is_header = extension(command.unit) in HEADER_EXTENSIONS
        if is_header or _has_header_flags(command):
            # CMake compiles an empty source, with the header forced on it.
            forced = command.search_path.forced
            header = forced[-1] if forced and not is_header else command.unit
            output = flag_values(command).get(Kind.OUTPUT, [f"{command.unit}.gch"])[-1]
            made[source.real_path(located(command, output))] = header
    return made


def makes_precompiled(command: CompileCommand, values: FlagValues) -> bool:
    return Kind.MADE_PRECOMPILED in values or _has_header_flags(command)


def _has_header_flags(command: CompileCommand) -> bool:
    return command.language.endswith("-header") or _emits_precompiled(command)


@once_for_shared_flags
def _emits_precompiled(command: CompileCommand) -> bool:
    return "-emit-pch" in command.arguments

"""Which headers a build compiles ahead of its units."""

from collections.abc import Iterable, Mapping

from includemap.base.file_kinds import HEADER_EXTENSIONS, extension
from includemap.base.file_source import FileSource
from includemap.build.command import CompileCommand, located
from includemap.build.flag_table import Kind
from includemap.build.flags import last_value

SUFFIXES = (".gch", ".pch")

Precompiled = Mapping[str, str]  # the header of each precompiled file, both by real path


def precompiled_headers(source: FileSource, commands: Iterable[CompileCommand]) -> Precompiled:
    """Those that the commands make, whether or not they have been run."""
    made = {}
    for command in commands:
        is_header = extension(command.unit) in HEADER_EXTENSIONS
        if is_header or command.makes_precompiled:
            # CMake compiles an empty source, with the header forced on it.
            forced = command.search_path.forced
            header = forced[-1] if forced and not is_header else command.unit
            output = last_value(command, Kind.OUTPUT) or f"{command.unit}.gch"
            made[source.real_path(located(command, output))] = header
    return made


def makes_precompiled(command: CompileCommand, values: object) -> bool:
    return command.makes_precompiled

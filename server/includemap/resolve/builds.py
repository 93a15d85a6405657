"""The builds of a workspace: its distinct search paths. A set of them is a bit mask, one bit for each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from includemap.base.bits import positions
from includemap.base.file_kinds import is_unit
from includemap.base.paths import ancestors, folder_of, join, name_of
from includemap.build.command import CompileCommand, SearchPath
from includemap.build.database import Database
from includemap.build.flag_table import Kind
from includemap.build.flag_values import flag_values
from includemap.build.precompiled import makes_precompiled


@dataclass(frozen=True)
class Builds:
    paths: tuple[SearchPath, ...] = ()  # by bit
    units: Mapping[str, int] = field(default_factory=dict)
    by_folder: Mapping[str, int] = field(default_factory=dict)  # from compile_flags.txt

    @staticmethod
    def of(databases: Iterable[Database]) -> "Builds":
        bits: dict[SearchPath, int] = {}
        units: dict[str, int] = {}
        by_folder = {}
        for database in databases:
            if database.for_folder:
                bit = bits.setdefault(database.for_folder.search_path, 1 << len(bits))
                by_folder[folder_of(database.path)] = bit
            made = cache(partial(_precompiled_headers, database.commands))
            for command in database.commands:
                path = command.search_path
                bit = bits.setdefault(
                    _with_headers(path, made()) if path.precompiled else path, 1 << len(bits)
                )
                units[command.unit] = units[command.unit] | bit if command.unit in units else bit
        return Builds(tuple(bits), units, by_folder)

    def __bool__(self) -> bool:
        return bool(self.paths)

    def own(self, file: str) -> int:
        """The builds that compile this file itself."""
        if file in self.units or not self.by_folder:
            return self.units.get(file, 0)
        return next((self.by_folder[above] for above in ancestors(file) if above in self.by_folder), 0)

    def search_paths(self, builds: int) -> list[SearchPath]:
        return [self.paths[at] for at in positions(builds)]

    def forced(self, unit: str) -> list[str]:
        return list(dict.fromkeys(name for path in self.search_paths(self.own(unit)) for name in path.forced))

    @cached_property
    def folders(self) -> frozenset[str]:
        """Those that any build searches."""
        maps = {one.path for path in self.paths for one in path.maps}
        return frozenset(folder for path in self.paths for folder in path.order(quoted=True)) - maps

    @cached_property
    def partly_known(self) -> int:
        """The builds that may search more than we know."""
        return sum(1 << at for at, path in enumerate(self.paths) if path.not_understood)

    @cached_property
    def not_looking_beside(self) -> int:
        return sum(1 << at for at, path in enumerate(self.paths) if not path.looks_beside)


def _precompiled_headers(commands: Iterable[CompileCommand]) -> dict[str, tuple[str, ...]]:
    """The headers that went into each precompiled file that the commands make."""
    made = {}
    for command in commands:
        values, is_header = flag_values(command), not is_unit(command.unit)
        if is_header or makes_precompiled(command, values):
            output = join(command.directory, values.get(Kind.OUTPUT, [f"{command.unit}.gch"])[-1])
            forced = command.search_path.forced
            # CMake compiles an empty source, with the header forced on it.
            made[output] = forced if forced and not is_header else (*forced, command.unit)
    return made


def _with_headers(path: SearchPath, made: Mapping[str, tuple[str, ...]]) -> SearchPath:
    """`-include-pch` acts as `-include` of the headers in its file. CMake and Xcode pass both."""
    headers = (header for file in path.precompiled for header in made.get(file, ()))
    unknown = [f"the precompiled header {name_of(file)}" for file in path.precompiled if file not in made]
    return path._replace(
        forced=tuple(dict.fromkeys((*headers, *path.forced))),
        not_understood=(*path.not_understood, *(() if path.forced else unknown)),
    )

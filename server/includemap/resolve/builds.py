"""The builds of a workspace: its distinct search paths. A set of them is a bit mask, one bit for each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from includemap.base.bits import positions
from includemap.base.paths import ancestors, folder_of
from includemap.build.command import SearchPath
from includemap.build.database import Database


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
            for command in database.commands:
                bit = bits.setdefault(command.search_path, 1 << len(bits))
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

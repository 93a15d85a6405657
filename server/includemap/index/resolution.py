"""What an include resolves to, and the search paths that decide it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property, partial
from typing import NamedTuple

from includemap.build.command import SearchPath
from includemap.build.database import PCH_SUFFIXES, Database, precompiled_outputs
from includemap.vfs.containers import Caching, positions
from includemap.vfs.paths import ancestors, folder_of, is_absolute, is_under, name_of


class Outcome(StrEnum):
    """How header search ended. An include that is not found is a normal state."""

    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    EXTERNAL = "external"
    COMPUTED = "computed"
    MISSING = "missing"


class Via(StrEnum):
    """Which step found the file. Values are shown to the user."""

    FOLDER = "the includer's folder"
    DATABASE = "the compiler's search path"
    SETTINGS = "include_paths"
    DOCS = "Doxygen's link"
    SUFFIX = "path suffix"
    GUESS = "the likeliest path suffix"
    MACRO = "a macro, as the build expands it"
    MODULE = "a module's declaration"
    SYSTEM = "a system folder"  # for a quoted name that the project lacks and the compiler will find
    NOTHING = "nothing"


class Resolution(NamedTuple):
    outcome: Outcome
    via: Via = Via.NOTHING
    targets: tuple[str, ...] = ()  # indexed files; several if builds disagree
    candidates: tuple[str, ...] = ()  # if ambiguous, the files that fit; if missing, where the docs had it
    respelled: str = ""  # the spelling in the file's letter case, if the directive has it wrong
    # What search folders outside the workspace give. Such a file is not followed, and is among
    # the targets only while the index holds it for another reason.
    outside: tuple[str, ...] = ()

    def followed(self) -> tuple[str, ...]:
        """The targets that are indexed because of this include."""
        return (
            tuple(file for file in self.targets if file not in self.outside) if self.outside else self.targets
        )

    def joined_to(self, indexed: Container[str]) -> "Resolution":
        """A copy whose targets also hold the outside files that are indexed."""
        targets = tuple(sorted({*self.followed(), *filter(indexed.__contains__, self.outside)}))
        return self._replace(outcome=Outcome.FOUND if targets else Outcome.EXTERNAL, targets=targets)


@dataclass(frozen=True)
class Builds(Caching):
    """The distinct search paths of a workspace. A set of them is a bit mask, with one bit for each."""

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
            made = cache(partial(precompiled_outputs, database.commands))
            for command in database.commands:
                path = command.search_path
                if path.precompiled or not all(map(is_absolute, path.forced)):
                    path = _with_headers(path, made())
                bit = bits.setdefault(path, 1 << len(bits))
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
        """The folders that any build searches."""
        maps = {one.path for path in self.paths for one in path.maps}
        return frozenset(folder for path in self.paths for folder in path.order(quoted=True)) - maps

    @cached_property
    def partly_known(self) -> int:
        """The builds that may search more than we know."""
        return sum(1 << at for at, path in enumerate(self.paths) if path.not_understood)

    @cached_property
    def not_looking_beside(self) -> int:
        return sum(1 << at for at, path in enumerate(self.paths) if not path.looks_beside)


def _with_headers(path: SearchPath, made: Mapping[str, tuple[str, ...]]) -> SearchPath:
    """`-include-pch` acts as `-include` of the headers in its file. CMake and Xcode pass both."""

    def stands_for(name: str) -> tuple[str, ...]:
        """GCC takes `name.gch` from a search folder that lacks the header itself. Meson relies on that."""
        files = (f"{folder}/{name}{PCH_SUFFIXES[0]}" for folder in path.order(quoted=True) if made)
        return next(filter(None, map(made.get, files)), (name,))

    forced = (header for name in path.forced for header in stands_for(name))
    headers = (header for file in path.precompiled for header in made.get(file, ()))
    unknown = [f"the precompiled header {name_of(file)}" for file in path.precompiled if file not in made]
    return path._replace(
        forced=tuple(dict.fromkeys((*headers, *forced))),
        not_understood=(*path.not_understood, *(() if path.forced else unknown)),
    )


class DocLink(NamedTuple):
    spelling: str  # empty if only a graph shows the edge
    file: str
    path: str  # the file's, as the docs or the workspace give it


@dataclass(frozen=True)
class DocLinks:
    """What the docs add to resolution."""

    linked: Mapping[str, tuple[DocLink, ...]] = field(default_factory=dict)  # by includer
    deleted: frozenset[str] = frozenset()  # linked files that the workspace has lost
    include_roots: frozenset[str] = frozenset()
    absent: Mapping[str, list[DocLink]] = field(default_factory=dict)  # not checked out; by base name
    own_folders: frozenset[str] = frozenset()  # as includes spell them, such as `lib/core`


@dataclass(frozen=True)
class SearchRules:
    """All that decides which file a spelling means, apart from which files exist."""

    builds: Builds = field(default_factory=Builds)
    include_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by root, innermost first
    docs: DocLinks = field(default_factory=DocLinks)
    # By root: `lib`, if its a.h is spelled lib/a.h.
    own_names: Mapping[str, str] = field(default_factory=dict)

    def root_with_paths(self, file: str) -> str | None:
        """The innermost root around a file that sets `include_paths`."""
        return next((root for root in self.include_paths if is_under(file, root)), None)

    def include_paths_of(self, file: str) -> tuple[str, ...]:
        root = self.root_with_paths(file)
        return self.include_paths[root] if root else ()

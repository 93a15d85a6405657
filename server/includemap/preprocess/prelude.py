"""What a command makes its compiler read ahead of the unit, and which of that is already compiled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from includemap.base.file_source import FileSource, Kind
from includemap.base.paths import ends_with, is_absolute, name_of
from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind as FlagKind
from includemap.build.flag_values import FlagValues, located
from includemap.build.precompiled import SUFFIXES, Precompiled, makes_precompiled
from includemap.build.toolchain import Family, Toolchain
from includemap.preprocess.doubts import DoubtKind
from includemap.preprocess.place import Place
from includemap.preprocess.steps import Include, Step
from includemap.preprocess.walk import Walk


@dataclass(frozen=True)
class Prelude:
    source: FileSource
    command: CompileCommand
    values: FlagValues
    toolchain: Toolchain
    precompiled: Precompiled
    unit: Place
    walk: Walk

    def steps(self) -> Iterator[Step]:
        """Those of the whole unit. Each has been run by the time that the next is asked for."""
        command, values, walk = self.command, self.values, self.walk
        macros_only = [self._forced(name) for name in command.search_path.macros_only]
        compiled = [] if makes_precompiled(command, values) else list(self._named_precompiled())
        free = [*macros_only, *compiled]
        forced = [one for one in map(self._forced, command.search_path.forced) if one not in free]
        # A header may be read as a unit, with the flags of a command that forces it.
        forced = [one for one in forced if self._path(one) != command.unit]
        yield from (Include(0, name) for name in self.toolchain.implicit)
        for include in free:
            yield include
            walk.waive_lines()
        yield from self._watched(forced, are_first=not compiled)
        if not walk.is_spent(self.unit):
            yield from self._watched(self.unit.outline.block.steps, are_first=not compiled and not forced)
            self.unit.lines += self.unit.outline.block.lines

    def _watched(self, steps: Iterable[Step], are_first: bool) -> Iterator[Step]:
        for step in steps:
            yield step
            if isinstance(step, Include):
                if self._ends_precompiled(step, are_first):
                    self.walk.waive_lines()
                are_first = False

    def _forced(self, name: str) -> Include:
        """It is first looked for where the compiler runs."""
        search = self.unit.search
        found = search.folders.lookups[self.command.directory][name] or search.quoted[name]
        if found and not found.resume:
            return Include(0, found.path)
        if not found and (header := self._only_precompiled(name)):
            return Include(0, header)
        return Include(0, name, quoted=not found or found != search.angled[name])

    def _only_precompiled(self, name: str) -> str | None:
        """GCC takes `name.gch` from a search folder that lacks the header itself. Meson relies on that."""
        search = self.unit.search
        folders = (self.command.directory, *self.command.search_path.order(quoted=True))
        files = (search.folders.real[f"{folder}/{name}{SUFFIXES[0]}"] for folder in folders)
        return next(filter(None, map(self.precompiled.get, files)), None) if self.precompiled else None

    def _path(self, include: Include) -> str | None:
        found = self.unit.find(include)
        return found.path if found else None

    def _named_precompiled(self) -> Iterator[Include]:
        for path in self.command.search_path.precompiled:
            header = self._forced(self.precompiled.get(path) or path.rpartition(".")[0])
            if self._path(header):
                yield header
            else:
                self.walk.doubts.add(
                    DoubtKind.MISSING_HEADER, self.command.unit, 0, f"the header of {name_of(path)}"
                )

    def _ends_precompiled(self, include: Include, is_first: bool) -> bool:
        names = self.values.get(FlagKind.USED_PRECOMPILED)
        if not (is_first or names) or makes_precompiled(self.command, self.values):
            return False
        path = self._path(include)
        if not path:
            return False
        if names:
            name = names[-1]
            real = self.unit.search.folders.real[located(self.command, name)]
            return name == include.name or path == real or (not is_absolute(name) and ends_with(path, name))
        # Clang looks for a precompiled file only beside a forced include.
        if include.line and self.toolchain.family is not Family.GCC:
            return False
        if not include.line and path in map(self._only_precompiled, self.command.search_path.forced):
            return True
        files = [path + suffix for suffix in (SUFFIXES[:1] if include.line else SUFFIXES)]
        real_paths = self.unit.search.folders.real
        return any(
            file in self.precompiled or self.source.kind(real_paths[file]) is not Kind.NOTHING
            for file in files
        )

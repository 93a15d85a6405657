"""The targets of a configured build: what each compiles, and what it depends on. `target_reader` reads them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind
from includemap.build.flags import last_value
from includemap.build.interface_libraries import Interfaces
from includemap.vfs.containers import Caching
from includemap.vfs.messages import Problem
from includemap.vfs.paths import join


class BuildSystem(StrEnum):
    CMAKE = "CMake"
    MESON = "Meson"


class TargetKind(StrEnum):
    EXECUTABLE = "executable"
    STATIC_LIBRARY = "static library"
    SHARED_LIBRARY = "shared library"
    MODULE_LIBRARY = "module library"  # loaded at run time
    OBJECT_LIBRARY = "object library"


UNLINKED = (TargetKind.STATIC_LIBRARY, TargetKind.OBJECT_LIBRARY)  # their objects go into other targets


class Target(NamedTuple):
    """A target that compiles or links. Custom targets and interface libraries do neither."""

    name: str  # as `cmake --build --target` or `meson compile` takes it
    kind: TargetKind
    folder: str  # of the CMakeLists.txt or meson.build that defines it
    units: tuple[str, ...] = ()  # generated ones too, such as those of a unity build or a precompiled header
    objects: tuple[str, ...] = ()  # one for each unit; empty if only CMake's file API was read
    headers: tuple[str, ...] = ()  # its listed sources that are not compiled; Ninja and Make files name none
    outputs: tuple[str, ...] = ()  # the linked file, then its other names and by-products
    depends_on: tuple[str, ...] = ()  # sorted; a build system adds most indirect dependencies, but not all
    links: tuple[str, ...] = ()  # those that go into its linked file, in order and with repeats

    @property
    def sources(self) -> tuple[str, ...]:
        return self.units + self.headers


def plain_name(name: str) -> str:
    """As the build file has it. Meson lets targets share a name, and tells them apart as `folder/name:kind`."""
    return name.rpartition(":")[0].rpartition("/")[2] if ":" in name else name


@dataclass(frozen=True)
class BuildTargets(Caching):
    """What one build folder says."""

    system: BuildSystem
    folder: str
    source_folder: str
    targets: Mapping[str, Target] = field(default_factory=dict)  # by name, sorted
    # For each file, those that the build makes again when it changes. Includes are not among the reasons.
    made_from: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    build_files: tuple[str, ...] = ()  # those of the project; a change to one configures the build again
    generated_file: str = ""  # written each time that the build is configured
    knows_links: bool = True  # False for Meson with a backend other than Ninja
    interfaces: Interfaces = field(default_factory=Interfaces)
    problems: tuple[Problem, ...] = ()

    def __hash__(self) -> int:
        return hash(self.folder)

    def compiling(self, unit: str) -> list[Target]:
        return self._by_unit.get(unit, [])

    def of_command(self, command: CompileCommand) -> list[Target]:
        """The target that runs a command. If its output does not tell, all that compile its unit."""
        targets = self.compiling(command.unit)
        if len(targets) < 2:
            return targets
        output = join(command.directory, last_value(command, Kind.OUTPUT).replace("\\", "/"))
        return [self.by_output[output]] if output in self.by_output else targets

    @cached_property
    def _by_unit(self) -> dict[str, list[Target]]:
        by_unit = defaultdict(list)
        for target in self.targets.values():
            for unit in set(target.units):
                by_unit[unit].append(target)
        return dict(by_unit)

    @cached_property
    def by_output(self) -> dict[str, Target]:
        """The target that makes each object and each linked file."""
        return {file: one for one in self.targets.values() for file in (*one.objects, *one.outputs)}

    @cached_property
    def object_of(self) -> dict[tuple[str, str], str]:
        """By the name of a target, and one of its units."""
        pairs = ((one.name, zip(one.units, one.objects, strict=False)) for one in self.targets.values())
        return {(name, unit): file for name, own in pairs for unit, file in own}

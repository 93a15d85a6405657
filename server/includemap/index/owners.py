"""Which targets a file belongs to. A build says so for units; for headers it follows from where they lie."""

import re
from collections import defaultdict
from typing import NamedTuple

from includemap.build.targets import BuildTargets, Target, TargetKind
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_test_folder, is_unit, stem
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, folder_of

_EXAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|bench\w*|fuzz\w*)(?:/|$)")


class Owners(NamedTuple):
    targets: tuple[Target, ...] = ()  # several, if they compile the same sources or share a folder
    source: str = ""  # the file that they compile: this one, or the header's own source. Empty if it has none


def owners_of(index: Index, build: BuildTargets, file: str) -> Owners:
    return index.memo(_owners_of, build, file)


def compiling_names(index: Index, file: str) -> list[str]:
    """The targets that compile the file. None does a header."""
    builds = index.workspace.targets if is_unit(file) else ()
    return sorted({printable(one.name) for build in builds for one in _compiling(index, build, file)})


def is_test_or_example(index: Index, file: str) -> bool:
    folder = folder_of(index.relative(file))
    return is_test_folder(folder) or _EXAMPLES.search(folder) is not None


def _owners_of(index: Index, build: BuildTargets, file: str) -> Owners:
    if build.compiling(file) or is_unit(file):
        return Owners(_compiling(index, build, file), file)
    by_name: dict[str, Target] = {}
    source, name = "", stem(file)
    for one in index.graph.edges.backward.get(file, ()):
        if name in one and stem(one) == name and is_unit(one):
            targets = _compiling(index, build, one)
            # Away from the header, a file of its name may as well be its test or its user.
            if folder_of(one) != folder_of(file):
                is_test = is_test_or_example(index, one) and not is_test_or_example(index, file)
                targets = () if is_test else _libraries(targets)
            by_name.update((target.name, target) for target in targets)
            source = source or (one if targets else "")
    return Owners(tuple(by_name.values()), source) if source else Owners(_by_place(index, build, file))


def _compiling(index: Index, build: BuildTargets, unit: str) -> tuple[Target, ...]:
    """A source may be compiled as a part of another, as in a unity build."""
    units = (unit, *filter(is_unit, index.graph.edges.backward.get(unit, ())))
    return tuple({one.name: one for file in units for one in build.compiling(file)}.values())


def _libraries(targets: tuple[Target, ...]) -> tuple[Target, ...]:
    return tuple(one for one in targets if one.kind is not TargetKind.EXECUTABLE)


def _by_place(index: Index, build: BuildTargets, header: str) -> tuple[Target, ...]:
    """The libraries that list it. Else those of the nearest folder that defines targets, unless that is the top."""
    listing, by_folder = index.memo(_places, build)
    if header in listing:
        return _libraries(tuple(listing[header]))
    folder = next((one for one in ancestors(header) if one in by_folder), build.source_folder)
    return () if folder == build.source_folder else _libraries(tuple(by_folder[folder]))


def _places(index: Index, build: BuildTargets) -> tuple[dict[str, list[Target]], dict[str, list[Target]]]:
    listing, by_folder = defaultdict(list), defaultdict(list)
    for target in build.targets.values():
        by_folder[target.folder].append(target)
        for header in target.headers:
            listing[header].append(target)
    return listing, by_folder

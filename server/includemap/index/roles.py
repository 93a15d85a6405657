"""Tells whether a file is vendored, generated, precompiled or an umbrella header."""

import re
from functools import lru_cache

from includemap.cpp.scan import Scan
from includemap.index.inputs import verdict_of
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, has_generated_name, is_unit
from includemap.vfs.paths import folder_of, name_of

# An amalgamation repeats several includes, far apart and between code.
_REPEATS_OF_AN_AMALGAM = 4
_FAR_APART = 200  # lines
_INNER_GUARDS = re.compile(r"(?:!defined\(\w+_H(?:PP)?(?:_\w*)?\)(?: && )?)+")
_PRECOMPILED = re.compile(r"(?i)(?:.*[-_.])?(?:pch|stdafx|precomp|precompiled|prefix)\.h\w*|.*\.pch")
_FEWEST_PARTS = 3
_FEWEST_COMMON_USERS = 8  # units
_NEARLY_ALL = 0.75
_COMMON_HEADER_NAME = re.compile(r"(?i)common|internal|private|setup|config|platform|prelude")


def is_maintained(index: Index, file: str) -> bool:
    """Whether the project's own people edit the file by hand, so that advice on it is of use."""
    return not (is_vendored(index, file) or is_generated(index, file))


def is_vendored(index: Index, file: str) -> bool:
    """Other people's code, or a file that is ignored or outside. The `vendored` setting has the last word."""
    if not index.is_first_party(file):
        return True
    ownership = index.workspace.ownership
    verdict = verdict_of(ownership.vendored, file)
    if verdict is None:
        verdict = file.startswith(ownership.third_party)
    return verdict and not _is_marked_first_party(index, file)


def is_generated(index: Index, file: str) -> bool:
    """Written by a program, amalgamations too."""
    verdict = verdict_of(index.workspace.ownership.generated, file)
    if verdict is None and (scan := index.scans.get(file)):
        verdict = scan.has_banner or has_generated_name(file) or _is_amalgam(scan)
    return bool(verdict) and not _is_marked_first_party(index, file)


def _is_marked_first_party(index: Index, file: str) -> bool:
    return index.settings_for(file).vendored.verdict(index.relative(file)) is False


def _is_amalgam(scan: Scan) -> bool:
    if not scan.code_line or (scan.lines or 0) < _FAR_APART:
        return False
    first: dict[str, int] = {}
    far = [
        one
        for one in scan.directives()
        if (not one.condition or _INNER_GUARDS.fullmatch(str(one.condition)))
        and one.line - first.setdefault(one.spelling, one.line) >= _FAR_APART
        and one.line > scan.code_line
    ]
    return len(far) >= _REPEATS_OF_AN_AMALGAM


def is_umbrella(index: Index, file: str) -> bool:
    """Whether a header exists to include others: a list of includes, a library's main header or a common prefix."""
    return index.memo(_is_umbrella, file)


def _is_umbrella(index: Index, file: str) -> bool:
    if is_unit(file) or file not in index.scans:
        return False
    return is_precompiled(index, file) or _lists_headers(index, file) or _is_common_header(index, file)


def is_precompiled(index: Index, file: str) -> bool:
    """By its customary name, or because the build forces it into units."""
    return _PRECOMPILED.fullmatch(name_of(file)) is not None or file in index.memo(_forced_headers)


def _forced_headers(index: Index) -> set[str]:
    """The forced includes, and the headers behind generated wrappers such as CMake's `cmake_pch.hxx`."""
    forced = {name for path in index.workspace.rules.builds.paths for name in path.forced}
    wrappers = (file for file in forced if file in index.scans and not index.is_first_party(file))
    return forced.union(*(index.graph.edges.forward.get(file, ()) for file in wrappers))


def _lists_headers(index: Index, file: str) -> bool:
    forward = index.graph.edges.forward
    parts = set(forward.get(file, ())) - {file}
    if index.scans[file].code_line is None:
        return (
            len(parts) >= _FEWEST_PARTS
            or len(parts.intersection(index.graph.edges.backward.get(file, ()))) > 1
        )
    folder = folder_of(file)
    beside = sum(folder_of(part) == folder for part in parts)
    return beside >= _FEWEST_PARTS and 2 * beside >= _headers_among(
        index.workspace.table.folders.get(folder, ())
    )


@lru_cache(maxsize=1024)  # a folder's names outlast many edits
def _headers_among(names: tuple[str, ...]) -> int:
    return sum(extension(name) in HEADER_EXTENSIONS for name in names)


def _is_common_header(index: Index, file: str) -> bool:
    """Whether units include it first, or it has a name like `common.h` and nearly all units beside it include it."""
    graph, is_named_so = index.graph, _COMMON_HEADER_NAME.search(name_of(file)) is not None
    has_platform_includes = sum(one.conditional for one in index.scans[file].requests()) >= _FEWEST_PARTS
    if not (is_named_so or has_platform_includes):
        return False
    units = {one for one in graph.edges.backward.get(file, ()) if one in graph.units}
    if len(units) < _FEWEST_COMMON_USERS:
        return False
    if sum(file in graph.includes[one].lines[0] for one in units) >= _NEARLY_ALL * len(units):
        return True
    folder = folder_of(file)
    beside = [f"{folder}/{name}" for name in index.workspace.table.folders.get(folder, ()) if is_unit(name)]
    return is_named_so and len(units.intersection(beside)) >= max(
        _FEWEST_COMMON_USERS, _NEARLY_ALL * len(beside)
    )


def has_known_search(index: Index, file: str) -> bool:
    """Whether every unit that reads the file has a command, and every flag of those was understood."""
    builds = index.builds_reaching(file)
    return (
        bool(builds)
        and not builds & index.workspace.rules.builds.partly_known
        and file not in index.memo(_read_by_unlisted_units)
    )


def _read_by_unlisted_units(index: Index) -> set[str]:
    """What the units that no database lists read. They belong to another configuration."""
    return index.graph.pulls_in(unit for unit in index.graph.units if not index.builds_reaching(unit))


def is_ever_undefined(index: Index, macro: str) -> bool:
    """Whether any file has an `#undef` of it. A test of such a macro can differ each time that it is read."""
    return macro in index.memo(_undefined)


def _undefined(index: Index) -> set[str]:
    return {macro for scan in index.scans.values() for macro in scan.undefs}

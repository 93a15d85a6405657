"""Headers that no unit could reach in any configuration. A header that may be in use is never listed."""

from collections.abc import Iterable, Iterator, Set

from includemap.config.globs import Globs
from includemap.index.inference import is_include_folder
from includemap.index.resolution import Via
from includemap.index.roles import is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import (
    BODY_EXTENSIONS,
    HEADER_EXTENSIONS,
    extension,
    is_test_folder,
    is_unit,
    stem,
)
from includemap.vfs.paths import ancestors, ends_with, name_of, tail_of

_HEADERS = HEADER_EXTENSIONS | BODY_EXTENSIONS
# Like tests, these folders use a library and are no part of it.
_EXAMPLES = {"example", "examples", "sample", "samples", "demo", "demos", "bench", "benchmark", "benchmarks"}


def orphans_in(
    index: Index, public: Globs, installed: Set[str] = frozenset(), mentioned: Set[str] = frozenset()
) -> list[str]:
    """`installed` are the files and folders that the build installs.

    `mentioned` are the names, or stems, of headers that may be included in ways the index cannot follow.
    """
    headers = [
        file
        for file in index.scans
        if extension(file) in _HEADERS and index.is_first_party(file) and index.root_of(file)
    ]
    units = index.graph.units.union(filter(is_unit, index.graph.includes))
    is_header_only = all(
        _is_example_or_test(index.relative(unit)) for unit in units if index.is_first_party(unit)
    )

    def is_used_from_outside(header: str) -> bool:
        path = index.relative(header)
        if name_of(path) in mentioned or stem(path) in mentioned:
            return True
        if (is_public := public.verdict(path)) is not None:
            return is_public
        if installed and not installed.isdisjoint((header, *ancestors(header))):
            return True
        is_exposed = is_header_only or any(map(is_include_folder, path.split("/")[:-1]))
        # A list of includes that no unit reads is there for the library's users.
        is_entry_point = index.scans[header].code_line is None and is_umbrella(index, header)
        return not _is_example_or_test(path) and (is_exposed or is_entry_point)

    # Such as a resource script, which is no unit and yet is compiled.
    others = (file for file in index.workspace.kept if extension(file) not in _HEADERS)
    reached = _may_reach(index, [*units, *others, *filter(is_used_from_outside, headers)])
    return sorted(header for header in headers if header not in reached)


def _is_example_or_test(path: str) -> bool:
    """True for `samples/app/include/app.h`, but not for `include/lib/test/mock.h`."""
    for name in path.lower().split("/")[:-1]:
        if is_include_folder(name):
            return False
        if name in _EXAMPLES or is_test_folder(name):
            return True
    return False


def _may_reach(index: Index, starts: Iterable[str]) -> set[str]:
    reached: set[str] = set()
    tails: set[str] = set()
    frontier = set(starts)
    while frontier:
        reached |= frontier
        spelled = {
            tail_of(spelling) for file in frontier for spelling in _searched_spellings(index, file)
        } - tails
        tails |= spelled
        found = {target for file in frontier for target in index.graph.edges.forward.get(file, ())}
        frontier = found.union(*(_matching(index, tail) for tail in spelled)) - reached
    return reached


def _searched_spellings(index: Index, file: str) -> Iterator[str]:
    """The spellings that another search path could lead to another file."""
    resolutions = index.derived.resolutions.get(file, {})
    yield from (request.spelling for request, found in resolutions.items() if found.via is not Via.FOLDER)
    if scan := index.scans.get(file):
        yield from (probe.spelling for probe in scan.probes)


def _matching(index: Index, tail: str) -> list[str]:
    table = index.workspace.table
    same_name = table.named_in_any_case(name_of(tail))
    matching = (path for path in same_name if ends_with(path.lower(), tail.lower()))
    return [table.links.get(path, path) for path in matching]

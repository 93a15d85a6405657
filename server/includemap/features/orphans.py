"""Headers that no unit could reach in any configuration. In doubt, a header is not one."""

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
# What lies in these, as in tests, uses a library, and is no part of it.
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
    is_header_only = all(_is_a_users(index.relative(unit)) for unit in units if index.is_first_party(unit))

    def is_wanted(header: str) -> bool:
        path = index.relative(header)
        if name_of(path) in mentioned or stem(path) in mentioned:
            return True
        if (verdict := public.verdict(path)) is not None:
            return verdict
        if installed and not installed.isdisjoint((header, *ancestors(header))):
            return True
        is_exposed = is_header_only or any(map(is_include_folder, path.split("/")[:-1]))
        # A list of includes that no unit reads is there for the library's users.
        is_a_front = index.scans[header].code_line is None and is_umbrella(index, header)
        return not _is_a_users(path) and (is_exposed or is_a_front)

    # Such as a resource script, which is no unit and yet is compiled.
    others = (file for file in index.workspace.kept if extension(file) not in _HEADERS)
    reached = _may_reach(index, [*units, *others, *filter(is_wanted, headers)])
    return sorted(header for header in headers if header not in reached)


def _is_a_users(path: str) -> bool:
    """`include/lib/test/mock.h` is the library's, and `samples/app/include/app.h` is not."""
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
            tail_of(spelling) for file in frontier for spelling in _open_spellings(index, file)
        } - tails
        tails |= spelled
        found = {target for file in frontier for target in index.graph.edges.forward.get(file, ())}
        frontier = found.union(*(_fitting(index, tail) for tail in spelled)) - reached
    return reached


def _open_spellings(index: Index, file: str) -> Iterator[str]:
    """Those that another search path could lead to another file."""
    resolutions = index.derived.resolutions.get(file, {})
    yield from (request.spelling for request, found in resolutions.items() if found.via is not Via.FOLDER)
    if scan := index.scans.get(file):
        yield from (probe.spelling for probe in scan.probes)


def _fitting(index: Index, tail: str) -> list[str]:
    table = index.workspace.table
    namesakes = table.named_in_any_case(name_of(tail))
    fitting = (path for path in namesakes if ends_with(path.lower(), tail.lower()))
    return [table.links.get(path, path) for path in fitting]

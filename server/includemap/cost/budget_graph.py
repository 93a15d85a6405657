"""The figures that budgets limit. They rest on the project's own files alone, so every machine gets the same.

Every branch counts, and no compiler, database or doc set is asked. A standard header has a fixed size. Any other
header from outside, vendored and generated ones too, is counted by its spelling and has no lines.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from includemap.config.budgets import IncludeLine, Measure
from includemap.config.settings import Root
from includemap.cost.evaluation import Steps
from includemap.cost.standard_weights import PART_LINES, PARTS_OF
from includemap.cpp.scan import Form, Request, Scan
from includemap.index.file_table import FileTable
from includemap.index.graph import Adjacency, Targets, UnitCounts, reach
from includemap.index.resolution import Resolution, SearchRules
from includemap.index.resolver import Resolver
from includemap.index.roles import is_vendored
from includemap.index.snapshot import Index
from includemap.vfs.containers import positions
from includemap.vfs.file_kinds import extension, is_source, is_unit
from includemap.vfs.file_source import FileSource

# Beside files, the graph has these kinds of node, each known by how its name begins.
_STANDARD, _PART, _EXTERNAL = "standard:", "part:", "external:"
_PART_LINES = {f"{_PART}{number}": lines for number, lines in enumerate(PART_LINES)}


class BudgetGraph:
    """The includes of one root's own files. It serves all indexes that have the same `workspace`."""

    def __init__(self, index: Index, root: Root, disk: FileSource, code_lines: Callable[[str], int]) -> None:
        self.workspace = workspace = index.workspace
        self.includes: dict[str, dict[str, Targets]] = {}  # by file and spelling
        self._code_lines = code_lines
        self._table = table = _own_files(index, root)
        rules = workspace.rules
        paths = {root.path: own} if (own := rules.include_paths.get(root.path)) else {}
        self._resolver = Resolver(table, SearchRules(include_paths=paths, own_names=rules.own_names), disk)
        # Other files are scanned only while something includes them, which a database has a say in.
        self._sources = sorted(
            file
            for file in table.files
            if file in workspace.kept and (is_source(file) or not extension(file))
        )
        self._weighs_all = any(one.measure is Measure.BUILD_LINES for one in root.settings.budgets)
        self._scans: dict[str, Scan] = {}
        parts = {
            _STANDARD + name: tuple(f"{_PART}{at}" for at in positions(mask))
            for name, mask in PARTS_OF.items()
        }
        self._counts = UnitCounts(Adjacency().updated(parts), frozenset(filter(is_unit, self._sources)))

    def __contains__(self, file: str) -> bool:
        return file in self._table.files

    def follow(self, index: Index) -> Steps:
        """Takes the includes from the index. It may be left off at any step."""
        for done, file in enumerate(self._sources):
            if (scan := index.scans.get(file)) and scan is not self._scans.get(file):
                self.includes[file], self._scans[file] = self._includes_of(file, scan), scan
                yield done, len(self._sources)
            if self._weighs_all:  # reading every file within `figure` would be one long step
                self._code_lines(file)
        old = self._counts
        edges = old.edges.updated({file: _joined(own.values()) for file, own in self.includes.items()})
        self._counts = old if edges is old.edges else UnitCounts(edges, old.units)

    def _includes_of(self, file: str, scan: Scan) -> dict[str, Targets]:
        counted = [
            request
            for line, request in zip(scan.request_lines(), scan.requests(), strict=True)
            if request.form is not Form.COMPUTED and (line, "over-budget") not in scan.suppressions
        ]
        includes: dict[str, Targets] = {}
        for request, found in self._resolver.resolve_all(file, counted, 0).items():
            includes[request.spelling] = includes.get(request.spelling, ()) + self._targets(request, found)
        return includes

    def _targets(self, request: Request, found: Resolution) -> Targets:
        """An ambiguous include counts each file that it may mean."""
        own = tuple(filter(self.__contains__, found.targets or found.candidates))
        return own or ((_STANDARD if request.spelling in PARTS_OF else _EXTERNAL) + request.spelling,)

    def figure(self, measure: Measure, header: str, without: Collection[IncludeLine] = ()) -> int:
        counts = UnitCounts(self._edges_without(without), self._counts.units) if without else self._counts
        edges = counts.edges
        match measure:
            case Measure.LINES:
                return self._lines(reach(edges.forward, [header]))
            case Measure.EXTERNAL_HEADERS:
                return sum(node.startswith(_EXTERNAL) for node in reach(edges.forward, [header]))
            case Measure.DEPENDENTS:
                return len(reach(edges.backward, [header])) - 1
            case Measure.BUILD_LINES:
                counts.count_rebuilds()
                read = reach(edges.forward, counts.units)
                return sum(self._size(node) * counts.rebuilds(node) for node in read)

    def lines_behind(self, line: IncludeLine) -> int:
        return self._lines(reach(self._counts.edges.forward, self.includes[line.file][line.spelling]))

    def may_affect(self, measure: Measure, header: str, lines: Iterable[IncludeLine]) -> list[IncludeLine]:
        edges = self._counts.edges
        if measure is Measure.DEPENDENTS:
            above = reach(edges.backward, [header])
            return [one for one in lines if not above.isdisjoint(self.includes[one.file][one.spelling])]
        read = reach(edges.forward, [header] if header else self._counts.units)
        return [one for one in lines if one.file in read]

    def costliest_headers(self, most: int) -> list[str]:
        """By their lines times the units that read them."""
        self._counts.count_rebuilds()
        units = {file: self._counts.rebuilds(file) for file in self._sources if not is_unit(file)}
        # Each header's lines take a walk of the graph, so only those with many readers are weighed.
        common = sorted(filter(units.get, units), key=lambda file: -units[file])[: 100 * most]
        return sorted(common, key=lambda file: -units[file] * self.figure(Measure.LINES, file))[:most]

    def _edges_without(self, lines: Collection[IncludeLine]) -> Adjacency:
        changes = {
            file: _joined(
                own for spelling, own in self.includes[file].items() if (file, spelling) not in lines
            )
            for file in {one.file for one in lines}
        }
        return self._counts.edges.updated(changes)

    def _lines(self, nodes: Iterable[str]) -> int:
        return sum(map(self._size, nodes))

    def _size(self, node: str) -> int:
        return self._code_lines(node) if node in self else _PART_LINES.get(node, 0)


def _joined(targets: Iterable[Targets]) -> Targets:
    return tuple(dict.fromkeys(one for own in targets for one in own))


def _own_files(index: Index, root: Root) -> FileTable:
    """Without the files that one machine has and another may not: those of builds, submodules and libraries."""

    def is_own(path: str) -> bool:
        return index.root_of(path) is root and not is_vendored(index, path)

    table = index.workspace.table
    folders: Mapping[str, tuple[str, ...]] = {
        folder: own
        for folder, names in table.folders.items()
        if (own := tuple(name for name in names if is_own(f"{folder}/{name}")))
    }
    links = {link: real for link, real in table.links.items() if is_own(link)}
    return FileTable((root.path,), links=links).with_folders(folders)

"""Joins the parsed files of one Doxygen run into a DocSet."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from includemap.doxygen.absolute_paths import restore_spellings
from includemap.doxygen.names import decode, graph_subject, is_opaque, key_of
from includemap.doxygen.outputs import Output
from includemap.doxygen.records import (
    Direction,
    DocFile,
    DocGraph,
    DocInclude,
    DocSet,
    FileRecord,
    ForeignKey,
    Form,
    Key,
    Link,
    ParsedFile,
)
from includemap.vfs.file_kinds import is_source, is_unit
from includemap.vfs.messages import Problem
from includemap.vfs.paths import ends_with, folder_of, is_absolute, join, name_of, tail_of

_PATH_KEY = "/"  # begins the key of a file that the docs name by path alone
_DirectedGraph = tuple[str, Direction, DocGraph]  # the root's key or "", the direction, the graph


def merge(
    output: Output,
    parsed_files: list[tuple[Form, str, ParsedFile]],
    current: set[str] | None,
    problems: list[Problem],
) -> DocSet:
    merger = _Merger(output, current, problems)
    records = [record for _, _, parsed in parsed_files for record in parsed.files]
    # With SHOW_INCLUDE_FILES or preprocessing off, every list is empty and means nothing.
    listing_forms = {
        form for form, _, parsed in parsed_files if any(record.includes for record in parsed.files)
    }
    for form, _, parsed in parsed_files:
        for record in parsed.files:
            merger.add_record(record, record.complete and form in listing_forms)
    graphs = {graph.name: (path, graph) for _, path, parsed in parsed_files for graph in parsed.graphs}
    merger.add_graphs(list(graphs.values()), records)
    versions = Counter(parsed.doxygen for _, _, parsed in parsed_files if parsed.doxygen)
    return DocSet(
        folder=output.folder,
        files=merger.finish(),
        doxygen=max(versions, key=lambda version: (" " not in version, versions[version]), default=""),
        release=next((parsed.release for _, _, parsed in parsed_files if parsed.release), ""),
        forms=dict(Counter(str(form) for form, _, _ in parsed_files)),
        leftovers=merger.leftovers,
        largest_graph=max((len(graph.links) for _, graph in graphs.values()), default=0),
        problems=problems,
    )


class _Merger:
    def __init__(self, output: Output, current: set[str] | None, problems: list[Problem]) -> None:
        self.output = output
        self.current = current
        self.problems = problems
        self.files: dict[str, DocFile] = {}
        self.leftovers = 0
        self.linked_paths: dict[str, str] = {}  # absolute paths that links and labels gave, by key
        self.file = partial(_file, self.files)
        self.key = cache(partial(_key, self.files))
        self.drawn: list[tuple[str, Direction, list[Key]]] = []  # (root, direction, other nodes)

    def known(self, key: Key) -> DocFile | None:
        return self.files.get(key) if isinstance(key, str) else None

    def name(self, key: str, path: str, exact: bool) -> None:
        file, path = self.file(key), path.replace("\\", "/")
        if not exact and is_absolute(path):
            self.linked_paths[key] = path
            file.path = file.path or name_of(path)
        elif exact and not file.exact:
            # With FULL_PATH_NAMES=NO, the key tells files of one name apart and the display path does not.
            if not ends_with(file.path, path) or file.path == path:
                file.path, file.exact = path, True
        elif exact == file.exact and (path.endswith(file.path) or "." not in file.path):
            file.path = path

    def add_record(self, record: FileRecord, complete: bool) -> None:
        self.name(record.key, record.path, exact=True)
        file = self.files[record.key]
        file.brief = file.brief or record.brief
        if file.complete:
            return
        file.complete = complete
        for listed in record.includes:
            target = self.key(listed.link)
            file.includes.append(DocInclude(target, _with_slashes_if_absolute(listed.spelling)))
            if isinstance(target, str) and target in self.files:
                self.name(target, tail_of(listed.spelling), exact=False)

    def add_graphs(self, graphs: list[tuple[str, DocGraph]], records: list[FileRecord]) -> None:
        usable = self._usable(graphs, records)
        unlinked_are_leaves = _unlinked_are_leaves(usable)
        for key, _, graph in usable:
            self._name_nodes(key, graph)
        for key, direction, graph in usable:
            if root := key or self._key_for(graph):
                self._add_edges(root, direction, graph, unlinked_are_leaves)

    def _usable(self, graphs: list[tuple[str, DocGraph]], records: list[FileRecord]) -> list[_DirectedGraph]:
        """The include graphs of the last run whose direction is known."""
        shown = {name: (record.key, way) for record in records for name, way in (record.shown or {}).items()}
        paged = {record.key for record in records if record.shown}
        paged |= {
            record.key for record in records if record.shown is not None and self.files[record.key].complete
        }
        usable = []
        undirected = []
        for path, graph in graphs:
            key, direction = graph_subject(graph.name, graph.root_path)
            if graph.name in shown:
                key, direction = shown[graph.name][0], direction or shown[graph.name][1]
            elif key in paged or (key and self.current is not None and key not in self.current):
                self.leftovers += 1
                continue
            elif not key and (paged or not (self.output.named_by_user or is_source(graph.root_path))):
                continue  # under SHORT_NAMES, a class, call or directory graph
            if direction := direction or graph.direction or self._apparent_direction(graph):
                usable.append((key, direction, graph))
            elif not key:
                undirected.append(path)
        if undirected:
            more = f" (and {len(undirected) - 1} more)" if len(undirected) > 1 else ""
            cause = "neither its name (*__incl.map, *__dep__incl.map) nor a page says which way its edges run"
            self.problems.append(Problem(undirected[0], f"skipped{more}: {cause}"))
        return usable

    def _apparent_direction(self, graph: DocGraph) -> Direction | None:
        """Infers the direction from the nodes, for a map that the user named and whose name does not give it."""
        names = [decode(key_of(link)) for link in graph.links[1:] if link]
        if not self.output.named_by_user or is_opaque(graph.name) or not graph.root_path:
            return None
        if is_unit(graph.root_path):
            return Direction.INCLUDES
        if any(map(is_unit, names)):
            return Direction.INCLUDED_BY
        return Direction.INCLUDES if "" in graph.links[1:] else None

    def _name_nodes(self, root: str, graph: DocGraph) -> None:
        if root:
            self.name(root, graph.root_path or decode(root), exact=bool(graph.root_path))
        keys = [root, *map(self.key, graph.links[1:])]
        for key, label in zip(keys[1:], graph.labels[1:], strict=False):
            if isinstance(key, str) and key in self.files and label:
                self.name(key, tail_of(label), exact=False)
        for place, brief in graph.briefs.items():
            if (file := self.known(keys[place])) and not file.brief:
                file.brief = brief

    def _key_for(self, graph: DocGraph) -> str:
        """For a graph whose root has only a path, the key by which other graphs link to that file."""
        path = graph.root_path.replace("\\", "/")
        others = {self.key(link) for link in graph.links}
        fitting = [
            key
            for key, file in self.files.items()
            if file.path
            and key not in others
            and (file.path == path if file.exact else ends_with(path, file.path))
        ]
        exact = [key for key in fitting if self.files[key].exact]
        key = exact[0] if exact else fitting[0] if len(fitting) == 1 else _PATH_KEY + path
        if path:
            self.file(key).path, self.file(key).exact = path, True
            self.files[key].brief = self.files[key].brief or graph.briefs.get(0, "")
        return key if path else ""

    def _add_edges(self, root: str, direction: Direction, graph: DocGraph, unlinked_are_leaves: bool) -> None:
        keys = [root, *map(self.key, graph.links[1:])]
        forward = direction is Direction.INCLUDES
        # An undocumented file has no included-by graph, so nothing would show that the assumption fails for it.
        assumed = [edge for edge in graph.leaf_edges or () if not _is_source_listing(graph.links[edge[1]])]
        for near, far in {*graph.edges, *(assumed if unlinked_are_leaves else ())}:
            includer, target = (near, far) if forward else (far, near)
            if file := self.known(keys[includer]):
                label = graph.labels[target] if graph.labels else ""
                self._add_edge(file, keys[target], label)
        self.drawn.append((root, direction, keys[1:]))

    def _add_edge(self, file: DocFile, target: Key, label: str) -> None:
        if not target:
            label = _with_slashes_if_absolute(label)
            if label and not file.complete and DocInclude("", label) not in file.includes:
                file.includes.append(DocInclude("", label))
        elif all(include.target != target for include in file.includes):
            # A page leaves an undocumented file unlinked, where a graph links its listing.
            path = known.path if (known := self.known(target)) else decode(key_of(target))
            unlinked = [
                at
                for at, include in enumerate(file.includes)
                if not include.target and name_of(include.spelling) == name_of(path)
            ]
            if len(unlinked) == 1 and file.complete:
                file.includes[unlinked[0]] = DocInclude(target, file.includes[unlinked[0]].spelling)
            elif unlinked or not file.complete:
                file.includes.append(DocInclude(target, ""))

    def finish(self) -> dict[str, DocFile]:
        named = {key: file for key, file in self.files.items() if file.path}
        restore_spellings(named, self.linked_paths)
        by_path = {file.path: key for key, file in named.items() if file.exact}
        for file in named.values():
            file.includes = list(dict.fromkeys(self._final_includes(file, named, by_path)))
        self._add_reach(named)
        for path in sorted(self.output.files.get(Form.PAGE, ()), key=len, reverse=True):
            if key_of(path) in named:  # the file's own page is shorter than its listing, and wins
                named[key_of(path)].page = path
        used = {
            key
            for file in named.values()
            for key in (*(target for target, _ in file.includes), *file.reaches)
        }
        return {
            key: file
            for key, file in sorted(named.items())
            if key in used or file.includes or file.reaches or is_source(file.path)
        }

    def _final_includes(
        self, file: DocFile, named: dict[str, DocFile], by_path: dict[str, str]
    ) -> Iterator[DocInclude]:
        for target, spelling in file.includes if file.complete else sorted(file.includes, key=_sort_key):
            if not target and spelling.startswith(".") and file.exact:
                target = by_path.get(join(folder_of(file.path) or ".", spelling).removeprefix("./"), "")
            if target in named or isinstance(target, ForeignKey):
                yield DocInclude(target, spelling)
            elif spelling:
                yield DocInclude("", spelling)

    def _add_reach(self, named: dict[str, DocFile]) -> None:
        """Records the files that a graph shows as reachable though no known edges lead to them."""
        if all(file.complete for file in named.values()):
            return
        pairs: dict[str, set[str]] = {}
        for root, direction, nodes in self.drawn:
            for node in (node for node in nodes if isinstance(node, str)):
                includer, reached = (root, node) if direction is Direction.INCLUDES else (node, root)
                if includer in named and reached in named and includer != reached:
                    pairs.setdefault(includer, set()).add(reached)
        # Files that reach little come first, so that their routes explain those of the others.
        for includer in sorted(pairs, key=lambda key: (len(pairs[key]), key)):
            seen, pending = {includer}, [includer]
            while pending:
                if file := named.get(pending.pop()):
                    new = {*(key for key, _ in file.includes if isinstance(key, str)), *file.reaches} - seen
                    seen |= new
                    pending += new
            named[includer].reaches = sorted(pairs[includer] - seen)


def _with_slashes_if_absolute(spelling: str) -> str:
    return spelling.replace("\\", "/") if spelling[1:3] in (":\\", ":/") else spelling


def _is_source_listing(link: Link) -> bool:
    return isinstance(link, str) and "_source." in link


def _sort_key(include: DocInclude) -> tuple[str, str]:
    target, spelling = include
    return target if isinstance(target, str) else target.key, spelling


def _unlinked_are_leaves(graphs: list[_DirectedGraph]) -> bool:
    """Whether unlinked nodes can be taken to have no children.

    HIDE_UNDOC_RELATIONS=NO draws files that have children without a link. Included-by graphs
    reveal that setting, since nothing else in them is ever unlinked.
    """
    return not any(
        graph.leaf_edges is None
        or (direction is Direction.INCLUDED_BY and (graph.has_gaps or "" in graph.links[1:]))
        for _, direction, graph in graphs
    )


def _file(files: dict[str, DocFile], key: str) -> DocFile:
    if key not in files:
        files[key] = DocFile(path=decode(key))
    return files[key]


def _key(files: dict[str, DocFile], link: Link) -> Key:
    """The key in a link. Also adds the file that it leads to."""
    if not link or isinstance(link, ForeignKey):
        return link
    _file(files, key_of(link))
    return key_of(link)

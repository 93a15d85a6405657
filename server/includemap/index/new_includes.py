"""How a file should spell a header that it reaches by chance, and where the line can go with no change of meaning."""

from collections import Counter
from collections.abc import Iterator

from includemap.cpp.lexer import code_of
from includemap.cpp.scan import Form, Request
from includemap.cpp.source_text import directives_in
from includemap.index.name_graph import Line, NameGraph, is_own_header, name_graph
from includemap.index.needs import Needs, needs_in
from includemap.index.placement import SETS_UP, Anchor, Habits, placed
from includemap.index.roles import is_precompiled, is_umbrella
from includemap.index.snapshot import Index
from includemap.index.spelling import resolver_of
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import folder_of, is_under
from includemap.vfs.record import NotAskedError

_MOST_NEIGHBOURS = 200  # includers whose spellings are counted


def operand_for(index: Index, file: str, node: str) -> str:
    """With its delimiters. Empty if no spelling is sure to lead there in every build that compiles the file."""
    graph = name_graph(index)
    is_standard = node not in graph.files
    if is_standard:
        requests = [Request(node[1:-1], Form.ANGLED)]
    else:
        folders = _searched_folders(graph, file)
        requests = [
            one
            for one in _spellings(index, file, node, folders)
            if node.removesuffix(f"/{one.spelling}") in folders
            or (one.quoted and node == f"{folder_of(file)}/{one.spelling}")
        ]
    for request in requests:
        try:
            found = resolver_of(index).resolve(file, request, index.builds_reaching(file))
        except NotAskedError:  # only a folder outside the workspace could hold another of that name
            return request.written if is_standard else ""
        if found.targets == (() if is_standard else (node,)):
            return request.written
    return ""


def _searched_folders(graph: NameGraph, file: str) -> dict[str, Form]:
    """Those that any build of the file must search, each with how includes from it are written."""
    found = {}
    for one in (*sorted(graph.sure_closure[file] & graph.lines.keys()), file):
        for line in graph.lines[one]:
            directive, target = line.inclusion.directive, line.nodes[0]
            if directive and line.is_sure and target.endswith(f"/{directive.spelling}"):
                folder = target.removesuffix(f"/{directive.spelling}")
                if folder != folder_of(one) or not directive.request.quoted:
                    found[folder] = directive.request.form
    return found


def _spellings(index: Index, file: str, header: str, folders: dict[str, Form]) -> Iterator[Request]:
    """As the file writes others from that search folder. Else the project's, those of the file's folder first."""
    home = folder_of(file)
    for one in index.inclusions(file):
        folder = one.targets[0].removesuffix(f"/{one.spelling}") if one.targets else ""
        is_alike = header.startswith(f"{folder}/{one.spelling.partition('/')[0]}/")
        if one.directive and folder in folders and is_alike and not is_own_header(file, one.spelling):
            yield one.directive.request._replace(spelling=header[len(folder) + 1 :], conditional=False)
    includers = sorted(index.graph.edges.backward.get(header, ()), key=lambda one: folder_of(one) != home)
    written = Counter(
        (folder_of(includer) != home, one.directive.request._replace(conditional=False))
        for includer in includers[:_MOST_NEIGHBOURS]
        for one in index.inclusions_of(includer, header)
        if one.directive and one.directive.literal
    )
    yield from (one for _, one in sorted(written, key=lambda one: (one[0], -written[one], one)))
    for folder, form in (*sorted(folders.items(), reverse=True), (home, Form.QUOTED)):
        if is_under(header, folder):
            yield Request(header[len(folder) + 1 :], form)


def insertion(index: Index, file: str, node: str, operand: str) -> tuple[int, list[str]] | None:
    """The row before which it goes, and the lines. None if there is no safe place."""
    needs = needs_in(index)
    graph, text = needs.graph, needs.graph.files[file].text
    top = [line for line in graph.lines[file] if line.is_at_top and line.inclusion.directive]
    sure = [line for line in top if not line.inclusion.condition]
    rows = text.split("\n")
    if not sure:
        return _first_include(index, file, text, operand) if not graph.lines[file] else None
    floor = max(_last_setting_row(needs, file, text, top), _bringer_row(needs, top, node))
    anchors = [_anchor(graph, line, line is sure[0], floor) for line in sure]
    at, lines = next(
        placed(anchors, [operand], index.memo(_habits, folder_of(file)), lambda at: not rows[at].strip())
    )
    if at <= floor:
        # It is set up under a condition, or after the last plain include.
        bringer = next((line for line in sure if node in graph.sure_closure[line.nodes[0]]), None)
        if not bringer:
            return None
        at, lines = bringer.number, [f"#include {operand}"]
    return (at, lines) if _begins_a_line(rows, at) else None


def _begins_a_line(rows: list[str], at: int) -> bool:
    """Whether no comment or splice carries the row before it on."""
    return at == 0 or (
        at < len(rows) and code_of("\n".join([*rows[:at], "#"])).endswith("\n#") and rows[at - 1][-1:] != "\\"
    )


def _anchor(graph: NameGraph, line: Line, is_first: bool, floor: int) -> Anchor:
    file, target, directive = line.inclusion.includer, line.nodes[0], line.inclusion.directive
    assert directive
    is_leader = is_first and (
        is_own_header(file, target)
        or (is_unit(file) and (is_umbrella(graph.index, target) or graph.is_opaque(target)))
    )
    return Anchor(line.number - 1, directive.written, is_leader or line.number - 1 <= floor)


def _last_setting_row(needs: Needs, file: str, text: str, top: list[Line]) -> int:
    """Of the last line that changes what later headers declare, as `#define _GNU_SOURCE` or config.h does."""
    graph, last = needs.graph, top[-1].number
    seen: set[str] = set()
    rows = [-1]
    for line in top:
        fresh = set[str]().union(*(graph.closure[one] for one in line.nodes)) - seen
        is_by_name = SETS_UP.search(line.inclusion.spelling) or is_precompiled(graph.index, line.nodes[0])
        if is_by_name or any(map(needs.sets_up, fresh)):
            rows.append(line.number - 1)
        seen |= fresh
    guard_rows = [one - 1 for one in graph.index.scans[file].guard_lines()]
    rows += (
        at.stop - 1
        for keyword, _, at in directives_in(code_of(text))
        if keyword in ("define", "undef", "pragma") and at.start < last and at.start not in guard_rows
    )
    return max(rows)


def _bringer_row(needs: Needs, top: list[Line], node: str) -> int:
    """A header that relies on its includer, or on the order in a cycle, must not come sooner than it does."""
    graph = needs.graph
    beneath = [one for one in graph.closure[node] if one in graph.lines]
    seen = graph.closure[top[0].inclusion.includer]

    def is_loose(header: str) -> bool:
        loose = needs.loose[header]
        is_unmet = any(one.is_certain for one in loose.standard) or not loose.files.isdisjoint(seen)
        return is_unmet or bool(loose.words or graph.index.graph.edges.component(header))

    is_fixed = any(map(is_loose, beneath)) or (
        bool(beneath) and any(map(graph.is_opaque, graph.closure[node]))
    )
    # Another header may test one of its macros, or meet one of its overloads, only if it comes first.
    others = (one for one in seen - graph.closure[node] if one in graph.lines)
    is_fixed = is_fixed or any(not needs.loose[one].files.isdisjoint(beneath) for one in others if beneath)
    bringers = (line for line in top if line.is_sure and node in graph.sure_closure[line.nodes[0]])
    return next(bringers).number - 1 if is_fixed else -1


def _first_include(index: Index, file: str, text: str, operand: str) -> tuple[int, list[str]] | None:
    """In a header with none, just after its guard."""
    guard_lines = index.scans[file].guard_lines()
    if not guard_lines or not _begins_a_line(text.split("\n"), max(guard_lines)):
        return None
    return max(guard_lines), ["", f"#include {operand}"]


def _habits(index: Index, folder: str) -> Habits:
    files = (f"{folder}/{name}" for name in index.workspace.table.folders.get(folder, ()))
    return Habits.of(
        (
            Anchor(one.line - 1, one.written, is_own_header(file, one.spelling))
            for one in index.scans[file].directives()
        )
        for file in files
        if file in index.scans
    )

"""Adds includes and forward declarations in the project's own spelling and order."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

from includemap.cpp.declarations import without_directives
from includemap.cpp.header_search import FileManager, HeaderSearch
from includemap.cpp.source_text import branches_in
from includemap.index.name_graph import is_own_header
from includemap.index.placement import SETS_UP, Anchor, Habits, kind_of, placed
from includemap.index.roles import is_umbrella
from includemap.refactor.patch import LineEditor
from includemap.refactor.trim.include_graph import IncludeGraph, Line
from includemap.refactor.trim.suppliers import Forward
from includemap.refactor.verifier.build_reader import BuildReader
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import folder_of, is_under

_OPENING = re.compile(r"\s*namespace\s+([\w:]+)\s*\{\s*")
_FORWARD = re.compile(r"\s*(?:class|struct|union)\s+(\w+)\s*;\s*")


_PRIVATE = "IWYU pragma: private"


class Rewrite(NamedTuple):
    text: str
    proof_text: str  # what is compiled in its place
    inserted: list[tuple[int, str]]  # each new line, with the old row that it stands before


class Rewriter:
    def __init__(self, graph: IncludeGraph) -> None:
        self._graph = graph
        read = (file for file in graph.files_in(graph.own) if file in graph.readers)
        self._habits = Habits.of(map(self._anchors, read))

    def can_add_to(self, file: str) -> bool:
        return any(line.is_sure and line.directive for line in self._graph.lines[file])

    def rewrite(
        self, file: str, cuts: Collection[Line], operands: Sequence[str], forwards: Sequence[Forward]
    ) -> Rewrite:
        text, anchors = self._graph.texts[file], self._anchors(file)
        editor = LineEditor(text, {line.number - 1 for line in cuts})
        ordered = sorted(
            operands, key=lambda one: ((kind_of(one) == 2) != self._habits.quotes_first, kind_of(one), one)
        )
        for _, group in groupby(ordered, kind_of):
            for at, lines in placed(anchors, list(group), self._habits, editor.is_blank):
                editor.insert(at, lines)
        for scope, own in groupby(
            sorted(forwards, key=lambda one: (one.scope, one.word)), lambda one: one.scope
        ):
            self._add_forwards(editor, file, anchors, scope, list(own))
        return Rewrite(editor.text(), editor.proof_text(), editor.inserted())

    def _anchors(self, file: str) -> list[Anchor]:
        """The unconditional includes ahead of all code, or else the first."""
        graph = self._graph
        start = _first_code(_bare_lines(graph.code[file]))
        sure = [line for line in graph.lines[file] if line.is_sure and line.directive]
        anchors = []
        for line in [one for one in sure if one.number <= start] or sure[:1]:
            assert line.directive
            is_leader = line is sure[0] and any(
                is_own_header(file, target)
                or SETS_UP.search(line.directive.spelling)
                or (is_unit(file) and is_umbrella(graph.index, target))
                for target in line.targets
            )
            anchors.append(Anchor(line.number - 1, line.directive.written, is_leader))
        return anchors

    def _add_forwards(
        self,
        editor: LineEditor,
        file: str,
        anchors: list[Anchor],
        scope: tuple[str, ...],
        forwards: list[Forward],
    ) -> None:
        lines = _bare_lines(self._graph.code[file])
        at = self._inside(file, lines, scope) if scope else None
        if at is None:
            block = [f"{one.keyword} {one.word};" for one in forwards]
            opening, closing = (
                [f"{'inline ' * (name in forwards[0].inline)}namespace {name} {{" for name in scope],
                [f"}}  // namespace {name}" for name in scope],
            )
            editor.insert(anchors[-1].at + 1, ["", *opening, *block, *closing[::-1]])
            return
        first = at + _first_code(lines[at:])
        end = next((one for one in range(first, len(lines)) if not _FORWARD.fullmatch(lines[one])), first)
        indent = re.split(r"\S", editor.lines[first])[0] if first < len(lines) else ""
        if end == first:
            block = [f"{indent}{one.keyword} {one.word};" for one in forwards]
            editor.insert(at, ["", *block] if editor.is_blank(at) else [*block, ""])
        for one in forwards if end > first else ():
            later = (place for place in range(first, end) if lines[place].split()[1] > one.word)
            editor.insert(next(later, end), [f"{indent}{one.keyword} {one.word};"])

    def _inside(self, file: str, lines: list[str], scope: tuple[str, ...]) -> int | None:
        """The line after those that open the namespace, if the file's code begins with them."""
        opened: list[str] = []
        at = _first_code(lines)
        guard = self._graph.index.scans[file].guard
        if sum(branch.start <= at < branch.end for branch in branches_in(self._graph.code[file])) > bool(
            guard
        ):
            return None
        while at < len(lines) and (opening := _OPENING.fullmatch(lines[at])):
            opened += opening[1].split("::")
            if tuple(opened) == scope:
                return at + 1
            at += 1 + _first_code(lines[at + 1 :])
        return None


def _bare_lines(code: str) -> list[str]:
    return without_directives(code).split("\n")


def _first_code(lines: Sequence[str]) -> int:
    return next((at for at, line in enumerate(lines) if line.strip()), len(lines))


class Speller:
    """Spells an include as the project would, in a way that resolves under every command that reads the file."""

    def __init__(self, graph: IncludeGraph, reader: BuildReader) -> None:
        self.operand = cache(self._operand)
        self._searches = cache(self._find_searches)
        self._graph = graph
        self._toolchains = reader.toolchains
        self._folders = FileManager(reader.source, {})
        self._written: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # folders and operands
        for file in graph.files_in(graph.own):
            for line in graph.lines[file]:
                for target in line.targets if line.directive and line.directive.literal else ():
                    self._written[target][folder_of(file), line.directive.written] += 1  # type: ignore[union-attr]

    def _operand(self, file: str, header: str) -> str | None:
        """With its quotes or brackets. None if there is no such spelling."""
        if not self._is_open_to(file, header):
            return None
        umbrellas = self._graph.umbrellas
        is_part = header in umbrellas.parts and header not in self._graph.system_names
        ways = chain(
            umbrellas.operands(header) if is_part and not self._written[header] else (),
            ((one, header) for one in self._operands(file, header)),
        )
        return next((one for one, named in ways if self._leads_there(file, one, named)), None)

    def _is_open_to(self, file: str, header: str) -> bool:
        """A header that calls itself private is for its like, and for folders that already include it."""
        graph = self._graph
        if graph.bit(header) & graph.system or _PRIVATE not in graph.texts[header]:
            return True
        if _PRIVATE in graph.texts[file] or folder_of(file) == folder_of(header):
            return True
        return any(folder == folder_of(file) for folder, _ in self._written[header])

    def _operands(self, file: str, header: str) -> Iterator[str]:
        home, written = folder_of(file), self._written[header]
        for _, operand in sorted(written, key=lambda one: (one[0] != home, -written[one], one)):
            yield operand
        if name := self._graph.system_names.get(header):
            yield f"<{name}>"
        elif not self._graph.bit(header) & self._graph.system:
            folders = [home, *self._graph.readers[file][0].search_path.order(quoted=True)]
            yield from (f'"{header[len(folder) + 1 :]}"' for folder in folders if is_under(header, folder))

    def _leads_there(self, file: str, operand: str, header: str) -> bool:
        name, graph = operand[1:-1], self._graph
        twins = graph.standard.get(graph.system_names.get(header, ""), [header])
        beside = self._folders.lookups[folder_of(file)]
        for search in self._searches(file):
            found = beside[name] or search.quoted[name] if operand[0] == '"' else search.angled[name]
            if not found or found.path not in twins:
                return False
        is_of_a_library = header not in graph.lines or graph.bit(header) & graph.system
        if graph.is_unit(file) or is_of_a_library or (operand[0] == '"' and beside[name]):
            return True
        return header.removesuffix(name) in self._folders_needed(file)

    def _folders_needed(self, header: str) -> set[str]:
        """The search folders that whoever includes it must have. Another build may have no others."""
        graph = self._graph
        return {
            target.removesuffix(line.directive.spelling)
            for file in graph.files_in(graph.reachables[header].sure & graph.own)
            for line in graph.lines[file]
            for target in line.targets
            if line.is_sure and line.directive and target != f"{folder_of(file)}/{line.directive.spelling}"
        } | {
            target.removesuffix(line.directive.spelling)
            for line in graph.lines[header]
            for target in line.targets
            if line.is_sure and line.directive and not line.directive.request.quoted
        }

    def _find_searches(self, file: str) -> set[HeaderSearch]:
        commands = self._graph.readers[file]
        return {self._folders.search(one, self._toolchains.of(one)) for one in commands}

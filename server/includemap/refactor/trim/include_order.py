"""Whether edits change the order in which a unit meets pragmas, macros and declarations, in any configuration.

A header that stays may now come earlier or later, by another route. The compiler shows what that does
to this build. Here every branch is followed, to find the same in other builds.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from includemap.cpp.declarations import ARGUMENTS, without_directives
from includemap.cpp.effects import (
    LINKER,
    PRAGMA_OPERATORS,
    WARNINGS,
    Pragma,
    PragmaState,
    has_lasting_pragma,
    is_feature_macro,
    pragma_directives,
    pragmas_from,
)
from includemap.cpp.name_uses import uses_in
from includemap.cpp.source_text import WORD, tests_in
from includemap.refactor.trim.implicit_uses import Coverage
from includemap.refactor.trim.include_graph import IncludeGraph, Line
from includemap.refactor.trim.symbol_table import SymbolTable
from includemap.vfs.containers import Memo


def pragmas_in(graph: IncludeGraph, symbols: SymbolTable, file: str) -> list[Pragma]:
    """In order, from all branches. Macros that expand to one count too."""
    return pragmas_from(file, _written(graph, symbols, file))


def _written(graph: IncludeGraph, symbols: SymbolTable, file: str) -> Iterator[tuple[int, str]]:
    code = graph.code[file]
    yield from pragma_directives(code)
    among = graph.reachables[file].possible | ~graph.system
    bodies = {
        word: [_as_written(graph, owner, macro.rows) for owner, macro in symbols.expansion(word, among)]
        for word in symbols.words[file]
        if any(one in macro.body for _, macro in symbols.expansion(word, among) for one in PRAGMA_OPERATORS)
    }
    code = without_directives(code)
    for word in WORD.finditer(code):
        if word[0] in bodies or word[0] in PRAGMA_OPERATORS:
            row, arguments = code.count("\n", 0, word.start()), ARGUMENTS.match(code, word.end())
            call = _as_written(
                graph, file, range(row, row + 1 + (arguments[0] if arguments else "").count("\n"))
            )
            text = " ".join([call, *bodies.get(word[0], ())])
            if has_lasting_pragma(text):
                yield row, text


def _as_written(graph: IncludeGraph, file: str, rows: range) -> str:
    """With its literals, which hold the operand of `_Pragma`."""
    return " ".join(graph.texts[file].split("\n")[rows.start : rows.stop])


_Place = tuple[str, int]  # a file and a row


class Include(NamedTuple):
    row: float  # a new one stands between two rows
    targets: tuple[str, ...]
    is_conditional: bool = False


class _Use(NamedTuple):
    place: _Place
    word: str
    declared_at: _Place
    is_test: bool  # by an `#if`, to which it also matters if the macro now comes first


class _Walk:
    """One pass through a unit, which enters each file once."""

    def __init__(self) -> None:
        self.state = PragmaState()
        self._clock = count()
        self._rows: dict[str, list[float]] = {}
        self._marks: dict[str, list[tuple[int, frozenset[Pragma]]]] = {}

    def __contains__(self, file: str) -> bool:
        return file in self._rows

    def mark(self, file: str, row: float) -> None:
        """The file's text goes on from here."""
        self._rows.setdefault(file, []).append(row)
        self._marks.setdefault(file, []).append((next(self._clock), self.state.in_force))

    def time(self, place: _Place) -> tuple[int, int]:
        return self._mark_at(*place)[0], place[1]

    def pragmas_at(self, file: str, row: int) -> frozenset[Pragma]:
        return self._mark_at(file, row)[1]

    def _mark_at(self, file: str, row: int) -> tuple[int, frozenset[Pragma]]:
        return self._marks[file][bisect_right(self._rows[file], row - 0.25) - 1]


class IncludeOrder:
    def __init__(self, graph: IncludeGraph, symbols: SymbolTable, coverage: Coverage) -> None:
        self._graph = graph
        self._symbols = symbols
        self._coverage = coverage
        self._includes: Memo[list[Include]] = Memo(lambda file: includes_of(graph.lines[file]))
        self._pragmas: Memo[list[Pragma]] = Memo(self._find_pragmas)
        self._code_rows: Memo[list[int]] = Memo(self._find_code_rows)
        self._words: Memo[list[tuple[int, str, bool]]] = Memo(lambda file: list(self._find_words(file)))
        self._uses: Memo[list[_Use]] = Memo(lambda root: list(self._find_uses(root)))

    def change(self, root: str, edited: Mapping[str, Sequence[Include]]) -> str:
        """What is wrong in a unit once the edited files have these includes. Empty if nothing is."""
        self._symbols.parse(self._graph.reachables[root].possible)
        for follows_conditions in (True, False):
            before, after = (self._walk(root, one, follows_conditions) for one in ({}, edited))
            if found := self._moved_pragma(root, before, after) or self._moved_name(root, before, after):
                return found
        return ""

    def _walk(self, root: str, edited: Mapping[str, Sequence[Include]], follows_conditions: bool) -> _Walk:
        def steps(file: str) -> Iterator[str]:
            walk.mark(file, -1)
            includes = edited[file] if file in edited else self._includes[file]
            both: list[Pragma | Include] = [*self._pragmas[file], *includes]
            for step in sorted(both, key=lambda one: one.row):
                if isinstance(step, Pragma):
                    walk.state.apply(step)
                elif follows_conditions or not step.is_conditional:
                    yield from step.targets
                walk.mark(file, step.row)

        walk = _Walk()
        stack = [steps(root)]
        while stack:
            if (target := next(stack[-1], None)) is None:
                stack.pop()
            elif target not in walk:
                stack.append(steps(target))
        return walk

    def _moved_pragma(self, root: str, before: _Walk, after: _Walk) -> str:
        graph, label = self._graph, self._graph.index.label
        for file in graph.files_in(graph.reachables[root].possible & ~graph.system):
            for row in self._code_rows[file] if file in before and file in after else ():
                old, new = before.pragmas_at(file, row), after.pragmas_at(file, row)
                # To silence more warnings does no harm.
                for one in (old - new) | {one for one in new - old if one.kind != WARNINGS}:
                    return f"the pragma at {label(one.file)}:{one.row + 1} would act differently on {label(file)}"
        return ""

    def _moved_name(self, root: str, before: _Walk, after: _Walk) -> str:
        label = self._graph.index.label
        for place, word, declared_at, is_test in self._uses[root]:
            if place[0] not in before or place[0] not in after or declared_at[0] not in before:
                continue
            was_known = before.time(declared_at) < before.time(place)
            if declared_at[0] in after:
                is_known = after.time(declared_at) < after.time(place)
                if was_known != is_known and (was_known or is_test):
                    side = "after" if was_known else "before"
                    return (
                        f"`{word}` of {label(declared_at[0])} would come {side} its use in {label(place[0])}"
                    )
            elif was_known and is_test:
                return f"{label(place[0])} tests `{word}` of {label(declared_at[0])}"
        return ""

    def _find_uses(self, root: str) -> Iterator[_Use]:
        graph, symbols = self._graph, self._symbols
        seen = graph.reachables[root].possible
        project = seen & ~graph.system
        unreadable = [
            (file, line.number - 1)
            for file in graph.files_in(project)
            for line in graph.lines[file]
            if not line.targets
        ]
        for file in graph.files_in(project):
            for row, word, is_test in self._words[file]:
                for other, signature in symbols.signatures(word, project & ~graph.bit(file)):
                    if not is_test or symbols.entries(word, graph.bit(other)):
                        yield _Use((file, row), word, (other, signature.rows.start), is_test)
            # The project's macros also act on libraries, and on headers that only another platform has.
            for macro in symbols.macros_of[file]:
                testers = symbols.tested_elsewhere.get(macro.name, ())
                places = [(one, 0) for one in testers if graph.bit(one) & seen & graph.system]
                if is_feature_macro(macro.name) and macro.name != graph.guard_of(file):
                    places += unreadable
                yield from (_Use(place, macro.name, (file, macro.rows.start), True) for place in places)

    def _find_words(self, file: str) -> Iterator[tuple[int, str, bool]]:
        """Those that it tests, and those of its skipped code, each at its first use."""
        code = self._graph.code[file]
        yield from ((row, word, True) for row, word in tests_in(code))
        first: dict[str, int] = {}
        for row, line in enumerate(without_directives(code).split("\n")):
            if line.strip() and self._coverage.skips(file, range(row, row + 1)):
                for name in uses_in(line).names:
                    first.setdefault(name.word, row)
        inner, declared = self._symbols.of[file].inner, self._symbols.entries
        yield from (
            (row, word, False) for word, row in first.items() if word not in inner and declared(word, -1)
        )

    def _find_pragmas(self, file: str) -> list[Pragma]:
        if self._graph.bit(file) & self._graph.system:
            return []
        return [one for one in pragmas_in(self._graph, self._symbols, file) if one.kind != LINKER]

    def _find_code_rows(self, file: str) -> list[int]:
        """The first row of each stretch of code that no directive interrupts."""
        rows, is_new = [], True
        code = self._graph.code[file]
        for row, (line, bare) in enumerate(
            zip(code.split("\n"), without_directives(code).split("\n"), strict=True)
        ):
            if bare.strip():
                rows += [row] if is_new else []
                is_new = False
            else:
                is_new |= bool(line.strip())
        return rows


def includes_of(lines: Sequence[Line]) -> list[Include]:
    return [
        Include(line.number - 1, line.targets, bool(line.directive and line.directive.condition))
        for line in lines
    ]

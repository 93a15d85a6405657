"""What code may use without naming it: the classes of its values, and operators and specialisations for them.

`log() << now() - start` names no type. So names are followed through their declarations to every type
that a value may have, and the file keeps all that defines or extends those types.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.cpp.declarations import ATTRIBUTE, DEDUCED, Extension, Macro, SymbolKind, without_directives
from includemap.cpp.effects import PASTES, can_be_pasted
from includemap.cpp.name_uses import Name, uses_in
from includemap.cpp.source_text import WORD, branches_in
from includemap.refactor.trim.include_graph import IncludeGraph
from includemap.refactor.trim.suppliers import Requirement, Suppliers, SymbolUse
from includemap.refactor.trim.symbol_table import SymbolTable
from includemap.refactor.verifier.build_reader import BuildReader, UnitFiles
from includemap.refactor.verifier.halt import Halt
from includemap.refactor.verifier.private_copy import as_proven
from includemap.vfs.containers import Memo

_TESTS_FOR_A_SANITIZER = re.compile(r"__SANITIZE_|_sanitizer")

_MEMBER = "."  # as the qualifier of a name that follows `.` or `->`

# The operators that are not called by their own symbols. Those with none are members, and come with their class.
_CALLED_BY = {"==": ("==", "!="), "<=>": ("<", ">"), "[]": (), "()": (), "=": (), "->": ()}
_PUNCTUATOR = re.compile(r"[;{}()]")


class SplitCode(NamedTuple):
    compiled_code: str  # each row keeps its number
    skipped_code: str


class Coverage:
    """Which code the verifier compiles, and which it never sees."""

    def __init__(
        self, reader: BuildReader, unit_files: Mapping[CompileCommand, UnitFiles], halt: Halt
    ) -> None:
        self.split = cache(self._split)
        self._skipped_rows = cache(self._find_skipped_rows)
        self._reader = reader
        self._files: set[str] = set()
        self._branches: set[tuple[str, int]] = set()
        tests_sanitizer: Memo[bool] = Memo(
            lambda file: (
                not reader.is_system(file) and bool(_TESTS_FOR_A_SANITIZER.search(reader.texts[file]))
            )
        )
        for command, preprocessed in unit_files.items():
            halt.check()
            may_differ = as_proven(command) != command and any(
                map(tests_sanitizer.__getitem__, preprocessed.sizes)
            )
            proven = reader.read(as_proven(command)) if may_differ else preprocessed
            self._files |= preprocessed.sizes.keys() & proven.sizes.keys()
            self._branches |= preprocessed.branches & proven.branches

    def compiles(self, file: str) -> bool:
        return file in self._files

    def skips(self, file: str, rows: range) -> bool:
        """Whether no unit compiles one of the rows."""
        return not self.compiles(file) or not self._skipped_rows(file).isdisjoint(rows)

    def _find_skipped_rows(self, file: str) -> frozenset[int]:
        """Only the workspace's branches are told apart."""
        branches = branches_in(self._reader.code[file]) if file in self._reader.source.marks else ()
        skipped = (branch for at, branch in enumerate(branches) if (file, at) not in self._branches)
        return frozenset(row for branch in skipped for row in range(branch.start, branch.end))

    def _split(self, file: str) -> SplitCode:
        code = self._reader.code[file]
        if not self.compiles(file):
            return SplitCode("", code)
        skipped, lines = self._skipped_rows(file), code.split("\n")
        return SplitCode(
            "\n".join("" if row in skipped else line for row, line in enumerate(lines)),
            "\n".join(lines[row] for row in sorted(skipped)),
        )

    def skipped_statements(self, file: str) -> str:
        """The skipped code, and the rest of each statement that it is a part of."""
        skipped_code = self.split(file).skipped_code
        if not self.compiles(file) or not without_directives(skipped_code).strip():
            return skipped_code
        pieces, row = [skipped_code], 0
        for statement in _statements_in(self._reader.code[file]):
            rows = [row + at for at, line in enumerate(statement.split("\n")) if line.strip()]
            pieces += [] if self._skipped_rows(file).isdisjoint(rows) else [statement]
            row += statement.count("\n")
        return "\n;\n".join(pieces)


class ImplicitUses:
    def __init__(
        self, graph: IncludeGraph, symbols: SymbolTable, suppliers: Suppliers, coverage: Coverage
    ) -> None:
        self.of_skipped_code: Memo[set[str]] = Memo(lambda file: _words(self._reached_by_skipped_code(file)))
        self._graph = graph
        self._symbols = symbols
        self._suppliers = suppliers
        self._coverage = coverage
        self._names = cache(_names_in)
        self._statements: Memo[dict[str, list[str]]] = Memo(self._statements_by_word)

    def needs(self, file: str, opened: frozenset[str]) -> Iterator[Requirement]:
        """Of all the code in a file that no compiler checks in every use of it."""
        found, is_header = self._symbols.of[file], not self._graph.is_unit(file)
        yield from self._for(file, self._reached_by_skipped_code(file), opened, is_unverifiable=True)
        # A template is checked only with the arguments that this build gives it.
        texts = [*(found.templates if is_header else ()), *self._varying_macro_calls(file)]
        start = {*(name for text in texts for name in self._names(text)), *self._varying_names(file)}
        yield from self._for(file, self.reached(file, start), opened, is_unverifiable=False)
        # An inline function that no unit calls has no machine code, in which another overload would show.
        inline = found.functions if is_header else []
        words = _words(self.reached(file, (name for text in inline for name in self._names(text))))
        for other, extension in self.extensions(file, words, by_operand=True, code="\n".join(inline)):
            yield from self._suppliers.for_file(file, other, False, extension.what)

    def _reached_by_skipped_code(self, file: str) -> set[Name]:
        return self.reached(file, self._names(self._coverage.skipped_statements(file)))

    def _for(
        self, file: str, names: set[Name], opened: frozenset[str], is_unverifiable: bool
    ) -> Iterator[Requirement]:
        if not names:
            return
        # Argument-dependent lookup finds a function in a namespace that the file never opened.
        opened |= self._symbols.namespaces - {"std"}
        for name in sorted(names):
            if name.qualifier != _MEMBER and not name.word.startswith("__"):
                yield from (
                    self._suppliers.requirements(file, SymbolUse(name, True, is_unverifiable, opened)) or ()
                )
        for other, extension in self.extensions(file, _words(names), by_operand=False):
            yield from self._suppliers.for_file(file, other, is_unverifiable, extension.what)
        yield from self._for_pasted_names(file, _words(names), is_unverifiable)

    def extensions(
        self, file: str, words: Set[str], by_operand: bool, code: str | None = None
    ) -> Iterator[tuple[str, Extension]]:
        """Those that the file sees, and that code with values of these types could use.

        A library's must have an operand among the types, and so must all if `by_operand` is set.
        Give the `code` if the compiler checks it. Each part of an umbrella brings what the library's own code
        needs, so of the other parts only what that code spells counts.
        """
        graph, symbols = self._graph, self._symbols
        for other in graph.files_in(graph.reachables[file].possible) if words else ():
            is_strict = by_operand or not graph.bit(other) & graph.own
            for extension in sorted(symbols.of[other].extensions, key=lambda one: one.what):
                absent = extension.operands - words - symbols.convertible
                if is_strict and extension.operands.isdisjoint(words):
                    continue
                if code is not None and other in graph.only_by_umbrella and not _spells(code, extension):
                    continue
                if not any(self._is_class(file, word) for word in absent):
                    yield other, extension
                    break

    def _is_class(self, file: str, word: str) -> bool:
        """Of the standard library's we do not know which values lead to them."""
        entries = self._suppliers.visible(file, word, SymbolKind.CLASS, SymbolKind.OTHER, SymbolKind.MACRO)
        return bool(entries) and all(
            one.declaration.kind is SymbolKind.CLASS and "std" not in one.declaration.scope for one in entries
        )

    def _for_pasted_names(self, file: str, words: set[str], is_unverifiable: bool) -> Iterator[Requirement]:
        """`CALL(reset)` may stand for `reset_device()`."""
        graph, symbols = self._graph, self._symbols
        among = graph.reachables[file].possible & ~graph.system
        if not any(PASTES.search(one.body) for word in words for _, one in symbols.macros(word, among)):
            return
        for other in graph.files_in(among):
            declared = (one.word for one in symbols.of[other].outer)
            if pasted := next((word for word in declared if can_be_pasted(word, words)), None):
                yield from self._suppliers.for_file(file, other, is_unverifiable, pasted)

    def reached(self, file: str, start: Iterable[Name], among: int = -1) -> set[Name]:
        """Those names, and the ones that their declarations lead to."""
        among &= self._graph.reachables[file].possible
        names = set(start)
        pending = list(_words(names))
        followed = set(pending)
        while pending:
            for text, is_expanded in self._declaring(file, pending.pop(), among):
                for name in self._names(text):
                    if is_expanded or self._may_name_a_type(name, among):
                        names.add(name)
                        pending += () if name.word in followed else (name.word,)
                        followed.add(name.word)
        return names

    def _declaring(self, file: str, word: str, among: int) -> Iterator[tuple[str, bool]]:
        symbols = self._symbols
        signatures = [*symbols.signatures(word, among), *symbols.signatures(f"operator {word}", among)]
        yield from ((one.text, one.is_expanded) for _, one in signatures)
        if word == "this":
            own = (
                one for one in symbols.of[file].outer if one.kind in (SymbolKind.CLASS, SymbolKind.COMPLETION)
            )
            yield from ((one.word, False) for one in own)
        elif word not in symbols.types and (word in symbols.of[file].inner or not signatures):
            # A local variable, or a name that a macro declares.
            yield from ((text, bool(DEDUCED.search(text))) for text in self._statements[file].get(word, ()))

    def _may_name_a_type(self, name: Name, among: int) -> bool:
        symbols = self._symbols
        return name.word in symbols.types or name.qualifier == "std" or bool(symbols.macros(name.word, among))

    def _statements_by_word(self, file: str) -> dict[str, list[str]]:
        statements: dict[str, list[str]] = {}
        for statement in _statements_in(self._graph.code[file]):
            for word in set(WORD.findall(statement)):
                statements.setdefault(word, []).append(statement)
        return statements

    def _varying_names(self, file: str) -> Iterator[Name]:
        """Those that the file's code leads to, and that another configuration declares in another way."""
        graph, symbols = self._graph, self._symbols
        among = graph.reachables[file].possible & ~graph.system
        for name in self.reached(file, self._names(graph.code[file]), among):
            for other, signature in symbols.signatures(name.word, among):
                if self._coverage.skips(other, signature.rows) and self._is_code(signature.text):
                    yield name
                    break

    def _varying_macro_calls(self, file: str) -> Iterator[str]:
        """The statements with a macro that another configuration expands to other code, as with logging."""
        among = self._graph.reachables[file].possible
        for word, statements in self._statements[file].items():
            if any(self._varies(*one, among) for one in self._symbols.expansion(word, among)):
                yield from statements

    def _varies(self, file: str, macro: Macro, among: int) -> bool:
        graph = self._graph
        if not graph.bit(file) & graph.system and self._coverage.skips(file, macro.rows):
            return self._is_code(macro.body)
        if macro.name == "assert" and not self._symbols.macros("NDEBUG", among):
            return False  # the verifier compiles it both ways
        others = (one for _, one in self._symbols.macros(macro.name, among))
        return _drops_arguments(macro) and not all(map(_drops_arguments, others))

    def _is_code(self, text: str) -> bool:
        return bool(self._names(ATTRIBUTE.sub("", text)))


def _spells(code: str, extension: Extension) -> bool:
    _, is_operator, symbol = extension.what.rpartition("operator")
    if not is_operator:
        return extension.what.split()[-1] in WORD.findall(code)
    symbol = symbol.replace(" ", "")
    return any(one in code for one in _CALLED_BY.get(symbol, (symbol,)))


def _statements_in(code: str) -> Iterator[str]:
    """A lambda or a braced list between parentheses is part of the statement around it."""
    code, start, depth = without_directives(code), 0, 0
    for one in _PUNCTUATOR.finditer(code):
        depth = max(0, depth + (one[0] == "(") - (one[0] == ")"))
        if not depth and one[0] != ")":
            yield code[start : one.start()]
            start = one.end()
    yield code[start:]


def _names_in(text: str) -> frozenset[Name]:
    uses = uses_in(text)
    this = [Name(_MEMBER, "this")] if uses.names and "this" in WORD.findall(text) else []
    return frozenset({*uses.names, *(Name(_MEMBER, word) for word in uses.members), *this})


def _words(names: Iterable[Name]) -> set[str]:
    return {name.word for name in names}


def _drops_arguments(macro: Macro) -> bool:
    parameters = {*WORD.findall(macro.parameters), "__VA_ARGS__"}
    is_function = bool(macro.parameters.strip("( )"))
    return is_function and parameters.isdisjoint(WORD.findall(ATTRIBUTE.sub("", macro.body)))

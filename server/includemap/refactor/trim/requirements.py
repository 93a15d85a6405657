"""The declarations that each file needs, from the names in it and from the compiler's errors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from includemap.cpp.declarations import Snippet, SymbolKind, macros_in, outside_braces, without_directives
from includemap.cpp.effects import EMITS, is_feature_macro, outlasts_file
from includemap.cpp.name_uses import BORROWED_KEYWORDS, GLOBAL, Name, Uses, uses_in
from includemap.cpp.source_text import WORD, tested_in
from includemap.cpp.standard_headers import is_iso
from includemap.cpp.standard_names import STANDARD_HEADER_OF, STREAM_NAMES
from includemap.refactor.trim.implicit_uses import Coverage, ImplicitUses
from includemap.refactor.trim.include_graph import IncludeGraph, Level, Line
from includemap.refactor.trim.include_order import pragmas_in
from includemap.refactor.trim.suppliers import Requirement, Suppliers, SymbolUse
from includemap.refactor.trim.symbol_table import SymbolTable
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_config_header, is_unit
from includemap.vfs.paths import name_of

_PLATFORM = re.compile(r"\b(?!__has_|__cplusplus)_\w|WIN|APPLE|LINUX|POSIX|UNIX|BSD|ANDROID")
_UNDEFINED = re.compile(r"#undef (\w+)")  # in a comment too, which is how a configured header says "not here"

_USING = re.compile(r"\busing\s+namespace\s+(?:::)?(\w+)")


class SkippedCodeRequirements:
    """Those of code that no compiler checks: other platforms' branches, and files outside the build.

    Nothing would show a mistake there, so they err on the side of keeping a header.
    """

    def __init__(
        self,
        graph: IncludeGraph,
        symbols: SymbolTable,
        suppliers: Suppliers,
        coverage: Coverage,
        implicit: ImplicitUses,
    ) -> None:
        self._graph = graph
        self._symbols = symbols
        self._suppliers = suppliers
        self._coverage = coverage
        self._implicit = implicit
        self._pointers: Memo[set[tuple[Name, str]]] = Memo(lambda file: uses_in(graph.code[file]).pointers)
        self._effects: Memo[str] = Memo(self._find_effect)
        self._settings: Memo[list[str]] = Memo(self._find_settings)
        self._skipped_macros: Memo[set[str]] = Memo(self._find_skipped_macros)

    def for_skipped_code(self, file: str, uses: Uses) -> Iterator[Requirement]:
        """For the ways in which it may rely on a header, beside the declarations of its names."""
        graph, symbols, suppliers = self._graph, self._symbols, self._suppliers
        yield from self.for_results(
            file, uses.members | {name.word for name in uses.names}, is_unverifiable=True
        )
        for word in sorted(uses.called):
            # Argument-dependent lookup finds `sort` in `std`, and each overload of `abs` has its own header.
            if (
                word in STANDARD_HEADER_OF
                and Name("", word) in uses.names
                and word not in symbols.of[file].inner
            ):
                yield from (
                    suppliers.requirements(file, SymbolUse(Name("std", word), is_unverifiable=True)) or ()
                )
            for entry in suppliers.visible(file, word, SymbolKind.OTHER):
                if entry.bit & graph.system & graph.reachables[file].read and not entry.declaration.scope:
                    yield Requirement(Level.READ, entry.bit, is_unverifiable=True, word=word)
        seen = graph.files_in(graph.reachables[file].possible)
        for word in sorted(uses.using - {"std"}):
            declarers = (one for one in seen if word in symbols.of[one].namespaces)
            bits = graph.bits(declarers)
            level = next((one for one in Level if bits & graph.reachables[file][one]), None)
            yield from () if level is None else [Requirement(level, bits, is_unverifiable=True, word=word)]
        # As with `#define STB_IMAGE_IMPLEMENTATION`.
        for word in sorted(self._skipped_macros[file]):
            for other in seen:
                if word in symbols.words[other] and word in tested_in(graph.code[other]):
                    yield from suppliers.for_file(file, other, True, word)

    def for_results(self, file: str, words: set[str], is_unverifiable: bool) -> Iterator[Requirement]:
        """The classes that the functions and variables of these names point to."""
        graph, opened = self._graph, frozenset(self._symbols.namespaces)
        for header in graph.files_in(graph.reachables[file].possible & graph.own):
            for name in sorted(name for name, holder in self._pointers[header] if holder in words):
                # Or else it is arithmetic, as in `flags & mask`.
                if name.word in STREAM_NAMES or self._suppliers.visible(file, name.word, SymbolKind.CLASS):
                    yield from (
                        self._suppliers.requirements(file, SymbolUse(name, True, is_unverifiable, opened))
                        or ()
                    )

    def for_unknown(self, file: str, words: set[str]) -> Iterator[Requirement]:
        """For unproven names that nothing here declares. Another platform's headers may, or a macro."""
        graph = self._graph
        words = words - BORROWED_KEYWORDS - self._symbols.namespaces
        if not words:
            return
        example, reachable = min(words), graph.reachables[file]
        has_own_source = any(not line.targets and line.is_sure for line in graph.lines[file])
        for other in graph.files_in(reachable.possible & ~graph.system):
            if shared := (words & self._symbols.words[other]) - self._symbols.of[other].inner:
                yield from self._suppliers.for_file(file, other, True, min(shared))
            elif any(_may_bring_more(line, has_own_source) for line in graph.lines[other]) or any(
                "##" in call.snippet.text for call in self._symbols.macro_calls[other]
            ):
                yield from self._suppliers.for_file(file, other, True, example)
        direct = {target for line in graph.lines[file] if line.is_taken for target in line.targets}
        for other in graph.files_in((reachable.sure | graph.bits(direct)) & ~graph.own):
            name = graph.system_names.get(other, "")
            if not is_iso(name) or (other in direct and name.startswith("c") != name.endswith(".h")):
                yield from self._suppliers.for_file(file, other, True, example)

    def for_effects(self, unit: str) -> Iterator[Requirement]:
        """A header can act on a unit that uses none of its names."""
        graph = self._graph
        is_built = self._coverage.compiles(unit)
        seen = graph.files_in(graph.reachables[unit].possible & ~graph.system)
        for header in seen:
            emitted = "" if is_built else self._emitted(header, is_skipped=False)
            if effect := emitted or self._effects[header] or self._setting(header, seen):
                yield from self._suppliers.for_file(unit, header, True, effect)
            # A header's skipped code may count on an operator that only its includer supplies.
            words = self._implicit.of_skipped_code[header] if graph.bit(header) & graph.own else set()
            for other, extension in self._implicit.extensions(unit, words, by_operand=True):
                if not graph.bit(other) & graph.reachables[header].possible:
                    yield from self._suppliers.for_file(unit, other, True, extension.what)

    def _find_effect(self, header: str) -> str:
        """One that the machine code of this build may not show."""
        if outlasts_file(pragmas_in(self._graph, self._symbols, header)):
            return "#pragma"
        return self._emitted(header, is_skipped=True)

    def _emitted(self, header: str, is_skipped: bool) -> str:
        """What it puts into an object file. If `is_skipped`, only what another configuration may."""
        found, split = self._symbols.of[header], self._coverage.split(header)
        if found.definitions:  # a unit outside this build may link to it
            return "a definition"
        calls = (call.snippet for call in self._symbols.macro_calls[header])
        objects = [*found.objects, *(one for one in calls if re.search(r"[{=]|\bstatic\b", one.text))]
        if any(not is_skipped or self._may_vary(header, one) for one in objects):
            return "a static object"
        code = split.skipped_code if is_skipped else self._graph.code[header]
        return "an attribute" if EMITS.search(outside_braces(without_directives(code))) else ""

    def _may_vary(self, header: str, snippet: Snippet) -> bool:
        """Whether it is skipped, or its type, its constructor or its macro has a part that is."""
        graph, coverage = self._graph, self._coverage
        among = graph.reachables[header].possible & ~graph.system
        names = self._implicit.reached(header, uses_in(snippet.text).names, among)
        rows = (
            (file, one.rows if one.is_expanded else one.all_rows)
            for name in names
            for file, one in self._symbols.signatures(name.word, among)
        )
        return any(coverage.skips(*one) for one in [(header, snippet.rows), *rows])

    def _setting(self, header: str, seen: list[str]) -> str:
        """A macro can act on files that never include its header, as `_GNU_SOURCE` and `#define open _open` do."""
        graph, symbols = self._graph, self._symbols
        for word in self._settings[header]:
            # Each build has its own copy of a configured header.
            testers = symbols.tested_elsewhere.get(word, ())
            if is_feature_macro(word) or any(name_of(one) != name_of(header) for one in testers):
                return word
        if skipped := self._skipped_macros[header]:
            for other in seen:
                is_apart = not (graph.bit(header) & graph.reachables[other].possible) and not (
                    graph.bit(other) & graph.reachables[header].possible
                )
                if is_apart and (shared := skipped & symbols.words[other] - self._skipped_macros[other]):
                    return min(shared)
        return ""

    def _find_skipped_macros(self, file: str) -> set[str]:
        defined = {one.name for one in macros_in(self._coverage.split(file).skipped_code)}
        return defined - {self._graph.guard_of(file)}

    def _find_settings(self, header: str) -> list[str]:
        """The macros that one of the project's headers may define, be it written or generated."""
        graph = self._graph
        if header not in graph.index.scans or not (graph.bit(header) & graph.own or is_config_header(header)):
            return []
        defined = [one.word for one in self._symbols.of[header].outer if one.kind is SymbolKind.MACRO]
        words = [*defined, *_UNDEFINED.findall(graph.texts[header])]
        return [word for word in words if word != graph.guard_of(header)]


def _may_bring_more(line: Line, has_own_source: bool) -> bool:
    """Whether it includes something that cannot be read here.

    A file with such an include of its own, as of a test framework, is taken to have its unknown
    names from there, or from what a header includes for another platform.
    """
    if not line.directive or is_iso(line.directive.spelling) or (line.targets and line.is_taken):
        return False
    condition, is_quoted = line.directive.condition, line.directive.request.quoted
    if is_quoted and line.targets:
        return False  # a file of the project, which is looked at in its turn
    return not (has_own_source and condition) or (
        not is_quoted and _PLATFORM.search(str(condition)) is not None
    )


def _uses_beyond_parameters(code: str) -> Uses:
    """A macro's parameter is no use of a name within that macro."""
    uses, macros = uses_in(code), macros_in(code)
    counts = Counter(WORD.findall(code)) if macros else Counter[str]()
    for macro in macros:
        parameters = set(WORD.findall(macro.parameters))
        counts.subtract(word for word in WORD.findall(macro.parameters + macro.body) if word in parameters)
    uses.names -= {name for name in uses.names if counts.get(name.word) == 0}
    return uses


class _Found(NamedTuple):
    needs: dict[Requirement, None]
    loose: list[SymbolUse]  # names that it leaves its includers to supply
    tested: set[str]  # the same for macros that it tests


class FileRequirements:
    def __init__(self, graph: IncludeGraph, symbols: SymbolTable, coverage: Coverage) -> None:
        self._graph = graph
        self._symbols = symbols
        self._coverage = coverage
        self._suppliers = Suppliers(graph, symbols)
        self._implicit = ImplicitUses(graph, symbols, self._suppliers, coverage)
        self._skipped = SkippedCodeRequirements(graph, symbols, self._suppliers, coverage, self._implicit)
        self._by_file: dict[str, _Found] = {}
        self._using: Memo[set[str]] = Memo(lambda file: set(_USING.findall(graph.code[file])))

    def of(self, file: str) -> Iterable[Requirement]:
        return self._found(file).needs

    def learn(self, file: str, need: Requirement) -> bool:
        """For what the compiler has shown. Gives whether it is new."""
        needs = self._found(file).needs
        is_new = need not in needs
        needs[need] = None
        return is_new

    def behind(self, file: str, message: str) -> list[Requirement]:
        """Those that the names in a compiler's message would give rise to."""
        self._found(file)
        uses = uses_in(" ; ".join(re.findall(r"'([^']*)'", message)))
        opened = frozenset(WORD.findall(message))
        symbol_uses = (SymbolUse(name, name.word in uses.whole, False, opened) for name in sorted(uses.names))
        return [need for use in symbol_uses for need in self._suppliers.requirements(file, use) or ()]

    def _found(self, file: str) -> _Found:
        if file not in self._by_file:
            findings = self._by_file[file] = _Found({}, [], set())  # a cycle sees it unfinished
            if not self._graph.bit(file) & self._graph.system:
                self._symbols.parse(self._graph.reachables[file].possible)
                findings.needs.update(dict.fromkeys(self._find(file, findings)))
        return self._by_file[file]

    def _find(self, file: str, findings: _Found) -> Iterator[Requirement]:
        graph, skipped = self._graph, self._skipped
        compiled_code, skipped_code = self._coverage.split(file)
        proven, unproven = _uses_beyond_parameters(compiled_code), _uses_beyond_parameters(skipped_code)
        seen = graph.files_in(graph.reachables[file].possible & graph.own)
        opened = frozenset(proven.opened.union(unproven.opened, *map(self._using.__getitem__, seen)))
        symbol_uses, tested = self._symbol_uses(file, proven, unproven, opened), tested_in(graph.code[file])
        unknown = set()
        for target in graph.edges.forward.get(file, ()):
            beneath = self._found(target)
            symbol_uses += beneath.loose
            tested |= beneath.tested
        for use in dict.fromkeys(symbol_uses):
            if (needs := self._suppliers.requirements(file, use)) is None:
                findings.loose.append(use._replace(is_unverifiable=True))
                is_member = use.name.qualifier not in ("", GLOBAL, *self._symbols.namespaces)
                if use.name in unproven.names and use.name not in proven.names and not is_member:
                    unknown.add(use.name.word)
            yield from needs or ()
        yield from self._for_macros(file, sorted(tested), proven.members | unproven.members, findings)
        # The proof would miss a class that this build's headers only happen to bring.
        yield from skipped.for_results(file, proven.results, is_unverifiable=False)
        yield from skipped.for_skipped_code(file, unproven)
        yield from self._implicit.needs(file, opened)
        yield from skipped.for_unknown(file, unknown)
        yield from skipped.for_effects(file) if graph.is_unit(file) else ()

    def _symbol_uses(
        self, file: str, proven: Uses, unproven: Uses, opened: frozenset[str]
    ) -> list[SymbolUse]:
        graph, inner = self._graph, self._symbols.of[file].inner
        uses = uses_in(graph.code[file]) if proven.names and unproven.names else proven
        # Without its bases a pointer converts to other types, and a header's inline code may be in no proof.
        converted = () if is_unit(file) else uses.passed
        whole = uses.whole | {word for word in converted if self._suppliers.is_derived(file, word)}
        return [
            *(
                SymbolUse(name, name.word in whole, False, opened)
                for name in sorted(proven.names)
                if name.qualifier or name.word not in inner or self._is_type_or_macro(file, name.word)
            ),
            *(
                SymbolUse(name, True, name not in proven.names, opened)
                for name in sorted(unproven.names)
                if name.qualifier
                or name.word not in inner
                or self._is_type_or_macro(file, name.word)
                or (
                    name.word in unproven.called
                    and self._suppliers.visible(file, name.word, SymbolKind.OTHER)
                )
            ),
        ]

    def _is_type_or_macro(self, file: str, word: str) -> bool:
        """As in `struct stat stat;`, where a variable hides nothing."""
        entries = self._suppliers.visible(file, word, SymbolKind.CLASS, SymbolKind.MACRO)
        return any(not one.declaration.scope or one.bit & self._graph.own for one in entries)

    def _for_macros(
        self, file: str, tested: list[str], members: set[str], findings: _Found
    ) -> Iterator[Requirement]:
        """A test of a macro that has gone still compiles. `st_mtime` and its like are macros too."""
        graph = self._graph
        for word in [*tested, *sorted(members)]:
            if word == graph.guard_of(file):
                continue
            is_tested, entries = word in tested, self._suppliers.visible(file, word, SymbolKind.MACRO)
            use = SymbolUse(Name("", word), is_unverifiable=is_tested)
            yield from self._suppliers.for_own(file, use, [one for one in entries if one.bit & graph.own])
            if others := [one for one in entries if not one.bit & graph.own]:
                yield from self._suppliers.for_others(file, use, others)
            if is_tested and not entries:
                findings.tested.add(word)
                # A configured header says `/* #undef HAVE_X */` of what it defines elsewhere.
                for other in graph.files_in(graph.reachables[file].possible & ~graph.system):
                    if f"#undef {word}" in graph.texts[other]:
                        yield from self._suppliers.for_file(file, other, True, word)

"""Which header a file that uses a name should include."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from includemap.cpp.declarations import SymbolKind
from includemap.cpp.file_names import unconditional_lines
from includemap.cpp.name_uses import BORROWED_KEYWORDS, GLOBAL, Name
from includemap.cpp.source_text import WORD
from includemap.cpp.standard_headers import is_iso
from includemap.cpp.standard_names import IMPLIED_BY, STANDARD_HEADER_OF, STREAM_NAMES
from includemap.refactor.trim.include_graph import IncludeGraph, Level, Reachable
from includemap.refactor.trim.symbol_table import Entry, SymbolTable
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_unit

_CODE_KINDS = (
    SymbolKind.CLASS,
    SymbolKind.FORWARD,
    SymbolKind.MACRO,
    SymbolKind.OTHER,
    SymbolKind.COMPLETION,
)


class Forward(NamedTuple):
    """A forward declaration."""

    scope: tuple[str, ...]
    keyword: str
    word: str
    inline: frozenset[str] = frozenset()  # the inline namespaces in `scope`


@dataclass(frozen=True, slots=True)
class Requirement:
    """A declaration that a file must still reach after the edits."""

    level: Level
    providers: int  # the files that declare it; reaching one of them is enough
    candidates: int = 0  # the headers that could be included to meet it
    forward: Forward | None = None  # or what could be declared
    is_unverifiable: bool = False  # no compiler could check a repair, so the file gets none
    word: str = field(default="", compare=False)  # the name that gave rise to it


def is_met(need: Requirement, reachable: Reachable) -> bool:
    return bool(need.providers & reachable[need.level])


class SymbolUse(NamedTuple):
    """One use of a name."""

    name: Name
    is_whole: bool = True  # or else a forward declaration would do
    is_unverifiable: bool = False
    opened: frozenset[str] = frozenset()  # the namespaces in which it may be meant


class Suppliers:
    """Turns each use of a name into the requirements that keep its declarations in reach."""

    def __init__(self, graph: IncludeGraph, symbols: SymbolTable) -> None:
        self._graph = graph
        self._symbols = symbols
        self._beyond: Memo[int] = Memo(self._find_beyond)  # what each file's conditional includes lead to
        self._narrowest = cache(self._find_narrowest)
        self._unconditional: Memo[set[str]] = Memo(self._find_unconditional)

    def visible(self, file: str, word: str, *kinds: SymbolKind) -> list[Entry]:
        entries = self._symbols.entries(word, self._graph.reachables[file].possible)
        return [entry for entry in entries if entry.declaration.kind in kinds]

    def is_derived(self, file: str, word: str) -> bool:
        """Whether it names a class with a base."""
        head = re.compile(rf"\b{word}\s*(?:final\s*)?:(?!:)")
        return any(
            head.search(self._graph.code[one.file]) for one in self.visible(file, word, SymbolKind.CLASS)
        )

    def requirements(self, file: str, use: SymbolUse) -> list[Requirement] | None:
        """None if nothing that the file sees declares the name."""
        graph, (qualifier, word) = self._graph, use.name
        entries = [one for one in self.visible(file, word, *_CODE_KINDS) if self._answers(one, use)]
        own = [one for one in entries if not one.bit & graph.system and one.bit & graph.own]
        others = [one for one in entries if not one.bit & graph.own]
        is_standard = qualifier == "std" or (not qualifier and "std" in use.opened and not own)
        needs = list(self.for_own(file, use, own))
        if is_standard and word in STANDARD_HEADER_OF:
            standard = self._for_standard(file, use, others)
            return [*needs, standard] if standard else needs or None
        if others and not any(one.declaration.kind is SymbolKind.CLASS for one in own):
            needs += self.for_others(file, use, others)
        return needs if entries else None

    def _answers(self, entry: Entry, use: SymbolUse) -> bool:
        scope, qualifier = entry.declaration.scope, use.name.qualifier
        if entry.declaration.kind is SymbolKind.MACRO:
            return True
        if not scope:
            return qualifier in ("", GLOBAL) or (qualifier == "std" and bool(entry.bit & self._graph.system))
        if qualifier == "std" or scope[0] == "std":
            return scope[0] == "std" and (qualifier in scope or (not qualifier and "std" in use.opened))
        if qualifier not in ("", GLOBAL) and qualifier not in self._symbols.namespaces:
            # It is some class's member, of which only a nested class is ever defined apart.
            return entry.declaration.kind is SymbolKind.CLASS and not entry.declaration.keyword
        is_open = scope[0] in use.opened or self._symbols.optional_namespaces.issuperset(scope)
        return bool(entry.bit & self._graph.own or qualifier or is_open)

    def for_own(self, file: str, use: SymbolUse, entries: list[Entry]) -> Iterator[Requirement]:
        """Every overload and specialisation is needed, but of a class one declaration may do."""
        classes = [one for one in entries if one.declaration.kind is SymbolKind.CLASS]
        forwards = [one for one in entries if one.declaration.kind is SymbolKind.FORWARD]
        rest = [one for one in entries if one.declaration.kind in (SymbolKind.MACRO, SymbolKind.OTHER)]
        if use.is_whole and (classes or rest or not forwards):
            wanted = [one for one in entries if one not in forwards]
        else:
            wanted = rest
            if classes or forwards:
                yield from self._for_pointer(file, use, classes + forwards)
        for other in dict.fromkeys(one.file for one in wanted):
            yield from self.for_file(file, other, use.is_unverifiable, use.name.word)

    def _for_pointer(self, file: str, use: SymbolUse, entries: list[Entry]) -> Iterator[Requirement]:
        graph, word = self._graph, use.name.word
        providers, sure = graph.bits(one.file for one in entries), graph.reachables[file].sure
        forms = {one.declaration.scope for one in entries}
        if not providers & sure or len(forms) > 1:
            for one in entries:
                yield from self.for_file(file, one.file, use.is_unverifiable, word)
            return
        _, _, scope, keyword, inline = entries[0].declaration
        is_plain = all(one.declaration.keyword for one in entries) and word in self._unconditional[file]
        forward = Forward(scope, keyword, word, inline) if is_plain else None
        seen = providers | (graph.bit(forward) if forward else 0)
        if forward and not is_unit(file):
            yield Requirement(Level.SURE, seen, 0, forward, use.is_unverifiable, word)
        else:
            classes = graph.bits(one.file for one in entries if one.declaration.kind is SymbolKind.CLASS)
            yield Requirement(Level.SURE, seen, classes & sure or providers, None, use.is_unverifiable, word)

    def _find_unconditional(self, file: str) -> set[str]:
        """The words outside every `#if`. A new declaration stands there, where C or assembly may read it too."""
        lines = unconditional_lines(self._graph.texts[file], bool(self._graph.guard_of(file)))
        return set(WORD.findall("\n".join(lines)))

    def for_file(self, file: str, other: str, is_unverifiable: bool, word: str) -> Iterator[Requirement]:
        graph = self._graph
        bit, reachable = graph.bit(other), graph.reachables[file]
        if other == file:
            return
        if bit & reachable.sure:
            yield Requirement(Level.SURE, bit, bit, None, is_unverifiable, word)
            return
        yield from self._for_carriers(file, bit, is_unverifiable, word)
        yield Requirement(Level.READ if bit & reachable.read else Level.POSSIBLE, bit, 0, None, True, word)

    def _for_carriers(
        self, file: str, providers: int, is_unverifiable: bool, word: str
    ) -> Iterator[Requirement]:
        """For a file that a header includes under an `#if`. That header is required, since other builds take another branch."""
        seen = self._graph.files_in(self._graph.reachables[file].sure & ~self._graph.system)
        carriers = [one for one in seen if self._beyond[one] & providers]
        if carriers and file not in carriers:
            bits = self._graph.bits(carriers)
            yield Requirement(Level.SURE, bits, bits, None, is_unverifiable, word)

    def _find_beyond(self, file: str) -> int:
        beyond = 0
        for line in self._graph.lines[file]:
            for target in () if line.is_sure else line.targets:
                beyond |= self._graph.reachables[target].possible
        return beyond

    def _for_standard(self, file: str, use: SymbolUse, entries: list[Entry]) -> Requirement | None:
        graph, word = self._graph, use.name.word
        header = STANDARD_HEADER_OF[word]
        candidates = graph.named(header)
        providers = candidates | graph.named(*IMPLIED_BY.get(header, ()))
        if word in STREAM_NAMES and not use.is_whole:
            providers |= graph.named("iosfwd")
            candidates = candidates if is_unit(file) else graph.named("iosfwd")
        for level in Level:
            if providers & graph.reachables[file][level]:
                return Requirement(level, providers, candidates, None, use.is_unverifiable, word)
        declarers = _defining(entries) & graph.reachables[file].read
        return (
            Requirement(Level.READ, declarers | providers, candidates, None, use.is_unverifiable, word)
            if declarers
            else None
        )

    def for_others(self, file: str, use: SymbolUse, entries: list[Entry]) -> Iterator[Requirement]:
        """For a name from the system, or from vendored or generated files."""
        graph, word = self._graph, use.name.word
        if word in BORROWED_KEYWORDS and not file.endswith((".c", ".h")):
            return
        reachable, declarers, exporters = graph.reachables[file], _defining(entries), 0
        if use.name.qualifier == "std" and any(one.declaration.scope for one in entries):
            declarers = _defining([one for one in entries if one.declaration.scope])
        for declarer in graph.files_in(declarers):
            exporters |= self._symbols.public_headers(declarer)
        if exporters & reachable.sure:
            yield Requirement(
                Level.SURE,
                exporters,
                self._narrowest(exporters & reachable.sure),
                None,
                use.is_unverifiable,
                word,
            )
            return
        candidates = graph.bits(
            one for one in graph.files_in(exporters) if is_iso(graph.system_names.get(one, ""))
        )
        if not candidates:
            beneath = [
                one
                for one in graph.files_in(reachable.sure & ~graph.own)
                if graph.reachables[one].read & declarers
            ]
            candidates = graph.bits(beneath)
            yield from () if candidates else self._for_carriers(file, declarers, use.is_unverifiable, word)
        level = Level.READ if declarers & reachable.read else Level.POSSIBLE
        yield Requirement(level, declarers, candidates & reachable.possible, None, use.is_unverifiable, word)

    def _find_narrowest(self, headers: int) -> int:
        """Leaves out a library's umbrella header, if a smaller header beneath it is among them."""
        graph = self._graph
        files = graph.files_in(headers)
        beneath = {one: graph.reachables[one].read & ~graph.bit(one) for one in files}
        return graph.bits(
            one
            for one in files
            if one in graph.system_names
            or not any(
                beneath[other] != beneath[one] and not beneath[other] & ~beneath[one] for other in files
            )
        )


def _defining(entries: list[Entry]) -> int:
    """The files with a class's definition, or else with any declaration of the name."""
    classes = [one for one in entries if one.declaration.kind is SymbolKind.CLASS]
    others = [
        one
        for one in entries
        if one.declaration.kind in (SymbolKind.OTHER, SymbolKind.MACRO) and not one.declaration.scope
    ]
    return sum({one.bit for one in ([*classes, *others] if classes else entries)})

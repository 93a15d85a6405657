"""Which files declare a name, and which header a file that uses the name should include."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from includemap.cpp.declarations import (
    ARGUMENTS,
    NAMESPACE_ALIAS,
    AttributeMacros,
    Declaration,
    Declarations,
    Depth,
    Extension,
    Macro,
    Signature,
    Snippet,
    SymbolKind,
    balanced,
    declarations_in,
    macros_in,
    outside_braces,
    unbalanced_branches,
    unparsed,
)
from includemap.cpp.file_names import unconditional_lines
from includemap.cpp.name_uses import BORROWED_KEYWORDS, GLOBAL, Name
from includemap.cpp.source_text import WORD, branches_in, directives_in, tested_in
from includemap.cpp.standard_headers import is_iso
from includemap.cpp.standard_names import IMPLIED_BY, STANDARD_HEADER_OF, STREAM_NAMES
from includemap.index.graph import reach
from includemap.refactor.trim.include_graph import IncludeGraph, Level, Reachable
from includemap.refactor.verifier.build_reader import without_branches
from includemap.refactor.verifier.halt import Halt
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import folder_of, is_under

_NAMESPACE = re.compile(r"\bnamespace\s+[\w:\s]+\{")
_FRIEND = re.compile(r"\bfriend\s+(?:class|struct)\s+(\w+)\s*;")
_EXTENDS = re.compile(r"\b(?:operator|template|using\s+namespace)\b")

_CODE_KINDS = (
    SymbolKind.CLASS,
    SymbolKind.FORWARD,
    SymbolKind.MACRO,
    SymbolKind.OTHER,
    SymbolKind.COMPLETION,
)


class Entry(NamedTuple):
    file: str
    bit: int
    declaration: Declaration


class MacroCall(NamedTuple):
    """A macro that a file expands at namespace scope, where it may declare anything."""

    name: str
    snippet: Snippet  # the call, and every body that it may expand to


class SymbolTable:
    """The declarations of all files, by name. A file is parsed when it is first needed."""

    def __init__(self, graph: IncludeGraph, halt: Halt) -> None:
        self.of: dict[str, Declarations] = {}
        self.macros_of: dict[str, list[Macro]] = {}
        self.macro_calls: dict[str, list[MacroCall]] = {}
        self.words: Memo[frozenset[str]] = Memo(lambda file: frozenset(WORD.findall(graph.code[file])))
        self.tested_elsewhere: dict[str, set[str]] = defaultdict(set)  # macros, with others' files that do
        self.namespaces: set[str] = set()
        self.optional_namespaces: set[str] = set()
        self.types: set[str] = set()
        self.convertible: set[str] = set()
        self._graph = graph
        self._halt = halt
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._signatures: dict[str, list[tuple[int, str, Signature]]] = defaultdict(list)
        self._macros: dict[str, list[tuple[int, str, Macro]]] = defaultdict(list)
        self._parsed = 0
        self._attribute_macros = AttributeMacros()
        self._public_headers = self._find_public_headers()

    def parse(self, files: int) -> None:
        graph = self._graph
        new = graph.files_in(files & ~self._parsed)
        for file in new:
            self.macros_of[file] = macros_in(graph.code[file])
            for macro in self.macros_of[file]:
                self._macros[macro.name].append((graph.bit(file), file, macro))
        self._attribute_macros.learn([macro for file in new for macro in self.macros_of[file]])
        self.optional_namespaces = self._attribute_macros.optional_namespaces()
        for file in new:
            self._halt.check()
            bit, found = graph.bit(file), self._read(file)
            for declaration in dict.fromkeys(found.outer):
                self._entries[declaration.word].append(Entry(file, bit, declaration))
                self.namespaces.update(declaration.scope)
            for signature in found.signatures:
                self._signatures[signature.word].append((bit, file, signature))
            self.types |= found.types
            self.convertible |= found.convertible
            self.namespaces.update(NAMESPACE_ALIAS.findall(graph.code[file]))
            for word in () if bit & graph.own else tested_in(graph.code[file]):
                self.tested_elsewhere[word].add(file)
            self.of[file] = found
            self._parsed |= bit

    def _read(self, file: str) -> Declarations:
        graph, code = self._graph, self._graph.code[file]
        is_system = graph.bit(file) & graph.system
        depth = Depth.BODIES if not is_system else Depth.NAMES if "/c++/" in file else Depth.SIGNATURES
        found = declarations_in(self._attribute_macros.plain(_live(code) if is_system else code), depth)
        if is_system:  # where a macro hides the start of a class, its friends are parsed as variables
            friends = set(_FRIEND.findall(code))
            found.outer = [
                one for one in found.outer if one.kind is not SymbolKind.OTHER or one.word not in friends
            ]
        found.outer += [Declaration(one.name, SymbolKind.MACRO) for one in self.macros_of[file]]
        if depth is not Depth.NAMES:
            found.signatures += (
                Signature(one.name, one.body, one.rows, True) for one in self.macros_of[file]
            )
        if depth is not Depth.BODIES:
            return found
        if self._may_rename_namespaces(file, found):
            found.outer = [one._replace(keyword="") for one in found.outer]
        # To take a macro away, as with `min` on Windows, serves the name's users as a definition does.
        for keyword, operand, rows in directives_in(code) if graph.bit(file) & graph.own else ():
            if keyword == "undef":
                found.outer.append(Declaration(operand.strip(), SymbolKind.MACRO))
                found.signatures.append(Signature(operand.strip(), "", rows))
        lines = code.split("\n")
        for start, end, _ in unbalanced_branches(code):
            found.signatures += unparsed("\n".join(lines[start:end]), range(start, end))
        self.macro_calls[file] = list(self._macro_calls(file))
        for name, (text, rows) in self.macro_calls[file]:
            call = text.partition(";")[0]
            found.signatures += (Signature(word, text, rows) for word in set(WORD.findall(call)) - {name})
            if _EXTENDS.search(text):
                found.extensions.add(Extension(name, frozenset(WORD.findall(call)[1:2])))
        return found

    def _may_rename_namespaces(self, file: str, found: Declarations) -> bool:
        """If a macro or an `#if` decides a class's namespace, a forward declaration suits only this build."""
        code = self._graph.code[file]
        if not self._attribute_macros.namespace_openers.isdisjoint(self.words[file]):
            return True
        if any(name in self._macros for one in found.outer for name in one.scope):
            return True
        lines, branches = code.split("\n"), branches_in(code)[bool(self._graph.guard_of(file)) :]
        texts = ("\n".join(lines[branch.start : branch.end]) for branch in branches)
        return any(_NAMESPACE.search(text) and text.count("{") != text.count("}") for text in texts)

    def _macro_calls(self, file: str) -> Iterator[MacroCall]:
        code, among = outside_braces(balanced(self._graph.code[file])), self._graph.reachables[file].possible
        row = position = 0
        for word in WORD.finditer(code):
            if word[0] not in self._macros:
                continue
            row, position = row + code.count("\n", position, word.start()), word.start()
            before = code[:position].rstrip(" \t")[-1:]
            if before in ("", "\n", ";", "{", "}"):
                arguments = ARGUMENTS.match(code, word.end())
                call = word[0] + (arguments[0] if arguments else "")
                bodies = (macro.body for _, macro in self.expansion(call, among | ~self._graph.system))
                rows = range(row, row + call.count("\n") + 1)
                yield MacroCall(word[0], Snippet(";".join([call, *bodies]), rows))

    def entries(self, word: str, among: int) -> list[Entry]:
        return [entry for entry in self._entries.get(word, ()) if entry.bit & among]

    def signatures(self, word: str, among: int) -> list[tuple[str, Signature]]:
        return [(file, one) for bit, file, one in self._signatures.get(word, ()) if bit & among]

    def macros(self, word: str, among: int) -> list[tuple[str, Macro]]:
        """Its definitions in all branches, each with its file."""
        return [(file, one) for bit, file, one in self._macros.get(word, ()) if bit & among]

    def expansion(self, text: str, among: int) -> Iterator[tuple[str, Macro]]:
        """Every definition that expanding the text may come to."""
        words = list(dict.fromkeys(WORD.findall(text)))
        seen = set(words)
        for word in words:
            for file, macro in self.macros(word, among):
                yield file, macro
                fresh = [one for one in dict.fromkeys(WORD.findall(macro.body)) if one not in seen]
                words += fresh
                seen.update(fresh)

    def public_headers(self, file: str) -> int:
        """For a library's file: the public headers that it is, or is a private part of."""
        return self._public_headers.get(file, 0)

    def _find_public_headers(self) -> dict[str, int]:
        graph = self._graph
        own = set(graph.files_in(graph.own))
        spelled = {target for file in own for line in graph.lines[file] for target in line.targets}
        public = (spelled | graph.system_names.keys() | graph.umbrellas.parts.keys()) - own
        exporters: dict[str, int] = defaultdict(int)
        for header in public:
            # <cstdio> supplies what <stdio.h> does.
            name = graph.system_names.get(header, "")
            twins = {header, *graph.standard.get(name, ()), *graph.standard.get(f"{name[1:]}.h", ())}
            same = {graph.umbrellas.forwarded.get(header, header)}
            for file in reach(graph.edges.forward, [header], (public - twins - same) | own):
                if len(twins) > 1 or "." in name or not name or is_under(file, folder_of(header)):
                    exporters[file] |= graph.bit(header)  # <vector> does not supply the C library's names
        return exporters


def _live(code: str) -> str:
    """Without what `#if 0` leaves out."""
    dead = {
        rows.stop
        for keyword, operand, rows in directives_in(code)
        if (keyword, operand.strip()) == ("if", "0")
    }
    return without_branches(code, (one for one in branches_in(code) if one.start in dead)) if dead else code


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

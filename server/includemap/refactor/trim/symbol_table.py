"""What the files of a build declare, by name. Unlike `cpp.file_names`, it knows the macros of all files."""

import re
from collections import defaultdict
from collections.abc import Iterator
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
from includemap.cpp.source_text import WORD, branches_in, directives_in, tested_in, without_branches
from includemap.index.graph import reach
from includemap.refactor.trim.include_graph import IncludeGraph
from includemap.refactor.verifier.halt import Halt
from includemap.vfs.containers import Memo
from includemap.vfs.paths import folder_of, is_under

_NAMESPACE = re.compile(r"\bnamespace\s+[\w:\s]+\{")
_FRIEND = re.compile(r"\bfriend\s+(?:class|struct)\s+(\w+)\s*;")
_EXTENDS = re.compile(r"\b(?:operator|template|using\s+namespace)\b")


class Entry(NamedTuple):
    file: str
    bit: int
    declaration: Declaration


class MacroCall(NamedTuple):
    """A macro that a file expands at namespace scope, where it may declare anything."""

    name: str
    snippet: Snippet  # the call, and every body that it may expand to


class SymbolTable:
    """A file is parsed when it is first needed."""

    def __init__(self, graph: IncludeGraph, halt: Halt) -> None:
        self.of: dict[str, Declarations] = {}
        self.macros_of: dict[str, list[Macro]] = {}
        self.macro_calls: dict[str, list[MacroCall]] = {}
        self.words: Memo[frozenset[str]] = Memo(lambda file: frozenset(WORD.findall(graph.code[file])))
        self.tested_elsewhere: dict[str, set[str]] = defaultdict(set)  # by macro: the libraries' files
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
            if not bit & graph.own:
                for word in tested_in(graph.code[file]):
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

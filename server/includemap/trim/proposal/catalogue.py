"""Which files declare a name, and which headers a file should include to get those declarations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from includemap.base.file_kinds import stem
from includemap.base.paths import folder_of, is_under
from includemap.graph.adjacency import reach
from includemap.preprocess.header_search import Memo
from includemap.resolve.standard_headers import STANDARD
from includemap.trim.halt import Halt
from includemap.trim.proposal.declarations import (
    Declaration,
    Declarations,
    Depth,
    Extension,
    Signature,
    Snippet,
    Sort,
    declarations_in,
    unparsed,
)
from includemap.trim.proposal.plain_code import (
    ARGUMENTS,
    Decorations,
    Macro,
    balanced,
    macros_in,
    outside_braces,
    unbalanced_arms,
)
from includemap.trim.proposal.wiring import Wiring
from includemap.trim.source_text import WORD, arms_of, directives_in, tested_in

_ALIAS = re.compile(r"namespace\s+(\w+)\s*=")
_NAMESPACE = re.compile(r"\bnamespace\s+[\w:\s]+\{")
_EXTENDS = re.compile(r"\b(?:operator|template|using\s+namespace)\b")


class Entry(NamedTuple):
    file: str
    bit: int
    declaration: Declaration


class MacroCall(NamedTuple):
    """A macro that a file expands at namespace scope, where it may declare anything."""

    name: str
    snippet: Snippet  # the call, and every body that it may expand to


def is_iso(name: str) -> bool:
    """Whether every C or C++ compiler has a header of this name."""
    return name in STANDARD and ("." not in name or f"c{stem(name)}" in STANDARD)


class Catalogue:
    """Files are parsed when first wanted."""

    def __init__(self, wiring: Wiring, halt: Halt) -> None:
        self.of: dict[str, Declarations] = {}
        self.macros_of: dict[str, list[Macro]] = {}
        self.macro_calls: dict[str, list[MacroCall]] = {}
        self.words: Memo[frozenset[str]] = Memo(lambda file: frozenset(WORD.findall(wiring.code[file])))
        self.tested_elsewhere: dict[str, set[str]] = defaultdict(set)  # macros, with others' files that do
        self.namespaces: set[str] = set()
        self.types: set[str] = set()
        self.convertible: set[str] = set()
        self._wiring = wiring
        self._halt = halt
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._signatures: dict[str, list[tuple[int, str, Signature]]] = defaultdict(list)
        self._macros: dict[str, list[tuple[int, str, Macro]]] = defaultdict(list)
        self._parsed = 0
        self._decorations = Decorations()
        self._doors = self._find_doors()

    def parse(self, files: int) -> None:
        wiring = self._wiring
        new = wiring.files_in(files & ~self._parsed)
        for file in new:
            self.macros_of[file] = macros_in(wiring.code[file])
            for macro in self.macros_of[file]:
                self._macros[macro.name].append((wiring.bit(file), file, macro))
        self._decorations.learn([macro for file in new for macro in self.macros_of[file]])
        for file in new:
            self._halt.check()
            bit, found = wiring.bit(file), self._read(file)
            for declaration in dict.fromkeys(found.outer):
                self._entries[declaration.word].append(Entry(file, bit, declaration))
                self.namespaces.update(declaration.scope)
            for signature in found.signatures:
                self._signatures[signature.word].append((bit, file, signature))
            self.types |= found.types
            self.convertible |= found.convertible
            self.namespaces.update(_ALIAS.findall(wiring.code[file]))
            for word in () if bit & wiring.own else tested_in(wiring.code[file]):
                self.tested_elsewhere[word].add(file)
            self.of[file] = found
            self._parsed |= bit

    def _read(self, file: str) -> Declarations:
        wiring, code = self._wiring, self._wiring.code[file]
        is_system = wiring.bit(file) & wiring.system
        depth = Depth.BODIES if not is_system else Depth.NAMES if "/c++/" in file else Depth.SIGNATURES
        found = declarations_in(self._decorations.plain(code), depth)
        found.outer += [Declaration(one.name, Sort.MACRO) for one in self.macros_of[file]]
        if depth is not Depth.NAMES:
            found.signatures += (
                Signature(one.name, one.body, one.rows, True) for one in self.macros_of[file]
            )
        if depth is not Depth.BODIES:
            return found
        if self._may_rename_namespaces(file, found):
            found.outer = [one._replace(keyword="") for one in found.outer]
        # To take a macro away, as with `min` on Windows, serves the name's users as a definition does.
        for keyword, operand, rows in directives_in(code) if wiring.bit(file) & wiring.own else ():
            if keyword == "undef":
                found.outer.append(Declaration(operand.strip(), Sort.MACRO))
                found.signatures.append(Signature(operand.strip(), "", rows))
        lines = code.split("\n")
        for start, end, _ in unbalanced_arms(code):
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
        code, scan = self._wiring.code[file], self._wiring.index.scans.get(file)
        if not self._decorations.namespace_openers.isdisjoint(self.words[file]):
            return True
        if any(name in self._macros for one in found.outer for name in one.scope):
            return True
        lines, arms = code.split("\n"), arms_of(code)[bool(scan and scan.guard) :]
        branches = ("\n".join(lines[arm.start : arm.end]) for arm in arms)
        return any(_NAMESPACE.search(text) and text.count("{") != text.count("}") for text in branches)

    def _macro_calls(self, file: str) -> Iterator[MacroCall]:
        code, among = outside_braces(balanced(self._wiring.code[file])), self._wiring.sights[file].possible
        row = position = 0
        for word in WORD.finditer(code):
            if word[0] not in self._macros:
                continue
            row, position = row + code.count("\n", position, word.start()), word.start()
            before = code[:position].rstrip(" \t")[-1:]
            if before in ("", "\n", ";", "{", "}"):
                arguments = ARGUMENTS.match(code, word.end())
                call = word[0] + (arguments[0] if arguments else "")
                bodies = (macro.body for _, macro in self.expansion(call, among | ~self._wiring.system))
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

    def doors(self, file: str) -> int:
        """For a library's file: the public headers that it is, or is a private part of."""
        return self._doors.get(file, 0)

    def _find_doors(self) -> dict[str, int]:
        wiring = self._wiring
        own = set(wiring.files_in(wiring.own))
        spelled = {target for file in own for line in wiring.lines[file] for target in line.targets}
        public = (spelled | wiring.system_names.keys()) - own
        doors: dict[str, int] = defaultdict(int)
        for door in public:
            # <cstdio> is a door to <stdio.h> too.
            name = wiring.system_names.get(door, "")
            twins = {door, *wiring.standard.get(name, ()), *wiring.standard.get(f"{name[1:]}.h", ())}
            for file in reach(wiring.edges.forward, [door], (public - twins) | own):
                if len(twins) > 1 or "." in name or not name or is_under(file, folder_of(door)):
                    doors[file] |= wiring.bit(door)  # but <vector> is none to the C library's parts
        return doors

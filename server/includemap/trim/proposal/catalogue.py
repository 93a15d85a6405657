"""Which files declare a name, and which headers a file should include to get at those."""

import re
from collections import defaultdict
from typing import NamedTuple

from includemap.base.file_kinds import stem
from includemap.base.paths import folder_of, is_under
from includemap.graph.adjacency import reach
from includemap.preprocess.header_search import Memo
from includemap.resolve.standard_headers import STANDARD
from includemap.trim.halt import Halt
from includemap.trim.proposal.declarations import Declaration, Declarations, Sort, declarations_in
from includemap.trim.proposal.plain_code import Decorations, macros_in
from includemap.trim.proposal.wiring import Wiring
from includemap.trim.source_text import WORD, tested_in

_UNDEF = re.compile(r"#[ \t]*undef[ \t]+(\w+)")
_ALIAS = re.compile(r"namespace\s+(\w+)\s*=")


class Entry(NamedTuple):
    file: str
    bit: int
    declaration: Declaration


def is_iso(name: str) -> bool:
    """Whether every C or C++ compiler has a header of this name."""
    return name in STANDARD and ("." not in name or f"c{stem(name)}" in STANDARD)


class Catalogue:
    """Files are parsed when first wanted."""

    def __init__(self, wiring: Wiring, halt: Halt) -> None:
        self.of: dict[str, Declarations] = {}
        self.words: Memo[frozenset[str]] = Memo(lambda file: frozenset(WORD.findall(wiring.code[file])))
        self.tested_elsewhere: dict[str, set[str]] = defaultdict(set)  # macros, with others' files that do
        self.namespaces: set[str] = set()
        self._wiring = wiring
        self._halt = halt
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._parsed = 0
        self._decorations = Decorations()
        self._doors = self._find_doors()

    def parse(self, files: int) -> None:
        wiring = self._wiring
        new = wiring.files_in(files & ~self._parsed)
        macros = {file: macros_in(wiring.code[file]) for file in new}
        self._decorations.learn([macro for own in macros.values() for macro in own])
        for file in new:
            self._halt.check()
            bit, code = wiring.bit(file), wiring.code[file]
            found = self.of[file] = declarations_in(self._decorations.plain(code), not bit & wiring.system)
            found.outer += [Declaration(name, Sort.MACRO) for name, _, _ in macros[file]]
            # To take a macro away, as with `min` on Windows, serves the name's users as a definition does.
            found.outer += [
                Declaration(name, Sort.MACRO) for name in _UNDEF.findall(code) if bit & wiring.own
            ]
            for declaration in dict.fromkeys(found.outer):
                self._entries[declaration.word].append(Entry(file, bit, declaration))
                self.namespaces.update(declaration.scope)
            self.namespaces.update(_ALIAS.findall(code))
            for word in () if bit & wiring.own else tested_in(code):
                self.tested_elsewhere[word].add(file)
            self._parsed |= bit

    def has_objects(self, code: str) -> bool:
        """For a part of a parsed file."""
        return declarations_in(self._decorations.plain(code), in_depth=False).has_objects

    def entries(self, word: str, among: int) -> list[Entry]:
        return [entry for entry in self._entries.get(word, ()) if entry.bit & among]

    def doors(self, file: str) -> int:
        """For another's file: the public headers that it is, or is a private part of."""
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

"""Digests of the code in a compiler's assembly output, which do not depend on where anything lies.

A header that goes takes unused constants with it, and renumbers every label. So the output is cut
into functions and objects, what nothing can reach is dropped, and private names become numbers.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from sys import intern

from includemap.index.graph import reach

# Keys that stand for several symbols. No symbol has a space in its name.
INITIALISERS = "static initialisers"
INLINE_CODE = "inline functions and templates"
STREAM_SETUP = "the setting up of <iostream>"

_IDLE = re.compile(
    r"(?m)^[ \t]*(?:[#@;]|//|\.(?:file|ident|loc|type|size|addrsig|addrsig_sym|def|scl|endef"
    r"|subsections_via_symbols)\b).*\n"
)
_NAME = r'[\w.$]++|"[^"\n]++"'
_LANDMARK = re.compile(
    rf"(?m)^(?:(?P<label>{_NAME}):"
    rf"|[ \t]*\.(?P<linkage>globa?l|local|weak\w*(?<!weakref)|hidden|protected|internal|private_extern)"
    rf"[ \t]+(?P<symbol>{_NAME})"
    r"|[ \t]*\.(?:b|p2)?align[ \t]+(?P<alignment>.*)"
    r"|[ \t]*\.(?P<switch>(?:push|pop)?section|previous|text|data|bss)\b[ \t]*(?P<section>.*)"
    rf"|[ \t]*(?:\.(?P<definer>set|weakref|l?comm|tbss)[ \t]+|\.zerofill \w+,\w+,|(?=(?:{_NAME}) = ))"
    rf"(?P<defined>{_NAME})(?P<value>.*))"
)
_TOKEN = re.compile(r'("(?:[^"\\\n]++|\\.)*+"|[A-Za-z_.][\w.$]*+)')
_INNER_LABEL = re.compile(r"\.L|L(?:BB|tmp|func|oh|F[BE]|EH|CFI|\d)|\$L|\d")
_CODE_SECTION = re.compile(r'\.text|__TEXT,__text|[^,]*,"\w*x|.*except_tab')
_PLAIN_SECTION = re.compile(
    r"\.(?:text|s?rodata|[rstxp]?data|[st]?bss|gcc_except_table|toc|ARM\.ex)"
    r"|__(?:TEXT|DATA),__(?:text|c?string|const|literal|data|bss|common|gcc_except_tab|StaticInit|thread)"
)
# What compilers add to those names. With any other ending, a linker script may gather the section.
_PLAIN_ENDING = re.compile(r"\.\w+(?:\.(?:rel|ro|local|startup|unlikely|hot|exit|str[\d.]*\d|cst\d+))*\.?")
_ONLY_VISIBILITY = frozenset({"hidden", "protected", "internal", "local"})
_STREAM_OBJECT = "_ZStL8__ioinit"
_STREAM_HELPER = re.compile(
    r"_?(?:_ZStL8__ioinit|_GLOBAL__sub_I.*|_Z41__static_initialization_and_destruction_0.*|__cxx_global_var_init)"
)
_LENGTH = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class MachineCode:
    digests: Mapping[str, bytes] = field(default_factory=dict)  # by strong symbol, and by the keys above
    defined: frozenset[str] = frozenset()  # the symbols that other objects can link to
    undefined: frozenset[str] = frozenset()  # those that it must link to


@dataclass(eq=False)
class Piece:
    """A function or an object."""

    section: str
    labels: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    alignment: str = ""

    def is_code(self) -> bool:
        return bool(_CODE_SECTION.match(self.section))

    def is_in_plain_section(self) -> bool:
        name = self.section.partition(",")[0].strip('"')
        if not _PLAIN_SECTION.match(self.section):
            return False
        if not name.startswith(".") or not self.labels or self.labels[0].startswith((".L", "L")):
            return True
        # With -fdata-sections, and for inline functions, a section is named after its symbol.
        ending = _PLAIN_ENDING.match(name.partition("$")[0])
        rest = name.partition("$")[0][ending.end() :] if ending else ""
        return not rest or rest in self.labels[0] or rest.startswith("_Z")


class Listing:
    def __init__(self, assembly: str) -> None:
        self.pieces: list[Piece] = []
        self.linkage: dict[str, set[str]] = defaultdict(set)
        self._section = self._previous = ".text"
        self._pushed: list[tuple[str, str]] = []
        self._alignment = ""  # of the next piece
        self._open: dict[str, Piece] = {}  # the last piece of each section
        assembly, position = _IDLE.sub("", assembly), 0
        for landmark in _LANDMARK.finditer(assembly):
            self._add(assembly[position : landmark.start()].strip())
            position = landmark.end()
            if landmark["label"]:
                self._label(landmark["label"])
            elif landmark["linkage"]:
                self.linkage[landmark["symbol"]].add(landmark["linkage"])
            elif landmark["switch"]:
                self._switch(landmark["switch"], landmark["section"])
            elif landmark["alignment"]:
                self._alignment = "" if _CODE_SECTION.match(self._section) else landmark["alignment"]
            else:
                self.pieces.append(Piece(".data", [landmark["defined"]], [landmark["value"]]))
                if landmark["definer"] == "comm" and "local" not in self.linkage[landmark["defined"]]:
                    self.linkage[landmark["defined"]].add("common")
        self._add(assembly[position:].strip())

    def _add(self, text: str) -> None:
        if text:
            (self._open.get(self._section) or self._begin()).text.append(text)

    def _begin(self) -> Piece:
        piece = self._open[self._section] = Piece(self._section, alignment=self._alignment)
        self._alignment = ""
        self.pieces.append(piece)
        return piece

    def _label(self, label: str) -> None:
        piece = self._open.get(self._section)
        if not (piece and _INNER_LABEL.match(label) and _CODE_SECTION.match(self._section)):
            piece = self._begin()
        piece.labels.append(label)
        piece.text.append(f"{label}:")

    def _switch(self, keyword: str, operand: str) -> None:
        left = self._section
        if keyword == "popsection":
            self._section, self._previous = self._pushed.pop() if self._pushed else (left, left)
        elif keyword == "previous":
            self._section, self._previous = self._previous, left
        else:
            self._pushed += [(left, self._previous)] if keyword == "pushsection" else []
            self._section, self._previous = operand if keyword.endswith("section") else f".{keyword}", left
        self._alignment = ""
        # A function goes on after its jump table. Data and exception tables begin anew.
        if not _CODE_SECTION.match(left) or "except_tab" in left:
            self._open.pop(left, None)


class Program:
    """The pieces of a listing, by their first label, and what each refers to."""

    def __init__(self, listing: Listing) -> None:
        self.linkage = listing.linkage
        self.pieces = {
            one.labels[0] if one.labels else f" {at}": one for at, one in enumerate(listing.pieces)
        }
        self.owners = {label: name for name, piece in self.pieces.items() for label in piece.labels}
        self.tokens = {name: _TOKEN.split("\n".join(piece.text)) for name, piece in self.pieces.items()}
        self.uses = {
            name: list(dict.fromkeys(filter(None, map(self.owners.get, tokens[1::2]))))
            for name, tokens in self.tokens.items()
        }
        self.public = {name for name in self.pieces if self.linkage.get(name, set()) - _ONLY_VISIBILITY}
        self.weak = {name for name, own in self.linkage.items() if any("weak" in one for one in own)}
        # A reference that turns weak or hidden leaves the instructions as they are.
        self._marked = {
            name: f"{name}{sorted(own)}" for name, own in self.linkage.items() if name not in self.owners
        }

    def code(self) -> MachineCode:
        # A mnemonic begins a line, a register follows `%`, and the kind of a relocation follows `@`.
        tokens = {
            token
            for own in self.tokens.values()
            for before, token in zip(own[::2], own[1::2], strict=False)
            if token[0] not in '".' and not before.rstrip(" \t").endswith(("\n", "%", "@"))
        }
        undefined = tokens - self.owners.keys() - self.weak
        return MachineCode(
            self._digests(), *(frozenset(map(intern, one)) for one in (self.public, undefined))
        )

    def tables(self) -> list[str]:
        """The linker acts on these unasked: tables of initialisers, and whatever has a section of its own."""
        return [
            name for name, piece in self.pieces.items() if not piece.labels or not piece.is_in_plain_section()
        ]

    def _digests(self) -> dict[str, bytes]:
        weak, tables = self.public & self.weak, self.tables()
        unused = self.pieces.keys() - reach(self.uses, [*self.public, *tables])
        wanted = reach(self.uses, [*(self.public - (weak & reach(self.uses, unused))), *tables])
        code = {name: self.digest([name]) for name in sorted(self.public - weak)}
        code[INLINE_CODE] = _hash(self.digest([name]).hex() for name in sorted(weak & wanted))
        return code | self._initialisers(tables)

    def _initialisers(self, tables: list[str]) -> dict[str, bytes]:
        """<iostream> sets up the streams for the unit's other initialisers. If there is none, that can go."""
        called = {table: reach(self.uses, self.uses[table]) for table in tables}
        streams = [table for table in tables if any(name.endswith(_STREAM_OBJECT) for name in called[table])]
        if len(streams) == 1 and self._only_sets_up_streams(called[streams[0]]):
            others = [table for table in tables if table not in streams]
            if not any(called[table] for table in others):
                return {INITIALISERS: self.digest(others)}
        return {INITIALISERS: self.digest(tables)} | ({STREAM_SETUP: b""} if streams else {})

    def _only_sets_up_streams(self, names: set[str]) -> bool:
        """An optimiser inlines the other initialisers, so any other call or store counts as one."""
        text = "\n".join("\n".join(self.pieces[name].text) for name in names)
        calls = re.findall(r"(?m)^\s*(?:callq?|jmpq?|b|blx?|jal|tail)\s+\*?([\w.]+)", text)
        return all(map(_STREAM_HELPER.fullmatch, names)) and all(
            _STREAM_HELPER.match(one) or "ios_base4Init" in one or "atexit" in one or one in self.owners
            for one in calls
        )

    def digest(self, starts: list[str]) -> bytes:
        """Of some pieces, and of the private ones that they lead to."""
        order, seen = list(starts), set(starts)
        for name in order:
            fresh = [one for one in self.uses[name] if one not in seen and one not in self.public]
            order += fresh
            seen.update(fresh)
        private = (label for name in order for label in self.pieces[name].labels if label not in self.public)
        numbers = self._marked | {label: f"#{number}" for number, label in enumerate(private)}
        parts = []
        for name in order:
            piece, tokens = self.pieces[name], self.tokens[name]
            parts.append("" if piece.is_in_plain_section() else piece.section)
            parts.append(
                f"{name}{sorted(self.linkage[name])}{piece.alignment}" if name in self.public else ""
            )
            parts.append("".join(map(numbers.get, tokens, tokens)))
        return _hash(parts)


def _hash(parts: Iterable[str]) -> bytes:
    return hashlib.blake2b("\n".join(parts).encode(errors="surrogateescape"), digest_size=12).digest()


def machine_code(assembly: str) -> MachineCode:
    return Program(Listing(assembly)).code()


def differences(before: MachineCode, after: MachineCode) -> list[str]:
    old, new = before.digests, after.digests
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def readable(symbol: str) -> str:
    """The qualified name in a mangled one, without its parameters."""
    start = re.match(r"_?_Z(N?)K?(?=\d)", symbol)
    if not start:
        return symbol
    names: list[str] = []
    at = start.end()
    while (length := _LENGTH.match(symbol, at)) and (start[1] or not names):
        at = length.end() + int(length[0])
        names.append(symbol[length.end() : at])
    return "::".join(names)

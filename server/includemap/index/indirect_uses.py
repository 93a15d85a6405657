"""The headers whose names a file uses, though they arrive only by chance."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from includemap.cpp.declarations import SymbolKind
from includemap.cpp.file_names import STD, unconditional_lines
from includemap.cpp.name_uses import BORROWED_KEYWORDS
from includemap.cpp.standard_names import StandardName, c_form, cxx_form, in_c_form
from includemap.index.name_graph import NameGraph, is_own_header, standard_spellings, system_node
from includemap.index.needs import Needs, StandardUse, needs_in
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import BODY_EXTENSIONS, HEADER_EXTENSIONS, extension, is_unit
from includemap.vfs.paths import folder_of
from includemap.vfs.text import utf16_length

# A library's base class, which cannot be read, may well have a member of such a name.
_COMMON_WORDS = frozenset(
    """abort ceil clock div exit exp floor free log pow raise rand remove rename rewind round signal system time
    tm""".split()  # noqa: SIM905
)
_SINCE_CXX11 = frozenset({"cfenv", "cinttypes", "cstdint", "cuchar"})
_NOT_C_OR_CXX = ("s", "sx", "rc", "ino", "cu", "hip", "cuh")  # their compilers include headers unasked


class IndirectUse(NamedTuple):
    node: str  # the header to include
    words: tuple[str, ...]  # as written, in the order of their first uses
    line: int  # of the first use
    start: int
    end: int


def indirect_uses(index: Index, file: str) -> list[IndirectUse]:
    """One for each header, in the order of the text. Only code that every configuration compiles counts."""
    return index.memo(_indirect_uses, file) if file in index.names.asked else []


def _indirect_uses(index: Index, file: str) -> list[IndirectUse]:
    needs = needs_in(index)
    if file not in needs.graph.lines or not _stands_by_itself(needs.graph, file):
        return []
    given = _given(needs.graph, file, needs.graph.supplied)
    wanted = [*_from_the_project(needs, file, given), *_from_the_standard(needs, file, given)]
    if not wanted:
        return []
    text = needs.graph.files[file].text
    code = "\n".join(unconditional_lines(text, bool(index.scans[file].guard)))
    placed = (
        (_first_use(code, word, is_standard=bool(others)), word, node, others)
        for word, node, others in wanted
    )
    found = sorted(one for one in placed if one[0] >= 0)
    # A name with one supplier decides first, and may settle one that has several.
    chosen: dict[str, str] = {}
    for _, word, node, others in sorted(found, key=lambda one: len(one[3])):
        chosen[word] = next((one for one in chosen.values() if one[1:-1] in others), node)
    by_node: dict[str, dict[str, int]] = {}
    for at, word, _, _ in found:
        by_node.setdefault(chosen[word], {}).setdefault(word, at)
    lines = text.split("\n")
    return [_located(node, words, code, lines) for node, words in by_node.items()]


def _located(node: str, words: dict[str, int], code: str, lines: list[str]) -> IndirectUse:
    word, at = next(iter(words.items()))
    row = code.count("\n", 0, at)
    name = word.removeprefix(STD)
    # The code has lost its comments and literals, which only moves a word to the left.
    written = re.compile(rf"\b{name}\b").search(lines[row], at - code.rfind("\n", 0, at) - 1)
    start = utf16_length(lines[row][: written.start()]) if written else 0
    return IndirectUse(node, tuple(words), row + 1, start, start + len(name) if written else 0)


def _first_use(code: str, word: str, is_standard: bool) -> int:
    name = word.removeprefix(STD)
    for found in re.finditer(rf"{name}\b", code):
        at = found.start()
        before = code[max(0, at - 40) : at]
        if before[-1:].isalnum() or before[-1:] == "_":
            continue
        before = before.rstrip()
        if word != name:
            if re.search(r"\bstd\s*::\Z", before):
                return at
        elif not re.search(r"(?:(?<!\.)\.|->|[\w>]::)\Z" if is_standard else r"(?:\.|->|\bstd::)\Z", before):
            return at
    return -1


def _stands_by_itself(graph: NameGraph, file: str) -> bool:
    """A part of another file rightly relies on what that one includes."""
    index, names = graph.index, graph.files[file]
    if graph.meets_modules(file) or names.is_private or extension(file) in (*BODY_EXTENSIONS, *_NOT_C_OR_CXX):
        return False
    includers = index.graph.edges.backward.get(file, ())
    if is_unit(file):
        return not includers
    is_header = extension(file) in (*HEADER_EXTENSIONS, "") and bool(index.scans[file].guard_lines())
    is_inside = any(
        file in line.nodes and not line.is_at_top for one in includers for line in graph.lines.get(one, ())
    )
    return is_header and not is_inside and not any(graph.is_part(file, one) for one in includers)


def _given(graph: NameGraph, file: str, passed_on: Mapping[str, set[str]]) -> set[str]:
    """The nodes that do not arrive by chance."""
    direct = set(graph.edges[file])
    own = [one for one in direct if one in graph.lines and is_own_header(file, one)]
    forced = [one for line in graph.lines[file] if not line.inclusion.directive for one in line.nodes]
    direct.update(*(graph.edges.get(one, ()) for one in (*own, *forced)))
    return {file}.union(*(passed_on[one] for one in direct))


_Wanted = tuple[str, str, frozenset[str]]  # a word, its header, and the standard headers that would do too


def _from_the_project(needs: Needs, file: str, given: Set[str]) -> Iterator[_Wanted]:
    graph, names, seen = needs.graph, needs.graph.files[file], needs.graph.closure[file]
    for word, declarers in needs.named[file].project.items():
        if word in names.inner or (
            word in names.declared and graph.kinds(file, word) != {SymbolKind.FORWARD}
        ):
            continue
        if word in names.pointed and (not is_unit(file) or graph.declaring(word, given)):
            continue  # a forward declaration is there, or is the better remedy
        definers = [one for one in declarers if graph.kinds(one, word) != {SymbolKind.FORWARD}]
        # With an overload or a member of the same name, only a compiler could tell which is meant.
        if (
            len(definers) != 1
            or definers[0] in given
            or set(graph.describing(word, seen)) - {file, *definers}
        ):
            continue
        if header := _public_header(graph, file, definers[0]):
            yield word, header, frozenset()


def _public_header(graph: NameGraph, file: str, definer: str) -> str | None:
    """The smallest header that the file may name, that supplies the definer, and that it reaches in any case."""
    index, sure = graph.index, graph.sure_closure[file]
    users = [one for one in sure if one in graph.lines and is_maintained(index, one)]
    fitting = (
        one
        for one in sure
        if one in graph.lines
        and definer in graph.supplied[one]
        and file not in graph.closure[one]
        and index.scans[one].guard_lines()
        and not graph.is_private(one, file)
        and any(one in graph.edges[user] and not graph.is_part(one, user) for user in users)
        and not any(one in graph.edges[user] and graph.is_part(one, user) for user in users)
    )
    return min(fitting, key=lambda one: (len(graph.closure[one]), one), default=None)


def _from_the_standard(needs: Needs, file: str, given: Set[str]) -> Iterator[_Wanted]:
    graph, has = needs.graph, standard_spellings(given)
    promised = standard_spellings(_given(graph, file, graph.promised))
    always = {in_c_form(one) for one in standard_spellings(graph.always_read[file])}

    def is_by_chance(name: StandardName) -> bool:
        # A header under an `#if` may have a stand-in on another platform, unless all of them read it anyway.
        is_portable = in_c_form(name.home) in always
        return (promised if is_portable else has).isdisjoint(name.suppliers)

    for use in needs.named[file].standard:
        if use.is_certain and use.name.home and is_by_chance(use.name) and _is_plain(needs, file, use):
            home = use.name.home
            if not use.written.startswith(STD) and (plain := in_c_form(home)).endswith(".h"):
                home = _in_the_usual_form(graph, file, plain)
            yield use.written, system_node(home), use.name.suppliers


def _is_plain(needs: Needs, file: str, use: StandardUse) -> bool:
    """Whether the name surely is the standard library's."""
    graph, word, seen = needs.graph, use.written, needs.graph.closure[file]
    if word.startswith(STD):
        # A project may supply what an old library lacks.
        declarers = (
            graph.files[one].declared[word[len(STD) :]] for one in graph.declaring(word[len(STD) :], seen)
        )
        return not any(
            "std" in one.scope and one.kind is not SymbolKind.COMPLETION for own in declarers for one in own
        )
    if word.startswith("_") or not graph.standard[file]:  # freestanding code has names of its own
        return False
    if use.name.suppliers.isdisjoint(graph.standard[file]) and any(one[0] == "?" for one in seen):
        return False  # a header that was not found may define it
    if word in BORROWED_KEYWORDS:
        return extension(file) == "c" and not use.name.suppliers.isdisjoint(graph.standard[file])
    is_doubtful = word in _COMMON_WORDS or not use.name.home.endswith(".h")
    return not (is_doubtful and extension(file) != "c" and any(map(graph.is_opaque, seen)))


def _in_the_usual_form(graph: NameGraph, file: str, header: str) -> str:
    """<cstdio> where C++ files beside this one prefer such names to <stdio.h>."""
    if not graph.is_cxx(file) or not cxx_form(header):
        return header
    if all("." in one for one in graph.standard[file]):  # a small target may have no C++ library
        return header
    written = graph.index.memo(_written_in, folder_of(file))
    if cxx_form(header) in _SINCE_CXX11 and not any(written[one] for one in _SINCE_CXX11):
        return header
    cxx = sum(number for one, number in written.items() if c_form(one))
    return (
        cxx_form(header) if cxx >= sum(number for one, number in written.items() if cxx_form(one)) else header
    )


def _written_in(index: Index, folder: str) -> Counter[str]:
    files = (f"{folder}/{name}" for name in index.workspace.table.folders.get(folder, ()))
    scans = (index.scans[one] for one in files if one in index.scans and extension(one) != "c")
    return Counter(request.spelling for scan in scans for request in scan.requests())

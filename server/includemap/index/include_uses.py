"""What one include is for: the names that its file takes from it, or that the file needs nothing of it."""

import re
from collections.abc import Iterable, Set
from enum import Enum, auto
from typing import NamedTuple

from includemap.cpp.declarations import SymbolKind
from includemap.cpp.file_names import STD, parsed
from includemap.cpp.name_uses import BORROWED_KEYWORDS, uses_in
from includemap.cpp.source_text import WORD
from includemap.cpp.standard_names import IMPLIED_BY, STREAM_NAMES, c_form, in_c_form, iso_c_headers
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion
from includemap.index.indirect_uses import indirect_uses
from includemap.index.name_graph import Line, is_own_header, standard_spellings
from includemap.index.needs import Needs, StandardUse, lacks_supplier, needs_in
from includemap.index.roles import is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import extension, is_unit

# Old libraries, and the headers of some systems, expect their includer to have included these.
_PREREQUISITES = frozenset(
    """netinet/in.h setjmp.h stdarg.h stddef.h stdint.h stdio.h sys/socket.h sys/time.h sys/types.h
    time.h""".split()  # noqa: SIM905
)
_IN_SEVERAL_HEADERS = ("NULL", "size_t")
_OF_ANOTHER_LIBC = re.compile(r"_[a-z]\w*|[a-z]\w*_(?:s|np|l)|E[A-Z]+|SIG[A-Z]+")


class Need(Enum):
    NAMES = auto()
    POINTER = auto()  # only classes, for which forward declarations would do
    NOTHING = auto()
    UNKNOWN = auto()


class UsedName(NamedTuple):
    word: str
    file: str  # that declares it; empty for the standard library


class Use(NamedTuple):
    need: Need
    names: tuple[UsedName, ...] = ()  # types first

    @property
    def words(self) -> list[str] | None:
        return None if self.need is Need.UNKNOWN else [one.word for one in self.names]


_UNKNOWN = Use(Need.UNKNOWN)


def use_of(index: Index, inclusion: Inclusion) -> Use:
    """What the includer takes from the header, and from all that the header passes on."""
    if inclusion.includer not in index.names.asked:
        return _UNKNOWN
    return index.memo(_use_of, inclusion)


def _use_of(index: Index, inclusion: Inclusion) -> Use:
    needs = needs_in(index)
    if not (line := needs.graph.line_of(inclusion)):
        return _UNKNOWN
    if names := names_taken(index, line):
        return Use(Need.POINTER if _would_forwards_do(needs, line, names) else Need.NAMES, names)
    return Use(Need.NOTHING) if _is_unused(needs, line) else _UNKNOWN


def names_taken(index: Index, line: Line) -> tuple[UsedName, ...]:
    needs, file = needs_in(index), line.inclusion.includer
    graph, named = needs.graph, needs.named[file]
    supplied = set[str]().union(*(graph.supplied[one] for one in line.nodes)) - {file}
    ranked = {}
    for word, declarers in named.project.items():
        for one in filter(supplied.__contains__, declarers):
            kinds = graph.kinds(one, word)
            if kinds != {SymbolKind.FORWARD}:
                ranked[word] = (word not in graph.files[one].types, SymbolKind.MACRO in kinds, one)
            elif word not in graph.files[file].declared and not _is_defined_beside(needs, file, word):
                ranked.setdefault(word, (False, False, one))
    standard = standard_spellings(supplied)
    for use in named.standard if standard else ():
        is_declared = "iosfwd" in standard and use.written.removeprefix(STD) in STREAM_NAMES
        is_supplied = is_declared or not standard.isdisjoint(use.name.suppliers)
        if use.is_certain and is_supplied and not _is_incidental(index, line, use):
            ranked.setdefault(use.written, (True, True, ""))
    return tuple(
        UsedName(word, rank[2]) for word, rank in sorted(ranked.items(), key=lambda one: (one[1][:2], one[0]))
    )


def _is_incidental(index: Index, line: Line, use: StandardUse) -> bool:
    """Whether a header that the file needs anyway declares the name too: its home, or for `size_t` and streams any."""
    spelling, word, home = line.inclusion.spelling, use.written.removeprefix(STD), use.name.home
    homes = index.memo(_included_homes, line.inclusion.includer)
    is_standard = bool(standard_spellings(line.nodes))
    if is_standard and _is_same_header(spelling, home):
        return False
    # Names do not show every use that needs a stream whole.
    if home != "iosfwd" and any(one in use.name.suppliers and _is_same_header(one, home) for one in homes):
        return True
    if not is_standard or spelling in homes:
        return False
    others = homes & use.name.suppliers
    if word in _IN_SEVERAL_HEADERS:
        return any(in_c_form(one) in iso_c_headers(word) for one in others)
    return not others.isdisjoint(IMPLIED_BY.get(home, ()))


def _is_same_header(one: str, other: str) -> bool:
    return in_c_form(one) == in_c_form(other)


def _included_homes(index: Index, file: str) -> set[str]:
    """The standard headers that the file always includes, and that are the home of a name that it uses."""
    needs = needs_in(index)
    names = {one.name for one in needs.named[file].standard if one.is_certain}
    homes = {one for name in names for one in name.suppliers if name.home in (one, in_c_form(one))}
    return homes & standard_spellings(needs.graph.sure_edges[file])


def _is_defined_beside(needs: Needs, file: str, word: str) -> bool:
    """Whether one of the file's includes supplies the class itself."""
    graph = needs.graph
    definers = (one for one in needs.named[file].project[word] if SymbolKind.CLASS in graph.kinds(one, word))
    return any(one in graph.supplied[node] for one in definers for node in graph.sure_edges[file])


def is_suspect(index: Index, line: Line) -> bool:
    """Whether nothing but an unseen need could keep the line."""
    return index.memo(_is_suspect, line)


def _is_suspect(index: Index, line: Line) -> bool:
    return _may_go(needs_in(index), line) and not names_taken(index, line)


def _may_go(needs: Needs, line: Line) -> bool:
    """Whether it is an ordinary include, which serves only the file's own code."""
    graph, file, target = needs.graph, line.inclusion.includer, line.nodes[0]
    names = graph.files[file]
    if not line.is_sure or not line.is_at_top or line.number in names.marks.kept or graph.is_opaque(target):
        return False
    if not names.has_substance or extension(file) in ("s", "sx", "rc") or graph.meets_modules(file):
        return False
    if not is_unit(file) and graph.is_export(line):
        return False
    if target not in graph.files:
        return True
    is_special = (
        is_own_header(file, target) or graph.is_part(target, file) or is_umbrella(graph.index, target)
    )
    return not is_special and file not in graph.closure[target]


def _is_unused(needs: Needs, line: Line) -> bool:
    """Whether it could go once the file included the headers that arrive by chance."""
    graph, file = needs.graph, line.inclusion.includer
    if not is_suspect(graph.index, line):
        return False
    firm = [
        one for one in graph.lines[file] if one.is_sure and one.is_at_top and not is_suspect(graph.index, one)
    ]
    added = [one.node for one in indirect_uses(graph.index, file)]
    supplied = graph.supplied[line.nodes[0]]
    kept = reach(graph.sure_edges, [*(one.nodes[0] for one in firm), *added])
    lost = reach(graph.edges, line.nodes, kept) | supplied
    named_itself = {one.nodes[0] for one in firm if standard_spellings(one.nodes)}
    if needs.may_need(file, lost, kept - supplied | named_itself) or _may_supply_unknown(
        needs, file, supplied
    ):
        return False
    earlier = reach(graph.sure_edges, (one.nodes[0] for one in firm if one.number < line.number))
    return not _serves_later_headers(needs, line, earlier, _later(needs, line) - earlier)


def _later(needs: Needs, line: Line) -> set[str]:
    lines = needs.graph.lines[line.inclusion.includer]
    return reach(needs.graph.edges, (node for one in lines if one.number > line.number for node in one.nodes))


def _may_supply_unknown(needs: Needs, file: str, nodes: Iterable[str]) -> bool:
    """The table has one C++ library's names, and one C library's. Another system's headers declare more."""
    unknown, graph = needs.named[file].unknown, needs.graph
    standard = standard_spellings(nodes)
    if not unknown or not standard:
        return False
    if any(one.startswith(STD) for one in unknown):
        return True
    if not any("." in one or c_form(one) for one in standard):
        return False
    has_a_library = any(map(graph.is_opaque, graph.closure[file]))
    return not (graph.is_cxx(file) and has_a_library) or any(map(_OF_ANOTHER_LIBC.fullmatch, unknown))


def _serves_later_headers(needs: Needs, line: Line, earlier: Set[str], later: Set[str]) -> bool:
    """Whether a header that comes after the line may rely on what the line is the first to bring."""
    graph = needs.graph
    first = reach(graph.edges, line.nodes, earlier)
    if not first or not later:
        return False
    if any(needs.sets_up(one) or graph.index.graph.edges.component(one) for one in first):
        return True
    prerequisites = _PREREQUISITES.intersection(in_c_form(one) for one in standard_spellings(first))
    only_defines = any(one in graph.files and not graph.files[one].signatures for one in first)
    if (prerequisites or only_defines) and any(map(graph.is_opaque, later)):
        return True
    if not _PREREQUISITES.isdisjoint(one for one in prerequisites if "/" in one) and any(
        "/" in one or one in ("pwd.h", "grp.h", "netdb.h", "dirent.h") for one in standard_spellings(later)
    ):
        return True
    for header in later:
        if header in graph.lines:
            loose = needs.loose[header]
            if not loose.files.isdisjoint(first) or lacks_supplier(loose.standard, first, earlier):
                return True
            if loose.words and any(
                not loose.words.isdisjoint(graph.files[one].words)
                for one in first - later
                if one in graph.files
            ):
                return True
    return False


def can_remove(index: Index, inclusion: Inclusion) -> bool:
    """Whether an unused line can go as things are, also together with every other unused line."""
    needs, file = needs_in(index), inclusion.includer
    graph, line = needs.graph, needs.graph.line_of(inclusion)
    dependents = index.graph.dependents([file])
    is_enclosed = file in index.names.enclosed or (is_unit(file) and len(dependents) == 1)
    if not line or not is_enclosed or use_of(index, inclusion).need is not Need.NOTHING:
        return False
    firm = (one.nodes[0] for one in _firm_lines(index, file) if one.number < line.number)
    earlier = set[str]().union(*(index.memo(_firm_closure, one) for one in firm))
    first = reach(graph.edges, line.nodes, earlier)
    for user in sorted(dependents, key=file.__ne__):
        kept = index.memo(_firm_closure, user)
        lost = reach(graph.edges, line.nodes, kept)
        later = (
            _later(needs, line) if user == file else graph.closure[user] - {user, file} - (first - kept)
        ) - earlier
        if needs.may_need(user, lost, kept) or _serves_later_headers(needs, line, earlier, later):
            return False
        if any(
            not graph.files[user].tested.isdisjoint(graph.files[one].declared)
            for one in first
            if one in graph.files
        ):
            return False
        if standard_spellings(lost) and _may_rely_on_a_leak(needs, user, kept):
            return False
        if standard_spellings(first) and any(
            _is_loose(needs, one, earlier) for one in later if one in graph.lines
        ):
            return False
    return True


def _firm_lines(index: Index, file: str) -> list[Line]:
    lines = needs_in(index).graph.lines.get(file, ())
    return [one for one in lines if one.is_sure and one.is_at_top and not is_suspect(index, one)]


def _firm_closure(index: Index, node: str) -> set[str]:
    """What it reaches in every configuration, whichever unused lines go."""
    found, pending = {node}, [node]
    for one in pending:
        fresh = {line.nodes[0] for line in index.memo(_firm_lines, one)} - found
        found |= fresh
        pending += fresh
    return found


def _may_rely_on_a_leak(needs: Needs, file: str, kept: Set[str]) -> bool:
    """A standard header may include any other, so each name must have a supplier of its own."""
    graph, left = needs.graph, standard_spellings(kept)
    # A name beyond ISO's is used only where the platform's header is included for it.
    branches = (line for one in kept for line in graph.lines.get(one, ()) if not line.is_sure)
    maybe = standard_spellings(node for line in branches for node in line.nodes)
    return bool(needs.named[file].unknown) or any(
        left.isdisjoint(one.name.suppliers) and (one.name.home or maybe.isdisjoint(one.name.suppliers))
        for one in needs.possible[file].standard
        if one.is_certain or not _is_the_projects(needs, file, one.written)
    )


def _is_the_projects(needs: Needs, file: str, word: str) -> bool:
    """Whether a word that the standard has too has another meaning here."""
    graph, names, seen = needs.graph, needs.graph.files[file], needs.graph.closure[file]
    if word in BORROWED_KEYWORDS:
        return extension(file) != "c"
    is_member = word in names.members and word not in names.plain
    return (
        is_member or bool(graph.describing(word, seen) or graph.declaring(word, seen)) or word in names.inner
    )


def _is_loose(needs: Needs, header: str, earlier: Set[str]) -> bool:
    loose, left = needs.loose[header], standard_spellings(earlier)
    is_unmet = any(one.is_certain and left.isdisjoint(one.name.suppliers) for one in loose.standard)
    return is_unmet or any(word not in needs.graph.declarers for word in loose.words)


def _would_forwards_do(needs: Needs, line: Line, used: tuple[UsedName, ...]) -> bool:
    graph, file = needs.graph, line.inclusion.includer
    names, words = graph.files[file], {one.word.removeprefix(STD) for one in used}
    if is_unit(file) or not words <= names.pointed or not _may_go(needs, line):
        return False
    for word, declarer in used:
        if not declarer:
            if word.removeprefix(STD) not in STREAM_NAMES or line.inclusion.spelling == "iosfwd":
                return False
        elif (
            graph.kinds(declarer, word) - {SymbolKind.FORWARD, SymbolKind.COMPLETION} != {SymbolKind.CLASS}
            or not all(
                one.keyword for one in graph.files[declarer].declared[word] if one.kind is SymbolKind.CLASS
            )
            or not needs.named[file].unknown.isdisjoint(graph.files[declarer].words)
        ):
            return False
    code, found = parsed(names.text)
    uses = uses_in(code)
    holders = {holder for name, holder in uses.pointers if name.word in words and holder.isidentifier()}
    bodies = (text[text.find(")") :] for text in (*found.functions, *found.templates))
    in_code = {word for text in bodies for word in WORD.findall(text)}
    in_code.update(word for own in names.bodies.values() for word in own)
    # An override may return a pointer to a derived class only if the compiler sees the base.
    may_be_covariant = not holders.isdisjoint(uses.called) and not names.words.isdisjoint(
        ("virtual", "override")
    )
    return in_code.isdisjoint(holders | words) and words.isdisjoint(uses.passed) and not may_be_covariant

"""What a file needs of the headers that it reaches: for certain, by the names in it, and possibly, unseen.

No compiler checks these answers, so the possible needs err on the side of keeping a header.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from includemap.cpp.declarations import Declaration, SymbolKind
from includemap.cpp.effects import can_be_pasted
from includemap.cpp.file_names import STD, FileNames
from includemap.cpp.name_uses import BORROWED_KEYWORDS
from includemap.cpp.standard_names import STREAM_NAMES, StandardName, in_c, in_std, is_library_macro
from includemap.index.name_graph import NameGraph, name_graph, standard_spellings
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import is_config_header, is_unit

_FEW = 3
_INNER_TO_STD = frozenset({"ranges", "views", "pmr", "experimental", "tr1"})


class StandardUse(NamedTuple):
    written: str  # `std::vector` or `printf`
    name: StandardName
    is_certain: bool  # or else the project has a name like it, or only a header's declaration leads to it


@dataclass(frozen=True)
class Named:
    """What a file's own words mean."""

    project: dict[str, list[str]]  # each word, with the other files whose declarations it seems to mean
    standard: list[StandardUse]
    unknown: set[str]  # nothing that the file reaches is known to declare them


@dataclass(frozen=True)
class Possible:
    """All that a file may need."""

    files: set[str]
    forwards: list[set[str]]  # of each, one file will do
    standard: list[StandardUse]
    words: set[str]  # its own, and those that their declarations lead to


class Needs:
    """Get it with `needs_in`."""

    def __init__(self, index: Index) -> None:
        self.graph: NameGraph = name_graph(index)
        self.named: Memo[Named] = Memo.of_method(self._find_named)
        self.possible: Memo[Possible] = Memo.of_method(self._find_possible)
        self.loose: Memo[Possible] = Memo.of_method(self._find_loose)
        self._acts: Memo[bool] = Memo.of_method(self._find_acts)
        files = self.graph.files.values()
        self._types = {word for one in files for word in one.types}
        self._namespaces = {word for one in files for word in one.namespaces}
        self._convertible = {word for one in files for word in one.convertible}
        self._using = {file: one.using for file, one in self.graph.files.items() if one.using}

    def _find_named(self, file: str) -> Named:
        graph = self.graph
        graph.give_way()
        names, seen = graph.files[file], graph.closure[file]
        opened = names.opened.union(*(using for one, using in self._using.items() if one in seen))
        named = Named({}, [], set())
        for word in names.plain | names.tested:
            declarers = graph.declaring(word, seen)
            if meant := [
                one for one in declarers if one != file and self._means(names, word, "", opened, one)
            ]:
                named.project[word] = meant
            is_taken = bool(declarers or graph.describing(word, seen))
            standard = list(self._unqualified(file, word, "std" in opened, is_taken))
            named.standard.extend(standard)
            if not (is_taken or standard or word in names.inner or word not in names.plain):
                named.unknown.add(word)
        self._add_qualified(named, file, opened)
        # `st_mtime` and its like are macros, unless the project has such a member.
        members = ((word, in_c(word)) for word in names.members - names.plain if "_" in word)
        named.standard.extend(
            StandardUse(word, name, False)
            for word, name in members
            if name and not graph.describing(word, seen)
        )
        reserved = {word for word in named.unknown if word.startswith("__")}
        named.unknown.difference_update(
            self._namespaces, BORROWED_KEYWORDS, reserved, names.announced, ["std"]
        )
        named.unknown.update(STD + word for word in names.tested if is_library_macro(word))
        return named

    def _add_qualified(self, named: Named, file: str, opened: Set[str]) -> None:
        graph, names, seen = self.graph, self.graph.files[file], self.graph.closure[file]
        for qualifier, word in names.qualified:
            if qualifier == "std" or qualifier in _INNER_TO_STD:
                if name := self._in_std(file, word):
                    named.standard.append(StandardUse(STD + word, name, qualifier == "std"))
                elif qualifier == "std":
                    named.unknown.add(STD + word)
            if qualifier != "std":
                declarers = graph.declaring(word, seen)
                meant = [
                    one
                    for one in declarers
                    if one != file and self._means(names, word, qualifier, opened, one)
                ]
                if meant:
                    named.project[word] = list(dict.fromkeys([*named.project.get(word, ()), *meant]))
                elif qualifier in self._namespaces and not (declarers or graph.describing(word, seen)):
                    named.unknown.add(word)

    def _in_std(self, file: str, word: str) -> StandardName | None:
        name = in_std(word)
        if word == "move" and not self.graph.files[file].moves_ranges:
            return StandardName(frozenset({"utility"}), "utility")
        if name and word in STREAM_NAMES and word in self.graph.files[file].pointed and not is_unit(file):
            return StandardName(name.suppliers | {"iosfwd"}, "iosfwd")
        return name

    def _unqualified(self, file: str, word: str, opens_std: bool, is_taken: bool) -> Iterator[StandardUse]:
        names, is_cxx = self.graph.files[file], self.graph.is_cxx(file)
        if names.is_local(word) and word not in names.called and word.islower():
            return
        is_certain = not is_taken and not names.is_local(word)
        if in_the_c_library := in_c(word):
            yield StandardUse(
                word, in_the_c_library, is_certain and not (is_cxx and word in BORROWED_KEYWORDS)
            )
        # Argument-dependent lookup finds `sort` in `std`.
        name = self._in_std(file, word)
        # `size` and `swap` are common members, and come with whichever container they are called on.
        is_called = is_cxx and word in names.called and name and (is_certain or len(name.suppliers) <= _FEW)
        if name and (opens_std or is_called):
            yield StandardUse(word, name, is_certain and not in_the_c_library and opens_std)

    def _means(self, names: FileNames, word: str, qualifier: str, opened: Set[str], declarer: str) -> bool:
        def fits(one: Declaration) -> bool:
            if one.kind in (SymbolKind.MACRO, SymbolKind.COMPLETION):
                return one.kind is SymbolKind.MACRO and not names.defines_macro(word)
            scope = [name for name in one.scope if name not in one.inline]
            if qualifier:  # a macro may open the namespace
                return qualifier in one.scope if scope else qualifier not in self._types and qualifier != ">"
            is_hidden = word in names.inner and (one.kind is SymbolKind.OTHER or word in names.types)
            return word in names.plain and not is_hidden and (not scope or scope[-1] in opened)

        return any(map(fits, self.graph.files[declarer].declared[word]))

    def _find_possible(self, file: str) -> Possible:
        graph, seen = self.graph, self.graph.closure[file]
        parts = [one for one in graph.edges[file] if one in graph.lines and graph.is_part(one, file)]
        possible = Possible(set(), [], list(self.named[file].standard), set())
        for one in (file, *parts):
            self._add_declarers(possible, one, seen)
            possible.words.update(graph.files[one].words)
        self._follow(possible, file)
        others = [one for one in seen if one in graph.files and one != file]
        if unknown := self.named[file].unknown:  # a macro may declare them, or code that could not be parsed
            possible.files.update(
                one
                for one in others
                if not graph.files[one].inner.issuperset(unknown & graph.files[one].words)
            )
        for namespace in (graph.files[file].plain | graph.files[file].using) & self._namespaces:
            if namespace not in graph.files[file].namespaces:
                possible.forwards.append({one for one in others if namespace in graph.files[one].namespaces})
        if any(not graph.files[one].pasting.isdisjoint(possible.words) for one in (file, *others)):
            is_pasted = Memo(lambda word: can_be_pasted(word, possible.words))
            possible.files.update(
                one for one in others if any(map(is_pasted.__getitem__, graph.files[one].declared))
            )
        possible.files.discard(file)
        return possible

    def _add_declarers(self, possible: Possible, file: str, among: Set[str]) -> None:
        """Every overload and specialisation is needed, but of a class's forward declarations one may do."""
        graph, names = self.graph, self.graph.files[file]
        used = names.plain.union(word for qualifier, word in names.qualified if qualifier != "std")
        for word in graph.declarers.keys() & names.words:
            by_scope: dict[tuple[str, ...], set[str]] = {}
            for other in graph.declaring(word, among):
                for one in graph.files[other].declared[word]:
                    if one.kind in (SymbolKind.FORWARD, SymbolKind.CLASS) and word in used:
                        by_scope.setdefault(one.scope, set()).add(other)
                    if one.kind is SymbolKind.MACRO or (word in used and one.kind is not SymbolKind.FORWARD):
                        possible.files.add(other)
            possible.forwards.extend(one for one in by_scope.values() if file not in one)

    def _follow(self, possible: Possible, file: str) -> None:
        """`config.spec().empty()` needs a class that it never names, and that `config.h` may only declare."""
        graph, seen = self.graph, self.graph.closure[file]
        pending, visited = list(possible.words), set()
        for word in pending:
            graph.give_way()
            for header, mention, is_expanded in self._mentions(word, file, seen):
                if (header, mention, is_expanded) in visited:
                    continue
                visited.add((header, mention, is_expanded))
                bare = mention.removeprefix(STD)
                if name := self._standard_mention(header, mention, is_expanded):
                    if name.suppliers.isdisjoint(graph.standard[header]):
                        possible.standard.append(StandardUse(mention, name, False))
                    possible.words.add(bare)
                declarers = graph.declaring(mention, seen)
                if (
                    is_expanded
                    or mention in self._types
                    or any(graph.files[one].defines_macro(mention) for one in declarers)
                ):
                    possible.files.update(
                        one
                        for one in declarers
                        if one not in graph.closure[header]
                        and graph.kinds(one, mention) != {SymbolKind.FORWARD}
                    )
                    if mention not in possible.words:
                        possible.words.add(mention)
                        pending.append(mention)

    def _mentions(self, word: str, file: str, seen: Set[str]) -> Iterator[tuple[str, str, bool]]:
        for key in (word, f"operator {word}"):
            for header in self.graph.describers.get(key, ()):
                if header in seen and header != file:
                    names = self.graph.files[header]
                    yield from ((header, one, False) for one in names.signatures.get(key, ()))
                    yield from ((header, one, True) for one in names.bodies.get(key, ()))

    def _standard_mention(self, header: str, mention: str, is_expanded: bool) -> StandardName | None:
        if mention.startswith(STD):
            return in_std(mention.removeprefix(STD))
        names = self.graph.files[header]
        if mention not in names.plain or names.is_local(mention) or mention in self.graph.declarers:
            return None
        in_the_c_library = in_c(mention) if is_expanded or mention in names.tags else None
        return in_the_c_library or (in_std(mention) if "std" in names.opened else None)

    def _find_loose(self, header: str) -> Possible:
        """What a header leaves to its includers: names that it uses, from files that it does not reach."""
        graph, names, seen = self.graph, self.graph.files[header], self.graph.closure[header]
        loose = Possible(set(), [], [], set())
        used = names.plain.union(word for qualifier, word in names.qualified if qualifier != "std")
        for word in graph.declarers.keys() & names.words:
            declarers = graph.declarers[word]
            if not (outside := [one for one in declarers if one not in seen]):
                continue
            known = {kind for one in declarers if one in seen for kind in graph.kinds(one, word)}
            is_content = SymbolKind.CLASS in known or (SymbolKind.FORWARD in known and word in names.pointed)
            is_wanted = word in used and not is_content and not names.is_local(word)
            loose.files.update(
                one
                for one in outside
                if graph.files[one].defines_macro(word)
                or (is_wanted and not (known and graph.kinds(one, word) == {SymbolKind.FORWARD}))
            )
        has_its_own = not is_maintained(graph.index, header) and graph.standard[header]
        loose.standard.extend(
            one._replace(is_certain=one.is_certain and not has_its_own)
            for one in self.named[header].standard
            if one.name.suppliers.isdisjoint(graph.standard[header])
        )
        if not any(map(graph.is_opaque, seen)):
            in_macros = (names.bodies[word] for word in names.bodies if names.defines_macro(word))
            loose.words.update(self.named[header].unknown.difference(*in_macros))
        return loose

    def may_need(self, file: str, lost: Set[str], kept: Set[str]) -> bool:
        """Whether the file's own code may rely on one of the `lost` nodes, while it has the `kept` ones."""
        graph = self.graph
        if any(map(graph.is_opaque, lost)):
            return True
        possible = self.possible[file]
        if not possible.files.isdisjoint(lost):
            return True
        if any(not one.isdisjoint(lost) and one.isdisjoint(kept) for one in possible.forwards):
            return True
        if lacks_supplier(possible.standard, lost, kept):
            return True
        own = graph.files[file]
        return any(
            self._acts[one]
            or self._extends(one, file)
            or any(map(own.defines_macro, graph.files[one].tested))  # as with STB_IMAGE_IMPLEMENTATION
            for one in lost
            if one in graph.files
        )

    def _find_acts(self, header: str) -> bool:
        """Whether it may change a unit that uses none of its names."""
        graph, names, seen = self.graph, self.graph.files[header], self.graph.closure[header]
        if names.emits or names.is_always_kept or self.sets_up(header):
            return True
        if any(one in self.named[header].unknown and not one.endswith("_DECLS") for one in names.calls):
            return True
        pending, visited = list(names.calls), set(names.calls)
        for word in pending:
            for definer in (graph.files[one] for one in graph.declaring(word, seen)):
                if word in definer.acting:
                    return True
                fresh = set(definer.bodies.get(word, ()) if definer.defines_macro(word) else ()) - visited
                visited |= fresh
                pending += fresh
        return False

    def sets_up(self, node: str) -> bool:
        """Whether it may change the meaning of the headers that follow it."""
        if node not in self.graph.files:
            return node[0] == "?"
        names = self.graph.files[node]
        renames = any(names.defines_macro(word) for word in names.declared if in_c(word))
        return names.sets_up or renames or (is_config_header(node) and not names.types)

    def _extends(self, header: str, file: str) -> bool:
        """Whether it has an operator, a specialisation or a using-directive that the file's values could meet."""
        words, seen = self.possible[file].words, self.graph.closure[file]

        def is_absent_class(word: str) -> bool:
            if word in words or word in self._convertible:
                return False
            kinds = {kind for one in self.graph.declaring(word, seen) for kind in self.graph.kinds(one, word)}
            return SymbolKind.CLASS in kinds and kinds.isdisjoint((SymbolKind.OTHER, SymbolKind.MACRO))

        names = self.graph.files[header]
        completes = any(
            one.kind is SymbolKind.COMPLETION and word in words and word not in self._namespaces
            for word, own in names.declared.items()
            for one in own
        )
        return completes or any(not any(map(is_absent_class, one.operands)) for one in names.extensions)


def lacks_supplier(uses: list[StandardUse], lost: Set[str], kept: Set[str]) -> bool:
    """Whether one of the names has a supplier among the lost nodes, and none among the kept."""
    gone, left = standard_spellings(lost), standard_spellings(kept)
    return bool(gone) and any(
        not gone.isdisjoint(one.name.suppliers) and left.isdisjoint(one.name.suppliers) for one in uses
    )


def needs_in(index: Index) -> Needs:
    return index.memo(Needs)

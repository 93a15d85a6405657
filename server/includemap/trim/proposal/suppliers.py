"""Which files can supply a name to a file that uses it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from includemap.base.file_kinds import is_unit
from includemap.preprocess.header_search import Memo
from includemap.trim.proposal.catalogue import Catalogue, Entry, is_iso
from includemap.trim.proposal.declarations import Sort
from includemap.trim.proposal.name_uses import BORROWED_KEYWORDS, GLOBAL, Name
from includemap.trim.proposal.needs import Forward, Need
from includemap.trim.proposal.plain_code import without_directives
from includemap.trim.proposal.standard_names import IMPLIED_BY, STANDARD_HEADER_OF, STREAM_NAMES
from includemap.trim.proposal.wiring import Level, Wiring
from includemap.trim.source_text import WORD, arms_of

_CODE_SORTS = (Sort.CLASS, Sort.FORWARD, Sort.MACRO, Sort.OTHER, Sort.COMPLETION)


class Wish(NamedTuple):
    """One use of a name."""

    name: Name
    is_whole: bool = True  # or else a forward declaration would do
    is_pinned: bool = False
    opened: frozenset[str] = frozenset()  # the namespaces in which it may be meant


class Suppliers:
    def __init__(self, wiring: Wiring, catalogue: Catalogue) -> None:
        self._wiring = wiring
        self._catalogue = catalogue
        self._beyond: Memo[int] = Memo(self._find_beyond)  # what each file's conditional includes lead to
        self._unconditional: Memo[set[str]] = Memo(self._find_unconditional)

    def visible(self, file: str, word: str, *sorts: Sort) -> list[Entry]:
        entries = self._catalogue.entries(word, self._wiring.sights[file].possible)
        return [entry for entry in entries if entry.declaration.sort in sorts]

    def is_derived(self, file: str, word: str) -> bool:
        """Whether it names a class with a base."""
        head = re.compile(rf"\b{word}\s*(?:final\s*)?:(?!:)")
        return any(head.search(self._wiring.code[one.file]) for one in self.visible(file, word, Sort.CLASS))

    def meeting(self, file: str, wish: Wish) -> list[Need] | None:
        """None if nothing that the file sees declares the name."""
        wiring, (qualifier, word) = self._wiring, wish.name
        entries = [one for one in self.visible(file, word, *_CODE_SORTS) if self._answers(one, wish)]
        own = [one for one in entries if not one.bit & wiring.system and one.bit & wiring.own]
        others = [one for one in entries if not one.bit & wiring.own]
        is_standard = qualifier == "std" or (not qualifier and "std" in wish.opened and not own)
        needs = list(self.for_own(file, wish, own))
        if is_standard and word in STANDARD_HEADER_OF:
            standard = self._for_standard(file, wish, others)
            return [*needs, standard] if standard else needs or None
        if others and not any(one.declaration.sort is Sort.CLASS for one in own):
            needs += self.for_others(file, wish, others)
        return needs if entries else None

    def _answers(self, entry: Entry, wish: Wish) -> bool:
        scope, qualifier = entry.declaration.scope, wish.name.qualifier
        if entry.declaration.sort is Sort.MACRO:
            return True
        if not scope:
            return qualifier in ("", GLOBAL) or (qualifier == "std" and bool(entry.bit & self._wiring.system))
        if qualifier == "std" or scope[0] == "std":
            return scope[0] == "std" and (qualifier in scope or (not qualifier and "std" in wish.opened))
        if qualifier not in ("", GLOBAL) and qualifier not in self._catalogue.namespaces:
            # It is some class's member, of which only a nested class is ever defined apart.
            return entry.declaration.sort is Sort.CLASS and not entry.declaration.keyword
        return bool(entry.bit & self._wiring.own or qualifier or scope[0] in wish.opened)

    def for_own(self, file: str, wish: Wish, entries: list[Entry]) -> Iterator[Need]:
        """Every overload and specialisation is needed, but of a class one declaration may do."""
        classes = [one for one in entries if one.declaration.sort is Sort.CLASS]
        forwards = [one for one in entries if one.declaration.sort is Sort.FORWARD]
        rest = [one for one in entries if one.declaration.sort in (Sort.MACRO, Sort.OTHER)]
        if wish.is_whole and (classes or rest or not forwards):
            wanted = [one for one in entries if one not in forwards]
        else:
            wanted = rest
            if classes or forwards:
                yield from self._for_pointer(file, wish, classes + forwards)
        for other in dict.fromkeys(one.file for one in wanted):
            yield from self.for_file(file, other, wish.is_pinned, wish.name.word)

    def _for_pointer(self, file: str, wish: Wish, entries: list[Entry]) -> Iterator[Need]:
        wiring, word = self._wiring, wish.name.word
        providers, sure = wiring.bits(one.file for one in entries), wiring.sights[file].sure
        forms = {one.declaration.scope for one in entries}
        if not providers & sure or len(forms) > 1:
            for one in entries:
                yield from self.for_file(file, one.file, wish.is_pinned, word)
            return
        _, _, scope, keyword, inline = entries[0].declaration
        is_plain = all(one.declaration.keyword for one in entries) and word in self._unconditional[file]
        forward = Forward(scope, keyword, word, inline) if is_plain else None
        seen = providers | (wiring.bit(forward) if forward else 0)
        if forward and not is_unit(file):
            yield Need(Level.SURE, seen, 0, forward, wish.is_pinned, word)
        else:
            classes = wiring.bits(one.file for one in entries if one.declaration.sort is Sort.CLASS)
            yield Need(Level.SURE, seen, classes & sure or providers, None, wish.is_pinned, word)

    def _find_unconditional(self, file: str) -> set[str]:
        """The words outside every `#if`. A new declaration stands there, where C or assembly may read it too."""
        code, scan = self._wiring.code[file], self._wiring.index.scans.get(file)
        lines = without_directives(code).split("\n")
        for arm in arms_of(code)[bool(scan and scan.guard) :]:
            lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
        return set(WORD.findall("\n".join(lines)))

    def for_file(self, file: str, other: str, is_pinned: bool, word: str) -> Iterator[Need]:
        wiring = self._wiring
        bit, sight = wiring.bit(other), wiring.sights[file]
        if other == file:
            return
        if bit & sight.sure:
            yield Need(Level.SURE, bit, bit, None, is_pinned, word)
            return
        yield from self._for_carriers(file, bit, is_pinned, word)
        yield Need(Level.READ if bit & sight.read else Level.POSSIBLE, bit, 0, None, True, word)

    def _for_carriers(self, file: str, providers: int, is_pinned: bool, word: str) -> Iterator[Need]:
        """What lies beneath a header's `#if` is had by including that header, since other builds go another way."""
        seen = self._wiring.files_in(self._wiring.sights[file].sure & ~self._wiring.system)
        carriers = [one for one in seen if self._beyond[one] & providers]
        if carriers and file not in carriers:
            bits = self._wiring.bits(carriers)
            yield Need(Level.SURE, bits, bits, None, is_pinned, word)

    def _find_beyond(self, file: str) -> int:
        beyond = 0
        for line in self._wiring.lines[file]:
            for target in () if line.is_sure else line.targets:
                beyond |= self._wiring.sights[target].possible
        return beyond

    def _for_standard(self, file: str, wish: Wish, entries: list[Entry]) -> Need | None:
        wiring, word = self._wiring, wish.name.word
        header = STANDARD_HEADER_OF[word]
        homes = wiring.named(header)
        providers = homes | wiring.named(*IMPLIED_BY.get(header, ()))
        if word in STREAM_NAMES and not wish.is_whole:
            providers |= wiring.named("iosfwd")
            homes = homes if is_unit(file) else wiring.named("iosfwd")
        for level in Level:
            if providers & wiring.sights[file][level]:
                return Need(level, providers, homes, None, wish.is_pinned, word)
        declarers = _defining(entries) & wiring.sights[file].read
        return (
            Need(Level.READ, declarers | providers, homes, None, wish.is_pinned, word) if declarers else None
        )

    def for_others(self, file: str, wish: Wish, entries: list[Entry]) -> Iterator[Need]:
        """For a name from the system, or from vendored or generated files."""
        wiring, word = self._wiring, wish.name.word
        if word in BORROWED_KEYWORDS and not file.endswith((".c", ".h")):
            return
        sight, declarers, doors = wiring.sights[file], _defining(entries), 0
        if wish.name.qualifier == "std" and any(one.declaration.scope for one in entries):
            declarers = _defining([one for one in entries if one.declaration.scope])
        for declarer in wiring.files_in(declarers):
            doors |= self._catalogue.doors(declarer)
        if doors & sight.sure:
            yield Need(Level.SURE, doors, self._narrowest(doors & sight.sure), None, wish.is_pinned, word)
            return
        homes = wiring.bits(one for one in wiring.files_in(doors) if is_iso(wiring.system_names.get(one, "")))
        if not homes:
            beneath = [
                one
                for one in wiring.files_in(sight.sure & ~wiring.own)
                if wiring.sights[one].read & declarers
            ]
            homes = wiring.bits(beneath)
            yield from () if homes else self._for_carriers(file, declarers, wish.is_pinned, word)
        level = Level.READ if declarers & sight.read else Level.POSSIBLE
        yield Need(level, declarers, homes & sight.possible, None, wish.is_pinned, word)

    def _narrowest(self, headers: int) -> int:
        """Without a library's umbrella, if a header that it only repeats is among them."""
        wiring = self._wiring
        files = wiring.files_in(headers)
        beneath = {one: wiring.sights[one].read & ~wiring.bit(one) for one in files}
        return wiring.bits(
            one
            for one in files
            if one in wiring.system_names
            or not any(
                beneath[other] != beneath[one] and not beneath[other] & ~beneath[one] for other in files
            )
        )


def _defining(entries: list[Entry]) -> int:
    """The files with a class's definition, or else with any declaration of the name."""
    classes = [one for one in entries if one.declaration.sort is Sort.CLASS]
    others = [
        one
        for one in entries
        if one.declaration.sort in (Sort.OTHER, Sort.MACRO) and not one.declaration.scope
    ]
    return sum({one.bit for one in ([*classes, *others] if classes else entries)})

"""Gathers each file's needs, from the names in it and from what the compiler has said of it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from includemap.base.file_kinds import is_unit
from includemap.preprocess.header_search import Memo
from includemap.trim.proposal.catalogue import Catalogue
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.declarations import Sort
from includemap.trim.proposal.implicit_uses import ImplicitUses
from includemap.trim.proposal.name_uses import GLOBAL, Name, Uses, uses_in
from includemap.trim.proposal.needs import Need
from includemap.trim.proposal.precautions import Precautions
from includemap.trim.proposal.suppliers import Suppliers, Wish
from includemap.trim.proposal.wiring import Wiring
from includemap.trim.source_text import WORD, tested_in

_USING = re.compile(r"\busing\s+namespace\s+(?:::)?(\w+)")


class _Findings(NamedTuple):
    needs: dict[Need, None]
    loose: list[Wish]  # names that it leaves its includers to supply
    tested: set[str]  # the same for macros that it tests


class FileNeeds:
    def __init__(self, wiring: Wiring, catalogue: Catalogue, coverage: Coverage) -> None:
        self._wiring = wiring
        self._catalogue = catalogue
        self._coverage = coverage
        self._suppliers = Suppliers(wiring, catalogue)
        self._implicit = ImplicitUses(wiring, catalogue, self._suppliers, coverage)
        self._precautions = Precautions(wiring, catalogue, self._suppliers, coverage, self._implicit)
        self._findings: dict[str, _Findings] = {}
        self._using: Memo[set[str]] = Memo(lambda file: set(_USING.findall(wiring.code[file])))

    def of(self, file: str) -> Iterable[Need]:
        return self._found(file).needs

    def learn(self, file: str, need: Need) -> bool:
        """For what the compiler has shown. Gives whether it is news."""
        needs = self._found(file).needs
        is_new = need not in needs
        needs[need] = None
        return is_new

    def behind(self, file: str, message: str) -> list[Need]:
        """Those that the names in a compiler's message would give rise to."""
        self._found(file)
        uses = uses_in(" ; ".join(re.findall(r"'([^']*)'", message)))
        opened = frozenset(WORD.findall(message))
        wishes = (Wish(name, name.word in uses.whole, False, opened) for name in sorted(uses.names))
        return [need for wish in wishes for need in self._suppliers.meeting(file, wish) or ()]

    def _found(self, file: str) -> _Findings:
        if file not in self._findings:
            findings = self._findings[file] = _Findings({}, [], set())  # a cycle sees it unfinished
            if not self._wiring.bit(file) & self._wiring.system:
                self._catalogue.parse(self._wiring.sights[file].possible)
                findings.needs.update(dict.fromkeys(self._find(file, findings)))
        return self._findings[file]

    def _find(self, file: str, findings: _Findings) -> Iterator[Need]:
        wiring, precautions = self._wiring, self._precautions
        built, unbuilt = self._coverage.halves(file)
        proven, unproven = uses_in(built), uses_in(unbuilt)
        seen = wiring.files_in(wiring.sights[file].possible & wiring.own)
        opened = frozenset(proven.opened.union(unproven.opened, *map(self._using.__getitem__, seen)))
        wishes, tested = self._wishes(file, proven, unproven, opened), tested_in(wiring.code[file])
        unknown = set()
        for target in wiring.edges.forward.get(file, ()):
            beneath = self._found(target)
            wishes += beneath.loose
            tested |= beneath.tested
        for wish in dict.fromkeys(wishes):
            if (needs := self._suppliers.meeting(file, wish)) is None:
                findings.loose.append(wish._replace(is_pinned=True))
                is_member = wish.name.qualifier not in ("", GLOBAL, *self._catalogue.namespaces)
                if wish.name in unproven.names and wish.name not in proven.names and not is_member:
                    unknown.add(wish.name.word)
            yield from needs or ()
        yield from self._for_macros(file, sorted(tested), proven.members | unproven.members, findings)
        # The proof would miss a class that this build's headers only happen to bring.
        yield from precautions.for_results(file, proven.results, is_pinned=False)
        yield from precautions.for_skipped_code(file, unproven)
        yield from self._implicit.needs(file, opened)
        yield from precautions.for_unknown(file, unknown)
        yield from precautions.for_effects(file) if wiring.is_unit(file) else ()

    def _wishes(self, file: str, proven: Uses, unproven: Uses, opened: frozenset[str]) -> list[Wish]:
        wiring, inner = self._wiring, self._catalogue.of[file].inner
        uses = uses_in(wiring.code[file]) if proven.names and unproven.names else proven
        # Without its bases a pointer converts to other types, and a header's inline code may be in no proof.
        converted = () if is_unit(file) else uses.passed
        whole = uses.whole | {word for word in converted if self._suppliers.is_derived(file, word)}
        return [
            *(
                Wish(name, name.word in whole, False, opened)
                for name in sorted(proven.names)
                if name.qualifier or name.word not in inner or self._is_type_or_macro(file, name.word)
            ),
            *(
                Wish(name, True, name not in proven.names, opened)
                for name in sorted(unproven.names)
                if name.qualifier
                or name.word not in inner
                or self._is_type_or_macro(file, name.word)
                or (name.word in unproven.called and self._suppliers.visible(file, name.word, Sort.OTHER))
            ),
        ]

    def _is_type_or_macro(self, file: str, word: str) -> bool:
        """As in `struct stat stat;`, where a variable hides nothing."""
        entries = self._suppliers.visible(file, word, Sort.CLASS, Sort.MACRO)
        return any(not one.declaration.scope or one.bit & self._wiring.own for one in entries)

    def _for_macros(
        self, file: str, tested: list[str], members: set[str], findings: _Findings
    ) -> Iterator[Need]:
        """A test of a macro that has gone still compiles. `st_mtime` and its like are macros too."""
        wiring, scan = self._wiring, self._wiring.index.scans.get(file)
        for word in [*tested, *sorted(members)]:
            if scan and scan.guard and word == scan.guard.macro:
                continue
            is_tested, entries = word in tested, self._suppliers.visible(file, word, Sort.MACRO)
            wish = Wish(Name("", word), is_pinned=is_tested)
            yield from self._suppliers.for_own(file, wish, [one for one in entries if one.bit & wiring.own])
            if others := [one for one in entries if not one.bit & wiring.own]:
                yield from self._suppliers.for_others(file, wish, others)
            if is_tested and not entries:
                findings.tested.add(word)
                # A configured header says `/* #undef HAVE_X */` of what it defines elsewhere.
                for other in wiring.files_in(wiring.sights[file].possible & ~wiring.system):
                    if f"#undef {word}" in wiring.texts[other]:
                        yield from self._suppliers.for_file(file, other, True, word)

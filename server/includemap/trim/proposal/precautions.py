"""The needs of code that no compiler checks: other platforms' branches, and files outside the build.

Since nothing would show a mistake, these needs are drawn wide, and are pinned.
"""

import re
from collections.abc import Iterator

from includemap.base.file_kinds import is_config_header
from includemap.base.paths import name_of
from includemap.preprocess.header_search import Memo
from includemap.trim.proposal.catalogue import Catalogue, is_iso
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.declarations import Snippet, Sort
from includemap.trim.proposal.implicit_uses import ImplicitUses
from includemap.trim.proposal.name_uses import BORROWED_KEYWORDS, Name, Uses, uses_in
from includemap.trim.proposal.needs import Need
from includemap.trim.proposal.plain_code import macros_in, outside_braces, without_directives
from includemap.trim.proposal.pragmas import Action, PragmaState, is_feature_macro, pragmas_in
from includemap.trim.proposal.standard_names import STANDARD_HEADER_OF, STREAM_NAMES
from includemap.trim.proposal.suppliers import Suppliers, Wish
from includemap.trim.proposal.wiring import Level, Line, Wiring
from includemap.trim.source_text import tested_in

_PLATFORM = re.compile(r"\b(?!__has_|__cplusplus)_\w|WIN|APPLE|LINUX|POSIX|UNIX|BSD|ANDROID")
_UNDEFINED = re.compile(r"#undef (\w+)")  # in a comment too, which is how a configured header says "not here"
# They make the compiler emit what nothing refers to.
_EMITS = re.compile(
    r"\b__(?:attribute__|declspec)\s*\([^;{]*\b_*(?:constructor|destructor|used|section|allocate)|\b_*asm_*\b"
)


class Precautions:
    def __init__(
        self,
        wiring: Wiring,
        catalogue: Catalogue,
        suppliers: Suppliers,
        coverage: Coverage,
        implicit: ImplicitUses,
    ) -> None:
        self._wiring = wiring
        self._catalogue = catalogue
        self._suppliers = suppliers
        self._coverage = coverage
        self._implicit = implicit
        self._pointers: Memo[set[tuple[Name, str]]] = Memo(lambda file: uses_in(wiring.code[file]).pointers)
        self._effects: Memo[str] = Memo(self._find_effect)
        self._settings: Memo[list[str]] = Memo(self._find_settings)
        self._skipped_macros: Memo[set[str]] = Memo(self._find_skipped_macros)

    def for_skipped_code(self, file: str, uses: Uses) -> Iterator[Need]:
        """For the ways in which it may rely on a header, beside the declarations of its names."""
        wiring, catalogue, suppliers = self._wiring, self._catalogue, self._suppliers
        yield from self.for_results(file, uses.members | {name.word for name in uses.names}, is_pinned=True)
        for word in sorted(uses.called):
            # Argument-dependent lookup finds `sort` in `std`, and each overload of `abs` has its own header.
            if (
                word in STANDARD_HEADER_OF
                and Name("", word) in uses.names
                and word not in catalogue.of[file].inner
            ):
                yield from suppliers.meeting(file, Wish(Name("std", word), is_pinned=True)) or ()
            for entry in suppliers.visible(file, word, Sort.OTHER):
                if entry.bit & wiring.system & wiring.sights[file].read and not entry.declaration.scope:
                    yield Need(Level.READ, entry.bit, is_pinned=True, word=word)
        seen = wiring.files_in(wiring.sights[file].possible)
        for word in sorted(uses.using - {"std"}):
            declarers = (one for one in seen if word in catalogue.of[one].namespaces)
            bits = wiring.bits(declarers)
            level = next((one for one in Level if bits & wiring.sights[file][one]), None)
            yield from () if level is None else [Need(level, bits, is_pinned=True, word=word)]
        # As with `#define STB_IMAGE_IMPLEMENTATION`.
        for word in sorted(self._skipped_macros[file]):
            for other in seen:
                if word in catalogue.words[other] and word in tested_in(wiring.code[other]):
                    yield from suppliers.for_file(file, other, True, word)

    def for_results(self, file: str, words: set[str], is_pinned: bool) -> Iterator[Need]:
        """The classes that the functions and variables of these names point to."""
        wiring, opened = self._wiring, frozenset(self._catalogue.namespaces)
        for header in wiring.files_in(wiring.sights[file].possible & wiring.own):
            for name in sorted(name for name, holder in self._pointers[header] if holder in words):
                # Or else it is arithmetic, as in `flags & mask`.
                if name.word in STREAM_NAMES or self._suppliers.visible(file, name.word, Sort.CLASS):
                    yield from self._suppliers.meeting(file, Wish(name, True, is_pinned, opened)) or ()

    def for_unknown(self, file: str, words: set[str]) -> Iterator[Need]:
        """For unproven names that nothing here declares. Another platform's headers may, or a macro."""
        wiring = self._wiring
        words = words - BORROWED_KEYWORDS - self._catalogue.namespaces
        if not words:
            return
        example, sight = min(words), wiring.sights[file]
        has_own_source = any(not line.targets and line.is_sure for line in wiring.lines[file])
        for other in wiring.files_in(sight.possible & ~wiring.system):
            if shared := (words & self._catalogue.words[other]) - self._catalogue.of[other].inner:
                yield from self._suppliers.for_file(file, other, True, min(shared))
            elif any(_may_bring_more(line, has_own_source) for line in wiring.lines[other]) or any(
                "##" in call.snippet.text for call in self._catalogue.macro_calls[other]
            ):
                yield from self._suppliers.for_file(file, other, True, example)
        direct = {target for line in wiring.lines[file] if line.is_taken for target in line.targets}
        for other in wiring.files_in((sight.sure | wiring.bits(direct)) & ~wiring.own):
            name = wiring.system_names.get(other, "")
            if not is_iso(name) or (other in direct and name.startswith("c") != name.endswith(".h")):
                yield from self._suppliers.for_file(file, other, True, example)

    def for_effects(self, unit: str) -> Iterator[Need]:
        """A header can act on a unit that uses none of its names."""
        wiring = self._wiring
        is_built = self._coverage.compiles(unit)
        seen = wiring.files_in(wiring.sights[unit].possible & ~wiring.system)
        for header in seen:
            emitted = "" if is_built else self._emitted(header, is_skipped=False)
            if effect := emitted or self._effects[header] or self._setting(header, seen):
                yield from self._suppliers.for_file(unit, header, True, effect)
            # A header's skipped code may count on an operator that only its includer supplies.
            words = self._implicit.of_skipped_code[header] if wiring.bit(header) & wiring.own else set()
            for other, extension in self._implicit.extensions(unit, words, by_operand=True):
                if not wiring.bit(other) & wiring.sights[header].possible:
                    yield from self._suppliers.for_file(unit, other, True, extension.what)

    def _find_effect(self, header: str) -> str:
        """One that the machine code of this build may not show."""
        state = PragmaState()
        for pragma in pragmas_in(self._wiring, self._catalogue, header):
            state.apply(pragma)
        pushed = {one.kind for one in state.in_force if one.action is Action.PUSH}
        if any(one.kind not in pushed for one in state.in_force):
            return "#pragma"
        return self._emitted(header, is_skipped=True)

    def _emitted(self, header: str, is_skipped: bool) -> str:
        """What it puts into an object file. If `is_skipped`, only what another configuration may."""
        found, halves = self._catalogue.of[header], self._coverage.halves(header)
        if found.definitions:  # a unit outside this build may link to it
            return "a definition"
        calls = (call.snippet for call in self._catalogue.macro_calls[header])
        objects = [*found.objects, *(one for one in calls if re.search(r"[{=]|\bstatic\b", one.text))]
        if any(not is_skipped or self._may_vary(header, one) for one in objects):
            return "a static object"
        code = halves.unbuilt if is_skipped else self._wiring.code[header]
        return "an attribute" if _EMITS.search(outside_braces(without_directives(code))) else ""

    def _may_vary(self, header: str, snippet: Snippet) -> bool:
        """Whether it is skipped, or its type, its constructor or its macro has a part that is."""
        wiring, coverage = self._wiring, self._coverage
        among = wiring.sights[header].possible & ~wiring.system
        names = self._implicit.reached(header, uses_in(snippet.text).names, among)
        rows = (
            (file, one.rows if one.is_expanded else one.all_rows)
            for name in names
            for file, one in self._catalogue.signatures(name.word, among)
        )
        return any(coverage.skips(*one) for one in [(header, snippet.rows), *rows])

    def _setting(self, header: str, seen: list[str]) -> str:
        """A macro can act on files that never include its header, as `_GNU_SOURCE` and `#define open _open` do."""
        wiring, catalogue = self._wiring, self._catalogue
        for word in self._settings[header]:
            # Each build has its own copy of a configured header.
            testers = catalogue.tested_elsewhere.get(word, ())
            if is_feature_macro(word) or any(name_of(one) != name_of(header) for one in testers):
                return word
        if skipped := self._skipped_macros[header]:
            for other in seen:
                is_apart = not (wiring.bit(header) & wiring.sights[other].possible) and not (
                    wiring.bit(other) & wiring.sights[header].possible
                )
                if is_apart and (shared := skipped & catalogue.words[other] - self._skipped_macros[other]):
                    return min(shared)
        return ""

    def _find_skipped_macros(self, file: str) -> set[str]:
        scan = self._wiring.index.scans.get(file)
        defined = {one.name for one in macros_in(self._coverage.halves(file).unbuilt)}
        return defined - {scan.guard.macro} if scan and scan.guard else defined

    def _find_settings(self, header: str) -> list[str]:
        """The macros that one of the project's headers may define, be it written or generated."""
        wiring = self._wiring
        scan = wiring.index.scans.get(header)
        if not scan or not (wiring.bit(header) & wiring.own or is_config_header(header)):
            return []
        defined = [one.word for one in self._catalogue.of[header].outer if one.sort is Sort.MACRO]
        words = [*defined, *_UNDEFINED.findall(wiring.texts[header])]
        return [word for word in words if not (scan.guard and word == scan.guard.macro)]


def _may_bring_more(line: Line, has_own_source: bool) -> bool:
    """Whether it includes something that cannot be read here.

    A file with such an include of its own, as of a test framework, is taken to have its unknown
    names from there, or from what a header includes for another platform.
    """
    if not line.directive or is_iso(line.directive.spelling) or (line.targets and line.is_taken):
        return False
    condition, is_quoted = line.directive.condition, line.directive.request.quoted
    if is_quoted and line.targets:
        return False  # a file of the project, which is looked at in its turn
    return not (has_own_source and condition) or (
        not is_quoted and _PLATFORM.search(str(condition)) is not None
    )

"""The needs of code that no proof compiles: other platforms' branches, and files outside the build.

No compiler gives a second opinion on it. So its needs are drawn wide, and are pinned.
"""

import re
from collections.abc import Iterator

from includemap.base.paths import name_of
from includemap.preprocess.header_search import Memo
from includemap.trim.proposal.catalogue import Catalogue, is_iso
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.declarations import ANY_CLASS, Sort
from includemap.trim.proposal.name_uses import BORROWED_KEYWORDS, Name, Uses, uses_in
from includemap.trim.proposal.needs import Need
from includemap.trim.proposal.standard_names import STREAM_NAMES
from includemap.trim.proposal.suppliers import Suppliers, Wish
from includemap.trim.proposal.wiring import Line, Wiring

_PLATFORM = re.compile(r"\b(?!__has_|__cplusplus)_\w|WIN|APPLE|LINUX|POSIX|UNIX|BSD|ANDROID")
_CONFIGURED = re.compile(r"(?i)conf")
_LINKS = re.compile(r"#\s*pragma\s+comment\b")
_UNDEFINED = re.compile(r"#undef (\w+)")  # in a comment too, which is how a configured header says "not here"
_WINDOWS_SETTINGS = frozenset(
    {
        "NOMINMAX",
        "WIN32_LEAN_AND_MEAN",
        "_WIN32_WINNT",
        "UNICODE",
        "_USE_MATH_DEFINES",
        "_CRT_SECURE_NO_WARNINGS",
    }
)


class Precautions:
    def __init__(
        self, wiring: Wiring, catalogue: Catalogue, suppliers: Suppliers, coverage: Coverage
    ) -> None:
        self._wiring = wiring
        self._catalogue = catalogue
        self._suppliers = suppliers
        self._coverage = coverage
        self._pointers: Memo[set[tuple[Name, str]]] = Memo(lambda file: uses_in(wiring.code[file]).pointers)
        self._effects: Memo[str] = Memo(self._find_effect)
        self._settings: Memo[list[str]] = Memo(self._find_settings)

    def for_unnamed_classes(self, file: str, uses: Uses, is_pinned: bool) -> Iterator[Need]:
        """Code can use a class without naming it, as in `log() << x`, `draw(circle())` and `get()->size`."""
        yield from self.for_results(file, uses.members | {name.word for name in uses.names}, is_pinned)
        yield from self._for_members(file, uses.members | ({ANY_CLASS} if uses.deletes else set()), is_pinned)

    def for_results(self, file: str, words: set[str], is_pinned: bool) -> Iterator[Need]:
        """The classes that the functions and variables of these names point to."""
        wiring, opened = self._wiring, frozenset(self._catalogue.namespaces)
        for header in wiring.files_in(wiring.sights[file].possible & wiring.own):
            for name in sorted(name for name, holder in self._pointers[header] if holder in words):
                # Or else it is arithmetic, as in `flags & mask`.
                if name.word in STREAM_NAMES or self._suppliers.visible(file, name.word, Sort.CLASS):
                    yield from self._suppliers.meeting(file, Wish(name, True, is_pinned, opened)) or ()

    def _for_members(self, file: str, members: set[str], is_pinned: bool) -> Iterator[Need]:
        """A class that the file does not name can only be reached through another header that does."""
        wiring, catalogue = self._wiring, self._catalogue
        holders = {
            one.file: word
            for word in sorted(members)
            for one in self._suppliers.visible(file, word, Sort.MEMBER)
        }
        seen = wiring.files_in(wiring.sights[file].possible & ~wiring.system)
        for holder in filter(holders.__contains__, seen):
            types = {
                one.word for one in catalogue.of[holder].outer if one.sort in (Sort.CLASS, Sort.COMPLETION)
            }
            if any(not types.isdisjoint(catalogue.words[other]) for other in seen if other != holder):
                yield from self._suppliers.for_file(file, holder, is_pinned, holders[holder])

    def for_extensions(self, file: str, names: set[Name]) -> Iterator[Need]:
        """Code can use an operator or a specialisation without naming it."""
        own, visible = self._wiring.own, self._suppliers.visible
        for word in sorted({name.word for name in names}):
            if any(one.bit & own for one in visible(file, word, Sort.CLASS, Sort.OTHER)):
                for entry in visible(file, word, Sort.EXTENSION):
                    yield from (
                        self._suppliers.for_file(file, entry.file, True, word) if entry.bit & own else ()
                    )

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
            elif any(_may_bring_more(line, has_own_source) for line in wiring.lines[other]):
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
        for header in wiring.files_in(wiring.sights[unit].possible & ~wiring.system):
            has_objects = not is_built and self._catalogue.of[header].has_objects
            if effect := "a static object" if has_objects else self._effects[header] or self._setting(header):
                yield from self._suppliers.for_file(unit, header, True, effect)

    def _find_effect(self, header: str) -> str:
        """Of the code in it that no proof compiles."""
        unbuilt = self._coverage.halves(header).unbuilt
        if _LINKS.search(unbuilt):
            return "#pragma comment"
        has_objects = self._catalogue.of[header].has_objects and self._catalogue.has_objects(unbuilt)
        return "a static object" if has_objects else ""

    def _setting(self, header: str) -> str:
        """Macros such as `_GNU_SOURCE` and `NOMINMAX` act on headers that are not the project's."""
        for word in self._settings[header]:
            if word in _WINDOWS_SETTINGS or self._catalogue.tested_elsewhere.get(word, set()) - {header}:
                return word
        return ""

    def _find_settings(self, header: str) -> list[str]:
        """The macros that one of the project's headers may define, be it written or generated."""
        wiring = self._wiring
        scan = wiring.index.scans.get(header)
        if not scan or not (wiring.bit(header) & wiring.own or _CONFIGURED.search(name_of(header))):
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

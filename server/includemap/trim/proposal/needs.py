"""What a file must go on seeing, judged by the names in it.

Code that no unit of the build compiles gets no second opinion from the compiler. So its needs are
drawn wide, and are pinned: the file is not repaired, and the headers above it go on supplying them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.file_kinds import is_unit
from includemap.build.command import CompileCommand
from includemap.preprocess.header_search import Memo
from includemap.trim.build_reader import Reading
from includemap.trim.proposal.catalogue import Catalogue, Entry, is_iso
from includemap.trim.proposal.declarations import ANY_CLASS, Sort
from includemap.trim.proposal.name_uses import BORROWED_KEYWORDS, GLOBAL, Name, Uses, uses_in
from includemap.trim.proposal.standard_names import IMPLIED_BY, STANDARD_HEADER_OF, STREAM_NAMES
from includemap.trim.proposal.wiring import Level, Line, Wiring
from includemap.trim.source_text import WORD, arms_of, tested_in

_ASSERTION = re.compile(r"(?i)\b\w*(?:assert|dcheck)\w*\s*\([^;]*")
_USING = re.compile(r"\busing\s+namespace\s+(?:::)?(\w+)")
_PLATFORM = re.compile(r"\b(?!__has_|__cplusplus)_\w|WIN|APPLE|LINUX|POSIX|UNIX|BSD|ANDROID")
_CODE_SORTS = (Sort.CLASS, Sort.FORWARD, Sort.MACRO, Sort.OTHER, Sort.COMPLETION)


class Forward(NamedTuple):
    scope: tuple[str, ...]
    keyword: str
    word: str


@dataclass(frozen=True, slots=True)
class Need:
    level: Level
    providers: int  # it is met while any of them is seen
    homes: int = 0  # the headers that could be included to meet it
    forward: Forward | None = None  # or what could be declared
    is_pinned: bool = False
    word: str = field(default="", compare=False)


class _Wish(NamedTuple):
    name: Name
    is_whole: bool = True
    is_pinned: bool = False
    opened: frozenset[str] = frozenset()


class _Findings(NamedTuple):
    needs: dict[Need, None]
    loose: list[_Wish]  # names that it leaves its includers to supply
    tested: set[str]  # the same for macros that it tests


class Needs:
    def __init__(
        self, wiring: Wiring, catalogue: Catalogue, readings: Mapping[CompileCommand, Reading]
    ) -> None:
        self._wiring = wiring
        self._catalogue = catalogue
        self._arms = {arm for reading in readings.values() for arm in reading.arms}
        self._drops_assertions = any(("NDEBUG", "1") in command.macros for command in readings)
        self._findings: dict[str, _Findings] = {}
        self._beyond: Memo[int] = Memo(self._find_beyond)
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
        wishes = (_Wish(name, name.word in uses.whole, False, opened) for name in sorted(uses.names))
        return [need for wish in wishes for need in self._meeting(file, wish) or ()]

    def has_unbuilt_code(self, file: str) -> bool:
        return bool(uses_in(self._halves(file)[1]).names)

    def _found(self, file: str) -> _Findings:
        if file not in self._findings:
            findings = self._findings[file] = _Findings({}, [], set())  # a cycle sees it unfinished
            if not self._wiring.bit(file) & self._wiring.system:
                self._catalogue.parse(self._wiring.sights[file].possible)
                findings.needs.update(dict.fromkeys(self._find(file, findings)))
        return self._findings[file]

    def _find(self, file: str, findings: _Findings) -> Iterator[Need]:
        wiring = self._wiring
        built, unbuilt = self._halves(file)
        proven, unproven = uses_in(built), uses_in(unbuilt)
        wishes, tested = self._wishes(file, proven, unproven), tested_in(wiring.code[file])
        unknown = set()
        for target in wiring.edges.forward.get(file, ()):
            beneath = self._found(target)
            wishes += beneath.loose
            tested |= beneath.tested
        for wish in dict.fromkeys(wishes):
            if (needs := self._meeting(file, wish)) is None:
                findings.loose.append(wish._replace(is_pinned=True))
                is_member = wish.name.qualifier not in ("", GLOBAL, *self._catalogue.namespaces)
                if wish.name in unproven.names and wish.name not in proven.names and not is_member:
                    unknown.add(wish.name.word)
            yield from needs or ()
        yield from self._for_macros(file, sorted(tested), proven.members | unproven.members, findings)
        if unproven.names or unproven.members:
            yield from self._for_unproven(file, proven, unproven)
        if self._drops_assertions:
            yield from self._for_members(file, uses_in(";".join(_ASSERTION.findall(built))).members, False)
        yield from self._for_unknown(file, unknown)
        if is_unit(file):
            yield from self._for_settings(file)

    def _halves(self, file: str) -> tuple[str, str]:
        """The code that some unit compiles, and the rest."""
        code = self._wiring.code[file]
        if file not in self._wiring.readers:
            return "", code
        lines, unbuilt = code.split("\n"), []
        for at, arm in enumerate(arms_of(code) if self._wiring.index.root_of(file) else ()):
            if (file, at) not in self._arms:
                unbuilt += lines[arm.start : arm.end]
                lines[arm.start : arm.end] = [""] * (arm.end - arm.start)
        return "\n".join(lines), "\n".join(unbuilt)

    def _wishes(self, file: str, proven: Uses, unproven: Uses) -> list[_Wish]:
        wiring, inner = self._wiring, self._catalogue.of[file].inner
        seen = wiring.files_in(wiring.sights[file].possible & wiring.own)
        opened = frozenset(proven.opened.union(unproven.opened, *map(self._using.__getitem__, seen)))
        whole = uses_in(wiring.code[file]).whole if proven.names and unproven.names else proven.whole
        return [
            *(
                _Wish(name, name.word in whole, False, opened)
                for name in sorted(proven.names)
                if name.qualifier or name.word not in inner or self._is_type_or_macro(file, name.word)
            ),
            *(
                _Wish(name, True, name not in proven.names, opened)
                for name in sorted(unproven.names)
                if name.qualifier
                or name.word not in inner
                or self._is_type_or_macro(file, name.word)
                or (name.word in unproven.called and self._visible(file, name.word, Sort.OTHER))
            ),
        ]

    def _visible(self, file: str, word: str, *sorts: Sort) -> list[Entry]:
        entries = self._catalogue.entries(word, self._wiring.sights[file].possible)
        return [entry for entry in entries if entry.declaration.sort in sorts]

    def _is_type_or_macro(self, file: str, word: str) -> bool:
        """As in `struct stat stat;`, where a variable hides nothing."""
        entries = self._visible(file, word, Sort.CLASS, Sort.MACRO)
        return any(not one.declaration.scope or one.bit & self._wiring.own for one in entries)

    def _meeting(self, file: str, wish: _Wish) -> list[Need] | None:
        """None if nothing that the file sees declares the name."""
        wiring, (qualifier, word) = self._wiring, wish.name
        entries = [one for one in self._visible(file, word, *_CODE_SORTS) if self._answers(one, wish)]
        own = [one for one in entries if not one.bit & wiring.system and one.bit & wiring.own]
        others = [one for one in entries if not one.bit & wiring.own]
        is_standard = qualifier == "std" or (not qualifier and "std" in wish.opened and not own)
        needs = list(self._for_own(file, wish, own))
        if is_standard and word in STANDARD_HEADER_OF:
            standard = self._for_standard(file, wish, others)
            return [*needs, standard] if standard else needs or None
        if others and not any(one.declaration.sort is Sort.CLASS for one in own):
            needs += self._for_others(file, wish, others)
        return needs if entries else None

    def _answers(self, entry: Entry, wish: _Wish) -> bool:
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

    def _for_own(self, file: str, wish: _Wish, entries: list[Entry]) -> Iterator[Need]:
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
            yield from self._for_file(file, other, wish.is_pinned, wish.name.word)

    def _for_pointer(self, file: str, wish: _Wish, entries: list[Entry]) -> Iterator[Need]:
        wiring, word = self._wiring, wish.name.word
        providers, sure = wiring.bits(one.file for one in entries), wiring.sights[file].sure
        forms = {one.declaration.scope for one in entries}
        if not providers & sure or len(forms) > 1:
            for one in entries:
                yield from self._for_file(file, one.file, wish.is_pinned, word)
            return
        _, _, scope, keyword = entries[0].declaration
        forward = Forward(scope, keyword, word) if keyword else None
        seen = providers | (wiring.bit(forward) if forward else 0)
        if forward and not is_unit(file):
            yield Need(Level.SURE, seen, 0, forward, wish.is_pinned, word)
        else:
            classes = wiring.bits(one.file for one in entries if one.declaration.sort is Sort.CLASS)
            yield Need(Level.SURE, seen, classes & sure or providers, None, wish.is_pinned, word)

    def _for_file(self, file: str, other: str, is_pinned: bool, word: str) -> Iterator[Need]:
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

    def _for_standard(self, file: str, wish: _Wish, entries: list[Entry]) -> Need | None:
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

    def _for_others(self, file: str, wish: _Wish, entries: list[Entry]) -> Iterator[Need]:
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
            yield Need(Level.SURE, doors, doors & sight.sure, None, wish.is_pinned, word)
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

    def _for_macros(
        self, file: str, tested: list[str], members: set[str], findings: _Findings
    ) -> Iterator[Need]:
        """A test of a macro that has gone still compiles. `st_mtime` and its like are macros too."""
        wiring, scan = self._wiring, self._wiring.index.scans.get(file)
        for word in [*tested, *sorted(members)]:
            if scan and scan.guard and word == scan.guard.macro:
                continue
            is_tested, entries = word in tested, self._visible(file, word, Sort.MACRO)
            wish = _Wish(Name("", word), is_pinned=is_tested)
            yield from self._for_own(file, wish, [one for one in entries if one.bit & wiring.own])
            if others := [one for one in entries if not one.bit & wiring.own]:
                yield from self._for_others(file, wish, others)
            if is_tested and not entries:
                findings.tested.add(word)
                # A configured header says `/* #undef HAVE_X */` of what it defines elsewhere.
                for other in wiring.files_in(wiring.sights[file].possible & ~wiring.system):
                    if f"#undef {word}" in wiring.texts[other]:
                        yield from self._for_file(file, other, True, word)

    def _for_members(self, file: str, members: set[str], is_pinned: bool) -> Iterator[Need]:
        """A class that the file does not name can only be reached through another header that does."""
        wiring, catalogue = self._wiring, self._catalogue
        holders = {
            one.file: word for word in sorted(members) for one in self._visible(file, word, Sort.MEMBER)
        }
        seen = wiring.files_in(wiring.sights[file].possible & ~wiring.system)
        for holder in filter(holders.__contains__, seen):
            types = {
                one.word for one in catalogue.of[holder].outer if one.sort in (Sort.CLASS, Sort.COMPLETION)
            }
            if any(not types.isdisjoint(catalogue.words[other]) for other in seen if other != holder):
                yield from self._for_file(file, holder, is_pinned, holders[holder])

    def _for_unproven(self, file: str, proven: Uses, unproven: Uses) -> Iterator[Need]:
        """Code can use a class, an operator or a specialisation without naming it."""
        wiring = self._wiring
        yield from self._for_members(file, unproven.members, True)
        if unproven.deletes:
            yield from self._for_members(file, {ANY_CLASS}, True)
        for word in sorted({name.word for name in proven.names | unproven.names}):
            if any(one.bit & wiring.own for one in self._visible(file, word, Sort.CLASS, Sort.OTHER)):
                for entry in self._visible(file, word, Sort.EXTENSION):
                    yield from self._for_file(file, entry.file, True, word) if entry.bit & wiring.own else ()
        if is_unit(file) and file not in wiring.readers:
            for other in wiring.files_in(wiring.sights[file].possible & ~wiring.system):
                if self._catalogue.of[other].has_objects:
                    yield from self._for_file(file, other, True, "a static object")

    def _for_unknown(self, file: str, words: set[str]) -> Iterator[Need]:
        """For unproven names that nothing here declares. Another platform's headers may, or a macro."""
        wiring = self._wiring
        words = words - BORROWED_KEYWORDS - self._catalogue.namespaces
        if not words:
            return
        example, sight = min(words), wiring.sights[file]
        has_own_source = any(not line.targets and line.is_sure for line in wiring.lines[file])
        for other in wiring.files_in(sight.possible & ~wiring.system):
            if shared := (words & self._catalogue.words[other]) - self._catalogue.of[other].inner:
                yield from self._for_file(file, other, True, min(shared))
            elif any(_may_bring_more(line, has_own_source) for line in wiring.lines[other]):
                yield from self._for_file(file, other, True, example)
        direct = {target for line in wiring.lines[file] if line.is_taken for target in line.targets}
        for other in wiring.files_in((sight.sure | wiring.bits(direct)) & ~wiring.own):
            name = wiring.system_names.get(other, "")
            if not is_iso(name) or (other in direct and name.startswith("c") != name.endswith(".h")):
                yield from self._for_file(file, other, True, example)

    def _for_settings(self, unit: str) -> Iterator[Need]:
        """Macros such as `_GNU_SOURCE` and `NOMINMAX` act on headers that are not the project's."""
        wiring = self._wiring
        for other in wiring.files_in(wiring.sights[unit].possible & wiring.own):
            guard = wiring.index.scans[other].guard
            for word, sort, _, _ in self._catalogue.of[other].outer:
                is_setting = word in self._catalogue.tested_elsewhere or word in _WINDOWS_SETTINGS
                if sort is Sort.MACRO and is_setting and not (guard and word == guard.macro):
                    yield from self._for_file(unit, other, True, word)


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


def _defining(entries: list[Entry]) -> int:
    """The files with a class's definition, or else with any declaration of the name."""
    classes = [one for one in entries if one.declaration.sort is Sort.CLASS]
    others = [
        one
        for one in entries
        if one.declaration.sort in (Sort.OTHER, Sort.MACRO) and not one.declaration.scope
    ]
    return sum({one.bit for one in ([*classes, *others] if classes else entries)})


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

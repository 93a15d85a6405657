"""Sorts sources into the batches of a unity build, and keeps apart those that would change each other."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from includemap.build.targets import UNLINKED
from includemap.cpp.declarations import (
    AttributeMacros,
    Depth,
    SymbolKind,
    declarations_in,
    macros_in,
    outside_braces,
)
from includemap.cpp.source_text import branches_in, directives_in
from includemap.refactor.speedup.plan import Batch, Unit
from includemap.refactor.speedup.project import Project
from includemap.refactor.speedup.sources import Sources
from includemap.refactor.verifier.comparer import Comparer
from includemap.refactor.verifier.machine_code import readable
from includemap.vfs.paths import is_under, name_of

_SMALLEST = 8  # sources in a batch, below which more cores gain little
_LARGEST = 32  # above which a compiler needs much memory, and an edit much time
_SLACK = 1.05  # so that no small batch is left over

_LOCAL_PRAGMA = re.compile(
    r"\s*(?:once|message|(?:end)?region|mark|omp|acc|unroll|nounroll|ivdep|comment|warning|hdrstop|(?:push|pop)_macro"
    r"|(?:GCC|clang)\s+(?:diagnostic|unroll|ivdep|loop|warning|error))\b"
)
_USING_DECLARATION = re.compile(r"\busing\s+[\w:\s]+;")
_FREE_WORD = re.compile(r"(?<![\w.>])[A-Za-z_]\w*")
_HANDLER = re.compile(r"(?s)\bcatch\s*\(.*?\n\}")  # up to the end of its function
# What a static initialiser may use in any order: memory, values of the standard library and Qt, and the registries
# of test frameworks.
_ORDERLESS = re.compile(
    r"_?(?:_Z(?:GV)?Z?N?K?(?:St(?!\d*w?c(?:out|err|log|in)\b|.*(?:stream|locale|random_device|filesystem))|S[abs]"
    r"|9__gnu_cxx|7testing|5Catch|7doctest|9benchmark|5boost(?:6system|9unit_test)"
    r"|\d+Q(?:String|ByteArray|Latin1|Char|Array|List|Map|Hash|Variant|Reg|Url|Color|Mutex))"
    r"|_Z(?:n[wa]|d[la]|T[VIS])|_Z\d+q(?:t_assert|BadAlloc)|__cxa_|__assert|__clang_call|__tls_get|qt_version_tag"
    r"|(?:mem(?:cpy|move|set|cmp|chr)|str(?:len|cmp|chr)|malloc|calloc|free|abort|pthread_\w+_init)$)"
)
# A program may define these in place of a library's, which works only while the library's object is not linked.
_REPLACEABLE = re.compile(r"_?(?:main|malloc|_Zn[wa][mjy])")


class _Facts(NamedTuple):
    """Of one source. A scope is a tuple of namespaces."""

    names: dict[str, set[tuple[str, ...]]]  # that it declares outside functions, with their scopes
    local: frozenset[str]  # those that no other object can link to
    macros: dict[str, str | None]  # that it leaves set or unset
    header_macros: dict[str, str]  # that its own headers set, with the header
    files: frozenset[str]
    words: frozenset[str]  # in it and in its own headers
    unproven_words: frozenset[str]  # in its `#if` branches and exception handlers
    early: frozenset[tuple[str, str | None]]  # the macros that it sets for library headers
    variables: frozenset[str]


class Batcher:
    def __init__(
        self, project: Project, sources: Sources, comparer: Comparer, seconds: Mapping[Unit, float]
    ) -> None:
        self.excluded: dict[str, str] = {}  # why a source is in no batch, or has left one
        self._project = project
        self._sources = sources
        self._comparer = comparer
        self._seconds = seconds
        self._units: dict[str, list[Unit]] = defaultdict(list)
        for unit in project.units:
            self._units[unit.source].append(unit)
        self._attributes = AttributeMacros()
        self._learnt: set[str] = set()
        self._macro_names: set[str] = set()
        self._facts = cache(self._find_facts)

    def batches(self, candidates: Sequence[Unit], unfit: Mapping[Unit, str]) -> list[Batch]:
        usual: dict[tuple[str, str], list[tuple[str, ...]]] = defaultdict(list)
        for unit in candidates:
            usual[unit.target, unit.language].append(unit.flags)
        commonest = {key: max(dict.fromkeys(flags), key=flags.count) for key, flags in usual.items()}
        wanted = set(candidates)
        fit = []
        for source in dict.fromkeys(unit.source for unit in candidates):
            self._project.job.halt.check()
            units = self._units[source]
            if not wanted.issuperset(units):
                self.excluded[source] = "a target that was not measured compiles it too"
            elif any(one.flags != commonest[one.target, one.language] for one in units):
                self.excluded[source] = "it has flags of its own"
            elif reason := next(filter(None, (unfit.get(one) or self._why_alone(one) for one in units)), ""):
                self.excluded[source] = reason
            else:
                fit.append(source)
        return self.grouped(fit)

    def grouped(self, sources: Sequence[str]) -> list[Batch]:
        alike: dict[object, list[str]] = defaultdict(list)
        for source in sources:
            units = self._units[source]
            key = [(one.target, one.flags, self._comparer.flips[one.compilation]) for one in units]
            alike[tuple(key)].append(source)
        return [batch for group in alike.values() for batch in self._split(group)]

    def _split(self, group: list[str]) -> Iterator[Batch]:
        """A target gets its share of the cores."""
        costs = {source: self._seconds[self._units[source][0]] for source in group}
        seconds = sum(costs.values())
        cores = round((os.cpu_count() or 1) * seconds / max(sum(self._seconds.values()), 0.01))
        number = max(1, min(cores, len(group) // _SMALLEST), math.ceil(len(group) / _LARGEST))
        room = _SLACK * seconds / number if number > 1 else math.inf
        batches: list[list[str]] = []
        for source in group:
            self._project.job.halt.check()
            roomy = (
                one for one in batches if len(one) < _LARGEST and sum(map(costs.__getitem__, one)) <= room
            )
            if batch := next((one for one in roomy if not self._first_conflict(source, one)), None):
                batch.append(source)
            else:
                batches.append([source])
        for batch in batches:
            if len(batch) > 1:
                yield Batch(tuple(unit.target for unit in self._units[batch[0]]), tuple(batch))
            else:
                reason = self._first_conflict(batch[0], group) or "no batch of sources like it has room"
                self.excluded.setdefault(
                    batch[0], reason if len(group) > 1 else "no other source is compiled like it"
                )

    def _first_conflict(self, source: str, others: list[str]) -> str:
        return next(filter(None, (self._conflict(source, other) for other in others if other != source)), "")

    def _why_alone(self, unit: Unit) -> str:
        if is_under(unit.source, self._project.build_folder) and "mocs_compilation" not in unit.source:
            return "it is generated"
        depth = 0
        for keyword, operand, _ in directives_in(self._sources.code[unit.source]):
            if keyword == "pragma" and not _LOCAL_PRAGMA.match(operand):
                depth += ("push" in operand) - ("pop" in operand)
                if not depth and "pop" not in operand:
                    return f"its `#pragma {' '.join(operand.split())}` would reach later sources"
        if depth:
            return "a `#pragma` that it pushes is never popped"
        is_archived = self._project.targets[unit.target].kind in UNLINKED
        for code in self._comparer.configurations(unit.compilation):
            if used := sorted(one for one in code.initialisers_use if not _ORDERLESS.match(one)):
                return f"a static initialiser uses {readable(used[0])}, so it matters whether and when it is linked"
            if is_archived and (names := sorted(filter(_REPLACEABLE.fullmatch, code.strong))):
                return f"it defines {names[0]}, which a program may replace"
        return ""

    def _conflict(self, source: str, other: str) -> str:
        """In either order, since the build files decide which comes first."""
        one, two, name = self._facts(source), self._facts(other), name_of(other)
        if differing := one.early ^ two.early:
            return f"it and {name} set {min(differing, key=str)[0]} differently for library headers"
        if shared := one.variables & two.variables:
            return f"it and {name} each have their own {readable(min(shared))}"
        for word in sorted((one.local & two.names.keys()) | (two.local & one.names.keys())):
            if any(a[: len(b)] == b[: len(a)] for a in one.names[word] for b in two.names[word]):
                return f"it and {name} both declare {word}"
        if word := _leak(one, two):
            return f"its {word} would reach {name}"
        return f"{word} of {name} would reach it" if (word := _leak(two, one)) else ""

    def _find_facts(self, source: str) -> _Facts:
        sources, units = self._sources, self._units[source]
        files = frozenset(file for unit in units for file in sources.own_files(unit))
        for file in sorted({file for unit in units for file in sources.files(unit).sizes} - self._learnt):
            self._learnt.add(file)
            self._macro_names.update(re.findall(r"#\s*define\s+(\w+)\(", sources.code[file]))
            if file in files:
                self._attributes.learn(macros_in(sources.code[file]))
        code = sources.code[source]
        plain = _USING_DECLARATION.sub("", self._attributes.plain(code))
        nested = set(re.findall(r"\b(?:class|struct|union)\s+(?:\w+::)+(\w+)", outside_braces(plain)))
        names: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for one in declarations_in(plain, Depth.NAMES).outer:
            is_named = one.word not in nested and one.word not in self._macro_names
            if one.kind in (SymbolKind.CLASS, SymbolKind.OTHER) and is_named:
                names[one.word].add(one.scope)
        codes = [code for unit in units for code in self._comparer.configurations(unit.compilation)]
        linked = {readable(name).rpartition("::")[2] for code in codes for name in code.strong}
        lines = code.split("\n")
        unproven = [
            *("\n".join(lines[one.start : one.end]) for one in branches_in(code)),
            *_HANDLER.findall(code),
        ]
        early = (
            one for unit in units for one in sources.early_macros(unit) if not sources.is_own(one.header)
        )
        return _Facts(
            dict(names),
            frozenset(names.keys() - linked),
            self._lasting_macros(source),
            {one.name: file for file in files - {source} for one in sources.macros[file]},
            files,
            frozenset().union(*(sources.words[file] for file in files)),
            frozenset(_FREE_WORD.findall("\n".join(unproven))),
            frozenset((one.name, one.definition) for one in early),
            frozenset(one for code in codes for one in code.variables if not self._is_constant(one, files)),
        )

    def _lasting_macros(self, source: str) -> dict[str, str | None]:
        """Not those that it defines and undefines again."""
        directives = self._sources.macros[source]
        first = {one.name: one.definition for one in reversed(directives)}
        last = {one.name: one.definition for one in directives}
        return {name: last[name] for name in last if last[name] is not None or first[name] is None}

    def _is_constant(self, symbol: str, files: frozenset[str]) -> bool:
        """One with a constructor is writable to the linker, but two sources may share it."""
        if re.match(r"_?_Z(?:GV)?N?St", symbol):
            return True
        named = re.search(r"L(\d+)(\w+)", symbol) if "_ZZ" not in symbol else None
        word = named[2][: int(named[1])] if named else ""
        declared = re.compile(rf"\bconst(?:expr)?\s[^;(){{}}=*]*\b{word}\b")
        code, words = self._sources.code, self._sources.words
        return bool(word) and any(declared.search(code[file]) for file in files if word in words[file])


def _leak(earlier: _Facts, later: _Facts) -> str:
    """A macro or a name of one source that could change another in code that the proof does not see."""
    for name in sorted(earlier.macros.keys() & later.words):
        if name not in later.macros or later.macros[name] != earlier.macros[name]:
            return f"macro {name}"
    for name in sorted(earlier.header_macros.keys() & later.words):
        if earlier.header_macros[name] not in later.files and name not in later.header_macros:
            return f"macro {name}"
    return min(earlier.local & later.unproven_words, default="")

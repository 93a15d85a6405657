"""Chooses the headers to precompile for each target, and the units that read them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from includemap.build.command import Language
from includemap.cpp.scan import Form
from includemap.cpp.scanner import scan
from includemap.cpp.standard_headers import REPEATABLE, STANDARD
from includemap.index.graph import reach
from includemap.refactor.speedup.plan import Header, Precompiled, Unit
from includemap.refactor.speedup.project import Project
from includemap.refactor.speedup.sources import Sources
from includemap.vfs.git import Git, GitError
from includemap.vfs.paths import name_of

# What a precompiled line costs, where to parse it once costs 1.
_WRITING = 2.2
_LOADING = 0.12
_LEAST_HEADER_GAIN = 1_000  # lines
_LEAST_GAIN = 15_000
_LEAST_SHARE = 0.1  # of the lines that the target reads

# These define everyday words as macros, warn, or need a flag or a library.
_NEVER = REPEATABLE | {
    *("complex.h", "tgmath.h", "iso646.h", "stdnoreturn.h", "stdatomic.h", "threads.h", "termios.h"),
    *("ciso646", "ccomplex", "ctgmath", "cstdalign", "cstdbool", "strstream", "coroutine", "execution"),
}
_SPELLING = re.compile(r"[\w./+-]+")
_COMMITS = 200  # of history to look at
_LOG_OPTIONS = "--no-merges --min-parents=1 --no-renames --no-show-signature --relative --name-only -z --format=%x01 -- ."
_LEAST_COMMITS = 50
_MOST_CHANGES = 0.01  # of those commits


def worth_precompiling(units: int) -> bool:
    """Whether a header that all of so many units read would pay."""
    return units * (1 - _LOADING) > _WRITING + 1


def only_standard(step: Precompiled) -> Precompiled:
    return replace(step, headers=tuple(one for one in step.headers if one.spelling[1:-1] in STANDARD))


class HeaderChooser:
    def __init__(self, project: Project, sources: Sources, unfit: Mapping[Unit, str]) -> None:
        """`unfit` says why a unit must stay as it is."""
        self.refusals: dict[str, str] = {}  # why a target that would gain gets no precompiled header
        self._project = project
        self._sources = sources
        self._unfit = unfit

    def steps(self, targets: Mapping[str, Sequence[Unit]]) -> list[Precompiled]:
        alike: dict[object, list[str]] = defaultdict(list)
        for name, units in targets.items():
            if self._project.can_share(name) and not any(one.compilation.precompiled for one in units):
                target = self._project.targets[name]
                alike[target.folder, target.depends_on, frozenset(one.flags for one in units)].append(name)
            else:
                alike[name].append(name)
        steps = (
            self._step(names, [one for name in names for one in targets[name]]) for names in alike.values()
        )
        return list(filter(None, steps))

    def _step(self, targets: list[str], units: list[Unit]) -> Precompiled | None:
        weights: Counter[tuple[str, ...]] = Counter()
        for unit in units:
            if unit not in self._unfit:
                weights[unit.flags] += self._sources.files(unit).lines
        if not weights:
            return None
        flags = weights.most_common(1)[0][0]
        language = next(one.language for one in units if one.flags == flags)
        if not self._project.skips_sources or any(one.compilation.precompiled for one in units):
            units = [one for one in units if one.language is language]
        excluded = {one: why for one in units if (why := self._why_not(one, flags, language))}
        # The units that are left out change which headers pay, and the headers which units are left out.
        while headers := self._choose([one for one in units if one not in excluded]):
            readers = [one for one in units if one not in excluded]
            closure = reach(self._graph(readers), [one.path for one in headers])
            more = {one: why for one in readers if (why := self._macro_in_the_way(one, closure))}
            if not more:
                break
            excluded |= more
        else:
            return None
        extends = any(one.compilation.precompiled for one in units)
        if refusal := self._refusal(targets[0], readers[0], excluded, closure, extends):
            self.refusals[targets[0]] = refusal
            return None
        if self._project.skips_sources and not extends:
            excluded |= dict.fromkeys(
                self._too_light(readers, closure), "it reads too few of the headers to gain"
            )
        sources = tuple(dict.fromkeys(one.source for one in units if one not in excluded))
        users = tuple(
            name for name in targets if any(one.target == name and one not in excluded for one in units)
        )
        reasons = {unit.source: why for unit, why in excluded.items()}
        return Precompiled(users, language, tuple(headers), sources, reasons, extends)

    def _why_not(self, unit: Unit, flags: tuple[str, ...], language: Language) -> str:
        if unit.language is not language:
            return "it is in another language"
        if unit in self._unfit:
            return self._unfit[unit]
        if unit.flags != flags:
            return "it has flags of its own"
        forced = set(map(name_of, unit.command.search_path.forced)) - {name_of(unit.compilation.precompiled)}
        return f"a flag makes it read {min(forced)} first" if forced else ""

    def _refusal(
        self, target: str, model: Unit, excluded: Mapping[Unit, str], closure: set[str], extends: bool
    ) -> str:
        if reason := self._project.why_not_precompiled(target):
            return reason
        if self._project.skips_sources and not extends:
            return ""
        excluded = dict(excluded)
        for source in self._project.unbuilt_sources(target):
            compilation = model.compilation._replace(
                command=model.command._replace(unit=source), sources=(source,)
            )
            unit = Unit(target, compilation)
            excluded |= {unit: why} if (why := self._macro_in_the_way(unit, closure)) else {}
        return next((f"{unit.source} cannot be left out, and {why}" for unit, why in excluded.items()), "")

    def _macro_in_the_way(self, unit: Unit, closure: set[str]) -> str:
        is_own = self._sources.is_own
        for name, definition, set_in, header in self._sources.early_macros(unit):
            if header in closure and not (set_in in closure and is_own(header)):
                who = "it" if set_in == unit.source else name_of(set_in)
                verb = "undefines" if definition is None else "defines"
                return f"{who} {verb} {name} before {name_of(header)}, which tests it"
        return ""

    def _too_light(self, units: list[Unit], closure: set[str]) -> Iterator[Unit]:
        lines = {one: sum(self._sources.files(one).sizes.get(file, 0) for file in closure) for one in units}
        least = _LOADING * max(lines.values())
        # AUTOMOC adds this source after the patch has been read.
        return (unit for unit in units if lines[unit] < least and "mocs_compilation" not in unit.source)

    def _graph(self, units: list[Unit]) -> dict[str, set[str]]:
        graph: dict[str, set[str]] = defaultdict(set)
        for unit in units:
            for includer, _, target in self._sources.files(unit).includes:
                graph[includer].update(filter(None, [target]))
        return graph

    def _choose(self, units: list[Unit]) -> list[Header]:
        """Takes the header that saves most lines, again and again."""
        most = max((self._sources.files(one).lines for one in units), default=0)
        units = [one for one in units if self._sources.files(one).lines >= _LOADING * most]
        if not worth_precompiling(len(units)):
            return []
        read: Counter[str] = Counter()
        readers: Counter[str] = Counter()
        for unit in units:
            read.update(self._sources.files(unit).sizes)
            readers.update(self._sources.files(unit).sizes.keys())
        cost = _WRITING + _LOADING * len(units)
        gains = {file: lines - cost * lines / readers[file] for file, lines in read.items()}
        graph = self._graph(units)
        candidates = {header.path: header for unit in units for header in self._candidates(unit)}
        closures = {path: reach(graph, [path]) for path in candidates}
        closures = {
            path: closure
            for path, closure in closures.items()
            if all(
                readers[file] == len(units) and file in self._stable
                for file in filter(self._sources.is_own, closure)
            )
        }
        chosen, total = set(), 0.0
        while closures:
            gain, best = max(
                (sum(gains.get(file, 0) for file in own), path) for path, own in closures.items()
            )
            if gain < _LEAST_HEADER_GAIN:
                break
            covered = closures.pop(best)
            closures = {path: own - covered for path, own in closures.items()}
            chosen.add(best)
            total += gain
        if total < max(_LEAST_GAIN, _LEAST_SHARE * read.total()):
            return []
        # In the order in which the sources read them, since a library's header may need an earlier one.
        return sorted(
            (one for one in candidates.values() if one.path in chosen), key=lambda one: not one.spelling
        )

    def _candidates(self, unit: Unit) -> Iterator[Header]:
        """The standard headers that the project includes, and the others that it includes in every configuration."""
        sources, certain = self._sources, {unit.source}
        for includer, line, target in sources.files(unit).includes:
            directive = sources.includes[includer].get(line) if sources.is_own(includer) else None
            if not directive or not target or directive.request.form is Form.COMPUTED:
                continue
            is_certain = includer in certain and directive.condition is None
            if not sources.is_own(target):
                is_standard = directive.spelling in STANDARD and sources.reader.is_system(target)
                is_plain = _SPELLING.fullmatch(directive.spelling) and directive.spelling not in _NEVER
                if is_plain and (is_standard or (is_certain and not directive.may_be_repeated)):
                    yield Header(f"<{directive.spelling}>", target)
            elif is_certain:
                certain.add(target)
                if target in self._stable and scan(sources.reader.texts[target]).idempotent:
                    yield Header("", target)

    @cached_property
    def _stable(self) -> set[str]:
        """The project's files that git shows to change hardly ever."""
        project = self._project
        try:
            git = Git.at(project.root)
            log = git.run("log", f"-{_COMMITS}", *_LOG_OPTIONS.split())
            tracked = git.run("ls-files", "-z").split("\0")
        except GitError:
            return set()
        commits = log.count("\x01")
        changes = Counter(name.lstrip("\n") for name in log.split("\0"))
        if commits < _LEAST_COMMITS or not project.is_copied:
            return set()
        names = (
            name for name in tracked if changes[name] <= _MOST_CHANGES * commits and _SPELLING.fullmatch(name)
        )
        return {f"{project.copy}/{name}" for name in names}

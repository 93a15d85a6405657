"""Decides which file a directive means."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from includemap.base.paths import (
    ends_with,
    folder_of,
    is_absolute,
    is_under,
    join,
    name_of,
    shared_depth,
    tail_of,
)
from includemap.resolve.builds import Builds, Route, folders_after
from includemap.resolve.file_table import FileTable
from includemap.resolve.inference import Candidates, is_likely_root, may_mean_itself
from includemap.resolve.standard_headers import PLATFORM, STANDARD
from includemap.scan.directives import (
    ANGLED,
    COMPUTED,
    QUOTED,
    Directive,
    Scan,
    bare_directive,
    split_operand,
)


class Outcome(StrEnum):
    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    EXTERNAL = "external"
    COMPUTED = "computed"
    MISSING = "missing"


class Via(StrEnum):
    FOLDER = "the includer's folder"
    DATABASE = "the compiler's search path"
    SETTINGS = "include_paths"
    DOCS = "Doxygen's link"
    SUFFIX = "path suffix"
    GUESS = "the likeliest path suffix"
    NOTHING = "nothing"


class Resolution(NamedTuple):
    outcome: Outcome
    via: Via = Via.NOTHING
    targets: tuple[str, ...] = ()  # project files; several if builds disagree
    # AMBIGUOUS: the files that fit. EXTERNAL: the file, if located. MISSING: where the docs had it.
    candidates: tuple[str, ...] = ()
    respelled: str = ""  # the spelling in the file's letter case, if the directive has it wrong


_SOLE_FIT = (Outcome.FOUND, Via.SUFFIX)
_EXTERNAL = Resolution(Outcome.EXTERNAL)
_MISSING = Resolution(Outcome.MISSING)
_COMPUTED = Resolution(Outcome.COMPUTED)


@dataclass(frozen=True)
class DocLinks:
    """What the docs add to resolution."""

    # includer → (spelling or "", linked file, that file's path as the docs or the workspace give it)
    linked: Mapping[str, tuple[tuple[str, str, str], ...]] = field(default_factory=dict)
    deleted: Collection[str] = frozenset()  # linked files that the workspace has lost
    include_roots: Collection[str] = frozenset()
    # base name → (file, path) for files that are documented and not checked out
    absent: Mapping[str, list[tuple[str, str]]] = field(default_factory=dict)


class Resolver:
    """A pure function of its inputs, which it memoises."""

    def __init__(
        self, files: FileTable, builds: Builds, include_paths: Mapping[str, tuple[str, ...]], docs: DocLinks
    ) -> None:
        self.files = files
        self.builds = builds
        self._include_paths = {root: folders for root, folders in include_paths.items() if folders}
        self._docs = docs
        self._candidates: dict[tuple[str, bool], Candidates] = {}
        self._shared: dict[Via, dict[str, Resolution]] = {via: {} for via in Via}
        self._in_folder: dict[str, dict[str, Resolution]] = {}  # then by operand
        self._anywhere: dict[str, Resolution] = {}  # <names> that fit one file only
        self._rivals: dict[str, Candidates | None] = {}  # <names> that the includer's place decides
        self._aliased = set(files.links.values())  # files that other names than their own may mean

    def resolve_all(self, includer: str, scan: Scan, builds: int) -> tuple[Resolution, ...]:
        """`builds` are those that reach the includer."""
        if (
            self.builds.all
            or self._include_paths
            or includer in self._docs.linked
            or includer in self._aliased
        ):
            return tuple([self.resolve(includer, directive, builds) for directive in scan.directives])
        folder, _, name = includer.rpartition("/")
        known, anywhere, name = self._in_folder.setdefault(folder, {}), self._anywhere, name.lower()
        resolutions = []
        for block in scan.blocks:
            # Files in one folder resolve alike, except where a spelling may name the file itself.
            if block.keyword == "include_next" or name in block.text.lower():
                resolutions += [self.resolve(includer, directive, 0) for directive in block.directives()]
            else:
                resolutions += [
                    anywhere.get(operand) or known.get(operand) or self._learn(includer, operand, known)
                    for operand in block.operands()
                ]
        return tuple(resolutions)

    def _learn(self, includer: str, operand: str, known: dict[str, Resolution]) -> Resolution:
        """What an operand means to the files of a folder, the first time that one of them has it."""
        if (rivals := self._rivals.get(operand)) and len(nearest := rivals.serving(folder_of(includer))) == 1:
            resolution = self._found(nearest[0], Via.GUESS)
        else:
            spelling, form = split_operand(operand)
            resolution = self.resolve(includer, bare_directive(spelling, form), 0)
            if form == ANGLED and resolution[:2] == _SOLE_FIT and not resolution.respelled:
                self._anywhere[operand] = resolution
            elif form == ANGLED and resolution.via is Via.GUESS:
                self._rivals[operand] = self._candidates.get((spelling, False))
        known[operand] = resolution
        return resolution

    def resolve(self, includer: str, directive: Directive, builds: int) -> Resolution:
        if directive.form == COMPUTED:
            return _COMPUTED
        spelling = directive.spelling.replace("\\", "/")
        if beside := self._beside(includer, spelling, directive):
            return self._found(beside, Via.FOLDER)
        if self.builds.all and (searched := self._searched(includer, spelling, directive, builds)):
            return searched
        return self._without_build(includer, spelling, directive, builds != 0)

    def forced(self, unit: str) -> list[tuple[str, Resolution]]:
        """The headers that compiler flags put at the top of a translation unit."""
        builds = self.builds.own(unit)
        found = []
        for name in self.builds.forced(unit):
            directive = bare_directive(name, QUOTED)
            # GCC does not look beside the unit for it, so the search path comes first.
            resolution = self._searched(unit, name, directive, builds) or self.resolve(
                unit, directive, builds
            )
            if unit not in resolution.targets:
                found.append((name, resolution))
        return found

    def spread(self, includer: str, directive: Directive, builds: int) -> list[tuple[str, int]]:
        """Each project file that a directive leads to, with those of `builds` that it leads there."""
        if directive.form == COMPUTED:
            return []
        spelling = directive.spelling.replace("\\", "/")
        if beside := self._beside(includer, spelling, directive):
            return [(beside, builds)]
        if routes := self._routes(includer, spelling, directive):
            return [
                (file, finders & builds)
                for folder, file, finders in routes
                if finders & builds and self._is_project(folder, file)
            ]
        return [(file, builds) for file in self._without_build(includer, spelling, directive, True).targets]

    def _found(self, file: str, via: Via) -> Resolution:
        shared = self._shared[via]
        return shared.get(file) or shared.setdefault(file, Resolution(Outcome.FOUND, via, (file,)))

    def _is_project(self, folder: str, file: str) -> bool:
        return self.files.covers(file) or self.files.covers(folder)

    def _beside(self, includer: str, spelling: str, directive: Directive) -> str | None:
        if (directive.form == QUOTED and directive.keyword != "include_next") or is_absolute(spelling):
            return self.files.find(join(folder_of(includer), spelling))
        return None

    def _routes(self, includer: str, spelling: str, directive: Directive) -> list[Route]:
        if directive.keyword == "include_next":
            return self.builds.routes_after(includer, spelling, directive.form == QUOTED)
        return self.builds.routes(spelling, directive.form == QUOTED)

    def _searched(self, includer: str, spelling: str, directive: Directive, builds: int) -> Resolution | None:
        routes = self._routes(includer, spelling, directive)
        if builds:
            routes = [route for route in routes if route[2] & builds]
        elif len({file for _, file, _ in routes}) > 1:
            return None  # No build reaches the includer, so none of them has the last word.
        if not routes:
            return None
        inside = {file for folder, file, _ in routes if self._is_project(folder, file)}
        if len(inside) > 1:
            return Resolution(Outcome.FOUND, Via.DATABASE, tuple(sorted(inside)))
        if inside:
            file = inside.pop()
            # Code that no build reaches may be another program, with a header of its own.
            nearer = () if builds else self._inferred(includer, spelling, directive.form == QUOTED)
            if len(nearer) == 1 and shared_depth(includer, nearer[0]) > shared_depth(includer, file):
                return self._found(nearer[0], Via.GUESS)
            return self._found(file, Via.DATABASE)
        return Resolution(Outcome.EXTERNAL, Via.DATABASE, candidates=(routes[0][1],))

    def include_paths(self, includer: str) -> tuple[str, ...]:
        roots = [root for root in self._include_paths if is_under(includer, root)]
        return self._include_paths[max(roots, key=len)] if roots else ()

    def _without_build(self, includer: str, spelling: str, directive: Directive, built: bool) -> Resolution:
        quoted, is_next = directive.form == QUOTED, directive.keyword == "include_next"
        if self._include_paths:
            folders = self.include_paths(includer)
            after = folders_after(includer, spelling, folders) if is_next else None
            for folder in folders if after is None else after:
                if file := self.files.find(join(folder, spelling)):
                    if self._is_project(folder, file):
                        return self._found(file, Via.SETTINGS)
                    return Resolution(Outcome.EXTERNAL, Via.SETTINGS, candidates=(file,))
        if is_next or (not quoted and spelling in STANDARD):
            return _EXTERNAL
        linked = self._linked(includer, spelling, quoted)
        # A compiler that finds no <name> on its search path takes it from the system.
        from_system = built and not quoted and not directive.condition
        if linked and linked not in self._docs.deleted and not (from_system and linked in self.files.files):
            return self._found(linked, Via.DOCS)
        if not from_system:
            best = self._inferred(includer, spelling, quoted)
            if len(best) == 1:
                is_guess = self._candidates[spelling, quoted].is_guess
                return self._found(best[0], Via.GUESS if is_guess else Via.SUFFIX)
            if best:
                return Resolution(Outcome.AMBIGUOUS, Via.SUFFIX, candidates=best)
        return self._unfound(includer, spelling, quoted, linked)

    def _linked(self, includer: str, spelling: str, quoted: bool) -> str | None:
        links = self._docs.linked.get(includer)
        if not links or (not quoted and spelling in PLATFORM):
            return None
        tail = tail_of(spelling)
        fitting = {file for spelled, file, _ in links if spelled == spelling} or {
            file for _, file, path in links if ends_with(path, tail) or ends_with(tail, path)
        }
        if len(fitting) != 1 or (
            includer in fitting and not may_mean_itself(includer, tail, quoted, self.files)
        ):
            return None
        return fitting.pop()

    def _inferred(self, includer: str, spelling: str, quoted: bool) -> tuple[str, ...]:
        key = (spelling, quoted)
        candidates = self._candidates.get(key)
        if candidates is None:
            tail = tail_of(spelling)
            fits = self.files.fits(tail)
            if spelling.startswith("../"):
                # It climbs out of some search folder, so a bare name would fit anything.
                fits = fits if "/" in tail else []
            candidates = self._candidates[key] = Candidates(
                tail, quoted, fits, self.files, self._docs.include_roots
            )
        best = candidates.only or candidates.best_for(folder_of(includer))
        if includer in best and not may_mean_itself(includer, tail_of(spelling), quoted, self.files):
            return tuple(file for file in best if file != includer)
        return best

    def _unfound(self, includer: str, spelling: str, quoted: bool, linked: str | None) -> Resolution:
        if respelled := self._respelled(includer, spelling, quoted):
            return respelled
        if linked and linked in self._docs.deleted:
            return Resolution(Outcome.MISSING, Via.DOCS, candidates=(linked,))
        if spelling in STANDARD or spelling in PLATFORM:
            return _EXTERNAL
        tail = tail_of(spelling)
        absent = [file for file, path in self._docs.absent.get(name_of(tail), ()) if ends_with(path, tail)]
        if len(absent) == 1:
            return self._found(absent[0], Via.DOCS)
        return _MISSING if quoted else _EXTERNAL

    def _respelled(self, includer: str, spelling: str, quoted: bool) -> Resolution | None:
        """The file that a disk which ignores case would give."""
        paths = self.files.respellings(spelling)
        if not paths or spelling in STANDARD or spelling in PLATFORM:
            return None
        tail, folder = tail_of(spelling), folder_of(includer)
        paths = [
            path for path in paths if ends_with(path.lower(), tail.lower()) and not ends_with(path, tail)
        ]
        chosen = [path for path in paths if quoted and path.lower() == join(folder, spelling).lower()]
        if not chosen and spelling == tail:
            fits = [(path[: -len(tail) - 1], path) for path in paths]
            searched = {*self.include_paths(includer), *self.builds.folders}
            chosen = [path for include_root, path in fits if include_root in searched]
            if not chosen:
                fits = [fit for fit in fits if is_likely_root(fit[0], includer, quoted, self.files)]
                candidates = Candidates(tail, quoted, fits, self.files, ())
                # A bare name that differs in case is too weak a clue for a file far away.
                chosen = list(candidates.best_for(folder) if "/" in tail else candidates.serving(folder))
        if len(chosen) != 1 or chosen[0] == includer or not spelling.endswith(tail):
            return None
        file = self.files.find(chosen[0])
        respelled = spelling[: -len(tail)] + chosen[0][-len(tail) :]
        return Resolution(Outcome.FOUND, Via.SUFFIX, (file,), respelled=respelled) if file else None

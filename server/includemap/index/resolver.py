"""Decides which file an include means in the `all` view, and recognises generated headers.

`docs/resolution.md` gives the steps.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from includemap.build.command import SearchPath
from includemap.cpp.header_search import MultiSearch, SearchHit
from includemap.cpp.scan import EdgeKind, Form, Request
from includemap.cpp.standard_headers import PLATFORM, STANDARD, is_of_the_system
from includemap.index.file_table import FileTable, Finder
from includemap.index.inference import Candidates, in_other_case, may_mean_itself
from includemap.index.resolution import Outcome, Resolution, SearchRules, Via
from includemap.vfs.file_kinds import TEMPLATE_SUFFIXES, stem
from includemap.vfs.file_source import FileSource
from includemap.vfs.paths import ends_with, folder_of, is_absolute, join, name_of, shared_depth, tail_of

_EXTERNAL = Resolution(Outcome.EXTERNAL)
_MISSING = Resolution(Outcome.MISSING)
_ON_THE_SYSTEM = Resolution(Outcome.MISSING, Via.SYSTEM)
_COMPUTED = Resolution(Outcome.COMPUTED)
_NOT_SEARCHED = {Form.COMPUTED: _COMPUTED, Form.NAMED: _EXTERNAL}
SYSTEM_INCLUDE_FOLDERS = ("/usr/include", "/usr/local/include", "/opt/homebrew/include")

_GENERATOR_SUFFIXES = (
    *(".proto", ".fbs", ".capnp", ".thrift", ".idl"),
    *(".y", ".yy", ".ypp", ".l", ".ll", ".ui", ".td", ".mc", ".xml"),
)
_GENERATED_FORMS = (
    *("{}.h", "{}.hh", "{}.hpp", "{}.c", "{}.cc", "{}.cpp", "{}.inc", "{}.tab.h", "{}.tab.c", "ui_{}.h"),
    *("{}.pb.h", "{}.pb.cc", "{}.grpc.pb.h", "{}.grpc.pb.cc", "{}_generated.h", "{}_types.h"),
)
_GENERATED = re.compile(
    r"(?i)(?:^|/)(?:moc_|ui_|qrc_)[^/]*$|(?:^|[/_.-])(?:generated|autogen|gen)(?:[/_.-]|$)"
    r"|\.(?:pb|tab|yy|capnp|fbs)\.[a-z]+$|\.(?:moc|inc|def|tlb|tlh|tmh)$"
    r"|(?:config|conf|(?<!con)version|revision|export|exports|buildinfo|build_info)\.h(?:pp|h|xx)?$"
)


def names_in(spelling: str) -> list[str]:
    """The spelling's path components. Its result can change only if one of these names is created or deleted."""
    return spelling.replace("\\", "/").lower().split("/")


class Resolver:
    """A pure function of the table, the rules and the source's answers, which it memoises."""

    def __init__(self, table: FileTable, rules: SearchRules, source: FileSource) -> None:
        self.table = table
        self.rules = rules
        self.finder = Finder(table, source)
        self._source = source
        self._builds = self._search(rules.builds.paths) if rules.builds else None
        self._settings = {
            root: self._search([SearchPath((), folders, ())]) for root, folders in rules.include_paths.items()
        }
        self._searched = {
            root: rules.builds.folders.union(folders) for root, folders in rules.include_paths.items()
        }
        self._candidates: dict[tuple[str, bool], Candidates] = {}
        self._found_by: dict[Via, dict[str, Resolution]] = {via: {} for via in Via}
        self._by_folder: dict[tuple[str, int], dict[Request, Resolution]] = {}
        self._by_candidates: dict[tuple[Request, tuple[str, ...], bool], Resolution] = {}

    def _search(self, paths: Sequence[SearchPath]) -> MultiSearch:
        return MultiSearch(paths, self.finder.find, self.finder.names_in)

    def resolve_all(
        self, includer: str, requests: Iterable[Request], builds: int
    ) -> dict[Request, Resolution]:
        """Files of one folder share their answers, except where the includer itself has a part in one."""
        folder, _, name = includer.rpartition("/")
        alone = includer in self.rules.docs.linked or includer in self.table.linked_files
        shared = {} if alone else self._by_folder.setdefault((folder, builds), {})
        by_names_alone = not (alone or self._builds or self._settings)
        name, resolutions, include = name.lower(), {}, EdgeKind.INCLUDE
        for request in requests:
            if request.kind is not include or name in request.spelling.lower():
                resolutions[request] = self.resolve(includer, request, builds)
            elif known := shared.get(request):
                resolutions[request] = known
            elif by_names_alone and not request.quoted:
                resolutions[request] = shared[request] = self._resolve_by_names(includer, folder, request)
            else:
                resolutions[request] = shared[request] = self.resolve(includer, request, builds)
        for request in _library_includes(resolutions):
            resolutions[request] = _EXTERNAL
        return resolutions

    def _resolve_by_names(self, includer: str, folder: str, request: Request) -> Resolution:
        """With no search path, folders that have the same best candidate for a <name> share one result."""
        best, is_of_tests = self._candidates_for(request).cache_key_for(folder)
        key = (request, best, is_of_tests)
        if known := self._by_candidates.get(key):
            return known
        found = self.resolve(includer, request, 0)
        if found.targets and found.targets == best and not found.respelled:
            self._by_candidates[key] = found
        return found

    def resolve(self, includer: str, request: Request, builds: int) -> Resolution:
        """`builds` are those that reach the includer. No file's name says which module it holds: see `modules`."""
        if request.form in _NOT_SEARCHED:
            return _NOT_SEARCHED[request.form]
        request = _with_slashes(request)
        beside = self._beside(includer, request)
        if beside and not builds & self.rules.builds.not_looking_beside:
            return self._found(beside, Via.FOLDER)
        if self._builds and (searched := self._by_builds(includer, request, builds)):
            return searched
        if beside:
            return self._found(beside, Via.FOLDER)
        return self._without_builds(includer, request, self.is_fully_known(builds))

    def is_fully_known(self, builds: int) -> bool:
        return builds != 0 and not builds & self.rules.builds.partly_known

    def named(self, files: Iterable[str]) -> Resolution:
        """Resolves `#include MACRO` to the files that units were seen to read there."""
        own = tuple(file for file in files if file in self.table.files)
        return Resolution(Outcome.FOUND, Via.MACRO, own) if own else _COMPUTED

    def forced(self, unit: str) -> dict[Request, Resolution]:
        """The headers that compiler flags put at the top of a translation unit."""
        builds, found = self.rules.builds.own(unit), {}
        for name in self.rules.builds.forced(unit) if builds else ():
            request = Request(name, Form.QUOTED, EdgeKind.FORCED)
            # GCC does not look beside the unit for it, so the search path comes first.
            resolution = self._by_builds(unit, request, builds) or self.resolve(unit, request, builds)
            if unit not in resolution.targets:
                found[request] = resolution
        return found

    def spread(self, includer: str, request: Request, builds: int) -> list[tuple[str, int]]:
        """Each project file that a request leads to, with those of `builds` that it leads there."""
        if request.form in _NOT_SEARCHED:
            return []
        request = _with_slashes(request)
        beside = self._beside(includer, request)
        if beside and not builds & self.rules.builds.not_looking_beside:
            return [(beside, builds)]
        if _hits(self._builds, includer, request):
            hits = self._hits_of(includer, request, builds)
            return [(one.file, one.builds & builds) for one in hits if self._is_own(one)]
        return [(file, builds) for file in self.resolve(includer, request, builds).targets]

    def destinations(self, includer: str, request: Request, builds: int) -> dict[str, int]:
        """Each file that a compiler takes for the request, with the builds in which it does. Nothing is inferred."""
        if request.form is Form.NAMED:
            return {}
        request = _with_slashes(request)
        beside = self._beside(includer, request)
        if beside and not builds & self.rules.builds.not_looking_beside:
            return {beside: builds}
        found: dict[str, int] = {}
        for hit in self._hits_of(includer, request, builds):
            found[hit.file] = found.get(hit.file, 0) | (hit.builds & builds)
        return found

    def fits(self, spelling: str) -> list[tuple[str, str]]:
        """(folder, file) for each way in which some search path could make a workspace file of the spelling."""
        return self._likely_matches(spelling) or self.finder.from_any_name(tail_of(spelling))

    def _likely_matches(self, spelling: str) -> list[tuple[str, str]]:
        tail = tail_of(spelling)
        # A spelling that climbs out of some search folder to a bare name would fit anything.
        if spelling.startswith("../") and "/" not in tail:
            return []
        return self.finder.fits(tail) + self.finder.from_above(tail, self.rules.own_names)

    def _hits_of(self, includer: str, request: Request, builds: int) -> list[SearchHit]:
        """Where each of the builds finds the request."""
        hits = [hit for hit in _hits(self._builds, includer, request) if hit.builds & builds]
        split = builds & self.rules.builds.not_looking_beside
        if split and split != builds and (beside := self._beside(includer, request)):
            hits = [one._replace(builds=one.builds & split) for one in hits if one.builds & split]
            hits.append(SearchHit(folder_of(includer), beside, builds & ~split))
        return hits

    def _found(self, file: str, via: Via) -> Resolution:
        """Shares one Resolution among all the includes of a file, which saves memory."""
        known = self._found_by[via]
        return known.get(file) or known.setdefault(file, Resolution(Outcome.FOUND, via, (file,)))

    def _is_own(self, hit: SearchHit) -> bool:
        return self.table.covers(hit.file) or self.table.covers(hit.folder)

    def _beside(self, includer: str, request: Request) -> str | None:
        if (request.quoted and request.kind is not EdgeKind.INCLUDE_NEXT) or is_absolute(request.spelling):
            return self.finder.find(join(folder_of(includer), request.spelling))
        return None

    def _by_builds(self, includer: str, request: Request, builds: int) -> Resolution | None:
        hits = self._hits_of(includer, request, builds) if builds else _hits(self._builds, includer, request)
        if not builds and len({hit.file for hit in hits}) > 1:
            return None  # No build reaches the includer, and the builds disagree.
        if not hits:
            return None
        resolution = self._from_hits(hits, Via.DATABASE)
        if not builds and resolution.targets:
            # Code that no build reaches may be another program, with a header of its own.
            nearer, file = self._inferred(includer, request), resolution.targets[0]
            if len(nearer) == 1 and shared_depth(includer, nearer[0]) > shared_depth(includer, file):
                return self._found(nearer[0], Via.GUESS)
        return resolution

    def _from_hits(self, hits: list[SearchHit], via: Via) -> Resolution:
        own = sorted({hit.file for hit in hits if self._is_own(hit)})
        outside = tuple(dict.fromkeys(hit.file for hit in hits if hit.file not in own))
        if len(own) == 1 and not outside:
            return self._found(own[0], via)
        return Resolution(Outcome.FOUND if own else Outcome.EXTERNAL, via, tuple(own), outside=outside)

    def _without_builds(self, includer: str, request: Request, built: bool) -> Resolution:
        spelling, quoted = request.spelling, request.quoted
        root = self.rules.root_with_paths(includer) if self._settings else None
        if root and (hits := _hits(self._settings[root], includer, request)):
            return self._from_hits(hits, Via.SETTINGS)
        if request.kind is EdgeKind.INCLUDE_NEXT or (not quoted and spelling in STANDARD):
            return _EXTERNAL
        linked = self._linked(includer, request)
        # A compiler that finds no <name> on its search path takes it from the system.
        from_system = built and not quoted and not request.conditional
        if (
            linked
            and linked not in self.rules.docs.deleted
            and not (from_system and linked in self.table.files)
        ):
            return self._found(linked, Via.DOCS)
        best = () if from_system else self._inferred(includer, request)
        if len(best) == 1:
            is_guess = self._candidates_for(request).is_guess(folder_of(includer), best[0])
            return self._found(best[0], Via.GUESS if is_guess else Via.SUFFIX)
        if best:
            return Resolution(Outcome.AMBIGUOUS, Via.SUFFIX, candidates=best)
        return self._in_other_case(includer, request, root) or self._not_found(request, linked, built)

    def _linked(self, includer: str, request: Request) -> str | None:
        """The file that Doxygen took the spelling to mean."""
        links = self.rules.docs.linked.get(includer)
        if not links or (not request.quoted and request.spelling in PLATFORM):
            return None
        tail = tail_of(request.spelling)
        matching = {link.file for link in links if link.spelling == request.spelling} or {
            link.file for link in links if ends_with(link.path, tail) or ends_with(tail, link.path)
        }
        if includer in matching and not may_mean_itself(includer, tail, request.quoted, self.table):
            return None
        return matching.pop() if len(matching) == 1 else None

    def _candidates_for(self, request: Request) -> Candidates:
        spelling, quoted = key = request.spelling, request.quoted
        if (candidates := self._candidates.get(key)) is None:
            likely, known_roots = self._likely_matches(spelling), self.rules.docs.include_roots
            fits = likely or self.fits(spelling)
            candidates = Candidates(tail_of(spelling), quoted, fits, self.table, known_roots, not likely)
            self._candidates[key] = candidates
        return candidates

    def _inferred(self, includer: str, request: Request) -> tuple[str, ...]:
        spelling, quoted, candidates = request.spelling, request.quoted, self._candidates_for(request)
        best = candidates.best_for(folder_of(includer))
        if request.conditional and not quoted and best and candidates.needs_longer_spelling(best[0]):
            return ()  # more likely the header of an optional library
        if includer in best and not may_mean_itself(includer, tail_of(spelling), quoted, self.table):
            return tuple(file for file in best if file != includer)
        return best

    def _in_other_case(self, includer: str, request: Request, root: str | None) -> Resolution | None:
        searched = self._searched[root] if root else self.rules.builds.folders
        path = in_other_case(self.table, includer, request.spelling, request.quoted, searched)
        if not path or not (file := self.finder.find(path)):
            return None
        size = len(tail_of(request.spelling))
        return Resolution(
            Outcome.FOUND, Via.SUFFIX, (file,), respelled=request.spelling[:-size] + path[-size:]
        )

    def _not_found(self, request: Request, linked: str | None, built: bool) -> Resolution:
        spelling, docs = request.spelling, self.rules.docs
        if linked and linked in docs.deleted:
            return Resolution(Outcome.MISSING, Via.DOCS, candidates=(linked,))
        if is_of_the_system(spelling):
            return _EXTERNAL
        tail = tail_of(spelling)
        absent = [link.file for link in docs.absent.get(name_of(tail), ()) if ends_with(link.path, tail)]
        if len(absent) == 1:
            return self._found(absent[0], Via.DOCS)
        if not request.quoted and folder_of(spelling) not in docs.own_folders:
            return _EXTERNAL
        on_system = built and any(
            self._source.is_file(f"{folder}/{spelling}") for folder in SYSTEM_INCLUDE_FOLDERS
        )
        return _ON_THE_SYSTEM if on_system else _MISSING


def _library_includes(resolutions: Mapping[Request, Resolution]) -> list[Request]:
    """The guessed <zip.h> of a file that also includes "zip.h" of the project: it means a library's header."""
    guessed = [
        one for one, found in resolutions.items() if "/" not in one.spelling and found.via is Via.GUESS
    ]
    if not guessed:
        return []
    quoted = {found.targets for one, found in resolutions.items() if one.quoted}
    return [one for one in guessed if not one.quoted and resolutions[one].targets in quoted]


def _with_slashes(request: Request) -> Request:
    return request.respelled(request.spelling.replace("\\", "/")) if "\\" in request.spelling else request


def _hits(search: MultiSearch | None, includer: str, request: Request) -> list[SearchHit]:
    if search is None:
        return []
    if request.kind is EdgeKind.INCLUDE_NEXT:
        return search.hits_after(includer, request.spelling, request.quoted)
    return search.hits(request.spelling, request.quoted)


def may_generate_a_header(name: str) -> bool:
    return name.endswith(TEMPLATE_SUFFIXES + _GENERATOR_SUFFIXES)


def made_from(name: str) -> set[str]:
    """The names of the sources that a template, or a generator's input, is likely to become."""
    if suffix := max(filter(name.endswith, TEMPLATE_SUFFIXES), key=len, default=""):
        rest = name.removesuffix(suffix)
        return {rest, f"{rest}.h", re.sub(r"[-_](h|hpp)$", r".\1", rest)}
    if (without := re.sub(r"\.(?:in|cmake)(\.h\w*)$|(\.h)in$", r"\1\2", name)) != name:
        return {without}
    if name.endswith(_GENERATOR_SUFFIXES):
        return {form.format(one) for form in _GENERATED_FORMS for one in (stem(name), name)}
    return set()


def is_template(name: str) -> bool:
    """Whether the file becomes one source and no more. A generator's input may be read by other inputs."""
    return not name.endswith(_GENERATOR_SUFFIXES) and bool(made_from(name))


def is_probably_generated(table: FileTable, spelling: str) -> bool:
    name = name_of(spelling)
    templates = [name + suffix for suffix in TEMPLATE_SUFFIXES]
    generator_inputs = [stem(name) + suffix for suffix in _GENERATOR_SUFFIXES]
    return _GENERATED.search(spelling) is not None or any(map(table.named, templates + generator_inputs))

"""Chooses a header by its path suffix, when no search path says which one is meant.

Each file that fits a spelling implies an include root. A root serves the folder that owns it:
`lib/include` and `lib/src` serve `lib`. The includer takes the root of its nearest owner.
Only names are consulted, never other directives, so typing in one file cannot change another.
"""

import re
from collections.abc import Callable, Collection, Container
from functools import cached_property, lru_cache
from typing import NamedTuple

from includemap.cpp.standard_headers import LIBC, PLATFORM, STANDARD, SYSTEM_FOLDERS
from includemap.index.file_table import FileTable
from includemap.vfs.file_kinds import is_test_folder, stem
from includemap.vfs.paths import (
    ancestors,
    ends_with,
    folder_of,
    is_under,
    join,
    name_of,
    shared_depth,
    tail_of,
)

_INCLUDE_FOLDERS = frozenset({"include", "includes", "inc", "public", "headers", "api"})
_SOURCE_FOLDERS = frozenset({"src", "source", "sources"})
_IN_EVERY_PROJECT = re.compile(
    r"(?i)(?:auto)?(?:config|conf|version|revision|exports?|build_?info)\.h(?:pp|h|xx)?"
)
_OF_MOCKS = re.compile(r"(?i)(?:^|/)(?:mock|fake)s?(?:$|/)|(?:^|/)tests?/(?:.*/)?stubs?(?:$|/)")

_OWNER, _INCLUDE_FOLDER, _SOURCE_FOLDER = range(3)


def is_include_folder(folder: str) -> bool:
    return name_of(folder).lower() in _INCLUDE_FOLDERS


class _RootScope(NamedTuple):
    """Which files an include root serves, and its priority among the roots that serve them."""

    owner: str  # the folder whose files it serves
    rank: int  # lower is better: the owner itself, its include folder, its source folder, then deeper ones
    public: bool  # it is an include folder, or lies below one


@lru_cache(maxsize=65536)
def _scope_of(include_root: str, workspace: str | None) -> _RootScope:
    """`workspace` is None if the spelling names the workspace folder itself."""
    below = include_root[len(workspace) :].lower().split("/")[1:] if workspace else []
    if marks := [at for at, name in enumerate(below) if name in _INCLUDE_FOLDERS]:
        deeper = len(below) - 1 - marks[-1]
        owner = include_root.rsplit("/", deeper + 1)[0]
        return _RootScope(owner, _SOURCE_FOLDER + deeper if deeper else _INCLUDE_FOLDER, public=True)
    if below and below[-1] in _SOURCE_FOLDERS:
        return _RootScope(folder_of(include_root), _SOURCE_FOLDER, public=False)
    return _RootScope(include_root, _OWNER, public=False)


@lru_cache(maxsize=65536)
def _at_or_above(folder: str) -> tuple[str, ...]:
    return (folder, *ancestors(folder))


@lru_cache(maxsize=65536)
def _matches(predicate: Callable[[str], object], folder: str) -> bool:
    return bool(predicate(folder))


def _best_by_owner(scoped: list[tuple[_RootScope, str]]) -> dict[str, tuple[str, ...]]:
    ranked: dict[str, dict[int, set[str]]] = {}
    for scope, file in scoped:
        ranked.setdefault(scope.owner, {}).setdefault(scope.rank, set()).add(file)
    return {owner: tuple(sorted(by_rank[min(by_rank)])) for owner, by_rank in ranked.items()}


class Candidates:
    """The files that fit one spelling."""

    def __init__(
        self,
        tail: str,
        quoted: bool,
        fits: list[tuple[str, str]],
        files: FileTable,
        known_roots: Collection[str],
        is_unlikely: bool = False,
    ) -> None:
        # A build folder's copy of a header never competes with the original.
        fits = [fit for fit in fits if not files.is_ignored(fit[1])] or fits
        self._files = files
        self._bare = bare = "/" not in tail
        # Where the build makes the real header, a test's copy is no less likely than any other.
        self._keeps_tests = is_test_folder(stem(tail)) or tail.startswith("generated/")
        self._fits: list[tuple[str, str]] = []  # include root and file, for an includer in any folder
        # Below an include folder, and so meant to be spelled with more of their path.
        self._deep: set[str] = set()
        self._usual: set[str] = set()  # in the root or directly in an include folder
        is_platforms = not quoted and (tail in PLATFORM or tail.startswith(SYSTEM_FOLDERS))
        # Names that every project has say nothing about a file far from the includer.
        is_common = tail in LIBC or (bare and (tail in STANDARD or _IN_EVERY_PROJECT.fullmatch(tail)))
        scoped = []
        for include_root, file in fits:
            workspace = files.root_of(include_root)
            scope = _scope_of(include_root, workspace)
            is_deep, is_known = scope.rank > _SOURCE_FOLDER, include_root in known_roots
            usual = include_root == workspace or scope.rank == _INCLUDE_FOLDER
            if tail in PLATFORM and not quoted and not usual and stem(tail) not in name_of(include_root):
                continue
            if usual:
                self._usual.add(file)
            if is_deep and not is_known:
                self._deep.add(file)
            # `include/lib/x.h` is meant to be spelled `lib/x.h`, so it is no match for a bare `x.h`.
            if not (bare and is_deep):
                scoped.append((scope, file))
            is_near_only = is_common or (is_platforms and not bare and is_deep)
            if is_known or not is_near_only:
                self._fits.append((include_root, file))
            # A library's <name.h> is easily taken for the project's own wrapper of that library.
            is_unlikely |= bare and not (quoted or usual or is_known)
        self._scoped, self._quoted = scoped, quoted
        self._known = {file for include_root, file in self._fits if include_root in known_roots}
        self._all = tuple(sorted({file for _, file in self._fits}))
        self._has_alternatives = not len(self._all) == 1 == len(fits)
        self._is_unlikely = is_unlikely or (bare and not scoped)
        self._are_all_fits = len(self._fits) == len(fits)
        self._of_tests = {fit for fit in self._fits if self._lies_in(is_test_folder, fit[0])}

    @cached_property
    def _lookup_order(self) -> list[dict[str, tuple[str, ...]]]:
        """`<net/x.h>` means `include/net/x.h` and not `net/x.h`, even to a file inside `net`."""
        first = [] if self._quoted else [one for one in self._scoped if one[0].public]
        return [_best_by_owner(first), _best_by_owner(self._scoped)]

    def is_guess(self, folder: str, file: str) -> bool:
        """Whether the choice of this file for that folder may well be wrong."""
        if self._is_unlikely or not (self._of_tests and self._are_all_fits):
            return self._is_unlikely or self._has_alternatives
        return [one for _, one in self._usable_from(folder)] != [file]

    def needs_longer_spelling(self, file: str) -> bool:
        """Whether the spelling is a bare name, and the file is meant to be spelled with its folder."""
        return self._bare and file in self._deep

    def _lies_in(self, predicate: Callable[[str], object], folder: str) -> bool:
        """Tests the part of the folder that is inside the workspace."""
        return _matches(predicate, folder[len(self._files.root_of(folder) or folder) :])

    def _usable_from(self, folder: str) -> list[tuple[str, str]]:
        """The matches that a folder may use. Product code takes a test's file only as a last resort, and never a mock."""
        if not self._of_tests or self._keeps_tests or self._lies_in(is_test_folder, folder):
            return self._fits
        own = [fit for fit in self._fits if fit not in self._of_tests]
        return own or [fit for fit in self._fits if not self._lies_in(_OF_MOCKS.search, fit[0])]

    def serving(self, folder: str) -> tuple[str, ...]:
        """The files whose include root belongs to the nearest folder at or above this one."""
        for by_owner in self._lookup_order:
            for owner in _at_or_above(folder):
                if owner in by_owner:
                    return by_owner[owner]
        return ()

    def cache_key_for(self, folder: str) -> tuple[tuple[str, ...], bool]:
        """The best files, and whether the folder is among tests. No files if more than that decides the result."""
        best = self.serving(folder) if self._has_alternatives else self._all
        return best, bool(self._of_tests) and self._lies_in(is_test_folder, folder)

    def best_for(self, folder: str) -> tuple[str, ...]:
        """One file if it is clearly the best, several if nothing decides, none if none will do."""
        if self._has_alternatives and (serving := self.serving(folder)):
            return serving
        fits = self._usable_from(folder)
        if len(fits) < 2:
            return tuple(file for _, file in fits)
        depths = [(shared_depth(folder, include_root), file) for include_root, file in fits]
        deepest = max(depths)[0]
        near = {file for depth, file in depths if depth == deepest}
        if self._bare and near & self._usual:
            near -= self._deep
        # `include/lib` and `src/lib` belong to one library.
        names = set(folder.split("/")[deepest:]) - _INCLUDE_FOLDERS - _SOURCE_FOLDERS
        mirrored = {
            file
            for include_root, file in self._fits
            if name_of(include_root) in names
            and name_of(folder_of(include_root)) in _SOURCE_FOLDERS
            and folder_of(include_root) not in self._files.roots
        }
        for preferred in (near & self._known, near & mirrored):
            if len(preferred) == 1:
                return tuple(preferred)
        return tuple(sorted(near))


def _is_plain_root(folder: str, files: FileTable) -> bool:
    """Whether any file of the project may be taken to search this folder."""
    return is_include_folder(folder) or folder in files.roots


def _is_likely_root(folder: str, includer: str, quoted: bool, files: FileTable) -> bool:
    """Whether a folder's name or place suggests that it is on the includer's search path."""
    if _is_plain_root(folder, files):
        return True
    return is_under(includer, folder) and (quoted or name_of(folder) in _SOURCE_FOLDERS)


def may_mean_itself(includer: str, tail: str, quoted: bool, files: FileTable) -> bool:
    """Whether a file that spells its own name includes itself, and does not wrap a system header."""
    include_root = includer[: -len(tail) - 1]
    if not (includer.endswith(tail) and files.covers(include_root)):
        return "/" in tail and name_of(tail) == name_of(includer)  # spelled with the project's own name
    if _is_plain_root(include_root, files):
        return True
    # `<gtk/gtk.h>` in some `ui/gtk/gtk.h` is the library's header.
    usual = name_of(include_root) in _SOURCE_FOLDERS
    return tail.count("/") >= (1 if quoted or usual else 2)


def in_other_case(
    table: FileTable, includer: str, spelling: str, quoted: bool, searched: Container[str]
) -> str | None:
    """The one path that the spelling means if case is ignored. `searched` are the known search folders."""
    paths = table.named_in_any_case(name_of(spelling))
    if not paths or spelling in STANDARD or spelling in PLATFORM:
        return None
    tail, folder = tail_of(spelling), folder_of(includer)
    others = [path for path in paths if ends_with(path.lower(), tail.lower()) and not ends_with(path, tail)]
    chosen = [path for path in others if quoted and path.lower() == join(folder, spelling).lower()]
    if others and not chosen and spelling == tail:
        fits = [(path[: -len(tail) - 1], path) for path in others]
        chosen = [path for include_root, path in fits if include_root in searched]
        if not chosen:
            fits = [fit for fit in fits if _is_likely_root(fit[0], includer, quoted, table)]
            candidates = Candidates(tail, quoted, fits, table, ())
            # A bare name that differs in case is too weak a clue for a file far away.
            chosen = list(candidates.best_for(folder) if "/" in tail else candidates.serving(folder))
    return chosen[0] if len(chosen) == 1 and chosen[0] != includer and spelling.endswith(tail) else None

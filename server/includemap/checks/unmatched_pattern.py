"""unmatched-pattern: a rule's pattern matches no file, so the rule does less than it says."""

import difflib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from includemap.checks.finding import Finding, Place
from includemap.config.globs import Globs, PathIndex
from includemap.config.rules import Rule
from includemap.config.settings import Root
from includemap.cpp.standard_headers import PLATFORM, STANDARD
from includemap.index.inclusion import is_documented, path_of
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_source, stem
from includemap.vfs.paths import ends_with, folder_of, is_under, name_of

_SHORTEST_NAME = 4  # shorter names of different things often differ by one letter
# Paths are often written in these ways, but a pattern that has one matches nothing.
_LEADING_DOTS = re.compile(r"^(?:\.\.?/)+")
_BACKSLASH = re.compile(r"\\+(?=\w|$)")
_AS_IN_AN_INCLUDE = re.compile(r'[<"](.+)[>"]')


def check(index: Index, root: Root) -> Iterator[Finding]:
    if not index.whole or not (index.workspace.table.folders or index.docs.files):
        return
    paths = _ProjectPaths(index, root)
    for rule in root.settings.rules:
        for key, pattern in _patterns(rule):
            if paths.matches_a_file(pattern):
                continue
            meant = paths.correction(pattern)
            if key == "to" and _may_forbid_a_library(paths, pattern, meant):
                continue
            advice = f'Did you mean "{meant}"?' if meant else "Correct or remove it."
            message = f'In the rule "{rule.name}", {key} has the pattern "{pattern}", which matches no file. {advice}'
            place = Place(root.settings_path, rule.pattern_lines.get(pattern, rule.line))
            # With nothing allowed, the rule is stricter and not weaker.
            yield Finding(place, message, f"{rule.name}: {pattern}", is_hint=key == "allowed")


def _may_forbid_a_library(paths: "_ProjectPaths", pattern: str, correction: str) -> bool:
    """A `to` pattern may name a library. It then rightly matches nothing while the rule is kept."""
    if pattern in STANDARD or pattern in PLATFORM:
        return True
    is_of_project = correction or pattern.startswith("/") or paths.is_in_project_folder(pattern)
    return not is_of_project or paths.matches_a_library(pattern)


def _patterns(rule: Rule) -> Iterator[tuple[str, str]]:
    groups = {
        "from": [rule.includers],
        "to": [rule.forbidden],
        "private": [rule.private],
        "allowed": [rule.allowed],
        "layers": list(rule.layers),
        "acyclic": list(rule.acyclic),
    }
    for key, own in groups.items():
        yield from ((key, one) for globs in own for one in globs.patterns if not one.startswith("!"))


class _ProjectPaths:
    """The paths of a root's files, with those that only the docs or git know."""

    def __init__(self, index: Index, root: Root) -> None:
        self._index = index
        self._root = root
        self._names: dict[str, list[str]] = {}

    def matches_a_file(self, pattern: str) -> bool:
        globs = Globs((pattern,))
        # A pattern may name a submodule that is not checked out, or anything inside one.
        unseen = self._index.workspace.ownership.empty_submodules
        return any(self._files.matching(globs)) or any(
            globs.matches(f"{one}/") or is_under(pattern.lstrip("/"), one) for one in self._relative(unseen)
        )

    def matches_a_library(self, pattern: str) -> bool:
        """Whether it matches the spelling of a header outside the workspace."""
        return any(self._spellings.matching(Globs((pattern,))))

    def is_in_project_folder(self, pattern: str) -> bool:
        """Whether it looks into a folder of the project, and no library has a folder of that name."""
        folder = folder_of(pattern.rstrip("/*"))
        return bool(folder) and bool(self._names_in(folder)) and not self.matches_a_library(f"/{folder}/")

    def correction(self, pattern: str) -> str:
        """The pattern that was probably meant. Empty if no similar one matches a file."""
        if delimited := _AS_IN_AN_INCLUDE.fullmatch(pattern):
            return delimited[1]
        plain = _LEADING_DOTS.sub("", _BACKSLASH.sub("/", pattern))
        if plain != pattern:
            return plain if plain and self.matches_a_file(plain) else self.correction(plain)
        written = pattern.rstrip("*").strip("/")
        if "/" not in pattern:
            if not is_source(pattern):
                return ""
            names = (name for name in self._file_names if name[0] == written[0])
            return min((name for name in names if _is_typing_error(written, name)), default="")
        # A rule takes the path from the root, and not the spelling of an include.
        longer = (one for one in self._files.matching(Globs((f"**/{written}",))) if ends_with(one, written))
        # Only for a whole path: `GL/` beside the project's `gl/` is more likely a library.
        other_case = (path for path in self._paths if path.lower() == written.lower())
        meant = min(longer, default="") or min(other_case, default="") or self._nearest(written)
        corrected = pattern.replace(written, meant, 1)
        return corrected if meant and self.matches_a_file(corrected) else ""

    def _nearest(self, path: str) -> str:
        """The path with each name that does not exist replaced by the closest in its folder."""
        found = ""
        for name in path.split("/"):
            names = self._names_in(found)
            if name not in names:
                swapped = [one for one in names if sorted(one) == sorted(name)]
                name = next(iter(swapped or difflib.get_close_matches(name, names, 1, 0.75)), name)
            found = f"{found}/{name}".lstrip("/")
        return found

    def _names_in(self, folder: str) -> list[str]:
        if folder not in self._names:
            start = f"{folder}/" if folder else ""
            below = (path[len(start) :] for path in self._paths if path.startswith(start))
            self._names[folder] = sorted({path.partition("/")[0] for path in below})
        return self._names[folder]

    def _relative(self, paths: Iterable[str]) -> list[str]:
        inside = f"{self._root.path}/"
        return [path[len(inside) :] for path in paths if path.startswith(inside)]

    @cached_property
    def _paths(self) -> list[str]:
        workspace = self._index.workspace
        documented = [path_of(file) for file in workspace.docs.files if is_documented(file)]
        return (
            self._relative(workspace.table.files)
            + self._relative(workspace.ownership.sparse_files)
            + documented
        )

    @cached_property
    def _file_names(self) -> set[str]:
        return set(map(name_of, self._paths))

    @cached_property
    def _files(self) -> PathIndex:
        return PathIndex(self._paths)

    @cached_property
    def _spellings(self) -> PathIndex:
        resolutions = self._index.derived.resolutions.values()
        spellings = {
            request.spelling for own in resolutions for request, found in own.items() if not found.targets
        }
        return PathIndex(spellings)


def _is_typing_error(written: str, name: str) -> bool:
    """Whether two letters are swapped, or one is left out, added or changed.

    Digits, letter case and the extension do not count: a wrapper often differs from its library in just those.
    """
    if abs(len(written) - len(name)) > 1 or len(stem(name)) < _SHORTEST_NAME:
        return False
    written_letters, letters = ("".join(filter(str.isalpha, one.lower())) for one in (written, name))
    if stem(written) == stem(name) or written_letters == letters:
        return False
    start = next((at for at, (one, other) in enumerate(zip(written, name, strict=False)) if one != other), 0)
    ours, theirs = written[start:], name[start:]
    is_swap = ours[:2] == theirs[1::-1] and ours[2:] == theirs[2:]
    return is_swap or ours[1:] in (theirs, theirs[1:]) or ours == theirs[1:]

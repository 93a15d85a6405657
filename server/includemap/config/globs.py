"""Patterns in the settings. They are written as in `.gitignore`, relative to the root."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from includemap.vfs.paths import ancestors

if TYPE_CHECKING:
    import pathspec

_WILDCARD = re.compile(r"\[.*\]|[*?\\/]")
_FEW_SEARCHES = 50  # these cost less than indexing the paths by their names


@dataclass(frozen=True)
class Globs:
    patterns: tuple[str, ...] = ()
    _verdicts: dict[str, bool | None] = field(default_factory=dict, init=False, compare=False, repr=False)

    @staticmethod
    def checked(patterns: Iterable[str]) -> "Globs":
        """Raises ValueError for a pattern that is not valid."""
        globs = Globs(tuple(patterns))
        try:
            globs.matches("probe")
        except re.error as error:
            raise ValueError(error) from error
        return globs

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __str__(self) -> str:
        return ", ".join(self.patterns)

    def __reduce__(self) -> tuple[object, ...]:
        return Globs, (self.patterns,)

    def verdict(self, path: str) -> bool | None:
        """By the last pattern that matches: True, or False if it begins with `!`. None if none matches."""
        if not self.patterns:
            return None
        key = path.rpartition("/")[0] if self._is_about_folders and not path.endswith("/") else path
        if key not in self._verdicts:
            self._verdicts[key] = self._spec.check_file(path).include
        return self._verdicts[key]

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))

    def pattern_for(self, path: str) -> str:
        """The pattern that makes a path match."""
        return self.patterns[self._spec.check_file(path).index or 0]

    def outermost(self, folder: str) -> str:
        """The outermost ancestor of a folder that matches, or else the folder itself."""
        return next((one for one in [*ancestors(folder)][::-1] if self.matches(f"{one}/")), folder)

    @cached_property
    def _is_about_folders(self) -> bool:
        """Whether all the files of a folder get one verdict."""
        return all(pattern.endswith(("/", "/*", "/**")) for pattern in self.patterns)

    @cached_property
    def _spec(self) -> "pathspec.GitIgnoreSpec":
        import pathspec

        return pathspec.GitIgnoreSpec.from_lines(self.patterns)


class PathIndex:
    """Finds the paths that patterns match, without trying each pattern on every path."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._searches = 0

    def matching(self, globs: Globs) -> Iterator[str]:
        """A path may come more than once."""
        for pattern in globs.patterns:
            if not pattern.startswith("!"):
                yield from filter(globs.matches, self._candidates(pattern.strip()))

    def _candidates(self, pattern: str) -> Iterable[str]:
        """The paths that could match: a match must contain every literal part of the pattern."""
        self._searches += 1
        names = [name for name in pattern.split("/") if name and not _WILDCARD.search(name)]
        if names and self._searches > _FEW_SEARCHES:
            return min((self._by_name.get(name, []) for name in names), key=len)
        longest = max(_WILDCARD.split(pattern), key=len)
        return (path for path in self._paths if longest in path)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self._paths:
            for name in set(path.split("/")):
                by_name.setdefault(name, []).append(path)
        return by_name

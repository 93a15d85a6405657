"""Patterns in the settings. They are written as in `.gitignore`, relative to the root."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from includemap.base.paths import ancestors

if TYPE_CHECKING:
    import pathspec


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
        """False if a `!` pattern has the last word, and None if no pattern matches."""
        if not self.patterns:
            return None
        key = path.rpartition("/")[0] if self._is_about_folders and not path.endswith("/") else path
        if key not in self._verdicts:
            self._verdicts[key] = self._spec.check_file(path).include
        return self._verdicts[key]

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))

    def naming(self, path: str) -> str:
        """The pattern that has the last word on a path that matches."""
        return self.patterns[self._spec.check_file(path).index or 0]

    def outermost(self, folder: str) -> str:
        """The highest folder that matches, on the way down to this one. Itself if none does."""
        return next((one for one in [*ancestors(folder)][::-1] if self.matches(f"{one}/")), folder)

    @cached_property
    def _is_about_folders(self) -> bool:
        """Whether all the files of a folder get one verdict."""
        return all(pattern.endswith(("/", "/*", "/**")) for pattern in self.patterns)

    @cached_property
    def _spec(self) -> "pathspec.GitIgnoreSpec":
        import pathspec

        return pathspec.GitIgnoreSpec.from_lines(self.patterns)

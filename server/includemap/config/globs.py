"""Patterns in the settings. They are written as in `.gitignore`, relative to the root."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pathspec


@dataclass(frozen=True)
class Globs:
    patterns: tuple[str, ...] = ()
    _verdicts: dict[str, bool | None] = field(default_factory=dict, init=False, compare=False, repr=False)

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
        if path not in self._verdicts:
            self._verdicts[path] = self._spec.check_file(path).include
        return self._verdicts[path]

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))

    @cached_property
    def _spec(self) -> "pathspec.GitIgnoreSpec":
        import pathspec

        return pathspec.GitIgnoreSpec.from_lines(self.patterns)

"""What a repository says of its files: which are vendored or generated, and which are not checked out."""

from dataclasses import dataclass
from typing import NamedTuple

from includemap.base.paths import is_under
from includemap.config.globs import Globs


class Attribute(NamedTuple):
    """The patterns to which one `.gitattributes` gives an attribute, or with `!` denies it."""

    folder: str  # ends in `/`
    patterns: Globs


@dataclass(frozen=True)
class Ownership:
    borrowed: tuple[str, ...] = ()  # submodules, and folders under another's licence; each ends in `/`
    vendored: tuple[Attribute, ...] = ()  # innermost first
    generated: tuple[Attribute, ...] = ()
    sparse_files: frozenset[str] = frozenset()  # git tracks them, and a sparse checkout leaves them out
    empty_submodules: tuple[str, ...] = ()  # not initialised

    def is_not_checked_out(self, path: str) -> bool:
        return path in self.sparse_files or any(is_under(path, one) for one in self.empty_submodules)


def verdict_of(attributes: tuple[Attribute, ...], file: str) -> bool | None:
    for folder, patterns in attributes:
        if file.startswith(folder) and (verdict := patterns.verdict(file[len(folder) :])) is not None:
            return verdict
    return None

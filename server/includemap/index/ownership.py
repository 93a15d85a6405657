"""What a repository itself says of whose its files are, apart from the names of its folders."""

from dataclasses import dataclass
from typing import NamedTuple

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


def verdict_of(attributes: tuple[Attribute, ...], file: str) -> bool | None:
    for folder, patterns in attributes:
        if file.startswith(folder) and (verdict := patterns.verdict(file[len(folder) :])) is not None:
            return verdict
    return None

"""All that decides which file a spelling means, apart from which files there are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.paths import is_under
from includemap.resolve.builds import Builds


class DocLink(NamedTuple):
    spelling: str  # empty if only a graph shows the edge
    file: str
    path: str  # the file's, as the docs or the workspace give it


@dataclass(frozen=True)
class DocLinks:
    """What the docs add to resolution."""

    linked: Mapping[str, tuple[DocLink, ...]] = field(default_factory=dict)  # by includer
    deleted: frozenset[str] = frozenset()  # linked files that the workspace has lost
    include_roots: frozenset[str] = frozenset()
    absent: Mapping[str, list[DocLink]] = field(default_factory=dict)  # not checked out; by base name
    own_folders: frozenset[str] = frozenset()  # as includes spell them, such as `lib/core`


@dataclass(frozen=True)
class SearchRules:
    builds: Builds = field(default_factory=Builds)
    include_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by root, innermost first
    docs: DocLinks = field(default_factory=DocLinks)
    # By root: `lib`, if its a.h is spelled lib/a.h.
    own_names: Mapping[str, str] = field(default_factory=dict)

    def root_with_paths(self, file: str) -> str | None:
        """The innermost root around a file that sets `include_paths`."""
        return next((root for root in self.include_paths if is_under(file, root)), None)

    def include_paths_of(self, file: str) -> tuple[str, ...]:
        root = self.root_with_paths(file)
        return self.include_paths[root] if root else ()

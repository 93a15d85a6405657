"""The indexes of one workspace before and after a change."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from includemap.index.snapshot import Index


@dataclass(frozen=True, eq=False)
class IndexPair:
    before: Index
    after: Index
    paths: Set[str]  # those whose contents may differ
    renames: Mapping[str, str]  # from old path to new

    def new_name(self, file: str) -> str:
        return self.renames.get(file, file)

    @cached_property
    def old_names(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}

    @cached_property
    def touched(self) -> set[str]:
        """The files that only one index has, or that differ in their scan or in what their includes mean."""
        old, new = self.before.derived.resolutions, self.after.derived.resolutions
        old_scans, new_scans = self.before.scans, self.after.scans
        touched = self.before.graph.includes.keys() ^ self.after.graph.includes.keys()
        touched.update(file for file in self.paths if old_scans.get(file) != new_scans.get(file))
        if old is not new:
            old = dict(old.items())
            touched.update(
                file for file, own in new.items() if own is not old.get(file) and own != old.get(file)
            )
        return touched

"""How an include is shown in a row."""

from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


def target_of(index: Index, inclusion: Inclusion) -> str:
    return index.label(inclusion.targets[0]) if inclusion.targets else inclusion.spelling


def when(inclusion: Inclusion | None) -> str:
    return f"  [if {inclusion.condition}]" if inclusion and inclusion.condition else ""

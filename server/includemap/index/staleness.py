"""Compares a file's includes with the docs. An include is new only if the docs have the file's complete list."""

from typing import NamedTuple

from includemap.cpp.scan import EdgeKind, Form
from includemap.index.documentation import Documentation, DocumentedInclude
from includemap.index.inclusion import Inclusion, is_documented, path_of
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.paths import ends_with, name_of, tail_of

_SAMPLE = 100  # files
# Docs are outdated when they are wrong about this many files, and those are this share of all.
_MANY, _LARGE_SHARE = 20, 0.2


class Outdated(NamedTuple):
    share: float  # of the documented sources, those whose includes have changed
    first: str  # one of them


class Staleness(NamedTuple):
    added: list[Inclusion]  # in the source, and not in the docs' complete list
    removed: list[DocumentedInclude]  # in the docs, and not in the source


def may_be_same(docs: Documentation, documented: DocumentedInclude, spelling: str) -> bool:
    """Whether a spelling or a path could mean the file of a documented include."""
    tail = tail_of(spelling).lower()
    names = (docs.files[documented.target].path if documented.target else "", documented.spelling)
    return any(
        ends_with(other, tail) or ends_with(tail, other)
        for name in names
        if name and (other := tail_of(name).lower())
    )


def staleness(index: Index, file: str) -> Staleness:
    documented, scan = index.docs.files.get(file), index.scans.get(file)
    if not documented or not scan or scan.problem or scan.differs_for_doxygen:
        return Staleness([], [])
    written = [inclusion for inclusion in index.inclusions(file) if inclusion.directive]

    def agree(inclusion: Inclusion, include: DocumentedInclude) -> bool:
        if include.target in inclusion.targets or may_be_same(index.docs, include, inclusion.spelling):
            return True
        # Where either side lacks the file, a shared name is all that can be compared.
        located = inclusion.targets and include.target and not is_documented(include.target)
        name = name_of(include.spelling or path_of(include.target))
        return not located and not include.spelling and name == name_of(inclusion.spelling)

    added = [
        inclusion
        for inclusion in written
        if documented.complete
        and (directive := inclusion.directive)
        # Doxygen passes over #include_next, and by default over macro operands.
        and directive.literal
        and inclusion.kind is not EdgeKind.INCLUDE_NEXT
        and not directive.condition
        and not any(agree(inclusion, include) for include in documented.includes)
    ]
    if any(request.form is Form.COMPUTED for request in scan.requests()):
        return Staleness(added, [])
    removed = [include for include in documented.includes if not any(agree(one, include) for one in written)]
    return Staleness(added, removed)


def outdated(index: Index) -> Outdated | None:
    """None unless the docs are so old that a finding for each include would be noise."""
    files = sorted(file for file in index.docs.files if file in index.scans and index.is_first_party(file))
    sample = [file for file in files[:: len(files) // _SAMPLE + 1] if is_maintained(index, file)]
    stale = [file for file in sample if any(staleness(index, file))]
    share = len(stale) / len(sample) if sample else 0
    return Outdated(share, stale[0]) if share >= _LARGE_SHARE and share * len(files) >= _MANY else None

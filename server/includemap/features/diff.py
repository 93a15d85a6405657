"""Includes added and removed: between the docs and the sources, or between two doc sets.

A graph may be cut short, so an include counts as absent only from a source or from a complete list.
"""

from typing import NamedTuple

from includemap.index.cycles import Edge, cycles_through
from includemap.index.documentation import Documentation, DocumentedInclude
from includemap.index.inclusion import is_documented
from includemap.index.snapshot import Index
from includemap.index.staleness import may_be_same, staleness
from includemap.vfs.messages import printable
from includemap.vfs.paths import common_folder, ends_with, name_of


class Diff(NamedTuple):
    added: list[Edge]
    removed: list[Edge]
    new_cycles: list[list[str]]
    not_compared: int  # files on both sides for which the docs have no complete list of includes


def _name(index: Index, include: DocumentedInclude) -> str:
    return index.label(include.target) if include.target else printable(include.spelling)


def diff_with_sources(index: Index) -> Diff:
    added, removed, new_edges = [], [], []
    for file, documented in index.docs.files.items():
        stale = staleness(index, file)
        gone = documented.includes if file in index.docs.deleted else stale.removed
        removed += [(index.label(file), _name(index, include)) for include in gone]
        for inclusion in stale.added:
            targets = inclusion.targets
            new_edges += [(file, target) for target in targets]
            added += [
                (index.label(file), _name(index, DocumentedInclude(one, inclusion.spelling)))
                for one in targets or [""]
            ]
    unlisted = sum(
        not documented.complete for file, documented in index.docs.files.items() if file in index.scans
    )
    return Diff(sorted(set(added)), sorted(set(removed)), _cycles(index, new_edges), unlisted)


def diff_doc_sets(old: Index, new: Index) -> Diff:
    added, removed, new_edges, unlisted = [], [], [], 0
    for before, after in _same_files(old.docs, new.docs):
        unlisted += not (old.docs.files[before].complete and new.docs.files[after].complete)
        removed += [
            (old.label(before), _name(old, one)) for one in _lacking(old.docs, before, new.docs, after)
        ]
        for include in _lacking(new.docs, after, old.docs, before):
            added.append((new.label(after), _name(new, include)))
            new_edges.append((after, include.target))
    return Diff(sorted(set(added)), sorted(set(removed)), _cycles(new, new_edges), unlisted)


def _lacking(
    ours: Documentation, file: str, theirs: Documentation, counterpart: str
) -> list[DocumentedInclude]:
    """The includes of `file` that `counterpart`, the same file in the other doc set, surely lacks."""
    if not theirs.files[counterpart].complete:
        return []

    def is_same(include: DocumentedInclude, other: DocumentedInclude) -> bool:
        if include.target and include.target == other.target:
            return True
        return may_be_same(theirs, other, include.spelling or name_of(ours.files[include.target].path))

    others = theirs.files[counterpart].includes
    return [
        include
        for include in ours.files[file].includes
        if not any(is_same(include, other) for other in others)
    ]


def _same_files(old: Documentation, new: Documentation) -> list[Edge]:
    """Pairs the files of two doc sets, whose paths may begin with different folders."""
    ours, theirs = _without_common_folder(old), _without_common_folder(new)
    by_name: dict[str, list[str]] = {}
    for file in theirs:
        by_name.setdefault(name_of(theirs[file]), []).append(file)
    pairs = []
    for file, path in ours.items():
        same_name = by_name.get(name_of(path), [])
        matches = [file] if file in theirs else [other for other in same_name if theirs[other] == path]
        matches = matches or [
            other
            for other in same_name
            if other not in ours and (ends_with(path, theirs[other]) or ends_with(theirs[other], path))
        ]
        if len(matches) == 1:
            pairs.append((file, matches[0]))
    return pairs


def _without_common_folder(docs: Documentation) -> dict[str, str]:
    paths = {file: documented.path for file, documented in docs.files.items()}
    common = common_folder([path for file, path in paths.items() if "/" in path and is_documented(file)])
    return {file: path.removeprefix(common) for file, path in paths.items()}


def _cycles(index: Index, new_edges: list[Edge]) -> list[list[str]]:
    """The cycles that an added include closes, each once."""
    if not new_edges:
        return []
    edges = [(file, target) for file, targets in index.graph.edges.forward.items() for target in targets]
    cycles = {
        frozenset(cycle): cycle for _, cycle in sorted(cycles_through(edges, new_edges).items(), reverse=True)
    }
    return sorted([index.label(file) for file in cycle] for cycle in cycles.values())

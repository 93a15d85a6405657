"""Chooses among releases of the Doxygen docs, and merges the chosen ones under the workspace's file names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from includemap.cpp.scan import EdgeKind
from includemap.doxygen.placement import IncludedNames, Placement
from includemap.doxygen.records import DocFile, DocSet, ForeignKey, Key
from includemap.index.inclusion import Evidence, Inclusion, documented_file, is_documented, path_of
from includemap.index.resolution import DocLink, DocLinks, Outcome, Resolution, Via
from includemap.vfs.containers import Caching
from includemap.vfs.file_source import FileSource, Stamp
from includemap.vfs.paths import folder_of, is_under, name_of, tail_of

_OLD = re.compile(r"(?i)(?<![a-z])(?:old|bak|backup|prev|previous|archive|legacy)(?![a-z])")
_NEW = re.compile(r"(?i)(?<![a-z])(?:latest|current|new)(?![a-z])")
_UNLINKED = Resolution(Outcome.EXTERNAL, Via.DOCS)
_OWN_PER_OTHER = 4  # a prefix is the project's if so many of its includes are found here for each that is not


@dataclass
class PlacedSet:
    docs: DocSet
    placement: Placement
    root: str
    used: bool = True
    why: str = ""  # empty unless it is one of several releases


def choose_releases(
    source: FileSource, sets: list[PlacedSet], wanted: Collection[str], spelled: IncludedNames
) -> None:
    """Of sets that document mostly the same files, marks one as used. `wanted` are folders that the user chose."""
    documented = {id(one): _documented_files(one) for one in sets}

    def overlap(one: PlacedSet, other: PlacedSet) -> bool:
        ours, theirs = documented[id(one)], documented[id(other)]
        return one is not other and 2 * len(ours & theirs) > min(len(ours), len(theirs))

    overlapping = [one for one in sets if any(overlap(one, other) for other in sets)]
    scores = {
        id(one): (any(is_under(one.docs.folder, folder) for folder in wanted), _agreement(one, spelled))
        for one in overlapping
    }
    winners: list[PlacedSet] = []
    for one in sorted(
        overlapping,
        key=lambda one: (scores[id(one)], _recency(one, source.stamp(one.docs.folder))),
        reverse=True,
    ):
        if any(overlap(one, winner) for winner in winners):
            one.used, one.why = False, "another release of the same files is in use"
            continue
        winners.append(one)
        chosen, agreement = scores[id(one)]
        rivals = [scores[id(other)][1] for other in overlapping if overlap(one, other)]
        if chosen:
            one.why = "you chose it"
        else:
            one.why = "agrees best with the sources" if agreement > max(rivals) else "newest"


def _documented_files(one: PlacedSet) -> set[str]:
    """A file with no match in the workspace counts by its base name, since paths differ between machines."""
    placed = one.placement.matched
    return {placed.get(key) or name_of(file.path) for key, file in one.docs.files.items() if file.exact}


def _agreement(one: PlacedSet, spelled: IncludedNames) -> int:
    """Includes that the sources confirm, less those that they contradict."""
    files, score = one.docs.files, -len(one.placement.lost)
    for key, path in one.placement.matched.items():
        documented = {
            name_of(one.docs.path_of(include) or include.spelling) for include in files[key].includes
        }
        live = set(spelled(path))
        score += len(documented & live) - len(documented - live - {""})
    return score


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", text)]


def _recency(one: PlacedSet, stamp: Stamp | None) -> tuple[object, ...]:
    """A sort key. A checkout gives every file the same time, so version numbers and folder names come first."""
    folder = one.docs.folder.removeprefix(one.root)
    minute = stamp.modified // 60_000_000_000 if stamp else 0
    standing = bool(_NEW.search(folder)) - bool(_OLD.search(folder))
    doxygen = [] if " " in one.docs.doxygen else _numbers(one.docs.doxygen)
    return (
        _numbers(one.docs.release),
        standing,
        _numbers(folder),
        doxygen,
        minute,
        len(one.docs.files),
        folder,
    )


class DocumentedInclude(NamedTuple):
    target: str  # a file of the index; empty if Doxygen did not link it
    spelling: str  # empty if only a graph shows the edge


@dataclass(slots=True)
class Documented:
    path: str  # real, or else the fullest that the docs give
    brief: str = ""
    page: str = ""
    includes: list[DocumentedInclude] = field(default_factory=list)
    complete: bool = False
    reaches: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Documentation(Caching):
    sets: tuple[PlacedSet, ...] = field(default=(), compare=False)
    files: dict[str, Documented] = field(default_factory=dict)
    lost: frozenset[str] = frozenset()  # documented, and no part of the workspace any more
    deleted: frozenset[str] = frozenset()  # those of `lost` whose former path is known

    @cached_property
    def with_unknown_routes(self) -> frozenset[str]:
        """The files that are known to reach another, but not by which includes."""
        return frozenset(file for file, documented in self.files.items() if documented.reaches)

    def inclusions(self, file: str) -> list[Inclusion]:
        resolved = (
            (spelling, Resolution(Outcome.FOUND, Via.DOCS, (target,)) if target else _UNLINKED)
            for target, spelling in (self.files[file].includes if file in self.files else ())
            if target not in self.lost
        )
        return [
            Inclusion(file, text, EdgeKind.INCLUDE, Evidence.DOCS, None, found) for text, found in resolved
        ]

    def links(self) -> DocLinks:
        linked = {}
        include_roots = set()
        absent: dict[str, list[DocLink]] = {}
        for file, documented in self.files.items():
            if not is_documented(file):
                linked[file] = tuple(
                    DocLink(text, target, self.files[target].path)
                    for target, text in documented.includes
                    if target and (target not in self.lost or target in self.deleted)
                )
            elif file not in self.lost and "/" in documented.path:
                absent.setdefault(name_of(documented.path), []).append(DocLink("", file, documented.path))
        for link in {link for links in linked.values() for link in links}:
            if link.spelling and link.file.endswith(suffix := f"/{tail_of(link.spelling)}"):
                include_roots.add(link.file.removesuffix(suffix))
        return DocLinks(linked, self.deleted, frozenset(include_roots), absent, self._own_folders())

    def _own_folders(self) -> frozenset[str]:
        """The include prefixes that belong to the project. In one Boost library, `boost/` does not."""
        includes = {one for file in self.files.values() for one in file.includes if "/" in one.spelling}
        here = {text for target, text in includes if target and not is_documented(target)}
        elsewhere = {text for _, text in includes} - here
        own, others = (Counter(text.partition("/")[0] for text in texts) for texts in (here, elsewhere))
        names = {
            name for name in own if name[:1] != "." and own[name] >= _OWN_PER_OTHER * max(1, others[name])
        }
        return frozenset(folder_of(text) for text in here if text.partition("/")[0] in names)


def join_sets(sets: Iterable[PlacedSet], beside_sources: bool) -> Documentation:
    sets = tuple(sets)
    used = [one for one in sets if one.used]
    all_sets = [_files_by_key(one) for one in used]
    files: dict[str, Documented] = {}
    lost, deleted = set(), set()
    for one, own in zip(used, all_sets, strict=True):
        for key, described in one.docs.files.items():
            file = own[key]
            _add(files.setdefault(file, Documented(path_of(file))), described, own, all_sets)
            if beside_sources and key in one.placement.lost:
                lost.add(file)
                if key in one.placement.expected:
                    deleted.add(file)
    return Documentation(sets, files, frozenset(lost), frozenset(deleted))


def _add(joined: Documented, described: DocFile, own: dict[str, str], all_sets: list[dict[str, str]]) -> None:
    joined.brief, joined.page = joined.brief or described.brief, joined.page or described.page
    joined.reaches += [own[reached] for reached in described.reaches]
    if not joined.complete:
        listed = (DocumentedInclude(_target(key, own, all_sets), text) for key, text in described.includes)
        includes = [include for include in listed if include.target or include.spelling]
        joined.includes = includes if described.complete else list(dict.fromkeys(joined.includes + includes))
        joined.complete = described.complete


def _files_by_key(one: PlacedSet) -> dict[str, str]:
    matched, expected, _ = one.placement
    return {
        key: matched.get(key)
        or documented_file(expected[key].removeprefix(f"{one.root}/") if key in expected else file.path)
        for key, file in one.docs.files.items()
    }


def _target(key: Key, own: dict[str, str], all_sets: list[dict[str, str]]) -> str:
    if not isinstance(key, ForeignKey):
        return own.get(key, "")
    holders = [other[key.key] for other in all_sets if other is not own and key.key in other]
    return holders[0] if len(holders) == 1 else ""

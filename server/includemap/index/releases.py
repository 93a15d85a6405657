"""Sorts doc sets into components, which are joined, and releases of one, of which one is used."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from includemap.base.file_source import FileSource, Stamp
from includemap.base.paths import is_under, name_of
from includemap.doxygen.doc_set import DocSet
from includemap.doxygen.placement import Placement, Spelled

_OLD = re.compile(r"(?i)(?<![a-z])(?:old|bak|backup|prev|previous|archive|legacy)(?![a-z])")
_NEW = re.compile(r"(?i)(?<![a-z])(?:latest|current|new)(?![a-z])")


@dataclass
class PlacedSet:
    docs: DocSet
    placement: Placement
    root: str
    used: bool = True
    why: str = ""  # empty unless it is one of several releases


def choose_releases(
    source: FileSource, sets: list[PlacedSet], wanted: Collection[str], spelled: Spelled
) -> None:
    """Marks the sets to use. `wanted` are folders that the user chose."""
    subjects = {id(one): _subjects(one) for one in sets}

    def are_rivals(one: PlacedSet, other: PlacedSet) -> bool:
        ours, theirs = subjects[id(one)], subjects[id(other)]
        return one is not other and 2 * len(ours & theirs) > min(len(ours), len(theirs))

    contested = [one for one in sets if any(are_rivals(one, other) for other in sets)]
    merits = {
        id(one): (any(is_under(one.docs.folder, folder) for folder in wanted), _agreement(one, spelled))
        for one in contested
    }
    winners: list[PlacedSet] = []
    for one in sorted(
        contested,
        key=lambda one: (merits[id(one)], _recency(one, source.stamp(one.docs.folder))),
        reverse=True,
    ):
        if any(are_rivals(one, winner) for winner in winners):
            one.used, one.why = False, "another release of the same files is in use"
            continue
        winners.append(one)
        chosen, agreement = merits[id(one)]
        rivals = [merits[id(other)][1] for other in contested if are_rivals(one, other)]
        if chosen:
            one.why = "you chose it"
        else:
            one.why = "agrees best with the sources" if agreement > max(rivals) else "newest"


def _subjects(one: PlacedSet) -> set[str]:
    """The files that a set is about. Without a match, machines share nothing but a file's name."""
    placed = one.placement.matched
    return {placed.get(key) or name_of(file.path) for key, file in one.docs.files.items() if file.exact}


def _agreement(one: PlacedSet, spelled: Spelled) -> int:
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
    """A checkout gives every file the same age, so what the docs say of themselves comes first."""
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

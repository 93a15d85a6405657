"""The doc sets in use, joined and put in the workspace's names."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from includemap.base.paths import name_of, tail_of
from includemap.doxygen.doc_set import DocInclude
from includemap.doxygen.records import FOREIGN
from includemap.index.releases import PlacedSet
from includemap.resolve.resolver import DocLinks

# Begins the identity of a file that only the docs know. No real path does.
DOCUMENTED = "doc:"


@dataclass(slots=True)
class Documented:
    path: str  # real, or else the fullest that the docs give
    brief: str = ""
    page: str = ""
    includes: list[DocInclude] = field(default_factory=list)  # each target is an identity, or empty
    complete: bool = False
    reaches: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Documentation:
    sets: tuple[PlacedSet, ...] = field(default=(), compare=False)
    files: dict[str, Documented] = field(default_factory=dict)
    lost: frozenset[str] = frozenset()  # documented, and no part of the workspace any more
    deleted: frozenset[str] = frozenset()  # those of `lost` whose place is known to be empty

    def links(self) -> DocLinks:
        linked = {}
        include_roots = set()
        absent: dict[str, list[tuple[str, str]]] = {}
        for identity, file in self.files.items():
            if identity.startswith(DOCUMENTED):
                if identity not in self.lost and "/" in file.path:
                    absent.setdefault(name_of(file.path), []).append((identity, file.path))
                continue
            known = [
                (target, text)
                for target, text in file.includes
                if target not in self.lost or target in self.deleted
            ]
            linked[identity] = tuple(
                (text, target, self.files[target].path) for target, text in known if target
            )
            for target, text in known:
                if text and target.endswith(suffix := f"/{tail_of(text)}"):
                    include_roots.add(target.removesuffix(suffix))
        return DocLinks(linked, self.deleted, frozenset(include_roots), absent)


def join_sets(sets: Iterable[PlacedSet], beside_sources: bool) -> Documentation:
    sets = tuple(sets)
    used = [one for one in sets if one.used]
    identities = [_identities(one) for one in used]
    files: dict[str, Documented] = {}
    lost, deleted = set(), set()
    for one, own in zip(used, identities, strict=True):
        for key, file in one.docs.files.items():
            identity = own[key]
            joined = files.setdefault(identity, Documented(identity.removeprefix(DOCUMENTED)))
            joined.brief, joined.page = joined.brief or file.brief, joined.page or file.page
            if not joined.complete:
                includes = [
                    DocInclude(_target(target, own, identities), text) for target, text in file.includes
                ]
                includes = [include for include in includes if any(include)]
                joined.includes = (
                    includes if file.complete else list(dict.fromkeys(joined.includes + includes))
                )
                joined.complete = file.complete
            joined.reaches += [own[reached] for reached in file.reaches]
            if beside_sources and key in one.placement.lost:
                lost.add(identity)
                if key in one.placement.expected:
                    deleted.add(identity)
    return Documentation(sets, files, frozenset(lost), frozenset(deleted))


def _identities(one: PlacedSet) -> dict[str, str]:
    matched, expected, _ = one.placement
    return {
        key: matched.get(key)
        or DOCUMENTED + (expected[key].removeprefix(f"{one.root}/") if key in expected else file.path)
        for key, file in one.docs.files.items()
    }


def _target(key: str, own: dict[str, str], everyone: list[dict[str, str]]) -> str:
    if not key.startswith(FOREIGN):
        return own.get(key, "")
    holders = [other[key[1:]] for other in everyone if other is not own and key[1:] in other]
    return holders[0] if len(holders) == 1 else ""

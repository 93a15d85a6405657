"""undeclared-dependency: a file includes a header of a target that its own target does not depend on.

Each function below names a way in which projects do that on purpose, or in which the build hides the dependency.
"""

from collections.abc import Iterator
from itertools import product

from includemap.build.targets import UNLINKED, BuildSystem, BuildTargets, Target, TargetKind
from includemap.checks.finding import Finding, Place, Related, finding_at
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion
from includemap.index.owners import Owners, is_test_or_example, owners_of
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_config_header, is_unit, stem
from includemap.vfs.paths import folder_of, is_under

_LOADABLE = (TargetKind.SHARED_LIBRARY, TargetKind.MODULE_LIBRARY)


def check(index: Index, file: str) -> Iterator[Finding]:
    builds = (one for one in index.workspace.targets if one.knows_links)
    found = ((build, owners_of(index, build, file)) for build in builds)
    if known := next(((build, own.targets) for build, own in found if own.source and own.targets), None):
        yield from _findings(index, file, *known)


def _findings(index: Index, file: str, build: BuildTargets, own: tuple[Target, ...]) -> Iterator[Finding]:
    declared = index.memo(_declared, build, tuple(one.name for one in own))
    for header in index.graph.edges.forward.get(file, ()):
        owners = owners_of(index, build, header)
        if not owners.targets or is_unit(header) or any(one.name in declared for one in owners.targets):
            continue
        inclusion = index.hop(file, header)
        if inclusion and _is_sure(index, build, inclusion, own, owners):
            related = Related(Place(owners.source or header, 1), f"Part of {owners.targets[0].name}")
            yield finding_at(
                inclusion, _message(index, build, inclusion, own[0], owners.targets[0]), [related]
            )


def _declared(index: Index, build: BuildTargets, names: tuple[str, ...]) -> set[str]:
    return reach(index.memo(_declared_links, build), names)


def _declared_links(index: Index, build: BuildTargets) -> dict[str, tuple[str, ...]]:
    """Also those that the build files make only under other options, such as BUILD_SHARED_LIBS."""
    links, written = index.memo(_links, build), build.interfaces.written_links
    return links | {name: (*links.get(name, ()), *more) for name, more in written.items()}


def _links(index: Index, build: BuildTargets) -> dict[str, tuple[str, ...]]:
    return {name: one.depends_on for name, one in build.targets.items()}


def _with_dependencies(index: Index, build: BuildTargets, name: str) -> set[str]:
    return reach(index.memo(_links, build), [name])


def _depends(index: Index, build: BuildTargets, target: Target, other: Target) -> bool:
    return other.name in index.memo(_with_dependencies, build, target.name)


def _message(index: Index, build: BuildTargets, inclusion: Inclusion, own: Target, owner: Target) -> str:
    assert inclusion.directive
    fault = f"{inclusion.directive.written} belongs to {owner.name}, which {own.name} does not depend on."
    if owner.kind is TargetKind.EXECUTABLE or _depends(index, build, owner, own):
        return f"{fault} Move what they share to a library that both depend on, or remove the include."
    return f"{fault} Link {own.name} with it and configure again, or remove the include."


def _is_sure(
    index: Index, build: BuildTargets, inclusion: Inclusion, own: tuple[Target, ...], owners: Owners
) -> bool:
    if not (inclusion.directive and inclusion.is_sure) or inclusion.is_guess:
        return False
    header = inclusion.targets[0]
    is_owned = owners.source or _is_private_to(index, build, inclusion, owners)
    if not is_owned or is_config_header(header):
        return False
    # Programs of one folder share its headers, whichever has the name of one.
    is_beside = folder_of(header) == folder_of(inclusion.includer)
    if is_beside and all(one.kind is TargetKind.EXECUTABLE for one in owners.targets):
        return False
    pairs = list(product(own, owners.targets))
    if any(
        _takes_only_headers(build, inclusion, *two) or _has_its_own_copy(index, header, *two) for two in pairs
    ):
        return False
    if all(_is_of_a_test(index, header, one) for one in owners.targets):
        # A test's plug-in, or a piece of it, may use it.
        return not is_test_or_example(index, inclusion.includer) or all(
            one.kind is TargetKind.EXECUTABLE for one in own
        )
    # A plug-in and its host do not link with each other.
    is_linked = any(one.name in owner.links for one, owner in pairs)
    if not is_linked and any(_may_be_loaded(*two) for two in pairs):
        return False
    return not any(_are_always_linked_together(index, build, one, owners) for one in own) and not any(
        _is_a_part(index, build, inclusion.includer, *two) or _may_be_in_a_cycle(index, build, *two)
        for two in pairs
    )


def _is_private_to(index: Index, build: BuildTargets, inclusion: Inclusion, owners: Owners) -> bool:
    """A header with no source needs no linking, so the library's own tools and any test may take it alone."""
    header, includer = inclusion.targets[0], inclusion.includer
    if is_test_or_example(index, includer) or build.interfaces.covers(header):
        return False
    if any(is_under(includer, one.folder) for one in owners.targets):
        return False
    readers = index.memo(_readers, header)
    return any(not readers.isdisjoint(one.units) for one in owners.targets)


def _readers(index: Index, header: str) -> set[str]:
    return index.graph.dependents([header])


def _takes_only_headers(build: BuildTargets, inclusion: Inclusion, own: Target, owner: Target) -> bool:
    """By listing the header, by borrowing the owner's search folders, or through an interface library."""
    header = inclusion.targets[0]
    if header in own.headers or owner.name in build.interfaces.borrowed:
        return True
    folder = header.removesuffix(f"/{inclusion.spelling}")
    # A folder that holds its own sources too serves the whole project, and stands for no library.
    return folder != header and build.interfaces.adds(folder) and not is_under(inclusion.includer, folder)


def _has_its_own_copy(index: Index, header: str, own: Target, owner: Target) -> bool:
    """It compiles some of the owner's sources itself, or a stand-in such as `mock_clock.c` for `clock.h`."""
    name = stem(header).lower()
    includers = set(index.graph.edges.backward.get(header, ())).intersection(own.units)
    return not set(own.units).isdisjoint(owner.units) or any(name in stem(one).lower() for one in includers)


def _is_of_a_test(index: Index, header: str, owner: Target) -> bool:
    """A library has no reason to include what its tests implement."""
    is_named_so = "test" in owner.name.lower() or "bench" in owner.name.lower()
    return owner.kind is TargetKind.EXECUTABLE and (is_named_so or is_test_or_example(index, header))


def _may_be_loaded(own: Target, owner: Target) -> bool:
    is_host = own.kind in _LOADABLE and owner.kind is TargetKind.EXECUTABLE
    return is_host or TargetKind.MODULE_LIBRARY in (own.kind, owner.kind)


def _is_a_part(index: Index, build: BuildTargets, includer: str, own: Target, owner: Target) -> bool:
    """Of the owner: its objects, a generator of its sources, or some of those that need other flags."""
    if not _depends(index, build, owner, own):
        return False
    if own.kind is TargetKind.EXECUTABLE or (
        own.kind is TargetKind.OBJECT_LIBRARY and own.name in owner.links
    ):
        return True
    is_among = any(is_under(includer, folder_of(unit)) for unit in owner.units)
    return is_among and owner.kind is not TargetKind.EXECUTABLE


def _may_be_in_a_cycle(index: Index, build: BuildTargets, own: Target, owner: Target) -> bool:
    """CMake allows a cycle of static libraries. It then orders them one way, and links each twice."""
    if {own.kind, owner.kind} != {TargetKind.STATIC_LIBRARY} or not _depends(index, build, owner, own):
        return False
    return all(min(map(one.links.count, (own.name, owner.name))) > 1 for one in _linking(build, own))


def _are_always_linked_together(index: Index, build: BuildTargets, own: Target, owners: Owners) -> bool:
    """Object libraries are the pieces of a whole, and Meson does not say what a static library depends on."""
    is_hidden = build.system is BuildSystem.MESON or build.interfaces.drops_dependencies
    if own.kind is TargetKind.OBJECT_LIBRARY:
        users = [one for one in build.targets.values() if own.name in one.links]
    elif own.kind is TargetKind.STATIC_LIBRARY and is_hidden:
        users = _linking(build, own)
    else:
        return False
    return all(any(_depends(index, build, user, owner) for owner in owners.targets) for user in users)


def _linking(build: BuildTargets, library: Target) -> list[Target]:
    """The programs and shared libraries that hold it."""
    return [one for one in build.targets.values() if library.name in one.links and one.kind not in UNLINKED]

"""undeclared-dependency: a file includes a header of a target that its own target does not depend on.

Each function below names a way in which projects do that on purpose, or in which the build hides the dependency.
"""

from collections.abc import Iterator

from includemap.build.targets import BuildSystem, BuildTargets, Target, TargetKind
from includemap.checks.finding import Finding, Place, Related, finding_at
from includemap.index.inclusion import Inclusion
from includemap.index.owners import Owners, is_test_or_example, owners_of
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_config_header, is_unit, stem
from includemap.vfs.paths import folder_of, is_under

_ARCHIVES = (TargetKind.STATIC_LIBRARY, TargetKind.OBJECT_LIBRARY)
_LOADABLE = (TargetKind.SHARED_LIBRARY, TargetKind.MODULE_LIBRARY)


def check(index: Index, file: str) -> Iterator[Finding]:
    builds = (one for one in index.workspace.targets if one.knows_links)
    found = ((build, owners_of(index, build, file)) for build in builds)
    if known := next(((build, own.targets) for build, own in found if own.source and own.targets), None):
        yield from _findings(index, file, *known)


def _findings(index: Index, file: str, build: BuildTargets, own: tuple[Target, ...]) -> Iterator[Finding]:
    declared = index.memo(_with_dependencies, build, tuple(one.name for one in own))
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


def _with_dependencies(index: Index, build: BuildTargets, names: tuple[str, ...]) -> set[str]:
    return build.with_dependencies(names)


def _depends(index: Index, build: BuildTargets, target: Target, other: Target) -> bool:
    return other.name in index.memo(_with_dependencies, build, (target.name,))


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
    if is_config_header(header) or (
        not owners.source and not _is_private_to(index, build, inclusion, owners)
    ):
        return False
    return not any(
        _takes_only_headers(build, inclusion, one, owner)
        or _has_its_own_copy(index, header, one, owner)
        or _meet_at_run_time(one, owner)
        or _is_a_part(index, build, inclusion.includer, one, owner)
        or _may_be_hidden(index, build, one, owner)
        for one in own
        for owner in owners.targets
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


def _meet_at_run_time(own: Target, owner: Target) -> bool:
    """A plug-in and its host do not link with each other."""
    is_host = own.kind in _LOADABLE and owner.kind is TargetKind.EXECUTABLE and _names_no_test(owner)
    return is_host or TargetKind.MODULE_LIBRARY in (own.kind, owner.kind)


def _names_no_test(target: Target) -> bool:
    return "test" not in target.name.lower() and "bench" not in target.name.lower()


def _is_a_part(index: Index, build: BuildTargets, includer: str, own: Target, owner: Target) -> bool:
    """Of one whole: a generator of the owner's, some of its sources with other flags, or objects linked with its own."""
    if _depends(index, build, owner, own):
        is_among = any(is_under(includer, folder_of(unit)) for unit in owner.units)
        if own.kind is not TargetKind.STATIC_LIBRARY and own.kind is not TargetKind.SHARED_LIBRARY:
            return True
        if is_among and owner.kind is not TargetKind.EXECUTABLE:
            return True
    users = [one for one in build.targets.values() if own.name in one.links]
    return own.kind is TargetKind.OBJECT_LIBRARY and all(_depends(index, build, one, owner) for one in users)


def _may_be_hidden(index: Index, build: BuildTargets, own: Target, owner: Target) -> bool:
    """An archive is not linked, so only the programs and libraries that use it show what it depends on."""
    if own.kind not in _ARCHIVES or owner.kind is TargetKind.EXECUTABLE:
        return False
    users = [one for one in build.targets.values() if own.name in one.links and one.kind not in _ARCHIVES]
    if build.system is BuildSystem.MESON or build.interfaces.drops_dependencies:
        return all(_depends(index, build, one, owner) for one in users)
    # CMake allows a cycle of static libraries. It then orders them one way, and links each twice.
    may_be_a_cycle = owner.kind is TargetKind.STATIC_LIBRARY and _depends(index, build, owner, own)
    return may_be_a_cycle and all(min(map(one.links.count, (own.name, owner.name))) > 1 for one in users)

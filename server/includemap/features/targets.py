"""The targets that a change rebuilds, and the tests that run them. Like `impact`, it errs toward too many."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from includemap.build.targets import BuildTargets, Target, TargetKind
from includemap.build.tests import Test
from includemap.features.impact import Change, Impact
from includemap.index.graph import reach
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_source, is_test_folder, is_unit
from includemap.vfs.paths import ancestors, folder_of, is_under, join, name_of, slashed

Compile = tuple[str, str]  # the name of a target, and one of its units
# Of some compiles, those that may read one of some files in the branches that they take.
Narrow = Callable[[Collection[Compile], Set[str]], Set[Compile]]

# What parts the paths in `--tool=/a/b`, `PATH=/a:/b` and a line for a shell.
_BETWEEN_PATHS = re.compile(r"""[=;,'"|&<>]|(?<!\b[A-Za-z]):|:(?![/\\])""")
_RUN = (TargetKind.EXECUTABLE, TargetKind.MODULE_LIBRARY)
_DATA = re.compile(r"(?i)data|fixture|input|resource|sample|case|corpus|expected")


class Rebuilt(NamedTuple):
    targets: set[str]
    files: set[str]  # the changed ones, and those that the build makes again


def unknown_to_the_build(index: Index, build: BuildTargets, change: Change) -> set[str]:
    """The changed paths that may alter which targets there are, or what they are made of."""
    # A pattern in a build file may take in a new source.
    new = {path for path in change.added if is_unit(path) and is_under(path, build.source_folder)}
    unbuilt = {path for path in new if not build.compiling(path) and path not in index.graph.edges.backward}
    return unbuilt | (change.paths & configuring_files(index, build))


def may_be_test_data(index: Index, path: str) -> bool:
    """Whether a test may read it as it runs. Prose, pictures and sources are the input of some."""
    is_compiled = path in index.graph.edges.backward or index.builds_reaching(path)
    is_listed = any(build.compiling(path) for build in index.workspace.targets)
    folder = folder_of(index.relative(path))
    return (
        is_test_folder(folder)
        and not (is_compiled or is_listed)
        and (not is_source(path) or bool(_DATA.search(folder)))
    )


def configuring_files(index: Index, build: BuildTargets) -> set[str]:
    """The build files, but for headers that are only copied. `impact` follows those to their copies."""
    copies = {
        name_of(file)
        for file in index.scans
        if is_under(file, build.folder) and file not in build.build_files
    }
    return {file for file in build.build_files if not (is_source(file) and name_of(file) in copies)}


def rebuilt_by(
    index: Index,
    build: BuildTargets,
    paths: Set[str],
    impact_of: Callable[[Set[str]], Impact],
    narrow: Narrow,
    any_unit: bool = False,
) -> Rebuilt:
    """A rebuilt program may generate a header, so this repeats until nothing more changes.

    With `any_unit`, the units that the graph does not lead to are tried too.
    """
    rebuilt, changed = Rebuilt(set(), set(paths)), paths
    while changed:
        impact = impact_of(changed)
        has_source = bool(impact.reached) or any(map(is_source, changed))
        candidates: dict[str, list[str]] = defaultdict(list)
        for name, target in build.targets.items():
            for unit in target.units:
                if any_unit or unit in impact.reached or (has_source and _is_unread(index, unit)):
                    candidates[name].append(unit)
        # One unit decides for its target, and the first mostly does.
        files = impact.sources | changed
        names = {name for name, _ in narrow([(name, units[0]) for name, units in candidates.items()], files)}
        rest = [(name, unit) for name, units in candidates.items() if name not in names for unit in units[1:]]
        names.update(name for name, _ in narrow(rest, files))
        before = rebuilt.files.copy()
        _follow_steps(build, rebuilt, ((name, unit) for name in names for unit in candidates[name]))
        changed = {file for file in rebuilt.files - before if _may_be_included(index, build, file)}
    return rebuilt


def rebuilt_names(index: Index, file: str) -> tuple[str, ...]:
    """The targets that an edit rebuilds, those with the fewest dependencies first."""
    if not index.workspace.targets:
        return ()
    totals, found = index.build.totals, list[Target]()
    readers = (
        totals.units_reading(file) if totals and totals.knows_readers else index.graph.dependents([file])
    )
    for build in index.workspace.targets:
        rebuilt = Rebuilt(set(), {file})
        _follow_steps(build, rebuilt, ((one.name, unit) for unit in readers for one in build.compiling(unit)))
        found += (build.targets[name] for name in rebuilt.targets)
    return tuple(
        dict.fromkeys(one.name for one in sorted(found, key=lambda one: (len(one.depends_on), one.name)))
    )


def _is_unread(index: Index, unit: str) -> bool:
    """Whether its includes are unknown, as those of a source that has not been generated yet are."""
    return is_unit(unit) and (unit not in index.scans or bool(index.scans[unit].problem))


def _may_be_included(index: Index, build: BuildTargets, file: str) -> bool:
    is_named = file in index.scans or name_of(file).lower() in index.derived.spelled_names
    return is_named and file not in build.by_output


def _follow_steps(build: BuildTargets, rebuilt: Rebuilt, compiles: Iterable[Compile]) -> None:
    """Adds what the compiles make, and all that is made from that or from the files so far."""
    names, files = rebuilt
    pending = set(compiles)
    followed: set[str] = set()
    while True:
        names.update(name for name, _ in pending)
        files.update(file for one in pending if (file := build.object_of.get(one)))
        files |= reach(build.made_from, files - followed)
        new, followed = files - followed, files.copy()
        names.update(build.by_output[file].name for file in new if file in build.by_output)
        names.update(one.name for one in build.targets.values() if not names.isdisjoint(one.links))
        files.update(file for name in names for file in build.targets[name].outputs)
        pending = {(one.name, unit) for unit in new for one in build.compiling(unit)}
        if not pending and files == followed:
            return


def tests_to_run(
    build: BuildTargets,
    tests: Sequence[Test],
    rebuilt: Rebuilt,
    real_path: Callable[[str], str],
    has_other_names: bool,
) -> list[Test]:
    """`has_other_names` says whether the change adds or deletes a file."""
    real_path = cache(real_path)
    # A program also runs the libraries that it loads and the programs that it starts, which need not relink it.
    dependents = defaultdict(list)
    for target in build.targets.values():
        for name in target.depends_on:
            dependents[name].append(target.name)
    touched = [build.targets[name] for name in reach(dependents, rebuilt.targets)]
    files = rebuilt.files.union(*(one.outputs for one in touched))
    # The top of the sources holds everything, so a test that names it says nothing by that.
    tops = {build.source_folder, *ancestors(build.source_folder), *ancestors(build.folder)} - {build.folder}
    folders = {folder for file in files for folder in ancestors(file)} - tops
    # A test's program may be given the folder of the tools that it runs.
    programs = {real_path(join(test.folder, slashed(word))) for test in tests for word in test.words[:1]}
    tools = (one.outputs for one in touched if one.kind in _RUN and programs.isdisjoint(one.outputs))
    tool_folders = {folder_of(file) for outputs in tools for file in outputs}
    has_code = bool(rebuilt.targets) or any(map(is_source, rebuilt.files))

    def is_affected(test: Test) -> bool:
        program = test.target or (test.words[0] if test.words else "")
        own = build.targets[program].outputs if program in build.targets else ()
        paths = {*own, *(real_path(join(test.folder, word)) for word in _possible_paths(test))}
        if not files.isdisjoint(paths):
            return True
        if test.only_lists_files:
            return has_other_names
        if own or real_path(join(test.folder, slashed(program))) in build.by_output:
            return not tool_folders.isdisjoint(paths)
        # A script may run all that lies in a folder that it is given. One that is given no target may run any.
        return not folders.isdisjoint(paths) or (has_code and build.by_output.keys().isdisjoint(paths))

    chosen = set(filter(is_affected, tests))
    while True:
        fixtures = {name for test in chosen for name in test.sets_up}
        if not (more := {test for test in tests if test.requires & fixtures} - chosen):
            return [test for test in tests if test in chosen]
        chosen |= more


def _possible_paths(test: Test) -> Iterator[str]:
    for word in test.words:
        parts = _BETWEEN_PATHS.split(word)
        pieces = {word, *parts, *(piece for part in parts for piece in part.split())}
        yield from (slashed(piece) for piece in pieces if piece)

"""The `targets` command, and the targets and tests of `impact`."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Set
from functools import partial
from typing import NamedTuple

from includemap.build.targets import BuildSystem, BuildTargets, plain_name
from includemap.build.tests import Test, read_tests, runner_arguments
from includemap.cli.arguments import open_costs
from includemap.cli.terminal import UsageError, note, print_json, print_lines
from includemap.features.impact import Change, Impact
from includemap.features.targets import (
    Compile,
    Rebuilt,
    configuring_files,
    may_be_test_data,
    rebuilt_by,
    tests_to_run,
    unknown_to_the_build,
)
from includemap.index.resolver import made_from
from includemap.index.snapshot import Index
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_source
from includemap.vfs.messages import some
from includemap.vfs.paths import name_of
from includemap.workspace.batch_costs import BatchCosts

NO_BUILD = "no build names its targets; configure one with CMake or Meson, or name its folder with --database"
# How GoogleTest, Catch2 and doctest define tests.
_DEFINES_A_TEST = re.compile(r"\b(?:[A-Z_]+_)?(?:TEST|SCENARIO)(?:_[A-Z_]+)?\s*\(")


def targets(arguments: Namespace) -> int:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.index()
        builds = readable_builds(index)
        lines, is_estimate = _lines(batch_costs, builds) if builds else (Counter[tuple[str, str]](), False)
    rows = [(one, lines[build.folder, one.name]) for build in builds for one in build.targets.values()]
    rows.sort(key=lambda row: (-row[1], row[0].name))
    if arguments.format == "json":
        listed = [
            {
                "name": plain_name(one.name),
                "full_name": one.name,
                "kind": one.kind,
                "folder": index.label(one.folder),
                "units": sorted(map(index.label, set(one.units))),
                "depends_on": sorted(set(map(plain_name, one.depends_on))),
                "lines": number,
            }
            for one, number in rows
        ]
        print_json({"targets": listed, "estimate": is_estimate})
    elif rows:
        width = max(len("Target"), *(len(one.name) for one, _ in rows))
        line = f"{{:>13}}  {{:>5}}  {{:{width}}}  {{:14}}  {{}}".format
        print_lines(
            [line("About lines" if is_estimate else "Lines", "Units", "Target", "Kind", "Depends on")]
        )
        print_lines(
            line(f"{number:,}", len(one.units), one.name, one.kind, some(list(one.depends_on), 6)).rstrip()
            for one, number in rows
        )
    if not rows:
        note(NO_BUILD)
    for build in builds:
        if newer := _newer_build_files(index, build):
            note(f"configure {index.label(build.folder)} again, since these have changed: {some(newer)}")
    return 0


def readable_builds(index: Index) -> list[BuildTargets]:
    for problem in (one for build in index.workspace.targets for one in build.problems):
        note(f"{index.label(problem.path)}: {problem.message}")
    return [build for build in index.workspace.targets if build.targets]


def _lines(batch_costs: BatchCosts, builds: list[BuildTargets]) -> tuple[Counter[tuple[str, str]], bool]:
    """What the compiler reads for each target, by its build's folder and its name, and whether that is an estimate."""
    lines: Counter[tuple[str, str]] = Counter()
    if not batch_costs.has_build:
        for files, number, *_ in batch_costs.unit_files():
            lines.update(
                {(build.folder, one.name): number for build in builds for one in build.compiling(files[0])}
            )
        return lines, True
    units = {unit for build in builds for one in build.targets.values() for unit in one.units}
    read = batch_costs.by_command(units)
    for command, unit in read:
        lines.update(
            {(build.folder, one.name): unit.lines for build in builds for one in build.of_command(command)}
        )
    is_complete = units.issubset(command.unit for command, _ in read)
    return lines, not is_complete or any(unit.estimate for _, unit in read)


class BuildSelection(NamedTuple):
    """What to build and run in one build."""

    system: BuildSystem
    targets: Collection[str]
    tests: Collection[str] | None  # None if the build does not say
    all_tests: Collection[str]
    is_list_whole: bool  # False if building may bring tests that are not known yet


def selection(
    index: Index,
    batch_costs: BatchCosts,
    build: BuildTargets,
    change: Change,
    impact_of: Callable[[Set[str]], Impact],
    text_of: Callable[[str], str],
) -> BuildSelection:
    tests = read_tests(DISK, build)
    names = {test.name for test in tests or ()}
    newer = _newer_build_files(index, build)
    unknown = impact_of(change.paths).unknown
    # The graph may not know who reads a header. What each command of this build reads settles that.
    headers = {one for one in unknown if batch_costs.has_build and _is_plain_header(one)}
    unknown = (unknown - headers) | unknown_to_the_build(index, build, change)
    if change.paths and (cause := _why_all(index, build, unknown, newer)):
        note(f"{cause}, so every target and test is listed")
        is_known = tests is not None and not any(test.is_stand_in for test in tests)
        # Only CTest's pattern is free to say more than the names.
        is_whole = is_known and build.system is BuildSystem.MESON and not newer
        return BuildSelection(build.system, build.targets, names if is_known else None, names, is_whole)
    narrow = partial(_narrow, batch_costs, build)
    rebuilt = rebuilt_by(index, build, change.paths, impact_of, narrow, any_unit=bool(headers))
    has_other_names = bool(change.added) or not all(map(DISK.is_file, change.paths))
    chosen = tests_to_run(build, tests or (), rebuilt, DISK.real_path, has_other_names)
    if data := sorted(index.label(path) for path in change.paths if tests and may_be_test_data(index, path)):
        note(f"any test may read {some(data)}, so every test is listed")
        chosen = tests or []
    if tests is None:
        note(f"the tests of {index.label(build.folder)} cannot be read without running a script")
    elif unbuilt := _with_unlisted_tests(chosen, rebuilt, change, text_of):
        note(f"build {some(unbuilt)} first: CTest learns the names of its tests from the program")
    else:
        return BuildSelection(build.system, rebuilt.targets, {test.name for test in chosen}, names, True)
    return BuildSelection(build.system, rebuilt.targets, None, names, False)


def _is_plain_header(path: str) -> bool:
    return extension(path) in HEADER_EXTENSIONS and DISK.is_file(path) and not made_from(name_of(path))


def _why_all(index: Index, build: BuildTargets, unknown: Set[str], newer: list[str]) -> str:
    if unknown:
        return f"cannot tell what these rebuild: {some(sorted(map(index.label, unknown)), 8)}"
    if newer:
        return f"{some(newer)} changed after {index.label(build.folder)} was configured"
    return "" if build.knows_links else "Meson says what links with what only in a build for Ninja"


def _newer_build_files(index: Index, build: BuildTargets) -> list[str]:
    newer = _newer_than(build.generated_file, configuring_files(index, build))
    return sorted(map(index.label, newer))


def _newer_than(file: str, others: Iterable[str]) -> list[str]:
    """Those that are gone count too."""
    written = DISK.stamp(file)
    stamps = ((one, DISK.stamp(one)) for one in others)
    return [one for one, stamp in stamps if not (stamp and written) or stamp.modified > written.modified]


def _with_unlisted_tests(
    chosen: list[Test], rebuilt: Rebuilt, change: Change, text_of: Callable[[str], str]
) -> list[str]:
    """The programs that have not been asked for their tests since a file that defines some has changed."""
    lists = {test.discovered_in: test.target for test in chosen if test.discovered_in}
    sources = filter(is_source, change.paths if lists else ())
    defining = [path for path in sources if _DEFINES_A_TEST.search(text_of(path))]
    outdated = {
        name for file, name in lists.items() if name in rebuilt.targets and _newer_than(file, defining)
    }
    return sorted(outdated.union(test.target for test in chosen if test.is_stand_in))


def _narrow(
    batch_costs: BatchCosts, build: BuildTargets, compiles: Collection[Compile], files: Set[str]
) -> set[Compile]:
    """Drops the compiles that are known not to read the files. An estimate may have skipped a branch that is taken."""
    reading, others = set[Compile](), set[Compile]()
    units = {unit for _, unit in compiles if unit not in files}
    for command, unit in batch_costs.by_command(units) if batch_costs.has_build else ():
        may_read = unit.estimate or not files.isdisjoint(unit.files)
        (reading if may_read else others).update(
            (one.name, command.unit) for one in build.of_command(command)
        )
    return set(compiles) - (others - reading)


def print_tests(selections: list[BuildSelection]) -> None:
    system, *others = {one.system for one in selections}
    if others:
        raise UsageError("there are builds of both CMake and Meson; choose one with --database")
    chosen = {name for one in selections for name in one.tests or ()}
    every = {name for one in selections for name in one.all_tests}
    is_whole = all(one.is_list_whole for one in selections)
    print_lines(runner_arguments(system, chosen if is_whole else None, every))

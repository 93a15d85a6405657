"""The `impact` command: collects the changed paths from arguments, standard input or git, and prints their effect."""

import os
import sys
from argparse import Namespace
from collections.abc import Set
from contextlib import ExitStack
from functools import cache

from includemap.build.targets import plain_name
from includemap.cli.arguments import costs_for, exact_file, find_file, indexer_for, load_with, path_argument
from includemap.cli.targets import NO_BUILD, print_tests, readable_builds, selection
from includemap.cli.terminal import UsageError, note, print_json, print_lines
from includemap.cost.evaluation import with_computed_includes
from includemap.cpp.source_text import exact_text
from includemap.features.impact import Change, Impact, impact_of, is_built
from includemap.index.snapshot import Index
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.git import GitError, top_of_repository
from includemap.vfs.messages import printable, some
from includemap.vfs.repository import Repository
from includemap.vfs.text import decode
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indirect_reads import indirect_reads


def impact(arguments: Namespace) -> int:
    if not (arguments.files or arguments.since):
        raise UsageError("impact needs files, - for standard input, or --since REV")
    indexer = indexer_for(arguments)
    index = load_with(indexer)
    is_json, is_of_targets = arguments.format == "json", arguments.targets or arguments.tests
    builds = readable_builds(index) if is_json or is_of_targets else []
    with ExitStack() as stack:
        # Opening the costs reads their cache, which a plain list of units does not need.
        costs = cache(lambda: stack.enter_context(costs_for(arguments, indexer, index)))
        if index.workspace.databases and with_computed_includes(index):
            index = costs().index()
        change, indirect = _change(index, arguments), indirect_reads(DISK, index)
        found = impact_of(index, change, exact_text, indirect)

        def effect(paths: Set[str]) -> Impact:
            return found if paths is change.paths else impact_of(index, Change(paths), exact_text, indirect)

        chosen = [selection(index, costs(), build, change, effect, exact_text) for build in builds]
        units = _read_by_the_build(costs(), change, found) if arguments.view == "build" else found.units
    if is_of_targets and not (chosen or is_json):
        raise UsageError(NO_BUILD)
    if found.unknown and arguments.all_if_unknown:
        units = units | {file for file in index.graph.includes if is_built(index, file)}
    targets = sorted({name for one in chosen for name in one.targets})
    if is_json:
        has_tests = chosen and all(one.tests is not None for one in chosen)
        answer = {
            "translation_units": sorted(map(index.label, units)),
            "unknown": sorted(map(index.label, found.unknown)),
            "targets": sorted(set(map(plain_name, targets))) if chosen else None,
            "tests": sorted({name for one in chosen for name in one.tests or ()}) if has_tests else None,
        }
        print_json(answer)
    elif arguments.tests:
        print_tests(chosen)
    else:
        print_lines(targets if arguments.targets else sorted(map(index.label, units)))
    if is_json or not is_of_targets:
        _print_notes(index, arguments, change, found._replace(units=units))
    elif not found.unknown and not any(
        one.tests != set() if arguments.tests else one.targets for one in chosen
    ):
        note(f"the change affects no {'test' if arguments.tests else 'target'} of this build")
    return 0


def _read_by_the_build(batch_costs: BatchCosts, change: Change, found: Impact) -> set[str]:
    batch_costs.index()
    read = found.sources.union(filter(os.path.isfile, change.paths))
    readers = {one.files[0] for one in batch_costs.unit_files(read)}
    # An estimate may have skipped a branch that the compiler takes, so it rules nothing out.
    others = batch_costs.unit_files(found.units - readers) if batch_costs.has_build else ()
    return readers | (found.units & {one.files[0] for one in others if one.is_estimate})


def _print_notes(index: Index, arguments: Namespace, change: Change, found: Impact) -> None:
    if not found.unknown:
        if not found.units:
            note("no translation unit reads the changed files" if change.paths else "no file has changed")
        return
    advice = (
        "so every unit is listed" if arguments.all_if_unknown else "--all-if-unknown would list every unit"
    )
    note(f"cannot tell what these rebuild: {some(sorted(map(index.label, found.unknown)), 8)}; {advice}")
    databases = index.workspace.databases
    if flags := [flag for one in databases for flag in (*one.not_understood(), *one.unknown_flags())]:
        note(f"a unit may read any header, since the effect of these is not known: {printable(some(flags))}")


def _change(index: Index, arguments: Namespace) -> Change:
    names = (name for name in arguments.files if name != "-")
    paths = {find_file(index, arguments, name) or path_argument(arguments, name) for name in names}
    if "-" in arguments.files:
        top = top_of_repository(index.roots[0].path) or index.roots[0].path
        paths.update(path for name in _piped_names() for path in _paths_for(index, arguments, name, top))
    since = _change_since(index, arguments.since) if arguments.since else Change(set())
    paths |= since.paths
    gone = (path for path in paths if path not in index.graph.includes and not os.path.exists(path))
    if labels := sorted(map(index.label, gone)):
        note(f"not in the workspace, so counting the files that still include them: {some(labels)}")
    return Change(paths, since.added, has_old_names=not arguments.files)


def _piped_names() -> list[str]:
    if sys.stdin is None:
        raise UsageError("standard input is closed, so - names no files")
    text = decode(sys.stdin.buffer.read()).encode(errors="surrogateescape")
    names = text.split(b"\0") if b"\0" in text else text.splitlines()
    # git quotes unusual names as C does.
    unquoted = (
        name[1:-1].decode("unicode_escape", "replace").encode("latin-1", "replace")
        if name[:1] == b'"'
        else name
        for name in names
    )
    return [os.fsdecode(name) for name in unquoted if name.strip()]


def _paths_for(index: Index, arguments: Namespace, name: str, top: str) -> set[str]:
    """git gives paths from the top of the repository, and other programs from the current folder."""
    here, from_top = path_argument(arguments, name), real_path(os.path.join(top, name))
    present = {path for path in (here, from_top) if os.path.exists(path)}
    if documented := not present and exact_file(index, arguments, name):
        return {documented}
    return present or {
        from_top if index.root_of(from_top) and os.path.isdir(os.path.dirname(from_top)) else here
    }


def _change_since(index: Index, revision: str) -> Change:
    """What differs from a revision, with uncommitted and untracked files."""
    try:
        repository = Repository.around(index.roots[0].path)
        blobs, tracked, unknown = repository.differences(repository.commit(revision))
    except GitError as error:
        raise UsageError(str(error)) from error
    table = index.workspace.table
    untracked = (file for file in index.scans if file not in tracked and file in table.files)
    added = {file for file in untracked if not table.is_ignored(file)}
    added.update(path for path, blob in blobs.items() if blob is None and not os.path.islink(path))
    changed = {real_path(path) if os.path.islink(path) else path for path in blobs}
    return Change(changed.union(unknown, added), added)

"""The baseline file of `check`: reading it, applying it across renames, and writing it without losing entries."""

import os
import re
import shutil
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from includemap.checks.baseline import (
    Baseline,
    BaselineResult,
    NotABaselineError,
    apply_baseline,
    as_json_text,
    baseline_of,
    likely_old_names,
    parse_baseline,
)
from includemap.checks.finding import Finding
from includemap.checks.selection import Selection
from includemap.cli.arguments import project_root
from includemap.cli.terminal import UsageError, note
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.vfs import limits
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.git import GitError
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, is_under, join
from includemap.vfs.repository import Checkout, Repository
from includemap.workspace.rename_detection import find_renames, lines_of

# Recognises a baseline that a merge has left as invalid JSON, so that it may be written again.
_OPENING = re.compile(r'\s*\{\s*"version":\s*"?\d+"?,\s*"findings":')
_MOST_NAMED = 20  # stale entries


def _read(path: str) -> Baseline:
    try:
        return parse_baseline(DISK.read(path, limits.DATABASE_BYTES))
    except NotABaselineError as error:
        raise UsageError(f"{printable(path)}: not a baseline; write one with --write-baseline") from error
    except (UnreadableError, ValueError) as error:
        raise UsageError(printable(f"{path}: baseline not read: {error}")) from error


def existing_baseline(arguments: Namespace, path: str) -> Baseline:
    if not path or (arguments.write_baseline and (not os.path.exists(path) or not os.path.getsize(path))):
        return Counter()
    try:
        return _read(path)
    except UsageError as error:
        if not arguments.write_baseline:
            raise
        # A broken baseline, as after a merge, is repaired by writing it again. Only a whole run can do that.
        narrowing = (arguments.paths, arguments.uncommitted, arguments.docs, arguments.evidence != "all")
        if any(narrowing) or project_root(arguments) != real_path(arguments.root):
            raise UsageError(f"{error}. Write it again for the whole project, from its root") from error
        return Counter()


def report_stale_entries(name: str, stale: Baseline, renames: Mapping[str, str]) -> None:
    lines = [f"{path}: {code}{subject and f' ({subject})'} is fixed" for path, code, subject in sorted(stale)]
    lines += [f"{old} is now {new}" for old, new in sorted(renames.items())]
    for line in lines[:_MOST_NAMED]:
        note(f"stale in the baseline: {line}")
    if lines:
        more = f"and {len(lines) - _MOST_NAMED:,} more; " if len(lines) > _MOST_NAMED else ""
        note(
            f"{more}run `includemap check --prune-baseline {name}`, so that no fixed fault can return unseen"
        )


def with_paths_of_baseline(index: Index, path: str) -> Index:
    """A baseline above the current folder is the whole project's, and names files from the root."""
    root = index.roots[0]
    if not (path and root.viewpoint) or is_under(path, root.viewpoint):
        return index
    workspace = replace(index.workspace, roots=(replace(root, viewpoint=""),))
    return Index(replace(index.inputs, workspace=workspace), index.derived)


def apply_across_renames(
    path: str, baseline: Baseline, index: Index, findings: Sequence[Finding]
) -> BaselineResult:
    """Asks git for renames only if a new finding and an unused entry have the same code."""
    result = apply_baseline(baseline, index, findings, {})
    new = baseline_of(index, result.new)
    if {code for _, code, _ in new}.isdisjoint(code for _, code, _ in result.unused):
        return result
    files = (_file_of(index, label) for label, _, _ in result.unused)
    renames, unknown = _renames_since(path, index, {file for file in files if not DISK.is_file(file)})
    old_names = likely_old_names(baseline, set(map(index.label, unknown)), new)
    old_names |= {index.label(new): index.label(old) for old, new in renames.items()}
    return apply_baseline(baseline, index, findings, old_names)


def _renames_since(path: str, index: Index, gone: set[str]) -> tuple[dict[str, str], set[str]]:
    """The renames since the last commit of the baseline, and those of `gone` whose old text git does not have."""
    try:
        repository = Repository.around(index.roots[0].path)
        old = repository.differences(repository.last_change(path) or repository.commit("HEAD"))
    except GitError:
        return {}, gone
    deleted = {file for file, blob in old.blobs.items() if blob and (file in gone or is_source(file))}
    deleted -= index.scans.keys()
    added = (
        file for file in index.scans if not old.blobs.get(file, file in old.tracked) and index.root_of(file)
    )
    old_lines = lines_of(Checkout(DISK, old.blobs), deleted)
    return find_renames(old_lines, lines_of(DISK, added if deleted else ())), gone - old_lines.keys()


def checked_entries(
    entries: Baseline, index: Index, is_named: Callable[[str], bool], selection: Selection
) -> Baseline:
    """The entries whose finding this run would have reported, if it were still there."""

    def is_checked(file: str, code: str, subject: str) -> bool:
        if not is_named(file) or (selection.named and code not in selection.named):
            return False
        if not os.path.lexists(file):
            return not (index.workspace.ownership.is_not_checked_out(file) or _is_in_unread_folder(file))
        scan = index.scans.get(file)
        if index.workspace.scope is Scope.DOCS or (scan and scan.problem):
            return False
        return not _lacks_evidence(index, file, code, subject)

    return Counter({key: n for key, n in entries.items() if is_checked(_file_of(index, key[0]), *key[1:])})


def _is_in_unread_folder(file: str) -> bool:
    nearest = next(filter(os.path.exists, ancestors(file)), "/")
    return os.path.isdir(nearest) and not os.access(nearest, os.R_OK | os.X_OK)


def _lacks_evidence(index: Index, file: str, code: str, subject: str) -> bool:
    """Some findings rest on the docs or on a compilation database, which this run may not have had."""
    if code == "stale-docs":
        return file not in index.docs.files
    inclusions = [one for one in index.inclusions(file) if one.spelling == subject]
    if code == "missing-include":
        return any(not (one.targets or one.resolution.outside) for one in inclusions)
    return code == "heavy-include" and bool(inclusions) and not index.builds_reaching(file)


def require_writable(path: str) -> None:
    """Refuses to overwrite any other file, such as the first source in `--write-baseline src/*.cpp`."""
    is_occupied = os.path.exists(path) and not _is_stream(path) and not _holds_a_baseline_or_nothing(path)
    if is_source(path) or is_occupied:
        raise UsageError(
            f"{printable(path)}: not a baseline, so it is left as it is; "
            "give --write-baseline a file of its own, such as includemap-baseline.json"
        )


def _holds_a_baseline_or_nothing(path: str) -> bool:
    try:
        text = DISK.read(path, limits.DATABASE_BYTES)
        if text and not _OPENING.match(text):
            parse_baseline(text)
    except (UnreadableError, NotABaselineError, ValueError):
        return False
    return True


def require_same_root(path: str, baseline: Baseline, index: Index) -> None:
    """Refuses a baseline that was written in a folder above this one: all its files would seem deleted."""
    here, labels = _file_of(index, "."), {label for label, _, _ in baseline}

    def present_in(folder: str) -> int:
        return sum(os.path.exists(join(folder, label)) for label in labels)

    if present_in(here) < len(labels) and (folder := max((here, *ancestors(here)), key=present_in)) != here:
        raise UsageError(
            printable(f"{path}: its paths start at {folder}, so it is left as it is; ")
            + "run check there, and name this folder as a PATH"
        )


def write_baseline(path: str, baseline: Baseline) -> None:
    try:
        if _is_stream(path):
            Path(path).write_text(as_json_text(baseline))
        else:
            _replace_atomically(path, as_json_text(baseline))
    except OSError as error:
        raise UsageError(f"{printable(path)}: baseline not written: {error.strerror}") from error


def _is_stream(path: str) -> bool:
    """A device or a named pipe has no contents to lose, and must not be replaced by a file."""
    return Path(path).is_char_device() or Path(path).is_fifo()


def _replace_atomically(path: str, text: str) -> None:
    """Keeps the mode and the owner. A failed write leaves the old file as it was."""
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        if os.path.exists(path):
            open(path, "ab").close()  # fails for a read-only file, which a rename would replace
        with open(temporary, "x") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(path):
            shutil.copymode(path, temporary)
            # Only root may give a file away, and Windows has no chown.
            with suppress(OSError, AttributeError):
                os.chown(temporary, os.stat(path).st_uid, os.stat(path).st_gid)
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.remove(temporary)


def _file_of(index: Index, label: str) -> str:
    root = index.roots[0]
    return join(root.viewpoint or root.path, label)

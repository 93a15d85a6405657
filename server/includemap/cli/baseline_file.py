"""Reads and writes a baseline, and tells which of its entries a run of `check` may drop."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from includemap.checks.baseline import Baseline, NotABaselineError, as_json_text, parse_baseline
from includemap.cli.terminal import UsageError
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, join
from includemap.workspace.renamed_files import file_of

# Enough to know a baseline that a merge has left broken, which is a usual reason to write it again.
_OPENING = re.compile(r'\s*\{\s*"version":\s*"?\d+"?,\s*"findings":')


def read_baseline(path: str) -> Baseline:
    try:
        return parse_baseline(DISK.read(path, limits.DATABASE_BYTES))
    except NotABaselineError as error:
        raise UsageError(f"{printable(path)}: not a baseline; write one with --write-baseline") from error
    except (UnreadableError, ValueError) as error:
        raise UsageError(printable(f"{path}: baseline not read: {error}")) from error


def require_writable(path: str) -> None:
    """In `--write-baseline src/*.cpp`, the shell makes a source file the option's value."""
    if is_source(path) or (os.path.exists(path) and not _holds_a_baseline_or_nothing(path)):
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
    """Seen from a folder below the one that it was written in, all the files of a baseline would seem deleted."""
    here, labels = file_of(index, "."), {label for label, _, _ in baseline}

    def present_in(folder: str) -> int:
        return sum(os.path.exists(join(folder, label)) for label in labels)

    if present_in(here) < len(labels) and (folder := max((here, *ancestors(here)), key=present_in)) != here:
        raise UsageError(
            printable(f"{path}: its paths start at {folder}, so it is left as it is; ")
            + "run check there, and name this folder as a PATH"
        )


def checked_entries(entries: Baseline, index: Index, is_named: Callable[[str], bool]) -> Baseline:
    """Those whose finding this run would have reported, if it were still there."""

    def is_checked(file: str, code: str, subject: str) -> bool:
        if not is_named(file):
            return False
        if not os.path.lexists(file):
            return not (index.workspace.ownership.is_not_checked_out(file) or _is_in_unread_folder(file))
        scan = index.scans.get(file)
        if index.workspace.scope is Scope.DOCS or (scan and scan.problem):
            return False
        return not _lacks_evidence(index, file, code, subject)

    return Counter({key: n for key, n in entries.items() if is_checked(file_of(index, key[0]), *key[1:])})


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


def write_baseline(path: str, baseline: Baseline) -> None:
    """The new text is whole on the disk before it takes the place of the old."""
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        if os.path.exists(path):
            open(path, "ab").close()  # a read-only file is not replaced
        with open(draft, "x") as file:
            file.write(as_json_text(baseline))
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(path):
            shutil.copymode(path, draft)
            with suppress(
                OSError, AttributeError
            ):  # only root may give a file away, and Windows has no owners
                os.chown(draft, os.stat(path).st_uid, os.stat(path).st_gid)
        os.replace(draft, path)
    except OSError as error:
        raise UsageError(f"{printable(path)}: baseline not written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            os.remove(draft)

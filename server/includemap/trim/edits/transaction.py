"""Writes the edited files, all or none.

No file system replaces several files in one step. So the change is first written to a journal, and
a process of its own then carries it out, which a signal to this one or to its terminal does not reach.
If the machine itself stops halfway, the journal is still there for `resume`.
"""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from includemap.base.programs import ProgramError, run_in_folder
from includemap.trim.build_reader import as_bytes
from includemap.trim.edits import committer
from includemap.trim.outcome import TrimOutcome


class NotAppliedError(Exception):
    def __init__(self, reason: str, files: list[str]) -> None:
        super().__init__(reason)
        self.files = files


def changed_since(texts: Mapping[str, str]) -> list[str]:
    return [file for file, text in texts.items() if committer.contents(file) != as_bytes(text)]


def apply(outcome: TrimOutcome, journal: Path) -> None:
    """Raises NotAppliedError."""
    if changed := changed_since(outcome.basis):
        raise NotAppliedError("changed since the proof began", changed)
    if locked := [
        file for file in outcome.texts if not os.access(file, os.W_OK) or not os.stat(file).st_mode & 0o222
    ]:
        raise NotAppliedError("read-only", locked)
    draft = journal.with_suffix(".draft")
    try:
        journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_text(json.dumps(outcome.texts))
    except OSError as error:
        raise NotAppliedError(f"not written: {error.strerror}", [str(draft)]) from error
    _commit(draft, journal)


def resume(journal: Path) -> None:
    """Finishes a change that was cut short. Raises NotAppliedError."""
    _commit(journal, journal)


def _commit(draft: Path, journal: Path) -> None:
    words = [sys.executable, "-I", "-S", committer.__file__, str(draft), str(journal)]
    try:
        status, out, errors = run_in_folder(words, str(journal.parent), os.environ, lambda: False)
    except ProgramError as error:
        raise NotAppliedError(str(error), [sys.executable]) from error
    if status and journal.exists():  # it was killed, and we were not
        out = committer.commit(str(journal))
    elif status:
        raise NotAppliedError(errors.strip() or "was stopped", [sys.executable])
    if out:
        file, reason = json.loads(out)
        raise NotAppliedError(reason, [file])

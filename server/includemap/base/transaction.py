"""Writes several files, all or none.

No file system replaces several files in one step. So the change is first written to a journal, and
a process of its own then carries it out, which a signal to this one or to its terminal does not reach.
If the machine itself stops halfway, the journal is still there for `resume`.
"""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from includemap.base import committer
from includemap.base.programs import ProgramError, run_in_folder


class NotAppliedError(Exception):
    def __init__(self, reason: str, files: list[str]) -> None:
        super().__init__(reason)
        self.files = files


def apply(texts: Mapping[str, tuple[str, str]], journal: Path) -> None:
    """`texts` has the old and the new of each file, with stray bytes as surrogates. Raises NotAppliedError."""
    if locked := [
        file for file in texts if not os.access(file, os.W_OK) or not os.stat(file).st_mode & 0o222
    ]:
        raise NotAppliedError("read-only", locked)
    draft = journal.with_suffix(".draft")
    try:
        journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_text(json.dumps(texts))
    except OSError as error:
        raise NotAppliedError(f"not written: {error.strerror}", [str(draft)]) from error
    _commit(draft, journal)


def resume(journal: Path) -> None:
    """Finishes a change that was cut short. Raises NotAppliedError."""
    _commit(journal, journal)


def _commit(draft: Path, journal: Path) -> None:
    program = ["trim", "--commit"] if getattr(sys, "frozen", False) else ["-I", "-S", committer.__file__]
    words = [sys.executable, *program, str(draft), str(journal)]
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

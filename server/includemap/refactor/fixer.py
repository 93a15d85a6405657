"""Applies safe quick fixes to texts until none is left. It writes nothing.

A fix is safe only for the index that it was made from. So fixes are applied in rounds, each of fixes that cannot
affect each other, and the index is brought up to date in between.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from includemap.checks.finding import Edit, Finding, Fix
from includemap.checks.runner import check_file, fixes_for
from includemap.index.graph import reach
from includemap.index.snapshot import Index
from includemap.vfs.messages import Progress, no_progress
from includemap.vfs.text import (
    LINE_BREAK,
    replace_spans,
    split_lines,
    utf16_length,
    utf16_prefix,
    with_newlines,
)

# The fixes of these leave each file with the headers that it had, so any number of them go together.
_KEEPING = frozenset({"duplicate-include", "include-case", "include-backslash"})
# These take no header away. Any other fix may: two headers may each drop a line because the other has it.
_ADDING = frozenset({"indirect-include"})
_MUST_NOT_GROW = ("forbidden-include", "include-cycle", "missing-include")
_MOST_FILES = 1000  # that are fixed together, and whose names must fit in memory

_Reindex = Callable[[Mapping[str, str], Collection[str]], Index]


class AppliedFix(NamedTuple):
    """Its lines are those of the text as the fixes before it have left it."""

    finding: Finding
    fix: Fix


class Fixed(NamedTuple):
    texts: dict[str, tuple[str, str]]  # the old and the new text of each file that changes
    applied: list[AppliedFix]


def safe_fix(index: Index, finding: Finding, text: str) -> Fix | None:
    return next((fix for fix in fixes_for(index, finding, text) if fix.is_safe), None)


def fix_files(
    files: Collection[str],
    findings_of: Callable[[Index, str], Iterable[Finding]],
    read: Callable[[str], str | None],
    reindex: _Reindex,
    progress: Progress = no_progress,
) -> Fixed:
    """Fixes the findings that `findings_of` gives for `files`.

    `read` gives the text that was indexed, or None if the file must stay as it is.
    `reindex` gives the index in which some files have other texts, with all that is needed to check some files.
    """
    fixer = _Fixer(findings_of, read, reindex)
    order = sorted(files)
    # A fix in one file may make one in another safe, so all are checked again until nothing new comes of it.
    results: list[dict[str, tuple[str, str]]] = []
    while (changes := fixer.changes()) not in results:
        results.append(changes)
        for start in range(0, len(order), _MOST_FILES):
            fixer.fix_each(order[start : start + _MOST_FILES], progress)
    return Fixed(changes, [one for file in changes for one in fixer.applied[file]])


class _Fixer:
    def __init__(
        self,
        findings_of: Callable[[Index, str], Iterable[Finding]],
        read: Callable[[str], str | None],
        reindex: _Reindex,
    ) -> None:
        self.applied: dict[str, list[AppliedFix]] = {}
        self._index = reindex({}, ())
        self._findings_of = findings_of
        self._read = read
        self._reindex = reindex
        self._originals: dict[str, str | None] = {}
        self._edited: dict[str, str] = {}
        self._refused: set[tuple[str, str, str]] = set()  # the file, code and subject

    def changes(self) -> dict[str, tuple[str, str]]:
        pairs = ((file, self._originals[file] or "", new) for file, new in sorted(self._edited.items()))
        return {file: (old, new) for file, old, new in pairs if old != new}

    def fix_each(self, files: Sequence[str], progress: Progress) -> None:
        """Goes on with each file until it has no fix left, or its fixes have undone each other."""
        self._refused.clear()
        self._index = self._reindex(self._edited, files)
        pending = list(files)
        seen: set[tuple[str, int]] = set()
        while pending:
            progress("Fixing", len(files) - len(pending), len(files))
            batches, pending = self._next_round(pending)
            seen.update((file, hash(self._text(file))) for file in batches)
            refused = self._apply(batches, [*pending, *batches])
            pending += (one for one in batches if one in refused or (one, hash(self._text(one))) not in seen)

    def _text(self, file: str) -> str | None:
        if file not in self._originals:
            self._originals[file] = self._read(file)
        return self._edited.get(file, self._originals[file])

    def _next_round(self, files: Iterable[str]) -> tuple[dict[str, list[AppliedFix]], list[str]]:
        """The fixes of the round, and the files that must wait for the next."""
        batches, waiting = {}, []
        edges = self._index.graph.edges
        blocked: set[str] = set()  # read together with a file that loses a header in this round
        for file in files:
            if file in blocked:
                waiting.append(file)
            elif batch := self._batch(file):
                batches[file] = batch
                if batch[0].finding.code not in _KEEPING | _ADDING:
                    blocked |= reach(edges.forward, reach(edges.backward, [file]), avoid=blocked)
        return batches, waiting

    def _batch(self, file: str) -> list[AppliedFix]:
        """The fixes of `_KEEPING` codes that do not touch each other, or else one other fix, additions first."""
        findings = [
            one
            for one in self._findings_of(self._index, file)
            if (file, one.code, one.subject) not in self._refused
        ]
        text = self._text(file) if findings else None
        if text is None:
            return []
        batch: list[AppliedFix] = []
        for finding in (one for one in findings if one.code in _KEEPING):
            fix = safe_fix(self._index, finding, text)
            if fix and (not batch or _ends_before(batch[-1].fix.edit, fix.edit)):
                batch.append(AppliedFix(finding, fix))
        others = () if batch else sorted(findings, key=lambda one: one.code not in _ADDING)
        for finding in others:
            if fix := safe_fix(self._index, finding, text):
                return [AppliedFix(finding, fix)]
        return batch

    def _apply(self, batches: Mapping[str, list[AppliedFix]], unfinished: Collection[str]) -> set[str]:
        """Returns the files whose fixes were taken back, as they did not help or did harm."""
        if not batches:
            return set()
        texts = {
            file: _with_edits(self._text(file) or "", [one.fix.edit for one in batch])
            for file, batch in batches.items()
        }
        after = self._reindex(self._edited | texts, unfinished)
        refused = {file for file, batch in batches.items() if not _helps(self._index, after, batch)}
        for file, batch in batches.items():
            if file in refused:
                self._refused.update((file, one.finding.code, one.finding.subject) for one in batch)
            else:
                self._edited[file] = texts[file]
                self.applied.setdefault(file, []).extend(reversed(batch))
        self._index = self._reindex(self._edited, unfinished) if refused else after
        return refused


def _ends_before(one: Edit, other: Edit) -> bool:
    return (one.end_line, one.end) <= (other.line, other.start)


def _helps(before: Index, after: Index, batch: Sequence[AppliedFix]) -> bool:
    """Whether a fix that changes what a file reads ends its finding, and breaks no rule."""
    finding = batch[0].finding
    if finding.code in _KEEPING:
        return True

    def counts(index: Index) -> Counter[tuple[str, str]]:
        found = check_file(index, finding.place.file, {finding.code, *_MUST_NOT_GROW})
        return Counter((one.code, one.subject) for one in found)

    old, new = counts(before), counts(after)
    return (finding.code, finding.subject) in old - new and all(
        code not in _MUST_NOT_GROW for code, _ in new - old
    )


def _with_edits(text: str, edits: Iterable[Edit]) -> str:
    """A new line gets the line ending of the line at which it is put."""
    lines = split_lines(text)

    def with_line_ending(edit: Edit) -> str:
        ending = LINE_BREAK.search("".join(lines[edit.line - 1 : edit.line])) or LINE_BREAK.search(text)
        return edit.text.replace("\n", ending[0] if ending else "\n")

    return replace_spans(
        text, [((one.line - 1, one.start, one.end_line - 1, one.end), with_line_ending(one)) for one in edits]
    )


def combined(text: str, edits: Iterable[Edit]) -> list[Edit]:
    """Edits of `text` that have the effect of `edits` applied one after the other, and touch nothing else."""
    original = text = with_newlines(text)
    origins: list[int | None] = list(range(len(text)))  # where each character was; None for a new one
    for edit in edits:
        start, end = _offset(text, edit.line, edit.start), _offset(text, edit.end_line, edit.end)
        text = text[:start] + edit.text + text[end:]
        origins[start:end] = [None] * len(edit.text)
    result = []
    old = new = 0  # the offsets after the last character that has stayed
    for at, origin in enumerate([*origins, len(original)]):
        if origin is not None:
            if (origin, at) != (old, new):
                result.append(Edit(*_position(original, old), *_position(original, origin), text[new:at]))
            old, new = origin + 1, at + 1
    return result


def _offset(text: str, line: int, column: int) -> int:
    lines = text.split("\n", line)
    before = sum(len(one) + 1 for one in lines[: line - 1])
    return min(before + len(utf16_prefix("".join(lines[line - 1 : line]), column)), len(text))


def _position(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, utf16_length(text[text.rfind("\n", 0, offset) + 1 : offset])

"""What a run of `trim` found. All of its edits are proven together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from includemap.cpp.source_text import exact_text
from includemap.index.snapshot import Index
from includemap.refactor.verifier.compiler_pool import CompilerMessage
from includemap.vfs.messages import count, printable, some

_ABSENT = re.compile(r"(?i)no such file|file not found")


class EditKind(StrEnum):
    REMOVE = "remove"
    FORWARD_DECLARE = "forward-declare"  # <iosfwd> too
    NARROW = "narrow"  # to smaller headers beneath it
    MOVE = "move"  # to the files that use it


class Edit(NamedTuple):
    file: str
    line: int
    include: str  # as written
    kind: EditKind
    saved: int  # its share of the whole saving, in code lines


class Kept(NamedTuple):
    """A line that was asked about or tried, and must stay."""

    file: str
    line: int
    include: str
    reason: str
    evidence: CompilerMessage | None = None


class Texts(NamedTuple):
    old: str
    new: str


@dataclass
class TrimOutcome:
    edits: list[Edit] = field(default_factory=list)  # the largest saving first
    repairs: list[tuple[str, str]] = field(default_factory=list)  # files, each with a line that it gains
    texts: dict[str, Texts] = field(default_factory=dict)  # of the files that change
    patch: str = ""
    basis: Mapping[str, str] = field(default_factory=dict)  # the texts that the proof rests on
    lines_before: int | None = None  # None if stopped before the build was read
    lines_after: int | None = None
    kept: list[Kept] = field(default_factory=list)
    broken: dict[str, CompilerMessage] = field(default_factory=dict)  # units that fail before any edit
    not_proven: list[str] = field(default_factory=list)  # sentences
    spared_public: list[str] = field(default_factory=list)  # headers with a line that might have gone
    is_complete: bool = False
    compiles: int = 0

    def changed_files(self) -> list[str]:
        """Those of the proof's that now read differently."""
        return [file for file, text in self.basis.items() if exact_text(file) != text]


def saving_text(before: int, after: int) -> str:
    return f"{before - after:,} lines ({(before - after) / max(1, before):.1%})"


def headline(outcome: TrimOutcome) -> str:
    if not outcome.edits or outcome.lines_before is None or outcome.lines_after is None:
        return (
            "No edit was proven"
            if outcome.kept or not outcome.is_complete
            else "No edit was found that is worth making"
        )
    edits = f"Cutting {count(len(outcome.edits), 'include')} changes {count(len(outcome.texts), 'file')}"
    if outcome.lines_after >= outcome.lines_before:
        return f"{edits} and saves nothing, as other includes bring the same headers"
    return f"{edits} and saves the build {saving_text(outcome.lines_before, outcome.lines_after)}"


def remarks(index: Index, outcome: TrimOutcome) -> list[str]:
    """All that limits the result, as sentences."""
    sentences = [
        f"{index.label(unit)} fails before any edit, so what it reads is left alone: {message_text(index, error)}"
        + (". If the build makes that file, build first" if _ABSENT.search(error.message) else "")
        for unit, error in outcome.broken.items()
    ]
    if public := list(map(index.label, outcome.spared_public)):
        sentences.append(f"{count(len(public), 'public header')} left alone ({some(public)})")
    stopped = [] if outcome.is_complete else ["Stopped early. Another run goes on from here"]
    return [*sentences, *outcome.not_proven, *stopped]


def message_text(index: Index, diagnostic: CompilerMessage) -> str:
    place = (index.label(diagnostic.file) if diagnostic.file else "") + (
        f":{diagnostic.line}" if diagnostic.line else ""
    )
    return printable(": ".join(filter(None, (place, diagnostic.message))))


def kept_text(index: Index, kept: Kept) -> str:
    evidence = message_text(index, kept.evidence) if kept.evidence else ""
    verdict = f"{kept.include} stays: {kept.reason}" if kept.include else kept.reason
    return printable(f"{verdict} ({evidence})" if evidence else verdict)

"""Findings, their quick fixes, and the helpers that checks share to make them.

Lines count from 1. Columns count UTF-16 units from 0.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from includemap.config.codes import Severity
from includemap.cpp import lexer
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.messages import printable
from includemap.vfs.paths import name_of
from includemap.vfs.text import utf16_length

_MOST_NOTES = 30
_MOST_NAMES = 8


class Place(NamedTuple):
    file: str
    line: int | None  # None if the include is known only from Doxygen output
    start: int = 0
    end: int = 0  # 0 for the rest of the line

    @staticmethod
    def of(inclusion: Inclusion) -> "Place":
        directive = inclusion.directive
        if directive is None:
            return Place(inclusion.includer, None)
        return Place(inclusion.includer, directive.line, directive.start, directive.end)


class Related(NamedTuple):
    place: Place
    message: str


class Finding(NamedTuple):
    place: Place
    message: str
    subject: str  # identifies the finding within its file, for baselines; never a line number
    related: tuple[Related, ...] = ()
    inclusion: Inclusion | None = None
    is_hint: bool = False  # report it as a hint, whatever severity its code has
    # The runner fills these in.
    code: str = ""
    severity: Severity = Severity.HINT


class Edit(NamedTuple):
    line: int
    start: int
    end_line: int
    end: int
    text: str  # with `\n`, which the caller turns into the file's own line ending


class Fix(NamedTuple):
    title: str
    edit: Edit
    preferred: bool = False
    is_safe: bool = False  # it changes the meaning of no build, so it may be applied unseen


def finding_at(
    inclusion: Inclusion, message: str, related: Sequence[Related] = (), is_hint: bool = False
) -> Finding:
    subject = inclusion.spelling or name_of(inclusion.targets[0])
    return Finding(Place.of(inclusion), message, subject, tuple(related), inclusion, is_hint)


def respell(
    inclusion: Inclusion | None, written: str, preferred: bool = False, is_safe: bool = False
) -> list[Fix]:
    """The fix that replaces the operand of an include. Empty if the operand is a macro, or `written` is empty."""
    directive = inclusion.directive if inclusion else None
    if not directive or not directive.literal or not written or not written.isprintable():
        return []
    edit = Edit(directive.line, directive.start, directive.line, directive.end, written)
    return [Fix(f"Change to {printable(written)}", edit, preferred, is_safe)]


def remove_directive(text: str, line: int) -> Edit:
    """The edit that removes the directive on a line, with its comments and the lines that continue it."""
    lines = text.split("\n")
    before = lines[line - 1].partition("#")[0]
    rest = lexer.without_trail_backslashes(text).split("\n", line - 1)[-1]
    last = line + rest.count("\n", 0, lexer.line_end(rest, len(before)))
    if "*/" in before:  # it may close a comment from an earlier line, so it stays
        return Edit(line, utf16_length(before), last, utf16_length(lines[last - 1]), "")
    if last < len(lines):
        return Edit(line, 0, last + 1, 0, "")
    return Edit(line, 0, last, utf16_length(lines[last - 1]), "")


def chain_notes(index: Index, chain: Sequence[str]) -> list[Related]:
    """One related location for each edge of a chain of files."""
    related = []
    for includer, target in islice(pairwise(chain), _MOST_NOTES):
        hop = index.hop(includer, target)
        verb = "includes" if hop else "reaches"
        when = f" if {hop.condition}" if hop and hop.condition else ""
        place = Place.of(hop) if hop else Place(includer, None)
        related.append(Related(place, f"{index.label(includer)} {verb} {index.label(target)}{when}"))
    return related


def format_chain(index: Index, chain: Sequence[str], omitted: int = 0) -> str:
    """`a.h → b.h`, with paths if two files share a name. `omitted` files were already cut before the last."""
    shown = list(chain) if len(chain) <= _MOST_NAMES else [*chain[: _MOST_NAMES - 2], chain[-1]]
    names = [index.label(file) for file in shown]
    if len(set(map(name_of, names))) == len(set(names)):
        names = list(map(name_of, names))
    if len(shown) < len(chain):
        names.insert(-1, f"({len(chain) + omitted - len(shown):,} more)")
    return " → ".join(names)


def finding_as_json(index: Index, finding: Finding) -> dict[str, object]:
    return {
        "path": index.label(finding.place.file),
        "line": finding.place.line,
        "column": finding.place.line and finding.place.start + 1,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "related": [
            {"path": index.label(at.file), "line": at.line, "message": text} for at, text in finding.related
        ],
    }

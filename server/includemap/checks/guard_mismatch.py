"""guard-mismatch: a guard tests one macro and defines another, so it guards nothing."""

import re
from collections.abc import Iterator

from includemap.checks.finding import Edit, Finding, Fix, Place, Related
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import stem
from includemap.vfs.text import utf16_length

_LIKE_A_GUARD = re.compile(r"(?i)(?:_h(?:h|pp|xx)?|included?d?|guard)_*$")
_NOT_A_LETTER = re.compile(r"[\W_]")


def check(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    guard = scan and scan.mistyped_guard
    # `#ifndef NO_LOG` above `#define LOG` is a switch.
    if guard and _is_named_as_a_guard(file, guard.tested) and _is_named_as_a_guard(file, guard.defined):
        message = (
            f"The guard tests {guard.tested} and defines {guard.defined}, so it does not keep the header "
            "from being read twice. Use one name in both."
        )
        related = Related(Place(file, guard.define_line), f"{guard.defined} is defined here")
        yield Finding(Place(file, guard.line), message, guard.tested, (related,))


def _is_named_as_a_guard(file: str, macro: str) -> bool:
    letters, name = (_NOT_A_LETTER.sub("", one).lower() for one in (macro, stem(file)))
    return _LIKE_A_GUARD.search(macro) is not None or (name in letters and not letters.startswith("no"))


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    """The test is changed and not the definition, which other files may be testing."""
    guard = index.scans[finding.place.file].mistyped_guard
    assert guard
    source = text.split("\n", guard.line)[guard.line - 1]
    word = re.search(rf"\b{guard.tested}\b", source)
    # If either is another header's guard, this one would be skipped where it is now read, or the reverse.
    if not word or not index.derived.guards.keys().isdisjoint((guard.tested, guard.defined)):
        return []
    start, end = (utf16_length(source[:at]) for at in word.span())
    return [
        Fix(f"Test {guard.defined}", Edit(guard.line, start, guard.line, end, guard.defined), preferred=True)
    ]

"""The three checks of include guards.

missing-guard: one file reaches an unguarded header with declarations twice.
guard-mismatch: a guard tests one macro and defines another, so it guards nothing.
duplicate-guard: one translation unit reaches two headers that have the same guard.
"""

import re
from collections.abc import Iterator
from itertools import islice

from includemap.checks.finding import Edit, Finding, Fix, Place, Related, chain_notes
from includemap.cpp import lexer
from includemap.cpp.scan import EdgeKind
from includemap.index.graph import HeadersReadTogether, nearest_first, trace
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_ever_undefined
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, stem
from includemap.vfs.text import utf16_length

_LICENCE = re.compile(r"(?:[ \t]*//(?![/!])[^\n]*\n|[ \t]*/\*(?s:.*?)(?:\*/[ \t]*\n?|\Z))*+")
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:el)?if(?!.*__cplusplus)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_LIKE_A_GUARD = re.compile(r"(?i)(?:_h(?:h|pp|xx)?|included?d?|guard)_*$")
_NOT_A_LETTER = re.compile(r"[\W_]")
# An include chain with a guessed step proves nothing. These limit the search for one without.
_HEADERS_TRIED = 32
_UNITS_TRIED = 5


def check_missing(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if scan is None or not scan.declares or scan.guard or extension(file) not in HEADER_EXTENSIONS:
        return
    includers = index.graph.edges.backward.get(file, ())
    inclusions = [
        one for includer in includers if includer != file for one in index.inclusions_of(includer, file)
    ]
    directives = [inclusion.directive for inclusion in inclusions if inclusion.directive]
    if scan.undefs or any(one.may_be_repeated or one.request.kind is EdgeKind.IMPORT for one in directives):
        return  # an X-macro file, or a template that its includers fill in
    if len(inclusions) > 1 and any(_is_parameterised(index, one) for one in inclusions):
        return
    # For each file, the first include by which it reaches the header. A second one is the fault.
    first_inclusions: dict[str, Inclusion] = {}
    sure = [
        inclusion
        for inclusion in inclusions
        if inclusion.is_sure and inclusion.directive and not inclusion.is_guess
        if not inclusion.kind.is_module_import
    ]
    for inclusion in sure if len(sure) > 1 else ():
        for source in nearest_first(index.graph.sure.backward, inclusion.includer):
            if (first := first_inclusions.setdefault(source, inclusion)) is not inclusion:
                message = f"No guard covers this header's declarations, and {index.label(source)} reaches it twice. Add #pragma once."
                related = (
                    Related(Place.of(first), "Included here"),
                    Related(Place.of(inclusion), "And again here"),
                )
                yield Finding(Place(file, 1), message, "", related)
                return


def _is_parameterised(index: Index, inclusion: Inclusion) -> bool:
    """Whether the header is read twice on purpose, with other macros each time.

    The signs: the include before it redefines macros, or its includer is itself meant to be repeated.
    """
    file = inclusion.includer
    earlier = [one for one in index.inclusions(file) if (one.line or 0) < (inclusion.line or 0)]
    before = (index.scans.get(target) for one in earlier[-1:] for target in one.targets)
    if any(scan and scan.undefs and not scan.idempotent for scan in before):
        return True
    if file not in index.scans or index.scans[file].idempotent:
        return False
    outer = (
        one for above in index.graph.edges.backward.get(file, ()) for one in index.inclusions_of(above, file)
    )
    return any(one.directive and one.directive.may_be_repeated for one in outer)


def fix_missing(index: Index, finding: Finding, text: str) -> list[Fix]:
    if _may_read_differently(index, text):
        return []
    heading, blank = _LICENCE.match(text), lexer.BLANK.match(text)
    assert heading and blank
    # A comment that touches the code documents it. One that is set apart is the file's heading, and stays first.
    is_apart = heading.end() < blank.end() and heading[0].endswith("\n") and text[heading.end()] == "\n"
    line = heading[0].count("\n") + 2 if is_apart else 1
    return [Fix("Add #pragma once", Edit(line, 0, line, 0, "#pragma once\n\n"), preferred=True)]


def _may_read_differently(index: Index, text: str) -> bool:
    """Whether a second inclusion could give other code than the first, which a guard would then hide."""
    code = lexer.without_comments(text)
    return bool(_CONDITIONAL.search(code)) or any(
        is_ever_undefined(index, word) for word in set(_WORD.findall(code))
    )


def check_mismatch(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    guard = scan and scan.mistyped_guard
    # `#ifndef NO_LOG` above `#define LOG` is an option, and not a guard.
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


def fix_mismatch(index: Index, finding: Finding, text: str) -> list[Fix]:
    """Changes the `#ifndef` and not the `#define`, because other files may test the defined name."""
    guard = index.scans[finding.place.file].mistyped_guard
    assert guard
    source = text.split("\n", guard.line)[guard.line - 1]
    word = re.search(rf"\b{guard.tested}\b", source)
    # If another header has either name as its guard, the fix would change which of the two is skipped.
    if not word or not index.derived.guards.keys().isdisjoint((guard.tested, guard.defined)):
        return []
    start, end = (utf16_length(source[:at]) for at in word.span())
    return [
        Fix(f"Test {guard.defined}", Edit(guard.line, start, guard.line, end, guard.defined), preferred=True)
    ]


def check_duplicate(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if not scan or not scan.guard or len(index.derived.guards[scan.guard.macro]) < 2:
        return
    macro = scan.guard.macro
    for other, units in islice(index.memo(_read_together, macro).of(file, _UNITS_TRIED), _HEADERS_TRIED):
        routes = (
            [trace(index.memo(_include_tree, unit), header)[::-1] for header in (file, other)]
            for unit in units
        )
        # A guess may lead into another program's copy of a header, which rightly has the same guard.
        if chains := next((pair for pair in routes if not any(_has_guess(index, one) for one in pair)), None):
            message = (
                f"{index.label(other)} has the guard {macro} too, and {index.label(chains[0][0])} reaches both, "
                "so whichever comes second is skipped. Rename one guard."
            )
            other_guard = index.scans[other].guard
            related = [Related(Place(other, other_guard.line if other_guard else 1), "The other guard")]
            related += [hop for chain in chains for hop in chain_notes(index, chain)]
            yield Finding(Place(file, scan.guard.line), message, macro, tuple(related))
            return


def _read_together(index: Index, macro: str) -> HeadersReadTogether:
    """Follows unconditional includes only: alternatives under `#if` often share a guard on purpose."""
    graph = index.graph
    return HeadersReadTogether(graph.sure, graph.units, index.derived.guards[macro])


def _include_tree(index: Index, unit: str) -> dict[str, str]:
    return nearest_first(index.graph.sure.forward, unit)


def _has_guess(index: Index, chain: list[str]) -> bool:
    return any(hop and hop.is_guess for hop in map(index.hop, chain, chain[1:]))

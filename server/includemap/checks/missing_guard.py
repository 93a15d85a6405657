"""missing-guard: an unguarded header with declarations is reached twice from one file."""

import re
from collections.abc import Iterator

from includemap.checks.finding import Edit, Finding, Fix, Place, Related
from includemap.cpp import lexer
from includemap.cpp.scan import EdgeKind
from includemap.index.graph import nearest_first
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_ever_undefined
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension

_LICENCE = re.compile(r"(?:[ \t]*//(?![/!])[^\n]*\n|[ \t]*/\*(?s:.*?)(?:\*/[ \t]*\n?|\Z))*+")
_TEST = re.compile(r"^[ \t]*#[ \t]*(?:el)?if(?!.*__cplusplus)", re.MULTILINE)
_WORD = re.compile(r"\w+")


def check(index: Index, file: str) -> Iterator[Finding]:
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
    if len(inclusions) > 1 and any(_follows_parameters(index, one) for one in inclusions):
        return
    # The first way in that each file has; a second is what we look for.
    ways: dict[str, Inclusion] = {}
    sure = [
        inclusion
        for inclusion in inclusions
        if inclusion.is_sure and inclusion.directive and not inclusion.is_guess
    ]
    for inclusion in sure if len(sure) > 1 else ():
        for source in nearest_first(index.graph.sure.backward, inclusion.includer):
            if (first := ways.setdefault(source, inclusion)) is not inclusion:
                message = f"No guard covers this header's declarations, and {index.label(source)} reaches it twice. Add #pragma once."
                related = (
                    Related(Place.of(first), "Included here"),
                    Related(Place.of(inclusion), "And again here"),
                )
                yield Finding(Place(file, 1), message, "", related)
                return


def _follows_parameters(index: Index, inclusion: Inclusion) -> bool:
    """Whether the include before it sets macros anew, or its includer is itself read again and again."""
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


def _may_read_differently(index: Index, text: str) -> bool:
    code = lexer.without_comments(text)
    return bool(_TEST.search(code)) or any(
        is_ever_undefined(index, word) for word in set(_WORD.findall(code))
    )


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    if _may_read_differently(index, text):
        return []
    heading, blank = _LICENCE.match(text), lexer.BLANK.match(text)
    assert heading and blank
    # A comment that touches the code documents it. One set apart is the file's heading, and stays first.
    apart = heading.end() < blank.end() and heading[0].endswith("\n") and text[heading.end()] == "\n"
    line = heading[0].count("\n") + 2 if apart else 1
    return [Fix("Add #pragma once", Edit(line, 0, line, 0, "#pragma once\n\n"), preferred=True)]

"""The findings of the files that a change can affect. Checking every file twice would take far longer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from includemap.checks.finding import Finding
from includemap.checks.runner import FILE_CODES, check_file, check_settings
from includemap.cpp.scan import Scan
from includemap.index.graph import reach
from includemap.index.resolution import Outcome
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.paths import name_of

# A weighed build ranks all lines against each other, and some rules look along chains of any length.
_FAR_SIGHTED = frozenset({"forbidden-include", "heavy-include"})
# These do not depend on who reaches the file.
_LOOKING_DOWN = frozenset(
    {"include-cycle", "duplicate-include", "include-case", "ambiguous-include", "stale-docs"}
)
_GUARDS = frozenset({"duplicate-guard"})  # too costly to run on every suspect
_ALL = frozenset(FILE_CODES)

_Suspects = dict[str, frozenset[str]]  # the codes to check, by file


def findings_around(pair: IndexPair) -> tuple[list[Finding], list[Finding]]:
    """Before and after. All other findings are the same in both."""
    suspects: _Suspects = {}
    for files, codes in _causes(pair):
        for file in files:
            suspects[file] = codes | suspects[file] if file in suspects else codes
    return _findings(pair.before, suspects), _findings(pair.after, suspects)


def _findings(index: Index, suspects: _Suspects) -> list[Finding]:
    found = [finding for root in index.roots for finding in check_settings(index, root)]
    for file, codes in sorted(suspects.items()):
        found += check_file(index, file, [code for code in FILE_CODES if code in codes])
    return found


def _causes(pair: IndexPair) -> Iterator[tuple[Iterable[str], frozenset[str]]]:
    """Files, and the codes whose findings the change may alter in them."""
    before, after = both = pair.before, pair.after
    old, new = before.workspace, after.workspace
    if old is not new and replace(old, table=new.table, kept=new.kept, problems=new.problems) != new:
        # The settings, a database or the docs changed.
        yield from ((index.graph.includes, _ALL) for index in both)
        return
    touched = pair.touched
    ways = {file: _ways_out(before, file) ^ _ways_out(after, file) for file in touched}
    # All that these lead to may now be reached in other ways.
    starts = {target for own in ways.values() for target, _ in own if target}
    recast = {file for file in touched if _traits(before, file) != _traits(after, file)}
    # Its includers' findings rest on whether a header is guarded, and on which system headers it wraps.
    seen_anew = recast.union(file for file, own in ways.items() if any(not target for target, _ in own))
    rerouted = recast.union(filter(ways.get, touched))
    yield touched, _ALL - _GUARDS
    for index in both:
        edges = index.graph.edges
        yield index.graph.pulls_in(starts | recast), _ALL - _GUARDS - _LOOKING_DOWN
        yield from ((edges.backward.get(file, ()), _LOOKING_DOWN) for file in seen_anew)
        # The cycle through a file is judged by its whole shape, and by who includes its members.
        on_cycles = {edges.component(file) for file in touched | starts}
        yield from ((files, _LOOKING_DOWN) for files in on_cycles)
        yield _meeting_anew(index, rerouted, starts | recast), _GUARDS
        rules = (rule for root in index.roots for rule in root.settings.rules)
        if index.build.totals or (rerouted and any(rule.acyclic or rule.transitive for rule in rules)):
            yield index.graph.includes, _FAR_SIGHTED
    # What is said of a lost header rests on its namesakes, and on whether anything includes those.
    is_orphan = (file not in index.graph.edges.backward for index in both for file in starts)
    if old.table.folders != new.table.folders or any(is_orphan):
        yield _missing_a_header(after, set(map(name_of, touched | starts))), frozenset({"missing-include"})


def _ways_out(index: Index, file: str) -> set[tuple[str | None, object]]:
    """Each target of the file, with all about its includes but for their lines."""
    ways: dict[str | None, list[object]] = {}
    for one in index.inclusions(file):
        form = one.directive and (one.directive.request, one.directive.may_be_repeated)
        for target in one.targets or [None]:
            ways.setdefault(target, []).append((form, str(one.condition), one.resolution))
    return {(target, tuple(own)) for target, own in ways.items()}


def _traits(index: Index, file: str) -> Scan | None:
    """What the scan says of the file as a whole, without the numbers that any edit changes."""
    scan = index.scans.get(file)
    return scan and scan._replace(
        runs=(),
        lines=scan.lines and 1,
        guard=scan.guard and scan.guard._replace(line=0, define_line=0),
        once_line=scan.once_line and 1,
        suppressions=(),
    )


def _meeting_anew(index: Index, rerouted: set[str], starts: set[str]) -> Iterator[str]:
    """The headers that share a guard, where one lies beyond the change and a unit above it may read two."""
    sure, guards = index.graph.sure, index.derived.guards
    scans = map(index.scans.get, reach(sure.forward, starts))
    macros = {scan.guard.macro for scan in scans if scan and scan.guard}
    groups = [guards[macro] for macro in macros if len(guards.get(macro, ())) > 1]
    read = reach(sure.forward, reach(sure.backward, rerouted)) if groups else set()
    for headers in groups:
        if len(read.intersection(headers)) > 1:
            yield from headers


def _missing_a_header(index: Index, names: set[str]) -> Iterator[str]:
    """The files with an include that is not found, or that names a changed file and leads outside."""
    for file, own in index.derived.resolutions.items():
        for request, resolution in own.items():
            if resolution.outcome is Outcome.MISSING or (
                not resolution.targets and name_of(request.spelling) in names
            ):
                yield file
                break

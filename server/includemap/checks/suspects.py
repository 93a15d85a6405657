"""The findings of the files that a change can affect. Checking every file twice would take far longer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from includemap.checks.finding import Finding
from includemap.checks.runner import FILE_CODES, check_file, check_settings
from includemap.graph.adjacency import reach
from includemap.index.index_pair import IndexPair
from includemap.index.snapshot import Index
from includemap.resolve.resolution import Outcome
from includemap.scan.file_scan import Scan

# A weighed build ranks all lines against each other, and these rules look along chains of any length.
_FAR_SIGHTED = ("forbidden-include", "heavy-include")
_GUARDS = "duplicate-guard"  # too costly to run on every suspect


def findings_around(pair: IndexPair) -> tuple[list[Finding], list[Finding]]:
    """Before and after. All other findings are the same in both."""
    suspects, with_guards = _suspects(pair)
    usual = [code for code in FILE_CODES if code != _GUARDS]

    def codes_for(file: str) -> Iterable[str]:
        return FILE_CODES if file in with_guards else usual if file in suspects else _FAR_SIGHTED

    def findings(index: Index) -> list[Finding]:
        found = [finding for root in index.roots for finding in check_settings(index, root)]
        rules = (rule for root in index.roots for rule in root.settings.rules)
        is_far = index.build.ledger or any(rule.acyclic or rule.transitive for rule in rules)
        for file in sorted(index.graph.includes if is_far else suspects | with_guards):
            found += check_file(index, file, codes_for(file))
        return found

    return findings(pair.before), findings(pair.after)


def _suspects(pair: IndexPair) -> tuple[set[str], set[str]]:
    """The files whose findings may differ, and those of which that is so for duplicate-guard."""
    before, after = both = pair.before, pair.after
    old, new = before.survey, after.survey
    if old is not new and replace(old, table=new.table, kept=new.kept, problems=new.problems) != new:
        everything = {
            *before.graph.includes,
            *after.graph.includes,
        }  # the settings, a database or the docs changed
        return everything, everything
    touched = pair.touched
    # Where a file's includes differ, all that those lead to may now be reached in other ways.
    retargeted = {file: _ways_out(before, file) ^ _ways_out(after, file) for file in touched}
    starts = {target for ways in retargeted.values() for target, _ in ways if target}
    # Its includers' findings rest on whether a header is guarded, and on which system headers it wraps.
    recast = {file for file in touched if _traits(before, file) != _traits(after, file)}
    suspects = set(touched)
    for index in both:
        suspects |= index.graph.pulls_in(starts | recast)
        for file in touched:
            suspects |= index.graph.edges.component(file)
            if file in recast or any(not target for target, _ in retargeted[file]):
                suspects.update(index.graph.edges.backward.get(file, ()))
        if starts or old.table is not new.table:  # what is said of a lost header rests on its namesakes
            suspects.update(_missing_a_header(index))
    rerouted = recast.union(file for file in touched if retargeted[file])
    return suspects, {file for index in both for file in _meeting_anew(index, rerouted, starts | recast)}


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
        silencers=(),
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


def _missing_a_header(index: Index) -> Iterator[str]:
    for file, own in index.derived.resolutions.items():
        for resolution in own.values():
            if resolution.outcome is Outcome.MISSING:
                yield file
                break

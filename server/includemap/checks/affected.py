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

# Any change can alter these anywhere: all lines are ranked by cost, and rules follow chains of any length.
_GLOBAL = frozenset({"forbidden-include", "heavy-include"})
# These do not depend on who reaches the file.
_LOCAL = frozenset({"include-cycle", "duplicate-include", "include-case", "ambiguous-include", "stale-docs"})
_GUARDS = frozenset({"duplicate-guard"})  # too slow to run on every affected file
_ALL = frozenset(FILE_CODES)

_CodesByFile = dict[str, frozenset[str]]  # the codes to check, by file


def affected_findings(pair: IndexPair) -> tuple[list[Finding], list[Finding]]:
    """The findings that may differ, before the change and after it."""
    to_check: _CodesByFile = {}
    for files, codes in _affected(pair):
        for file in files:
            to_check[file] = codes | to_check[file] if file in to_check else codes
    return _findings(pair.before, to_check), _findings(pair.after, to_check)


def _findings(index: Index, to_check: _CodesByFile) -> list[Finding]:
    found = [finding for root in index.roots for finding in check_settings(index, root)]
    for file, codes in sorted(to_check.items()):
        found += check_file(index, file, [code for code in FILE_CODES if code in codes])
    return found


def _affected(pair: IndexPair) -> Iterator[tuple[Iterable[str], frozenset[str]]]:
    """Files, and the codes whose findings the change may alter in them."""
    before, after = both = pair.before, pair.after
    old, new = before.workspace, after.workspace
    if old is not new and replace(old, table=new.table, kept=new.kept, problems=new.problems) != new:
        # The settings, a database or the docs changed.
        yield from ((index.graph.includes, _ALL) for index in both)
        return
    touched = pair.touched
    includes = {file: _includes_of(before, file) ^ _includes_of(after, file) for file in touched}
    # The targets of changed includes. Everything below them may now be reached by other chains.
    targets = {target for own in includes.values() for target, _ in own if target}
    changed_traits = {file for file in touched if _traits(before, file) != _traits(after, file)}
    # Its includers' findings rest on whether a header is guarded, and on which system headers it wraps.
    changed_for_includers = changed_traits.union(
        file for file, own in includes.items() if any(not target for target, _ in own)
    )
    changed_includes = changed_traits.union(filter(includes.get, touched))
    yield touched, _ALL - _GUARDS
    for index in both:
        edges = index.graph.edges
        yield index.graph.pulls_in(targets | changed_traits), _ALL - _GUARDS - _LOCAL
        yield from ((edges.backward.get(file, ()), _LOCAL) for file in changed_for_includers)
        # The cycle through a file depends on all the files on it, and on who includes those.
        on_cycles = {edges.component(file) for file in touched | targets}
        yield from ((files, _LOCAL) for files in on_cycles)
        yield _sharing_a_guard(index, changed_includes, targets | changed_traits), _GUARDS
        rules = (rule for root in index.roots for rule in root.settings.rules)
        if index.build.totals or (
            changed_includes and any(rule.acyclic or rule.transitive for rule in rules)
        ):
            yield index.graph.includes, _GLOBAL
    # missing-include depends on the other files of the same name, and on whether anything includes those.
    is_orphan = (file not in index.graph.edges.backward for index in both for file in targets)
    if old.table.folders != new.table.folders or any(is_orphan):
        yield _missing_a_header(after, set(map(name_of, touched | targets))), frozenset({"missing-include"})


def _includes_of(index: Index, file: str) -> set[tuple[str | None, object]]:
    """Each target of the file, with everything about its includes except their line numbers."""
    includes: dict[str | None, list[object]] = {}
    for one in index.inclusions(file):
        form = one.directive and (one.directive.request, one.directive.may_be_repeated)
        for target in one.targets or [None]:
            includes.setdefault(target, []).append((form, str(one.condition), one.resolution))
    return {(target, tuple(own)) for target, own in includes.items()}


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


def _sharing_a_guard(index: Index, changed_includes: set[str], targets: set[str]) -> Iterator[str]:
    """The headers that share a guard, if one is below a changed include and a unit above it may read two."""
    sure, guards = index.graph.sure, index.derived.guards
    scans = map(index.scans.get, reach(sure.forward, targets))
    macros = {scan.guard.macro for scan in scans if scan and scan.guard}
    groups = [guards[macro] for macro in macros if len(guards.get(macro, ())) > 1]
    read = reach(sure.forward, reach(sure.backward, changed_includes)) if groups else set()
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

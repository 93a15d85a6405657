"""The hover on an include line, and on a header's guard."""

from typing import NamedTuple

from includemap.cost.includes import (
    LineCost,
    ambiguous_readers,
    include_size,
    is_lower_bound,
    line_cost,
    partly_known,
    rebuild,
)
from includemap.cost.wording import (
    file_caveats,
    import_sentence,
    parse_time_sentence,
    rebuild_sentence,
    refusals,
    share_sentence,
    size_sentence,
    size_text,
)
from includemap.features.includers import includer_count
from includemap.features.targets import rebuilt_names
from includemap.features.uses import Uses
from includemap.index.build_view import Basis, Size, size_in
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion, is_documented
from includemap.index.resolution import Outcome, Via
from includemap.index.snapshot import Index, inclusion_at, is_guard_line
from includemap.vfs.messages import count, printable

_MOST_CANDIDATES = 10
_PARTIAL = "Still indexing: this answer is partial"
_PENDING = "Its cost is still being worked out: this answer is partial"


class Hover(NamedTuple):
    title: str  # a path or a spelling
    brief: str
    facts: list[str]  # never text from the workspace, so they need no escaping
    subject: str = ""  # the file that links are about
    condition: str = ""
    choices: tuple[str, ...] = ()  # other files, introduced by the last fact
    inclusion: Inclusion | None = None
    caveats: tuple[str, ...] = ()  # these may hold text from the workspace
    targets: tuple[str, ...] = ()  # those of the build that an edit of `subject` rebuilds
    uses: Uses | None = None  # added by the caller, since names come later


def hover(index: Index, file: str, line: int) -> Hover | None:
    if inclusion := inclusion_at(index, file, line):
        result = _on_include(index, inclusion, line_cost(index, inclusion))
        result = result._replace(condition=printable(str(inclusion.condition or "")), inclusion=inclusion)
    elif is_guard_line(index, file, line):
        result = _on_guard(index, file)
    else:
        return None
    targets = index.memo(rebuilt_names, result.subject) if index.root_of(result.subject) else ()
    return result._replace(facts=list(filter(None, result.facts)), targets=targets)


def _on_guard(index: Index, file: str) -> Hover:
    view, at_least = index.build.files.get(file), is_lower_bound(index, (file,))
    size, notes = None, _pending(index, file)
    if view:
        size = size_in(view.graphs[0], reach(view.graphs[0].targets, [file]))
        notes = tuple(file_caveats(index, view))
    elif at_least:
        size = Size(len(index.graph.pulls_in([file])), 0)
    facts = [
        f"Pulls in {size_text(size, at_least)}" if size else "",
        _includers_and_rebuilds(index, file),
        parse_time_sentence(index, file),
    ]
    return Hover(index.label(file), index.brief(file), facts, file, caveats=notes)


def _pending(index: Index, file: str) -> tuple[str, ...]:
    return (_PENDING,) if index.whole and file in index.scans and index.build.is_summing else ()


def _on_include(index: Index, inclusion: Inclusion, cost: LineCost | None) -> Hover:
    if inclusion.kind.is_module_import and not inclusion.targets and (not cost or cost.active is not False):
        return _on_unresolved(index, inclusion)
    if cost and cost.targets:
        return _on_target(index, inclusion, cost)._replace(caveats=tuple(file_caveats(index, cost.view)))
    result = _on_target(index, inclusion, None) if inclusion.targets else _on_unresolved(index, inclusion)
    if not cost:
        return result._replace(caveats=_pending(index, inclusion.includer))
    if cost.view.basis is Basis.ALL_VIEW:
        return result._replace(caveats=() if inclusion.targets else tuple(refusals(index)[:1]))
    states = {
        True: "This build does not find it",
        False: "Not taken in this build, so it costs nothing",
        None: "Not taken in the units that have been read so far",
    }
    return result._replace(
        facts=[states[cost.active], *(result.facts if inclusion.targets or cost.active else ())],
        choices=result.choices if inclusion.targets or cost.active else (),
        caveats=tuple(file_caveats(index, cost.view)),
    )


def _on_target(index: Index, inclusion: Inclusion, cost: LineCost | None) -> Hover:
    """`cost` is given if the build takes the line and finds its header."""
    target, *others = dict.fromkeys((*(cost.targets if cost else ()), *inclusion.targets))
    size = include_size(index, inclusion, cost)
    facts = [
        share_sentence(index, inclusion, cost) if cost and not is_documented(target) else "",
        import_sentence(index, inclusion),
        "It is this file" if target == inclusion.includer else size_sentence(size) if size else "",
        _includers_and_rebuilds(index, target),
        parse_time_sentence(index, target),
        "Known only from the docs" if is_documented(target) else "",
        "Found only if letter case is ignored" if inclusion.resolution.respelled else "",
        "Other builds resolve it to:" if others else "",
    ]
    if target in index.graph.includes:
        return Hover(index.label(target), index.brief(target), facts, target, choices=tuple(others))
    return Hover(_written(inclusion), index.label(target), facts, choices=tuple(others))


def _includers_and_rebuilds(index: Index, file: str) -> str:
    if not index.whole:
        return _PARTIAL
    if not index.root_of(file) and file not in index.graph.edges.backward:
        totals, (units, all_units, _) = index.build.totals, rebuild(index, file)
        about = "about " if totals and totals.is_sample else ""
        return (
            f"Read by {about}{units:,} of {count(all_units, 'translation unit')}" if totals and units else ""
        )
    at_least = bool(index.memo(partly_known)) or is_documented(file)
    includers = includer_count(index, file)
    verb = "Imported" if file in index.scans and index.scans[file].module else "Included"
    included = f"{verb} by {'at least ' if at_least else ''}{count(includers, 'file')}"
    if maybe := index.memo(ambiguous_readers, file).includers:
        included = (
            f"{included}, and maybe by {maybe:,} more"
            if includers
            else f"Maybe {verb.lower()} by {count(maybe, 'file')}"
        )
    return " · ".join(filter(None, (included, rebuild_sentence(index, file, at_least))))


def _written(inclusion: Inclusion) -> str:
    return printable(inclusion.directive.written if inclusion.directive else inclusion.spelling)


def _on_unresolved(index: Index, inclusion: Inclusion) -> Hover:
    resolution, title = inclusion.resolution, _written(inclusion)
    if not index.whole:
        return Hover(title, "", [_PARTIAL])
    if resolution.outcome is Outcome.AMBIGUOUS:
        fact = (
            f"Ambiguous: {count(len(resolution.candidates), 'file')} fit, and nothing decides between them:"
        )
        return Hover(title, "", [fact], choices=resolution.candidates[:_MOST_CANDIDATES])
    if resolution.outcome is Outcome.COMPUTED:
        fact = "A macro names this header, so it is not followed"
    elif resolution.outcome is Outcome.EXTERNAL:
        fact = (
            import_sentence(index, inclusion)
            or "A system or external header that was not found, so its cost is unknown"
        )
    elif resolution.via is Via.DOCS:
        fact = "The docs knew this header, and it is gone from the workspace"
    else:
        fact = "Not in the workspace: generated, external or missing"
    return Hover(title, "", [fact])

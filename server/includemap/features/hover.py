"""The hover on an include line, and on a header's guard."""

from typing import NamedTuple

from includemap.base.wording import count, printable
from includemap.features.cursor import inclusion_at, is_guard_line
from includemap.features.includers import includer_count
from includemap.graph.adjacency import reach
from includemap.index.build_view import Basis, size_in
from includemap.index.inclusion import Inclusion
from includemap.index.origins import is_documented
from includemap.index.snapshot import Index
from includemap.queries import caveats, cost_wording
from includemap.queries.build_cost import LineCost, line_cost
from includemap.queries.cost import describe, may_be_cut, only_through, partly_known, sourceless
from includemap.queries.rebuild_cost import rebuild
from includemap.resolve.resolution import Outcome, Via

_MOST_CANDIDATES = 10
_PARTIAL = "Still indexing: this answer is partial"
_UNPRICED = "System headers are not counted yet: this answer is partial"


class Hover(NamedTuple):
    title: str  # a path or a spelling
    brief: str
    facts: list[str]  # our own words and numbers, never text from the workspace
    subject: str = ""  # the file that links are about
    condition: str = ""
    choices: tuple[str, ...] = ()  # other files, introduced by the last fact
    inclusion: Inclusion | None = None
    caveats: tuple[str, ...] = ()  # these may hold text from the workspace


def hover(index: Index, file: str, line: int) -> Hover | None:
    if inclusion := inclusion_at(index, file, line):
        result = _on_include(index, inclusion, line_cost(index, inclusion))
        result = result._replace(condition=printable(str(inclusion.condition or "")), inclusion=inclusion)
    elif is_guard_line(index, file, line):
        result = _on_guard(index, file)
    else:
        return None
    return result._replace(facts=list(filter(None, result.facts)))


def _on_guard(index: Index, file: str) -> Hover:
    view = index.build.files.get(file)
    if view and not _rests_on_docs(index, (file,)):
        size = describe(size_in(view.graphs[0], reach(view.graphs[0].targets, [file])))
        facts, notes = [f"Pulls in {size}"], caveats.of_a_file(index, view)
    else:
        pulled = index.graph.pulls_in([file])
        at_least = "at least " if _is_lower_bound(index, pulled) else ""
        facts, notes = [f"Pulls in {at_least}{describe(index.graph.size_of(pulled))}"], []
    facts += [_depended_on(index, file), cost_wording.of_the_parsing(index, file)]
    return Hover(index.label(file), index.brief(file), facts, file, caveats=tuple(notes))


def _on_include(index: Index, inclusion: Inclusion, cost: LineCost | None) -> Hover:
    if cost and cost.targets and not any(map(is_documented, cost.targets)):
        return _on_taken(index, inclusion, cost)
    result = _on_target(index, inclusion) if inclusion.targets else _on_unresolved(index, inclusion)
    if not cost:
        is_pending = index.whole and inclusion.includer in index.scans and index.build.is_weighing
        return result._replace(caveats=(_UNPRICED,) if is_pending else ())
    if cost.view.basis is Basis.ROUGH:
        return result._replace(caveats=() if inclusion.targets else tuple(caveats.refusals(index)[:1]))
    states = {
        True: "This build does not find it",
        False: "Not taken in this build, so it costs nothing",
        None: "Not taken in the units that have been read so far",
    }
    return result._replace(
        facts=[states[cost.active], *(result.facts if inclusion.targets or cost.active else ())],
        choices=result.choices if inclusion.targets or cost.active else (),
        caveats=tuple(caveats.of_a_file(index, cost.view)),
    )


def _on_taken(index: Index, inclusion: Inclusion, cost: LineCost) -> Hover:
    target = cost.targets[0]
    others = tuple(one for one in dict.fromkeys((*cost.targets, *inclusion.targets)) if one != target)
    at_least = _rests_on_docs(index, inclusion.targets)
    facts = [
        cost_wording.of_the_share(index, inclusion, cost),
        cost_wording.of_the_sizes(cost.pulls_in, cost.only_here, at_least)
        if cost.pulls_in.files
        else "It is this file",
        _depended_on(index, target),
        cost_wording.of_the_parsing(index, target),
        "Found only if letter case is ignored" if inclusion.resolution.respelled else "",
        "Other builds resolve it to:" if others else "",
    ]
    notes = tuple(caveats.of_a_file(index, cost.view))
    if target in index.graph.includes:
        return Hover(index.label(target), index.brief(target), facts, target, choices=others, caveats=notes)
    return Hover(_written(inclusion), index.label(target), facts, choices=others, caveats=notes)


def _on_target(index: Index, inclusion: Inclusion) -> Hover:
    """In the `all` view."""
    graph = index.graph
    target, *others = inclusion.targets
    pulled, alone = graph.pulls_in(inclusion.targets), only_through(index, inclusion)
    sizes = cost_wording.of_the_sizes(
        graph.size_of(pulled),
        graph.size_of(alone),
        _is_lower_bound(index, pulled),
        graph.sizes.keys() >= alone,
    )
    facts = [
        "It is this file" if target == inclusion.includer else sizes,
        _depended_on(index, target),
        "Known only from the docs" if is_documented(target) else "",
        "Found only if letter case is ignored" if inclusion.resolution.respelled else "",
        "Other builds resolve it to:" if others else "",
    ]
    return Hover(index.label(target), index.brief(target), facts, target, choices=tuple(others))


def _rests_on_docs(index: Index, targets: tuple[str, ...]) -> bool:
    """Whether they lead to a file that has no source here."""
    unread = index.memo(sourceless)
    return bool(unread) and not unread.isdisjoint(index.graph.pulls_in(targets))


def _is_lower_bound(index: Index, pulled: set[str]) -> bool:
    some_lines_unknown = (
        not index.memo(sourceless).isdisjoint(pulled) and index.graph.size_of(pulled).lines > 0
    )
    return some_lines_unknown or may_be_cut(index, pulled)


def _depended_on(index: Index, file: str) -> str:
    if not index.whole:
        return _PARTIAL
    if not index.root_of(file) and file not in index.graph.edges.backward:
        ledger, (units, all_units) = index.build.ledger, rebuild(index, file)
        about = "" if ledger and ledger.knows_readers else "about "
        return (
            f"Read by {about}{units:,} of {count(all_units, 'translation unit')}" if ledger and units else ""
        )
    at_least = bool(index.memo(partly_known)) or is_documented(file)
    included = f"Included by {'at least ' if at_least else ''}{count(includer_count(index, file), 'file')}"
    return " · ".join(filter(None, (included, cost_wording.of_the_rebuild(index, file, at_least))))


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
        fact = "A system or external header that was not found, so its cost is unknown"
    elif resolution.via is Via.DOCS:
        fact = "The docs knew this header, and it is gone from the workspace"
    else:
        fact = "Not in the workspace: generated, external or missing"
    return Hover(title, "", [fact])

"""The hover on an include line, and on a header's guard."""

from typing import NamedTuple

from includemap.base.wording import count, printable
from includemap.features.cursor import inclusion_at, is_guard_line
from includemap.features.includers import includer_count
from includemap.index.inclusion import Inclusion
from includemap.index.origins import is_documented
from includemap.index.snapshot import Index
from includemap.queries.cost import describe, may_be_cut, only_through, partly_known
from includemap.resolve.resolution import Outcome, Via

_MOST_CANDIDATES = 10


class Hover(NamedTuple):
    title: str  # a path or a spelling
    brief: str
    facts: list[str]  # our own words and numbers, never text from the workspace
    subject: str = ""  # the file that links are about
    condition: str = ""
    choices: tuple[str, ...] = ()  # other files, introduced by the last fact
    inclusion: Inclusion | None = None


def hover(index: Index, file: str, line: int) -> Hover | None:
    if inclusion := inclusion_at(index, file, line):
        result = _on_target(index, inclusion) if inclusion.targets else _on_unresolved(index, inclusion)
        return result._replace(condition=printable(str(inclusion.condition or "")), inclusion=inclusion)
    if is_guard_line(index, file, line):
        facts = [_pulls_in(index, index.graph.pulls_in([file])), _depended_on(index, file)]
        return Hover(index.label(file), index.brief(file), facts, file)
    return None


def _on_target(index: Index, inclusion: Inclusion) -> Hover:
    graph = index.graph
    target, *others = inclusion.targets
    pulled = graph.pulls_in(inclusion.targets)
    alone = only_through(index, inclusion)
    if not alone:
        only = (
            "all of it also comes through other lines" if target != inclusion.includer else "it is this file"
        )
    elif len(alone) == len(pulled):
        only = "all only through this line" if len(alone) > 1 else "only through this line"
    else:
        only = f"{describe(graph.size_of(alone), graph.sizes.keys() >= alone)} only through this line"
    facts = [f"{_pulls_in(index, pulled)}; {only}", _depended_on(index, target)]
    if is_documented(target):
        facts.append("Known only from the docs")
    if inclusion.resolution.respelled:
        facts.append("Found only if letter case is ignored")
    if others:
        facts.append("Other builds resolve it to:")
    return Hover(index.label(target), index.brief(target), facts, target, choices=tuple(others))


def _pulls_in(index: Index, pulled: set[str]) -> str:
    size = index.graph.size_of(pulled)
    some_lines_unknown = size.lines > 0 and bool(index.docs.files) and not index.graph.sizes.keys() >= pulled
    at_least = "at least " if some_lines_unknown or may_be_cut(index, pulled) else ""
    return f"Pulls in {at_least}{describe(size)}"


def _depended_on(index: Index, file: str) -> str:
    if not index.whole:
        return "Still indexing: this answer is partial"
    at_least = "at least " if index.memo(partly_known) or is_documented(file) else ""
    text = f"Included by {at_least}{count(includer_count(index, file), 'file')}"
    if units := len(index.graph.units):
        text += f" · an edit rebuilds {at_least}{index.graph.counts.rebuilds(file):,} of {count(units, 'translation unit')}"
    return text


def _on_unresolved(index: Index, inclusion: Inclusion) -> Hover:
    resolution = inclusion.resolution
    title = printable(inclusion.directive.written if inclusion.directive else inclusion.spelling)
    if not index.whole:
        return Hover(title, "", ["Still indexing: this answer is partial"])
    if resolution.outcome is Outcome.AMBIGUOUS:
        fact = (
            f"Ambiguous: {count(len(resolution.candidates), 'file')} fit, and nothing decides between them:"
        )
        return Hover(title, "", [fact], choices=resolution.candidates[:_MOST_CANDIDATES])
    if resolution.outcome is Outcome.COMPUTED:
        fact = "A macro names this header, so it is not followed"
    elif resolution.outcome is Outcome.EXTERNAL:
        fact = "A system or external header, so it is not followed"
    elif resolution.via is Via.DOCS:
        fact = "The docs knew this header, and it is gone from the workspace"
    else:
        fact = "Not in the workspace: generated, external or missing"
    return Hover(title, "", [fact])

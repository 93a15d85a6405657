"""The few names that most includers of a header want it for, and what a header of just those would save."""

from collections import Counter
from collections.abc import Iterable, Set
from typing import NamedTuple

from includemap.cost.includes import share_of
from includemap.cpp.declarations import macros_in
from includemap.cpp.file_names import STD, parsed
from includemap.cpp.source_text import WORD
from includemap.features.includers import includers
from includemap.index.graph import reach
from includemap.index.include_uses import Need, use_of
from includemap.index.name_graph import is_own_header, name_graph
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.messages import amount, count, percent

_MOST_NAMES = 3
_FEWEST_USERS = 3
# A split is worth showing if it saves this share of the build.
_NOTABLE = 0.005


class Split(NamedTuple):
    names: tuple[str, ...]
    users: tuple[str, ...]  # the includers that use nothing else of the header
    includers: int
    units: int  # that would no longer read the header
    saved: int  # code lines, at most: those users may lean on what the header includes

    def sentence(self) -> str:
        *first, last = self.names
        names = f"{', '.join(first)} and {last}" if first else last
        return f"{len(self.users):,} of {count(self.includers, 'includer')} use only {names}"


def split_lens(index: Index, header: str) -> str:
    """Empty unless a split saves much."""
    totals, split = index.build.totals, split_of(index, header)
    if not totals or not split or split.saved < max(1, _NOTABLE * totals.lines):
        return ""
    saving = f"{amount(split.saved, 'line')} ({percent(split.saved / totals.lines)} of the build)"
    return f"{split.sentence()}: a split saves up to {saving}"


def split_of(index: Index, header: str) -> Split | None:
    """It needs the names of the header and of its includers. `saved` is 0 without the build's totals."""
    if header not in index.names.asked or not is_maintained(index, header):
        return None
    uses = {one.includer: use_of(index, one) for one in includers(index, header)}
    known = {
        file: frozenset(use.words or ())
        for file, use in uses.items()
        if use.need in (Need.NAMES, Need.POINTER) and not is_own_header(file, header)
    }
    idle = {file for file, use in uses.items() if use.need is Need.NOTHING}
    splits = []
    for names in _common_sets(known.values()):
        users = sorted(file for file, own in known.items() if own <= names)
        if len(users) >= _FEWEST_USERS and len(uses) < 2 * len(users) and len(users) < len(uses):
            units, saved = _saving(index, header, names, {*users, *idle})
            splits.append(Split(tuple(sorted(names)), tuple(users), len(uses), units, saved))
    best = max(splits, key=lambda one: (one.saved, one.units, -len(one.names)), default=None)
    return best if best and best.units else None


def _common_sets(used: Iterable[frozenset[str]]) -> list[frozenset[str]]:
    """The most common sets of few names, and the unions of those."""
    common = Counter(one for one in used if len(one) <= _MOST_NAMES)
    top = sorted(common, key=lambda one: (-common[one], sorted(one)))[:_MOST_NAMES]
    unions = (one | other for one in top for other in top)
    return [one for one in dict.fromkeys(unions) if len(one) <= _MOST_NAMES]


def _saving(index: Index, header: str, names: Set[str], users: Set[str]) -> tuple[int, int]:
    """The units that would no longer read the header, and the lines that they would be spared."""
    graph, totals = index.graph, index.build.totals
    others = [one for one in graph.edges.backward[header] if one not in users]
    readers = graph.dependents([header]) & graph.units
    freed = len(readers - reach(graph.edges.backward, others))
    words, share_kept = _moved_with(index, header, names)
    if share_kept >= 1 or not freed:
        return 0, 0
    if not totals:
        return freed, 0
    whole = totals.headers().get(header)
    beneath = spared = 0
    for line in name_graph(index).lines[header]:
        share, taken = share_of(index, line.inclusion), use_of(index, line.inclusion).words
        beneath += share.lines if share else 0
        if share and taken is not None and words.isdisjoint(one.removeprefix(STD) for one in taken):
            spared += share.lines
    own = min(max(0, whole.lines - beneath), (index.scans[header].lines or 0) * whole.units) if whole else 0
    return freed, int((spared + own * (1 - share_kept)) * freed / len(readers))


def _moved_with(index: Index, header: str, names: Set[str]) -> tuple[set[str], float]:
    """The words in the declarations that must move with the names, and their share of the header's code."""
    code, spans = index.memo(_declarations, header)
    words, pending, rows = set(names), list(names), set[int]()
    for word in pending:
        fresh = {row for span in spans.get(word, ()) for row in span} - rows
        rows |= fresh
        found = set(WORD.findall("\n".join(code[row] for row in fresh))) - words
        words |= found
        pending += found
    declaring = {row for own in spans.values() for span in own for row in span}
    return words, len(rows) / len(declaring) if declaring else 0.0


def _declarations(index: Index, header: str) -> tuple[list[str], dict[str, list[range]]]:
    """The header's lines of code, and the rows of each name that it declares."""
    names = index.names.files[header]
    code, found = parsed(names.text)
    spans: dict[str, list[range]] = {}
    signed = ((one.word, one.all_rows or one.rows) for one in found.signatures)
    for word, rows in (*signed, *((one.name, one.rows) for one in macros_in(code))):
        if word in names.declared:
            spans.setdefault(word, []).append(rows)
    return code.split("\n"), spans

"""What would make an edit of a hotspot rebuild less."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from includemap.cost.includes import share_of
from includemap.features.includers import includers
from includemap.features.split import Split, split_of
from includemap.index.graph import reach
from includemap.index.include_uses import Need, use_of
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_maintained, is_precompiled
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import count, some

_MOST_NAMED = 3


class Advice(NamedTuple):
    sentences: list[str]  # with text from the workspace
    unneeded: Collection[Inclusion] = ()  # their files use none of its names, or need only declare some
    split: Split | None = None

    def as_json(self, index: Index) -> dict[str, object]:
        split = self.split
        return {
            "advice": self.sentences,
            "unneeded": [{"path": index.label(one.includer), "line": one.line} for one in self.unneeded],
            "split": split and {"names": split.names, "includers": list(map(index.label, split.users))},
        }


def needs_names(index: Index, file: str) -> bool:
    """Whether its advice rests on the names in it and in its includers."""
    return not is_unit(file) and bool(index.graph.edges.backward.get(file))


def advice_on(index: Index, file: str) -> Advice:
    if not needs_names(index, file):
        return Advice([*_heaviest_include(index, file)])
    own = [one for one in includers(index, file) if one.line and is_maintained(index, one.includer)]
    unneeded = [one for one in own if use_of(index, one).need in (Need.NOTHING, Need.POINTER)]
    unneeded.sort(key=lambda one: (-index.graph.counts.rebuilds(one.includer), one.includer))
    sentences = [*_unneeded_sentence(index, file, unneeded)]
    if split := split_of(index, file):
        sentences.append(f"{split.sentence()}. A split would free them")
    sentences += _route_sentence(index, [one for one in own if one not in unneeded])
    if unread := len({one.includer for one in own} - index.names.asked):
        command = f"includemap hotspots {index.label(file)}"
        sentences.append(f"Not read: {count(unread, 'includer')}. `{command}` reads them all")
    remedy = (
        "Move what changes often out of it" if is_maintained(index, file) else "It is vendored or generated"
    )
    fallback = f"No includer was found that can do without it. {remedy}"
    return Advice(sentences or [fallback], unneeded, split)


def _unneeded_sentence(index: Index, header: str, unneeded: list[Inclusion]) -> Iterator[str]:
    graph, totals = index.graph, index.build.totals
    readers = (
        set(totals.units_reading(header)) if totals and totals.knows_readers else graph.dependents([header])
    )
    others = set(graph.edges.backward[header]) - {one.includer for one in unneeded}
    if freed := len((readers & graph.units) - reach(graph.edges.backward, others)) if unneeded else 0:
        places = some([f"{index.label(one.includer)}:{one.line}" for one in unneeded], _MOST_NAMED)
        yield f"Not needed, or a forward declaration would do, in {places}. That frees up to {count(freed, 'unit')}"


def _units_only_through(index: Index, inclusion: Inclusion) -> int:
    share = share_of(index, inclusion)
    return share.units if share else 0


def _route_sentence(index: Index, inclusions: list[Inclusion]) -> Iterator[str]:
    in_headers = [one for one in inclusions if not is_unit(one.includer)]
    widest = max(in_headers, key=lambda one: _units_only_through(index, one), default=None)
    if widest and (units := _units_only_through(index, widest)) > 1:
        remedy = ". Take it out of that precompiled header" if is_precompiled(index, widest.includer) else ""
        yield f"{units:,} units read it only through {index.label(widest.includer)}:{widest.line}{remedy}"


def _heaviest_include(index: Index, unit: str) -> Iterator[str]:
    shares = [
        (share.lines, one)
        for one in index.inclusions(unit)
        if one.directive and (share := share_of(index, one))
    ]
    lines, heaviest = max(shares, key=lambda pair: pair[0], default=(0, None))
    if lines and heaviest and heaviest.directive:
        yield f"Its costliest include is {heaviest.directive.written} on line {heaviest.line}, with {count(lines, 'line')}"

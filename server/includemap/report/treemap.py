"""Lays out the treemap that `web/treemap.js` draws."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import squarify

from includemap.index.snapshot import Index
from includemap.report.breakdown import Breakdown, Group, joined
from includemap.report.tables import MOST_ROWS
from includemap.vfs.messages import count

Json = dict[str, Any]

_WIDTH, _HEIGHT = 1200, 540  # the picture in a wide window, in pixels
_TITLE_HEIGHT = 22
_LEAST_TILE = 100  # square pixels
_LEAST_BLOCK = 2500
_MOST_BLOCKS = 30
_MOST_TILES = 15_000  # in the pictures of all groups; each takes about 140 bytes


class _Part(NamedTuple):
    name: str
    kind: str  # "sources", "own", "hot", "other", "group" or "rest"
    amount: int
    brought: int = 0


def treemap_of(index: Index, breakdown: Breakdown, hotspots: Collection[str]) -> Json:
    """An overview with a block for each large group and one for the rest, and a picture for the build and each group."""
    label, groups = cache(index.label), {one.name: one for one in breakdown.groups[:MOST_ROWS]}

    def kind_of(file: str) -> str:
        return "hot" if file in hotspots else "own" if breakdown.is_own(file) else "other"

    def tiles(group: Group, width: float, height: float, most: int = _MOST_TILES) -> list[Json]:
        parts = [_Part("Sources", "sources", group.sources)]
        parts += (
            _Part(label(file), kind_of(file), amount, group.brought[file])
            for file, amount in group.headers.items()
        )
        return _laid_out(_folded(parts, width * height / _LEAST_TILE, "file", most), width, height)

    def opened(group: Group, most: int = _MOST_TILES) -> Json:
        figures = {"name": group.name, "amount": group.amount, "units": group.units}
        return figures | {"tiles": tiles(group, _WIDTH, _HEIGHT, most)}

    blocks = [_Part(one.name, "group", one.amount) for one in breakdown.groups]
    overview = _laid_out(
        _folded(blocks, _WIDTH * _HEIGHT / _LEAST_BLOCK, breakdown.by, _MOST_BLOCKS), _WIDTH, _HEIGHT
    )
    for at, block in enumerate(overview):  # in the order of the groups
        shown = breakdown.groups[at:] if block["kind"] == "rest" else [breakdown.groups[at]]
        group = joined(block["name"], sum(one.units for one in shown), shown)
        width, height = _WIDTH * block["box"][2] / 100, _HEIGHT * block["box"][3] / 100
        block |= {"units": group.units, "tiles": tiles(group, max(1, width), max(1, height - _TITLE_HEIGHT))}
    return {
        "by": breakdown.by,
        "measure": breakdown.measure,
        "overview": overview,
        "whole": opened(breakdown.whole),
        "groups": [opened(one, _MOST_TILES // len(groups)) for one in groups.values()],
    }


def _laid_out(parts: Sequence[_Part], width: float, height: float) -> list[Json]:
    """Each part with its box: left, top, width and height, in percent."""
    areas = squarify.normalize_sizes([one.amount for one in parts], width, height)
    # The algorithm needs falling sizes, so the rest gets a strip of its own along the bottom.
    strip = areas.pop() / width if parts and parts[-1].kind == "rest" else 0
    boxes = squarify.squarify(areas, 0, 0, width, height - strip)
    boxes += [{"x": 0, "y": height - strip, "dx": width, "dy": strip}] if strip else []
    sides = {"x": width, "y": height, "dx": width, "dy": height}
    return [
        part._asdict() | {"box": [round(100 * box[side] / whole, 2) for side, whole in sides.items()]}
        for part, box in zip(parts, boxes, strict=True)
    ]


def _folded(parts: Sequence[_Part], finest: float, noun: str, most: int = _MOST_TILES) -> list[_Part]:
    """Largest first. Those under one `finest`th of the whole, or past the `most`, become one last part."""
    ordered = sorted((one for one in parts if one.amount), key=lambda one: (-one.amount, one.name))
    whole = sum(one.amount for one in ordered)
    kept = min(most, sum(one.amount * finest >= whole for one in ordered))
    rest = ordered[kept:]
    if len(rest) < 2:
        return ordered
    name = count(len(rest), f"smaller {noun}" if kept else noun)
    return [*ordered[:kept], _Part(name, "rest", sum(one.amount for one in rest))]

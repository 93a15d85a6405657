"""Sizes for the translation units that are included, as in a unity build.

A size is shown only as the cost of including a file, and counting lines would be a fifth of the work on a unit. So
a unit on disk is scanned without a count, and has a size only while something includes it.
"""

from dataclasses import replace

from includemap.base.overlay import patched
from includemap.index.snapshot import Index
from includemap.scan.scanner import scan_file


def with_unit_sizes(old: Index, new: Index) -> Index:
    """`new` follows `old`. Its files that were linked again have the sizes that their scans give."""
    graph, scans = new.graph, new.scans
    sizes = {
        unit: scans[unit].lines for unit in old.graph.included_units - graph.included_units if unit in scans
    }
    for unit in graph.included_units:
        if graph.sizes.get(unit) == 0 and unit not in new.buffers and not scans[unit].problem:
            sizes[unit] = scan_file(unit, count_unit=True).lines
    return replace(new, graph=replace(graph, sizes=patched(graph.sizes, sizes, set()))) if sizes else new

"""An upper bound on what each header pulls in, for all headers in one pass."""

from collections.abc import Callable

from includemap.graph.adjacency import Adjacency


def most_pulled_in(edges: Adjacency, weight: Callable[[str], int]) -> dict[str, int]:
    """For each file that is included, at least the weight of all that it reaches, and seldom twice that.

    A file owns one bit for each average file's weight that it has, rounded up, so a union counts it once.
    """
    grain = sum(map(weight, edges.backward)) // max(1, len(edges.backward)) + 1
    reached: dict[str, int] = {}
    bounds: dict[str, int] = {}
    used = 0
    for files in reversed(edges.from_the_top()):
        if next(iter(files)) not in edges.backward:
            continue
        bits = 0
        for file in files:
            width = -(-weight(file) // grain)
            bits |= ((1 << width) - 1) << used
            used += width
            for target in edges.forward.get(file, ()):
                bits |= reached.get(target, 0)
        reached.update(dict.fromkeys(files, bits))
        bounds.update(dict.fromkeys(files, bits.bit_count() * grain))
    return bounds

"""The name by which a project's sources call its root folder. The folder's name on this disk is no evidence."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable

from includemap.resolve.finder import Finder
from includemap.scan.directives import Request
from includemap.workspace.crawl import Tree

# The sample is of the first files, since those are scanned first.
_FIRST = 400
_SAMPLE = 24
_USUAL_LAYOUT = frozenset({"include", "src"})


def own_name(
    tree: Tree, sources: Iterable[str], finder: Finder, requests_of: Callable[[str], list[Request]]
) -> str:
    """`lib`, if the root's `a.h` and `util/b.h` are spelled `lib/a.h` and `lib/util/b.h`. Else empty."""
    top = tree.folders.get(tree.root)
    if not top or (not top.sources and not _USUAL_LAYOUT.isdisjoint(top.entries.folders)):
        return ""
    inside = f"{tree.root}/"
    files = heapq.nsmallest(_FIRST, (file for file in sources if file.startswith(inside)))
    # By first name: each spelling, and how much it says for that name being the root's.
    clues: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for file in files[:: len(files) // _SAMPLE + 1]:
        for request in requests_of(file):
            first, _, rest = request.spelling.partition("/")
            if rest and first not in ("", ".", "..") and not finder.fits(request.spelling):
                # One <json/json.h> may well be a library's, whatever lies in the root.
                weight = 2 if request.quoted or "/" in rest else 1
                clues[first][rest] = weight if inside + rest in finder.table.files else -1
    weights = {first: sum(own.values()) for first, own in sorted(clues.items())}
    return max((first for first in weights if weights[first] > 1), key=weights.__getitem__, default="")

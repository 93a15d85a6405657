"""The levels of the architecture view, worked out ahead, since a report has no server to ask."""

from collections import deque
from typing import Any

from includemap.index.components import Architecture, architecture_of
from includemap.index.cycles import Edge
from includemap.index.snapshot import Index

_MOST_ENTRIES = 25_000  # components, arrows, lines and files in all levels; each takes about 100 bytes
_LINES_OF_A_LEVEL = 3000  # shared among its arrows
_FEWEST_LINES = 2
_MOST_FILES = 200


def architecture_levels(index: Index, whole: Architecture) -> dict[str, Any]:
    """The top level with and without tests, and as many of those inside as fit, the shallowest first."""
    levels: list[dict[str, Any]] = []
    numbers: dict[frozenset[str], int] = {}  # by their files: most levels are the same without tests
    waiting: deque[tuple[Architecture, str, list[tuple[str, int]]]] = deque()
    entries = 0

    def add(architecture: Architecture) -> int:
        nonlocal entries
        level = _level(index, architecture)
        levels.append(level)
        entries += len(level["components"]) + len(level["files"])
        entries += sum(1 + len(one["lines"]) for one in level["dependencies"])
        waiting.extend((architecture, name, level["inside"]) for name, _ in architecture.sizes.most_common())
        return len(levels) - 1

    def number_of(architecture: Architecture) -> int:
        files = frozenset(architecture.owners)
        if files not in numbers:
            numbers[files] = add(architecture)
        return numbers[files]

    tops = {"withTests": number_of(whole), "withoutTests": number_of(architecture_of(index, None, False))}
    while waiting and entries < _MOST_ENTRIES:
        outer, component, inside = waiting.popleft()
        inside.append((component, number_of(outer.inside(component))))
    return tops | {"levels": levels}


def _level(index: Index, architecture: Architecture) -> dict[str, Any]:
    level, lines = architecture.as_json(), _first_includes(index, architecture)
    for dependency in level["dependencies"]:
        dependency["lines"] = lines[dependency["from"], dependency["to"]]
    files = sorted(architecture.owners)[:_MOST_FILES] if len(architecture.components) == 1 else []
    return level | {
        "tangles": [one.nodes for one in architecture.tangles],
        "files": list(map(index.label, files)),
        "inside": [],
    }


def _first_includes(index: Index, architecture: Architecture) -> dict[Edge, list[str]]:
    """Some of the includes behind each arrow. Looking up all of them would take seconds in a large workspace."""
    owners = architecture.owners
    found: dict[Edge, list[str]] = {edge: [] for edge in architecture.weights}
    most = max(_FEWEST_LINES, _LINES_OF_A_LEVEL // max(1, len(found)))
    for file in sorted(owners):
        for target in index.graph.edges.forward.get(file, ()):
            lines = found.get((owners[file].path, owners[target].path)) if target in owners else None
            if lines is not None and len(lines) < most:
                lines += (
                    f"{index.label(file)}{f':{one.line}' if one.line else ''} "
                    f"{'probably ' if one.is_guess else ''}includes {index.label(target)}"
                    for one in index.inclusions_of(file, target)
                )
    return found

"""The include graph as flat lists of files and edges, for the `graph` command."""

from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

from includemap.cpp.scan import Condition
from includemap.index.build_view import BuildGraph
from includemap.index.components import architecture_of, cut_to
from includemap.index.inclusion import Evidence, Origin, is_documented
from includemap.index.resolution import Outcome
from includemap.index.snapshot import Index
from includemap.vfs.messages import printable
from includemap.vfs.paths import folder_of


class ListedEdge(NamedTuple):
    includer: str
    target: str
    line: int | None
    evidence: Evidence
    condition: Condition | None = None
    weight: int = 1  # between folders, how many includes it stands for


class GraphListing(NamedTuple):
    files: dict[str, str]  # path → kind
    edges: list[ListedEdge]


def list_graph(index: Index, only: Set[str] | None = None) -> GraphListing:
    """With `only`, just those files, and no external ones."""
    known = sorted(index.graph.includes if only is None else only)
    labels = {file: index.label(file) for file in known}
    files = {labels[file]: "documented" if is_documented(file) else "workspace" for file in known}
    edges = []
    for file in known:
        for inclusion in index.inclusions(file):
            resolution = inclusion.resolution
            targets = [labels[target] for target in resolution.targets if target in labels]
            if only is None and resolution.outcome in (Outcome.EXTERNAL, Outcome.MISSING):
                name = printable(inclusion.spelling)
                # A system header may be spelled just like the path of a project file.
                targets = [name if files.get(name, "external") == "external" else f"<{name}>"]
                files[targets[0]] = "external"
            edges += [
                ListedEdge(labels[file], one, inclusion.line, inclusion.evidence, inclusion.condition)
                for one in targets
            ]
    return GraphListing(files, list(dict.fromkeys(edges)))


def list_build_graph(index: Index, graph: BuildGraph, only: Set[str]) -> GraphListing:
    labels = {file: index.label(file) for file in sorted(only)}
    kinds = {Origin.WORKSPACE: "workspace", Origin.DOCUMENTED: "documented", Origin.OUTSIDE: "external"}
    edges = [
        ListedEdge(
            label, labels[target], line or None, Evidence.SOURCES if line else Evidence.COMPILE_COMMANDS
        )
        for file, label in labels.items()
        for line, target in sorted(graph.includes.get(file, ()))
        if target in labels
    ]
    return GraphListing({label: kinds[index.origin(file)] for file, label in labels.items()}, edges)


def by_folder(listing: GraphListing, levels: int) -> GraphListing:
    """Project files merged into their folders, cut to at most `levels` deep."""
    folders = {
        path: cut_to(folder_of(path), levels) or "."
        for path, kind in listing.files.items()
        if kind != "external"
    }
    return _merged(listing, folders)


def by_component(index: Index, listing: GraphListing, levels: int | None) -> GraphListing:
    """The workspace's own files merged into their components."""
    owners = architecture_of(index, levels).owners
    labelled = ((index.label(file), one.path) for file, one in owners.items())
    return _merged(listing, {path: component for path, component in labelled if path in listing.files})


def _merged(listing: GraphListing, folders: Mapping[str, str]) -> GraphListing:
    crossings = [edge for edge in listing.edges if edge.includer in folders and edge.target in folders]
    weights = Counter((folders[edge.includer], folders[edge.target]) for edge in crossings)
    evidence = {(folders[edge.includer], folders[edge.target]): edge.evidence for edge in crossings}
    edges = [
        ListedEdge(*pair, None, evidence[pair], weight=weight)
        for pair, weight in sorted(weights.items())
        if pair[0] != pair[1]
    ]
    return GraphListing(dict.fromkeys(sorted(set(folders.values())), "folder"), edges)

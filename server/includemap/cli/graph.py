"""The `graph` command, as text, JSON, DOT or Mermaid."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from includemap.cli.arguments import load, open_costs, required_file
from includemap.cli.terminal import located, print_json, print_lines
from includemap.features.edge_list import GraphListing, by_component, by_folder, list_build_graph, list_graph
from includemap.features.neighbourhood import around
from includemap.index.snapshot import Index


def graph(arguments: Namespace) -> int:
    index, listing = _build_view(arguments) if arguments.view == "build" else _all_view(arguments)
    folded = bool(arguments.by_folder or arguments.folder_depth or arguments.by_component)
    if arguments.by_component:
        listing = by_component(index, listing, arguments.folder_depth)
    elif folded:
        listing = by_folder(listing, arguments.folder_depth or sys.maxsize)
    if arguments.format == "json":
        edges = [
            {"from": edge.includer, "to": edge.target, "line": edge.line, "evidence": edge.evidence}
            | ({"includes": edge.weight} if folded else {"condition": edge.condition and str(edge.condition)})
            for edge in listing.edges
        ]
        print_json(
            {"files": [{"path": path, "kind": kind} for path, kind in listing.files.items()], "edges": edges}
        )
    else:
        print_lines({"text": _text, "dot": _dot, "mermaid": _mermaid}[arguments.format](listing))
    return 0


def _all_view(arguments: Namespace) -> tuple[Index, GraphListing]:
    index = load(arguments)
    file = arguments.file and required_file(index, arguments, arguments.file)
    return index, list_graph(
        index, around(index.graph.edges, file, arguments.direction, arguments.depth) if file else None
    )


def _build_view(arguments: Namespace) -> tuple[Index, GraphListing]:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.index()
        file = arguments.file and required_file(index, arguments, arguments.file)
        read = batch_costs.build_graph([file] if file else None)
    only = around(read.edges, file, arguments.direction, arguments.depth) if file else read.includes.keys()
    return index, list_build_graph(index, read, only)


def _text(listing: GraphListing) -> Iterator[str]:
    for edge in listing.edges:
        when = f"  [if {edge.condition}]" if edge.condition else ""
        weight = f"  ({edge.weight:,})" if edge.weight > 1 else ""
        yield f"{located(edge.includer, edge.line)} -> {edge.target}{when}{weight}"


def _dot(listing: GraphListing) -> Iterator[str]:
    def quoted(path: str) -> str:
        return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

    yield from ("digraph includes {", "  rankdir=LR;", "  node [shape=box];")
    for path, kind in listing.files.items():
        colour = " [color=gray, fontcolor=gray]" if kind == "external" else ""
        yield f"  {quoted(path)}{colour};"
    for edge in listing.edges:
        style = " [style=dashed]" if edge.condition else ""
        label = f" [label={edge.weight}]" if edge.weight > 1 else ""
        yield f"  {quoted(edge.includer)} -> {quoted(edge.target)}{style}{label};"
    yield "}"


def _mermaid(listing: GraphListing) -> Iterator[str]:
    nodes = {path: f"n{number}" for number, path in enumerate(listing.files)}
    yield "flowchart LR"
    for path, node in nodes.items():
        # A lone underscore inside a word is text in Markdown; a pair of them may not be.
        safe = "./- " if "__" in path or "/_" in f"/{path}" else "./- _"
        label = "".join(one if one.isalnum() or one in safe else f"#{ord(one)};" for one in path)
        yield f'  {node}["{label}"]'
    for edge in listing.edges:
        arrow = "-.->" if edge.condition else f"-->|{edge.weight}|" if edge.weight > 1 else "-->"
        yield f"  {nodes[edge.includer]} {arrow} {nodes[edge.target]}"

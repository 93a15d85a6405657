"""The edges that are proven from maps, against projects that real Doxygen and Graphviz have drawn."""

import random
import re

import pytest

from includemap.doxygen.map_reader import proven_edges
from support.projects import doxygen, edges, load, needs_doxygen, write_files


def test_a_fan_and_a_chain_look_alike():
    assert proven_edges([2, 3]) == [(1, 2)]


def test_a_leaf_cannot_be_the_parent():
    assert proven_edges([2, 3], leaves={2}) == [(1, 2), (1, 3)]


def test_drops_force_the_groups():
    assert set(proven_edges([2, 3, 7, 5, 8, 4, 6])) >= {(1, 2), (1, 3), (1, 7), (2, 5), (2, 8), (3, 4)}


@pytest.mark.parametrize("order", [[3, 2], [2, 2], [2, 5, 4, 3]])
def test_an_impossible_order_proves_nothing(order):
    assert proven_edges(order) is None


def random_project(rng, root, documented):
    """Several unconnected tangles, with cycles, self-includes and system headers."""
    true = set()
    for tangle in "abc":
        names = [f"{tangle}{number}.{rng.choice(['h', 'h', 'h', 'cpp'])}" for number in range(9)]
        for name in names:
            targets = rng.sample([*names, "vector", "map"], rng.choice([0, 1, 2, 2, 3, 4]))
            comment = "/** @file */\n" if rng.random() < documented else ""
            write_files(
                root, {name: comment + "#pragma once\n" + "".join(f'#include "{t}"\n' for t in targets)}
            )
            true |= {(name, target) for target in targets}
    return true


@needs_doxygen
@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (1, {}),
        (2, {}),
        (3, {"DOT_GRAPH_MAX_NODES": 5}),
        (4, {"DOT_GRAPH_MAX_NODES": 7}),
        (5, {"MAX_DOT_GRAPH_DEPTH": 2}),
        (6, {"EXTRACT_ALL": "NO"}),
        (7, {"EXTRACT_ALL": "NO", "HIDE_UNDOC_RELATIONS": "NO"}),
        (15, {"EXTRACT_ALL": "NO", "HIDE_UNDOC_RELATIONS": "NO", "DOT_GRAPH_MAX_NODES": 5}),
        (
            47,
            {
                "EXTRACT_ALL": "NO",
                "HIDE_UNDOC_RELATIONS": "NO",
                "DOT_GRAPH_MAX_NODES": 9,
                "MAX_DOT_GRAPH_DEPTH": 2,
            },
        ),
        (8, {"EXTRACT_ALL": "NO", "HIDE_UNDOC_RELATIONS": "NO", "DOT_GRAPH_MAX_NODES": 6}),
    ],
)
@pytest.mark.parametrize("oldest", [False, True])
def test_no_false_edge(tmp_path_factory, root, seed, settings, oldest):
    sources = tmp_path_factory.getbasetemp() / f"proof{seed}"
    drawn = sources.exists()
    true = random_project(random.Random(seed), sources, documented=0.6)
    for path in (sources / "docs/html" if drawn else doxygen(sources, **settings)).glob("*.map"):
        text = path.read_text()
        if oldest and 'id="node' in text:  # up to 1.8.14, a node without a link has no area
            text = re.sub(r"<area(?![^>]*href)[^>]*>\n", "", text)
        (root / path.name).write_text(text)
    index = load(root)
    assert len(edges(index)) >= 8
    assert edges(index) <= true
    reach = {name: {name} for edge in true for name in edge}
    for _ in range(9):
        for includer, target in true:
            reach[includer] |= reach[target]
    for file in index.graph.includes:
        name = index.relative(file)
        assert set(map(index.relative, index.graph.pulls_in([file]))) <= reach.get(name, {name})

import random
from itertools import chain, pairwise

import networkx
import pytest

from includemap.graph.adjacency import Adjacency, reach
from includemap.graph.graph_edit import GraphEdit
from includemap.graph.include_graph import IncludeGraph, Includes
from includemap.graph.savings import savings

SEEDS = range(40)


def random_graph(seed):
    """With cycles, self-includes, repeated lines, unresolved lines and lines of two targets."""
    rng = random.Random(seed)
    files = [f"f{number}" for number in range(rng.randint(2, 22))]
    lines = {
        file: tuple(
            tuple(rng.sample(files, rng.choice([0, 1, 1, 1, 1, 1, 2]))) for _ in range(rng.randint(0, 3))
        )
        for file in files
    }
    includes = {file: Includes(own + own[: rng.random() < 0.2], ()) for file, own in lines.items()}
    sizes = {file: rng.randint(1, 99) for file in files}
    return edited(IncludeGraph(), includes, sizes, rng.sample(files, len(files) // 3 + 1))


def edited(graph, includes, sizes, units):
    edit = GraphEdit(graph)
    for file, own in includes.items():
        edit.put(file, own, sizes.get(file), file in units)
    return edit.done()


def reached(graph, start, without_line=None, without_file=None):
    oracle = networkx.DiGraph()
    oracle.add_node(start)
    for file, includes in graph.includes.items():
        for at, targets in enumerate(includes.lines):
            if (file, at) != without_line:
                oracle.add_edges_from((file, target) for target in targets if target != without_file)
    return networkx.descendants(oracle, start) | {start}


@pytest.mark.parametrize("seed", SEEDS)
def test_only_through_a_line_equals_deleting_it(seed):
    graph = random_graph(seed)
    for file, includes in graph.includes.items():
        places = range(len(includes.lines))
        expected = [reached(graph, file) - reached(graph, file, (file, at)) for at in places]
        assert graph.only_through_each(file) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_savings_equal_deleting_each_header_and_each_line(seed):
    graph = random_graph(seed)

    def lost(**without):
        freed = (reached(graph, unit) - reached(graph, unit, **without) for unit in graph.units)
        return graph.size_of(list(chain(*freed))).lines

    saved = savings(graph)
    for file, includes in graph.includes.items():
        assert saved.headers[file] == lost(without_file=file)
        for at in range(len(includes.lines)):
            assert saved.lines[file, at] == lost(without_line=(file, at))


@pytest.mark.parametrize("seed", SEEDS)
def test_rebuilds_one_by_one_and_all_at_once(seed):
    one_by_one, at_once = random_graph(seed), random_graph(seed)
    at_once.count_all_rebuilds()
    for file in one_by_one.includes:
        expected = sum(file in reached(one_by_one, unit) for unit in one_by_one.units)
        assert (one_by_one.rebuilds(file), at_once.rebuilds(file)) == (expected, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_stay_right_through_edits(seed):
    rng, graph = random.Random(seed), random_graph(seed)
    files = sorted(graph.includes)
    for _ in range(6):
        graph.count_all_rebuilds()
        changes = {
            file: Includes((tuple(rng.sample(files, 1)),), ())
            for file in rng.choices(files, k=rng.randint(1, 2))
        }
        graph = edited(graph, changes, {}, ())
        assert graph.included_units == graph.units & graph.edges.backward.keys()
        for file in files:
            assert graph.rebuilds(file) == len(graph.dependents([file]) & graph.units)
            for target in set(graph.edges.forward.get(file, ())) - {file}:
                others = (unit for unit in graph.units - {file} if target in reached(graph, unit, None, file))
                assert graph.units_only_via(file, target) == graph.rebuilds(target) - len(list(others))


@pytest.mark.parametrize("seed", SEEDS)
def test_adjacency_equals_networkx_after_every_change(seed):
    rng = random.Random(seed)
    nodes = [f"n{number}" for number in range(14)]
    ours, oracle = Adjacency(), networkx.DiGraph()
    oracle.add_nodes_from(nodes)
    for _ in range(8):
        changes = {node: tuple(rng.sample(nodes, rng.randint(0, 2))) for node in rng.sample(nodes, 4)}
        ours = ours.updated(changes)
        for node, targets in changes.items():
            oracle.remove_edges_from(list(oracle.out_edges(node)))
            oracle.add_edges_from((node, target) for target in targets)
        groups = {node: group for group in networkx.strongly_connected_components(oracle) for node in group}
        for node in rng.sample(nodes, len(nodes)):
            assert reach(ours.forward, [node]) == networkx.descendants(oracle, node) | {node}
            assert reach(ours.backward, [node]) == networkx.ancestors(oracle, node) | {node}
            cyclic = len(groups[node]) > 1 or oracle.has_edge(node, node)
            assert ours.component(node) == (groups[node] if cyclic else set())
            way = ours.chain(nodes[0], node)
            assert (way is not None) == networkx.has_path(oracle, nodes[0], node)
            if way:
                assert len(way) - 1 == networkx.shortest_path_length(oracle, nodes[0], node)
                assert all(oracle.has_edge(*step) for step in pairwise(way))

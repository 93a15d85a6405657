import random
from itertools import chain, pairwise

import networkx
import pytest

from includemap.index.build_costs import BuildCosts, UnitGraph, UnitSavings
from includemap.index.cycles import LONGEST_EXACT, CycleFinder
from includemap.index.graph import (
    Adjacency,
    GraphEdit,
    HeadersReadTogether,
    IncludeGraph,
    Includes,
    nearest_first,
    reach,
    trace,
)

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
    return edited(IncludeGraph(), includes, rng.sample(files, len(files) // 3 + 1))


def edited(graph, includes, units):
    edit = GraphEdit(graph)
    for file, own in includes.items():
        edit.put(file, own, unit=file in units)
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
        assert list(map(graph.only_through_each(file).get, includes.lines)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_savings_equal_deleting_each_header_and_each_line(seed):
    rng, graph = random.Random(seed), random_graph(seed)
    # A compiler finds one file for a line.
    includes = {
        file: Includes(tuple(one[:1] for one in own.lines), ()) for file, own in graph.includes.items()
    }
    graph, sizes = (
        edited(IncludeGraph(), includes, graph.units),
        {file: rng.randint(1, 99) for file in includes},
    )
    targets = {file: list(chain(*own.lines)) for file, own in includes.items()}
    numbers = {file: [at for at, one in enumerate(own.lines) if one] for file, own in includes.items()}
    totals = BuildCosts(len(graph.units), False, {})
    for unit in graph.units:
        totals.add(UnitSavings.of(UnitGraph(unit, targets, numbers, sizes)))

    def lost(**without):
        freed = [reached(graph, unit) - reached(graph, unit, **without) for unit in graph.units]
        return sum(map(sizes.get, chain(*freed))), sum(map(bool, freed))

    headers = {file: lost(without_file=file)[0] for file in includes}
    assert {file: one.lines for file, one in totals.headers().items()} == {
        file: saved for file, saved in headers.items() if saved
    }
    lines = {
        (file, at, target): lost(without_line=(file, at))
        for file in includes
        for at, target in zip(numbers[file], targets[file], strict=True)
    }
    assert dict(totals.ranked) == {edge: saving for edge, saving in lines.items() if saving[0]}


@pytest.mark.parametrize("seed", SEEDS)
def test_headers_meet_in_just_the_units_that_reach_both(seed):
    graph = random_graph(seed)
    headers = sorted(graph.includes)[::2]
    together = HeadersReadTogether(graph.edges, graph.units, headers)
    readers = {file: {unit for unit in graph.units if file in reached(graph, unit)} for file in headers}
    for file in headers:
        both = ((other, sorted(readers[file] & readers[other])[:2]) for other in headers if other != file)
        assert list(together.of(file, 2)) == [(other, units) for other, units in both if units]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_short_cycle_is_the_one_that_a_walk_back_finds(seed):
    edges = random_graph(seed).edges
    for tail, heads in edges.forward.items():
        for head in edges.component(tail).intersection(heads) - {tail}:
            cycle = CycleFinder(edges.among(edges.component(tail))).through(tail, head)
            assert cycle == ([tail, *trace(nearest_first(edges.backward, tail), head)], 0)


@pytest.mark.parametrize("size", [LONGEST_EXACT, LONGEST_EXACT + 1, LONGEST_EXACT + 2, 100])
def test_a_long_ring_is_shown_from_its_start_with_its_length(size):
    ring = [f"n{number}" for number in range(size)]
    trips = CycleFinder(Adjacency().updated({tail: (head,) for tail, head in pairwise(ring + ring[:1])}))
    for at in range(size):
        way = ring[at:] + ring[:at]
        shown = way[:LONGEST_EXACT]
        assert trips.through(*way[:2]) == ([*shown, way[0]], size - len(shown))


@pytest.mark.parametrize("seed", SEEDS)
def test_rebuilds_one_by_one_and_all_at_once(seed):
    one_by_one, at_once = random_graph(seed), random_graph(seed)
    at_once.counts.count_rebuilds()
    for file in one_by_one.includes:
        expected = sum(file in reached(one_by_one, unit) for unit in one_by_one.units)
        assert (one_by_one.counts.rebuilds(file), at_once.counts.rebuilds(file)) == (expected, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_stay_right_through_edits(seed):
    rng, graph = random.Random(seed), random_graph(seed)
    files = sorted(graph.includes)
    for _ in range(6):
        graph.counts.count_rebuilds()
        changes = {
            file: Includes((tuple(rng.sample(files, 1)),), ())
            for file in rng.choices(files, k=rng.randint(1, 2))
        }
        graph = edited(graph, changes, ())
        for file in files:
            assert graph.counts.rebuilds(file) == len(graph.dependents([file]) & graph.units)


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_stay_right_when_edits_are_undone_and_counting_is_cut_short(seed):
    rng = random.Random(seed)
    first = graph = random_graph(seed)
    files = sorted(graph.includes)
    some = rng.sample(files, 2)
    for _ in range(12):
        graph.counts.count_rebuilds(is_wanted=lambda: rng.random() < 0.9)
        file = rng.choice(some)
        includes = rng.choice([first.includes[file], Includes((tuple(rng.sample(files, 1)),), ())])
        graph = edited(graph, {file: includes}, ())
        for file in rng.sample(files, len(files) // 2):
            assert graph.counts.rebuilds(file) == len(graph.dependents([file]) & graph.units)


def counted_fan():
    """Ten units include b.h, which includes c.h."""
    units = {f"{number}.c": Includes((("b.h",),), ()) for number in range(10)}
    headers = {"b.h": Includes((("c.h",),), ()), "c.h": Includes((), ())}
    graph = edited(IncludeGraph(), units | headers, units)
    graph.counts.count_rebuilds()
    return graph


def steps_of_counting(graph, wanted=99):
    asked = []
    graph.counts.count_rebuilds(is_wanted=lambda: asked.append(1) or len(asked) <= wanted)
    return len(asked)


def test_counting_ends_when_it_is_no_longer_wanted_and_can_be_taken_up_again():
    graph = edited(counted_fan(), {"b.h": Includes((), ())}, ())
    assert [steps_of_counting(graph, wanted) for wanted in (1, 99, 99)] == [2, 11, 0]


def test_an_edit_that_is_undone_needs_no_new_count():
    graph = counted_fan()
    without = edited(graph, {"b.h": Includes((), ())}, ())
    again = edited(without, {"b.h": graph.includes["b.h"]}, ())
    assert steps_of_counting(again) == 0
    assert (without.counts.rebuilds("c.h"), again.counts.rebuilds("c.h")) == (0, 10)


def test_an_edit_of_a_unit_needs_no_new_count():
    graph = edited(counted_fan(), {"0.c": Includes((), ())}, ())
    assert (steps_of_counting(graph), graph.counts.rebuilds("c.h")) == (0, 9)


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

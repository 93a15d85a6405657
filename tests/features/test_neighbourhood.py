from includemap.features.neighbourhood import neighbourhood
from support.projects import load, write_files


def test_a_large_fan_is_folded_by_folder_and_can_be_opened_down_to_files(root):
    names = [f"{top}/part{number % 3}/f{number}.cpp" for top in ("net", "ui") for number in range(150)]
    write_files(root, dict.fromkeys(names, '#include "hub.h"\n') | {"hub.h": ""})
    index, opened = load(root), []
    nodes, links = neighbourhood(index, f"{root}/hub.h", "includers", 1, opened)
    assert [(node.label, len(node.members)) for node in nodes[1:4]] == [
        (f"net/part{at}/", 50) for at in range(3)
    ]
    assert len(links) == len(nodes) - 1 == 6
    while folds := [node.id for node in nodes if node.members]:
        opened += folds
        nodes, _ = neighbourhood(index, f"{root}/hub.h", "includers", 1, opened)
        assert sum(len(node.members) or 1 for node in nodes) == len(names) + 1


def test_edges_on_a_cycle_are_marked(root):
    write_files(root, {"a.h": '#include "b.h"\n#include "c.h"\n', "b.h": '#include "a.h"\n', "c.h": ""})
    _, links = neighbourhood(load(root), f"{root}/a.h", "both", 1, [])
    assert {(link.includer[-3:], link.target[-3:]): link.on_cycle for link in links} == {
        ("a.h", "b.h"): True,
        ("b.h", "a.h"): True,
        ("a.h", "c.h"): False,
    }


def test_more_depth_goes_on_through_a_fold(root):
    headers = {f"{top}/h{number}.h": '#include "../hub.h"\n' for top in ("net", "ui") for number in range(20)}
    write_files(root, headers | {"hub.h": "", "main.cpp": '#include "net/h7.h"\n'})
    nodes, links = neighbourhood(load(root), f"{root}/hub.h", "includers", 2, [])
    labels = {node.id: node.label for node in nodes}
    assert sorted((labels[link.includer], labels[link.target]) for link in links) == [
        ("main.cpp", "net/"),
        ("net/", "hub.h"),
        ("ui/", "hub.h"),
    ]

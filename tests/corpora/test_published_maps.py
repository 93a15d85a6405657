from pathlib import Path

import pytest

from support.corpora import corpus
from support.projects import cli_json


@pytest.fixture
def maps():
    return corpus("published-maps")


def direct(root, name, *arguments):
    graph = cli_json(root, "graph", *arguments)
    return {Path(edge["to"]).name for edge in graph["edges"] if Path(edge["from"]).name == name}


FACTORY = "ClImportTensorHandleFactory.hpp"


@pytest.mark.parametrize(
    ("name", "included"),
    [
        ("ClLayerSupport.hpp", "IBackendInternal LayerSupportBase"),
        ("ClRegistryInitializer.cpp", "ClBackend BackendRegistry"),
        (FACTORY, "BaseMemoryManager IMemoryManager MemorySources ITensorHandleFactory"),
    ],
)
def test_direct_includes(maps, name, included):
    assert direct(maps / "release-a", name) == {f"{one}.hpp" for one in included.split()}


def test_what_is_only_reachable_still_counts_for_dependents(maps):
    found = cli_json(maps / "release-a", "includers", "--transitive", "Types.hpp")["includers"]
    roots = {"ClLayerSupport.hpp", "ClWorkloadFactory.hpp", "ClRegistryInitializer.cpp", FACTORY}
    assert roots <= {Path(one["path"]).name for one in found}


def test_a_pasted_copy_reads_like_the_clean_one(maps, root):
    pasted = cli_json(root, "graph", "--docs", maps / "pasted/copied-from-a-blame-view.txt")
    assert pasted["edges"]
    assert pasted == cli_json(root, "graph", "--docs", maps / "release-b")


def test_other_coordinates_are_no_change(maps, root):
    change = cli_json(root, "diff", maps / "release-a", maps / "release-b")
    assert (change["added"], change["removed"]) == ([], [])


def test_two_releases_are_not_mixed(maps):
    assert sorted(one["used"] for one in cli_json(maps, "doctor")["doc_sets"]) == [False, True]

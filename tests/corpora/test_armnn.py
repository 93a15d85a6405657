import json
import os
import shutil

import pytest

from support.projects import cli_json, edges, findings, load


def truth(armnn, name):
    return json.loads((armnn.parent / "armnn-truth" / name).read_text())


@pytest.fixture
def copy(armnn, tmp_path):
    """Of hard links, so a test must replace a file and never write into it."""
    return shutil.copytree(armnn, tmp_path.resolve() / "armnn", copy_function=os.link)


@pytest.fixture(scope="module")
def index(armnn):
    return load(armnn)


def share_of_gxx_pairs(armnn, index, root):
    pairs = reached = 0
    for unit, headers in truth(armnn, "gcc-headers.json").items():
        pairs += len(headers)
        reached += len(index.graph.pulls_in([f"{root}/{unit}"]) & {f"{root}/{one}" for one in headers})
    print(f"{reached:,} of {pairs:,} pairs")
    return reached / pairs


def test_maps_alone(armnn, root):
    for path in armnn.rglob("*.map"):
        os.link(path, root / path.name)
    true, found = set(map(tuple, truth(armnn, "doxygen-edges.json"))), edges(load(root))
    # A file with no graph of its own is known by the end of its path alone.
    paths = {path for edge in true for path in edge}
    full = {end: [one for one in paths if f"/{one}".endswith(f"/{end}")] for edge in found for end in edge}
    found = {tuple(end if end in paths else full[end][0] for end in edge) for edge in found}
    print(f"{len(found & true):,} of {len(true):,} edges")
    assert found <= true
    assert len(found) >= 0.99 * len(true)


def test_docs_alone_give_every_edge_without_the_svgs(armnn):
    index = load(armnn, "docs")
    assert edges(index) == set(map(tuple, truth(armnn, "doxygen-edges.json")))
    assert set(index.docs.sets[0].docs.forms) == {"html", "map"}


def test_no_settings(armnn, index):
    assert share_of_gxx_pairs(armnn, index, armnn) >= 0.995


def test_sources_alone(armnn):
    assert share_of_gxx_pairs(armnn, load(armnn, "sources"), armnn) >= 0.995


def test_with_a_database(armnn, copy, index):
    shutil.copy(armnn.parent / "armnn-truth/compile_commands.json", copy)
    built = load(copy)
    assert share_of_gxx_pairs(armnn, built, copy) == 1
    assert warnings(built) == warnings(index)


def warnings(index):
    found = (one for one in findings(index) if one.severity.rank <= 2)
    return {(index.relative(one.place.file), one.place.line, one.code) for one in found}


def test_real_faults_are_found_and_sound_code_is_left_alone(index):
    found = warnings(index)
    assert found >= {
        ("include/armnnUtils/TensorUtils.hpp", 11, "include-cycle"),
        ("src/backends/reference/workloads/RefWorkloads.hpp", 27, "duplicate-include"),
        ("src/backends/cl/workloads/ClQuantizeWorkload.cpp", 16, "duplicate-include"),
    }
    assert {code for _, _, code in found} == {"include-cycle", "duplicate-include"}
    flagged = {one.place.file for one in findings(index)}
    assert not [file for file in flagged if "third-party/" in file or file.endswith("NetworkSockets.hpp")]


def test_one_deleted_line_is_the_only_stale_thing(copy):
    header = copy / "src/backends/cl/ClLayerSupport.hpp"
    lines = header.read_text().split("\n")
    header.unlink()
    header.write_text("\n".join(lines[:6] + lines[7:]))
    assert [one.place.file for one in findings(load(copy)) if one.code == "stale-docs"] == [str(header)]
    change = cli_json(copy, "diff", "docs/html")
    assert change["added"] == []
    assert change["removed"] == [
        {"from": "src/backends/cl/ClLayerSupport.hpp", "to": "include/armnn/backends/IBackendInternal.hpp"}
    ]


def test_impact_holds_every_unit_that_gxx_names(armnn):
    header = "include/armnn/backends/IBackendInternal.hpp"
    expected = {unit for unit, headers in truth(armnn, "gcc-headers.json").items() if header in headers}
    assert expected
    assert expected <= set(cli_json(armnn, "impact", header)["translation_units"])

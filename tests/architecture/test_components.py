import itertools
import json
import random
import shutil
import tomllib

import networkx
import pytest

from includemap.index.cycles import tangles_in, to_blame
from support.projects import cli, cli_json, write, write_files

FOLDERS = [
    *("", "app", "src", "include", "src/net", "include/net", "src/net/test", "src/ui", "src/ui/forms"),
    *("libs/a/src", "libs/a/include/a", "libs/b", "libs/b/detail", "libs/c [old]", "libs/né #1", "tests"),
]


def folders_of(root, paths, *options):
    write_files(root, dict.fromkeys(paths.split(), ""))
    return {one["path"]: one["folders"] for one in cli_json(root, "components", *options)["components"]}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (
            "include/x/a.h src/x/a.cpp include/y/b.h src/y/b.cpp",
            {"src/x": ["include/x", "src/x"], "src/y": ["include/y", "src/y"]},
        ),
        (
            "include/acme/x/a.h src/x/a.cpp src/y/b.cpp",
            {"src/x": ["include/acme/x", "src/x"], "src/y": ["src/y"]},
        ),
        (
            "include/llvm/IR/a.h include/llvm-c/c.h lib/IR/a.cpp",
            {"lib/IR": ["include/llvm/IR", "lib/IR"], "include/llvm-c": ["include/llvm-c"]},
        ),
        (
            "libs/a/include/a/a.h libs/a/src/a.cpp libs/b/b.h app/main.cpp",
            {"libs/a": ["libs/a"], "libs/b": ["libs/b"], "app": ["app"]},
        ),
        ("core/a.h core/detail/b.h app/main.cpp main.c", {"core": ["core"], "app": ["app"], ".": ["."]}),
        ("acme/code/x/a.h acme/code/y/b.h", {"acme/code/x": ["acme/code/x"], "acme/code/y": ["acme/code/y"]}),
        ("app/main.cpp third_party/zlib/z.c", {"app": ["app"]}),
        ("README.md", {}),
    ],
)
def test_components_are_found_with_no_settings(root, paths, expected):
    assert folders_of(root, paths) == expected


def test_a_depth_gives_the_folders_of_the_folder_graph(root):
    found = folders_of(root, "a/x/1.h a/y/deep/2.h a/3.h include/b/4.h src/b/5.c", "--folder-depth", 2)
    graph = cli_json(root, "graph", "--folder-depth", 2)
    assert sorted(itertools.chain(*found.values())) == [one["path"] for one in graph["files"]]
    graph = cli_json(root, "graph", "--by-component", "--folder-depth", 2)
    assert sorted(found) == [one["path"] for one in graph["files"]] == ["a", "a/x", "a/y", "src/b"]


def test_a_component_opens(root):
    paths = "core/a.h core/detail/b.h app/main.cpp"
    assert list(folders_of(root, paths, "--inside", "core/")) == ["core", "core/detail"]
    assert cli(root, "components", "--inside", "nope")[::2] == (
        2,
        "includemap: --inside nope: no such component; there are app, core\n",
    )


def test_the_text_names_the_lines_to_cut_and_claims_no_proof(root):
    write(
        root,
        """
        -- ui/a.cpp --
        #include "core/c.h"
        -- ui/b.cpp --
        #include "core/c.h"
        -- ui/u.h --
        -- core/c.h --
        -- core/test/t.cpp --

        #include "ui/u.h"
        """,
    )
    _, out, err = cli(root, "components")
    assert "  core -> ui\n    core/test/t.cpp:2: ui/u.h\n" in out
    assert "not proven to be the least" in out
    assert "--without-tests" in err
    assert cli_json(root, "components", "--without-tests")["tangles"] == []


def random_project(root, rng):
    folders = rng.sample(FOLDERS, rng.randint(3, len(FOLDERS)))
    paths = [
        f"{one}/h{at}_{n}.h".lstrip("/") for at, one in enumerate(folders) for n in range(rng.randint(1, 4))
    ]
    write_files(
        root,
        {
            path: "".join(including(path, one) for one in rng.sample(paths, rng.randint(0, 3)))
            for path in paths
        },
    )
    return paths


def including(path, target):
    return f'#include "{"../" * path.count("/")}{target}"\n'


def broken_rules(root):
    found = cli_json(root, "check")["diagnostics"]
    return [
        (one["path"], one["line"])
        for one in found
        if one["code"] in ("forbidden-include", "unused-exception")
    ]


def append(root, path, target):
    """Gives the new line's place."""
    text = (root / path).read_text()
    (root / path).write_text(text + including(path, target))
    return path, text.count("\n") + 1


def options_for(seed):
    return [(), ("--folder-depth", 1), (), ("--folder-depth", 2), ("--without-tests",)][seed % 5]


@pytest.mark.parametrize("seed", range(25))
def test_removing_the_cuts_leaves_no_tangle(root, seed):
    random_project(root, random.Random(seed))
    before = cli_json(root, "components", *options_for(seed))
    graph = networkx.DiGraph((one["from"], one["to"]) for one in before["dependencies"])
    groups = [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]
    assert sorted(one["components"] for one in before["tangles"]) == sorted(groups)
    for cut in (cut for tangle in before["tangles"] for cut in tangle["cuts"]):
        lines = (root / cut["path"]).read_text().split("\n")
        assert lines[cut["line"] - 1].endswith(f'{cut["to"]}"')
        lines[cut["line"] - 1] = ""
        (root / cut["path"]).write_text("\n".join(lines))
    after = cli_json(root, "components", *options_for(seed))
    layers = {one["path"]: one["layer"] for one in before["components"]}
    assert after["tangles"] == []
    assert all(layers[one["from"]] > layers[one["to"]] for one in after["dependencies"])


@pytest.mark.parametrize("seed", range(25))
def test_drafted_rules_pass_and_then_catch_a_back_edge(root, seed):
    rng = random.Random(seed)
    paths = random_project(root, rng)
    draft = cli(root, "components", "--draft-rules", *options_for(seed))[1]
    write_files(root, {"includemap.toml": draft})
    assert broken_rules(root) == []

    components = cli_json(root, "components", *options_for(seed))["components"]
    layers = {folder: one["layer"] for one in components for folder in one["folders"]}
    layer = {
        path: layers[max((one for one in layers if f"{path}".startswith(f"{one}/")), key=len, default=".")]
        for path in paths
        if "--without-tests" not in options_for(seed) or "test" not in path
    }
    excused = {(one["from"], one["to"]) for one in tomllib.loads(draft)["rules"][0].get("exceptions", ())}
    pairs = [pair for pair in itertools.permutations(layer, 2) if pair not in excused]
    for pair in rng.sample([(low, high) for low, high in pairs if layer[low] > layer[high]], 1):
        append(root, *pair)
    place = append(root, *rng.choice([(low, high) for low, high in pairs if layer[low] < layer[high]]))
    assert broken_rules(root) == [place]


def test_drafted_rules_catch_a_cycle_within_a_layer(root):
    write_files(root, dict.fromkeys(["a/1.h", "a/2.h", "b/1.h", "b/2.h"], ""))
    write_files(root, {"includemap.toml": cli(root, "components", "--draft-rules")[1]})
    append(root, "a/1.h", "b/1.h")
    append(root, "a/2.h", "b/1.h")
    assert broken_rules(root) == []
    place = append(root, "b/2.h", "a/1.h")
    assert broken_rules(root) == [place]


def random_weights(rng, size, density):
    pairs = itertools.permutations("abcdefghijklmnop"[:size], 2)
    return {pair: rng.choice([1, 1, 2, 5, 40]) for pair in pairs if rng.random() < density}


def test_the_cuts_are_near_the_least():
    found = least = 0
    for seed in range(60):
        weights = random_weights(random.Random(seed), 6, 0.5)
        found += sum(weights[cut] for tangle in tangles_in(weights) for cut in tangle.cuts)
        least += min(
            sum(weight for (tail, head), weight in weights.items() if order.index(tail) > order.index(head))
            for order in itertools.permutations("abcdef")
        )
    assert least <= found <= least * 1.05


def test_one_new_edge_is_blamed_with_only_those_that_would_do_as_well():
    for seed in range(100):
        rng = random.Random(seed)
        weights = {pair: weight for pair, weight in random_weights(rng, 12, 0.3).items() if pair[0] < pair[1]}
        new = rng.choice(sorted(networkx.transitive_closure(networkx.DiGraph(list(weights))).edges))[::-1]
        weights[new] = 1
        alone = {
            edge
            for edge, weight in weights.items()
            if weight == 1
            and networkx.is_directed_acyclic_graph(networkx.DiGraph(list(weights.keys() - {edge})))
        }
        assert new in to_blame(weights) == alone, seed


@pytest.mark.parametrize("kind", ["drafted", "acyclic"])
def test_one_back_edge_in_arm_nn_is_one_error(armnn, tmp_path, kind):
    root = shutil.copytree(armnn, tmp_path / "armnn", ignore=shutil.ignore_patterns("docs"))
    rules = cli(root, "components", "--draft-rules")[1]
    if kind == "acyclic":
        entries = [
            [f"/{one}/" for one in own["folders"]] for own in cli_json(root, "components")["components"]
        ]
        exceptions = rules[rules.index("exceptions = [") :].partition("\n\n")[0]
        rules = f'[[rules]]\nname = "n"\nreason = "r"\nacyclic = {json.dumps(entries)}\n{exceptions}'
    write_files(root, {"includemap.toml": rules})
    assert broken_rules(root) == []
    place = append(root, "src/armnn/Graph.cpp", "src/backends/reference/RefBackend.hpp")
    assert broken_rules(root) == [place]

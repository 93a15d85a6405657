import json
import random
import subprocess

import pytest

from includemap.index.resolver import Resolver
from includemap.vfs import disk
from support.projects import database, edges, load, needs_gxx, write, write_files


def resolved(root, includer):
    """For each include: its files, or else its outcome."""
    index = load(root)
    return [
        " ".join(map(index.relative, one.targets)) or one.resolution.outcome
        for one in index.inclusions(f"{root}/{includer}")
    ]


def project(root, includer, spellings, *others):
    text = "".join(f"#include {spelling}\n" for spelling in spellings.split())
    write_files(root, {includer: text} | dict.fromkeys(others, "#pragma once\n"))
    return resolved(root, includer)


def test_a_header_that_spells_its_own_alias_changes_nothing_for_its_neighbours(root):
    write_files(root, dict.fromkeys(["lib/a.h", "lib/b.h"], "#include <alias.h>\n"))
    (root / "lib/alias.h").symlink_to("a.h")
    assert resolved(root, "lib/b.h") == ["lib/a.h"]
    # Here the alias leads the first header to no file, since it would be that header itself.
    write_files(root, dict.fromkeys(["deeper/a.h", "deeper/b.h"], "#include <second.h>\n"))
    (root / "deeper/second.h").symlink_to("a.h")
    assert resolved(root, "deeper/b.h") == ["deeper/a.h"]


def test_the_includers_folder_comes_first_for_the_quoted_form(root):
    database(root, "-Iinc", "src/a.cpp")
    assert project(root, "src/a.cpp", '"x.h" <x.h>', "src/x.h", "inc/x.h") == ["src/x.h", "inc/x.h"]


def test_a_path_is_normalised(root):
    assert project(root, "d/x.h", '"../all.h" "./../d//y.h" "..\\all.h"', "all.h", "d/y.h") == [
        "all.h",
        "d/y.h",
        "all.h",
    ]


def test_a_unique_suffix_resolves_by_whole_components(root):
    found = project(root, "a.cpp", "<lib/x.h> <ib/x.h> <other/x.h>", "deep/include/lib/x.h")
    assert found == ["deep/include/lib/x.h", "external", "external"]


def test_standard_names_are_never_guessed_into_the_workspace(root):
    headers = ("compat/time.h", "include/string.h", "x/sys/types.h", "y/vector")
    assert project(root, "a.cpp", "<time.h> <string.h> <sys/types.h> <vector>", *headers) == ["external"] * 4


def test_the_nearest_include_root_is_clearly_best(root):
    found = project(root, "one/src/a.cpp", "<lib/x.h>", "one/include/lib/x.h", "two/include/lib/x.h")
    assert found == ["one/include/lib/x.h"]


def test_angle_brackets_prefer_an_include_folder_to_a_source_folder(root):
    found = project(root, "drivers/net/a.c", '<net/x.h> "x.h"', "drivers/net/x.h", "include/net/x.h")
    assert found == ["include/net/x.h", "drivers/net/x.h"]


def test_nothing_decides_between_two_far_files(root):
    assert project(root, "app/a.cpp", '"x.h" "gone.h" GONE', "one/x.h", "two/x.h") == [
        "ambiguous",
        "missing",
        "computed",
    ]


def test_include_paths_decide(root):
    write_files(root, {"includemap.toml": 'include_paths = ["two"]'})
    assert project(root, "app/a.cpp", '"x.h"', "one/x.h", "two/x.h") == ["two/x.h"]


def test_a_wrapper_of_a_system_header_does_not_include_itself(root):
    assert project(root, "compat/zmq.h", "<zmq.h>") == ["external"]


def test_a_file_of_any_extension_counts_once_included(root):
    write_files(
        root, {"k.cu": '#include "t.def"\n', "t.def": '#include "plain"\n', "plain": "", "no.def": ""}
    )
    write_files(root, {"v.mm": '#import "v.h"\n', "v.h": ""})
    index = load(root)
    assert edges(index) == {("k.cu", "t.def"), ("t.def", "plain"), ("v.mm", "v.h")}
    assert sorted(map(index.relative, index.graph.units)) == ["k.cu", "v.mm"]
    assert f"{root}/no.def" not in index.graph.includes


@pytest.mark.parametrize(
    ("flags", "winner"),
    [
        ("-isystem one -Itwo", "two"),
        ("-isystemone -isystem two", "one"),
        ("-Ione -Itwo -isystem one", "two"),
        ("-idirafter one -isystem two", "two"),
        ("-Ione -iquote two", "two"),
        ("-I one --include-directory=two", "one"),
        ("-DA='\"a b\"' -I'two'", "two"),
    ],
)
def test_search_order(root, flags, winner):
    database(root, flags, "a.cpp")
    assert project(root, "a.cpp", '"x.h"', "one/x.h", "two/x.h") == [f"{winner}/x.h"]


@pytest.mark.parametrize(
    "command",
    [
        'cl.exe /external:I one /I"my dir" /c a.cpp',
        '"C:\\Program Files\\VC\\cl.exe" /I "my dir" -Ione a.cpp',
        'clang --driver-mode=cl /imsvc one "/Imy dir" a.cpp',
        'g++ /Ione "-Imy dir" a.cpp',
    ],
)
def test_msvc_flags_count_for_its_drivers_only(root, command):
    entry = {"directory": str(root), "file": "a.cpp", "command": command}
    write_files(root, {"compile_commands.json": json.dumps([entry])})
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "my dir/x.h") == ["my dir/x.h"]


@pytest.mark.parametrize(
    "fields", [{"command": "cl.exe /Ideep\\two a.cpp"}, {"arguments": ["g++", "-Ideep\\two", "a.cpp"]}]
)
def test_windows_backslashes_survive(root, fields):
    write_files(root, {"compile_commands.json": json.dumps([{"directory": ".", "file": "a.cpp", **fields}])})
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "deep/two/x.h") == ["deep/two/x.h"]


def test_a_response_file_is_expanded_and_a_missing_one_reported_once(root):
    write_files(root, {"inc.rsp": "-Itwo\r\n@inc.rsp", "b.cpp": ""})
    database(root, "@inc.rsp @gone.rsp", "a.cpp", "b.cpp")
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "two/x.h") == ["two/x.h"]
    assert [problem.path for problem in load(root).problems()] == [f"{root}/gone.rsp"]


@pytest.mark.parametrize("place", ["", "build/", "out/build/x64-Debug/", "cmake-build-debug/"])
def test_a_database_is_found_and_its_relative_directory_tried_on_both_bases(root, place):
    entry = {"directory": ".", "file": "a.cpp", "command": "g++ -Itwo a.cpp"}
    write_files(root, {f"{place}compile_commands.json": json.dumps([entry])})
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "two/x.h") == ["two/x.h"]


def test_a_database_that_the_settings_name(root):
    database(root, "-Ione", "a.cpp")
    database(root, "-Itwo", "a.cpp", name="elsewhere/compile_commands.json")
    write_files(root, {"includemap.toml": 'compile_commands = "elsewhere"'})
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "two/x.h") == ["two/x.h"]


def test_a_fragment_without_an_array(root):
    entry = json.dumps({"directory": str(root), "file": "a.cpp", "arguments": ["clang", "-Itwo"]})
    write_files(root, {"compile_commands.json": f"{entry},\n{entry},\n"})
    assert project(root, "a.cpp", "<x.h>", "one/x.h", "two/x.h") == ["two/x.h"]


def test_compile_flags(root):
    write_files(root, {"compile_flags.txt": "\ufeff-xc++\r\n-I\r\ntwo\r\n"})
    assert project(root, "src/a.h", "<x.h>", "one/x.h", "two/x.h") == ["two/x.h"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('[{"file": "a.cpp",\n', "invalid JSON at line 1"),
        ("42", "array"),
        ('[{"file": "a.cpp"}]', '"arguments"'),
        ('[{"file": "a.cpp", "command": "g++ \'open"}]', "quotation"),
        ('[{"directory": "/other/machine", "file": "a.cpp", "command": "g++"}]', "none of its files exists"),
        ("[" * 1_000_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_broken_database_gives_one_message_and_inference(root, text, cause):
    write_files(root, {"compile_commands.json": text})
    assert project(root, "a.cpp", "<lib/x.h>", "include/lib/x.h") == ["include/lib/x.h"]
    (problem,) = load(root).problems()
    assert cause in problem.message
    assert problem.serious


def test_a_header_takes_the_search_paths_of_the_units_that_reach_it(root):
    write_files(root, {"a.cpp": '#include "shared.h"\n', "b.cpp": '#include "shared.h"\n'})
    entries = [
        {"directory": str(root), "file": unit, "command": f"g++ -I{folder}"}
        for unit, folder in (("a.cpp", "one"), ("b.cpp", "two"), ("c.cpp", "three"))
    ]
    write_files(root, {"compile_commands.json": json.dumps(entries), "c.cpp": ""})
    assert project(root, "shared.h", "<x.h>", "one/x.h", "two/x.h", "three/x.h") == ["one/x.h two/x.h"]


def test_include_next_goes_on_from_its_own_folder(root):
    write(root, "-- a.cpp --\n#include <n.h>\n-- i1/n.h --\n#include_next <n.h>\n-- i2/n.h --\n")
    assert resolved(root, "i1/n.h") == ["external"]
    database(root, "-Ii1 -Ii2", "a.cpp")
    assert edges(load(root)) == {("a.cpp", "i1/n.h"), ("i1/n.h", "i2/n.h")}


def test_a_link_in_a_build_tree_leads_to_the_real_file(root):
    write_files(root, {"src/a.h": "", "build/keep": ""})
    (root / "build/a.h").symlink_to("../src/a.h")
    (root / "build/lib").symlink_to("../src")
    database(root, "-Ibuild", "main.cpp")
    assert project(root, "main.cpp", "<a.h> <lib/a.h>") == ["src/a.h", "src/a.h"]


def test_spellings_that_differ_in_case_are_one_file_under_the_disks_name(root, monkeypatch):
    assert project(root, "a.cpp", '"Lib/Foo.h" "lib/foo.h"', "Lib/Foo.h") == ["Lib/Foo.h"] * 2
    monkeypatch.setattr(disk, "_ignores_case", lambda folder, name: True)
    assert disk.real_path(f"{root}/lib/FOO.h") == f"{root}/Lib/Foo.h"


def test_the_letter_case_of_a_search_folder_is_kept(root):
    database(root, "-IDIR", "a.cpp")
    assert project(root, "a.cpp", "<x.h>", "DIR/x.h", "other/x.h") == ["DIR/x.h"]


def random_build(rng, root):
    folders = ["a", "b", "c", "a/s", "b/s", "src"]
    names = [f"h{number}.h" for number in range(6)]
    headers = {f"{rng.choice(folders)}/{rng.choice(names)}" for _ in range(16)}
    # Every spelling is on the search path, so that nothing is left to inference.
    headers |= {f"last/{folder}{name}" for name in names for folder in ("", "s/")}

    def includes():
        spellings = (rng.choice(["", "s/"]) + rng.choice(names) for _ in range(rng.randint(0, 3)))
        return "".join(rng.choice(['#include "{}"\n', "#include <{}>\n"]).format(one) for one in spellings)

    for number, header in enumerate(sorted(headers)):
        body = "" if header.startswith("last") else includes()
        write_files(root, {header: f"#ifndef G{number}\n#define G{number}\n{body}#endif\n"})
    write_files(root, {"src/main.cpp": includes() + includes()})
    kinds = ["-I", "-I", "-I ", "-isystem ", "-iquote ", "-idirafter "]
    flags = [rng.choice(kinds) + rng.choice(folders) for _ in range(rng.randint(1, 5))]
    forced = f"-include {rng.choice(names)}"
    return " ".join([*flags, "-idirafter last", forced if rng.random() < 0.3 else ""])


@needs_gxx
@pytest.mark.parametrize("seed", range(60))
def test_the_resolver_agrees_with_gxx(root, seed):
    flags = random_build(random.Random(seed), root)
    database(root, flags, "src/main.cpp")
    command = ["g++", "-nostdinc", "-M", *flags.split(), "src/main.cpp"]
    rule = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout
    expected = {str((root / name).resolve()) for name in rule.replace("\\\n", "").split()[1:]}
    assert load(root).graph.pulls_in([f"{root}/src/main.cpp"]) == expected, flags


@pytest.mark.parametrize("seed", range(20))
def test_what_neighbours_share_is_what_each_would_resolve_alone(root, seed):
    rng = random.Random(seed)
    folders = ["include", "include/lib", "src", "src/lib", "a/include/lib", "a/src", "b/lib", "b/x", "tools"]
    folders += ["tests", "tests/include/lib", "tests/mocks/lib", "a/tests"]
    names = ["x.h", "y.h", "X.h", "time.h", "config.h"]

    def text():
        spellings = (rng.choice(["", "lib/", "../"]) + rng.choice([*names, "alias.h"]) for _ in range(6))
        return "".join(rng.choice(['#include "{}"\n', "#include <{}>\n"]).format(one) for one in spellings)

    write_files(
        root, {f"{rng.choice(folders)}/{rng.choice([*names, 'm.c', 'n.c'])}": text() for _ in range(30)}
    )
    (root / "alias.h").symlink_to(rng.choice(sorted(root.rglob("*.h"))))
    index = load(root)
    for file, scan in index.scans.items():
        alone = Resolver(index.workspace.table, index.workspace.rules, disk.DISK)
        assert index.derived.resolutions[file] == alone.resolve_all(file, scan.requests(), 0)


@pytest.mark.parametrize("folder", ["geo", "checkout"])
def test_a_projects_own_name_is_learnt_from_its_sources_and_not_from_its_folder(root, folder):
    found = project(root / folder, "a.cpp", "<geo/vec.h> <geo/io/wkt.h>", "vec.h", "io/wkt.h")
    assert found == ["vec.h", "io/wkt.h"]


def test_a_long_path_from_the_root_may_follow_any_name(root):
    files = ("include/geo/vec.h", "io/text/wkt.h", "io/raw.h")
    found = project(root, "src/a.cpp", "<geo/io/text/wkt.h> <other/io/raw.h>", *files)
    assert found == ["io/text/wkt.h", "external"]


@pytest.mark.parametrize("folder", ["json", "checkout"])
def test_one_librarys_header_is_not_the_roots_file_of_that_name(root, folder):
    assert project(root / folder, "a.cpp", "<json/json.h>", "json.h") == ["external"]


def test_only_tests_mean_a_mock(root):
    assert project(root, "src/a.c", '"hal.h" "util.h"', "tests/mocks/hal.h", "tests/util.h") == [
        "missing",
        "tests/util.h",
    ]
    assert project(root, "tests/unit/a.c", '"hal.h"') == ["tests/mocks/hal.h"]

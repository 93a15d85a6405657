"""Work that must not grow with the square of the input. It is counted, not timed."""

import sys

import pytest

from includemap.build.database import precompiled_headers
from includemap.build.toolchain import Toolchains
from includemap.build.trust import Trust
from includemap.cpp.preprocessor import Preprocessor
from includemap.cpp.scanner import scan
from includemap.features.hover import hover
from includemap.index.build_costs import UnitGraph, UnitSavings
from includemap.vfs.disk import DISK
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer
from support.compilers import command
from support.projects import cli, write_files
from support.shapes import outside_folders, ring, shared_guard, umbrella


def steps_of(work, *arguments):
    """How many lines of our own code it runs."""
    steps = 0

    def count(frame, event, _):
        nonlocal steps
        steps += event == "line"
        return count if frame.f_globals.get("__name__", "").startswith("includemap.") else None

    before = sys.gettrace()
    sys.settrace(count)
    try:
        assert work(*arguments)[0] in (0, 1)
    finally:
        sys.settrace(before)
    return steps


@pytest.mark.parametrize(
    ("shape", "size", "words"),
    [
        (umbrella, 120, "check"),
        (umbrella, 120, "includes {}/lib/all.h"),
        (umbrella, 120, "top --limit 1000"),
        (ring, 120, "top"),
        (shared_guard, 120, "check"),
        (shared_guard, 120, "impact {}/m1/config.h"),
        (outside_folders, 600, "top"),
    ],
)
def test_more_files_add_no_more_steps_than_the_last_did(tmp_path, shape, size, words):
    """The projects are too small for worker processes, so every step is seen."""

    def steps(name, size):
        write_files(root := tmp_path / name / "project", shape(size))
        return steps_of(cli, root, *(word.format(root) for word in words.split()))

    steps("0", size)  # for what a process does only once
    few, more, most = (steps(str(times), times * size) for times in (1, 2, 3))
    assert most - more <= 1.02 * (more - few)


def test_a_hover_after_an_edit_copies_no_table_of_all_files(root, monkeypatch):
    write_files(root, {f"h{n}.h": "int x;\n" for n in range(20)} | {"main.cpp": '#include "h0.h"\n'})
    indexer, file = Indexer([str(root)]), f"{root}/main.cpp"
    index = indexer.with_buffers(indexer.load(), {file: scan('#include "h1.h"\n')})
    assert not isinstance(index.scans, dict)  # the edit is laid over the old table
    monkeypatch.setattr(type(index.scans), "copy", lambda _: pytest.fail("a table was copied"))
    index = BatchCosts(indexer, index, Trust()).with_totals([file])
    assert hover(index, file, 1).title == "h1.h"


def counting_text():
    """For loops that run in C, and so take no steps."""

    class Counted(str):
        looks = 0

        def __hash__(self):
            Counted.looks += 1
            return super().__hash__()

        def __eq__(self, other):
            Counted.looks += 1
            return super().__eq__(other)

    return Counted


def test_each_part_of_an_umbrella_header_costs_the_same():
    def looks(size):
        counted = counting_text()
        parts = [counted(f"h{n}.h") for n in range(size)]
        targets = {"main.cpp": ["all.h"], "all.h": parts} | {part: ["all.h"] for part in parts}
        lines = {file: range(2, 2 + len(own)) for file, own in targets.items()}
        savings = UnitSavings.of(UnitGraph("main.cpp", targets, lines, dict.fromkeys(targets, 1)))
        expected = {("all.h", line, part): 1 for line, part in enumerate(parts, 2)}
        assert dict(savings.by_line()) == expected | {("main.cpp", 2, "all.h"): size + 1}
        return counted.looks

    assert looks(1000) <= 10 * looks(100)


def test_units_that_share_their_flags_have_them_read_once(root):
    write_files(root, {"sdk/lib.h": ""} | {f"u{n}.cpp": "#include <lib.h>\n" for n in range(10)})

    def looks(size):
        # A folder of its own, so that a cache of the whole process does not carry over from the other size.
        counted, first = counting_text(), command(root, f"g++ -Isdk -Iunused{size} u0.cpp")
        used, unused = first.search_path.angled
        flags = first._replace(
            arguments=tuple(map(counted, first.arguments)),
            search_path=first.search_path._replace(angled=(used, counted(unused))),
        )
        units = [flags._replace(unit=f"{root}/u{n}.cpp") for n in range(size)]
        toolchains, preprocessor = Toolchains(Trust()), Preprocessor(DISK)
        made = precompiled_headers(DISK, units)
        for unit in units:
            assert f"{root}/sdk/lib.h" in preprocessor.read(unit, toolchains.of(unit), made).files
        return counted.looks

    assert looks(10) == looks(1)


def test_commands_with_the_same_arguments_search_their_own_folders(root):
    write_files(root, {f"{name}/u.cpp": "#include <lib.h>\n" for name in "ab"})
    write_files(root, {f"{name}/sdk/lib.h": "" for name in "ab"})
    first = command(f"{root}/a", "g++ -isystem sdk u.cpp")
    second = command(f"{root}/b", "g++ -isystem sdk u.cpp")._replace(arguments=first.arguments)
    toolchains, preprocessor = Toolchains(Trust()), Preprocessor(DISK)
    for one in (first, second):
        assert preprocessor.read(one, toolchains.of(one)).files[-1] == f"{one.directory}/sdk/lib.h"

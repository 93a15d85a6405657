"""Work that must not grow with the square of the input. It is counted, not timed."""

from includemap.base.disk import DISK
from includemap.build.precompiled import precompiled_headers
from includemap.build.toolchains import Toolchains
from includemap.build.trust import Trust
from includemap.index.unit_graph import UnitGraph, UnitSavings
from includemap.preprocess.preprocessor import Preprocessor
from support.compilers import command
from support.projects import write_files


def counting_text():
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
        counted, first = counting_text(), command(root, "g++ -Isdk -Iunused u0.cpp")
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

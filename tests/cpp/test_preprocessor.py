import pickle
import random

import pytest

from includemap.cpp.preprocessor import Preprocessor
from includemap.vfs.disk import DISK
from includemap.vfs.record import Question, Record, is_up_to_date
from support.compilers import command, own_lines, read, toolchains
from support.projects import needs_gxx, write_files

pytestmark = needs_gxx

LINE = "g++ -nostdinc -Iearly -Ilate a.cpp"


def reading_by(preprocessor, root, line=LINE):
    one = command(root, line)
    return preprocessor.read(one, toolchains().of(one))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_include_taken_is_listed_with_its_line(root, newline):
    text = '\ufeff#include "b.h"\n/*\n*/ int a; \\\n\n#include "c.h"\n#if 0\n#include "d.h"\n#endif\n#include "b.h"'
    headers = {"b.h": '#pragma once\n#include "c.h"\n', "c.h": "#ifndef C\n#define C\nint c;\n#endif\n"}
    write_files(root, {"a.cpp": text.replace("\n", newline), "f.h": "", **headers})
    result = read(root, "g++ -nostdinc -include f.h a.cpp")
    assert list(own_lines(result, root).items()) == [("a.cpp", 1), ("f.h", 0), ("b.h", 0), ("c.h", 1)]
    assert list(result.edges()) == [(0, 0, 1), (0, 1, 2), (2, 2, 3), (0, 5, 3), (0, 9, 2)]
    assert list(result.includes())[2] == (f"{root}/b.h", 2, f"{root}/c.h")


def test_unpickled_units_share_their_paths(root):
    write_files(root, {"a.cpp": "int a;\n" * 40_000 + '#include "none.h"\n'})
    result = read(root, LINE)
    one, other = (pickle.loads(pickle.dumps(result)) for _ in range(2))
    assert one == result and one.unit is other.unit
    assert (one.lines, list(one.edges())) == (40_000, [(0, 40_001, None)])


def test_a_test_is_decided_again_for_other_macros_and_folders(root):
    header = "#if LEVEL > 1\nint high;\n#endif\n#if __has_include(<x.h>)\nint x;\nint x;\n#endif\n"
    write_files(root, {"a.cpp": '#define LEVEL INNER\n#include "b.h"\n', "b.h": header, "inc/x.h": ""})
    preprocessor = Preprocessor(DISK)
    flags = ["-DINNER=2", "-DINNER=1", "-DINNER=2 -Iinc", ""]
    assert [reading_by(preprocessor, root, f"g++ {one} a.cpp").lines for one in flags] == [1, 0, 3, 0]


@pytest.mark.parametrize("test", ["HAS(<x.h>)", "__INCLUDE_LEVEL__ == 1", "LATER", "MAYBE", "1 +"])
def test_what_earlier_units_left_behind_changes_nothing(root, test):
    header = f"#define HAS(x) __has_include(x)\n#if {test}\nint b;\n#endif\n#undef LATER\n#define LATER 0\n"
    write_files(root, {"b.h": header, "c.h": '#include "b.h"\n', "inc/x.h": ""})
    write_files(root, {"a.cpp": '#include "b.h"\n', "c.cpp": '#include "c.h"\n'})
    flags = ["", "-Iinc", "-DLATER", "-include none.h"]
    lines = [f"g++ {one} {unit}" for unit in ("a.cpp", "c.cpp") for one in flags] * 3
    shared = Preprocessor(DISK)
    for line in lines:
        assert reading_by(shared, root, line) == reading_by(Preprocessor(DISK), root, line), line


def random_header(rng, names):
    def line():
        name, macro = rng.choice(names), f"M{rng.randrange(4)}"
        include = rng.choice(
            [f'#include "{name}"', f"#include <{name}>", f"#include <{name}>", f"#include_next <{name}>"]
        )
        test = rng.choice([f"#ifdef {macro}", f"#if {macro} > 1", f"#if __has_include(<{name}>)"])
        define = rng.choice([f"#define {macro} {rng.randrange(3)}", f"#undef {macro}"])
        return rng.choice(
            [include, include, include, define, "int x;", f"{test}\n{include}\n#else\nint y;\n#endif"]
        )

    body, guard = "".join(f"{line()}\n" for _ in range(5)), f"G{rng.randrange(60)}"
    return rng.choice([f"#pragma once\n{body}", f"#ifndef {guard}\n#define {guard}\n{body}#endif\n"])


@pytest.mark.parametrize("seed", range(20))
def test_a_unit_reads_the_same_after_others_as_alone(root, seed):
    """Headers that earlier units read are replayed, and not read again."""
    rng, names = random.Random(seed), [f"h{number}.h" for number in range(12)]
    files = {
        f"early/{name}": random_header(rng, names[at + 1 :]) for at, name in enumerate(names[:-1]) if at % 2
    }
    files |= {f"late/{name}": random_header(rng, names[at + 1 :]) for at, name in enumerate(names[:-1])}
    files |= {f"u{number}.cpp": random_header(rng, names[:5]) for number in range(6)}
    write_files(
        root,
        {
            name: text.replace("include_next", "include") if "late" in name else text
            for name, text in files.items()
        },
    )
    write_files(root, {"late/h11.h": "int z;\n"})
    searches = ["-Ilate", "-Iearly -Ilate", "-iquote early -Ilate", "-Iearly -isystem late"]
    shared = Preprocessor(DISK)
    for _ in range(60):
        line = f"g++ -nostdinc {rng.choice(searches)} -DM{rng.randrange(4)}=2 u{rng.randrange(6)}.cpp"
        assert reading_by(shared, root, line) == reading_by(Preprocessor(DISK), root, line), line


def test_buffers_and_changes_are_followed(root):
    write_files(root, {"a.cpp": "#include <x.h>\n", "late/x.h": "int x;\n"})
    preprocessor = Preprocessor(DISK, {f"{root}/late/x.h": "int x;\n" * 2})
    assert reading_by(preprocessor, root).lines == 2
    preprocessor.set_buffers({f"{root}/early/x.h": "int x;\n" * 3})
    preprocessor.forget([f"{root}/early/x.h", f"{root}/late/x.h"])
    assert reading_by(preprocessor, root).lines == 3
    preprocessor.set_buffers({})
    preprocessor.forget([f"{root}/early/x.h"])
    assert reading_by(preprocessor, root).lines == 1
    write_files(root, {"late/x.h": "int x;\n" * 4})
    preprocessor.forget([f"{root}/late/x.h"])
    assert reading_by(preprocessor, root).lines == 4
    (root / "late/x.h").unlink()
    preprocessor.forget([f"{root}/late/x.h"])
    assert reading_by(preprocessor, root).files == (f"{root}/a.cpp",)


def test_a_made_up_unit(root):
    preprocessor = Preprocessor(DISK, {f"{root}/none/a.cpp": "#include <vector>\n"}, toolchains().ask)
    result = preprocessor.read(toolchains().default_command(f"{root}/none/a.cpp"), toolchains().default())
    assert result.lines > 1000 and not result.estimate


@pytest.mark.parametrize("flags", ["", "-include b.h", "-include c.h"])
def test_a_header_as_a_unit(root, flags):
    write_files(
        root,
        {"b.h": '#pragma once\n#include "c.h"\nint b;\n', "c.h": '#pragma once\n#include "b.h"\nint c;\n'},
    )
    one = command(root, f"g++ {flags} a.cpp")
    result = Preprocessor(DISK).read(one._replace(unit=f"{root}/b.h"), toolchains().of(one))
    assert own_lines(result, root) == {"b.h": 1, "c.h": 1}


@pytest.mark.parametrize("made", ["early/sub/x.h", "late/sub/x.h.gch"])
def test_the_record_shows_a_file_that_would_change_the_result(root, made):
    write_files(root, {"a.cpp": "#include <sub/x.h>\n", "late/sub/x.h": ""})
    record = Record(DISK)
    reading_by(Preprocessor(record), root)
    assert not record.answers[Question.ENTRIES]
    assert set(record.answers.pop(Question.STAMP)) == {f"{root}/a.cpp", f"{root}/late/sub/x.h"}
    assert is_up_to_date(record.answers, DISK)
    write_files(root, {made: ""})
    assert not is_up_to_date(record.answers, DISK)

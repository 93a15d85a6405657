import json
import os
import subprocess

import pytest

from includemap.build.times import header_times, unit_times
from includemap.cost.seconds import TimeStore
from includemap.vfs.disk import DISK
from support.compilers import command, installed
from support.projects import write_files

WHEN = 1_700_000_000 * 10**9


def with_duration(header, start, end):
    return [{"name": "Source", "ph": "X", "ts": start, "dur": end - start, "args": {"detail": header}}]


def begin_and_end(header, start, end):
    begin = {"name": "Source", "ph": "b", "ts": start, "args": {"detail": header}}
    return [begin, {"name": "Source", "ph": "e", "ts": end}]


def trace(*spans):
    return json.dumps({"traceEvents": [event for span in spans for event in span]})


@pytest.mark.parametrize("version", [5, 6, 7])
def test_the_last_whole_entry_of_an_output_wins(root, version):
    entries = [
        f"0\t9000\t{WHEN}\tobj/a.o\tab\n",
        f"500\t2000\t{WHEN + 1}\tobj/a.o\tab\n",
        f"0\t250\t{WHEN}\tobj\\b.obj\tcd\n",
        f"9\t1\t{WHEN}\tc.o\tef\n",
        f"0\t7\t{WHEN}\tobj/a.o\ta",
    ]
    write_files(root, {".ninja_log": f"# ninja log v{version}\n{''.join(entries)}"})
    lines = [
        "cc -o ./obj/a.o a.c",
        "cl '/Foobj\\b.obj' b.c",
        "cl /Foobj/ b.c",
        "cc -oc.o c.c",
        "cc -o d.o d.c",
    ]
    times = unit_times(DISK, [command(root, line) for line in lines])
    assert times == [(1.5, WHEN + 1), (0.25, WHEN), (0.25, WHEN), None, None]


def test_a_log_from_windows_is_dated_by_its_output(root):
    write_files(
        root, {"out/.ninja_log": "# ninja log v5\r\n0\t10\t7212345678901234\tout/a.o\tab\r\n", "out/a.o": ""}
    )
    os.utime(root / "out/a.o", ns=(WHEN, WHEN))
    assert unit_times(DISK, [command(root, "cc -o out/a.o a.c")]) == [(0.01, WHEN)]


@pytest.mark.parametrize("heading", ["", "# ninja log v4\n", "\0\0"])
def test_another_kind_of_log_gives_nothing(root, heading):
    write_files(root, {".ninja_log": f"{heading}0\t10\t{WHEN}\ta.o\tab\n"})
    assert unit_times(DISK, [command(root, "cc -o a.o a.c")]) == [None]


def measured_headers(commands, last_change=0):
    store = TimeStore(DISK)
    list(store.read(commands, lambda command: last_change))
    return store.times.headers


@pytest.mark.parametrize("span", [with_duration, begin_and_end])
def test_headers_are_summed_over_units_and_a_nested_repeat_counts_once(root, span):
    one = trace(span("./x.h", 2e5, 3e5), span("y.h", 1e5, 4e5), span("x.h", 0, 5e5), span("x.h", 6e5, 7e5))
    write_files(root, {"a.c.json": one, "traces/b.json": trace(span(f"{root}/x.h", 0, 1e6))})
    os.utime(root / "a.c.json", ns=(WHEN, WHEN))
    lines = ["cc -o a.c.o a.c", "cc -ftime-trace=traces -o b.o b.c", "cc -o c.o c.c"]
    assert measured_headers([command(root, line) for line in lines], last_change=WHEN + 1) == {
        f"{root}/x.h": (pytest.approx(1.6), 2, True),
        f"{root}/y.h": (pytest.approx(0.3), 1, True),
    }


@pytest.mark.parametrize(
    "broken",
    [
        trace(with_duration("y.h", 0, 9))[:-5],
        trace(with_duration("y.h", 9, 0)),
        trace(with_duration("y.h", 0, float("nan"))),
        trace(with_duration(7, 0, 9)),
        trace(begin_and_end("y.h", 0, 9)[1:]),
        '{"traceEvents": [3]}',
        "[]",
        "[" * 100_000,
    ],
    ids=range(8),
)
def test_a_broken_trace_costs_the_others_nothing(root, broken):
    write_files(root, {"a.json": broken, "b.json": trace(with_duration("x.h", 0, 9))})
    times = measured_headers([command(root, "cc -o a.o a.c"), command(root, "cc -o b.o b.c")])
    assert list(times) == [f"{root}/x.h"]


def test_what_ninja_and_clang_really_write(root):
    line = f"{installed('clang')} -ftime-trace -ftime-trace-granularity=0 -c -o obj/a.c.o a.c"
    files = {"a.c": '#include "x.h"\n', "x.h": '#include "y.h"\nint x;\n', "y.h": "#include <stdio.h>\n"}
    write_files(root, {**files, "build.ninja": f"rule cc\n  command = {line}\nbuild obj/a.c.o: cc a.c\n"})
    subprocess.run([installed("ninja")], cwd=root, check=True, capture_output=True)
    (unit,) = unit_times(DISK, [command(root, line)])
    headers = header_times(DISK, command(root, line))
    assert unit.seconds > headers[f"{root}/x.h"].seconds >= headers[f"{root}/y.h"].seconds > 0
    assert (root / "a.c").stat().st_mtime_ns <= unit.measured <= (root / ".ninja_log").stat().st_mtime_ns

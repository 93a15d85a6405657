"""The work for a long `#elif` chain grows with its length, and no faster. It is counted, not timed."""

import sys

import pytest

from support.projects import cli, database, needs_gxx, write_files

pytestmark = needs_gxx


def calls_of(*arguments):
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        assert cli(*arguments)[0] in (0, 1)
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("name", ["check", "top"])
@pytest.mark.parametrize(
    "branch",
    [
        '#elif BOARD == {0}\n#include "a.h"\n',
        '#elif UNKNOWN({0})\n#define PIN{0}\n#include "a.h"\n',
        '#else\n#if UNKNOWN({0})\n#define PIN\n#include "a.h"\n',
    ],
    ids=["decided", "undecided", "nested"],
)
def test_each_further_branch_costs_the_same(tmp_path, name, branch):
    def calls(folder, size):
        text = "#if FIRST\n" + "".join(map(branch.format, range(1, size)))
        write_files(root := tmp_path / folder, {"a.cpp": text + "#endif\n" * text.count("#if"), "a.h": ""})
        database(root, "", "a.cpp")
        return calls_of(root, name)

    calls("warm", 10)
    few, more, most = (calls(str(size), size) for size in (100, 200, 300))
    assert most - more < 1.2 * (more - few)

"""Costs in seconds, from Ninja's log and from the times that `speedup` stores."""

import time

import pytest

from includemap.build.stored_times import store_unit_times
from includemap.features.hover import hover
from support.client import Client
from support.compilers import command
from support.projects import cli, cli_json, database, load_with_costs, needs_gxx, write_files

pytestmark = needs_gxx
UNITS = ("a.cpp", "b.cpp", "c.cpp")
SECONDS = (10, 10, 70)  # c.cpp is slow for its own code, which says nothing of the header


@pytest.fixture
def project(root):
    write_files(root, {"big.h": "#pragma once\n" + "extern int big;\n" * 1980})
    write_files(root, dict.fromkeys(UNITS, '#include "big.h"\n' + "extern int own;\n" * 20))
    database(root, "-O2", *UNITS)
    return root


def store(root, flags="-O2", seconds=SECONDS, copied=None):
    commands = [command(root, f"g++ -I/a/private/copy {flags} -c {unit}") for unit in UNITS]
    store_unit_times(zip(commands, seconds, strict=True), copied)


def facts(root):
    return "\n".join(hover(load_with_costs(root, "a.cpp"), f"{root}/a.cpp", 1).facts)


def test_lines_are_priced_at_the_rate_of_the_quickest_units(project):
    assert "estimated" not in facts(project)
    assert cli_json(project, "top")["measured"] is None
    store(project)
    assert "1,980 lines in 1 unit (an estimated 9.9 s)" in facts(project)
    assert "3 of 3 translation units, about 90 s as measured" in facts(project)
    top = cli_json(project, "top")
    assert top["measured"] == {"seconds": 90, "units": 3, "old": False}
    assert top["headers"][0]["saved_seconds"] == pytest.approx(29.7)
    assert cli_json(project, "includes", "a.cpp")["includes"][0]["build"]["saved_seconds"] == pytest.approx(
        9.9
    )
    text = cli(project, "top")[1]
    assert "Compiling 3 units took 90 s, as measured." in text
    assert "est. time" in text
    assert " 30 s " in text


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 -include pch.h"])
def test_the_times_of_another_configuration_are_not_used(project, flags):
    store(project, flags, (1, 1, 1))
    assert "measured" not in facts(project)
    store(project)
    store(project, flags, (2, 2, 2))
    assert "about 90 s as measured" in facts(project)


def test_the_newer_of_the_log_and_the_stored_time_wins(project):
    now = time.time_ns()
    entries = (f"0\t1000\t{now}\t{unit[0]}.o\tab\n" for unit in UNITS)
    write_files(project, {".ninja_log": f"# ninja log v5\n{''.join(entries)}"})
    store(project, copied=now - 1)
    assert "about 3.0 s as measured" in facts(project)
    store(project)
    assert "about 90 s as measured" in facts(project)


def test_with_no_database_the_build_without_precompiled_headers_counts(project):
    (project / "compile_commands.json").unlink()
    store(project, copied=1)
    store(project, "-O2 -include pch.h", (1, 1, 1))
    assert "(an estimated 9.9 s)" in facts(project)
    assert "about 90 s as measured, before the latest edits" in facts(project)


def test_units_too_small_to_show_a_rate_give_no_estimate(project):
    write_files(project, {"big.h": "int small;\n"})
    store(project)
    assert "as measured" in facts(project)
    assert "estimated" not in facts(project)


def test_a_running_server_finds_times_that_another_process_stores(project):
    with Client(project) as client:
        assert client.request("includemap/costliest", {})["measured"] is None
        store(project)
        assert client.request("includemap/costliest", {})["measured"]["seconds"] == 90
        assert "an estimated 9.9 s" in client.hover(project / "a.cpp", 1)


def test_doctor_explains_a_build_that_has_no_code_lines(root):
    write_files(root, {"a.cpp": '#include "absent.h"\n'})
    database(root, "", "a.cpp")
    text = cli(root, "doctor")[1]
    assert "1 of 1 unit preprocessed, 1 as estimates" in text
    assert '"absent.h" was not found' in text
    assert cli_json(root, "top")["not_found"] == ['"absent.h"']

"""A trim under one configuration leaves the others as they were. `INCLUDEMAP_SEEDS=0:300` tries more projects."""

import os

import pytest

from support.projects import needs_gxx
from support.traps import SITES, TRAPS, Use, configurations, output_of, write_project, write_random_project
from support.trimming import edits, trimmed

pytestmark = needs_gxx

SEEDS = range(*map(int, os.environ.get("INCLUDEMAP_SEEDS", "0:2").split(":")))


def assert_trim_changes_no_output(root, configurations):
    before = {one: output_of(root, one) for one in configurations}
    assert all(text.endswith("status 0") for text in before.values()), before
    result = trimmed(root)
    assert result["broken"] == []
    assert {one: output_of(root, one) for one in configurations} == before, result["patch"]
    return result


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_project_prints_the_same_in_every_configuration(root, seed):
    write_random_project(root, seed)
    assert_trim_changes_no_output(root, configurations())


@pytest.mark.parametrize("is_indirect", [False, True])
@pytest.mark.parametrize("site", [one for one in SITES if one not in ("release", "compiler", "nowhere")])
def test_every_trap_at_one_site(root, site, is_indirect):
    uses = [Use(trap, site, is_indirect) for trap in TRAPS if trap != "packing"]
    write_project(root, uses, "-O2 -DNDEBUG")
    result = assert_trim_changes_no_output(root, ["g++ -DPLATFORM_A -DPLATFORM_B"])
    assert ("main.cpp", '"spare.h"', "remove") in edits(result)


def test_a_lambda_in_the_arguments_of_a_logging_macro(root):
    write_project(root, [Use("range", "logging macro", is_indirect=True)], "-O2 -DNDEBUG")
    assert_trim_changes_no_output(root, ["g++ -DPLATFORM_B"])


@pytest.mark.parametrize(
    "trap", ["operator", "member", "size", "overload", "specialisation", "literal", "range"]
)
def test_a_header_goes_if_no_configuration_can_use_it(root, trap):
    """Another branch of the same file is skipped."""
    write_project(root, [Use(trap, "nowhere"), Use("pasted name", "platform")])
    is_removed = any(edit[1] == '"extra0.h"' for edit in edits(trimmed(root)))
    assert is_removed == (trap != "specialisation")  # one for a built-in type may apply anywhere

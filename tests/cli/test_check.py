import pytest

from support.corpora import EXAMPLE
from support.projects import cli, cli_json, write_files
from support.reports import report_of

TWICE = "#include <map>\n#include <map>\n"


@pytest.fixture
def project(root):
    write_files(root, {"old/a b.cpp": TWICE, "new/clean.cpp": ""})
    return root


def test_text_is_in_a_compilers_style(project):
    code, out, _ = cli(project, "check")
    assert code == 1
    assert out.splitlines() == [
        "old/a b.cpp:2:10: warning: <map> is already included on line 1. Remove this include. [duplicate-include]",
        "old/a b.cpp:1:10: note: First included here",
    ]


def test_paths_limit_the_report(project):
    assert cli(project, "check", "new")[:2] == (0, "")
    assert cli(project, "check", "new", "old/a b.cpp")[0] == 1


def test_a_hint_is_listed_and_fails_nothing(project):
    write_files(project, {"includemap.toml": '[severity]\nduplicate-include = "hint"'})
    assert cli(project, "check")[0] == 0
    assert [one["severity"] for one in cli_json(project, "check")["diagnostics"]] == ["hint"]


def test_a_baseline_survives_shifted_lines_and_lets_new_findings_fail(project):
    assert cli(project, "check", "--write-baseline", "known.json")[0] == 0
    write_files(project, {"old/a b.cpp": "\n\n" + TWICE})
    assert cli(project, "check", "--baseline", "known.json")[:2] == (0, "")
    write_files(project, {"old/a b.cpp": TWICE + "#include <map>\n"})
    assert [one["line"] for one in cli_json(project, "check", "--baseline", "known.json")["diagnostics"]] == [
        3
    ]


def test_a_baseline_nested_without_end_is_a_usage_error(project):
    (project / "known.json").write_text("[" * 1_000_000)
    assert cli(project, "check", "--baseline", "known.json")[0] == 2


def test_a_baseline_of_version_1_opens(project):
    entry = '{"path": "old/a b.cpp", "code": "duplicate-include", "subject": "map", "count": 1}'
    write_files(project, {"known.json": f'\ufeff{{"version": 1,\r\n"findings": [{entry}]}}'})
    assert cli(project, "check", "--baseline", "known.json")[0] == 0


def test_the_example_has_just_the_faults_that_it_is_meant_to_have():
    found = [(one["path"].split("/")[-1], one["code"]) for one in cli_json(EXAMPLE, "check")["diagnostics"]]
    assert found == [
        ("main.cpp", "duplicate-include"),
        ("bus.hpp", "include-cycle"),
        ("sensor.hpp", "include-cycle"),
        ("history.cpp", "forbidden-include"),
    ]


@pytest.mark.parametrize("text", ["", TWICE, '{"version": 1}', '{"version": "1.2.0", "name": "app"}'])
@pytest.mark.parametrize("name", ["main.cpp", "table.def"])
def test_writing_a_baseline_overwrites_nothing_else(project, name, text):
    write_files(project, {name: text})
    code, _, err = cli(project, "check", "--write-baseline", name, "new/clean.cpp")
    if text or name == "main.cpp":
        assert (code, (project / name).read_text(), "not a baseline" in err) == (2, text, True)
    else:
        assert code == 0  # as mktemp leaves a file


@pytest.mark.parametrize(
    "old", ['{"findings": [], "version": 1}', '{"version": 1,\n"findings": [\n<<<<<<< HEAD']
)
def test_a_baseline_is_written_again_even_after_a_bad_merge(project, old):
    write_files(project, {"known.json": old})
    assert cli(project, "check", "--write-baseline", "known.json")[0] == 0
    assert cli(project, "check", "--baseline", "known.json")[0] == 0


def test_a_baselines_version_in_quotes_is_named_as_the_cause(project):
    write_files(project, {"known.json": '{"version": "1", "findings": []}'})
    assert 'must be a whole number, not "1"' in cli(project, "check", "--baseline", "known.json")[2]


def test_the_report_has_the_findings_that_need_names_or_budgets(root):
    files = {f"{name}.cpp": '#include "api.h"\n' for name in "abc"}
    files["big.h"] = "#pragma once\n" + "int f();\n" * 9000
    files["api.h"] = '#pragma once\n#include "big.h"\nint g();\n'
    write_files(root, files | {"includemap.toml": "[budgets]\nbuild_lines = 1\n"})
    codes = {one["code"] for one in cli_json(root, "check")["diagnostics"]}
    assert codes == {"heavy-include", "over-budget"}
    listed = str(report_of(root)["tables"]["findings"])
    assert all(code in listed for code in codes)

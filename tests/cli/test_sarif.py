import json
from pathlib import Path

import jsonschema
import pytest

from includemap.config.codes import DEFAULT_SEVERITIES
from support.corpora import EXAMPLE
from support.histories import commit
from support.projects import cli, write_files

SCHEMA = json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_text())
THRICE = "#include <map>\n" * 3


def run_of(root):
    log = json.loads(cli(root, "check", "--format", "sarif")[1])
    jsonschema.validate(log, SCHEMA)
    return log["runs"][0]


def test_each_rule_has_what_code_scanning_asks_for():
    run = run_of(EXAMPLE)
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert {result["ruleId"] for result in run["results"]} < rules.keys() == DEFAULT_SEVERITIES.keys()
    for rule in rules.values():
        assert all(
            10 < len(rule[key]["text"]) < 1024 for key in ("shortDescription", "fullDescription", "help")
        )


@pytest.mark.parametrize(("is_repository", "uri"), [(False, "a%20b.cpp"), (True, "fw/a%20b.cpp")])
def test_paths_are_from_the_top_of_the_repository(root, is_repository, uri):
    (commit if is_repository else write_files)(root, {"fw/a b.cpp": THRICE})
    run = run_of(root / "fw")
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": uri, "uriBaseId": "SRCROOT"},
        "region": {"startLine": 2, "startColumn": 10, "endColumn": 15},
    }
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] + uri == (root / "fw/a b.cpp").as_uri()


def test_fingerprints_differ_and_survive_shifted_lines(root):
    def fingerprints(text):
        write_files(root, {"a.cpp": text})
        return [result["partialFingerprints"]["includemap/v1"] for result in run_of(root)["results"]]

    first, second = fingerprints(THRICE)
    assert first != second
    assert fingerprints(f"\n\n{THRICE}") == [first, second]


def test_past_githubs_limit_the_least_severe_results_are_left_out(root, monkeypatch):
    for module in ("sarif", "check"):
        monkeypatch.setattr(f"includemap.cli.{module}.MOST_RESULTS", 2)
    write_files(root, {"a.cpp": '#include "d\\h.h"\n', "d/h.h": "", "b.cpp": THRICE})
    assert [result["level"] for result in run_of(root)["results"]] == ["warning", "warning"]
    assert "left out the 1 least severe" in cli(root, "check", "--format", "sarif")[2]

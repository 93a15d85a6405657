import json
import tomllib
from importlib.resources import files

import jsonschema
import pytest

from includemap.config.codes import DEFAULT_SEVERITIES
from includemap.config.globs import Globs
from includemap.config.settings import KEYS, parse_settings
from includemap.config.toml_table import SettingsError
from includemap.vfs.changes import Changes
from includemap.workspace.indexer import Indexer
from support.projects import assert_marked, findings, load, write, write_files

SCHEMA = json.loads((files("includemap") / "includemap.schema.json").read_text())
RULE = '[[rules]]\n        name = "r"\n        reason = "Because."'

PROJECTS = {
    "layers": f"""
        -- includemap.toml --
        {RULE}
        layers = ["ui/", ["core/", "net/"], "base/"]
        -- ui/u.h --
        #include "base/b.h"
        -- ui/v.h --
        -- core/c.h --
        #include "net/n.h"
        #include "ui/v.h" //~ forbidden-include:error
        -- net/n.h --
        -- base/b.h --
        #include "net/n.h" //~ forbidden-include:error
        -- free/f.h --
        #include "ui/u.h"
        """,
    "a lone wildcard as a string": f"""
        -- includemap.toml --
        {RULE}
        acyclic = "/m/*/"
        -- m/a/a.h --
        #include "m/b/b.h" //~ forbidden-include
        -- m/a/z.h --
        -- m/b/b.h --
        -- m/b/y.h --
        #include "m/a/z.h" //~ forbidden-include
        """,
    "direct": f"""
        -- includemap.toml --
        {RULE}
        from = "core/**"
        to = ["ui/**", "iostream"]
        -- core/c.h --
        #include "ui/u.h" //~ forbidden-include
        #include <iostream> //~ forbidden-include
        #include "mid/m.h"
        -- mid/m.h --
        #include "ui/u.h"
        -- ui/u.h --
        """,
    "transitive": f"""
        -- includemap.toml --
        {RULE}
        from = "core/**"
        to = "ui/**"
        transitive = true
        -- core/c.h --
        #include "mid/m.h" //~ forbidden-include
        -- core/d.h --
        #include "c.h"
        -- mid/m.h --
        #include "ui/u.h"
        -- ui/u.h --
        """,
    "private": f"""
        -- includemap.toml --
        {RULE}
        private = "db/internal/"
        allowed = ["db/", "tests/"]
        -- tests/t.cpp --
        -- db/internal/p.h --
        -- db/d.cpp --
        #include "internal/p.h"
        -- app/a.cpp --
        #include "db/internal/p.h" //~ forbidden-include
        """,
    "acyclic": f"""
        -- includemap.toml --
        {RULE}
        acyclic = ["a/", "b/", "c/"]
        -- a/1.h --
        #include "b/1.h" //~ forbidden-include
        #include "c/1.h"
        -- a/2.h --
        -- b/1.h --
        -- b/2.h --
        #include "a/2.h" //~ forbidden-include
        -- c/1.h --
        """,
    "one back edge": f"""
        -- includemap.toml --
        {RULE}
        acyclic = ["a/", "b/"]
        -- a/1.h --
        #include "b/1.h"
        -- a/2.h --
        #include "b/1.h"
        -- b/1.h --
        -- b/2.h --
        #include "a/2.h" //~ forbidden-include
        """,
    "each folder": f"""
        -- includemap.toml --
        {RULE}
        acyclic = ["/m/*/"]
        -- m/a/1.h --
        #include "m/b/1.h"
        -- m/a/deep/2.h --
        #include "m/b/1.h"
        #include "m/a/1.h"
        -- m/b/1.h --
        #include "m/free.h"
        -- m/b/2.h --
        #include "m/a/1.h" //~ forbidden-include
        -- m/free.h --
        #include "m/a/3.h"
        -- m/a/3.h --
        """,
    "each folder, in two halves": f"""
        -- includemap.toml --
        {RULE}
        acyclic = ["/include/*/", "/src/*/"]
        each_folder = true
        -- include/a/a.h --
        #include "b/b.h"
        -- src/a/a.cpp --
        #include "a/a.h"
        #include "b/b.h"
        -- include/b/b.h --
        -- src/b/b.cpp --
        #include "a/a.h" //~ forbidden-include
        """,
    "a wildcard beside other entries is one component": f"""
        -- includemap.toml --
        {RULE}
        acyclic = ["/m/*/", "/app/"]
        -- app/main.cpp --
        -- m/a/1.h --
        #include "m/b/1.h"
        -- m/a/2.h --
        -- m/b/1.h --
        #include "m/a/2.h"
        """,
    "exceptions": f"""
        -- includemap.toml --
        {RULE}
        from = "core/**"
        to = "ui/**"
        transitive = true
        exceptions = [
          {{ from = "core/c.h", to = "ui/u.h" }},
          {{ from = "mid/m.h", to = "ui/u.h", reason = "On its way out." }},
          {{ from = "core/c.h", to = "ui/gone.h" }}, # //~ unused-exception
        ]
        -- core/c.h --
        #include "ui/u.h"
        #include "mid/m.h"
        -- core/d.h --
        #include "ui/u.h" //~ forbidden-include
        -- mid/m.h --
        #include "ui/u.h"
        -- ui/u.h --
        """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_rules(root, name):
    assert_marked(root, PROJECTS[name])
    jsonschema.validate(tomllib.loads((root / "includemap.toml").read_text()), SCHEMA)


def test_a_transitive_violation_shows_its_chain_and_the_reason(root):
    (finding,) = assert_marked(root, PROJECTS["transitive"])
    assert "c.h → m.h → u.h" in finding.message
    assert finding.message.endswith("Because.")
    assert [one.place.file for one in finding.related] == [
        f"{root}/{name}" for name in ("core/c.h", "mid/m.h", "includemap.toml")
    ]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("\ninclude_path = []", 2, "include_path: unknown key; did you mean include_paths?"),
        ("docs = 3", 1, "docs: expected a string or a list"),
        ("version = 2", 1, "upgrade"),
        ("heavy_include_threshold = 0", 1, "at least 1"),
        ('[severity]\ninclude-cycle = "loud"', 2, "severity.include-cycle: expected one of"),
        ('[severity]\ncycle = "off"', 2, "severity.cycle: unknown key"),
        ('[[rules]]\nname = "a"\nlayers = ["a", "b"]', 1, "rules[1].reason: is required"),
        ('[[rules]]\nname = "a"\nreason = "b"\nlayers = ["a"]', 4, "at least two"),
        ('[[rules]]\nname = "a"\nreason = "b"\nfrom = "a"', 1, "rules[1].to: needs"),
        ('[[rules]]\nname = "a"\nreason = "b"\nprivate = "a"\nto = "b"', 5, "does not go with private"),
        ('\n[rules]\nname = "a"\nreason = "b"\nprivate = "a"', 2, "write [[rules]]"),
        (
            '[[rules]]\nname = "a"\nprivate = "a"\n[[rules]]\nname = "b"\nreason = "c"',
            1,
            "reason: is required",
        ),
        ("[[severity]]\nstale-docs = true", 1, "expected a table, not [a table]"),
    ],
)
def test_a_mistake_names_its_key_cause_and_line_and_the_schema_agrees(text, line, words):
    with pytest.raises(SettingsError) as raised:
        parse_settings(text)
    assert (raised.value.line, words in str(raised.value)) == (line, True), raised.value
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(text), SCHEMA)


def test_the_schema_has_every_key_and_code():
    assert set(SCHEMA["properties"]) == set(KEYS)
    jsonschema.validate({"severity": dict.fromkeys(DEFAULT_SEVERITIES, "off")}, SCHEMA)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(root, encoding):
    write_files(root, {"includemap.toml": "docs = []\r\ninclude_paths = ['a\\b']\r\n".encode(encoding)})
    assert load(root).roots[0].settings.include_paths == ("a/b",)


def test_the_last_good_settings_stay_in_force(root):
    write(root, PROJECTS["private"])
    workspace = Indexer([str(root)])
    good = workspace.load()
    write_files(root, {"includemap.toml": "\n[[rules]\n"})
    found = findings(workspace.apply(good, Changes(anywhere=True)))
    assert [(one.code, one.place.line) for one in found] == [
        ("invalid-settings", 2),
        ("forbidden-include", 1),
    ]


def test_the_work_of_many_transitive_rules_grows_as_they_do(tmp_path, monkeypatch):
    tried = []
    verdict = Globs.verdict
    monkeypatch.setattr(Globs, "verdict", lambda self, path: tried.append(path) or verdict(self, path))

    def work(size):
        root = (tmp_path / str(size)).resolve()
        rule = '[[rules]]\nname = "r{0}"\nreason = "R."\nfrom = "m{0}/"\nto = ["ui/", "x{0}.h"]\ntransitive = true\n'
        files = {
            f"m{at}/a.h": '#include "../mid/m.h"\n' if at % 40 == 0 else "#include <map>\n"
            for at in range(size)
        }
        files |= {"mid/m.h": '#include "../ui/u.h"\n', "ui/u.h": ""}
        write_files(root, files | {"includemap.toml": "".join(map(rule.format, range(size)))})
        tried.clear()
        assert [one.code for one in findings(load(root))] == ["forbidden-include"] * (size // 40)
        return len(tried)

    assert work(160) < 5 * work(40)

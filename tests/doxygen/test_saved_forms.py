"""The example's real Doxygen output, as people save it and as it gets damaged."""

import codecs
import re
import shutil

import pytest

from support.corpora import EXAMPLE
from support.projects import edges, load, write_files

HTML = EXAMPLE / "docs/html"


def copied(root, pattern, change=lambda text: text):
    for path in HTML.glob(pattern):
        write_files(root, {path.name: change(path.read_text())})
    return load(root)


def with_brief(brief):
    return lambda text: re.sub(
        r'(<area[^>]* title=")[^"]*|(<div class="contents">\s*<p>)', rf"\1\2{brief}", text
    )


WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: with_brief("é")(text).encode("latin-1", "replace"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0") if text.startswith("<map") else text,
    "one line": lambda text: text.replace("\n", " "),
    "indented": lambda text: text.replace("\n", "  \n\n\t"),
    "open tags": lambda text: text.replace("/>", ">"),
    "upper-case tags": lambda text: re.sub(
        r"</?(?:map|area|code|div|table)\b", lambda tag: tag[0].upper(), text
    ),
    "single quotes": lambda text: text.replace('"', "'"),
    "unknown entity": with_brief("&foo; & "),
    "control character": with_brief("\x01\x00\x0c&#1;"),
    "declaration": lambda text: '<?xml version="1.0" encoding="UTF-16"?>\n<!-- saved -->\n' + text,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("pattern", ["*.map", "*.html"])
def test_no_way_of_saving_changes_an_edge(root, pattern, way):
    clean = edges(copied(root / "clean", pattern))
    saved = copied(root / "saved", pattern, WAYS[way])
    assert len(clean) > 10
    assert (edges(saved), list(saved.problems())) == (clean, [])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "Memory Configuration\n", "no <map>"),
        (lambda text: bytes(range(256)), "no <map>"),
    ],
)
def test_a_broken_map_costs_one_line(root, damage, cause):
    copied(root, "*.map")
    victim = root / "main_8cpp__incl.map"
    text = victim.read_text()
    victim.unlink()
    without = edges(load(root))
    write_files(root, {victim.name: damage(text)})
    index = load(root)
    (problem,) = index.problems()
    assert (problem.path, cause in problem.message, edges(index)) == (str(victim), True, without)


def test_other_maps_are_skipped_without_a_word(root):
    clean = edges(copied(root, "*.map"))
    graph = (HTML / "main_8cpp__incl.map").read_text()
    others = ["classFoo__coll__graph", "main_8cpp_a1b2_cgraph", f"dir_{'ab' * 16}_dep", "inherit_graph_0"]
    write_files(root, {f"{name}.map": graph.replace("app/main.cpp", "Foo") for name in others})
    write_files(root, {"firmware.map": "Memory Configuration\n", "app.js.map": '{"version": 3}'})
    index = load(root)
    assert (edges(index), list(index.problems())) == (clean, [])


def test_a_map_of_doxygen_1_7_takes_its_root_from_its_name(root):
    area = '<area shape="rect" id="node3" href="$b_8h.html" title="b.h" alt="" coords="1,1,2,2"/>'
    write_files(root, {"a_8c__incl.map": f'<map id="G" name="G">\n{area}\n</map>\n'})
    index = load(root)
    assert set(map(index.relative, index.graph.pulls_in(["doc:a.c"]))) == {"a.c", "b.h"}
    assert index.brief("doc:b.h") == ""


def test_no_entity_is_loaded(root, tmp_path):
    (tmp_path / "secret").write_text("SECRET")
    doctype = f'<!DOCTYPE doxygen [<!ENTITY s SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY i "INNER">]>'
    body = """<doxygen><compounddef id="a_8h" kind="file"><includes refid="b_8h">b.h</includes>
        <briefdescription>&s;&i;</briefdescription><location file="a.h"/></compounddef></doxygen>"""
    write_files(root, {"xml/a_8h.xml": doctype + body})
    index = load(root)
    assert (edges(index), index.brief("doc:a.h")) == ({("a.h", "b.h")}, "&s;&i;")
    shutil.rmtree(root / "xml")
    index = copied(root, "*.map", lambda text: doctype + with_brief("&s;&i;")(text))
    assert {index.brief(file) for file in index.docs.files} == {"&s;&i;"}

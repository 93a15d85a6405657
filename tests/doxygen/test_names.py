import random

import pytest

from includemap.doxygen.names import decode, encode, graph_subject, key_of, link_of
from includemap.doxygen.records import ForeignKey


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("_foo___bar_8hpp", "Foo_Bar.hpp"),
        ("Foo__Bar_8hpp", "Foo_Bar.hpp"),
        ("one_2deep_2t_8h", "one/deep/t.h"),
        ("a_01b_09c-d_0ae_0df_8h", "a b+c-d=e@f.h"),
        ("d_0Ae_0Df_8h", "d=e@f.h"),
        ("caf_xC3_xA9_8h", "café.h"),
        ("_x86_8h", "X86.h"),
        ("a00003", ""),
        ("x" * 96 + "0123456789abcdef" * 2, ""),
        ("caféh", ""),
    ],
)
def test_decoding(key, name):
    assert decode(key) == name


@pytest.mark.parametrize(
    ("href", "link"),
    [
        ("$a_8h.html", "a_8h.html"),
        ("$d2/d62/a_8h_source.xhtml#l7", "d2/d62/a_8h_source.xhtml"),
        ("../../d2/d62/a_8h.html", "d2/d62/a_8h.html"),
        ("../ext/tags.xml$a_8h.html.html", ForeignKey("a_8h")),
    ],
)
def test_links(href, link):
    assert link_of(href) == link
    assert key_of(link) == "a_8h"


def test_a_graph_name_that_is_cut_to_a_hash_is_found_again_from_its_path():
    name = "L" + "o" * 120 + ".h"
    graph = encode(f"{name}_dep_incl", case_sense=False)
    assert graph_subject(graph, f"C:/src/{name}") == (encode(name, case_sense=False), "included by")


def test_any_name_survives_encoding():
    rng = random.Random(1)
    for _ in range(3000):
        name = "".join(rng.choices("aXx_.8 0/+-@é漢C3A9😀", k=rng.randint(1, 7))) + ".h"
        assert decode(encode(name, case_sense=rng.random() < 0.5)) == name


def test_any_text_decodes():
    rng = random.Random(2)
    pieces = [
        "_",
        "_x",
        "_xED",
        "_xA0",
        "_xF4",
        "_x90",
        "_xC0",
        "_x80",
        "_0",
        "z",
        "$",
        "%",
        "#",
        "/",
        "\ud800",
    ]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 9)))
        assert len(decode(key_of(link_of(text)))) <= len(text)

"""Areas that are cut out of a map say what lxml reads in the whole of it."""

import random

import pytest

from includemap.doxygen import map_reader
from includemap.doxygen.map_reader import areas_of, parse_map
from includemap.doxygen.markup import parse_html
from support.corpora import EXAMPLE

MAPS = [path.read_text().strip() for path in sorted((EXAMPLE / "docs/html").glob("*.map"))]
TITLES = [" ", "", "a &lt;b&gt; &amp;amp;", "a > b <!--", "it's\n\tso", "é\x01&#1;&foo;", "<area id='node9'>"]
INSERTIONS = ["<!--", "-->", "<area href='x.html'>", ' target="_blank"', "<script>", '"', "\n"]


def whole(markup):
    element = next(parse_html(markup).iter("map"))
    return element.get("id"), list(areas_of(element))


def cut_out(markup):
    element, found = parse_map(markup)
    return element.get("id"), list(found)


@pytest.mark.parametrize("seed", range(4))
def test_with_any_brief_and_any_insertion(seed):
    choose = random.Random(seed).choice
    for markup in MAPS:
        markup = markup.replace('title=" "', f'title="{choose(TITLES)}"', choose([1, -1]))
        assert cut_out(markup) == whole(markup)
        at = markup.index(choose(["\n<area", " title=", " alt=", "</map>"]))
        markup = markup[:at] + choose(INSERTIONS) + markup[at:]
        assert cut_out(markup) == whole(markup)


def test_an_area_that_was_seen_is_not_parsed_again(monkeypatch):
    parsed = []
    first = list(map(cut_out, MAPS))
    monkeypatch.setattr(map_reader, "parse_html", lambda text: parsed.append(text) or parse_html(text))
    assert list(map(cut_out, MAPS)) == first
    assert len(parsed) == len(MAPS) > 10
    assert "<area" not in "".join(parsed)

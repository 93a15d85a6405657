"""Reads a file's HTML page: its path, its brief, its list of includes, and its graphs."""

import re

from includemap.doxygen.map_reader import areas_of, graph_of
from includemap.doxygen.markup import Element, parse_html, text_of
from includemap.doxygen.names import decode, graph_subject, key_of, link_of
from includemap.doxygen.records import Direction, DocGraph, FileRecord, FormError, ListedInclude, ParsedFile
from includemap.vfs.paths import name_of

# The list and the graphs come before this, and most of a page's bytes come after.
_PAST_THE_LIST = re.compile(r"""<table class=["']?memberdecls|<div class=["']?fragment""")
_END = re.compile(r"(?i)</html|</body|<!-- contents -->|class=.?footer")
_INCLUDE = re.compile(r'#? ?(?:include|import) ?["<] ?(.+?) ?[">];?')
_FILE_NAME = re.compile(r"(.+) File Reference|.*?(\S+\.[A-Za-z+]{1,5})(?: .*)?")
_NOT_A_FILE = re.compile(
    r" (?:Class|Struct|Union|Namespace|Directory|Module|Concept)(?: Template)? Reference"
)


def read_page(text: str, name: str) -> ParsedFile:
    cut = _PAST_THE_LIST.search(text)
    if not cut and not _END.search(text, max(0, text.rfind("<code>"))):
        raise FormError("it is cut short" if text.strip() else "it is empty")
    page = parse_html(text[: cut.start()] if cut else text)
    divs = {div.get("class") or div.get("id"): div for div in reversed(list(page.iter("div")))}
    key = key_of(name)
    heading = divs.get("title", divs.get("headertitle"))
    path = _path(text_of(page.find(".//title")), _heading(heading), key)
    contents = divs.get("contents")
    if not path or contents is None:
        return ParsedFile()
    generator = next(
        (meta.get("content", "") for meta in page.iter("meta") if meta.get("name") == "generator"), ""
    )
    if name.endswith("_source"):
        return ParsedFile((FileRecord(key, path),), doxygen=generator.removeprefix("Doxygen "))
    shown, graphs = _graphs(contents, path)
    record = FileRecord(key, path, _brief(contents), _includes(contents), True, shown)
    release = text_of(page.find(".//*[@id='projectnumber']"))
    return ParsedFile((record,), graphs, generator.removeprefix("Doxygen "), release)


def listed_keys(text: str) -> set[str]:
    """The keys in `files.html`, which names every file of the last run."""
    if not _END.search(text):
        raise FormError("it is cut short")
    page = parse_html(text)
    return {
        key_of(link_of(href)) for row in page.iter("td") for a in row.iter("a") if (href := a.get("href"))
    }


def _heading(element: Element | None) -> str:
    # Its own text only, since the groups that the file belongs to are nested in it.
    return "" if element is None else " ".join((element.text or "").split()) or text_of(element)


def _path(title: str, heading: str, key: str) -> str:
    """The path of the page's file, or "". In every output language, the title is the heading with the path added."""
    name = name_of(decode(key))
    if not name or name not in heading:
        found = _FILE_NAME.fullmatch(heading)
        if not found or _NOT_A_FILE.search(heading):
            return ""
        name = name_of(found[1] or found[2])
    elif "." not in name and not heading.endswith(f"{name} File Reference"):
        return ""
    if name not in title:
        return name
    before = heading[: heading.rindex(name)]
    if before.endswith(("/", "\\")) and before.endswith(title[: title.rindex(name)].rpartition(": ")[2]):
        before = re.sub(r"\S*[/\\].*", "", before)  # up to Doxygen 1.7, the heading has the path too
    words_before = before.rpartition(" ")[0]
    path = title[: title.rindex(name)].rpartition(": ")[2].removeprefix(words_before).lstrip()
    return path + name


def _brief(contents: Element) -> str:
    first = next(contents.iterchildren("p", "div", "table"), None)
    if first is None or first.tag != "p":
        return ""
    links = list(first.iter("a"))
    if links and "_source." in links[0].get("href", "") and text_of(links[0]) == text_of(first):
        return ""
    more = text_of(links[-1]) if links and links[-1].get("href", "").endswith("#details") else ""
    return text_of(first).removesuffix(more).strip()


def _includes(contents: Element) -> tuple[ListedInclude, ...]:
    includes = []
    for code in contents.iter("code"):
        # A description may quote an #include too, but inside a paragraph and not on a line of its own.
        parent, after = code.getparent(), code.getnext()
        if parent is None or parent.tag != "div" or after is None or after.tag != "br":
            continue
        if include := _INCLUDE.fullmatch(text_of(code)):
            anchor = code.find("a")
            link = "" if anchor is None else link_of(anchor.get("href", ""), anchor.get("class") == "elRef")
            includes.append(ListedInclude(link, include[1]))
    return tuple(includes)


def _graphs(contents: Element, path: str) -> tuple[dict[str, Direction | None], tuple[DocGraph, ...]]:
    maps = {element.get("name") or element.get("id"): element for element in contents.iter("map")}
    shown: dict[str, Direction | None] = {}
    graphs = []
    for image in contents.iter("img", "iframe", "object", "embed"):
        source = image.get("src") or image.get("data") or ""
        link = link_of(source)
        name = name_of(link).rpartition(".")[0] if isinstance(link, str) else ""
        usemap = image.get("usemap", "").rpartition("#")[2]
        direction = graph_subject(name, path)[1]
        if (
            not any(above.get("class") == "dyncontent" for above in image.iterancestors("div"))
            and not direction
        ):
            continue
        if usemap and not direction:
            direction = Direction.INCLUDED_BY if usemap.endswith("dep") else Direction.INCLUDES
        shown[name] = direction
        if usemap in maps:
            graphs.append(graph_of(areas_of(maps[usemap]), name, path, direction)[0])
    return shown, tuple(graphs)

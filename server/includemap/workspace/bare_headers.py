"""Public headers with no extension, such as `include/viz/Plot`, which nothing in their own project need include."""

import re
from collections.abc import Iterator

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.workspace.crawl import Tree

_IN_AN_INCLUDE_FOLDER = re.compile(r"(?i)/(?:includes?|inc)(?:/|$)")
_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*(?:include[ \t]*[<"]|pragma[ \t]+once|ifndef[ \t]+\w)', re.MULTILINE)


def may_be_bare_header(root: str, folder: str, name: str) -> bool:
    return "." not in name and _IN_AN_INCLUDE_FOLDER.search(folder, len(root)) is not None


def bare_headers(source: FileSource, tree: Tree) -> Iterator[str]:
    """A README or a Makefile may lie there too, so the text decides."""
    for path, folder in tree.folders.items():
        if len(folder.files) > len(folder.sources) and _IN_AN_INCLUDE_FOLDER.search(path, len(tree.root)):
            files = (f"{path}/{name}" for name in folder.files if "." not in name)
            yield from (file for file in files if _has_directives(source, file))


def _has_directives(source: FileSource, file: str) -> bool:
    try:
        return _DIRECTIVE.search(source.read(file, limits.SOURCE_BYTES)) is not None
    except UnreadableError:
        return False

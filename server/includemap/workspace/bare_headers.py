"""Public headers with no extension, such as `include/viz/Plot`, which nothing in their own project need include."""

import re
from collections.abc import Iterator

from includemap.base.file_source import FileSource
from includemap.scan.directives import Form
from includemap.scan.scanner import scan_file
from includemap.workspace.crawl import Tree

_IN_AN_INCLUDE_FOLDER = re.compile(r"(?i)/(?:includes?|inc)(?:/|$)")


def may_be_bare_header(root: str, folder: str, name: str) -> bool:
    return "." not in name and _IN_AN_INCLUDE_FOLDER.search(folder, len(root)) is not None


def bare_headers(source: FileSource, tree: Tree) -> Iterator[str]:
    """A README or a Makefile may lie there too, so the text decides."""
    for path, folder in tree.folders.items():
        if len(folder.files) > len(folder.sources) and _IN_AN_INCLUDE_FOLDER.search(path, len(tree.root)):
            files = (f"{path}/{name}" for name in folder.files if "." not in name)
            yield from (file for file in files if _has_directives(source, file))


def _has_directives(source: FileSource, file: str) -> bool:
    found, _ = scan_file(source, file)
    # `# include the rules` is a comment in a Makefile.
    names_a_header = any(one.form is not Form.COMPUTED for one in found.requests())
    return bool(names_a_header or found.guard or found.once_line)

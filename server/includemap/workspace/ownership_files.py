"""Reads licences, `.gitmodules` and `.gitattributes` for what they say of other people's and generated code."""

import re
from collections.abc import Iterator, Mapping, Sequence

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import join
from includemap.config.globs import Globs
from includemap.index.ownership import Attribute, Ownership
from includemap.workspace.crawl import ATTRIBUTES_NAME, MODULES_NAME, Tree, is_licence

_SUBMODULE = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])', re.MULTILINE)
_PATTERN_AND_ATTRIBUTES = re.compile(
    r'^[ \t]*(?:"([^"\r\n]+)"|([^\s#!"]\S*))[ \t]+(.*linguist-.*)', re.MULTILINE
)
# Directly in the root, these are the project itself under any licence.
_OWN_FOLDERS = frozenset({"src", "source", "include", "test", "tests", "examples", "samples"})
_LICENCE_OPENING = 200  # letters; enough to hold the name of whoever holds the copyright
_LEAST_OWN_SHARE = 0.05


def read_ownership(source: FileSource, trees: Sequence[Tree]) -> Ownership:
    attributes = {
        f"{folder}/": _text(source, f"{folder}/{ATTRIBUTES_NAME}")
        for tree in trees
        for folder, names in tree.landmarks().items()
        if ATTRIBUTES_NAME in names
    }
    return Ownership(
        borrowed=tuple(folder for tree in trees for folder in _borrowed(source, tree)),
        vendored=tuple(_attributes(attributes, "linguist-vendored")),
        generated=tuple(_attributes(attributes, "linguist-generated")),
    )


def _text(source: FileSource, path: str) -> str:
    try:
        return source.read(path, limits.SETTINGS_BYTES)
    except UnreadableError:
        return ""


def _attributes(texts: Mapping[str, str], name: str) -> Iterator[Attribute]:
    signs = {name: "", f"{name}=true": "", f"-{name}": "!", f"!{name}": "!", f"{name}=false": "!"}
    for folder in sorted(texts, reverse=True):
        patterns = [
            signs[word] + (quoted or plain)
            for quoted, plain, words in _PATTERN_AND_ATTRIBUTES.findall(texts[folder])
            for word in words.split()
            if word in signs
        ]
        if valid := tuple(filter(_is_valid, patterns)):
            yield Attribute(folder, Globs(valid))


def _is_valid(pattern: str) -> bool:
    try:
        Globs((pattern,)).matches("probe")
    except (ValueError, re.error):
        return False
    return True


def _borrowed(source: FileSource, tree: Tree) -> list[str]:
    landmarks = tree.landmarks()
    folders = set(_under_other_licences(source, tree.root, landmarks))
    for folder, names in landmarks.items():
        if MODULES_NAME in names:
            paths = _SUBMODULE.findall(_text(source, f"{folder}/{MODULES_NAME}"))
            folders.update(join(folder, path) for path in paths)
    prefixes = tuple(sorted(f"{folder}/" for folder in folders if folder != tree.root))
    return [] if len(prefixes) > 1 and _hold_nearly_all(prefixes, tree) else list(prefixes)


def _under_other_licences(
    source: FileSource, root: str, landmarks: Mapping[str, tuple[str, ...]]
) -> Iterator[str]:
    """A project of several packages may repeat its own licence in each."""

    def openings(folder: str) -> set[str]:
        texts = (_text(source, f"{folder}/{name}") for name in landmarks.get(folder, ()) if is_licence(name))
        return {"".join(filter(str.isalpha, text[:1000]))[:_LICENCE_OPENING].lower() for text in texts}

    own = openings(root)
    for folder in landmarks:
        if folder[len(root) + 1 :] not in _OWN_FOLDERS and openings(folder) - own:
            yield folder


def _hold_nearly_all(prefixes: tuple[str, ...], tree: Tree) -> bool:
    """Then the workspace is a collection of packages, and they are what its user works on."""
    sizes = {f"{path}/": len(folder.sources) for path, folder in tree.folders.items()}
    own = sum(size for path, size in sizes.items() if not path.startswith(prefixes))
    return own < _LEAST_OWN_SHARE * sum(sizes.values())

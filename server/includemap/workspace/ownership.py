"""Reads what licences and git say of a workspace's files: vendored, generated, deleted or not checked out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from includemap.config.globs import Globs
from includemap.index.inputs import Attribute, Ownership
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, Kind, UnreadableError
from includemap.vfs.git import GitError
from includemap.vfs.paths import ancestors, is_under, join
from includemap.vfs.repository import Repository
from includemap.workspace.crawl import ATTRIBUTES_NAME, MODULES_NAME, Tree, is_licence, repositories_in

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
        for folder, names in tree.marker_files().items()
        if ATTRIBUTES_NAME in names
    }
    return Ownership(
        third_party=tuple(folder for tree in trees for folder in _third_party_folders(source, tree)),
        vendored=tuple(_attributes(attributes, "linguist-vendored")),
        generated=tuple(_attributes(attributes, "linguist-generated")),
        sparse_files=frozenset(file for tree in trees for file in _sparse_files(source, tree)),
        empty_submodules=tuple(
            path
            for tree in trees
            for path in _submodules(source, tree)
            if path not in tree.folders or not tree.folders[path].entries.names()
        ),
    )


def was_tracked(source: FileSource, root: str, path: str) -> bool:
    """Whether git has ever tracked a file or folder. If so, an absent one was deleted."""
    if git_folder := _git_folder(source, root):
        source.stamp(f"{git_folder}/index")  # what git says is valid until this changes
        with suppress(GitError):
            return Repository.around(root).has_had(path)
    return False


def _sparse_files(source: FileSource, tree: Tree) -> Iterator[str]:
    for folder in repositories_in(source, tree):
        git_folder = _git_folder(source, folder)
        if git_folder and source.stamp(f"{git_folder}/info/sparse-checkout"):
            source.stamp(f"{git_folder}/index")
            with suppress(GitError):  # listing the ignored files reports it
                yield from (one for one in Repository.around(folder).sparse_files() if is_under(one, folder))


def _git_folder(source: FileSource, folder: str) -> str:
    """In a submodule or a linked work tree, `.git` is a file that names it."""
    for top in (folder, *ancestors(folder)):
        kind = source.kind(f"{top}/.git")
        if kind is Kind.FOLDER:
            return f"{top}/.git"
        if kind is Kind.FILE:
            return join(top, _text(source, f"{top}/.git").removeprefix("gitdir:").strip())
    return ""


def _submodules(source: FileSource, tree: Tree) -> Iterator[str]:
    for folder, names in tree.marker_files().items():
        if MODULES_NAME in names:
            paths = _SUBMODULE.findall(_text(source, f"{folder}/{MODULES_NAME}"))
            yield from (join(folder, path) for path in paths)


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


def _third_party_folders(source: FileSource, tree: Tree) -> list[str]:
    folders = {*_under_other_licences(source, tree.root, tree.marker_files()), *_submodules(source, tree)}
    prefixes = tuple(sorted(f"{folder}/" for folder in folders if folder != tree.root))
    return [] if len(prefixes) > 1 and _hold_nearly_all(prefixes, tree) else list(prefixes)


def _under_other_licences(
    source: FileSource, root: str, marker_files: Mapping[str, tuple[str, ...]]
) -> Iterator[str]:
    """A project of several packages may repeat its own licence in each."""

    def openings(folder: str) -> set[str]:
        texts = (
            _text(source, f"{folder}/{name}") for name in marker_files.get(folder, ()) if is_licence(name)
        )
        return {"".join(filter(str.isalpha, text[:1000]))[:_LICENCE_OPENING].lower() for text in texts}

    own = openings(root)
    for folder in marker_files:
        if folder[len(root) + 1 :] not in _OWN_FOLDERS and openings(folder) - own:
            yield folder


def _hold_nearly_all(prefixes: tuple[str, ...], tree: Tree) -> bool:
    """If they do, the workspace is a collection of packages, and none of them is third-party code."""
    sizes = {f"{path}/": len(folder.sources) for path, folder in tree.folders.items()}
    own = sum(size for path, size in sizes.items() if not path.startswith(prefixes))
    return own < _LEAST_OWN_SHARE * sum(sizes.values())

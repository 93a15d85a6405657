"""Matches a doc set's files to the workspace, whatever machine or folder the docs were built in.

A base name alone never makes a match. Files vote for a mapping from a folder of the docs to a
folder of the workspace; a file whose folder is unknown needs an include that both sides show.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from includemap.doxygen.records import DocSet
from includemap.vfs.paths import ancestors, folder_of, is_absolute, is_under, name_of, shared_depth

FilesByName = Callable[[str], list[str]]  # base name → workspace files
IncludedNames = Callable[[str], Collection[str]]  # workspace file → the base names that it includes
_Mapping = tuple[str, str]  # (docs folder, workspace folder), each empty or ending in /


class Placement(NamedTuple):
    matched: dict[str, str]  # key → workspace file
    expected: dict[str, str]  # key → where a file that is not in the workspace would be
    lost: set[str]  # keys of files that were deleted, or that could be any of several workspace files


class GitFacts(NamedTuple):
    """What git knows of a path that is not on the disk."""

    is_not_checked_out: Callable[[str], bool]
    was_tracked: Callable[[str], bool]
    is_sparse: bool  # some files are not checked out


def place(doc_set: DocSet, root: str, named: FilesByName, spelled: IncludedNames, git: GitFacts) -> Placement:
    matched, mappings = _match_by_folder(doc_set, root, named)
    _match_by_includes(doc_set, matched, named, spelled)
    expected = {}
    for key, file in doc_set.files.items():
        if key not in matched and file.exact:
            for in_docs, on_disk in mappings:
                if file.path.startswith(in_docs) and (in_docs or not is_absolute(file.path)):
                    expected[key] = on_disk + file.path[len(in_docs) :]
                    break
    return Placement(matched, expected, _lost(doc_set, root, matched, expected, named, git))


def _mapping(in_docs: str, on_disk: str) -> _Mapping:
    """The two paths without their common suffix. Folders may differ in letter case."""
    docs_parts, disk_parts = in_docs.split("/"), on_disk.split("/")
    while docs_parts and disk_parts and docs_parts[-1].lower() == disk_parts[-1].lower():
        docs_parts.pop()
        disk_parts.pop()
    return "".join(f"{part}/" for part in docs_parts), "".join(f"{part}/" for part in disk_parts)


def _match_by_folder(doc_set: DocSet, root: str, named: FilesByName) -> tuple[dict[str, str], list[_Mapping]]:
    paths = {key: file.path for key, file in doc_set.files.items() if file.exact}
    votes: dict[_Mapping, dict[str, str]] = {}
    for key, path in paths.items():
        for file in named(name_of(path)):
            in_docs, on_disk = _mapping(path, file)
            if len(on_disk) <= len(root) and is_under(file, root):
                # The workspace folder's own name is no evidence, and would split the vote.
                below = len(file) - len(root) - 1
                in_docs, on_disk = path[:-below], f"{root}/"
            votes.setdefault((in_docs, on_disk), {})[key] = file

    def rank(mapping: _Mapping) -> tuple[int, int, int, _Mapping]:
        return -len(votes[mapping]), -shared_depth(mapping[1], doc_set.folder), len(mapping[1]), mapping

    matched: dict[str, str] = {}
    taken: set[str] = set()
    accepted: list[_Mapping] = []
    for mapping in sorted(votes, key=rank):
        in_docs, on_disk = mapping
        new = {key: file for key, file in votes[mapping].items() if key not in matched and file not in taken}
        if not new:
            continue
        shares_folder = any("/" in paths[key][len(in_docs) :] for key in new)
        if accepted:
            # A further mapping is for a second STRIP_FROM_PATH or INPUT, and one file cannot prove it.
            convincing = len(new) > 1 and (not in_docs or shares_folder)
        else:
            beside_docs = is_under(doc_set.folder, on_disk) or on_disk == f"{root}/"
            most = 2 * len(new) >= sum(path.startswith(in_docs) for path in paths.values())
            names_own_place = beside_docs and (not in_docs or (is_absolute(in_docs) and most))
            convincing = shares_folder or names_own_place or (len(new) > 1 and most)
        if convincing:
            accepted.append(mapping)
            matched |= new
            taken.update(new.values())
    return matched, accepted


def _match_by_includes(
    doc_set: DocSet, matched: dict[str, str], named: FilesByName, spelled: IncludedNames
) -> None:
    """Adds to `matched` the files whose folder the docs do not give, where an include confirms the match."""
    files = doc_set.files
    folders_known = any(file.exact and "/" in file.path for file in files.values())
    taken = set(matched.values())
    options = {
        # Doxygen may cut a shared name's folder in the middle, so this is a suffix of characters.
        key: [path for path in named(name_of(file.path)) if path.endswith(file.path) and path not in taken]
        for key, file in files.items()
        if key not in matched and not (file.exact and folders_known)
    }
    if not any(options.values()):
        return
    agreeing: dict[str, set[str]] = {key: set() for key in options}
    for key, file in files.items():
        for path in [matched[key]] if key in matched else options.get(key, ()):
            for target in (one for one, _ in file.includes if isinstance(one, str) and one in files):
                if (key in options or target in options) and name_of(files[target].path) in spelled(path):
                    agreeing.get(key, set()).add(path)
                    agreeing.get(target, set()).update(options.get(target, ()))
    for key, paths in options.items():
        fitting = paths if len(paths) == 1 and "/" in files[key].path else list(agreeing[key])
        if len(fitting) == 1 and fitting[0] not in taken:
            matched[key] = fitting[0]
            taken.add(fitting[0])


def _lost(
    doc_set: DocSet,
    root: str,
    matched: dict[str, str],
    expected: dict[str, str],
    named: FilesByName,
    git: GitFacts,
) -> set[str]:
    """Tells a deleted file from one that is not checked out, by git and by how many of its neighbours are here."""
    present, absent = (Counter(map(folder_of, paths.values())) for paths in (matched, expected))
    is_full_checkout = 2 * len(matched) >= len(doc_set.files)
    holding = {folder for path in matched.values() for folder in ancestors(path)}
    # The folders that hold every matched file. A sibling of one may be another checkout.
    enclosing = {
        folder for folder in (root, *ancestors(root)) if all(is_under(one, folder) for one in present)
    }

    taken = set(matched.values())

    def has_moved(path: str) -> bool:
        return not taken.issuperset(named(name_of(path)))

    def is_deleted(path: str) -> bool:
        folder = folder_of(path)
        if git.is_not_checked_out(path):
            return False
        if present[folder] >= absent[folder]:
            return True
        nearest = next(filter(holding.__contains__, ancestors(path)), root)
        if not is_full_checkout or (nearest != folder and nearest in enclosing):
            return False
        # Most or all of a folder is absent, which is as likely a part of the sources that was never here.
        outermost = min(
            (one for one in (path, *ancestors(path)) if len(one) > len(nearest)), key=len, default=path
        )
        return has_moved(path) or git.was_tracked(outermost)

    is_whole = is_full_checkout and not git.is_sparse
    unplaced = (key for key, file in doc_set.files.items() if key not in matched and not file.exact)
    return {key for key, path in expected.items() if is_deleted(path)} | {
        key for key in unplaced if matched and (is_whole or named(name_of(doc_set.files[key].path)))
    }

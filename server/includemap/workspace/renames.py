"""Reads the files that a rename may concern, and writes those that the editor is not given."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from includemap.index.snapshot import Index
from includemap.refactor import writer
from includemap.refactor.rename import Plan, Rewrite, files_to_search, plan_rename, rewritten
from includemap.refactor.respelling import moved_path
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import Kind, UnreadableError

_LARGEST_OTHER_TEXT = 4 * limits.MEGABYTE


def read_and_plan_rename(index: Index, moves: Mapping[str, str], buffers: Mapping[str, str]) -> Plan:
    """Plans a rename over the sources and the other text files, such as grammars, templates and build files."""

    def texts() -> Iterable[tuple[str, str]]:
        for file in files_to_search(index):
            with suppress(UnreadableError):
                yield file, buffers[file] if file in buffers else DISK.read(file, _LARGEST_OTHER_TEXT)

    return plan_rename(index, moves, texts())


@dataclass
class DeferredEdits:
    """Edits that are written once a rename has happened, so that one that is cancelled or fails changes nothing."""

    moves: Mapping[str, str]
    rewrites: Mapping[str, list[Rewrite]]  # by the includer's path before the move
    written: list[str] = field(default_factory=list)  # the includers that `write` has changed

    def have_moved(self) -> bool:
        """Checks the disk, since some editors also report a rename that has failed."""
        return all(DISK.kind(new) is not Kind.NOTHING or DISK.alias(new) for new in self.moves.values())

    def write(self, index: Index) -> list[str]:
        """Returns a message for each failure. A file that cannot be written does not stop the others."""
        texts, failures = {}, []
        for file, rewrites in self.rewrites.items():
            path = moved_path(self.moves, file)
            try:
                old = DISK.read(path, limits.SOURCE_BYTES)
            except UnreadableError as error:
                failures.append(f"{index.label(path)}: {error}")
            else:
                texts[path] = old, rewritten(file, old, rewrites)
        root, texts = index.roots[0].path, {path: pair for path, pair in texts.items() if pair[0] != pair[1]}
        while texts:
            try:
                with writer.locked(root):
                    writer.write(root, texts)
                break
            except writer.WriteError as error:
                if texts.keys().isdisjoint(error.files):
                    error = writer.WriteError(error.describe(index.label), list(texts))
                failures.append(error.describe(index.label))
                texts = {path: pair for path, pair in texts.items() if path not in error.files}
        self.written = [file for file in self.rewrites if moved_path(self.moves, file) in texts]
        return failures

    def inverse(self) -> "DeferredEdits":
        """For when the user undoes the rename. An editor takes back only the edits that it made itself."""
        rewrites = {
            moved_path(self.moves, file): [
                one._replace(old=one.new, new=one.old) for one in self.rewrites[file]
            ]
            for file in self.written
        }
        return DeferredEdits({new: old for old, new in self.moves.items()}, rewrites)

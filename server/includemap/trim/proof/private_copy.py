"""A copy of all that the build reads, but for system headers, in which texts can be changed.

It is made from the record of what the preprocessor asked of the disk, so it has the same files,
folders and links, each at its own absolute path beneath one temporary folder.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from includemap.base.disk import real_path
from includemap.base.file_kinds import stem
from includemap.base.file_source import Kind as FileKind
from includemap.base.paths import is_absolute, slashed
from includemap.base.record import Question
from includemap.base.text import encode
from includemap.build.precompiled import SUFFIXES
from includemap.scan.lexer import find_includes
from includemap.trim.build_reader import BuildReader, Draft
from includemap.trim.source_text import as_bytes


@contextmanager
def private_copy(reader: BuildReader) -> Iterator["PrivateCopy"]:
    with tempfile.TemporaryDirectory(prefix="includemap-", ignore_cleanup_errors=True) as folder:
        yield PrivateCopy(real_path(folder), reader)


class PrivateCopy:
    def __init__(self, folder: str, reader: BuildReader) -> None:
        self.files: set[str] = set()  # the originals of those that it has
        self.folder = folder
        self._top = f"{folder}/copy"
        self._reader = reader
        self._seen: set[str] = set()
        self._draft: Draft = {}

    def path_of(self, original: str) -> str:
        """A system header has no copy."""
        real = self._reader.source.real_path(original)
        return real if self._reader.is_system(real) else self._place(real)

    def as_original(self, text: str) -> str:
        """With the copy's paths turned back."""
        text = text.replace(self._top, "")
        return re.sub(r"(?<![\w/])/([A-Z])/", r"\1:/", text) if os.name == "nt" else text

    def show(self, draft: Draft) -> None:
        """No compiler may be running."""
        old, self._draft = self._draft, draft
        for path in {*old, *draft}:
            if old.get(path) != draft.get(path):
                self._write(path)

    def remapping_flags(self) -> list[str]:
        """They make Clang read each edited text in place of its original."""
        pairs = (f"{path};{self._place(path)}" for path in sorted(self._draft))
        return [word for pair in pairs for word in ("-Xclang", "-remap-file", "-Xclang", pair)]

    def catch_up(self) -> None:
        """Adds what the preprocessor has met since the last call."""
        source = self._reader.source
        met = {*source.answers[Question.ALIAS], *source.answers[Question.KIND]} - self._seen
        self._seen |= met
        for path in sorted(met):
            # A compiler would read a precompiled header in place of the edited text.
            if self._reader.is_system(path) or _is_precompiled(path):
                continue
            place = Path(self._place(path))
            if target := source.alias(path):
                if not os.path.lexists(place) and target.casefold() != path.casefold():
                    place.parent.mkdir(parents=True, exist_ok=True)
                    place.symlink_to(self.path_of(path), source.is_folder(path))
            elif source.kind(path) is FileKind.FOLDER:
                place.mkdir(parents=True, exist_ok=True)
            elif source.kind(path) is FileKind.FILE and path not in self.files:
                self._write(path)

    @contextmanager
    def scratch(self, files: Mapping[str, str]) -> Iterator[str]:
        """A folder for one compiler's outputs, which starts with these files."""
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            for name, text in files.items():
                Path(folder, name).write_bytes(as_bytes(text))
            yield slashed(folder)

    def _place(self, path: str) -> str:
        return self._top + (path if path.startswith("/") else f"/{path.replace(':', '', 1)}")

    def _write(self, path: str) -> None:
        text = self._draft[path] if path in self._draft else self._reader.texts[path]
        # Unity builds and precompiled headers name their files by absolute paths.
        for include in reversed(find_includes(text)):
            if is_absolute(include.spelling):
                text = text[: include.start] + self.path_of(include.spelling) + text[include.end :]
        place = Path(self._place(path))
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(encode(text, self._reader.originals[path]))
        self.files.add(path)
        # GCC takes two files under `#pragma once` for one if their texts and times agree.
        if stamp := self._reader.source.stamp(path):
            os.utime(place, ns=(stamp.modified, stamp.modified))


def _is_precompiled(path: str) -> bool:
    """Such as `a.h.gch`, but not Xcode's `Prefix.pch`, which is a text."""
    return path.endswith(SUFFIXES) and "." in stem(path)

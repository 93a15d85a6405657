"""A library's headers that only list others, such as <QtWidgets>, and the public headers that can replace them."""

import re
from collections.abc import Iterator, Mapping, Set

from includemap.cpp.declarations import macros_in, without_directives
from includemap.cpp.file_names import is_private_text
from includemap.cpp.lexer import find_includes
from includemap.cpp.source_text import exact_text
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.name_graph import PRIVATE_FOLDER
from includemap.vfs.containers import Memo
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, stem
from includemap.vfs.paths import common_folder, folder_of, name_of

_FEWEST_PARTS = 3
_CLASS_HEADER = re.compile(r"[A-Z]\w+")


class LibraryUmbrellas:
    def __init__(
        self,
        written: Mapping[str, str],
        targets: Mapping[str, Set[str]],
        texts: Mapping[str, str],
        code: Mapping[str, str],
    ) -> None:
        """`written` has the libraries' headers that the project includes, each with its operand."""
        self.lists: set[str] = set()  # the umbrellas, and the lists beneath them
        self.parts: dict[str, str] = {}  # each with the operand of an umbrella above it
        self.forwarded: dict[str, str] = {}  # for a header such as <QWidget>, the one that it stands for
        self._targets = targets
        self._texts = texts
        self._code = code
        self._class_headers: Memo[dict[str, str]] = Memo(_class_headers)
        for header, operand in sorted(written.items()):
            if is_of_the_system(operand[1:-1]) or not self._is_list(header):
                continue
            if len(targets[header]) == 1:
                self.forwarded[header] = min(targets[header])
            elif len(targets[header]) >= _FEWEST_PARTS:
                self._add(header, operand)

    def _is_list(self, header: str) -> bool:
        """A macro beyond its guard may be what lets its parts be read."""
        code = self._code[header]
        is_bare = not without_directives(code).strip() and len(macros_in(code)) <= 1
        return is_bare and bool(self._targets.get(header))

    def _add(self, umbrella: str, operand: str) -> None:
        parts = sorted(self._targets[umbrella])
        if umbrella in self.lists or any(is_private_text(self._texts[one]) for one in parts):
            return
        self.lists.add(umbrella)
        for part in parts:
            is_header = extension(part) in (*HEADER_EXTENSIONS, "")
            if self._is_list(part) and not is_of_the_system(name_of(part)):
                self._add(part, operand)
            if part not in self.lists and is_header:
                inside = part[len(common_folder((part, umbrella))) :]
                if not PRIVATE_FOLDER.search(f"/{inside}"):
                    self.parts.setdefault(part, operand)

    def operands(self, part: str) -> Iterator[tuple[str, str]]:
        """Ways to write it, those most like its umbrella's first. Each comes with the file that it names."""
        umbrella = self.parts[part]
        by_class = self._class_headers[folder_of(part)].get(stem(part))
        is_alias = by_class and [one.spelling for one in find_includes(exact_text(by_class))] == [
            name_of(part)
        ]
        for file in (by_class, part) if by_class and is_alias else (part,):
            names, usual = file.split("/"), umbrella.count("/") + 1
            for depth in (*range(usual, len(names)), *range(usual - 1, 0, -1)):
                yield f"{umbrella[0]}{'/'.join(names[-depth:])}{umbrella[-1]}", file


def _class_headers(folder: str) -> dict[str, str]:
    """Qt documents <QPushButton> for qpushbutton.h, and <QtGlobal> for qglobal.h. These are by the latter's stem."""
    names = list(filter(_CLASS_HEADER.fullmatch, DISK.entries(folder).names()))
    stems = [*((name.replace("Qt", "Q", 1), name) for name in names), *((name, name) for name in names)]
    return {one.lower(): f"{folder}/{name}" for one, name in stems}

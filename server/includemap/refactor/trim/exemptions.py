"""The files and lines that are left alone, whatever the compiler would say."""

import re

from includemap.cpp.lexer import DIRECTIVE
from includemap.cpp.scan import EdgeKind
from includemap.cpp.source_text import marked_lines, stands_alone
from includemap.index.graph import reach
from includemap.index.name_graph import is_own_header
from includemap.index.roles import is_generated, is_precompiled, is_umbrella, is_vendored
from includemap.refactor.outside_users import offered_headers
from includemap.refactor.trim.include_graph import IncludeGraph, Line
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_body_of, is_unit

_SILENCED = re.compile(r"includemap:[ \t]*ignore(?!\[(?![^\]]*(?:heavy|unused)-include))")
_LONE_RETURN = re.compile(r"\r(?!\n)")

PUBLIC = "it is a public header, whose users may rely on what it includes"


class Exemptions:
    """Each answer is a reason, or empty."""

    def __init__(self, graph: IncludeGraph, spares_public: bool) -> None:
        self.frozen: dict[str, str] = {}  # the files that no proof can cover, each with the reason
        self._graph = graph
        self._index = graph.index
        headers = [file for file in graph.files_in(graph.own) if not is_unit(file)]
        folders = (command.directory for commands in graph.readers.values() for command in commands[:1])
        self._public = reach(graph.edges.forward, offered_headers(graph.index, headers, folders))
        self._spares_public = spares_public
        self._of_file: Memo[str] = Memo(self._find_of_file)

    def is_public(self, file: str) -> bool:
        return file in self._public

    def of_file(self, file: str) -> str:
        """Why it may not be edited at all."""
        return self.frozen.get(file) or self._of_file[file]

    def _find_of_file(self, file: str) -> str:
        graph, index = self._graph, self._index
        if not graph.bit(file) & graph.own:
            is_made = is_generated(index, file) and not is_vendored(index, file)
            return (
                "the file is generated"
                if is_made
                else "the file is vendored, ignored or outside the workspace"
            )
        if file not in graph.readers:
            return "no unit of this build reads the file"
        if _LONE_RETURN.search(graph.texts[file]):
            return "the file's lines end in carriage returns alone"
        return PUBLIC if self._spares_public and self.is_public(file) else ""

    def of_line(self, line: Line) -> str:
        """Why it may not be cut."""
        graph, directive = self._graph, line.directive
        if reason := self.of_file(line.file):
            return reason
        if not directive or not line.is_taken or not line.targets:
            return "this build does not take the line"
        text = graph.texts[line.file]
        written = text.split("\n")[line.number - 1]
        if directive.request.kind is not EdgeKind.INCLUDE or not stands_alone(written, directive.spelling):
            return "it is not a plain #include on a line of its own"
        if line.number in marked_lines(text).kept or _SILENCED.search(written):
            return "a comment says to keep it"
        return self._of_role(line, line.targets[0])

    def _of_role(self, line: Line, target: str) -> str:
        graph = self._graph
        if is_umbrella(self._index, line.file) or not _has_substance(graph, line.file):
            return "the file is an umbrella header, which is there to bring others"
        if graph.bit(target) & graph.system:
            return ""
        if is_precompiled(self._index, target):  # MSVC demands the line, whatever the file uses
            return "it includes a precompiled header"
        if is_own_header(line.file, target):
            return "by their names, that is the file's own header, which it implements or tests"
        scan = self._index.scans.get(target)
        is_list = line.directive and line.directive.may_be_repeated and scan and not scan.guard_lines()
        if extension(target) not in (*HEADER_EXTENSIONS, "") or is_body_of(target, line.file) or is_list:
            return "it includes a part of the file, and not a header"
        return (
            "its header asks always to be kept" if "IWYU pragma: always_keep" in graph.texts[target] else ""
        )


def _has_substance(graph: IncludeGraph, file: str) -> bool:
    """A source with nothing but includes is there to compile them."""
    code, guard = graph.code[file], graph.guard_of(file)
    defines = sum(one[1] == "define" for one in DIRECTIVE.finditer(code))
    return bool(DIRECTIVE.sub("", code).strip()) or defines > bool(guard)

"""The files and lines that are left alone, whatever the compiler would say."""

import re

from includemap.build.installs import public_headers
from includemap.cpp.lexer import DIRECTIVE, find_includes
from includemap.cpp.scan import EdgeKind
from includemap.index.graph import reach
from includemap.index.inference import is_include_folder
from includemap.index.roles import is_generated, is_precompiled, is_umbrella, is_vendored
from includemap.refactor.trim.include_graph import IncludeGraph, Line
from includemap.vfs.containers import Memo
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_body_of, is_test_of, is_unit, stem
from includemap.vfs.paths import folder_of

_AFTER_OPERAND = re.compile(r'[>"]\s*(?://.*(?<![\\\r])|/\*(?:(?!\*/).)*\*/)?\s*')
_KEEP = re.compile(
    r"IWYU pragma: (?:keep|export|associated)|includemap:[ \t]*ignore(?!\[(?![^\]]*heavy-include))"
)
_REGION = re.compile(r"IWYU pragma: (begin|end)_(?:keep|exports)")
_LONE_RETURN = re.compile(r"\r(?!\n)")

PUBLIC = "it is a public header, whose users may rely on what it includes"


class Exemptions:
    """Each answer is a reason, or empty."""

    def __init__(self, graph: IncludeGraph, spares_public: bool) -> None:
        self.frozen: dict[str, str] = {}  # the files that no proof can cover, each with the reason
        self._graph = graph
        self._index = graph.index
        self._public = _public_headers(graph)
        self._spares_public = spares_public
        self._of_file: Memo[str] = Memo(self._find_of_file)

    def is_public(self, file: str) -> bool:
        return file in self._public

    def of_file(self, file: str) -> str:
        """Why it may not be edited at all."""
        if file in self.frozen:
            return self.frozen[file]
        return self._of_file[file]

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
        lines = graph.texts[line.file].split("\n")[: line.number]
        if directive.request.kind is not EdgeKind.INCLUDE or not _stands_alone(lines[-1], directive.spelling):
            return "it is not a plain #include on a line of its own"
        if _KEEP.search(lines[-1]) or _REGION.findall("\n".join(lines))[-1:] == ["begin"]:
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


def _stands_alone(line: str, spelling: str) -> bool:
    """Whether deleting the line deletes the include and a comment, and no more."""
    return line.lstrip().startswith("#") and any(
        one.spelling == spelling and _AFTER_OPERAND.fullmatch(line, one.end) for one in find_includes(line)
    )


def is_own_header(file: str, header: str) -> bool:
    is_tested = is_unit(file) and (stem(file) == stem(header) or is_test_of(file, header))
    return is_tested or (stem(file).startswith(stem(header)) and is_body_of(file, header))


def _has_substance(graph: IncludeGraph, file: str) -> bool:
    """A source with nothing but includes is there to compile them."""
    code, guard = graph.code[file], graph.index.scans[file].guard
    defines = sum(one[1] == "define" for one in DIRECTIVE.finditer(code))
    return bool(DIRECTIVE.sub("", code).strip()) or defines > bool(guard)


def _public_headers(graph: IncludeGraph) -> set[str]:
    """Those in an `include` folder or that the project offers to others, and all that they include."""
    index = graph.index
    headers = [file for file in graph.files_in(graph.own) if not is_unit(file)]
    folders = [folder_of(DISK.real_path(path)) for path in index.workspace.all_databases()]
    folders += (command.directory for commands in graph.readers.values() for command in commands[:1])
    files = {file for file in index.workspace.table.files if not is_vendored(index, file)}
    public = public_headers(DISK, folders, files, headers)
    public.update(one for one in headers if any(map(is_include_folder, index.relative(one).split("/")[:-1])))
    return reach(graph.edges.forward, public)

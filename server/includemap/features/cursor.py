"""What a line of a file is about."""

from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


def inclusion_at(index: Index, file: str, line: int) -> Inclusion | None:
    return index.memo(_inclusions_by_line, file).get(line)


def _inclusions_by_line(index: Index, file: str) -> dict[int, Inclusion]:
    return {
        line: one
        for one in index.inclusions(file)
        if one.directive
        for line in range(one.directive.line, one.directive.line + one.directive.more_lines + 1)
    }


def is_guard_line(index: Index, file: str, line: int) -> bool:
    return file in index.scans and line in index.scans[file].guard_lines()


def file_at(index: Index, file: str, line: int) -> str:
    """The file included on this line, or else the file itself. A Doxygen page stands for its file."""
    inclusion = inclusion_at(index, file, line)
    if inclusion and inclusion.targets:
        return inclusion.targets[0]
    return file if file in index.graph.includes else index.memo(_files_by_page).get(file, file)


def _files_by_page(index: Index) -> dict[str, str]:
    return {documented.page: file for file, documented in index.docs.files.items()}

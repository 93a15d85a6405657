"""What a line of a file is about."""

from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


def inclusion_at(index: Index, file: str, line: int) -> Inclusion | None:
    return index.memo(_inclusions_by_line, file).get(line)


def _inclusions_by_line(index: Index, file: str) -> dict[int, Inclusion]:
    return {one.directive.line: one for one in index.inclusions(file) if one.directive}


def is_guard_line(index: Index, file: str, line: int) -> bool:
    return file in index.scans and line in index.scans[file].guard_lines()


def file_at(index: Index, file: str, line: int) -> str:
    """The file included on this line, or else the file itself."""
    inclusion = inclusion_at(index, file, line)
    return inclusion.targets[0] if inclusion and inclusion.targets else file

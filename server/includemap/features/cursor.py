"""What a line of a file is about."""

from includemap.index.snapshot import Inclusion, Index


def inclusion_at(index: Index, file: str, line: int) -> tuple[int, Inclusion] | None:
    """The include on a line, and its place among the file's includes."""
    scan = index.scans.get(file)
    for at, directive in enumerate(scan.directives if scan else ()):
        if directive.line == line:
            return at, Inclusion(file, directive.spelling, directive, index.resolutions[file][at])
    return None


def is_guard_line(index: Index, file: str, line: int) -> bool:
    scan = index.scans.get(file)
    return scan is not None and line in (scan.guard_line, scan.guard_define_line, scan.once_line)


def file_at(index: Index, file: str, line: int) -> str:
    """The file included on this line, or else the file itself."""
    found = inclusion_at(index, file, line)
    return found[1].resolution.targets[0] if found and found[1].resolution.targets else file

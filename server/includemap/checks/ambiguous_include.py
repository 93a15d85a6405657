"""ambiguous-include: several files match the spelling, and no search path says which is meant."""

import re
from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_at, respell
from includemap.index.inclusion import Inclusion
from includemap.index.resolution import Outcome
from includemap.index.snapshot import Index
from includemap.index.spelling import sure_operand
from includemap.vfs.messages import some
from includemap.vfs.paths import common_folder, folder_of, name_of, tail_of

_MOST_CANDIDATES = 12
# The subfolders of these are separate modules, and not variants of one module for different platforms.
_COLLECTIONS = frozenset(
    {"src", "source", "sources", "include", "inc", "lib", "libs", "libraries", "modules", "packages"}
    | {"components", "apps", "tools", "projects", "examples", "samples", "test", "tests"}
)
_TARGET = re.compile(
    r"(?i)(?<![a-z])(?:(?:arch|backend|board|bsp|chip|cpu|mcu|platform|port|soc|target|variant)s?"
    r"|linux|unix|posix|win(?:dows)?|mac(?:os)?|osx|darwin|ios|android|\w*bsd|x86|arm|aarch|riscv|mips)(?![a-z])"
)
_NUMBERED = re.compile(r"(\D{2,})\d.*")


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.outcome is Outcome.AMBIGUOUS):
        if (
            inclusion.directive
            and inclusion.directive.request.names_a_file
            and not _are_alternatives(index, inclusion)
        ):
            candidates = inclusion.resolution.candidates
            message = (
                f"{inclusion.directive.written} could be {some([index.label(one) for one in candidates], 3)}. "
                "Spell more of its path, set include_paths in includemap.toml, or add a compile_commands.json."
            )
            related = [Related(Place(one, 1), "A file that matches") for one in candidates[:_MOST_CANDIDATES]]
            yield finding_at(inclusion, message, related)


def _are_alternatives(index: Index, inclusion: Inclusion) -> bool:
    """One header for each board, port or backend: the build chooses, and the include is right as it is."""
    includer, candidates = inclusion.includer, inclusion.resolution.candidates
    common = common_folder(candidates)
    root = index.root_of(common)
    if not root:
        return False
    parent = name_of(root.relative(common[:-1])).lower()
    if parent and parent not in _COLLECTIONS and not includer.startswith(common):
        return True
    paths = [file[len(common) :] for file in candidates]
    folders = list(map(folder_of, paths))
    named_for_a_target = sum(_TARGET.search(f"{parent}/{folder}") is not None for folder in folders)
    return named_for_a_target > 1 or _are_a_series(folders) or _are_mirrored(paths, inclusion.spelling)


def _are_a_series(folders: list[str]) -> bool:
    """Whether two folders have the same name up to a number, as rp2040 and rp2350 do."""
    numbered = (_NUMBERED.fullmatch(folder.partition("/")[0]) for folder in set(folders))
    series = [one[1] for one in numbered if one]
    return len(set(series)) < len(series)


def _are_mirrored(paths: list[str], spelling: str) -> bool:
    """Whether the paths differ only in their first folder, as a/uart/include and b/uart/include do."""
    below = {path.removesuffix(tail_of(spelling)).partition("/")[2] for path in paths}
    return len(below) == 1 and not _COLLECTIONS.issuperset(filter(None, below.pop().lower().split("/")))


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion and inclusion.directive
    return [
        fix
        for one in inclusion.resolution.candidates[:_MOST_CANDIDATES]
        for fix in respell(
            inclusion, sure_operand(index, inclusion.directive.request, inclusion.includer, one)
        )
    ]

"""Finds the file that a disk which ignores letter case would give."""

from collections.abc import Container

from includemap.base.paths import ends_with, folder_of, join, name_of, tail_of
from includemap.resolve.file_table import FileTable
from includemap.resolve.inference import Candidates, is_likely_root
from includemap.resolve.standard_headers import PLATFORM, STANDARD


def in_other_case(
    table: FileTable, includer: str, spelling: str, quoted: bool, searched: Container[str]
) -> str | None:
    """The one path that the spelling means if case is ignored. `searched` are the known search folders."""
    paths = table.named_in_any_case(name_of(spelling))
    if not paths or spelling in STANDARD or spelling in PLATFORM:
        return None
    tail, folder = tail_of(spelling), folder_of(includer)
    others = [path for path in paths if ends_with(path.lower(), tail.lower()) and not ends_with(path, tail)]
    chosen = [path for path in others if quoted and path.lower() == join(folder, spelling).lower()]
    if others and not chosen and spelling == tail:
        fits = [(path[: -len(tail) - 1], path) for path in others]
        chosen = [path for include_root, path in fits if include_root in searched]
        if not chosen:
            fits = [fit for fit in fits if is_likely_root(fit[0], includer, quoted, table)]
            candidates = Candidates(tail, quoted, fits, table, ())
            # A bare name that differs in case is too weak a clue for a file far away.
            chosen = list(candidates.best_for(folder) if "/" in tail else candidates.serving(folder))
    return chosen[0] if len(chosen) == 1 and chosen[0] != includer and spelling.endswith(tail) else None

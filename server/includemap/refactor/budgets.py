"""Works out new limits from today's figures, and edits them into the text of `includemap.toml`."""

import tomllib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from includemap.config.budgets import OF_A_HEADER, Measure
from includemap.config.settings import Root
from includemap.config.toml_table import SettingsError
from includemap.cost.budget_graph import BudgetGraph
from includemap.cost.budgets import file_of
from includemap.vfs.file_source import FileSource

_FIRST_HEADERS = 10


class Limit(NamedTuple):
    header: str  # its key in the settings; empty for the whole build
    measure: Measure
    figure: int | None  # None if the header is not there
    old: int | None  # None if it has no budget yet
    new: int

    @property
    def is_broken(self) -> bool:
        """Whether it fails `check` even with the new limit."""
        return self.figure is None or self.figure > self.new


def limits_for(
    disk: FileSource, root: Root, graph: BudgetGraph, headers: Sequence[str], headroom: float, loosen: bool
) -> list[Limit]:
    """For the named headers, or else for the budgets that exist, or else for the build and its costliest headers."""
    budgets = {(file_of(disk, root, one), one.measure): one for one in root.settings.budgets}
    names = {file: one.header for (file, _), one in budgets.items()}
    wanted = list(budgets) or [("", Measure.BUILD_LINES)]
    if headers or not budgets:
        files = dict.fromkeys(headers or sorted(graph.costliest_headers(_FIRST_HEADERS)))
        wanted = ([] if headers else wanted) + [(file, measure) for file in files for measure in OF_A_HEADER]
    limits = []
    for file, measure in wanted:
        old = budgets[file, measure].limit if (file, measure) in budgets else None
        figure = graph.figure(measure, file) if not file or file in graph else None
        # One more external header may be a whole library, so there is no room for any.
        new = int((figure or 0) * (100 + (0 if measure is Measure.EXTERNAL_HEADERS else headroom)) // 100)
        if old is not None and (figure is None or not (loosen and figure > old)):
            new = old if figure is None else min(old, new)
        limits.append(Limit(names.get(file, root.relative(file)), measure, figure, old, new))
    return limits


def with_limits(text: str, limits: Iterable[Limit]) -> str:
    """All else in the text stays as it is. Raises SettingsError."""
    is_crlf = 0 < text.count("\r\n") == text.count("\n")
    expected = tomllib.loads(text)
    try:
        document = tomlkit.parse(text.replace("\r\n", "\n") if is_crlf else text)
        for one in limits:
            if one.new != one.old:
                path = ("budgets", "headers", one.header) if one.header else ("budgets",)
                number = tomlkit.value(f"{one.new:_}")
                _table_at(document, path, (tomlkit.table, tomlkit.table, tomlkit.inline_table))[
                    one.measure.value
                ] = number
                _table_at(expected, path, (dict, dict, dict))[one.measure.value] = one.new
        edited = tomlkit.dumps(document)
        if tomllib.loads(edited) != expected:
            raise ValueError("the edit would change other settings")
    except (TOMLKitError, ValueError) as error:
        raise SettingsError(
            f"its layout cannot be kept ({error}). Write the budgets under a [budgets] heading"
        ) from error
    return edited.replace("\n", "\r\n") if is_crlf else edited


def _table_at(table: Any, path: Sequence[str], makers: Sequence[Any]) -> Any:
    for key, make in zip(path, makers, strict=False):
        if key not in table:
            table[key] = make()
        table = table[key]
    return table

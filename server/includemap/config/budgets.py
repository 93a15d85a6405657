"""The budgets of `includemap.toml`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from includemap.config.toml_table import Table


class Measure(StrEnum):
    """What a budget limits. The values are its keys."""

    BUILD_LINES = "build_lines"
    LINES = "lines"
    EXTERNAL_HEADERS = "external_headers"
    DEPENDENTS = "dependents"


OF_A_HEADER = (Measure.LINES, Measure.EXTERNAL_HEADERS, Measure.DEPENDENTS)


class Budget(NamedTuple):
    header: str  # as written, from the root; empty for the whole build
    measure: Measure
    limit: int
    line: int


class IncludeLine(NamedTuple):
    """Known by its spelling, so that it is still found after lines have shifted."""

    file: str
    spelling: str


class Overrun(NamedTuple):
    """A budget that is not kept, or that cannot be checked."""

    root: str
    budget: Budget
    figure: int | None  # None if its header is not there, or the sources are not
    # Without these lines it would be kept. Empty if no line is known to be the cause.
    causes: tuple[IncludeLine, ...] = ()


def read_budgets(table: Table) -> Iterator[Budget]:
    table.allow((Measure.BUILD_LINES, "headers"))
    if Measure.BUILD_LINES in table.values:
        yield _budget(table, "", Measure.BUILD_LINES)
    headers = table.table("headers")
    for header in headers.values:
        limits = headers.table(header)
        if not header.isprintable() or not header:
            headers.fail(header, "expected the path of a header, with /")
        if any(isinstance(value, dict) for value in limits.values.values()):
            headers.fail(header, 'a path must be in quotes, as in "lib/a.h" = { lines = 1000 }')
        limits.allow(OF_A_HEADER)
        yield from (_budget(limits, header, Measure(key)) for key in limits.values)


def _budget(table: Table, header: str, measure: Measure) -> Budget:
    if (limit := table.get(measure, 0)) < 0:
        table.fail(measure, "must be at least 0")
    return Budget(header, measure, limit, table.key_line(measure))

"""over-budget: a budget of `includemap.toml` is not kept. It shows at the line that broke it, or else at the budget."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, finding_at
from includemap.config.budgets import IncludeLine, Measure, Overrun
from includemap.config.settings import SETTINGS_NAME, Root
from includemap.cost.budgets import has_all_sources
from includemap.index.snapshot import Index
from includemap.vfs.messages import count

_LOOSEN = "raise the budget with `includemap budgets --write --loosen`"


def check(index: Index, file: str) -> Iterator[Finding]:
    if not index.build.overruns:
        return
    by_line = index.memo(_by_line)
    for spelling, inclusion in {
        one.spelling: one for one in index.inclusions(file)[::-1] if one.line
    }.items():
        if overruns := by_line.get(IncludeLine(file, spelling)):
            more = f" It breaks {count(len(overruns) - 1, 'more budget')} too." if len(overruns) > 1 else ""
            message = (
                f"With this line, {_statement(overruns[0])}.{more} "
                f"Use a forward declaration or a lighter header, or {_LOOSEN}."
            )
            yield finding_at(inclusion, message, [Related(_place(one), _statement(one)) for one in overruns])


def check_settings(index: Index, root: Root) -> Iterator[Finding]:
    missing = set()
    for overrun in index.build.overruns:
        header, measure, *_ = overrun.budget
        # The overruns may date from before the settings were edited.
        if overrun.root != root.path or overrun.causes or overrun.budget not in root.settings.budgets:
            continue
        if overrun.figure is not None:
            message = f"A budget is broken: {_statement(overrun)}. Find what grew with `includemap review`, or {_LOOSEN}."
            yield Finding(_place(overrun), message, f"{header or 'build'}: {measure}")
        elif not has_all_sources(index, root):
            message = (
                "The budgets are not checked, since not all sources are read. Check them in a full checkout."
            )
            yield Finding(_place(overrun), message, "", is_hint=True)
        elif header not in missing:
            missing.add(header)
            message = f"{header} has a budget, and is not one of the project's own files. Correct the path, or remove it."
            yield Finding(_place(overrun), message, header)


def _by_line(index: Index) -> dict[IncludeLine, list[Overrun]]:
    """A line's own header comes first, and the whole build last."""
    by_line: dict[IncludeLine, list[Overrun]] = {}
    for overrun in index.build.overruns:
        for line in overrun.causes:
            by_line.setdefault(line, []).append(overrun)
    for line, own in by_line.items():
        own.sort(key=lambda one: (one.budget.header != index.relative(line.file), not one.budget.header))
    return by_line


def _place(overrun: Overrun) -> Place:
    return Place(f"{overrun.root}/{SETTINGS_NAME}", overrun.budget.line)


def _statement(overrun: Overrun) -> str:
    header, measure, limit, _ = overrun.budget
    figure = overrun.figure or 0
    fact = {
        Measure.BUILD_LINES: f"the whole build weighs about {count(figure, 'line')}",
        Measure.LINES: f"{header} weighs about {count(figure, 'line')}",
        Measure.EXTERNAL_HEADERS: f"{header} pulls in {count(figure, 'external header')}",
        Measure.DEPENDENTS: f"{header} has {count(figure, 'dependent')}",
    }[measure]
    return f"{fact}, over its budget of {limit:,}"

"""The `review` command: as text, as JSON, or as a short Markdown comment for a pull request."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

from includemap.build.database import DATABASE_NAME
from includemap.checks.finding import Finding
from includemap.cli.arguments import indexer_for, load_and_cache, path_argument, trust_of, validated
from includemap.cli.terminal import UsageError, located, note, print_json, print_lines, progress_bar
from includemap.config.codes import Severity
from includemap.features.review import Cost, Dependency, IncludeEdge, summary_of
from includemap.index.snapshot import Index
from includemap.lsp.markdown import code
from includemap.vfs.disk import DISK
from includemap.vfs.git import GitError
from includemap.vfs.messages import amount, count, percent, printable, some
from includemap.vfs.repository import Checkout, Repository
from includemap.workspace.base_database import BaseDatabaseError
from includemap.workspace.review import Review, Revisions, compare, review_as_json

_MOST_IN_A_COMMENT = 5  # rows of one list
_MOST_FILES = 5
_MOST_PER_CODE, _MOST_PER_CODE_IN_A_COMMENT = 10, 2  # findings of one code

_Quote = Callable[[str], str]  # escapes text from the workspace; `str` for plain text


def review(arguments: Namespace) -> int:
    try:
        result = _compare(arguments)
    except GitError as error:
        raise UsageError(str(error)) from error
    except BaseDatabaseError as error:
        raise UsageError(f"--base-database: {error}") from error
    _report_not_compared(result)
    budget, growth = arguments.max_growth, result.growth.fraction_of_existing
    is_over = budget is not None and growth > budget / 100
    over_budget = (
        f"The growth of {percent(growth, result.growth.is_estimate)} is over the budget of {budget:g}%."
        if is_over
        else ""
    )
    if arguments.format == "json":
        print_json(review_as_json(result))
        note(over_budget)
    else:
        print_lines((_as_markdown if arguments.format == "markdown" else _as_text)(result, over_budget))
    return int(is_over or any(one.severity.is_failure for one in result.new_findings + result.lost))


def _compare(arguments: Namespace) -> Review:
    indexer = indexer_for(arguments, disk=Checkout(DISK))
    base_database = _base_database(arguments)
    revisions = Revisions(Repository.around(indexer.roots[0]), *_parse_revisions(arguments))
    working, validate = load_and_cache(indexer), partial(validated, options=indexer.options)
    with progress_bar() as progress:
        return compare(
            indexer, working, revisions, trust_of(arguments, working), progress, validate, base_database
        )


def _base_database(arguments: Namespace) -> str:
    if not arguments.base_database:
        return ""
    path = path_argument(arguments, arguments.base_database)
    path = DISK.real_path(f"{path}/{DATABASE_NAME}") if DISK.is_folder(path) else path
    if not DISK.is_file(path):
        raise UsageError(f"{printable(path)}: no such compilation database")
    return path


def _parse_revisions(arguments: Namespace) -> tuple[str, str | None, bool]:
    """The base, the head, and whether to start from their merge base. `A..B` and `A...B` are as in `git diff`."""
    for dots in ("...", ".."):
        base, found, head = arguments.base.partition(dots)
        if found and not arguments.head:
            return base or "HEAD", head or "HEAD", arguments.merge_base or dots == "..."
    return arguments.base, arguments.head, arguments.merge_base


def _report_not_compared(result: Review) -> None:
    fetch = "`git diff --stat BASE HEAD` fetches them in a partial clone, and `git lfs fetch origin BASE` from LFS"
    check_out = "run `git sparse-checkout add`, or for a submodule `git submodule update --init` and `git fetch` in it"
    for paths, remark in (
        (result.not_fetched, f"not compared, as their contents are not in this clone; {fetch}"),
        (result.not_checked_out, f"not compared, as they are not checked out at both revisions; {check_out}"),
        (result.filtered, "compared as git stores them, since a repository's filters are never run"),
    ):
        if paths:
            note(f"{some(list(map(result.pair.after.label, paths)), 8)}: {remark}")


def _as_text(review: Review, over_budget: str) -> Iterator[str]:
    for title, rows in _sections(review, str):
        if rows:
            yield from rows if title.startswith("Includes") else (f"{title}:", *(f"  {row}" for row in rows))
            yield ""
    yield summary_of(review.growth)
    if over_budget:
        yield over_budget


def _as_markdown(review: Review, over_budget: str) -> Iterator[str]:
    yield f"**Includes:** {summary_of(review.growth)}" + (f" **{over_budget}**" if over_budget else "")
    for title, rows in _sections(review, code):
        if rows:
            yield from ("", f"**{title}**", "")
            yield from (f"- {row.removeprefix('+ ').removeprefix('- ')}" for row in rows[:_MOST_IN_A_COMMENT])
            if len(rows) > _MOST_IN_A_COMMENT:
                yield f"- and {len(rows) - _MOST_IN_A_COMMENT:,} more"


def _sections(review: Review, quote: _Quote) -> list[tuple[str, list[str]]]:
    before, after, growth = review.pair.before, review.pair.after, review.growth
    edited = sorted(growth.files.items(), key=lambda pair: -abs(pair[1].lines))[:_MOST_FILES]
    return [
        (
            "Includes added",
            [f"+ {_include(after, one, quote)}{_cost(growth.added[one], 1)}" for one in review.added],
        ),
        (
            "Includes removed",
            [f"- {_include(before, one, quote)}{_cost(growth.removed[one], -1)}" for one in review.removed],
        ),
        ("New findings", _findings(after, review.new_findings + review.lost, quote)),
        ("Fixed findings", _findings(before, review.fixed_findings, quote)),
        (
            "New dependencies between components",
            [_dependency(after, one, quote) for one in review.dependencies],
        ),
        (
            "Code that grew or shrank most",
            [quote(after.label(file)) + _cost(cost, 1) for file, cost in edited],
        ),
        ("New units", _units(after, growth.new_units, quote)),
        ("Removed units", _units(before, growth.removed_units, quote)),
        ("Changed build files", [quote(after.label(path)) for path in growth.build_files]),
        ("Not compared", [quote(after.label(path)) for path in review.unknown]),
    ]


def _include(index: Index, line: IncludeEdge, quote: _Quote) -> str:
    inclusion = line.inclusion
    written = inclusion.directive.written if inclusion.directive else line.label(index)
    # One directive may be both removed and added, where it has come to mean another file.
    is_plain = not line.target or line.label(index) in (written, inclusion.spelling)
    meaning = "" if is_plain else f" ({quote(line.label(index))})"
    return f"{quote(located(index.label(inclusion.includer), inclusion.line))}: {quote(written)}{meaning}"


def _units(index: Index, units: list[tuple[str, int]], quote: _Quote) -> list[str]:
    return [f"{quote(index.label(unit))}: {amount(lines, 'line')}" for unit, lines in units]


def _cost(cost: Cost, sign: int) -> str:
    if not cost.lines:
        return ""
    return f": {amount(abs(cost.lines), 'line')} {'more' if cost.lines * sign > 0 else 'fewer'} in {count(cost.units, 'unit')}"


def _findings(index: Index, findings: list[Finding], quote: _Quote) -> list[str]:
    """A few rows for each code, since one new cycle can have hundreds of findings. Markdown leaves out hints."""
    by_code: dict[tuple[Severity, str], list[Finding]] = {}
    for one in findings:
        if quote is str or one.severity is not Severity.HINT:
            by_code.setdefault((one.severity, one.code), []).append(one)
    rows, most = [], _MOST_PER_CODE if quote is str else _MOST_PER_CODE_IN_A_COMMENT
    for (severity, name), own in by_code.items():
        for one in own[:most]:
            where = located(index.label(one.place.file), one.place.line)
            rows.append(f"{quote(where)}: {severity}: {quote(one.message)} [{name}]")
        if (more := len(own) - most) > 0:
            rows.append(f"and {more:,} more like that, which {quote('--format json')} lists")
    return rows


def _dependency(index: Index, dependency: Dependency, quote: _Quote) -> str:
    first, *others = (line.inclusion for line in dependency.lines)
    where = quote(located(index.label(first.includer), first.line)) + (
        f" and {len(others):,} more" if others else ""
    )
    cycle = f"; it closes the cycle {quote(' → '.join(dependency.cycle))}" if dependency.cycle else ""
    return f"{quote(dependency.includer)} → {quote(dependency.target)}, by {where}{cycle}"

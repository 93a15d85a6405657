"""`review`."""

from argparse import Namespace

from includemap.base.checkout import Checkout
from includemap.base.disk import DISK
from includemap.base.git import GitError
from includemap.base.repository import Repository
from includemap.base.wording import percent, some
from includemap.cli.arguments import indexer_for, trust_of, vetted
from includemap.cli.review_formats import as_markdown, as_text
from includemap.cli.terminal import note, print_json, print_lines, progress_bar
from includemap.cli.usage import UsageError
from includemap.config.codes import Severity
from includemap.workspace.revisions.comparison import Review, Span, compare
from includemap.workspace.revisions.review_json import review_as_json


def review(arguments: Namespace) -> int:
    try:
        result = _compared(arguments)
    except GitError as error:
        raise UsageError(str(error)) from error
    _tell_what_was_left_out(result)
    budget = arguments.max_growth
    is_over = budget is not None and result.growth.fraction > budget / 100
    excess = (
        f"The growth of {percent(result.growth.fraction)} is over the budget of {budget:g}%."
        if is_over
        else ""
    )
    if arguments.format == "json":
        print_json(review_as_json(result))
        if excess:
            note(excess)
    else:
        print_lines((as_markdown if arguments.format == "markdown" else as_text)(result, excess))
    return int(
        is_over
        or any(one.severity.rank <= Severity.WARNING.rank for one in result.new_findings + result.lost)
    )


def _tell_what_was_left_out(result: Review) -> None:
    fetch = "`git diff --stat BASE HEAD` fetches them in a partial clone, and `git lfs fetch origin BASE` from LFS"
    check_out = "run `git sparse-checkout add`, or for a submodule `git submodule update --init` and `git fetch` in it"
    for paths, remark in (
        (result.not_fetched, f"not compared, as their contents are not in this clone; {fetch}"),
        (result.not_checked_out, f"not compared, as they are not checked out at both revisions; {check_out}"),
        (result.filtered, "compared as git stores them, since a repository's filters are never run"),
    ):
        if paths:
            note(f"{some(list(map(result.pair.after.label, paths)), 8)}: {remark}")


def _compared(arguments: Namespace) -> Review:
    indexer = indexer_for(arguments, disk=Checkout(DISK))
    span = Span(Repository.around(indexer.roots[0]), *_revisions(arguments))
    with progress_bar() as progress:
        working = indexer.load(progress)
        if save := indexer.checkpoint(working):
            save()
        trust = trust_of(arguments, working)
        return compare(indexer, working, span, trust, progress, lambda head: vetted(head, indexer.options))


def _revisions(arguments: Namespace) -> tuple[str, str | None, bool]:
    """The base, the head, and whether to start from their merge base. `A..B` and `A...B` are as in `git diff`."""
    for dots in ("...", ".."):
        base, found, head = arguments.base.partition(dots)
        if found and not arguments.head:
            return base or "HEAD", head or "HEAD", arguments.merge_base or dots == "..."
    return arguments.base, arguments.head, arguments.merge_base

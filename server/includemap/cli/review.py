"""`review`."""

from argparse import Namespace

from includemap.base.checkout import Checkout
from includemap.base.disk import DISK
from includemap.base.repository import GitError, Repository
from includemap.base.wording import percent
from includemap.cli.arguments import indexer_for, trust_of, vetted
from includemap.cli.review_formats import as_json, as_markdown, as_text
from includemap.cli.terminal import note, print_json, print_lines, progress_bar
from includemap.cli.usage import UsageError
from includemap.config.codes import Severity
from includemap.workspace.revisions.comparison import Review, Span, compare


def review(arguments: Namespace) -> int:
    try:
        result = _compared(arguments)
    except GitError as error:
        raise UsageError(str(error)) from error
    index, budget = result.pair.after, arguments.max_growth
    for path in result.unknown_submodules:
        note(
            f"{index.label(path)}: a commit of this submodule is not here, so it was not compared; run `git submodule update --init`, and `git fetch` in it"
        )
    is_over = budget is not None and result.growth.fraction > budget / 100
    excess = (
        f"The growth of {percent(result.growth.fraction)} is over the budget of {budget:g}%."
        if is_over
        else ""
    )
    if arguments.format == "json":
        print_json(as_json(result))
        if excess:
            note(excess)
    else:
        print_lines((as_markdown if arguments.format == "markdown" else as_text)(result, excess))
    return int(
        is_over
        or any(one.severity.rank <= Severity.WARNING.rank for one in result.new_findings + result.lost)
    )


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

"""The `hotspots` command."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from includemap.cli.arguments import costs_for, indexer_for, load_with, required_file
from includemap.cli.terminal import UsageError, note, print_json, print_lines, progress_bar
from includemap.cost.wording import build_caveats
from includemap.features import hotspots as ranking
from includemap.features.hotspot_advice import Advice
from includemap.features.hotspots import Hotspot
from includemap.index.snapshot import Index
from includemap.vfs.git import GitError
from includemap.vfs.history import History, HistoryReader
from includemap.vfs.messages import count, percent
from includemap.workspace.hotspots import advice_for


def hotspots(arguments: Namespace) -> int:
    if arguments.evidence == "docs":
        raise UsageError("--evidence docs: the history is that of the sources, so they must be read")
    indexer = indexer_for(arguments)
    try:
        reader = HistoryReader(indexer.roots[0])
        with ThreadPoolExecutor(1, "git") as thread:
            reading = thread.submit(reader.read, arguments.commits)
            working = load_with(indexer)
            history = reading.result()
    except GitError as error:
        raise UsageError(str(error)) from error
    with costs_for(arguments, indexer, working) as batch_costs:
        index = batch_costs.with_totals()
    named = {required_file(index, arguments, name) for name in arguments.files}
    rows = [one for one in ranking.hotspots(index, history) if one.file in named or not named]
    rows = rows if named else rows[: arguments.limit]
    with progress_bar() as progress:
        advice = advice_for(index, rows, progress, read_all=bool(named))
    if arguments.format == "json":
        print_json(ranking.as_json(index, history, rows, advice))
    else:
        print_lines(_as_text(index, history, rows, advice, bool(named)))
    note(*ranking.history_caveats(history), *build_caveats(index))
    return 0


def _as_text(
    index: Index, history: History, rows: Sequence[Hotspot], advice: Mapping[str, Advice], is_named: bool
) -> Iterator[str]:
    commits = count(history.commits, "commit") + (" of a shallow clone" if history.is_cut_short else "")
    if not rows:
        yield f"No {'such ' if is_named else ''}file that the build reads has changed in {commits}."
        return
    share = percent(sum(one.share for one in rows))
    yield f"In {commits}, {count(len(rows), 'file')} caused {share} of the recompiling:"
    yield from ("", f"{'share':>11} {'changes':>7} {'units':>7}  file")
    for one in rows:
        yield f"{percent(one.share):>11} {one.changes:>7,} {one.units:>7,}  {index.label(one.file)}"
        yield from (f"{'':31}{sentence}." for sentence in advice[one.file].sentences)

"""The `hotspots` command."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from includemap.cli.arguments import costs_for, indexer_for, load_with
from includemap.cli.terminal import UsageError, note, print_json, print_lines
from includemap.cost.wording import build_caveats
from includemap.features import hotspots as ranking
from includemap.features.hotspots import Hotspot
from includemap.index.snapshot import Index
from includemap.vfs.git import GitError
from includemap.vfs.history import History, HistoryReader
from includemap.vfs.messages import count, percent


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
    rows = ranking.hotspots(index, history)[: arguments.limit]
    if arguments.format == "json":
        print_json(ranking.as_json(index, history, rows))
    else:
        print_lines(_as_text(index, history, rows))
    for sentence in ranking.history_caveats(history) + build_caveats(index):
        note(sentence)
    return 0


def _as_text(index: Index, history: History, rows: Sequence[Hotspot]) -> Iterator[str]:
    commits = count(history.commits, "commit") + (" of a shallow clone" if history.is_cut_short else "")
    if not rows:
        yield f"No file that the build reads has changed in {commits}."
        return
    share = percent(sum(one.share for one in rows))
    yield f"In {commits}, {count(len(rows), 'file')} caused {share} of the recompiling:"
    yield from ("", f"{'share':>11} {'changes':>7} {'units':>7}  file")
    for one in rows:
        yield f"{percent(one.share):>11} {one.changes:>7,} {one.units:>7,}  {index.label(one.file)}"

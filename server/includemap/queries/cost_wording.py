"""Costs as sentences. They hold our own words and numbers, and never text from the workspace."""

from includemap.base.wording import count, duration
from includemap.graph.include_graph import Size
from includemap.index.build_view import Basis
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.build_cost import LineCost, share_of
from includemap.queries.cost import describe
from includemap.queries.rebuild_cost import rebuild, rebuild_time

_OLD = ", before the latest edits"


def of_the_share(index: Index, inclusion: Inclusion, cost: LineCost) -> str:
    """Empty if there is nothing to say."""
    ledger, share = index.build.ledger, share_of(index, inclusion)
    if cost.view.basis is Basis.BORROWED or not index.graph.units:
        return ""
    if not share:
        if index.build.is_weighing:
            return "Its share of the whole build is being worked out"
        return "Too few units read this file to tell its share from a sample" if ledger else ""
    if not ledger or not ledger.weighed_readers(inclusion.includer):
        return ""
    text = f"Costs the build {share.worded(ledger.is_estimate)}" if share.lines else "Costs the build nothing"
    if not share.lines and cost.pulls_in.lines:
        text += ": its code also comes through other lines"
    return f"{text} (being updated)" if index.build.is_weighing else text


def of_the_sizes(pulled: Size, alone: Size, at_least: bool = False, lines_known: bool = True) -> str:
    if not alone.files:
        only = "all of it also comes through other lines"
    elif alone.files == pulled.files:
        only = "all only through this line" if alone.files > 1 else "only through this line"
    else:
        only = f"{describe(alone, lines_known)} only through this line"
    return f"Pulls in {'at least ' if at_least else ''}{describe(pulled)}; {only}"


def of_the_rebuild(index: Index, file: str, at_least: bool = False) -> str:
    """Empty if there is no unit."""
    units, all_units = rebuild(index, file)
    if not all_units:
        return ""
    text = f"an edit rebuilds {'at least ' if at_least else ''}{units:,} of {count(all_units, 'translation unit')}"
    if time := index.memo(rebuild_time, file):
        bound = "about" if time.units >= units else "at least"
        text += f", {bound} {duration(time.seconds)} as measured{_OLD if time.is_old else ''}"
    return text


def of_the_parsing(index: Index, header: str) -> str:
    """Empty if Clang did not measure it."""
    time = index.build.times.headers.get(header)
    if not time:
        return ""
    return f"Parsing it took {duration(time.seconds)} in {count(time.units, 'unit')}, as measured{_OLD if time.is_old else ''}"

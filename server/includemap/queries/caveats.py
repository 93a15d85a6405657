"""Why figures of the `build` view are estimates, in words."""

from collections import Counter
from collections.abc import Mapping

from includemap.base.wording import count, printable
from includemap.index.build_view import Basis, FileView
from includemap.index.snapshot import Index
from includemap.preprocess.doubts import Doubt, DoubtKind
from includemap.queries.cost import sourceless

NO_DATABASE = "With no compilation database these are estimates: every source and every branch counts"


def refusals(index: Index) -> list[str]:
    return [printable(f"{one.reason}. {one.remedy}") for one in index.build.refusals]


def doubts_by_kind(index: Index, doubts: Mapping[Doubt, int]) -> list[str]:
    """One sentence for each kind, about the doubt that arose in most units. A compiler's are `refusals`."""
    kinds: dict[DoubtKind, list[Doubt]] = {}
    for doubt, _ in Counter(doubts).most_common():
        kinds.setdefault(doubt.kind, []).append(doubt)
    kinds.pop(DoubtKind.COMPILER, None)
    return [
        f"{where_and_what(index, first)}, in {count(doubts[first], 'unit')}"
        + (f" (and {len(others):,} more like it)" if others else "")
        for first, *others in kinds.values()
    ]


def where_and_what(index: Index, doubt: Doubt) -> str:
    place = f"{index.label(doubt.file)}:{doubt.line}" if doubt.line else index.label(doubt.file)
    return doubt.message() if doubt.kind is DoubtKind.COMPILER else f"{place}: {doubt.message()}"


def of_the_ledger(index: Index) -> list[str]:
    """All that keeps the whole build's figures from being exact."""
    ledger, caveats = index.build.ledger, refusals(index)
    if not ledger:
        return caveats
    if ledger.is_rough:
        caveats.append(NO_DATABASE)
    if absent := absent_headers(index):
        files = count(absent, "file")
        caveats.append(f"The units read {files} that only the docs know, so shares may be far too high")
    if ledger.is_sample:
        caveats.append(f"The figures come from a sample of {ledger.weighed:,} of {ledger.units:,} units")
    return caveats + doubts_by_kind(index, ledger.doubts)


def absent_headers(index: Index) -> int:
    """How many files the weighed units read and the checkout lacks. Those may bring what a line seems to bring alone."""
    ledger = index.build.ledger
    return sum(ledger.weighed_readers(file) > 0 for file in index.memo(sourceless)) if ledger else 0


def of_a_file(index: Index, view: FileView) -> list[str]:
    """All that keeps the figures of one file from being exact. They may hold text from the workspace."""
    caveats = []
    if view.basis is Basis.ROUGH:
        system = f", with the system headers of {view.compiler}" if view.compiler else ""
        caveats.append(f"Estimate: no compilation database, so every branch counts{system}")
        caveats += refusals(index)[:1]
    elif view.basis is Basis.BORROWED:
        caveats.append(f"Estimate: no unit reads this file, so it has the flags of {index.label(view.unit)}")
    caveats += (f"Estimate: {where_and_what(index, doubt)}" for doubt in view.doubts[:1])
    if view.file in index.build.outdated_files:
        caveats.append("These figures are from before the latest edit")
    return list(map(printable, caveats))

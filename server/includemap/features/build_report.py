"""The part of `doctor` about costs: which compiler was asked, why figures are estimates, and what would help."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from includemap.base.wording import count, printable
from includemap.index.snapshot import Index
from includemap.preprocess.doubts import DoubtKind
from includemap.queries.caveats import where_and_what

_MOST_UNKNOWN = 10
_GET_A_DATABASE = "For exact figures, configure with CMAKE_EXPORT_COMPILE_COMMANDS=ON, or build under Bear"
_REMEDIES = {
    DoubtKind.MISSING_HEADER: "Build once to generate missing headers, or install the libraries that hold them",
    DoubtKind.UNKNOWN_TEST: "A test is decided once its compiler has been asked and its configuration header exists",
    DoubtKind.UNKNOWN_INCLUDE: "Define the macro that names a header in the compile command",
}


def build_report(index: Index) -> dict[str, Any]:
    view, ledger = index.build, index.build.ledger
    reasons: Counter[tuple[DoubtKind, str]] = Counter()
    for doubt, units in ledger.doubts.items() if ledger else ():
        if doubt.kind is DoubtKind.UNKNOWN_FLAG:  # one line for all the units that have the flag
            reasons[doubt.kind, doubt.message()] += units
        elif doubt.kind is not DoubtKind.COMPILER:
            reasons[doubt.kind, where_and_what(index, doubt)] += units
    commonest = reasons.most_common(_MOST_UNKNOWN)
    remedies = [_GET_A_DATABASE] if ledger and ledger.is_rough else []
    remedies += (_REMEDIES[kind] for (kind, _), _ in commonest if kind in _REMEDIES)
    return {
        "compilers": list(map(printable, view.compilers)),
        "not_asked": [{"reason": printable(one.reason), "remedy": one.remedy} for one in view.refusals],
        "alternatives": list(map(index.label, index.survey.other_databases)),
        "units": ledger.units if ledger else 0,
        "weighed": ledger.weighed if ledger else 0,
        "estimates": (ledger.weighed if ledger.is_rough else ledger.estimates) if ledger else 0,
        "unknown": [{"what": what, "units": units} for (_, what), units in commonest],
        "remedies": list(dict.fromkeys(remedies)),
        "measured": {"units": len(view.times.units), "headers": len(view.times.headers)},
    }


def build_lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"compiler asked: {', '.join(report['compilers']) or 'none'}"
    yield from (f"{one['reason']}. {one['remedy']}" for one in report["not_asked"])
    yield f"{report['weighed']:,} of {count(report['units'], 'unit')} weighed, {report['estimates']:,} as estimates"
    yield from (f"  {one['what']}, in {count(one['units'], 'unit')}" for one in report["unknown"])
    yield from report["remedies"]
    units, headers = report["measured"].values()
    if units or headers:
        yield f"measured times for {count(units, 'unit')} and {count(headers, 'header')}"
    yield from (f"another build that can be chosen: {path}" for path in report["alternatives"])

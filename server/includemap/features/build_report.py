"""The doctor's word on the `build` view: which compiler was asked, what stayed unknown, and how to mend it."""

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
    doubts = (
        [one for one in ledger.doubts.most_common() if one[0].kind is not DoubtKind.COMPILER]
        if ledger
        else []
    )
    remedies = [_GET_A_DATABASE] if ledger and ledger.is_rough else []
    remedies += (_REMEDIES[doubt.kind] for doubt, _ in doubts[:_MOST_UNKNOWN] if doubt.kind in _REMEDIES)
    return {
        "compilers": list(map(printable, view.compilers)),
        "not_asked": [{"reason": printable(one.reason), "remedy": one.remedy} for one in view.refusals],
        "alternatives": list(map(index.label, index.survey.other_databases)),
        "units": ledger.units if ledger else 0,
        "weighed": ledger.weighed if ledger else 0,
        "estimates": (ledger.weighed if ledger.is_rough else ledger.estimates) if ledger else 0,
        "unknown": [
            {"what": where_and_what(index, doubt), "units": units} for doubt, units in doubts[:_MOST_UNKNOWN]
        ],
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

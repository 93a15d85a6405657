"""Reads the time spent in each header from the JSON of Clang's `-ftime-trace`."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_MICROSECONDS = 1e6


class Span(NamedTuple):
    """From entering a header to leaving it, in microseconds."""

    header: str  # as Clang spelt it
    start: float
    end: float


def spans_of(text: str) -> list[Span]:
    """None at all from a broken trace, since a part would pass for the whole."""
    try:
        return list(_spans(json.loads(text)["traceEvents"]))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return []


def inclusive_seconds(spans: Iterable[Span]) -> dict[str, float]:
    """A header that is entered again from within itself counts once for that time."""
    seconds: dict[str, float] = {}
    counted_to: dict[str, float] = {}
    for header, start, end in sorted(spans):
        start = max(start, counted_to.get(header, start))
        counted_to[header] = max(start, end)
        seconds[header] = seconds.get(header, 0) + max(0, end - start) / _MICROSECONDS
    return seconds


def _spans(events: Any) -> Iterator[Span]:
    # Before Clang 19 a span is one event with a duration. Since then it is two, and the second has no name.
    begun: dict[Any, list[Any]] = {}
    for event in events:
        if event.get("name") != "Source":
            continue
        if event["ph"] == "X":
            yield _span(event, event["ts"] + event["dur"])
        elif event["ph"] == "b":
            begun.setdefault(event.get("tid"), []).append(event)
        elif event["ph"] == "e":
            yield _span(begun[event.get("tid")].pop(), event["ts"])


def _span(event: Any, end: float) -> Span:
    header, start = event["args"]["detail"], event["ts"]
    if not isinstance(header, str) or not 0 <= float(end - start) < math.inf:
        raise ValueError("not a span")
    return Span(header, float(start), float(end))

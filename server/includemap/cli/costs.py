"""`includes`, `top` and `units`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import cache

from includemap.cli.arguments import costs_for, indexer_for, load_with, open_costs, required_file, validated
from includemap.cli.terminal import located, note, print_json, print_json_rows, print_lines, target_of, when
from includemap.cost.includes import include_size, is_lower_bound, line_cost, share_of
from includemap.cost.seconds import seconds_of, total_time
from includemap.cost.wording import (
    NO_DATABASE,
    NO_LINE_COUNTS,
    ambiguity_caveat,
    as_measured,
    build_caveats,
    import_sentence,
    not_found_caveat,
    reasons_by_kind,
    refusals,
    size_sentence,
)
from includemap.features.costliest import Costliest, as_json, costliest
from includemap.features.uses import used_words, uses_text
from includemap.index.build_view import Basis
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.messages import amount, count, duration, percent
from includemap.workspace.batch_costs import UnitFiles


def includes(arguments: Namespace) -> int:
    from includemap.workspace.name_store import with_names  # the other commands need no parser

    with open_costs(arguments) as batch_costs:
        file = required_file(batch_costs.index(), arguments, arguments.file)
        index = batch_costs.with_totals([file], times=True)
    index = with_names(index, [file])
    rows = index.inclusions(file) if file in index.graph.includes else []
    if arguments.format == "json":
        print_json({"includes": [_row_as_json(index, row) for row in rows]})
    else:
        print_lines(
            f"{row.line or '':>5}  {_row_as_text(index, row)}{when(row)}{_uses(index, row)}" for row in rows
        )
    if view := index.build.files.get(file):
        if view.basis is Basis.BORROWED:
            note(f"no unit reads {index.label(file)}, so it has the flags of {index.label(view.unit)}")
        note(*build_caveats(index))
    return 0


def _uses(index: Index, inclusion: Inclusion) -> str:
    return f". {text}" if (text := uses_text(index, inclusion)) else ""


def _row_as_json(index: Index, inclusion: Inclusion) -> dict[str, object]:
    return {
        "path": target_of(index, inclusion),
        "line": inclusion.line,
        "outcome": inclusion.resolution.outcome,
        "condition": str(inclusion.condition) if inclusion.condition else None,
        "at_least": is_lower_bound(index, inclusion.targets),
        "build": _build_as_json(index, inclusion),
        "uses": used_words(index, inclusion),
    }


def _build_as_json(index: Index, inclusion: Inclusion) -> dict[str, object] | None:
    cost, share, totals = line_cost(index, inclusion), share_of(index, inclusion), index.build.totals
    if not cost:
        return None
    return {
        "active": cost.active,
        "path": index.label(cost.targets[0]) if cost.targets else None,
        "pulls_in": cost.pulls_in._asdict(),
        "only_here": cost.only_here._asdict(),
        "saved": share.lines if share else None,
        "units": share.units if share else None,
        "estimate": cost.view.is_estimate or bool(totals and totals.is_estimate),
    } | ({"saved_seconds": share.seconds} if share and share.seconds else {})


def _row_as_text(index: Index, inclusion: Inclusion) -> str:
    name, cost = target_of(index, inclusion), line_cost(index, inclusion)
    if cost and cost.active is False:
        return f"{name}: not taken in this build"
    if sentence := import_sentence(index, inclusion):
        return f"{name}: {_lower_first(sentence)}"
    share, size = share_of(index, inclusion), include_size(index, inclusion, cost)
    if not size:
        return f"{name}: {'not found' if cost and cost.view.compiler else inclusion.resolution.outcome}"
    lead = f"costs the build {share.text()}; " if share and share.lines else ""
    return f"{name}: {lead}{_lower_first(size_sentence(size))}"


def _lower_first(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def top(arguments: Namespace) -> int:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.for_ranking(arguments.view)
    result, notes = costliest(index, arguments.view, arguments.limit), build_caveats(index)
    if arguments.format == "json":
        print_json(as_json(index, result))
    else:
        # The ranking can be far off without these headers, so this is said ahead of it.
        if not_found := not_found_caveat(index):
            print_lines([not_found, ""])
            notes.remove(not_found)
        print_lines(_top_as_text(index, result))
    note(*notes)
    return 0


def _top_as_text(index: Index, result: Costliest) -> Iterator[str]:
    def figures(saved: int, units: int) -> str:
        share = f"{percent(saved / result.total):>11} " if result.total else ""
        seconds = seconds_of(index, saved)
        return share + (f"{duration(seconds):>9} " if seconds else "") + f"{saved:>13,} {units:>7,}"

    def measured(header: str) -> str:
        time = index.build.times.headers.get(header)
        return f"  ({duration(time.seconds)} {as_measured(time)})" if time else ""

    heading = f"{'share':>11} " if result.total else ""
    heading += f"{'est. time':>9} " if seconds_of(index, 1) else ""
    heading += f"{result.measure + 's':>13} {'units':>7}"
    if built := total_time(index.build.times.units):
        yield f"Compiling {count(built.units, 'unit')} took {duration(built.seconds)}, {as_measured(built)}."
    units = count(result.units, "translation unit")
    if not (result.total or result.lines or result.headers):
        yield f"No include is known to cost the {units} anything."
        return
    if result.total:
        yield f"The build reads {amount(result.total, 'code line')} in {units}. It would read this much less without:"
    else:
        yield f"What {units} would stop reading without:"
    yield from ("", f"{heading}  include line")
    for inclusion, target, saved, savers in result.lines:
        name = (
            index.label(target)
            if index.root_of(target) or not inclusion.directive
            else inclusion.directive.written
        )
        yield f"{figures(saved, savers)}  {located(index.label(inclusion.includer), inclusion.line)} → {name}"
    yield from ("", f"{heading}  header")
    for file, saved, savers in result.headers:
        yield f"{figures(saved, savers)}  {index.label(file)}{measured(file)}"


def units(arguments: Namespace) -> int:
    indexer = indexer_for(arguments)
    # A database names its units, so no source need be indexed to find them.
    unscanned = None if arguments.files else indexer.load_without_scanning()
    databases = unscanned.workspace.databases if unscanned else ()
    if unscanned and databases and all(one.commands for one in databases):
        index = validated(unscanned, indexer.options)
    else:
        index = load_with(indexer)
    with costs_for(arguments, indexer, index) as batch_costs:
        files = [required_file(batch_costs.index(), arguments, name) for name in arguments.files]
        found = sorted(batch_costs.unit_files(files or None), key=lambda one: (-one.lines, one.files[0]))
        index = batch_costs.with_costs()
    _print_units(index, found, arguments.format)
    if not found:
        note("no unit reads that" if files else "there is no translation unit")
    if not batch_costs.has_build:
        basis = NO_DATABASE if index.scans else NO_LINE_COUNTS
        note(basis if found else "", *(ambiguity_caveat(index, file) for file in files))
    estimate_reasons = Counter(reason for one in found for reason in one.estimate_reasons)
    note(*refusals(index), *reasons_by_kind(index, estimate_reasons))
    return 0


def _print_units(index: Index, found: list[UnitFiles], form: str) -> None:
    label = cache(index.label)
    if form == "json":
        rows = (
            {
                "path": label(files[0]),
                "lines": lines,
                "files": list(map(label, files)),
                "estimate": is_estimate,
            }
            for files, lines, is_estimate, _ in found
        )
        print_json_rows("units", rows)
    elif found:
        sizes = "{:>11} {:>7}" if index.scans or index.workspace.databases else "{1:>7}"  # docs give no lines
        print_lines([sizes.format("lines", "files") + "  unit"])
        print_lines(
            sizes.format(f"{lines:,}", f"{len(files):,}")
            + f"  {label(files[0])}{'  (estimate)' if is_estimate else ''}"
            for files, lines, is_estimate, _ in found
        )

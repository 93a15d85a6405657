"""`includers` and `why`."""

import sys
from argparse import Namespace

from includemap.cli.arguments import find_file, load, open_costs, required_file
from includemap.cli.terminal import (
    UsageError,
    located,
    note,
    print_json,
    print_lines,
    progress_bar,
    target_of,
    when,
)
from includemap.cost.wording import ambiguity_caveat
from includemap.features import includers as who
from includemap.features import why as chains
from includemap.features.uses import Uses, uses_of
from includemap.features.why import Step, Why, named_among
from includemap.index.inclusion import Evidence
from includemap.index.snapshot import Index, inclusion_at
from includemap.vfs.messages import printable

_MOST_PARSED = 1000  # includers; what the others use is not known


def includers(arguments: Namespace) -> int:
    index, steps = (_includers_in_build if arguments.view == "build" else _includers_in_all)(arguments)
    is_wanted = not arguments.transitive and (arguments.format == "json" or sys.stdout.isatty())
    uses = _uses(index, steps) if is_wanted else {}
    if arguments.format == "json":
        rows = (
            {
                "path": index.label(one.file),
                "line": one.line,
                "uses": list(uses[one].words) if one in uses else None,
            }
            for one in steps
        )
        print_json({"includers": list(rows)})
    else:
        print_lines(
            located(index.label(one.file), one.line)
            + when(one.inclusion)
            + (f"  {uses[one].sentence()}" if one in uses else "")
            for one in steps
        )
    return 0


def _uses(index: Index, steps: list[Step]) -> dict[Step, Uses]:
    """What each includer takes. The text gives it only to a terminal, so that a pipe gets bare places."""
    from includemap.workspace.name_store import with_names

    with progress_bar() as progress:
        index = with_names(index, {one.file for one in steps[:_MOST_PARSED]}, progress)
    inclusions = (
        one.inclusion or inclusion_at(index, one.file, one.line or 0) for one in steps[:_MOST_PARSED]
    )
    return {step: uses for step, one in zip(steps, inclusions, strict=False) if (uses := uses_of(index, one))}


def _includers_in_all(arguments: Namespace) -> tuple[Index, list[Step]]:
    index = load(arguments)
    rows = []
    if not find_file(index, arguments, arguments.file):
        rows = who.external_includers(index, arguments.file, arguments.transitive)
    if not rows:
        file = required_file(index, arguments, arguments.file)
        if arguments.transitive:
            rows = [(one.file, one.inclusion) for one in who.dependents(index, file)]
        else:
            rows = [(one.includer, one) for one in who.includers(index, file)]
        note(ambiguity_caveat(index, file))
    return index, [Step(file, one, one.line if one else None) for file, one in rows]


def _includers_in_build(arguments: Namespace) -> tuple[Index, list[Step]]:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.index()
        file = find_file(index, arguments, arguments.file)
        graph = batch_costs.build_graph([file] if file else None)
    file = (
        file or named_among(graph.includes, arguments.file) or required_file(index, arguments, arguments.file)
    )
    rows = who.includers_in_build(graph, file, arguments.transitive)
    return index, [Step(includer, None, line or None) for includer, line in rows]


def why(arguments: Namespace) -> int:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.index()
        file = required_file(index, arguments, arguments.file)
        header = find_file(index, arguments, arguments.header)
        answer = None if arguments.view == "build" else _why_in_all(index, file, header, arguments.header)
        # Only the build view reaches into system headers.
        if not answer and (arguments.view == "build" or header not in index.graph.includes):
            index = batch_costs.with_costs([file])
            header = header or named_among(dict(chains.reached_headers(index, file, True)), arguments.header)
            answer = chains.why_in_build(index, file, header) if header else None
    if not (answer or header or who.external_includers(index, arguments.header, False)):
        raise UsageError(
            f"{printable(arguments.header)}: no such file in the workspace, its docs or what {index.label(file)} reads"
        )
    _print_why(index, answer or Why([], []), arguments.format)
    if not answer:
        note(f"no chain from {index.label(file)} to {index.label(header or arguments.header)}")
        note(ambiguity_caveat(index, header) if header and arguments.view == "all" else "")
    return 0 if answer else 1


def _why_in_all(index: Index, file: str, header: str | None, name: str) -> Why | None:
    return chains.why(index, file, header) if header else chains.why_spelled(index, file, name.strip("<>"))


def _print_why(index: Index, answer: Why, form: str) -> None:
    chain, entries = answer
    if form == "json":
        print_json(
            {
                "chain": [{"path": index.label(step.file), "line": step.line} for step in chain],
                "entries": [{"path": target_of(index, one), "line": one.line} for one in entries],
            }
        )
        return
    for at, step in enumerate(chain):
        is_gap = (
            step is not chain[-1] and not step.inclusion and chains.evidence_of(index, step) is Evidence.DOCS
        )
        gap = "  (through files that the docs do not show)" if is_gap else ""
        print_lines(
            [f"{'  → ' if at else ''}{located(index.label(step.file), step.line)}{when(step.inclusion)}{gap}"]
        )
    if lines := [str(one.line) for one in entries if one.line]:
        print_lines([f"Lines of {index.label(chain[0].file)} that lead there: {', '.join(lines)}"])

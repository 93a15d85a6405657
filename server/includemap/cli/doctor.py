"""`doctor` and `diff`: the commands that say whether the inputs are found and current."""

from argparse import Namespace

from includemap.cli.arguments import load, open_costs
from includemap.cli.terminal import UsageError, note, print_json, print_lines
from includemap.features.diff import diff_doc_sets, diff_with_sources
from includemap.features.doctor import as_text, examine
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.vfs.messages import count, printable


def _docs(arguments: Namespace, path: str, scope: Scope) -> Index:
    index = load(arguments, [path], scope)
    if not index.docs.sets:
        raise UsageError(f"{printable(path)}: nothing to compare")
    return index


def diff(arguments: Namespace) -> int:
    if arguments.new:
        result = diff_doc_sets(
            *(_docs(arguments, path, Scope.DOCS) for path in (arguments.old, arguments.new))
        )
    else:
        result = diff_with_sources(_docs(arguments, arguments.old, Scope.ALL))
    if result.not_compared:
        note(
            f"the docs have no complete list of includes for {count(result.not_compared, 'file')}, so changes may be unseen"
        )
    if arguments.format == "json":
        print_json(
            {
                "added": [{"from": includer, "to": target} for includer, target in result.added],
                "removed": [{"from": includer, "to": target} for includer, target in result.removed],
                "new_cycles": result.new_cycles,
            }
        )
    else:
        lines = [f"+ {includer} -> {target}" for includer, target in result.added]
        lines += [f"- {includer} -> {target}" for includer, target in result.removed]
        lines += [f"new cycle: {' -> '.join(cycle)}" for cycle in result.new_cycles]
        print_lines(lines or ["No change that the evidence proves."])
    return 0


def doctor(arguments: Namespace) -> int:
    with open_costs(arguments, quiet=True) as batch_costs:
        report = examine(batch_costs.with_totals(times=True))
    if arguments.format == "json":
        print_json(report)
    else:
        print_lines(as_text(report).split("\n"))
    return 0

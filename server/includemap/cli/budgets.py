"""The `budgets` command."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from includemap.cli.arguments import open_costs, required_file, sole_writer
from includemap.cli.terminal import UsageError, note, print_json, print_lines
from includemap.config.settings import SETTINGS_NAME, Root, parse_settings
from includemap.config.toml_table import SettingsError
from includemap.cost.budgets import has_all_sources
from includemap.refactor import journal, writer
from includemap.refactor.budgets import Limit, limits_for, with_limits
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.messages import count


def budgets(arguments: Namespace) -> int:
    with open_costs(arguments) as batch_costs:
        index = batch_costs.with_costs()
        root = index.roots[0]
        if not has_all_sources(index, root):
            raise UsageError(
                "budgets need all the sources. Run this in a full checkout, with no --evidence docs"
            )
        graph = batch_costs.budget_graph(root)
        headers = [required_file(index, arguments, name) for name in arguments.headers]
        for header in headers:
            if header not in graph:
                raise UsageError(
                    f"{index.label(header)} is vendored, ignored or outside, so it can have no budget"
                )
        rows = limits_for(DISK, root, graph, headers, arguments.headroom, arguments.loosen)
    changed = [one for one in rows if one.new != one.old]
    if arguments.write and changed:
        _write(arguments, root, changed)
    if arguments.format == "json":
        print_json({"budgets": list(map(_as_json, rows)), "written": bool(arguments.write and changed)})
    else:
        print_lines(_as_text(rows))
    if changed:
        number = count(len(changed), "budget")
        note(
            f"wrote {number} to {SETTINGS_NAME}"
            if arguments.write
            else f"--write sets {number} in {SETTINGS_NAME}"
        )
    if over := sum(one.is_broken and one.figure is not None for one in rows):
        note(
            f"{count(over, 'budget')} exceeded, and left as set. `includemap check` says where, and --loosen raises them"
        )
    return int(any(one.is_broken for one in rows))


def _write(arguments: Namespace, root: Root, changed: Sequence[Limit]) -> None:
    path, refusal = root.settings_path, "no budget was written"
    try:
        with sole_writer(arguments, refusal):
            old = DISK.read(path, limits.SETTINGS_BYTES) if DISK.is_file(path) else None
            if parse_settings(old or "").budgets != root.settings.budgets:
                raise writer.WriteError(journal.CHANGED, [path])
            writer.write(root.path, {path: (old, with_limits(old or "", changed))})
    except (SettingsError, UnreadableError) as error:
        raise UsageError(f"{refusal}. {SETTINGS_NAME}: {error}") from error


def _as_json(limit: Limit) -> dict[str, object]:
    header, measure, figure, old, new = limit
    return {"path": header or None, "measure": measure, "figure": figure, "budget": old, "new_budget": new}


def _as_text(rows: Sequence[Limit]) -> Iterator[str]:
    def cell(number: int | None) -> str:
        return f"{'' if number is None else format(number, ','):>13}"

    yield f"{'today':>13}{'budget':>13}{'new budget':>13}  {'of':<17} header"
    for one in rows:
        remark = "  (no such file)" if one.figure is None else "  (over)" if one.is_broken else ""
        figures = "".join(map(cell, (one.figure, one.old, None if one.new == one.old else one.new)))
        yield f"{figures}  {one.measure:<17} {one.header}".rstrip() + remark

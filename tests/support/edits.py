"""Applies the edits that the product offers, as an editor would."""

from includemap.checks.runner import check_file, fixes_for
from includemap.workspace.renames import read_and_plan_rename
from support.projects import load


def moved(moves, path):
    old = next((old for old in moves if f"{path}/".startswith(f"{old}/")), None)
    return moves[old] + path[len(old) :] if old else path


def edited(text, line, start, end_line, end, new):
    lines = text.split("\n")
    return "\n".join(
        [*lines[: line - 1], lines[line - 1][:start] + new + lines[end_line - 1][end:], *lines[end_line:]]
    )


def move(root, moves):
    """Gives the warnings."""
    plan = read_and_plan_rename(
        load(root), {f"{root}/{old}": f"{root}/{new}" for old, new in moves.items()}, {}
    )
    for file, line, start, end, _, new in sorted(plan.rewrites, reverse=True):
        (root / file).write_text(edited((root / file).read_text(), line, start, line, end, new.written))
    for old, new in moves.items():
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        (root / old).rename(root / new)
    return plan.warnings


def each_fix(root, name, index=None):
    """Yields each finding and fix while that fix alone is applied."""
    index, path = index or load(root), root / name
    text = path.read_text()
    for finding in check_file(index, str(path)):
        for fix in fixes_for(index, finding, text):
            path.write_text(edited(text, *fix.edit))
            yield finding, fix
    path.write_text(text)

"""Results go to standard output; progress and problems go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from includemap.base.progress import Progress, no_progress
from includemap.base.wording import printable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_json_rows(key: str, rows: Iterable[object]) -> None:
    """An object with one long list. A row to a line is many times quicker to write than indented JSON."""
    sys.stdout.write(f"{{{json.dumps(key)}: [")
    sys.stdout.writelines(f"{',' if at else ''}\n  {json.dumps(row)}" for at, row in enumerate(rows))
    sys.stdout.write("\n]}\n")


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def note(message: str) -> None:
    print(f"includemap: {printable(message)}", file=sys.stderr)


def located(path: str, line: int | None) -> str:
    return path if line is None else f"{path}:{line}"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total or None
        )

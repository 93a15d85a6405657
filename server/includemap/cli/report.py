"""The `report` command."""

import os
from argparse import Namespace
from datetime import date
from pathlib import Path

from includemap import __version__
from includemap.checks.selection import Selection
from includemap.cli.arguments import open_costs
from includemap.cli.check import findings_in
from includemap.cli.terminal import UsageError, note, print_exactly
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.report.contents import contents_of
from includemap.report.page import as_page
from includemap.vfs.file_kinds import is_source
from includemap.vfs.git import GitError
from includemap.vfs.history import History, HistoryReader
from includemap.vfs.messages import printable
from includemap.vfs.paths import name_of


def report(arguments: Namespace) -> int:
    _require_usable(arguments.output)
    with open_costs(arguments) as batch_costs:
        batch_costs.check_budgets()
        index = batch_costs.for_ranking("build")
    findings = findings_in(index, lambda file: True, Selection())
    page = as_page(contents_of(index, batch_costs, _history(index), findings, _origin(index)))
    if arguments.output == "-":
        print_exactly(page)
    else:
        Path(arguments.output).write_bytes(page.encode())
        note(f"wrote {arguments.output}; open it in a browser")
    return 0


def _require_usable(path: str) -> None:
    """Refuses before the long work. A source is most likely there by mistake, as in `-o src/*.cpp`."""
    if os.path.isdir(path) or not os.path.basename(path) or (is_source(path) and os.path.exists(path)):
        raise UsageError(f"-o {printable(path)}: give the report a file of its own, such as report.html")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise UsageError(f"-o {printable(path)}: no such folder; create it first")


def _history(index: Index) -> History | str:
    """Or the reason why there is none."""
    if index.workspace.scope is Scope.DOCS or not index.scans:
        return "The history is that of the sources, and none were read"
    root = index.roots[0].path
    try:
        return HistoryReader(root).read()
    except GitError as error:
        return printable(str(error).replace(root, name_of(root)))  # the page is read on other machines


def _origin(index: Index) -> str:
    databases = ", ".join(index.label(one.path) for one in index.workspace.databases)
    sources = f" from {databases}" if databases else ""
    compilers = f", with {printable(', '.join(index.build.compilers))}" if index.build.compilers else ""
    return f"Made on {date.today()} by includemap {__version__}{sources}{compilers}"

"""Finds the budgets that are not kept, and the include lines that broke them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from includemap.config.budgets import Budget, IncludeLine, Measure, Overrun
from includemap.config.settings import Root
from includemap.cost.budget_graph import BudgetGraph
from includemap.cost.evaluation import Steps
from includemap.cpp.scanner import scan_file
from includemap.index.inputs import Scope
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import FileSource
from includemap.vfs.git import GitError
from includemap.vfs.paths import is_under
from includemap.vfs.repository import Checkout, Differences, Repository

_MOST_CAUSES = 10  # more lines than this are the growth of the project, and not a line to mend


def has_all_sources(index: Index, root: Root) -> bool:
    """False for a sparse checkout, and where only docs are read."""
    workspace = index.workspace
    left_out = (is_source(file) and is_under(file, root.path) for file in workspace.ownership.sparse_files)
    return workspace.scope is not Scope.DOCS and not any(left_out)


def file_of(disk: FileSource, root: Root, budget: Budget) -> str:
    """Empty for the whole build."""
    return budget.header and root.absolute(disk, budget.header.replace("\\", "/"))


class BudgetChecker:
    """Keeps each root's graph between calls. With no budgets it does nothing."""

    def __init__(self, disk: FileSource, code_lines: Callable[[str], int]) -> None:
        self.overruns: tuple[Overrun, ...] = ()
        self._disk = disk
        self._code_lines = code_lines
        self._graphs: dict[str, BudgetGraph] = {}

    def graph(self, index: Index, root: Root) -> BudgetGraph:
        """Call its `follow` before reading it."""
        known = self._graphs.get(root.path)
        if not known or known.workspace is not index.workspace:
            known = self._graphs[root.path] = BudgetGraph(index, root, self._disk, self._code_lines)
        return known

    def check(self, index: Index) -> Steps:
        """Updates `overruns`."""
        overruns = []
        for root in index.roots:
            budgets = root.settings.budgets
            if budgets and not has_all_sources(index, root):
                overruns.append(Overrun(root.path, budgets[0], None))
            elif budgets:
                yield from (graph := self.graph(index, root)).follow(index)
                suspects = _Suspects(index, root, graph, self._disk)
                for done, budget in enumerate(budgets):
                    overruns += _overrun(root, budget, file_of(self._disk, root, budget), graph, suspects)
                    yield done, len(budgets)
        self.overruns = tuple(overruns)


class _Suspects:
    """The include lines that may be newer than the budgets. git is asked only once a budget is broken."""

    def __init__(self, index: Index, root: Root, graph: BudgetGraph, disk: FileSource) -> None:
        self._index = index
        self._root = root
        self._graph = graph
        self._disk = disk

    def groups(self, header: str) -> Iterator[list[IncludeLine]]:
        """The likeliest first."""
        if self._uncommitted:
            yield self._since_head
            yield self._since_budgets
        else:
            yield self._lines_of(filter(self._is_newer_than_budgets, self._graph.includes))
        # A budget that was only just written may never have been kept, and then no line is newer.
        settings, known = self._root.settings_path, self._uncommitted
        if not known or settings in known.blobs or settings not in known.tracked:
            yield self._lines_of({header} & self._graph.includes.keys())

    @cached_property
    def _repository(self) -> Repository:
        return Repository.around(self._root.path)

    @cached_property
    def _uncommitted(self) -> Differences | None:
        """None if git does not know the project."""
        with suppress(GitError):
            differences = self._repository.differences(self._repository.commit("HEAD"))
            if not differences.files().isdisjoint(self._graph.includes):
                return differences
        return None

    @cached_property
    def _since_head(self) -> list[IncludeLine]:
        return self._added(self._uncommitted) if self._uncommitted else []

    @cached_property
    def _since_budgets(self) -> list[IncludeLine]:
        with suppress(GitError):
            if commit := self._repository.last_change(self._root.settings_path):
                return self._added(self._repository.differences(commit))
        return []

    def _added(self, since: Differences) -> list[IncludeLine]:
        files, revision = self._graph.includes.keys(), Checkout(self._disk, since.blobs)
        added = self._lines_of(files - since.tracked)
        for file in files & since.tracked & {*since.blobs, *self._index.inputs.buffers}:
            old = {request.spelling for request in scan_file(revision, file)[0].requests()}
            added += (line for line in self._lines_of([file]) if line.spelling not in old)
        return added

    def _is_newer_than_budgets(self, file: str) -> bool:
        buffer = self._index.inputs.buffers.get(file)
        if buffer and buffer.requests() != scan_file(self._disk, file)[0].requests():
            return True
        own, settings = self._disk.stamp(file), self._disk.stamp(self._root.settings_path)
        return bool(own and settings and own.modified > settings.modified)

    def _lines_of(self, files: Iterable[str]) -> list[IncludeLine]:
        """Only those that can show a finding, so that a silenced line hides no broken budget."""
        index = self._index
        return [
            IncludeLine(file, one.spelling)
            for file in files
            if is_maintained(index, file)
            for one in index.scans[file].directives()
            if one.spelling in self._graph.includes[file]
            and not index.scans[file].suppresses(one.line, "over-budget")
        ]


def _overrun(
    root: Root, budget: Budget, header: str, graph: BudgetGraph, suspects: _Suspects
) -> Iterator[Overrun]:
    if header and header not in graph:
        yield Overrun(root.path, budget, None)
    elif (figure := graph.figure(budget.measure, header)) > budget.limit:
        causes = (_causes(graph, budget, header, group) for group in suspects.groups(header))
        yield Overrun(root.path, budget, figure, next(filter(None, causes), ()))


def _causes(
    graph: BudgetGraph, budget: Budget, header: str, suspects: list[IncludeLine]
) -> tuple[IncludeLine, ...]:
    """Takes all the suspects out, and puts back as many as fit, the lightest first. The rest are the causes."""

    def is_kept(without: Iterable[IncludeLine]) -> bool:
        return graph.figure(budget.measure, header, set(without)) <= budget.limit

    lines = sorted(graph.may_affect(budget.measure, header, set(suspects)))
    if not lines or not is_kept(lines):
        return ()
    if budget.measure is Measure.DEPENDENTS:
        lines.sort(key=lambda line: graph.figure(Measure.DEPENDENTS, line.file))
    else:
        lines.sort(key=graph.lines_behind)
    causes: list[IncludeLine] = []
    while len(causes) <= _MOST_CAUSES:
        if causes and is_kept(causes):
            return tuple(causes)
        last = bisect_left(range(len(lines)), True, key=lambda at: not is_kept([*causes, *lines[at + 1 :]]))
        causes.append(lines[last])
        del lines[: last + 1]
    return ()

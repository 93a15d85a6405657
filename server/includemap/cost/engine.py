"""The cost engine: keeps the `build` view of a changing index. Long work comes in steps, so a caller can pause it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from includemap.build.command import CompileCommand
from includemap.build.trust import Trust
from includemap.cost.budgets import BudgetChecker
from includemap.cost.evaluation import (
    AllViewEvaluation,
    BuildEvaluation,
    Steps,
    commands_of,
    unity_members,
)
from includemap.cost.seconds import TimeStore
from includemap.cost.unit_store import UnitStore
from includemap.index.build_costs import BuildCosts
from includemap.index.build_view import BuildView, FileView
from includemap.index.inputs import ComputedTargets
from includemap.index.snapshot import Index
from includemap.vfs.changes import Changes
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import FileSource
from includemap.vfs.messages import Progress, no_progress
from includemap.vfs.paths import is_under

_MOST_FILES = 30  # whose views are kept
_SAVE_SECONDS = 300  # between writes of the cache, while the editor runs


def needs_all_view(index: Index, view: str) -> bool:
    """Whether a ranking must use the `all` view: it was asked for, or there are only docs."""
    return view == "all" or not index.workspace.sources()


class CostEngine:
    """Not thread-safe. Other threads read the immutable result of `view`."""

    def __init__(self, index: Index, trust: Trust, is_live: bool, disk: FileSource = DISK) -> None:
        self.trust = trust
        self.index = index
        self.store = UnitStore(disk, trust, repr(("units", trust.roots, index.workspace.scope)))
        self.all_view = AllViewEvaluation(self.store)
        self.budgets = BudgetChecker(disk, self.store.code_lines)
        self._is_live = is_live
        self._times = TimeStore(disk)
        self._files: dict[str, FileView] = {}
        self._outdated: set[str] = set()
        self._totals: BuildCosts | None = None
        self._next_save = 0.0
        self.needs_summing = True
        self.build = self._build_of(commands_of(index, every_configuration=False))

    def _build_of(self, commands: Sequence[CompileCommand]) -> BuildEvaluation | None:
        return BuildEvaluation(self.store, commands, self._is_live) if commands else None

    def follow(self, index: Index, texts: Mapping[str, str], changes: Changes) -> bool:
        """Moves to a newer index. Returns whether any figure may have changed."""
        old, self.index = self.index, index
        changed = self.store.renew(changes) | self.store.set_texts(texts)
        if index.workspace is not old.workspace:
            commands = commands_of(index, every_configuration=False)
            if commands != (self.build.commands if self.build else []):
                self.store.forget_toolchains()
                self.build, changed = self._build_of(commands), True
        changed |= index.whole != old.whole or index.workspace.rules is not old.workspace.rules
        changed |= index.graph.edges is not old.graph.edges or index.graph.units is not old.graph.units
        if changed:
            self._outdated, self.needs_summing = set(self._files), True
        return changed

    def compute_files(self, files: Iterable[str]) -> None:
        """Computes the costs of these files' includes, for the next `view`."""
        for file in filter(self.index.scans.__contains__, files):
            known = self._files.pop(file, None)
            if not known or file in self._outdated:
                known = self._evaluation_for(file).file_view(self.index, file)
            self._files[file] = known
            self._outdated.discard(file)
        for file in list(self._files)[:-_MOST_FILES]:
            del self._files[file]

    def _evaluation_for(self, file: str) -> BuildEvaluation | AllViewEvaluation:
        """One root of a workspace may have a database where another has none."""
        root = self.index.root_of(file)
        # The units of a unity build may all lie outside the root, in the build folder.
        units = chain(
            (one.unit for one in self.build.commands) if self.build else (), unity_members(self.index)
        )
        if self.build and (not root or any(is_under(one, root.path) for one in units)):
            return self.build
        return self.all_view

    def sum_totals(self) -> Steps:
        """Sums the costs of all units. Do not resume it after `follow` has found a change."""
        index, evaluation = self.index, self.build or self.all_view
        units = len(self.build.commands if self.build else index.graph.units)
        totals = BuildCosts(units, is_all_view=not self.build, scans=index.scans)
        if index.scans:
            yield from evaluation.add_units(index, totals)
        self._totals, self.needs_summing = totals, False
        # More units are known now, and they may take other includes.
        self._outdated.update(file for file, view in self._files.items() if not view.is_complete)

    def with_all_view_totals(self, progress: Progress) -> Index:
        """The index with totals of every source and every branch, whether or not there is a database."""
        index, evaluation = (
            self.index,
            AllViewEvaluation(self.store, self.build.commands if self.build else ()),
        )
        totals = BuildCosts(len(index.graph.units), True, index.scans, not index.workspace.sources())
        for done, total in evaluation.add_units(index, totals):
            progress("Computing costs", done, total)
        return index.with_build(replace(self.view(), summed=totals, is_summing=False))

    def read_times(self) -> Steps:
        def last_change(command: CompileCommand) -> int:
            unit = self.store.cached(command)
            return max(map(self.store.modified, unit.files if unit else [command.unit]))

        def last_change_in_all_view(unit: str) -> int:
            return max(map(self.store.modified, self.index.graph.pulls_in([unit])))

        if self.build:
            return self._times.read(self.build.commands, last_change)
        return self._times.read_without_commands(self.index.graph.units, last_change_in_all_view)

    def whole_build(self) -> Steps:
        """Brings the budgets, the totals and the measured times up to date, and writes the cache now and then."""
        yield from self.budgets.check(self.index)
        if was_needed := self.needs_summing:
            yield from self.sum_totals()
        yield from self.read_times()
        if was_needed and time.monotonic() >= self._next_save:
            self.store.save()
            self._next_save = time.monotonic() + _SAVE_SECONDS

    def computed_targets(self, progress: Progress = no_progress) -> ComputedTargets:
        return self.build.computed_targets(self.index, progress) if self.build else {}

    def view(self) -> BuildView:
        toolchains = self.store.toolchains_used()
        refusals = {*self.store.toolchains.refusals(), *filter(None, (one.refusal for one in toolchains))}
        return BuildView(
            files=dict(self._files),
            summed=self._totals,
            times=self._times.times,
            compilers=tuple(sorted({one.name for one in toolchains if not one.refusal})),
            refusals=tuple(sorted(refusals)),
            overruns=self.budgets.overruns,
            outdated_files=frozenset(self._outdated),
            is_summing=self.needs_summing,
        )

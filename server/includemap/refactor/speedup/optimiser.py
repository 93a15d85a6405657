"""Plans the steps, has each proven, measures them, and keeps those that pay."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median_low

from includemap.build.command import Language
from includemap.build.stored_times import store_unit_times
from includemap.refactor.job import Job
from includemap.refactor.patch import diff
from includemap.refactor.speedup import advice
from includemap.refactor.speedup.batching import Batcher
from includemap.refactor.speedup.discovery import find_project
from includemap.refactor.speedup.outcome import Figures, SpeedupOutcome, Step, StepKind
from includemap.refactor.speedup.plan import Batch, Plan, Precompiled, Unit
from includemap.refactor.speedup.precompiling import HeaderChooser
from includemap.refactor.speedup.project import BuildError, Measured, Project, Seconds
from includemap.refactor.speedup.prover import Prover
from includemap.refactor.speedup.sources import Sources
from includemap.refactor.verifier.build_reader import BuildReader
from includemap.refactor.verifier.comparer import Comparer
from includemap.refactor.verifier.halt import CannotRunError, HaltedError
from includemap.refactor.verifier.private_copy import why_unsupported
from includemap.vfs.disk import real_path
from includemap.vfs.messages import some
from includemap.vfs.paths import is_under

_LEAST_SAVING = 0.1  # of its targets' time; one build's time varies by about as much


def speed_up(job: Job, targets: Sequence[str] = ()) -> SpeedupOutcome:
    """Gives what was proven, also if the job is halted. Raises CannotRunError."""
    outcome = SpeedupOutcome()
    try:
        with tempfile.TemporaryDirectory(prefix="includemap-", ignore_cleanup_errors=True) as folder:
            _Optimiser(find_project(job, real_path(folder)), targets, outcome).run()
    except HaltedError:
        outcome.is_complete = False
    except OSError as error:
        raise CannotRunError(f"The private copy could not be made: {error}") from error
    return outcome


class _Optimiser:
    """The constructor builds the project as it is. `outcome` is valid after each stage, so a run can be stopped."""

    def __init__(self, project: Project, targets: Sequence[str], outcome: SpeedupOutcome) -> None:
        job = project.job
        self._project = project
        self._chosen = targets
        self._outcome = outcome
        self._copied = time.time_ns()
        self._before = self._first_build()
        self._units: dict[str, list[Unit]] = defaultdict(list)
        for unit in self._before.units:
            self._units[unit.target] += [unit] if not targets or unit.target in targets else []
        self._reader = BuildReader(job.index, project.commands)
        self._sources = Sources(self._reader, project.is_own)
        self._comparer = Comparer(self._reader, project.folder, job.jobs, job.halt, job.progress)
        self._batcher = Batcher(project, self._sources, self._comparer, self._before.units)
        self._unfit: dict[Unit, str] = {}
        self._prover = Prover(project, self._comparer, self._batcher, self._before, targets)
        self._notes = self._prover.notes
        self._edited = ""

    def _first_build(self) -> Measured:
        project, doing = self._project, "configure"
        try:
            names = sorted({unit.target for unit in project.configure(Plan())})
            if unknown := [name for name in self._chosen if name not in names]:
                raise CannotRunError(
                    f"There is no target {unknown[0]} that compiles. There are {some(names, 20)}"
                )
            doing = "build"
            measured = project.build("Building the project as it is", self._chosen)
        except BuildError as error:
            raise CannotRunError(
                f"The project does not {doing}: {project.first_error(error.output)}"
            ) from error
        if not measured.units:
            raise CannotRunError("The build compiles nothing. Name the targets to build")
        return measured

    def run(self) -> None:
        outcome = self._outcome
        outcome.before = outcome.with_pch = Figures(self._before.total, None, self._before.targets)
        self._store(self._before)
        self._publish(Plan())
        steps = self._read_sources()
        batched = self._unity_candidates()
        wanted = {name for step in steps for name in step.targets} | {unit.target for unit in batched}
        if not wanted:
            self._publish(Plan())
            return
        self._edited = self._typical_source(wanted)
        outcome.edited = self._project.as_users(self._edited)
        outcome.before = outcome.with_pch = outcome.before._replace(edit=self._time_edit())
        self._compile_originals(wanted)
        plan = self._precompile([fit for step in steps if (fit := self._without_unfit(step))])
        self._unify(plan, batched)

    def _read_sources(self) -> list[Precompiled]:
        project, units = self._project, [unit for own in self._units.values() for unit in own]
        for done, unit in enumerate(units):
            project.job.halt.check()
            project.job.progress("Reading the sources", done, len(units))
            if reason := self._why_unfit(unit):
                self._unfit[unit] = reason
        if units and all(unit in self._unfit for unit in units):
            self._notes.append(f"No unit can be changed: {self._unfit[units[0]]}")
        chooser = HeaderChooser(project, self._sources, self._unfit)
        steps = chooser.steps({name: own for name, own in self._units.items() if own})
        self._notes += (f"{name} gets no precompiled header: {why}" for name, why in chooser.refusals.items())
        return steps

    def _why_unfit(self, unit: Unit) -> str:
        if unit.language not in (Language.C, Language.CXX):
            return "it is neither C nor C++"
        if unit.source != unit.command.unit:
            return "it is in a unity build already"
        if not self._project.can_name(unit.source):
            return "it is not the project's own, or its path has unusual characters"
        if reason := why_unsupported(unit.command, self._reader):
            return reason
        self._sources.files(unit)  # while the build folder is as it was
        return ""

    def _unity_candidates(self) -> list[Unit]:
        if not self._project.has_unity or any(one.source != one.command.unit for one in self._project.units):
            return []
        fit = {name: [one for one in units if one not in self._unfit] for name, units in self._units.items()}
        return [unit for name, units in self._units.items() if len(fit[name]) > 1 for unit in units]

    def _typical_source(self, targets: set[str]) -> str:
        """That of median cost in the costliest target."""
        target = max(sorted(targets), key=lambda name: self._before.targets[name])
        own = [one for one in self._units[target] if is_under(one.source, self._project.copy)]
        return median_low((self._before.units[one], one.source) for one in own)[1] if own else ""

    def _time_edit(self) -> Seconds | None:
        if not self._edited:
            return None
        try:
            return self._project.build("Timing an edit", self._chosen, self._edited).total
        except BuildError:
            return None

    def _compile_originals(self, targets: set[str]) -> None:
        groups = [[one for one in self._units[name] if one not in self._unfit] for name in sorted(targets)]
        self._comparer.compile_originals(
            {one.compilation: self._sources.own_files(one) for one in units} for units in groups
        )
        for unit in (one for units in groups for one in units if not self._comparer.code_of(one.compilation)):
            self._unfit[unit] = "it does not compile at -O0, where the code is compared"

    def _without_unfit(self, step: Precompiled) -> Precompiled | None:
        units = (one for name in step.targets for one in self._units[name] if one.source in step.sources)
        return self._prover.leaving_out(
            step, {one.source: self._unfit[one] for one in units if one in self._unfit}
        )

    def _precompile(self, steps: list[Precompiled]) -> Plan:
        trial = self._prover.settle(Plan(tuple(steps)), is_unity=False)
        if not trial:
            self._publish(Plan())
            return Plan()
        kept = []
        for step in trial.plan.precompiled:
            # A target whose settings differ from the first one's was built as before.
            users = [
                one
                for one in trial.measured.units
                if one.target in step.targets and self._prover.is_changed(one)
            ]
            targets = tuple(name for name in step.targets if any(one.target == name for one in users))
            if targets and self._pays(targets, self._before.targets, trial.measured, "A precompiled header"):
                read = {one.source for one in users}
                kept.append(
                    replace(step, targets=targets, sources=tuple(filter(read.__contains__, step.sources)))
                )
        plan = Plan(tuple(kept))
        if plan and self._outcome.before:
            changed = {name for step in kept for name in step.targets}
            self._outcome.with_pch = self._figures(self._outcome.before, trial.measured, changed)
            self._store(trial.measured)
        self._publish(plan)
        if plan and self._outcome.with_pch and self._edits(changed):
            self._outcome.with_pch = self._outcome.with_pch._replace(edit=self._time_edit())
        return plan

    def _unify(self, plain: Plan, candidates: list[Unit]) -> None:
        self._project.job.progress("Choosing the batches", 0, 0)
        batches = self._batcher.batches(candidates, self._unfit)
        if self._batcher.excluded and not batches:
            source, why = next(iter(self._batcher.excluded.items()))
            self._notes.append(f"No sources can share a unit. {source} cannot, since {why}")
        trial = (
            self._prover.settle(self._prover.with_batches(plain, batches), is_unity=True) if batches else None
        )
        if not trial or not (base := self._outcome.with_pch):
            self._publish(plain)
            return
        # CMake keeps some sources out of their batch.
        merged = {
            source
            for one in trial.measured.units
            if one.source != one.command.unit
            for source in one.compilation.sources
        }
        batches = [
            one._replace(sources=tuple(filter(merged.__contains__, one.sources)))
            for one in trial.plan.batches
        ]
        batches = [one for one in batches if len(one.sources) > 1]
        kept: list[Batch] = []
        changed: set[str] = set()
        for targets in _linked(
            [*(one.targets for one in batches), *(one.targets for one in plain.precompiled)]
        ):
            own = [one for one in batches if one.targets[0] in targets]
            if own and self._pays(targets, base.targets, trial.measured, "A unity build"):
                kept += own
                changed.update(targets)
        steps = (
            replace(one, in_unity=one.in_unity or one.targets[0] not in changed)
            for one in trial.plan.precompiled
        )
        if kept:
            self._outcome.with_unity = self._figures(base, trial.measured, changed)
        self._publish(Plan(tuple(steps), tuple(kept)))
        if self._outcome.with_unity and self._edits(changed):
            self._outcome.with_unity = self._outcome.with_unity._replace(edit=self._time_edit())

    def _pays(self, targets: Sequence[str], before: Mapping[str, float], after: Measured, what: str) -> bool:
        old, new = (sum(one.get(name, 0) for name in targets) for one in (before, after.targets))
        pays = new <= (1 - _LEAST_SAVING) * old
        if not pays:
            self._notes.append(
                f"{what} does not pay for {some(list(targets))}: {new:.1f} s against {old:.1f} s"
            )
        return pays

    def _figures(self, base: Figures, measured: Measured, changed: set[str]) -> Figures:
        """The other targets keep their earlier times, since a dropped step may have slowed them in this build."""
        targets = {
            name: measured.targets.get(name, 0) if name in changed else old
            for name, old in base.targets.items()
        }
        cpu = base.clean.cpu - sum(base.targets.values()) + sum(targets.values())
        wall = measured.total.wall * cpu / max(measured.total.cpu, 0.01)
        return Figures(Seconds(cpu, wall), None if self._edits(changed) else base.edit, targets)

    def _edits(self, targets: set[str]) -> bool:
        """Whether the timed edit is in one of them."""
        return any((name, self._edited) in self._prover.originals for name in targets)

    def _store(self, measured: Measured) -> None:
        as_users = self._project.as_users
        times = [
            (one.command._replace(unit=as_users(one.command.unit)), took)
            for one, took in measured.units.items()
        ]
        store_unit_times(times, self._copied)

    def _publish(self, plan: Plan) -> None:
        project, outcome = self._project, self._outcome
        outcome.steps = list(self._steps(plan))
        outcome.texts, outcome.patch = {}, ""
        for path, text in sorted(project.patch(plan).items()) if plan else ():
            if text != (old := project.original(path)):
                outcome.texts[project.as_users(path)] = old, text
                outcome.patch += diff(path[len(project.copy) + 1 :], project.originals[path], text)
        read = {**self._reader.originals, **project.originals}
        top = project.copy if project.is_copied else project.root
        outcome.basis = {
            project.as_users(file): data
            for file, data in read.items()
            if data is not None and is_under(file, top) and not self._is_generated(file)
        }
        repeats = advice.repeated_work(
            self._before.units, self._before.total.cpu, self._label, project.sharing_remedy
        )
        sentences = [
            *project.instructions(plan),
            *repeats,
            *project.advice,
            *self._notes,
            *advice.costs(plan),
        ]
        outcome.advice = list(dict.fromkeys(map(self._worded, sentences)))

    def _is_generated(self, file: str) -> bool:
        """A build may write into its source folder."""
        if file == self._edited or file in self._project.originals or not self._project.is_copied:
            return False
        return not os.path.isfile(file) or os.stat(file).st_mtime_ns > self._copied

    def _steps(self, plan: Plan) -> Iterator[Step]:
        outcome, as_users = self._outcome, self._project.as_users

        def saved(targets: Sequence[str], after: Figures | None) -> float:
            return sum(self._before.targets[name] - after.targets[name] for name in targets) if after else 0

        def worded(reasons: Mapping[str, str]) -> dict[str, str]:
            return {as_users(source): self._worded(why) for source, why in reasons.items()}

        for step in plan.precompiled:
            headers = [one.spelling or as_users(one.path) for one in step.headers]
            seconds = saved(step.targets, outcome.with_pch)
            yield Step(StepKind.PRECOMPILED, step.targets, headers, worded(step.excluded), seconds)
        for targets in _linked([one.targets for one in plan.batches]):
            batches = [one.sources for one in plan.batches if one.targets[0] in targets]
            batched = {source for sources in batches for source in sources}
            alone = (one.source for name in targets for one in self._units[name] if one.source not in batched)
            excluded = {
                one: self._batcher.excluded.get(one, "no other source can share its unit") for one in alone
            }
            listed = [list(map(as_users, sources)) for sources in batches]
            yield Step(
                StepKind.UNITY, targets, (), worded(excluded), saved(targets, outcome.with_unity), listed
            )

    def _label(self, path: str) -> str:
        return self._project.job.index.label(self._project.as_users(path))

    def _worded(self, sentence: str) -> str:
        return self._project.as_users(sentence.replace(f"{self._project.copy}/", ""))


def _linked(groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """Joins the groups of targets that overlap."""
    joined: list[list[str]] = []
    for group in groups:
        overlapping = [one for one in joined if set(one) & set(group)]
        joined = [one for one in joined if one not in overlapping]
        joined.append(list(dict.fromkeys([*(name for one in overlapping for name in one), *group])))
    return joined

"""`trim`: plans cuts, has the verifier check them in growing batches, and corrects the plan after each failure."""

from collections.abc import Iterable, Sequence

from includemap.refactor.job import Job, LoadedBuild, load_build
from includemap.refactor.trim.context import (
    TrimContext,
    first_failing,
    first_unsafe,
    learn_from_message,
    move_down,
)
from includemap.refactor.trim.exemptions import PUBLIC
from includemap.refactor.trim.include_graph import Line
from includemap.refactor.trim.outcome import Kept, TrimOutcome, saving_text
from includemap.refactor.trim.plan import (
    Plan,
    best_plan,
    direct_need,
    most_saved,
    savings,
)
from includemap.refactor.trim.summary import kept_for, summarise, why_kept
from includemap.refactor.verifier.halt import HaltedError
from includemap.refactor.verifier.verifier import Failure

# A cut must save this much for each file that it changes: a share of the average unit, and some lines.
_LEAST_SHARE = 0.02
_LEAST_LINES = 20
# Cuts are proven in batches, which grow while they pass. The first is small, so that a short run has a patch.
_FIRST_BATCH = 3
_GROWTH = 16


def trim(job: Job, edits_public: bool = False, *lines: int | None) -> TrimOutcome:
    """With a line for each of the job's files, tries just those, whatever they save. Raises CannotRunError."""
    places = [(file, line) for file, line in zip(job.paths, lines, strict=False) if line is not None]
    try:
        with load_build(job) as build:
            search = _Search(job, build, edits_public)
            try:
                search.try_lines(places) if places else search.trim_all()
            except HaltedError:
                return search.outcome(is_complete=False)
            return search.outcome(is_complete=True)
    except HaltedError:
        return TrimOutcome()


class _Search:
    def __init__(self, job: Job, build: LoadedBuild, edits_public: bool) -> None:
        self._job = job
        self._build = build
        self._context = context = TrimContext(job, build, edits_public, self._tell)
        self._inputs = context.inputs
        self._before = self._after = sum(build.unit_files[command].lines for command in context.counted)
        self._outcome = TrimOutcome(lines_before=self._before, lines_after=self._before)
        self._proven: list[Line] = []
        self._failures: dict[Line, Failure] = {}  # the last that each line caused
        self._unsafe: dict[Line, Kept] = {}
        self._rejected: set[Line] = set()
        self._spared: list[str] = []
        self._asked: list[Kept] = []

    def outcome(self, is_complete: bool) -> TrimOutcome:
        outcome, context = self._outcome, self._context
        tried = [
            kept_for(context, line, failure)
            for line, failure in self._failures.items()
            if line in self._rejected and line not in self._unsafe
        ]
        outcome.kept = self._asked or [*tried, *self._unsafe.values()]
        outcome.broken = {command.unit: error for command, error in context.verifier.broken.items()}
        outcome.not_proven = list(dict.fromkeys([*self._build.caveats, *outcome.not_proven]))
        outcome.spared_public = self._spared
        outcome.is_complete = is_complete
        outcome.compiles = self._build.pool.runs
        return outcome

    def trim_all(self) -> None:
        graph, exemptions = self._context.graph, self._context.exemptions
        floor = max(_LEAST_LINES, int(_LEAST_SHARE * self._before / max(1, len(self._context.counted))))
        files = [
            file for file in graph.files_in(graph.own) if file in graph.readers and self._job.covers(file)
        ]
        lines = [line for file in files for line in graph.lines[file] if line.targets and line.is_taken]
        lines = [line for line in lines if most_saved(self._inputs, line) >= floor]
        reasons = {line: exemptions.of_line(line) for line in lines}
        public = (line for line in lines if reasons[line] == PUBLIC)
        self._spared = sorted({line.file for line in public if not direct_need(self._inputs, line)})
        candidates = [line for line in lines if not reasons[line]]
        self._search(sorted(candidates, key=lambda line: -most_saved(self._inputs, line)), floor)
        self._context.finds_broken(one for one in self._build.unit_files if self._job.covers(one.unit))

    def try_lines(self, places: Sequence[tuple[str, int]]) -> None:
        context, lines = self._context, []
        for file, number in dict.fromkeys(places):
            line = next((one for one in context.graph.lines.get(file, ()) if one.number == number), None)
            if line and line.directive:
                lines.append(line)
            else:
                self._asked.append(Kept(file, number, "", "there is no include on that line"))
        reasons = {line: context.exemptions.of_line(line) for line in lines}
        self._spared = sorted({line.file for line in lines if reasons[line] == PUBLIC})
        self._search([line for line in lines if not reasons[line]], floor=None)
        for line in lines:
            if line not in self._proven:
                kept = self._unsafe.get(line) or why_kept(context, line, self._failures.get(line))
                self._asked.append(kept)

    def _search(self, candidates: Sequence[Line], floor: int | None) -> None:
        """Planning with all candidates is slow, so a plan is followed to its end before the next is made."""
        batch_size = _FIRST_BATCH
        while pool := self._new_cuts(self._best_plan(self._watched(candidates), floor)):
            while pool:
                batch = self._best_plan(pool[:batch_size], floor)
                if not self._new_cuts(batch) and batch_size < len(pool):
                    batch_size *= 2  # these save nothing without some later ones
                    continue
                if not self._new_cuts(batch):
                    self._rejected.update(pool)
                elif self._attempt(batch, floor):
                    batch_size *= _GROWTH
                pool = self._new_cuts(self._best_plan(pool, floor))

    def _watched(self, lines: Sequence[Line]) -> Iterable[Line]:
        for done, line in enumerate(lines):
            self._tell("Planning", done, len(lines))
            yield line

    def _best_plan(self, lines: Iterable[Line], floor: int | None) -> Plan:
        settled, is_frozen = {*self._proven, *self._rejected}, self._context.exemptions.of_file
        return best_plan(
            self._inputs,
            self._proven,
            (one for one in lines if one not in settled and not is_frozen(one.file)),
            floor,
        )

    def _new_cuts(self, plan: Plan) -> list[Line]:
        """The costliest first."""
        return list(savings(plan, [line for line in plan.cuts if line not in self._proven]))

    def _attempt(self, plan: Plan, floor: int | None) -> bool:
        """Either proves the plan, or learns something that keeps it from being planned again."""
        context, draft = self._context, self._context.draft(plan)
        new = [line for line in plan.cuts if line not in self._proven]
        if context.hazard(plan):
            line, hazard = first_unsafe(context, self._proven, new)
            self._unsafe[line] = Kept(line.file, line.number, line.written, hazard)
            self._rejected.add(line)
            return False
        if context.finds_broken(context.readers(draft)):
            return False
        if failure := context.first_failure(draft, context.seeing_less(plan)):
            self._learn(plan, new, failure)
            return False
        after = sum(
            context.verifier.lines.get(one, self._build.unit_files[one].lines) for one in context.counted
        )
        if floor is not None and after >= self._after:  # the prediction was wrong
            self._rejected.update(new)
            return False
        self._outcome = summarise(context, plan, self._before, after)
        self._rejected.update(line for line in self._proven if line not in plan.cuts)
        self._proven, self._after = list(plan.cuts), after
        return True

    def _learn(self, plan: Plan, new: Sequence[Line], failure: Failure) -> None:
        if len(new) == 1:
            self._failures[new[0]] = failure
        if learn_from_message(self._context, plan, failure):
            return
        line = first_failing(self._context, self._proven, new, failure)
        self._failures[line] = failure
        if not move_down(self._context, plan, line, failure):
            self._rejected.add(line)

    def _tell(self, what: str, done: int, total: int) -> None:
        saving = f", {saving_text(self._before, self._after)} saved so far" if self._proven else ""
        self._job.progress(what + saving, done, total)

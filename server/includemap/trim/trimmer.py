"""The search: plans cuts, proves them in growing batches, and learns from each failure."""

from collections.abc import Iterable, Sequence

from includemap.trim import lessons
from includemap.trim.exemptions import PUBLIC
from includemap.trim.halt import HaltedError
from includemap.trim.job import Bench, Job, bench_for
from includemap.trim.outcome import Kept, TrimOutcome, saving_text
from includemap.trim.proof.prover import Failure
from includemap.trim.proposal.layout import Layout
from includemap.trim.proposal.planner import direct_need, most_saved, plan, worths
from includemap.trim.proposal.wiring import Line
from includemap.trim.reasons import kept_for, why_kept
from includemap.trim.summary import summarise
from includemap.trim.workshop import Workshop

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
        with bench_for(job) as bench:
            search = _Search(job, bench, edits_public)
            try:
                search.try_lines(places) if places else search.trim_all()
            except HaltedError:
                return search.outcome
            search.outcome.is_complete = True
            return search.outcome
    except HaltedError:
        return TrimOutcome()


class _Search:
    def __init__(self, job: Job, bench: Bench, edits_public: bool) -> None:
        self._job = job
        self._bench = bench
        self._workshop = workshop = Workshop(job, bench, edits_public, self._tell)
        self._ground = workshop.ground
        self._before = self._after = sum(bench.readings[command].lines for command in workshop.counted)
        self._outcome = TrimOutcome(lines_before=self._before, lines_after=self._before)
        self._proven: list[Line] = []
        self._failures: dict[Line, Failure] = {}  # the last that was laid to each line
        self._objections: dict[Line, Kept] = {}
        self._rejected: set[Line] = set()
        self._spared: list[str] = []
        self._asked: list[Kept] = []

    @property
    def outcome(self) -> TrimOutcome:
        outcome, workshop = self._outcome, self._workshop
        tried = [
            kept_for(workshop, line, failure)
            for line, failure in self._failures.items()
            if line in self._rejected and line not in self._objections
        ]
        outcome.kept = self._asked or [*tried, *self._objections.values()]
        outcome.broken = {command.unit: error for command, error in workshop.prover.broken.items()}
        outcome.not_proven = list(dict.fromkeys([*self._bench.caveats, *outcome.not_proven]))
        outcome.spared_public = self._spared
        outcome.compiles = self._bench.pool.runs
        return outcome

    def trim_all(self) -> None:
        wiring, exemptions = self._workshop.wiring, self._workshop.exemptions
        floor = max(_LEAST_LINES, int(_LEAST_SHARE * self._before / max(1, len(self._workshop.counted))))
        files = [
            file for file in wiring.files_in(wiring.own) if file in wiring.readers and self._job.covers(file)
        ]
        lines = [line for file in files for line in wiring.lines[file] if line.targets and line.is_taken]
        lines = [line for line in lines if most_saved(self._ground, line) >= floor]
        reasons = {line: exemptions.of_line(line) for line in lines}
        self._spare_public(
            line for line in lines if reasons[line] == PUBLIC and not direct_need(self._ground, line)
        )
        candidates = [line for line in lines if not reasons[line]]
        self._search(sorted(candidates, key=lambda line: -most_saved(self._ground, line)), floor)
        self._workshop.finds_broken(one for one in self._bench.readings if self._job.covers(one.unit))

    def try_lines(self, places: Sequence[tuple[str, int]]) -> None:
        workshop, lines = self._workshop, []
        for file, number in dict.fromkeys(places):
            line = next((one for one in workshop.wiring.lines.get(file, ()) if one.number == number), None)
            if line and line.directive:
                lines.append(line)
            else:
                self._asked.append(Kept(file, number, "", "there is no include on that line"))
        reasons = {line: workshop.exemptions.of_line(line) for line in lines}
        self._spare_public(line for line in lines if reasons[line] == PUBLIC)
        self._search([line for line in lines if not reasons[line]], floor=None)
        for line in lines:
            if line not in self._proven:
                kept = self._objections.get(line) or why_kept(workshop, line, self._failures.get(line))
                self._asked.append(kept)

    def _spare_public(self, lines: Iterable[Line]) -> None:
        self._spared = sorted({line.file for line in lines})

    def _search(self, candidates: Sequence[Line], floor: int | None) -> None:
        """Planning with all candidates is slow, so a plan is followed to its end before the next is made."""
        batch_size = _FIRST_BATCH
        while pool := self._new_cuts(self._plan(self._watched(candidates), floor)):
            while pool:
                batch = self._plan(pool[:batch_size], floor)
                if not self._new_cuts(batch) and batch_size < len(pool):
                    batch_size *= 2  # these save nothing without some later ones
                    continue
                if not self._new_cuts(batch):
                    self._rejected.update(pool)
                elif self._attempt(batch, floor):
                    batch_size *= _GROWTH
                pool = self._new_cuts(self._plan(pool, floor))

    def _watched(self, lines: Sequence[Line]) -> Iterable[Line]:
        for done, line in enumerate(lines):
            self._tell("Planning", done, len(lines))
            yield line

    def _plan(self, lines: Iterable[Line], floor: int | None) -> Layout:
        settled, is_frozen = {*self._proven, *self._rejected}, self._workshop.exemptions.of_file
        return plan(
            self._ground,
            self._proven,
            (one for one in lines if one not in settled and not is_frozen(one.file)),
            floor,
        )

    def _new_cuts(self, layout: Layout) -> list[Line]:
        """The costliest first."""
        return list(worths(layout, [line for line in layout.cuts if line not in self._proven]))

    def _attempt(self, layout: Layout, floor: int | None) -> bool:
        """Either proves the layout, or learns something that keeps it from being planned again."""
        workshop, draft = self._workshop, self._workshop.draft(layout)
        new = [line for line in layout.cuts if line not in self._proven]
        if workshop.objection(layout):
            line, objection = lessons.objected_to(workshop, self._proven, new)
            self._objections[line] = Kept(line.file, line.number, line.written, objection)
            self._rejected.add(line)
            return False
        if workshop.finds_broken(workshop.readers(draft)):
            return False
        if failure := workshop.first_failure(draft, workshop.narrowed(layout)):
            self._learn(layout, new, failure)
            return False
        after = sum(
            workshop.prover.lines.get(one, self._bench.readings[one].lines) for one in workshop.counted
        )
        if floor is not None and after >= self._after:  # the prediction was wrong
            self._rejected.update(new)
            return False
        self._outcome = summarise(workshop, layout, self._before, after)
        self._rejected.update(line for line in self._proven if line not in layout.cuts)
        self._proven, self._after = list(layout.cuts), after
        return True

    def _learn(self, layout: Layout, new: Sequence[Line], failure: Failure) -> None:
        if len(new) == 1:
            self._failures[new[0]] = failure
        if lessons.learn_from_message(self._workshop, layout, failure):
            return
        line = lessons.culprit(self._workshop, self._proven, new, failure)
        self._failures[line] = failure
        if not lessons.move_down(self._workshop, layout, line, failure):
            self._rejected.add(line)

    def _tell(self, what: str, done: int, total: int) -> None:
        saving = f", {saving_text(self._before, self._after)} saved so far" if self._proven else ""
        self._job.progress(what + saving, done, total)

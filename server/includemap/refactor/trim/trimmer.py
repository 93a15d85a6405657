"""`trim`: plans cuts, has the verifier check them in growing batches, and corrects the plan after each failure."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from includemap.build.command import CompileCommand, Language
from includemap.cpp.name_uses import uses_in
from includemap.index.graph import reach
from includemap.refactor.include_edits import Rewrite, Rewriter, Speller
from includemap.refactor.job import Job, LoadedBuild, load_build
from includemap.refactor.patch import diff
from includemap.refactor.trim.exemptions import PUBLIC, Exemptions
from includemap.refactor.trim.implicit_uses import Coverage
from includemap.refactor.trim.include_graph import IncludeGraph, Level, Line
from includemap.refactor.trim.include_order import Include, IncludeOrder, includes_of
from includemap.refactor.trim.outcome import Edit, EditKind, Kept, Texts, TrimOutcome, saving_text
from includemap.refactor.trim.plan import (
    FileRequirement,
    Plan,
    PlanInputs,
    Repair,
    best_plan,
    direct_need,
    most_saved,
    plan_with,
    savings,
)
from includemap.refactor.trim.requirements import FileRequirements
from includemap.refactor.trim.suppliers import Requirement, SymbolTable, is_met
from includemap.refactor.verifier.build_reader import Draft
from includemap.refactor.verifier.halt import HaltedError
from includemap.refactor.verifier.private_copy import Check
from includemap.refactor.verifier.verifier import Failure, Fault, Verifier, new_finding
from includemap.vfs.disk import hard_link_identity
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import Progress, count, some

_SAID_BY_THE_COMPILER = (Fault.ERROR, Fault.WARNING)
# A cut must save this much for each file that it changes: a share of the average unit, and some lines.
_LEAST_SHARE = 0.02
_LEAST_LINES = 20
# Cuts are proven in batches, which grow while they pass. The first is small, so that a short run has a patch.
_FIRST_BATCH = 3
_GROWTH = 16


class TrimContext:
    """The state of one run. It turns a plan into texts, and has them verified."""

    def __init__(self, job: Job, build: LoadedBuild, edits_public: bool, progress: Progress) -> None:
        self.build = build
        self.counted = [command for command in job.commands if command in build.unit_files]
        self.graph = graph = IncludeGraph(job.index, build.reader, build.unit_files)
        self.exemptions = Exemptions(graph, spares_public=not edits_public)
        self.speller = Speller(graph, build.reader)
        self.verifier = Verifier(build.reader, build.pool, build.unit_files, progress)
        self.coverage = Coverage(build.reader, build.unit_files, job.halt)
        self._rewriter = Rewriter(graph)
        symbols = SymbolTable(graph, job.halt)
        self._order = IncludeOrder(graph, symbols, self.coverage)
        self._halt = job.halt
        self._freeze_unfollowed()
        self._freeze_hard_links()
        self.inputs = PlanInputs(
            graph,
            FileRequirements(graph, symbols, self.coverage),
            [(command.unit, build.unit_files[command]) for command in self.counted],
            lambda file: not self.exemptions.of_file(file) and self._rewriter.can_add_to(file),
            lambda file, header: self.speller.operand(file, header) is not None,
            job.halt,
        )

    def _freeze_unfollowed(self) -> None:
        """Where a flag such as `-ivfsoverlay` hides a unit's headers from us, its compiler lists them."""
        unit_files, label = self.build.unit_files, self.graph.index.label
        unsure = (one for one in unit_files if not unit_files[one].is_exact or one.search_path.not_understood)
        for command, files in self.build.pool.dependencies(unsure).items():
            for file in files - unit_files[command].sizes.keys():
                reason = f"{label(command.unit)} reads it by a flag or a macro that includemap cannot follow"
                self.exemptions.frozen.setdefault(file, reason)

    def _freeze_hard_links(self) -> None:
        """An edit to one name of a file would change the others, which may need the line."""
        graph, first = self.graph, dict[tuple[int, int], str]()
        for file in graph.files_in(graph.everything & ~graph.system):
            if (inode := hard_link_identity(file)) and (other := first.setdefault(inode, file)) != file:
                for one, twin in ((file, other), (other, file)):
                    self.exemptions.frozen.setdefault(one, f"it is a hard link of {graph.index.label(twin)}")

    def hazard(self, plan: Plan) -> str:
        """What is wrong with the edits that no compiler would show. Empty if nothing is."""
        graph, rewrites = self.graph, self.rewrites(plan)
        edited = {file: self._includes(file, plan, rewrite) for file, rewrite in rewrites.items()}
        for root in sorted(reach(graph.edges.backward, rewrites)):
            self._halt.check()
            is_root = graph.is_unit(root) or not graph.edges.backward.get(root)
            if is_root and (change := self._order.change(root, edited)):
                return f"without it, {change} in some configuration"
        if finding := new_finding(graph.index, {file: one.text for file, one in rewrites.items()}):
            return f"without it, {graph.index.label(finding.place.file)} gets a new {finding.code}: {finding.message}"
        return ""

    def _includes(self, file: str, plan: Plan, rewrite: Rewrite) -> list[Include]:
        headers = (one for one in plan.repairs.get(file, ()) if isinstance(one, str))
        added = {f"#include {self.speller.operand(file, one)}": one for one in headers}
        return [
            *includes_of([line for line in self.graph.lines[file] if line not in plan.cuts]),
            *(Include(row - 0.5, (added[line],)) for row, line in rewrite.inserted if line in added),
        ]

    def rewrites(self, plan: Plan) -> dict[str, Rewrite]:
        rewrites = {}
        for file in sorted(plan.edited()):
            repairs = plan.repairs.get(file, ())
            operands = [self.speller.operand(file, one) or "" for one in repairs if isinstance(one, str)]
            forwards = [one for one in repairs if not isinstance(one, str)]
            cuts = [line for line in plan.cuts if line.file == file]
            rewrites[file] = self._rewriter.rewrite(file, cuts, operands, forwards)
        return rewrites

    def draft(self, plan: Plan) -> Draft:
        return {file: rewrite.proof_text for file, rewrite in self.rewrites(plan).items()}

    def without_only(self, line: Line) -> Draft:
        """With no repair."""
        return {line.file: self._rewriter.rewrite(line.file, [line], (), ()).proof_text}

    def readers(self, files: Iterable[str]) -> list[CompileCommand]:
        return list(dict.fromkeys(command for file in files for command in self.graph.readers[file]))

    def finds_broken(self, commands: Iterable[CompileCommand]) -> bool:
        """Compiles units as they are. What a broken one reads is exempt from then on."""
        found_more = self.verifier.compile_unedited(commands)
        for command in self.verifier.broken if found_more else ():
            for file in self.build.unit_files[command].sizes:
                reason = (
                    f"{self.graph.index.label(command.unit)} reads it, and fails to compile before any edit"
                )
                self.exemptions.frozen.setdefault(file, reason)
        return found_more

    def first_failure(self, draft: Draft, headers: Iterable[str]) -> Failure | None:
        """`headers` are the files that see less than they did."""
        units = self.readers(draft)
        # A unit that begins with a header has compiled it alone.
        firsts = (self.graph.lines[command.unit][:1] for command in units)
        shown = {
            line.targets[0]
            for lines in firsts
            for line in lines
            if line.is_sure
            and line.targets
            and line.file not in draft
            and line.directive
            and not line.directive.may_be_repeated
        }
        alone = [check for header in headers if header not in shown for check in self._alone(header)]
        return self.verifier.first_failure(draft, units, alone)

    def quick_failure(self, draft: Draft, file: str) -> Failure | None:
        """Tries just the file by itself, and its first reader, which must have been compiled unedited."""
        return self.verifier.first_failure(draft, self.graph.readers[file][:1], self._alone(file))

    def narrowed(self, plan: Plan) -> list[str]:
        graph, edited = self.graph, plan.edited()
        own = graph.files_in(graph.own)
        return [
            file
            for file in own
            if file in edited or plan.reachables[file].read != graph.reachables[file].read
        ]

    def _alone(self, header: str) -> Iterator[Check]:
        """Under each compiler and language that reads it. A source counts if a unity build includes it."""
        toolchains = self.build.reader.toolchains
        commands = [one for one in self.graph.readers.get(header, ()) if one.unit != header]
        by_compiler = {
            (one.path, one.language): command
            for command in commands[::-1]
            for one in [toolchains.of(command)]
        }
        for (_, language), command in by_compiler.items():
            if language is not Language.ASSEMBLY:
                yield Check(command, header)


def learn_from_message(context: TrimContext, plan: Plan, failure: Failure) -> bool:
    """Makes the file at fault require what the compiler's message names. Gives whether it is new."""
    graph, needs = context.graph, context.inputs.needs
    if failure.fault is Fault.STREAMS:
        streams = graph.named("iostream")
        return needs.learn(failure.check.file, Requirement(Level.READ, streams, streams, word="cout"))
    for file in _files_at_fault(context, failure):
        lost = [
            one
            for one in needs.behind(file, failure.diagnostic.message)
            if not is_met(one, plan.reachables[file])
        ]
        if any([needs.learn(file, need) for need in lost]):  # noqa: C419
            return True
    return False


def first_failing(
    context: TrimContext, proven: Sequence[Line], new: Sequence[Line], failure: Failure
) -> Line:
    """The first of the new cuts with which the check fails. Each step compiles one file."""
    seen = context.graph.reachables[failure.check.file].read
    suspects = [line for line in new if context.graph.bit(line.file) & seen] or new

    def fails(last: int) -> bool:
        draft = context.draft(plan_with(context.inputs, [*proven, *suspects[: last + 1]]))
        return context.verifier.failure_among([failure.check], draft) is not None

    return suspects[bisect_left(range(len(suspects) - 1), True, key=fails)]


def first_unsafe(context: TrimContext, proven: Sequence[Line], new: Sequence[Line]) -> tuple[Line, str]:
    """The first of the new cuts that brings a hazard, and that hazard."""

    def hazard(last: int) -> str:
        return context.hazard(plan_with(context.inputs, [*proven, *new[: last + 1]]))

    at = bisect_left(range(len(new) - 1), True, key=lambda last: bool(hazard(last)))
    return new[at], hazard(at) or "it cannot go together with the other edits"


def move_down(context: TrimContext, plan: Plan, line: Line, failure: Failure) -> bool:
    """Makes the file at fault require the line's own header. Gives whether it is new.

    Not where only the machine code changed: a file outside the build would change as silently.
    """
    graph = context.graph
    need = Requirement(Level.SURE, graph.bits(line.targets), graph.bits(line.targets))
    for file in _files_at_fault(context, failure):
        if is_met(need, graph.reachables[file]) and not is_met(need, plan.reachables[file]):
            return file != line.file and context.inputs.needs.learn(file, need)
    return False


def _files_at_fault(context: TrimContext, failure: Failure) -> list[str]:
    """Innermost first. A template's fault may lie with the file that instantiates it."""
    graph, diagnostic = context.graph, failure.diagnostic
    files = (
        (diagnostic.file, *diagnostic.context, failure.check.file)
        if failure.fault in _SAID_BY_THE_COMPILER
        else ()
    )
    return [
        file for file in dict.fromkeys(files) if file in graph.readers and not graph.bit(file) & graph.system
    ]


def why_kept(context: TrimContext, line: Line, failure: Failure | None) -> Kept:
    """In the compiler's words, where it has any. With no `failure` from the search, it is asked now."""
    assert line.directive
    # That a file does not compile with no part of an umbrella does not say why it cannot be narrowed.
    is_umbrella = not context.graph.umbrellas.lists.isdisjoint(line.targets)
    if not failure and not is_umbrella and not context.exemptions.of_line(line):
        draft = context.without_only(line)
        if not context.finds_broken(context.readers(draft)[:1]):
            failure = context.quick_failure(draft, line.file)
    exemption = context.exemptions.of_line(line)
    if failure and not exemption:
        return kept_for(context, line, failure)
    return Kept(line.file, line.number, line.directive.written, exemption or _by_names(context, line))


def kept_for(context: TrimContext, line: Line, failure: Failure) -> Kept:
    assert line.directive
    check, fault, diagnostic = failure
    subject = context.graph.index.label(check.file) + (", by itself," if check.header else "")
    subject += f", with {check.flipped}," if check.flipped else ""
    reason = f"without it, {subject} {fault.value}"
    return Kept(line.file, line.number, line.directive.written, reason, diagnostic)


def _by_names(context: TrimContext, line: Line) -> str:
    need = direct_need(context.inputs, line)
    unmet = FileRequirement(line.file, need) if need else plan_with(context.inputs, []).cut(line)
    if not unmet:
        return "no way was found to repair the files that rely on it"
    label, word = context.graph.index.label(unmet.file), unmet.need.word
    if unmet.file not in context.graph.readers:
        return f"{label} is not compiled in this build, and may need it for `{word}`"
    if unmet.need.is_unverifiable:
        return f"{label} may need it for `{word}` in another configuration"
    return f"{label} uses `{word}` from it"


def summarise(context: TrimContext, plan: Plan, before: int, after: int) -> TrimOutcome:
    texts, reader = context.graph.texts, context.build.reader
    rewrites = context.rewrites(plan)
    read = {file for command in context.readers(rewrites) for file in context.build.unit_files[command].sizes}
    return TrimOutcome(
        edits=list(_edits(context, plan, before - after)),
        repairs=[
            (file, _written(context, file, one)) for file in rewrites for one in plan.repairs.get(file, ())
        ],
        texts={file: Texts(texts[file], rewrite.text) for file, rewrite in rewrites.items()},
        patch="".join(
            diff(context.graph.index.relative(file), reader.originals[file], rewrite.text)
            for file, rewrite in rewrites.items()
        ),
        basis={file: texts[file] for file in sorted(read) if not reader.is_system(file)},
        lines_before=before,
        lines_after=after,
        not_proven=list(_not_proven(context, plan)),
    )


def _edits(context: TrimContext, plan: Plan, saved: int) -> Iterator[Edit]:
    """Lines that save something only together share it, so that the shares add up to the whole."""
    weights = {line: max(1, saving) for line, saving in savings(plan, plan.cuts).items()}
    rest = sum(weights.values())
    for line, weight in weights.items():
        assert line.directive
        share = saved * weight // rest
        saved, rest = saved - share, rest - weight
        yield Edit(line.file, line.number, line.directive.written, _kind(context, plan, line), share)


def _kind(context: TrimContext, plan: Plan, line: Line) -> EditKind:
    """By the repairs that would be needless with the line back."""
    spared = {
        file: set(plan.repairs.get(file, ())) - set(own) for file, own in plan.without(line).repairs.items()
    }
    names = context.graph.system_names
    if own := spared.pop(line.file, None):
        is_declared = any(not isinstance(one, str) or names.get(one) == "iosfwd" for one in own)
        return EditKind.FORWARD_DECLARE if is_declared else EditKind.NARROW
    return EditKind.MOVE if any(spared.values()) else EditKind.REMOVE


def _written(context: TrimContext, file: str, repair: Repair) -> str:
    if isinstance(repair, str):
        return f"#include {context.speller.operand(file, repair)}"
    return f"{repair.keyword} {'::'.join((*repair.scope, repair.word))};"


def _not_proven(context: TrimContext, plan: Plan) -> Iterator[str]:
    graph, label = context.graph, context.graph.index.label
    touched = [
        file
        for file in graph.files_in(~graph.system & graph.everything)
        if plan.reachables[file] != graph.reachables[file]
    ]
    outside = sorted(
        (file for file in touched if file not in graph.readers), key=lambda file: not is_unit(file)
    )
    if outside:
        names = some([label(file) for file in outside])
        yield f"Not compiled by this build, and so left with all that they could use: {count(len(outside), 'file')} ({names})"
    branching = [
        label(file)
        for file in touched
        if file in graph.readers and uses_in(context.coverage.split(file).skipped_code).names
    ]
    if branching:
        yield f"Skipped by this build, and so left with all that they could use: #if branches in {count(len(branching), 'file')} ({some(branching)})"
    if any(map(context.exemptions.is_public, touched)):
        yield "Not checked: code outside this workspace that relies on what its public headers included"


def trim(job: Job, edits_public: bool = False, *lines: int | None) -> TrimOutcome:
    """With a line for each of the job's files, tries just those, whatever they save. Raises CannotRunError."""
    places = [(file, line) for file, line in zip(job.paths, lines, strict=False) if line is not None]
    try:
        with load_build(job) as build:
            search = _Search(job, build, edits_public)
            try:
                search.try_lines(places) if places else search.trim_all()
            except HaltedError:
                return search.outcome
            search.outcome.is_complete = True
            return search.outcome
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

    @property
    def outcome(self) -> TrimOutcome:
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
        self._spare_public(
            line for line in lines if reasons[line] == PUBLIC and not direct_need(self._inputs, line)
        )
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
        self._spare_public(line for line in lines if reasons[line] == PUBLIC)
        self._search([line for line in lines if not reasons[line]], floor=None)
        for line in lines:
            if line not in self._proven:
                kept = self._unsafe.get(line) or why_kept(context, line, self._failures.get(line))
                self._asked.append(kept)

    def _spare_public(self, lines: Iterable[Line]) -> None:
        self._spared = sorted({line.file for line in lines})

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
        if failure := context.first_failure(draft, context.narrowed(plan)):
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

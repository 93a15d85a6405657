"""The state of one run of `trim`: it has a plan verified, and finds what to change after a failure."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from includemap.build.command import CompileCommand, Language
from includemap.index.graph import reach
from includemap.refactor.include_edits import Rewrite, Rewriter, Speller
from includemap.refactor.job import Job, LoadedBuild
from includemap.refactor.trim.exemptions import Exemptions
from includemap.refactor.trim.implicit_uses import Coverage
from includemap.refactor.trim.include_graph import IncludeGraph, Level, Line
from includemap.refactor.trim.include_order import Include, IncludeOrder, includes_of
from includemap.refactor.trim.plan import (
    Plan,
    PlanInputs,
    plan_with,
)
from includemap.refactor.trim.requirements import FileRequirements
from includemap.refactor.trim.suppliers import Requirement, is_met
from includemap.refactor.trim.symbol_table import SymbolTable
from includemap.refactor.verifier.build_reader import Draft
from includemap.refactor.verifier.private_copy import Check
from includemap.refactor.verifier.verifier import Failure, Fault, Verifier, new_finding
from includemap.vfs.disk import hard_link_identity
from includemap.vfs.messages import Progress

_SAID_BY_THE_COMPILER = (Fault.ERROR, Fault.WARNING)


class TrimContext:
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
        """`headers` must still compile alone."""
        units = self.readers(draft)
        # A unit that begins with a header has compiled it alone.
        firsts = (line for one in units if one.unit not in draft for line in self.graph.lines[one.unit][:1])
        shown = {
            line.targets[0]
            for line in firsts
            if line.is_sure and line.targets and line.directive and not line.directive.may_be_repeated
        }
        alone = [check for header in headers if header not in shown for check in self._alone(header)]
        return self.verifier.first_failure(draft, units, alone)

    def quick_failure(self, draft: Draft, file: str) -> Failure | None:
        """Tries just the file by itself, and its first reader, which must have been compiled unedited."""
        return self.verifier.first_failure(draft, self.graph.readers[file][:1], self._alone(file))

    def seeing_less(self, plan: Plan) -> list[str]:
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
        learnt = [need for need in lost if needs.learn(file, need)]
        if learnt:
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

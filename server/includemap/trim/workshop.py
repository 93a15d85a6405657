"""Turns a layout into texts, and has them proven."""

from collections.abc import Iterable, Iterator

from includemap.base.disk import hard_link_identity
from includemap.base.progress import Progress
from includemap.build.command import CompileCommand
from includemap.build.language import Language
from includemap.graph.adjacency import reach
from includemap.trim.build_reader import Draft
from includemap.trim.edits.rewriting import Rewrite, Rewriter
from includemap.trim.edits.speller import Speller
from includemap.trim.exemptions import Exemptions
from includemap.trim.job import Bench, Job
from includemap.trim.proof.findings import new_finding
from includemap.trim.proof.proof_command import Check
from includemap.trim.proof.prover import Failure, Prover
from includemap.trim.proposal.catalogue import Catalogue
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.file_needs import FileNeeds
from includemap.trim.proposal.include_order import Include, IncludeOrder, includes_of
from includemap.trim.proposal.layout import Ground, Layout
from includemap.trim.proposal.wiring import Line, Wiring


class Workshop:
    def __init__(self, job: Job, bench: Bench, edits_public: bool, progress: Progress) -> None:
        self.bench = bench
        self.counted = [command for command in job.commands if command in bench.readings]
        self.wiring = wiring = Wiring(job.index, bench.reader, bench.readings)
        self.exemptions = Exemptions(wiring, spares_public=not edits_public)
        self.speller = Speller(wiring, bench.reader)
        self.prover = Prover(bench.reader, bench.pool, bench.readings, progress)
        self.coverage = Coverage(bench.reader, bench.readings, job.halt)
        self._rewriter = Rewriter(wiring)
        catalogue = Catalogue(wiring, job.halt)
        self._order = IncludeOrder(wiring, catalogue, self.coverage)
        self._halt = job.halt
        self._freeze_unfollowed()
        self._freeze_hard_links()
        self.ground = Ground(
            wiring,
            FileNeeds(wiring, catalogue, self.coverage),
            [(command.unit, bench.readings[command]) for command in self.counted],
            lambda file: not self.exemptions.of_file(file) and self._rewriter.can_add_to(file),
            lambda file, header: self.speller.operand(file, header) is not None,
            job.halt,
        )

    def _freeze_unfollowed(self) -> None:
        """Where a flag such as `-ivfsoverlay` hides a unit's headers from us, its compiler lists them."""
        readings, label = self.bench.readings, self.wiring.index.label
        unsure = (one for one in readings if not readings[one].is_exact or one.search_path.not_understood)
        for command, files in self.bench.pool.dependencies(unsure).items():
            for file in files - readings[command].sizes.keys():
                reason = f"{label(command.unit)} reads it by a flag or a macro that includemap cannot follow"
                self.exemptions.frozen.setdefault(file, reason)

    def _freeze_hard_links(self) -> None:
        """An edit to one name of a file would change the others, which may need the line."""
        wiring, first = self.wiring, dict[tuple[int, int], str]()
        for file in wiring.files_in(wiring.everything & ~wiring.system):
            if (inode := hard_link_identity(file)) and (other := first.setdefault(inode, file)) != file:
                for one, twin in ((file, other), (other, file)):
                    self.exemptions.frozen.setdefault(one, f"it is a hard link of {wiring.index.label(twin)}")

    def objection(self, layout: Layout) -> str:
        """What is wrong with the edits that no compiler would show. Empty if nothing is."""
        wiring, rewrites = self.wiring, self.rewrites(layout)
        edited = {file: self._includes(file, layout, rewrite) for file, rewrite in rewrites.items()}
        for root in sorted(reach(wiring.edges.backward, rewrites)):
            self._halt.check()
            is_root = wiring.is_unit(root) or not wiring.edges.backward.get(root)
            if is_root and (change := self._order.change(root, edited)):
                return f"without it, {change} in some configuration"
        if finding := new_finding(wiring.index, {file: one.text for file, one in rewrites.items()}):
            return f"without it, {wiring.index.label(finding.place.file)} gets a new {finding.code}: {finding.message}"
        return ""

    def _includes(self, file: str, layout: Layout, rewrite: Rewrite) -> list[Include]:
        headers = (one for one in layout.repairs.get(file, ()) if isinstance(one, str))
        added = {f"#include {self.speller.operand(file, one)}": one for one in headers}
        return [
            *includes_of([line for line in self.wiring.lines[file] if line not in layout.cuts]),
            *(Include(row - 0.5, (added[line],)) for row, line in rewrite.inserted if line in added),
        ]

    def rewrites(self, layout: Layout) -> dict[str, Rewrite]:
        rewrites = {}
        for file in sorted(layout.edited()):
            repairs = layout.repairs.get(file, ())
            operands = [self.speller.operand(file, one) or "" for one in repairs if isinstance(one, str)]
            forwards = [one for one in repairs if not isinstance(one, str)]
            cuts = [line for line in layout.cuts if line.file == file]
            rewrites[file] = self._rewriter.rewrite(file, cuts, operands, forwards)
        return rewrites

    def draft(self, layout: Layout) -> Draft:
        return {file: rewrite.proof_text for file, rewrite in self.rewrites(layout).items()}

    def without_only(self, line: Line) -> Draft:
        """With no repair."""
        return {line.file: self._rewriter.rewrite(line.file, [line], (), ()).proof_text}

    def readers(self, files: Iterable[str]) -> list[CompileCommand]:
        return list(dict.fromkeys(command for file in files for command in self.wiring.readers[file]))

    def finds_broken(self, commands: Iterable[CompileCommand]) -> bool:
        """Compiles units as they are. What a broken one reads is exempt from then on."""
        is_news = self.prover.survey(commands)
        for command in self.prover.broken if is_news else ():
            for file in self.bench.readings[command].sizes:
                reason = (
                    f"{self.wiring.index.label(command.unit)} reads it, and fails to compile before any edit"
                )
                self.exemptions.frozen.setdefault(file, reason)
        return is_news

    def first_failure(self, draft: Draft, headers: Iterable[str]) -> Failure | None:
        """`headers` are the files that see less than they did."""
        units = self.readers(draft)
        # A unit that begins with a header has compiled it alone.
        firsts = (self.wiring.lines[command.unit][:1] for command in units)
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
        return self.prover.first_failure(draft, units, alone)

    def quick_failure(self, draft: Draft, file: str) -> Failure | None:
        """Tries just the file by itself, and its first reader, which must have been surveyed."""
        return self.prover.first_failure(draft, self.wiring.readers[file][:1], self._alone(file))

    def narrowed(self, layout: Layout) -> list[str]:
        wiring, edited = self.wiring, layout.edited()
        own = wiring.files_in(wiring.own)
        return [
            file for file in own if file in edited or layout.sights[file].read != wiring.sights[file].read
        ]

    def _alone(self, header: str) -> Iterator[Check]:
        """Under each compiler and language that reads it. A source counts if a unity build includes it."""
        toolchains = self.bench.reader.toolchains
        commands = [one for one in self.wiring.readers.get(header, ()) if one.unit != header]
        by_compiler = {
            (one.path, one.language): command
            for command in commands[::-1]
            for one in [toolchains.of(command)]
        }
        for (_, language), command in by_compiler.items():
            if language is not Language.ASSEMBLY:
                yield Check(command, header)

"""Turns a layout into texts, and has them proven."""

from collections.abc import Iterable, Iterator

from includemap.base.progress import Progress
from includemap.build.command import CompileCommand
from includemap.build.language import Language
from includemap.trim.build_reader import Draft
from includemap.trim.edits.rewriting import Rewrite, Rewriter
from includemap.trim.edits.speller import Speller
from includemap.trim.exemptions import Exemptions
from includemap.trim.job import Bench, Job
from includemap.trim.proof.proof_command import Check
from includemap.trim.proof.prover import Failure, Prover
from includemap.trim.proposal.catalogue import Catalogue
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.file_needs import FileNeeds
from includemap.trim.proposal.layout import Ground, Layout
from includemap.trim.proposal.wiring import Line, Wiring


class Workshop:
    def __init__(self, job: Job, bench: Bench, edits_public: bool, progress: Progress) -> None:
        self.bench = bench
        self.counted = [command for command in job.commands if command in bench.readings]
        self.wiring = wiring = Wiring(job.index, bench.reader, bench.readings)
        self.exemptions = Exemptions(wiring, spares_public=not edits_public)
        self.speller = Speller(wiring, bench.reader)
        self.prover = Prover(bench.pool, bench.readings, progress)
        self.coverage = Coverage(bench.reader, bench.readings, job.halt)
        self._rewriter = Rewriter(wiring)
        self.ground = Ground(
            wiring,
            FileNeeds(wiring, Catalogue(wiring, job.halt), self.coverage),
            [(command.unit, bench.readings[command]) for command in self.counted],
            lambda file: not self.exemptions.of_file(file) and self._rewriter.can_add_to(file),
            lambda file, header: self.speller.operand(file, header) is not None,
            job.halt,
        )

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
                self.exemptions.frozen.setdefault(file, command.unit)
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

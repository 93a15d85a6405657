"""With a database: its units, each read as its compiler would."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from includemap.base.file_kinds import extension, is_unit, stem
from includemap.base.paths import ancestors, folder_of, shared_depth
from includemap.base.progress import Progress
from includemap.build.command import CompileCommand
from includemap.build.language import language_of
from includemap.index.build_costs import BuildCosts
from includemap.index.build_view import Basis, FileView
from includemap.index.inputs import Named
from includemap.index.snapshot import Index
from includemap.index.unit_graph import UnitGraph
from includemap.preprocess.reading import UnitReading
from includemap.scan.directives import Form
from includemap.workspace.pricing.evaluation import Evaluation, Steps, sample_of
from includemap.workspace.pricing.unit_store import UnitStore

_UNITS_TRIED = 3  # in search of one that reads a header, before flags are borrowed


def commands_of(index: Index, every_configuration: bool = True) -> list[CompileCommand]:
    """One for each unit of the build. A `compile_flags.txt` compiles every source in its folder that no other does."""
    survey = index.survey
    commands = [
        command
        for database in survey.databases
        for command in (database.commands if every_configuration else database.default_commands)
    ]
    by_folder = {folder_of(one.path): one.for_folder for one in survey.databases if one.for_folder}
    others = survey.kept - survey.rules.builds.units.keys() if by_folder else ()
    for unit in sorted(filter(is_unit, others)):
        if flags := next(filter(None, map(by_folder.get, ancestors(unit))), None):
            commands.append(flags._replace(unit=unit))
    return commands


def with_computed_includes(index: Index) -> set[str]:
    resolutions = index.derived.resolutions
    return {file for file, own in resolutions.items() for request in own if request.form is Form.COMPUTED}


class BuildEvaluation(Evaluation):
    def __init__(self, store: UnitStore, commands: Sequence[CompileCommand], is_live: bool) -> None:
        """A live one follows unsaved texts, starts no workers, and weighs a sample of a large build."""
        self.commands = commands
        self._store = store
        self._is_live = is_live
        self._to_weigh = None if is_live else commands  # a sample is drawn when first needed
        self._by_unit: dict[str, list[CompileCommand]] = {}
        for command in commands:
            self._by_unit.setdefault(command.unit, []).append(command)
        store.set_commands(commands)

    def file_view(self, index: Index, file: str) -> FileView:
        readers, is_complete = self._readers(index, file)
        command = readers[0] if readers else self.nearest(index, file)
        readings = list(map(self._store.reading, readers)) or [self.borrowed(command, file)]
        toolchain = self._store.toolchain(command)
        return FileView(
            file,
            index.scans[file],
            Basis.BUILD if readers else Basis.BORROWED,
            graphs=tuple(map(UnitGraph.of, readings)),
            compiler="" if toolchain.refusal else toolchain.name,
            unit=command.unit,
            doubts=readings[0].doubts,
            is_complete=is_complete,
        )

    def _readers(self, index: Index, file: str) -> tuple[list[CompileCommand], bool]:
        """Units that each take an include of the file that the others do not, and whether no further one would."""
        readers: list[CompileCommand] = []
        untaken, is_complete = set(index.scans[file].request_lines()), index.whole
        for tried, command in enumerate(self._may_read(index, file)):
            is_needed = command.unit == file or (not readers and tried < _UNITS_TRIED)
            reading = self._store.reading(command) if is_needed else self._store.known(command)
            if not reading:
                is_complete = False
            elif file in reading.files:
                taken = {line for line, _ in reading.includes_in(file)}
                if not readers or taken & untaken:
                    readers.append(command)
                    untaken -= taken
                if not untaken:
                    break
        return readers, is_complete

    def _may_read(self, index: Index, file: str) -> Iterator[CompileCommand]:
        """The nearest first. The `all` graph does not know who reads a system header."""
        if index.root_of(file):
            units: Iterable[str] = index.graph.edges.leading_to(file)
        else:
            units = (
                one.unit for one in self.commands if (known := self._store.known(one)) and file in known.files
            )
        return chain.from_iterable(self._by_unit.get(unit, ()) for unit in units)

    def nearest(self, index: Index, file: str) -> CompileCommand:
        def closeness(command: CompileCommand) -> tuple[bool, int, bool]:
            is_c = extension(command.unit) == "c"
            same_language = extension(file) == "h" or is_c == (extension(file) == "c")
            return same_language, shared_depth(file, command.unit), stem(file) == stem(command.unit)

        return max(self.commands, key=closeness)

    def borrowed(self, lender: CompileCommand, file: str) -> UnitReading:
        language = "" if is_unit(file) else language_of(lender).value
        return self._store.made_up(lender._replace(unit=file, language=language))

    def new_totals(self, index: Index) -> BuildCosts:
        return BuildCosts(len(self.commands), False, index.scans)

    def weigh(self, index: Index, ledger: BuildCosts) -> Steps:
        commands = self._weighed(index)
        yield from self._ahead(commands, weigh=True)
        for command in commands:
            ledger.add(self._store.savings(command), self._store.reading(command).doubts)
            yield ledger.weighed, len(commands)

    def readings(self, commands: Sequence[CompileCommand], progress: Progress) -> list[UnitReading]:
        for done, total in self._ahead(commands, weigh=False):
            progress("Reading units", done, total)
        return list(map(self._store.reading, commands))

    def commands_for(self, units: Iterable[str]) -> list[CompileCommand]:
        return [command for unit in sorted(units) for command in self._by_unit.get(unit, ())]

    def named(self, index: Index, progress: Progress) -> Named:
        """What the macro of each computed include stands for in the units."""
        computing = with_computed_includes(index)
        reaching = index.graph.dependents(computing)
        commands = [command for command in self._weighed(index) if command.unit in reaching]
        seen: dict[str, set[tuple[int, str | None]]] = {}
        for reading in self.readings(commands, progress):
            for file in computing.intersection(reading.files):
                seen.setdefault(file, set()).update(reading.includes_in(file))
        named = {file: _by_operand(index, file, includes) for file, includes in seen.items()}
        return {file: own for file, own in named.items() if own}

    def _weighed(self, index: Index) -> Sequence[CompileCommand]:
        if self._to_weigh is None:
            self._to_weigh = sample_of(index, self.commands, lambda command: command.unit)
        return self._to_weigh

    def _ahead(self, commands: Sequence[CompileCommand], weigh: bool) -> Steps:
        return iter(()) if self._is_live else self._store.read_ahead(commands, weigh)


def _by_operand(index: Index, file: str, includes: set[tuple[int, str | None]]) -> dict[str, tuple[str, ...]]:
    operands = {
        one.line: one.spelling for one in index.scans[file].directives() if one.request.form is Form.COMPUTED
    }
    targets: dict[str, set[str]] = {}
    for line, target in includes:
        if line in operands and target and index.root_of(target):
            targets.setdefault(operands[line], set()).add(target)
    return {operand: tuple(sorted(files)) for operand, files in targets.items()}

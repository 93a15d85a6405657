"""How the project would spell an include of a header, in a way that every reader of the file resolves."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from includemap.base.paths import folder_of, is_under
from includemap.preprocess.header_search import Folders, Search
from includemap.trim.build_reader import BuildReader
from includemap.trim.proposal.wiring import Wiring

_PRIVATE = "IWYU pragma: private"


class Speller:
    def __init__(self, wiring: Wiring, reader: BuildReader) -> None:
        self.operand = cache(self._operand)
        self._searches = cache(self._find_searches)
        self._wiring = wiring
        self._toolchains = reader.toolchains
        self._folders = Folders(reader.source, {})
        self._written: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # folders and operands
        for file in wiring.files_in(wiring.own):
            for line in wiring.lines[file]:
                for target in line.targets if line.directive and line.directive.literal else ():
                    self._written[target][folder_of(file), line.directive.written] += 1  # type: ignore[union-attr]

    def _operand(self, file: str, header: str) -> str | None:
        """With its quotes or brackets. None if there is no such spelling."""
        if not self._is_open_to(file, header):
            return None
        return next(
            (one for one in self._operands(file, header) if self._leads_there(file, one, header)), None
        )

    def _is_open_to(self, file: str, header: str) -> bool:
        """A header that calls itself private is for its like, and for folders that already include it."""
        wiring = self._wiring
        if wiring.bit(header) & wiring.system or _PRIVATE not in wiring.texts[header]:
            return True
        if _PRIVATE in wiring.texts[file] or folder_of(file) == folder_of(header):
            return True
        return any(folder == folder_of(file) for folder, _ in self._written[header])

    def _operands(self, file: str, header: str) -> Iterator[str]:
        home, written = folder_of(file), self._written[header]
        for _, operand in sorted(written, key=lambda one: (one[0] != home, -written[one], one)):
            yield operand
        if name := self._wiring.system_names.get(header):
            yield f"<{name}>"
        elif not self._wiring.bit(header) & self._wiring.system:
            folders = [home, *self._wiring.readers[file][0].search_path.order(quoted=True)]
            yield from (f'"{header[len(folder) + 1 :]}"' for folder in folders if is_under(header, folder))

    def _leads_there(self, file: str, operand: str, header: str) -> bool:
        name, wiring = operand[1:-1], self._wiring
        twins = wiring.standard.get(wiring.system_names.get(header, ""), [header])
        beside = self._folders.lookups[folder_of(file)]
        for search in self._searches(file):
            found = beside[name] or search.quoted[name] if operand[0] == '"' else search.angled[name]
            if not found or found.path not in twins:
                return False
        if wiring.is_unit(file) or wiring.bit(header) & wiring.system or (operand[0] == '"' and beside[name]):
            return True
        return header.removesuffix(name) in self._folders_needed(file)

    def _folders_needed(self, header: str) -> set[str]:
        """The search folders that whoever includes it must have. Another build may have no others."""
        wiring = self._wiring
        return {
            target.removesuffix(line.directive.spelling)
            for file in wiring.files_in(wiring.sights[header].sure & wiring.own)
            for line in wiring.lines[file]
            for target in line.targets
            if line.is_sure and line.directive and target != f"{folder_of(file)}/{line.directive.spelling}"
        } | {
            target.removesuffix(line.directive.spelling)
            for line in wiring.lines[header]
            for target in line.targets
            if line.is_sure and line.directive and not line.directive.request.quoted
        }

    def _find_searches(self, file: str) -> set[Search]:
        commands = self._wiring.readers[file]
        return {self._folders.search(one, self._toolchains.of(one)) for one in commands}

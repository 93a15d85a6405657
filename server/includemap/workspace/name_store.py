"""Parses the names of files when they are asked for, and caches them. Each is valid while its file's stamp is."""

import pickle
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import MappingProxyType

from includemap.cost.includes import taken_targets
from includemap.cpp.file_names import FileNames, file_names
from includemap.cpp.scanner import scan_file
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.graph import reach
from includemap.index.names import Names
from includemap.index.snapshot import Index
from includemap.refactor.outside_users import offered_headers, unindexed_files
from includemap.vfs import cache
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.file_source import FileSource, Stamp, UnreadableError
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.messages import Progress, no_progress
from includemap.vfs.workers import Workers

_LARGEST = MEGABYTE  # a larger file is a table or an amalgamation, and is not parsed
_MOST_PACKED = 48 * MEGABYTE
_MOST_SPARE = 1000  # files that stay unpacked beyond those of the last answer
_BATCH = 1500  # files that are asked about at once
_FEWEST_PARTS = 3
_NO_TEXTS: Mapping[str, str] = MappingProxyType({})

_Packed = tuple[Stamp, bytes]
_Version = Stamp | str | None  # a string is the text of a buffer


def _parse(source: FileSource, job: tuple[str, str]) -> _Packed | None:
    file, guard = job
    try:
        text, stamp = source.contents(file, _LARGEST)
    except UnreadableError:
        return None
    return stamp, zlib.compress(pickle.dumps(file_names(text, guard, not is_unit(file))), 1)


def _guard(index: Index, file: str) -> str:
    return guard.macro if (guard := index.scans[file].guard) else ""


class NameStore:
    """One thread at a time may use it."""

    def __init__(
        self, source: FileSource = DISK, most_dependents: int | None = None, is_background: bool = False
    ) -> None:
        """A header with more dependents than `most_dependents` gets no removals."""
        self._source = source
        self._most_dependents = most_dependents
        self._is_background = is_background
        self._cache_name = ""
        self._packed: dict[str, _Packed] = {}  # the last used last
        self._unpacked: dict[str, tuple[_Version, FileNames]] = {}
        self._exposed: tuple[object, set[str]] = (None, set())
        self._umbrellas: dict[str, tuple[Stamp | None, bool]] = {}
        self._is_changed = False

    def with_names(
        self,
        index: Index,
        files: Iterable[str],
        texts: Mapping[str, str] = _NO_TEXTS,
        removals: bool = False,
        progress: Progress = no_progress,
    ) -> Index:
        """The index with answers for `files`. `texts` stand in for the disk.

        With `removals`, it can also tell whether an unused line of a header can go.
        """
        asked = {file for file in files if file in index.scans}
        if not asked:
            return index
        self._load(index)
        enclosed = self._enclosed(index, asked) if removals else set()
        asked |= index.graph.dependents(enclosed)
        parsed = self._parsed(index, self.versions(index, asked, texts), progress)
        enclosed -= index.graph.pulls_in(asked - parsed.keys())
        asked &= parsed.keys()
        umbrellas = frozenset(self._library_umbrellas(index, asked))
        return index.with_names(Names(parsed, frozenset(asked), frozenset(enclosed), umbrellas))

    def versions(self, index: Index, files: Iterable[str], texts: Mapping[str, str]) -> dict[str, _Version]:
        """Of each file that the answers for these depend on."""
        read = sorted(file for file in index.graph.pulls_in(files) if file in index.scans)
        return {file: texts[file] if file in texts else self._source.stamp(file) for file in read}

    def in_batches(
        self, index: Index, files: Sequence[str], removals: bool = False, progress: Progress = no_progress
    ) -> Iterator[tuple[Index, Sequence[str]]]:
        """For any number of files in bounded memory. Neighbours share most headers, so give them sorted."""
        for start in range(0, len(files), _BATCH):
            some = files[start : start + _BATCH]
            yield self.with_names(index, some, removals=removals, progress=progress), some

    def save(self) -> None:
        if self._is_changed:
            self._is_changed = False
            cache.store(self._cache_name, self._packed.copy())

    def _load(self, index: Index) -> None:
        name = repr(("names", [root.path for root in index.roots]))
        if name != self._cache_name:
            self._cache_name, self._packed = name, cache.load(name) or {}

    def _parsed(
        self, index: Index, versions: Mapping[str, _Version], progress: Progress
    ) -> dict[str, FileNames]:
        """`progress` may raise, and what has been parsed until then is kept."""
        for file, version in versions.items():  # which also moves it to the end
            if (known := self._unpacked.pop(file, None)) and known[0] == version:
                self._unpacked[file] = known
        missing = [file for file in versions if file not in self._unpacked and not index.scans[file].problem]
        for spare in list(self._unpacked)[
            : max(0, len(self._unpacked) + len(missing) - len(versions) - _MOST_SPARE)
        ]:
            del self._unpacked[spare]
        on_disk = [file for file in missing if not isinstance(versions[file], str)]
        self._parse_all(
            index, [one for one in on_disk if self._packed.get(one, (None,))[0] != versions[one]], progress
        )
        for done, file in enumerate(missing):
            progress("Reading names", done, len(missing))
            if isinstance(text := versions[file], str):
                if len(text) <= _LARGEST:
                    self._unpacked[file] = text, file_names(text, _guard(index, file), not is_unit(file))
            elif file in self._packed:
                stamp, data = self._packed[file] = self._packed.pop(file)
                self._unpacked[file] = stamp, pickle.loads(zlib.decompress(data))
        self._drop_oldest()
        return {file: self._unpacked[file][1] for file in versions if file in self._unpacked}

    def _parse_all(self, index: Index, files: Sequence[str], progress: Progress) -> None:
        with Workers(self._is_background) as workers:
            jobs = [(file, _guard(index, file)) for file in files]
            results = workers.map_slow(partial(_parse, self._source), jobs)
            for done, (file, packed) in enumerate(zip(files, results, strict=True)):
                self._packed.pop(file, None)
                if packed:
                    self._packed[file], self._is_changed = packed, True
                progress("Parsing", done, len(files))

    def _drop_oldest(self) -> None:
        excess = sum(len(data) for _, data in self._packed.values()) - _MOST_PACKED
        while excess > 0:
            excess -= len(self._packed.pop(next(iter(self._packed)))[1])

    def _enclosed(self, index: Index, files: Collection[str]) -> set[str]:
        """The headers whose every user can be read: units of the workspace, and not too many."""
        graph, most = index.graph, self._most_dependents
        headers = {file for file in files if file in graph.edges.backward} if index.whole else set()
        if most is not None:
            headers = {one for one in headers if len(graph.dependents([one])) <= most}
        headers = {one for one in headers if graph.counts.rebuilds(one)}
        if headers and self._exposed[0] is not index.workspace:
            own = [file for file in index.scans if not is_unit(file)]
            folders = {one.directory for database in index.workspace.databases for one in database.commands}
            used = (header for one in unindexed_files(index).values() for header in one.headers)
            self._exposed = index.workspace, offered_headers(index, own, folders).union(used)
        return headers - reach(graph.edges.forward, self._exposed[1]) if headers else headers

    def _library_umbrellas(self, index: Index, files: Iterable[str]) -> Iterator[str]:
        """Only the library's headers that the files name are read, and none is parsed."""
        outside = {
            target: one.spelling
            for file in files
            for one in index.inclusions(file, lambda resolution: not resolution.targets)
            if not is_of_the_system(one.spelling)
            for target in taken_targets(index, one) or one.resolution.outside
        }
        for file, spelling in outside.items():
            stamp = self._source.stamp(file)
            if self._umbrellas.get(file, (None,))[0] != stamp or file not in self._umbrellas:
                scan = scan_file(self._source, file)[0]
                self._umbrellas[file] = (
                    stamp,
                    scan.code_line is None and len(scan.requests()) >= _FEWEST_PARTS,
                )
            if self._umbrellas[file][1]:
                yield spelling


def with_names(index: Index, files: Iterable[str], progress: Progress = no_progress) -> Index:
    """For a command that asks once."""
    store = NameStore()
    index = store.with_names(index, files, progress=progress)
    store.save()
    return index

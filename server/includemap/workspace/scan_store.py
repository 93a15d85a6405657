"""Caches the scans of files on disk. Each is valid while its file's stamp is unchanged."""

from collections.abc import Collection, Iterable
from functools import partial

from includemap.cpp.scan import Scan
from includemap.cpp.scanner import scan_file
from includemap.index.linker import ScanOnDisk
from includemap.vfs.file_source import FileSource
from includemap.vfs.messages import Progress
from includemap.vfs.record import Record
from includemap.vfs.workers import Workers


class ScanStore:
    def __init__(self, source: FileSource, record: Record, scans: dict[str, Scan]) -> None:
        self._source = source
        self._record = record
        self._scans = scans
        self._unsaved = 0

    def get(self, path: str) -> Scan:
        return self._scans.get(path) or self._keep(path, scan_file(self._record, path)[0])

    def _keep(self, path: str, scan: Scan) -> Scan:
        self._scans[path] = scan
        self._unsaved += 1
        return scan

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._scans.pop(path, None)

    def unreadable(self) -> set[str]:
        """The files that could not be read. The cause, such as a lock, may pass with no change of their stamp."""
        return {path for path, scan in self._scans.copy().items() if scan.problem}

    def scan_in_workers(self, paths: Collection[str], workers: Workers, progress: Progress) -> ScanOnDisk:
        """Starts scanning `paths` in sorted order. Returns a `get` that waits for the scan it is asked for."""
        waiting = {path for path in paths if path not in self._scans}
        order = sorted(waiting)
        arriving = enumerate(zip(order, workers.map(partial(scan_file, self._source), order), strict=True))

        def get(wanted: str) -> Scan:
            while wanted in waiting:
                done, (path, (scan, stamp)) = next(arriving)
                waiting.remove(path)
                self._record.note_stamp(path, stamp or self._source.stamp(path))
                self._keep(path, scan)
                if done % 1000 == 0:
                    progress("Scanning sources", done, len(order))
            return self.get(wanted)

        return get

    @property
    def much_changed(self) -> bool:
        """Whether over 1% of the scans are new since the last export."""
        return self._unsaved * 100 > len(self._scans)

    def export(self, in_use: Collection[str]) -> dict[str, Scan]:
        self._unsaved = 0
        return {path: scan for path, scan in self._scans.copy().items() if path in in_use}

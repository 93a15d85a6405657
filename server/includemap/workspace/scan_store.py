"""The scans of files on disk, each checked against its file before it is used."""

from collections.abc import Callable, Collection

from includemap.scan.directives import Scan
from includemap.scan.scanner import scan_file
from includemap.workspace.cache import Stamp, stamp_in, stamp_of, status_of
from includemap.workspace.workers import Workers

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, and of how much
Stamped = dict[str, tuple[Stamp | None, Scan]]


def _stamped_scan(path: str) -> tuple[Stamp | None, Scan]:
    status = status_of(path)  # before the read, so that a write during it shows as a change
    stamp, scan = stamp_in(status), scan_file(path, status)
    return None if scan.problem else stamp, scan


class ScanStore:
    def __init__(self) -> None:
        self._scans: Stamped = {}
        self._unsaved = 0

    def restore(self, scans: Stamped) -> None:
        self._scans.update(scans)

    def get(self, path: str) -> Scan:
        return self._current(path) or self._keep(path, _stamped_scan(path))

    def _current(self, path: str) -> Scan | None:
        known = self._scans.get(path)
        return known[1] if known and known[0] is not None and known[0] == stamp_of(path) else None

    def _keep(self, path: str, stamped: tuple[Stamp | None, Scan]) -> Scan:
        self._scans[path] = stamped
        self._unsaved += 1
        return stamped[1]

    def reader(self, paths: Collection[str], workers: Workers, progress: Progress) -> Callable[[str], Scan]:
        """Like `get`, but workers scan `paths` ahead, in path order, while the caller uses the first."""
        scans, outdated = {}, []
        for path in sorted(paths):
            if scan := self._current(path):
                scans[path] = scan
            else:
                outdated.append(path)
        arriving = enumerate(zip(outdated, workers.map(_stamped_scan, outdated), strict=True))

        def read(wanted: str) -> Scan:
            if wanted not in paths:
                return self.get(wanted)
            while wanted not in scans:
                done, (path, stamped) = next(arriving)
                scans[path] = self._keep(path, stamped)
                if done % 1000 == 0:
                    progress("Scanning sources", done, len(outdated))
            return scans[wanted]

        return read

    @property
    def much_changed(self) -> bool:
        """Since the last export."""
        return self._unsaved * 100 > len(self._scans)

    def export(self, in_use: Collection[str]) -> Stamped:
        self._unsaved = 0
        for path in self._scans.keys() - in_use:
            self._scans.pop(path, None)
        return self._scans.copy()

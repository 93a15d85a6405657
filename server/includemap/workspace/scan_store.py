"""The scans of files on disk, each checked against its file before it is used."""

from collections.abc import Callable, Collection
from itertools import islice

from includemap.sources.directives import Scan
from includemap.sources.scanner import scan_file
from includemap.workspace import cache
from includemap.workspace.cache import Stamp, stamp_of
from includemap.workspace.workers import Workers

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, and of how much
_PER_PART = 1000


def _stamped_scan(path: str) -> tuple[Stamp | None, Scan]:
    stamp = stamp_of(path)  # before the read, so that a write during it shows as a change
    scan = scan_file(path)
    return None if scan.problem else stamp, scan


class ScanStore:
    def __init__(self, name: str) -> None:
        self._name = f"scans of {name}"
        self._scans: dict[str, tuple[Stamp | None, Scan]] = {}
        self._unsaved = 0

    def restore(self) -> None:
        for part in cache.load(self._name):
            self._scans.update(part)

    def get(self, path: str) -> Scan:
        known = self._scans.get(path)
        if not known or known[0] is None or known[0] != stamp_of(path):
            known = self._scans[path] = _stamped_scan(path)
            self._unsaved += 1
        return known[1]

    def get_all(self, paths: Collection[str], workers: Workers, progress: Progress) -> dict[str, Scan]:
        scans, outdated = {}, []
        for path in paths:
            known = self._scans.get(path)
            if known and known[0] is not None and known[0] == stamp_of(path):
                scans[path] = known[1]
            else:
                outdated.append(path)
        for done, (path, known) in enumerate(
            zip(outdated, workers.map(_stamped_scan, outdated), strict=True)
        ):
            self._scans[path], scans[path] = known, known[1]
            if done % 200 == 0:
                progress("Scanning sources", done, len(outdated))
        self._unsaved += len(outdated)
        return scans

    def save(self, in_use: Collection[str]) -> None:
        """Writes the cache, unless scanning the few changed files again would be cheaper."""
        for path in self._scans.keys() - in_use:
            self._scans.pop(path, None)
        if self._unsaved * 100 > len(self._scans):
            self._unsaved = 0
            entries = (entry for entry in list(self._scans.items()) if entry[1][0] is not None)
            cache.store(self._name, iter(lambda: dict(islice(entries, _PER_PART)), {}))

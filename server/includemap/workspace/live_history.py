"""Keeps the git history of the workspace's roots current for the editor."""

import asyncio
import logging
from collections.abc import Callable

from includemap.vfs.disk import DISK
from includemap.vfs.file_source import Stamp
from includemap.vfs.git import GitError
from includemap.vfs.history import History, HistoryReader
from includemap.workspace.session import Session

_POLL_SECONDS = 2.0
_WAIT_SECONDS = 1.0  # for git, after which a request goes on with the last history

log = logging.getLogger(__name__)


class _RootHistory:
    def __init__(self, root: str) -> None:
        self.history = History()
        self.update: asyncio.Task[None] | None = None
        self._root = root
        self._reader: HistoryReader | None = None
        self._stamps: dict[str, Stamp | None] = {}

    def read_if_changed(self) -> History:
        """Runs git only if one of its files has been written."""
        if self._stamps and self._stamps == {path: DISK.stamp(path) for path in self._stamps}:
            return self.history
        self._stamps = {f"{self._root}/.git/HEAD": DISK.stamp(f"{self._root}/.git/HEAD")}  # for `git init`
        try:
            self._reader = self._reader or HistoryReader(self._root)
            self._stamps |= {path: DISK.stamp(path) for path in self._reader.files_to_watch()}
            return self._reader.read()
        except GitError as error:
            log.info("No history for %s: %s", self._root, error)
            self._reader = None
            return History()


class LiveHistory:
    """Reads nothing until it is first asked. It then polls, since editors do not report all of git's writes."""

    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session = session
        self._on_change = on_change
        self._roots: dict[str, _RootHistory] = {}

    async def of(self, root: str) -> History:
        if not self._roots:
            self._session.start(self._poll())
        known = self._roots.setdefault(root, _RootHistory(root))
        await asyncio.wait([self._updating(known)], timeout=_WAIT_SECONDS)
        return known.history

    def _updating(self, known: _RootHistory) -> "asyncio.Task[None]":
        if not known.update or known.update.done():
            known.update = self._session.start(self._update(known))
        return known.update

    async def _update(self, known: _RootHistory) -> None:
        history = await self._session.compute(known.read_if_changed)
        if history != known.history:
            known.history = history
            self._on_change()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            for root in self._session.index.roots:
                if known := self._roots.get(root.path):
                    self._updating(known)

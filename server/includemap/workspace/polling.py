"""Looks for changes on disk from time to time, where the editor does not report them."""

import asyncio
import time
from collections.abc import Callable

from includemap.workspace.changes import Changes
from includemap.workspace.session import Session

_SHORTEST_PAUSE_SECONDS = 2.0
_PAUSE_PER_POLL = 50  # so that polling takes at most 2% of a core, however large the workspace
_IDLE_SECONDS = 300.0


class PollingWatcher:
    """Polls only while the editor is in use."""

    def __init__(self, session: Session, places: Callable[[], Changes]) -> None:
        self._session = session
        self._places = places
        self._last_activity = time.monotonic()
        self._polling = session.start(self._poll_until_idle())

    def note_activity(self) -> None:
        self._last_activity = time.monotonic()
        if self._polling.done():
            self._poll()
            self._polling = self._session.start(self._poll_until_idle())

    def _poll(self) -> None:
        places = self._places()
        if places.anywhere or places.paths:
            self._session.disk_changed(places, at_once=True)

    async def _poll_until_idle(self) -> None:
        await self._session.whole()
        pause = _SHORTEST_PAUSE_SECONDS
        while True:
            await asyncio.sleep(pause)
            began = time.monotonic()
            if began - self._last_activity > _IDLE_SECONDS:
                return
            self._poll()
            await self._session.whole()
            pause = min(
                max(_SHORTEST_PAUSE_SECONDS, _PAUSE_PER_POLL * (time.monotonic() - began)), _IDLE_SECONDS
            )

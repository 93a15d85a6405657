"""Looks for changes on disk from time to time, where nothing watches for us."""

import asyncio
import time

from includemap.workspace.changes import Changes
from includemap.workspace.session import Session

_SHORTEST_PAUSE_SECONDS = 2.0
_PAUSE_PER_LOOK = 50  # so that looking takes at most 2% of a core, however large the workspace
_IDLE_SECONDS = 300.0


class Patrol:
    """Rests while the user is away, and looks as soon as they are back."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last_activity = time.monotonic()
        self._rounds = session.start(self._go_round())

    def note_activity(self) -> None:
        self._last_activity = time.monotonic()
        if self._rounds.done():
            self._look()
            self._rounds = self._session.start(self._go_round())

    def _look(self) -> None:
        self._session.disk_changed(Changes(anywhere=True), at_once=True)

    async def _go_round(self) -> None:
        await self._session.whole()
        pause = _SHORTEST_PAUSE_SECONDS
        while True:
            await asyncio.sleep(pause)
            began = time.monotonic()
            if began - self._last_activity > _IDLE_SECONDS:
                return
            self._look()
            await self._session.whole()
            pause = min(
                max(_SHORTEST_PAUSE_SECONDS, _PAUSE_PER_LOOK * (time.monotonic() - began)), _IDLE_SECONDS
            )

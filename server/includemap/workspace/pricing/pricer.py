"""Keeps the `build` view of the live index, on a thread of its own.

The files that someone is looking at come first. The whole build is weighed in short slices when there is nothing
else to do, and its old figures stand until the new ones are complete.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

from includemap.base.progress import Progress, no_progress
from includemap.build.trust import Trust
from includemap.index.build_view import BuildView, FileView
from includemap.index.inputs import Named
from includemap.index.snapshot import Index
from includemap.workspace.changes import Changes
from includemap.workspace.pricing.appraiser import Appraiser
from includemap.workspace.pricing.evaluation import Steps

_Result = TypeVar("_Result")
_WAIT_SECONDS = 3.0  # for the figures of one file
_URGENT_WAIT_SECONDS = 0.2  # the same where old ones will do
_SAVE_WAIT_SECONDS = 1.0
_SMALL_BUILD = 30  # units; so few are weighed while a request waits
_TYPING_SECONDS = 0.5  # weighing begins after a pause this long
_SLICE_SECONDS = 0.01
_COURTESY_SECONDS = 0.05  # between slices while requests are coming, as they share the interpreter
_TIMES_SECONDS = 3.0  # a running build changes its measured times all the while

log = logging.getLogger(__name__)


class Pricer:
    def __init__(self, on_view: Callable[[BuildView], None], on_named: Callable[[Named], None]) -> None:
        self.view = BuildView(is_weighing=True)
        self._on_view = on_view
        self._on_named = on_named
        self._thread = ThreadPoolExecutor(1, "pricing")
        self._appraiser: Appraiser | None = None
        self._trust = Trust()
        self._index: Index | None = None
        self._texts: Mapping[str, str] = {}
        self._changes = Changes()
        self._is_behind = False  # the appraiser has not seen those three
        self._has_failed = False
        self._wanted: dict[str, None] = {}  # the files to price, from the last to the first
        self._last_priced: FileView | None = None  # until its sizes have been worked out in an idle moment
        self._steps: Steps | None = None  # the rest of the work on the whole build
        self._due: float | None = None  # when that goes on; None if there is none
        self._last_request = 0.0
        self._watchers: list[Progress] = []  # of those who wait for it
        self._news = asyncio.Event()
        self._stepped = asyncio.Event()

    def follow(self, index: Index, texts: Mapping[str, str]) -> None:
        self._index, self._texts = index, texts
        self._fall_behind()

    def disk_changed(self, changes: Changes) -> None:
        self._changes.add(changes)
        if self._due is None:
            self._due = time.monotonic() + _TIMES_SECONDS
        self._fall_behind()

    def set_trust(self, trusted: tuple[str, ...], no_compiler: bool) -> None:
        self._trust = Trust((), trusted, no_compiler)
        self._fall_behind()

    def save(self) -> None:
        """For any thread, before the process ends. Even a part of the build is a head start."""
        if appraiser := self._appraiser:
            wait([self._thread.submit(appraiser.store.save)], _SAVE_WAIT_SECONDS)

    def _fall_behind(self) -> None:
        self._is_behind, self._has_failed = True, False
        self._news.set()

    async def priced(self, file: str, is_urgent: bool) -> None:
        """Waits a little for the file's figures. `view` then says if they are still old."""
        self._last_request = time.monotonic()
        if not self._index or file not in self._index.scans:
            return
        is_small = self._index.whole and len(self._index.graph.units) <= _SMALL_BUILD

        def is_ready() -> bool:
            if not self._is_behind and not self._is_fresh(file):
                self._want(file)
            return not self._is_behind and self._is_fresh(file) and not (is_small and self.view.is_weighing)

        if not is_ready():
            has_enough = is_urgent and file in self.view.files and not is_small
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_URGENT_WAIT_SECONDS if has_enough else _WAIT_SECONDS):
                    await self._until(is_ready, no_progress if is_small else None)

    async def weighed(self, progress: Progress = no_progress) -> None:
        """Waits for the whole build's figures and measured times, which need a whole index."""
        if self._index and self._index.whole:
            await self._until(lambda: not self._is_behind and self._due is None, progress)

    async def _until(self, is_ready: Callable[[], bool], watcher: Progress | None) -> None:
        """With a watcher, the weighing makes no pauses."""
        watchers = [watcher] if watcher else []
        self._watchers += watchers
        self._news.set()
        try:
            while not (self._has_failed or is_ready()):
                await self._stepped.wait()
        finally:
            for one in watchers:
                self._watchers.remove(one)

    def _is_fresh(self, file: str) -> bool:
        return file in self.view.files and file not in self.view.outdated_files

    def _want(self, file: str) -> None:
        if file not in self._wanted:
            self._wanted[file] = None
            self._news.set()

    async def run(self) -> None:
        while True:
            self._news.clear()
            try:
                pause = None if self._has_failed else await self._step()
            except Exception:
                log.exception("Pricing failed")
                self._appraiser, self._has_failed, pause = None, True, None
            self._stepped.set()
            self._stepped = asyncio.Event()
            if pause != 0:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), pause)

    async def _step(self) -> float | None:
        """Does what is most urgent. Gives the seconds until there is more to do, if there will be."""
        index, appraiser = self._index, self._appraiser
        if not index or not (index.whole or index.survey.table.roots):
            self._is_behind = False
            return None
        if self._is_behind or not appraiser:
            await self._catch_up(index)
        elif self._wanted:
            file = next(reversed(self._wanted))
            await self._in_thread(lambda: appraiser.price([file]))
            self._wanted.pop(file, None)
            await self._publish(appraiser)
            self._last_priced = self.view.files.get(file)
        elif self._due is None and self._last_priced:
            view, self._last_priced = self._last_priced, None
            await self._in_thread(view.work_out_sizes)
        elif self._due is None or not index.whole:
            return None
        elif (pause := self._due - time.monotonic()) > 0 and not self._watchers:
            return pause
        else:
            await self._weigh_a_slice(appraiser)
        return 0

    async def _catch_up(self, index: Index) -> None:
        texts, changes, self._changes = self._texts, self._changes, Changes()
        wish = self._trust
        trust = replace(wish, roots=tuple(root.path for root in index.roots))
        appraiser, is_new = self._appraiser, False
        if not appraiser or appraiser.trust != trust:
            appraiser, is_new = await self._in_thread(lambda: Appraiser(index, trust, is_live=True)), True
        self._appraiser = appraiser
        if await self._in_thread(lambda: appraiser.follow(index, texts, changes)) or is_new:
            self._steps, self._due = None, time.monotonic() + _TYPING_SECONDS
            await self._publish(appraiser)
        # The last to be edited is the one in view.
        self._wanted = {file: None for file in list(texts)[-2:] if not self._is_fresh(file)} | self._wanted
        self._is_behind = (self._index, self._texts, self._trust, self._changes) != (
            index,
            texts,
            wish,
            Changes(),
        )

    async def _weigh_a_slice(self, appraiser: Appraiser) -> None:
        steps = self._steps = self._steps or appraiser.whole_build()
        was_weighing = appraiser.needs_weighing
        reached = await self._in_thread(lambda: _advanced(steps))
        is_busy = time.monotonic() - self._last_request < _COURTESY_SECONDS
        if reached:
            self._due = time.monotonic() + (_COURTESY_SECONDS if is_busy else 0)
            for watcher in self._watchers:
                watcher("Weighing includes", *reached)
        else:
            self._on_named(await self._in_thread(appraiser.named))
            self._steps, self._due = None, None
        if not reached or was_weighing != appraiser.needs_weighing:
            await self._publish(appraiser)
            self._wanted.update((file, None) for file in self._texts if file in self.view.outdated_files)

    async def _publish(self, appraiser: Appraiser) -> None:
        view = await self._in_thread(appraiser.view)
        if view != self.view:
            self.view = view
            self._on_view(view)

    async def _in_thread(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _advanced(steps: Steps) -> tuple[int, int] | None:
    """How far the work has got after one slice. None at its end."""
    end = time.monotonic() + _SLICE_SECONDS
    return next((reached for reached in steps if time.monotonic() >= end), None)

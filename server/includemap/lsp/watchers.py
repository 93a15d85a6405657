"""Asks the client to watch the workspace and the outside folders that are indexed, and polls where it cannot."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable, Collection

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from includemap.lsp.uris import uri_of
from includemap.vfs.changes import Changes
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.file_source import Kind
from includemap.vfs.paths import ancestors
from includemap.workspace.session import Session

_METHOD = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
_OUTSIDE_REGISTRATION = "includemap-outside"
# These accept a watcher, and report only the files that they write themselves.
_CLIENTS_THAT_DO_NOT_WATCH = ("helix",)
_SHORTEST_PAUSE_SECONDS = 2.0
_PAUSE_PER_POLL = 50  # times the duration of a poll, so that polling takes at most 2% of a core
_IDLE_SECONDS = 300.0


class _PollingWatcher:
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


class Watchers:
    def __init__(self, server: LanguageServer, session: Session, client_name: str) -> None:
        self.client_is_watching = False  # it has been seen to report what other programs change
        self._poller: _PollingWatcher | None = None
        self._polls_everything = False
        self._new_trees: set[str] = set()
        self._server = server
        self._session = session
        self._outside: list[str] = []
        self._lock = asyncio.Lock()
        supported = (
            server.client_capabilities.workspace
            and server.client_capabilities.workspace.did_change_watched_files
        )
        watches = (
            bool(supported and supported.dynamic_registration)
            and client_name.lower() not in _CLIENTS_THAT_DO_NOT_WATCH
        )
        self._can_watch_outside = watches and bool(supported and supported.relative_pattern_support)
        if watches:
            session.start(self._watch_the_workspace())
        else:
            self._poll_everything()

    def note_activity(self) -> None:
        if self._poller:
            self._poller.note_activity()

    def note_events(self, paths: Collection[str]) -> None:
        if self._polls_everything:
            return
        # An editor knows of changes to its open files without watching, so those prove nothing.
        self.client_is_watching = self.client_is_watching or any(
            real_path(path) not in self._session.texts for path in paths
        )
        if sys.platform == "linux":
            self._session.start(self._poll_new_trees(paths))

    async def _poll_new_trees(self, paths: Collection[str]) -> None:
        """inotify watches one folder at a time, and VS Code never watches those that a new folder already holds.

        Asking for a watcher there is of no use: VS Code drops one for a place inside the workspace.
        """
        trees = await self._session.compute(
            lambda: {real_path(one) for one in paths if DISK.entries(one).folders}
        )
        if trees:
            trees |= self._new_trees
            self._new_trees = {tree for tree in trees if trees.isdisjoint(ancestors(tree))}
            self._poller = self._poller or _PollingWatcher(self._session, self._places_to_poll)

    def _poll_everything(self) -> None:
        self._polls_everything = True
        self._poller = self._poller or _PollingWatcher(self._session, self._places_to_poll)

    def _places_to_poll(self) -> Changes:
        places = Changes(self._new_trees.copy(), anywhere=self._polls_everything)
        self._new_trees = {tree for tree in self._new_trees if DISK.kind(tree) is Kind.FOLDER}
        return places

    def update_outside_watchers(self) -> None:
        if self._can_watch_outside:
            self._session.start(self._watch_outside())

    async def _watch_the_workspace(self) -> None:
        try:
            await self._register("includemap-workspace", [types.FileSystemWatcher("**/*")])
        except JsonRpcException:
            self._poll_everything()

    async def _watch_outside(self) -> None:
        async with self._lock:
            session = self._session
            folders = await session.compute(lambda: session.indexer.watch_list(session.index))
            old, self._outside = self._outside, folders
            if folders == old:
                return
            with contextlib.suppress(JsonRpcException):
                if old:
                    ended = types.UnregistrationParams([types.Unregistration(_OUTSIDE_REGISTRATION, _METHOD)])
                    await self._server.client_unregister_capability_async(ended)
                if folders:
                    patterns = (types.RelativePattern(uri_of(folder), "*") for folder in folders)
                    await self._register(_OUTSIDE_REGISTRATION, list(map(types.FileSystemWatcher, patterns)))

    async def _register(self, name: str, watchers: list[types.FileSystemWatcher]) -> None:
        registration = types.Registration(
            name, _METHOD, types.DidChangeWatchedFilesRegistrationOptions(watchers)
        )
        await self._server.client_register_capability_async(types.RegistrationParams([registration]))

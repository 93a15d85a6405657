"""Asks the client to report changes on disk: in the workspace, and in the outside folders that the index rests on."""

import asyncio
import contextlib
from collections.abc import Iterable

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from includemap.base.disk import real_path
from includemap.lsp.uris import uri_of
from includemap.workspace.patrol import Patrol
from includemap.workspace.session import Session

_METHOD = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
_OUTSIDE = "includemap-outside"
# These accept a watcher, and report only the files that they write themselves.
_NOT_WATCHING = ("helix",)


class Watchers:
    def __init__(self, server: LanguageServer, session: Session, client_name: str) -> None:
        self.are_proven = False  # to report what other programs change
        self._patrol: Patrol | None = None
        self._server = server
        self._session = session
        self._outside: list[str] = []
        self._turn = asyncio.Lock()
        able = (
            server.client_capabilities.workspace
            and server.client_capabilities.workspace.did_change_watched_files
        )
        watches = bool(able and able.dynamic_registration) and client_name.lower() not in _NOT_WATCHING
        self._can_watch_outside = watches and bool(able and able.relative_pattern_support)
        if watches:
            session.start(self._watch_the_workspace())
        else:
            self._patrol = Patrol(session)

    def note_activity(self) -> None:
        if self._patrol:
            self._patrol.note_activity()

    def note_report(self, paths: Iterable[str]) -> None:
        """An editor knows of changes to its open files without watching, so those prove nothing."""
        if not self.are_proven and not self._patrol:
            self.are_proven = any(real_path(path) not in self._session.texts for path in paths)

    def follow_the_index(self) -> None:
        if self._can_watch_outside:
            self._session.start(self._watch_outside())

    async def _watch_the_workspace(self) -> None:
        try:
            await self._register("includemap-workspace", [types.FileSystemWatcher("**/*")])
        except JsonRpcException:
            self._patrol = Patrol(self._session)

    async def _watch_outside(self) -> None:
        async with self._turn:
            session = self._session
            folders = await session.compute(lambda: session.indexer.watch_list(session.index))
            old, self._outside = self._outside, folders
            if folders == old:
                return
            with contextlib.suppress(JsonRpcException):
                if old:
                    ended = types.UnregistrationParams([types.Unregistration(_OUTSIDE, _METHOD)])
                    await self._server.client_unregister_capability_async(ended)
                if folders:
                    patterns = (types.RelativePattern(uri_of(folder), "*") for folder in folders)
                    await self._register(_OUTSIDE, list(map(types.FileSystemWatcher, patterns)))

    async def _register(self, name: str, watchers: list[types.FileSystemWatcher]) -> None:
        registration = types.Registration(
            name, _METHOD, types.DidChangeWatchedFilesRegistrationOptions(watchers)
        )
        await self._server.client_register_capability_async(types.RegistrationParams([registration]))

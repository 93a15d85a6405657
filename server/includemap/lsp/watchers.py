"""Asks the client to report changes on disk: in the workspace, and in the outside folders that the index rests on."""

import asyncio
import contextlib

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from includemap.lsp.uris import uri_of
from includemap.workspace.session import Session

_METHOD = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
_OUTSIDE = "includemap-outside"


class Watchers:
    def __init__(self, server: LanguageServer, session: Session) -> None:
        self.cover_the_workspace = False
        self._server = server
        self._session = session
        self._outside: list[str] = []
        self._turn = asyncio.Lock()
        able = (
            server.client_capabilities.workspace
            and server.client_capabilities.workspace.did_change_watched_files
        )
        self._can_watch_outside = bool(able and able.dynamic_registration and able.relative_pattern_support)
        if able and able.dynamic_registration:
            session.start(self._watch_the_workspace())

    def follow_the_index(self) -> None:
        if self._can_watch_outside:
            self._session.start(self._watch_outside())

    async def _watch_the_workspace(self) -> None:
        with contextlib.suppress(JsonRpcException):
            await self._register("includemap-workspace", [types.FileSystemWatcher("**/*")])
            self.cover_the_workspace = True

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

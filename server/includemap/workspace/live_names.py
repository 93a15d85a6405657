"""The names of a session's files. They are parsed on a thread of their own, when a request or an open file asks."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from includemap.index.snapshot import Index
from includemap.workspace.session import Session

if TYPE_CHECKING:
    from includemap.workspace.name_store import NameStore

_Result = TypeVar("_Result")
_MOST_DEPENDENTS = 300  # of a header whose unused lines get a fix
_MOST_FILES = 1000  # that one request asks about; it gets no names for the rest
_SAVE_SECONDS = 5.0


class LiveNames:
    def __init__(self, session: Session, on_ready: Callable[[], None]) -> None:
        """`on_ready` is called when names have come that a caller did not wait for."""
        self._session = session
        self._on_ready = on_ready
        self._thread = ThreadPoolExecutor(1, "names")
        self._is_parsed: dict[frozenset[str], bool] = {}  # False while the first parse is under way
        self._last: tuple[Index, frozenset[str], bool, Index] | None = None
        self._answered: tuple[object, Index] | None = None  # spares each hover a trip to the thread
        self._saving: asyncio.TimerHandle | None = None

    @cached_property
    def _store(self) -> "NameStore":
        """Loading the parser is left to the thread, so that the server starts no later."""
        from includemap.workspace.name_store import NameStore

        return NameStore(self._session.indexer.disk, _MOST_DEPENDENTS)

    async def of(self, files: Collection[str], removals: bool = False) -> Index:
        """The current index, with answers for these files."""
        index, loop = await self._session.current(), asyncio.get_running_loop()
        if not index.whole:
            return index
        asked = frozenset(sorted(files)[:_MOST_FILES])
        texts = dict(self._session.texts)
        question = (index, asked, removals, texts)
        if self._answered and self._answered[0] == question:
            return self._answered[1]
        index = await loop.run_in_executor(self._thread, partial(self._named, index, asked, texts, removals))
        self._answered = question, index
        if self._saving:
            self._saving.cancel()
        self._saving = loop.call_later(_SAVE_SECONDS, self._thread.submit, self._save)
        return index

    async def run(self, work: "Callable[[NameStore], _Result]") -> _Result:
        """Runs work that asks the store several times, on the store's thread."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, lambda: work(self._store))

    async def if_ready(self, *files: str, seconds: float | None = None) -> Index:
        """Like `of`, but it gives the index without names rather than wait for a first parse, or past `seconds`."""
        asked = frozenset(files)
        if self._is_parsed.get(asked):
            with suppress(TimeoutError):
                return await asyncio.wait_for(self.of(asked), seconds)
        if asked not in self._is_parsed:
            self._is_parsed[asked] = False
            self._session.start(self._parse_first(asked))
        return await self._session.current()

    async def _parse_first(self, files: frozenset[str]) -> None:
        await self._session.whole()
        for file in files if len(files) == 1 else ():
            await self._session.with_costs(file)  # a first hover waits for those, and shares the interpreter
        await self.of(files)
        self._is_parsed[files] = True
        self._on_ready()

    def _named(self, index: Index, files: frozenset[str], texts: dict[str, str], removals: bool) -> Index:
        """The same index for the same question, so that it keeps what it has worked out."""
        named = self._store.with_names(index, files, texts, removals)
        if (
            self._last
            and self._last[:3] == (index, files, removals)
            and self._last[3].names.files == named.names.files
        ):
            return self._last[3]
        self._last = (index, files, removals, named)
        return named

    def _save(self) -> None:
        self._store.save()

"""The names of a session's files. They are parsed and compared on a thread of their own, in the user's pauses.

An index with names is large, so all answers for an open file are worked out at once, and only they are kept.
"""

import asyncio
import logging
import operator
import time
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from includemap.checks.finding import Finding
from includemap.checks.runner import check_file
from includemap.checks.selection import ON_REQUEST
from includemap.features import lenses
from includemap.features.uses import Uses, uses_of
from includemap.index.snapshot import Index
from includemap.workspace.session import Session

if TYPE_CHECKING:
    from includemap.workspace.name_store import NameStore

NAME_CODES = ("heavy-include", *sorted(ON_REQUEST))
_Result = TypeVar("_Result")
_MOST_DEPENDENTS = 300  # of a header whose unused lines get a fix
_MOST_FILES = 1000  # that one request asks about; it gets no names for the rest
_IDLE_SECONDS = 5.0  # after which the cache is written
_POLL_SECONDS = 0.02
_FIRST_DELAY_SECONDS = 0.1  # loading the parser holds up everything, so a session's first hover goes before

log = logging.getLogger(__name__)


class OpenFile(NamedTuple):
    """What names say of one text of an open file."""

    text: str = ""
    uses: Mapping[int | None, Uses] = {}  # by the line of the include
    findings: tuple[Finding, ...] = ()
    library_umbrellas: frozenset[str] = frozenset()
    split_title: str = ""


class _Question(NamedTuple):
    file: str
    is_split: bool = False  # asked apart, as it needs the names of all includers


class _Moment(NamedTuple):
    """A state of the session. It keeps no old index alive."""

    linked: "weakref.ref[Index]"
    texts: dict[str, str]
    totals: "weakref.ref[object] | None"


class _Answer(NamedTuple):
    value: OpenFile
    moment: _Moment
    # What the value depends on. Most edits of other files leave that alone.
    settings_and_graph: tuple[object, object] = (None, None)
    versions: object = None


class LiveNames:
    def __init__(
        self, session: Session, on_findings: Callable[[], None], on_lens: Callable[[], None]
    ) -> None:
        """The two functions are called when those of an open file may have changed."""
        self._session = session
        self._on_findings = on_findings
        self._on_lens = on_lens
        self._thread = ThreadPoolExecutor(1, "names")
        self._answers: dict[_Question, _Answer] = {}
        self._due: dict[_Question, asyncio.Event] = {}
        self._answering: asyncio.Task[None] | None = None
        self._paused_until = 0.0
        self._waiting_requests = 0
        self._last: tuple[object, Index] | None = None  # an editor asks for fixes at each move of the cursor
        self._idle_timer: asyncio.TimerHandle | None = None

    @cached_property
    def _store(self) -> "NameStore":
        """Loading the parser is left to the thread, so that the server starts no later."""
        from includemap.workspace.name_store import NameStore

        return NameStore(self._session.indexer.disk, _MOST_DEPENDENTS, is_background=True)

    def pause(self, seconds: float) -> None:
        """Holds up the work that no request waits for, since it shares the interpreter with each edit."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def closed(self, file: str) -> None:
        self._answers = {question: one for question, one in self._answers.items() if question.file != file}

    # For any files

    async def of(self, files: Collection[str], removals: bool = False) -> Index:
        """The current index, with answers for these files."""
        index, texts = await self._session.current(), dict(self._session.texts)
        if not index.whole:
            return index
        asked = sorted(files)[:_MOST_FILES]
        request = (index, asked, texts, removals)
        if self._last and self._last[0] == request:
            return self._last[1]
        named = await self.run(lambda store: store.with_names(index, asked, texts, removals))
        self._last = request, named
        return named

    async def run(self, work: "Callable[[NameStore], _Result]") -> _Result:
        """Runs work that needs the store, on the store's thread."""
        with self._waiting():
            return await self._on_thread(lambda: work(self._store))

    # For open files. Each of these starts the work if its answer is out of date.

    def last_for(self, file: str) -> OpenFile:
        """It may be for an older text, and is empty before the first parse."""
        return self._last_value(_Question(file))

    async def current_for(self, file: str, seconds: float | None = None) -> OpenFile:
        """Empty rather than wait for a first parse, or past `seconds`."""
        question = _Question(file)
        self._last_value(question)
        if question in self._answers and question in self._due and not self._is_current(question):
            with self._waiting(), suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._due[question].wait()
        return self._answers[question].value if self._is_current(question) else OpenFile()

    def split_title(self, header: str) -> str:
        return self._last_value(_Question(header, is_split=True)).split_title

    def _last_value(self, question: _Question) -> OpenFile:
        session, known = self._session, self._answers.get(question)
        can_tell = session.index.whole and question.file in session.texts
        if can_tell and question not in self._due and not (known and known.moment == self._now()):
            self._due[question] = asyncio.Event()
            if not self._answering or self._answering.done():
                self._answering = session.start(self._answer_all())
        return known.value if known else OpenFile()

    def _now(self) -> _Moment:
        session, totals = self._session, self._session.index.build.totals
        return _Moment(
            weakref.ref(session.linked), dict(session.texts), weakref.ref(totals) if totals else None
        )

    def _is_current(self, question: _Question) -> bool:
        """New totals change the figures in a finding, but no use of a name."""
        return question in self._answers and self._answers[question].moment[:2] == self._now()[:2]

    async def _answer_all(self) -> None:
        while self._due:
            while self._is_paused():
                await asyncio.sleep(_POLL_SECONDS)
            order = {file: at for at, file in enumerate(self._session.texts)}  # the last edited goes first
            question = max(self._due, key=lambda one: (not one.is_split, order.get(one.file, -1)))
            if await self._answer(question):
                self._due.pop(question).set()

    async def _answer(self, question: _Question) -> bool:
        """False if the session has changed meanwhile."""
        session, known = self._session, self._answers.get(question)
        if not known and question.file in session.texts:
            await session.with_costs(question.file)  # a first hover waits for those, so they go first
            await asyncio.sleep(0 if self._idle_timer else _FIRST_DELAY_SECONDS)
        index, now = await session.current(), self._now()
        if question.file not in now.texts or not index.whole:
            return True
        try:
            answer = await self._on_thread(partial(self._work_out, question, index, now, known))
        except InterruptedError:
            return False
        except Exception:
            log.exception("Reading names failed")
            answer = _Answer(OpenFile(), now)
        if question.file in session.texts:
            self._answers[question] = answer
        if answer.value != (known.value if known else OpenFile()):
            (self._on_lens if question.is_split else self._on_findings)()
        return now == self._now()

    def _work_out(self, question: _Question, index: Index, now: _Moment, known: _Answer | None) -> _Answer:
        """Raises InterruptedError once the file has been edited or closed."""
        file, text = question.file, now.texts[question.file]

        def give_way(*_: object) -> None:
            while self._is_paused():
                time.sleep(_POLL_SECONDS)
            if self._session.texts.get(file) is not text:
                raise InterruptedError

        files = lenses.files_for_split(index, file) if question.is_split else [file]
        basis = (index.workspace, index.derived.resolutions)
        versions = self._store.versions(index, files, now.texts)
        is_same_graph = known and all(map(operator.is_, known.settings_and_graph, basis))
        if known and is_same_graph and (known.versions, known.moment.totals) == (versions, now.totals):
            return known._replace(moment=now)
        index = self._store.with_names(index, files, now.texts, progress=give_way)
        index = index.with_names(replace(index.names, give_way=give_way))
        if question.is_split:
            return _Answer(OpenFile(split_title=lenses.split_title(index, file)), now, basis, versions)
        used = ((one.line, uses_of(index, one, with_lines=True)) for one in index.inclusions(file))
        uses = {line: one for line, one in used if one}
        findings = tuple(check_file(index, file, NAME_CODES))
        return _Answer(OpenFile(text, uses, findings, index.names.library_umbrellas), now, basis, versions)

    # The thread

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until and not self._waiting_requests

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        self._waiting_requests += 1
        try:
            yield
        finally:
            self._waiting_requests -= 1

    async def _on_thread(self, work: Callable[[], _Result]) -> _Result:
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._thread, work)
        finally:
            if self._idle_timer:
                self._idle_timer.cancel()
            self._idle_timer = loop.call_later(_IDLE_SECONDS, self._when_idle)

    def _when_idle(self) -> None:
        self._last = None
        self._thread.submit(lambda: self._store.save())

"""Tells the client how indexing goes: progress, the status notification, and problems."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from includemap.cost.wording import refusals
from includemap.features.doctor import doc_set_report
from includemap.index.snapshot import Index
from includemap.lsp.markdown import without_links
from includemap.lsp.uris import Uris
from includemap.vfs.messages import Progress, count, printable
from includemap.workspace.session import Session

STATUS = "includemap/status"
# A refresh that is over sooner than this would only make the progress indicator flicker.
_QUIET_SECONDS = 0.5
_tokens = itertools.count(1)


class ProgressReport:
    """One `$/progress` sequence. Nothing is sent until the client has accepted its token."""

    def __init__(
        self, server: LanguageServer, title: str, token: int | str | None = None, delay: float = 0
    ) -> None:
        self._server = server
        self._title = title
        self._token = token
        self._ended = False
        self._shown = ("", -1)
        window = server.client_capabilities.window
        if token is not None:
            self._begin(token)
        elif window and window.work_done_progress:
            self._creating = asyncio.create_task(self._create(delay))

    async def _create(self, delay: float) -> None:
        await asyncio.sleep(delay)
        if self._ended and delay:
            return
        token = f"includemap-{next(_tokens)}"
        with contextlib.suppress(JsonRpcException):
            await self._server.window_work_done_progress_create_async(
                types.WorkDoneProgressCreateParams(token)
            )
            self._begin(token)
            if self._ended:
                self.end()

    def _begin(self, token: int | str) -> None:
        self._token = token
        self._send(types.WorkDoneProgressBegin(self._title, percentage=0))

    def _send(self, value: object) -> None:
        if self._token is not None:
            self._server.progress(types.ProgressParams(self._token, value))

    def report(self, what: str, done: int, total: int) -> None:
        if self._shown == (shown := (what, 100 * done // max(1, total))) and total:
            return
        self._shown = shown
        message = f"{what} ({done:,} of {total:,})" if total else what
        self._send(
            types.WorkDoneProgressReport(message=message, percentage=100 * done // total if total else None)
        )

    def end(self) -> None:
        self._ended = True
        self._send(types.WorkDoneProgressEnd())
        self._token = None


@contextlib.contextmanager
def request_progress(server: LanguageServer, title: str, params: Any) -> Iterator[Progress]:
    """Under the request's `workDoneToken`, if it has one."""
    progress = ProgressReport(server, title, getattr(params, "workDoneToken", None))
    try:
        yield progress.report
    finally:
        progress.end()


class StatusReporter:
    def __init__(self, server: LanguageServer, uris: Uris) -> None:
        self._server = server
        self._uris = uris
        self._progress: ProgressReport | None = ProgressReport(server, "Indexing includes")
        self._reported: set[str] = set()
        self._sent: dict[str, Any] = {}

    def report(self, what: str, done: int, total: int) -> None:
        self._progress = self._progress or ProgressReport(
            self._server, "Indexing includes", delay=_QUIET_SECONDS
        )
        self._progress.report(what, done, total)

    def update(self, session: Session) -> None:
        status = self.describe(session)
        if session.index.whole:
            self._report_problems(session, status)
        if status != self._sent:
            self._sent = status
            self._server.protocol.notify(STATUS, status)
        if self._progress and not session.is_indexing:
            self._progress.end()
            self._progress = None

    def update_build(self, session: Session) -> None:
        """Much quicker than `update`, for when only costs have changed."""
        if self._build(session.index) != self._sent.get("build"):
            self.update(session)

    def _build(self, index: Index) -> dict[str, Any]:
        def place(path: str) -> dict[str, Any]:
            return {"path": index.label(path), "uri": self._uris.uri(path)}

        return {
            "databases": [
                place(one.path) | {"units": len(one.default_commands)} for one in index.workspace.databases
            ],
            "alternatives": list(map(place, index.workspace.other_databases)),
            "compilers": list(map(printable, index.build.compilers)),
            "problems": refusals(index),
        }

    def describe(self, session: Session) -> dict[str, Any]:
        index = session.index
        problems = list(index.problems())
        errors = [printable(f"{index.label(one.path)}: {one.message}") for one in problems if one.serious]
        return {
            "state": "indexing" if session.is_indexing else "ready",
            "files": len(index.graph.includes),
            "maps": sum(one.docs.forms.get("map", 0) for one in index.docs.sets if one.used),
            "docSets": [
                {**doc_set_report(index, one), "uri": self._uris.uri(one.docs.folder)}
                for one in index.docs.sets
            ],
            "build": self._build(index),
            "skipped": len(problems) - len(errors),
            "errors": [*errors, session.failure] if session.failure else errors,
        }

    def _report_problems(self, session: Session, status: dict[str, Any]) -> None:
        """Each is reported once, and again only if it goes away and comes back."""
        index = session.index
        settings = {root.settings_problem for root in index.roots}
        info, warning = (types.MessageType.Info, False), (types.MessageType.Warning, False)
        lines: dict[str, tuple[types.MessageType, bool]] = {}  # the kind of each, and whether it is shown
        for problem in index.problems():
            # A mistake in the settings is a diagnostic on that file, and needs no notification.
            line = printable(f"{index.label(problem.path)}: {problem.message}")
            lines[line] = types.MessageType.Warning, problem.serious and problem not in settings
        for one in status["docSets"]:
            state = ("Using" if one["used"] else "Not using") + f" the docs in {one['path']}"
            lines[f"{state} ({one['why']})" if one["why"] else state] = info
        lines.update(dict.fromkeys(status["build"]["problems"], warning))
        if not self._reported:
            lines[f"Indexed {count(status['files'], 'file')} and {count(status['maps'], 'map')}"] = info
        for line, (kind, is_shown) in lines.items():
            if line in self._reported:
                continue
            if is_shown:
                self._server.window_show_message(
                    types.ShowMessageParams(kind, without_links(f"includemap: {line}"))
                )
            else:
                self._server.window_log_message(types.LogMessageParams(kind, line))
        self._reported = {"", *lines}

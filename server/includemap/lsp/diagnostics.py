"""Publishes findings for the open files, and for the whole workspace if that is asked for."""

import asyncio
import os
import sysconfig
from collections.abc import Iterable
from functools import cache, partial

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from includemap.checks import heavy_include
from includemap.checks.finding import Finding
from includemap.checks.runner import check_file, check_files, check_settings
from includemap.checks.selection import Selection
from includemap.config.codes import Severity
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.lsp.convert import location, range_of
from includemap.lsp.uris import Uris, uri_of
from includemap.vfs.messages import printable
from includemap.vfs.paths import slashed
from includemap.workspace.live_names import NAME_CODES, LiveNames, OpenFile
from includemap.workspace.session import Session

_WORKSPACE_DELAY_SECONDS = 1.0
_FILES_AT_ONCE = 500  # whose names are read
_FADED = frozenset({"duplicate-include", "unused-include"})


@cache
def _manual_uri() -> str | None:
    """Of docs/diagnostics.md, which the wheel installs."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    pages = (
        os.path.join(sysconfig.get_path("data", one), "share", "includemap", "diagnostics.md")
        for one in schemes
    )
    return next((uri_of(slashed(page)) for page in pages if os.path.isfile(page)), None)


def diagnostic(uris: Uris, index: Index, finding: Finding, text: str | None) -> types.Diagnostic:
    related = [(location(uris, index, place), message) for place, message in finding.related]
    return types.Diagnostic(
        range=range_of(finding.place, text),
        message=finding.message,
        severity=types.DiagnosticSeverity(finding.severity.rank),
        code=finding.code,
        code_description=types.CodeDescription(f"{_manual_uri()}#{finding.code}") if _manual_uri() else None,
        source="includemap",
        tags=[types.DiagnosticTag.Unnecessary] if finding.code in _FADED else None,
        related_information=[
            types.DiagnosticRelatedInformation(at, printable(words)) for at, words in related if at
        ],
    )


def wants_names(index: Index, file: str) -> bool:
    is_on = file in index.scans and not index.settings_for(file).codes_off.issuperset(NAME_CODES)
    return is_on and is_maintained(index, file)


def with_name_findings(findings: list[Finding], names: OpenFile, text: str) -> list[Finding]:
    """Names are too slow for each keystroke. Until a pause, their findings stay on the lines that are unchanged."""
    pairs = zip(names.text.split("\n"), text.split("\n"), strict=False) if names.findings else ()
    unchanged = {line for line, (old, new) in enumerate(pairs, 1) if old == new}
    kept = [one for one in names.findings if one.place.line in unchanged]
    replaced = {(one.code, one.place.line) for one in kept}
    return [one for one in findings if (one.code, one.place.line) not in replaced] + kept


class DiagnosticPublisher:
    def __init__(self, server: LanguageServer, uris: Uris, session: Session, names: LiveNames) -> None:
        self.whole_workspace = False
        self._server = server
        self._uris = uris
        self._session = session
        self._names = names
        self._published: dict[str, tuple[str, list[Finding]]] = {}  # file → (URI, findings)
        self._forced: set[str] = set()
        self._outdated = False
        self._refreshing: asyncio.Task[None] | None = None
        self._workspace_check: asyncio.Task[None] | None = None

    def force_publish(self, file: str) -> None:
        """After an edit, the file is published even if its findings are the same: clients wait for it."""
        self._forced.add(file)

    def refresh(self) -> None:
        self._outdated = True
        if not self._refreshing or self._refreshing.done():
            self._refreshing = self._session.start(self._refresh_open_files())
        if self._workspace_check:
            self._workspace_check.cancel()
        self._workspace_check = (
            self._session.start(self._check_workspace_later()) if self.whole_workspace else None
        )

    async def _refresh_open_files(self) -> None:
        session = self._session
        while self._outdated and session.index.whole:
            index, self._outdated = await session.current(), False
            texts = dict(session.texts)
            settings = {root.settings_path: root for root in index.roots}
            for file in dict.fromkeys([*reversed(texts), *settings]):
                if file in settings:
                    findings = await session.compute(partial(check_settings, index, settings[file]))
                else:
                    findings = await session.compute(partial(check_file, index, file))
                    if wants_names(index, file):
                        findings = with_name_findings(findings, self._names.last_for(file), texts[file])
                if self._outdated or session.texts.get(file) is not texts.get(file):
                    break  # Start again, with the file that was just edited.
                self._publish(index, file, findings)
            if not self.whole_workspace:
                self._clear(self._published.keys() - session.texts.keys() - settings.keys())

    async def _check_workspace_later(self) -> None:
        await asyncio.sleep(_WORKSPACE_DELAY_SECONDS)
        await self.check_workspace()

    async def check_workspace(self) -> int:
        """Publishes for the files that are not open. Returns how many findings there are, hints aside."""
        index = await self._session.whole()
        codes, name_codes = Selection().codes(index), Selection().name_codes(index)
        if heavy := await self._session.compute(partial(heavy_include.files_to_read, index)):
            index = await self._names.of(heavy)
        findings = await self._check(index, sorted(index.scans), codes - name_codes)
        own = [one for one in sorted(index.scans) if is_maintained(index, one)] if name_codes else []
        for start in range(0, len(own), _FILES_AT_ONCE):
            some = own[start : start + _FILES_AT_ONCE]
            findings += await self._check(await self._names.of(some), some, name_codes)
        by_file: dict[str, list[Finding]] = {}
        for finding in findings:
            if finding.severity is not Severity.HINT:
                by_file.setdefault(finding.place.file, []).append(finding)
        settings = {root.settings_path for root in index.roots}
        for file in sorted(by_file.keys() | self._published.keys() - settings):
            if file not in self._session.texts:
                self._publish(index, file, by_file.get(file, []))
                await asyncio.sleep(0)
        return sum(map(len, by_file.values()))

    async def _check(self, index: Index, files: list[str], codes: frozenset[str]) -> list[Finding]:
        return await self._session.compute_long(lambda step: list(check_files(index, files, step, codes)))

    def _clear(self, files: Iterable[str]) -> None:
        for file in list(files):
            self._publish(self._session.index, file, [])

    def _publish(self, index: Index, file: str, findings: list[Finding]) -> None:
        uri = self._uris.uri(file)
        old_uri, old = self._published.pop(file, (uri, []))
        if findings:
            self._published[file] = (uri, findings)
        if old_uri != uri:
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(old_uri, []))
        if findings != old or old_uri != uri or file in self._forced:
            self._forced.discard(file)
            diagnostics = [
                diagnostic(self._uris, index, one, self._session.texts.get(file)) for one in findings
            ]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

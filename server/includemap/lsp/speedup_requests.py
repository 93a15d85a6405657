"""Speed Up Build from an editor."""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from includemap.lsp.app import App, Handler
from includemap.lsp.status import ProgressReport
from includemap.lsp.trim_requests import is_trusted, request_error
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.changes import Changes
from includemap.workspace.background_trim import apply_edits


async def _speedup(app: App, params: Any) -> Any:
    # Imported here, so that a server that is never asked does not load the parser.
    from includemap.refactor.speedup.outcome import as_json, headline

    targets = getattr(params, "targets", None) or []
    if not isinstance(targets, list) or not all(isinstance(one, str) for one in targets):
        raise JsonRpcInvalidParams("targets has the wrong type")
    if not is_trusted(app):
        raise request_error(CannotRunError("Speed Up Build runs the build, so it needs a trusted workspace"))
    index = await app.session.whole()
    progress = ProgressReport(app, "Speeding up the build", getattr(params, "workDoneToken", None))
    try:
        outcome = await app.trim.speed_up(index, app.session.texts, targets, progress.report)
    except CannotRunError as error:
        raise request_error(error) from error
    finally:
        progress.end()
    app.trim.offered_speedup = outcome
    return as_json(index, outcome) | {
        "summary": headline(outcome),
        "patch": outcome.patch.encode(errors="replace").decode(),  # JSON cannot carry a stray byte
        "files": list(map(app.uris.uri, outcome.texts)),
    }


def _stop(app: App, params: Any) -> None:
    app.trim.stop()


async def _apply(app: App, params: Any) -> None:
    outcome, index, buffers = app.trim.offered_speedup, await app.session.whole(), dict(app.session.texts)
    try:
        if not outcome or not outcome.texts:
            raise CannotRunError("No patch is waiting. Run Speed Up Build first")
        await app.session.compute(lambda: apply_edits(index, buffers, outcome))
    except CannotRunError as error:
        raise request_error(error) from error
    app.trim.offered_speedup = None
    app.session.disk_changed(Changes(set(outcome.texts)))


HANDLERS = (
    Handler("includemap/speedup", _speedup),
    Handler("includemap/stopSpeedup", _stop),
    Handler("includemap/applySpeedup", _apply),
)

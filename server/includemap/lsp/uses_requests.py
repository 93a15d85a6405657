"""What includers take from a header: `includemap/uses`, and the same for the call hierarchy."""

from collections.abc import Sequence
from typing import Any

from includemap.features.uses import used_words
from includemap.index.snapshot import Index, inclusion_at
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_from_id
from includemap.lsp.extensions import option
from includemap.vfs.messages import printable


async def names_used(app: App, places: Sequence[tuple[str, int]]) -> list[list[str] | None]:
    """For the include at each file and line, the names that the file takes from it. None where that is unknown."""
    await app.session.whole()
    index = await app.names.of(sorted({file for file, _ in places}))
    return await app.session.compute(lambda: [_names_at(index, *place) for place in places])


def _names_at(index: Index, file: str, line: int) -> list[str] | None:
    words = used_words(index, inclusion_at(index, file, line))
    return None if words is None else list(map(printable, words))


async def _uses(app: App, params: Any) -> Any:
    places = [
        (file_from_id(app.uris, getattr(site, "file", None)), option(site, "line", 0))
        for site in option(params, "sites", list[Any]())
    ]
    return await names_used(app, places)


HANDLERS = (Handler("includemap/uses", _uses),)

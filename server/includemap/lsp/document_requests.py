"""The standard requests about one document."""

import json
from urllib.parse import quote

from lsprotocol import types

from includemap.checks.finding import Place
from includemap.cost.includes import taken_targets
from includemap.features import hotspots, lenses
from includemap.features import includers as who
from includemap.features.hover import hover
from includemap.index.inclusion import Origin
from includemap.index.snapshot import Index, inclusion_at, is_guard_line
from includemap.lsp import markdown
from includemap.lsp.app import App, Handler
from includemap.lsp.convert import file_id, location, range_of, span, uri_for
from includemap.workspace.system_includers import system_includers

_NAMES_WAIT_SECONDS = 0.2  # after an edit, for the names of the new text


def _file(app: App, document: types.TextDocumentIdentifier) -> str:
    return app.uris.file(document.uri) or ""


async def _hover(app: App, params: types.HoverParams) -> types.Hover | None:
    file = _file(app, params.text_document)
    index = await app.session.containing(file)
    line = params.position.line + 1
    if inclusion_at(index, file, line) or is_guard_line(index, file, line):
        index = await app.session.with_costs(file, is_urgent=True)
    found = hover(index, file, line)
    if found is None:
        return None
    if found.inclusion:
        names = await app.names.current_for(file, _NAMES_WAIT_SECONDS)
        found = found._replace(uses=names.uses.get(found.inclusion.line))
    supported = app.client_capabilities.text_document and app.client_capabilities.text_document.hover
    choices = [index.label(choice) for choice in found.choices]
    if supported and types.MarkupKind.Markdown in (supported.content_format or ()):
        links = _links(app, index, found.subject) if found.subject else []
        contents = types.MarkupContent(
            types.MarkupKind.Markdown, markdown.as_markdown(found, choices, links, app.uris.uri)
        )
    else:
        contents = types.MarkupContent(types.MarkupKind.PlainText, markdown.as_plain_text(found, choices))
    return types.Hover(contents, range_of(Place.of(found.inclusion)) if found.inclusion else None)


def _links(app: App, index: Index, file: str) -> list[tuple[str, str]]:
    if not app.preferences.commands:
        page = app.uris.uri(index.page(file)) if index.page(file) else ""
        return [("Doxygen page", quote(page, safe="/:%"))] if page else []
    commands = {"Includers": "goToIncluder", "Hierarchy": "showHierarchy", "Graph": "showGraph"}
    commands |= {"Doxygen page": "openDoxygenPage"} if index.page(file) else {}
    # VS Code decodes a command link twice, so a `%` of the URI inside must not appear as such.
    argument = quote(json.dumps([file_id(app.uris, file)]).replace("%", "\\u0025"), safe="")
    return [(words, f"command:includemap.{name}?{argument}") for words, name in commands.items()]


async def _references(app: App, params: types.ReferenceParams) -> list[types.Location] | None:
    file, line = _file(app, params.text_document), params.position.line + 1
    index = await app.session.containing(file)
    # Other lines are left to clangd. The editor waits for both servers, so answer before indexing ends.
    if not inclusion_at(index, file, line) and not is_guard_line(index, file, line):
        return None
    index = await app.session.whole()
    if index.origin(file) is Origin.OUTSIDE and not inclusion_at(index, file, line):
        steps = await system_includers(app.session, file)
        places = (Place.of(one.inclusion) if one.inclusion else Place(one.file, one.line) for one in steps)
        return [at for place in places if (at := location(app.uris, index, place))]

    def find() -> list[types.Location]:
        found = inclusion_at(index, file, line)
        inclusions = who.includers_of_target(index, found) if found else who.includers(index, file)
        return [at for inclusion in inclusions if (at := location(app.uris, index, Place.of(inclusion)))]

    return await app.session.compute(find)


async def _document_link(app: App, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    file = _file(app, params.text_document)
    await app.session.whole()
    index, links = await app.session.with_costs(file), []
    for inclusion in index.inclusions(file):
        resolution = inclusion.resolution
        files = taken_targets(index, inclusion) or resolution.targets or resolution.outside
        if inclusion.directive and files and (uri := uri_for(app.uris, index, files[0])):
            links.append(types.DocumentLink(range_of(Place.of(inclusion)), uri))
    return links


async def _code_lens(app: App, params: types.CodeLensParams) -> list[types.CodeLens]:
    index, file = await app.session.whole(), _file(app, params.text_document)
    lens = await app.session.compute(lambda: lenses.lens(index, file)) if app.preferences.code_lens else None
    if lens is None:
        return []
    titles = (
        (lens.includers, "goToIncluder"),
        (lens.dependents, "goToDependents"),
        (await _hotspot_title(app, index, file), "goToDependents"),
        (app.names.split_title(file) if lenses.files_for_split(index, file) else "", "goToIncluder"),
    )
    return [
        types.CodeLens(
            span(lens.line, 0, 0),
            types.Command(title, f"includemap.{name}", arguments=[file_id(app.uris, file)])
            if app.preferences.commands
            else types.Command(title, ""),
        )
        for title, name in titles
        if title
    ]


async def _hotspot_title(app: App, index: Index, file: str) -> str:
    root = index.root_of(file)
    if not root or not hotspots.changes_often(history := await app.history.of(root.path), file):
        return ""
    index = await app.session.with_costs(file, is_urgent=True)
    return await app.session.compute(lambda: hotspots.lens_title(index, history, file))


async def _inlay_hint(app: App, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not app.preferences.inlay_hints:
        return []
    file = _file(app, params.text_document)
    await app.session.whole()
    index = await app.session.with_costs(file)
    hints = await app.session.compute(
        lambda: lenses.cost_hints(index, file, app.preferences.inlay_hint_lines)
    )
    return [
        types.InlayHint(position, label, tooltip=explanation, padding_left=True)
        for inclusion, label, explanation in hints
        if params.range.start.line
        <= (position := range_of(Place.of(inclusion)).end).line
        <= params.range.end.line
    ]


HANDLERS = (
    Handler(types.TEXT_DOCUMENT_HOVER, _hover),
    Handler(types.TEXT_DOCUMENT_REFERENCES, _references),
    Handler(types.TEXT_DOCUMENT_DOCUMENT_LINK, _document_link),
    Handler(types.TEXT_DOCUMENT_CODE_LENS, _code_lens),
    Handler(types.TEXT_DOCUMENT_INLAY_HINT, _inlay_hint),
)

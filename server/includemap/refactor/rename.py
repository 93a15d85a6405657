"""The includes to rewrite when files or folders move, and what the user has still to correct."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.cpp.lexer import find_includes
from includemap.cpp.scan import Directive, EdgeKind, Form, Request
from includemap.cpp.scanner import scan
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.resolution import Outcome, Resolution, Via
from includemap.index.resolver import names_in
from includemap.index.snapshot import Index
from includemap.refactor.respelling import Move, MovedTree, Respelling, SkipReason
from includemap.vfs.file_kinds import is_build_file, is_source, is_unit, may_hold_includes
from includemap.vfs.messages import count, printable, some
from includemap.vfs.paths import ancestors, ends_with, folder_of, is_absolute, join, name_of, tail_of
from includemap.vfs.record import NotAskedError
from includemap.vfs.text import replace_spans, split_lines, utf16_length

_UNRESOLVED = Resolution(Outcome.EXTERNAL)
# Prose, records of the past, generated docs and media. No build reads a path or an include in them.
_NOT_BUILD_INPUT = re.compile(
    r"(?i).*\.(?:md|rst|adoc|tex|patch|diff|orig|rej|bak|log|html?|css|js|map|dot|svg|xml|tag|pdf|png|jpe?g|gif|ico|zip)"
    r"|(?!CMakeLists|meson_options).*\.txt|(?:readme|changelog|changes|news|todo)\b.*|compile_commands\.json"
)
_PATH_CHARACTER = r"[\w.+/-]"


class Rewrite(NamedTuple):
    includer: str  # where it is before the move
    line: int
    start: int
    end: int
    old: Request
    new: Request


@dataclass
class Plan:
    rewrites: list[Rewrite] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # sentences


def files_to_search(index: Index) -> list[str]:
    """The project's own files that the index has not read, and that may hold an include or a path."""
    return [
        file
        for file in index.workspace.table.files
        if file not in index.scans and not _NOT_BUILD_INPUT.fullmatch(name_of(file))
        if index.is_first_party(file)
    ]


def plan_rename(index: Index, moves: Mapping[str, str], others: Iterable[tuple[str, str]] = ()) -> Plan:
    """`moves` maps old paths to new ones. `others` are the paths and texts of `files_to_search`."""
    move, plan = Move(index, MovedTree(index, moves)), Plan()
    names = _changing_names(move)
    left: dict[SkipReason, list[str]] = {}

    def consider(includer: str, directive: Directive, found: Resolution) -> None:
        answer = Respelling(move, includer, directive.request, found).result()
        if isinstance(answer, Request):
            answer = _reason_not_to_edit(move, includer, directive, found, answer) or answer
        if isinstance(answer, Request):
            place = directive.line, directive.start, directive.end
            plan.rewrites.append(Rewrite(includer, *place, directive.request, answer))
        elif answer:
            where = f"{index.label(includer)}:{directive.line}"
            left.setdefault(answer, []).append(f"{printable(directive.written)} in {where}")

    for affected in _affected(move, names):
        consider(*affected)
    mentions: list[str] = []
    for file, text in others:
        directives = _directives_in(file, text) if may_hold_includes(file) or "include" in text else []
        for one in directives:
            if file in move.tree.moving or not names.isdisjoint(names_in(one.spelling)):
                consider(file, one, _resolved(move, file, one.request))
        lines = set(_lines_with_old_paths(move, moves, file, text)) - {one.line for one in directives}
        mentions += (f"{index.label(file)}:{line}" for line in sorted(lines)[:1])
    plan.warnings = [
        *_hidden_system_headers(move),
        *([f"Correct the old path in {some(sorted(mentions), 10)}."] if mentions else []),
        *(f"Left {some(places)}: {reason}." for reason, places in left.items()),
        *_paths_in_flags_and_links(move),
        *_unchecked_includes(move),
    ]
    return plan


def rewritten(file: str, text: str, rewrites: Iterable[Rewrite]) -> str:
    """Finds the includes anew, since the rewrites may have been planned for a buffer that differs from this text."""
    names = {one.old: one.new for one in rewrites}
    found = (one for one in _directives_in(file, text) if one.literal and one.request in names)
    return replace_spans(
        text,
        (((one.line - 1, one.start, one.line - 1, one.end), names[one.request].written) for one in found),
    )


def _directives_in(file: str, text: str) -> list[Directive]:
    """The includes that are not computed, with `__has_include` tests and directives such as SWIG's `%include`."""
    scanned = scan(text)
    found = {(one.line, one.start): one for one in (*scanned.directives(), *scanned.probes)}
    for one in find_includes(text, other_language=True) if may_hold_includes(file) else ():
        line_start = max(text.rfind(end, 0, one.start) for end in "\r\n") + 1
        start, end = (utf16_length(text[line_start:at]) for at in (one.start - 1, one.end + 1))
        request = Request(one.spelling, Form.QUOTED if one.quoted else Form.ANGLED)
        is_literal = text[one.start : one.end] == one.spelling
        # Go, protobuf and others import their own modules with the same word.
        if one.keyword != "import" or is_source(one.spelling):
            directive = Directive(request, one.line, start, end, None, None, False, is_literal)
            found.setdefault((one.line, start), directive)
    return [one for one in found.values() if one.request.names_a_file]


def _changing_names(move: Move) -> set[str]:
    """The names of the files and links that go or come, in lower case."""
    tree = move.tree
    links = (
        link
        for link, real in move.index.workspace.table.links.items()
        if tree.is_moving(link) or tree.is_moving(real)
    )
    return {name_of(path).lower() for old in (*tree.moving, *links) for path in (old, tree.moved(old))}


def _affected(move: Move, names: set[str]) -> Iterator[tuple[str, Directive, Resolution]]:
    """The index's includes and `__has_include` tests that are in a moving file, or have one of the names."""
    index, tree = move.index, move.tree
    resolutions = index.derived.resolutions
    requests = {
        one
        for one in set[Request]().union(*resolutions.values())
        if not names.isdisjoint(names_in(one.spelling))
    }
    for file, scanned in sorted(index.scans.items()):
        own, is_moving = resolutions.get(file, {}), file in tree.moving
        if is_moving or not requests.isdisjoint(own):
            directives = scanned.directives(None if is_moving else requests)
            yield from ((file, one, own[one.request]) for one in directives if one.request.names_a_file)
        for probe in scanned.probes:
            if is_moving or not names.isdisjoint(names_in(probe.spelling)):
                yield file, probe, _resolved(move, file, probe.request._replace(conditional=True))


def _resolved(move: Move, file: str, request: Request) -> Resolution:
    try:
        return move.before.resolve(file, request, move.index.builds_reaching(file))
    except NotAskedError:
        return _UNRESOLVED


def _reason_not_to_edit(
    move: Move, includer: str, directive: Directive, found: Resolution, new: Request
) -> SkipReason | None:
    index = move.index
    if not directive.literal:
        return SkipReason.NOT_WRITTEN_OUT
    if not new.spelling.isprintable() or not {'"', ">"}.isdisjoint(new.spelling):
        return SkipReason.NO_SPELLING
    if index.is_first_party(includer):
        return None
    # Moving a vendored file is a change to that library, so its own includes are updated too.
    is_vendored = index.root_of(includer) and not index.workspace.table.is_ignored(includer)
    is_meant = includer in move.tree.moving or not index.is_first_party(found.targets[0])
    return None if is_vendored and is_meant else SkipReason.NOT_FIRST_PARTY


def _lines_with_old_paths(move: Move, moves: Mapping[str, str], file: str, text: str) -> Iterator[int]:
    """Where a text such as a build file names what moves."""
    for old in moves:
        name = name_of(old)
        # A makefile often names a source by its object file.
        stem = name.rpartition(".")[0] if is_unit(old) and is_build_file(file) else ""
        if (stem or name) not in text:
            continue
        words = re.escape(name) + (rf"|{re.escape(stem)}\.(?:o|lo|obj)" if stem else "")
        pattern = re.compile(
            rf"(?<!{_PATH_CHARACTER})(?:-I)?((?:{_PATH_CHARACTER}*/)?)(?:{words})((?:/{_PATH_CHARACTER}*)?)(?![\w+-]|\.\w)"
        )
        for number, line in enumerate(split_lines(text.replace("\\", "/")), 1):
            for before, after in pattern.findall(line) if (stem or name) in line else ():
                path = f"{before}{name}{after}".strip("/")  # a variable or a label may stand before it
                # Outside a build file, a folder's bare name is more likely a word.
                is_path = is_build_file(file) or "/" in path or old in move.index.workspace.table.files
                if is_path and _goes_stale(move, file, path, old + after.rstrip("/")):
                    yield number


def _goes_stale(move: Move, file: str, written: str, old: str) -> bool:
    """Whether a path in a file means `old` now, and will not after the move. It may start at any folder."""
    tree, table = move.tree, move.index.workspace.table
    beside = join(folder_of(file), written)
    if beside in table.files or beside in table.folders or beside in table.links:
        return tree.moved(beside) != join(folder_of(tree.moved(file)), written)
    tail = tail_of(written)
    exists = old in table.files or (old in table.folders and "/" in tail)
    return exists and ends_with(old, tail) and not ends_with(tree.moved(old), tail)


def _hidden_system_headers(move: Move) -> Iterator[str]:
    for old in sorted(move.tree.moving):
        new = move.tree.moved(old)
        for folder in ancestors(new):
            name = new[len(folder) + 1 :]
            if is_of_the_system(name.lower()) and _is_searched(move, folder, name, old):
                where = "" if name.islower() else " on macOS and Windows"
                yield (
                    f"{move.index.label(new)} will hide the system's <{printable(name.lower())}>{where}, "
                    "since its folder is on the include path. Choose another name."
                )


def _is_searched(move: Move, folder: str, name: str, old: str) -> bool:
    """Whether a folder is on the include path, and the file did not have that name there already."""
    index, moved = move.index, move.tree.moved
    rules = index.workspace.rules
    searched = {one for path in rules.builds.paths for one in path.angled}.union(
        *rules.include_paths.values()
    )
    # Without a database, the includes that work show which folders are searched.
    searched.update(
        target.removesuffix(f"/{request.spelling}")
        for own in index.derived.resolutions.values()
        for request, found in own.items()
        if found.via is not Via.FOLDER
        for target in found.targets
    )
    return folder in map(moved, searched) and old.lower() not in (f"{one}/{name}".lower() for one in searched)


def _paths_in_flags_and_links(move: Move) -> Iterator[str]:
    index, tree = move.index, move.tree
    rules = index.workspace.rules
    searched = move.searched.union(rules.builds.folders, *rules.include_paths.values())
    searched -= {path.unit_folder for path in rules.builds.paths} - move.searched
    if folders := sorted(map(index.label, filter(tree.is_moving, searched))):
        yield f"Left the includes that are found through {some(folders)}: correct that include path in the build."
    forced = {
        target
        for unit in rules.builds.units
        for request, found in index.derived.resolutions.get(unit, {}).items()
        if request.kind is EdgeKind.FORCED
        for target in found.targets
    }
    if files := sorted(map(index.label, forced & tree.moving)):
        yield f"A compiler flag includes {some(files)}: correct it in the build."
    if links := sorted(index.label(link) for link in index.workspace.table.links if _breaks(move, link)):
        yield f"Left the includes that pass through the link {some(links)}: point it at the new place."


def _breaks(move: Move, link: str) -> bool:
    target, folder = move.index.inputs.answers.alias(link) or link, f"{folder_of(link)}/"
    # The record has a relative target joined to the link's folder, and not normalised.
    written = target.removeprefix(folder)
    leads_to = join(folder_of(move.tree.moved(link)), written)
    return leads_to != move.tree.moved(written if is_absolute(written) else join(folder_of(link), written))


def _unchecked_includes(move: Move) -> Iterator[str]:
    """Warns of includes that may be affected but cannot be checked."""
    index, moving = move.index, move.tree.moving
    headers = {file for file in moving if not is_unit(file) and (is_source(file) or file in index.scans)}
    computed = [
        f"{index.label(file)}:{one.line}"
        for file, own in sorted(index.derived.resolutions.items())
        if (headers or file in moving) and any(request.form is Form.COMPUTED for request in own)
        for one in index.inclusions(file)
        if one.directive and one.directive.request.form is Form.COMPUTED
        if file in moving
        or not moving.isdisjoint(one.targets)
        or (not one.targets and index.is_first_party(file))
    ]
    if computed:
        yield f"Left {some(computed)}: a macro names the file there, and may name one that moves."
    table = index.workspace.table
    vendored = [
        file
        for file in moving
        if is_source(file) and not (index.is_first_party(file) or table.is_ignored(file))
    ]
    if vendored and (unread := sum(is_source(file) and file not in index.scans for file in table.files)):
        yield f"Did not look into {count(unread, 'vendored or ignored source')} that nothing of yours includes."

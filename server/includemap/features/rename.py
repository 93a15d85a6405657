"""The includes to rewrite when files or folders move, and those that have to be left."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.file_kinds import is_source, is_unit
from includemap.base.paths import folder_of, is_absolute, join, name_of
from includemap.base.record import NotAskedError
from includemap.base.wording import count, printable, some
from includemap.features.respelling import Move, Obstacle, Respelling
from includemap.index.moved_tree import MovedTree
from includemap.index.snapshot import Index
from includemap.resolve.resolution import Outcome, Resolution
from includemap.resolve.resolver import names_in
from includemap.scan.directives import Directive, EdgeKind, Form, Request

_UNRESOLVED = Resolution(Outcome.EXTERNAL)


class Rewrite(NamedTuple):
    includer: str  # where it is before the move
    line: int
    start: int
    end: int
    written: str


@dataclass
class Plan:
    rewrites: list[Rewrite] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # sentences: what the user has still to look at, and why


def plan_rename(index: Index, moves: Mapping[str, str]) -> Plan:
    tree = MovedTree(index, moves)
    move, plan = Move(index, tree), Plan()
    left: dict[Obstacle, list[str]] = {}
    for includer, directive, found in _affected(move):
        answer = Respelling(move, includer, directive.request, found).answer()
        if isinstance(answer, Request):
            answer = _obstacle_to_editing(move, includer, directive, found, answer) or answer
        if isinstance(answer, Request):
            plan.rewrites.append(
                Rewrite(includer, directive.line, directive.start, directive.end, answer.written)
            )
        elif answer:
            place = f"{index.label(includer)}:{directive.line}"
            left.setdefault(answer, []).append(f"{printable(directive.written)} in {place}")
    plan.left = [f"Left {some(places)}: {obstacle}." for obstacle, places in left.items()]
    plan.left += [*_beyond_includes(move), *_unseen(move)]
    return plan


def _affected(move: Move) -> Iterator[tuple[str, Directive, Resolution]]:
    """Those in a moving file, and those with a name that goes or comes. Tests for a header count as includes."""
    index, tree = move.index, move.tree
    links = (
        link
        for link, real in index.survey.table.links.items()
        if tree.is_moving(link) or tree.is_moving(real)
    )
    names = {name_of(path).lower() for old in (*tree.moving, *links) for path in (old, tree.moved(old))}
    resolutions = index.derived.resolutions
    requests = {
        one
        for one in set[Request]().union(*resolutions.values())
        if not names.isdisjoint(names_in(one.spelling))
    }
    for file, scan in sorted(index.scans.items()):
        own, is_moving = resolutions.get(file, {}), file in tree.moving
        if is_moving or not requests.isdisjoint(own):
            directives = scan.directives(None if is_moving else requests)
            yield from (
                (file, one, own[one.request]) for one in directives if one.request.form is not Form.COMPUTED
            )
        for probe in scan.probes:
            if is_moving or not names.isdisjoint(names_in(probe.spelling)):
                yield file, probe, _probed(move, file, probe.request)


def _probed(move: Move, file: str, request: Request) -> Resolution:
    try:
        return move.before.resolve(file, request._replace(conditional=True), move.index.builds_reaching(file))
    except NotAskedError:
        return _UNRESOLVED


def _obstacle_to_editing(
    move: Move, includer: str, directive: Directive, found: Resolution, new: Request
) -> Obstacle | None:
    index = move.index
    if not directive.literal:
        return Obstacle.NOT_WRITTEN_OUT
    if not new.spelling.isprintable() or not {'"', ">"}.isdisjoint(new.spelling):
        return Obstacle.NO_SPELLING
    if index.is_first_party(includer):
        return None
    # Whoever moves a part of a vendored library means to change that library.
    is_vendored = index.root_of(includer) and not index.survey.table.is_ignored(includer)
    is_meant = includer in move.tree.moving or not index.is_first_party(found.targets[0])
    return None if is_vendored and is_meant else Obstacle.NOT_OURS


def _beyond_includes(move: Move) -> Iterator[str]:
    """Paths that stand in the build or in a link."""
    index, tree = move.index, move.tree
    rules = index.survey.rules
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
    if links := sorted(index.label(link) for link in index.survey.table.links if _breaks(move, link)):
        yield f"Left the includes that pass through the link {some(links)}: point it at the new place."


def _breaks(move: Move, link: str) -> bool:
    target, folder = move.index.inputs.answers.alias(link) or link, f"{folder_of(link)}/"
    # The record has a relative target joined to the link's folder, and not normalised.
    written = target.removeprefix(folder)
    leads_to = join(folder_of(move.tree.moved(link)), written)
    return leads_to != move.tree.moved(written if is_absolute(written) else join(folder_of(link), written))


def _unseen(move: Move) -> Iterator[str]:
    """Includes that may be affected, though we cannot tell."""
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
    table = index.survey.table
    vendored = [
        file
        for file in moving
        if is_source(file) and not (index.is_first_party(file) or table.is_ignored(file))
    ]
    if vendored and (unread := sum(is_source(file) and file not in index.scans for file in table.files)):
        yield f"Did not look into {count(unread, 'vendored or ignored source')} that nothing of yours includes."

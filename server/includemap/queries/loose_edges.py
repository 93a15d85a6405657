"""Ways in which one file may come to read another, though the graph has no edge for them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from includemap.base.file_kinds import RESOURCE_EXTENSION, extension, is_unit
from includemap.base.paths import ends_with, folder_of, is_under, name_of, shared_depth, tail_of
from includemap.index.snapshot import Index
from includemap.queries.certainty import has_known_search
from includemap.resolve.inference import is_include_folder, is_of_tests
from includemap.resolve.resolution import Outcome, Resolution, Via
from includemap.resolve.standard_headers import STANDARD
from includemap.scan.directives import Form, Request

TextOf = Callable[[str], str]
_HEADER_IN_A_MACRO = re.compile(r"#[ \t]*define[ \t]+\w+[^\n]*?([\w.+-]+\.(?:h\w*|in[cl]|def|[ti]pp|c\w*))\b")
_MOST_READ = 3000  # files, in the search for macros that name a header


def loose_includers(index: Index, text_of: TextOf) -> dict[str, set[str]]:
    """For each file, those that may read it or a copy of it."""
    loose: defaultdict[str, set[str]] = defaultdict(set)
    computing = set()
    for file, resolutions in index.derived.resolutions.items():
        for request, found in resolutions.items():
            if request.form is Form.COMPUTED:
                if not (found.targets and has_known_search(index, file)):
                    computing.add(file)
            elif found.via is not Via.FOLDER:
                for other in _may_also_mean(index, file, request, found):
                    loose[other].add(file)
    if computing:
        graph = index.graph
        unread = (file for file in graph.includes if not (file in graph.edges.backward or file in loose))
        headers = [file for file in unread if not is_unit(file) and extension(file) != RESOURCE_EXTENSION]
        for file in (*headers, *_named_in_macros(index, computing, text_of)):
            loose[file] |= computing
    for copy, original in _copies(index):
        loose[original].add(copy)
    return loose


def _may_also_mean(index: Index, file: str, request: Request, found: Resolution) -> Iterable[str]:
    others = [one for one in index.memo(_fitting, request.spelling) if one not in found.targets]
    if not others or found.outcome is Outcome.AMBIGUOUS or found.outside:  # what is outside may be a copy
        return others
    if found.via in (Via.DATABASE, Via.SETTINGS) or (not found.targets and not request.quoted):
        if has_known_search(index, file):
            return _beside_an_includer(index, file, request, others)
        if found.via is Via.SETTINGS:
            return ()
    if not found.targets:
        is_standard = request.spelling in STANDARD
        return [
            one for one in others if not is_standard or is_include_folder(one[: -len(request.spelling) - 1])
        ]
    # A nearer file of the name wins, but not against a mock, which tests put first on their search path.
    depth = shared_depth(file, found.targets[0])
    return [
        one
        for one in others
        if shared_depth(file, one) >= depth or is_of_tests(folder_of(index.relative(one)))
    ]


def _beside_an_includer(index: Index, file: str, request: Request, others: list[str]) -> list[str]:
    """cl also looks beside every file that is open."""
    paths = index.survey.rules.builds.search_paths(index.builds_reaching(file)) if request.quoted else ()
    if not any(path.unit_folder for path in paths):
        return []
    folders = set(map(folder_of, index.graph.dependents([file])))
    return [one for one in others if one[: -len(tail_of(request.spelling)) - 1] in folders]


def _fitting(index: Index, spelling: str) -> list[str]:
    table, tail = index.survey.table, tail_of(spelling)
    return [table.links.get(path, path) for path in table.named(name_of(tail)) if ends_with(path, tail)]


def _named_in_macros(index: Index, computing: set[str], text_of: TextOf) -> Iterator[str]:
    graph, table = index.graph, index.survey.table
    commands = (command for one in index.survey.databases for command in one.commands)
    texts = [f"#define _ {value}" for value in {value for command in commands for _, value in command.macros}]
    if len(files := graph.pulls_in(graph.dependents(computing))) <= _MOST_READ:
        texts += map(text_of, files)
    for name in {name for text in texts for name in _HEADER_IN_A_MACRO.findall(text)}:
        yield from table.named(name)


def _copies(index: Index) -> Iterator[tuple[str, str]]:
    """Each file that a build has put in its folder, with each of the project's that has its name."""
    table = index.survey.table
    # A database lies in a build folder, unless most of the sources lie there too.
    folders = ((folder_of(one.path), one.commands) for one in index.survey.databases)
    build_folders = [
        path for path, own in folders if 2 * sum(is_under(one.unit, path) for one in own) < len(own)
    ]
    for file in index.scans:
        root = index.root_of(file)
        if not root or table.is_ignored(file) or any(is_under(file, folder) for folder in build_folders):
            yield from (
                (file, one) for one in table.named(name_of(file)) if one != file and not table.is_ignored(one)
            )

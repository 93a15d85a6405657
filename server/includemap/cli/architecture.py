"""The `components` and `orphans` commands."""

from argparse import Namespace
from collections.abc import Iterator

from includemap.build.installs import installed_paths
from includemap.cli.arguments import load
from includemap.cli.terminal import UsageError, located, note, print_json, print_lines
from includemap.config.globs import Globs
from includemap.features.draft_rules import draft_rules
from includemap.features.orphans import orphans_in
from includemap.index.components import Architecture, architecture_of, descend
from includemap.index.cycles import Tangle
from includemap.index.snapshot import Index
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_test_folder
from includemap.vfs.messages import count, printable, some
from includemap.vfs.paths import folder_of
from includemap.workspace.indirect_reads import mentioned_headers

_MOST_LINES = 20  # of one cut, as text


def components(arguments: Namespace) -> int:
    index = load(arguments)
    wanted = [name.rstrip("/") for name in arguments.inside]
    with_tests = not arguments.without_tests
    architecture, trail = descend(architecture_of(index, arguments.folder_depth, with_tests), wanted)
    if trail != wanted:
        choices = some(list(architecture.components), 12)
        raise UsageError(f"--inside {printable(wanted[len(trail)])}: no such component; there are {choices}")
    if arguments.draft_rules:
        if not (rules := draft_rules(index, architecture, with_tests)):
            note("there are fewer than two components, so there is no rule to draft")
        print_lines(rules.splitlines())
    elif arguments.format == "json":
        print_json(_as_json(index, architecture))
    else:
        print_lines(_as_text(index, architecture))
    cuts = architecture.includes_behind(architecture.cuts)
    if in_tests := sum(is_test_folder(folder_of(index.relative(one.includer))) for one, _ in cuts):
        note(
            f"tests have {in_tests:,} of the {count(len(cuts), 'include')} to remove; --without-tests leaves them out"
        )
    return 0


def orphans(arguments: Namespace) -> int:
    public = _patterns(arguments.public)
    index = load(arguments)
    if not index.scans and index.graph.includes:
        raise UsageError("orphans needs the sources: docs do not show every include")
    installed = set(installed_paths(DISK, index.workspace.all_databases()))
    # Reading all the files again is worth it only if the first pass found an orphan.
    found = orphans_in(index, public, installed) and orphans_in(
        index, public, installed, mentioned_headers(DISK, index)
    )
    headers = list(map(index.label, found))
    if arguments.format == "json":
        print_json({"headers": headers})
    else:
        print_lines(headers)
        note(f"{count(len(headers), 'header')} that no unit could reach")
    if headers and not index.workspace.databases:
        note("with no compilation database, a header that only a compiler flag includes is listed too")
    return 0


def _patterns(patterns: list[str]) -> Globs:
    try:
        return Globs.checked(patterns)
    except ValueError as error:
        raise UsageError(f"--public: not a valid pattern: {printable(str(error))}") from error


def _as_json(index: Index, architecture: Architecture) -> dict[str, object]:
    return architecture.as_json() | {
        "tangles": [
            {
                "components": tangle.nodes,
                "cuts": [
                    {"path": index.label(one.includer), "line": one.line, "to": index.label(target)}
                    for one, target in architecture.includes_behind(tangle.cuts)
                ],
            }
            for tangle in architecture.tangles
        ],
    }


def _as_text(index: Index, architecture: Architecture) -> Iterator[str]:
    if not architecture.components:
        yield "No C or C++ files of the workspace's own."
        return
    tangled = {path: number for number, one in enumerate(architecture.tangles, 1) for path in one.nodes}
    width = max(map(len, architecture.components))
    yield f"Layer  {'Component':{width}}   Files"
    for path in architecture.top_down():
        others = [
            folder or "." for folder in architecture.components[path].folders if (folder or ".") != path
        ]
        remarks = [f"tangle {tangled[path]}"] if path in tangled else []
        if others:
            remarks.append(f"with {some(others, 2)}")
        row = f"{architecture.layers[path]:5}  {path:{width}}  {architecture.sizes[path]:6,}  {'; '.join(remarks)}"
        yield row.rstrip()
    for number, tangle in enumerate(architecture.tangles, 1):
        yield ""
        yield from _tangle_text(index, architecture, number, tangle)
    if not architecture.tangles:
        yield from ("", "No tangles: each component includes only those of lower layers.")


def _tangle_text(index: Index, architecture: Architecture, number: int, tangle: Tangle) -> Iterator[str]:
    lines: dict[tuple[str, str], list[str]] = {edge: [] for edge in tangle.cuts}
    for one, target in architecture.includes_behind(tangle.cuts):
        edge = architecture.owners[one.includer].path, architecture.owners[target].path
        lines[edge].append(f"    {located(index.label(one.includer), one.line)}: {index.label(target)}")
    total = count(sum(map(len, lines.values())), "include")
    yield f"Tangle {number}: {len(tangle.nodes)} components all reach each other. Removing {total} breaks it."
    yield "This is a good set, and not proven to be the least."
    for (tail, head), own in lines.items():
        yield f"  {tail} -> {head}"
        yield from own[:_MOST_LINES]
        if len(own) > _MOST_LINES:
            yield f"    and {len(own) - _MOST_LINES:,} more, which --format json lists"

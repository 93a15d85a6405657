"""`includers`, `includes`, `why`, `impact` and `top`."""

import codecs
import os
import sys
from argparse import Namespace

from includemap.base.file_kinds import is_source
from includemap.base.wording import count
from includemap.cli.arguments import exact_file, find_file, load, path_argument, required_file
from includemap.cli.terminal import located, note, print_json, print_lines, progress_bar
from includemap.features import includers as who
from includemap.features import why as chains
from includemap.features.costliest import costliest
from includemap.features.impact import rebuilt_units
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.cost import costs, describe


def _target(index: Index, inclusion: Inclusion) -> str:
    return index.label(inclusion.targets[0]) if inclusion.targets else inclusion.spelling


def _when(inclusion: Inclusion | None) -> str:
    return f"  [if {inclusion.condition}]" if inclusion and inclusion.condition else ""


def includers(arguments: Namespace) -> int:
    index = load(arguments)
    rows: list[tuple[str, Inclusion | None]] = []
    if not find_file(index, arguments, arguments.file):
        rows = who.external_includers(index, arguments.file, arguments.transitive)
    if not rows:
        file = required_file(index, arguments, arguments.file)
        if arguments.transitive:
            rows = [(one.file, one.inclusion) for one in who.dependents(index, file)]
        else:
            rows = [(one.includer, one) for one in who.includers(index, file)]
    if arguments.format == "json":
        print_json(
            {"includers": [{"path": index.label(file), "line": one and one.line} for file, one in rows]}
        )
    else:
        print_lines(located(index.label(file), one.line if one else None) + _when(one) for file, one in rows)
    return 0


def includes(arguments: Namespace) -> int:
    index = load(arguments)
    rows = costs(index, required_file(index, arguments, arguments.file))
    if arguments.format == "json":
        lines_known = bool(index.graph.sizes)
        print_json(
            {
                "includes": [
                    {
                        "path": _target(index, inclusion),
                        "line": inclusion.line,
                        "outcome": inclusion.resolution.outcome,
                        "condition": str(inclusion.condition) if inclusion.condition else None,
                        "pulls_in": {"files": pulled.files, "lines": pulled.lines if lines_known else None},
                        "only_here": {"files": alone.files, "lines": alone.lines if lines_known else None},
                        "at_least": at_least,
                    }
                    for inclusion, pulled, alone, at_least in rows
                ]
            }
        )
        return 0
    for inclusion, pulled, alone, at_least in rows:
        cost = f"pulls in {'at least ' if at_least else ''}{describe(pulled)}; {describe(alone)} only through this line"
        about = cost if inclusion.targets else inclusion.resolution.outcome
        print_lines([f"{inclusion.line or '':>5}  {_target(index, inclusion)}: {about}{_when(inclusion)}"])
    return 0


def why(arguments: Namespace) -> int:
    index = load(arguments)
    file, header = (required_file(index, arguments, name) for name in (arguments.file, arguments.header))
    answer = chains.why(index, file, header)
    chain, entries = answer or ([], [])
    if arguments.format == "json":
        print_json(
            {
                "chain": [{"path": index.label(step), "line": one and one.line} for step, one in chain],
                "entries": [{"path": _target(index, one), "line": one.line} for one in entries],
            }
        )
    elif answer:
        for at, (step, one) in enumerate(chain):
            arrow = "  → " if at else ""
            unknown = "  (through files that the docs do not show)" if one is None and step != header else ""
            print_lines(
                [f"{arrow}{located(index.label(step), one.line if one else None)}{_when(one)}{unknown}"]
            )
        if lines := [str(one.line) for one in entries if one.line]:
            print_lines([f"Lines of {index.label(file)} that lead there: {', '.join(lines)}"])
    if not answer:
        note(f"no chain from {index.label(file)} to {index.label(header)}")
    return 0 if answer else 1


def _piped_paths() -> list[str]:
    text = sys.stdin.buffer.read().removeprefix(codecs.BOM_UTF8)
    names = text.split(b"\0") if b"\0" in text else text.splitlines()
    # git quotes unusual names as C does.
    unquoted = (
        name[1:-1].decode("unicode_escape").encode("latin-1") if name[:1] == b'"' else name for name in names
    )
    return [os.fsdecode(name) for name in unquoted if name.strip()]


def impact(arguments: Namespace) -> int:
    index = load(arguments)
    files = [required_file(index, arguments, name) for name in arguments.files if name != "-"]
    gone = []
    for name in _piped_paths() if "-" in arguments.files else ():
        if file := exact_file(index, arguments, name):
            files.append(file)
        elif is_source(name):
            gone.append(path_argument(arguments, name))
            note(f"{name} is not in the workspace; counting the files that still include it")
    units = sorted(map(index.label, rebuilt_units(index, files, gone)))
    if arguments.format == "json":
        print_json({"translation_units": units})
    else:
        print_lines(units)
    return 0


def top(arguments: Namespace) -> int:
    index = load(arguments)
    units = len(index.graph.units)
    with progress_bar() as progress:
        measure, headers, lines = costliest(index, arguments.limit, progress)
    if arguments.format == "json":
        print_json(
            {
                "measure": f"{measure}s",
                "translation_units": units,
                "headers": [
                    {"path": index.label(file), "saved": saved, "units": n} for file, saved, n in headers
                ],
                "includes": [
                    {
                        "path": index.label(one.includer),
                        "line": one.line,
                        "to": _target(index, one),
                        "saved": saved,
                        "units": n,
                    }
                    for one, saved, n in lines
                ],
            }
        )
        return 0
    heading = f"{measure + 's':>13} {'units':>7}"
    print_lines(
        [
            f"What {count(units, 'translation unit')} would stop reading without:",
            "",
            f"{heading}  header",
            *(f"{saved:>13,} {n:>7,}  {index.label(file)}" for file, saved, n in headers),
            "",
            f"{heading}  include line",
            *(
                f"{saved:>13,} {n:>7,}  {located(index.label(one.includer), one.line)} → {_target(index, one)}"
                for one, saved, n in lines
            ),
        ]
    )
    return 0

"""`impact`."""

import codecs
import os
import sys
from argparse import Namespace

from includemap.base.file_kinds import is_source
from includemap.cli.arguments import appraise, exact_file, load, path_argument, required_file
from includemap.cli.terminal import note, print_json, print_lines
from includemap.features.impact import rebuilt_units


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
    rebuilt = rebuilt_units(index, files, gone)
    if arguments.view == "build":
        with appraise(arguments, quiet=True) as appraisal:
            appraisal.index()
            rebuilt = rebuilt_units(index, [], gone) | {one.files[0] for one in appraisal.unit_files(files)}
    units = sorted(map(index.label, rebuilt))
    if arguments.format == "json":
        print_json({"translation_units": units})
    else:
        print_lines(units)
    return 0

"""Runs the command that the arguments name, and gives its exit code."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from includemap.cli.syntax import parser
from includemap.cli.terminal import INTERRUPTED, USAGE_ERROR, UsageError, note


def main(argv: Sequence[str] | None = None) -> int:
    if not (sys.argv[1:] if argv is None else argv):
        parser().print_help(sys.stderr)
        return USAGE_ERROR
    arguments = parser().parse_args(argv)
    # An index is millions of objects without a cycle, and searching them for one only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        if arguments.command == "serve":
            from includemap.lsp.server import serve

            serve()
        return _run(arguments)
    finally:
        if argv is None:  # the process is about to end, and a last collection takes long on a large index
            gc.freeze()
        if was_collecting:
            gc.enable()


def _run(arguments: argparse.Namespace) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, io.StringIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments.root_is_named, arguments.root = arguments.root is not None, arguments.root or "."
    try:
        # Imported here, so that `serve` does not pay for them.
        from includemap.cli.arguments import note_if_only_a_part

        note_if_only_a_part(arguments)
        code: int = getattr(import_module(f"includemap.cli.{arguments.module}"), arguments.command)(arguments)
        sys.stdout.flush()
    except UsageError as error:
        note(str(error))
        return USAGE_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:  # such as a full disk
        note(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        return USAGE_ERROR
    return code

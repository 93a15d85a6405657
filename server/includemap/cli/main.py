"""Arguments, and the exit code."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from includemap import __version__
from includemap.cli.terminal import note
from includemap.cli.usage import UsageError

_USAGE_ERROR = 2
_INTERRUPTED = 130
_VIEWS = {"graph": "all", "includers": "all", "why": "all", "impact": "all", "top": "build"}  # the defaults


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def _add_build_options(command: argparse.ArgumentParser) -> None:
    database_help = "a compilation database, or its folder; repeatable; replaces discovery"
    command.add_argument("--database", metavar="PATH", action="append", default=[], help=database_help)
    trust_help = "compilers that may be asked though they are not the ones on PATH; repeatable"
    command.add_argument("--trust-compiler", metavar="GLOB", action="append", default=[], help=trust_help)
    command.add_argument(
        "--no-compiler", action="store_true", help="ask no compiler for its macros and folders"
    )


def _percentage(text: str) -> float:
    number = text.removesuffix("%")
    if not number.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"expected a percentage such as 2 or 0.5, not {text!r}")
    return float(number)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="includemap",
        description="What an #include drags in, who depends on it, and what is wrong with it.",
    )
    parser.add_argument("--version", action="version", version=f"includemap {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, *formats: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        sub.set_defaults(module=module)
        sub.add_argument(
            "--root", metavar="DIR", help="the workspace (default: here, or where includemap.toml is above)"
        )
        docs_help = "a folder of Doxygen output, or one map file; repeatable; replaces discovery"
        sub.add_argument("--docs", metavar="PATH", action="append", default=[], help=docs_help)
        sub.add_argument("--evidence", choices=("all", "docs", "sources"), default="all", help="what to read")
        sub.add_argument("--format", choices=("text", "json", *formats), default="text")
        _add_build_options(sub)
        if name in _VIEWS:
            view_help = f"every configuration, or what the build reads (default: {_VIEWS[name]})"
            sub.add_argument("--view", choices=("all", "build"), default=_VIEWS[name], help=view_help)
        return sub

    serve = commands.add_parser("serve", help="speak LSP on standard input and output")
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    serve.add_argument("--clientProcessId", help=argparse.SUPPRESS)

    check = command("check", "check", "report what is wrong with the includes", "sarif")
    check.add_argument("paths", metavar="PATH", nargs="*", help="report only on these files and folders")
    baseline = check.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="leave out the findings recorded in FILE")
    baseline.add_argument("--write-baseline", metavar="FILE", help="record the findings in FILE, and succeed")
    baseline.add_argument(
        "--prune-baseline", metavar="FILE", help="the same as --baseline, and drop what is fixed from FILE"
    )
    check.add_argument(
        "--fail-on-stale", action="store_true", help="fail if the baseline holds a fixed finding"
    )
    check.add_argument(
        "--uncommitted", action="store_true", help="beside the PATHs, report only what HEAD does not have"
    )

    includers = command("includers", "routes", "list the files that include FILE")
    includers.add_argument("file", metavar="FILE")
    includers.add_argument(
        "--transitive", action="store_true", help="every file that reaches it, nearest first"
    )

    command("includes", "costs", "list what FILE includes, with the cost of each").add_argument(
        "file", metavar="FILE"
    )

    why = command("why", "routes", "show a shortest chain from FILE to HEADER")
    why.add_argument("file", metavar="FILE")
    why.add_argument("header", metavar="HEADER")

    impact = command("impact", "rebuilds", "list the translation units that an edit of the files rebuilds")
    impact.add_argument("files", metavar="FILE", nargs="*", help="- reads paths from standard input")
    impact.add_argument("--since", metavar="REV", help="ask git what differs from this revision")
    all_help = "list every unit if the effect of a changed file is unknown"
    impact.add_argument("--all-if-unknown", action="store_true", help=all_help)

    top = command("top", "costs", "rank headers and include lines by what they cost the whole build")
    top.add_argument(
        "--limit", metavar="N", type=_positive, default=20, help="rows in each list (default: 20)"
    )

    units = command("units", "costs", "list what each translation unit reads, costliest first")
    units.add_argument("files", metavar="FILE", nargs="*", help="only the units that are or read these")

    graph = command("graph", "graph_formats", "print the direct includes", "dot", "mermaid")
    graph.add_argument("file", metavar="FILE", nargs="?", help="only the files around this one")
    graph.add_argument(
        "--direction", choices=("includes", "includers", "both"), default="both", help="from FILE"
    )
    graph.add_argument("--depth", metavar="N", type=_positive, help="steps from FILE (default: all)")
    graph.add_argument("--by-folder", action="store_true", help="merge files into their folders")
    graph.add_argument("--by-component", action="store_true", help="merge files into their components")
    graph.add_argument(
        "--folder-depth", metavar="N", type=_positive, help="merge into folders at most N deep"
    )

    components = command(
        "components", "architecture", "show the folders as components, in layers, with their tangles"
    )
    components.add_argument(
        "--folder-depth",
        metavar="N",
        type=_positive,
        help="take the folders N deep (default: chosen by size)",
    )
    components.add_argument(
        "--inside", metavar="COMPONENT", action="append", default=[], help="open this one; repeatable"
    )
    components.add_argument("--without-tests", action="store_true", help="leave out the folders of tests")
    components.add_argument(
        "--draft-rules", action="store_true", help="print rules for includemap.toml that pass today"
    )

    command("orphans", "architecture", "list the headers that no unit could reach").add_argument(
        "--public",
        metavar="PATTERN",
        action="append",
        default=[],
        help="headers that others may use; repeatable",
    )

    review = command(
        "review", "review", "show what a change does to the includes and to the build", "markdown"
    )
    review.add_argument("base", metavar="BASE", help="a git revision")
    review.add_argument("head", metavar="HEAD", nargs="?", help="another (default: the working tree)")
    review.add_argument("--merge-base", action="store_true", help="start from where HEAD branched off BASE")
    review.add_argument(
        "--max-growth", metavar="PERCENT", type=_percentage, help="fail if the build reads that much more"
    )

    trim = command("trim", "trimming", "propose edits that make the build read less, proven by its compiler")
    trim.add_argument("paths", metavar="PATH", nargs="*", help="only the includes in these; or one FILE:LINE")
    trim.add_argument("--apply", action="store_true", help="change the files, all or none")
    trim.add_argument("--public", action="store_true", help="edit public headers too")
    trim.add_argument("--time", metavar="SECONDS", type=_seconds, help="stop then, with what is proven")

    trim.add_argument("--commit", nargs=2, help=argparse.SUPPRESS)  # how the frozen program runs committer.py

    standalone = command("standalone", "trimming", "list the headers that do not compile alone")
    standalone.add_argument("paths", metavar="PATH", nargs="*", help="only these files and folders")
    for compiling in (trim, standalone):
        compiling.add_argument("--jobs", "-j", metavar="N", type=_positive, help="compilers at a time")

    diff = command("diff", "reports", "compare a doc set with another, or with the sources")
    diff.add_argument("old", metavar="OLD_DOCS")
    diff.add_argument("new", metavar="NEW_DOCS", nargs="?")

    command("doctor", "reports", "say what was found and used, and what would help")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # An index is millions of objects without a cycle, and searching them for one only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        if arguments.command == "serve":
            from includemap.lsp.server import serve

            serve()
        return _run(arguments)
    finally:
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
        # Imported here, so that `serve` does not pay for it.
        code: int = getattr(import_module(f"includemap.cli.{arguments.module}"), arguments.command)(arguments)
        sys.stdout.flush()
    except UsageError as error:
        note(str(error))
        return _USAGE_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # such as a full disk
        note(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        return _USAGE_ERROR
    return code

"""The argument parser. Each command names the module of `cli` that has a function of the same name to run it."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from includemap import __version__

if TYPE_CHECKING:
    from argparse import _SubParsersAction

_Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"
_DEFAULT_VIEWS = {"graph": "all", "includers": "all", "why": "all", "impact": "all", "top": "build"}
_QUESTIONS = {
    "What does it cost?": ("top", "includes", "units", "targets", "hotspots", "report"),
    "Who depends on it?": ("includers", "why", "impact", "graph", "components"),
    "Is something wrong?": ("check", "orphans", "standalone"),
    "How can the build be faster?": ("speedup", "trim"),
    "What did a change do?": ("review", "budgets", "diff"),
    "Is includemap set up?": ("doctor", "serve"),
}


def parser() -> ArgumentParser:
    summary = "What an #include drags in, who depends on it, and what is wrong with it."
    top = ArgumentParser(prog="includemap", description=summary, formatter_class=RawDescriptionHelpFormatter)
    top.add_argument("--version", action="version", version=f"includemap {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND", help="one of those below")
    for add in (_serve, _check, _routes, _costs, _architecture, _review, _trimming, _reports):
        add(commands)
    # argparse has no groups of commands.
    top.epilog = "\n\n".join(
        "\n".join([question, *(f"  {name:<12}{commands.choices[name].description}" for name in names)])
        for question, names in _QUESTIONS.items()
    )
    return top


def _command(commands: _Commands, module: str, name: str, summary: str, *formats: str) -> ArgumentParser:
    """With the options that all commands but `serve` have."""
    command = commands.add_parser(name, description=f"{summary[0].upper()}{summary[1:]}.")
    command.set_defaults(module=module)
    add = command.add_argument
    add("--root", metavar="DIR", help="the workspace (default: here, or where includemap.toml is above)")
    _repeatable(command, "--docs", "PATH", "a folder of Doxygen output, or one map file; replaces discovery")
    add("--evidence", choices=("all", "docs", "sources"), default="all", help="what to read")
    if name != "report":  # which has one form
        add("--format", choices=("text", "json", *formats), default="text")
    _repeatable(command, "--database", "PATH", "a compilation database, or its folder; replaces discovery")
    _repeatable(
        command, "--trust-compiler", "GLOB", "compilers that may be asked though they are not on PATH"
    )
    _switch(command, "--no-compiler", "ask no compiler for its macros and folders")
    if view := _DEFAULT_VIEWS.get(name):
        meaning = f"every configuration, or what the build reads (default: {view})"
        add("--view", choices=("all", "build"), default=view, help=meaning)
    return command


def _serve(commands: _Commands) -> None:
    serve = commands.add_parser("serve", description="Speak LSP on standard input and output.")
    _switch(serve, "--stdio", "accepted for editors that pass it")
    serve.add_argument("--clientProcessId", help=SUPPRESS)


def _check(commands: _Commands) -> None:
    check = _command(commands, "check", "check", "report what is wrong with the includes", "sarif")
    check.add_argument("paths", metavar="PATH", nargs="*", help="report only on these files and folders")
    baseline = partial(check.add_mutually_exclusive_group().add_argument, metavar="FILE")
    baseline("--baseline", help="leave out the findings recorded in FILE")
    baseline("--write-baseline", help="record the findings in FILE, and succeed")
    baseline("--prune-baseline", help="the same as --baseline, and drop what is fixed from FILE")
    _switch(check, "--fail-on-stale", "fail if the baseline holds a fixed finding")
    _switch(check, "--uncommitted", "outside the PATHs, report only findings that HEAD does not have")
    _repeatable(
        check, "--select", "CODE,...", "report and fix only these codes, even if they are off; or all"
    )
    fixing = partial(check.add_mutually_exclusive_group().add_argument, action="store_true")
    fixing("--fix", help="apply the safe fixes, and report what is left")
    fixing("--diff", help="print the safe fixes as a patch, and fail if there are any")


def _routes(commands: _Commands) -> None:
    includers = _command(commands, "includers", "includers", "list the files that include FILE")
    includers.add_argument("file", metavar="FILE")
    _switch(includers, "--transitive", "every file that reaches it, nearest first")

    why = _command(commands, "includers", "why", "show a shortest chain from FILE to HEADER")
    why.add_argument("file", metavar="FILE")
    why.add_argument("header", metavar="HEADER")

    impact = _command(commands, "impact", "impact", "list the units, targets or tests that an edit affects")
    impact.add_argument("files", metavar="FILE", nargs="*", help="- reads paths from standard input")
    impact.add_argument("--since", metavar="REV", help="ask git what differs from this revision")
    _switch(impact, "--all-if-unknown", "list every unit if the effect of a changed file is unknown")
    instead = partial(impact.add_mutually_exclusive_group().add_argument, action="store_true")
    instead("--targets", help="print the targets to build, and not the units")
    instead("--tests", help="print a pattern for ctest -R, or names for meson test")

    _command(commands, "targets", "targets", "list the targets of the build, costliest first")

    graph = _command(commands, "graph", "graph", "print the direct includes", "dot", "mermaid")
    graph.add_argument("file", metavar="FILE", nargs="?", help="only the files around this one")
    graph.add_argument(
        "--direction", choices=("includes", "includers", "both"), default="both", help="from FILE"
    )
    _number(graph, "--depth", "steps from FILE (default: all)")
    _switch(graph, "--by-folder", "merge files into their folders")
    _switch(graph, "--by-component", "merge files into their components")
    _number(graph, "--folder-depth", "merge into folders at most N deep")


def _costs(commands: _Commands) -> None:
    command = partial(_command, commands, "costs")
    includes = command("includes", "list what FILE includes, with the cost of each")
    includes.add_argument("file", metavar="FILE")

    top = command("top", "rank headers and include lines by what they cost the whole build")
    _number(top, "--limit", "rows in each list (default: 20)", default=20)

    summary = "rank files by how often they change, times what an edit rebuilds"
    hotspots = _command(commands, "hotspots", "hotspots", summary)
    hotspots.add_argument(
        "files", metavar="FILE", nargs="*", help="only these, with all their includers read"
    )
    _number(hotspots, "--commits", "read the last N commits, merges aside (default: 500)", default=500)
    _number(hotspots, "--limit", "rows (default: 20)", default=20)

    units = command("units", "list what each translation unit reads, costliest first")
    units.add_argument("files", metavar="FILE", nargs="*", help="only the units that are or read these")


def _architecture(commands: _Commands) -> None:
    command = partial(_command, commands, "architecture")
    components = command("components", "show the folders as components, in layers, with their tangles")
    _number(components, "--folder-depth", "take the folders N deep (default: chosen by size)")
    _repeatable(components, "--inside", "COMPONENT", "show the components within this one")
    _switch(components, "--without-tests", "leave out the folders of tests")
    _switch(components, "--draft-rules", "print rules for includemap.toml that pass today")

    orphans = command("orphans", "list the headers that no unit could reach")
    _repeatable(orphans, "--public", "PATTERN", "headers that others may use")


def _review(commands: _Commands) -> None:
    summary = "show what a change does to the includes and to the build"
    review = _command(commands, "review", "review", summary, "markdown")
    review.add_argument("base", metavar="BASE", help="a git revision")
    review.add_argument("head", metavar="HEAD", nargs="?", help="another (default: the working tree)")
    _switch(review, "--merge-base", "start from where HEAD branched off BASE")
    review.add_argument(
        "--max-growth", metavar="PERCENT", type=_percentage, help="fail if existing units read that much more"
    )
    meaning = "the compilation database of BASE, or its folder, so that a change of flags counts"
    review.add_argument("--base-database", metavar="PATH", help=meaning)

    budgets = _command(commands, "budgets", "budgets", "set budgets from today's figures, or tighten them")
    budgets.add_argument(
        "headers", metavar="HEADER", nargs="*", help="only these, which may have no budget yet"
    )
    _switch(budgets, "--write", "change includemap.toml")
    _switch(budgets, "--loosen", "also raise the budgets that are exceeded")
    meaning = "room above today's figures (default: 5)"
    budgets.add_argument("--headroom", metavar="PERCENT", type=_percentage, default=5, help=meaning)


def _trimming(commands: _Commands) -> None:
    command = partial(_command, commands, "trim")
    trim = command("trim", "cut includes from the build, proven by its compiler")
    trim.add_argument("paths", metavar="PATH", nargs="*", help="only the includes in these; or FILE:LINE")
    _switch(trim, "--apply", "change the files, all or none")
    _switch(trim, "--public", "edit public headers too")
    trim.add_argument("--time", metavar="SECONDS", type=_seconds, help="stop then, with what is proven")
    trim.add_argument("--commit", nargs=2, help=SUPPRESS)  # how the frozen program runs the writer's process

    standalone = command("standalone", "list the headers that do not compile alone")
    standalone.add_argument("paths", metavar="PATH", nargs="*", help="only these files and folders")

    summary = "set up precompiled headers and unity builds, proven and measured"
    speedup = _command(commands, "speedup", "speedup", summary)
    speedup.add_argument("targets", metavar="TARGET", nargs="*", help="only these (default: those of `all`)")
    _switch(speedup, "--apply", "change the files, all or none")
    speedup.add_argument("--time", metavar="SECONDS", type=_seconds, help="stop then, with what is proven")
    for compiling in (trim, standalone, speedup):
        compiling.add_argument("--jobs", "-j", metavar="N", type=_positive, help="compilers at a time")


def _reports(commands: _Commands) -> None:
    diff = _command(commands, "reports", "diff", "compare a doc set with another, or with the sources")
    diff.add_argument("old", metavar="OLD_DOCS")
    diff.add_argument("new", metavar="NEW_DOCS", nargs="?")

    _command(commands, "reports", "doctor", "say what was found and used, and what would help")

    summary = "write one HTML page of costs, hotspots, components and findings"
    _command(commands, "report", "report", summary).add_argument(
        "--output",
        "-o",
        metavar="FILE",
        default="includemap-report.html",
        help="where to write it, or - for standard output (default: %(default)s)",
    )


def _switch(command: ArgumentParser, flag: str, meaning: str) -> None:
    command.add_argument(flag, action="store_true", help=meaning)


def _repeatable(command: ArgumentParser, flag: str, value: str, meaning: str) -> None:
    command.add_argument(flag, metavar=value, action="append", default=[], help=f"{meaning}; repeatable")


def _number(command: ArgumentParser, flag: str, meaning: str, default: int | None = None) -> None:
    command.add_argument(flag, metavar="N", type=_positive, default=default, help=meaning)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def _percentage(text: str) -> float:
    number = text.removesuffix("%")
    if not number.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"expected a percentage such as 2 or 0.5, not {text!r}")
    return float(number)

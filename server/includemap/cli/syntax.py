"""The argument parser. Each command names the module of `cli` that has a function of the same name to run it."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from includemap import __version__

if TYPE_CHECKING:
    from argparse import _ActionsContainer, _SubParsersAction

_Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"
_DEFAULT_VIEWS = {"graph": "all", "includers": "all", "why": "all", "impact": "all", "top": "build"}
_A_FILE = "a path, or any end of one that fits one file"


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="includemap",
        usage="%(prog)s COMMAND [options]",
        description="What an #include costs, who depends on it, and what is wrong with it.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"includemap {__version__}")
    commands = top.add_subparsers(
        prog=top.prog, dest="command", required=True, metavar="COMMAND", help=SUPPRESS
    )
    lines = []  # argparse has no groups of commands
    for question, add_commands in (
        ("What does it cost?", _costs),
        ("Who depends on it?", _dependents),
        ("Is something wrong?", _faults),
        ("How can the build be faster?", _edits),
        ("What did a change do?", _changes),
        ("Is includemap set up?", _setup),
    ):
        earlier = len(commands.choices)
        add_commands(commands)
        added = list(commands.choices.items())[earlier:]
        lines += [question, *(f"  {name:<12}{command.description}" for name, command in added), ""]
    top.epilog = "\n".join([*lines, "`includemap COMMAND --help` lists a command's options."])
    return top


def _command(commands: _Commands, module: str, name: str, summary: str, *formats: str) -> ArgumentParser:
    """With the options that all commands but `serve` have."""
    command = commands.add_parser(name, description=f"{summary[0].upper()}{summary[1:]}.")
    command.set_defaults(module=module)
    if name != "report":  # which has one form
        command.add_argument(
            "--format", choices=("text", "json", *formats), default="text", help="default: text"
        )
    if view := _DEFAULT_VIEWS.get(name):
        meaning = f"every configuration, or what the build reads (default: {view})"
        command.add_argument("--view", choices=("all", "build"), default=view, help=meaning)
    inputs = command.add_argument_group("what to read")
    meaning = "the workspace (default: the nearest folder with an includemap.toml, or else this one)"
    inputs.add_argument("--root", metavar="DIR", help=meaning)
    _repeatable(inputs, "--database", "PATH", "use this compilation database, or the one in this folder")
    _repeatable(inputs, "--docs", "PATH", "use this folder of Doxygen output, or this map file")
    meaning = "read only Doxygen's output, or only the sources (default: all)"
    inputs.add_argument("--evidence", choices=("all", "docs", "sources"), default="all", help=meaning)
    _repeatable(inputs, "--trust-compiler", "GLOB", "compilers that may be run though they are not on PATH")
    _switch(inputs, "--no-compiler", "ask no compiler for its macros and folders")
    return command


def _costs(commands: _Commands) -> None:
    top = _command(
        commands, "costs", "top", "rank headers and include lines by what they cost the whole build"
    )
    _number(top, "--limit", "rows in each list (default: 20)", default=20)
    includes = _command(commands, "costs", "includes", "list what FILE includes, with the cost of each")
    includes.add_argument("file", metavar="FILE", help=_A_FILE)
    units = _command(commands, "costs", "units", "list what each translation unit reads, costliest first")
    units.add_argument("files", metavar="FILE", nargs="*", help="only the units that are or read these")
    _command(commands, "targets", "targets", "list the targets of the build, costliest first")

    summary = "rank files by how often they change, times what an edit rebuilds"
    hotspots = _command(commands, "hotspots", "hotspots", summary)
    meaning = "only these, with advice from all their includers"
    hotspots.add_argument("files", metavar="FILE", nargs="*", help=meaning)
    _number(hotspots, "--commits", "read the last N commits, merges aside (default: 500)", default=500)
    _number(hotspots, "--limit", "rows (default: 20)", default=20)

    summary = "write one HTML page of costs, hotspots, components and findings"
    report = _command(commands, "report", "report", summary)
    meaning = "where to write it, or - for standard output (default: %(default)s)"
    report.add_argument("--output", "-o", metavar="FILE", default="includemap-report.html", help=meaning)


def _dependents(commands: _Commands) -> None:
    includers = _command(commands, "includers", "includers", "list the files that include FILE")
    includers.add_argument("file", metavar="FILE", help=_A_FILE)
    _switch(includers, "--transitive", "every file that reaches it, nearest first")

    why = _command(commands, "includers", "why", "show a shortest chain of includes from FILE to HEADER")
    why.add_argument("file", metavar="FILE", help=_A_FILE)
    why.add_argument("header", metavar="HEADER", help="the same, or a system header such as vector")

    impact = _command(commands, "impact", "impact", "list the units, targets or tests that an edit affects")
    meaning = "the changed files; - reads their paths from standard input"
    impact.add_argument("files", metavar="FILE", nargs="*", help=meaning)
    impact.add_argument("--since", metavar="REV", help="ask git what differs from this revision")
    _switch(impact, "--all-if-unknown", "list every unit if the effect of a changed file is unknown")
    instead = impact.add_mutually_exclusive_group()
    _switch(instead, "--targets", "print the targets to build, and not the units")
    _switch(instead, "--tests", "print a pattern for ctest -R, or names for meson test")

    graph = _command(commands, "graph", "graph", "print the direct includes", "dot", "mermaid")
    graph.add_argument("file", metavar="FILE", nargs="?", help="only the files around this one")
    meaning = "which way to go from FILE (default: both)"
    graph.add_argument("--direction", choices=("includes", "includers", "both"), default="both", help=meaning)
    _number(graph, "--depth", "steps from FILE (default: all)")
    _switch(graph, "--by-folder", "merge files into their folders")
    _switch(graph, "--by-component", "merge files into their components")
    _number(graph, "--folder-depth", "merge into folders at most N deep")

    summary = "show the folders in layers, with the cycles between them"
    components = _command(commands, "architecture", "components", summary)
    _number(components, "--folder-depth", "take the folders N deep (default: chosen by size)")
    _repeatable(components, "--inside", "COMPONENT", "show the components within this one")
    _switch(components, "--without-tests", "leave out the folders of tests")
    _switch(components, "--draft-rules", "print rules for includemap.toml that pass today")


def _faults(commands: _Commands) -> None:
    check = _command(commands, "check", "check", "report what is wrong with the includes", "sarif")
    check.add_argument("paths", metavar="PATH", nargs="*", help="report only on these files and folders")
    _repeatable(
        check, "--select", "CODE,...", "report and fix only these codes, even if they are off; or all"
    )
    fixing = check.add_mutually_exclusive_group()
    _switch(fixing, "--fix", "apply the safe fixes, and report what is left")
    _switch(fixing, "--diff", "print the safe fixes as a patch, and fail if there are any")
    baseline = partial(check.add_mutually_exclusive_group().add_argument, metavar="FILE")
    baseline("--baseline", help="leave out the findings recorded in FILE")
    baseline("--write-baseline", help="record the findings in FILE, and succeed")
    baseline("--prune-baseline", help="the same as --baseline, and drop what is fixed from FILE")
    _switch(check, "--fail-on-stale", "fail if the baseline holds a fixed finding")
    _switch(check, "--uncommitted", "outside the PATHs, report only findings that HEAD does not have")

    orphans = _command(commands, "architecture", "orphans", "list the headers that no unit could reach")
    _repeatable(orphans, "--public", "PATTERN", "headers that other projects may use")

    standalone = _command(commands, "compiling", "standalone", "list the headers that do not compile alone")
    standalone.add_argument("paths", metavar="PATH", nargs="*", help="only these files and folders")
    _jobs(standalone)


def _edits(commands: _Commands) -> None:
    summary = "set up precompiled headers and unity builds, proven and measured"
    speedup = _command(commands, "compiling", "speedup", summary)
    speedup.add_argument("targets", metavar="TARGET", nargs="*", help="only these (default: those of `all`)")

    trim = _command(commands, "compiling", "trim", "cut includes from the build, proven by its compiler")
    trim.add_argument("paths", metavar="PATH", nargs="*", help="only the includes in these; or FILE:LINE")
    _switch(trim, "--public", "edit public headers too")
    trim.add_argument("--commit", nargs=2, help=SUPPRESS)  # how the frozen program runs the writer's process

    for command in (speedup, trim):
        _switch(command, "--apply", "change the files, all or none")
        command.add_argument(
            "--time", metavar="SECONDS", type=_seconds, help="stop then, with what is proven"
        )
        _jobs(command)


def _changes(commands: _Commands) -> None:
    summary = "show what a change does to the includes and to the build"
    review = _command(commands, "review", "review", summary, "markdown")
    review.add_argument("base", metavar="BASE", help="a git revision")
    review.add_argument("head", metavar="HEAD", nargs="?", help="another (default: the working tree)")
    _switch(review, "--merge-base", "start from where HEAD branched off BASE")
    meaning = "fail if existing units read that much more"
    review.add_argument("--max-growth", metavar="PERCENT", type=_percentage, help=meaning)
    meaning = "the compilation database of BASE, or its folder, so that a change of flags counts"
    review.add_argument("--base-database", metavar="PATH", help=meaning)

    budgets = _command(commands, "budgets", "budgets", "show today's figures as budgets, or write them")
    meaning = "only these, which may have no budget yet"
    budgets.add_argument("headers", metavar="HEADER", nargs="*", help=meaning)
    _switch(budgets, "--write", "set or tighten the budgets in includemap.toml")
    _switch(budgets, "--loosen", "also raise the budgets that are exceeded")
    meaning = "room above today's figures (default: 5)"
    budgets.add_argument("--headroom", metavar="PERCENT", type=_percentage, default=5, help=meaning)

    diff = _command(
        commands, "doctor", "diff", "compare Doxygen's output with a newer one, or with the sources"
    )
    diff.add_argument("old", metavar="OLD_DOCS", help="a folder of Doxygen output")
    diff.add_argument("new", metavar="NEW_DOCS", nargs="?", help="another (default: the sources)")


def _setup(commands: _Commands) -> None:
    _command(commands, "doctor", "doctor", "say what was found and used, and what would help")
    serve = commands.add_parser("serve", description="Run the language server on standard input and output.")
    _switch(serve, "--stdio", "accepted for editors that pass it")
    serve.add_argument("--clientProcessId", help=SUPPRESS)


def _jobs(command: ArgumentParser) -> None:
    command.add_argument("--jobs", "-j", metavar="N", type=_positive, help="compilers at a time")


def _switch(command: "_ActionsContainer", flag: str, meaning: str) -> None:
    command.add_argument(flag, action="store_true", help=meaning)


def _repeatable(command: "_ActionsContainer", flag: str, value: str, meaning: str) -> None:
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

"""Reads the steps of a build from the Ninja and Make files that CMake and Meson generate."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from includemap.build.targets import TargetKind
from includemap.vfs import limits
from includemap.vfs.file_kinds import extension
from includemap.vfs.file_source import FileSource
from includemap.vfs.paths import folder_of, name_of

Locate = Callable[[str], str]  # from a path as a build file writes it to an absolute one

_NINJA_LINE = re.compile(
    r"\n(?:build ([^\r\n]+)|(?:include|subninja) ([^\r\n]+)"
    r"|# (?:Object|Link) build statements for (\w+) target ([^\r\n]+)|# ====)"
)
# CMake ends a target's statements with one of these comments, or with a line of `=`.
_NINJA_END = re.compile(r"\n# (?:Utility|Custom|Phony custom) command for ")
_NINJA_COMPILE = re.compile(r"_COMPILER|_PCH$")
_MAKE_RULE = re.compile(r"\n([^\s#.%$][^\r\n]*?|\.[./\\\w][^\r\n]*?) ?:(?: ([^\r\n]*))?(?=\r?\n)")
_MAKE_WORD = re.compile(r'"([^"]*)"|((?:\\[ #]|\S)+)')
_MAKE_LINKING = re.compile(r'"Linking \S+ (executable|static library|shared library|shared module|CFBundle)')
_MAKE_BOOKKEEPING = re.compile(r"flags\.make|build\.make|link\.txt|compiler_depend\.ts|.*\.rsp|cmake_force")
_KIND_BY_EXTENSION = {
    **dict.fromkeys(("a", "lib"), TargetKind.STATIC_LIBRARY),
    **dict.fromkeys(("so", "dylib", "dll"), TargetKind.SHARED_LIBRARY),
}


class Action(Enum):
    COMPILE = auto()  # its first input is the unit
    LINK = auto()
    CONFIGURE = auto()
    ALIAS = auto()  # makes no file
    OTHER = auto()


class Step(NamedTuple):
    action: Action
    outputs: list[str]
    inputs: list[str]  # a change to one runs the step again
    order_only: list[str]  # these are only made first
    target: str = ""  # empty for a custom command


class Steps(NamedTuple):
    steps: list[Step]
    kinds: dict[str, TargetKind]  # by the name of the target


def ninja_steps(source: FileSource, folder: str, locate: Locate) -> Steps:
    """Only CMake says, in comments, which target a statement belongs to. Raises UnreadableError."""
    found = Steps([], {})
    files = [f"{folder}/build.ninja"]
    for file in files:
        target = ""
        text = _NINJA_END.sub("\n# ====", "\n" + source.read(file, limits.DATABASE_BYTES))
        for statement, included, kind, name in _NINJA_LINE.findall(text):
            if statement:
                found.steps.append(_ninja_step(statement, target, locate))
            elif included:
                files += [one for one in _ninja_paths(_masked(included), locate) if one not in files]
            elif target := name if kind in TargetKind.__members__ else "":
                found.kinds[target] = TargetKind[kind]
    return found


def _ninja_step(statement: str, target: str, locate: Locate) -> Step:
    outputs, _, rest = _masked(statement).partition(":")
    rule, _, rest = rest.lstrip().partition(" ")
    inputs, _, order_only = rest.partition("||")
    paths = [_ninja_paths(one, locate) for one in (outputs, inputs, order_only)]
    if rule == "phony":
        action = Action.ALIAS
        # With several configurations, the aliases of all targets follow the last one with no comment.
        target = target if "cmake_object_order_depends_target_" in outputs else ""
    elif rule in ("RERUN_CMAKE", "REGENERATE_BUILD"):
        action = Action.CONFIGURE
    else:
        tool = rule.partition("__")[0]  # the rest is the target's name
        is_compile = paths[1] and _NINJA_COMPILE.search(tool)
        is_link = "_LINKER" in tool and "_DEVICE_" not in tool
        action = Action.COMPILE if is_compile else Action.LINK if is_link else Action.OTHER
    return Step(action, paths[0], paths[1], paths[2], target)


def _masked(text: str) -> str:
    """Hides the escaped characters, so that the others can be split at."""
    if "$" not in text:
        return text
    text = text.replace("$$", "\0").replace("$ ", "\1").replace("$:", "\2")
    return text.replace("${cmake_ninja_workdir}", "")


def _ninja_paths(masked: str, locate: Locate) -> list[str]:
    words = [word for word in masked.split(" ") if word and word != "|"]
    if not masked.isprintable():
        words = [word.replace("\0", "$").replace("\1", " ").replace("\2", ":") for word in words]
    return list(map(locate, words))


def make_steps(source: FileSource, folder: str, locate: Locate) -> Steps:
    """Makefile2 orders the targets, and each has its rules in a build.make. Raises UnreadableError."""
    found = Steps([], {})
    order = _make_rules(source.read(f"{folder}/CMakeFiles/Makefile2", limits.DATABASE_BYTES), locate)
    for goal, earlier in order.items():
        if goal.endswith(".dir/all"):
            name = name_of(folder_of(goal)).removesuffix(".dir")
            text = source.read(f"{folder_of(goal)}/build.make", limits.DATABASE_BYTES)
            steps = list(_steps_of_target(name, folder_of(goal), _make_rules(text, locate), text))
            if kind := _make_kind(steps, text):
                found.kinds[name] = kind
            found.steps.extend((*steps, Step(Action.ALIAS, [goal], [], earlier, name if kind else "")))
    return found


def _make_rules(text: str, locate: Locate) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = defaultdict(list)
    for output, inputs in _MAKE_RULE.findall(text):
        if not output.startswith(".PHONY") and " = " not in output:
            for path in _make_paths(output, locate):
                rules[path] += _make_paths(inputs, locate)
    return rules


def _make_paths(text: str, locate: Locate) -> list[str]:
    words = (quoted or plain for quoted, plain in _MAKE_WORD.findall(text))
    return [
        locate(word.replace("\\ ", " ").replace("\\#", "#").replace("$(EQUALS)", "=").replace("$$", "$"))
        for word in words
    ]


def _steps_of_target(name: str, folder: str, rules: dict[str, list[str]], text: str) -> Iterator[Step]:
    is_phony = f"\n.PHONY : {name}\n" in text.replace("\r", "")  # as an object library or a custom target is
    linked = ""
    for output, written in rules.items():
        inputs = [one for one in written if not _MAKE_BOOKKEEPING.fullmatch(name_of(one))]
        if not inputs or output in (f"{folder}/build", f"{folder}/depend"):
            continue
        if f"{folder}/flags.make" in written:
            yield Step(Action.COMPILE, [output], inputs, [], name)
        elif f"{folder}/build.make" in written and is_phony:
            yield Step(Action.ALIAS, [output], inputs, [], "")
        elif f"{folder}/build.make" in written and folder_of(output) != folder:
            linked = output
            yield Step(Action.LINK, [output], inputs, [], name)
        else:
            yield Step(Action.OTHER, [output], inputs, [], name if inputs == [linked] else "")


def _make_kind(steps: list[Step], text: str) -> TargetKind | None:
    link = next((step for step in steps if step.action is Action.LINK), None)
    if not link:
        return TargetKind.OBJECT_LIBRARY if any(step.action is Action.COMPILE for step in steps) else None
    if said := _MAKE_LINKING.search(text):
        is_module = said[1] in ("shared module", "CFBundle")
        return TargetKind.MODULE_LIBRARY if is_module else TargetKind(said[1])
    # CMAKE_RULE_MESSAGES is off.
    return _KIND_BY_EXTENSION.get(extension(link.outputs[0].rstrip(".0123456789")), TargetKind.EXECUTABLE)

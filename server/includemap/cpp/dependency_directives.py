"""A file reduced to its directives, with the code lines between them counted. All units that read it share the result.

This is the job of Clang's `DependencyDirectivesScanner`. Code and `#define` lines are most of any file, so regular
expressions take them in bulk, and only the other directives are handled one by one.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from includemap.cpp.lexer import SOFT_BREAK, logical_lines, without_trail_backslashes
from includemap.cpp.macros import Definition, Macros, MacroState
from includemap.cpp.modules import ModuleLine, Role, module_lines
from includemap.cpp.preprocessed_unit import EstimateReason

_SPACE = r"[ \t\f\v\r]*+"
_NAME = r"[\w$]++"
_DIRECTIVE_BUT_DEFINE = re.compile(rf"\n{_SPACE}(?:#|%\r*+:)(?!{_SPACE}define[ \t])([^\n]*+)")
_DEFINE = re.compile(rf"\n{_SPACE}(?:#|%:){_SPACE}define[ \t]++({_NAME})([^\n]*+)")
_CODE = re.compile(rf"\n{_SPACE}(?!%\r*+:)[^#\n]")
_KEYWORD = re.compile(r"\s*+(\w*+)\s*+")
_FIRST_NAME = re.compile(_NAME)
_HEADER = re.compile(r'"([^"]*+)"|<([^>]*+)>')
_DEFINED = re.compile(rf"(!?)\s*+defined(?:\s*+\(\s*+({_NAME})\s*+\)|\s++({_NAME}))")
_PRAGMA = re.compile(rf'(once)\b|(push_macro|pop_macro)\s*+\(\s*+"({_NAME})"')

# The directives and pragmas that are known to change neither the macros nor the files that a unit reads.
_HARMLESS_DIRECTIVES = frozenset(
    {"error", "warning", "line", "ident", "sccs", "assert", "unassert", "undef", "else", "endif", "elif"}
)
_PRAGMA_WORDS = """
    STDC FP_CONTRACT OPENCL omp acc simd ivdep vector novector unroll nounroll unroll_and_jam nounroll_and_jam loop
    message warning error region endregion mark ident comment detect_mismatch deprecated unused system_header
    pack align options ms_struct weak redefine_extname scalar_storage_order export visibility
    intrinsic function optimize auto_inline inline inline_depth inline_recursion noinline forceinline
    section code_seg data_seg bss_seg const_seg init_seg alloc_text location required
    check_stack runtime_checks strict_gs_check fenv_access float_control fp_contract conform component
    managed unmanaged make_public pointers_to_members vtordisp execution_character_set setlocale prefast
    diag_suppress diag_remark diag_warning diag_error diag_default nv_diag_suppress nv_diag_default
    nv_diagnostic nv_exec_check_disable hd_warning_disable interface implementation
"""
_COMPILER_PRAGMA_WORDS = """
    diagnostic system_header poison warning error visibility dependency push_options pop_options ivdep unroll
    novector loop fp attribute section assume_nonnull arc_cf_code_audited deprecated final restrict_expansion
    include_instead force_cuda_host_device unsafe_buffer_usage max_tokens_here max_tokens_total
"""
_HARMLESS_PRAGMA = re.compile(
    rf"(?:{'|'.join(_PRAGMA_WORDS.split())}|clang\s++optimize"
    rf"|(?:GCC|clang)\s++(?:{'|'.join(_COMPILER_PRAGMA_WORDS.split())}))\b|$"
)
# These change predefined macros, such as __AVX2__, or declare a compiler's intrinsics.
_TARGET_PRAGMA = re.compile(
    r"GCC\s++(?:target|optimize|reset_options|arm|aarch64)\b|(?:riscv|clang\s++riscv)\b"
)
# Code can hold a pragma as `_Pragma("once")`, or as `__pragma(once)` for cl, or hand it to a macro that does.
_PRAGMA_IN_CODE = re.compile(
    r'\b(?:(_Pragma\s*+\(\s*+L?"|__pragma\s*+\()|(?=\w{0,40}(?:[Pp]ragma|PRAGMA))\w++\s*+\(\s*+"?)\s*+'
    r'(once(?=\s*+[")])|(?:push|pop)_macro\s*+\([^)\n]{0,200}+\))'
)
_TRIGRAPH = re.compile(r"\?\?(?:=[ \t]*+[a-z]|/[ \t]*+[\r\n])")  # for a directive's `#`, or for a splice


@dataclass(slots=True)
class Include:
    line: int
    name: str  # between the quotes or brackets; if `computed`, the whole operand
    quoted: bool = False
    computed: bool = False
    is_next: bool = False
    is_import: bool = False

    def spelling(self) -> str:
        return self.name if self.computed else f'"{self.name}"' if self.quoted else f"<{self.name}>"


@dataclass(slots=True)
class Import:
    """Of a C++20 module or header unit. No text is read for it."""

    line: int
    name: str


class PragmaKind(Enum):
    ONCE = auto()
    PUSH_MACRO = auto()
    POP_MACRO = auto()


@dataclass(slots=True)
class Pragma:
    kind: PragmaKind
    macro: str = ""


@dataclass(slots=True)
class Unsupported:
    """A directive or pragma that may change what a unit reads, in a way that we do not follow."""

    line: int
    text: str
    # `# text` is a comment in assembly. A system header undoes its own `#pragma GCC target` and the like.
    except_in_assembly: bool = False
    except_in_system_header: bool = False


@dataclass(slots=True)
class Block:
    lines: int  # of code, outside the conditionals in it
    steps: Iterable["Step"]


@dataclass(slots=True)
class Branch:
    line: int
    condition: str  # as an `#if` would write it
    block: Block
    # Most conditions only ask whether one macro is defined, which needs no arithmetic.
    macro: str | None = None
    if_defined: bool = True
    is_guard: bool = False  # an include guard
    is_elifdef: bool = False  # or #elifndef, which not every compiler knows


@dataclass(slots=True)
class Conditional:
    branches: list[Branch]
    otherwise: Block | None = None
    is_macros_only: bool = False  # it holds only definitions and other such conditionals

    def blocks(self) -> list[Block]:
        return [branch.block for branch in self.branches] + ([self.otherwise] if self.otherwise else [])


class MacroBlockResult(NamedTuple):
    """The cached result of a MacroBlock, valid while the macros that it read are the same."""

    evaluator: object  # results are valid for one ConditionEvaluator only
    names: tuple[str, ...]  # the macros that it read
    definitions: list[Definition]
    runs: list[Macros]  # what it defined and undefined, in order
    lines: int
    estimate_reasons: list[EstimateReason]


@dataclass(slots=True)
class MacroBlock:
    """Conditionals and definitions with no include among them. Most give the same result in every unit."""

    block: Block
    results: tuple[MacroBlockResult, ...] = ()  # the newest first


# `Macros` is a run of #define and #undef.
Step = Macros | Include | Import | Conditional | MacroBlock | Pragma | Unsupported


class ContentKey(NamedTuple):
    """GCC takes two files under `#pragma once` for one if these are equal."""

    modified: int  # in whole seconds
    text_hash: int


@dataclass(slots=True)
class DependencyDirectives:
    block: Block
    guard: str | None = None  # while this macro is defined, reading the file does nothing
    problem: str | None = None  # why the file could not be read
    includes: int = 0  # how many, in all branches
    content_key: ContentKey | None = None  # only with `#pragma once`


def all_steps(blocks: Iterable[Block]) -> Iterator[Step]:
    """The steps of every branch, in no particular order."""
    pending = list(blocks)
    while pending:
        for step in pending.pop().steps:
            yield step
            if isinstance(step, Conditional):
                pending += step.blocks()
            elif isinstance(step, MacroBlock):
                pending.append(step.block)


def scan_directives(text: str, charset: str = "") -> DependencyDirectives:
    builder = _Builder()
    if "??" in text and (trigraph := _TRIGRAPH.search(text)):
        builder.add(Unsupported(text.count("\n", 0, trigraph.start()) + 1, trigraph[0][:3]))
    imports = [one for one in reversed(module_lines(text)) if one.is_import]
    text = logical_lines(without_trail_backslashes(text, charset) if charset else text)
    position = counted = line = 0
    for directive in _DIRECTIVE_BUT_DEFINE.finditer(text):
        builder.add_text(text[position : directive.start()])
        start, position = directive.span(1)
        line += text.count("\n", counted, start) + text.count(SOFT_BREAK, counted, start)
        counted = start
        while imports and imports[-1].line < line:
            builder.add_import(imports.pop())
        builder.add_directive(directive[1].replace(SOFT_BREAK, ""), line)
    builder.add_text(text[position:])
    while imports:
        builder.add_import(imports.pop())
    return builder.build()


def include_of(operand: str, line: int, is_next: bool = False, is_import: bool = False) -> Include:
    header = _HEADER.match(operand)
    if not header:
        return Include(line, operand, False, True, is_next, is_import)
    quoted = header[1] is not None
    return Include(line, header[1] if quoted else header[2], quoted, False, is_next, is_import)


class _Builder:
    """An `#else` or `#endif` with no `#if` is ignored, and the end of the file closes what is open."""

    def __init__(self) -> None:
        self._includes = 0
        self._steps: list[Step] = []
        self._block = self._top = Block(0, self._steps)
        self._open: list[tuple[Conditional, Block, list[Step]]] = []  # each with what surrounds it

    def add_text(self, text: str) -> None:
        """Adds text that holds only code and `#define` lines."""
        if not text or text.isspace():
            return
        self._block.lines += len(_CODE.findall(text))
        start = 0
        for pragma in _PRAGMA_IN_CODE.finditer(text) if "ragma" in text or "PRAGMA" in text else ():
            line_start = text.rfind("\n", start, pragma.start())
            self._add_defines(text[start : max(start, line_start)])
            start = max(start, line_start)
            operand = pragma[2].replace('\\"', '"')
            if pragma[1] and _CODE.match(text, start):
                self._add_pragma(operand, 0)
            else:  # only expanding the code's macros would tell where it acts
                self.add(Unsupported(0, f'_Pragma("{pragma[2]}")', except_in_system_header=operand != "once"))
        self._add_defines(text[start:])

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def add_import(self, statement: ModuleLine) -> None:
        self.add(Import(statement.line, statement.name))
        if statement.role is Role.IMPORTS_HEADER:  # it brings the header's macros
            self.add(Unsupported(statement.line, f"import {statement.name}"))

    def _add_pragma(self, operand: str, line: int) -> None:
        if pragma := _PRAGMA.match(operand):
            self.add(Pragma(PragmaKind[(pragma[1] or pragma[2]).upper()], pragma[3] or ""))
        elif not _HARMLESS_PRAGMA.match(operand):
            is_undone = _TARGET_PRAGMA.match(operand) is not None
            self.add(Unsupported(line, f"#pragma {operand}", except_in_system_header=is_undone))

    def _add_defines(self, text: str) -> None:
        if "define" in text and (defines := _DEFINE.findall(text.replace(SOFT_BREAK, ""))):
            self._macros().update(defines)

    def add_directive(self, text: str, line: int) -> None:
        head = _KEYWORD.match(text)
        assert head
        keyword, operand = head[1], text[head.end() :].rstrip()
        match keyword:
            case "include" | "include_next" | "import":
                self._includes += 1
                self._steps.append(include_of(operand, line, keyword == "include_next", keyword == "import"))
            case "if" | "ifdef" | "ifndef":
                conditional = Conditional([])
                self._steps.append(conditional)
                self._open.append((conditional, self._block, self._steps))
                self._add_branch(keyword, operand, line)
            case "endif" if self._open:
                self._close()
            case "else" | "elif" | "elifdef" | "elifndef" if self._open:
                self._add_branch(keyword, operand, line)
            case "undef" if name := _FIRST_NAME.match(operand):
                self._macros()[name[0]] = MacroState.UNDEFINED
            case "define":  # written with a splice in or after its keyword
                self.add_text(f"\n#define {operand}")
            case "pragma":
                self._add_pragma(operand, line)
            case _ if text.strip() and keyword not in _HARMLESS_DIRECTIVES and not keyword.isdigit():
                self.add(Unsupported(line, f"#{text.strip()}", except_in_assembly=keyword != "embed"))

    def build(self) -> DependencyDirectives:
        while self._open:
            self._close()
        guard = self._guard()
        _group_macro_blocks(self._top)
        return DependencyDirectives(self._top, guard, includes=self._includes)

    def _close(self) -> None:
        conditional, self._block, self._steps = self._open.pop()
        first, blocks = conditional.branches[0], conditional.blocks()
        first.is_guard = _own_definition(first) in ("", " ")
        # The answer of __has_include differs from unit to unit though the macros do not.
        conditional.is_macros_only = all(
            _is_macros_only(step) for block in blocks for step in block.steps
        ) and not any("__has_include" in branch.condition for branch in conditional.branches)
        if not conditional.is_macros_only:
            for block in blocks:
                _group_macro_blocks(block)

    def _guard(self) -> str | None:
        steps = [step for step in self._top.steps if not isinstance(step, Pragma) or step.macro]
        if not steps or not isinstance(conditional := steps[0], Conditional):
            return None
        branch = conditional.branches[0]
        if branch.if_defined or len(conditional.blocks()) > 1:
            return None
        is_whole = len(steps) == 1 and not self._top.lines
        if is_whole and _own_definition(branch) is not None:
            branch.is_guard = True
        return branch.macro if is_whole else None

    def _macros(self) -> Macros:
        if self._steps and isinstance(last := self._steps[-1], dict):
            return last
        macros: Macros = {}
        self._steps.append(macros)
        return macros

    def _add_branch(self, keyword: str, operand: str, line: int) -> None:
        conditional = self._open[-1][0]
        self._steps = []
        self._block = Block(0, self._steps)
        if conditional.otherwise:
            return  # nothing after the first #else is taken
        if keyword == "else":
            conditional.otherwise = self._block
        else:
            conditional.branches.append(_branch(keyword, operand, line, self._block))


def _branch(keyword: str, operand: str, line: int, block: Block) -> Branch:
    if keyword.endswith("def"):
        if_defined = not keyword.endswith("ndef")
        name = _FIRST_NAME.match(operand)
        macro = name[0] if name else None
        condition = f"{'' if if_defined else '!'}defined({macro or ''})"
        if keyword.startswith("el"):
            return Branch(line, condition, block, is_elifdef=True)
        return Branch(line, condition, block, macro, if_defined)
    if simple := _DEFINED.fullmatch(operand):
        return Branch(line, operand, block, simple[2] or simple[3], not simple[1])
    return Branch(line, operand, block)


def _own_definition(branch: Branch) -> str | MacroState | None:
    """What an `#ifndef` defines its own macro as."""
    if branch.if_defined or not branch.macro:
        return None
    runs = (step for step in _unwrapped(branch.block) if isinstance(step, dict))
    return next((run[branch.macro] for run in runs if branch.macro in run), None)


def _unwrapped(block: Block) -> Iterator[Step]:
    for step in block.steps:
        yield from step.block.steps if isinstance(step, MacroBlock) else (step,)


def _is_macros_only(step: Step) -> bool:
    return type(step) is dict or (type(step) is Conditional and step.is_macros_only)


def _group_macro_blocks(block: Block) -> None:
    steps: list[Step] = []
    for is_macros_only, group in groupby(block.steps, _is_macros_only):
        run = list(group)
        steps += [MacroBlock(Block(0, run))] if is_macros_only and Conditional in map(type, run) else run
    block.steps = steps


def code_lines(text: str) -> int:
    """The lines that are not blank, comments or directives, in all branches."""
    return len(_CODE.findall(logical_lines(text)))

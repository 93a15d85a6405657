"""Turns a file's text into a Scan. It never fails: half-typed code is a normal input."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from includemap.cpp import lexer
from includemap.cpp.modules import ModuleLine, Role, module_lines
from includemap.cpp.scan import (
    Condition,
    Directive,
    EdgeKind,
    Expression,
    Guard,
    MistypedGuard,
    Not,
    Omitted,
    Run,
    Scan,
    Suppression,
    Term,
    all_of,
)
from includemap.vfs import limits
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.file_source import FileSource, Stamp, UnreadableError
from includemap.vfs.text import utf16_length, with_newlines

_CONSTANT = re.compile(r"[( ]*(!?)[( ]*(\d[\d']*|true|false)[uUlL]*[) ]*")
_NOT_DEFINED = re.compile(r"! ?defined(?: (\w+)| ?\( ?(\w+) ?\))")
# How many enclosing branches, and how many earlier ones of each, a condition names.
# Without a bound, a chain of n `#elif` would give conditions of n² terms in all.
_MAX_NAMED = 8

_BANNER_HEAD = 2500  # how far a generator's banner is looked for, which leaves room for a licence
_BANNER_PAST_INCLUDES = 400
# Far quicker to find than the pattern.
_BANNER_WORDS = ("generat", " edit", "bison", "amalgam", "will be ", "gperf", "midl")
_BANNER = re.compile(
    r"""@generated\b
    | (?i: (?:do\ not|don't)\ (?:hand[- ])?edit
           (?:\ (?:this\ (?:file|header)|it\b|by\ hand|directly|manually) | \W*$ | [.!]) )
    | (?i: \b(?:this|generated)\ (?:\w+\ ){0,2}(?:file|header|code|source)\ (?:is|was|has\ been)
           \ (?:\w+ly\ )?(?:auto-?|machine[- ])?generated\b )
    | (?i: \bthis\ (?:file\ )?(?:is\ an?\ )?(?:\w+\ |auto-?)?generated\ (?:file|header) )
    | ^\W* (?: (?:Code|File|Header)\ (?i:(?:auto-?|automatically\ )?generated\ (?:by|from|with))
             | (?:Generated|GENERATED)(?::|\ (?i:by|from|with|file|code|automatically)\b)
             | (?=A)(?i:auto(?:matically)?[- ]?generated\b) )
    | (?i: \b(?:changes|edits|modifications)\ (?:made\ )?(?:to|in)\ this\ file\ will\ be\ (?:lost|overwritten) )
    | (?i: \bgenerated\b.*\bdo\ not\ (?:edit|modify)\b )
    | ^\W*[\w./-]+\.[ch]\w*\W+ (?:Generated\ from|generated\ by)\b  # configure and valac name the file first
    | code\ produced\ by\ gperf | File\ created\ by\ MIDL | Visual\ C\+\+\ generated\ include
    | A\ Bison\ parser | scanner\ generated\ by\ flex | (?i:this\ file\ is\ an\ amalgamation)
    """,
    re.VERBOSE,
)
# Ragel and byacc write no banner, but point each part back to its line in their input.
_LINE_OF_AN_INPUT = re.compile(r'(?m)^#line \d+ "[^"\n]*\.(?![ch][\w+]*")\w+"')
_CODE_LINE = re.compile(r'\s*#|(?!\s*\*)[^/]*"')

_SUPPRESSION = re.compile(
    r"includemap:[ \t]*ignore(?:\[([\w, -]{0,400})\])?|NOLINT(NEXTLINE|BEGIN|END)?|IWYU pragma: keep"
)
_DUPLICATE = "duplicate-include"

_COND = re.compile(r"cond(?<=[@\\]cond)\b")  # a pattern that begins with a word is faster
# What may stand between a file's includes and its module declaration or its imports.
_PREAMBLE = re.compile(rf"(?:{lexer.BLANK.pattern}#.*){{0,16}}+{lexer.BLANK.pattern}")
# How far past the preamble a sign of C++ is looked for. Searching all of a large C tree for imports would slow it.
_IMPORT_RANGE = 2048
_MODULE_STATEMENT = re.compile(r"^[ \t]*+(?:export|import|module)\b(?:[^;/]|/(?![/*]))*+;")

_PLAIN_INCLUDE = re.compile(r'#[ \t]*include[ \t]*(<[^>\n\\]+>|"[^"\n\\]+")')
_PLAIN_KEYWORD = re.compile(r"#[ \t]*([a-z_]+)(?![\w\\])")
_PROBE = re.compile(rf"__has_include(_next)?\s*\(\s*({lexer.HEADER_NAME.pattern})")
# `#embed "a"`, `#pragma GCC dependency "a"`, and cl's `#pragma include_alias("b", "a")`
_NAMED_FILE = re.compile(
    r"(?:embed|GCC\s++dependency|include_alias\s*+\([^,\n]{0,300}+,)()" rf"\s*+({lexer.HEADER_NAME.pattern})"
)
_ONCE_OPERATOR = re.compile(rf'(?:_Pragma\s*+\(\s*+"once"|__pragma\s*+\(\s*+once)\s*+\){lexer.BLANK.pattern}')
_WORD = re.compile(r"\w*")
_DEFINITION = re.compile(r"(\w+)(.*)")
_MACRO_CHANGE = re.compile(r"#[ \t]*(?:define|undef)")
_DECLARATION = re.compile(
    r"^(?!using [\w: ]+;)"  # a using-directive or a using-declaration may be repeated
    r"(?:(?:struct|class|union|enum|typedef|using|namespace|template|extern|static|inline|constexpr)\b"
    r"|(?!return|else|case|goto)[A-Za-z_][\w:<>]{0,80}[ \t*&]{1,8}\w[\w:*& \t]{0,160}[(;=\[])",
    re.MULTILINE,
)
_HEAD = 16_384  # how far declarations are looked for, which bounds the cost per file
_PAST_INCLUDES = 2048  # the same for the first statement
_MIN_SIMILARITY = 0.7  # the share of letters that a mistyped name has in common with the right one

_PLAIN_START = "#include "
_INCLUDES = {"include": EdgeKind.INCLUDE, "include_next": EdgeKind.INCLUDE_NEXT, "import": EdgeKind.IMPORT}
_EXPRESSIONS = {"": "{}", "def": "defined({})", "ndef": "!defined({})"}


def _undefined_macro(expression: str) -> str:
    """X, if the expression is `!defined(X)`."""
    match = _NOT_DEFINED.fullmatch(expression)
    return match[1] or match[2] if match else ""


def _constant_value(expression: str) -> bool | None:
    """The value of an expression that is the same in every configuration."""
    if constant := _CONSTANT.fullmatch(expression):
        return (constant[2] != "false" and constant[2].strip("0'") != "") != bool(constant[1])
    if expression.startswith(("0 &&", "0&&")) and "||" not in expression and "?" not in expression:
        return False
    return None


@dataclass(slots=True, eq=False)
class _Branch:
    """One branch of an `#if`, as the scanner opens and closes it."""

    parent: "_Branch | None"
    line: int
    expression: str  # empty for #else, and for a constant such as `0`
    failed: "_Branch | None"  # the nearest earlier branch of its chain that has an expression
    outer: "_Branch | None"  # the nearest enclosing branch that has a condition
    dead: bool  # no configuration takes it
    settled: bool  # it or an earlier branch is always taken, so later ones never are
    end: int = 0
    is_guard: bool = False

    @staticmethod
    def open(
        parent: "_Branch | None", line: int, expression: str, before: "_Branch | None" = None
    ) -> "_Branch":
        """The branch for an `#if`, or for an `#elif` after `before`. `#else` has the expression `1`."""
        value = _constant_value(expression)
        passed = before is not None and before.settled
        failed = before and (before if before.expression else before.failed)
        outer = parent and (parent if parent.expression or parent.failed else parent.outer)
        dead = passed or value is False or (parent is not None and parent.dead)
        return _Branch(
            parent, line, expression if value is None else "", failed, outer, dead, passed or bool(value)
        )

    def condition(self) -> Condition | None:
        terms: list[Term] = []  # innermost first
        branch: _Branch | None = self
        for _ in range(_MAX_NAMED + 1):
            if branch is None or branch.is_guard:
                break
            terms += branch.own_terms()
            branch = branch.outer
        if branch and not branch.is_guard:
            terms.append(Omitted())
        return all_of(terms[::-1])

    def own_terms(self) -> list[Term]:
        """Its own expression, then the negations of the earlier branches, nearest first."""
        failed: list[Term] = []
        before = self.failed
        while before and len(failed) < _MAX_NAMED:
            failed.append(Not(Expression(before.expression)))
            before = before.failed
        if before:
            failed.append(Omitted())
        return [Expression(self.expression), *failed] if self.expression else failed


def _has_banner(text: str, includes_end: int) -> bool:
    """Whether a generator's banner stands above the code, or just past the guard and the includes."""
    head = text[: min(_BANNER_HEAD, includes_end + _BANNER_PAST_INCLUDES) if includes_end else _BANNER_HEAD]
    if "#line " in head and _LINE_OF_AN_INPUT.search(head):
        return True
    if not _has_banner_word(head):
        return False
    # A generator's own source has the same words, in a string.
    lines = filter(_has_banner_word, head.split("\n"))
    return any(_BANNER.search(line) and not _CODE_LINE.match(line) for line in lines)


def _has_banner_word(text: str) -> bool:
    return any(map(text.lower().__contains__, _BANNER_WORDS))


def _find_suppressions(text: str, runs: list[Run]) -> tuple[Suppression, ...]:
    if "NOLINT" not in text and "includemap:" not in text and "IWYU" not in text:
        return ()
    suppressed: list[Suppression] = []
    marks: dict[int, bool] = {}  # line → whether a NOLINTBEGIN region is open after it
    line, counted = 1, 0
    for mark in _SUPPRESSION.finditer(text):
        line += text.count("\n", counted, mark.start())
        counted = mark.start()
        if mark[0].startswith("includemap"):
            codes = [code.strip() for code in mark[1].split(",")] if mark[1] else [None]
            suppressed += [Suppression(line, code) for code in codes]
        elif mark[2] in ("BEGIN", "END"):
            marks[line] = mark[2] == "BEGIN"
        else:
            suppressed.append(Suppression(line + 1 if mark[2] else line, _DUPLICATE))
    inside = False
    for line in sorted({*marks, *(line for run in runs for line in run.lines())}):
        inside = marks.get(line, inside)
        if inside:
            suppressed.append(Suppression(line, _DUPLICATE))
    return tuple(suppressed)


def _has_cond(head: str) -> bool:
    return ("@" in head or "\\" in head) and _COND.search(head) is not None


def scan_file(source: FileSource, path: str) -> tuple[Scan, Stamp | None]:
    """The stamp is None if the file could not be read."""
    try:
        text, stamp = source.contents(path, limits.SOURCE_BYTES)
    except UnreadableError as error:
        return Scan(problem=str(error)), None
    return scan(text, header=not is_unit(path)), stamp


def scan(text: str, header: bool = True) -> Scan:
    if len(text) > limits.SOURCE_BYTES:
        return Scan(problem=f"larger than the limit of {limits.SOURCE_BYTES // limits.MEGABYTE} MB")
    if text.find("\0", 0, _HEAD) >= 0 and text.count("\0", 0, _HEAD) > 16:
        return Scan(problem="full of NUL bytes: a binary file, or UTF-16 without a byte order mark")
    text = with_newlines(lexer.without_trail_backslashes(text).removeprefix("\ufeff"))
    scanner = _Scanner(text, header, follow_macros=False)
    result = scanner.run()
    if scanner.may_use_modules() and (lines := module_lines(text)):
        return _Scanner(_without_statements(text, lines), header, follow_macros=True, modules=lines).run()
    return _Scanner(text, header, follow_macros=True).run() if scanner.met_macro_operand else result


def _without_statements(text: str, lines: Sequence[ModuleLine]) -> str:
    """Blanks the module lines, which would pass for declarations. Their comments stay."""
    sources = text.split("\n")
    for one in lines:
        sources[one.line - 1] = _MODULE_STATEMENT.sub(" ", sources[one.line - 1], count=1)
    return "\n".join(sources)


def _gap_end(text: str, start: int) -> int:
    gap = lexer.GAP.match(text, start)
    assert gap
    return gap.end()


def _normalized(operand: str) -> str:
    return " ".join((lexer.without_comments(operand) if "/" in operand else operand).split())


def _are_similar(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[-100:].upper(), other[-100:].upper()).ratio() >= _MIN_SIMILARITY


class _Scanner:
    def __init__(
        self, text: str, header: bool, follow_macros: bool, modules: Sequence[ModuleLine] = ()
    ) -> None:
        """`modules` needs `follow_macros`, under which no conditional is skipped."""
        self.modules = deque(modules) if modules else None  # those that are still ahead
        self.provided: ModuleLine | None = None
        self.begins_as_module = False
        self.text = text
        self.header = header
        self.follow_macros = follow_macros
        self.met_macro_operand = False
        self.ascii = text.isascii()
        self.line = 1
        self.branch: _Branch | None = None
        self.includes: list[tuple[Run, _Branch | None]] = []
        self.last_include_end = 0
        self.open_braces = 0
        self.macros: dict[str, tuple[str, _Branch | None]] = {}
        self.undefs: list[str] = []
        self.onces: list[tuple[int, _Branch | None]] = []
        self.guard: _Branch | None = None  # a top-level `#ifndef X` that may be the guard
        self.guard_macro = ""
        self.guard_end = 0  # where its `#define X` ends; 0 until that is seen
        self.guard_define_line = 0
        self.mistyped: MistypedGuard | None = None
        self.probes: list[Directive] = []
        self.opening_end = 0
        self.code_outside = False
        self.directives_outside = False
        self.declares = False

    def run(self) -> Scan:
        text = self.text
        lines = lexer.Lexer(text)
        # Most of a translation unit comes after its includes, and matters only if it has a guard.
        enough = len(text) if self.header or self.modules else lines.last_include()
        previous_start = previous_end = self.opening_end = 0 if self.modules else self._opening(lines)
        while not (previous_end > enough and self._is_unguarded()):
            defines = self.follow_macros or self._may_find_guard()
            span = lines.next_directive(defines)
            if not span:
                if self.branch is None:
                    self._top_level_text(previous_end, len(text))
                break
            start, end = span
            self.line += text.count("\n", previous_start, start)
            if self.modules:
                self._module_lines_before(self.line)
            if self.branch is None and start - previous_end > 1:
                self._top_level_text(previous_end, start)
            if plain := _PLAIN_INCLUDE.match(text, start, end):
                self._include(plain[1], EdgeKind.INCLUDE, start, end, plain.start(1), plain.end(1), True)
                if run := lines.plain_includes():
                    self.line += text.count("\n", start, end)
                    start = end = end + len(run)
                    self._include_run(run, end)
            elif not defines and self.branch and (skipped := lines.skip_conditional(start)):
                end = skipped
            else:
                self._directive(start, end)
            previous_start, previous_end = start, end
        unended = bool(text) and not text.endswith("\n")
        last = self.line - 1 + text.count("\n", previous_start) + unended
        if self.modules is None:
            return self._result(last)
        self._module_lines_before(last + 1)
        result = self._result(last)._replace(uses_modules=True, differs_for_doxygen=True)
        return (
            result._replace(module=self.provided.name, module_line=self.provided.line)
            if self.provided
            else result
        )

    def may_use_modules(self) -> bool:
        """A quick test after `run`: whether the top of the file names modules, or at least is C++."""
        text, after_includes = self.text, max(self.last_include_end, self.guard_end)
        preamble = _PREAMBLE.match(text, after_includes)
        assert preamble
        near = preamble.end() + _IMPORT_RANGE
        return (
            self.begins_as_module
            or text.startswith(("module", "export"), preamble.end())
            or text.find("import", self.opening_end, near) >= 0
            or text.find("::", preamble.end(), near) >= 0
        )

    def _module_lines_before(self, line: int) -> None:
        while self.modules and self.modules[0].line < line:
            one = self.modules.popleft()
            if self.branch and self.branch.dead:
                continue
            if one.role is Role.PROVIDES:
                self.provided = self.provided or one
            elif one.is_import:
                is_header = one.role is Role.IMPORTS_HEADER
                kind = EdgeKind.HEADER_UNIT if is_header else EdgeKind.MODULE
                run = Run(one.name, kind, one.line, one.start, one.end, None, None, False, is_header)
                self.includes.append((run, self.branch))

    def _opening(self, lines: lexer.Lexer) -> int:
        """Most files begin with comments, a guard and a run of includes, which need no lexing by line."""
        end, macro = lines.opening()
        if not end:
            return 0
        end -= 1  # as after any directive, we stand on the line break
        self.line += self.text.count("\n", 0, end)
        if macro:
            self.guard = self.branch = _Branch.open(None, self.line - 1, _EXPRESSIONS["ndef"].format(macro))
            self.guard_macro, self.guard_end, self.guard_define_line = macro, end, self.line
        if run := lines.plain_includes():
            end += len(run)
            self.directives_outside = not macro
            self._include_run(run, end)
        return end

    def _is_unguarded(self) -> bool:
        return self.code_outside or (self.directives_outside and not self.guard_end)

    def _may_find_guard(self) -> bool:
        """Whether the next #define could make or spoil a guard."""
        if self.branch is None:
            return not self.code_outside
        return self.branch is self.guard and not self.guard_end and not self.code_outside

    def _top_level_text(self, start: int, end: int) -> None:
        if not self.code_outside:
            blank = lexer.BLANK.match(self.text, start, end)
            assert blank
            once = _ONCE_OPERATOR.match(self.text, blank.end(), end)
            if once and not self.onces:
                self.onces.append((self.text.count("\n", 0, once.start()) + 1, None))
            self.code_outside = (once or blank).end() < end
            self.begins_as_module = self.text.startswith(("module", "export"), blank.end())
        if self.code_outside and self.header and not (self.declares or self.onces) and start < _HEAD:
            code = lexer.without_comments(lexer.SPLICE.sub("", self.text[start : min(end, _HEAD)]))
            self.declares = _DECLARATION.search(code) is not None

    def _directive(self, start: int, end: int) -> None:
        body = self.text[start:end]
        spliced = "\\" in body and lexer.SPLICE.search(body) is not None
        if spliced:
            body = lexer.SPLICE.sub("", body)
        word = _PLAIN_KEYWORD.match(body) or _WORD.match(body, _gap_end(body, 1 if body[0] == "#" else 2))
        assert word
        keyword, operand = word[word.lastindex or 0], body[word.end() :]
        if keyword.startswith(("if", "el", "endif")):
            self._conditional(keyword, operand)
            if "__has_include" in operand:
                self._probes(_PROBE, start, end)
        elif self.branch and self.branch.dead:
            return
        elif keyword in _INCLUDES:
            self._unusual_include(_INCLUDES[keyword], body, _gap_end(body, word.end()), start, end, spliced)
        elif keyword == "define":
            self._define(operand, end)
        elif keyword == "undef":
            macro = _normalized(operand)
            self.undefs.append(macro)
            self.macros.pop(macro, None)
        elif keyword == "pragma" and _normalized(operand) == "once":
            self.onces.append((self.line, self.branch))
        elif keyword in ("embed", "pragma"):
            self._probes(_NAMED_FILE, start, end)

    def _conditional(self, keyword: str, operand: str) -> None:
        if keyword == "endif" and self.branch:
            self.branch.end = self.line
            self.branch = self.branch.parent
        elif keyword.startswith("if") and keyword[2:] in _EXPRESSIONS:
            self._open(_EXPRESSIONS[keyword[2:]].format(_normalized(operand)))
        elif keyword == "else":
            self._alternative("1")
        elif keyword.startswith("elif") and keyword[4:] in _EXPRESSIONS:
            self._alternative(_EXPRESSIONS[keyword[4:]].format(_normalized(operand)))

    def _probes(self, pattern: re.Pattern[str], start: int, end: int) -> None:
        text = self.text
        for probe in pattern.finditer(text, start, end):
            kind = EdgeKind.INCLUDE_NEXT if probe[1] else EdgeKind.INCLUDE
            line = self.line + text.count("\n", start, probe.start(2))
            column = utf16_length(text[text.rfind("\n", 0, probe.start(2)) + 1 : probe.start(2)])
            run = Run(probe[2], kind, line, column, column + utf16_length(probe[2]), None, None, False, True)
            self.probes += run.directives()

    def _open(self, expression: str) -> None:
        top_level = self.branch is None
        self.branch = _Branch.open(self.branch, self.line, expression)
        if (
            top_level
            and not self.code_outside
            and not self.guard_end
            and (macro := _undefined_macro(expression))
        ):
            self.directives_outside |= self.guard is not None
            self.guard, self.guard_macro = self.branch, macro
        elif top_level and not self.branch.dead:
            # `#if _MSC_VER` around `#pragma once` is the one block that leaves a guard whole.
            self.directives_outside |= "_MSC_VER" not in expression or bool(self.guard_end)

    def _alternative(self, expression: str) -> None:
        if before := self.branch:
            before.end = self.line
            self.branch = _Branch.open(before.parent, self.line, expression, before)
            if before is self.guard:
                self.guard, self.guard_end = None, 0
            self.directives_outside |= before.parent is None

    def _define(self, operand: str, end: int) -> None:
        self.directives_outside |= self.branch is None
        if (
            self.guard
            and self.branch is self.guard
            and self.line <= self.guard.line + 2
            and not self.guard_end
        ):
            self._note_mistyped(self.guard.line, _normalized(operand).removesuffix(" 1"))
        if not (self.follow_macros or (self.branch and self.guard_macro in operand)):
            return
        definition = _DEFINITION.match(_normalized(operand))
        if not definition:
            return
        macro, value = definition[1], definition[2].strip()
        # `#ifndef SIZE` with `#define SIZE 64` is a default, not a guard.
        if (
            self.guard
            and self.branch is self.guard
            and macro == self.guard_macro
            and value in ("", "1", macro)
        ):
            self.guard_end, self.guard_define_line = end, self.line
        if self.follow_macros:
            redefined = macro in self.macros and self.macros[macro][0] != value
            self.macros[macro] = ("" if redefined else value, self.branch)

    def _note_mistyped(self, line: int, defined: str) -> None:
        tested = self.guard_macro
        if defined != tested and defined.isidentifier() and _are_similar(tested, defined):
            self.mistyped = MistypedGuard(tested, defined, line, self.line)

    def _unusual_include(
        self, kind: EdgeKind, body: str, at: int, start: int, end: int, spliced: bool
    ) -> None:
        if name := lexer.HEADER_NAME.match(body, at):
            operand, literal = name[0], True
        else:
            operand, literal = _normalized(body[at:]), False
            if not operand or not (operand[0].isalpha() or operand[0] == "_"):
                return
            self.met_macro_operand |= operand.isidentifier()
        first, last = start + at, start + at + len(operand)
        line_break = self.text.find("\n", start, end)
        more_lines = self.text.count("\n", start, end if spliced else last)
        if spliced or 0 <= line_break < last:
            first, last, literal = start, line_break, False
        self._include(self._expanded(operand), kind, start, end, first, last, literal, more_lines)

    def _expanded(self, operand: str) -> str:
        """The header name that a macro is sure to have here, or else the operand itself."""
        value = operand
        for _ in range(8):
            value, branch = self.macros.get(value, ("", None))
            if branch and branch.end:
                break
            if lexer.HEADER_NAME.fullmatch(value):
                return value
        return operand

    def _include(
        self,
        name: str,
        kind: EdgeKind,
        start: int,
        end: int,
        first: int,
        last: int,
        literal: bool,
        more: int = 0,
    ) -> None:
        text, branch = self.text, self.branch
        if branch is None:
            self.directives_outside = True
        elif branch.dead:
            return
        since = self.last_include_end
        after_macro = False
        if start - since > 2:
            line_start = text.rfind("\n", since, start) + 1
            self.open_braces += text.count("{", since, start) - text.count("}", since, start)
            after_macro = _MACRO_CHANGE.search(text, max(since, self.guard_end), start) is not None
        else:
            line_start = start if text[start - 1 : start] == "\n" else text.rfind("\n", 0, start) + 1
        if self.ascii:
            first, last = first - line_start, last - line_start
        else:
            first, last = utf16_length(text[line_start:first]), utf16_length(text[line_start:last])
        self.last_include_end = end
        repeatable = after_macro or self.open_braces > 0
        self.includes.append(
            (Run(name, kind, self.line, first, last, None, None, repeatable, literal, more), branch)
        )

    def _include_run(self, lines: str, end: int) -> None:
        branch, in_braces = self.branch, self.open_braces > 0
        if not (branch and branch.dead):
            operands = lines.replace(_PLAIN_START, "")
            line, start = self.line + 1, len(_PLAIN_START)
            run = Run(operands, EdgeKind.INCLUDE, line, start, None, None, None, in_braces, True)
            self.includes.append((run, branch))
            self.last_include_end = end
        self.line += lines.count("\n")

    def _result(self, lines: int) -> Scan:
        guard = self.guard if self.guard_end and self.guard_macro not in self.undefs else None
        if guard:
            # Code after its #endif leaves a header unguarded, but makes no include inside conditional.
            guard.is_guard = self.header or not self.code_outside
            guard = None if self.code_outside else guard
        runs = [_closed(run, branch) for run, branch in self.includes]
        once_line = next((line for line, branch in self.onces if not (branch and branch.condition())), None)
        after_includes = max(self.last_include_end, self.guard_end)
        marked_end = self.text.find("\n", after_includes) if self.modules is None else -1
        return Scan(
            runs=tuple(runs),
            lines=lines,
            guard=Guard(self.guard_macro, guard.line, self.guard_define_line) if guard else None,
            once_line=once_line,
            idempotent=bool(once_line or (guard and not self.directives_outside)),
            declares=self.declares and not self.onces,
            undefs=tuple(dict.fromkeys(self.undefs)),
            suppressions=_find_suppressions(self.text[:marked_end] if marked_end >= 0 else self.text, runs),
            differs_for_doxygen=_has_cond(self.text[:after_includes]),
            probes=tuple(self.probes),
            has_banner=_has_banner(self.text, after_includes),
            code_line=self._code_line(lines) if runs else 1,
            mistyped_guard=self.mistyped if self._wraps_all_unguarded() else None,
        )

    def _wraps_all_unguarded(self) -> bool:
        tested = self.mistyped and self.mistyped.tested
        is_open = self.guard is not None and self.guard_macro == tested and not self.guard_end
        return is_open and self.header and not self.code_outside

    def _code_line(self, lines: int) -> int | None:
        text, last = self.text, self.last_include_end
        end = min(len(text), last + _PAST_INCLUDES) if self.header else last
        at = lexer.first_statement(text, self.opening_end, end)
        if at is None and self.header and end == len(text):
            return None
        return lines if at is None or at > last else text.count("\n", 0, at) + 1


def _closed(run: Run, branch: _Branch | None) -> Run:
    """Only at the end of the file is it known where a branch ends, and whether it is the guard."""
    return run._replace(condition=branch.condition(), scope_end=branch.end or None) if branch else run

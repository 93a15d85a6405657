"""Finds the preprocessor lines of a text whose line ends are all `\\n`.

Lexing every line is too slow for a large tree. So we jump from one `#` to the next, and lex
the text between only when it holds something that could hide or disguise a directive.

No pattern here retries a repeat that it has left, so all take linear time. Repeats of a group
are possessive, because the others keep about 100 bytes for each round.
"""

import re

_SPLICE = r"\\[ \t]*\n"
_JOIN = rf"(?:{_SPLICE})*+"
_BLOCK_COMMENT = rf"/{_JOIN}\*(?:[^*]++|\*(?!{_JOIN}/))*+(?:\*{_JOIN}/)?"
_LINE_COMMENT = rf"/{_JOIN}/(?:[^\n\\]+|{_SPLICE}|\\)*+"
_RAW_STRING = rf'(?:u8|[uUL])?R{_JOIN}"(?P<delimiter>[^\s()\\]{{0,16}})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
_STRING = rf'"(?:[^"\\\n]+|{_SPLICE}|\\{_JOIN}.?)*+"?'
_CHARACTER = rf"'(?:[^'\\\n]+|{_SPLICE}|\\{_JOIN}.?)*+'?"
_NUMBER = rf"\d(?:[\w.]+|{_SPLICE}|'{_JOIN}\w)*+"  # the quote in 1'000 opens no literal
_GAP = rf"(?:[ \t\f\v]+|{_SPLICE}|{_BLOCK_COMMENT})*+"

SPLICE = re.compile(_SPLICE)
GAP = re.compile(_GAP)
BLANK = re.compile(rf"(?:\s++|{_BLOCK_COMMENT}|{_LINE_COMMENT})*+")
_COMMENT_OR_LITERAL = re.compile(rf"({_BLOCK_COMMENT}|{_LINE_COMMENT})|{_NUMBER}|{_STRING}|{_CHARACTER}")
_LOGICAL_LINE = re.compile(
    rf"{_GAP}(?P<hash>#|%{_JOIN}:)?"
    rf"(?:{_RAW_STRING}|{_NUMBER}|\w+|[^\n\w\"'/\\]+|{_BLOCK_COMMENT}|{_LINE_COMMENT}"
    rf"|{_STRING}|{_CHARACTER}|{_SPLICE}|[^\n])*+"
)
_RAW_STRING_START = re.compile(rf'R{_JOIN}"[^\s()\\]{{0,16}}\(')
_LONGEST_OPENER = 18  # from a raw string's quote to the end of its parenthesis
_SPLIT_COMMENT_START = re.compile(rf"/{_SPLICE}")
_DIGRAPH = re.compile(rf"%{_JOIN}:")

_ANY_HASH = re.compile(r"#[^\n]*")
# Only space or a comment may stand before a directive. A comment or a splice may disguise its keyword.
_HASH_OF = r"#(?!d)(?<![^\s/]#)[ \t\f\v]*+(?:{}|[a-z]*+\\|/[*\\])"
_MAYBE_INCLUDE = re.compile(_HASH_OF.format(r"include|import|pragma|(?:el)?if[^\n]*?__has_include"))
_HASH_BUT_DEFINE = re.compile(_HASH_OF.format("if|endif|include|el[si]|undef|pragma|import") + r"[^\n]*")
_PLAIN_INCLUDES = re.compile(r'(?:\n*+#include (?:<[!#-;=?-\[\]-z]++>|"[!#-\[\]-z]++")\n)++')
_PLAIN_CONDITIONAL = re.compile(r"#(?:endif|ifn?def|if|else|elif)(?![\w\\])")
_DEPTH = {"#if": 1, "#el": 0, "#en": -1}
_OPENING = re.compile(rf"{BLANK.pattern}(?<![^\n])(?=#)(?:#ifndef (\w++)\n#define \1\n)?")
_UP_TO_SEMICOLON = re.compile(
    rf"(?:[^;#/]++|{_BLOCK_COMMENT}|{_LINE_COMMENT}|/|#(?:[^\n\\/]++|{_SPLICE}|{_BLOCK_COMMENT}|[\\/])*+)*+"
)
_FORWARD_DECLARATION = re.compile(r"(?:class|struct|union) +\w+\Z")


def first_statement(text: str, start: int, end: int) -> int | None:
    """Where the first `;` stands that is not in a comment or a directive, and ends no forward declaration."""
    while (skipped := _UP_TO_SEMICOLON.match(text, start, end)) and skipped.end() < end:
        at = skipped.end()
        if not _FORWARD_DECLARATION.search(text, max(start, text.rfind("\n", start, at)), at):
            return at
        start = at + 1
    return None


def without_comments(text: str) -> str:
    return _COMMENT_OR_LITERAL.sub(lambda token: " " if token[1] else token[0], text)


def line_end(text: str, start: int) -> int:
    """Where the logical line that begins at `start` ends, past splices and comments."""
    line = _LOGICAL_LINE.match(text, start)
    assert line
    return line.end()


def _has_digraph(text: str) -> bool:
    # Finding one character is ten times faster than a pattern's own search.
    at = text.find("%") + 1
    while at and not (text[at : at + 1] in ":\\" and _DIGRAPH.match(text, at - 1)):
        at = text.find("%", at) + 1
    return at > 0


class Lexer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0  # always at the start of a logical line
        self._has_digraphs = _has_digraph(text)
        self._searched = 0  # an #if before this position is not worth looking into again

    def opening(self) -> tuple[int, str]:
        """Takes the comments at the top and a plainly written guard. Gives their end, and its macro."""
        opening = _OPENING.match(self._text)
        if not opening:
            return 0, ""
        self._position = opening.end()
        return self._position, opening[1] or ""

    def plain_includes(self) -> str:
        """Takes the lines that follow, as long as they are blank or hold just an include."""
        run = _PLAIN_INCLUDES.match(self._text, self._position)
        if not run:
            return ""
        self._position = run.end()
        return run[0]

    def last_include(self) -> int:
        """No include, test for one, or pragma begins after this position."""
        if self._has_digraphs:
            return len(self._text)
        at = self._text.rfind("#")
        while at >= 0 and not _MAYBE_INCLUDE.match(self._text, at):
            at = self._text.rfind("#", 0, at)
        return at

    def next_directive(self, defines: bool) -> tuple[int, int] | None:
        """The span from the next directive's `#` to its end. May pass over `#define` unless asked."""
        text = self._text
        if self._has_digraphs:
            return self._lex_past(len(text))
        pattern = _ANY_HASH if defines else _HASH_BUT_DEFINE
        while candidate := pattern.search(text, self._position):
            start, end = candidate.span()
            if start == self._position or self._plainly_begins_line(start):
                rest = candidate[0]
                if "\\" in rest or ("/*" in rest and rest.find("*/", rest.rindex("/*") + 2) < 0):
                    end = line_end(text, start)
                self._position = end + 1
                return start, end
            if found := self._lex_past(start):
                return found
        return None

    def idle_conditional(self, start: int) -> int:
        """If the last directive, at `start`, is an #if around only code, defines and conditionals, takes it whole.

        Gives the end of its #endif, or else 0.
        """
        text, resume, depth = self._text, self._position, 0
        if start < self._searched or not text.startswith("#if", start):
            return 0
        end = resume
        while (keyword := _PLAIN_CONDITIONAL.match(text, start)) and text.find(
            "__has_include", start, end
        ) < 0:
            depth += _DEPTH[keyword[0][:3]]
            if not depth:
                return end
            start, end = self.next_directive(defines=False) or (len(text), 0)
        self._searched, self._position = start, resume
        return 0

    def _plainly_begins_line(self, start: int) -> bool:
        text, clean = self._text, self._position
        line = text.rfind("\n", clean, start) + 1 or clean
        if line != start and text[line:start].strip(" \t\f\v"):
            return False
        if line - clean < 2:
            return True
        if text.find("\\", clean, line) >= 0 and (
            text[max(clean, text.rfind("\n", clean, line - 1)) : line - 1].rstrip(" \t").endswith("\\")
            or _SPLIT_COMMENT_START.search(text, clean, line)
        ):
            return False
        # If the last `/*` is closed, so is any comment, whether or not that `/*` began one.
        opened = text.rfind("/*", clean, text.rfind("*", clean, line) + 1)
        if opened >= 0 and text.find("*/", opened + 2, line) < 0:
            return False
        quote = text.rfind('"', clean, line)
        return quote < 0 or not _RAW_STRING_START.search(text, clean, min(line, quote + _LONGEST_OPENER))

    def _lex_past(self, target: int) -> tuple[int, int] | None:
        text = self._text
        while self._position <= target:
            line = _LOGICAL_LINE.match(text, self._position)
            assert line
            self._position = line.end() + 1
            if line["hash"]:
                return line.start("hash"), line.end()
        return None

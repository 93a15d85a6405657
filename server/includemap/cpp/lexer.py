"""The C and C++ lexer: where comments, literals and directives begin and end.

Lexing every line is too slow for a large tree, so there are two quick ways through a text. `Lexer` jumps from
one `#` to the next, and lexes the text between only when it holds something that could hide or disguise a
directive. `logical_lines` and `code_of` rewrite a whole text, and visit only its comments and literals.

No pattern here retries a repeat that it has left, so all take linear time. Repeats of a group
are possessive, because the others keep about 100 bytes for each round.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from includemap.vfs.text import with_newlines

# Stands for a line break that ends no logical line, in a splice or a comment. It still counts as a line.
SOFT_BREAK = "\r"


class _Tokens:
    """Patterns for comments and literals, in a text whose line splices match `splice`.

    Each begins with one fixed character, which lets a search skip quickly to the next.
    """

    def __init__(self, splice: str) -> None:
        join = f"{splice}*+"
        self.block_comment = rf"/{join}\*(?:[^*]++|\*(?!{join}/))*+(?:\*{join}/)?"
        # The `//` in <a//b.h> begins no comment.
        self.line_comment = rf"/(?!(?<=\w/)/[\w./-]{{1,200}}+>){join}/(?:[^\n\\]++|{splice}|\\)*+"
        self.after_raw_quote = r'(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
        self.string = rf'"(?:[^"\\\n]++|{splice}|\\{join}.?)*+"?'
        self.after_apostrophe = rf"(?:[^'\\\n]++|{splice}|\\{join}.?)*+'?"
        raw_string = rf'"(?:(?<=\bR")|(?<=\b[uUL]R")|(?<=\bu8R")){self.after_raw_quote}'
        # The apostrophe in 1'000 opens no literal, but those in u8'a' and case'a': do.
        opens_character = rf"(?<![\da-fA-F]')|(?<=u8')|(?!{join}\w)|(?=\w++'(?!{join}\w))"
        character = rf"'(?:{opens_character}){self.after_apostrophe}"
        self.any = f"{self.block_comment}|{self.line_comment}|{raw_string}|{self.string}|{character}"


_SPLICE = r"(?:\\[ \t]*\n)"
_JOIN = f"{_SPLICE}*+"
_AS_WRITTEN = _Tokens(_SPLICE)
_BLOCK_COMMENT, _LINE_COMMENT = _AS_WRITTEN.block_comment, _AS_WRITTEN.line_comment
_RAW_STRING = rf'(?:u8|[uUL])?R{_JOIN}"{_AS_WRITTEN.after_raw_quote}'
_NUMBER = rf"\d(?:[\w.]+|{_SPLICE}|'{_JOIN}\w)*+"
_GAP = rf"(?:[ \t\f\v]+|{_SPLICE}|{_BLOCK_COMMENT})*+"
_COMMENT_OR_LITERAL = re.compile(_Tokens(SOFT_BREAK).any)

SPLICE = re.compile(r"\\[ \t]*\n")
GAP = re.compile(_GAP)
BLANK = re.compile(rf"(?:\s++|{_BLOCK_COMMENT}|{_LINE_COMMENT})*+")
HEADER_NAME = re.compile(r'<[^>\n]+>|"[^"\n]+"')
# A directive in the result of `code_of`. The groups are its keyword, and all that follows that.
DIRECTIVE = re.compile(r"(?m)^[ \t\f\v]*+#(?:[ \t\f\v]++|\\\n)*+(\w*+)((?:[^\n\\]++|\\\n?)*+)")

_LOGICAL_LINE = re.compile(
    rf"{_GAP}(?P<hash>#|%{_JOIN}:)?"
    rf"(?:{_RAW_STRING}|{_NUMBER}|\w+|[^\n\w\"'/\\]+|{_BLOCK_COMMENT}|{_LINE_COMMENT}"
    rf"|{_AS_WRITTEN.string}|'{_AS_WRITTEN.after_apostrophe}|{_SPLICE}|[^\n])*+"
)
_RAW_STRING_START = re.compile(rf'R{_JOIN}"[^\s()\\]{{0,16}}\(')
_LONGEST_OPENER = 18  # from a raw string's quote to the end of its parenthesis
_SPLIT_COMMENT_START = re.compile(rf"/{_SPLICE}")
_DIGRAPH = re.compile(rf"%{_JOIN}:")

_ANY_HASH = re.compile(r"#[^\n]*")
# Only space or a comment may stand before a directive. A comment or a splice may disguise its keyword.
_HASH_OF = r"#(?!d)(?<![^\s/]#)[ \t\f\v]*+(?:{}|[a-z]*+\\|/[*\\])"
_MAYBE_INCLUDE = re.compile(_HASH_OF.format(r"include|import|embed|pragma|(?:el)?if[^\n]*?__has_include"))
_HASH_BUT_DEFINE = re.compile(
    _HASH_OF.format("if|endif|include|el[si]|undef|pragma|import|embed") + r"[^\n]*"
)
_PLAIN_INCLUDES = re.compile(r'(?:\n*+#include (?:<[!#-;=?-\[\]-z]++>|"[!#-\[\]-z]++")\n)++')
_PLAIN_CONDITIONAL = re.compile(r"#(?:endif|ifn?def|if|else|elif)(?![\w\\])")
_DEPTH = {"#if": 1, "#el": 0, "#en": -1}
_OPENING = re.compile(rf"{BLANK.pattern}(?<![^\n])(?=#)(?:#ifndef (\w++)\n#define \1\n)?")
_UP_TO_SEMICOLON = re.compile(
    rf"(?:[^;#/]++|{_BLOCK_COMMENT}|{_LINE_COMMENT}|/|#(?:[^\n\\/]++|{_SPLICE}|{_BLOCK_COMMENT}|[\\/])*+)*+"
)
_FORWARD_DECLARATION = re.compile(r"(?:class|struct|union) +\w+\Z")

_BACKSLASH_AFTER_BYTE = re.compile(r"\\(?<=[^\0-\x7f]\\)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_DOUBLE_BYTE_CHARSETS = ("cp932", "gbk", "cp950")
_BOM = "\ufeff"
_DIVIDED_WORD = re.compile(r"\r(?:(?<=\w\r)(?:\r*+\w++)++|(?<=%\r)\r*+:)")
_SOFT_DIRECTIVE = re.compile(r"(?m)^([ \t\f\v\r]*+)(?:#|%:)([^\n]*+)")
_NAMES_A_FILE = re.compile(
    rf'(?:#|%{_JOIN}:){_GAP}((?:\w++|{_SPLICE})++){_GAP}(<(?:{_SPLICE}|[^>\n])++>|"(?:{_SPLICE}|[^"\n])++")'
)
_OTHER_INCLUDE = re.compile(
    r'(include_next|include|import|header|extern from)/?[ \t]*+(<[^<>\n]++>|"[^"\n]++")'
)


def first_statement(text: str, start: int, end: int) -> int | None:
    """Where the first `;` stands that is not in a comment or a directive, and ends no forward declaration."""
    while (skipped := _UP_TO_SEMICOLON.match(text, start, end)) and skipped.end() < end:
        at = skipped.end()
        if not _FORWARD_DECLARATION.search(text, max(start, text.rfind("\n", start, at)), at):
            return at
        start = at + 1
    return None


def without_comments(text: str) -> str:
    """Replaces each comment with a space. The text must have no line splices."""
    return _COMMENT_OR_LITERAL.sub(lambda token: " " if token[0][0] == "/" else token[0], text)


def without_trail_backslashes(text: str, charset: str = "") -> str:
    """In Shift JIS, GBK and Big5, the second byte of a character may be that of a backslash. Makes it a `_`.

    The text holds each byte that is not UTF-8 as a surrogate. With no `charset`, it is the first of those three in
    which the whole text is valid.
    """
    if text.isascii() or not _BACKSLASH_AFTER_BYTE.search(text) or not _STRAY_BYTE.search(text):
        return text
    for codec in [charset] if charset else _DOUBLE_BYTE_CHARSETS:
        with suppress(UnicodeError):
            text.encode(errors="surrogateescape").decode(codec, "replace" if charset else "strict")
            *pieces, last = text.split("\\")
            return (
                "".join(piece + ("_" if _ends_in_lead_byte(piece, codec) else "\\") for piece in pieces)
                + last
            )
    return text


def _ends_in_lead_byte(text: str, codec: str) -> bool:
    data = f"{text}\\".encode(errors="surrogateescape")
    return not text[-1:].isascii() and not data.decode(codec, "replace").endswith("\\")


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
    """Finds the directives of a text whose line ends are all `\\n`, in order."""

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

    def skip_conditional(self, start: int) -> int:
        """If the last directive, at `start`, is an #if around only code, defines and conditionals, skips it whole.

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


def logical_lines(text: str) -> str:
    """The text without comments, with a line feed ahead of each logical line, and a SOFT_BREAK for each other break."""
    return _COMMENT_OR_LITERAL.sub(_without_comment, _spliced(f"\n{text.removeprefix(_BOM)}"))


def _spliced(text: str) -> str:
    return SPLICE.sub(SOFT_BREAK, with_newlines(text))


def _without_comment(token: re.Match[str]) -> str:
    """The text of a raw string goes too, since it could pass for directives."""
    text = token[0]
    if text[0] == "/":
        return " " + SOFT_BREAK * (text.count("\n") + text.count(SOFT_BREAK))
    if token["delimiter"] is None:
        return text
    return '""' + SOFT_BREAK * text.count(SOFT_BREAK) + '\n""' * text.count("\n")


def code_of(text: str) -> str:
    """The text with a space for each comment and `""` for each literal. Each line keeps its number, and ends in `\\n`.

    A directive begins with `#`, also where `%:` is written, and each of its lines but the last ends in a
    backslash. A word that a splice divides is whole, on its first line.
    """
    text = _DIVIDED_WORD.sub(_whole_word, _spliced(without_trail_backslashes(text).removeprefix(_BOM)))
    code = _COMMENT_OR_LITERAL.sub(_emptied, text)
    if SOFT_BREAK in code or "%:" in code:
        code = _SOFT_DIRECTIVE.sub(_with_splices, code)
    return code.replace(SOFT_BREAK, "\n")


def _whole_word(rest: re.Match[str]) -> str:
    return rest[0].replace(SOFT_BREAK, "") + SOFT_BREAK * rest[0].count(SOFT_BREAK)


def _emptied(token: re.Match[str]) -> str:
    text = token[0]
    return (" " if text[0] == "/" else '""') + SOFT_BREAK * (text.count("\n") + text.count(SOFT_BREAK))


def _with_splices(directive: re.Match[str]) -> str:
    return directive[1] + "#" + directive[2].replace(SOFT_BREAK, "\\\n")


class WrittenInclude(NamedTuple):
    """A header's name in a text, in whichever `#if` branch."""

    keyword: str  # `include`, `include_next`, `import` or `embed`; in another language, its own word
    spelling: str  # without delimiters
    quoted: bool  # False for angle brackets
    line: int  # of the opening delimiter, counted from 1
    start: int  # `text[start:end]` is what stands between the delimiters
    end: int


def find_includes(text: str, other_language: bool = False) -> list[WrittenInclude]:
    """The includes in the order of the text, which may have any line ends. An include that a macro names is left out.

    In a grammar, a template or a binding, `/*` may begin no comment, and a comment may hold real includes. So
    with `other_language`, all that looks like an include counts, as do `%include "a.h"`, `extern from "a.h"`
    and the like.
    """
    # These keep every offset. A splice may have space after its backslash.
    plain = without_trail_backslashes(text).replace("\r\n", " \n").replace("\r", "\n").replace(_BOM, " ")
    matches = {one.start(2): one for one in _OTHER_INCLUDE.finditer(plain)} if other_language else {}
    matches |= {one.start(2): one for one in _include_directives(plain)}
    found, line, counted = [], 1, 0
    for start, include in sorted(matches.items()):
        line += plain.count("\n", counted, start)
        counted = start
        keyword, name = SPLICE.sub("", include[1]), SPLICE.sub("", include[2])
        found.append(WrittenInclude(keyword, name[1:-1], name[0] == '"', line, start + 1, include.end(2) - 1))
    return found


def _include_directives(text: str) -> Iterator[re.Match[str]]:
    lexer = Lexer(text)
    while span := lexer.next_directive(defines=False):
        named = _NAMES_A_FILE.match(text, *span)
        if named and SPLICE.sub("", named[1]) in ("include", "include_next", "import", "embed"):
            yield named

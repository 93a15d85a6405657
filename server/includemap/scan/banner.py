"""The comment by which a generator marks what it writes."""

import re

_BANNER_HEAD = 2500  # leaves room for a licence above it
_BANNER_PAST_INCLUDES = 400
_CLUES = (
    "generat",
    " edit",
    "bison",
    "amalgam",
    "will be ",
    "gperf",
    "midl",
)  # far quicker to find than the pattern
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


def has_banner(text: str, includes_end: int) -> bool:
    """It stands above the code, so it is at most a little past the guard and the includes, if there are any."""
    head = text[: min(_BANNER_HEAD, includes_end + _BANNER_PAST_INCLUDES) if includes_end else _BANNER_HEAD]
    if "#line " in head and _LINE_OF_AN_INPUT.search(head):
        return True
    if not _has_clue(head):
        return False
    # A generator's own source has the same words, in a string.
    lines = filter(_has_clue, head.split("\n"))
    return any(_BANNER.search(line) and not _CODE_LINE.match(line) for line in lines)


def _has_clue(text: str) -> bool:
    return any(map(text.lower().__contains__, _CLUES))

"""The comment by which a generator marks what it writes."""

import re

_HEAD = 2500  # leaves room for a licence above it
_PAST_INCLUDES = 400
_CLUES = ("enerat", "ENERAT", " edit", " EDIT", "Bison", "malgam")  # far quicker to find than the pattern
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
    | A\ Bison\ parser | scanner\ generated\ by\ flex | (?i:this\ file\ is\ an\ amalgamation)
    """,
    re.VERBOSE,
)
_CODE_LINE = re.compile(r'\s*#|(?!\s*\*)[^/]*"')


def has_banner(text: str, includes_end: int) -> bool:
    """It stands above the code, so where there are includes it is at most a little past them."""
    head = text[: min(_HEAD, includes_end + _PAST_INCLUDES) if includes_end else _HEAD]
    if not any(map(head.__contains__, _CLUES)):
        return False
    # A generator's own source has the same words, in a string.
    lines = (line for line in head.split("\n") if any(map(line.__contains__, _CLUES)))
    return any(_BANNER.search(line) and not _CODE_LINE.match(line) for line in lines)

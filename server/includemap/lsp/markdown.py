"""A hover as Markdown or as plain text. What came from the workspace stays text in both."""

import re
from collections.abc import Sequence

from includemap.features.hover import Hover

# Also what would begin a bare link: `http://`, `www.` and `name@host`.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$]|:(?=\S)|(?<=www)\.|(?<=\w)@", re.IGNORECASE)


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def as_markdown(hover: Hover, choices: Sequence[str], links: Sequence[tuple[str, str]]) -> str:
    """`links` are (words, URI)."""
    lines = [f"**{code(hover.title)}**" + f": {escaped(hover.brief)}" * bool(hover.brief)]
    lines += [f"Only if {code(hover.condition)}"] * bool(hover.condition)
    blocks = ["  \n".join([*lines, *hover.facts])]
    blocks += ["\n".join(f"- {code(choice)}" for choice in choices)] * bool(choices)
    blocks += [" · ".join(f"[{words}]({uri})" for words, uri in links)] * bool(links)
    return "\n\n".join(blocks)


def as_plain_text(hover: Hover, choices: Sequence[str]) -> str:
    lines = [hover.title + f": {hover.brief}" * bool(hover.brief)]
    lines += [f"Only if {hover.condition}"] * bool(hover.condition)
    return "\n".join([*lines, *hover.facts, *(f"  {choice}" for choice in choices)])


def without_links(message: str) -> str:
    """Editors turn `[words](target)` in a notification into a link."""
    return message.replace("](", "] (")

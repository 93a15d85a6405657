"""A hover as Markdown or as plain text. What came from the workspace stays text in both."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import quote

from includemap.features.hover import Hover
from includemap.features.uses import ShownName
from includemap.vfs.messages import printable, some

# Also what would begin a bare link: `http://`, `www.` and `name@host`.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$]|:(?=\S)|(?<=www)\.|(?<=\w)@", re.IGNORECASE)


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def as_markdown(
    hover: Hover, choices: Sequence[str], links: Sequence[tuple[str, str]], uri: Callable[[str], str] = str
) -> str:
    """`links` are (words, URI), and `uri` gives that of a file."""

    def linked(name: ShownName) -> str:
        return (
            f"[{code(name.word)}]({quote(uri(name.file), safe='/:%')}#L{name.line})"
            if name.file
            else code(name.word)
        )

    title = f"**{code(hover.title)}**"
    lines = [f"{title}: {escaped(hover.brief)}" if hover.brief else title]
    if hover.condition:
        lines.append(f"Only if {code(hover.condition)}")
    blocks = (
        "  \n".join([*lines, *hover.facts]),
        "\n".join(f"- {code(choice)}" for choice in choices),
        hover.uses.sentence(linked) if hover.uses else "",
        _targets(hover, code),
        "  \n".join(f"*{escaped(caveat)}*" for caveat in hover.caveats),
        " · ".join(f"[{words}]({uri})" for words, uri in links),
    )
    return "\n\n".join(filter(None, blocks))


def as_plain_text(hover: Hover, choices: Sequence[str]) -> str:
    lines = [f"{hover.title}: {hover.brief}" if hover.brief else hover.title]
    if hover.condition:
        lines.append(f"Only if {hover.condition}")
    lines += [*hover.facts, *(f"  {choice}" for choice in choices)]
    lines += [hover.uses.sentence() if hover.uses else "", _targets(hover, str), *hover.caveats]
    return "\n".join(filter(None, lines))


def _targets(hover: Hover, shown: Callable[[str], str]) -> str:
    names = [shown(printable(name)) for name in hover.targets]
    return f"Rebuilds the target{'s' if len(names) > 1 else ''} {some(names)}" if names else ""


def without_links(message: str) -> str:
    """Editors turn `[words](target)` in a notification into a link."""
    return message.replace("](", "] (")

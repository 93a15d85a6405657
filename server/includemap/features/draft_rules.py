"""Rules for `includemap.toml` that hold an architecture to what it is today."""

import json
import re
from collections.abc import Iterable, Iterator

from includemap.index.components import Architecture, Component, own_folders
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_test_folder

_HEADING = "# Drafted by `includemap components --draft-rules`. These rules pass today."
_WIDTH = 110


def draft_rules(index: Index, architecture: Architecture, with_tests: bool = True) -> str:
    """TOML that can be appended to the settings. Empty if there is only one component.

    One rule keeps the layers in order, so that an include against them is one error, on its own line.
    That leaves the cycles within a layer, which get a rule for each layer.
    """
    layers: dict[int, list[Component]] = {}
    for path, layer in sorted(architecture.layers.items(), key=lambda pair: (-pair[1], pair[0])):
        layers.setdefault(layer, []).append(architecture.components[path])
    names = {name for folder in set(index.memo(own_folders).values()) for name in folder.split("/")}
    free = [] if with_tests else [f"!{name}/" for name in sorted(filter(is_test_folder, names))]
    rules = []
    if len(layers) > 1:
        groups = [_patterns(own) + free for own in layers.values()]
        rule = _rule("layers", "A component includes only its own layer and those below.", "layers", groups)
        rules.append("\n".join([rule, *_exceptions(index, architecture)]))
    for layer, own in layers.items():
        if len(own) > 1:
            groups = [_patterns([component]) + free for component in own]
            reason = "The components of a layer form no cycle."
            rules.append(_rule(f"no cycles in layer {layer}", reason, "acyclic", groups))
    return "\n\n".join([_HEADING, *rules]) + "\n" if rules else ""


def _rule(name: str, reason: str, kind: str, groups: list[list[str]]) -> str:
    entries = [f"    {_entry(patterns)}," for patterns in groups]
    order = "  # highest first" if kind == "layers" else ""
    return "\n".join(
        ["[[rules]]", f'name = "{name}"', f'reason = "{reason}"', f"{kind} = [{order}", *entries, "]"]
    )


def _entry(patterns: list[str]) -> str:
    strings = list(map(_string, patterns))
    if len(strings) == 1:
        return strings[0]
    if len(line := f"[{', '.join(strings)}]") < _WIDTH:
        return line
    return "".join(["[\n", *(f"        {string},\n" for string in strings), "    ]"])


def _exceptions(index: Index, architecture: Architecture) -> Iterator[str]:
    cuts = architecture.includes_behind(architecture.cuts)
    if not cuts:
        return
    yield "# These includes run against the layers. Once one is gone, `includemap check` asks you to remove it here."
    yield "exceptions = ["
    for pair in dict.fromkeys((one.includer, target) for one, target in cuts):
        includer, target = (_string(index.relative(file)) for file in pair)
        yield f"    {{ from = {includer}, to = {target} }},"
    yield "]"


def _patterns(components: Iterable[Component]) -> list[str]:
    """A later pattern overrides an earlier one, so each folder comes before those inside it."""
    patterns = []
    for folder, is_flat in sorted(
        (folder, folder in one.flat) for one in components for folder in one.folders
    ):
        pattern = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", f"{folder}/") if folder else "/"
        patterns += [f"{pattern}*", f"!{pattern}*/"] if is_flat else [pattern]
    return patterns


def _string(text: str) -> str:
    """A JSON string is a TOML string too, if it escapes all that does not print."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(one if one.isprintable() else f"\\U{ord(one):08X}" for one in quoted)

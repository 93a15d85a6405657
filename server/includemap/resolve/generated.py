"""Recognises the headers that a build has yet to generate."""

import re

from includemap.base.file_kinds import stem
from includemap.base.paths import name_of
from includemap.resolve.file_table import FileTable

_TEMPLATE_SUFFIXES = (".in", ".cmake", ".cmakein", ".cmake.in", ".meson", ".template", ".tmpl", ".j2", ".m4")
_GENERATOR_SUFFIXES = (
    *(".proto", ".fbs", ".capnp", ".thrift", ".idl"),
    *(".y", ".yy", ".ypp", ".l", ".ll", ".ui", ".td", ".mc", ".xml"),
)
_GENERATED = re.compile(
    r"(?i)(?:^|/)(?:moc_|ui_|qrc_)[^/]*$|(?:^|[/_.-])(?:generated|autogen|gen)(?:[/_.-]|$)"
    r"|\.(?:pb|tab|yy|capnp|fbs)\.[a-z]+$|\.(?:moc|inc|def|tlb|tlh|tmh)$"
    r"|(?:config|conf|(?<!con)version|revision|export|exports|buildinfo|build_info)\.h(?:pp|h|xx)?$"
)


def may_generate_a_header(name: str) -> bool:
    return name.endswith(_TEMPLATE_SUFFIXES + _GENERATOR_SUFFIXES)


def is_probably_generated(table: FileTable, spelling: str) -> bool:
    name = name_of(spelling)
    templates = [name + suffix for suffix in _TEMPLATE_SUFFIXES]
    generator_inputs = [stem(name) + suffix for suffix in _GENERATOR_SUFFIXES]
    return _GENERATED.search(spelling) is not None or any(map(table.named, templates + generator_inputs))

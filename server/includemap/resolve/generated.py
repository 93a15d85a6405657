"""Recognises the headers that a build has yet to generate."""

from includemap.base.file_kinds import stem
from includemap.base.paths import name_of
from includemap.resolve.file_table import FileTable
from includemap.resolve.inference import looks_generated

_TEMPLATE_SUFFIXES = (".in", ".cmake", ".cmakein", ".cmake.in", ".meson", ".template", ".tmpl", ".j2", ".m4")
_GENERATOR_SUFFIXES = (
    *(".proto", ".fbs", ".capnp", ".thrift", ".idl"),
    *(".y", ".yy", ".ypp", ".l", ".ll", ".ui", ".td", ".mc", ".xml"),
)


def may_generate_a_header(name: str) -> bool:
    return name.endswith(_TEMPLATE_SUFFIXES + _GENERATOR_SUFFIXES)


def is_probably_generated(table: FileTable, spelling: str) -> bool:
    name = name_of(spelling)
    templates = [name + suffix for suffix in _TEMPLATE_SUFFIXES]
    generator_inputs = [stem(name) + suffix for suffix in _GENERATOR_SUFFIXES]
    return looks_generated(spelling) or any(map(table.named, templates + generator_inputs))

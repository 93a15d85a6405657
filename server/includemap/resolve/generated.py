"""Recognises the headers that a build has yet to generate."""

import re

from includemap.base.file_kinds import TEMPLATE_SUFFIXES, stem
from includemap.base.paths import name_of
from includemap.resolve.file_table import FileTable

_GENERATOR_SUFFIXES = (
    *(".proto", ".fbs", ".capnp", ".thrift", ".idl"),
    *(".y", ".yy", ".ypp", ".l", ".ll", ".ui", ".td", ".mc", ".xml"),
)
_GENERATED_FORMS = (
    *("{}.h", "{}.hh", "{}.hpp", "{}.c", "{}.cc", "{}.cpp", "{}.inc", "{}.tab.h", "{}.tab.c", "ui_{}.h"),
    *("{}.pb.h", "{}.pb.cc", "{}.grpc.pb.h", "{}.grpc.pb.cc", "{}_generated.h", "{}_types.h"),
)
_GENERATED = re.compile(
    r"(?i)(?:^|/)(?:moc_|ui_|qrc_)[^/]*$|(?:^|[/_.-])(?:generated|autogen|gen)(?:[/_.-]|$)"
    r"|\.(?:pb|tab|yy|capnp|fbs)\.[a-z]+$|\.(?:moc|inc|def|tlb|tlh|tmh)$"
    r"|(?:config|conf|(?<!con)version|revision|export|exports|buildinfo|build_info)\.h(?:pp|h|xx)?$"
)


def may_generate_a_header(name: str) -> bool:
    return name.endswith(TEMPLATE_SUFFIXES + _GENERATOR_SUFFIXES)


def made_from(name: str) -> set[str]:
    """The names of the sources that a template, or a generator's input, is likely to become."""
    if suffix := max(filter(name.endswith, TEMPLATE_SUFFIXES), key=len, default=""):
        rest = name.removesuffix(suffix)
        return {rest, f"{rest}.h", re.sub(r"[-_](h|hpp)$", r".\1", rest)}
    if (without := re.sub(r"\.(?:in|cmake)(\.h\w*)$|(\.h)in$", r"\1\2", name)) != name:
        return {without}
    if name.endswith(_GENERATOR_SUFFIXES):
        return {form.format(one) for form in _GENERATED_FORMS for one in (stem(name), name)}
    return set()


def is_template(name: str) -> bool:
    """Whether the file becomes one source and no more. A generator's input may be read by other inputs."""
    return not name.endswith(_GENERATOR_SUFFIXES) and bool(made_from(name))


def is_probably_generated(table: FileTable, spelling: str) -> bool:
    name = name_of(spelling)
    templates = [name + suffix for suffix in TEMPLATE_SUFFIXES]
    generator_inputs = [stem(name) + suffix for suffix in _GENERATOR_SUFFIXES]
    return _GENERATED.search(spelling) is not None or any(map(table.named, templates + generator_inputs))

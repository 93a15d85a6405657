"""What a file's name says about its role."""

import re

from includemap.base.paths import common_folder

UNIT_EXTENSIONS = frozenset(
    {"c", "cc", "cp", "cpp", "cxx", "c++", "cu", "hip", "m", "mm", "cppm", "ccm", "cxxm", "ixx", "ino", "sx"}
)
HEADER_EXTENSIONS = frozenset({"h", "hh", "hp", "hpp", "hxx", "h++", "cuh", "pch"})
# Template and inline bodies, which their own header includes at its end.
BODY_EXTENSIONS = frozenset({"inl", "ipp", "tcc", "tpp", "txx", "icc"})
# `.S` is preprocessed assembly and `.s` is not, so this one is matched with its case.
_PREPROCESSED_ASSEMBLY = ".S"
# Windows resource scripts are preprocessed and rebuilt as units are, but hold no C.
RESOURCE_EXTENSION = "rc"
_SOURCE_ENDINGS = tuple(
    f".{name}"
    for name in sorted({*UNIT_EXTENSIONS, *HEADER_EXTENSIONS, *BODY_EXTENSIONS, RESOURCE_EXTENSION}, key=len)
)

_BODY_MARK = re.compile(r"[-_.](?:inl|impl|inline|inlines|imp|tpl)$")


def extension(path: str) -> str:
    _, dot, after = path.rpartition(".")
    return after.lower() if dot and "/" not in after else ""


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def is_source(path: str) -> bool:
    return path.lower().endswith(_SOURCE_ENDINGS) or path.endswith(_PREPROCESSED_ASSEMBLY)


def is_unit(path: str) -> bool:
    """Whether the name is that of a translation unit."""
    return extension(path) in UNIT_EXTENSIONS or path.endswith(_PREPROCESSED_ASSEMBLY)


def is_body_of(body: str, header: str) -> bool:
    """The `a.h`/`a.inl` idiom, also written `a-inl.h`, `a_impl.h`, `impl/a.h` or `a.cpp`."""
    if body == header or extension(header) not in HEADER_EXTENSIONS:
        return False
    if stem(body) == stem(header):
        return extension(body) not in HEADER_EXTENSIONS or "impl" in body[
            len(common_folder((body, header))) :
        ].split("/")
    return extension(body) in BODY_EXTENSIONS or _BODY_MARK.sub("", stem(body)) == stem(header)

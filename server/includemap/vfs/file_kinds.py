"""What a file's name says about its role."""

import re

from includemap.vfs.paths import common_folder, name_of

UNIT_EXTENSIONS = frozenset(
    {"c", "cc", "cp", "cpp", "cxx", "c++", "cu", "hip", "m", "mm", "ino", "sx"}
    | {"cppm", "ccm", "cxxm", "c++m", "ixx", "mpp", "mxx"}  # module interfaces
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

# Files in other languages that the C preprocessor reads, or that name headers for the C that is made from them.
_INCLUDING_EXTENSIONS = frozenset(
    {
        *("y", "yy", "ypp", "yxx", "y++", "l", "ll", "lpp", "lxx", "l++", "lex", "rl", "re", "gperf", "g4"),
        *("rc2", "r", "dlg", "idl", "odl", "x"),  # resources and interfaces
        *("s", "asm", "f", "f90", "f95", "f03", "fpp", "pc", "pgc"),  # assembly, Fortran, embedded SQL
        *("ld", "lds", "ldscript", "sct", "scat", "dts", "dtsi", "dtso", "overlay"),  # linkers, device trees
        *("cl", "glsl", "hlsl", "hlsli", "fx", "metal", "vert", "frag", "geom", "comp", "ispc"),  # shaders
        *("i", "swg", "sip", "pyx", "pxd", "pxi", "go", "xs", "hsc", "modulemap"),  # bindings
        *("inc", "def", "cmake"),  # fragments, and the sources that CMake writes
    }
)
TEMPLATE_SUFFIXES = (
    *(".in", ".cmake", ".cmakein", ".cmake.in", ".meson", ".template", ".tmpl", ".tpl"),
    *(".j2", ".jinja", ".jinja2", ".mako", ".erb", ".m4"),
)
_BUILD_FILE = re.compile(
    r"(?i)CMakeLists\.txt|meson\.build|(?:GNU)?makefile(?:\.\w+)?|BUILD|Kbuild|SCons\w+"
    r"|.*\.(?:cmake|mk|am|ac|bazel|bzl|gni?|gypi?|pr[io]|qbs|lua|vcxproj|qrc|gresource\.xml)"
)
_TEST_FOLDER = re.compile(r"(?i)(?:^|[/_-])(?:(?:unit|host)?test(?:s|ing|suite)?|mocks?|fakes?)(?:$|[/_-])")
_TEST_MARK = re.compile(r"[-_.](?:test|tests|unittest)$")
_CONFIGURED = re.compile(r"(?i)conf(?:ig|(?![a-z]))")
# Only names that nobody gives to a file of their own. `ui_*.h` is not one.
_GENERATED_NAME = re.compile(
    r"(?:moc|qrc)_.*\.cpp|mocs_compilation.*\.cpp|lex\.\w+\.cc?|.*\.moc|.*\.(?:pb|pb-c|tab|yy|capnp)\.[ch][\w+]*"
)

# Files that a build writes by the thousand and nothing includes.
ARTEFACT_SUFFIXES = (
    *(".o", ".obj", ".d", ".a", ".so", ".cmd", ".pyc", ".gch", ".pcm", ".gcm", ".ifc", ".ddi"),
    *(".gcda", ".gcno", ".md5", ".tmp", ".swp", "~"),
)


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


def may_hold_includes(path: str) -> bool:
    """Whether a file that is no C or C++ source may include headers: a grammar, a template, a linker script."""
    if is_source(path):
        return False
    return extension(path) in _INCLUDING_EXTENSIONS or path.lower().endswith(TEMPLATE_SUFFIXES)


def is_build_file(path: str) -> bool:
    """Whether it tells a build which files to compile, or to pack as resources."""
    return _BUILD_FILE.fullmatch(name_of(path)) is not None


def is_test_folder(relative_folder: str) -> bool:
    """Whether it holds tests or their mocks, or lies in a folder that does."""
    return _TEST_FOLDER.search(relative_folder) is not None


def is_test_of(unit: str, header: str) -> bool:
    """Whether the unit tests the header, as `parser_test.cc` does `parser.h`."""
    tested, marks = _TEST_MARK.subn("", stem(unit))
    return bool(marks) and is_unit(unit) and tested == stem(header)


def is_config_header(path: str) -> bool:
    """A header such as `config.h` or `autoconf.h`, which exists to define the macros that other files test."""
    return _CONFIGURED.search(name_of(path)) is not None


def has_generated_name(path: str) -> bool:
    """Whether it is named as moc, rcc, protoc, bison or flex name their output."""
    return _GENERATED_NAME.fullmatch(name_of(path)) is not None


def is_artefact(name: str) -> bool:
    return name.endswith(ARTEFACT_SUFFIXES)

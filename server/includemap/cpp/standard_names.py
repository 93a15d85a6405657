"""Which standard headers supply a name, and which of them a file that lacks them all should include."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from includemap.cpp.standard_name_table import BEYOND_ISO_C, CXX, ISO_C

# The syntax that `name_uses` gives a name, and names that the standard has dropped.
_UNLISTED = {
    "new": "new",
    "typeinfo": "typeid",
    "chrono": "chrono_literals",
    "memory": "auto_ptr get_temporary_buffer",
    "algorithm": "random_shuffle",
    "functional": "binary_function bind1st bind2nd mem_fun mem_fun_ref not1 not2 ptr_fun unary_function",
    "type_traits": "is_literal_type result_of result_of_t",
    "exception": "uncaught_exception",
}
# Where several headers supply a name, the first of these is its home.
_PREFERRED = """
    stddef.h stdint.h stdarg.h stdio.h stdlib.h time.h string.h math.h wchar.h
    cstddef cmath cctype ctime cwchar type_traits utility iterator atomic functional string memory
""".split()  # noqa: SIM905
# Names whose overloads lie in several headers, so that only the arguments say which is meant.
_HOMELESS = frozenset(
    {"abs", "erase", "erase_if", "get", "pmr", "ranges", "remove", "literals", "print", "println"}
)

# The headers whose classes derive from those of another, and so cannot do without it.
_BEYOND_ISTREAM = ("fstream", "iostream", "sstream")
IMPLIED_BY = {
    "istream": _BEYOND_ISTREAM,
    "ostream": ("istream", *_BEYOND_ISTREAM),
    "ios": ("istream", "ostream", *_BEYOND_ISTREAM),
    "streambuf": _BEYOND_ISTREAM,
}
# The standard has these include another, or declare some of its names too.
_CONTAINERS = (
    "array deque forward_list list map regex set span string string_view unordered_map unordered_set vector"
)
_ALSO = {
    "begin end cbegin cend rbegin rend crbegin crend size ssize empty data": _CONTAINERS,
    "initializer_list": f"{_CONTAINERS} algorithm queue random stack utility valarray",
    "strong_ordering weak_ordering partial_ordering": f"{_CONTAINERS} memory optional tuple utility variant",
}
_INCLUDED_BY = {**IMPLIED_BY, "cstdint": ("cinttypes",), "iosfwd": ("ios", *IMPLIED_BY["ios"])}
_NO_CXX_FORM = ("complex.h", "iso646.h", "stdbool.h", "tgmath.h")  # theirs are empty, or other headers
_LIBRARY_MACRO = re.compile(
    r"__cpp_lib_\w+|_*(?:GLIBC|LIBCPP|UCLIBC|NEWLIB|PICOLIBC|BIONIC|MSVC_STL|CPPLIB|STLPORT|MINGW(?:32|64)_\w*VERSION)\w*"
    r"|__GNU_LIBRARY__|__ANDROID_API__|__DARWIN_C_LEVEL|__\w*BSD_[vV]ersion\w*|__USE_\w+|__WORDSIZE|_*BYTE_ORDER"
    r"|_(?:POSIX|XOPEN|SC)_(?!\w*SOURCE)\w+"
)


def _by_name(*tables: dict[str, str]) -> dict[str, list[str]]:
    headers = defaultdict(list)
    for table in tables:
        for header, names in table.items():
            for name in names.split():
                headers[name].append(header)
    return dict(headers)


def _home(word: str, headers: list[str]) -> str:
    if len(headers) == 1:
        return headers[0]
    return "" if word in _HOMELESS else next((one for one in _PREFERRED if one in headers), "")


def cxx_form(header: str) -> str:
    """`cstdio` for `stdio.h`. Empty if C++ has none."""
    name = f"c{header.removesuffix('.h')}"
    return name if header in ISO_C and header not in _NO_CXX_FORM else ""


_IN_STD = _by_name(CXX, _UNLISTED)
_IN_ISO_C = _by_name(ISO_C)
_C_FORMS = {cxx_form(header): header for header in ISO_C if cxx_form(header)}
# The home of each name in `std` that is not also the C library's.
STANDARD_HEADER_OF = {
    word: home
    for word, headers in _IN_STD.items()
    if (home := _home(word, headers)) and (home not in _C_FORMS or home == "cstddef")
}
# Those that <iosfwd> declares.
STREAM_NAMES = frozenset(
    name
    for name, header in STANDARD_HEADER_OF.items()
    if header in ("fstream", "ios", "istream", "ostream", "sstream", "streambuf")
    and name.endswith(("stream", "buf", "ios"))
    and name != "unitbuf"
    and name != "nounitbuf"
)
# The headers that the table describes. The others act by keywords or by macros named as common words.
DESCRIBED = frozenset({*CXX, *ISO_C, *_C_FORMS, *BEYOND_ISO_C}) - {
    *("complex.h", "iso646.h", "stdnoreturn.h", "tgmath.h", "uchar.h", "threads.h", "stdatomic.h"),
    *("version", "cuchar", "execution", "sys/cdefs.h", "sys/param.h"),
}


class StandardName(NamedTuple):
    suppliers: frozenset[str]  # any of them will do
    home: str  # empty if it is not ISO's, or only the arguments could tell


@cache
def _in_c() -> dict[str, list[str]]:
    return _by_name(ISO_C, BEYOND_ISO_C)


@cache
def in_std(word: str) -> StandardName | None:
    """For `std::word`."""
    if not (headers := _IN_STD.get(word)):
        return None
    implied = (one for header in headers for one in _INCLUDED_BY.get(header, ()))
    also = (one for names, others in _ALSO.items() if word in names.split() for one in others.split())
    return StandardName(frozenset({*headers, *implied, *also}), _home(word, headers))


def in_c(word: str) -> StandardName | None:
    """For a name with no namespace. <cstdio> and its like supply those too, with every compiler."""
    return _c_name(word) if word in _in_c() else None


@cache
def _c_name(word: str) -> StandardName:
    headers = _in_c()[word]
    iso = [one for one in _IN_ISO_C.get(word, ()) if one in DESCRIBED]
    home = iso[0] if len(iso) == 1 else next((one for one in _PREFERRED if one in iso), "")
    overloads = ("cmath", "math.h") if word == "abs" else ()
    return StandardName(frozenset({*headers, *filter(None, map(cxx_form, headers)), *overloads}), home)


def is_library_macro(word: str) -> bool:
    """Whether a library tells its version or its features by it. The table does not say in which headers."""
    return _LIBRARY_MACRO.fullmatch(word) is not None


def iso_c_headers(word: str) -> list[str]:
    """Those that declare the name on every platform, as several do `size_t` and `NULL`."""
    return _IN_ISO_C.get(word, [])


def c_form(header: str) -> str:
    """`stdio.h` for `cstdio`. Empty for a header that is not the C library's."""
    return _C_FORMS.get(header, "")


def in_c_form(header: str) -> str:
    """Like `c_form`, but any other header stays as it is."""
    return _C_FORMS.get(header, header)

"""What one file declares and uses, in all its branches. It depends on that text alone, so it can be cached."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from sys import intern

from includemap.cpp.declarations import (
    ARGUMENTS,
    ATTRIBUTE,
    NAMESPACE_ALIAS,
    AttributeMacros,
    Declaration,
    Declarations,
    Depth,
    Extension,
    Macro,
    Signature,
    SymbolKind,
    declarations_in,
    macros_in,
    outside_braces,
    unbalanced_branches,
    unparsed,
    without_directives,
    without_likely_macros,
)
from includemap.cpp.effects import (
    EMITS,
    PASTES,
    PragmaState,
    is_feature_macro,
    pragma_directives,
    pragmas_from,
)
from includemap.cpp.lexer import DIRECTIVE, code_of
from includemap.cpp.name_uses import GLOBAL, KEYWORDS, Name, uses_in
from includemap.cpp.source_text import (
    WORD,
    Marks,
    branches_in,
    directives_in,
    directives_in_braces,
    marked_lines,
    tested_in,
    without_branches,
)
from includemap.vfs.text import with_newlines

STD = "std::"
_MENTION = re.compile(r"\b(?:std::)?[A-Za-z_]\w*+")
_TAG = re.compile(r"(?:struct|union|enum)\s+(\w+)")
_MOVE = re.compile(rf"move{ARGUMENTS.pattern}")
_ANNOUNCED = re.compile(r"(?:class|struct)\s+(\w+)\s*;")
_STATEMENT_START = re.compile(r"(?m)^[ \t]*+([A-Z_][A-Z\d_]{2,}+)\b|(?:\A|[;{}])\s*+([A-Za-z_]\w*+)\s*+\(")
_SCOPE_BRACE = re.compile(r'\bnamespace\b[^{};]*+\{|\bextern\s*+""\s*+\{')
_ACTS = re.compile(r"[{=]|##|\b(?:static|operator|template|using|_Pragma|__pragma)\b")
_NOT_FOR_USERS = re.compile(
    r"IWYU pragma: private|#\s*error[^\n]*(?i:\bdirectly\b|\binstead\b.*\binclude|\binclude.*\binstead\b)"
)


@dataclass(frozen=True, slots=True, eq=False)
class FileNames:
    # What it uses
    words: frozenset[str]  # all but those of its include lines
    plain: frozenset[str]  # the names that it uses with no namespace or class before them
    qualified: frozenset[Name]
    pointed: frozenset[str]  # types that are only ever pointed to
    called: frozenset[str]
    members: frozenset[str]
    tags: frozenset[str]  # after `struct`, `union` or `enum`
    tested: frozenset[str]
    opened: frozenset[str]  # the namespaces that it enters or uses
    using: frozenset[str]
    calls: frozenset[str]  # what may be a macro at namespace scope, where it can declare anything
    moves_ranges: bool  # it may call the `move` of <algorithm>, which has several arguments
    # What it declares
    declared: Mapping[str, tuple[Declaration, ...]]
    inner: frozenset[str]  # variables, parameters, members and the like
    types: frozenset[str]
    announced: frozenset[str]  # by `class Name;` in any scope, as friends and nested classes are
    namespaces: frozenset[str]
    convertible: frozenset[str]
    extensions: frozenset[Extension]
    # For each name and member, the words that a use of it may involve. Those in `std` begin with STD.
    signatures: Mapping[str, tuple[str, ...]]
    bodies: Mapping[str, tuple[str, ...]]  # the same for templates and macros, whose code the user compiles
    acting: frozenset[str]  # the macros that may define, register or set something
    pasting: frozenset[str]
    # How it acts
    emits: bool  # it puts something into each object file
    sets_up: bool  # by a pragma or a feature macro, it changes the headers that follow it
    has_substance: bool  # more than includes and a guard
    is_private: bool
    is_always_kept: bool
    marks: Marks
    in_braces: frozenset[int]  # the lines of directives that stand between braces
    _packed: bytes

    @property
    def text(self) -> str:
        """For the few questions that need positions. Its lines end in `\\n`."""
        return zlib.decompress(self._packed).decode(errors="surrogatepass")

    def is_local(self, word: str) -> bool:
        """Whether each use of the word seems to mean a variable or a member of the file's own."""
        return word in self.inner and word not in self.tags and not word.endswith("_t")

    def defines_macro(self, word: str) -> bool:
        return any(one.kind is SymbolKind.MACRO for one in self.declared.get(word, ()))


def file_names(text: str, guard: str = "", is_header: bool = True) -> FileNames:
    """`guard` is the macro of its include guard. What only an includer would ask is left out of a source's."""
    text = with_newlines(text)
    code = code_of(text)
    macros = [one for one in macros_in(code) if one.name != guard]
    plain_code = _plain(code, macros)
    found, uses = declarations_in(without_likely_macros(plain_code), Depth.BODIES), uses_in(code)
    undefined = [operand.strip() for keyword, operand, _ in directives_in(code) if keyword == "undef"]
    macro_names = {*(one.name for one in macros), *undefined}
    outer = outside_braces(plain_code) if is_header else ""
    calls = {one or other for one, other in _STATEMENT_START.findall(outer)} - KEYWORDS
    signatures = _signatures(code, found, macros) if is_header else []
    parameters = (word for one in macros for word in WORD.findall(one.parameters))
    tested = tested_in(code) - {guard}
    bare = DIRECTIVE.sub(lambda one: one[2] if one[1] in ("define", "pragma") else "", code)
    return FileNames(
        words=_shared({*WORD.findall(bare), *tested, *undefined} - {guard}),
        plain=_shared(word for qualifier, word in uses.names if qualifier in ("", GLOBAL) and word != guard),
        qualified=frozenset(one for one in uses.names if one.qualifier not in ("", GLOBAL)),
        pointed=_shared({name.word for name, _ in uses.pointers} - uses.whole),
        called=_shared(uses.called),
        members=_shared(uses.members),
        tags=_shared(_TAG.findall(bare)),
        tested=_shared(tested),
        opened=_shared(uses.opened | found.namespaces),
        using=_shared(uses.using),
        calls=_shared(calls),
        moves_ranges=any("," in one[0] for one in _MOVE.finditer(bare)),
        declared=_by_word(
            [*found.outer, *(Declaration(one, SymbolKind.MACRO) for one in {*macro_names, guard})]
        ),
        inner=_shared({*found.inner, *parameters, *_in_attributes(bare)}),
        types=_shared(found.types),
        announced=_shared(_ANNOUNCED.findall(bare)),
        namespaces=_shared({*found.namespaces, *NAMESPACE_ALIAS.findall(code)}),
        convertible=_shared(found.convertible),
        extensions=frozenset(found.extensions),
        signatures=_mentions(one for one in signatures if not one.is_expanded),
        bodies=_mentions(one for one in signatures if one.is_expanded),
        acting=_shared(one.name for one in macros if _acts(one)),
        pasting=_shared(one.name for one in macros if PASTES.search(one.body)),
        emits=bool(found.definitions or found.objects or _has_emitting_attribute(code, is_header)),
        sets_up=_leaves_a_pragma(code)
        or any(is_feature_macro(one) or one == "NDEBUG" for one in macro_names),
        has_substance=bool(macros or without_directives(code).strip()),
        is_private=is_private_text(text),
        is_always_kept="IWYU pragma: always_keep" in text,
        marks=marked_lines(text),
        in_braces=frozenset(directives_in_braces(code)),
        _packed=zlib.compress(text.encode(errors="surrogatepass"), 1),
    )


def is_private_text(text: str) -> bool:
    """Whether a header says that users must not include it."""
    return bool(_NOT_FOR_USERS.search(text))


def _plain(code: str, macros: list[Macro]) -> str:
    attributes = AttributeMacros()
    attributes.learn(macros)
    return attributes.plain(code)


def _in_attributes(code: str) -> set[str]:
    """Their words in small letters are the compiler's own."""
    attributes = re.findall(r"(?:__attribute__\s*\(|__declspec)\s*\(\s*(\w+)|\[\[(?:\w+::)?(\w+)", code)
    return {word for pair in attributes for word in pair if word.islower()}


def _shared(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(intern, words))


def _by_word(declarations: list[Declaration]) -> dict[str, tuple[Declaration, ...]]:
    by_word: dict[str, tuple[Declaration, ...]] = {}
    for one in dict.fromkeys(one for one in declarations if one.word):
        by_word[intern(one.word)] = (*by_word.get(one.word, ()), one)
    return by_word


def _signatures(code: str, found: Declarations, macros: list[Macro]) -> list[Signature]:
    lines = code.split("\n")
    left_out = (
        one
        for start, end, _ in unbalanced_branches(code)
        for one in unparsed("\n".join(lines[start:end]), range(start, end))
    )
    return [*found.signatures, *left_out, *(Signature(one.name, one.body, one.rows, True) for one in macros)]


def _mentions(signatures: Iterable[Signature]) -> dict[str, tuple[str, ...]]:
    mentions: dict[str, set[str]] = defaultdict(set)
    for one in signatures:
        mentions[one.word].update(_MENTION.findall(one.text))
    return {intern(word): tuple(map(intern, own - KEYWORDS - {word})) for word, own in mentions.items()}


def _acts(macro: Macro) -> bool:
    body = _SCOPE_BRACE.sub("", macro.body)
    return bool(EMITS.search(body) or "ragma" in body or _ACTS.search(ATTRIBUTE.sub("", body)))


def _has_emitting_attribute(code: str, is_header: bool) -> bool:
    return is_header and bool(EMITS.search(code) and EMITS.search(outside_braces(without_directives(code))))


def _leaves_a_pragma(code: str) -> bool:
    """Also a push or a pop whose partner is in another file."""
    pragmas, state = pragmas_from("", pragma_directives(code)), PragmaState()
    for one in pragmas:
        state.apply(one)
    is_a_lone_pop = len(pragmas) == 1
    return bool(state.in_force) or is_a_lone_pop or "ragma" in without_directives(code)


def unconditional_lines(text: str, is_guarded: bool) -> list[str]:
    """The code of each line that every configuration compiles. The other lines, and directives, are empty."""
    code = code_of(text)
    return without_branches(without_directives(code), branches_in(code)[is_guarded:]).split("\n")


def declaration_row(text: str, word: str) -> int:
    """The first row that seems to declare the word."""
    code = code_of(text)
    name = re.escape(word)
    forms = (
        rf"(?:\b(?:class|struct|union|enum|define|using)\b[\w \t]*?)\b{name}\b(?!\s*[;*&])",
        rf"\b{name}\b",
    )
    found = next(filter(None, (re.search(form, code) for form in forms)), None)
    return code.count("\n", 0, found.end()) if found else 0


def parsed(text: str) -> tuple[str, Declarations]:
    """The code and the declarations with their rows, which `FileNames` is too small to hold."""
    code = code_of(text)
    return code, declarations_in(without_likely_macros(_plain(code, macros_in(code))), Depth.BODIES)

"""What code may use without naming it: the classes of its values, and operators and specialisations for them.

`log() << now() - start` names no type. So names are followed through their declarations to every type
that a value may have, and the file keeps all that defines or extends those types.
"""

import re
from collections.abc import Iterable, Iterator, Set
from functools import cache

from includemap.preprocess.header_search import Memo
from includemap.trim.proposal.catalogue import Catalogue
from includemap.trim.proposal.coverage import Coverage
from includemap.trim.proposal.declarations import DEDUCED, Extension, Sort
from includemap.trim.proposal.name_uses import Name, uses_in
from includemap.trim.proposal.needs import Need
from includemap.trim.proposal.plain_code import ATTRIBUTE, Macro, without_directives
from includemap.trim.proposal.suppliers import Suppliers, Wish
from includemap.trim.proposal.wiring import Wiring
from includemap.trim.source_text import WORD

_MEMBER = "."  # as the qualifier of a name that follows `.` or `->`
_PASTES = re.compile(r"##(?!\s*__VA_ARGS__)")
_STATEMENT_END = re.compile(r"[;{}]")


class ImplicitUses:
    def __init__(
        self, wiring: Wiring, catalogue: Catalogue, suppliers: Suppliers, coverage: Coverage
    ) -> None:
        self.of_skipped_code: Memo[set[str]] = Memo(lambda file: _words(self._reached_by_skipped_code(file)))
        self._wiring = wiring
        self._catalogue = catalogue
        self._suppliers = suppliers
        self._coverage = coverage
        self._names = cache(_names_in)
        self._statements: Memo[dict[str, list[str]]] = Memo(self._statements_by_word)

    def needs(self, file: str, opened: frozenset[str]) -> Iterator[Need]:
        """Of all the code in a file that no compiler checks in every use of it."""
        found, is_header = self._catalogue.of[file], not self._wiring.is_unit(file)
        yield from self._for(file, self._reached_by_skipped_code(file), opened, is_pinned=True)
        # A template is checked only with the arguments that this build gives it.
        texts = [*(found.templates if is_header else ()), *self._varying_macro_calls(file)]
        start = {*(name for text in texts for name in self._names(text)), *self._varying_names(file)}
        yield from self._for(file, self.reached(file, start), opened, is_pinned=False)
        # An inline function that no unit calls has no machine code, in which another overload would show.
        inline = {name for text in found.functions for name in self._names(text)} if is_header else set()
        for other, extension in self.extensions(file, _words(self.reached(file, inline)), by_operand=True):
            yield from self._suppliers.for_file(file, other, False, extension.what)

    def _reached_by_skipped_code(self, file: str) -> set[Name]:
        return self.reached(file, self._names(self._coverage.skipped_statements(file)))

    def _for(self, file: str, names: set[Name], opened: frozenset[str], is_pinned: bool) -> Iterator[Need]:
        if not names:
            return
        # Argument-dependent lookup finds a function in a namespace that the file never opened.
        opened |= self._catalogue.namespaces - {"std"}
        for name in sorted(names):
            if name.qualifier != _MEMBER and not name.word.startswith("__"):
                yield from self._suppliers.meeting(file, Wish(name, True, is_pinned, opened)) or ()
        for other, extension in self.extensions(file, _words(names), by_operand=False):
            yield from self._suppliers.for_file(file, other, is_pinned, extension.what)
        yield from self._for_pasted_names(file, _words(names), is_pinned)

    def extensions(self, file: str, words: Set[str], by_operand: bool) -> Iterator[tuple[str, Extension]]:
        """Those that the file sees, and that code with values of these types could use.

        A library's must have an operand among the types, and so must all if `by_operand` is set.
        """
        wiring, catalogue = self._wiring, self._catalogue
        for other in wiring.files_in(wiring.sights[file].possible) if words else ():
            is_strict = by_operand or not wiring.bit(other) & wiring.own
            for extension in sorted(catalogue.of[other].extensions, key=lambda one: one.what):
                absent = extension.operands - words - catalogue.convertible
                if is_strict and extension.operands.isdisjoint(words):
                    continue
                if not any(self._is_class(file, word) for word in absent):
                    yield other, extension
                    break

    def _is_class(self, file: str, word: str) -> bool:
        """Of the standard library's we do not know which values lead to them."""
        entries = self._suppliers.visible(file, word, Sort.CLASS, Sort.OTHER, Sort.MACRO)
        return bool(entries) and all(
            one.declaration.sort is Sort.CLASS and "std" not in one.declaration.scope for one in entries
        )

    def _for_pasted_names(self, file: str, words: set[str], is_pinned: bool) -> Iterator[Need]:
        """`CALL(reset)` may stand for `reset_device()`."""
        wiring, catalogue = self._wiring, self._catalogue
        among = wiring.sights[file].possible & ~wiring.system
        if not any(_PASTES.search(one.body) for word in words for _, one in catalogue.macros(word, among)):
            return
        for other in wiring.files_in(among):
            declared = (one.word for one in catalogue.of[other].outer)
            if pasted := next((word for word in declared if _can_be_pasted(word, words)), None):
                yield from self._suppliers.for_file(file, other, is_pinned, pasted)

    def reached(self, file: str, start: Iterable[Name], among: int = -1) -> set[Name]:
        """Those names, and the ones that their declarations lead to."""
        among &= self._wiring.sights[file].possible
        names = set(start)
        pending = list(_words(names))
        followed = set(pending)
        while pending:
            for text, is_expanded in self._declaring(file, pending.pop(), among):
                for name in self._names(text):
                    if is_expanded or self._may_name_a_type(name, among):
                        names.add(name)
                        pending += () if name.word in followed else (name.word,)
                        followed.add(name.word)
        return names

    def _declaring(self, file: str, word: str, among: int) -> Iterator[tuple[str, bool]]:
        catalogue = self._catalogue
        signatures = [*catalogue.signatures(word, among), *catalogue.signatures(f"operator {word}", among)]
        yield from ((one.text, one.is_expanded) for _, one in signatures)
        if word == "this":
            own = (one for one in catalogue.of[file].outer if one.sort in (Sort.CLASS, Sort.COMPLETION))
            yield from ((one.word, False) for one in own)
        elif word not in catalogue.types and (word in catalogue.of[file].inner or not signatures):
            # A local variable, or a name that a macro declares.
            yield from ((text, bool(DEDUCED.search(text))) for text in self._statements[file].get(word, ()))

    def _may_name_a_type(self, name: Name, among: int) -> bool:
        catalogue = self._catalogue
        return (
            name.word in catalogue.types
            or name.qualifier == "std"
            or bool(catalogue.macros(name.word, among))
        )

    def _statements_by_word(self, file: str) -> dict[str, list[str]]:
        statements: dict[str, list[str]] = {}
        for statement in _STATEMENT_END.split(without_directives(self._wiring.code[file])):
            for word in set(WORD.findall(statement)):
                statements.setdefault(word, []).append(statement)
        return statements

    def _varying_names(self, file: str) -> Iterator[Name]:
        """Those that the file's code leads to, and that another configuration declares in another way."""
        wiring, catalogue = self._wiring, self._catalogue
        among = wiring.sights[file].possible & ~wiring.system
        for name in self.reached(file, self._names(wiring.code[file]), among):
            for other, signature in catalogue.signatures(name.word, among):
                if self._coverage.skips(other, signature.rows) and self._is_code(signature.text):
                    yield name
                    break

    def _varying_macro_calls(self, file: str) -> Iterator[str]:
        """The statements with a macro that another configuration expands to other code, as with logging."""
        among = self._wiring.sights[file].possible
        for word, statements in self._statements[file].items():
            if any(self._varies(*one, among) for one in self._catalogue.expansion(word, among)):
                yield from statements

    def _varies(self, file: str, macro: Macro, among: int) -> bool:
        wiring = self._wiring
        if not wiring.bit(file) & wiring.system and self._coverage.skips(file, macro.rows):
            return self._is_code(macro.body)
        if macro.name == "assert" and not self._catalogue.macros("NDEBUG", among):
            return False  # the verifier compiles it both ways
        others = (one for _, one in self._catalogue.macros(macro.name, among))
        return _drops_arguments(macro) and not all(map(_drops_arguments, others))

    def _is_code(self, text: str) -> bool:
        return bool(self._names(ATTRIBUTE.sub("", text)))


def _names_in(text: str) -> frozenset[Name]:
    uses = uses_in(text)
    this = [Name(_MEMBER, "this")] if uses.names and "this" in WORD.findall(text) else []
    return frozenset({*uses.names, *(Name(_MEMBER, word) for word in uses.members), *this})


def _words(names: Iterable[Name]) -> set[str]:
    return {name.word for name in names}


def _drops_arguments(macro: Macro) -> bool:
    parameters = {*WORD.findall(macro.parameters), "__VA_ARGS__"}
    is_function = bool(macro.parameters.strip("( )"))
    return is_function and parameters.isdisjoint(WORD.findall(ATTRIBUTE.sub("", macro.body)))


def _can_be_pasted(word: str, pieces: Set[str]) -> bool:
    cuts = range(1, len(word))
    return any(word[:at] in pieces for at in cuts) and (
        word[-1].isdigit() or any(word[at:] in pieces for at in cuts)
    )

"""Decides whether sources compile to the same code with a precompiled header, or together in one unit.

An optimiser inlines from one source of a unit into another, so the code is compared at `-O0`. It is compared
under the build's own macros, and again with the debug switches flipped.
"""

import hashlib
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from includemap.build.command import CompileCommand, language_of
from includemap.build.flag_table import Kind
from includemap.build.flags import options_of
from includemap.build.toolchain import Family
from includemap.cpp.source_text import as_bytes
from includemap.refactor.verifier.build_reader import BuildReader
from includemap.refactor.verifier.compiler_pool import (
    CompilerMessage,
    check_resources,
    errors_in,
    messages_in,
    read_output,
    run_compiler,
)
from includemap.refactor.verifier.definitions import Definitions, definitions
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.refactor.verifier.machine_code import readable
from includemap.refactor.verifier.private_copy import DROPPED
from includemap.refactor.verifier.verifier import DebugSwitches
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.messages import Progress
from includemap.vfs.paths import name_of
from includemap.vfs.programs import ProgramError

# A reference to a symbol must not depend on whether the unit also defines it.
_FLAGS = (
    *("-O0", "-g0", "-fPIC", "-fvisibility=default", "-fno-function-sections", "-fno-data-sections"),
    *("-fno-verbose-asm", "-fdiagnostics-color=never"),
)
# Both compilers drop the cleanup around a call once they have seen that the callee cannot throw, which depends on
# the order of the definitions. GCC can be kept from noticing. Clang can only leave out all handlers.
_EXCEPTION_FLAGS = {
    Family.GCC: ("-fnon-call-exceptions", "-fdisable-rtl-nothrow"),
    Family.CLANG: ("-fignore-exceptions",),
}
_LEFT_OUT = ("-Werror", "-Wfatal-errors", "-Winvalid-pch", "-fvisibility-inlines-hidden", "-fpch-")
_USES_A_SWITCH = re.compile(r"(?i)assert|debug|dcheck|dbg")

_Flips = tuple[str, ...]
_Item = TypeVar("_Item")


class Compilation(NamedTuple):
    command: CompileCommand
    sources: tuple[str, ...]  # the command's unit, or those that it includes if it is a unity source
    precompiled: str = ""  # the header that it reads first
    version: str = ""  # differs when that header's contents do


class Mismatch(NamedTuple):
    source: str  # empty if the precompiled header, or the unit as a whole, is at fault
    reason: str


class _Compiled(NamedTuple):
    code: Definitions | None = None
    errors: Sequence[CompilerMessage] = ()
    warnings: Sequence[CompilerMessage] = ()
    output: str = ""  # only of a unity source


class Comparer:
    def __init__(self, reader: BuildReader, folder: str, jobs: int, halt: Halt, progress: Progress) -> None:
        self.flips: dict[Compilation, _Flips] = {}  # the other configuration of each original, if it has one
        self._reader = reader
        self._folder = folder
        self._jobs = jobs
        self._halt = halt
        self._progress = progress
        self._switches = DebugSwitches(reader)
        self._compiled: dict[tuple[Compilation, _Flips], _Compiled] = {}
        self._headers: dict[str, Sequence[CompilerMessage]] = {}  # the errors of each that was precompiled

    def compile_originals(self, groups: Iterable[Mapping[Compilation, Collection[str]]]) -> None:
        """Each comes with the files that it reads. Those of a group get the same other configuration."""
        ways = {one: iter(flips) for group in groups for flips in [self._ways(group)] for one in group}
        self._compile(((one, ()) for one in ways), "Compiling the sources as they are")
        ways = {one: flips for one, flips in ways.items() if self.code_of(one)}
        while ways:
            tried = {one: next(flips, ()) for one, flips in ways.items()}
            self._compile(tried.items(), "Compiling the sources with NDEBUG flipped")
            self.flips |= {one: flips for one, flips in tried.items() if self._compiled[one, flips].code}
            ways = {one: flips for one, flips in ways.items() if one not in self.flips}

    def code_of(self, original: Compilation) -> Definitions | None:
        """None if it was not compiled, or does not compile without an optimiser."""
        return self._compiled.get((original, ()), _Compiled()).code

    def configurations(self, original: Compilation) -> list[Definitions]:
        flips = dict.fromkeys([(), self.flips[original]])
        return [code for one in flips if (code := self._compiled[original, one].code)]

    def mismatches(
        self, changes: Mapping[Compilation, Sequence[Compilation]]
    ) -> dict[Compilation, list[Mismatch]]:
        """`changes` holds what stands for each of its originals, which `compile_originals` must have seen."""
        self._compile(((one, ()) for one in changes), "Comparing the code")
        found = {one: self._compare(one, originals, ()) for one, originals in changes.items()}
        flipped = {one: self.flips[changes[one][0]] for one in changes if not found[one]}
        self._compile(flipped.items(), "Comparing the code with NDEBUG flipped")
        for one, flips in flipped.items():
            if flips:
                how = " ".join(flip for flip in flips if flip.startswith("-D")) or flips[0]
                own = self._compare(one, changes[one], flips)
                found[one] = [Mismatch(source, f"with {how}, {reason}") for source, reason in own]
        return {one: own for one, own in found.items() if own}

    def _ways(self, group: Mapping[Compilation, Collection[str]]) -> list[_Flips]:
        """To try in turn, since a switch may never have compiled."""
        files = {file for own in group.values() for file in own if not self._reader.is_system(file)}
        if not any(_USES_A_SWITCH.search(self._reader.code[file]) for file in files):
            return []
        checks = self._switches.flipped(next(iter(group)).command, files)
        # A switch may be defined as 0.
        ways = (re.sub(r"-D(\w+)", r"-U\1 -D\1", check.flipped) for check in checks)
        return [tuple(way.split()) for way in dict.fromkeys(ways)]

    def _compile(self, wanted: Iterable[tuple[Compilation, _Flips]], what: str) -> None:
        words = {one: self._words(*one) for one in wanted if one not in self._compiled}
        stubs = {one: self._stub(one[0], words[one]) for one in words}
        headers = {stub: one for one, stub in stubs.items() if stub and stub not in self._headers}

        def precompile(stub: str) -> None:
            compilation, _ = one = headers[stub]
            Path(stub).write_bytes(as_bytes(f'#include "{compilation.precompiled}"\n'))
            language = f"{language_of(compilation.command)}-header"
            more = ["-x", language, stub, "-o", f"{stub}.gch"]
            self._headers[stub] = self._run([*words[one], *more], compilation).errors

        def compile_unit(one: tuple[Compilation, _Flips]) -> None:
            if errors := self._headers.get(stubs[one]):
                message = f"the precompiled header does not compile: {errors[0].message}"
                self._compiled[one] = _Compiled(errors=[CompilerMessage(message)])
            else:
                forced = ["-include", stubs[one]] if stubs[one] else []
                self._compiled[one] = self._assemble([*words[one], *forced], one[0])

        self._in_parallel(precompile, headers, what)
        self._in_parallel(compile_unit, words, what)

    def _in_parallel(self, work: Callable[[_Item], None], items: Collection[_Item], what: str) -> None:
        with ThreadPoolExecutor(self._jobs) as threads:
            for done, _ in enumerate(threads.map(work, items), 1):
                self._progress(what, done, len(items))

    def _words(self, compilation: Compilation, flips: _Flips) -> list[str]:
        command = compilation.command
        toolchain = self._reader.toolchains.of(command)
        words = [command.driver or toolchain.path or ""]
        for option in options_of(command):
            is_header = option.kind is Kind.FORCED and name_of(option.value) == name_of(
                compilation.precompiled
            )
            if option.kind not in DROPPED and not is_header and not option.words[-1].startswith(_LEFT_OUT):
                words += option.words
        exceptions = _EXCEPTION_FLAGS.get(toolchain.family, ()) if toolchain.language.is_cxx else ()
        return [*words, *flips, *_FLAGS, *exceptions]

    def _stub(self, compilation: Compilation, words: list[str]) -> str:
        """The header that is precompiled for all units with these flags."""
        if not compilation.precompiled:
            return ""
        # Targets that share one may differ in their search paths.
        words = [word for word in words if not word.startswith("-I")]
        key = repr((words, compilation.command.directory, compilation.precompiled, compilation.version))
        return f"{self._folder}/{hashlib.blake2b(as_bytes(key), digest_size=12).hexdigest()}.h"

    def _assemble(self, words: list[str], compilation: Compilation) -> _Compiled:
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as scratch:
            result = self._run(
                [*words, "-S", compilation.command.unit, "-o", f"{scratch}/out.s"], compilation
            )
            if result.errors:
                return result
            try:
                return result._replace(code=definitions(read_output(f"{scratch}/out.s")))
            except UnreadableError as error:
                return _Compiled(errors=[CompilerMessage(f"the compiler's output was not read: {error}")])

    def _run(self, words: list[str], compilation: Compilation) -> _Compiled:
        directory = compilation.command.directory
        self._halt.check()
        try:
            status, _, output = run_compiler(words, directory, self._halt)
        except ProgramError as error:
            self._halt.check()
            raise CannotRunError(f"{words[0]} {error}") from error
        if status:
            check_resources(words[0], output)
        errors = errors_in(output, directory, status) if status else []
        kept = output if len(compilation.sources) > 1 else ""
        return _Compiled(None, errors, messages_in(output, directory, "warning"), kept)

    def _compare(
        self, changed: Compilation, originals: Sequence[Compilation], flips: _Flips
    ) -> list[Mismatch]:
        after = self._compiled[changed, flips]
        if not after.code:
            return blamed(changed, after.errors, after.output, "it does not compile")
        before = {one.sources[0]: self._compiled[one, flips] for one in originals}
        known = {warning.identity for one in before.values() for warning in one.warnings}
        new = [warning for warning in after.warnings if warning.identity not in known]
        codes = {source: one.code for source, one in before.items() if one.code}
        found = [
            *blamed(changed, new, after.output, "it gets a new warning"),
            *_differences(codes, after.code),
        ]
        return list({one.source: one for one in reversed(found)}.values())


def blamed(
    compilation: Compilation, messages: Sequence[CompilerMessage], output: str, what: str
) -> list[Mismatch]:
    """The sources of a unit that the compiler's messages are about, each with its first."""
    sources, found = compilation.sources, dict[str, str]()
    for one in messages:
        named = [file for file in (one.file, *one.context) if file in sources]
        if len(sources) == 1:
            named = [sources[0] if one.file else ""]
        found.setdefault(named[0] if named else _includer(compilation, output, one), f"{what}: {one.message}")
    if len(found) > 1:
        found.pop("", None)
    return [Mismatch(*one) for one in found.items()]


def _includer(compilation: Compilation, output: str, message: CompilerMessage) -> str:
    """The source through which a unity source came to the header of a message."""
    before = output.partition(message.message)[0]
    unit = compilation.command.unit
    lines = re.findall(rf"from [^\n]*{re.escape(name_of(unit))}:(\d+)", before)
    if not lines or message.message not in output:
        return ""
    includes = "\n".join(read_output(unit).split("\n")[: int(lines[-1])]).count("#include")
    return compilation.sources[min(includes, len(compilation.sources)) - 1]


def _differences(before: Mapping[str, Definitions], after: Definitions) -> Iterator[Mismatch]:
    """An inline function may come or go with the headers. The link shows whether one is missed."""
    for source, code in before.items():
        for name in sorted(code.digests, key=lambda name: (name not in code.strong, name)):
            digest = after.digests.get(name)
            if digest != code.digests[name] and (digest or name in code.strong):
                yield Mismatch(source, f"{readable(name)} compiles to other code")
                break
        else:
            if code.initialisers - after.initialisers:
                yield Mismatch(source, "its static initialisers compile to other code")
    last = list(before)[-1]
    if more := after.strong.difference(*(code.strong for code in before.values())):
        yield Mismatch(last, f"it would also define {readable(min(more))}")
    if after.initialisers - sum((code.initialisers for code in before.values()), Counter()):
        starting = [source for source, code in before.items() if code.initialisers]
        yield Mismatch(starting[-1] if starting else last, "other code would run when the program starts")

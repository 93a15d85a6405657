"""Runs checks on the private copy, several at a time, and never the same one twice."""

import hashlib
import os
import re
from collections.abc import Generator, Iterable, Iterator, MutableMapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from includemap.build.command import CompileCommand, Language, language_of
from includemap.cpp.source_text import as_bytes
from includemap.refactor.verifier.build_reader import BuildReader, Draft, UnitFiles
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.refactor.verifier.machine_code import MachineCode, machine_code
from includemap.refactor.verifier.private_copy import (
    Check,
    PrivateCopy,
    compile_arguments,
    dependency_arguments,
    reads_in_place,
)
from includemap.vfs.containers import Memo
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.paths import join, name_of, slashed
from includemap.vfs.programs import Output, ProgramError, run_in_folder

_MESSAGE = re.compile(r"(?m)^(?! )(.+?):(\d+):(?:\d+:)? +(?:(?:fatal )?(error|warning|note): )?(.*)")
_INSTANTIATION = re.compile(
    r"required (?:from|by)|requested here|first required here|expan(?:sion of|ded from)"
)

# Messages in English, and one value of __DATE__ and __TIME__.
_ENVIRONMENT = MappingProxyType({"LC_ALL": "C", "LANGUAGE": "C", "SOURCE_DATE_EPOCH": "0"})
_OUTPUT_BYTES = 1024 * MEGABYTE
_DEPENDENCY = re.compile(r"(?:\\ |[^\s])+")
_OUT_OF_RESOURCES = re.compile(
    r"(?im)^(?! ).*?\b(no space left on device|disk quota exceeded|file too large|input/output error|out of memory"
    r"|cannot allocate memory|memory exhausted|too many open files|killed signal)"
)
_TEMPORARY = re.compile(r"\bD\.\d+")  # GCC numbers these by all that it has read


class CompilerMessage(NamedTuple):
    message: str
    file: str = ""  # empty if the compiler named no place
    line: int = 0
    context: tuple[str, ...] = ()  # the files whose templates or macros led there, innermost first

    @property
    def identity(self) -> tuple[str, str]:
        """Without its line, which may have shifted."""
        return self.file, _TEMPORARY.sub("", self.message)


def messages_in(output: str, directory: str, severity: str) -> list[CompilerMessage]:
    """`severity` is `error` or `warning`. GCC tells what led to one before it, and Clang after it."""
    found: list[CompilerMessage] = []
    before: list[str] = []
    is_open = False
    for path, line, kind, message in _MESSAGE.findall(output):
        if path.startswith("In file included from"):
            continue
        file = DISK.real_path(join(directory, path.replace("\\", "/")))
        if kind in ("error", "warning"):
            is_open = kind == severity
            found += [CompilerMessage(message.strip(), file, int(line), tuple(before))] if is_open else []
            before = []
        elif _INSTANTIATION.search(message) and not kind:
            before.append(file)
        elif _INSTANTIATION.search(message) and is_open:
            found[-1] = found[-1]._replace(context=(*found[-1].context, file))
    return found


def errors_in(output: str, directory: str, status: int) -> list[CompilerMessage]:
    """Of a compiler that failed, and so at least one."""
    lines = output.strip().splitlines() or [f"the compiler ended with status {status}"]
    return messages_in(output, directory, "error") or [
        CompilerMessage(next((line for line in lines if "error" in line), lines[-1]))
    ]


def run_compiler(words: list[str], directory: str, halt: Halt) -> Output:
    """Raises ProgramError."""
    return run_in_folder(words, directory, {**os.environ, **_ENVIRONMENT}, halt.is_due)


def check_resources(program: str, output: str) -> None:
    """A failure that is the machine's is no verdict. Raises CannotRunError."""
    if shortage := _OUT_OF_RESOURCES.search(output):
        raise CannotRunError(f"{program} could not finish: {shortage[1].lower()}")


class Verdict(NamedTuple):
    errors: tuple[CompilerMessage, ...] = ()
    warnings: tuple[CompilerMessage, ...] = ()
    code: MachineCode = MachineCode()

    @property
    def error(self) -> CompilerMessage | None:
        return self.errors[0] if self.errors else None


class Result(NamedTuple):
    check: Check
    preprocessed: UnitFiles
    verdict: Verdict


Verdicts = MutableMapping[bytes, Verdict]  # by a digest of the command and of all that it reads


class CompilerPool:
    def __init__(
        self, reader: BuildReader, copy: PrivateCopy, verdicts: Verdicts, jobs: int, halt: Halt
    ) -> None:
        self.copy = copy
        self.runs = 0
        self._reader = reader
        self._verdicts = verdicts
        self._passing: Verdicts = {}  # failures that may be the machine's, which a later run tries again
        self._jobs = jobs
        self._halt = halt
        self._digests: Memo[bytes] = Memo(self._digest)
        self._real: Memo[str] = Memo(DISK.real_path)

    def run(self, checks: Iterable[Check], draft: Draft) -> Generator[Result, None, None]:
        """Gives results as they come. Close it before the next call. Raises HaltedError."""
        self._reader.show(draft)
        self.copy.show(draft)
        drafted = {path: _hash(text) for path, text in draft.items()}
        running: dict[Future[Verdict], tuple[Check, UnitFiles]] = {}

        def finished() -> Generator[Result, None, None]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield Result(*running.pop(future), future.result())

        with ThreadPoolExecutor(self._jobs) as threads:
            for check in checks:
                self._halt.check()
                stub = _stub(check.header) if check.header else None
                preprocessed = self._reader.read(check.command, stub)
                words = compile_arguments(check, self._reader, self.copy)
                key = self._key(check, words, preprocessed, drafted)
                if known := self._verdicts.get(key) or self._passing.get(key):
                    yield Result(check, preprocessed, known)
                    continue
                source = check.file if self._is_in_place(check) else self.copy.path_of(check.file)
                self.copy.catch_up()
                if len(running) == self._jobs:
                    yield from finished()
                self.runs += 1
                running[threads.submit(self._compile, check, words, source, key)] = check, preprocessed
            while running:
                yield from finished()

    def dependencies(self, commands: Iterable[CompileCommand]) -> dict[CompileCommand, set[str]]:
        """The files that each unit reads, by its own compiler."""

        def listed(command: CompileCommand, words: list[str]) -> set[str]:
            self._halt.check()
            with suppress(ProgramError):
                return set(self._paths(self._run(words, command.directory).out, command.directory))
            return set()

        words = {command: dependency_arguments(command, self._reader) for command in commands}
        with ThreadPoolExecutor(self._jobs) as threads:
            return dict(zip(words, threads.map(listed, words, words.values()), strict=True))

    def _is_in_place(self, check: Check) -> bool:
        return reads_in_place(check.command, self._reader.toolchains.of(check.command))

    def _key(
        self, check: Check, words: list[str], preprocessed: UnitFiles, drafted: dict[str, bytes]
    ) -> bytes:
        command = check.command
        compiler = self._reader.toolchains.of(command).invocation
        digest = hashlib.blake2b(as_bytes(self.copy.as_original(" ".join(words))), digest_size=16)
        digest.update(repr((command.directory, check.file, compiler)).encode())
        for path in preprocessed.sizes:
            if not (check.header and path == command.unit):
                digest.update(as_bytes(path) + (drafted.get(path) or self._digests[path]))
        return digest.digest()

    def _digest(self, path: str) -> bytes:
        is_system = self._reader.is_system(path)
        return _hash(repr(self._reader.source.stamp(path)) if is_system else self._reader.texts[path])

    def _compile(self, check: Check, words: list[str], source: str, key: bytes) -> Verdict:
        name = name_of(check.command.unit)  # a header's stub is named so, to be in the unit's language
        with self.copy.scratch({name: _stub(source)} if check.header else {}) as scratch:
            verdict = self._verdict(check, words, f"{scratch}/{name}" if check.header else source, scratch)
        if verdict.error and (not verdict.error.file or "internal compiler error" in verdict.error.message):
            self._halt.check()
            self._passing[key] = verdict
        else:
            self._verdicts[key] = verdict
        return verdict

    def _verdict(self, check: Check, words: list[str], source: str, scratch: str) -> Verdict:
        directory, result, dependencies = check.command.directory, f"{scratch}/out.s", f"{scratch}/out.d"
        is_in_place = self._is_in_place(check)
        modules = [f"-fmodules-cache-path={scratch}/modules"] if is_in_place and "-fmodules" in words else []
        try:
            status, _, printed = self._run(
                [*words, *modules, "-MD", "-MF", dependencies, "-o", result, source], directory
            )
            output = self.copy.as_original(printed)
            if status:
                check_resources(words[0], output)
                return Verdict(tuple(errors_in(output, directory, status)))
            if not is_in_place and (stray := self._stray(read_output(dependencies), directory)):
                return _failed(f"its flags make it read {stray} itself, in place of an edited copy")
            made = "" if check.header else self.copy.as_original(read_output(result))
        except ProgramError as error:
            return _failed(f"{words[0]} {error}")
        except UnreadableError as error:
            return _failed(f"the output of {words[0]} was not read: {error}")
        if language_of(check.command) is Language.ASSEMBLY:
            code = MachineCode({name_of(source): _hash(" ".join(made.split()))})
        else:
            code = machine_code(made)
        return Verdict((), tuple(messages_in(output, directory, "warning")), code)

    def _run(self, words: list[str], directory: str) -> Output:
        return run_compiler(words, directory, self._halt)

    def _stray(self, dependencies: str, directory: str) -> str | None:
        """An original that the compiler read in place of its copy, which would prove nothing."""
        return next(filter(self.copy.files.__contains__, self._paths(dependencies, directory)), None)

    def _paths(self, dependencies: str, directory: str) -> Iterator[str]:
        """Those in a rule for Make, but for the copy's."""
        names = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in _DEPENDENCY.findall(dependencies))
        return (self._real[join(directory, slashed(name))] for name in names if self.copy.folder not in name)


def _failed(message: str) -> Verdict:
    return Verdict((CompilerMessage(message),))


def _stub(header: str) -> str:
    return f'#include "{header}"\nextern int includemap_unit;\n'  # C forbids an empty unit


def read_output(path: str) -> str:
    return DISK.data(path, _OUTPUT_BYTES).decode(errors="surrogateescape")


def _hash(text: str) -> bytes:
    return hashlib.blake2b(as_bytes(text), digest_size=16).digest()

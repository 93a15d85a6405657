"""The headers that do not compile alone."""

from collections.abc import Iterator
from typing import NamedTuple

from includemap.build.command import CompileCommand, Language, language_of
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.refactor.job import Job, LoadedBuild, load_build
from includemap.refactor.verifier.compiler_pool import CompilerMessage
from includemap.refactor.verifier.private_copy import Check
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_body_of, stem
from includemap.vfs.messages import count, some
from includemap.vfs.paths import shared_depth


class StandaloneOutcome(NamedTuple):
    tried: int
    failures: dict[str, CompilerMessage]  # by header
    caveats: list[str]


def standalone(job: Job) -> StandaloneOutcome:
    """Each header is compiled with the flags of a unit that reads it. Raises CannotRunError and HaltedError."""
    index = job.index
    headers = [file for file in sorted(index.scans) if job.covers(file) and _should_stand_alone(job, file)]
    with load_build(job) as build:
        checks = [check for header in headers for check in _checks(job, build, header)]
        failures = {}
        for done, (check, _, verdict) in enumerate(build.pool.run(checks, {}), 1):
            job.progress("Compiling headers", done, len(checks))
            if verdict.error:
                failures[check.header] = verdict.error
    tried = {check.header for check in checks}
    others = [index.label(header) for header in headers if header not in tried]
    caveat = f"{count(len(others), 'header')} not tried, as only other builds read them ({some(others)})"
    return StandaloneOutcome(
        len(tried), dict(sorted(failures.items())), [*build.caveats, caveat] if others else build.caveats
    )


def _should_stand_alone(job: Job, file: str) -> bool:
    """Not the bodies that a header includes, unless they are asked for by name."""
    index = job.index
    if file in job.paths:
        return extension(file) not in ("c", "cc", "cpp", "cxx")
    if extension(file) not in HEADER_EXTENSIONS or not index.root_of(file) or not is_maintained(index, file):
        return False
    return not any(is_body_of(file, includer) for includer in index.graph.edges.backward.get(file, ()))


def _checks(job: Job, build: LoadedBuild, header: str) -> Iterator[Check]:
    """One for each language that reads it. A header that nothing at all includes borrows the nearest unit's flags."""
    commands = [one for one in build.unit_files if language_of(one) is not Language.ASSEMBLY]
    readers = [one for one in commands if header in build.unit_files[one].sizes]
    if not readers and (header in job.paths or _is_for_this_build(job.index, header)):
        readers = sorted(commands, key=lambda one: _distance(one, header))[:1]
    by_language = {
        language_of(one): one for one in sorted(readers, key=lambda one: _distance(one, header))[::-1]
    }
    yield from (Check(command, header) for command in by_language.values())


def _is_for_this_build(index: Index, header: str) -> bool:
    """No unit reads a library's umbrella header, but one that only Windows code includes would fail here."""
    above = index.graph.dependents([header])
    hops = (
        index.hop(includer, file) for file in above for includer in index.graph.edges.backward.get(file, ())
    )
    if any(extension(file) not in HEADER_EXTENSIONS for file in above) or any(
        hop and hop.condition for hop in hops
    ):
        return False
    return all(
        one.targets or one.condition or not one.directive or not one.directive.request.quoted
        for one in index.inclusions(header)
    )


def _distance(command: CompileCommand, header: str) -> tuple[bool, int]:
    return stem(command.unit) != stem(header), -shared_depth(command.unit, header)

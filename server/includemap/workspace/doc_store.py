"""Finds a root's doc sets and reads them, again only when one of their files has changed."""

import os
from collections.abc import Iterator, Sequence

from includemap.base.disk import real_path
from includemap.base.file_source import UnreadableError
from includemap.base.paths import folder_of, is_under
from includemap.base.problems import Problem
from includemap.config.root import Root
from includemap.doxygen.doc_set import DocSet
from includemap.doxygen.doxyfile import is_doxyfile, output_folders, read_doxyfile
from includemap.doxygen.outputs import Output, find_outputs, output_of_file
from includemap.doxygen.records import Reading
from includemap.doxygen.set_reader import Job, read_job, read_output
from includemap.workspace import cache
from includemap.workspace.cache import Stamp, stamp_of
from includemap.workspace.crawl import Listing, crawl
from includemap.workspace.scan_store import Progress
from includemap.workspace.workers import Workers


def named_outputs(paths: Sequence[str], problems: list[Problem]) -> list[Output]:
    """The doc sets at paths that the user gave. Single files from one folder make one set."""
    folders: dict[str, list[str]] = {}
    singles: dict[str, Output] = {}
    for path in paths:
        if os.path.isdir(path):
            listing = crawl(path)
            folders |= listing.folders
            problems += listing.problems
        elif os.path.exists(path):
            output = output_of_file(path)
            if (first := singles.setdefault(folder_of(path), output)) is not output:
                first.add(next(iter(output.files)), path)
        else:
            problems.append(Problem(path, "no such docs folder or file", serious=True))
    return [*find_outputs(folders), *singles.values()]


def discovered_outputs(root: Root, listing: Listing, problems: list[Problem]) -> list[Output]:
    named = [root.absolute(path) for path in root.settings.docs]
    named += filter(os.path.isdir, _doxyfile_folders(root, listing))
    outside = [
        path for path in dict.fromkeys(named) if not (is_under(path, root.path) and os.path.isdir(path))
    ]
    outputs = [*find_outputs(listing.folders), *named_outputs(outside, problems)]
    return [
        output for output in outputs if not root.settings.exclude.matches(f"{root.relative(output.folder)}/")
    ]


def _doxyfile_folders(root: Root, listing: Listing) -> Iterator[str]:
    for folder, names in listing.folders.items():
        if "oxy" not in "".join(names).lower():
            continue
        for name in filter(is_doxyfile, names):
            try:
                outputs = output_folders(read_doxyfile(f"{folder}/{name}"))
            except UnreadableError:
                continue
            # Doxygen is run from the Doxyfile's folder as often as from the root.
            yield from (
                real_path(os.path.join(base, path)) for base in (folder, root.path) for path in outputs
            )


class DocStore:
    def __init__(self) -> None:
        self._sets: dict[str, tuple[dict[str, Stamp | None], DocSet]] = {}
        self._unsaved: set[str] = set()

    def get(self, output: Output, workers: Workers, progress: Progress) -> DocSet:
        name = f"docs in {output.folder}"
        stamps = {path: stamp_of(path) for path in output.paths()}
        trusted = None not in stamps.values()
        known = self._sets.get(name) or cache.load(name)
        if not known or not trusted or known[0] != stamps:

            def run(jobs: Sequence[Job]) -> Iterator[Reading]:
                for done, reading in enumerate(workers.map(read_job, jobs)):
                    if done % 200 == 0:
                        progress("Reading Doxygen output", done, len(jobs))
                    yield reading

            known = (stamps, read_output(output, run))
            if trusted:
                self._unsaved.add(name)
        self._sets[name] = known
        return known[1]

    def save(self) -> None:
        while self._unsaved:
            name = self._unsaved.pop()
            cache.store(name, self._sets[name])

"""Reads a workspace's settings, file names, databases and docs into a Survey."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from includemap.base.file_kinds import is_source
from includemap.base.file_source import FileSource
from includemap.base.git import distrust
from includemap.base.paths import is_under, name_of
from includemap.base.problems import Problem
from includemap.base.progress import Progress
from includemap.base.record import Answers, Record
from includemap.base.wording import count
from includemap.config.root import Root
from includemap.config.settings import SETTINGS_NAME, Settings, read_settings
from includemap.config.toml_table import SettingsError
from includemap.doxygen.doc_set import DocSet
from includemap.doxygen.outputs import Output
from includemap.doxygen.records import Reading
from includemap.doxygen.set_reader import Job, read_job, read_output
from includemap.index.inputs import Scope, Survey
from includemap.index.linker import ScanOnDisk
from includemap.index.origins import is_documented
from includemap.resolve.builds import Builds
from includemap.resolve.file_table import FileTable
from includemap.resolve.finder import Finder
from includemap.resolve.search_rules import SearchRules
from includemap.scan.directives import Request
from includemap.workspace.bare_headers import bare_headers
from includemap.workspace.crawl import Folder, Tree, crawl, ignored_in
from includemap.workspace.databases import choose_databases
from includemap.workspace.doc_sets import load_documentation
from includemap.workspace.memos import Memos, Stored
from includemap.workspace.options import Options
from includemap.workspace.own_name import own_name
from includemap.workspace.ownership_files import read_ownership
from includemap.workspace.workers import Workers


@dataclass(frozen=True)
class Surveyed:
    """A survey, all that it rests on, and the parts of it that the next one can use again."""

    survey: Survey = field(default_factory=Survey)
    asked_for: tuple[tuple[str, ...], Options] | None = None  # the roots and the options
    answers: Answers = field(default_factory=dict)
    folders: Mapping[str, Folder] = field(default_factory=dict)
    memos: Stored = field(default_factory=dict)


def root_paths(source: FileSource, roots: Sequence[str]) -> list[str]:
    """Their real paths, innermost first. All loading starts here, so this also keeps a `git` in them from running."""
    paths = sorted(set(map(source.real_path, roots)), key=lambda path: (-len(path), path))
    distrust(paths)
    return paths


class Surveyor:
    """For one survey. `disk` is what worker processes read, and `record` is asked for all else."""

    def __init__(
        self, disk: FileSource, record: Record, last: Surveyed, workers: Workers, progress: Progress
    ) -> None:
        self._disk = disk
        self._source = Record(record)
        self._last = last
        self._workers = workers
        self._progress = progress
        self.memos = Memos(last.memos)

    def survey(
        self,
        paths: tuple[str, ...],
        options: Options,
        good_settings: Mapping[str, Settings],
        before_docs: Callable[[Survey], ScanOnDisk],
    ) -> Surveyed:
        """`before_docs` gets what is known ahead of the docs, and gives a way to scan the sources."""
        source, pairs = self._source, self._crawled(paths, options, good_settings)
        survey = self._without_docs(pairs, options)
        scan_of = before_docs(survey)

        def requests_of(file: str) -> list[Request]:
            source.stamp(file)  # the survey now rests on this file's text
            return scan_of(file).requests()

        def spelled(file: str) -> set[str]:
            return {name_of(request.spelling) for request in requests_of(file)}

        finder = Finder(survey.table, source)
        names = {tree.root: own_name(tree, survey.kept, finder, requests_of) for _, tree in pairs}
        docs, problems = load_documentation(source, pairs, survey, options, self._doc_set, spelled)
        alone = options.scope is Scope.DOCS
        documented = [file for file in docs.files if alone or (is_documented(file) and file not in docs.lost)]
        survey = replace(
            survey,
            whole=True,
            kept=survey.kept.union(documented) if documented else survey.kept,
            rules=replace(
                survey.rules, docs=docs.links(), own_names={root: one for root, one in names.items() if one}
            ),
            docs=docs,
            problems=(*problems, *survey.problems),
        )
        folders = {path: folder for _, tree in pairs for path, folder in tree.folders.items()}
        return Surveyed(survey, (paths, options), source.answers, folders, self.memos.stored)

    def glance(self, paths: tuple[str, ...], options: Options) -> Survey:
        return replace(
            self._without_docs(self._crawled(paths, options, {}, False), options), kept=frozenset()
        )

    def _crawled(
        self,
        paths: tuple[str, ...],
        options: Options,
        good_settings: Mapping[str, Settings],
        will_scan: bool = True,
    ) -> list[tuple[Root, Tree]]:
        source, known = self._source, self._last.folders
        real = root_paths(source, paths)
        on_large = self._workers.prepare if will_scan and not known else (lambda: None)
        return [
            (
                _root(source, path, good_settings, options.viewpoint),
                crawl(source, path, known, real, on_large),
            )
            for path in real
        ]

    def _without_docs(self, pairs: Sequence[tuple[Root, Tree]], options: Options) -> Survey:
        source, scope = self._source, options.scope
        problems = [problem for _, tree in pairs for problem in tree.problems]
        table = self._table(pairs, problems)
        databases, others = (
            ((), ()) if scope is Scope.DOCS else choose_databases(source, self.memos, pairs, options)
        )
        builds = Builds.of(databases)
        include_paths = {
            root.path: tuple(root.absolute(source, path) for path in root.settings.include_paths)
            for root, _ in pairs
            if root.settings.include_paths
        }
        ownership = read_ownership(source, [tree for _, tree in pairs])
        for root, _ in pairs:
            if absent := sum(
                is_source(file) and is_under(file, root.path) for file in ownership.sparse_files
            ):
                message = f"this sparse checkout leaves out {count(absent, 'source')}, whose includes only docs can show"
                problems.append(Problem(root.path, message))
        finder = Finder(table, source)
        units = filter(None, map(finder.find, builds.units))
        return Survey(
            roots=tuple(root for root, _ in pairs),
            scope=scope,
            table=table,
            kept=frozenset(() if scope is Scope.DOCS else _own_sources(source, pairs, table).union(units)),
            rules=SearchRules(builds, include_paths),
            databases=databases,
            other_databases=others,
            ownership=ownership,
            unmade_folders=frozenset(one for one in builds.folders if not source.is_folder(one)),
            problems=(*problems, *(problem for one in databases for problem in one.problems)),
        )

    def _table(self, pairs: Sequence[tuple[Root, Tree]], problems: list[Problem]) -> FileTable:
        ignored: set[str] = set()
        for root, tree in pairs:
            ignored |= ignored_in(self._source, tree, problems)
            if exclude := root.settings.exclude:
                sources = (
                    f"{path}/{name}" for path, folder in tree.folders.items() for name in folder.sources
                )
                ignored.update(file for file in sources if exclude.matches(root.relative(file)))
        table = replace(
            self._last.survey.table,
            roots=tuple(tree.root for _, tree in pairs if tree.crawled),
            links={link: real for _, tree in pairs for link, real in tree.links.items()},
            ignored=frozenset(ignored),
        )
        return table.with_folders(
            {path: one.files for _, tree in pairs for path, one in tree.folders.items()}
        )

    def _doc_set(self, output: Output) -> DocSet:
        def read(source: Record) -> DocSet:
            def run(jobs: Sequence[Job]) -> Iterator[Reading]:
                results = self._workers.map(partial(read_job, self._disk), jobs)
                for done, (reading, stamp) in enumerate(results):
                    source.note_stamp(jobs[done].path, stamp)
                    if done % 200 == 0:
                        self._progress("Reading Doxygen output", done, len(jobs))
                    yield reading

            return read_output(source, output, run)

        return self.memos.get((output.folder, output.named_by_user, *output.paths()), self._source, read)


def _root(source: FileSource, path: str, good_settings: Mapping[str, Settings], viewpoint: str) -> Root:
    try:
        return Root(path, read_settings(source, path), viewpoint=viewpoint)
    except SettingsError as error:
        problem = Problem(f"{path}/{SETTINGS_NAME}", str(error), error.line, serious=True)
        return Root(path, good_settings.get(path, Settings()), problem, viewpoint)


def _own_sources(source: FileSource, pairs: Sequence[tuple[Root, Tree]], table: FileTable) -> set[str]:
    sources: set[str] = set()
    for root, tree in pairs:
        bare = (file for file in bare_headers(source, tree) if not table.is_ignored(file))
        sources.update(
            file
            for file in bare
            if not (root.is_vendored(file) or root.settings.exclude.matches(root.relative(file)))
        )
        for path, folder in tree.folders.items():
            if not folder.sources or table.is_ignored(path):
                continue
            files = [table.files[f"{path}/{name}"] for name in folder.sources]
            if root.settings.vendored:
                sources.update(file for file in files if not root.is_vendored(file))
            elif not root.has_vendor_name(path):
                sources.update(files)
    return sources - table.ignored

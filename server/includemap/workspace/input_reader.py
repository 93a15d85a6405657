"""Reads what an index needs before any include is resolved: settings, file names, databases, targets and docs."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from includemap.config.settings import SETTINGS_NAME, Root, Settings, read_settings
from includemap.config.toml_table import SettingsError
from includemap.cpp.scan import Form, Request
from includemap.cpp.scanner import scan_file
from includemap.doxygen.outputs import Output
from includemap.doxygen.records import DocSet, ParsedFile
from includemap.doxygen.set_reader import Job, read_job, read_output
from includemap.index.file_table import FileTable, Finder
from includemap.index.inclusion import is_documented
from includemap.index.inputs import Options, Scope, WorkspaceInputs
from includemap.index.linker import ScanOnDisk
from includemap.index.resolution import Builds, SearchRules
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import FileSource, Kind
from includemap.vfs.git import distrust
from includemap.vfs.messages import Problem, Progress, count
from includemap.vfs.paths import ancestors, is_under, name_of
from includemap.vfs.record import Answers, Memos, Record, Stored
from includemap.vfs.workers import Workers
from includemap.workspace.crawl import Folder, Tree, crawl, ignored_in, is_home_or_above
from includemap.workspace.databases import choose_databases, configured_builds
from includemap.workspace.doc_sets import load_documentation
from includemap.workspace.ownership import read_ownership

# The project's include prefix is guessed from a sample of the first files, since those are scanned first.
_FIRST = 400
_SAMPLE = 24
_USUAL_LAYOUT = frozenset({"include", "src"})
_IN_AN_INCLUDE_FOLDER = re.compile(r"(?i)/(?:includes?|inc)(?:/|$)")


def _project_prefix(
    tree: Tree, sources: Iterable[str], finder: Finder, requests_of: Callable[[str], list[Request]]
) -> str:
    """`lib`, if the root's `a.h` and `util/b.h` are spelled `lib/a.h` and `lib/util/b.h`. Else empty."""
    top = tree.folders.get(tree.root)
    if not top or (not top.sources and not _USUAL_LAYOUT.isdisjoint(top.entries.folders)):
        return ""
    inside = f"{tree.root}/"
    files = heapq.nsmallest(_FIRST, (file for file in sources if file.startswith(inside)))
    # For each first folder of an include, a score for each rest: positive if the root has such a file.
    votes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for file in files[:: len(files) // _SAMPLE + 1]:
        for request in requests_of(file):
            first, _, rest = request.spelling.partition("/")
            if rest and first not in ("", ".", "..") and not finder.fits(request.spelling):
                # One <json/json.h> may well be a library's, whatever lies in the root.
                score = 2 if request.quoted or "/" in rest else 1
                votes[first][rest] = score if inside + rest in finder.table.files else -1
    scores = {first: sum(own.values()) for first, own in sorted(votes.items())}
    return max((first for first in scores if scores[first] > 1), key=scores.__getitem__, default="")


def may_be_bare_header(root: str, folder: str, name: str) -> bool:
    """Whether a file could be a public header with no extension, such as `include/viz/Plot`."""
    return "." not in name and _IN_AN_INCLUDE_FOLDER.search(folder, len(root)) is not None


def _bare_headers(source: FileSource, tree: Tree) -> Iterator[str]:
    """A README or a Makefile may lie there too, so the text decides."""
    for path, folder in tree.folders.items():
        if len(folder.files) > len(folder.sources) and _IN_AN_INCLUDE_FOLDER.search(path, len(tree.root)):
            files = (f"{path}/{name}" for name in folder.files if "." not in name)
            yield from (file for file in files if _has_directives(source, file))


def _has_directives(source: FileSource, file: str) -> bool:
    found, _ = scan_file(source, file)
    # `# include the rules` is a comment in a Makefile.
    names_a_header = any(one.form is not Form.COMPUTED for one in found.requests())
    return bool(names_a_header or found.guard or found.once_line)


@dataclass(frozen=True)
class CachedInputs:
    """The workspace's inputs, the file system's answers behind them, and the parts that the next read can reuse."""

    workspace: WorkspaceInputs = field(default_factory=WorkspaceInputs)
    asked_for: tuple[tuple[str, ...], Options] | None = None  # the roots and the options
    answers: Answers = field(default_factory=dict)
    folders: Mapping[str, Folder] = field(default_factory=dict)
    memos: Stored = field(default_factory=dict)


def root_paths(source: FileSource, roots: Sequence[str]) -> list[str]:
    """Their real paths, innermost first. All loading starts here, so this also keeps a `git` in them from running."""
    paths = sorted(set(map(source.real_path, roots)), key=lambda path: (-len(path), path))
    distrust(paths)
    return paths


class InputReader:
    """Reads the inputs once. Worker processes use `disk`, and everything else goes through `record`."""

    def __init__(
        self, disk: FileSource, record: Record, last: CachedInputs, workers: Workers, progress: Progress
    ) -> None:
        self._disk = disk
        self._source = Record(record)
        self._last = last
        self._workers = workers
        self._progress = progress
        self.memos = Memos(last.memos)

    def read(
        self,
        paths: tuple[str, ...],
        options: Options,
        good_settings: Mapping[str, Settings],
        before_docs: Callable[[WorkspaceInputs], ScanOnDisk],
    ) -> CachedInputs:
        """`before_docs` is called before the docs are read. It starts the scan, and returns a lookup of scans."""
        source, pairs = self._source, self._crawled(paths, options, good_settings)
        workspace = self._without_docs(pairs, options)
        scan_of = before_docs(workspace)
        # Read while the workers scan, and after the open files have their partial index.
        builds = configured_builds(source, self.memos, pairs, workspace)

        def requests_of(file: str) -> list[Request]:
            source.stamp(file)  # records that the inputs depend on this file's text
            return scan_of(file).requests()

        def spelled(file: str) -> set[str]:
            return {name_of(request.spelling) for request in requests_of(file)}

        finder = Finder(workspace.table, source)
        names = {tree.root: _project_prefix(tree, workspace.kept, finder, requests_of) for _, tree in pairs}
        docs, problems = load_documentation(source, pairs, workspace, options, self._doc_set, spelled)
        alone = options.scope is Scope.DOCS
        documented = [file for file in docs.files if alone or (is_documented(file) and file not in docs.lost)]
        workspace = replace(
            workspace,
            whole=True,
            kept=workspace.kept.union(documented) if documented else workspace.kept,
            rules=replace(
                workspace.rules,
                docs=docs.links(),
                own_names={root: one for root, one in names.items() if one},
            ),
            docs=docs,
            targets=builds,
            problems=(*problems, *workspace.problems),
        )
        folders = {path: folder for _, tree in pairs for path, folder in tree.folders.items()}
        return CachedInputs(workspace, (paths, options), source.answers, folders, self.memos.stored)

    def read_without_scanning(self, paths: tuple[str, ...], options: Options) -> WorkspaceInputs:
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
        on_large = partial(self._workers.prepare, scan_file) if will_scan and not known else (lambda: None)
        return [
            (
                _root(source, path, good_settings, options.viewpoint),
                crawl(source, path, known, real, on_large),
            )
            for path in real
        ]

    def _without_docs(self, pairs: Sequence[tuple[Root, Tree]], options: Options) -> WorkspaceInputs:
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
        return WorkspaceInputs(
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
            self._last.workspace.table,
            roots=tuple(tree.root for _, tree in pairs if tree.crawled),
            links={link: real for _, tree in pairs for link, real in tree.links.items()},
            ignored=frozenset(ignored),
        )
        return table.with_folders(
            {path: one.files for _, tree in pairs for path, one in tree.folders.items()}
        )

    def _doc_set(self, output: Output) -> DocSet:
        def read(source: Record) -> DocSet:
            def run(jobs: Sequence[Job]) -> Iterator[ParsedFile]:
                results = self._workers.map(partial(read_job, self._disk), jobs)
                for done, (parsed, stamp) in enumerate(results):
                    source.note_stamp(jobs[done].path, stamp)
                    if done % 200 == 0:
                        self._progress("Reading Doxygen output", done, len(jobs))
                    yield parsed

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
        bare = (file for file in _bare_headers(source, tree) if not table.is_ignored(file))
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


def enclosing_project(source: FileSource, folder: str) -> str:
    """The nearest folder with settings, within the same repository. Else the folder itself."""
    for above in (folder, *ancestors(folder)):
        if is_home_or_above(source, above):
            break
        if source.is_file(f"{above}/{SETTINGS_NAME}"):
            # A command run inside vendored code is about that code, which the outer project would leave out.
            return folder if Root(above, Settings()).has_vendor_name(folder) else above
        if source.kind(f"{above}/.git") is not Kind.NOTHING:
            break
    return folder

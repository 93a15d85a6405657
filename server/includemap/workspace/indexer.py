"""Reads the disk into an Index, and keeps an Index up to date with it."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from includemap.base.disk import DISK, real_path
from includemap.base.file_kinds import is_source
from includemap.base.paths import name_of
from includemap.base.problems import Problem
from includemap.build.database import Database, read_database
from includemap.config.root import Root
from includemap.config.settings import SETTINGS_NAME, Settings, read_settings
from includemap.config.toml_table import SettingsError
from includemap.index.documentation import DOCUMENTED
from includemap.index.linker import relink
from includemap.index.snapshot import Evidence, Index
from includemap.resolve.builds import Builds
from includemap.resolve.file_table import FileTable
from includemap.resolve.resolver import DocLinks, Resolver
from includemap.scan.directives import Scan
from includemap.workspace import cache
from includemap.workspace.carrying import Linked, carried_over
from includemap.workspace.crawl import Listing, crawl
from includemap.workspace.doc_sets import load_documentation
from includemap.workspace.doc_store import DocStore
from includemap.workspace.options import Options
from includemap.workspace.scan_store import Progress, ScanStore
from includemap.workspace.workers import Workers


def _no_progress(what: str, done: int, total: int) -> None:
    pass


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An index is millions of objects without a cycle. Searching them for one only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


class Workspace:
    """`load`, `reread` and `save_cache` belong to one thread. `with_buffers` may run beside them."""

    def __init__(self, roots: Iterable[str], options: Options | None = None) -> None:
        self.roots = list(roots)
        self.options = options or Options()
        self._good_settings: dict[str, Settings] = {}
        self._scans = ScanStore()
        self._docs = DocStore()
        self._linked_anew = False  # since the cache was written

    def empty(self) -> Index:
        """What there is to go on before the disk has been crawled."""
        files = FileTable((), (), {})
        roots = tuple(Root(path, Settings()) for path in self._root_paths())
        return Index(roots, Resolver(files, Builds((), files), {}, DocLinks()), whole=False)

    def load(
        self,
        previous: Index | None = None,
        progress: Progress = _no_progress,
        early: Callable[[Index], None] | None = None,
    ) -> Index:
        """Reads what changed since `previous`. `early` gets an index that is ready for open files."""
        with _collector_paused(), Workers() as workers:
            progress("Finding files", 0, 0)
            paths = self._root_paths()
            roots = tuple(map(self._root, paths))
            cold = not previous and not cache.has(self._cache_name())
            listings = [crawl(path, paths, workers.prepare if cold else None) for path in paths]
            files = _file_table(roots, listings)
            databases = tuple(
                self._database(path, root)
                for root, listing in zip(roots, listings, strict=True)
                for path in root.find_databases(listing)
                if self.options.evidence is not Evidence.DOCS
            )
            builds = Builds(databases, files)
            include_paths = {
                root.path: tuple(map(root.absolute, root.settings.include_paths)) for root in roots
            }
            index = Index(roots, Resolver(files, builds, include_paths, DocLinks()), self.options.evidence)
            if early:
                early(replace(index, whole=False))
            linked = Linked.of(previous) if previous else self._restore()
            seeds = set() if index.evidence is Evidence.DOCS else _own_sources(roots, listings, files, builds)
            on_disk = self._scans.reader(frozenset(seeds), workers, progress)
            docs, problems = load_documentation(
                list(zip(roots, listings, strict=True)),
                files,
                self.options,
                read=lambda output: self._docs.get(output, workers, progress),
                spelled=lambda file: {name_of(directive.spelling) for directive in on_disk(file).directives},
            )
            problems += [problem for one in listings for problem in one.problems]
            problems += [problem for one in databases for problem in one.problems]
            seeds.update(
                file
                for file in docs.files
                if index.evidence is Evidence.DOCS or (file.startswith(DOCUMENTED) and file not in docs.lost)
            )
            index = replace(
                index,
                resolver=Resolver(files, builds, include_paths, docs.links()),
                docs=docs,
                databases=databases,
                reading_problems=tuple(problems),
                seeds=frozenset(seeds),
                buffers=previous.buffers if previous else {},
            )
            if linked and linked.suits(index):
                return carried_over(linked, index, on_disk)
            self._linked_anew = True
            return relink(index, seeds | index.buffers.keys(), on_disk)

    def reread(self, index: Index, files: Collection[str]) -> Index:
        """For indexed files whose text changed on disk, where none came or went."""
        if any(one.why or not all(file.exact for file in one.docs.files.values()) for one in index.docs.sets):
            return self.load(index)  # The sources have a say in which docs are used, and for which files.
        return relink(index, files, self._scans.get)

    def with_buffers(self, index: Index, buffers: Mapping[str, Scan]) -> Index:
        changed = [
            file
            for file in index.buffers.keys() | buffers.keys()
            if index.buffers.get(file) != buffers.get(file)
        ]
        return relink(replace(index, buffers=dict(buffers)), changed, self._scans.get) if changed else index

    def save_cache(self, index: Index) -> None:
        """Writes the cache, unless taking in the few changed files again would be cheaper."""
        self._docs.save()
        if index.evidence is not Evidence.DOCS and (self._linked_anew or self._scans.much_changed):
            self._linked_anew = False
            cache.store(self._cache_name(), (self._scans.export(index.scans.keys()), Linked.of(index)))

    def _restore(self) -> Linked | None:
        scans, linked = cache.load(self._cache_name()) or ({}, None)
        self._scans.restore(scans)
        return linked

    def _cache_name(self) -> str:
        return "\n".join(["sources of", *self._root_paths()])

    def _root_paths(self) -> list[str]:
        return sorted(set(map(real_path, self.roots)), key=lambda path: (-len(path), path))

    def _root(self, path: str) -> Root:
        try:
            self._good_settings[path] = read_settings(path)
        except SettingsError as error:
            problem = Problem(f"{path}/{SETTINGS_NAME}", str(error), error.line, serious=True)
            return Root(path, self._good_settings.get(path, Settings()), problem)
        return Root(path, self._good_settings[path])

    def _database(self, path: str, root: Root) -> Database:
        return read_database(DISK, path, root.path)


def _file_table(roots: Sequence[Root], listings: Sequence[Listing]) -> FileTable:
    paths: list[str] = []
    links: dict[str, str] = {}
    ignored: set[str] = set()
    for root, listing in zip(roots, listings, strict=True):
        own = [f"{folder}/{name}" for folder, names in listing.folders.items() for name in names]
        paths += own
        links |= listing.links
        ignored |= listing.ignored
        if root.settings.exclude:
            ignored.update(
                path for path in own if is_source(path) and root.settings.exclude.matches(root.relative(path))
            )
    return FileTable(
        [listing.root for listing in listings if listing.crawled], paths, links, frozenset(ignored)
    )


def _own_sources(
    roots: Sequence[Root], listings: Sequence[Listing], files: FileTable, builds: Builds
) -> set[str]:
    sources: set[str] = set()
    for root, listing in zip(roots, listings, strict=True):
        for folder, names in listing.folders.items():
            if files.is_ignored(folder):
                continue
            paths = [files.files[f"{folder}/{name}"] for name in names if is_source(name)]
            if root.settings.vendored:
                sources.update(path for path in paths if not root.is_vendored(path))
            elif paths and not root.has_vendor_name(folder):
                sources.update(paths)
    return (sources - files.ignored) | {file for unit in builds.units if (file := files.find(unit))}

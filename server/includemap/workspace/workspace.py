"""Reads the disk into an Index, and keeps an Index up to date with it."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from includemap.doxygen.placement import place
from includemap.file_kinds import is_source
from includemap.paths import ancestors, is_under, name_of, real_path
from includemap.problems import Problem
from includemap.sources.builds import Builds
from includemap.sources.compile_commands import Database, read_database
from includemap.sources.directives import Scan
from includemap.sources.file_table import FileTable
from includemap.sources.resolver import DocLinks, Resolver
from includemap.workspace.cache import Stamp, stamp_of
from includemap.workspace.doc_store import DocStore, discovered_outputs, named_outputs
from includemap.workspace.documentation import DOCUMENTED, Documentation, join_sets
from includemap.workspace.index import Evidence, Index
from includemap.workspace.linking import relink
from includemap.workspace.listing import Listing, crawl
from includemap.workspace.releases import PlacedSet, choose_releases
from includemap.workspace.root import Root
from includemap.workspace.scan_store import Progress, ScanStore
from includemap.workspace.settings import SETTINGS_NAME, Settings, read_settings
from includemap.workspace.toml_table import SettingsError
from includemap.workspace.workers import Workers


@dataclass(frozen=True)
class Options:
    """What the command line or the editor decides, over the settings."""

    evidence: Evidence = Evidence.ALL
    docs: tuple[str, ...] = ()  # replaces discovery
    doc_sets: tuple[str, ...] = ()  # the releases that the user chose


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
        self._databases: dict[str, tuple[list[Stamp | None], Database]] = {}
        self._scans = ScanStore("\n".join(sorted(map(real_path, self.roots))))
        self._docs = DocStore()
        self._restored = False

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
            listings = [crawl(path, paths) for path in paths]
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
            if not self._restored:
                self._scans.restore()
                self._restored = True
            if early:
                early(replace(index, whole=False))
            seeds = set() if index.evidence is Evidence.DOCS else _own_sources(roots, listings, files, builds)
            scans = self._scans.get_all(seeds, workers, progress)
            problems = [problem for listing in listings for problem in listing.problems]
            problems += [problem for database in databases for problem in database.problems]
            docs = self._documentation(roots, listings, files, workers, progress, problems)
            seeds.update(
                file
                for file in docs.files
                if index.evidence is Evidence.DOCS or (file.startswith(DOCUMENTED) and file not in docs.lost)
            )
            progress("Resolving includes", 0, 0)
            index = replace(
                index,
                resolver=Resolver(files, builds, include_paths, docs.links()),
                docs=docs,
                databases=databases,
                reading_problems=tuple(problems),
                seeds=frozenset(seeds),
                buffers=previous.buffers if previous else {},
            )

            def on_disk(file: str) -> Scan:
                return scans[file] if file in scans else self._scans.get(file)

            if previous and _resolves_alike(previous, index):
                return _carried_over(previous, index, on_disk)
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
        if index.evidence is not Evidence.DOCS:
            self._scans.save(index.scans.keys())
        self._docs.save()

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
        stamps, database = self._databases.get(path, ([None], Database(path)))
        stamp = stamp_of(path)
        if None in stamps or database.problems or stamps != [stamp, *map(stamp_of, database.response_files)]:
            database = read_database(path, root.path)
            self._databases[path] = ([stamp, *map(stamp_of, database.response_files)], database)
        return database

    def _documentation(
        self,
        roots: Sequence[Root],
        listings: Sequence[Listing],
        files: FileTable,
        workers: Workers,
        progress: Progress,
        problems: list[Problem],
    ) -> Documentation:
        if self.options.evidence is Evidence.SOURCES:
            return Documentation()

        def spelled(file: str) -> set[str]:
            return {name_of(directive.spelling) for directive in self._scans.get(file).directives}

        sets: dict[str, PlacedSet] = {}
        for root, listing in zip(roots, listings, strict=True):
            named = [real_path(path) for path in self.options.docs]
            for output in (
                named_outputs(named, problems) if named else discovered_outputs(root, listing, problems)
            ):
                if output.folder in sets:
                    continue
                docs = self._docs.get(output, workers, progress)
                problems += docs.problems
                placement = place(docs, root.path, _namesakes(files, root.path), spelled)
                if not placement.matched and len(roots) > 1:
                    placement = place(docs, root.path, _namesakes(files, ""), spelled)
                # A tag file that fits nothing here is some library's, kept for links to its docs.
                foreign = not named and set(docs.forms) == {"tag file"} and not placement.matched
                if docs.files and not (foreign and any(map(is_source, files.files))):
                    sets[output.folder] = PlacedSet(docs, placement, root.path)
        chosen = [real_path(folder) for folder in self.options.doc_sets]
        chosen = chosen or [root.absolute(root.settings.doc_set) for root in roots if root.settings.doc_set]
        problems += [
            Problem(folder, "the chosen doc set is not there, so the best one is used", serious=True)
            for folder in chosen
            if not any(is_under(found, folder) for found in sets)
        ]
        choose_releases(list(sets.values()), chosen, spelled)
        return join_sets(sets.values(), beside_sources=self.options.evidence is Evidence.ALL)


def _namesakes(files: FileTable, folder: str) -> Callable[[str], list[str]]:
    def named(name: str) -> list[str]:
        found = [path for path in files.named(name) if path in files.files and path.startswith(folder)]
        return [path for path in found if not files.is_ignored(path)] or found

    return named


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
            if files.ignored and (folder in files.ignored or not files.ignored.isdisjoint(ancestors(folder))):
                continue
            paths = [files.files[f"{folder}/{name}"] for name in names if is_source(name)]
            if root.settings.vendored:
                sources.update(path for path in paths if not root.is_vendored(path))
            elif paths and not root.has_vendor_name(folder):
                sources.update(paths)
    return (sources - files.ignored) | {file for unit in builds.units if (file := files.find(unit))}


def _resolves_alike(old: Index, new: Index) -> bool:
    """Whether only a file's coming or going can make the two resolve a directive differently."""

    def inputs(index: Index) -> tuple[object, ...]:
        files = index.resolver.files
        include_paths = [(root.path, root.settings.include_paths) for root in index.roots]
        return (
            index.whole,
            include_paths,
            files.roots,
            files.links,
            files.ignored,
            index.databases,
            index.docs,
        )

    return inputs(old) == inputs(new)


def _carried_over(old: Index, new: Index, on_disk: Callable[[str], Scan]) -> Index:
    files = new.resolver.files
    came_or_went = old.resolver.files.files.keys() ^ files.files.keys()
    came_or_went |= {file for file in old.scans if file not in files.files and not files.find(file)}
    changed = came_or_went | (old.seeds ^ new.seeds)
    changed.update(
        file for file, scan in old.scans.items() if file not in old.buffers and on_disk(file) != scan
    )
    unresolved = {file for file in old.scans if file not in files.files}
    if came_or_went:
        names = {name_of(file).lower() for file in came_or_went}
        names.update(name_of(link).lower() for link, real in files.links.items() if real in came_or_went)
        spellings = {directive.spelling for scan in old.scans.values() for directive in scan.directives}
        affected = {text for text in spellings if name_of(text.replace("\\", "/")).lower() in names}
        for file, scan in old.scans.items():
            if any(one.spelling in affected for one in scan.directives) or new.resolver.builds.forced(file):
                unresolved.add(file)
    carried = ("on_demand", "scans", "resolutions", "builds", "flows", "guards", "graph")
    return relink(
        replace(new, **{name: getattr(old, name) for name in carried}), changed, on_disk, unresolved
    )

"""Which compilation databases and build folders a workspace uses."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from includemap.build.database import DATABASE_NAME, FLAGS_NAME, Database, read_database
from includemap.build.target_reader import CMAKE_CACHE, is_build_folder, read_targets
from includemap.build.targets import BuildTargets
from includemap.config.settings import Root
from includemap.index.inputs import Options, Scope, WorkspaceInputs
from includemap.vfs.file_source import FileSource
from includemap.vfs.messages import Problem
from includemap.vfs.paths import ancestors, folder_of, is_under, name_of
from includemap.vfs.record import Memos
from includemap.workspace.crawl import Tree

_BUILD_FOLDER_PREFIXES = ("build", "_build", "out", "cmake-build")
_BUILD_FOLDER_NAMES = ("debug", "release", "obj", "bin")


def choose_databases(
    source: FileSource, memos: Memos, pairs: Sequence[tuple[Root, Tree]], options: Options
) -> tuple[tuple[Database, ...], tuple[str, ...]]:
    """The databases to use, and the paths of their alternatives.

    Databases of different packages are joined. One that compiles the same files as an earlier one is its alternative.
    """
    candidates: dict[str, list[str]] = {}  # by root
    for root, tree in pairs:
        named = _named(source, root, options, is_outermost=root is pairs[-1][0])
        candidates[root.path] = _found(source, root, tree) if named is None else named
    chosen = options.chosen_database and source.real_path(_file_for(source, options.chosen_database))
    elsewhere = _elsewhere(source, memos, chosen, candidates)
    used = list(elsewhere)
    others: list[str] = []
    for folder, paths in candidates.items():
        own: list[Database] = []
        for path in sorted(paths, key=lambda path: source.real_path(path) != chosen):
            read = partial(read_database, path=path, root=folder)
            if (earlier := elsewhere + own) and not path.endswith(FLAGS_NAME):
                # An alternative's commands are not worth keeping.
                units = memos.get((path, folder, "units"), source, partial(_units, read))
                if not units or any(_is_same_package(units, one.sources()) for one in earlier):
                    others.append(path)
                    continue
            own.append(memos.get((path, folder), source, read))
        used += sorted(own, key=lambda one: one.path)
    return tuple(used), tuple(others)


def configured_builds(
    source: FileSource, memos: Memos, pairs: Sequence[tuple[Root, Tree]], workspace: WorkspaceInputs
) -> tuple[BuildTargets, ...]:
    """The builds that wrote the databases in use. Without those, the first CMake build of each project."""

    def read(folders: list[str]) -> Iterator[BuildTargets]:
        for folder in dict.fromkeys(filter(None, folders)):
            if build := memos.get((folder, "targets"), source, partial(read_targets, folder=folder)):
                yield build

    if any(one.commands for one in workspace.databases) or workspace.scope is Scope.DOCS:
        return tuple(read([_build_folder(source, one) for one in workspace.databases]))
    builds: list[BuildTargets] = []
    for root, tree in pairs:
        folders = [folder for folder, names in tree.marker_files().items() if CMAKE_CACHE in names]
        # A build folder holds those of its external projects.
        outermost = [one for one in folders if not set(ancestors(one)).intersection(folders)]
        for folder in sorted(outermost, key=lambda path: (path.count("/"), path)):
            if not root.has_vendor_name(folder) and not any(
                is_under(folder, one.source_folder) for one in builds
            ):
                builds += (one for one in read([folder]) if one.targets)
    return tuple(builds)


def _build_folder(source: FileSource, database: Database) -> str:
    """People copy a database to the root, so its commands tell too. Empty if it is not CMake's or Meson's."""
    if not database.commands:
        return ""
    beside = folder_of(source.real_path(database.path))
    if is_build_folder(source, beside):
        return beside
    first = database.commands[0]
    directory = source.real_path(first.directory)
    # With Makefiles, a command runs in the folder of its target.
    above = ancestors(directory) if any("CMakeFiles" in word for word in first.arguments) else ()
    return next((one for one in (directory, *above) if is_build_folder(source, one)), "")


def _elsewhere(
    source: FileSource, memos: Memos, chosen: str, candidates: dict[str, list[str]]
) -> list[Database]:
    """The chosen database, if it is not among those found. It may lie outside the workspace."""
    found = {source.real_path(path) for paths in candidates.values() for path in paths}
    if not chosen or not candidates or chosen in found:
        return []
    if not source.is_file(chosen):
        missing = Problem(chosen, "the chosen compilation database is not there", serious=True)
        return [Database(chosen, problems=(missing,))]
    *_, outermost = candidates
    return [memos.get((chosen, outermost), source, partial(read_database, path=chosen, root=outermost))]


def _units(read: Callable[[FileSource], Database], source: FileSource) -> frozenset[str]:
    return read(source).sources()


def _is_same_package(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Two packages may both compile a few files, such as those of a test framework."""
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _named(source: FileSource, root: Root, options: Options, is_outermost: bool) -> list[str] | None:
    """The databases that the command line or the settings name. None if neither does."""
    if options.databases:
        paths = list(options.databases) if is_outermost else []
    elif root.settings.compile_commands:
        paths = [root.absolute(source, root.settings.compile_commands)]
    else:
        return None
    return [_file_for(source, path) for path in paths]


def _file_for(source: FileSource, path: str) -> str:
    return f"{path}/{DATABASE_NAME}" if source.is_folder(path) else path


def _found(source: FileSource, root: Root, tree: Tree) -> list[str]:
    """The databases under a root, the likeliest first."""
    found: dict[str, str] = {}  # by real path, since a link in the root often leads to a build's database
    projects: set[str] = set()
    for path in sorted(
        _present(source, tree), key=lambda path: (path.endswith(FLAGS_NAME), path.count("/"), path)
    ):
        builds = [
            above for above in ancestors(path) if len(above) > len(root.path) and _is_build_folder(above)
        ]
        project = folder_of(builds[-1]) if builds else folder_of(path)
        # A database hides those of the projects below it, such as test fixtures.
        is_covered = (
            project in projects if path.endswith(FLAGS_NAME) else not projects.isdisjoint(ancestors(project))
        )
        if not is_covered and not root.has_vendor_name(folder_of(path)):
            found.setdefault(source.real_path(path), path)
            projects.add(project)
    return list(found.values())


def _present(source: FileSource, tree: Tree) -> list[str]:
    names = (DATABASE_NAME, FLAGS_NAME)
    found = [
        f"{folder}/{name}" for folder, own in tree.marker_files().items() for name in names if name in own
    ]
    found += [link for link in tree.links if name_of(link) in names]
    # A build folder may be a link to another disk.
    beyond = (f"{link}/{DATABASE_NAME}" for link in tree.links if _is_build_folder(link))
    return [*found, *filter(source.is_file, beyond)]


def _is_build_folder(path: str) -> bool:
    name = name_of(path).lower()
    return name.startswith(_BUILD_FOLDER_PREFIXES) or name in _BUILD_FOLDER_NAMES

"""Which compilation databases a root uses."""

from includemap.base.file_source import FileSource
from includemap.base.paths import ancestors, folder_of, name_of
from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.config.root import Root
from includemap.workspace.crawl import Tree

_BUILD_FOLDER_PREFIXES = ("build", "_build", "out", "cmake-build")
_BUILD_FOLDER_NAMES = ("debug", "release", "obj", "bin")


def find_databases(source: FileSource, root: Root, tree: Tree) -> list[str]:
    """Every compile_flags.txt, and one compile_commands.json for each project in the root."""
    if root.settings.compile_commands:
        path = root.absolute(source, root.settings.compile_commands)
        return [f"{path}/{DATABASE_NAME}" if source.is_folder(path) else path]
    chosen: dict[str, str] = {}
    for path in sorted(
        _present(source, tree), key=lambda path: (path.endswith(FLAGS_NAME), path.count("/"), path)
    ):
        if root.has_vendor_name(folder_of(path)):
            continue
        builds = [
            above for above in ancestors(path) if len(above) > len(root.path) and _is_build_folder(above)
        ]
        project = folder_of(builds[-1]) if builds else folder_of(path)
        # A database stands for the projects below it, such as its own test fixtures.
        covering = (chosen.get(above, "") for above in ancestors(project))
        if path.endswith(FLAGS_NAME) or not any(other.endswith(DATABASE_NAME) for other in covering):
            chosen.setdefault(project, path)
    return sorted(chosen.values())


def _present(source: FileSource, tree: Tree) -> list[str]:
    names = (DATABASE_NAME, FLAGS_NAME)
    found = [f"{folder}/{name}" for folder, own in tree.landmarks().items() for name in names if name in own]
    found += [link for link in tree.links if name_of(link) in names]
    # A build folder may be a link to another disk.
    beyond = (f"{link}/{DATABASE_NAME}" for link in tree.links if _is_build_folder(link))
    return [*found, *filter(source.is_file, beyond)]


def _is_build_folder(path: str) -> bool:
    name = name_of(path).lower()
    return name.startswith(_BUILD_FOLDER_PREFIXES) or name in _BUILD_FOLDER_NAMES

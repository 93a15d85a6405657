"""Finds the user's build folder, and with it the build system to patch."""

from collections.abc import Iterator

from includemap.build.target_reader import is_build_folder, read_targets
from includemap.build.targets import BuildSystem
from includemap.refactor.job import NO_DATABASE, Job
from includemap.refactor.speedup.cmake import CMakeProject
from includemap.refactor.speedup.database_project import DatabaseProject
from includemap.refactor.speedup.meson import MesonProject
from includemap.refactor.speedup.project import Project
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.disk import DISK
from includemap.vfs.paths import ancestors, is_under

_PROJECTS: dict[BuildSystem, type[Project]] = {
    BuildSystem.CMAKE: CMakeProject,
    BuildSystem.MESON: MesonProject,
}
_TOP_FILES = {BuildSystem.CMAKE: "CMakeLists.txt", BuildSystem.MESON: "meson.build"}


def find_project(job: Job, folder: str) -> Project:
    """`folder` is for the private copy. Raises CannotRunError."""
    roots = [root.path for root in job.index.roots]
    for build in filter(None, (read_targets(DISK, one) for one in _build_folders(job))):
        for root in roots:
            if build.source_folder and is_under(build.source_folder, root):
                return _PROJECTS[build.system](job, folder, root, build.source_folder, build.folder)
    if job.commands:
        return DatabaseProject(job, folder, roots[0], roots[0], "")
    for system, name in _TOP_FILES.items():
        if DISK.is_file(f"{roots[0]}/{name}"):
            project = _PROJECTS[system](job, folder, roots[0], roots[0], "")
            project.advice.append(f"No build folder was found, so {system} was run with its default options")
            return project
    raise CannotRunError(NO_DATABASE)


def _build_folders(job: Job) -> Iterator[str]:
    """That of the compilation database, wherever the file was copied to. With none, those in the workspace."""
    if job.commands:
        directory = DISK.real_path(job.commands[0].directory)
        folders = [directory, *ancestors(directory)]
    else:
        folders = sorted(job.index.workspace.table.folders)
    return (one for one in dict.fromkeys(folders) if is_build_folder(DISK, one))

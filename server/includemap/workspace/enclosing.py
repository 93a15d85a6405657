"""The project that a folder is a part of."""

from includemap.base.file_source import FileSource, Kind
from includemap.base.paths import ancestors
from includemap.config.root import Root
from includemap.config.settings import SETTINGS_NAME, Settings
from includemap.workspace.crawl import is_home_or_above


def enclosing_project(source: FileSource, folder: str) -> str:
    """The nearest folder with settings, within the same repository. Else the folder itself."""
    for above in (folder, *ancestors(folder)):
        if is_home_or_above(source, above):
            break
        if source.is_file(f"{above}/{SETTINGS_NAME}"):
            # Whoever stands in another party's code asks about that code, which the project would leave out.
            return folder if Root(above, Settings()).has_vendor_name(folder) else above
        if source.kind(f"{above}/.git") is not Kind.NOTHING:
            break
    return folder

"""The folders outside the roots that an editor should watch for us. They follow from the record."""

from collections.abc import Sequence

from includemap.base.file_source import FileSource, Kind
from includemap.base.paths import ancestors, folder_of
from includemap.base.record import Question, Record
from includemap.workspace.crawl import is_home_or_above

_MOST_FOLDERS = 500  # each costs the editor a watcher; the rest is looked at on each save


def folders_to_watch(disk: FileSource, record: Record, roots: Sequence[str]) -> list[str]:
    """Each is to be watched without the folders below it. Shallow ones come first."""
    inside = tuple(f"{root}/" for root in roots)
    answers = {question: known.copy() for question, known in record.answers.items()}
    links = (path for path, target in answers[Question.ALIAS].items() if target)
    files = (*answers[Question.STAMP], *answers[Question.KIND], *links)
    folders = {
        folder_of(path) for path in files if not path.startswith(inside) and not path.endswith("/.git")
    }
    folders = {one for one in folders.union(answers[Question.ENTRIES]) if not f"{one}/".startswith(inside)}
    disk = Record(disk)
    # A folder that is not there yet will appear in the nearest one that is.
    present = {
        next((one for one in (folder, *ancestors(folder)) if disk.kind(one) is Kind.FOLDER), "")
        for folder in folders
    }
    watchable = (folder for folder in present if not is_home_or_above(disk, folder))
    return sorted(watchable, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]

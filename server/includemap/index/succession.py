"""Makes the next index from the last: decides what a change can affect, and links only that."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from includemap.base.paths import name_of
from includemap.index.inputs import Inputs, Named, Survey
from includemap.index.linker import Linker, ScanOnDisk
from includemap.index.snapshot import Index
from includemap.resolve.resolver import Resolver, names_in
from includemap.scan.file_scan import Scan
from includemap.workspace.changes import Difference


def can_follow(old: Survey, new: Survey) -> bool:
    """Whether two surveys differ only in ways that `next_index` follows file by file.

    Any other difference, in a field of today or a later one, makes the index anew.
    """
    same = replace(old, table=new.table, kept=new.kept)
    # Linking does not look at these.
    same = replace(same, roots=new.roots, databases=new.databases, problems=new.problems)
    same = replace(same, unmade_folders=new.unmade_folders, other_databases=new.other_databases)
    same = replace(same, ownership=new.ownership)
    return old.table.roots == new.table.roots and same == new


def next_index(
    old: Index,
    survey: Survey,
    buffers: Mapping[str, Scan],
    named: Named,
    difference: Difference,
    resolver: Resolver,
    on_disk: ScanOnDisk,
) -> Index:
    before = old.inputs
    if survey is not before.survey and not can_follow(before.survey, survey):
        linker = Linker(Index(Inputs(survey, buffers, named=named)), resolver, on_disk)
        return linker.link(changed=survey.kept | buffers.keys(), reresolved=set())
    changed = {
        file
        for file in before.buffers.keys() | buffers.keys()
        if before.buffers.get(file) != buffers.get(file)
    }
    changed |= difference.rewritten
    paths = set(difference.paths)
    if survey is not before.survey:
        changed |= survey.kept ^ before.survey.kept
        paths |= survey.table.differences(before.survey.table)
    linker = Linker(
        Index(replace(before, survey=survey, buffers=buffers, named=named), old.derived), resolver, on_disk
    )
    renamed = {
        file
        for file in before.named.keys() | named.keys()
        if before.named.get(file) != named.get(file) or not paths.isdisjoint(chain(*named[file].values()))
    }
    return linker.link(changed | paths, _spelling_one_of(old, paths) | renamed)


def _spelling_one_of(index: Index, paths: Iterable[str]) -> set[str]:
    """The files with an include that could mean, or lead through, one of the paths."""
    names = index.derived.spelled_names.intersection(name_of(path).lower() for path in paths)
    if not names:
        return set()
    resolutions = index.derived.resolutions
    requests = set().union(*resolutions.values())
    affected = {request for request in requests if not names.isdisjoint(names_in(request.spelling))}
    return {file for file, own in resolutions.items() if not affected.isdisjoint(own)}

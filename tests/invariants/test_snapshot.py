"""An index does no I/O, and gives the same answers tomorrow."""

import contextlib
import gc
import importlib
import io
import os
import pickle
import shutil
import sys
from functools import cached_property

import pytest

from includemap.checks.runner import check_workspace, fixes_for
from includemap.config.globs import Globs
from includemap.cost.wording import build_caveats
from includemap.cpp.scanner import scan
from includemap.features import includers, lenses
from includemap.features.costliest import costliest
from includemap.features.diff import diff_with_sources
from includemap.features.doctor import examine
from includemap.features.draft_rules import draft_rules
from includemap.features.edge_list import list_graph
from includemap.features.hierarchy import included_rows, includer_rows
from includemap.features.hover import hover
from includemap.features.impact import Change, impact_of
from includemap.features.neighbourhood import neighbourhood
from includemap.features.orphans import orphans_in
from includemap.features.why import reached_headers, why, why_in_build
from includemap.index.components import architecture_of
from includemap.index.snapshot import Index
from includemap.refactor.rename import plan_rename
from includemap.vfs.changes import Changes
from includemap.vfs.containers import Caching
from includemap.workspace.indexer import Indexer
from includemap.workspace.name_store import with_names
from support.changer import Changer
from support.corpora import EXAMPLE
from support.projects import database, findings, load, load_with_costs, write_files

_watching = []


def _audit(event, arguments):
    # Python reads a module the first time that it is imported.
    is_import = event == "open" and str(arguments[0]).endswith((".py", ".pyc", ".so"))
    if _watching and event in ("open", "os.scandir", "subprocess.Popen") and not is_import:
        _watching[0].append((event, arguments[0]))


sys.addaudithook(_audit)
importlib.import_module("networkx")  # the engine imports it late, which would count as an access


@contextlib.contextmanager
def disk_accesses(monkeypatch):
    """Python raises no audit event for the likes of stat."""
    accesses = []

    def noting(name, function):
        return lambda *arguments, **named: (
            accesses.append((name, *arguments)) or function(*arguments, **named)
        )

    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "readlink", "listdir", "access"):
            patch.setattr(os, name, noting(name, getattr(os, name)))
        _watching.append(accesses)
        try:
            yield accesses
        finally:
            _watching.clear()


def every_answer(index):
    files = sorted(index.graph.includes)
    found = check_workspace(index, bool)
    whole = [
        found,
        examine(index),
        list_graph(index),
        costliest(index, "build", 10),
        diff_with_sources(index),
    ]
    architecture = architecture_of(index)
    whole += [architecture.layers, architecture.tangles, draft_rules(index, architecture)]
    whole += [orphans_in(index, Globs()), build_caveats(index)]
    whole += [fixes_for(index, finding, '#include "x.h"\n' * 50) for finding in found]
    return whole + [
        [
            [hover(index, file, line) for line in range(1, 8)],
            included_rows(index, file),
            includer_rows(index, file),
            includers.dependents(index, file),
            lenses.lens(index, file),
            lenses.cost_hints(index, file, 1),
            neighbourhood(index, file, "both", 2, []),
            why(index, files[0], file),
            why_in_build(index, files[0], file),
            reached_headers(index, file, in_build_too=True),
            impact_of(index, Change({file, f"{file}.gone"}), lambda _: ""),
            plan_rename(index, {file: f"{index.roots[0].path}/moved/x.h"}),
        ]
        for file in files
    ]


@pytest.mark.parametrize("seed", range(12))
def test_checks_and_features_never_touch_the_disk(root, seed, monkeypatch):
    if seed:
        Changer(root, seed).build()
    folder = root if seed else EXAMPLE
    index = load_with_costs(folder, *map(load(folder).relative, load(folder).scans))
    with disk_accesses(monkeypatch) as accesses:
        answers = every_answer(index)
    assert len(answers) > 8
    assert accesses == []


@pytest.mark.parametrize("seed", range(4))
def test_an_index_and_its_answers_are_freed_without_the_collector(root, seed):
    """A server makes an index for each edit, and collects seldom. What it has frozen it never collects."""
    if seed:
        Changer(root, seed).build()
    folder = root if seed else EXAMPLE
    index = load_with_costs(folder, *map(load(folder).relative, load(folder).scans))
    index = with_names(index, index.scans)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        every_answer(index)
        del index
        gc.collect()
        kinds = {type(one) for one in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert {one.__name__ for one in kinds if one.__module__.startswith("includemap")} == set()


@pytest.mark.parametrize("seed", range(8))
def test_an_index_keeps_its_answers_whatever_follows(root, seed):
    changer, indexer = Changer(root, seed), Indexer([str(root)])
    first = live = indexer.load()
    expected = every_answer(pickle.loads(pickle.dumps(first)))
    for _ in range(25):
        live = indexer.apply(live, Changes({str(path) for _, path in changer.rng.choice(changer.changes)()}))
        live = indexer.with_buffers(live, {str(path): scan(text) for path, text in changer.buffers.items()})
        every_answer(live)
    shutil.rmtree(root.parent)
    assert every_answer(first) == expected


def test_a_folder_made_later_changes_only_the_next_index(root):
    write_files(root, {"m.cpp": '#include "gone.h"\n'})
    database(root, "-Igenerated", "m.cpp")
    indexer = Indexer([str(root)])
    index = indexer.load()
    (root / "generated").mkdir()
    assert findings(Index(index.inputs, index.derived)) == []
    later = indexer.apply(index, Changes({str(root / "generated")}))
    assert [one.code for one in findings(later)] == ["missing-include"]


def test_what_the_cache_is_writing_may_be_asked_meanwhile():
    """The cache is written on a thread. Pickling fails if a `cached_property` adds an attribute just then."""
    kinds = set()

    class Noting(pickle.Pickler):
        def reducer_override(self, one):
            kinds.add(type(one))
            return NotImplemented

    Noting(io.BytesIO()).dump(load(EXAMPLE))
    caching = {kind for kind in kinds if any(isinstance(one, cached_property) for one in vars(kind).values())}
    assert len(caching) > 3
    assert [
        kind for kind in caching if not issubclass(kind, Caching) and "__reduce__" not in vars(kind)
    ] == []

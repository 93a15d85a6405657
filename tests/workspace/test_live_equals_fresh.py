"""After any sequence of changes, the live index and one restored from the cache equal a fresh one.

INCLUDEMAP_SEEDS=10 runs ten times as many sequences.
"""

import os
import shutil

import pytest

from includemap.cpp.scanner import scan
from includemap.features.doctor import examine
from includemap.vfs import cache, disk
from includemap.vfs.changes import Changes
from includemap.workspace.indexer import Indexer
from support.changer import Changer
from support.client import Client, uri
from support.projects import cli, findings, needs_doxygen, save


@pytest.fixture(autouse=True)
def trust_new_stamps(monkeypatch):
    """Otherwise every file here is so new that it is read again, which would hide a missed change."""
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)


def seeds(number):
    return pytest.mark.parametrize("seed", range(number * int(os.environ.get("INCLUDEMAP_SEEDS", 1))))


def facts(index):
    graph, derived = index.graph, index.derived
    return {
        "includes": dict(graph.includes),
        "edges": (graph.edges.forward, graph.edges.backward, graph.sure.forward, graph.sure.backward),
        "units": graph.units,
        "scans": dict(index.scans),
        "rebuilds": {file: graph.counts.rebuilds(file) for file in graph.includes},
        "resolutions": dict(derived.resolutions),
        "ambiguous": derived.including_ambiguous,
        "files": (derived.on_demand, derived.outside, derived.guards, index.workspace.kept),
        "findings": findings(index),
        "report": examine(index),
    }


def with_buffers(indexer, index, changer):
    return indexer.with_buffers(index, {str(path): scan(text) for path, text in changer.buffers.items()})


def run_changes(root, seed, monkeypatch, docs):
    changer, indexer = Changer(root, seed, docs), Indexer([str(root)])
    live = indexer.load()
    for step in range(30):
        change = changer.rng.choice(changer.changes)
        live = indexer.apply(live, Changes({str(path) for _, path in change()}))
        live = with_buffers(indexer, live, changer)
        if indexer.may_have_overlooked(live):
            live = indexer.apply(live, Changes())
        restored = Indexer([str(root)])
        from_cache = with_buffers(restored, restored.load(), changer)
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(root / "no cache"))
            fresh = Indexer([str(root)])
            expected = facts(with_buffers(fresh, fresh.load(), changer))
        assert facts(live) == expected, (step, change.__name__)
        assert facts(from_cache) == expected, (step, change.__name__)
        if step % 5 == 0:
            save(indexer, live)


@seeds(36)
def test_sources(root, seed, monkeypatch):
    run_changes(root, seed, monkeypatch, docs=False)


@needs_doxygen
@seeds(4)
def test_sources_and_docs(root, seed, monkeypatch):
    run_changes(root, seed, monkeypatch, docs=True)


@seeds(4)
def test_the_command_line_with_its_cache(root, seed, monkeypatch, tmp_path_factory):
    changer = Changer(root, seed)
    for step in range(20):
        change = changer.rng.choice(changer.changes)
        change()
        for command in ("graph", "check", "units", "top"):
            cached = cli(root, command, "--format", "json")
            toolchains = cache.entry_path("toolchains")
            with monkeypatch.context() as patch:
                patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
                if toolchains.exists():  # no change here alters what a compiler says, and asking it is slow
                    cache.entry_path("toolchains").parent.mkdir()
                    shutil.copy(toolchains, cache.entry_path("toolchains"))
                assert cached == cli(root, command, "--format", "json"), (step, change.__name__)


@seeds(3)
def test_through_a_server_that_is_never_waited_for(root, seed):
    changer, sent = Changer(root, seed), {}

    def answers(client):
        costliest, files = client.request("includemap/costliest", {}), changer.files()
        rows = [client.request("includemap/hierarchy", {"file": uri(path)}) for path in files]
        return costliest, rows, client.request("includemap/doctor", {})

    with Client(root) as live:
        for _ in range(60):
            for kind, path in changer.rng.choice(changer.changes)():
                live.changed(kind, path)
            for path in sent.keys() - changer.buffers.keys():
                live.close(path)
            for path, text in changer.buffers.items() - sent.items():
                (live.edit if path in sent else live.open)(path, text)
            sent = dict(changer.buffers)
            if changer.rng.random() < 0.2:
                live.hover(changer.file(), 2)
        with Client(root) as fresh:
            for path, text in sent.items():
                fresh.open(path, text)
            assert answers(live) == answers(fresh)

"""After any sequence of changes, the live index and one restored from the cache equal a fresh one."""

import json
import random
import shutil

import pytest

from includemap.features.doctor import examine
from includemap.scan.scanner import scan
from includemap.workspace import cache
from includemap.workspace.indexer import Workspace
from support.client import CHANGED, CREATED, DELETED, Client, uri
from support.projects import doxygen, findings, needs_doxygen, write_files

FOLDERS = ["include/lib", "src", "src/sub", "app", "third_party/z", "../outside"]
NAMES = ["a.h", "b.h", "c.h", "A.h", "d.inl", "t.def", "m.cpp", "n.cpp", "o.cpp"]
SETTINGS = ["", 'include_paths = ["src/sub", "../outside"]', 'exclude = ["app/"]', 'vendored = ["src/sub/"]']


class Changer:
    """Each change returns the file events that an editor would report for it."""

    def __init__(self, root, seed, docs=False):
        self.root, self.rng = root, random.Random(seed)
        self.buffers = {}
        self.changes = [self.edit] * 4 + [self.save, self.close, self.rewrite, self.create, self.create]
        self.changes += [self.delete, self.rename, self.move_folder, self.configure, self.build]
        self.changes += [self.document] * 2 * docs
        for _ in range(18):
            self.create()
        if seed % 2:
            self.build()
        if docs:
            self.document()

    def text(self):
        rng = self.rng
        lines = [rng.choice(["", "#pragma once", "struct S {};"])]
        for _ in range(rng.randint(0, 4)):
            spelling = rng.choice(["", "", "", "lib/", "sub/", "../"]) + rng.choice(NAMES[:7])
            line = rng.choice(['#include "{}"', "#include <{}>"]).format(spelling)
            lines.append(f"#if X\n{line}\n#endif" if rng.random() < 0.2 else line)
        body = "\n".join(lines) + "\n"
        guard = f"G{rng.randrange(4)}"
        return f"#ifndef {guard}\n#define {guard}\n{body}#endif\n" if rng.random() < 0.3 else body

    def place(self):
        path = (self.root / self.rng.choice(FOLDERS) / self.rng.choice(NAMES)).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def file(self):
        return self.rng.choice(sorted(path for path in self.root.parent.rglob("*") if path.name in NAMES))

    def written(self, path, text):
        kind = CHANGED if path.exists() else CREATED
        write_files(path.parent, {path.name: text})
        return [(kind, path)]

    def edit(self):
        path = self.file()
        old = self.buffers.get(path, path.read_text())
        self.buffers[path] = self.text() if self.rng.random() < 0.7 else f"// typed\n{old}"
        return []

    def save(self):
        return [event for path, text in self.buffers.items() for event in self.written(path, text)]

    def close(self):
        self.buffers.clear()
        return []

    def rewrite(self):
        return self.written(self.file(), self.text())

    def create(self):
        return self.written(self.place(), self.text())

    def delete(self):
        (path := self.file()).unlink()
        return [(DELETED, path)]

    def rename(self):
        old, new = self.file(), self.place()
        old.replace(new)
        return [(DELETED, old), (CREATED, new)]

    def move_folder(self):
        old, new = self.root / "src/sub", self.root / "app/sub"
        old, new = (new, old) if new.exists() else (old, new)
        if not old.exists() or new.exists():
            return []
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
        return [(DELETED, old), (CREATED, new)]

    def configure(self):
        return self.written(self.root / "includemap.toml", self.rng.choice(SETTINGS))

    def build(self):
        def flags():
            folders = self.rng.sample(["include", "include/lib", "src", "src/sub", "../outside"], 2)
            return [f"-I{folder}" for folder in folders] + ["-include", "c.h"] * (self.rng.random() < 0.2)

        units = sorted(self.root.rglob("*.cpp"))
        entries = [
            {"directory": str(self.root), "file": str(one), "arguments": ["c++", *flags()]} for one in units
        ]
        return self.written(self.root / "compile_commands.json", json.dumps(entries))

    def document(self):
        if self.rng.random() < 0.3:
            shutil.rmtree(self.root / "docs", ignore_errors=True)
        folder = doxygen(self.root, EXCLUDE="docs", HAVE_DOT="NO", SEARCHENGINE="NO")
        return [(CREATED, folder / "files.html")]


def facts(index):
    graph = index.graph
    return {
        "includes": graph.includes,
        "edges": (graph.edges.forward, graph.edges.backward, graph.sure.forward, graph.sure.backward),
        "units": graph.units,
        "sizes": graph.sizes,
        "rebuilds": {file: graph.rebuilds(file) for file in graph.includes},
        "resolutions": index.resolutions,
        "findings": findings(index),
        "report": examine(index),
    }


def with_buffers(workspace, index, changer):
    return workspace.with_buffers(index, {str(path): scan(text) for path, text in changer.buffers.items()})


def run_changes(root, seed, monkeypatch, docs):
    monkeypatch.setattr(cache, "_SETTLE_NS", 0)
    changer, workspace = Changer(root, seed, docs), Workspace([str(root)])
    live = workspace.load()
    for step in range(25):
        change = changer.rng.choice(changer.changes)
        events = change()
        if all(kind == CHANGED and str(path) in live.scans for kind, path in events):
            live = workspace.reread(live, [str(path) for _, path in events])
        else:
            live = workspace.load(live)
        live = with_buffers(workspace, live, changer)
        restored = Workspace([str(root)])
        from_cache = with_buffers(restored, restored.load(), changer)
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(root / "no cache"))
            fresh = Workspace([str(root)])
            expected = facts(with_buffers(fresh, fresh.load(), changer))
        assert facts(live) == expected, (step, change.__name__)
        assert facts(from_cache) == expected, (step, change.__name__)
        if step % 5 == 0:
            workspace.save_cache(live)


@pytest.mark.parametrize("seed", [*range(20), 58, 79, 243, 301, 476])
def test_sources(root, seed, monkeypatch):
    run_changes(root, seed, monkeypatch, docs=False)


@needs_doxygen
@pytest.mark.parametrize("seed", range(6))
def test_sources_and_docs(root, seed, monkeypatch):
    run_changes(root, seed, monkeypatch, docs=True)


@pytest.mark.parametrize("seed", range(4))
def test_through_a_server_that_is_never_waited_for(root, seed):
    changer, sent = Changer(root, seed), {}

    def answers(client):
        client.ready()
        files = sorted(path for path in root.rglob("*") if path.name in NAMES)
        rows = [client.request("includemap/hierarchy", {"file": uri(path)}) for path in files]
        return rows, client.request("includemap/doctor", {})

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

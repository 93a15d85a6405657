"""Makes a small random project, and changes it at random."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from support.client import CHANGED, CREATED, DELETED
from support.projects import doxygen, once_free, write_files

FOLDERS = ["include/lib", "src", "src/sub", "app", "conf.d", "third_party/z", "../outside", "../sdk/lib"]
NAMES = ["a.h", "b.h", "c.h", "A.h", "d.inl", "t.def", "m.cpp", "n.cpp", "o.cpp"]
LINKS = [
    "cur",
    "include/sub",
    "src/lib",
    "src/b.h",
    "app/t.def",
    "../current",
    "../outside/lib",
    "../sdk/a.h",
]
SEARCHED = [
    "include",
    "include/lib",
    "src",
    "src/sub",
    "cur",
    "../outside",
    "../current",
    "../sdk",
    "../sdk/lib",
]
SETTINGS = [
    "",
    'include_paths = ["src/sub", "../outside"]',
    'include_paths = ["../current", "cur"]',
    'exclude = ["app/"]',
    'vendored = ["src/sub/"]',
]
IGNORES = ["", "app/", "*.inl\nb.h", "sub/\n!m.cpp", "*.cpp"]


class Changer:
    """Each change returns the file events that an editor would report for it."""

    def __init__(self, root, seed, docs=False):
        self.root, self.rng = root, random.Random(seed)
        self.path = type(root)  # on Windows, one that keeps to the engine's separator
        self.buffers = {}
        self.changes = [self.edit] * 4 + [self.save, self.close, self.rewrite, self.create, self.create]
        self.changes += [self.delete, self.rename, self.move_folder, self.configure, self.build]
        links = [] if os.name == "nt" else [self.link, self.link, self.unlink]
        self.changes += [*links, self.remove_folder, self.move_outside, self.litter]
        self.changes += [self.document] * 2 * docs
        if seed % 3 == 0 and shutil.which("git"):
            subprocess.run(["git", "init", "-q", root], check=True)
            self.changes += [self.ignore, self.ignore, self.track]
        for _ in range(18):
            self.create()
        for _ in range(seed % 4 if links else 0):
            self.link()
        if seed % 2:
            self.build()
        if docs:
            self.document()

    def text(self):
        rng = self.rng
        lines = [rng.choice(["", "#pragma once", "struct S {};"])]
        for _ in range(rng.randint(0, 4)):
            spelling = rng.choice(
                ["", "", "", "", "lib/", "sub/", "cur/", "../", "../../sdk/lib/", "../../current/"]
            )
            spelling += rng.choice([*NAMES[:7], "notes"])
            line = rng.choice(['#include "{}"', "#include <{}>"]).format(spelling)
            lines.append(f"#if X\n{line}\n#endif" if rng.random() < 0.2 else line)
        body = "\n".join(lines) + "\n"
        guard = f"G{rng.randrange(4)}"
        return f"#ifndef {guard}\n#define {guard}\n{body}#endif\n" if rng.random() < 0.3 else body

    def place(self):
        path = self.normal(self.rng.choice(FOLDERS)) / self.rng.choice(NAMES)
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.place() if path.is_symlink() else path

    def normal(self, relative):
        return self.path(os.path.normpath(self.root / relative))

    def files(self):
        paths = (self.path(folder, name) for folder, _, names in os.walk(self.root.parent) for name in names)
        return sorted(path for path in paths if path.name in NAMES and not path.is_symlink())

    def file(self):
        return self.rng.choice(self.files() or [self.create()[0][1]])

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
        saved = [(path, text) for path, text in self.buffers.items() if path == Path(os.path.realpath(path))]
        return [event for path, text in saved if not path.is_symlink() for event in self.written(path, text)]

    def close(self):
        self.buffers.clear()
        return []

    def rewrite(self):
        return self.written(self.file(), self.text())

    def create(self):
        return self.written(self.place(), self.text())

    def delete(self):
        once_free((path := self.file()).unlink)
        return [(DELETED, path)]

    def rename(self):
        old, new = self.file(), self.place()
        once_free(old.replace, new)
        return [(DELETED, old), (CREATED, new)]

    def move_folder(self):
        old, new = self.root / "src/sub", self.root / "app/sub"
        old, new = (new, old) if new.exists() else (old, new)
        if not old.exists() or new.exists():
            return []
        new.parent.mkdir(exist_ok=True)
        once_free(old.rename, new)
        return [(DELETED, old), (CREATED, new)]

    def link(self):
        """Makes a link, or points it elsewhere: to a file, a folder, another link, or nothing."""
        path = self.normal(self.rng.choice(LINKS))
        if path.exists() and not path.is_symlink():
            return []
        kind = CHANGED if path.is_symlink() else CREATED
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix:
            target = self.normal(self.rng.choice(FOLDERS)) / self.rng.choice(NAMES[:6])
        else:
            target = self.normal(self.rng.choice([*FOLDERS, "cur", "../current"]))
        path.symlink_to(self.rng.choice([target, os.path.relpath(target, path.parent)]))
        return [(kind, path)]

    def unlink(self):
        links = [path for path in map(self.normal, LINKS) if path.is_symlink()][:1]
        for path in links:
            path.unlink()
        return [(DELETED, path) for path in links]

    def remove_folder(self):
        shutil.rmtree(folder := self.normal(self.rng.choice(FOLDERS)), ignore_errors=True)
        return [(DELETED, folder)]

    def move_outside(self):
        here, away = self.normal("../sdk"), self.normal("../away")
        old, new = (away, here) if away.exists() else (here, away)
        if not old.exists() or new.exists():
            return []
        once_free(old.rename, new)
        return [(DELETED, old), (CREATED, new)]

    def litter(self):
        """Files that mean nothing, unless one is spelled."""
        path = self.place().with_name(self.rng.choice(["notes", "notes", "build.log", "x.o.tmp", "c.h.in"]))
        if path.exists():
            once_free(path.unlink)
            return [(DELETED, path)]
        return self.written(path, "")

    def ignore(self):
        return self.written(self.root / self.rng.choice(["", "src"]) / ".gitignore", self.rng.choice(IGNORES))

    def track(self):
        subprocess.run(["git", "add", "-f", self.file()], cwd=self.root, capture_output=True)
        return [(CHANGED, self.root / ".git/index")]

    def configure(self):
        return self.written(self.root / "includemap.toml", self.rng.choice(SETTINGS))

    def build(self):
        def flags():
            folders = self.rng.sample(SEARCHED, 2)
            forced = self.rng.choice(["c.h", "t.def", "app/a.h", "cur/b.h", "../outside/c.h"])
            return [f"-I{folder}" for folder in folders] + (
                ["-include", forced] if self.rng.random() < 0.3 else []
            )

        units = [path for path in self.files() if path.suffix == ".cpp" and self.root in path.parents]
        entries = [
            {"directory": str(self.root), "file": str(one), "arguments": ["c++", *flags()]} for one in units
        ]
        return self.written(self.root / "compile_commands.json", json.dumps(entries))

    def document(self):
        if self.rng.random() < 0.3:
            shutil.rmtree(self.root / "docs", ignore_errors=True)
        folder = doxygen(self.root, EXCLUDE="docs", HAVE_DOT="NO", SEARCHENGINE="NO")
        return [(CREATED, folder / "files.html")]

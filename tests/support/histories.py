"""Real git repositories, and seeded histories in them."""

import json
import os
import re
import shutil
import subprocess

from support.projects import write_files

_SETTINGS = (
    "user.name=Tests",
    "user.email=tests@example.invalid",
    "protocol.file.allow=always",
    "init.defaultBranch=main",
)
FOLDERS = ["app", "core", "core/detail", "net", "include/lib", "ui"]
RULES = [
    'layers = ["app/", "ui/", "net/", "core/"]',
    'acyclic = ["/*/"]',
    'from = "core/"\nto = ["ui/", "stdarg.h"]\ntransitive = true',
]


def git(folder, *words):
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(
        ["git", *options, *map(str, words)], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files=None):
    """Makes the folder a repository if it is none. Gives the commit's id."""
    write_files(folder, files or {})
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", "A change")
    return git(folder, "rev-parse", "HEAD")


def identity(text):
    """Each file of a history has a number in its name, which renaming leaves alone."""
    return re.sub(r"[\w/.]*?[a-z]+(\d+)\.(?:h|cpp)\b", r"#\1", text)


class History:
    """A project, with a submodule in `parts`, that changes at random."""

    def __init__(self, root, rng, has_database):
        self.root, self.rng, self.has_database = root, rng, has_database
        self._numbers = iter(range(1000))
        upstream = root.parent / "upstream"
        commit(upstream, {f"h{number}.h": self._body(number, "h") for number in (900, 901)})
        commit(root, {".gitignore": "build/\n"})
        git(root, "submodule", "add", upstream, "parts")
        for _ in range(12):
            self.create()
        for _ in range(25):
            self.include()
        self._write_database()

    def files(self, ending=(".h", ".cpp")):
        paths = (path for path in self.root.rglob("*") if path.suffix in ending and not path.is_symlink())
        return sorted(path.relative_to(self.root).as_posix() for path in paths)

    def change(self):
        steps = [self.create, self.include, self.include, self.include, self.exclude, self.shuffle, self.grow]
        steps += [self.delete, self.rename, self.rename, self.reguard, self.rule, self.link]
        for step in self.rng.choices(steps, k=self.rng.randint(1, 4)):
            step()
        if self.rng.random() < 0.15 and (self.root / "parts").exists():
            self.drop_submodule()
        self._write_database()

    def commit(self):
        if (self.root / "parts").exists():
            commit(self.root / "parts")
        return commit(self.root)

    def copy(self, to):
        return shutil.copytree(self.root, to, symlinks=True, ignore=shutil.ignore_patterns(".git"))

    def _body(self, number, kind):
        code = "".join(
            f"struct Thing{number}x{line} {{ int a_member_with_a_long_name; }};\n" for line in range(20)
        )
        return ("#pragma once\n" if kind == "h" and self.rng.random() < 0.8 else "") + code

    def _folder(self):
        return self.rng.choice(FOLDERS + ["parts"] * (self.root / "parts").exists())

    def _edit(self, path, change):
        lines = (self.root / path).read_text().splitlines(keepends=True)
        (self.root / path).write_text("".join(change(lines)))

    def create(self):
        number = next(self._numbers)
        kind = "h" if number % 3 else "cpp"
        write_files(self.root, {f"{self._folder()}/f{number}.{kind}": self._body(number, kind)})

    def include(self):
        target = self.rng.choice(
            [*(f'"{one}"' for one in self.files((".h",))), "<stdarg.h>", "<stddef.h>", '"alias.h"']
        )
        line = f"#include {target}\n"
        line = f"#ifdef OPTION\n{line}#endif\n" if self.rng.random() < 0.15 else line
        self._edit(self.rng.choice(self.files()), lambda lines: [line, *lines])

    def exclude(self):
        def without_one(lines):
            first = next((at for at, line in enumerate(lines) if line.startswith("#include")), len(lines))
            return lines[:first] + lines[first + 1 :]

        self._edit(self.rng.choice(self.files()), without_one)

    def shuffle(self):
        def moved(lines):
            return ["\n", *lines[1:], lines[0]] if lines[0].startswith("#include") else ["\n", *lines]

        self._edit(self.rng.choice(self.files()), moved)

    def grow(self):
        self._edit(self.rng.choice(self.files()), lambda lines: [*lines, "int more();\n"])

    def reguard(self):
        guard = self.rng.choice([["#pragma once\n"], [], ["#ifndef SHARED_H\n", "#define SHARED_H\n"]])

        def reguarded(lines):
            bare = [line for line in lines if "SHARED_H" not in line and "#pragma" not in line]
            return [*guard, *bare, *(["#endif // SHARED_H\n"] if len(guard) == 2 else [])]

        for path in self.rng.sample(self.files((".h",)), 2):
            self._edit(path, reguarded)

    def delete(self):
        if len(self.files((".cpp",))) > 2 and len(self.files((".h",))) > 4:
            (self.root / self.rng.choice(self.files())).unlink()

    def rename(self):
        old = self.rng.choice(self.files())
        new = f"{self._folder()}/{self.rng.choice('fgk')}{old.rpartition('/')[2][1:]}"
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)
        for path in self.files():
            self._edit(path, lambda lines: [line.replace(f'"{old}"', f'"{new}"') for line in lines])

    def link(self):
        (self.root / "alias.h").unlink(missing_ok=True)
        (self.root / "alias.h").symlink_to(self.rng.choice(self.files((".h",))))

    def rule(self):
        write_files(
            self.root,
            {"includemap.toml": f'[[rules]]\nname = "r"\nreason = "R."\n{self.rng.choice(RULES)}\n'},
        )
        git(self.root, "add", "includemap.toml")  # settings that git does not track serve both sides

    def drop_submodule(self):
        git(self.root, "rm", "--force", "parts")

    def _write_database(self):
        if self.has_database:
            entries = [
                {"directory": ".", "file": one, "command": f"g++ -I. -c {one}"}
                for one in self.files((".cpp",))
            ]
            write_files(self.root, {"compile_commands.json": json.dumps(entries)})

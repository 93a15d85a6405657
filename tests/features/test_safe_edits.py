"""In seeded projects, every offered edit leaves each unit reading the same files under g++, or the user is told."""

import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from support.edits import each_fix, move, moved
from support.projects import findings, load, needs_gxx, write_files

pytestmark = needs_gxx
# More seeds, for a longer search: INCLUDEMAP_SEEDS=1000
SEEDS = int(os.environ.get("INCLUDEMAP_SEEDS", "15"))
FOLDERS = ["include", "include/lib", "src", "src/core", "src/api", "port/a", "port/b", "tests", "app"]
NAMES = [f"{name}.h" for name in "abcdefghijklmnop"] + ["config.h", "time.h"]


class Project:
    """Two builds with search paths of their own. Every include is found in both, though not always as one file."""

    def __init__(self, root, seed, has_database):
        self.root, self.rng = root, (rng := random.Random(seed))
        root.mkdir()
        shared = rng.sample([".", "include", "src", "src/core", "public"], rng.randint(0, 3))
        self.paths = [rng.sample([*shared, own], len(shared) + 1) for own in ("port/a", "port/b")]
        self.units = {f"{rng.choice(FOLDERS[2:])}/u{number}.c": number % 2 for number in range(4)}
        self.headers = sorted(
            {f"{rng.choice(FOLDERS)}/{rng.choice(NAMES)}" for _ in range(12)} | {"src/core/z.h"}
        )
        write_files(root, dict.fromkeys(self.headers, ""))
        if "public" in shared:
            (root / "public").mkdir()
            (root / "public/pub").symlink_to("../src/core")
        for number, file in enumerate(self.headers):
            opening = rng.choice(["#pragma once", f"#ifndef G{number}_H\n#define G{number}_H"])
            closing = "" if "once" in opening else "#endif\n"
            write_files(root, {file: f"{opening}\n{self.includes(file, 2)}int v{number};\n{closing}"})
        write_files(root, {unit: self.includes(unit, 5) for unit in self.units})
        if has_database:
            # The last unit is of a configuration that the database does not have.
            listed = list(self.units)[: rng.choice([3, 4, 4])]
            entries = [
                {"directory": str(root), "file": one, "arguments": self.command(one, {})} for one in listed
            ]
            write_files(root, {"compile_commands.json": json.dumps(entries)})

    def includes(self, file, most):
        lines = []
        for target in self.rng.choices(self.headers, k=self.rng.randint(1, most)):
            found = ["/".join(target.split("/")[cut:]) for cut in range(3)] + [
                target.replace("src/core", "pub")
            ]
            searched = [one for one in found if all(self.finds(path, one) for path in self.paths)]
            operands = [f'"{os.path.relpath(target, os.path.dirname(file))}"']
            operand = self.rng.choice(
                operands + [form.format(one) for one in searched for form in ('"{}"', "<{}>")]
            )
            test = f"#if __has_include({operand})" if self.rng.random() < 0.15 else ""
            lines.append(f"{test}\n#include {operand}\n#endif\n" if test else f"#include {operand}\n")
        return "".join(lines)

    def finds(self, path, spelling):
        return any((self.root / folder / spelling).is_file() for folder in path)

    def command(self, unit, moves, flags_follow=False):
        folders = (
            f"-I{moved(moves if flags_follow else {}, folder)}" for folder in self.paths[self.units[unit]]
        )
        return ["g++", "-nostdinc", *folders, "-c", moved(moves, unit)]

    def reading(self, moves=None, flags_follow=False):
        """For each unit, the files that it reads. None if one does not compile."""
        read = []
        for unit in self.units:
            command = [*self.command(unit, moves or {}, flags_follow), "-fsyntax-only", "-MD", "-MF", "-"]
            done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)
            if done.returncode:
                return None
            files = done.stdout.replace("\\\n", "").split()[1:]
            read.append({os.path.relpath((self.root / one).resolve(), self.root) for one in files})
        return read

    def some_move(self):
        rng = self.rng
        if rng.random() < 0.3:
            old = os.path.dirname(rng.choice(self.headers))
            new = rng.choice(["moved", "src/moved", "include/moved", "port/a/lib"])
        else:
            old = rng.choice([*self.headers, *self.units])
            name = rng.choice(NAMES) if old.endswith(".h") and rng.random() < 0.5 else os.path.basename(old)
            new = f"{rng.choice([*FOLDERS, 'new/deep', os.path.dirname(old)])}/{name}"
        return self.some_move() if (self.root / new).exists() or new.startswith(f"{old}/") else {old: new}


@pytest.mark.parametrize("has_database", [False, True])
def test_moves(tmp_path, has_database):
    outcomes = Counter()
    for seed in range(SEEDS):
        project = Project(tmp_path.resolve() / str(seed), seed, has_database)
        before, saved = project.reading(), tmp_path / f"{seed}.saved"
        assert before, seed
        shutil.copytree(project.root, saved, symlinks=True)
        for _ in range(3):
            moves = project.some_move()
            left = move(project.root, moves)
            # The commands follow a search folder that moves only if a message asks for that.
            if all("correct that include path" in one for one in left):
                after = project.reading(moves, flags_follow=bool(left))
                assert after == [{moved(moves, file) for file in files} for files in before], (seed, moves)
            outcomes["told" if left else "done"] += 1
            shutil.rmtree(project.root)
            shutil.copytree(saved, project.root, symlinks=True)
    print(dict(outcomes))
    assert outcomes["done"] > outcomes["told"]


def with_an_operand(change):
    def spoiled(project):
        unit = project.rng.choice(list(project.units))
        text = (project.root / unit).read_text()
        # One under __has_include may be left out, with no fault to mend.
        operands = list(re.finditer(r"(?m)(?<=^#include ).+(?=\n(?!#endif))", text))
        if not operands:
            return unit, text
        one = project.rng.choice(operands)
        return unit, text[: one.start()] + change(one[0]) + text[one.end() :]

    return spoiled


def with_a_guard(pattern, replacement):
    def spoiled(project):
        header = project.rng.choice(project.headers)
        return header, re.sub(pattern, replacement, (project.root / header).read_text())

    return spoiled


# For each code, what brings its fault into one file of a sound project.
FAULTS = {
    "include-case": with_an_operand(str.upper),
    "include-backslash": with_an_operand(lambda operand: operand.replace("/", "\\")),
    "missing-include": with_an_operand(lambda operand: f'"../app/{os.path.basename(operand[1:-1])}"'),
    "missing-guard": with_a_guard("#pragma once\n", ""),
    "guard-mismatch": with_a_guard("#define G", "#define GG"),
}
# Among files that fit, the choice is the user's, and each must be found.
CHOICES = ("ambiguous-include", "missing-include")


def apply_each_fix(project, before, wanted=None):
    """Gives the code of each fix that was tried."""
    index = load(project.root)
    for file in sorted({one.place.file for one in findings(index) if wanted in (None, one.code)}):
        for finding, fix in each_fix(project.root, file, index):
            if wanted in (None, finding.code) and not fix.title.startswith("Silence"):
                after = project.reading()
                assert after and (finding.code in CHOICES or after == before), (file, fix)
                yield finding.code


@pytest.mark.parametrize("has_database", [False, True])
def test_fixes(tmp_path, has_database):
    applied = Counter()
    for seed in range(SEEDS):
        project = Project(tmp_path.resolve() / str(seed), seed, has_database)
        before = project.reading()
        applied.update(apply_each_fix(project, before))
        for code, spoiled in FAULTS.items():
            file, text = spoiled(project)
            sound = (project.root / file).read_text()
            write_files(project.root, {file: text})
            applied.update(apply_each_fix(project, before, code))
            write_files(project.root, {file: sound})
    print(dict(applied))
    needs_a_database = set() if has_database else {"missing-include"}
    assert applied.keys() >= {"duplicate-include", *FAULTS} - needs_a_database


def test_a_spelling_from_above_the_root_keeps_its_first_name(root):
    write_files(root, {"src/a.c": "#include <geo/io/text/wkt.h>\n", "io/text/wkt.h": ""})
    assert move(root, {"io/text/wkt.h": "io/text/known.h"}) == []
    assert (root / "src/a.c").read_text() == "#include <geo/io/text/known.h>\n"

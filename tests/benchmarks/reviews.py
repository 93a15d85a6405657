"""`review` of a one-file change on Linux."""

import shutil
import time

from benchmarks.measuring import row
from support.histories import commit, git

# A unit, and a header that some 6,000 units read.
EDITED = {"a unit": "kernel/fork.c", "a header": "include/linux/pci.h"}
NEW_LINE = "#include <linux/hugetlb.h>\n"
SETTLE_SECONDS = 2.1  # a newer file is never taken from the cache


def linux_clone(sources):
    """Apart from the sources, since the other rows are measured with no git."""
    root = sources.with_name("linux-clone")
    if not root.exists():
        shutil.copytree(sources, root, symlinks=True)
        git(root, "init")
        for setting in ("core.compression", "gc.auto"):
            git(root, "config", setting, 0)
        # Debian's .gitignore ends by ignoring everything.
        ignores = root / ".gitignore"
        ignores.write_text(ignores.read_text().replace("\n/*\n", "\n"))
        commit(root)
    git(root, "checkout", ".")
    return root


def reviews(bench, sources, ripgrep):
    root = linux_clone(sources)
    time.sleep(SETTLE_SECONDS)
    for code in (bench.ours, bench.release):
        code.run(root, "review", "HEAD")
    for kind, path in EDITED.items():
        text = (root / path).read_text()

        def measure(code, path=path, text=text):
            """The cache has never seen the edit."""
            (root / path).write_text(text.replace("#include", f"{NEW_LINE}#include", 1))
            return [code.run(root, "review", "HEAD", fresh=False).seconds]

        peer, seconds = bench.medians(measure, lambda: ripgrep(root))
        row(f"Linux: `review` of a new include in {kind}, with a cache", seconds, peer, 10)
        git(root, "checkout", ".")

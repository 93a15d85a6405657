"""Our graph beside networkx, on the includes of a tree: PYTHONPATH=tests python tests/benchmarks/graph_peers.py ROOT"""

import gc
import os
import sys
import time

import networkx

from includemap.index.graph import Adjacency, reach
from includemap.workspace.indexer import Indexer


def milliseconds(work):
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def main(root):
    gc.disable()
    ours = Indexer([root]).load().graph.edges
    theirs = networkx.DiGraph(ours.forward)
    hub = max(ours.backward, key=lambda file: len(ours.backward[file]))
    rows = {
        "Build": (lambda: Adjacency().updated(ours.forward), lambda: networkx.DiGraph(ours.forward)),
        "A new graph after one edit": (lambda: ours.updated({hub: ()}), theirs.copy),
        "All that reach the most included header": (
            lambda: reach(ours.backward, [hub]),
            lambda: networkx.ancestors(theirs, hub),
        ),
    }
    print(f"{theirs.number_of_nodes():,} files, {theirs.number_of_edges():,} edges")
    for name, works in rows.items():
        print(f"| {name} |", *(f"{milliseconds(work):,.0f} ms |" for work in works))


if __name__ == "__main__":
    main(os.path.realpath(sys.argv[1]))

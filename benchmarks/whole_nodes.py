"""Accuracy with --protect node: python -m benchmarks.whole_nodes YARDSTICK

First the lead on the yardstick, then errors on generated graphs of growing size.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.comparison import Errors, leads, print_peer_wins
from benchmarks.graph_speed import MEAN_DEGREE, clustered
from benchmarks.graphs import mean_errors, print_leads
from benchmarks.support import print_table, scorer

EPSILONS = (1.0, 2.0, 4.0)
NODES = (1000, 3000, 10_000, 30_000)
SHOWN = ("edges", "degrees", "dk2", "clustering", "eigenvalue")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--releases", type=int, default=5)
    options = parser.parse_args()
    score, releases = scorer(options.yardstick, "graph_score"), options.releases
    ours: Errors = {}
    peer: Errors = {}
    for file in sorted((options.yardstick / "graphs").glob("*.parquet")):
        edges = score.load(file.stem, file.parent)
        for epsilon, mean in mean_errors(score, edges, releases, EPSILONS, protect="node"):
            best = score.best_peer(file.stem, epsilon, options.yardstick / "node_peers.csv")
            for metric, error in mean.items():
                ours[file.stem, epsilon, metric] = error + score.FLOOR
                peer[file.stem, epsilon, metric] = best[metric] + score.FLOOR
    print_leads("node", leads(peer, ours))
    print_peer_wins("node", leads(peer, ours))

    rows: list[list[object]] = []
    for nodes in NODES:
        edges = clustered(nodes * MEAN_DEGREE // 2, np.random.default_rng(0))
        for epsilon, mean in mean_errors(score, edges, releases, (1.0, 4.0), protect="node"):
            rows.append([f"{nodes:,}", f"{epsilon:g}", *(mean[metric] for metric in SHOWN)])
    print_table(["Nodes", "ε", *SHOWN], rows)


if __name__ == "__main__":
    main()

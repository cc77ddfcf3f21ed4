"""How often the margins in `statistics` hold: python -m benchmarks.graph_statistics YARDSTICK

Each cell gives the releases whose interval held the real figure, out of those that had one, and
then the median limits as multiples of that figure. The yardstick's own scorer gives the truth.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import dpsql
from benchmarks.support import print_table, scorer

GRAPHS = ("facebook", "wiki-vote", "hepph", "gnutella", "minnesota")
FIGURES = ("nodes", "edges", "triangles", "transitivity", "clustering")


def statistics(edges: np.ndarray, protect: str, epsilon: float, releases: int) -> pd.DataFrame:
    with dpsql.connect(":memory:") as db:
        table = db.load(pd.DataFrame(edges, columns=["src", "dst"]), "graph").table
        return pd.concat(
            db.release_graph(table, epsilon, protect=protect, replace=True).table("statistics").df()
            for _ in range(releases)
        )


def outcome(rows: pd.DataFrame, real: float) -> str:
    low, high = (rows[end].dropna() / real for end in ("low", "high"))
    held = ((low <= 1) & (high >= 1)).sum()
    return f"{held} of {len(low)}: {low.median():.3f} to {high.median():.3f}" if len(low) else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--graphs", nargs="*", choices=GRAPHS, default=GRAPHS)
    parser.add_argument("--protect", nargs="*", default=("pair", "node"))
    parser.add_argument("--epsilons", nargs="*", type=float, default=(0.5, 2))
    parser.add_argument("--releases", type=int, default=20)
    arguments = parser.parse_args()
    score = scorer(arguments.yardstick, "graph_score")
    table: list[list[object]] = []
    for name in arguments.graphs:
        edges = score.load(name)
        profile = score.profile(edges)
        real = {"nodes": len(np.unique(edges)), "edges": len(edges)}
        real |= {figure: getattr(profile, figure) for figure in FIGURES[2:]}
        for protect, epsilon in product(arguments.protect, arguments.epsilons):
            rows = statistics(edges, protect, epsilon, arguments.releases)
            cells = (outcome(rows[rows["statistic"] == each], real[each]) for each in FIGURES)
            table.append([name, protect, f"{epsilon:g}", *cells])
    print_table(["Graph", "Hidden", "ε", *FIGURES], table)


if __name__ == "__main__":
    main()

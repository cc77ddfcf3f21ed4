"""Degree errors when one side is hidden: python -m benchmarks.one_side YARDSTICK

An error is the L1 distance between sorted degree sequences, over the true number of edges.

The baseline keeps a random K edges of each person, and spends half of epsilon on each side, with
none for mixing, weights or choosing K. People: a histogram of the degrees 1..K, with Laplace noise
for sensitivity 1, summed from the top. Items: how many have at least each degree, with Laplace
noise for sensitivity K, up to the true largest degree, which it is told for free. Both curves are
then made to fall by isotonic regression. K is the power of √2 with the least error in hindsight:
once for the sum of both sides' errors, and once for each side alone, which no one release can have.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

import dpsql
from benchmarks.support import print_table
from dpsql.arrays import Floats, Ints

ENDS = ("src", "dst")
BASELINE_RUNS = 10


def purchases(baskets: Floats | Ints, items: int, skew: float) -> pd.DataFrame:
    """Customer i draws baskets[i] times from items whose popularity falls as rank^-skew."""
    customers = np.repeat(np.arange(len(baskets)), np.ceil(baskets).astype(np.int64))
    popularity = np.arange(1.0, items + 1) ** -skew
    bought = np.random.default_rng(1).choice(items, len(customers), p=popularity / popularity.sum())
    return pd.DataFrame({"src": customers, "dst": bought}).drop_duplicates()


def cases(yardstick: Path) -> Iterator[tuple[str, float, pd.DataFrame, dict[str, Any]]]:
    ratings = pd.read_parquet(yardstick / "kinds" / "movielens.parquet")
    draw = np.random.default_rng(0)
    yield "movielens", 4, ratings, {}
    yield "movielens, with weights", 4, ratings, {"weight": "weight"}
    yield "100,000 customers", 1, purchases(draw.lognormal(1.3, 1.1, 100_000), 20_000, 0.9), {}
    yield "20,000, Pareto baskets", 1, purchases(1 + 3 * draw.pareto(1.5, 20_000), 5000, 0.7), {}
    yield "20,000, 50 items", 1, purchases(draw.geometric(0.25, 20_000), 50, 0.5), {}
    yield "10,000, even", 1, purchases(np.full(10_000, 12), 3000, 0), {}
    yield "5,000, rare items", 1, purchases(draw.lognormal(2.5, 0.8, 5000), 200_000, 0.8), {}
    yield "1,000 customers", 1, purchases(draw.lognormal(2, 1, 1000), 500, 0.8), {}


def curve(ends: pd.Series | Ints, length: int = 0) -> Ints:
    """How many nodes have at least each degree from 1."""
    nodes = np.bincount(np.bincount(ends), minlength=length + 1)
    return np.cumsum(nodes[::-1])[::-1][1:]


def gap(real: Ints, made: Ints | Floats) -> float:
    """Curves are as far apart as the sorted degrees that they count."""
    size = max(len(real), len(made))
    a, b = (np.pad(each, (0, size - len(each))) for each in (real, made))
    return float(np.abs(a - b).sum() / a.sum())


def baseline(rows: pd.DataFrame, epsilon: float) -> dict[int, Floats]:
    """Both sides' mean errors under each cap."""
    draw = np.random.default_rng(2)
    rows = rows.sample(frac=1, random_state=0)
    turns, real = rows.groupby("src").cumcount(), [curve(rows[end]) for end in ENDS]
    caps = np.unique(np.rint(2 ** np.arange(0, np.log2(len(real[0])) + 0.5, 0.5))).astype(int)
    errors = {}
    for cap in caps.tolist():
        kept = rows[turns < cap]
        people, items = curve(kept["src"], cap), curve(kept["dst"], len(real[1]))
        runs = []
        for _ in range(BASELINE_RUNS):
            noisy = (
                people + np.cumsum(draw.laplace(0, 2 / epsilon, cap))[::-1],
                items + draw.laplace(0, 2 * cap / epsilon, len(items)),
            )
            fits = (isotonic_regression(each, increasing=False).x.clip(0).round() for each in noisy)
            runs.append(list(map(gap, real, fits)))
        errors[cap] = np.mean(runs, axis=0)
    return errors


def ours(rows: pd.DataFrame, epsilon: float, options: dict[str, Any], releases: int) -> Floats:
    given = {"src": "src", "dst": "dst", "bipartite": True, "protect": "src"} | options
    runs = []
    with dpsql.connect(":memory:") as db:
        table = db.load(rows, "graph").table
        for _ in range(releases):
            edges = db.release_graph(table, epsilon, replace=True, **given).table("edges").df()
            runs.append([gap(curve(rows[end]), curve(edges[end])) for end in ENDS])
    return np.mean(runs, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--releases", type=int, default=5)
    arguments = parser.parse_args()
    table: list[list[object]] = []
    for name, epsilon, rows, options in cases(arguments.yardstick):
        plain = baseline(rows, epsilon)
        cap = min(plain, key=lambda cap: plain[cap].sum())
        found = ours(rows, epsilon, options, arguments.releases)
        pairs = found, plain[cap], np.min(list(plain.values()), axis=0)
        table.append([name, len(rows), epsilon, *(f"{a:.4f}, {b:.4f}" for a, b in pairs), cap])
    errors = ["ours: src, dst", "baseline", "baseline, a cap for each side"]
    print_table(["Table", "edges", "ε", *errors, "baseline's cap"], table)


if __name__ == "__main__":
    main()

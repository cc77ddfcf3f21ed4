"""Accuracy of groups, direction, weights and sides: python -m benchmarks.graph_traits YARDSTICK

The shape ratio is the undirected skeleton's error with the options over its error without them,
so above 1 is what they cost.
"""

import argparse
from pathlib import Path
from statistics import fmean, geometric_mean
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

import dpsql
from benchmarks.support import print_table, scorer
from examples.school_epidemic import RATE, outbreak_sizes

RATES = RATE, 0.002  # of infection for each unit of weight: one fills a class, and one does not

TASKS = ("email", "school", "lastfm", "bitcoin", "movielens", "votes")


def released_edges(
    rows: pd.DataFrame, options: dict[str, Any], count: int, epsilon: float
) -> list[pd.DataFrame]:
    with dpsql.connect(":memory:") as db:
        table = db.load(rows, "graph").table
        return [
            db.release_graph(table, epsilon, replace=True, **options).table("edges").df()
            for _ in range(count)
        ]


def on_one_numbering(edges: pd.DataFrame, bipartite: bool) -> pd.DataFrame:
    """Only the ends. Two sides get the even and the odd ids."""
    ends = edges[["src", "dst"]].astype(np.int64)
    return 2 * ends + [0, 1] if bipartite else ends


def skeleton_profile(shape: ModuleType, ends: pd.DataFrame) -> Any:
    _, places = np.unique(ends.to_numpy(), return_inverse=True)
    return shape.profile(places.reshape(-1, 2))


def means(runs: list[dict[str, float]]) -> dict[str, float]:
    return {metric: fmean(run[metric] for run in runs) for metric in runs[0]}


def shape_ratio(
    shape: ModuleType,
    rows: pd.DataFrame,
    options: dict[str, Any],
    releases: list[pd.DataFrame],
    epsilon: float,
) -> float:
    bipartite = options.get("bipartite", False)
    ends = on_one_numbering(rows, bipartite)
    real = skeleton_profile(shape, ends)

    def errors(graphs: list[pd.DataFrame]) -> dict[str, float]:
        profiles = (skeleton_profile(shape, graph) for graph in graphs)
        return means([shape.errors(real, profile, ids_kept=False) for profile in profiles])

    typed = errors([on_one_numbering(edges, bipartite) for edges in releases])
    same_list = {"public_nodes": options.get("public_nodes")}
    plain = errors(released_edges(ends, same_list, len(releases), epsilon))
    return geometric_mean(
        (typed[metric] + shape.FLOOR) / (plain[metric] + shape.FLOOR) for metric in shape.SHAPE
    )


def outbreaks(
    rows: pd.DataFrame, options: dict[str, Any], releases: list[pd.DataFrame]
) -> list[list[object]]:
    nodes = pd.read_parquet(options["public_nodes"])
    classes = dict(zip(nodes["id"], nodes[options["group"]], strict=True))
    table: list[list[object]] = []
    for rate in RATES:
        released = np.mean([outbreak_sizes(edges, classes, rate) for edges in releases], axis=0)
        table.append([f"truth, at {rate}", *outbreak_sizes(rows, classes, rate)])
        table.append([f"releases, at {rate}", *released])
    return table


def one_way_trade(groups: int, count: int, epsilon: float) -> list[float]:
    """Give each release's share of arcs that run from a buyer to a product, as all real ones do."""
    generator, buyers, products = np.random.default_rng(0), 4000, 500
    popularity = generator.lognormal(0, 1, products)
    dst = buyers + generator.choice(products, 20_000, p=popularity / popularity.sum())
    rows = pd.DataFrame({"src": generator.integers(buyers, size=len(dst)), "dst": dst})
    kinds = {
        node: 2 * (node % (groups // 2)) + (node >= buyers) for node in range(buyers + products)
    }
    options = {"public_nodes": kinds, "group": "kind", "directed": True}
    return [
        ((edges["src"] < buyers) & (edges["dst"] >= buyers)).mean()
        for edges in released_edges(rows, options, count, epsilon)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--releases", type=int, default=3)
    parser.add_argument("--epsilon", type=float, default=1)
    arguments = parser.parse_args()
    epsilon = arguments.epsilon
    score = scorer(arguments.yardstick, "kinds_score")
    shape = scorer(arguments.yardstick, "graph_score")
    errors, ratios, cases = {}, {}, []
    for name in TASKS:
        source, options = score.task(name)
        rows = pd.read_parquet(source)
        releases = released_edges(rows, options, arguments.releases, epsilon)
        errors[name] = means([score.errors(name, edges) for edges in releases])
        ratios[name] = shape_ratio(shape, rows, options, releases, epsilon)
        if name == "school":
            cases = outbreaks(rows, options, releases)

    metrics = list(dict.fromkeys(metric for found in errors.values() for metric in found))
    table: list[list[object]] = [
        [name, *(f"{found[m]:.3f}" if m in found else "–" for m in metrics), ratios[name]]
        for name, found in errors.items()
    ]
    table.append(["all", *["–"] * len(metrics), geometric_mean(ratios.values())])
    print_table([f"ε = {epsilon:g}", *metrics, "shape ratio"], table)
    print_table(["Mean cases in the school", "all contacts", "classes apart"], cases)
    kept = {groups: one_way_trade(groups, arguments.releases, epsilon) for groups in (2, 20)}
    table = [[groups, f"{fmean(each):.1%}", f"{min(each):.1%}"] for groups, each in kept.items()]
    print_table(["Groups of buyers and products", "Arcs that keep their direction", "Worst"], table)


if __name__ == "__main__":
    main()

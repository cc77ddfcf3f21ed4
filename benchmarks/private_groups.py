"""Groups and best sellers with people hidden: python -m benchmarks.private_groups YARDSTICK

`mixing` and `within` are the yardstick's. `sizes` is the share of nodes in the wrong group, and
`held` the share of the rows of `group_mixing` whose interval holds the real count.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dpsql
from examples.school_epidemic import AGES, attack_rates, town

Graph = tuple[pd.DataFrame, pd.Series]  # These are the edges, and each id's group.
TOP = 20


def block_graph(sizes: list[int], edges: dict[tuple[int, int], int], spread: list[float]) -> Graph:
    """Link pairs of groups at random. Each group's activity is lognormal, with its own `spread`."""
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    activity = generator.lognormal(0, np.array(spread)[groups])

    def some(group: int, count: int) -> Any:
        chances = activity * (groups == group)
        return generator.choice(len(groups), count, p=chances / chances.sum())

    ends = np.hstack([[some(a, count), some(b, count)] for (a, b), count in edges.items()])
    src, dst = np.unique(np.sort(ends, axis=0), axis=1)
    return pd.DataFrame({"src": src, "dst": dst}).query("src != dst"), pd.Series(groups)


def graphs(yardstick: Path) -> Iterator[tuple[str, Graph]]:
    for name, column in (("lastfm", "country"), ("email", "department")):
        nodes = pd.read_parquet(yardstick / f"kinds/{name}-nodes.parquet").set_index("id")
        yield name, (pd.read_parquet(yardstick / f"kinds/{name}.parquet"), nodes[column])
    contacts, people = town()
    yield "town", (pd.DataFrame(contacts), pd.Series(people["age"]))
    wards = {(0, 0): 2000, (0, 1): 24000, (0, 2): 9000, (1, 1): 4000, (1, 2): 2500, (2, 2): 500}
    yield "hospital", block_graph([8000, 800, 150], wards, [0.5, 0.5, 0.5])
    yield "no edge within", block_graph([6000, 3000, 3000], {(0, 1): 30000, (0, 2): 9000}, [1] * 3)
    uneven = {(0, 0): 20000, (1, 1): 20000, (0, 1): 5000}
    yield "hubs in one group", block_graph([5000, 5000], uneven, [0, 1.6])
    edges = pd.read_parquet(yardstick / "graphs/hepph.parquet").set_axis(["src", "dst"], axis=1)
    ids = np.unique(edges.to_numpy())
    yield "hepph, random groups", (edges, pd.Series(np.arange(len(ids)) % 12, ids))


def mixing_table(edges: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """Count edges by their ends' groups, both ways round."""
    pairs = np.unique(np.sort(edges[["src", "dst"]].to_numpy(), axis=1), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    both = pd.DataFrame(np.vstack([pairs, pairs[:, ::-1]]))
    return both.apply(lambda end: end.map(groups)).value_counts()


def distance(real: pd.Series, made: pd.Series) -> float:
    return float((real / real.sum()).sub(made / made.sum(), fill_value=0).abs().sum() / 2)


def group_errors(graph: Graph, epsilon: float, runs: int) -> Iterator[dict[str, float]]:
    edges, groups = graph
    real, values = mixing_table(edges, groups), sorted(set(groups.tolist()))
    sizes = groups[np.unique(edges[["src", "dst"]])].value_counts()
    options: dpsql.GraphOptions = {"protect": "node", "private_nodes": "people", "replace": True}
    with dpsql.connect(":memory:") as db:
        db.load(edges[["src", "dst"]], "edges")
        db.load(pd.DataFrame({"id": groups.index, "kind": groups.to_numpy()}), "people")
        for _ in range(runs):
            release = db.release_graph("edges", epsilon, group={"kind": values}, **options)
            nodes, cells = release.table("nodes").df(), release.table("group_mixing").df()
            if nodes.empty:
                continue
            synthetic = release.table("edges").df()
            made = mixing_table(synthetic, nodes.set_index("id")["kind"])
            within = [sum(t.get((v, v), 0) for v in values) / t.sum() for t in (real, made)]
            pairs = zip(cells.group_a, cells.group_b, strict=True)
            true = [real.get((a, b), 0) / (1 + (a == b)) for a, b in pairs]
            errors = {
                "mixing": distance(real, made),
                "within": abs(within[0] - within[1]),
                "sizes": distance(sizes, nodes["kind"].value_counts()),
                "edges": abs(made.sum() / real.sum() - 1),
                "held": ((cells.low <= true) & (true <= cells.high)).mean(),
            }
            if values == AGES:
                people = {"id": groups.index, "age": groups}
                rates = (
                    attack_rates(edges, people),
                    attack_rates(synthetic, nodes.assign(age=nodes.kind)),
                )
                first, second = (sorted(each, key=each.get) for each in rates)
                errors["same ranking"] = first == second
            yield errors


def baskets(yardstick: Path) -> Iterator[tuple[str, pd.DataFrame, list[Any]]]:
    retail = pd.read_parquet(yardstick / "values/retail.parquet")
    pairs = retail[["person", "product"]].set_axis(["src", "dst"], axis=1).drop_duplicates()
    products = sorted(set(pairs.dst))
    yield "retail", pairs, products
    yield "retail, 50,000 unsold", pairs, products + [f"unsold {n}" for n in range(50_000)]
    films = pd.read_parquet(yardstick / "kinds/movielens.parquet")[["src", "dst"]]
    yield "movielens", films, sorted(set(films.dst))
    # The best sellers are bought only by a few wholesalers, whom a low cap all but drops.
    generator = np.random.default_rng(0)
    light = np.repeat(np.arange(5000), 5), generator.integers(200, 1000, 25_000)
    buyers, items = np.nonzero(generator.random((400, 200)) < np.linspace(1, 0.1, 200))
    rows = {"src": np.append(light[0], buyers + 5000), "dst": np.append(light[1], items)}
    yield "wholesalers", pd.DataFrame(rows).drop_duplicates(), list(range(1000))


def sales_errors(
    pairs: pd.DataFrame, listed: list[Any], epsilon: float, runs: int
) -> Iterator[dict[str, float]]:
    real = pairs.dst.value_counts()
    options: dpsql.GraphOptions = {"bipartite": True, "protect": "src", "public_nodes": listed}
    with dpsql.connect(":memory:") as db:
        db.load(pairs, "sales")
        for _ in range(runs):
            release = db.release_graph("sales", epsilon, replace=True, **options)
            made = release.table("edges").df().dst.value_counts()
            yield {
                f"top {TOP}": len(set(real.index[:TOP]) & set(made.index[:TOP])),
                "popularity": distance(real, made),
                "edges": abs(made.sum() / real.sum() - 1),
            }


def show(name: str, epsilon: float, runs: Iterator[dict[str, float]]) -> None:
    """Print each figure's mean and range."""
    table = pd.DataFrame(list(runs), dtype=float)
    cells = (f"{key} {c.mean():.3g} ({c.min():.3g} to {c.max():.3g})" for key, c in table.items())
    print(f"{name}, epsilon {epsilon:g}, {len(table)} not empty: {', '.join(cells)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--only", default="", help="Run the data sets whose names hold this.")
    parser.add_argument("--epsilon", type=float, help="Default: 2 for groups, and 4 for sales.")
    given = parser.parse_args()
    for name, graph in graphs(given.yardstick):
        if given.only in f"groups: {name}":
            epsilon = given.epsilon or 2
            show(name, epsilon, group_errors(graph, epsilon, given.runs))
    for name, pairs, listed in baskets(given.yardstick):
        if given.only in f"sales: {name}":
            epsilon = given.epsilon or 4
            show(name, epsilon, sales_errors(pairs, listed, epsilon, given.runs))


if __name__ == "__main__":
    main()

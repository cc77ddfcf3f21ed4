"""The error that reports predict, over the true one: python -m benchmarks.predicted_error YARDSTICK

Points are scored by the yardstick's own scorer, and people and graphs by `evaluate`.
1 is a perfect forecast, and nan is none.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import fmean
from types import ModuleType

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import dpsql
from benchmarks import unseen_graphs
from benchmarks.points import EPSILONS
from benchmarks.support import print_table, scorer
from dpsql.db.arrow import arrow_table
from dpsql.graph import profile as graphs
from dpsql.graph.report import graph_errors
from dpsql.places.box import Box
from dpsql.points import ranges
from dpsql.points.report import range_errors
from dpsql.report.forecast import NoForecastError

GRAPH_EPSILON = 1.0
PEOPLE_EPSILONS = (0.3, 1.0, 4.0)
PEOPLE_BOUNDS = {
    "valleybike": Box(-72.75, 42.05, -72.45, 42.45),
    "foursquare": Box(-125, 24, -66, 50),
}
GENERATED_GRAPHS = ("roads", "small world", "coauthors", "Holme-Kim", "bipartite")

rerun = partial(dpsql.connect, ":memory:")


def point_ratios(score: ModuleType, name: str) -> list[float]:
    points, box = score.load(name), score.bounds(name)
    queries = score.workload(points, box)
    truth = score.truth(points, queries)
    ratios = []
    with rerun() as db:
        db.load(arrow_table({"x": points[:, 0], "y": points[:, 1]}), "points")
        for epsilon in EPSILONS:
            release = db.release_points(
                "points", epsilon, one_row_per_person=True, bounds=box, replace=True
            )
            cells = ranges.occupied_cells(release)
            true = score.score(np.column_stack(list(cells.values())), queries, truth, len(points))
            predicted = range_errors(release, cells, Box(*box), rerun)
            ratios += [row.error / true[size] for row, size in zip(predicted, true, strict=True)]
    return ratios


def commuters(people: int = 20_000) -> pa.Table:
    """Rows near each person's home or workplace. A few people have hundreds."""
    generator = np.random.default_rng(0)
    person = np.repeat(np.arange(people), np.ceil(generator.lognormal(1, 1.3, people)).astype(int))
    towns = generator.uniform(0.15, 0.85, (12, 2))
    haunts = generator.normal(towns[generator.integers(len(towns), size=(people, 2))], 0.03)
    x, y = generator.normal(haunts[person, generator.integers(2, size=len(person))], 0.005).T
    return arrow_table({"x": x, "y": y, "person": person})


def people_ratios(rows: pa.Table, box: Box) -> list[float]:
    ratios = []
    with rerun() as db:
        db.load(rows, "visits")
        for epsilon in PEOPLE_EPSILONS:
            release = db.release_points(
                "visits", epsilon, person="person", x="x", y="y", bounds=box, replace=True
            )
            true = db.evaluate(release.name)["metrics"][1:]
            try:
                predicted = range_errors(release, ranges.occupied_cells(release), box, rerun)
                ratios += [a.error / b["error"] for a, b in zip(predicted, true, strict=True)]
            except NoForecastError:
                ratios += [np.nan] * len(true)
    return ratios


def graph_ratios(edges: pa.Table, releases: int) -> dict[str, float]:
    with rerun() as db:
        table = db.load(edges, "edges").table
        true = []
        for _ in range(releases):
            release = db.release_graph(table, GRAPH_EPSILON, replace=True)
            metrics = db.evaluate(release.name)["metrics"]
            true.append({row["metric"]: row["error"] for row in metrics})
        predicted = graph_errors(release, graphs.released_profile(release), rerun)
    means = {metric: fmean(errors[metric] for errors in true) for metric in true[0]}
    return {row.metric: row.error / means[row.metric] for row in predicted if means[row.metric]}


def print_graphs(edges: dict[str, pa.Table], releases: int) -> None:
    ratios = [graph_ratios(table, releases) for table in edges.values()]
    metrics = dict.fromkeys(metric for graph in ratios for metric in graph)
    rows = [[metric, *(graph.get(metric, np.nan) for graph in ratios)] for metric in metrics]
    print_table([f"ε {GRAPH_EPSILON:g}", *edges], rows)


def generated_graph(kind: str) -> pa.Table:
    src, dst = unseen_graphs.generate(kind, nodes=3000, seed=0).T
    return arrow_table({"src": src, "dst": dst})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    kinds = ["points", "people", "graphs", "generated-graphs"]
    parser.add_argument("--kinds", nargs="*", choices=kinds, default=kinds)
    parser.add_argument("--releases", type=int, default=8, help="per graph")
    options = parser.parse_args()
    yardstick = options.yardstick.resolve()
    if "points" in options.kinds:
        score = scorer(yardstick, "points_score")
        names = json.loads((yardstick / "points" / "datasets.json").read_text())
        header = [f"ε {epsilon:g}, {size}" for epsilon in EPSILONS for size in score.SIZES]
        print_table(["points", *header], [[name, *point_ratios(score, name)] for name in names])
    if "people" in options.kinds:
        sets = {
            name: (pq.read_table(yardstick / "tables" / f"{name}.parquet"), box)
            for name, box in PEOPLE_BOUNDS.items()
        } | {"commuters": (commuters(), Box(0, 0, 1, 1))}
        header = [f"ε {epsilon:g}, {size}" for epsilon in PEOPLE_EPSILONS for size in ranges.SIZES]
        print_table(["people", *header], [[name, *people_ratios(*sets[name])] for name in sets])
    if "graphs" in options.kinds:
        files = sorted((yardstick / "graphs").glob("*.parquet"))
        print_graphs({file.stem: pq.read_table(file) for file in files}, options.releases)
    if "generated-graphs" in options.kinds:
        print_graphs({kind: generated_graph(kind) for kind in GENERATED_GRAPHS}, options.releases)


if __name__ == "__main__":
    main()

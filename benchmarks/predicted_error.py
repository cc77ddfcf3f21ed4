"""The error that reports predict, over the true one: python -m benchmarks.predicted_error YARDSTICK

Points are scored by the yardstick's own scorer, and graphs by `evaluate`. 1 is a perfect forecast.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import fmean
from types import ModuleType

import numpy as np

import dpsql
from benchmarks.points import EPSILONS
from benchmarks.support import print_table, scorer
from dpsql.evaluation import graphs, ranges
from dpsql.points.box import Box
from dpsql.report.rehearsal import graph_errors, range_errors
from dpsql.udf import arrow_table

GRAPH_EPSILON = 1.0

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


def graph_ratios(file: Path, releases: int) -> dict[str, float]:
    with rerun() as db:
        table = db.load(file).table
        true = []
        for _ in range(releases):
            release = db.release_graph(table, GRAPH_EPSILON, replace=True)
            true.append([row["error"] for row in db.evaluate(release.name)["metrics"]])
        predicted = graph_errors(release, graphs.released_profile(release), rerun)
    return {
        row.metric: row.error / fmean(errors) if any(errors) else np.nan
        for row, *errors in zip(predicted, *true, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    kinds = ["points", "graphs"]
    parser.add_argument("--kinds", nargs="*", choices=kinds, default=kinds)
    parser.add_argument("--releases", type=int, default=8, help="per graph")
    options = parser.parse_args()
    yardstick = options.yardstick.resolve()
    if "points" in options.kinds:
        score = scorer(yardstick, "points_score")
        names = json.loads((yardstick / "points" / "datasets.json").read_text())
        header = [f"ε {epsilon:g}, {size}" for epsilon in EPSILONS for size in score.SIZES]
        print_table(["points", *header], [[name, *point_ratios(score, name)] for name in names])
    if "graphs" in options.kinds:
        files = sorted((yardstick / "graphs").glob("*.parquet"))
        ratios = [graph_ratios(file, options.releases) for file in files]
        rows = [[metric, *(graph[metric] for graph in ratios)] for metric in ratios[0]]
        print_table([f"ε {GRAPH_EPSILON:g}", *(file.stem for file in files)], rows)


if __name__ == "__main__":
    main()

"""Speed of counts beside their peers: python -m benchmarks.count_speed YARDSTICK

It needs pipeline-dp. Points are generated around the yardstick's New York tracts.
"""

import argparse
import json
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import shapely

import dpsql
from benchmarks.support import print_table, run_dpsql, run_python
from dpsql.db.arrow import arrow_table

ZONES, KINDS = 500, 20
TREE_JOIN = """
import json, sys, pandas, shapely
rows = pandas.read_parquet(sys.argv[1], columns=["x", "y"])
shapes = [shapely.geometry.shape(f["geometry"]) for f in json.load(open(sys.argv[2]))["features"]]
point, tract = shapely.STRtree(shapes).query(shapely.points(rows.x, rows.y), "intersects")
pandas.Series(tract).value_counts()
"""


def write_trips(path: Path, tracts: Path, rows: int) -> None:
    """Some tracts are far busier than others, and most trips are short."""
    random = np.random.default_rng(0)
    features = json.loads(tracts.read_text())["features"]
    centres = shapely.get_coordinates(
        [shapely.geometry.shape(f["geometry"]).centroid for f in features]
    )
    busy = random.lognormal(0, 1.5, len(centres))
    start = centres[random.choice(len(centres), rows, p=busy / busy.sum())]
    start += random.normal(0, 0.002, start.shape)
    end = start + random.laplace(0, 0.015, start.shape)
    columns = dict(zip(("x", "y", "to_x", "to_y"), (*start.T, *end.T), strict=True))
    pq.write_table(arrow_table(columns | {"who": random.integers(rows // 10, size=rows)}), path)


def against_pipeline_dp(rows: int) -> list[object]:
    import pipeline_dp

    random = np.random.default_rng(0)
    who, zone = random.integers(rows // 5, size=rows), random.zipf(1.3, rows) % ZONES
    table = {"who": who, "zone": zone, "kind": random.integers(KINDS, size=rows)}
    records = list(zip(*(column.tolist() for column in table.values()), strict=True))
    started = time.perf_counter()
    budget = pipeline_dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=0)
    counts = pipeline_dp.DPEngine(budget, pipeline_dp.LocalBackend()).aggregate(
        records,
        pipeline_dp.AggregateParams(
            [pipeline_dp.Metrics.COUNT],
            max_partitions_contributed=8,
            max_contributions_per_partition=1,
        ),
        pipeline_dp.DataExtractors(lambda row: row[0], lambda row: row[1:], lambda row: 0),
        public_partitions=list(product(range(ZONES), range(KINDS))),
    )
    budget.compute_budgets()
    assert len(list(counts)) == ZONES * KINDS
    theirs, ours = time.perf_counter() - started, []
    with dpsql.connect(":memory:") as db:
        db.load(arrow_table(table), "visits")
        for _ in range(3):
            started = time.perf_counter()
            by = {"zone": range(ZONES), "kind": range(KINDS)}
            db.release_counts("visits", 1, person="who", by=by, replace=True)
            ours.append(time.perf_counter() - started)
    work = f"{rows:,} rows of people, in process"
    return [work, min(ours), "–", "PipelineDP, local", theirs, f"1/{theirs / min(ours):.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    tracts = options.yardstick.resolve() / "tables" / "nyc-tracts.geojson"
    results = [against_pipeline_dp(options.rows // 10)]
    with TemporaryDirectory() as name:
        folder, zones = Path(name), ["--regions", tracts, "--key", "tract"]
        write_trips(folder / "trips.parquet", tracts, options.rows)
        baseline = run_python("-c", TREE_JOIN, "trips.parquet", tracts, folder=folder)
        for work, flags in {
            "in 2,166 tracts": [*zones, "--protect", "row"],
            "the same, `--person`": [*zones, "--person", "who"],
            "in hexagons": ["--h3", 8, "--bounds=-74.3,40.5,-73.7,40.9", "--protect", "row"],
            "flows between the tracts": [
                *zones,
                "--to-x",
                "to_x",
                "--to-y",
                "to_y",
                "--protect",
                "row",
            ],
            "the same flows, `--person`": [
                *zones,
                "--to-x",
                "to_x",
                "--to-y",
                "to_y",
                "--person",
                "who",
            ],
        }.items():
            command = ["release", "counts", "trips.parquet", "--epsilon", 1, *flags]
            cost = run_dpsql(*command, "--db", f"{len(results)}.duckdb", folder=folder)
            figures = cost.seconds, round(cost.megabytes), "shapely and pandas", baseline.seconds
            results.append(
                [f"{options.rows:,} rows: {work}", *figures, cost.seconds / baseline.seconds]
            )
    print_table(["Work", "Seconds", "Peak MB", "Baseline", "Its seconds", "Ratio"], results)


if __name__ == "__main__":
    main()

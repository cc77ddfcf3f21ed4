"""Start-up, noise, queries, and how the other commands grow: python -m benchmarks.command_speed"""

import json
import os
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import duckdb
import numpy as np
import opendp.prelude as dp
import shapely

from benchmarks.support import print_table, run_dpsql, run_python
from dpsql.db.arrow import arrow_table
from dpsql.privacy import noise
from dpsql.samples import CITY, friendships, trips

SMALL, LARGE = 1, 10  # times 300,000 pairs and 1,000,000 points


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def compared(work: str, ours: float, baseline: str, theirs: float) -> list[object]:
    return [work, f"{ours * 1000:.3g}", baseline, f"{theirs * 1000:.3g}", f"{ours / theirs:.2g}"]


def noise_row() -> list[object]:
    """Milliseconds for 100,000 draws at scale 10, through the UDF."""
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T=int)), dp.l1_distance(T=int)
    theirs = dp.m.make_laplace(*space, scale=10.0)
    rates = np.full(1_000_000, noise.fixed_point_rate(Fraction(1, 10)))
    ours = best_seconds(lambda: noise.add_noise(rates * 0, rates), 4) / 10
    baseline = best_seconds(lambda: theirs([0] * 100_000), 3)
    return [
        *compared("100,000 noise draws", ours, "OpenDP", baseline)[:-1],
        f"1/{baseline / ours:.0f}",
    ]


def start_up_rows(folder: Path) -> list[list[object]]:
    plain = min(run_python("-c", "import duckdb", folder=folder) for _ in range(9)).seconds
    ours = {
        word: min(run_dpsql(word, folder=folder) for _ in range(9)) for word in ("--help", "list")
    }
    return [
        compared(f"`dpsql {word}`", cost.seconds, "`import duckdb`", plain)
        for word, cost in ours.items()
    ]


def range_count_rows(folder: Path) -> list[list[object]]:
    """The mean over random rectangles of 0.01% to 10% of the map."""
    generator = np.random.default_rng(0)
    sides = 10 ** generator.uniform(-2, -0.5, (50, 1))
    low = generator.random((50, 2)) * (1 - sides)
    corner, span = np.array(CITY[:2]), np.subtract(CITY[2:], CITY[:2])
    boxes = np.hstack([corner + low * span, corner + (low + sides) * span]).tolist()
    with duckdb.connect(folder / "dpsql.duckdb", read_only=True) as client:

        def seconds(query: str) -> float:
            texts = [query.format(*box) for box in boxes]
            return best_seconds(lambda: [client.execute(t).fetchall() for t in texts], 5) / len(
                texts
            )

        [(cells,)] = client.execute("SELECT count(*) FROM trips_dp.cells").fetchall()
        ours = seconds("SELECT trips_dp.range_count({}, {}, {}, {})")
        everything = "SELECT sum(count) FROM trips_dp.cells"
        overlapping = everything + " WHERE xmax > {} AND ymax > {} AND xmin < {} AND ymin < {}"
        return [
            compared(f"`range_count`, {cells:,} cells", ours, baseline, seconds(query))
            for baseline, query in [
                ("a sum over the cells in the rectangle", overlapping),
                ("a sum over all cells", everything),
            ]
        ]


def write_inputs(folder: Path, size: int) -> None:
    edges = friendships(25_000 * size)
    tables = {
        "friends.txt": ({"a": edges[:, 0], "b": edges[:, 1]}, "HEADER false, DELIMITER ' '"),
        "trips.csv": (trips(400_000 * size), "HEADER true"),
    }
    for name, (columns, options) in tables.items():
        with duckdb.connect() as connection:
            connection.register("rows", arrow_table(columns))
            connection.execute(f"COPY rows TO '{folder / name}' (FORMAT csv, {options})")
    centres = np.random.default_rng(0).uniform(CITY[:2], CITY[2:], (100 * size, 2))
    districts = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres)))
    districts = shapely.segmentize(districts & np.array(shapely.box(*CITY)), 0.001)
    features = [
        {"type": "Feature", "properties": {"id": id}, "geometry": shape.__geo_interface__}
        for id, shape in enumerate(districts)
    ]
    (folder / "districts.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )


RELEASES = [
    "release graph friends --epsilon 1 --replace",
    f"release points trips --epsilon 1 --protect row {CITY.flag()} --replace",
]
COMMANDS = [
    "export friends_dp --to out.txt",
    "export friends_dp --to out.graphml",
    "export trips_dp --to out.geojson",
    "export friends_dp trips_dp --to out.duckdb",
    "aggregate trips_dp --regions districts.geojson --key id",
    "report friends_dp --to friends.html",
    "report trips_dp --to trips.html",
    "evaluate friends_dp",
    "evaluate trips_dp",
]


def command_seconds(folder: Path, size: int) -> dict[str, float]:
    write_inputs(folder, size)
    lines = ["load friends.txt", "load trips.csv", *RELEASES, *COMMANDS]
    seconds = {line: run_dpsql(*line.split(), folder=folder).seconds for line in lines}
    return {line: taken for line, taken in seconds.items() if line not in RELEASES}


def print_first_runs(folder: Path) -> None:
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "empty cache")):
        rows = [
            [f"`{line.split(' --')[0]}`", run_dpsql(*line.split(), folder=folder).seconds]
            for line in RELEASES
        ]
    print_table(["First run, which compiles", "s"], rows)


def main() -> None:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        small, large = Path(first), Path(second)
        before, after = command_seconds(small, SMALL), command_seconds(large, LARGE)
        rows = [noise_row(), *range_count_rows(large), *start_up_rows(small)]
        print_table(["Work", "ms", "Baseline", "ms", "Ratio"], rows)
        growth = [
            [f"`{line}`", before[line], after[line], after[line] / before[line]] for line in before
        ]
        print_table(["Command", "1×, s", "10×, s", "Growth"], growth)
        print_first_runs(small)


if __name__ == "__main__":
    main()

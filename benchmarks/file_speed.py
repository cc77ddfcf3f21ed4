"""Commands that start from a file: python -m benchmarks.file_speed [--old CHECKOUT]

Each is timed as a whole process, in turns with its baseline, and the best of the runs counts.
`--old` is a checkout of version 0.1.0, which graphs are compared with.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from benchmarks.graph_speed import clustered
from benchmarks.support import Cost, print_table, run_python

RUNS = 3
TRIPS = """
    SELECT (pow(random(), 2) * {rows} / 20)::BIGINT AS rider,
        round(-74 + (random() + random() + random() - 1.5) * 0.2, 6) AS lon,
        round(40.7 + (random() + random() + random() - 1.5) * 0.13, 6) AS lat,
        TIMESTAMP '2024-01-01' + to_seconds((random() * 366 * 86400)::BIGINT) AS started
    FROM range({rows})"""
COUNTS = (
    "--epsilon 1 --person rider --h3 8 --bounds=-74.3,40.5,-73.7,40.9 --time started --every month "
    "--period 2024-01-01,2025-01-01"
)
GROUP_BY = "SELECT round(lon, 2), round(lat, 2), month(started), count(*) FROM '{}' GROUP BY ALL"
QUERY = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()"
# It runs the command of the checkout that is named first, with the cache that is named next.
LAUNCH = (
    "import os, runpy, sys; sys.path.insert(0, sys.argv.pop(1));"
    "os.environ['NUMBA_CACHE_DIR'] = sys.argv.pop(1);"
    "runpy.run_module('dpsql', run_name='__main__')"
)
HERE = Path(__file__).parents[1]

Timed = Callable[[Path], Cost]  # It is given an empty folder to work in.


def command(checkout: Path, cache: Path | None, line: str, folder: Path) -> Cost:
    cache = cache or folder / "empty cache"
    return run_python("-c", LAUNCH, checkout, cache, *line.split(), folder=folder)


def query(database: str, sql: str, folder: Path) -> Cost:
    return run_python("-c", QUERY, database, sql, folder=folder)


def compared(work: str, ours: Timed, baseline: str, theirs: Timed) -> list[object]:
    costs = []
    for timed in [ours, theirs] * RUNS:
        with TemporaryDirectory() as fresh:
            costs.append(timed(Path(fresh)))
    cost, other = min(costs[::2]), min(costs[1::2]).seconds
    return [work, cost.seconds, round(cost.megabytes), baseline, other, cost.seconds / other]


def from_files(folder: Path, rows: int) -> Iterator[list[object]]:
    ours, csv = partial(command, HERE, folder / "cache"), folder / "trips.csv"
    with duckdb.connect() as writer:
        writer.sql(f"SELECT setseed(0); CREATE TABLE trips AS {TRIPS.format(rows=rows)}")
        for file in (csv, csv.with_suffix(".parquet")):
            writer.sql(f"COPY trips TO '{file}'")
    for kind, file in (("CSV", csv), ("Parquet", csv.with_suffix(".parquet"))):
        yield compared(
            f"counts by hexagon and month, `--person`, {rows:,} rows of {kind}",
            partial(ours, f"release counts {file} {COUNTS}"),
            "DuckDB's GROUP BY on it",
            partial(query, ":memory:", GROUP_BY.format(file)),
        )
    create = partial(query, "plain.duckdb", f"CREATE TABLE trips AS FROM '{csv}'")
    yield compared(
        "`load` of that CSV file", partial(ours, f"load {csv}"), "`CREATE TABLE AS`", create
    )


def against_old(folder: Path, old: Path) -> Iterator[list[object]]:
    caches, files = {HERE: folder / "cache", old: folder / "old cache"}, {}
    for edges in (180_000, 3_000_000):
        files[edges] = folder / f"edges{edges}.txt"
        np.savetxt(files[edges], clustered(edges, np.random.default_rng(0)), fmt="%d")
    line = f"release graph {files[180_000]} --epsilon 1 --out out.duckdb"
    ours, theirs = (partial(command, each, cache, line) for each, cache in caches.items())
    yield compared("a graph of 180,000 edges", ours, "version 0.1.0", theirs)
    ours, theirs = (partial(command, each, None, line) for each in caches)
    yield compared("the same, with no compiled code cached", ours, "version 0.1.0", theirs)
    evaluations = []
    for number, (checkout, cache) in enumerate(caches.items()):
        where = f"--db {folder / f'large{number}.duckdb'}"
        release = f"release graph {files[3_000_000]} --epsilon 1 --name large {where}"
        command(checkout, cache, release, folder)
        evaluations.append(partial(command, checkout, cache, f"evaluate large {where}"))
    yield compared("`evaluate` on 3,000,000 edges", evaluations[0], "version 0.1.0", evaluations[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000, help="0 leaves the trips out")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = list(from_files(Path(folder), options.rows)) if options.rows else []
        if options.old:
            rows += against_old(Path(folder), options.old.resolve())
    print_table(["Work", "Seconds", "Peak MB", "Baseline", "Its seconds", "Ratio"], rows)


if __name__ == "__main__":
    main()

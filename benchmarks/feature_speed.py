"""Features by command, Python and SQL, at two sizes: python -m benchmarks.feature_speed

The command is a whole process. The other two are calls in a process that has made a release before.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import dpsql
from benchmarks.graph_speed import clustered
from benchmarks.support import print_table, run_dpsql
from dpsql.db.arrow import arrow_table
from dpsql.samples import CITY, trips

_PLACES = {"person": "rider", "bounds": ",".join(map(str, CITY))}
_YEAR = {"time": "started", "period": "2024-01-01,2025-01-01"}
RELEASES: dict[str, tuple[str, dict[str, Any]]] = {
    "graph": ("graph", {}),
    "direction and weights": ("graph", {"directed": True, "count_rows": True}),
    "two sides": ("graph", {"bipartite": True}),
    "`--protect node`": ("graph", {"protect": "node"}),
    "`--protect src`": ("graph", {"bipartite": True, "protect": "src"}),
    "points": ("points", _PLACES),
    "`--period` and `--min-cell`": ("points", _PLACES | _YEAR | {"min_cell": "250m"}),
    "counts by hexagon and month": ("counts", _PLACES | _YEAR | {"h3": 8, "every": "month"}),
}
OF_THE_COUNTS: dict[str, tuple[str, dict[str, Any]]] = {
    "rounded GeoPackage": ("export", {"to": "out.gpkg", "round": True}),
    "report": ("report", {"to": "out.html"}),
}


def flags(options: dict[str, Any]) -> list[str]:
    named = {f"--{key.replace('_', '-')}": value for key, value in options.items()}
    return [flag if value is True else f"{flag}={value}" for flag, value in named.items()]


def seconds(call: Callable[..., object], *arguments: object, **keywords: object) -> float:
    started = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - started


def times(folder: Path, rows: int, commands: bool = True) -> dict[str, list[object]]:
    file, found = folder / "dpsql.duckdb", {}
    with dpsql.connect(file) as db:
        src, dst = clustered(rows, np.random.default_rng(0)).T.copy()
        db.load(arrow_table({"src": src, "dst": dst}), "edges", replace=True)
        db.load(arrow_table(trips(rows * 2 // 5)), "trips", replace=True)

    def command(*line: object) -> float | None:
        return run_dpsql(*line, folder=folder).seconds if commands else None

    for title, (kind, given) in RELEASES.items():
        source, options = "edges" if kind == "graph" else "trips", given | {"replace": True}
        whole = command("release", kind, source, "--epsilon=1", *flags(options))
        with dpsql.connect(file) as db:
            dpsql.register(db)
            query = f"SELECT dp_release_{kind}('{source}', 1, '{source}_dp', ?)"
            in_python = seconds(db.release, kind, source, 1, **options)
            in_sql = seconds(db.connection.execute, query, [json.dumps(options)])
        found[title] = [whole, in_python, in_sql]
    for title, (verb, given) in OF_THE_COUNTS.items():
        options = given | {"to": folder / given["to"], "replace": True}
        whole = command(verb, "trips_dp", *flags(options))
        with dpsql.connect(file) as db:
            found[title] = [whole, seconds(getattr(db, verb), "trips_dp", **options), "–"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="and ten times as many")
    rows = parser.parse_args().rows
    with TemporaryDirectory() as name:
        times(Path(name), 20_000, commands=False)  # compiles and imports
        small, large = (times(Path(name), size) for size in (rows, 10 * rows))
    ways = [f"{way}, {size}" for size in ("1×", "10×") for way in ("command", "Python", "SQL")]
    print_table(["Seconds", *ways], [[title, *small[title], *large[title]] for title in small])


if __name__ == "__main__":
    main()

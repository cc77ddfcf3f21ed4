"""Features by command, Python and SQL, at two sizes: python -m benchmarks.feature_speed

The command is a whole process. The other two are calls in a process that has made a release before.
"""

import argparse
import json
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely

import dpsql
from benchmarks.graph_speed import clustered
from benchmarks.support import Cost, print_table, run_dpsql
from dpsql.db.arrow import arrow_table
from dpsql.samples import CITY, trips

SIDE = 40  # The map has this many square zones along each side.
_PLACES = {"person": "rider", "bounds": ",".join(map(str, CITY))}
_YEAR = {"time": "started", "period": "2024-01-01,2025-01-01"}
_HEXAGONS = _PLACES | _YEAR | {"h3": 8, "every": "month"}
_PEOPLE, _ROWS = {"person": "rider"}, {"protect": "row"}
_KINDS = {"by": "kind=" + ",".join(map(str, range(100)))}
_ZONES = {"regions": "zones.geojson", "key": "zone", "every": "month"} | _ROWS | _YEAR
_FARES = "SELECT name, count(*), avg(fare) FROM trips JOIN kinds USING (kind) GROUP BY ALL"
_SIDES = {"bipartite": True, "protect": "src"}
_ROLES = {"protect": "node", "private_nodes": "people", "group": "role=0,1,2,3,4,5,6,7"}
_DAY = {"time": "started", "period": "2024-03-01,2024-03-02"}
# Each has a kind, a source and options. The last is the one that is exported and reported.
RELEASES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "graph": ("graph", "edges", {}),
    "direction and weights": ("graph", "edges", {"directed": True, "count_rows": True}),
    "flows between groups": (
        "graph",
        "edges",
        {"directed": True, "count_rows": True, "public_nodes": "members", "group": "role"},
    ),
    "two sides": ("graph", "edges", {"bipartite": True}),
    "a graph's `--period`": ("graph", "edges", _YEAR),
    "`--protect node`": ("graph", "edges", {"protect": "node"}),
    "`--private-nodes`": ("graph", "edges", _ROLES),
    "`--protect src`": ("graph", "edges", _SIDES),
    "a catalogue": ("graph", "edges", _SIDES | {"public_nodes": "members", "node_id": "id"}),
    "points": ("points", "trips", _PLACES),
    "`--period` and `--min-cell`": ("points", "trips", _PLACES | _YEAR | {"min_cell": "250m"}),
    "`--crs`": ("points", "trips", _PLACES | {"x": "east", "y": "north", "crs": "EPSG:3857"}),
    "`--sum` and `--mean`": ("counts", "trips", _PEOPLE | _KINDS | {"sum": "fare", "mean": "fare"}),
    "`--quantiles`": ("counts", "trips", _PEOPLE | _KINDS | {"quantiles": "fare=0.5,0.9"}),
    "unlisted keys": ("counts", "trips", _PEOPLE | {"by": "kind", "delta": 1e-7}),
    "`--count-column`": ("counts", "trips", _ROWS | _KINDS | {"count_column": "seats"}),
    "a query with a join": ("query", _FARES, _PEOPLE | {"public": "kinds"}),
    "`--time-zone`": (
        "counts",
        "trips",
        _ROWS | {"time": "instant", "time_zone": "America/New_York", "every": "hour-of-day"},
    ),
    "`--every 15min`": ("counts", "trips", _ROWS | _DAY | {"every": "15min"}),
    "`--per day`": ("counts", "trips", _HEXAGONS | {"per": "day"}),
    "`--within` and `--population`": (
        "counts",
        "trips",
        _ZONES | {"within": "district", "population": "residents"},
    ),
    "`--region-column`": ("counts", "trips", _ZONES | {"region_column": "zone"}),
    "`--append`, a second month": ("counts", "trips", _HEXAGONS | {"append": True}),
    "counts by hexagon and month": ("counts", "trips", _HEXAGONS),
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


def store_inputs(db: dpsql.Database, rows: int) -> None:
    src, dst = clustered(rows, np.random.default_rng(0)).T.copy()
    db.load(arrow_table({"src": src, "dst": dst}), "pairs")
    db.load(arrow_table(trips(rows * 2 // 5)), "rides")
    db.sql(f"""
        CREATE TABLE edges AS SELECT *, TIMESTAMP '2024-06-01' AS started FROM pairs;
        CREATE TABLE people AS SELECT range AS id, range % 8 AS role FROM range({rows // 5});
        CREATE TABLE members AS FROM people;
        CREATE TABLE kinds AS SELECT range AS kind, 'kind ' || range AS name FROM range(100);
        CREATE TABLE trips AS
        SELECT *, (hash(lon) % 100)::BIGINT AS kind, (hash(lat) % {SIDE**2})::BIGINT AS zone,
            exp(4 * random()) AS fare, 1 + kind % 4 AS seats, started::TIMESTAMPTZ AS instant,
            radians(lon) * 6378137 AS east, ln(tan(radians(45 + lat / 2))) * 6378137 AS north
        FROM rides""")
    x, y = (np.linspace(low, high, SIDE + 1) for low, high in CITY.axes)
    features = [
        {
            "type": "Feature",
            "properties": {"zone": SIDE * i + j, "district": i // 8, "residents": 1000},
            "geometry": shapely.box(x[i], y[j], x[i + 1], y[j + 1]).__geo_interface__,
        }
        for i, j in np.ndindex(SIDE, SIDE)
    ]
    Path("zones.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )


def prepared(source: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return the options to time. An append is given a series of one month to add to."""
    options = given | {"name": "made", "replace": True}
    if not given.get("append"):
        return options
    with dpsql.connect() as db:
        january = {"period": "2024-01-01,2024-02-01", "append": False}
        db.release("counts", source, 1, **options | january)
    return options | {"period": "2024-02-01,2024-03-01"}


def times(rows: int, commands: bool = True) -> dict[str, tuple[Cost, float, float | None]]:
    """Time each feature in the current folder: as a command, in Python and in SQL."""
    found: dict[str, tuple[Cost, float, float | None]] = {}
    Path("dpsql.duckdb").unlink(missing_ok=True)
    with dpsql.connect() as db:
        store_inputs(db, rows)

    def command(*line: object) -> Cost:
        return run_dpsql(*line, folder=Path()) if commands else Cost(0, 0)

    for title, (kind, source, given) in RELEASES.items():
        whole = command("release", kind, source, "--epsilon=1", *flags(prepared(source, given)))
        options = prepared(source, given)
        with dpsql.connect() as db:
            in_python = seconds(db.release, kind, source, 1, **options)
        options = prepared(source, given)
        with dpsql.connect() as db:
            dpsql.register(db)
            arguments = [source, options.pop("name"), json.dumps(options)]
            in_sql = seconds(
                db.connection.execute, f"SELECT dp_release_{kind}(?, 1, ?, ?)", arguments
            )
        found[title] = whole, in_python, in_sql
    for title, (verb, given) in OF_THE_COUNTS.items():
        options = given | {"replace": True}
        whole = command(verb, "made", *flags(options))
        with dpsql.connect() as db:
            found[title] = whole, seconds(getattr(db, verb), "made", **options), None
    return found


def _row(title: str, *sizes: tuple[Cost, float, float | None]) -> list[object]:
    (small, *small_calls), (large, *large_calls) = sizes
    both = [small.seconds, *small_calls, large.seconds, *large_calls]
    growth = max(b / a for a, b in zip(both, both[3:], strict=False) if a and b)
    return [title, *(each or "–" for each in both), growth, large.megabytes / small.megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="and ten times as many")
    rows = parser.parse_args().rows
    with TemporaryDirectory() as folder, chdir(folder):
        times(20_000, commands=False)  # compiles and imports
        small, large = (times(size) for size in (rows, 10 * rows))
    ways = [f"{way}, {size}" for size in ("1×", "10×") for way in ("command", "Python", "SQL")]
    header = ["Seconds", *ways, "Most growth in time", "In memory"]
    print_table(header, [_row(title, small[title], large[title]) for title in small])


if __name__ == "__main__":
    main()

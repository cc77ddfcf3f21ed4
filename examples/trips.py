"""A city releases where bike trips start, and hands analysts a file and a report."""

from pathlib import Path
from tempfile import mkdtemp

import duckdb
import pyarrow as pa

import dpsql
from dpsql.samples import CITY, trips

folder = Path(mkdtemp(prefix="dpsql-trips-"))
downtown = (-74.02, 40.70, -73.97, 40.76)

with dpsql.connect(":memory:") as db:
    db.load(pa.table(trips()), table="trips")
    # The bounds are the city's limits: public knowledge, not read from the data.
    print(db.release_points("trips", epsilon=1, person="rider", bounds=CITY))
    db.export("trips_dp", to=folder / "handout.duckdb")
    db.report("trips_dp", to=folder / "report.html")

# The analyst needs DuckDB only.
with duckdb.connect(folder / "handout.duckdb", read_only=True) as analyst:
    [(count,)] = analyst.execute("SELECT trips_dp.range_count(?, ?, ?, ?)", downtown).fetchall()
print(f"\nAbout {count:,.0f} trips start downtown. The files are in {folder}.")

"""The margins of `--within`, and what they cost: python -m benchmarks.larger_zones YARDSTICK

Every larger zone is followed over many releases, alone and by day. The real table is Uber's pickups
by tract, whose code starts with the borough. The generated ones are shaped against the model.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import shapely

import dpsql
from benchmarks.support import print_table

DAYS = pd.date_range("2014-04-01", "2014-04-30")
BY_DAY = {"time": "period", "every": "day", "period": ("2014-04-01", "2014-05-01")}
SIDE = 30  # A generated map has this many regions along each side.


@dataclass(frozen=True)
class Table:
    name: str
    rows: pd.DataFrame  # Each has a region, a period, a number `n` of events, and perhaps a person.
    zones: dict[str, tuple[shapely.Geometry, str]]  # Each region has a shape and a larger zone.
    epsilons: tuple[float, ...] = (1,)
    by_day: bool = True


def uber(yardstick: Path) -> Iterator[Table]:
    features = json.loads((yardstick / "tables/nyc-tracts.geojson").read_text())["features"]
    tracts = np.array([each["properties"]["tract"] for each in features])
    shapes = shapely.make_valid([shapely.geometry.shape(each["geometry"]) for each in features])
    trips = pd.read_parquet(yardstick / "tables/uber-nyc.parquet")
    trip, tract = shapely.STRtree(shapes).query(shapely.points(trips.x, trips.y), "within")
    placed = {"region": tracts[tract], "period": trips.time.dt.floor("D").to_numpy()[trip]}
    rows = pd.DataFrame(placed).value_counts().rename("n").reset_index()
    zones = {name: (shape.envelope, name[0]) for name, shape in zip(tracts, shapes, strict=True)}
    yield Table("uber, 5 boroughs", rows, zones, (0.1, 1, 4))
    yield Table("uber, no days", rows, zones, by_day=False)


def generated() -> Iterator[Table]:
    random, places = np.random.default_rng(0), np.arange(SIDE**2)
    strips = places // (SIDE**2 // 5)
    means = random.lognormal(0, 1, (len(places), 1)) * np.array([0.02, 0.2, 2, 20, 2])[strips, None]
    counts = random.poisson(means, (len(places), len(DAYS)))

    def table(name: str, counts: np.ndarray, larger: np.ndarray) -> Table:
        region, day = np.nonzero(counts)
        rows = pd.DataFrame({"region": region.astype(str), "period": DAYS[day]})
        x, y = np.divmod(places, SIDE)
        zones = zip(shapely.box(x, y, x + 1, y + 1), larger.astype(str), strict=True)
        named = dict(zip(places.astype(str), zones, strict=True))
        return Table(name, rows.assign(n=counts[region, day]), named)

    yield table("a borough of one region", counts, np.where(places == 500, 9, strips))
    spike, rise = counts.copy(), counts.copy()
    spike[7, 10] += 40
    rise[strips == 0, 10] += 1
    yield table("a spike in a quiet borough", spike, strips)
    yield table("1 more in all its regions", rise, strips)
    yield table("300 larger zones", counts, places // 3)
    people = table("people", counts, strips)
    rows = people.rows.loc[people.rows.index.repeat(people.rows.n)].assign(n=1)
    rows["person"] = (len(rows) / 4 * random.random(len(rows)) ** 1.2).astype(int)
    yield Table("people with about 4 rows", rows, people.zones)


def write_regions(table: Table, path: Path) -> None:
    features = [
        {"properties": {"name": name, "zone": zone}, "geometry": shape.__geo_interface__}
        for name, (shape, zone) in table.zones.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def released(
    db: dpsql.Database, table: Table, epsilon: float, options: dict, releases: int
) -> dict[str, pd.DataFrame]:
    """Stack each kind of figure from all releases, with its true value and its larger zone."""
    zone_of = {name: zone for name, (_, zone) in table.zones.items()}
    rows = table.rows.assign(zone=table.rows.region.map(zone_of))
    made = (db.release_counts("rows", epsilon, replace=True, **options) for _ in range(releases))
    stored = [(each.table("counts").df(), each.table("totals").df()) for each in made]
    counts, totals = map(pd.concat, zip(*stored, strict=True))
    given = totals.reindex(columns=["region", "period", "zone"]).notna()
    kinds = {"regions": ["region"], "days": ["period"], "zones": ["zone"]}
    kinds |= {"zones by day": ["zone", "period"]}
    parts = {
        name: totals[(given == given.columns.isin(by)).all(axis=1)] for name, by in kinds.items()
    }
    parts["cells"], kinds["cells"] = counts, ["region", "period"][: 1 + table.by_day]
    found = {}
    for name, part in parts.items():
        if len(part):
            true = rows.groupby(kinds[name]).n.sum().rename("true").reset_index()
            both = part.merge(true, how="left").fillna({"true": 0})
            found[name] = both.assign(
                zone=both.region.map(zone_of) if "region" in kinds[name] else both.get("zone"),
                held=both.true.between(both.low, both.high),
                width=both.high - both.low,
                error=(both["count"] - both.true).abs(),
            )
    return found


def margins(zones: pd.DataFrame, regions: pd.DataFrame, by: list[str]) -> list[object]:
    """Say how often the margins hold, and how wide they are over their regions' added up."""
    held = zones.groupby(by).held.mean()
    widths = zones.groupby("zone").width.sum() / regions.groupby("zone").width.sum()
    return [
        f"{held.mean():.2f}, {held.groupby('zone').mean().min():.2f}, {held.min():.2f}",
        f"{widths.mean():.3f}, {widths.max():.3f}",
        f"{zones.error.mean():.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--releases", type=int, default=100)
    asked = parser.parse_args()
    coverage, costs = [], []
    with dpsql.connect(":memory:") as db, TemporaryDirectory() as folder:
        for table in (*uber(asked.yardstick), *generated()):
            write_regions(table, path := Path(folder, "regions.geojson"))
            db.load(table.rows, "rows", replace=True)
            options = {
                "regions": path,
                "key": "name",
                "region_column": "region",
                "count_column": "n",
            }
            options |= {"person": "person"} if "person" in table.rows else {"protect": "row"}
            options |= BY_DAY if table.by_day else {}
            for epsilon in table.epsilons:
                within = released(db, table, epsilon, options | {"within": "zone"}, asked.releases)
                plain = released(db, table, epsilon, options, max(asked.releases // 5, 1))
                case: list[object] = [table.name, f"{epsilon:g}"]
                regions = within["regions" if table.by_day else "cells"]
                row = margins(within["zones"], regions, ["zone"])
                if table.by_day:
                    row += margins(within["zones by day"], within["cells"], ["zone", "period"])
                coverage.append(case + row + ["–"] * (6 - len(row)))
                ratios = (
                    ", ".join(
                        f"{within[n][c].mean() / plain[n][c].mean():.2f}"
                        for c in ("error", "width")
                    )
                    if n in plain
                    else "–"
                    for n in ("cells", "regions", "days")
                )
                costs.append([*case, *ratios])
    columns = ["held", "width", "error"]
    print_table(["table", "ε", *columns, *(f"by day: {each}" for each in columns)], coverage)
    print_table(
        ["error and width, over those without --within", "ε", "cells", "regions", "days"], costs
    )


if __name__ == "__main__":
    main()

"""One report of each kind, made when a test first asks for it."""

import json
import math
from contextlib import AbstractContextManager

import networkx as nx
import numpy as np
import pytest
import shapely

import dpsql
from dpsql.db.arrow import arrow_table
from dpsql.privacy import randomness
from dpsql.report import forecast

TEXT = "<b>&amp;</script><img src=x>"  # This is markup for HTML, and for a script element.
FORMULA = '=1+"2",3'
LONG = [f"Offences against the person, with or without a weapon, {end}" for end in ("in", "out")]
KINDS = ["portal", "flows", "hexagons", "points", "graph", "query"]
# The zones are a grid of 4 by 3, row by row from the south-west.
ZONES = [TEXT, FORMULA, "Café Nord", *(f"Ward {number}" for number in range(4, 13))]
CITIES = np.array([(-74.0, 40.7), (-87.6, 41.9), (-118.2, 34.1)])


class Pages(AbstractContextManager):
    def __init__(self, folder):
        self.folder, self.db = folder, dpsql.connect(":memory:")
        self.elsewhere = folder / "elsewhere.html"
        self.elsewhere.write_text("<!DOCTYPE html><title>Elsewhere</title>")

    def __exit__(self, *_):
        self.db.close()

    def __getitem__(self, name):
        path = self.folder / f"{name}.html"
        if not path.exists():
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(randomness, "secure_bytes", np.random.default_rng(0).bytes)
                patch.setattr(forecast, "_MOST_RUNS", 1)
                getattr(self, f"_{name}")(name)
                self.db.report(name, path, title=TEXT, note=TEXT)
        return path

    def row(self, name, table, **keys):
        """The release's one row with these keys, in which all others are NULL."""
        rows = self.db.show(name).table(table).to_arrow_table().to_pylist()
        others = [*rows[0]][: [*rows[0]].index("count")]
        (found,) = (
            row
            for row in rows
            if all(str(row[key]).removesuffix(" 00:00:00") == str(keys.get(key)) for key in others)
        )
        return found

    def _trips(self):
        """Store trips that differ by zone, and return the options that find their zones."""
        features = [
            {
                "type": "Feature",
                "properties": {
                    "name": name,
                    "borough": "West" if place % 4 < 2 else "East",
                    "residents": None if place == 3 else 1000 + 300 * place,
                },
                "geometry": shapely.box(
                    *(0.01 * (each + side) for side in (0, 1) for each in (place % 4, place // 4))
                ).__geo_interface__,
            }
            for place, name in enumerate(ZONES)
        ]
        regions = self.folder / "zones.geojson"
        regions.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        draw, size = np.random.default_rng(0), 30_000
        weights = np.array([4, 5, 6, 7, 3, 20, 9, 2, 1, 8, 12, 0.03])
        start, end = draw.choice(12, (2, size), p=weights / weights.sum())
        rows = {
            "lon": 0.01 * (start % 4 + 0.5),
            "lat": 0.01 * (start // 4 + 0.5),
            "lon2": 0.01 * (end % 4 + 0.5),
            "lat2": 0.01 * (end // 4 + 0.5),
            "days": draw.triangular(0, 20, 26, size).astype(np.int64),
            "code": draw.choice([1, 2, 2, 3, 3, 3], size),
            "fare": draw.gamma(4, 2 + start / 4),
        }
        self.db.load(arrow_table(rows), "drawn", replace=True)
        self.db.sql(
            "CREATE OR REPLACE TABLE trips AS SELECT *, DATE '2024-01-01' + days::INTEGER AS day, "
            "DATE '2024-01-01' + 7 * days::INTEGER AS later, ?[code] AS kind FROM drawn",
            [[TEXT, *LONG]],
        )
        return {"regions": regions, "key": "name", "protect": "row"}

    def _portal(self, name):
        zones = self._trips() | {"within": ["borough"], "population": "residents"}
        weeks = {"time": "day", "every": "week", "period": "2024-01-01,2024-01-27"}
        fares = {"sum": "fare", "mean": "fare", "quantiles": {"fare": [0.5]}}
        by = {"kind": [TEXT, *LONG]}
        self.db.release_counts("trips", 4, name=name, by=by, **zones, **weeks, **fares)

    def _flows(self, name):
        zones = self._trips() | {"to_x": "lon2", "to_y": "lat2"}
        quarters = {"time": "later", "every": "quarter", "period": "2024-01-01,2024-07-01"}
        self.db.release_counts("trips", 4, name=name, **zones, **quarters)
        # The darkest zone is to be hatched too.
        self.db.sql("UPDATE flows.totals SET reliable = false WHERE region = 'Ward 6'")

    def _series(self, name):
        """It counts distinct people, who cannot be added up, and it lacks March."""
        zones = self._trips() | {"protect": None, "person": "who", "count": "people"}
        self.db.sql("CREATE TABLE rides AS SELECT *, rowid // 2 AS who FROM trips")
        for period in ("2024-01-01,2024-03-01", "2024-04-01,2024-06-01"):
            months = {"time": "later", "every": "month", "period": period}
            self.db.release_counts("rides", 2, name=name, append=True, **zones, **months)

    def _cities(self):
        lon, lat = np.random.default_rng(0).normal(CITIES.repeat([5000, 2000, 900], 0), 0.01).T
        self.db.load(arrow_table({"lon": lon, "lat": lat}), "cities", replace=True)
        return "cities"

    def _hexagons(self, name):
        area = {"h3": 3, "bounds": (-125, 24, -66, 50)}
        self.db.release_counts(self._cities(), 1, name=name, protect="row", **area)

    def _points(self, name):
        globe = (-180, -90, 180, 90)
        self.db.release_points(self._cities(), 4, name=name, protect="row", bounds=globe)

    def _graph(self, name):
        self.db.load(nx.gnm_random_graph(70, 500, seed=0, directed=True), "arcs")
        self.db.sql(
            "CREATE TABLE ids AS SELECT i AS id, ? || i % 14 AS team FROM range(70) r(i)", [TEXT]
        )
        self.db.release_graph("arcs", 9, name=name, public_nodes="ids", group="team", directed=True)

    def _query(self, name):
        self._trips()
        sql = "SELECT kind, days, count(*) AS trips, avg(fare) AS fare FROM trips GROUP BY ALL"
        self.db.release_query(sql, 4, name=name, protect="row", delta=1e-6)


def written(row):
    """A count and its margin, as a page writes them."""
    return [f"{round(row['count']):,}", f"{math.floor(row['low']):,} to {math.ceil(row['high']):,}"]


def sentence(row):
    return "About {} records Probably {}".format(*written(row))


def number(text):
    return float(text.replace(",", "").rstrip("*"))


def assert_rounds(figure, margin, row, column):
    """The page's figure is the release's own, rounded, within a margin that is rounded outwards."""
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    shown_low, shown_high = map(number, margin.split(" to "))
    step = min((high - low) / 10, 1)
    assert number(figure) == pytest.approx(value, abs=step)
    assert low - step <= shown_low <= low and high <= shown_high <= high + step

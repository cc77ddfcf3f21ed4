"""Counts per polygon."""

import json

import numpy as np
import pyarrow as pa
import pytest
import shapely
from shapely import box

from dpsql.errors import DpsqlError


@pytest.fixture
def aggregate(db, tmp_path):
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 3000))
    db.load(pa.table({"x": x, "y": y}), table="p")
    db.release_points(
        "p", 1, one_row_per_person=True, bounds=(0, 0, 10, 10), method="adaptive-grid", name="r"
    )

    def run(*regions, key="name", ask=None):
        features = [
            {"properties": {key: label}, "geometry": shape.__geo_interface__}
            for label, shape in regions
        ]
        path = tmp_path / "regions.geojson"
        path.write_text(json.dumps({"features": features}))
        return db.aggregate("r", path, ask or key)

    return run


def share(db, shape):
    cells = db.sql("SELECT xmin, ymin, xmax, ymax, count FROM r.cells").fetchall()
    return sum(n * (box(*cell) & shape).area / box(*cell).area for *cell, n in cells)


def test_counts_are_area_shares(db, aggregate):
    ring = shapely.Point(5, 5).buffer(4, quad_segs=300) - box(4, 4, 6, 6)
    bowtie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    twins = [box(1, 1, 4, 4), box(3, 3, 12, 5)]
    found = aggregate(("ring", ring), ("tie", bowtie), *(("twins", each) for each in twins))
    shapes = {"ring": ring, "tie": shapely.make_valid(bowtie), "twins": shapely.union_all(twins)}
    shapes[None] = box(0, 0, 10, 10) - shapely.union_all(list(shapes.values()))
    expected = {label: share(db, shape) for label, shape in shapes.items()}
    assert dict(found.fetchall()) == pytest.approx(expected)


def test_keys_stay_text_and_a_second_run_replaces_the_first(db, aggregate):
    odd = '<script>"it\'s" {x}'
    found = aggregate((odd, box(0, 0, 1, 1)), key=odd)
    assert (found.columns, found.fetchall()[0][0]) == ([odd, "count"], odd)
    found = aggregate((7, box(0, 0, 1, 1)), key="Count")
    assert found.columns == ["Count_key", "count"]
    assert [label for label, _ in found.fetchall()] == [7, None]
    db.drop("r")


def test_refusals(db, aggregate):
    with pytest.raises(DpsqlError, match="one of: name"):
        aggregate(("a", box(0, 0, 1, 1)), ask="zip")
    with pytest.raises(DpsqlError, match="feature 1: it has no value"):
        aggregate((None, box(0, 0, 1, 1)))
    with pytest.raises(DpsqlError, match="release's coordinates"):
        aggregate(("a", box(50, 50, 60, 60)))
    with pytest.raises(DpsqlError, match="no area"):
        aggregate(("a", shapely.Point(1, 1)))
    db.sql("CREATE TABLE r.regions AS SELECT 1 AS mine")
    with pytest.raises(DpsqlError, match="not made by dpsql"):
        aggregate(("a", box(0, 0, 1, 1)))


def test_a_western_polygon_finds_longitudes_that_run_to_360(db, tmp_path):
    lon, lat = np.random.default_rng(0).uniform((285, 40), (287, 42), (20_000, 2)).T
    db.load(pa.table({"lon": lon, "lat": lat}), table="p")
    db.release_points("p", 1, one_row_per_person=True, bounds=(0, -90, 360, 90), name="r")
    shapes = {"west": box(-80, 30, -70, 50), "east": box(10, 30, 20, 50)}
    features = [
        {"properties": {"name": name}, "geometry": shape.__geo_interface__}
        for name, shape in shapes.items()
    ]
    (tmp_path / "r.geojson").write_text(json.dumps({"features": features}))
    counts = dict(db.aggregate("r", tmp_path / "r.geojson", "name").fetchall())
    assert counts["west"] == pytest.approx(20_000, rel=0.02) and counts["east"] < 100

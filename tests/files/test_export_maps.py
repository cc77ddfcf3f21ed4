import json
import lzma
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet
import pyogrio
import pytest
import shapely
from shapely import box

import dpsql
from dpsql.export.rounding import round_table

ZONES = {"west": box(178, 0, 179, 1), "across": box(179, 0, 181, 1), "east": box(182, 0, 183, 1)}
ODD_KEYS = {"FID": ["a"], "geom": ["<b>", '"c"'], "geometry": ["é"]}


@pytest.fixture(scope="module")
def zones(tmp_path_factory):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shape.__geo_interface__}
        for name, shape in ZONES.items()
    ]
    path = tmp_path_factory.mktemp("zones") / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return {"regions": path, "key": "name"}


@pytest.fixture(scope="module")
def db(zones):
    with dpsql.connect(":memory:") as db:
        db.sql(
            "CREATE TABLE t AS SELECT 178 + range % 50 / 10 AS x, 0.5 AS y, range % 99 AS who, "
            "178 + range % 47 / 10 AS x2, 0.5 AS y2, 'a' AS FID, '<b>' AS geom, 'é' AS geometry "
            "FROM range(900)"
        )
        db.release_counts("t", 1, protect="row", name="c", by=ODD_KEYS, **zones)
        db.release_counts("t", 1, protect="row", name="f", to_x="x2", to_y="y2", **zones)
        db.release_points(
            "t", 1, protect="row", name="p", bounds=(178, 0, 183, 1), coordinates="lonlat"
        )
        db.aggregate("p", **zones)
        yield db


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    if path.endswith(".parquet"):
        rows = pyarrow.parquet.read_table(path)
        name = json.loads(rows.schema.metadata[b"geo"])["primary_column"]
    else:
        found, rows = pyogrio.read_arrow(path)
        name = found["geometry_name"] or "wkb_geometry"
        assert found["crs"] == "EPSG:4326"
    return rows.drop_columns(name).to_pylist(), shapely.from_wkb(rows[name].to_pylist())


@pytest.mark.parametrize("to", ["m.geojson", "m.gpkg", "m.parquet"])
def test_rows_leave_with_their_shapes(db, to):
    areas = {name: shape.area for name, shape in ZONES.items()} | {None: np.nan}
    for name, table in [("c", "counts"), ("c", "totals"), ("c", "regions"), ("p", "regions")]:
        db.export(name, to=to, table=table, replace=True)
        rows, shapes = read(to)
        stored = db.show(name).table(table).to_arrow_table().to_pylist()
        if (name, table) == ("c", "regions"):
            assert all(row["low"] <= row["count"] <= row["high"] for row in rows)
        else:
            assert rows == stored
        expected = [areas[next(iter(row.values()))] for row in stored]
        assert shapely.area(shapes) == pytest.approx(expected, nan_ok=True)
        assert np.abs(shapely.total_bounds(shapes)).max() == 180
    db.export("f", to=to, replace=True)
    lines = {(row["region"], row["to_region"]): line for row, line in zip(*read(to), strict=True)}
    assert len(lines) == 9 and lines["west", "west"] is None
    path = [178.5, 180, -180, -177.5]
    assert list(shapely.get_coordinates(lines["west", "east"])[:, 0]) == path
    assert list(shapely.get_coordinates(lines["east", "west"])[:, 0]) == path[::-1]


def test_a_geopackage_holds_no_clock_time_or_path(db):
    for to in ("a.gpkg", "b.gpkg"):
        db.export("c", to=to)
    assert Path("a.gpkg").read_bytes() == Path("b.gpkg").read_bytes()


def test_refusals_say_what_would_work_and_cost_nothing(db):
    for to, table, message in [
        ("x.csv", "cells", "one of: about, counts"),
        ("x.gpkg", "spending", "one of: counts, totals, regions"),
        ("x.duckdb", "totals", "Leave out --table"),
    ]:
        with pytest.raises(dpsql.UsageError, match=message):
            db.export("c", to=to, table=table)
    for out in ("x.geojson", "x.gpkg"):
        with pytest.raises(dpsql.UsageError, match="without regions"):
            db.release_counts("t", 1, protect="row", by={"geom": ["a"]}, out=out)
    assert len(db.budget()["charges"]) == len(db.list()) and not list(Path().iterdir())


def test_rounded_tables_agree(db):
    db.export("f", "p", to="all.duckdb", round=True)
    db.export("f", to="totals.csv", table="totals", round=True)
    assert json.loads(Path("totals.csv.about.json").read_text())["parameters"]["rounded"]
    with duckdb.connect("all.duckdb") as out:
        for table in ("f.counts", "f.totals", "p.cells", "p.hierarchy", "p.regions"):
            whole, stored = (each.sql(f"FROM {table}").fetchnumpy() for each in (out, db))
            counts = whole["count"]
            assert counts.dtype == np.int64 and np.abs(counts - stored["count"]).max() < 1
            assert (whole.get("low", 0) <= counts).all()
            assert (whole.get("high", np.inf) >= counts).all()
        for one, other in [
            ("FROM 'totals.csv'", "FROM f.totals"),
            (
                "SELECT region, to_region, count FROM f.totals",
                "SELECT region, to_region, sum(count) FROM f.counts "
                "GROUP BY GROUPING SETS (region, to_region, ())",
            ),
            (
                "SELECT id, count FROM p.hierarchy",
                "SELECT leaf_id, sum(count) FROM p.cells GROUP BY 1 UNION ALL "
                "SELECT parent_id, sum(count) FROM p.hierarchy WHERE parent_id >= 0 GROUP BY 1",
            ),
        ]:
            assert set(out.sql(one).fetchall()) == set(out.sql(other).fetchall())
        assert "rounded" in out.sql("SELECT notes FROM p.about").fetchall()[0][0]


def test_people_are_rounded_one_by_one(db, zones):
    made = db.release_counts("t", 1, person="who", max_points=3, count="people", name="w", **zones)
    db.export("w", to="w.parquet", table="totals", round=True)
    stored = made.table("totals").fetchnumpy()["count"]
    assert [row["count"] for row in read("w.parquet")[0]] == list(np.rint(stored))


@pytest.mark.parametrize("shape", [(9,), (1, 1), (40, 30), (2, 50), (3, 20, 9), (6, 5, 4, 3)])
def test_rounding_keeps_the_sums_by_the_two_longest_axes(shape):
    random = np.random.default_rng(0)
    for share in (0, 0.05, 0.3, 1) * 3:
        values = random.gamma(0.3, 2, shape) * (random.random(shape) < share)
        whole = round_table(values)
        assert np.abs(whole - values).max() < 1 and whole.sum() == round(values.sum())
        for axis in np.argsort(shape)[-2:]:
            assert (
                np.abs(np.moveaxis(whole - values, axis, 0).reshape(shape[axis], -1).sum(1)).max()
                < 1
            )


def test_regions_stored_without_polygons_export_as_a_table():
    fixture = Path(__file__).parents[1] / "fixtures/version_1.duckdb.xz"
    Path("old.duckdb").write_bytes(lzma.decompress(fixture.read_bytes()))
    with dpsql.connect("old.duckdb") as db:
        db.sql(
            "CREATE OR REPLACE TABLE trips_dp.regions AS SELECT 'a' AS name, 1.5::DOUBLE AS count;"
            "COMMENT ON TABLE trips_dp.regions IS 'Estimated counts per polygon, from cells. "
            "A point in several polygons counts in each.';"
            "COMMENT ON COLUMN trips_dp.regions.name IS 'The key.';"
            "COMMENT ON COLUMN trips_dp.regions.count IS 'The count.'"
        )
        notes = db.export("trips_dp", to="r.parquet", table="regions", round=True)
        assert "aggregate` again" in notes[-1]
        with pytest.raises(dpsql.UsageError, match="aggregate` again"):
            db.export("trips_dp", to="r.gpkg", table="regions")
    assert duckdb.connect().sql("FROM 'r.parquet'").fetchall() == [("a", 2)]

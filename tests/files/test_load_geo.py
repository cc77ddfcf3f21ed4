"""GeoParquet, GeoJSON and workbooks."""

import gzip
import json

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely

from dpsql.errors import FileError
from dpsql.sources.load import load

WKB = shapely.to_wkb([shapely.Point(1.5, 2, 9), None, shapely.Point()]).tolist()
NATIVE = [{"x": 1.5, "y": 2.0}, None, {"x": float("nan"), "y": float("nan")}]
POINT = {"type": "Point", "coordinates": [1.5, 2]}


def read(path, **options):
    with duckdb.connect() as connection:
        loaded = load(connection, path, table="t", **options)
        return list(loaded.columns), connection.sql("FROM t").fetchall()


def geoparquet(folder, geometry, other="id", **described):
    described["geometry_types"] = []
    geo = {"version": "1.1.0", "primary_column": "g", "columns": {"g": described}}
    table = pa.table({other: ["007"] * len(geometry), "g": geometry})
    pq.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), folder / "a.parquet")
    return folder / "a.parquet"


def geojson(folder, *features, **members):
    listed = [{"properties": properties, "geometry": shape} for properties, shape in features]
    path = folder / "a.geojson.gz"
    path.write_bytes(gzip.compress(json.dumps({"features": listed, **members}).encode()))
    return path


def workbook(folder, *sheets):
    book = openpyxl.Workbook()  # Its first sheet stays empty.
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(("encoding", "geometry"), [("WKB", WKB), ("point", NATIVE)])
@pytest.mark.parametrize(
    ("crs", "names"),
    [
        ({}, ["lon", "lat"]),
        ({"crs": pyproj.CRS(4326).to_json_dict()}, ["lon", "lat"]),
        ({"crs": {"type": "EngineeringCRS"}}, ["x", "y"]),
        ({"crs": None}, ["x", "y"]),
    ],
)
def test_geoparquet_points(tmp_path, encoding, geometry, crs, names):
    rows = [("007", 1.5, 2.0), ("007", None, None), ("007", None, None)]
    assert read(geoparquet(tmp_path, geometry, encoding=encoding, **crs)) == (["id", *names], rows)


def test_geoparquet_refusals(tmp_path):
    with pytest.raises(FileError, match=r"Row 2 .* Polygon"):
        read(geoparquet(tmp_path, [None, shapely.box(0, 0, 1, 1).wkb], encoding="WKB"))
    clashing = geoparquet(tmp_path, WKB, "LAT", encoding="WKB")
    assert read(clashing)[0] == ["LAT_attribute", "lon", "lat"]
    assert read(clashing, format="parquet")[0] == ["LAT", "g"]


def test_geojson_keeps_ids_and_rows(tmp_path):
    path = geojson(tmp_path, ({"a": "007", "b": 2**53 + 1}, POINT), ({"a": 7, "c": [1.5]}, None))
    rows = [("007", 2**53 + 1, None, 1.5, 2.0), ("7", None, "[1.5]", None, None)]
    assert read(path) == (["a", "b", "c", "lon", "lat"], rows)


@pytest.mark.parametrize(
    ("code", "names"),
    [(3857, ["lon", "lat", "crs_x", "crs_y"]), (1, ["x", "y"]), (4326, ["lon", "lat"])],
)
def test_geojson_crs(tmp_path, code, names):
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    assert read(geojson(tmp_path, (None, POINT), crs=crs))[0] == names


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (({}, {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}), "LineString"),
        (({}, {"type": "Point", "coordinates": ["a", 1]}), "two numbers"),
    ],
)
def test_geojson_refusals(tmp_path, feature, message):
    with pytest.raises(FileError, match=message):
        read(geojson(tmp_path, feature))


def test_geojson_geometry_wins_over_properties(tmp_path):
    found = read(geojson(tmp_path, ({"lon": 9}, POINT)))
    assert found == (["lon_attribute", "lon", "lat"], [(9, 1.5, 2.0)])


def test_workbook_follows_the_rules_for_text(tmp_path):
    rows = [["Calls in May"], [], ["src", "dst"], ["007", 7], [], [7, 8.0], ['a "b"', 0]]
    expected = ["src", "dst"], [("007", 7), ("7", 8), ('a "b"', 0)]
    assert read(workbook(tmp_path, rows)) == expected
    assert read(workbook(tmp_path, [[None, *row] for row in rows])) == expected


def test_workbook_refusals(tmp_path):
    with pytest.raises(FileError, match="several sheets"):
        read(workbook(tmp_path, [[1, 2]], [[3, 4]]))
    unclear = workbook(tmp_path, [["ann", "bob"], ["bob", "cy"]])
    with pytest.raises(FileError, match="--format xlsx-no-header"):
        read(unclear)
    assert len(read(unclear, format="xlsx-no-header")[1]) == 2
    unclear.write_text("1,2\n")
    with pytest.raises(FileError, match="not a readable workbook"):
        read(unclear)

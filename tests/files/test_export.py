import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import networkx
import pyarrow.parquet
import pytest
import shapely
import sqlalchemy as sa

import dpsql
from dpsql.db.statements import identifier
from dpsql.errors import DpsqlError
from dpsql.export import check_target, map_files
from dpsql.export.contents import Outline
from tests.files.exported import AWKWARD, MARKER, ODD_NAME, give_text_ids, with_releases


@pytest.fixture
def db(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with with_releases(tmp_path_factory.mktemp("db") / "work.duckdb") as database:
        yield database


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(map(tuple, csv.reader(file)))


def test_no_export_holds_raw_ids_the_ledger_or_a_users_additions(db):
    for name in ("g", "p"):
        db.sql(f"CREATE TABLE {name}.mine AS FROM trips")
        db.sql(f"CREATE TABLE {name}.regions AS SELECT rider FROM trips")
        db.sql(f"COMMENT ON TABLE {name}.regions IS 'Mine.'")
        db.sql(f"COMMENT ON COLUMN {name}.regions.rider IS 'Mine.'")
    for table in ("g.edges", "g.nodes", "g.about", "p.cells"):
        db.sql(f"ALTER TABLE {table} ADD who VARCHAR DEFAULT '{MARKER}'")
    for to in ("all.duckdb", "all/", "all-csv/", "sqlite:///all.sqlite"):
        db.export("g", "p", to=to)
    for to in ("g.txt", "g.csv", "g.parquet", "g.graphml", "p.csv", "p.parquet", "p.geojson"):
        db.export(to[0], to=to)
    files = [file for file in Path().rglob("*") if file.is_file()]
    assert len(files) == 12 + 2 * 12
    for file in files:
        assert MARKER.encode() not in file.read_bytes(), file
        assert b"dpsql_ledger" not in file.read_bytes(), file
    with duckdb.connect("all.duckdb") as out:  # compression could hide the marker
        columns = out.sql("SELECT column_name FROM duckdb_columns()").fetchall()
    assert not {("rider",), ("who",)} & set(columns)


def test_a_duckdb_file_has_old_storage_rows_and_working_macros(db):
    db.export("g", ODD_NAME, to="out.duckdb")
    name = identifier(ODD_NAME)
    with duckdb.connect("out.duckdb", read_only=True) as out:
        for query in ("FROM g.edges", "FROM g.about", f"FROM {name}.cells"):
            assert out.sql(query).fetchall() == db.sql(query).fetchall()
        ((total, ranged, gridded, sampled),) = out.sql(
            f"SELECT sum(count), {name}.range_count(0, 0, 1, 1), "
            f"(SELECT sum(count) FROM {name}.grid(3, 3)), "
            f"(SELECT count(*) FROM {name}.sample_points(7)) FROM {name}.cells"
        ).fetchall()
        tags = out.sql("SELECT tags FROM duckdb_databases() WHERE NOT internal").fetchall()
    assert (ranged, gridded, sampled) == pytest.approx((total, total, 7))
    assert tags[0][0]["storage_version"].startswith("v1.0.0")


def test_sqlalchemy_reflects_tables_and_comments(db):
    db.export("p", to="out.duckdb")
    engine = sa.create_engine("duckdb:///out.duckdb", poolclass=sa.NullPool)
    inspector = sa.inspect(engine)
    assert sorted(inspector.get_table_names("p")) == db.show("p").tables
    assert "table to chart" in inspector.get_table_comment("cells", "p")["text"]
    assert [bool(column["comment"]) for column in inspector.get_columns("cells", "p")] == [True] * 7


def test_replacing_works_under_a_reader_and_loses_nothing(db):
    db.export("g", to="out.duckdb")
    with duckdb.connect("out.duckdb", read_only=True) as reader:
        db.export("g", "p", to="out.duckdb", replace=True)
        assert reader.sql("FROM g.edges").fetchall() == db.sql("FROM g.edges").fetchall()
    with pytest.raises(DpsqlError, match="also holds p"):
        db.export("g", to="out.duckdb", replace=True)
    with duckdb.connect("out.duckdb") as out:
        out.sql("CREATE VIEW g.mine AS SELECT 1")
    with pytest.raises(DpsqlError, match=r"holds g\.mine"):
        db.export("g", "p", to="out.duckdb", replace=True)
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE mine (a)")
    with pytest.raises(DpsqlError, match="not replaced"):
        db.export("g", to="other.db", replace=True)


def test_bad_targets_are_refused_and_change_nothing(db):
    for name in ("a.txt.about.json", "source.csv"):
        Path(name).write_text("src,dst\n1,2\n")
    db.load("a.txt.about.json", "a", format="csv")
    db.load("source.csv")
    Path("busy.duckdb.wal").touch()
    before = sorted(Path().iterdir())
    for names, to, message in [
        ("g", "G.duckdb", "G_export.duckdb"),
        ("g", "g.geojson", "graph release"),
        ("p", "p.txt", "points release"),
        (["g", "p"], "both.csv", "one release"),
        ("g", "g.xlsx", "no format"),
        ("g", "missing/g.csv", "folder"),
        ("g", "source.csv", "is a source"),
        ("g", "sqlite:///source.csv", "is a source"),
        ("g", "a.txt", "is a source"),
        ("g", "busy.duckdb", "wal"),
        ("g", "duckdb:///x.duckdb", "give its path"),
        ("g", "nosuch://x", "knows no database"),
    ]:
        with pytest.raises(DpsqlError, match=message):
            db.export(names, to=to, replace=True)
    assert sorted(Path().iterdir()) == before


def test_a_read_only_database_exports_but_not_over_itself(tmp_path):
    with_releases(tmp_path / "work.duckdb").close()
    with dpsql.connect(tmp_path / "work.duckdb", read_only=True) as db:
        db.export("p", to=tmp_path / "out.duckdb")
        with pytest.raises(DpsqlError, match="working database"):
            db.export("p", to=tmp_path / "work.duckdb", replace=True)
    with dpsql.connect(tmp_path / "out.duckdb") as out:
        assert [release["name"] for release in out.list()] == ["p"]


def test_a_failed_write_keeps_the_old_file(db, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError("No space left")

    Path("p.geojson").write_text("old")
    with pytest.raises(DpsqlError, match="--replace"):
        db.export("p", to="p.geojson")
    monkeypatch.setattr(map_files, "append_lines", full_disk)
    with pytest.raises(DpsqlError, match="No space"):
        db.export("p", to="p.geojson", replace=True)
    assert [file.read_text() for file in Path().iterdir()] == ["old"]


def test_cells_and_about_come_back_exactly(db):
    cells = db.show(ODD_NAME).table("cells").fetchall()
    for to in ("c.geojson", "c.parquet", "c.csv"):
        db.export(ODD_NAME, to=to)
    collection = json.loads(Path("c.geojson").read_text())
    for feature, (leaf, x0, y0, x1, y1, count, density) in zip(
        collection["features"], cells, strict=True
    ):
        ring = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]
        assert feature["geometry"] == {"type": "Polygon", "coordinates": [ring]}
        assert feature["properties"] == {"leaf_id": leaf, "count": count, "density": density}
    assert duckdb.connect().sql("SELECT * EXCLUDE geometry FROM 'c.parquet'").fetchall() == cells
    assert [tuple(map(float, row)) for row in read_csv("c.csv")[1:]] == cells
    about = json.loads(pyarrow.parquet.read_metadata("c.parquet").metadata[b"about"])
    assert about == collection["about"] == json.loads(Path("c.csv.about.json").read_text())
    assert (about["name"], about["epsilon"]) == (ODD_NAME, 1)


def test_awkward_ids_stay_text(db):
    edges = give_text_ids(db)
    for to in ("g.graphml", "csv/"):
        db.export("g", to=to)
    graph = networkx.read_graphml("g.graphml")
    assert list(graph.edges) == edges
    assert dict(graph.nodes) == {id: {"degree": 2, "community": 1} for id in AWKWARD}
    assert json.loads(graph.graph["about"])["kind"] == "graph"
    ids = [row[0] for row in read_csv("csv/g.nodes.csv")[1:]]
    assert ids == [f"'{id}" if id == "=1+1" else id for id in AWKWARD]


def test_networkx_reads_an_edge_list_as_written(db):
    edges = give_text_ids(db, ["a,b", "it's", 'a"b', "5%", "é;", "007"])
    db.export("g", to="g.txt")
    assert list(networkx.read_edgelist("g.txt").edges) == edges


@pytest.mark.parametrize(
    ("to", "bad"),
    [
        *(("g.txt", bad) for bad in ("a b", "a#", "a\xa0b", "a\x1cb", "", '"a"')),
        *(("g.graphml", bad) for bad in ("a\ufffe", "\uffff", "a\x01")),
    ],
)
def test_an_id_that_a_format_cannot_hold_is_refused(db, to, bad):
    with pytest.raises(DpsqlError, match=r"\.parquet"):
        check_target([Outline("g", "graph", {}, ["fine", bad])], to, False, [])
    give_text_ids(db, ["fine", bad])
    with pytest.raises(DpsqlError, match=r"\.parquet"):
        db.export("g", to=to)
    assert not list(Path().iterdir())


def test_geojson_refuses_a_planar_release(db):
    db.release_points("trips", 1, person="rider", bounds=(0, 0, 1, 1), name="flat")
    with pytest.raises(DpsqlError, match="planar"):
        db.export("flat", to="flat.geojson")
    with pytest.raises(DpsqlError, match="planar"):
        check_target(
            [Outline("flat", "points", {"coordinates": "planar"}, [])], "flat.geojson", False, []
        )
    for to in ("flat.csv", "all.duckdb", "flat/", "sqlite:///flat.sqlite"):
        db.export("flat", to=to)


def test_geojson_longitudes_wrap_and_are_cut_at_the_antimeridian(db):
    spans = {
        (178, 180): [(178, 180)],
        (180, 182): [(-180, -178)],
        (179, 181.5): [(179, 180), (-180, -178.5)],
        (-181, -179): [(179, 180), (-180, -179)],
        (-360, -180): [(0, 180)],
        (-180, 180): [(-180, 180)],
        (0, 360): [(0, 180), (-180, 0)],
    }
    db.sql("DELETE FROM p.cells")
    db.connection.executemany("INSERT INTO p.cells VALUES (1, ?, 2, ?, 3, 1, 1)", list(spans))
    db.export("p", to="p.geojson")
    features = json.loads(Path("p.geojson").read_text())["features"]
    for feature, expected in zip(features, spans.values(), strict=True):
        parts = [[[[w, 2], [e, 2], [e, 3], [w, 3], [w, 2]]] for w, e in expected]
        kind, shape = ("MultiPolygon", parts) if len(parts) > 1 else ("Polygon", parts[0])
        found = shapely.geometry.shape(feature["geometry"])
        assert found.geom_type == kind
        assert found.equals(shapely.geometry.shape({"type": kind, "coordinates": shape}))
        assert all(part.exterior.is_ccw for part in shapely.get_parts(found))


def test_a_file_that_is_held_open_is_named(db, monkeypatch):
    def held(*arguments):
        raise PermissionError(13, "Access is denied")

    Path("p.parquet").write_text("old")
    monkeypatch.setattr(Path, "replace", held)
    with pytest.raises(DpsqlError, match=r"p\.parquet: another program has it open"):
        db.export("p", to="p.parquet", replace=True)
    assert [file.read_text() for file in Path().iterdir()] == ["old"]


def test_macros_use_no_with_clause_which_some_clients_cannot_run(db):
    query = "SELECT macro_definition FROM duckdb_functions() WHERE schema_name = 'p'"
    definitions = [text for (text,) in db.sql(query).fetchall()]
    assert definitions and not any("WITH " in text for text in definitions)


def test_regions_are_exported_and_go_when_their_release_does(db):
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 0.2], [0, 0.2], [0, 0]]]}
    feature = {"type": "Feature", "properties": {"=key": "@a"}, "geometry": square}
    Path("r.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    db.aggregate("p", "r.geojson", "=key")
    db.export("p", to="csv/")
    assert {row[0] for row in read_csv("csv/p.regions.csv")} == {"'=key", "'@a", ""}
    db.sql("DROP TABLE p.regions")
    db.export("p", to="csv/", replace=True)
    assert not Path("csv/p.regions.csv").exists()


def test_what_a_format_cannot_hold_is_refused_before_the_charge(db, tmp_path):
    db.sql("CREATE TABLE t AS SELECT 'ann lee' AS src, 'bo' AS dst, 1 AS x, 2 AS y")
    with pytest.raises(dpsql.UsageError, match="planar"):
        db.release_points("t", 1, protect="row", out=tmp_path / "out.geojson")
    with pytest.raises(dpsql.UsageError, match="ann lee"):
        db.release_graph("t", 1, public_nodes=["ann lee", "bo"], out=tmp_path / "out.txt")
    assert len(db.budget()["charges"]) == len(db.list())

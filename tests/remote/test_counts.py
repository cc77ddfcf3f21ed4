"""Counts from other engines, whose rows are copied."""

from datetime import datetime

import pytest
import shapely

from dpsql.errors import FileError
from tests.counts.support import occupied, refused, release, write_zones

DAY = {"every": "hour", "period": "2020-03-04,2020-03-05"}
FIVE = datetime(2020, 3, 4, 5)
SALES = """
    SELECT *, 'bus' AS word, DATE '2020-03-04' AS day
    FROM (VALUES
        ('100', true, ' Yes', 7.5, CAST('NaN' AS FLOAT8), 1e300),
        ('2e2', false, 'f', 2.0, 2, 1),
        (' 100 ', false, '0.6', 0.5, CAST('Infinity' AS FLOAT8), 1),
        ('NA', NULL, NULL, 9.0, 50, 1)
    ) AS sold (items, paid, said, price, wild, huge)"""


def check_times(db, engine):
    common = {"source": "stops", "from_url": engine, **DAY}
    by_day = common | {"every": "day"}
    refused(db, "--time-format", time="spelled", **by_day)
    refused(db, "no time of day", time="day", **common)
    for column in ("instant", "iso"):
        refused(db, "--time-zone", time=column, **common)
    for column, format in {"spelled": "%m/%d/%Y", "day": None, "digits": "%Y%m%d"}.items():
        made = release(db, time=column, time_format=format, **by_day)
        assert occupied(made) == {FIVE.replace(hour=0): 3}, column
    for column, format in {"plain": None, "instant": None, "iso": None, "unix": "unix"}.items():
        zone = "America/Los_Angeles"
        made = release(db, time=column, time_format=format, time_zone=zone, **common)
        assert occupied(made) == {FIVE: 3}, column
    assert "copied" in str(made)
    assert "no row was copied" not in str(made)


def check_unreadable_numbers(db, engine):
    options = {"from_url": engine, "protect": "row", "x": "size", "y": "amount"}
    with pytest.raises(FileError, match=r"1 of the 2 values in 'amount' .* like '9,999 x'\."):
        db.release_points("stops", 1, **options)
    assert db.budget()["spent"] == 0


def check_people(db, engine, people):
    by = {"kind": ["a, b", "A, B"], "size": [1, 2], "open": [True]}
    for person, count in people.items():
        made = release(db, source="stops", from_url=engine, person=person, count="people", by=by)
        assert occupied(made) == {("a, b", 1, "true"): count}, person
    loose = {"kind": ["A,\xa0B"], "size": ["01"], "number": ["1.000", "2.50"]}
    found = occupied(release(db, source="stops", from_url=engine, by=loose))
    assert found == {("A,\xa0B", "01", "1.000"): 2, ("A,\xa0B", "01", "2.50"): 1}
    run = release(db, source="stops", from_url=engine, by=by, dry_run=True)
    assert run.checks["rows counted"] >= 3
    assert db.evaluate(made.name, from_url=engine)["metrics"][0]["error"] < 0.01


def check_named_regions(db, engine, folder):
    shapes = [("01", shapely.box(0, 0, 1, 1)), ("7", shapely.box(1, 0, 2, 1))]
    given = write_zones(folder / "zones.geojson", shapes) | {"source": "stops", "from_url": engine}
    with pytest.raises(FileError, match="is the key of a polygon"):
        release(db, region_column="kind", **given)
    made = release(db, region_column="size", within="name", **given)
    assert list(occupied(made)) == ["01"]
    ((larger,),) = made.table("totals").filter("name = '01'").select("round(count)").fetchall()
    assert larger == occupied(made)["01"] >= 3


def check_values(db, engine):
    common = {"source": "sales", "from_url": engine}
    assert release(db, **common).table("counts").fetchall()[0][0] == pytest.approx(4, abs=0.01)
    means = {"paid": 0.25, "said": 0.4, "price": 3, "wild": 2}
    made = release(db, count_column="items", mean=list(means), **common)
    (row,) = made.table("counts").to_arrow_table().to_pylist()
    assert row["count"] == pytest.approx(400, abs=0.01)
    assert {name: row[f"{name}_mean"] for name in means} == pytest.approx(means, abs=0.01)
    found = {
        row["metric"]: row["raw"] for row in db.evaluate(made.name, from_url=engine)["metrics"]
    }
    assert {name: found[f"{name}_mean overall"] for name in means} == pytest.approx(means)


def check_unlisted_keys(db, engine):
    options = {"source": "sales", "from_url": engine, "delta": 1e-6}
    made = release(
        db, by={"paid": None, "word": None}, count_column="items", mean="price", **options
    )
    rows = made.table("counts").select("paid, word, round(count), round(price_mean, 1)").fetchall()
    assert rows == [("false", "bus", 300, 1.5), ("true", "bus", 100, 7.5)]
    assert db.evaluate(made.name, from_url=engine)["metrics"][0]["raw"] == 2
    assert len(release(db, by={"said": None}, **options).table("counts")) == 0


def check_refused_values(db, engine):
    common = {"source": "sales", "from_url": engine}
    refused(
        db, "2 of the 4 values in 'price' cannot be read as counts", count_column="price", **common
    )
    refused(db, "counts in 'huge' add up to", count_column="huge", **common)
    refused(db, "4 of the 4 values in 'word' cannot be read as numbers", sum="word", **common)
    refused(db, "holds no numbers", mean="day", **common)


def test_values_in_postgres(db, owner, reader):
    owner.execute(f"CREATE TABLE sales AS {SALES}")
    check_refused_values(db, reader)
    owner.execute("""
        ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
        CREATE POLICY busy ON sales USING (huge > 1)""")
    options = {"source": "sales", "from_url": reader, "count_column": "huge"}
    refused(db, "one event could change a whole row", **options)
    owner.execute("ALTER TABLE sales DISABLE ROW LEVEL SECURITY")
    check_values(db, reader)
    check_unlisted_keys(db, reader)


def test_values_in_spark(db, spark):
    spark.sql(f"CREATE TABLE sales USING parquet AS {SALES.replace('FLOAT8', 'DOUBLE')}")
    check_refused_values(db, spark)
    spark.sql("CREATE VIEW busy_sales AS SELECT * FROM sales WHERE huge > 1")
    options = {"source": "busy_sales", "from_url": spark, "count_column": "huge"}
    refused(db, "one event could change a whole row", **options)
    check_values(db, spark)


def test_postgres(db, owner, reader, tmp_path):
    owner.execute("""
        CREATE EXTENSION IF NOT EXISTS citext;
        CREATE TABLE stops AS
        SELECT name, name::citext AS folded, number, 'a, b' AS kind, 1 AS size, true AS open,
            date '2020-03-04' AS day, timestamp '2020-03-04 05:06:07.5' AS plain,
            timestamptz '2020-03-04 05:06-08' AS instant, '2020-03-04T05:06-08:00' AS iso,
            '3/4/2020' AS spelled, 20200304.0 AS digits, 1583327160 AS unix,
            CASE name WHEN 'ann' THEN '7' WHEN 'bo' THEN '5,000 é' ELSE ' NA' END AS amount
        FROM (VALUES ('ann', 1.0), ('Ann', 1.00), ('bo', 2.5)) AS people (name, number);
        INSERT INTO stops (day, plain, instant, kind, size, open)
        VALUES ('infinity', '-infinity', '2020-03-04 05:06 BC', 'a, b', 1, true)""")
    engine = f"{reader}&options=-cTimeZone%3DAsia/Tokyo%20-cDateStyle%3DGerman"
    check_unreadable_numbers(db, engine)
    check_times(db, engine)
    check_people(db, engine, {"name": 3, "folded": 2, "number": 2})
    check_named_regions(db, engine, tmp_path)


def test_spark(db, spark, tmp_path):
    spark.sql("""
        CREATE TEMPORARY VIEW stops AS
        SELECT name, number, 'a, b' AS kind, 1 AS size, true AS open,
            DATE '2020-03-04' AS day, TIMESTAMP_NTZ '2020-03-04 05:06:07.5' AS plain,
            TIMESTAMP '2020-03-04 05:06:00-08:00' AS instant, '2020-03-04T05:06-08:00' AS iso,
            '3/4/2020' AS spelled, 20200304.0 AS digits, 1583327160 AS unix,
            CASE name WHEN 'ann' THEN '7' WHEN 'bo' THEN '5,000 é' ELSE ' NA' END AS amount
        FROM VALUES ('ann', 1.0), ('Ann', 1.00), ('bo', 2.5) AS people (name, number)""")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        check_unreadable_numbers(db, spark)
        check_times(db, spark)
        check_people(db, spark, {"name": 3, "number": 2})
        check_named_regions(db, spark, tmp_path)
    finally:
        spark.conf.unset("spark.sql.session.timeZone")

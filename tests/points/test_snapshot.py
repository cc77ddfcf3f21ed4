"""A stored table is read in place. Every reading must still give the same rows."""

import pytest

from tests.points.support import raw_table


def readings(raw):
    return raw.snapshot.fetch(f"SELECT count(*) AS n, max(x) AS x FROM {raw.rows}")


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO visits VALUES (0.9, 0.9)",
        "UPDATE visits SET x = 1e9",
        "DELETE FROM visits",
        "CREATE OR REPLACE TABLE visits AS SELECT 7 AS x, 7 AS y",
    ],
)
@pytest.mark.parametrize("database", ["memory", "other"])
def test_a_table_is_not_copied_and_later_changes_are_not_seen(db, database, change):
    db.sql(f"ATTACH ':memory:' AS other; USE {database}")
    db.sql("CREATE TABLE visits AS SELECT range / 10 AS x, 0.5::DOUBLE AS y FROM range(5)")
    with raw_table(db.connection, "visits") as raw:
        db.sql(change)
        assert readings(raw) == {"n": [5], "x": [0.4]}
        assert raw.totals == {"kept": [5], "inside": [5]}
        assert not raw.snapshot.fetch("FROM duckdb_tables() WHERE temporary")["table_name"].size


@pytest.mark.parametrize(
    "source",
    [
        "CREATE VIEW visits AS SELECT random() AS x, 0.5 AS y",
        "CREATE TABLE visits (y DOUBLE, x DOUBLE AS (random())); INSERT INTO visits VALUES (0.5)",
    ],
)
def test_volatile_rows_are_read_once(db, source):
    db.sql(source)
    with raw_table(db.connection, "visits") as raw:
        assert readings(raw) == readings(raw)

import duckdb
import pytest
import sqlalchemy

import dpsql

FRIENDS = "CREATE TABLE friends AS SELECT range AS src, range + 1 AS dst FROM range(50)"
TRIPS = "CREATE TABLE trips AS SELECT range AS rider, 0.25 AS x, 0.75 AS y FROM range(900)"


@pytest.fixture
def connection():
    with duckdb.connect() as connection:
        dpsql.register(connection)
        yield connection.execute(FRIENDS).execute(TRIPS)


def test_sql_and_python_share_one_ledger(connection):
    db = dpsql.connect(connection)
    db.budget(limit=1)
    [(summary,)] = connection.execute("SELECT dp_release_graph('friends', 0.7, 'a')").fetchall()
    assert "Release a (graph" in summary
    db.release_graph("friends", 0.3, name="b")
    with pytest.raises(duckdb.Error, match="only 0 "):
        connection.execute("SELECT dp_release_graph('friends', 0.1)").fetchall()
    assert [release["name"] for release in db.list()] == ["a", "b"]


@pytest.mark.parametrize(
    "options",
    [
        "{'person': 'rider', 'max_points': 1, 'bounds': [0, 0, 1, 1.0]}",
        """'{"protect": "row", "bounds": "0,0,1,1"}'""",
    ],
)
def test_options_come_as_a_struct_or_json(connection, options):
    connection.execute(f"SELECT dp_release_points('trips', 100, NULL, {options})").fetchall()
    [(count,)] = connection.execute("SELECT trips_dp.range_count(0, 0.5, 0.5, 1)").fetchall()
    assert count == pytest.approx(900, abs=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'friends', NULL", "epsilon"),
        ("NULL, 1", "table's name"),
        ("'friends', 1, 5", "name must be text"),
        ("'friends', 1, 'a', {'colour': 'red'}", "any of: .*method"),
        ("'friends', 1, 'a', 'not json'", "struct or JSON"),
        ("'friends', 1, 'a', {'replace': 'false'}", "true or false"),
    ],
)
def test_a_bad_call_costs_nothing(connection, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        connection.execute(f"SELECT dp_release_graph({arguments})").fetchall()
    assert dpsql.connect(connection).budget()["spent"] == 0


def test_sql_without_external_access_writes_no_file(connection, tmp_path):
    connection.execute("SET enable_external_access = false")
    call = f"SELECT dp_release_graph('friends', 1, 'a', {{'out': '{tmp_path}/a.txt'}})"
    with pytest.raises(duckdb.Error, match="External access"):
        connection.execute(call).fetchall()


def test_every_connection_of_an_engine_has_them_and_no_rollback_refunds(tmp_path):
    engine = sqlalchemy.create_engine(f"duckdb:///{tmp_path}/city.duckdb")
    with engine.begin() as early:
        early.exec_driver_sql(FRIENDS)
    dpsql.register(engine)
    with engine.connect() as first, engine.connect() as second:
        first.exec_driver_sql("SELECT dp_release_graph('friends', 1, 'a')").fetchall()
        first.invalidate()
        second.exec_driver_sql("SELECT dp_release_graph('friends', 2, 'b')").fetchall()
        second.rollback()
    engine.dispose()
    with dpsql.connect(tmp_path / "city.duckdb") as db:
        assert (len(db.list()), db.budget()["spent"]) == (2, 3)


def test_the_sql_command_has_them(cli):
    cli(f"sql '{FRIENDS}'")
    assert cli("""sql "SELECT dp_release_graph('friends', 1)" """).status == 0
    assert "friends_dp" in cli("list").out

import duckdb
import pytest

import dpsql
from dpsql.graph import methods
from tests.graph.support import FIVE_EDGES, edge_table


@pytest.fixture
def db(db):
    db.load(edge_table(FIVE_EDGES), "pairs")
    return db


def test_epsilons_add_exactly_up_to_the_limit(db):
    db.budget(limit=0.3)
    for name in "abc":
        db.release_graph("pairs", 0.1, name=name)
    with pytest.raises(dpsql.BudgetError, match=r"needs epsilon 0.001, but only 0 "):
        db.release_graph("pairs", 0.001, name="d")
    assert (db.budget()["spent"], db.budget()["remaining"]) == (0.3, 0)
    db.budget(limit="none")
    db.release_graph("pairs", 1, name="d")


def test_the_limit_covers_copies_and_views(db):
    db.budget(limit=1)
    db.sql("CREATE VIEW again AS FROM pairs")
    db.release_graph("pairs", 0.75)
    with pytest.raises(dpsql.BudgetError):
        db.release_graph("again", 0.5)
    db.release_graph("again", 0.25)
    assert {row["source"]: row["spent"] for row in db.budget()["sources"]} == {
        "pairs": 0.75,
        "again": 0.25,
    }


def test_charges_survive_drops_reloads_and_reopening(tmp_path):
    with dpsql.connect(tmp_path / "city.duckdb") as db:
        db.load(edge_table(FIVE_EDGES), "pairs")
        assert "new ledger" in db.release_graph("pairs", 1).summary
        db.drop("pairs_dp")
        db.load(edge_table(FIVE_EDGES), "pairs", replace=True)
    with dpsql.connect(tmp_path / "city.duckdb") as db:
        assert (db.list(), db.budget()["spent"]) == ([], 1)
        assert "new ledger" not in db.release_graph("pairs", 1).summary


def test_a_failed_replacement_keeps_the_charge_and_the_old_release(db, monkeypatch):
    old = db.release_graph("pairs", 1e9).table("edges").fetchall()

    def fail_halfway(*arguments):
        cursor, schema = arguments[-2:]
        cursor.execute(f"CREATE TABLE {schema}.edges AS SELECT 1")
        raise MemoryError("4039 elements")

    monkeypatch.setattr(methods, "write_graph", fail_halfway)
    with pytest.raises(dpsql.DpsqlError, match="stays charged") as failure:
        db.release_graph("pairs", 1, replace=True)
    assert "4039" not in str(failure.value)
    assert db.show("pairs_dp").table("edges").fetchall() == old
    assert db.budget()["spent"] == 1e9 + 1


def test_the_callers_rollback_does_not_undo_a_charge():
    with duckdb.connect() as connection:
        connection.begin()
        connection.from_arrow(edge_table(FIVE_EDGES)).create("uncommitted")
        release = dpsql.connect(connection).release_graph("uncommitted", 1e9)
        connection.rollback()
        assert release.to_networkx().number_of_edges() == 5
        assert dpsql.connect(connection).budget()["spent"] == 1e9


def test_the_ledger_lives_in_the_database_in_use(tmp_path):
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{tmp_path}/city.duckdb'; USE city")
        connection.from_arrow(edge_table(FIVE_EDGES)).create("pairs")
        dpsql.connect(connection).release_graph("pairs", 1)
    with dpsql.connect(tmp_path / "city.duckdb") as db:
        assert db.budget()["spent"] == 1


def test_a_data_file_is_not_taken_for_the_database(tmp_path):
    (tmp_path / "pairs.csv").write_text("src,dst\n1,2\n")
    with pytest.raises(dpsql.DpsqlError, match=r"not a (valid )?DuckDB database"):
        dpsql.connect(tmp_path / "pairs.csv")

"""Graphs of one period, and their charge under a limit for each month."""

import pyarrow as pa
import pytest

import dpsql

JANUARY, FEBRUARY = "2024-01-01,2024-02-01", "2024-02-01,2024-03-01"


@pytest.fixture
def db():
    """January has a ring of 300 nodes, and February one of 100."""
    rings = [(n, size, day) for size, day in ((300, "01-31"), (100, "02-01")) for n in range(size)]
    rows = [{"a": n, "sent": f"2024-{day}", "b": (n + 1) % size} for n, size, day in rings]
    with dpsql.connect(":memory:") as database:
        database.load(pa.Table.from_pylist(rows), table="mail")
        yield database


def true_edges(db, name):
    (edges,) = (row for row in db.evaluate(name)["metrics"] if row["metric"] == "edges")
    return edges["raw"]


def test_two_months_fit_under_one_monthly_limit(db):
    db.budget(50, per="month", time="sent")
    january = db.release_graph("mail", 50, time="sent", period=JANUARY, name="january")
    february = db.release_graph("mail", 50, like="january", period=FEBRUARY, name="february")
    assert len(january.table("edges")) == pytest.approx(300, abs=10)
    assert len(february.table("edges")) == pytest.approx(100, abs=10)
    assert (true_edges(db, "january"), true_edges(db, "february")) == (300, 100)
    with pytest.raises(dpsql.BudgetError, match="2024-02"):
        db.release_graph("mail", 1, like="february", name="again")


def test_a_dry_run_counts_only_the_period(db):
    trial = db.release_graph("mail", 5, time="sent", period=FEBRUARY, dry_run=True)
    assert trial.checks["edges"] == 100
    assert trial.columns == {"src": "a", "dst": "b", "time": "sent"}

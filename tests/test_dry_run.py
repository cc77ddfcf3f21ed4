from pathlib import Path

import pytest

import dpsql
from tests.graph.support import FIVE_EDGES, edge_table


def test_a_dry_run_on_a_file_leaves_nothing_behind(cli):
    Path("friends.txt").write_text("1 2\n2 3\n")
    done = cli("release graph friends.txt --epsilon 1 --dry-run --out out.txt")
    assert done.status == 0 and "NOT PRIVATE" in done.out and "Budget split" in done.out
    assert [path.name for path in Path().iterdir()] == ["friends.txt"]


def test_graph_checks_are_exact(db):
    db.load(edge_table([*FIVE_EDGES, (2, 1), (7, 7)]), "pairs")
    db.sql("INSERT INTO pairs VALUES (NULL, 1)")
    trial = db.release_graph("pairs", 2, dry_run=True)
    assert list(trial.checks.values()) == [8, 1, 1, 1, 5, 6, 3]
    assert sum(step.epsilon for step in trial.spending) == 2
    assert (db.list(), db.budget()["spent"]) == ([], 0)


def test_point_checks_are_exact(db):
    db.sql("""
        CREATE TABLE trips AS SELECT range // 4 AS rider, -74.0 AS lon, 40.7 AS lat FROM range(10);
        INSERT INTO trips VALUES (NULL, -74, 40.7), (1, NULL, 40.7), (1, 0, 0)
    """)
    options = {"person": "rider", "max_points": 3, "dry_run": True}
    trial = db.release_points("trips", 1, bounds=(-75, 40, -73, 41), **options)
    expected = {
        "rows": 13,
        "rows with missing or unreadable coordinates": 1,
        "rows outside the bounds": 1,
        "rows with no person": 1,
        "people": 3,
        "rows per person, most": 4,
        "rows over the cap": 2,
    }
    assert expected.items() <= trial.checks.items()
    assert ["mostly noise" in warning for warning in trial.warnings] == [True]
    assert "x = 'lon', y = 'lat', person = 'rider'" in str(trial)
    assert (
        "swapped" in db.release_points("trips", 1, bounds=(40, -75, 41, -73), **options).warnings[0]
    )
    assert "--bounds" in db.release_points("trips", 1, **options).warnings[-1]
    copied = db.release_points("trips", 1, bounds=(-74, 40, -73, 41), **options)
    assert "a bound equals a row's" in copied.warnings[0]


def test_a_dry_run_sees_two_numberings_and_a_list_of_the_ends(db):
    db.sql("CREATE TABLE pairs AS SELECT range % 50 AS a, range % 301 AS b FROM range(3000)")
    assert "two numberings" in db.release_graph("pairs", 1, dry_run=True).warnings[0]
    for nodes, warned in ((301, True), (302, False)):
        found = db.release_graph("pairs", 1, public_nodes=range(nodes), dry_run=True).warnings
        assert any("exactly the ids that have an edge" in warning for warning in found) == warned


def test_a_dry_run_is_refused_as_the_release_would_be(db):
    db.load(edge_table(FIVE_EDGES), "pairs")
    db.budget(limit=1)
    with pytest.raises(dpsql.BudgetError):
        db.release_graph("pairs", 2, dry_run=True)


def test_errors_are_shown_at_three_epsilons(db):
    db.sql("CREATE TABLE sales AS SELECT i % 40 AS shop FROM range(4000) t(i)")
    db.sql("UPDATE sales SET shop = shop * shop % 40")
    trial = db.release_counts("sales", 0.5, protect="row", by={"shop": range(40)}, dry_run=True)
    cells = {
        e: next(m.error for m in found if m.metric == "cells") for e, found in trial.errors.items()
    }
    assert list(cells) == [0.05, 0.5, 2]
    assert cells[0.05] > 2 * cells[0.5] > 4 * cells[2]
    assert f"{cells[0.5]:.1%}" in str(trial).partition("Error to expect")[2]
    assert db.budget()["spent"] == 0

"""What makes a release worthless is said before anything else."""

import numpy as np
import pytest

from dpsql.samples import friendships
from tests.graph.support import edge_table
from tests.points.support import point_table


@pytest.mark.parametrize(
    ("edges", "epsilon", "method", "opening"),
    [
        (10_000, 1, "smooth-dk", "Release"),
        (10_000, 10, "smooth-dk", "Release"),
        (10_000, 11, "smooth-dk", "Warning: an epsilon of 11 protects next to nothing"),
        (30, 1, "smooth-dk", "Warning: this release is mostly noise"),
        (30, 1, "dk-grouped", "Warning: this release is mostly noise"),
    ],
)
def test_a_graphs_summary_opens_with_its_warning(db, edges, epsilon, method, opening):
    db.load(edge_table(friendships(1000)[:edges].tolist()), "pairs")
    release = db.release_graph("pairs", epsilon, method=method)
    assert release.summary.startswith(opening)
    assert release.about["notes"].startswith(opening) == (opening != "Release")


@pytest.mark.parametrize("rows", [1, 240])
def test_a_few_people_are_mostly_noise(db, rows):
    db.load(point_table(np.full((rows, 2), 0.5), np.arange(rows) // 4), "visits")
    release = db.release_points("visits", 1, person="who", bounds=(0, 0, 1, 1))
    assert release.summary.startswith("Warning: this release is mostly noise")
    assert release.table("cells").sum("count").fetchall()[0][0] < 1500


def test_an_id_that_numbers_rows_is_doubted(db):
    db.load(point_table(np.full((5000, 2), 0.5), np.arange(5000)), "visits")
    release = db.release_points("visits", 1, person="who", bounds=(0, 0, 1, 1))
    assert release.summary.startswith("Warning: nearly every person seems to have one row")


def test_a_dry_run_sees_a_placeholder_for_a_person(db):
    db.load(point_table(np.full((5000, 2), 0.5), np.arange(-2000, 3000).clip(0) // 3), "visits")
    trial = db.release_points("visits", 1, person="who", bounds=(0, 0, 1, 1), dry_run=True)
    assert "placeholder" in trial.warnings[0]

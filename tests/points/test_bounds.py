from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpsql
from dpsql.points.box import PLANE
from dpsql.points.estimate.extent import MAGNITUDES
from dpsql.points.measure.axes import axis_histogram
from dpsql.points.methods.bounds import find_bounds
from dpsql.readings import Reading
from tests.points.support import point_table, raw_points

point = st.tuples(st.floats() | st.sampled_from([0.0, 0.25, 1.0]), st.floats(0, 1))


@given(st.lists(point, max_size=20), point, st.booleans())
def test_one_row_moves_a_histogram_by_at_most_one(points, added, magnitudes):
    def exact(rows):
        interval = MAGNITUDES if magnitudes else (0.0, 1.0)
        with raw_points(rows, 1e6, PLANE) as raw:
            return axis_histogram(raw, "x", interval, Fraction(10**6), magnitudes=magnitudes).values

    assert np.abs(exact(points) - exact([*points, added])).sum() <= 1


@pytest.mark.parametrize(
    ("centre", "spread", "coordinates"),
    [
        ((0, 0), 1, "planar"),
        ((3e-5, -2e-5), 1e-6, "planar"),
        ((583_000, 4_507_000), 200, "planar"),
        ((-122.4, 37.8), 0.02, "lonlat"),
        ((285, 40), 0.5, "lonlat"),
        ((187, -14), 0.5, "lonlat"),
        ((0, 0), 20, "lonlat"),
    ],
)
def test_private_bounds_hold_the_crowd_and_ignore_an_outlier(db, centre, spread, coordinates):
    crowd = np.random.default_rng(0).normal(centre, spread, (20_000, 2))
    db.load(point_table([*crowd, (1e30, 1e30)]), "visits")
    release = db.release_points("visits", 1, one_row_per_person=True, coordinates=coordinates)
    low, high = np.reshape(release.about["parameters"]["bounds"], (2, 2))
    assert ((crowd >= low) & (crowd <= high)).mean() > 0.999
    assert (high - low < 1000 * spread).all()
    quarter = db.sql("SELECT visits_dp.range_count(?, ?, ?, ?)", [*centre, *high.tolist()])
    assert quarter.fetchall()[0][0] == pytest.approx(5000, rel=0.1)


def test_too_few_points_ask_for_bounds_and_stay_charged(db):
    db.load(point_table([(1, 2)] * 20), "visits")
    with pytest.raises(dpsql.DpsqlError, match=r"--bounds.*stays charged"):
        db.release_points("visits", 1, one_row_per_person=True)
    assert (db.list(), db.budget()["spent"]) == ([], 1)


@pytest.mark.parametrize("strays", [-40.0, 0.0, np.geomspace(1e6, 1e20, 600)[:, None]])
def test_noise_does_not_stretch_the_core(strays):
    """With a little under 90% of the points in one crowd, noise could make up the difference."""
    points = np.random.default_rng(0).uniform(20, 60, (5000, 2))
    points[:600] = strays
    with raw_points(points, 1000, PLANE) as raw:
        total = Reading("total", np.array([5000.0]), np.ones(1))
        boxes = [find_bounds(raw, total, False, 0.5)[0] for _ in range(15)]
    assert all(-100 < box.xmin < 30 and 50 < box.xmax < 100 for box in boxes)

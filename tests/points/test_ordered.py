"""The sorted copy must count just as SQL does."""

from dataclasses import replace

import numpy as np
import pytest

import dpsql
from dpsql.places.box import Box
from dpsql.points.measure import ordered, people
from dpsql.points.measure.squares import SquareCounter
from dpsql.privacy import snapshot
from tests.points.support import raw_points, raw_table
from tests.points.test_refine import random_cut

ODD = [np.nan, np.inf, -np.inf, 1e308, -0.0, 0, 1, np.nextafter(1, 0), np.nextafter(1, 2), -1e-320]


@pytest.mark.parametrize("seed", range(9))
def test_both_ways_give_the_same_counts(seed, monkeypatch):
    monkeypatch.setattr(snapshot, "_BATCH_ROWS", 700)
    monkeypatch.setattr(ordered, "RUN_ROWS", 1500)
    rng = np.random.default_rng(seed)
    places = np.vstack([rng.choice(ODD, (30, 2)), rng.random((20, 2))])
    rows = 70_000 if seed == 1 else 4000  # one person then has so many that each weighs nothing
    points = places[rng.integers(len(places), size=rows)]
    who = rng.geometric(0.002, rows)
    if seed == 1:
        points[:66_000], who[:66_000] = 0.5, 0
    box = Box(0, 0, 1, 1) if seed % 2 else Box(-0.3, 0, 1, 1.7)
    with raw_points(points, box=box, people=who) as raw:
        copied = replace(raw, only_cuts=True)
        both = [copied, replace(raw, copied_rows=None)]
        if cap := seed % 3:
            both = [people.capped(each, cap) for each in both]
        assert both[0].ordered and not both[1].ordered
        assert both[0].totals == both[1].totals
        for cut in (random_cut(rng, places[30:]) for _ in range(3)):
            found, expected = (SquareCounter(each, 4).exact_counts(cut) for each in both)
            assert found.tolist() == expected.tolist()


def test_the_copy_respects_the_memory_limit(db):
    db.sql("CREATE TABLE visits AS SELECT 0.5 AS x, 0.5 AS y FROM range(2_000_000)")
    for limit, copied in (("100MB", True), ("50MB", False)):
        db.sql(f"SET memory_limit = '{limit}'")
        with raw_table(db.connection, "visits") as raw:
            assert bool(raw.ordered) == copied


@pytest.mark.parametrize("row", [0, 5_999_999])
def test_an_error_in_the_stream_is_withheld(db, row):
    query = f"SELECT if(range = {row}, error('secret'), range) AS n FROM range(6_000_000)"
    with pytest.raises(dpsql.DpsqlError, match="withheld") as caught:
        for _ in snapshot.LocalSnapshot(db.connection, "").batches(query):
            pass
    assert "secret" not in str(caught.value) and caught.value.__suppress_context__

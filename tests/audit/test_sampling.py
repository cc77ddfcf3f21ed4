"""Exact checks of the lottery, over every order that a person's tickets can have."""

from collections import Counter
from io import BytesIO
from itertools import permutations
from math import comb

import numpy as np
import pytest

from dpsql.points.measure import people
from dpsql.privacy import randomness
from tests.points.support import raw_points

ROWS = 4
ORDERS = np.array(list(permutations(range(ROWS))), np.int64)


def kept_subsets(orders, cap, monkeypatch):
    """A person for each order of tickets. Their kept rows are the bits of a number."""
    who, visit = np.divmod(np.arange(orders.size), ROWS)
    monkeypatch.setattr(randomness, "secure_bytes", BytesIO(orders.tobytes()).read)
    with raw_points(np.column_stack([who / len(ORDERS), 2.0**-visit]), people=who) as raw:
        sample = people.keep_at_most(raw, cap)
        query = f"SELECT sum(y) AS subset FROM {sample.rows} GROUP BY x ORDER BY x"
        return raw.snapshot.fetch(query)["subset"].tolist()


@pytest.mark.parametrize("cap", range(1, ROWS))
def test_every_subset_is_kept_under_equally_many_orders(cap, monkeypatch):
    seen = Counter(kept_subsets(ORDERS, cap, monkeypatch))
    assert list(seen.values()) == [len(ORDERS) // comb(ROWS, cap)] * comb(ROWS, cap)


@pytest.mark.parametrize("cap", range(1, ROWS))
def test_a_persons_sample_ignores_everybody_else(cap, monkeypatch):
    together = kept_subsets(ORDERS, cap, monkeypatch)
    assert kept_subsets(ORDERS[:-1], cap, monkeypatch) == together[:-1]
    assert kept_subsets(ORDERS[9:10], cap, monkeypatch) == together[9:10]

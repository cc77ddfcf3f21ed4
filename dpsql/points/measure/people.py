"""Bounding what one person adds."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.db.statements import double
from dpsql.points.estimate.people import SIZES_STEP
from dpsql.points.measure.raw import RawPoints
from dpsql.privacy.noisy import NoisyCounts

UNIT = 2**16  # weights are integers in 1/UNIT


def people_by_rows(raw: RawPoints, sizes: Ints, epsilon: Fraction) -> NoisyCounts:
    """People by their usable rows, each shared between the two public `sizes` around theirs.

    The shares keep a person's mean size, so Σ size · people is the number of rows.
    Sensitivity 1: a person's two shares add up to exactly 1, however many rows they have.
    """
    found = raw.fetch("people_by_rows")
    rows, people = np.minimum(found["usable_rows"], sizes[-1]), found["people"]
    edges = np.append(0, sizes)  # what falls on 0 is not released
    above = np.maximum(np.searchsorted(edges, rows), 1)
    share = (rows - edges[above - 1]) * UNIT // (edges[above] - edges[above - 1])
    exact = np.zeros(len(edges), np.int64)
    np.add.at(exact, above, people * share)
    np.add.at(exact, above - 1, people * (UNIT - share))
    return raw.accountant.laplace(SIZES_STEP, exact[1:], epsilon, UNIT, unit=UNIT, keys=(sizes,))


def capped(raw: RawPoints, max_points: int) -> RawPoints:
    """Weighted rows for all later steps, on a budget that pays for `max_points` rows at once.

    Each of a person's n rows weighs min(1, max_points/n), rounded down, whatever others' rows are.
    A step's loss is linear in the weight that is added, so one that is (ε / max_points)-private
    for a whole row is ε-private for the person.
    """
    allowed = double(max_points * UNIT)
    query = raw.query("weighted", allowed=allowed, unit=UNIT, same_as=raw.snapshot.same_as)
    raw.snapshot.keep("raw_weighted", query)
    return replace(
        raw, rows="raw_weighted", unit=UNIT, accountant=raw.accountant.per_row(max_points)
    )

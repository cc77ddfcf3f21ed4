"""The pieces that an interval is made of, against exact calculations."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from scipy.signal import fftconvolve
from scipy.stats import dlaplace

from dpsql.counts.estimate import plan
from dpsql.counts.estimate.intervals import margin
from dpsql.counts.estimate.least_squares import Reading, least_squares, marginal
from dpsql.counts.layout import Key
from dpsql.counts.roll_ups import marginal_shape

CONFIDENCES = (0.5, 0.8, 0.9, 0.91, 0.92, 0.95, 0.99, 0.999)
SUMS = [[1], [1, 1], [1, 0.125], [1, 0.5, 0.5], [1] * 5, [1] * 40, [1, *[0.1] * 40]]


@pytest.mark.parametrize("scale", [0.1, 0.3, 0.5, 1, 1 / 0.6, 7, 100])
@pytest.mark.parametrize("weights", SUMS, ids=lambda weights: str(weights[:3]))
def test_a_margin_holds_any_sum_of_discrete_noise(scale, weights):
    reach = int(25 * scale) + 2
    chances = np.ones(1)
    for weight in weights:
        chances = fftconvolve(chances, dlaplace.pmf(range(-reach, reach + 1), 1 / (scale * weight)))
    errors = abs(np.arange(len(chances)) - len(chances) // 2)
    for confidence in CONFIDENCES:
        within = errors <= margin(2 * scale**2 * np.square(weights).sum(), confidence)
        assert chances[within].sum() >= confidence - 1e-4


@pytest.mark.parametrize(
    "measured", [[], [()], [(0,)], [(0,), (1, 2)], [(0,), (1,), (2,)]], ids=str
)
def test_totals_are_those_of_generalised_least_squares(measured):
    random, shape = np.random.default_rng(0), (4, 2, 3)
    cells = np.eye(24).reshape(24, *shape)

    def summing(axes):
        return np.array([marginal(cell, marginal_shape(shape, axes)).ravel() for cell in cells]).T

    readings = [
        Reading(random.normal(size=marginal_shape(shape, axes)), random.uniform(1, 9))
        for axes in [(0, 1, 2), *measured]
    ]
    design = np.vstack([summing(axes) for axes in [(0, 1, 2), *measured]])
    precisions = np.concatenate([np.full(r.values.size, 1 / r.variance) for r in readings])
    covariance = np.linalg.inv(design.T * precisions @ design)
    values = np.concatenate([each.values.ravel() for each in readings])
    fitted = covariance @ design.T @ (precisions * values)
    for axes in ((), (0,), (1,), (2,)):
        found, sums = least_squares(readings, marginal_shape(shape, axes)), summing(axes)
        assert found.values.ravel() == pytest.approx(sums @ fitted)
        assert np.diag(sums @ covariance @ sums.T) == pytest.approx(found.variance)


def shares_by_name(sizes):
    keys = [Key(name, pa.nulls(size)) for name, size in sizes]
    shares = plan.marginal_shares(keys, Fraction(2, 5))
    return {frozenset(keys[axis].name for axis in axes): share for axes, share in shares.items()}


@pytest.mark.parametrize(
    "sizes", [(3, 16, 12), (50, 50), (400, 13, 10), (9, 9, 9, 9), (2000, 2), (7, 7, 49)], ids=str
)
def test_the_budget_is_split_alike_in_any_order_and_with_an_idle_key(sizes):
    named = list(zip("abcd", sizes, strict=False))
    expected = shares_by_name(named)
    assert sum(expected.values()) <= Fraction(2, 5)
    for order in permutations([*named, ("idle", 1)]):
        assert shares_by_name(order) == expected


def test_a_small_table_spends_everything_on_its_cells():
    assert shares_by_name([("sex", 2), ("ward", 5)]) == shares_by_name([("month", 12)]) == {}

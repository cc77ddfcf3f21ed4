"""The exact table of counts, and the Laplace mechanism on its cells and marginals."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.counts.layout import Layout
from dpsql.counts.measure.raw import RawPlaced, placed_rows
from dpsql.db.statements import statement
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.people import UNIT
from dpsql.privacy.sealed import Raw


@dataclass(frozen=True)
class RawTable(Raw):
    """A table with a layer for each tier of people. Each tier has its own contribution bound.

    The table is a sum of one term for each protected unit, which depends on that unit's rows alone.
    Counted in rows, a unit's load on the cells is Σ over tiers of (its weight in the tier) / (the
    tier's bound). Its load outside them is (its weight in `outside`) / (the last tier's bound).

    The invariant on which every proof here rests is that a unit's two loads add up to 1 at most.
    """

    exact: Ints  # The first axis is for the tiers, and each key has another.
    outside: Ints  # This one figure is the weight of the rows that are in no cell.
    bounds: Ints  # The tiers' contribution bounds are in rows.
    unit: int  # Weights are integers, and a whole row weighs this much.


def count_rows(raw: Raw, layout: Layout) -> RawTable:
    """Build the table where rows are protected. It has one tier, with the bound 1.

    Neighbours: One row, added or removed.
    Stability: The invariant of `RawTable` holds.
    Proof: By `placed_rows`, a row adds 1 either to one cell or to `outside`. A row that stands for
        several adds that many, and one of them is the unit.
    """
    with placed_rows(raw.snapshot, layout, people=False) as rows:
        found = raw.snapshot.fetch(statement("counts/cell_counts", rows=rows, copies=layout.copies))
    weights = np.zeros((1, layout.size + 1), np.int64)
    weights[0, found["cell"]] = found["weight"]
    return _table(raw, layout.shape, weights, np.ones(1, np.int64), 1)


def count_in_tiers(raw: RawPlaced, bounds: Ints) -> RawTable:
    """Bound each person's contribution in tiers, so that people with few rows bring little noise.

    The `bounds` are ascending, and must not depend on exact figures. Let B be the last one.

    Neighbours: All rows of one person, added or removed.
    Stability: The invariant of `RawTable` holds.
    Proof: Take a person with n rows in cells, and let k = min(n, B). Their weights follow from
        their own rows and the bounds, and are spread evenly over their rows (tier_counts.sql).
        If k is at most the first bound b, the first tier gets k, a load of k/b. Their rows outside
        the cells get at most B·(1 − k/b) together, a load of 1 − k/b.
        Otherwise a < k ≤ b for two adjacent bounds. With s = (b − k)/(b − a), the tier of a gets
        a·s and that of b gets b·(1 − s). These add up to k, their load is s + (1 − s) = 1, and the
        rows outside get nothing.
        A row's whole weight and its part in the tier of a are both rounded down. That only drops
        weight or moves it to the tier of b, where its load is smaller.
    """
    tiers = {"tier": np.arange(len(bounds)), "below": np.append(0, bounds[:-1]), "above": bounds}
    rows = {"visits": raw.visits, "copies": raw.copies, "same_as": raw.snapshot.same_as}
    query = statement("counts/tier_counts", **rows, unit=UNIT, bound=int(bounds[-1]))
    found = raw.snapshot.fetch(query, {"tiers": tiers})
    weights = np.zeros((len(bounds), math.prod(raw.shape) + 1), np.int64)
    weights[found["tier"], found["cell"]] = found["heavier"]
    weights[found["tier"] - 1, found["cell"]] += found["lighter"]  # It is 0 in the first tier.
    return _table(raw, raw.shape, weights, bounds, UNIT)


def _table(raw: Raw, shape: tuple[int, ...], weights: Ints, bounds: Ints, unit: int) -> RawTable:
    """Split `weights`, which has every public cell, even if empty, and then the rows outside."""
    exact = weights[:, :-1].reshape(len(bounds), *shape)
    return RawTable(raw.snapshot, raw.accountant, exact, weights[0, -1:], bounds, unit)


def left_out(raw: RawTable) -> NoisyCounts:
    """Release the weight of the rows in no cell, by parallel composition with all later steps.

    It may be called once, and later steps may read nothing but this table's marginals and cells.

    Neighbours: One protected unit, added or removed.
    Statistic: `outside`.
    Sensitivity: The last tier's bound B, times the unit's load outside the cells.
    Proof: Let R be the epsilon that remains. The noise has the scale B/R, so this step costs a unit
        R times its load outside. The later steps' epsilons add up to R at most, so together they
        cost it at most R times its load on the cells. The loads add up to 1 at most, so all these
        steps cost R at most, even for a person who has rows both inside and outside.
    Source: This project. For rows, it is parallel composition (McSherry 2009).
    """
    last_tier = raw.accountant.per_row(int(raw.bounds[-1]))
    return last_tier.laplace_disjoint("rows left out", raw.outside, raw.unit)


def noisy_marginal(
    raw: RawTable, step: str, axes: tuple[int, ...], epsilon: Fraction, parts: Ints | None = None
) -> NoisyCounts:
    """Release each tier's marginal over the keys in `axes`. With all keys, that is its cells.

    With `parts`, the first key's values are merged into larger zones. It gives each value's zone
    as a number from 0, and must not depend on exact figures.

    Neighbours: One protected unit, added or removed.
    Statistic: In each tier, the sums of the cells over the keys that are not in `axes`, and over
        the values that share a part.
    Sensitivity: Σ |change| / (its tier's bound) is the unit's load on the cells, so at most 1.
    Proof: A value has one part, so a cell is in one sum, and the sums of a tier change by the
        unit's weight in it. That tier's noise has the scale bound/epsilon, so the privacy loss is
        at most epsilon × the load.
    Source: The Laplace mechanism (Dwork, McSherry, Nissim and Smith 2006).
    """
    summed = tuple(axis + 1 for axis in range(raw.exact.ndim - 1) if axis not in axes)
    sums = raw.exact.sum(summed)
    if parts is not None:
        by_value, sums = sums, np.zeros((len(sums), parts.max() + 1, *sums.shape[2:]), np.int64)
        np.add.at(sums.swapaxes(0, 1), parts, by_value.swapaxes(0, 1))
    exact, bounds = sums.ravel(), np.repeat(raw.bounds, sums[0].size)
    keys = (bounds,) if raw.unit > 1 else ()
    return raw.accountant.laplace(step, exact, epsilon, bounds * raw.unit, unit=raw.unit, keys=keys)

"""The steps of `--person`: contribution bounding before the map, and scaling up after it."""

from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats
from dpsql.inference.activity import Activity, sizes_around
from dpsql.places.box import Box
from dpsql.points import measure, tuning
from dpsql.points.estimate.people import ExcessPlan, best_cap, excess_rates, plan_excess, regions
from dpsql.points.tables import Hierarchy


class People(NamedTuple):
    """The rows before they were capped, and what noisy counts say about their people."""

    rows: measure.Points
    activity: Activity
    cap: int
    plan: ExcessPlan | None

    def scales(self, box: Box, kept: Hierarchy, outside: float, scale: float) -> Floats | float:
        """Spend the reserve on where the rows over the cap are, and return each cell's scale.

        Weighted by the kept rows, with those `outside` the box, the scales average `scale`.
        """
        if self.plan is None:
            return scale
        (most, signal), epsilon = self.plan, self.rows.accountant.remaining
        labels = regions(kept.boxes, kept.counts, signal, least=self.cap / float(epsilon))
        found = measure.excess_by_region(
            self.rows, self.cap, most, box, kept.layout, labels, epsilon
        )
        counts = np.append(np.bincount(labels, kept.counts), max(outside, 0))
        usual = signal * most / float(epsilon) / max(counts.sum(), 1)
        rates = excess_rates(counts, found, usual, largest=most / self.cap)
        if rates @ counts <= 0:  # The noisy counts show nobody, so they prefer no region.
            return scale
        return np.asarray(1 + (scale - 1) * rates[labels] / np.average(rates, weights=counts))


def bound_contributions(
    rows: measure.Points, given: int | None, units: str
) -> tuple[People, measure.Points]:
    """Choose a cap unless one is given. The capped rows are the only ones that the map counts."""
    budget = rows.accountant
    sizes, reserve = sizes_around(given or 1), budget.epsilon * tuning.EXCESS_SHARE
    activity = Activity.of(
        measure.people_by_rows(rows, sizes, budget.epsilon * tuning.SIZES_SHARE, units)
    )
    cap = int(given or best_cap(activity, float(budget.remaining)))
    plan = plan_excess(activity, cap, float(reserve))
    capped = measure.capped(measure.reserving(rows, reserve) if plan else rows, cap)
    return People(rows, activity, cap, plan), capped

"""How each value of the first key divides its budget between its total and its cells.

Where rows are few, noise would drown the cells, and the total is all that there is to learn.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.counts import tuning
from dpsql.counts.estimate.posterior import Belief
from dpsql.privacy.activity import Activity

_GROUPS = 16  # of cells of like size, which stand for all in a row
_STEPS = 8


def total_rounds(rows: Floats, others: Floats, epsilon: float, stray: float) -> Ints:
    """For each row, how many of the rounds after the first its total takes part in."""
    ordered = np.sort(others.ravel())[::-1] / max(others.sum(), 1)
    starts = np.unique(np.geomspace(1, len(ordered) + 1, _GROUPS + 1).astype(int))[:-1] - 1
    sizes = np.diff(starts, append=len(ordered))
    means = np.outer(rows, np.add.reduceat(ordered, starts) / sizes)
    prior = (means + stray * means**2)[:, :, None]

    units = np.cumsum(tuning.ROUND_UNITS)
    total_noise, cell_noise = (
        2 * (tuning.UNITS / (share * epsilon)) ** 2 for share in (units, tuning.UNITS - units)
    )
    in_cells = (sizes[:, None] * prior * cell_noise / (prior + cell_noise)).sum(axis=1)
    in_totals = 1 / (1 / total_noise + 1 / (sizes.sum() * cell_noise))
    in_cells = in_cells + in_totals / sizes.sum()
    # The least sum of the two errors' logarithms, by weighing each against its last sum.
    chosen = np.full(len(rows), len(units) // 2)
    for _ in range(_STEPS):
        cell_error = in_cells[np.arange(len(rows)), chosen].sum()
        weight = tuning.TOTALS_WEIGHT * cell_error / in_totals[chosen].sum()
        chosen = np.argmin(in_cells + weight * in_totals, axis=1)
    return chosen


def best_cap(activity: Activity, epsilon: float) -> int:
    """The least size at which the rows over it weigh no more than the noise that it brings."""
    caps = activity.possible_caps(epsilon)
    over = np.maximum(activity.sizes - caps[:, None], 0) @ activity.people
    return int(min(caps[over <= tuning.OVER_CAP * caps / epsilon], default=caps[-1]))


def table_totals(activity: Activity, light_cap: int, cap: int) -> tuple[Belief, Belief]:
    """What the histogram of people says of the rows in the light table, and in the heavy one."""
    sizes = activity.sizes
    heavy = cap * np.clip((sizes - light_cap) / max(cap - light_cap, 1), 0, cap > light_cap)
    first, second = (
        Belief(rows[None] @ activity.people, rows[None] ** 2 @ activity.deviations**2)
        for rows in (np.minimum(sizes, cap) - heavy, heavy)
    )
    return first, second

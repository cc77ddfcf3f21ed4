"""The histogram of people by their number of rows, from which contribution bounds are chosen."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.noisy import NoisyCounts

UNIT = 2**16  # Weights are integer multiples of 1/UNIT.


def size_histogram(
    accountant: Accountant, found: Columns, sizes: Ints, epsilon: Fraction, step: str
) -> NoisyCounts:
    """Count people by their number of rows, so that Σ size · people estimates all rows.

    Neighbours: one person is added to, or removed from, one entry of `found`.
    Statistic: each person is shared linearly between the two public `sizes` around their own.
    Sensitivity: 1, in L1.
    Proof: a person's two shares are non-negative integers that add up to UNIT.
    Source: this project.
    """
    rows, people = np.minimum(found["usable_rows"], sizes[-1]), found["people"]
    edges = np.append(0, sizes)  # What falls on 0 is not released.
    above = np.maximum(np.searchsorted(edges, rows), 1)
    share = (rows - edges[above - 1]) * UNIT // (edges[above] - edges[above - 1])
    exact = np.zeros(len(edges), np.int64)
    np.add.at(exact, above, people * share)
    np.add.at(exact, above - 1, people * (UNIT - share))
    return accountant.laplace(step, exact[1:], epsilon, UNIT, unit=UNIT, keys=(sizes,))

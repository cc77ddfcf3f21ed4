"""How many rows are in a release, and how many are not."""

from fractions import Fraction

import numpy as np

from dpsql.points.measure.raw import RawPoints
from dpsql.privacy.noisy import NoisyCounts


def total(raw: RawPoints, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 1: a row is within the box or not."""
    return raw.laplace("total count", raw.totals["inside"], epsilon)


def left_out(boxed: RawPoints) -> NoisyCounts:
    """Kept rows that are unusable, and usable ones outside a smaller box, at no further cost.

    Sensitivity 1, on rows that no later step reads: from here on, every step counts `{points}`
    within that box. So each row pays for one cell of this reading or for those steps, never both.
    """
    raw = boxed.before or boxed
    usable = raw.totals["inside"]
    exact = np.concatenate([raw.totals["kept"] - usable, usable - boxed.totals["inside"]])
    return raw.accountant.laplace_aside("rows left out", exact, raw.unit)

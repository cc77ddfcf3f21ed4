"""How many rows are in a release, and how many are not."""

from fractions import Fraction

import numpy as np

from dpsql.points.measure.raw import RawPoints
from dpsql.readings import Reading


def total(raw: RawPoints, epsilon: Fraction) -> Reading:
    """Sensitivity 1: a row is within the box or not."""
    return raw.meter.laplace("total count", raw.totals["inside"], epsilon, 1)


def left_out(raw: RawPoints) -> Reading:
    """Kept rows that are unusable or outside the box, at no further cost.

    Sensitivity 1, on rows that no later step reads: from here on, every step counts `{points}`
    within this same box. So each row pays for this reading or for those steps, never both.
    """
    found = raw.totals
    return raw.meter.laplace_aside("rows left out", np.asarray(found["kept"] - found["inside"]))

"""Histograms along one axis, for finding bounds."""

from fractions import Fraction

import numpy as np

from dpsql.db.statements import double
from dpsql.points.estimate.extent import BINS, SMALLEST_MAGNITUDE, Interval
from dpsql.points.measure.raw import RawPoints
from dpsql.privacy.noisy import NoisyCounts


def axis_histogram(
    raw: RawPoints, axis: str, interval: Interval, epsilon: Fraction, *, magnitudes: bool = False
) -> NoisyCounts:
    """Points in equal bins of a public interval, of the coordinate or of its size's logarithm.

    Sensitivity 1: a row is in at most one bin.
    """
    logarithm = f"ln(1 + abs({axis}) / {double(SMALLEST_MAGNITUDE)})"
    low, high = map(double, interval)
    position = logarithm if magnitudes else axis
    found = raw.fetch("axis_histogram", position=position, low=low, high=high, bins=BINS)
    exact = np.zeros(BINS, np.int64)
    exact[found["bin"]] = found["points"]
    return raw.laplace(f"bounds: histogram of {axis}", exact, epsilon)

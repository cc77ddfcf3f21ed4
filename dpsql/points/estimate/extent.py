"""Where most points lie along an axis, from noisy histograms."""

import math

import numpy as np

from dpsql.arrays import Floats
from dpsql.points.box import smallest_side

Interval = tuple[float, float]

BINS = 64
SMALLEST_MAGNITUDE = 2.0**-32
# Signed logarithms, in bins that are each a factor of 16: up to 2⁹⁶ either side of zero.
MAGNITUDES = (-BINS / 2 * math.log(16), BINS / 2 * math.log(16))

_CORE_SHARE = 0.9  # leaves room for noise and stray points; the bounds are far wider than the core


def core_interval(counts: Floats, interval: Interval, total: float) -> Interval:
    """The shortest run of bins that holds most of the points."""
    cumulative = np.append(0, np.cumsum(counts))
    start, stop = np.triu_indices(len(cumulative), 1)
    held = cumulative[stop] - cumulative[start]
    enough = held >= min(_CORE_SHARE * total, held.max() - (1 - _CORE_SHARE) * abs(held.max()))
    best = np.lexsort((-held, stop - start, ~enough))[0]
    edges = np.linspace(*interval, len(cumulative))
    return float(edges[start[best]]), float(edges[stop[best]])


def from_magnitudes(interval: Interval) -> Interval:
    low, high = (math.copysign(math.expm1(abs(end)), end) * SMALLEST_MAGNITUDE for end in interval)
    return low, high


def widened(interval: Interval, factor: float) -> Interval:
    """About the same centre, and never too narrow to split."""
    centre = sum(interval) / 2
    radius = max(width(interval) * factor / 2, smallest_side(*interval))
    return centre - radius, centre + radius


def rounded_out(interval: Interval) -> Interval:
    """Ends that a person can type again."""
    digits = 2 - math.floor(math.log10(width(interval)))
    step = 10.0**-digits
    low, high = math.floor(interval[0] / step), math.ceil(interval[1] / step)
    return round(low * step, digits), round(high * step, digits)


def clipped(interval: Interval, limits: Interval) -> Interval:
    low, high = max(interval[0], limits[0]), min(interval[1], limits[1])
    return (low, high) if high - low >= smallest_side(low, high) else limits


def width(interval: Interval) -> float:
    return interval[1] - interval[0]

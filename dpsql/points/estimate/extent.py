"""Where most points lie along an axis, from noisy histograms."""

import math
from dataclasses import replace

import numpy as np

from dpsql.places.bounds import smallest_side
from dpsql.points import tuning
from dpsql.points.partitions import BINS, SMALLEST_MAGNITUDE, Interval
from dpsql.privacy.noisy import NoisyCounts

# Each bin of the logarithmic histogram spans a factor of 4, so they reach up to 2⁹⁶.
MAGNITUDES = (0.0, BINS * math.log(4))


def whole_view(magnitudes: NoisyCounts) -> Interval:
    """Return an interval around zero, out to the farthest magnitude that surely has points."""
    counts = magnitudes.values
    sure = counts >= min(counts.max(), tuning.CERTAIN * magnitudes.scales[0])
    farthest = np.flatnonzero(sure)[-1]
    reach = SMALLEST_MAGNITUDE * math.expm1(width(MAGNITUDES) * (farthest + 1) / BINS)
    return -reach, reach


def turn_of_the_globe(longitudes: NoisyCounts) -> tuple[Interval, Interval]:
    """Return a full turn of longitudes that does not cut the main cluster, and that cluster.

    The histogram runs from -360 to 360. The turn is as near the data's own as can be.
    """
    half = BINS // 2
    choices = []
    for west, preference in tuning.WESTERN_EDGES.items():
        counts = np.roll(longitudes.values, -round((west + 360) / 360 * half))
        turn = west, west + 360
        dense = shortest_interval(replace(longitudes, values=counts[:half] + counts[half:]), turn)
        whole = west < dense[0] and dense[1] < turn[1]
        choices.append((whole, preference * counts[:half].sum(), turn, dense))
    return max(choices)[2:]


def shortest_interval(histogram: NoisyCounts, view: Interval) -> Interval:
    """Return the shortest run of bins that holds most of the points in view."""
    cumulative = np.append(0, np.cumsum(histogram.values))
    start, stop = np.triu_indices(len(cumulative), 1)
    held = cumulative[stop] - cumulative[start]
    # The total is taken low, or a long run of empty bins could add the noise needed to reach it.
    in_view = np.max(held - 3 * np.sqrt((stop - start) * histogram.variances[0]))
    share = (1 + tuning.CLUSTER_SHARE) / 2  # Each of the two axes may leave out half of the rest.
    best = np.lexsort((-held, stop - start, held < share * in_view))[0]
    edges = np.linspace(*view, len(cumulative))
    return float(edges[start[best]]), float(edges[stop[best]])


def padded_towards_square(axes: list[Interval]) -> list[Interval]:
    """Widen the shorter axis, since square cells suit most maps."""
    longest = max(map(width, axes))
    return [widened(axis, min(longest / width(axis), tuning.MOST_STRETCH)) for axis in axes]


def in_unit(interval: Interval, bounds: Interval) -> Interval:
    low, high = ((end - bounds[0]) / width(bounds) for end in clipped(interval, bounds))
    return low, high


def widened(interval: Interval, factor: float) -> Interval:
    """Scale an interval about its centre. It never gets too narrow to split."""
    centre = sum(interval) / 2
    radius = max(width(interval) * factor / 2, smallest_side(*interval))
    return centre - radius, centre + radius


def clipped(interval: Interval, limits: Interval) -> Interval:
    low, high = max(interval[0], limits[0]), min(interval[1], limits[1])
    return (low, high) if high - low >= smallest_side(low, high) else limits


def width(interval: Interval) -> float:
    return interval[1] - interval[0]

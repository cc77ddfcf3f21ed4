"""Distances between two distributions. Either may be empty."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats
from dpsql.releases.metric import Metric


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def in_sorted_order(name: str, true: NDArray[Any], released: NDArray[Any]) -> Metric:
    """Give the relative L1 distance of sorted amounts by node. A missing node counts as 0."""
    size = max(len(true), len(released))
    a, b = (np.pad(np.sort(each), (size - len(each), 0)) for each in (true, released))
    return Metric(name, None, None, float(np.abs(a - b).sum() / (a.sum() or 1)), "relative")


def total_variation(name: str, true: NDArray[Any], released: NDArray[Any]) -> Metric:
    """Give the total variation distance between two tables of edges."""
    a, b = (each / (each.sum() or 1) for each in (true, released))
    return Metric(name, None, None, float(np.abs(a - b).sum() / 2), "share of edges")


def earth_movers(true: Floats, released: Floats) -> float:
    """Give the earth mover's distance. An empty sample counts as a single 0."""
    samples = [np.sort(each) if len(each) else np.zeros(1) for each in (true, released)]
    steps = np.unique(np.concatenate(samples))
    a, b = (np.searchsorted(each, steps[:-1], side="right") / len(each) for each in samples)
    return float(np.abs(a - b) @ np.diff(steps))

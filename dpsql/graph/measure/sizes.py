"""Noisy sizes, which stand in for the true ones wherever a method needs a size."""

import math
from fractions import Fraction

import numpy as np

from dpsql.graph.measure.raw import RawGraph
from dpsql.readings import Reading

# In noise scales: the cap falls below the true maximum in e^-3 / 2, or 2.5%, of releases.
_CAP_MARGIN = 3


def degree_cap(raw: RawGraph, epsilon: Fraction) -> int:
    """A public bound that is probably above every degree.

    Sensitivity 1: an edge raises two degrees by 1 each, so their maximum by at most 1.
    """
    largest = raw.degree_counts["degree"].max(initial=0)
    reading = raw.meter.laplace("maximum degree", np.array([largest]), epsilon, 1)
    return max(1, math.floor(reading.values[0] + _CAP_MARGIN * reading.scales[0]))


def edge_count(raw: RawGraph, epsilon: Fraction, step: str = "edge count") -> Reading:
    """Sensitivity 1: the protected unit is one edge."""
    edges = raw.degree_counts["degree"] @ raw.degree_counts["nodes"] // 2
    return raw.meter.laplace(step, np.array([edges]), epsilon, 1)

"""Noisy sizes, which stand in for the true ones wherever a method needs a size."""

from fractions import Fraction

import numpy as np

from dpsql.graph.measure.raw import RawGraph
from dpsql.privacy.noisy import NoisyCounts


def edge_count(raw: RawGraph, epsilon: Fraction, step: str = "edge count") -> NoisyCounts:
    """Sensitivity 1: the protected unit is one edge."""
    edges = raw.degree_counts["degree"] @ raw.degree_counts["nodes"] // 2
    return raw.accountant.laplace(step, np.array([edges]), epsilon, 1)

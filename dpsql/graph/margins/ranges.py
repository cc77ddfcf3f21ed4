"""Confidence intervals for sums and shares of noisy cells."""

import math

import numpy as np

from dpsql.arrays import Floats
from dpsql.graph.estimate.losses import CONFIDENCE, noise_margin
from dpsql.privacy.noisy import NoisyCounts

Range = tuple[float, float]
Readings = dict[str, NoisyCounts]  # The keys are the names of steps.

RISK = 1 - CONFIDENCE
# The numbers of nodes and edges are quoted beside every other figure, and divide some. Their
# margins are narrow, so they can afford a risk that adds little to those figures' own.
SIZE_RISK = RISK / 5


def margin_at(risk: float, scales: Floats) -> float:
    """Give `noise_margin` at another risk of missing. The tails of the noise are exponential."""
    return noise_margin(scales) * math.log(risk) / math.log(RISK)


def count_range(reading: NoisyCounts, weights: np.ndarray | list[int], risk: float = RISK) -> Range:
    """Bound a whole number that is a weighted sum of the reading's cells."""
    total = float(np.sum(reading.values * weights))
    margin = margin_at(risk, reading.scales * weights) + 0.5  # The noise comes in whole steps.
    return max(math.ceil(total - margin), 0), max(math.floor(total + margin), 0)


def share_range(part: Range, rest: Range) -> Range:
    """Bound part / (part + rest). Adding the two margins is wider than their joint noise needs."""
    return part[0] / max(part[0] + rest[1], 1), 1 - rest[0] / max(part[1] + rest[0], 1)


def node_range(hooks: NoisyCounts) -> Range:
    """The first leg of the degree hooks is the number of nodes that have an edge."""
    return count_range(hooks, np.arange(len(hooks.values)) == 0, SIZE_RISK)

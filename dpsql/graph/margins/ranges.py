"""Confidence intervals for sums and shares of noisy cells."""

import math
from dataclasses import dataclass

import numpy as np

from dpsql.graph.estimate.losses import noise_margin
from dpsql.privacy.noisy import NoisyCounts

Range = tuple[float, float]
Readings = dict[str, NoisyCounts]  # The keys are the names of steps.


@dataclass(frozen=True)
class Interval:
    """A confidence interval for a real figure, or for the distance from a real distribution."""

    statistic: str  # This is the name that `evaluate` uses.
    released: float | None  # A distribution has None.
    low: float
    high: float
    cap: int | None = None  # `high` assumes no more edges past this degree than the release has.

    @property
    def is_one_sided(self) -> bool:
        return self.high == math.inf

    @classmethod
    def around(
        cls, statistic: str, released: float, limits: Range, cap: int | None = None
    ) -> "Interval":
        """Widen the limits to hold the released figure, so that they show the method's bias too."""
        return cls(statistic, released, min(limits[0], released), max(limits[1], released), cap)


def count_range(reading: NoisyCounts, weights: np.ndarray | list[int]) -> Range:
    """Bound a whole number that is a weighted sum of the reading's cells."""
    total = float(np.sum(reading.values * weights))
    margin = noise_margin(reading.scales * weights) + 0.5  # The noise comes in whole steps.
    return max(math.ceil(total - margin), 0), max(math.floor(total + margin), 0)


def share_range(part: Range, rest: Range) -> Range:
    """Bound part / (part + rest). Adding the two margins is wider than their joint noise needs."""
    return part[0] / max(part[0] + rest[1], 1), 1 - rest[0] / max(part[1] + rest[0], 1)


def node_range(hooks: NoisyCounts) -> Range:
    """The first leg of the degree hooks is the number of nodes that have an edge."""
    return count_range(hooks, np.arange(len(hooks.values)) == 0)

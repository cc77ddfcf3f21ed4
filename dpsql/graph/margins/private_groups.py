"""Confidence limits for the edges between private groups, which were counted under caps."""

import math

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.losses import MOST_DOUBT, noise_margin
from dpsql.graph.group_mixing import MixingLimits
from dpsql.graph.margins.hidden import hidden_size
from dpsql.graph.margins.ranges import Readings
from dpsql.privacy.noisy import NoisyCounts

_UPPER_LIMITS = (
    "In group_mixing, low holds for any graph. high is too low if nodes with over {cap:,} edges "
    "have many more than the release shows, and about {nodes:,} of those could go unnoticed."
)


def capped_limits(
    tables: list[NoisyCounts], groups: int, readings: Readings, degrees: Ints
) -> tuple[MixingLimits, str]:
    """Bound each cell that the `tables` hold, and say what the upper limits assume.

    A cell has at least the edges that its caps kept, and at most all edges less those kept in other
    cells. A table is left out of that sum if its scales show that it would add mostly noise.
    """
    low, counted, scales = np.zeros((3, groups, groups))
    per_scale = noise_margin(np.ones(1))
    for table in tables:
        a, b = np.array(table.keys, np.int64)
        low[a, b] = table.values - per_scale * table.scales - 0.5  # The noise comes in whole steps.
        if noise_margin(table.scales) < MOST_DOUBT / 2 * degrees.sum() / 2:
            counted[a, b], scales[a, b] = table.values, table.scales
    size = hidden_size(readings, degrees, "node")
    uncounted = max(size.limits["edges"][1] - counted.sum(), 0)
    limits = MixingLimits(low, counted + uncounted + noise_margin(scales.ravel()))
    # A node that fills a cap adds 1 to that cap's figure, whose noise may hide this many.
    unnoticed = math.ceil(2 * per_scale * readings["edges by cap"].scales[0])
    return limits, _UPPER_LIMITS.format(cap=size.cap, nodes=unnoticed)

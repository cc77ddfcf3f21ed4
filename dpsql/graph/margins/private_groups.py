"""Confidence limits for the edges between private groups, which were counted under caps."""

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.group_mixing import MixingLimits
from dpsql.privacy.noisy import NoisyCounts

_UPPER_LIMITS = (
    "In group_mixing, low holds for any graph. high counts each node's edges up to {cap:,}, since "
    "a hidden node may have any number. Up to about {nodes:,} nodes with more could go unnoticed."
)


def capped_limits(
    tables: list[NoisyCounts], groups: int, ladder: NoisyCounts, degrees: Ints
) -> tuple[MixingLimits, str]:
    """Bound each cell that the `tables` hold, and say what the upper limits assume.

    A cell has at least the edges that its caps kept, and at most all edges less those kept in the
    other cells. The ladder counts all edges, at its first cap that no estimated degree passes.
    """
    caps = ladder.keys[1]
    rung = min(int(np.searchsorted(caps, degrees.max())), len(caps) - 1)
    kept, scales = np.zeros((2, groups, groups))
    for table in tables:
        a, b = np.array(table.keys, np.int64)
        kept[a, b], scales[a, b] = table.values, table.scales
    margin = noise_margin(np.append(scales, caps[rung] * ladder.scales[rung]))
    dropped = caps[rung] * ladder.values[rung] - kept.sum() + margin
    per_scale = noise_margin(np.ones(1))
    # The noise comes in whole steps.
    limits = MixingLimits(kept - per_scale * scales - 0.5, kept + np.maximum(dropped, margin))
    # Each node that fills a higher rung adds 1 to its figure, whose noise may hide this many.
    unnoticed = int(np.ceil(2 * per_scale * ladder.scales[rung]))
    return limits, _UPPER_LIMITS.format(cap=int(caps[rung]), nodes=unnoticed)

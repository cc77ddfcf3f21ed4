"""Confidence limits for the edges between public groups."""

import numpy as np

from dpsql.graph.estimate.losses import noise_margin
from dpsql.graph.group_mixing import MixingLimits
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts


def mixing_limits(traits: Traits, pairs: NoisyCounts, flows: NoisyCounts | None) -> MixingLimits:
    """Bound each cell by its own readings alone. With direction, the cells count arcs."""
    (a, b), scale = traits.group_pairs, pairs.scales[0]
    centres, margins = np.zeros((2, len(traits.groups[1]), len(traits.groups[1])))
    if flows is None:
        centres[a, b], margins[:] = pairs.values, noise_margin(np.array([scale]))
    else:
        # The two directions add up to the pairs plus the mutual ones, and differ by the net flow.
        (net, mutual), other = flows.values.reshape(2, -1), flows.scales[0]
        both = pairs.values + mutual
        centres[a, b], centres[b, a] = (both + net) / 2, (both - net) / 2
        margins[:] = noise_margin(np.array([scale, other, other]) / 2)
        np.fill_diagonal(centres, both[a == b])
        np.fill_diagonal(margins, noise_margin(np.array([scale, other])))
    return MixingLimits(centres - margins, centres + margins)

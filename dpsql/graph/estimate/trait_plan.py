"""How groups, direction and weights share the budget. Only a noisy count and the list steer it."""

from fractions import Fraction

import numpy as np

from dpsql.graph.traits import Traits
from dpsql.graph.tuning import traits as tuning
from dpsql.privacy.noisy import NoisyCounts


def trait_epsilons(traits: Traits, count: NoisyCounts, epsilon: Fraction) -> list[Fraction]:
    """For groups, direction and weights. A large graph needs little, and its shape keeps more."""
    cells = len(traits.group_pairs[0]) if traits.group else 0
    factors = [tuning.GROUP_FACTOR * cells**0.5, tuning.DIRECTION_FACTOR, tuning.WEIGHT_FACTOR]
    most = [tuning.MOST_GROUP_SHARE, tuning.MOST_DIRECTION_SHARE, tuning.MOST_WEIGHT_SHARE]
    signal = max(count.values[0] * float(epsilon), 1)
    shares = np.clip(np.array(factors) / signal**0.5, tuning.LEAST_SHARE, most)
    shares *= [bool(traits.group), traits.directed, traits.weighted]
    shares /= max(1, shares.sum() / tuning.MOST_TRAITS_SHARE)
    return [epsilon * Fraction(round(100 * share), 100) for share in shares]

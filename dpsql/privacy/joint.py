"""Exact K-norm noise (Hardt and Talwar 2010) for figures that all move the same way.

Let spread(z) be the range of the entries of z and 0. It is a norm, so noise with
P(z) ∝ exp(-rate·spread(z)) costs rate·spread(change). Where each figure can only rise, by at most
one unit, that is the cost of one figure. Ten figures then get 2.8 times less noise than Laplace's.
"""

from math import prod

import numpy as np

from dpsql.arrays import Ints
from dpsql.privacy import randomness
from dpsql.privacy.bernoulli import ONE
from dpsql.privacy.noise import LARGEST_VALUE, discrete_laplace

LARGEST_RATE = ONE // 16  # above it, most radii would be turned down


def add_joint_noise(exact: Ints, rate: int) -> Ints:
    """Each value plus z, with P(z) ∝ exp(-spread(z)·rate/ONE).

    A uniform point y of a cube, whose side is drawn by `_radius`, has P(y) ∝ exp(-max(y)·rate/ONE).
    Let z be y less its first entry. The points that give one z have the maxima spread(z),
    spread(z) + 1, and so on, so the sum of their probabilities has the wanted form.
    """
    radius = _radius(len(exact) + 1, rate)
    first, *others = (_uniform(radius + 1) for _ in range(len(exact) + 1))
    noisy = (value + other - first for value, other in zip(exact.tolist(), others, strict=True))
    return np.array([min(max(value, -LARGEST_VALUE), LARGEST_VALUE) for value in noisy], np.int64)


def variance(figures: int, rate: float) -> float:
    """Of each figure's noise, to within the rate's square. Any two have a correlation of 1/2."""
    return (figures + 2) * (figures + 3) / 6 / rate**2


def _radius(dimensions: int, rate: int) -> int:
    """P(r) ∝ (r + 1)ⁿ·exp(-r·rate/ONE) in n dimensions.

    A sum of n + 1 geometric variates has (r + 1)(r + 2)···(r + n) in place of that power, and
    rejection removes the difference.
    """
    while True:
        radius = sum(_geometric(rate) for _ in range(dimensions + 1))
        if _uniform(prod(range(radius + 1, radius + dimensions + 1))) < (radius + 1) ** dimensions:
            return radius


def _geometric(rate: int) -> int:
    """A Laplace draw that is not negative. Where that saturates, it starts afresh."""
    while (draw := int(discrete_laplace(np.array([rate]))[0])) < 0:
        pass
    return draw if draw < LARGEST_VALUE else LARGEST_VALUE + _geometric(rate)


def _uniform(count: int) -> int:
    """On 0..count-1."""
    bits = count.bit_length()
    while (draw := int.from_bytes(randomness.secure_bytes(bits // 8 + 1)) % 2**bits) >= count:
        pass
    return draw

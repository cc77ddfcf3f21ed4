"""Choosing how many rows of each person to keep, from a noisy histogram alone."""

import numpy as np

from dpsql.arrays import Bools, Floats
from dpsql.readings import Reading

BINS = 20
CAP_STEP = "people by number of rows"

# In noise scales. An empty bin passes the first once in 6,000, which matters because one
# invented heavy user outweighs everyone else. Its neighbours are believed more readily.
_CERTAIN, _LIKELY = 8.0, 2.5
# The relative error of a range count is about this times (rows·ε)^-this. A fit to `refine`.
_NOISE_ERROR, _NOISE_POWER = 25.0, 0.63


def choose_cap(histogram: Reading, epsilon: float) -> int:
    """The cap with the least sum of two relative errors: rows lost, and noise added."""
    people = np.where(_believed(histogram.values / histogram.scales), histogram.values, 0)
    if not people.any():
        return 1
    # Four typical sizes stand for each bin.
    sizes = np.floor(2.0 ** (np.arange(BINS)[:, None] + np.arange(0.125, 1, 0.25)))
    caps = np.unique(sizes)
    kept = np.minimum(sizes, caps[:, None, None]).mean(axis=2) @ people
    lost = 1 - kept / kept[-1]
    noise = _NOISE_ERROR * (kept * epsilon / caps) ** -_NOISE_POWER
    return int(caps[np.argmin(lost + noise)])


def _believed(scores: Floats) -> Bools:
    believed = scores > min(_CERTAIN, max(scores.max() - 1e-9, 2 * _LIKELY))
    for _ in scores:
        beside = np.convolve(believed, [1, 1, 1], "same") > 0
        believed = beside & (scores > _LIKELY)
    return believed

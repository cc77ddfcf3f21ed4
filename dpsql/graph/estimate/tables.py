"""Steps that the small tables of groups and weights share."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.tuning import traits as tuning

BALANCING_STEPS = 30


def shrunk(noisy: Floats, variances: Floats | float, expected: Floats) -> Floats:
    """Posterior means, none negative. The cells' ratios to the `expected` give their own prior."""
    means = np.outer(expected, tuning.RATIOS)
    leeway = (tuning.RATIO_SPREAD * means) ** 2
    spread = leeway + np.reshape(variances, (-1, 1))
    miss = noisy[:, None] - means
    fit = -(miss**2 / spread + np.log(spread)) / 2
    likelihood = np.exp(fit - fit.max(axis=1, keepdims=True))
    sample = likelihood[:: 1 + len(noisy) // tuning.FITTED_CELLS]
    near_the_model = 1 / (1 + 4 * np.log(np.maximum(tuning.RATIOS, tuning.RATIOS[1])) ** 2)
    prior = near_the_model
    for _ in range(tuning.FITTING_ROUNDS):
        prior = prior * ((1 / (sample @ prior)) @ sample) + near_the_model
    posterior = (likelihood * (means + miss * leeway / spread)) @ prior / (likelihood @ prior)
    beyond = noisy > means[:, -1] + tuning.SURE_CELL * np.sqrt(spread[:, 0])
    return np.where(beyond, noisy, np.maximum(posterior, 0))


def balanced(ends: Floats, stubs: Floats | Ints) -> Floats:
    """Scale a symmetric table's rows and columns alike, until the rows sum to `stubs`."""
    scale = np.ones(len(stubs))
    for _ in range(BALANCING_STEPS):
        scale *= np.sqrt(stubs / (scale * (ends @ scale) + 1e-9))
    return ends * scale * scale[:, None]  # an empty row's scale is too large to square


def as_edges(ends: Floats) -> Floats:
    """A symmetric table of edge ends as one of edges, on and under the diagonal."""
    return np.tril(ends) - np.diag(np.diag(ends)) / 2

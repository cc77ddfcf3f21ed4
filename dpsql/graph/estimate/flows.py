"""Estimate which way the edges between groups point."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.groups import Cells
from dpsql.graph.estimate.tables import shrunk
from dpsql.privacy.noisy import NoisyCounts

FORWARD, BACKWARD, MUTUAL = range(3)  # An edge has one of these states, as its first end sees it.
# The variance of groups' leanings is sought on this grid. At its top, groups only send or receive.
_LEANING_VARIANCES = np.geomspace(1e-4, 1, 17)
# Noise blurs a flow that runs only one way, so a leaning past the first is taken for the second.
# That stays under 1, so that a cell's own reading can still show arcs the other way.
_NEARLY_ONE_WAY, _ONE_WAY = 0.9, 0.995


def direction_quotas(linked: Ints, settings: NoisyCounts, flows: NoisyCounts | None) -> Floats:
    """Split the `linked[a, b]` edges between groups a ≤ b among the three states.

    `settings` is the reading of mutual pairs, and `flows` that by groups if there are any. Within
    a group forward and backward are alike, and both are NaN.
    """
    a, b = np.nonzero(linked)
    edges, between = linked[a, b], (a != b).astype(np.int64)
    expected = edges * _mutual_shares(settings, flows)[between]
    quotas = np.zeros((*linked.shape, 3))
    if flows is None:
        quotas[a, b, MUTUAL] = expected
    else:
        tables = np.zeros((2, *linked.shape))
        tables[:, *np.triu_indices(len(linked))] = flows.values.reshape(2, -1)
        (net, mutual), variance = tables[:, a, b], float(flows.variances[0])
        mutual = shrunk(mutual, variance, expected) * (expected > 0)
        totals = np.bincount(between, expected)  # These are known far better than the cells.
        for _ in range(3):
            factors = totals / (np.bincount(between, mutual) + 1e-9)
            mutual = np.minimum(mutual * factors[between], edges)
        mutual = _rounded(mutual)
        one_way = edges - mutual
        forward = np.rint(one_way * _forward_shares(net, variance, one_way * between, (a, b)))
        quotas[a, b] = np.column_stack([forward, one_way - forward, mutual])
    quotas[np.eye(len(linked), dtype=bool), :MUTUAL] = np.nan
    return quotas


def _mutual_shares(settings: NoisyCounts, flows: NoisyCounts | None) -> Floats:
    """Estimate the share of pairs that are mutual, within groups and between them."""
    one_way, mutual = settings.values.reshape(-1, 2).T
    variance = settings.variances[: len(mutual)]
    if flows is not None:  # With few groups, their own cells are the better reading.
        first, second, cells = (each.reshape(2, -1)[1] for each in (*flows.keys, flows.values))
        between = (first != second).astype(np.int64)
        others = np.bincount(between, minlength=2) * flows.variances[0]
        trust = variance / (variance + others)
        mutual = mutual + trust * (np.bincount(between, cells, 2) - mutual)
        variance = variance * (1 - trust)
    # A share under the noise is none at all: most graphs of one-way edges have no mutual pair.
    mutual = np.where(mutual < np.sqrt(variance / 2), 0, mutual)
    return np.resize(mutual / (np.maximum(one_way, 0) + mutual + 1e-9), 2)


def _forward_shares(net: Floats, variance: float, one_way: Floats, cells: Cells) -> Floats:
    """Shrink each cell's net flow towards what its two groups' leanings predict."""
    leanings = _leanings(net, variance + one_way, one_way, cells)
    leaning = leanings[cells[0]] - leanings[cells[1]]
    is_one_way = np.abs(leaning) > _NEARLY_ONE_WAY
    predicted = (1 + np.where(is_one_way, np.sign(leaning) * _ONE_WAY, leaning)) / 2
    noisy = np.append(one_way + net, one_way - net) / 2
    expected = np.append(predicted, 1 - predicted) * np.tile(one_way, 2)
    forward, backward = shrunk(noisy, variance / 4, expected).reshape(2, -1) + 1e-9
    return forward / (forward + backward)


def _leanings(net: Floats, variances: Floats, one_way: Floats, cells: Cells) -> Floats:
    """Fit net ≈ one_way·(θ[a] − θ[b]) by ridge regression, at the likeliest variance of θ."""
    size = max(each.max() for each in cells) + 1
    links, pulls = np.zeros((2, size, size))
    links[cells], pulls[cells] = one_way**2 / variances, one_way * net / variances
    links += links.T
    precisions, axes = np.linalg.eigh(np.diag(links.sum(axis=1)) - links)
    scores = (pulls - pulls.T).sum(axis=1) @ axes
    spreads = _LEANING_VARIANCES[:, None]
    gains = spreads / (1 + spreads * precisions.clip(0))
    likelihoods = (gains * scores**2 + np.log(gains / spreads)).sum(axis=1)
    return axes @ (gains[likelihoods.argmax()] * scores)


def _rounded(counts: Floats) -> Floats:
    """Round by largest remainders, which keeps the total."""
    whole = np.floor(counts)
    whole[np.argsort(whole - counts)[: round(float((counts - whole).sum()))]] += 1
    return whole

"""From noisy edges to communities: by Louvain on all pairs, or by labelling nodes in one pass.

In the pass, nodes come in descending order of degree, and each takes the label that its counts to
earlier labels make likeliest. Well-linked labels merge at the end.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.louvain import louvain
from dpsql.graph.tuning import public_nodes as tuning
from dpsql.privacy.noisy import NoisyCounts


def communities_of_pairs(pairs: NoisyCounts, nodes: int, generator: np.random.Generator) -> Ints:
    """A reading's sign holds all that it says of a pair, as in randomised response."""
    edges = np.column_stack(np.tril_indices(nodes, -1))[pairs.values > 0]
    orders = [generator.permutation(nodes) for _ in range(tuning.LOUVAIN_TRIES)]
    found = [louvain(order[edges], nodes) for order in orders]
    best = np.argmax([modularity for _, modularity in found])
    labels = found[best][0][orders[best]]
    labels[np.bincount(edges.ravel(), minlength=nodes) == 0] = np.bincount(labels).argmax()
    return _by_size(labels)


def degrees_of_pairs(pairs: NoisyCounts, nodes: int) -> Floats:
    """Each node's noisy degree, but for a scale and an offset that all share."""
    ends = np.array(np.tril_indices(nodes, -1))[:, pairs.values > 0]
    return np.bincount(ends.ravel(), minlength=nodes).astype(float)


def ends_between(pairs: NoisyCounts, labels: Ints) -> Floats:
    """Edge ends from each community to each. The noise has no bias, so sums of it have none."""
    first, second = labels[np.array(np.tril_indices(len(labels), -1))]
    size = labels.max() + 1
    edges = np.bincount(first * size + second, pairs.values, size**2).reshape(size, size)
    return np.maximum(edges + edges.T, 1e-6) * (1 + tuning.SHARPENING * np.eye(size))


class Labelling:
    """Arrays are in the order of the pass."""

    def __init__(self, degrees: Ints, nodes: int, columns: int) -> None:
        self._degrees = np.pad(degrees.astype(float), (0, nodes - len(degrees)), constant_values=1)
        self._total = self._degrees.sum()
        self._labels = np.zeros(nodes, dtype=np.int64)
        self._done = 0
        self._likelihoods = np.zeros((nodes, columns))
        self._sizes, self._stubs = np.ones((2, columns))
        self._links = np.zeros((columns, columns))

    @property
    def labels(self) -> Ints:
        return self._labels[: self._done]

    def next_batch(self) -> int:
        return min(max(1, int(tuning.BATCH_GROWTH * self._done)), len(self._labels) - self._done)

    def add(self, reading: NoisyCounts) -> None:
        """Label the next nodes, given a row of noisy counts for each."""
        columns, scale = len(self._sizes), float(reading.scales[0])
        counts = reading.values.reshape(-1, columns)
        batch = slice(self._done, self._done + len(counts))
        by_chance = np.outer(self._degrees[batch], self._stubs / self._total)
        likelihoods = self._likelihood(counts, by_chance, scale)
        excess = counts - by_chance  # or in a dense graph the largest label would win every node
        leads = np.exp(
            tuning.FOLLOWING * (excess - excess.max(axis=1, keepdims=True)) / max(scale, 1)
        )
        chosen = (likelihoods * leads * self._sizes**tuning.SIZE_POWER).argmax(axis=1)

        self._likelihoods[batch], self._labels[batch] = likelihoods, chosen
        np.add.at(self._links, chosen, counts)
        self._sizes += np.bincount(chosen, minlength=columns)
        self._stubs += np.bincount(chosen, self._degrees[batch], columns)
        self._done = batch.stop

    def _likelihood(self, counts: Floats, by_chance: Floats, scale: float) -> Floats:
        """How well each label explains a node's counts, as a share of the best."""
        relative_sizes = (self._stubs / self._stubs.mean()) ** tuning.HOME_POWER
        home = tuning.HOME_FACTOR * np.outer(by_chance.sum(axis=1), relative_sizes)
        odds = _log_likelihood(counts, home, scale)
        odds -= _log_likelihood(counts, tuning.FOREIGN_FACTOR * by_chance, scale)
        odds[:, self._sizes == 1] = 0  # an empty label's counts are pure noise
        return np.exp(odds - odds.max(axis=1, keepdims=True))

    def communities(self) -> Ints:
        """Each node's merged label."""
        into = _merged(self._links + self._links.T, self._stubs)
        beliefs = self._likelihoods
        for _ in range(tuning.ROUNDS):
            beliefs = self._likelihoods * beliefs.mean(axis=0)
            beliefs /= beliefs.sum(axis=1, keepdims=True)
        return _by_size((beliefs @ np.eye(len(into))[into]).argmax(axis=1))


def _by_size(labels: Ints) -> Ints:
    """Numbered from the largest."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _log_likelihood(noisy: Floats, mean: Floats, scale: float) -> Floats:
    """Of an exponentially distributed count plus Laplace noise, up to a constant."""
    scale = max(scale, 0.1)  # counts are whole numbers, which this model is not
    mean = np.where(np.abs(mean - scale) < 1e-6, scale + 1e-6, mean)
    above, wider = np.maximum(noisy, 0), np.maximum(mean, scale)
    slow, fast = np.exp(above / wider - above / mean), np.exp(above / wider - above / scale)
    return np.log((slow - fast) / (mean - scale) + slow / (mean + scale)) - above / wider


def _merged(links: Floats, stubs: Floats) -> Ints:
    """Join the pair of labels that raises modularity most, while one does."""
    into = np.arange(len(stubs))
    gains = links - tuning.RESOLUTION * np.outer(stubs, stubs) / stubs.sum()
    while (joinable := np.triu(gains, 1)).max() > 0:
        kept, gone = np.unravel_index(joinable.argmax(), gains.shape)
        gains[kept] += gains[gone]
        gains[:, kept] += gains[:, gone]
        gains[gone] = gains[:, gone] = 0
        into[into == gone] = kept
    return into

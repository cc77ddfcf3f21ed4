"""From each node's noisy edges to earlier labels, to its own label, and from those to communities.

Nodes come in descending order of degree, and each takes the label that its counts make likeliest.
Ids that are close in the public list often share a community, so the list's neighbours give a
prior, trusted as far as it has predicted the noisy counts. Well-linked labels merge at the end.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.tuning import public_nodes as tuning
from dpsql.privacy.noisy import NoisyCounts


class Labelling:
    """Arrays are by place in the list. `order` gives the places in the order of the pass."""

    def __init__(self, degrees: Ints, order: Ints, columns: int) -> None:
        self._order = order
        self._degrees = np.ones(len(order))
        self._degrees[order[: len(degrees)]] = degrees
        self._total = self._degrees.sum()
        self._labels = np.zeros(len(order), dtype=np.int64)  # in the order of the pass
        self._done = order[:0]  # ascending
        self._likelihoods, self._beliefs = np.zeros((2, len(order), columns))
        self._sizes, self._stubs = np.ones((2, columns))
        self._links = np.zeros((columns, columns))
        self._trust_scores = np.zeros(len(tuning.TRUSTS))

    @property
    def labels(self) -> Ints:
        return self._labels[: len(self._done)]

    @property
    def _trust(self) -> float:
        return tuning.TRUSTS[self._trust_scores.argmax()]

    def next_batch(self) -> int:
        done = len(self._done)
        return min(max(1, int(tuning.BATCH_GROWTH * done)), len(self._order) - done)

    def add(self, reading: NoisyCounts) -> None:
        """Label the next nodes, given a row of noisy counts for each."""
        columns, scale = len(self._sizes), float(reading.scales[0])
        counts = reading.values.reshape(-1, columns)
        batch = slice(len(self._done), len(self._done) + len(counts))
        nodes = self._order[batch]
        likelihoods = self._likelihood(counts, self._degrees[nodes], scale)
        nearby, overall = self._nearby(nodes), _shares(self._sizes)
        self._trust_scores += _trust_scores(likelihoods, nearby, overall)
        beliefs = _shares(likelihoods * (self._trust * nearby + (1 - self._trust) * overall))
        leads = np.exp(
            tuning.FOLLOWING * (counts - counts.max(axis=1, keepdims=True)) / max(scale, 1)
        )
        chosen = (beliefs * leads * self._sizes ** (tuning.SIZE_POWER - 1)).argmax(axis=1)

        self._likelihoods[nodes], self._beliefs[nodes] = likelihoods, beliefs
        self._labels[batch] = chosen
        np.add.at(self._links, chosen, counts)
        self._sizes += np.bincount(chosen, minlength=columns)
        self._stubs += np.bincount(chosen, self._degrees[nodes], columns)
        nodes = np.sort(nodes)
        self._done = np.insert(self._done, np.searchsorted(self._done, nodes), nodes)

    def _likelihood(self, counts: Floats, degrees: Floats, scale: float) -> Floats:
        """How well each label explains a node's counts, as a share of the best."""
        by_chance = np.outer(degrees, self._stubs / self._total)
        relative_sizes = (self._stubs / self._stubs.mean()) ** tuning.HOME_POWER
        home = tuning.HOME_FACTOR * np.outer(by_chance.sum(axis=1), relative_sizes)
        odds = _log_likelihood(counts, home, scale)
        odds -= _log_likelihood(counts, tuning.FOREIGN_FACTOR * by_chance, scale)
        odds[:, self._sizes == 1] = 0  # an empty label's counts are pure noise
        return np.exp(odds - odds.max(axis=1, keepdims=True))

    def _nearby(self, nodes: Ints) -> Floats:
        """The mean belief of the labelled nodes on either side in the list."""
        total = np.full((len(nodes), len(self._sizes)), tuning.SMOOTHING)
        after = np.searchsorted(self._done, nodes)
        for step in range(-tuning.NEAR, tuning.NEAR):
            inside = (after + step >= 0) & (after + step < len(self._done))
            total[inside] += self._beliefs[self._done[after[inside] + step]]
        return _shares(total)

    def communities(self) -> Ints:
        """Each place's merged label, numbered from the largest."""
        into = _merged(self._links + self._links.T, self._stubs)
        beliefs, trust = self._beliefs, self._trust
        for _ in range(tuning.ROUNDS):
            prior = trust * _around(beliefs) + (1 - trust) * beliefs.mean(axis=0)
            beliefs = _shares(self._likelihoods * prior)
        merged = (beliefs @ np.eye(len(into))[into]).argmax(axis=1)
        by_size = np.argsort(-np.bincount(merged), kind="stable")
        return np.argsort(by_size)[merged]


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def _around(beliefs: Floats) -> Floats:
    """The mean belief of each node's neighbours in the list, without its own."""
    running = np.pad(beliefs, ((tuning.FINAL_NEAR + 1, tuning.FINAL_NEAR), (0, 0))).cumsum(axis=0)
    return _shares(
        running[2 * tuning.FINAL_NEAR + 1 :] - running[: len(beliefs)] - beliefs + tuning.SMOOTHING
    )


def _trust_scores(likelihoods: Floats, nearby: Floats, overall: Floats) -> Floats:
    """The log-likelihood of a batch's counts at each level of trust in the list's order."""
    ratio = (likelihoods * nearby).sum(axis=1) / (likelihoods @ overall)
    return np.log(1 + np.outer(tuning.TRUSTS, ratio - 1)).sum(axis=1)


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

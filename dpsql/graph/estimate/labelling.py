"""Communities from one pass, in which each node's row counts its edges to earlier labels.

The model is a degree-corrected block model. A member of community c has, on average, affinity[c, k]
times the edges to label k that chance would give it. Affinities are learnt as the pass goes, so a
community that is still spread over several labels is known by its whole row. They drift, as labels
form and degrees fall, so a batch learns most from those near it. From time to time earlier nodes
are judged again with them, and later rows count edges to those new labels.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.labels import by_size
from dpsql.graph.tuning import public_nodes as tuning
from dpsql.privacy.noisy import NoisyCounts
from dpsql.runtime.kernels import kernel

# Likelihoods are tabled for whole counts, and for means that are evenly spaced in their logarithm.
_LARGEST_COUNT = 2000
_LEAST_LOG_MEAN, _STEP, _MEANS = -4.0, 0.25, 48
_CLEAR_SCALES = 2  # a count below this many noise scales is more likely noise than edges


@dataclass(frozen=True)
class _Batch:
    places: slice
    counts: Floats
    scale: float
    shares: Floats  # of all edge ends, that each label had when the batch was read


class Labelling:
    """Arrays are in the order of the pass."""

    def __init__(self, degrees: Ints, nodes: int, columns: int) -> None:
        self._degrees = np.pad(degrees.astype(float), (0, nodes - len(degrees)), constant_values=1)
        self._total = self._degrees.sum()
        self._labels = np.zeros(nodes, dtype=np.int64)
        self._done = 0
        self._batches: list[_Batch] = []
        self._sizes, self._stubs = np.ones((2, columns))
        self._links = np.zeros((columns, columns))
        self._recent = np.zeros((2, columns, columns))  # as from `_evidence`
        self._beliefs = np.zeros((nodes, columns))

    @property
    def labels(self) -> Ints:
        return self._labels[: self._done]

    def next_batch(self) -> int:
        return min(max(1, int(tuning.BATCH_GROWTH * self._done)), len(self._labels) - self._done)

    def add(self, reading: NoisyCounts) -> None:
        """Label the next nodes, given a row of noisy counts for each."""
        columns = len(self._sizes)
        counts = reading.values.reshape(-1, columns)
        places = slice(self._done, self._done + len(counts))
        batch = _Batch(places, counts, float(reading.scales[0]), self._stubs / self._total)
        fits = self._log_likelihoods(batch, self._recent, tuning.FIRST_WEIGHTS)
        # Less chance, or in a dense graph the largest label would win every node.
        leads = (counts - np.outer(self._degrees[places], batch.shares)) / max(batch.scale, 1)
        scores = fits + tuning.FOLLOWING * leads + tuning.SIZE_POWER * np.log(self._sizes)
        self._labels[places] = chosen = scores.argmax(axis=1)

        self._beliefs[places] = _normalised(fits)
        self._recent *= (places.start / places.stop) ** tuning.FORGETTING
        self._recent += self._evidence(batch)
        np.add.at(self._links, chosen, counts)
        self._sizes += np.bincount(chosen, minlength=columns)
        self._stubs += np.bincount(chosen, self._degrees[places], columns)
        self._batches.append(batch)
        self._done = places.stop
        if len(self._batches) % tuning.RELABEL_EVERY == 0 and self._done >= tuning.RELABEL_FROM:
            self._relabel()

    def earlier_edges(self) -> Floats:
        """Each node's edges to those before it."""
        return np.concatenate(
            [b.counts.sum(axis=1, where=b.counts > _CLEAR_SCALES * b.scale) for b in self._batches]
        )

    def communities(self) -> tuple[Ints, Floats]:
        """Each node's community, and the chance that it is right. Well-linked labels merge."""
        for _ in range(tuning.ROUNDS):
            self._refit()
        into = _merged(self._links + self._links.T, self._stubs)
        beliefs = self._beliefs @ np.eye(len(into))[into]
        return by_size(beliefs.argmax(axis=1)), beliefs.max(axis=1)

    def _refit(self) -> None:
        """Judge every row again, by what the batches on both sides of it have shown."""
        stops = np.array([batch.places.stop for batch in self._batches])
        near = (
            np.minimum.outer(stops, stops) / np.maximum.outer(stops, stops)
        ) ** tuning.FORGETTING
        evidence = np.tensordot(near, np.array([self._evidence(b) for b in self._batches]), 1)
        sizes = near @ np.array([self._beliefs[b.places].sum(axis=0) for b in self._batches])
        priors = tuning.PRIOR_POWER * np.log(sizes + 0.5)
        for batch, nearby, prior in zip(self._batches, evidence, priors, strict=True):
            fits = self._log_likelihoods(batch, nearby, tuning.LAST_WEIGHTS)
            self._beliefs[batch.places] = _normalised(fits + prior)

    def _relabel(self) -> None:
        """Move the nodes whose rows now clearly fit another label, so that labels stay pure."""
        self._refit()
        beliefs, columns = self._beliefs[: self._done], len(self._sizes)
        is_sure = beliefs.max(axis=1) > tuning.SURE_ENOUGH
        self.labels[is_sure] = beliefs.argmax(axis=1)[is_sure]
        self._sizes[:] = 1 + np.bincount(self.labels, minlength=columns)
        self._stubs[:] = 1 + np.bincount(self.labels, self._degrees[: self._done], columns)

    def _evidence(self, batch: _Batch) -> Floats:
        """The edges from each community to each label: as read, and by chance."""
        beliefs = self._beliefs[batch.places].T
        by_chance = np.outer(beliefs @ self._degrees[batch.places], batch.shares)
        return np.array([beliefs @ batch.counts, by_chance])

    def _log_likelihoods(
        self, batch: _Batch, evidence: Floats, weights: tuple[float, float]
    ) -> Floats:
        """Of each row in each community, up to a constant."""
        degrees, is_own = self._degrees[batch.places], np.eye(len(batch.shares), dtype=bool)
        weight = np.where(is_own, *weights) * degrees[0] * batch.shares
        assumed = weight * np.where(is_own, *tuning.FIRST_AFFINITIES)
        affinities = (evidence[0] + assumed) / (evidence[1] + weight)
        affinities = np.maximum(affinities, np.where(is_own, *tuning.LEAST_AFFINITIES))
        return _summed(
            _likelihood_table(batch.scale),
            np.clip(batch.counts, 0, _LARGEST_COUNT).astype(np.int64),
            (np.log(degrees) - _LEAST_LOG_MEAN) / _STEP + 0.5,
            np.log(affinities * batch.shares) / _STEP,
        )


@kernel()
def _summed(table: Floats, counts: Ints, node_steps: Floats, label_steps: Floats) -> Floats:
    """Over a row's counts. A mean's column in the table is a node's steps plus a label's."""
    sums = np.zeros(counts.shape)
    for node in range(len(counts)):
        for community in range(len(label_steps)):
            total = 0.0
            for label in range(len(label_steps)):
                step = int(node_steps[node] + label_steps[community, label])
                total += table[counts[node, label], min(max(step, 0), _MEANS - 1)]
            sums[node, community] = total
    return sums


@lru_cache(maxsize=2)
def _likelihood_table(scale: float) -> Floats:
    """Log chances of a geometric count plus noise. A reading below 0 says the same as one of 0."""
    means = np.exp(_LEAST_LOG_MEAN + _STEP * np.arange(_MEANS))
    counts, decay = np.arange(_LARGEST_COUNT + 1)[:, None], -np.log1p(1 / means)
    from_below = np.logaddexp.accumulate(counts * (decay + 1 / scale)) - counts / scale
    from_above = (counts + 1) * decay - 1 / scale - np.log(-np.expm1(decay - 1 / scale))
    return np.logaddexp(from_below, from_above) - np.log1p(means)


def _normalised(log_odds: Floats) -> Floats:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _merged(links: Floats, stubs: Floats) -> Ints:
    """Join the pair of labels that raises modularity most, while one does."""
    into = np.arange(len(stubs))
    by_chance = np.outer(stubs, stubs) / stubs.sum()
    own = tuning.OWN_RESOLUTION * links.trace() / by_chance.trace()
    gains = links - np.clip(own, *tuning.RESOLUTIONS) * by_chance
    while (joinable := np.triu(gains, 1)).max() > 0:
        kept, gone = np.unravel_index(joinable.argmax(), gains.shape)
        gains[kept] += gains[gone]
        gains[:, kept] += gains[:, gone]
        gains[gone] = gains[:, gone] = 0
        into[into == gone] = kept
    return into

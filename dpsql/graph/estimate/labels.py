"""From each node's noisy edges to earlier labels, to its own label, and from those to communities.

Nodes come in descending order of degree. Each takes the label that its counts make likeliest, or
opens a new one. Labels that turn out to be well linked are merged at the end.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.readings import Reading

MOST_LABELS = 32
BATCH_GROWTH = 0.02  # a batch's own edges go unread, so it is small beside the nodes before it
HOME_SHARE = 1.0
FOREIGN_SHARE = 0.5
NEW_LABEL = 0.1
SIZE_POWER = 0.5
RESOLUTION = 1.0


class Labelling:
    def __init__(self, degrees: Ints, nodes: int) -> None:
        self._degrees = np.pad(degrees, (0, nodes - len(degrees)), constant_values=1).astype(float)
        self._total = self._degrees.sum()
        self._labels = np.zeros(nodes, dtype=np.int64)
        self._done = min(nodes, 1)
        self.opened = 1
        self._sizes = np.bincount(self.labels, minlength=MOST_LABELS).astype(float)
        self._stubs = self._sizes * self._degrees[:1].sum()
        self._links = np.zeros((MOST_LABELS, MOST_LABELS))

    @property
    def labels(self) -> Ints:
        return self._labels[: self._done]

    def next_batch(self) -> int:
        return min(max(1, int(BATCH_GROWTH * self._done)), len(self._labels) - self._done)

    def add(self, reading: Reading) -> None:
        """Label the next nodes, given a row of noisy counts for each."""
        counts = reading.values.reshape(-1, self.opened)
        batch = slice(self._done, self._done + len(counts))
        degrees = self._degrees[batch]
        chosen = self._log_odds(counts, degrees, float(reading.scales[0])).argmax(axis=1)
        np.add.at(self._links[:, : self.opened], chosen, counts)
        self._sizes += np.bincount(chosen, minlength=MOST_LABELS)
        self._stubs += np.bincount(chosen, degrees, MOST_LABELS)
        self._labels[batch], self._done = chosen, batch.stop
        self.opened = max(self.opened, int(chosen.max()) + 1)

    def _log_odds(self, counts: Floats, degrees: Floats, scale: float) -> Floats:
        """For each open label, and then for a new one while there is room."""
        by_chance = np.outer(degrees, self._stubs[: self.opened] / self._total)
        home = HOME_SHARE * by_chance.sum(axis=1, keepdims=True)
        odds = _log_likelihood(counts, home, scale)
        odds -= _log_likelihood(counts, FOREIGN_SHARE * by_chance, scale)
        odds += SIZE_POWER * np.log(self._sizes[: self.opened] / self._done)
        room = int(self.opened < MOST_LABELS)
        return np.pad(odds, ((0, 0), (0, room)), constant_values=np.log(NEW_LABEL))

    def communities(self) -> Ints:
        """Each node's merged label, numbered from the largest."""
        merged = _merged(self._links + self._links.T, self._stubs)[self._labels]
        by_size = np.argsort(-np.bincount(merged), kind="stable")
        return np.argsort(by_size)[merged]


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
    gains = links - RESOLUTION * np.outer(stubs, stubs) / stubs.sum()
    while (joinable := np.triu(gains, 1)).max() > 0:
        kept, gone = np.unravel_index(joinable.argmax(), gains.shape)
        gains[kept] += gains[gone]
        gains[:, kept] += gains[:, gone]
        gains[gone] = gains[:, gone] = 0
        into[into == gone] = kept
    return into

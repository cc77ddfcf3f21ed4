"""The noisy counts known so far, on a quadtree, and the upward pass that pools them."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.points.quadtree import ROOT
from dpsql.points.tuning import refine as tuning
from dpsql.privacy.noisy import NoisyCounts
from dpsql.runtime.kernels import kernel

# Beyond this ratio of variances the noise's shape hardly matters, and digits get lost.
_LINEAR_RATIO = 50


class Pooled(NamedTuple):
    """What each cell's own reading and those below it say together."""

    counts: Floats
    variances: Floats
    first_child: Ints  # or -1
    surprises: Floats  # its reading less its children's sum, in deviations
    own_weights: Floats  # its reading's part in the count


@dataclass(frozen=True)
class Tree:
    cells: Ints  # sorted; with each cell come its parent and its siblings
    values: Floats
    precisions: Floats  # 1/variance, or 0 for a cell that was never read

    @classmethod
    def of_total(cls, total: NoisyCounts) -> Self:
        return cls(np.array([ROOT]), total.values, 1 / total.variances)

    def grown(self, cells: Ints, cut: Ints, reading: NoisyCounts) -> Self:
        """The tree on more `cells`, with the cut's earlier readings replaced."""
        values, precisions = np.zeros((2, len(cells)))
        old, read = np.searchsorted(cells, self.cells), np.searchsorted(cells, cut)
        values[old], precisions[old] = self.values, self.precisions
        values[read], precisions[read] = reading.values, 1 / reading.variances
        return type(self)(cells, values, precisions)

    def pooled(self) -> Pooled:
        first_child = np.full(len(self.cells), -1)
        parents = np.searchsorted(self.cells, self.cells[1::4] >> 2)
        first_child[parents] = np.arange(1, len(self.cells), 4)
        counts, variances, surprises = np.zeros((3, len(self.cells)))
        selection = tuning.SELECTION_BIAS, tuning.SELECTION_ONSET  # Numba would cache a global
        own = self.values.copy(), self.precisions.copy()
        _pool(*own, first_child, counts, variances, surprises, selection)
        return Pooled(counts, variances, first_child, surprises, self.precisions * variances)


@kernel()
def _pool(
    values: Floats,
    precisions: Floats,
    first_child: Ints,
    counts: Floats,
    variances: Floats,
    surprises: Floats,
    selection: tuple[float, float],
) -> None:
    """Weigh each cell's reading against its children's sum."""
    for cell in range(len(values) - 1, -1, -1):
        if first_child[cell] < 0:
            counts[cell], variances[cell] = values[cell], 1 / precisions[cell]
            continue
        total = variance = 0.0
        for child in range(first_child[cell], first_child[cell] + 4):
            total += counts[child]
            variance += variances[child]
        if precisions[cell] > 0:
            gap, own_variance = values[cell] - total, 1 / precisions[cell]
            surprises[cell] = gap / math.sqrt(variance + own_variance)
            weight = variance / (variance + own_variance)
            shift, variance = posterior(gap, own_variance, variance)
            total += shift
            total -= _selection_bias(total, own_variance, weight, *selection)
        counts[cell], variances[cell] = total, variance


@kernel()
def _selection_bias(count: float, noise: float, weight: float, bias: float, onset: float) -> float:
    """How much too high a pooled count is, given its own reading's variance and weight.

    A high reading gets its cell split more finely, and so gets more weight against the noisier sum
    below. By Stein's lemma the bias is the variance times that weight's slope in the count. It is
    small in one cell, but has one sign in all, so it would outgrow the noise of a large sum.
    """
    slope = weight * (1 - weight) * count / (count**2 + onset**2 * noise)
    return bias * noise * slope


@kernel()
def posterior(reading: float, noise: float, prior: float) -> tuple[float, float]:
    """Mean and variance of a count that is Normal(0, prior), given a reading with Laplace noise.

    `noise` is a variance too. Unlike a weighted mean, this trusts a reading that agrees with the
    prior more, and one that is far off less.
    """
    if not 1 / _LINEAR_RATIO < prior / noise < _LINEAR_RATIO:
        return reading * prior / (prior + noise), prior * noise / (prior + noise)
    pull, width = prior / math.sqrt(noise / 2), math.sqrt(2 * prior)
    under, over = _scaled_erfc((pull - reading) / width), _scaled_erfc((pull + reading) / width)
    shift = pull * (under - over) / (under + over)
    peak = 2 * pull * width / math.sqrt(math.pi) / (under + over)
    return shift, prior + pull**2 - shift**2 - peak


@kernel()
def _scaled_erfc(x: float) -> float:
    x = min(max(x, -25.0), 25.0)  # further out, one side of the posterior has no weight anyway
    return math.exp(x * x) * math.erfc(x)

"""Deal weights out to the ties of a synthetic graph."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.weight_flows import WeighedTies, positions
from dpsql.graph.estimate.weights import WeightCells
from dpsql.graph.tuning import traits as tuning


def weigh(
    settings: Ints,
    bands: Ints,
    table: dict[int, Floats],
    cells: WeightCells,
    generator: np.random.Generator,
) -> Floats:
    """Each setting's ties get the weights of its row in the `table`, in order of their bands."""
    weights = np.zeros(len(settings))
    everywhere = np.sum(list(table.values()), axis=0)
    for setting, counts in table.items():
        ties = generator.permutation(np.flatnonzero(settings == setting))
        ties = ties[np.argsort(bands[ties].astype(np.int8), kind="stable")]
        shares = np.cumsum(np.append(0, counts + everywhere / everywhere.sum()))
        quantiles = (np.arange(len(ties)) + 0.5) / max(len(ties), 1) * shares[-1]
        cell = np.searchsorted(shares, quantiles) - 1
        weights[ties] = cells.weights(cell, (quantiles - shares[cell]) / np.diff(shares)[cell])
    return weights


def tilted(
    ties: WeighedTies, limits: Floats, wanted: Floats, generator: np.random.Generator
) -> Floats:
    """Reorder each setting's weights, so that each cell's `positions` add up to what is `wanted`.

    A tie's rank becomes a normal score, and all scores of one cell are shifted together. The ties
    that were heavy for their ends' degrees thus stay the heavy ones of their cell.
    """
    from scipy.special import ndtri  # It is slow to import.

    shuffled = generator.permutation(len(ties.weights))
    rising = shuffled[np.argsort(ties.weights[shuffled], kind="stable")]
    members = [rising[ties.settings[rising] == each] for each in np.unique(ties.settings)]
    scores, shifts = np.zeros(len(rising)), np.zeros(len(wanted))
    for each in members:
        scores[each] = ndtri((np.arange(len(each)) + 0.5) / len(each))
    placed, weights = positions(ties.weights, *limits[ties.between].T), ties.weights.copy()
    made = placed.copy()
    for _ in range(tuning.TILT_ROUNDS):
        gaps = _odds(wanted, ties.pairs) - _odds(ties.sums(made), ties.pairs)
        shifts += tuning.TILT_STEP * gaps
        shifted = scores + shifts[ties.cells]
        for each in members:
            order = each[np.argsort(shifted[each])]
            weights[order], made[order] = ties.weights[each], placed[each]
    return weights


def _odds(sums: Floats, pairs: Floats) -> Floats:
    """Give the log-odds of each cell's mean position, kept off 0 and 1."""
    means = np.clip(sums / np.maximum(pairs, 0.5), 0.005, 0.995)
    return np.log(means / (1 - means))

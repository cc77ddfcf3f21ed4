"""Estimate how nodes divide their edges between sending and receiving.

The out-degrees, the in-degrees and the degrees are each measured alone. Their joint distribution
is taken to be the one of maximum entropy, which those three marginals narrow down a good deal.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.tuning import traits as tuning


def half_octave(degrees: Ints) -> Ints:
    """Number the half octaves, so that 0, 1 and 2 each have their own."""
    return np.rint(2 * np.log2(degrees + 1)).astype(np.int64)


def fit_roles(degrees: Ints, sequences: list[Ints], mutual_pairs: float) -> Floats:
    """Return a row for each node: the shares of its edges on which it sends, and receives.

    The `sequences` are the out-degrees and the in-degrees, without their zeros. The rows name no
    nodes. They go by `half_octave` of degree, and within one from receivers to senders.
    """
    _, classes, sizes = np.unique(half_octave(degrees), return_inverse=True, return_counts=True)
    options = [_splits(round(mean)) for mean in np.bincount(classes, degrees) / sizes]
    owners = np.repeat(np.arange(len(sizes)), [len(ways) for _, ways in options])
    splits, mass = (np.concatenate(each) for each in zip(*options, strict=True))
    arcs, mutual = splits[:, :2] + splits[:, 2:], splits[:, 2]
    totals = np.maximum(splits.sum(axis=1), 1)
    marginals = []
    for bands, sequence in zip(half_octave(arcs.T), sequences, strict=True):
        counted = half_octave(np.pad(sequence, (0, len(degrees) - len(sequence))))
        marginals.append((bands, np.bincount(counted, minlength=bands.max() + 1) + 0.1))
    mass *= (sizes / np.bincount(owners, mass))[owners]
    for _ in range(tuning.ROLE_ROUNDS):  # This is generalised iterative scaling.
        # Only a surplus of mutual edges is corrected. Rounding to bands can feign a shortfall.
        mass *= min((2 * mutual_pairs + 1) / (mass @ mutual + 1), 1) ** (mutual / totals)
        for cells, counts in (*marginals, (owners, sizes)):
            mass *= counts[cells] / (np.bincount(cells, mass)[cells] + 1e-100)

    # Systematic sampling gives each class its splits in the fitted proportions.
    shares = arcs / totals[:, None]
    order = np.lexsort((shares[:, 0] - shares[:, 1], owners))
    return shares[order][np.searchsorted(np.cumsum(mass[order]), np.arange(len(degrees)) + 0.5)]


def _splits(degree: int) -> tuple[Ints, Floats]:
    """List cuts of a degree into sent, received and mutual, and how many each one stands for."""
    rungs = np.geomspace(1, degree // 2 + 1, tuning.ROLE_STEPS)
    steps = np.unique(np.rint(rungs).astype(np.int64)) - 1
    widths = np.gradient(steps) if len(steps) > 1 else np.ones(1)
    first, second = (each.ravel() for each in np.meshgrid(steps, steps))
    cuts = np.column_stack([degree - first - second, first, second])
    is_sorted = cuts[:, 0] >= np.maximum(first, second)
    turned = [np.roll(cuts[is_sorted], turn, axis=1) for turn in range(3)]
    return np.vstack(turned), np.tile(np.outer(widths, widths).ravel()[is_sorted], 3)

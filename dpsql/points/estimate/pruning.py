"""Undoing the splits that hardly change an answer, so that fewer cells are published.

A split moves some count by some distance, and is worth the square of their product. Distances are
relative to the nearest core, however wide the bounds.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dpsql.arrays import Bools, Floats, Ints
from dpsql.points import quadtree
from dpsql.points.estimate.cores import Core, core_depths
from dpsql.points.tuning import refine as tuning


def pruned(cut: Ints, counts: Floats, epsilon: float, cores: Sequence[Core]) -> tuple[Ints, Floats]:
    """The cut whose splits are worth the most, less a price for each, and its counts."""
    total = float(counts.sum())
    price = tuning.SPLIT_PRICE * (total * epsilon / tuning.PRICE_SIGNAL) ** tuning.PRICE_POWER
    levels = _levels(cut, counts)

    worths = []
    for depth, ((cells, _, is_split), (_, below, _)) in enumerate(pairwise(levels)):
        levels_down = depth - core_depths(cores, cells[is_split]) - tuning.PRICE_DEPTH
        moved = 4 * below.reshape(-1, 4).var(axis=1) * epsilon**2
        worths.append(moved * np.maximum(0.25**levels_down, price / tuning.CLEAR_SPLIT) - price)

    gains = [np.zeros(len(cells)) for cells, _, _ in levels]
    for depth in reversed(range(len(worths))):
        within = gains[depth + 1].reshape(-1, 4).sum(axis=1)
        gains[depth][levels[depth][2]] = np.maximum(worths[depth] + within, 0)

    found, reached = [], np.ones(1, np.bool_)
    for (cells, values, is_split), gain in zip(levels, gains, strict=True):
        stops = reached & (gain == 0)
        found.append((cells[stops], values[stops]))
        reached = np.repeat((reached & ~stops)[is_split], 4)
    cut, counts = map(np.concatenate, zip(*found, strict=True))
    order = quadtree.morton_order(cut)
    return cut[order], counts[order]


def _levels(cut: Ints, counts: Floats) -> list[tuple[Ints, Floats, Bools]]:
    """From the root down to the cut: each depth's sorted cells, counts, and which are split."""
    depths, levels = quadtree.depths(cut), []
    parents, sums = cut[:0], counts[:0]
    for depth in range(depths.max(), -1, -1):
        cells = np.append(parents, cut[depths == depth])
        order = np.argsort(cells, kind="stable")
        values = np.append(sums, counts[depths == depth])[order]
        levels.append((cells[order], values, order < len(parents)))
        parents, sums = cells[order][::4] >> 2, np.add.reduceat(values, np.arange(len(values))[::4])
    return levels[::-1]

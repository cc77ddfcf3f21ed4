"""The noisy dK-2 series: edges counted by the degrees a ≤ b of their ends, for every b ≤ D.

Sensitivity. Each cell has a bound S ≥ 4b + 1, and the claim is that one more edge changes the
cells by Σ |change| / S < 1. Cells above the cap D are not released, so they cost nothing; a node
that crosses the cap, or lies above it, only drops terms from this sum:

- An end of degree d moves its d old edges out of cells with b ≥ d and into cells with b ≥ d + 1.
  That costs at most d/(4d + 1) + d/(4d + 5), which is under 1/2 - 1/(4d + 5). No old edge
  touches both ends.
- The new edge enters a cell with b ≥ d + 1, for the d of either end: at most 1/(4d + 5).
"""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.measure.raw import RawGraph
from dpsql.privacy.noisy import NoisyCounts


def joint_degree_series(
    raw: RawGraph, epsilon: Fraction, cap: int, *, grouped: bool
) -> NoisyCounts:
    """Noise every cell up to the public `cap`, empty ones too, in order of b and then a.

    Ungrouped, all cells share the bound 4·cap + 1. Grouped, a cell's bound is 4M + 1, where M is
    its group's upper cut. A cut costs no budget and only lowers M, so there is one at every b.
    """
    degree_b, degree_a = (index + 1 for index in np.tril_indices(cap))
    upper_cut = degree_b if grouped else cap
    return raw.accountant.laplace(
        "dK-2 series",
        _exact_cells(raw, cap),
        epsilon,
        4 * upper_cut + 1,
        keys=(degree_a, degree_b),
    )


def _exact_cells(raw: RawGraph, cap: int) -> Ints:
    occupied = raw.joint_degrees
    within = occupied["degree_b"] <= cap
    degree_a, degree_b = occupied["degree_a"][within], occupied["degree_b"][within]
    cells = np.zeros(cap * (cap + 1) // 2, dtype=np.int64)
    cells[degree_b * (degree_b - 1) // 2 + degree_a - 1] = occupied["edges"][within]
    return cells
